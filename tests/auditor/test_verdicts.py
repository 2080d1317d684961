import math

import attrs
import numpy as np
import pytest

import arena
from arena import Adversary, Guarantee, Learner
from arena.comparators import Best, ComparatorClass, Entropy, Finite, Simplex
from arena.engine import Script


@attrs.define
class Spiteful(Adversary):
    games = ("experts",)

    def context(self, view):
        return view.rng.uniform(view.game.low, view.game.high, view.game.d)

    def outcome(self, view):
        middle = (view.game.low + view.game.high) / 2
        return view.game.low if view.x[view.weights.argmax()] > middle else view.game.high


class Leader(Learner):
    games = ("experts",)

    def start(self, game, rng):
        self.total = np.zeros(game.d)

    def predict(self, x):
        return x[self.total.argmin()]

    def update(self, x, y):
        self.total += (x - y) ** 2


@attrs.define
class Says(Learner):
    """Always makes the same move, and states the given guarantees."""

    move: object
    stated: tuple = ()

    def predict(self, x):
        return self.move

    def guarantees(self, game):
        return self.stated


def audit(guarantee, y, move=0.0, game="experts(d=2)"):
    """Against the experts -1 and 1, saying 0 costs 1 a round; the right expert pays 0, and the wrong one 4."""
    script = Script([[-1.0, 1.0]] * len(y), y)
    return arena.play(game, Says(move, (guarantee,)), script, rounds=len(y)).audits[0]


def test_following_the_leader_breaks_the_bound_that_ewa_keeps():
    assert arena.play("experts", "ewa", Spiteful).verdict == "holds"
    alternating = Script([[-1.0, 1.0]] * 20, [1.0, -1.0] * 10)
    leader, ewa = (
        arena.play("experts(d=2)", learner, alternating, rounds=20, claim="8*B**2*log(d)")
        for learner in (Leader, "ewa")
    )
    assert (leader.verdict, leader.loss, leader.regret) == ("violated", 80, 40)
    assert leader.tightness == pytest.approx(40 / (8 * math.log(2)))
    assert ewa.verdict == "holds"


@pytest.mark.parametrize("bound, verdict", [(3.0, "holds"), (3 - 1e-15, "holds"), (3 - 1e-11, "violated")])
def test_a_violation_is_more_than_rounding_can_explain(bound, verdict):
    found = audit(Guarantee("g", bound), [1, 1, 1])
    assert (found.verdict, found.regret, found.round) == (verdict, (3, 3), 3)


def test_rounding_as_large_as_the_bound_decides_nothing():
    script = Script([[0.0, 0.0]] * 3, [1e9] * 3)
    assert arena.play("experts(d=2, high=1e9)", Says(0.0), script, rounds=3, claim="1").verdict == "inconclusive"


@pytest.mark.parametrize("against", [Finite(), Simplex()])
def test_a_bound_for_every_round_is_checked_at_every_round(against):
    y = [1, 1, 1, -1, -1, -1]  # the regret peaks at 3 in round 3
    assert audit(Guarantee("g", 2.5, against=against), y).verdict == "holds"
    for guarantee in (
        Guarantee("g", 2.5, against=against, every_round=True),
        Guarantee("g", "2.5 + 0*t", against=against),
    ):
        found = audit(guarantee, y)
        assert (found.verdict, found.round, found.regret[0]) == ("violated", 3, pytest.approx(3))


def test_an_early_violation_in_a_long_game_is_not_forgotten():
    found = audit(Guarantee("g", 2.5, every_round=True), [1, 1, 1] + [-1, 1] * 20_000)
    assert (found.verdict, found.round) == ("violated", 3)


@pytest.mark.parametrize("shift, verdict", [(1e-9, "holds"), (-1e-9, "violated")])
def test_a_bound_for_every_comparator_is_checked_at_the_worst_one(shift, verdict):
    # After the losses (0, 1), regret(u) - KL(u ‖ uniform) peaks inside the simplex, at 1/2 + ln((1 + 1/e)/2).
    peak = 0.5 + math.log((1 + 1 / math.e) / 2)
    guarantee = Guarantee("g", peak + shift, against=Simplex(), penalty=Entropy(1.0), linearised=True)
    result = arena.play("convex(d=2)", Says([0.5, 0.5], (guarantee,)), Script(None, [[0.0, 1.0]]), rounds=1)
    assert result.verdict == verdict


