"""Runs that are repeated, stopped, killed, crowded or short of room."""

import contextlib
import json
import resource
import signal
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest

import arena
from arena import InputError

BASE = {"game": "experts(d=3)", "rounds": 20, "seeds": 4, "learners": ["ewa"], "adversaries": ["random"]}


def test_a_second_run_plays_only_what_is_missing(tmp_path):
    first = arena.tournament(BASE, out=tmp_path, workers=1)
    rows = list(first)
    grown = arena.tournament(BASE | {"seeds": 6, "learners": ["ewa(eta=2)", "ewa"]}, out=tmp_path, workers=1)
    assert (first.played, grown.played, len(grown)) == (4, 8, 12)
    assert list(grown)[6:10] == rows == list(first)
    shrunk = arena.tournament(BASE | {"seeds": [3, 0]}, out=tmp_path)
    assert (shrunk.played, list(shrunk)) == (0, [rows[0], rows[3]])

    with pytest.raises(InputError, match="(?s)Did you mean 'ewa'.*no parameter 'eat'"):
        arena.tournament(BASE | {"learners": ["ewaa", "eg(eat=1)"]}, out=tmp_path, workers=1)
    assert list(arena.report(tmp_path)) == list(shrunk)


def test_a_misspelt_claim_stops_the_run():
    with pytest.raises(InputError, match="claim: .*there is no 'N'"):
        arena.tournament(BASE | {"claim": "sqrt(N)"}, workers=1)


def test_failures_are_kept_unless_they_were_on_import_or_are_retried(tmp_path, monkeypatch, adversary):
    monkeypatch.chdir(tmp_path)
    Path("early.py").write_text(adversary("return 0.0", top="open('wanted').close()"))
    Path("late.py").write_text(adversary("open('wanted').close()", "return 0.0"))
    scenario = BASE | {"adversaries": "*.py"}
    assert arena.tournament(scenario, out="out", workers=1).verdicts == {None: 8}
    Path("wanted").touch()
    assert arena.tournament(scenario, out="out", workers=1).verdicts == {"holds": 4, None: 4}
    retried = arena.tournament(scenario, out="out", workers=1, retry=True)
    assert (retried.played, retried.verdicts) == (4, {"holds": 8})


def test_a_file_edited_during_the_run_stores_nothing_under_its_old_digest(tmp_path, monkeypatch, adversary):
    monkeypatch.chdir(tmp_path)
    Path("my.py").write_text(adversary("with open(__file__, 'a') as file: file.write('#')", "return 0.0"))
    with pytest.raises(InputError, match="my.py changed during the tournament"):
        arena.tournament(BASE | {"adversaries": "my.py"}, out="out", workers=1)
    assert (len(arena.report("out")), arena.report("out").missing) == (0, 4)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_run_leaves_no_workers_and_resumes(
    tmp_path, adversary, start_arena, run_arena, wait_until, is_gone, stop
):
    gate = ["if not os.path.exists('go'):", "    os.mkdir(f'pid-{os.getpid()}'); time.sleep(1000)", "return view.x[0]"]
    (tmp_path / "gated.py").write_text(adversary(*gate))
    text = 'game = "experts(d=3)"\nrounds = 20\nseeds = 4\nlearners = "ewa"\nadversaries = ["random", "gated.py"]'
    (tmp_path / "s.toml").write_text(text)
    restore = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.default_int_handler)}
    process = start_arena("tournament", "s.toml", "--workers", "1", "--timeout", "inf", **restore)
    (mark,) = wait_until(lambda: list(tmp_path.glob("pid-*")))
    wait_until(lambda: len(arena.report("results/s")))

    crowding = run_arena("tournament s.toml")
    assert crowding.status == 2 and "another tournament is running in results/s" in crowding.err
    assert "not yet played" in run_arena("report results/s").out
    assert run_arena("report results/s --strict").status == 1

    process.send_signal(stop)
    assert process.wait() == (130 if stop == signal.SIGINT else -stop)
    wait_until(lambda: is_gone(int(mark.name[4:])))
    assert "Traceback" not in process.stderr.read()
    (tmp_path / "go").touch()
    missing = arena.report("results/s").missing
    resumed = run_arena("tournament s.toml --workers 1 --json")
    assert resumed.status == 0 and 4 <= missing < 8 and f"Played {missing} of 8 games, and kept" in resumed.err
    games = [(name, seed) for name in ("random", "gated.py:Entry") for seed in range(4)]
    assert resumed.records == [arena.play("experts(d=3)", "ewa", a, rounds=20, seed=s).to_json() for a, s in games]


def test_running_out_of_room_damages_nothing(tmp_path, start_arena, run_arena):
    text = 'game = "experts(d=3)"\nrounds = 20\nseeds = 300\nlearners = "ewa"\nadversaries = "random"'
    (tmp_path / "s.toml").write_text(text)
    limit = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))}
    process = start_arena("tournament", "s.toml", "--workers", "1", **limit)
    message = process.communicate()[1]
    assert process.returncode == 2 and "if the disk is full, make room" in message and "Traceback" not in message
    with contextlib.closing(sqlite3.connect("results/s/results.sqlite")) as db:
        assert db.execute("PRAGMA integrity_check").fetchone() == ("ok",)
    resumed = run_arena("tournament s.toml --workers 1 --json")
    assert (resumed.status, [record["seed"] for record in resumed.records]) == (0, list(range(300)))


SCRIPT = """
import json, attrs, arena
print("started")

@attrs.define
class Mine(arena.Adversary):
    games = ("experts",)
    rule: object
    def outcome(self, view): return self.rule(view)

players = [Mine(lambda view: 1.0), Mine(lambda view: -1.0 if view.prediction > 0 else 1.0)]
claim = lambda transcript, comparator: 100.0
scenario = {"game": arena.game("experts(d=3)", rounds=20), "learners": "ewa", "adversaries": players, "claim": claim}
results = arena.tournament(scenario, workers=2)
alone = [arena.play(scenario["game"], "ewa", player, claim=claim).regret for player in players]
print(json.dumps([list(results), alone]))
"""


def test_a_script_needs_no_main_guard_and_may_hold_lambdas(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    ran = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True)
    assert (ran.stdout + ran.stderr).count("started") == 1, ran.stderr
    rows, alone = json.loads(ran.stdout.splitlines()[-1])
    assert [row["regret"] for row in rows] == alone and alone[0] != alone[1]
    assert [row["adversary"] for row in rows] == ["Mine(<lambda>)", "Mine(<lambda>) #2"]
