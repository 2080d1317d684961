import math

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import xlogy

import arena
from arena.comparators import Ball, Box, Bregman, Free, Product, Simplex, SquaredNorm
from arena.comparators.penalties.projections import lower_to_simplex
from arena.learners.mirror import Mirror
from arena.runs import Pairing


def play(game, learner, adversary, rounds=200):
    """Interpreted, since each new kind of game would take a second to compile."""
    return Pairing.of(game, learner, adversary, rounds).play(keep=True, loop="interpreted")


def verdicts(result):
    return [audit.verdict for audit in result.audits]


class Entropy(arena.MirrorMap):
    norm = 1

    def value(self, w):
        return xlogy(w, w).sum()

    def gradient(self, w):
        return np.log(w) + 1

    def inverse(self, theta):
        return np.exp(theta - 1)


class Power(arena.MirrorMap):
    """½‖w‖_p²."""

    def __init__(self, p):
        self.norm, self.strength = p, p - 1

    def value(self, w):
        return np.linalg.norm(w, self.norm) ** 2 / 2

    def gradient(self, w):
        return self.link(w, self.norm)

    def inverse(self, theta):
        return self.link(theta, self.norm / (self.norm - 1))

    def link(self, v, p):
        return np.sign(v) * np.abs(v) ** (p - 1) * np.linalg.norm(v, p) ** (2 - p) if v.any() else v


@pytest.mark.parametrize(
    ("game", "learner", "bound"),
    [
        ("convex(d=4)", "osd", math.sqrt(3 / 4) * 2 * 10),
        ("convex(d=4)", "osd(initial=[1, 0, 0, 0])", math.sqrt(2) * 2 * 10),
        ("convex(d=4, domain=box(0, 3))", "osd(eta=0.5)", 9 + 0.25 * 4 * 100),
        ("experts(d=4)", "osd(domain=ball(radius=2))", 2 * (2 * (2 * 2 + 1) * 2) * 10),  # forecasts reach ±4
        ("convex(d=4)", "pnorm(p=2)", math.sqrt(3 / 4) * 2 * 10),
        ("convex(d=20, domain=free)", "pnorm", math.sqrt(math.e * 100 * (2 * math.log(20) - 1))),
        (
            "convex(d=5, domain=product([2, 3]))",
            "multi_eg",
            math.sqrt(200 * math.log(2)) + math.sqrt(200 * math.log(3)),
        ),
    ],
)
def test_the_headline_is_the_theorems(game, learner, bound):
    assert play(game, learner, "random", rounds=100).audits[0].bound == pytest.approx(bound)


@pytest.mark.parametrize("adversary", ["contrarian", "loop_line"])
@pytest.mark.parametrize(
    ("game", "learner"),
    [
        ("convex(d=3, low=0, high=1e6)", "osd(initial=[0.7, 0.3, 0])"),
        ("convex(d=3, domain=ball(2), loss=square)", "osd(eta=0.3)"),
        ("convex(d=3, domain=box(0, 3))", "osd"),
        ("convex(d=3, domain=free)", "osd(initial=[3, -1, 0])"),
        ("convex(d=3, domain=free)", "pnorm(p=1.2, initial=[3, -1, 0])"),
        ("convex(d=3, low=-1e-6, high=1e-6)", "pnorm(p=1.01, initial=[0.7, 0.3, 0])"),
        ("convex(d=3)", "pnorm(p=1.5, eta=1e-9)"),
        ("choice(d=30)", "pnorm(alpha=3)"),
        ("experts(d=3, low=5, high=6)", "pnorm(domain=simplex)"),
        ("experts(d=3)", "osd(domain=product([1, 2]))"),
        ("convex(d=5, domain=product([2, 3]))", "multi_eg(eta=[2, 0.01], prior=[1, 9, 1, 1, 5])"),
        ("convex(d=3)", Mirror(Entropy(), eta=50.0)),
    ],
    ids=lambda each: each if isinstance(each, str) else type(each).__name__,
)
def test_the_guarantees_hold_for_the_parameters_used(game, learner, adversary):
    assert set(verdicts(play(game, learner, adversary))) == {"holds"}


@pytest.mark.parametrize(("learner", "least"), [("osd", 0.9), ("pnorm", 0.96), ("multi_eg", 0.985)])
def test_the_headlines_are_nearly_met(learner, least):
    assert least < arena.play("convex(d=10)", learner, "loop_line").tightness <= 1


