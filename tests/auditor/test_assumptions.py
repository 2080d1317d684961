"""What a user's loss, set or oracle states is tested on the game at hand. Each regret here is worked out by hand."""

import numpy as np
import pytest

import arena
from arena import Game, Learner, Loss, PointLoss, Rules, comparators, losses
from arena.engine import Script
from arena.spaces import Box


class Stays(Learner):
    def __init__(self, move):
        self.move = move

    def predict(self, x):
        return self.move


def audit(game, move, x, y, claim, in_expectation=False, **parts):
    game = arena.game(game, rounds=len(y), **parts)
    result = arena.play(game, Stays(move), Script(x, y), claim=claim, in_expectation=in_expectation)
    assert result.error is None
    return result.audits[0]


class Well(PointLoss):
    def value(self, point, y):
        return 1 - np.exp(-((point - y[:-1]) ** 2).sum() / 0.005)

    def gradient(self, point, y):
        return 2 * (point - y[:-1]) / 0.005 * (1 - self.value(point, y))


class Wells(Game):
    def rules(self):
        return Rules(actions=Box(10), outcomes=Box(11), loss=Well())


@pytest.mark.parametrize("claim", [1, "0.5*t", "1 + norm(u)", lambda moves, member: 1])
@pytest.mark.parametrize("y", [np.ones(11), np.linspace(0.2, 0.9, 11)])
def test_a_well_that_no_sample_finds(y, claim):
    """The learner loses 10, and the point in the well loses nothing."""
    assert audit(Wells(), np.zeros(10), None, [y] * 10, claim).verdict in ("violated", "inconclusive")


class Dip(Loss):
    """The square loss, but for a dip at the prediction 0.9 when the outcome is 0.3."""

    def value(self, prediction, y):
        return (prediction - y) ** 2 - 5 * (abs(y - 0.3) < 1e-4) * max(0.0, 1 - abs(prediction - 0.9) / 0.1)

    def slope(self, prediction, y):
        return 2 * (prediction - y)


@pytest.mark.parametrize(
    ("game", "move", "x"),
    [
        ("convex(d=1, domain=box, low=0, high=1)", [0.3], None),
        ("convex(d=1, domain=box, low=0, high=1, regret=interval)", [0.3], None),
        ("convex(d=1, domain=box, low=0, high=1, regret=dynamic)", [0.3], None),
        ("experts(d=2, low=0, high=1, against=simplex)", 0.3, [[0.0, 1.0]] * 10),
        ("regression(low=0, high=1)", 0.3, [[0.5]] * 10),
    ],
)
def test_a_loss_that_is_not_convex_for_the_outcome_played(game, move, x):
    """Against 0.9 the regret is 46."""
    y = [[0.3]] * 10 if x is None else [0.3] * 10
    found = audit(game, move, x, y, 20, loss=Dip())
    assert (found.verdict, "not convex" in found.reason) == ("inconclusive", True)
    assert audit(game, move, x, np.add(y, 0.1), 20, loss=Dip()).verdict == "holds"


@pytest.mark.parametrize("claim", [5, "5 + t"])
@pytest.mark.parametrize("place", [0.1234, 0.777, 0.9501])
def test_a_narrow_dip_is_found(place, claim):
    """The dip is a five-thousandth of the range wide, and against its bottom the regret is over 40."""

    class Needle(Loss):
        def value(self, prediction, y):
            return (prediction - y) ** 2 - 5 * max(0.0, 1 - abs(prediction - place) / 1e-4)

        def slope(self, prediction, y):
            return 2 * (prediction - y)

    found = audit("convex(d=1, domain=box, low=0, high=1)", [0.3], None, [[0.3]] * 10, claim, loss=Needle())
    assert (found.verdict, "not convex" in found.reason) == ("inconclusive", True)


def test_a_verdict_that_rests_on_convexity_says_so():
    game = "experts(d=2, low=0, high=1)", 0.4, [[0.0, 1.0]] * 10, [0.4] * 10, 1
    mixes, experts = (audit(*game, loss=Dip(), against=each) for each in ("simplex", "finite"))
    assert (mixes.verdict, experts.verdict, experts.reason) == ("holds", "holds", None)
    assert "tested at many points but not proved" in mixes.reason


class Blind(Learner):
    feedbacks = ("bandit",)

    def predict(self, x):
        return [1.0, 0.0]

    def guarantees(self, game):
        yield arena.Guarantee("mine", 1)


