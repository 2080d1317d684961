import importlib
import re
import runpy
import sys

import pytest

import arena
from arena.comparators import Simplex

LEARNER = """
import numpy as np, arena
class Fixed(arena.Learner):
    def start(self, game, rng):
        self.move = {move}
    def predict(self, x):
        return self.move
"""


@pytest.mark.parametrize(
    ("game", "learner"),
    [
        ("experts(d=2, loss=pinball(0.3), sleeping=True)", "ewa"),
        ("regression", "chaining"),
        ("portfolio", "eg"),
        ("choice(d=3, delay=1, delay_by=adversary)", "eg"),
    ],
)
def test_the_saved_test_finds_the_auditors_regret(game, learner, tmp_path):
    found = arena.stress(game, learner, claim="0.3", rounds=4, examples=40, registered=False)
    found.save(path := tmp_path / "test_found.py")
    (audit,), text = found.smallest.audits, path.read_text(encoding="utf-8")
    by_figure = re.sub("assert result.verdict.*", "assert regret <= bound", text)
    for bound, passes in ((audit.regret[0] - 1e-9, False), (audit.regret[0] + 1e-9, True)):
        path.write_text(by_figure.replace("bound = 0.3", f"bound = {bound}"), encoding="utf-8")
        try:
            runpy.run_path(str(path))["test_the_counterexample"]()
        except AssertionError:
            assert not passes
        else:
            assert passes


def test_the_saved_test_passes_once_the_failure_is_fixed(run_arena, tmp_path):
    (tmp_path / "broken.py").write_text(LEARNER.format(move="np.ones(2)"))
    (tmp_path / "mended.py").write_text(LEARNER.format(move="np.ones(2) / 2"))
    assert run_arena('stress "choice(d=2)" broken.py --rounds 5 --examples 9 --save test_it.py').status == 3
    with pytest.raises(AssertionError, match="round 1"):
        runpy.run_path("test_it.py")["test_the_counterexample"]()
    (tmp_path / "test_it.py").write_text((tmp_path / "test_it.py").read_text().replace("broken.py", "mended.py"))
    runpy.run_path("test_it.py")["test_the_counterexample"]()


def test_the_saved_test_finds_its_files_from_any_folder(tmp_path, monkeypatch):
    (tmp_path / "first.py").write_text(LEARNER.format(move="np.array([1.0, 0.0])"))
    (tmp_path / "tests").mkdir()
    monkeypatch.chdir(tmp_path)
    arena.stress("choice(d=2)", "first.py", claim=0.3, rounds=1, examples=20).save("tests/test_it.py")
    monkeypatch.chdir("tests")
    assert fails("test_it.py")


def test_the_saved_test_passes_once_the_fix_changes_the_bound(tmp_path):
    # In one round, the worst regret is 1/2 whatever η is.
    found = arena.stress("choice(d=2)", "eg(eta=0.1)", claim="eta", rounds=1, examples=30)
    found.save(path := tmp_path / "test_found.py")
    with pytest.raises(AssertionError):
        runpy.run_path(str(path))["test_the_counterexample"]()
    path.write_text(path.read_text(encoding="utf-8").replace("eta=0.1", "eta=0.6"), encoding="utf-8")
    runpy.run_path(str(path))["test_the_counterexample"]()


def test_the_saved_test_still_fails_if_a_lower_regret_breaks_a_lower_bound(tmp_path):
    # Twice against the first expert, the regret is 1/2 + 1/(1 + e^η): 0.975 and then 0.769, against 0.9 and 0.09.
    found = arena.stress("choice(d=2)", "eg(eta=0.1)", claim="0.09/eta", rounds=2, examples=30)
    found.save(path := tmp_path / "test_found.py")
    path.write_text(path.read_text(encoding="utf-8").replace("eta=0.1", "eta=1.0"), encoding="utf-8")
    assert fails(path)


def test_saving_never_replaces_the_learner(run_arena, tmp_path):
    (tmp_path / "mine.py").write_text(LEARNER.format(move=0))
    assert "replace the input" in run_arena("stress experts mine.py --save mine.py").err


def test_a_table_for_a_paper_is_escaped(tmp_path):
    claim = arena.Guarantee("mine", 0.3, statement=r"\input{x} 5% ≤ a_b")
    arena.stress("choice(d=2)", "eg", claim=claim, rounds=1, examples=30).save(tmp_path / "found.tex")
    text = (tmp_path / "found.tex").read_text(encoding="ascii")
    assert r"\textbackslash{}input\{x\} 5\%" in text
    assert r"1 & (0.5, 0.5) & " in text