def test_osd_plays_regression_through_a_family():
    assert verdicts(play("regression", "osd(family=table([[-1, 1], [1, -1]]))", "contrarian")) == ["holds", "holds"]


def test_free_forecasts_have_unbounded_gradients():
    assert verdicts(play("experts(d=3)", "osd(domain=free)", "contrarian")) == ["not_applicable", "holds"]


class Portfolio(arena.PointLoss):
    def value(self, point, y):
        return -math.log(point @ y)

    def gradient(self, point, y):
        return -y / (point @ y)


def test_a_users_loss_with_no_slope_range_needs_a_rate_and_gets_the_bound_in_the_gradients():
    game = arena.game("convex(d=3, low=0.5, high=2)", loss=Portfolio())
    assert verdicts(play(game, "osd(eta=0.1)", "random", rounds=40)) == ["not_applicable", "holds"]
    with pytest.raises(arena.CannotPlay, match="eta must be given"):
        play(game, "osd", "random")


def test_multi_eg_is_eg_on_each_simplex():
    game = play("convex(d=5, domain=product([2, 3]))", "multi_eg(eta=[0.5, 2])", "random", rounds=20).transcript
    before = game.y[:-1].sum(axis=0)
    parts = np.exp(-0.5 * before[:2]), np.exp(-2 * before[2:])
    assert game.predictions[-1] == pytest.approx(np.concatenate([part / part.sum() for part in parts]))


@pytest.mark.parametrize(
    ("game", "own", "built_in"),
    [
        ("convex(d=4)", Entropy(), "eg"),
        ("convex(d=4)", Power(2), "osd"),
        ("convex(d=4)", Power(1.3), "pnorm(p=1.3)"),
        ("convex(d=4, domain=free)", Power(1.3), "pnorm(p=1.3)"),
        ("experts(d=4)", Entropy(), "eg"),
    ],
)
def test_a_users_map_gives_the_built_in_learner_and_its_bound(game, own, built_in):
    mine, theirs = (play(game, learner, "random", rounds=60) for learner in (Mirror(own), built_in))
    assert mine.transcript.predictions == pytest.approx(theirs.transcript.predictions, abs=1e-10)
    assert mine.audits[0].bound == pytest.approx(theirs.audits[0].bound)
    assert verdicts(mine) == ["holds", "holds"]


def test_an_equality_holds_under_a_users_map():
    assert verdicts(play("convex(d=4)", Mirror(Power(2), eta=1e-3), "contrarian")) == ["holds", "holds"]


class Boastful(Entropy):
    strength = 1.1


class Hasty(Entropy):
    def inverse(self, theta):
        return np.exp(2 * (theta - 1))


class Stretched(Power):
    def inverse(self, theta):
        return 1.01 * super().inverse(theta)


class Sluggish(Power):
    """Its own proposal for the worst u is the one that hides the violation."""

    def inverse(self, theta):
        return 0.5 * super().inverse(theta)


@pytest.mark.parametrize(
    ("game", "wrong", "adversary"),
    [
        ("convex", Boastful(), "contrarian"),
        ("convex", Hasty(), "contrarian"),
        ("convex(domain=free)", Stretched(2), "contrarian"),
        ("convex(domain=free)", Sluggish(2), "reversal"),
    ],
)
def test_the_auditor_catches_a_wrong_map(game, wrong, adversary):
    assert verdicts(play(game, Mirror(wrong), adversary))[1] == "violated"


def test_a_gradient_that_isnt_the_values_is_named():
    class Doubled(Entropy):
        def value(self, w):
            return 2 * super().value(w)

    audit = play("convex", Mirror(Doubled()), "random").audits[1]
    assert audit.verdict == "not_applicable"
    assert "gradient of its value" in audit.reason


@pytest.mark.parametrize("q", [2.0, 2.5, 14.0, 1000.0])
@pytest.mark.parametrize("scale", [1e-9, 1.0, 1e9])
def test_the_projection_meets_its_optimality_conditions(q, scale):
    for given in np.random.default_rng(0).normal(size=(20, 6)).round(1) * scale:
        theta, point = given.copy(), np.empty(6)
        level, _ = lower_to_simplex(theta, q, point)
        assert theta == pytest.approx(np.maximum(given - level, 0), abs=1e-14 * max(scale, 1))
        assert point == pytest.approx(Power(2).link(theta / theta.max(), q) * theta.max(), abs=1e-10)
        assert point.sum() == pytest.approx(1, abs=1e-15)


