"""One tournament is run, much changes around its plugins, and it is run again."""

import contextlib
import os
import sqlite3

import pytest

import arena

ELSEWHERE = "import sys; sys.path.insert(0, os.environ['ELSEWHERE'])\n"
IN_SEED_TWO = "if view.rng.bit_generator.seed_seq.entropy != 2: return 0.0"
ENTRIES = {  # each one's imports, and how it finds its outcome
    "helper": (ELSEWHERE + "import far", "return far.Y"),
    "second_package": (ELSEWHERE + "import outer", IN_SEED_TWO, "return outer.inner.Y"),
    "late_import": (ELSEWHERE, IN_SEED_TWO, "import late; return late.Y"),
    "shadowed": (ELSEWHERE + "import moved", IN_SEED_TWO, "return moved.Y"),
    "data_file": ("", "return float(pathlib.Path(os.environ['ELSEWHERE'], 'y.txt').read_text())"),
    "environment": ("", IN_SEED_TWO, "return float(os.getenv('Y'))"),
    "failed_before": (ELSEWHERE + "import buggy", "return 0.25 / buggy.Y"),
    "untouched": (ELSEWHERE + "import steady", "return steady.Y"),
    "missing_for_now": (ELSEWHERE + "import absent", "return absent.Y"),
}


@pytest.fixture(scope="module")
def runs(tmp_path_factory, adversary):
    work, elsewhere, later = map(tmp_path_factory.mktemp, ["work", "elsewhere", "later"])
    for name, (top, *body) in ENTRIES.items():
        (work / f"{name}.py").write_text(adversary(*body, top=top))
    (elsewhere / "outer").mkdir()
    (elsewhere / "outer/__init__.py").write_text("import inner")
    (later / "moved.py").write_text("Y = 0.0")
    for name in ("steady", "absent"):
        (elsewhere / f"{name}.py").write_text("Y = 0.0")
    learner = {"spec": "ewa", "claim": "T"}
    scenario = {"game": "experts(d=2)", "rounds": 2, "seeds": 3, "learners": [learner], "adversaries": "*.py"}

    def run(y):
        for name in ("far", "inner", "late", "buggy"):
            (elsewhere / f"{name}.py").write_text(f"Y = {y}")
        (elsewhere / "y.txt").write_text(y)
        patch.setenv("Y", y)
        return arena.tournament(scenario, out="out", workers=1)

    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(work)
        patch.setenv("ELSEWHERE", str(elsewhere))
        patch.syspath_prepend(later)
        first = run("0.0")
        (elsewhere / "moved.py").write_text("Y = 0.25")
        os.rename(elsewhere / "absent.py", elsewhere / "away")  # noqa: PTH104
        second = run("0.25")
        os.rename(elsewhere / "away", elsewhere / "absent.py")  # noqa: PTH104
        return first, second, run("0.25")


def last_game(results, name):
    return [row for row in results if row["adversary"].startswith(f"{name}.py")][-1]


@pytest.mark.parametrize("name", list(ENTRIES)[:-2])
def test_a_changed_entry_is_played_again(runs, name):
    class Constant(arena.Adversary):
        def context(self, view):
            return view.rng.uniform(-1, 1, view.game.d)

        def outcome(self, view):
            return 1.0 if name == "failed_before" else 0.25

    expected = arena.play("experts(d=2)", "ewa", Constant, rounds=2, seed=2).loss
    assert last_game(runs[0], name)["loss"] != last_game(runs[1], name)["loss"] == expected


def test_nothing_else_is_played_again(runs):
    assert [results.played for results in runs] == [9 * 3, 7 * 3, 0]


def test_games_outlast_a_package_that_is_missing_for_a_while(runs):
    first, second, third = (last_game(results, "missing_for_now") for results in runs)
    assert "No module named 'absent'" in second["error"] and third == first and first["error"] is None


def test_the_file_needs_no_shared_memory(runs):
    """A write-ahead log does, and so fails in a network folder. Bytes 18 and 19 of the header are 2 if it is on."""
    path = runs[0]._stored.path
    assert path.read_bytes()[18:20] == b"\1\1"
    unfinished = iter(runs[0])
    next(unfinished)
    with contextlib.closing(sqlite3.connect(path, timeout=0)) as db:
        db.execute("BEGIN EXCLUSIVE")  # so a reader that has paused holds no lock
