import subprocess
import sys
from pathlib import Path

import pytest

import arena
from arena.specs import build
from arena.tracing import trace


def test_new_plugins_pass_their_own_tests(run_arena):
    assert run_arena("new adversary MyAttack").status == run_arena("new learner my-idea").status == 0
    assert run_arena("new game depot").status == 0
    done = subprocess.run([sys.executable, "-m", "pytest", "-q"], capture_output=True, text=True)
    assert "6 passed" in done.stdout, done.stdout
    assert run_arena("play experts my_idea.py:MyIdea my_attack.py:MyAttack --rounds 9 --strict").status == 0


def test_the_new_learner_is_proved_and_the_new_game_is_traced(run_arena):
    run_arena("new learner mine")
    assert arena.prove("experts(d=any)", "mine.py", rounds="all").verdict == "proved"
    run_arena("new game depot")
    assert "self.weights" in trace(build("learner", "osd"), arena.game("depot.py")).first


def test_it_never_replaces_a_file(run_arena):
    Path("mine.toml").write_text("precious")
    assert "exists already" in run_arena("new adversary mine").err
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("mine.toml", "precious")]


@pytest.mark.parametrize("name", ["random", "arena", "2fast", "class", "test_it", "a.b", "x" * 300, "''"])
def test_a_name_that_would_not_work_is_refused(name, run_arena):
    assert run_arena(f"new learner {name}").status == 2
    assert list(Path().iterdir()) == []


@pytest.mark.parametrize(
    "old, new, status", [("game.low if", "7.0 if", 3), ("view.rng.uniform", "np.random.uniform", 1)]
)
def test_check_from_the_command_line(old, new, status, run_arena):
    run_arena("new adversary entries/mine")
    plugin = Path("entries/mine.py")
    plugin.write_text(plugin.read_text().replace(old, new))
    done = run_arena("check entries/mine.py")
    assert (done.status, done.out.splitlines()[0]) == (status, "mine.py fails its check.")


def test_parts_that_do_not_fit_are_refused_with_their_line(run_arena):
    run_arena("new game depot")
    Path("depot.py").write_text(Path("depot.py").read_text().replace("loss=Distance()", 'loss="log"'))
    done = run_arena("check depot.py")
    assert done.status == 2 and "Traceback" not in done.err and "needs outcomes in [0, 1]" in done.err