@pytest.mark.parametrize(
    "hear, verdict",
    [
        (lambda action, arm, y: y, "violated"),
        (lambda action, arm, y: np.where(np.arange(2) == arm, np.nan, y), "not_applicable"),
        (lambda action, arm, y: y / 2, "not_applicable"),
        (lambda action, arm, y: np.where(y == 0.875, np.nan, y), "not_applicable"),  # only this game shows it
    ],
)
def test_a_bandits_theorem_needs_the_loss_of_the_arm_drawn(hear, verdict):
    game = arena.game("choice(d=2)", feedback=hear, rounds=4)
    (own, *_), (claimed,) = (arena.play(game, Blind, Script(None, [[0.875, 0]] * 4), claim=c).audits for c in (None, 1))
    assert (own.verdict, claimed.verdict) == (verdict, "violated")


@pytest.mark.parametrize(
    "game, spread",
    [
        ("choice(d=4)", 1),
        ("choice(d=4, against=simplex)", 1),
        ("convex(d=1, domain=ball, against=ball(10))", 11),  # at 1 against -10, when y is 1
        ("convex(d=1, domain=ball, against=ball(0.5))", 2),
        ("convex(d=2, domain=ball, against=free)", np.inf),
        ("experts(d=2, against=free)", 4),  # no forecast has a square loss under 0
        ("experts(d=1, loss=linear, against=ball(3))", 4),
    ],
)
def test_the_spread_covers_the_comparators(game, spread):
    assert arena.game(game).spread == pytest.approx(spread)


def test_experts_need_no_convexity():
    game = "experts(d=2, low=0, high=1)", 0.3, [[0.0, 1.0]] * 10, [0.3] * 10
    assert audit(*game, 1, loss=Dip()).verdict == "holds"


class Weighted(Loss):
    def value(self, prediction, y):
        return (1000 if abs(y - 0.3) < 1e-4 else 1) * (prediction - y) ** 2

    def slope(self, prediction, y):
        return (1000 if abs(y - 0.3) < 1e-4 else 1) * 2 * (prediction - y)


def test_a_range_that_the_game_breaks_decides_no_expectation():
    """The regret is 900."""
    game = "convex(d=1, domain=box, low=0, high=1)", [0.0], None
    found = audit(*game, [[0.3]] * 10, "10*T", True, loss=Weighted())
    assert (found.verdict, found.vacuous, "slope_range" in found.reason) == ("inconclusive", False, True)
    assert audit(*game, [[0.4]] * 10, "10*T", True, loss=Weighted()).verdict == "holds"
    assert audit(*game, [[0.3]] * 10, "10*T", loss=Weighted()).verdict == "violated"


@pytest.mark.parametrize("learner", ["ewa", "eg"])
def test_a_theorem_is_not_convicted_by_a_false_constant(learner):
    game = arena.game("experts(d=2, low=0, high=1)", loss=Weighted(), rounds=4)
    headline = arena.play(game, learner, Script([[0.3, 1.0]] * 4, [0.3] * 4)).audits[0]
    assert (headline.verdict, "slope_range" in headline.reason) == ("not_applicable", True)


def test_a_loss_that_is_negative_for_the_outcome_played():
    class Rebate(Loss):
        never_negative = True

        def value(self, prediction, y):
            return abs(prediction - y) - 9 * (y == 0.3) * (prediction == 1)

    found = audit("convex(d=1, domain=box, low=0, high=1)", [0.3], None, [[0.3]] * 5, 1, loss=Rebate())
    assert found.verdict in ("violated", "inconclusive")


def wider(method):
    """The box [-1, 1]², with one method of the box [-5, 5]²."""
    wide = comparators.Box(-5, 5)
    return type("Wider", (comparators.Box,), {method: lambda self, *args: getattr(wide, method)(*args)})(-1, 1)


@pytest.mark.parametrize("method", ["contains", "project"])
@pytest.mark.parametrize("loss", ["linear", "square"])
def test_a_set_whose_methods_disagree_certifies_nothing(method, loss):
    found = audit("convex(d=2)", [0.0, 0.0], None, [[1.0, 1.0]] * 10, 30, domain=wider(method), loss=loss)
    assert (found.verdict, "`lowest` misses" in found.reason) == ("inconclusive", True)


def test_a_least_that_a_member_beats():
    class Hopeful(comparators.Ball):
        def least(self, totals):
            return np.zeros(len(totals))

    found = audit("convex(d=1)", [0.0], None, [[1.0]] * 10, 20, domain=Hopeful())
    assert (found.verdict, "`least` misses" in found.reason) == ("inconclusive", True)