LIBRARY = """
import numpy as np, arena
SIGN = 1
class Hedge(arena.Learner):
    def __init__(self, rate=0.5):
        self.eta = rate
    def start(self, game, rng):
        self.total = np.zeros(2)
    def predict(self, x):
        weights = np.exp(-SIGN * self.eta * self.total)
        return weights / weights.sum()
    def update(self, x, y):
        self.total += y
class Halved(Hedge):
    def __init__(self, twice=1.0):
        self.eta = twice / 2
class Raises(Hedge):
    def update(self, x, y):
        if self.eta > 1:
            raise ValueError(object())
class Steep(arena.Loss):
    def __init__(self, times=1.0):
        self.scale = times
    def value(self, p, y):
        return self.scale * (p - y) ** 2
    def slope(self, p, y):
        return 2 * self.scale * (p - y)
def slow(before, round, after, most=0.6):
    return before.eta, most
def theorem(transcript, comparator):
    return np.log(2) / 0.5 + 0.5 * len(transcript) / 8
"""
THEOREM = "log(d)/0.5 + 0.5*T/8"  # true of the rate 0.5


@pytest.fixture
def library(tmp_path, monkeypatch):
    (tmp_path / "hedges.py").write_text(LIBRARY)
    monkeypatch.syspath_prepend(tmp_path)
    yield importlib.import_module("hedges")
    del sys.modules["hedges"]


def fails(path):
    try:
        runpy.run_path(str(path))["test_the_counterexample"]()
    except AssertionError:
        return True
    return False


@pytest.mark.parametrize(
    "case",
    [
        lambda it: (it.Hedge(rate=50), {"claim": THEOREM}),
        lambda it: (it.Hedge(50), {"claim": it.theorem}),
        lambda it: (it.Hedge(50), {"claim": lambda transcript, comparator: 1.9}),
        lambda it: (it.Hedge(50), {"claim": arena.Guarantee("mine", "a/eta + T/16", parameters={"a": 0.7})}),
        lambda it: (it.Hedge(50), {"claim": arena.Guarantee("mine", "kl(u)/eta + T/16", against=Simplex())}),
        lambda it: (it.Hedge(50), {"lemma": it.slow}),
        lambda it: (it.Hedge(50), {"lemma": arena.Lemma("one step", it.slow, parameters={"most": 2})}),
        lambda it: (it.Raises(50), {"claim": "T"}),
    ],
)
def test_the_test_of_an_object_fails_until_it_is_mended(case, library, tmp_path, monkeypatch):
    learner, claim = case(library)
    arena.stress("choice(d=2)", learner, rounds=8, examples=30, **claim).save(path := tmp_path / "test_it.py")
    assert fails(path)
    monkeypatch.setattr(library.Hedge, "__init__", lambda self, rate: setattr(self, "eta", min(rate, 0.5)))
    assert not fails(path)


def test_an_object_that_keeps_no_argument_as_it_came(library, tmp_path):
    found = arena.stress("choice(d=2)", library.Halved(100), claim=THEOREM, rounds=8, examples=30)
    found.save(path := tmp_path / "test_it.py")
    assert runpy.run_path(str(path))["LEARNER"].eta == 50
    assert fails(path)


def test_a_game_whose_loss_is_an_object(library, tmp_path):
    # In one round the square loss has a regret of at most 4, so only the steeper one breaks this.
    game = arena.game("experts(d=2)", loss=library.Steep(30))
    arena.stress(game, "ewa", claim=5, rounds=1, examples=30).save(path := tmp_path / "test_it.py")
    assert fails(path)


@pytest.mark.parametrize("regret", ["external", "interval"])
def test_a_statement_stays_text(regret, tmp_path):
    claim = arena.Guarantee("{mine}", "0.1", statement='Theorem 3\'"""\nraise SystemExit\r{x} \\')
    found = arena.stress(f"choice(d=2, regret={regret})", "eg", claim=claim, rounds=2, examples=30)
    found.save(path := tmp_path / "test_it.py")
    assert fails(path)


def test_a_test_that_would_not_repeat_the_finding_is_refused(library, tmp_path):
    library.SIGN = -1  # in this process alone
    found = arena.stress("choice(d=2)", library.Hedge, claim=THEOREM, rounds=8, examples=30)
    (path := tmp_path / "test_it.py").write_text("kept")
    with pytest.raises(arena.InputError, match=r"plays these moves differently.*test_it-1\.npz"):
        found.save(path)
    assert path.read_text() == "kept"
    assert arena.audit(tmp_path / "test_it-1.npz").verdict == "violated"


def test_a_learner_that_no_test_can_import_is_refused(tmp_path):
    class Local(arena.Learner):
        def predict(self, x):
            return [1, 0]

    with pytest.raises(arena.InputError, match=r"can't import .*Local"):
        arena.stress("choice(d=2)", Local, claim=0.5, rounds=1, examples=20).save(tmp_path / "test_it.py")
    assert not (tmp_path / "test_it.py").exists()


@pytest.mark.parametrize(("claim", "title"), [("T", '"""The hardest game'), ("0.1", '"""A counterexample')])
def test_only_a_violation_is_called_a_counterexample(claim, title, tmp_path):
    arena.stress("choice(d=2)", "eg", claim=claim, rounds=3, examples=5).save(tmp_path / "test_kept.py")
    assert (tmp_path / "test_kept.py").read_text().startswith(title)