def test_a_function_is_checked_against_each_expert():
    # The second expert is the best, but the bound fails against the first: 3 - 8 > -6.
    found = audit(Guarantee("g", lambda moves, member: 100 if member.loss == 4 else -6), [1, 1, -1])
    assert (found.verdict, found.regret, found.bound) == ("violated", (-5, -5), -6)


def test_a_failed_hypothesis_is_named():
    for met in (False, lambda moves: (moves.y < 0).all()):
        found = audit(Guarantee("g", 0.0, hypotheses={"y is negative": met}), [1])
        assert (found.verdict, found.reason) == ("not_applicable", "it assumes that y is negative")


def test_without_a_guarantee_nothing_applies():
    result = arena.play("experts", Leader, "random", rounds=5)
    assert (result.verdict, result.tightness) == ("not_applicable", None)


@pytest.mark.parametrize("bound, vacuous", [(8.0, True), (7.9, False)])
def test_a_bound_that_every_learner_meets_is_vacuous(bound, vacuous):
    assert audit(Guarantee("g", bound), [1, 1]).vacuous == vacuous


class Unsure(ComparatorClass):
    """Finds the first expert, and can only say that nothing loses less than 0."""

    def best(self, game, x, y, threshold=None):
        return Best(Finite().member(game, 0, x, y), 0.0)


@pytest.mark.parametrize("bound, verdict", [(-3.5, "violated"), (0.5, "inconclusive"), (1.5, "holds")])
def test_an_oracles_interval_decides_the_verdict(bound, verdict):
    found = audit(Guarantee("g", bound, against=Unsure()), [1])
    assert (found.verdict, found.regret) == (verdict, (-3, 1))


def test_a_bound_that_is_not_a_number_never_holds():
    assert audit(Guarantee("g", "sqrt(best - 1)"), [1]).verdict == "inconclusive"
    assert audit(Guarantee("g", lambda moves, member: math.nan), [1]).verdict == "inconclusive"


def test_the_drawn_loss_is_audited_with_a_stated_confidence():
    theorem, *_, drawn = arena.play("choice", "eg", "contrarian", rounds=200, false_alarm=1e-3).audits
    assert (drawn.verdict, drawn.false_alarm) == ("holds", 1e-3)
    assert theorem.bound == pytest.approx(math.sqrt(200 * math.log(10) / 2))
    assert drawn.bound == pytest.approx(theorem.bound + math.sqrt(200 * math.log(1e3) / 2))


@pytest.mark.parametrize("width", [1e-6, 1.0, 1e6])
def test_an_equality_holds_at_any_scale(width):
    result = arena.play(f"convex(domain=free, low=0, high={width})", "pnorm(p=2)", "random", rounds=3000)
    equality = result.audits[1]
    assert equality.verdict == "holds"
    assert equality.regret[0] == pytest.approx(equality.bound, rel=1e-9)


@pytest.mark.parametrize(
    "claim, verdict", [("9*sqrt(t)", "holds"), ("9*sqrt(t) + best/9", "holds"), ("t/1e4", "violated")]
)
def test_a_long_game_asks_the_oracle_only_where_the_tangents_leave_a_doubt(claim, verdict, monkeypatch):
    """The gradients spread over at most 2, so by its theorem this learner stays under 9 √t."""
    monkeypatch.setattr("arena.auditor.by_oracle.OracleCheck.MAX_CALLS", 5)
    game = "experts(d=3, low=0, high=1, against=simplex)"
    assert arena.play(game, "eg_decay", "random", rounds=3000, claim=claim).verdict == verdict


def test_a_bound_that_reads_the_learners_loss_is_not_vacuous():
    """The second expert loses nothing and is allowed T. The first would lose T, and be allowed nothing."""

    class Second(Learner):
        def predict(self, x):
            return [0.0, 1.0]

    (found,) = arena.play("choice(d=2)", Second, Script(None, [[1.0, 0.0]] * 4), rounds=4, claim="T - loss").audits
    assert (found.verdict, found.vacuous) == ("holds", False)
