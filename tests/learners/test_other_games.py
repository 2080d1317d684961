"""The learners are tuned from a game's parts, so they are right in games that they were not written for."""

import math

import attrs
import numpy as np
import pytest

import arena
from arena.comparators import Ball, Table
from arena.engine import Script
from arena.rules import Rules
from arena.runs import Pairing
from arena.spaces import Advice, Box, Interval, Points, Simplex

LOG_LOSS = "experts(d=2, low=0, high=1, loss=log)"


def play(game, learner, adversary="random", rounds=16):
    result = Pairing.of(game, learner, adversary, rounds).play(keep=True, loop="interpreted")
    assert result.error is None
    return result


def verdicts(result):
    return {each.verdict for each in result.audits}


def test_on_two_unit_balls_the_headline_of_osd_is_root_T():
    (headline, _) = arena.live("convex(d=10, domain=ball, outcomes=ball, rounds=1000)", "osd").guarantees()
    assert headline.bound == pytest.approx(math.sqrt(1000), rel=1e-12)


class Tracking(arena.PointLoss):
    """The squared error of a mix of three levels."""

    levels = np.array([0.0, 0.5, 1.0])

    def value(self, point, y):
        return (point @ self.levels - y[0]) ** 2

    def gradient(self, point, y):
        return 2 * (point @ self.levels - y[0]) * self.levels

    def slope_range(self, predictions, y):
        return -2.0, 2.0


@attrs.frozen
class Levels(arena.Game):
    """It has no d, low or high, and its outcomes are smaller than its actions."""

    def rules(self):
        return Rules(actions=Simplex(3), outcomes=Box(1, 0, 1), loss=Tracking())


@attrs.frozen
class Wide(arena.Game):
    """Its features lie outside the unit cube."""

    def rules(self):
        return Rules(
            contexts=Box(2, -5, 5), actions=Interval(), outcomes=Interval(-1, 1), loss="square", comparators=Ball()
        )


@attrs.frozen
class Confined(arena.Game):
    top: float = 1.0

    def rules(self):
        return Rules(contexts=Advice(2, 0, 1), actions=Interval(0, self.top), outcomes=Interval(0, 1), loss="square")


@attrs.frozen
class Coin(arena.Game):
    def rules(self):
        return Rules(actions=Points([0, 1]), outcomes=Points([0, 1]), loss="absolute")


@pytest.mark.parametrize(
    "learner",
    ["eg", "osd", "pnorm", "adahedge", "boa", "mlpoly", "coin_betting", "multi_eg", "doubling(eg)", "bold(osd)"],
)
@pytest.mark.parametrize("game", [Levels(), "portfolio", "convex(d=3, outcomes=ball, hints=True)"], ids=str)
def test_the_theorems_hold_in_other_games_of_points(game, learner):
    assert verdicts(play(game, learner)) == {"holds"}


@pytest.mark.parametrize("learner", ["ewa", "osd", "aggregating"])
def test_a_learner_that_stays_in_range_plays_where_it_must(learner):
    assert verdicts(play(Confined(), learner, "contrarian")) == {"holds"}


def test_vaw_is_tuned_for_the_features_range():
    result = play(Wide(), "vaw")
    assert verdicts(result) == {"holds"}
    assert result.audits[0].guarantee.against.strength == 25


def test_a_net_allows_for_the_features_range():
    game, rng = Wide(), np.random.default_rng(0)
    x = rng.choice([-5.0, 5.0], (20, 2))
    members = (net := game.comparators.net(game, 0.2)).family().tabulate(x)
    for _ in range(10):
        assert np.abs(members.T - game.comparators.sample(game, x, rng)).max(axis=1).min() <= net.radius


def test_a_table_is_constant_beyond_its_ends():
    table, x = Table([[0, 1], [1, 0.5]]), np.array([[-5.0, 4.0], [5.0, 5.0]])
    assert table.tabulate(x).tolist() == [[0, 1], [1, 0.5]]
    live = arena.live(Wide(), "ewa(family=table([[0, 1], [1, 0.5]]))")
    assert [live.predict(row) for row in x] == [0.5, 0.75]


@pytest.mark.parametrize(
    ("game", "learner", "message"),
    [
        (Wide(), "ewa", "needs a family"),
        (Wide(), "chaining", r"a point of \[0, 1\]"),
        (Wide(), "chaining_tree", r"a point of \[0, 1\]"),
        (Confined(), "pnorm", "predict any number"),
        (Confined(), "vaw", "predict any number"),
        (Confined(top=0.5), "ewa", "predict any outcome"),
        (Coin(), "osd", "a convex loss"),
        (Levels(), "doubling(eg, B=0.1)", "outcomes that low and high bound"),
        ("portfolio(low=0)", "eg", "eta must be given"),
        (LOG_LOSS, "net_ewa", "known bound"),
        (LOG_LOSS, "mlpoly(tuning=paper)", "known bound"),
    ],
)
def test_a_refusal_names_what_is_missing(game, learner, message):
    with pytest.raises(arena.CannotPlay, match=message):
        arena.live(game, learner)


@pytest.mark.parametrize("learner", ["ewa", "aggregating"])
def test_under_the_log_loss_it_is_bayes_rule(learner):
    # The second expert gives the outcomes the probability 1/8. The first gives them 0, and loses ∞.
    result = play(LOG_LOSS, learner, Script([[1, 0.5]] * 3, [1, 0, 1]), rounds=3)
    assert result.transcript.predictions == pytest.approx([3 / 4, 5 / 6, 1 / 2])
    assert (result.verdict, result.regret, result.tightness) == ("holds", pytest.approx(math.log(2)), pytest.approx(1))


def test_a_mean_that_rounds_to_certainty_loses_no_infinity():
    result = play(LOG_LOSS, "ewa", Script([[1, 0.5]] * 101, [1] * 100 + [0]), rounds=101)
    assert result.regret < math.log(2)


@pytest.mark.parametrize("learner", ["ewa", "boa(eta=0.3)", "adahedge", "osd(eta=0.1)"])
def test_it_plays_on_when_every_expert_has_lost_infinity(learner):
    live = arena.live(LOG_LOSS, learner)
    live.update([0, 0], 1)
    assert live.predict([0.2, 0.6]) == pytest.approx(0.4)


@pytest.mark.parametrize("learner", ["eg", "boa", "hedge_anytime", "coin_betting", "squint", "doubling(eg)"])
def test_a_slope_that_underflows_can_still_be_tuned_by(learner):
    assert verdicts(play("experts(d=2, loss=logistic, low=30, high=40)", learner, rounds=15)) == {"holds"}


class Asymmetric(arena.losses.Square):
    def value(self, prediction, y):
        return (prediction - y) ** 2 * (10 if prediction < y else 1)

    def slope(self, prediction, y):
        return 2 * (prediction - y) * (10 if prediction < y else 1)


def test_a_subclass_of_a_built_in_loss_may_take_single_numbers():
    # The first expert is followed, and loses 10. The second loses 1.
    result = play(arena.game("experts(d=2)", loss=Asymmetric()), "ftl", Script([[-1, 1]], [0]), rounds=1)
    assert result.regret == 9
    assert Asymmetric().slopes(np.array([-1, 1]), 0).tolist() == [-20, 2]


def test_a_ruined_investor_plays_on():
    live = arena.live("portfolio(low=0)", "eg(eta=1)")
    live.update((), [0, 0])
    assert live.predict() == pytest.approx([0.5, 0.5])
