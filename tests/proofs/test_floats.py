"""Hedge keeps its bound on real numbers however it is written. In floats, some ways of writing it don't."""

import attrs
import numpy as np
import pytest
from first_order import Lazy
from potentials import Hedge, log_weight

import arena
from arena.proofs.values.by_values import by_values
from arena.runs import Pairing

CLAIM = "log(d)/eta + eta*t/8"


class Unshifted(Hedge):
    def predict(self, x):
        weights = np.exp(-self.eta * self.total)
        return weights / weights.sum()


class Guarded(Hedge):
    """Once every weight has underflowed, it never learns again."""

    def predict(self, x):
        weights = np.exp(-self.eta * self.total)
        return weights / weights.sum() if weights.sum() > 0 else np.ones(len(weights)) / len(weights)


@attrs.define(slots=False)
class Multiplying(arena.Learner):
    """A weight that has underflowed never comes back."""

    eta: float = 0.5

    def start(self, game, rng):
        self.weights = np.ones(game.d) / game.d

    def predict(self, x):
        return self.weights

    def update(self, x, y):
        self.weights = self.weights * np.exp(-self.eta * y)
        self.weights /= self.weights.sum()


def surprise(learner, u, t):
    return -np.log(learner.weights[u]) / learner.eta


class Logarithmic(Hedge):
    """It keeps the logarithms of weights that sum to 1."""

    def start(self, game, rng):
        self.total = np.ones(game.d) * np.log(game.d) / self.eta

    def predict(self, x):
        return Unshifted.predict(self, x)

    def update(self, x, y):
        self.total = self.total + y
        self.total = self.total + np.log(np.exp(-self.eta * self.total).sum()) / self.eta


def only_the_floats(learner):
    """A lemma that takes no proving."""
    return arena.prove("choice(d=8)", learner, rounds="all", lemma=lambda before, round, after: (0.0, 1.0))


def always(learner, potential=log_weight, claim=CLAIM):
    return arena.prove("choice(d=8)", learner, claim=claim, rounds="all", potential=potential)


@pytest.mark.parametrize(("learner", "potential"), [(Guarded(eta=4.0), log_weight), (Multiplying(eta=2.0), surprise)])
def test_an_underflow_that_breaks_the_claim_is_played(quick, learner, potential):
    proof = always(learner, potential)
    assert (proof.verdict, proof.witness.verdict, proof.certificate) == ("violated", "violated", None)
    assert "holds on real numbers" in proof.reason and "underflows" in proof.reason


def test_a_claim_too_loose_for_those_games_to_break_is_still_not_proved(quick):
    """After 187 rounds its weight is stuck at 0, and 20 times as many the other way would break this claim."""
    proof = always(Multiplying(eta=4.0), surprise, "log(d)/eta + 0.9*t")
    assert (proof.verdict, "a longer game" in proof.reason) == ("inconclusive", True)


def test_an_underflow_that_ends_in_0_over_0_is_the_learners_failure(quick):
    with pytest.raises(
        arena.PlayerError, match="holds on real numbers.*failed in round 374"
    ):  # e^-745 is the least float
        always(Unshifted(eta=2.0))


@pytest.mark.parametrize(
    ("learner", "verdict"), [(Guarded, "inconclusive"), (Hedge, "proved"), (Logarithmic, "proved")]
)
def test_a_tiny_step_is_judged_without_its_long_game(quick, learner, verdict):
    proof = only_the_floats(learner(eta=1e-6))
    assert (proof.verdict, "too long to play" in (proof.reason or "")) == (verdict, verdict != "proved")


@pytest.mark.filterwarnings("ignore:invalid value")
def test_at_one_horizon_too():
    """Two experts that both lose 200 a round have no weight after 8 rounds, and the learner then plays 0/0."""
    with pytest.raises(arena.PlayerError, match="failed in round 9"):
        by_values(Pairing.of("choice(d=2, low=200, high=201)", Unshifted(), "random", 10, "T"), 1.0, lambda _: None)


def test_a_vector_that_doubles_overflows():
    """It plays a point of the domain, so on real numbers no round costs more than the diameter."""

    class Doubling(Lazy):
        def step(self, gradient, t):
            self.total = 2 * self.total + gradient
            self.point = self.domain.lowest(self.total)

    with pytest.raises(arena.PlayerError, match="a vector overflows"):
        arena.prove("convex(d=2, domain=ball, outcomes=ball)", Doubling, claim="2*T", rounds="all")
