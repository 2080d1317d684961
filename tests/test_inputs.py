"""No output replaces a file that its run read."""

import pickle
import sys
from pathlib import Path

import pytest

import arena

DATA = "a,b,y\n0.1,0.2,0.3\n0.2,0.1,0.1\n0.5,0.4,0.2\n"
READER = """
import pathlib
import numpy as np
import arena

HERE = pathlib.Path(__file__).parent
{on_import}

class Reader(arena.Learner):
    def start(self, game, rng):
        {at_start}

    def predict(self, x):
        return np.array([1.0, 0.0])
"""
READ = "(HERE / 'data.csv').read_text()"


@pytest.fixture(autouse=True)
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    Path("data.csv").write_text(DATA)
    yield
    sys.modules.pop("reader", None)
    assert (tmp_path / "data.csv").read_text() == DATA


def write_reader(on_import="", at_start="pass"):
    Path("reader.py").write_text(READER.format(on_import=on_import, at_start=at_start))


@pytest.mark.parametrize("when", ["on_import", "at_start"])
@pytest.mark.parametrize(
    "command",
    [
        "play choice(d=2) reader.py random --rounds 4 --save data.csv",
        "stress choice(d=2) reader.py --claim 1 --rounds 4 --examples 10 --save link.csv",
        "tournament s.toml --workers 1 --csv data.csv",
    ],
)
def test_a_command_spares_a_plugins_data(run_arena, when, command):
    write_reader(**{when: READ})
    Path("link.csv").symlink_to("data.csv")
    Path("s.toml").write_text('game = "choice(d=2)"\nrounds = 3\nlearners = ["reader.py"]\nadversaries = ["random"]\n')
    done = run_arena(command)
    assert done.status == 2
    assert "would replace the input" in done.err


def test_a_tournament_spares_the_data_of_its_scenario(run_arena):
    scenario = 'game = "experts(d=2)"\nrounds = 3\nlearners = ["ewa"]\nadversaries = ["replay(data.csv)"]\n'
    Path("s.toml").write_text(scenario)
    for _ in ("played", "resumed"):
        assert "would replace the input" in run_arena("tournament s.toml --workers 1 --csv data.csv").err


def test_a_report_replaces_only_a_report(run_arena):
    Path("s.toml").write_text('game = "experts(d=2)"\nrounds = 3\nlearners = ["ewa"]\nadversaries = ["random"]\n')
    assert [run_arena("tournament s.toml --workers 1 --out .").status for _ in range(2)] == [0, 0]
    Path("report.html").write_text("<title>My thesis</title>")
    for command, status in (("tournament s.toml --workers 1 --out .", 2), ("report .", 0)):
        done = run_arena(command)
        assert (done.status, "didn't write" in done.err) == (status, True)
    assert Path("report.html").read_text() == "<title>My thesis</title>"


def test_a_module_is_spared(run_arena):
    write_reader()
    source = Path("reader.py").read_text()
    done = run_arena("stress choice(d=2) reader:Reader --claim 1 --rounds 4 --examples 10 --save reader.py")
    assert (done.status, Path("reader.py").read_text()) == (2, source)


def test_a_late_refusal_keeps_the_result(run_arena):
    arena.play("experts(d=2)", "ewa", "random", rounds=5).save("out-2.npz")
    before = Path("out-2.npz").read_bytes()
    done = run_arena("replay experts out-2.npz --learner ftl --learner eg --save out.npz")
    assert (done.status, Path("out-2.npz").read_bytes()) == (2, before)
    assert not Path("out-1.npz").exists()
    assert [arena.audit(path).learner for path in sorted(Path().glob("out-*-?.npz"))] == ["ftl", "eg"]


@pytest.mark.parametrize("when", ["on_import", "at_start"])
def test_results_remember_their_inputs(when):
    write_reader(**{when: READ})
    results = [
        arena.play("choice(d=2)", "reader.py", "random", rounds=3),
        found := arena.stress("choice(d=2)", "reader.py", claim=1, rounds=3, examples=5),
        found.worst,
        arena.replay("experts", "data.csv"),
        arena.tournament({"game": "choice(d=2)", "learners": ["reader.py"], "adversaries": ["random"]}, workers=1),
    ]
    for result in results:
        with pytest.raises(arena.InputError, match="would replace the input"):
            result.save("data.csv")


def test_another_runs_input_may_be_replaced():
    for seed in (1, 2):
        arena.play("experts(d=2)", "ewa", "random", rounds=3, seed=seed).save("game.npz")
        assert arena.audit("game.npz").seed == seed


def test_a_live_learner_is_saved_where_it_was_resumed():
    arena.live("experts(d=2)", "ewa").save("live.json")
    learner = arena.resume("live.json")
    learner.predict([0.0, 1.0])
    learner.update([0.0, 1.0], 0.0)
    learner.save("live.json")
    assert arena.resume("live.json").predict([0.0, 1.0]) == learner.predict([0.0, 1.0]) < 0.5


def test_a_run_can_be_sent_to_another_process():
    assert pickle.loads(pickle.dumps(arena.play)) is arena.play


@pytest.mark.parametrize("rates", ['{"3": 1, "4": 0}', None])
def test_a_resumed_tournament_notices_a_plugins_data(rates):
    """The file matters only at the longer horizon, so playing the shortest game again wouldn't show it."""
    Path("reader.py").write_text(
        "import json, os, arena\n"
        "class Reader(arena.Learner):\n"
        "    def start(self, game, rng):\n"
        f"        self.p = json.load(open({str(Path('p.json').absolute())!r}))['4'] if game.rounds == 4 else 1\n"
        "    def predict(self, x):\n"
        "        return [self.p, 1 - self.p]\n"
    )
    scenario = {"game": "choice(d=2)", "rounds": [3, 4], "learners": ["reader.py", "ewa"], "adversaries": ["random"]}
    Path("p.json").write_text('{"3": 1, "4": 1}')
    assert [arena.tournament(scenario, out="out", workers=1).played for _ in range(2)] == [4, 0]
    if rates:
        Path("p.json").write_text(rates)
    else:
        Path("p.json").unlink()
    assert arena.tournament(scenario, out="out", workers=1).played == 2
