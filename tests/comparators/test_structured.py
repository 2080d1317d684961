"""The oracles of additive, step-wise and kernel functions, against plain programs for the same problems."""

import itertools

import numpy as np
import pytest
from scipy import optimize

import arena
from arena.comparators import RKHS, Additive, Stepwise
from arena.comparators.solvers import additive


def rounds(seed, count, d):
    rng = np.random.default_rng(seed)
    return rng.random((count, d)).round(1 + seed % 3), np.clip(rng.normal(size=count), -1, 1)


def least_loss(x, y, constant, loss, cuts=()):
    """The least loss of Σ f_j(x_j), with a variable for each round and coordinate, and a constraint for each pair."""
    count, d = x.shape
    eye, side = np.eye(count * d), np.searchsorted(cuts, x[:, 0], side="right")
    pairs = [(s, t, j) for s, t in itertools.permutations(range(count), 2) for j in range(d) if side[s] == side[t]]
    rises = np.array([eye[s * d + j] - eye[t * d + j] for s, t, j in pairs])
    limits = np.array([constant * abs(x[s, j] - x[t, j]) for s, t, j in pairs])
    sums = np.kron(np.eye(count), np.ones(d))
    if loss == "absolute":
        rows = np.block([[rises, np.zeros((len(pairs), count))], [sums, -np.eye(count)], [-sums, -np.eye(count)]])
        bounds = [(-1, 1)] * (count * d) + [(0, None)] * count
        return optimize.linprog(np.repeat([0, 1], [count * d, count]), rows, np.r_[limits, y, -y], bounds=bounds).fun
    return optimize.minimize(
        lambda v: (((sums @ v - y) ** 2).sum(), 2 * sums.T @ (sums @ v - y)),
        np.zeros(count * d),
        jac=True,
        method="SLSQP",
        bounds=[(-1, 1)] * (count * d),
        constraints=optimize.LinearConstraint(rises, ub=limits + 1e-10),
        tol=1e-13,
    ).fun


def assert_brackets(best, least):
    assert best.lower <= least + 1e-7
    assert (best.lower, best.upper) == pytest.approx((least, least), abs=1e-5)


@pytest.mark.parametrize("loss", ["square", "absolute"])
@pytest.mark.parametrize(("seed", "d", "constant"), [(0, 1, 1), (1, 2, 0.5), (2, 3, 0.3), (3, 2, 9)])
def test_additive(seed, d, constant, loss):
    x, y = rounds(seed, 9, d)
    best = Additive(constant).best(arena.game("regression", d=d, loss=loss), x, y)
    assert_brackets(best, least_loss(x, y, constant, loss))


def test_additive_with_far_more_knots_than_rounds():
    """The errors are then variables of the program too."""
    x, y = rounds(2, 10, 4)
    best = Additive(0.3).best(arena.game("regression(d=4)"), x, y)
    assert_brackets(best, least_loss(x, y, 0.3, "square"))


def test_additive_with_too_few_knots_still_brackets(monkeypatch):
    (x, y), game = rounds(2, 300, 2), arena.game("regression(d=2)")
    exact = Additive(3).best(game, x, y, threshold=0)
    monkeypatch.setattr(additive, "KNOTS", 2)
    rough = Additive(3).best(game, x, y)
    assert rough.lower < exact.lower <= exact.upper < rough.upper < 1.1 * rough.lower
    assert exact.upper - exact.lower < 1e-6


@pytest.mark.parametrize("loss", ["square", "absolute"])
@pytest.mark.parametrize(("seed", "jumps", "depth"), [(0, 1, 3), (1, 2, 3), (2, 0, 2), (3, 3, 2), (4, 2, 0)])
def test_stepwise(seed, jumps, depth, loss):
    x, y = rounds(seed, 10, 1)
    places = np.arange(1, 2**depth) / 2**depth
    least = min(least_loss(x, y, 1, loss, cuts) for cuts in itertools.combinations(places, min(jumps, len(places))))
    assert_brackets(Stepwise(jumps, depth).best(arena.game("regression", loss=loss), x, y), least)


def test_a_jump_takes_its_own_place_to_the_right():
    game, y = arena.game("regression"), np.array([-1.0, 1.0])
    assert Stepwise(1, 1).best(game, np.array([[0.49], [0.5]]), y).upper == 0
    assert Stepwise(1, 1).best(game, np.array([[0.5], [0.51]]), y).lower == pytest.approx(2 * 0.995**2)


@pytest.mark.parametrize(("seed", "d", "radius"), [(0, 1, 1), (1, 2, 0.2), (2, 3, 2), (3, 1, 5)])
def test_rkhs(seed, d, radius):
    x, y = rounds(seed, 9, d)
    spectrum, basis = np.linalg.eigh(np.exp(-((x[:, None] - x) ** 2).sum(axis=2) / (2 * 0.25**2)))
    features = basis * np.sqrt(np.maximum(spectrum, 0))
    ball = {"type": "ineq", "fun": lambda u: radius**2 - u @ u}
    least = optimize.minimize(lambda u: ((features @ u - y) ** 2).sum(), np.zeros(9), constraints=ball, tol=1e-12).fun
    assert_brackets(RKHS(radius=radius).best(arena.game("regression", d=d), x, y), least)


@pytest.mark.parametrize(("d", "width"), [(1, 0.25), (2, 0.05)])
def test_rkhs_in_a_longer_game_with_few_axes_or_many(d, width):
    x, y = rounds(2, 300, d)
    gram = np.exp(-((x[:, None] - x) ** 2).sum(axis=2) / (2 * width**2))
    coefficients = np.linalg.solve(gram + np.eye(300), y)  # ridge regression is the best function of its own norm
    kernel = RKHS(width, radius=np.sqrt(coefficients @ gram @ coefficients))
    assert_brackets(kernel.best(arena.game("regression", d=d), x, y), ((gram @ coefficients - y) ** 2).sum())


@pytest.mark.parametrize("scale", [1e-60, 1e60])
@pytest.mark.parametrize("make", [Additive, lambda constant: Stepwise(constant=constant), lambda _: RKHS()])
def test_a_shift_and_a_scale_change_nothing_and_samples_are_members(make, scale):
    (x, y), game = rounds(1, 30, 1), arena.game("regression", low=4 * scale, high=6 * scale)
    plain, moved = make(1).best(arena.game("regression"), x, y), make(scale).best(game, x, (y + 5) * scale)
    assert (moved.lower / scale**2, moved.upper / scale**2) == pytest.approx((plain.lower, plain.upper))
    assert make(scale).best(game, x, make(scale).sample(game, x, np.random.default_rng(0))).upper < 1e-6 * scale**2


@pytest.mark.parametrize(
    "spec",
    [
        "experts(against=additive)",
        "regression(d=2, against=stepwise)",
        "regression(against=stepwise(jumps=-1))",
        "regression(rounds=2000, against=stepwise(depth=11))",
        "regression(against=rkhs(width=0))",
        "regression(against=rkhs, loss=absolute)",
        "regression(against=rkhs, rounds=5000)",
    ],
)
def test_what_is_refused(spec):
    with pytest.raises(arena.InputError, match="need|must|limited"):
        arena.game(spec)