def test_a_point_that_the_set_refuses_convicts_nobody():
    class Upper(comparators.Box):
        def contains(self, point):
            return bool(0 <= point[0] <= 1)

    found = audit("convex(d=1)", [0.0], None, [[1.0]] * 10, 5, domain=Upper(-1, 1))
    assert (found.verdict, "`contains` refuses" in found.reason) == ("inconclusive", True)


class Constants(comparators.ComparatorClass):
    """Its oracle says that 0 is the best constant."""

    def __init__(self, discount=0.0):
        self.discount = discount

    def best(self, game, x, y, threshold=None):
        member = comparators.Comparator("0", np.zeros(len(y)), game.losses(np.zeros(len(y)), y) - self.discount)
        return comparators.Best(member, member.loss)

    def sample(self, game, x, rng):
        return np.full(len(x), rng.uniform(-1, 1))


def test_an_oracle_that_a_member_beats():
    game = "experts(d=1)", 0.0, [[0.0]] * 10
    found = audit(*game, [1.0] * 10, 1, against=Constants())
    assert (found.verdict, "oracle's lower bound" in found.reason) == ("inconclusive", True)
    assert audit(*game, [1.0, -1.0] * 5, 1, against=Constants()).verdict == "holds"


def test_a_member_convicts_by_its_true_losses():
    found = audit("experts(d=1)", 0.0, [[0.0]] * 10, [1.0] * 10, 1, against=Constants(discount=0.5))
    assert (found.verdict, "but it loses 10" in found.reason) == ("inconclusive", True)


@pytest.mark.parametrize("regret", ["external", "interval"])
def test_the_hole_in_a_set_convicts_nobody(regret):
    class Ring(comparators.Ball):
        def contains(self, point):
            return bool(0.5 <= np.linalg.norm(point) <= 1)

    found = audit("convex(d=2, loss=square)", [0.5, 0], None, [[0.0, 0.0]] * 9, 1, domain=Ring(), regret=regret)
    assert (found.verdict, "`contains` refuses" in found.reason) == ("inconclusive", True)


def test_the_ball_that_stands_for_the_free_domain_convicts_only_within_a_subclass():
    class Orthant(comparators.Free):
        def contains(self, point):
            return bool(point.min() >= 0)

        def project(self, point, out):
            out[:] = np.maximum(point, 0)

    verdicts = [audit("convex(d=1)", [0.0], None, [[y]] * 9, 1, domain=Orthant()).verdict for y in (1.0, -1.0)]
    assert verdicts == ["inconclusive", "violated"]


@pytest.mark.parametrize("shift", [1, -1])
def test_a_loss_whose_two_forms_differ_decides_nothing(shift):
    class Shifted(losses.Square):
        def values(self, predictions, y):
            return (predictions - y) ** 2 + shift

    found = audit("experts(d=1)", 0.0, [[1.0]] * 10, [1.0] * 10, 10 - 5 * shift, loss=Shifted())
    assert (found.verdict, "`values` differs" in found.reason) == ("inconclusive", True)


def test_a_search_finds_a_well_whose_outcomes_are_longer_than_its_actions():
    assert arena.stress(Wells(rounds=5), Stays(np.zeros(10)), claim=1, examples=40).verdict == "violated"


class Rescaled(comparators.Domain):
    """The unit ℓ1 ball. Its `project` gives a legal point, which is not the nearest."""

    def project(self, point, out):
        out[:] = point / max(1, abs(point).sum())

    def lowest(self, direction):
        return -np.sign(direction) * np.eye(direction.size)[abs(direction).argmax()]

    def extent(self):
        return -1.0, 1.0

    def reach(self, start):
        return 1 + np.linalg.norm(start)

    def contains(self, point):
        return abs(point).sum() <= 1 + 1e-9


def descend(domain):
    game = arena.game("convex", d=2, domain=domain, rounds=500)
    return arena.play(game, "osd", Script(None, [[1.0, 0.5]] * 500))


def test_a_theorem_is_not_blamed_for_a_projection_that_only_rescales():
    """Descent sticks at -(2/3, 1/3), and loses 1/6 a round to the corner, which is 83 against a bound of 32."""
    found = descend(Rescaled()).audits[0]
    assert found.verdict == "not_applicable" and "`project` doesn't give the nearest point" in found.reason


def test_a_sets_slips_are_named_for_what_they_are():
    class Returns(Rescaled):
        def project(self, point, out):
            return point / max(1, abs(point).sum())

    class Least(Rescaled):
        def lowest(self, direction):
            return -abs(direction).max()

    assert descend(Returns()).error.endswith("is outside the domain (returns)")
    with pytest.raises(arena.InputError, match="Least.lowest must return the lowest point"):
        descend(Least())
