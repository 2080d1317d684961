"""In any legal game, a built-in player refuses, or plays legally and keeps its theorems."""

import math

import attrs
import numpy as np
import pytest

import arena
from arena import Rules, comparators, losses
from arena.engine import Script
from arena.runs import Pairing
from arena.spaces import Advice, Ball, Box, Interval, Points, Simplex, Space
from arena.specs import build

LEARNERS = [
    *("adagrad", "adagrad_norm", "adahedge", "ader", "amsgrad", "boa", "chaining_tree", "coin_betting", "cover", "eg"),
    *("ewa", "fixed_share", "ftl", "hedge_anytime", "mlpoly", "multi_eg(eta=1)", "net_ewa", "net_exp3", "ogd_strong"),
    *("net_exp3(losses=[0, 4])", "ons", "optimistic_hedge", "optimistic_ogd", "optimistic_ogd(eta=0.3)", "osd"),
    *("osd(eta=0.3)", "pnorm", "squint", "vaw", "doubling(osd)", "doubling(ewa, B=0.1)", "bold(osd, horizon=2)"),
    *("swap(eg)", "strongly_adaptive(osd)"),
]
ADVERSARIES = ["contrarian", "creep", "dyadic", "function", "lookahead(depth=1)", "random", "shatter", "switching"]


class Arch(arena.Loss):
    """Its slope is steepest for outcomes in the middle of [-1, 1]."""

    def value(self, prediction, y):
        return prediction * self.slope(prediction, y)

    def slope(self, prediction, y):
        return 20 * (1 - y * y) + y


class Weighted(arena.Loss):
    """It knows only the labels 0 and 1."""

    def value(self, prediction, y):
        return {0: 1, 1: 3}[y] * (prediction - y) ** 2

    def slope(self, prediction, y):
        return {0: 2, 1: 6}[y] * (prediction - y)


class Softplus(arena.Loss):
    """At an infinite prediction its slope is not a number."""

    def value(self, prediction, y):
        return np.log1p(np.exp(-y * prediction))

    def slope(self, prediction, y):
        return -y * np.exp(-y * prediction) / (1 + np.exp(-y * prediction))


class Overshoot(arena.Loss):
    def value(self, prediction, y):
        return max(prediction - y - 5, 0.0)

    def slope(self, prediction, y):
        return float(prediction - y > 5)


class SteepSquare(losses.Square):
    def value(self, prediction, y):
        return 30 * (prediction - y) ** 2

    def slope(self, prediction, y):
        return 60 * (prediction - y)


class SteepAbsolute(losses.Absolute):
    def value(self, prediction, y):
        return 30 * abs(prediction - y)

    def slope(self, prediction, y):
        return 30 * np.sign(prediction - y)


class Regression(arena.PointLoss):
    never_negative = True

    def value(self, point, y):
        return (point[0] * y[0] - y[1]) ** 2

    def gradient(self, point, y):
        return 2 * y[:1] * (point[0] * y[0] - y[1])

    def slope_range(self, predictions, y):
        return -4.0, 4.0


class Floored(comparators.Simplex):
    """Two weights, of which the first is at least 0.6."""

    def contains(self, point):
        return super().contains(point) and point[0] >= 0.6 - 1e-9

    def project(self, point, out):
        first = np.clip((1 + point[0] - point[1]) / 2, 0.6, 1)
        out[:] = first, 1 - first

    def lowest(self, direction):
        return np.array([0.6, 0.4] if direction[0] > direction[1] else [1.0, 0.0])


class AboveTwo(comparators.Free):
    def contains(self, point):
        return bool(point.min() >= 2)

    def project(self, point, out):
        out[:] = np.maximum(point, 2)


class Upper(comparators.Box):
    def contains(self, point):
        return bool(0.7 <= point[0] <= 1)

    def project(self, point, out):
        out[:] = np.clip(point, 0.7, 1)

    def lowest(self, direction):
        return np.where(direction > 0, 0.7, 1.0)


class Euclidean(arena.MirrorMap):
    def value(self, point):
        return point @ point / 2

    def gradient(self, point):
        return point

    def inverse(self, theta):
        return theta


class Odd(Box):
    def contains(self, point):
        return bool(np.isin(point, (1, 3)).all())

    def project(self, point, out):
        out[:] = np.where(point < 2, 1, 3)


class Shrinking(arena.Game):
    def rules(self):
        return Rules(actions=Ball(2, 1 / self.rounds), outcomes=SIGNED, loss="linear")


@attrs.frozen
class SharedRange(arena.Game):
    low: float = 0.0
    high: float = 1.0

    def rules(self):
        both = Interval(self.low, self.high)
        return Rules(contexts=both, actions=Interval(), outcomes=both, loss="square", comparators="ball")


def own(actions, outcomes, loss="linear", **parts):
    class Own(arena.Game):
        def rules(self):
            return Rules(actions=actions, outcomes=outcomes, loss=loss, **parts)

    return Own()


