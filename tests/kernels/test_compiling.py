import ctypes
import enum
import os
import subprocess
import sys

import attrs
import numpy as np
import pytest

import arena
from arena import Learner, compiled
from arena.kernels import cache, choice, kernel, softmin
from arena.kernels.inputs import Inputs
from arena.kernels.packing import Packed, pack


def run(code, folder, **environment):
    environment = os.environ | {"ARENA_CACHE": str(folder / "cache"), "PYTHONDONTWRITEBYTECODE": "1"} | environment
    done = subprocess.run([sys.executable, "-c", code], cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done


def notebook(*cells):
    """Runs cells in one namespace, and gives it."""
    space = {"__name__": "__main__", "np": np, "enum": enum, "kernel": kernel, "compiled": compiled, "Learner": Learner}
    for cell in cells:
        exec(cell, space)
    return space


def first_prediction(learner):
    result = arena.play("experts(d=2)", learner, "random", rounds=2)
    assert result.error is None
    return result.transcript.predictions[0]


# When to compile


PLUGIN = """
import sys, arena
from arena.kernels import dot, kernel

@kernel
def half(x):
    return x / 2

@arena.compiled
class Mine(arena.Learner):
    def predict(self, x):
        self.seen = sys._getframe().f_code.co_name  # only Python could do this
        return half(dot(x, x)) / x.size
"""


def test_a_short_run_never_imports_numba(tmp_path):
    code = "import sys, arena; print(arena.play('experts', 'ewa', 'contrarian').verdict, 'numba' in sys.modules)"
    assert run(code, tmp_path).stdout.split() == ["holds", "False"]


def test_with_the_compiler_switched_off_everything_runs_as_python(tmp_path):
    code = "with arena.kernels.choice.compiling(True): print(arena.play('experts', Mine, 'creep', rounds=9).error)"
    assert run(PLUGIN + code, tmp_path, NUMBA_DISABLE_JIT="1").stdout.strip() == "None"


def test_if_numbas_internals_have_changed_everything_runs_as_python_with_a_warning(tmp_path):
    changed = "import sys; sys.modules['numba.np.arrayobj'] = None"
    done = run(changed + PLUGIN + "print(arena.play('experts', Mine, 'random', rounds=9).error)", tmp_path)
    assert done.stdout.strip() == "None" and "as plain Python" in done.stderr


def test_a_kernel_of_ours_that_cant_be_compiled_runs_as_python_with_a_warning():
    space = notebook("__name__ = 'arena.learners.new'", "@kernel\ndef size(x): return len(open.__name__) + x")
    with choice.compiling(always=True), pytest.warns(RuntimeWarning, match="size runs slowly"):
        assert space["size"](1) == 5


# No stale code

EDITS = {
    "a NumPy scalar": ("KEEP = np.bool_({})", "1.0 if KEEP else 0.0"),
    "an Enum": ("class Level(enum.Enum):\n    NOW = {}", "Level.NOW.value"),
    "an array in a tuple, changed in place": (
        "ROWS = globals().get('ROWS', (np.zeros(1),)); ROWS[0][0] = {}",
        "ROWS[0][0]",
    ),
    "a module's variable": ("import types; M = globals().get('M', types.ModuleType('m')); M.RATE = {}", "M.RATE"),
    "a vectorised function": ("import numba\nlevel = numba.vectorize(lambda x: x * 0 + {})", "level(1.0)"),
    "another kernel": ("@kernel\ndef level(): return {}", "level()"),
}


@pytest.mark.parametrize("cell, expression", EDITS.values(), ids=EDITS)
def test_a_kernel_follows_an_edit_to_another_cell(cell, expression):
    space = notebook(cell.format(0), f"@kernel\ndef answer(): return {expression}")
    assert space["answer"]() == 0
    exec(cell.format(1), space)
    assert space["answer"]() == 1


def test_a_compiled_learner_follows_edits_to_its_helpers_globals_and_to_its_class():
    space = notebook(
        "RATE = 0.25\n@kernel\ndef rate(): return RATE",
        "@compiled\nclass Mine(Learner):\n    SCALE = 1.0\n    def predict(self, x): return self.SCALE * rate()",
    )
    assert first_prediction(space["Mine"]) == 0.25
    space["RATE"] = 0.125
    assert first_prediction(space["Mine"]) == 0.125
    space["Mine"].SCALE = 4.0
    assert first_prediction(space["Mine"]) == 0.5


def test_a_compiled_plugin_follows_an_edit_to_its_helpers_file(tmp_path):
    plugin = "import arena\nfrom helper import RATE\n@arena.compiled\nclass Mine(arena.Learner):\n"
    (tmp_path / "mine.py").write_text(plugin + "    def predict(self, x): return RATE")
    for value in (0.25, 0.125):
        (tmp_path / "helper.py").write_text(f"RATE = {value}")
        assert first_prediction(str(tmp_path / "mine.py")) == value


@pytest.fixture
def stored(tmp_path, monkeypatch):
    """Compiles a kernel as a new process would, and gives its answer and whether that came from the disk."""
    monkeypatch.setenv("ARENA_CACHE", str(tmp_path))
    monkeypatch.setattr(Inputs, "digested", [])
    monkeypatch.setattr(Inputs, "patched", False)

    def compile_afresh(*cells, module="arena.learners.new"):
        answer = notebook(f"__name__ = {module!r}", *cells, "@kernel\ndef answer(): return RATE + 1")["answer"]
        with choice.compiling(always=True):
            return answer(), bool(answer.dispatcher().stats.cache_hits)

    return compile_afresh


def test_our_stored_code_outlives_only_those_edits_that_it_doesnt_read(stored):
    assert stored("RATE = np.float32(1)") == (2, False)
    assert stored("RATE = np.float32(1); OTHER = 5") == (2, True)
    assert stored("RATE = np.float32(2)") == (3, False)


def test_our_code_isnt_stored_under_the_digest_that_it_had_before_a_patch(stored):
    space = notebook("__name__ = 'arena.learners.new'", "RATE = 1", "@kernel\ndef answer(): return RATE + 1")
    assert space["answer"].folder([])
    space["RATE"] = 5
    with choice.compiling(always=True):
        assert space["answer"]() == 6
    assert stored("RATE = 1") == (2, False)


def test_a_kernel_that_takes_a_compiled_object_is_stored(stored):
    cells = "__name__ = 'arena.learners.new'", "@kernel\ndef score(loss): return loss.value(3.0, 1.0)"
    folder = notebook(*cells)["score"].folder([Packed(arena.losses.Square()).layout])
    assert not folder.exists()
    with choice.compiling(always=True):
        assert notebook(*cells)["score"](arena.losses.Square()) == 4
    assert folder.exists()


def test_a_users_code_is_never_stored(stored, tmp_path):
    assert stored("RATE = 1", module="mine") == (2, False)
    assert not [path for path in tmp_path.iterdir() if path.name.startswith("answer")]


@pytest.mark.parametrize("damage", [lambda b: b"", lambda b: b[:-100], lambda b: b[:900] + bytes(64) + b[964:]])
def test_a_damaged_file_is_compiled_again_and_mended(stored, tmp_path, damage):
    stored("RATE = 1")
    (file,) = tmp_path.glob("answer-*/*")
    file.write_bytes(damage(file.read_bytes()))
    assert [stored("RATE = 1") for _ in range(2)] == [(2, False), (2, True)]


def test_a_whole_file_in_anothers_place_is_refused(tmp_path):
    cache.write(tmp_path / "a", b"code")
    (tmp_path / "b").write_bytes((tmp_path / "a").read_bytes())
    assert (cache.read(tmp_path / "a"), cache.read(tmp_path / "b")) == (b"code", None)


def test_it_runs_where_nothing_can_be_written(stored, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("ARENA_CACHE", str(tmp_path / "file" / "cache"))  # unwritable even for root
    assert [stored("RATE = 1") for _ in range(2)] == [(2, False), (2, False)]


# What a compiled step may do


def learner_that(statement):
    source = f"""
@compiled
class Mine(Learner):
    def start(self, game, rng): self.total, self.weights, self.rng = 0, np.ones(game.d), rng
    def predict(self, x): return 0.0
    def update(self, x, y): {statement}
"""
    return notebook(source)["Mine"]


@pytest.mark.parametrize(
    "statement, cause",
    [
        ("self.total += y", "starts as a whole number"),
        ("self.weights = self.weights * 2", "can't rebind self.weights"),
        ("self.weights[x.size] = 1.0", "round 1: IndexError"),
        ("self.weights.flat[10**9] = 1.0", "round 1: IndexError"),
        ("self.weights[np.array([10**9])] = 1.0", "round 1: IndexError"),
    ],
)
def test_the_pitfalls_of_compiled_steps_are_errors(statement, cause):
    assert cause in arena.play("experts", learner_that(statement), "random", rounds=3).error


def test_a_compiled_step_cannot_change_the_game_for_later_matches():
    source = """
@compiled
class Mine(Learner):
    def predict(self, x): return 0.0
    def observe(self, feedback): feedback.game.low = 0.0
"""
    assert "can't set low" in arena.play("experts", notebook(source)["Mine"], "random", rounds=3).error


def test_only_what_cannot_change_keeps_its_struct_between_matches():
    game, learner = arena.game("experts"), learner_that("pass")()
    learner.game = game
    first, second = pack(learner, {}), pack(learner, {})
    assert first.address != second.address
    assert pack(game, {}) is pack(game, {})
    assert pack(arena.game("experts(d=3)"), {}) is not pack(game, {})


@pytest.mark.parametrize(
    "statement",
    [
        "x[0] = 0.0",
        "x.flat[0] = 0.0",
        "np.ascontiguousarray(x)[0] = 0.0",
        "np.dot(np.eye(10), self.weights, x)",
        "np.fill_diagonal(x.reshape(2, 5), 0.0)",
    ],
)
def test_a_compiled_step_cant_change_the_game(statement):
    honest = arena.play("experts", "ewa", "random", rounds=3).transcript
    result = arena.play("experts", learner_that(statement), "random", rounds=3)
    assert result.error is None
    assert (result.transcript.x == honest.x).all()


@compiled
class Scribbler(arena.Adversary):
    """Charges the heaviest coordinate, and then perhaps writes on all that it sees."""

    def __init__(self, scribbles):
        self.scribbles = scribbles

    def outcome(self, view):
        y = np.zeros(view.weights.size)
        y[view.weights.argmax()] = 1.0
        if self.scribbles and view.t > 1:
            for seen in (view.weights, view.prediction, view.last.prediction, view.last.y):
                seen.fill(0.25)
        return y


@compiled
class Sloppy(Learner):
    """Plays `eg` at the rate 1, and works in the feedback's own arrays."""

    def start(self, game, rng):
        self.totals, self.weights = np.zeros(game.d), np.full(game.d, 1 / game.d)

    def predict(self, x):
        return self.weights

    def observe(self, feedback):
        self.totals += feedback.y
        softmin(self.totals, 1.0, self.weights)
        feedback.y.fill(0.5)
        feedback.prediction.fill(0.5)


@pytest.mark.parametrize("always", [False, True], ids=["the arena's steps as Python", "all compiled"])
def test_compiled_players_that_write_on_what_they_see_play_the_same_game(always):
    with choice.compiling(always):
        honest = arena.play("convex(d=3)", "eg(eta=1)", Scribbler(False), rounds=8).transcript
        played = arena.play("convex(d=3)", Sloppy, Scribbler(True), rounds=8).transcript
    np.testing.assert_equal(played.columns(), honest.columns())


def test_a_compiled_class_that_holds_python_objects_runs_as_python():
    @compiled
    @attrs.define(slots=False)
    class Looks(Learner):
        table: dict = attrs.Factory(lambda: {"guess": 0.5})

        def predict(self, x):
            return self.table["guess"]

    assert first_prediction(Looks) == 0.5


@arena.compiled
class Decay(arena.Learner):
    """From round `late` on it weighs the experts by their mean losses. In Numba, an integer's n**-1 is 0."""

    def __init__(self, late=0):
        self.late = late

    def start(self, game, rng):
        self.lead, self.n, self.w = 0.0, 0, np.full(2, 0.5)

    def predict(self, x):
        return self.w

    def update(self, x, y):
        self.n += 1
        self.lead += y[0] - y[1]
        self.w[0] = 1 / (1 + np.exp(self.n**-1 * self.lead)) if self.n > self.late else 0.5
        self.w[1] = 1 - self.w[0]


class FirstLoses(arena.Adversary):
    def outcome(self, view):
        return [1.0, 0.0]


@pytest.mark.parametrize(("late", "claim"), [(0, "T"), (30, "0.4*T")], ids=["in its first rounds", "in a violation"])
def test_a_learner_that_means_something_else_compiled_is_judged_as_python(late, claim):
    with pytest.warns(RuntimeWarning, match="plays differently compiled"):
        result = arena.play("choice(d=2)", Decay(late), FirstLoses, rounds=100, claim=claim)
    assert result.verdict == "holds"
    assert result.regret == pytest.approx((late + 1) / 2 + (99 - late) / (1 + np.e))


def test_a_struct_points_at_the_start_of_each_array_even_in_a_view():
    @compiled
    class Holder:
        def __init__(self, values):
            self.values = values

    memory = np.zeros((5, 3))
    for values in (memory, memory[2:], memory[1, 1:], np.frombuffer(bytes(16)), np.zeros(0, np.int32)):
        packed = Packed(Holder(values))
        slots = (ctypes.c_uint64 * (1 + values.ndim)).from_address(packed.address)
        assert list(slots) == [values.ctypes.data, *values.shape]
