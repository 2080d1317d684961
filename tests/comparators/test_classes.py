"""The classes as users meet them: in specs, in games and in audits."""

import numpy as np
import pytest

import arena
from arena.specs import describe


@pytest.mark.parametrize(
    "spec",
    ["experts(against=sparse(s=3))", "choice(against=blocks(m=2))", "regression(against=lipschitz(constant=2.0))"],
)
def test_specs_name_the_classes(spec):
    assert arena.game(describe(arena.game(spec))) == arena.game(spec)


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("experts(against=sparse(0))", "at least 1"),
        ("experts(against=blocks(1.5))", "whole"),
        ("experts(against=blocks(1000), rounds=1e6)", "the limit is 134,217,728"),
        ("experts(against=ridge(0))", "above 0"),
        ("experts(against=lipschitz)", "need the regression game"),
        ("regression(against=blocks(2))", "needs a family"),
        ("regression(smoothness=0)", "above 0"),
        ("regression(smoothness=21)", "at most 20"),
        ("regression(constant=-1)", "above 0"),
        ("regression(d=2, smoothness=2)", "needs d=1"),
    ],
)
def test_a_senseless_class_is_refused(spec, message):
    with pytest.raises(arena.InputError, match=message):
        arena.game(spec)


@pytest.mark.parametrize("against", ["simplex", "product([2, 2])", "ball", "box", "free", "sparse", "blocks(3)"])
def test_a_sample_is_fitted_perfectly(against):
    rng, game = np.random.default_rng(0), arena.game(f"experts(d=4, against={against})")
    x = rng.uniform(-1, 1, (30, 4))
    y = game.comparators.sample(game, x, rng)
    assert np.abs(y).max() > 0.05
    assert game.comparators.best(game, x, y).upper < 1e-9


class Zero(arena.Learner):
    games = ("experts", "regression")

    def predict(self, x):
        return 0.0

    def update(self, x, y):
        pass


class Ones(arena.Adversary):
    games = Zero.games

    def context(self, view):
        return np.ones(view.game.d)

    def outcome(self, view):
        return 1.0


@pytest.mark.parametrize(
    ("game", "turning_point"),
    [
        ("experts(d=3, against=sparse)", 4),
        ("experts(d=3, against=blocks(2), loss=absolute)", 4),
        ("experts(d=1, against=ridge(1))", 3.2),  # 4 (u - 1)² + u² is at least 0.8
        ("regression(d=2, loss=pinball(0.25))", 1),
        ("regression(smoothness=2)", 4),
    ],
)
def test_verdicts_turn_at_the_true_regret(game, turning_point):
    verdicts = [arena.play(game, Zero, Ones, rounds=4, claim=str(turning_point + by)).verdict for by in (-1e-3, 1e-3)]
    assert verdicts == ["violated", "holds"]


@pytest.mark.parametrize("d", [1, 2, 5])
def test_a_corner_pays_a_summed_loss_in_every_coordinate(d):
    game, y = arena.game("convex(loss=square, against=finite)", d=d), np.random.default_rng(0).uniform(-1, 1, (4, d))
    expected = ((y[:, None] - np.eye(d)) ** 2).sum(axis=2)
    assert game.comparators.losses(game, np.empty((4, 0)), y) == pytest.approx(expected)


def test_the_log_loss_of_arrays_at_the_ends_and_beyond():
    loss, inf = arena.losses.Log(), np.inf
    predictions, y = np.array([-1, 0, 0.25, 1, 2]), np.array([[0.0], [1.0]])
    values = [[0, 0, np.log(4 / 3), inf, inf], [inf, inf, np.log(4), 0, 0]]
    assert loss.values(predictions, y) == pytest.approx(np.array(values))
    assert loss.slopes(predictions, y) == pytest.approx(np.array([[0, 1, 4 / 3, inf, inf], [-inf, -inf, -4, -1, 0]]))
