"""Hedge keeps its bound on real numbers however it is written. In floats, some ways of writing it don't."""

import math

import attrs
import numpy as np
import pytest
from first_order import Lazy, Strong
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


class RoundShifted(Unshifted):
    """It subtracts each round's least loss, and not the least total. One move, repeated, never shows the difference."""

    def update(self, x, y):
        self.total = self.total + y - y.min()


class GuardedRoundShifted(RoundShifted):
    predict = Guarded.predict


class ByRegrets(Unshifted):
    """Its totals are minus the regrets, which grow without end only if the leader keeps changing."""

    def update(self, x, y):
        self.total = self.total + y - self.predict(x) @ y


def by_prediction(learner, u, t):
    return -np.log(learner.predict(None)[u]) / learner.eta


@pytest.fixture
def short_games(monkeypatch):
    monkeypatch.setattr("arena.proofs.floats.LENGTHS", (1500,))


def always(learner, potential=log_weight, claim=CLAIM, d=8):
    return arena.prove(f"choice(d={d})", learner, claim=claim, rounds="all", potential=potential)


@pytest.mark.parametrize(("learner", "potential"), [(Guarded(eta=4.0), log_weight), (Multiplying(eta=2.0), surprise)])
def test_an_underflow_that_breaks_the_claim_is_played(quick, learner, potential):
    proof = always(learner, potential)
    assert (proof.verdict, proof.witness.verdict, proof.certificate) == ("violated", "violated", None)
    assert "holds on real numbers" in proof.reason and "underflow" in proof.reason


def test_a_claim_too_loose_for_those_games_to_break_is_still_not_proved(quick, short_games):
    """After 187 rounds its weight is stuck at 0, and 20 times as many the other way would break this claim."""
    proof = always(Multiplying(eta=4.0), surprise, "log(d)/eta + 0.9*t")
    assert (proof.verdict, "self.weights may be multiplied" in proof.reason) == ("inconclusive", True)


def test_an_underflow_that_ends_in_0_over_0_is_the_learners_failure(quick):
    """e^-745 is the least float. The others lose for 500 rounds, and then the first expert loses for 373."""
    with pytest.raises(arena.PlayerError, match="holds on real numbers.*failed in round 874"):
        always(Unshifted(eta=2.0))


def test_an_underflow_that_takes_alternating_losses_breaks_the_claim(quick):
    assert always(GuardedRoundShifted(eta=3.0), by_prediction, d=2).verdict == "violated"


@pytest.mark.parametrize(("learner", "effect"), [(RoundShifted, "underflow"), (ByRegrets, "overflow")])
def test_a_failure_that_takes_alternating_losses_is_found(quick, learner, effect):
    with pytest.raises(arena.PlayerError, match=f"holds on real numbers.*may {effect}.*failed in round"):
        always(learner(eta=4.0), by_prediction, d=2)


@pytest.mark.parametrize("learner", [Guarded, RoundShifted, ByRegrets])
def test_what_is_not_shown_is_not_proved_though_no_game_breaks_it(quick, short_games, learner):
    proof = always(learner(eta=0.001), by_prediction, d=2)
    assert (proof.verdict, proof.certificate) == ("inconclusive", None)
    assert "holds on real numbers" in proof.reason and "subtract the least total" in proof.reason


class ByMargin(arena.Learner):
    """Prod on two experts. Their margin rounds to 1 within 60 lopsided rounds, and then never moves."""

    eta = 0.5
    weights = property(lambda self: np.array([1 + self.margin, 1 - self.margin]) / 2)

    def start(self, game, rng):
        self.margin = 0.0

    def predict(self, x):
        return self.weights

    def update(self, x, y):
        self.margin = self.margin + self.eta * (1 - self.margin**2) * (y[1] - y[0]) / 2


def test_a_state_that_rounds_onto_its_limit_is_not_proved(quick, short_games):
    between = lambda learner, t: (learner.margin > -1, learner.margin < 1)  # noqa: E731
    claim = "log(d)/eta + eta*t"
    proof = arena.prove("choice(d=2)", ByMargin, claim=claim, rounds="all", potential=surprise, invariant=between)
    assert (proof.verdict, "strict invariant" in proof.reason) == ("inconclusive", True)


def checking(condition):
    class Checking(Hedge):
        def update(self, x, y):
            assert condition(self.predict(x))
            super().update(x, y)

    return Checking(eta=0.001)  # so slow that no game here takes a weight to 1


@pytest.mark.parametrize("condition", [lambda w: [math.log(1 - w[0])], lambda w: w.max() < 1, lambda w: w[0] != 1])
def test_a_weight_may_round_to_1(quick, short_games, condition):
    proof = always(checking(condition), d=2)
    assert (proof.verdict, "round to 0" in proof.reason) == ("inconclusive", True)


@pytest.mark.parametrize(
    "condition", [lambda w: 0 <= w[0] <= 1, lambda w: w[0] < 1.5, lambda w: np.isclose(w.sum(), 1)]
)
def test_a_check_that_rounding_cannot_fail_is_no_obstacle(quick, condition):
    assert always(checking(condition), d=2).verdict == "proved"


def test_a_lemma_is_said_to_be_about_real_numbers(quick):
    proof = arena.prove("choice(d=8)", Logarithmic, rounds="all", lemma=lambda before, round, after: (0.0, 1.0))
    assert (proof.verdict, "about real numbers" in proof.scope) == ("proved", True)


@pytest.mark.filterwarnings("ignore:invalid value")
def test_at_one_horizon_too():
    """Two experts that both lose 200 a round have no weight after 8 rounds, and the learner then plays 0/0."""
    with pytest.raises(arena.PlayerError, match="failed in round 9"):
        by_values(Pairing.of("choice(d=2, low=200, high=201)", Unshifted(), "random", 10, "T"), 1.0, lambda _: None)


def prove_stretched(factor):
    """It plays a point of the domain, so on real numbers no round costs more than the diameter."""

    class Stretching(Lazy):
        def start(self, game, rng):
            super().start(game, rng)
            self.horizon = game.rounds

        def step(self, gradient, t):
            self.total = factor(t, self.horizon) * self.total + gradient
            self.point = self.domain.lowest(self.total)

    return arena.prove("convex(d=2, domain=ball, outcomes=ball)", Stretching, claim="2*T", rounds="all")


@pytest.mark.parametrize("factor", [lambda t, T: 2, lambda t, T: 1 - 3000 / t, lambda t, T: 1 + 900 / T])
def test_a_vector_that_is_stretched_overflows(factor):
    """The products reach 2**T, 2999 choose 1499, and nearly e**900. Floats end before e**710."""
    with pytest.raises(arena.PlayerError, match="a vector may overflow"):
        prove_stretched(factor)


def test_a_vector_may_grow_like_a_power_of_the_round():
    assert prove_stretched(lambda t, T: 1 + 2 / t).verdict == "proved"


def test_a_trial_whose_gradients_are_too_long_for_the_class_convicts_nobody(monkeypatch, short_games):
    """The claim is Hazan, Agarwal and Kale's. The real game adds μw to each move, so its gradients reach 2."""
    monkeypatch.setattr("arena.proofs.quadratic.following.TwoRounds.may_overflow", lambda *_: True)
    game = "convex(domain=any(radius=1), outcomes=ball, loss=any(strongly_convex=1))"
    proof = arena.prove(game, Strong, claim="(1 + log(T))/2", rounds="all")
    assert (proof.verdict, "may overflow" in proof.reason) == ("inconclusive", True)