UNIT, SIGNED, EXPERTS = Interval(0, 1), Box(2, -1, 1), Advice(2, 0, 1)
GAMES = {
    "a slope that isn't monotone in y": own(Simplex(2), SIGNED, Arch()),
    "a loss of labels": own(UNIT, Points([0, 1]), Weighted(), contexts=EXPERTS),
    "a slope that is nan at infinity": own(Interval(), Interval(-1, 1), Softplus()),
    "a slope of 0": own(UNIT, UNIT, Overshoot(), contexts=EXPERTS),
    "a constant slope": own(Simplex(2), Box(2, 2, 3), Overshoot()),
    "a subclass of the square loss": own(UNIT, UNIT, SteepSquare(), contexts=EXPERTS),
    "a subclass of the absolute loss": own(UNIT, UNIT, SteepAbsolute()),
    "infinite losses in a box": own(Box(2), Box(2), "log"),
    "infinite losses on a simplex": own(Simplex(2), Box(2), "log"),
    "a bandit with long outcomes": own(Interval(-1, 1), SIGNED, Regression(), feedback="bandit"),
    "part of a simplex": own(Space(2, Floored()), SIGNED),
    "part of the free domain": own(Space(2, AboveTwo()), SIGNED, "absolute"),
    "outcomes of one's own": own(Simplex(2), Odd(2, 0, 4)),
    "actions of one's own": own(Odd(2, 0, 4), SIGNED, comparators="ball"),
    "part of the cube": own(Interval(), UNIT, "square", contexts=Box(1, 0.2, 0.8), comparators="lipschitz"),
    "rules that depend on the horizon": Shrinking(),
    "contexts in the outcomes' range": SharedRange(),
}


class Still(arena.Learner):
    feedbacks = ("full", "bandit")

    def start(self, game, rng):
        self.action = game.middle if game.forecasting else game.action_space.centre

    def predict(self, x):
        return self.action


@pytest.mark.parametrize("name", GAMES)
def test_no_player_fails_and_no_theorem_is_violated(name):
    played = 0
    for learner, adversary in [(each, "random") for each in LEARNERS] + [(Still(), each) for each in ADVERSARIES]:
        try:
            result = Pairing.of(GAMES[name], learner, adversary, 10).play(loop="interpreted", certify=False)
        except arena.CannotPlay:
            continue
        assert result.error is None
        assert result.verdict != "violated", learner
        played += 1
    assert played >= 3


def test_a_subclass_of_a_loss_keeps_the_constants_only_with_the_formula():
    class Renamed(losses.Square):
        pass

    class Doubled(losses.LogWealth):
        def value(self, point, y):
            return -2 * math.log(point @ y)

    assert (Renamed().exp_concavity(0, 1), Renamed().strong_convexity(), Renamed().spread(0, 1)) == (0.5, 2, 1)
    assert (SteepSquare().exp_concavity(0, 1), SteepSquare().strong_convexity()) == (0, 0)
    assert SteepAbsolute().slope_range((0, 1), (0, 1)) == (-30, 30)
    assert Doubled().values(np.array([0.5, 0.5]), np.array([[1.0, 3.0]])) == pytest.approx([-2 * math.log(2)])


def test_the_corners_bound_the_slope_only_if_nothing_between_them_is_steeper():
    assert Arch().slope_range((0, 1), (-1, 1)) == (-math.inf, math.inf)
    assert Arch().slope_range((0, 1), (0.5, 1)) == (1, 15.5)
    assert Weighted().slope_range((0, 1), (0, 1)) == (-6, 2)


def test_actions_of_ones_own_need_comparators_and_are_refereed():
    class Even(arena.Learner):
        def predict(self, x):
            return np.array([2.0, 2.0])

    with pytest.raises(arena.InputError, match="name comparators"):
        own(Odd(2, 0, 4), SIGNED)
    assert "outside" in Pairing.of(GAMES["actions of one's own"], Even(), "random", 1).play().error


@pytest.mark.parametrize(
    ("game", "learner", "reason"),
    [
        (GAMES["actions of one's own"], "osd", "a convex set of actions"),
        (own(Points([0, 1]), UNIT, "square"), "ons", "a convex set of actions"),
        (GAMES["part of the free domain"], "osd", "this domain has no known bound"),
        (SharedRange(), "doubling(ewa, B=0.1)", "don't depend on low and high"),
    ],
)
def test_a_refusal_gives_the_true_reason(game, learner, reason):
    with pytest.raises(arena.CannotPlay, match=reason):
        arena.live(game, learner)


def test_the_best_point_lies_in_a_subclass_of_a_box():
    # It starts at 0.7, which is the best point, and stays there. The middle of the parent box would lose less.
    result = arena.play(own(Space(1, Upper()), UNIT, "absolute"), "osd", Script([[]] * 24, [[0.0]] * 24), rounds=24)
    assert (result.verdict, result.regret) == ("holds", pytest.approx(0))


@pytest.mark.parametrize("name", ["part of a simplex", "part of the free domain"])
def test_a_mirror_map_needs_its_own_projection_on_a_subclass(name):
    with pytest.raises(arena.CannotPlay, match="needs project"):
        arena.live(GAMES[name], build("learner", "mirror", map=Euclidean(), eta=0.3))


def test_the_log_of_the_wealth_has_no_known_slope_off_the_simplex():
    game = own(Space(2, comparators.Polytope([[0.01, 0], [0, 0.01]])), Box(2, 0.5, 2), losses.LogWealth())
    with pytest.raises(arena.CannotPlay, match="no known bound"):
        arena.live(game, "osd")


def test_the_copies_chances_of_failing_add_up():
    def headline(learner):
        return Pairing.of("choice(d=2, feedback=bandit)", learner, "random", 7).play().audits[0].guarantee

    assert headline("doubling(exp3_ix)").with_probability == pytest.approx(0.97)  # epochs of 1, 2 and 4 rounds
    assert not all(headline("doubling(exp3_ix(delta=0.5))").hypotheses.values())


@pytest.mark.parametrize("learner", ["eg", "pnorm", "multi_eg"])
def test_a_subclass_that_leaves_the_set_as_it_is_is_still_that_set(learner):
    class Named(comparators.Simplex):
        def name(self, point):
            return "a mix of ours"

    games = (arena.game("convex(d=3)", domain=domain) for domain in (Named(), comparators.Simplex()))
    ours, built_in = (arena.play(game, learner, "random", rounds=20) for game in games)
    assert (ours.verdict, ours.regret) == ("holds", pytest.approx(built_in.regret))
