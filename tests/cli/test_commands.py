import subprocess
import sys
from pathlib import Path

import pytest

BROKEN = "from arena import Adversary\n\nclass Broken(Adversary):\n    def outcome(self, view):\n        return 1 / 0\n"
DEEP = "doubling(" * 1000 + "eg" + ")" * 1000


@pytest.mark.parametrize(
    "line, status",
    [
        ("play experts ewa contrarian", 0),
        ("play experts ewa contrarian --strict", 0),
        ("play convex eg contrarian --claim 1", 1),
        ("play experts(delay=1) ewa contrarian --rounds 9", 0),
        ("play experts(delay=1) ewa contrarian --rounds 9 --strict", 1),
        ("play experts ewa broken.py", 3),
    ],
)
def test_exit_statuses(line, status, run_arena):
    Path("broken.py").write_text(BROKEN)
    assert run_arena(line).status == status


@pytest.mark.parametrize(
    "line, cause",
    [
        ("paly", "Did you mean 'play'"),
        ("play experts ewaa random", "Did you mean 'ewa'"),
        ("play experts ewa(etaa=1) random", "Did you mean 'eta'"),
        ("play experts random ewa", "is an adversary"),
        ("play convex chaining random", "can't play this game"),
        ("play experts ewa random --seed -1", "the seed must be"),
        ("play experts ewa random --save nowhere/game.npz", "there is no folder"),
        ("play experts ewa random --plot game.docx", "png"),
        ("replay experts missing.csv", "missing.csv"),
        ("audit missing.npz", "missing.npz"),
        ("show ewaa", "Did you mean 'ewa'"),
    ],
)
def test_a_wrong_call_gets_its_cause_and_no_traceback(line, cause, run_arena):
    done = run_arena(line)
    assert (done.status, done.out) == (2, "")
    assert cause in done.err and "Traceback" not in done.err


@pytest.mark.parametrize("command", ["play {game} {learner} random", "stress {game} {learner}"])
@pytest.mark.parametrize(
    "game, learner, options",
    [
        ("experts(d=1000000000)", "ewa", ""),
        ("experts", "ewa", "--rounds 1000000000000000"),
        ("experts", "ewa", "--claim 9**9**9"),
        ("experts", "ewa", f"--claim {'(' * 900}1{')' * 900}"),
        ("experts", DEEP, ""),
        ("regression", "chaining", "--rounds 1e9"),
    ],
    ids=["d", "T", "claim", "nested claim", "nested spec", "memory"],
)
def test_absurd_sizes_are_refused_with_the_limit(command, game, learner, options, run_arena):
    done = run_arena(f"{command.format(game=game, learner=learner)} {options}")
    assert done.status == 2
    assert "limit" in done.err and len(done.err) < 1000


def test_what_a_plugin_prints_stays_out_of_the_json(run_arena):
    Path("chatty.py").write_text(BROKEN.replace("return 1 / 0", "return print('hello') or 0.0"))
    done = run_arena("play experts ewa chatty.py --rounds 2 --json")
    assert (len(done.records), done.err) == (1, "hello\nhello\n")


def test_a_failed_game_still_has_its_record(run_arena):
    Path("broken.py").write_text(BROKEN)
    done = run_arena("play experts ewa broken.py --json")
    assert "the adversary broken.py failed in round 1" in done.records[0]["error"]
    assert "return 1 / 0" in done.err


def test_save_plot_and_audit(run_arena):
    played = run_arena("play convex eg contrarian --rounds 50 --claim 1 --json --save game.npz --plot game.png")
    assert run_arena("audit game.npz --json").records == played.records
    assert run_arena("audit game.npz --claim T").status == 0
    assert Path("game.png").read_bytes().startswith(b"\x89PNG")


def test_saving_never_replaces_the_input(run_arena):
    Path("data.csv").write_text("a,y\n1,2\n")
    assert run_arena("replay experts data.csv --save data.csv").status == 2
    assert Path("data.csv").read_text() == "a,y\n1,2\n"


def test_column_names_stay_text(run_arena):
    Path("data.csv").write_text("[red],$\\frac$,\x1b[2J,y\n1,2,3,2\n2,3,1,2\n")
    done = run_arena("replay experts data.csv --plot data.svg")
    assert done.status == 0
    assert "[red]" in done.out and "\x1b" not in done.out


@pytest.mark.parametrize(
    ("line", "first"),
    [
        ("play experts {spec} creep --rounds 5", "The bound held in this game."),
        ("play experts {spec} creep --rounds 5 --claim 0", "The bound was violated."),
        ("play experts {spec} creep --rounds 5 --claim T --in-expectation", "The bound could not be decided."),
        ("play experts(delay=1) {spec} creep --rounds 5", "No bound was checked."),
        ("replay experts data.csv --learner {spec}", "The bound held on these data."),
        ("stress experts {spec} --claim 0 --rounds 2 --examples 5", 'Mine in experts breaks "0".'),
        ("check {spec}", "Mine passes its check in experts."),
    ],
)
def test_the_verdict_comes_first_and_a_plugin_has_its_short_name(line, first, run_arena):
    run_arena("new learner entries/mine")
    Path("data.csv").write_text("a,b,y\n1,3,2\n2,4,3\n")
    done = run_arena(line.format(spec="entries/mine.py:Mine"))
    assert done.out.splitlines()[0] == first
    assert "Mine" in done.out and "mine.py" not in done.out


def test_list_and_show(run_arena):
    assert {"regression", "chaining", "creep", "pinball", "tour"} <= set(run_arena("list").out.split())
    assert "18.4207 in experts" in run_arena("show ewa").out
    assert 'game = "regression"' in run_arena("show tour").out
    assert "(required)" in run_arena("show doubling").out


def test_help_imports_nothing_heavy():
    done = subprocess.run([sys.executable, "-X", "importtime", "-m", "arena", "--help"], capture_output=True, text=True)
    assert "tournament" in done.stdout
    assert "numpy" not in done.stderr and "rich" not in done.stderr
