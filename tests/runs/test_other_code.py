"""The code that is named for a game may not be what played it, or may not give the same answer twice."""

import attrs
import numpy as np
import pytest

import arena
from arena.spaces import Points

HEDGE = "log(d)/eta + eta*t/8"


@attrs.define(slots=False)
class Hedge(arena.Learner):
    eta: float = 0.3

    def start(self, game, rng):
        self.total = np.zeros(game.d)

    def predict(self, x):
        weights = np.exp(-self.eta * (self.total - self.total.min()))
        return weights / weights.sum()

    def update(self, x, y):
        self.total += y


@pytest.fixture
def saved(tmp_path):
    arena.play("choice(d=2)", Hedge(eta=2.0), "contrarian", rounds=20, keep=True).save(path := tmp_path / "game.npz")
    return path


@pytest.mark.parametrize(
    ("eta", "claim", "verdict"), [(2.0, HEDGE, "holds"), (0.3, HEDGE, "not_applicable"), (0.3, "t", "holds")]
)
def test_a_claim_takes_no_number_from_a_learner_that_did_not_play(saved, eta, claim, verdict):
    assert arena.audit(saved, learner=Hedge(eta), claim=claim).verdict == verdict


def test_an_audit_under_other_rules_says_so(saved):
    other = arena.audit(saved, game="choice(d=2, regret=interval)", claim="T")
    assert (other.game, "other rules, as choice(d=2)" in other.remark) == ("choice(d=2, regret=interval)", True)
    assert arena.audit(saved, game="choice(d=2)", claim="T").remark is None


class Switching:
    last = None

    def __call__(self, arm, y):
        cost, self.last = float(arm != self.last), arm
        return cost


@pytest.mark.parametrize("claim", ["-1000", "1000"])
@pytest.mark.parametrize("loss", [lambda arm, y, rng=np.random.default_rng(0): rng.random(), Switching()])  # noqa: B008
def test_a_loss_that_draws_or_remembers_decides_nothing(loss, claim):
    @attrs.frozen
    class Arms(arena.Game):
        def rules(self):
            return arena.Rules(actions=Points([0, 1]), outcomes=Points([0, 1]), loss=loss)

    class First(arena.Learner):
        def predict(self, x):
            return 0

        def update(self, x, y):
            pass

    (audit,) = arena.play(Arms, First, "random", rounds=50, claim=claim).audits
    assert (audit.verdict, "two values" in audit.reason) == ("inconclusive", True)


def test_an_object_fixes_a_familys_number_even_at_its_default():
    @attrs.define
    class Gap(arena.Adversary):
        gap: float = attrs.field(default=0.2, metadata={"range": (0.1, 0.5)})

        def outcome(self, view):
            return np.array([self.gap, 0])

    def verdict(family):  # one round against equal weights costs half the gap
        return arena.stress("choice(d=2)", Hedge, claim="0.15", within=family, rounds=1, examples=40).verdict

    assert (verdict(Gap(gap=0.2)), verdict(Gap)) == ("holds", "violated")