START = (0.5, 0.3, 0.2)


@pytest.mark.parametrize(
    ("penalty", "domain"),
    [
        *((SquaredNorm(0.7, 2, START), each) for each in (Simplex(), Ball(0.8), Box(0, 0.6), Product([3]), Free())),
        *((SquaredNorm(0.7, 1.4, START), each) for each in (Simplex(), Free())),
        *((Bregman(0.7, Power(1.4), np.array(START)), each) for each in (Simplex(), Free())),
    ],
)
def test_a_penalty_agrees_with_a_general_solver(penalty, domain):
    mirror, start = Power(getattr(penalty, "p", 1.4)), np.array(START)
    on_simplex = {"bounds": [(0, 1)] * 3, "constraints": {"type": "eq", "fun": lambda u: u.sum() - 1}}
    rules = {
        Ball: {"constraints": {"type": "ineq", "fun": lambda u: 0.64 - u @ u}},
        Box: {"bounds": [(0, 0.6)] * 3},
        Free: {},
    }.get(type(domain), on_simplex)

    def objective(u, row):
        return row @ u + (mirror.value(u) - mirror.value(start) - mirror.gradient(start) @ (u - start)) / 0.7

    totals = np.random.default_rng(1).normal(size=(5, 3))
    for row, least in zip(totals, penalty.least(totals, domain), strict=True):
        solved = minimize(objective, start, args=(row,), method="SLSQP", tol=1e-13, **rules).fun
        point = penalty.minimiser(row, domain)
        assert least == pytest.approx(solved, abs=1e-6)
        assert row @ point + penalty.value(point, domain) == pytest.approx(solved, abs=1e-6)


@pytest.mark.parametrize(
    ("game", "learner", "message"),
    [
        ("convex(d=2)", "osd(initial=[1, 1])", "initial must be a point of the domain"),
        ("convex(d=2)", "osd(initial=[1])", "with 2 coordinates"),
        ("convex", "osd(domain=ball)", "the game sets the domain"),
        ("convex(domain=box)", "pnorm", "the free domain or the simplex"),
        ("convex", "pnorm(p=3)", "at most 2"),
        ("convex(domain=ball)", "multi_eg", "a product of simplices"),
        ("convex(d=4, domain=product([2, 2]))", "multi_eg(eta=[1, 2, 3])", "each of the 2 simplices"),
        ("convex", "mirror(3)", "MirrorMap"),
        ("convex(domain=ball)", Mirror(Power(2)), "needs project"),
        ("convex(d=2)", Mirror(Entropy(), initial=[1, 0]), "gradient at the start must be 2 finite numbers"),
    ],
)
def test_a_wrong_call_is_named(game, learner, message):
    with pytest.raises(arena.InputError, match=message):
        arena.play(game, learner, "random")


class Coupled(arena.MirrorMap):
    """½wᵀAw. On the simplex, the projection by coordinates would stop at (2/3, 1/3)."""

    A = np.array([[2.0, -1.0], [-1.0, 2.0]])

    def value(self, w):
        return w @ self.A @ w / 2

    def gradient(self, w):
        return self.A @ w

    def inverse(self, theta):
        return np.linalg.solve(self.A, theta)


def test_a_map_that_the_built_in_projection_does_not_suit_is_not_convicted():
    result = play("convex(d=2)", Mirror(Coupled()), "switching(period=1000)")
    assert (result.verdict, "give it project(theta, domain)" in result.error) == (None, True)


class Bits(arena.MirrorMap):
    """The binary entropy of each coordinate, whose gradient is infinite at 1 too."""

    strength = 4.0

    def value(self, w):
        return (xlogy(w, w) + xlogy(1 - w, 1 - w)).sum()

    def gradient(self, w):
        return np.log(w / (1 - w))

    def inverse(self, theta):
        return 1 / (1 + np.exp(-theta))


def test_a_map_that_is_steep_at_both_ends():
    assert verdicts(play("convex(d=3)", Mirror(Bits()), "random", 30))[0] == "holds"
