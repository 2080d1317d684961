import runpy

import pytest

import arena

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
    for bound, passes in ((audit.regret[0] - 1e-9, False), (audit.regret[0] + 1e-9, True)):
        path.write_text(text.replace("bound = 0.3", f"bound = {bound}"), encoding="utf-8")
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


def test_the_saved_test_passes_once_the_fix_changes_the_bound(tmp_path):
    # In one round, the worst regret is 1/2 whatever η is.
    found = arena.stress("choice(d=2)", "eg(eta=0.1)", claim="eta", rounds=1, examples=30)
    found.save(path := tmp_path / "test_found.py")
    with pytest.raises(AssertionError):
        runpy.run_path(str(path))["test_the_counterexample"]()
    path.write_text(path.read_text(encoding="utf-8").replace("eta=0.1", "eta=0.6"), encoding="utf-8")
    runpy.run_path(str(path))["test_the_counterexample"]()


def test_saving_never_replaces_the_learner(run_arena, tmp_path):
    (tmp_path / "mine.py").write_text(LEARNER.format(move=0))
    assert "replace the input" in run_arena("stress experts mine.py --save mine.py").err


def test_a_table_for_a_paper_is_escaped(tmp_path):
    claim = arena.Guarantee("mine", 0.3, statement=r"\input{x} 5% ≤ a_b")
    arena.stress("choice(d=2)", "eg", claim=claim, rounds=1, examples=30).save(tmp_path / "found.tex")
    text = (tmp_path / "found.tex").read_text(encoding="ascii")
    assert r"\textbackslash{}input\{x\} 5\%" in text
    assert r"1 & (0.5, 0.5) & " in text
