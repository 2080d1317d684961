import itertools
from fractions import Fraction

import numpy as np
import pytest
from scipy import optimize

from arena.comparators import (
    Ball,
    Box,
    Domain,
    Free,
    Product,
    Ridge,
    Simplex,
    Sparse,
    Table,
    conic_form,
)
from arena.comparators.classes import sparse
from arena.comparators.solvers import conic, cuts
from arena.losses import PointLoss
from arena.specs import lookup

LOSSES = ["square", "absolute", "pinball", "linear", "huber"]
KINDS = ["simplex", "product", "ball", "l1 ball", "box", "free", "ridge", "sparse"]


def make(kind, d, case):
    return {
        "simplex": Simplex(),
        "product": Product([1, d - 1] if d > 2 else [d]),
        "ball": Ball(0.7),
        "l1 ball": Ball(1.5, norm=1),
        "box": Box(-0.25, 1),
        "free": Free(),
        "ridge": Ridge(0.3 * float(abs(case.rules["loss"].value(case.size + case.centre, case.centre)) or 1)),
        "sparse": Sparse(2),
    }[kind]


def rivals(oracles, cls, loss, design, offset, y):
    """SciPy's best vectors, as fractions that are exactly in the class."""
    d = design.shape[1]
    eye, zeros = np.eye(d), np.zeros(d)

    def solve(start=zeros, **constraints):
        return oracles.solve(loss, design, offset, y, start, **constraints)

    if isinstance(cls, Simplex | Product | Sparse):
        sums = np.repeat(np.eye(len(sizes := getattr(cls, "sizes", [d]))), sizes, axis=1)
        for support in itertools.combinations(range(d), min(getattr(cls, "s", d), d)):
            used = np.isin(range(d), support)
            start = used / ((sums @ used) @ sums)
            found = solve(start, rows=np.vstack([-eye, eye]), limits=np.append(zeros, used), sums=sums)
            point = np.array([Fraction(weight) for weight in found.clip(1e-300, 1) * used])
            yield point / ((sums.astype(int) @ point) @ sums.astype(int))
        return
    if isinstance(cls, Box):
        point = solve(rows=np.vstack([eye, -eye]), limits=np.repeat([cls.high, -cls.low], d)).clip(cls.low, cls.high)
    elif isinstance(cls, Ball):
        signs = np.array(list(itertools.product([-1.0, 1.0], repeat=d)))
        point = solve(radius=cls.radius) if cls.norm == 2 else solve(rows=signs, limits=np.full(2**d, cls.radius))
        point = point / max(np.linalg.norm(point, cls.norm) / cls.radius * (1 + 1e-15), 1)
    else:
        point = solve(ridge=getattr(cls, "strength", 0.0))
    yield np.array([Fraction(entry) for entry in point])


def assert_member(cls, best):
    point = best.member.point
    if isinstance(cls, Sparse):
        assert np.count_nonzero(point) <= cls.s
        cls = Simplex()
    if isinstance(cls, Ridge):
        assert best.member.penalty == pytest.approx(cls.strength * (point**2).sum())
    elif isinstance(cls, Simplex | Product):
        parts = np.split(point, np.cumsum(getattr(cls, "sizes", [len(point)]))[:-1])
        assert point.min() >= 0 and all(abs(part.sum() - 1) < 1e-14 for part in parts)
    elif isinstance(cls, Ball):
        assert np.linalg.norm(point, cls.norm) <= cls.radius * (1 + 1e-14)
    elif isinstance(cls, Box):
        assert cls.low <= point.min() and point.max() <= cls.high


def compare(oracles, name, kind, loss, scale, seed):
    """The oracle's answer, the least exact loss of SciPy's, and the size of a typical round's loss."""
    rounds, d = [(1, 3), (7, 4), (4, 1), (12, 3), (2, 4)][(seed + len(kind) + len(loss)) % 5]
    case = oracles.case(seed, scale, loss, rounds, d)
    game, cls = lookup("game", name)(**case.rules), make(kind, d, case)
    if name == "experts":
        x, y, design, offset = case.advice, case.y, case.advice - game.middle, game.middle
    else:
        x, y, design, offset = np.empty((rounds, 0)), case.advice, np.tile(np.eye(d), (rounds, 1)), 0.0
    best = cls.best(game, x, y)
    assert_member(cls, best)
    predictions = offset + design @ best.member.point
    assert best.member.predictions.ravel() == pytest.approx(predictions, rel=1e-12, abs=1e-15 * game.B)

    exact = np.vectorize(Fraction)
    features = exact(x) - Fraction(offset) if name == "experts" else exact(design)
    least = min(
        oracles.exact_loss(game.loss, Fraction(offset) + features @ point, y.ravel())
        + Fraction(getattr(cls, "strength", 0)) * (point @ point)
        for point in rivals(oracles, cls, game.loss, design, offset, y.ravel())
    )
    return best, least, abs(game.loss.value(case.centre + case.size, case.centre)) or case.size**2


@pytest.mark.parametrize("name", ["experts", "convex"])
@pytest.mark.parametrize("kind", KINDS)
def test_agrees_with_scipy(oracles, name, kind, scale):
    # Where features differ by a factor of 10^4 or more, only a mix can be measured from its own forecasts.
    conditioned = scale not in ("outlier", "bunched at 60,000")
    for seed, loss in enumerate(LOSSES, len(name + kind + scale)):
        if (kind, loss) == ("free", "linear"):
            continue
        best, least, unit = compare(oracles, name, kind, loss, scale, seed)
        assert best.lower <= least, loss
        tolerance = (1e-4 if loss == "huber" or not conditioned else 1e-6) * (abs(float(least)) + unit)
        if conditioned or kind in ("simplex", "sparse"):
            assert best.upper <= least + tolerance, loss
            assert best.upper - best.lower <= tolerance or (kind, loss) == ("free", "huber"), loss


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("iterations", [0, 3])
def test_a_starved_solver_widens_the_interval(oracles, monkeypatch, kind, iterations):
    monkeypatch.setattr(conic_form, "MAX_ITERATIONS", iterations)
    monkeypatch.setattr(cuts.Objective, "affordable", lambda self, steps: 1)
    gaps = []
    for seed, loss in enumerate(["square", "absolute", "pinball", "huber"]):
        best, least, _ = compare(oracles, "experts", kind, loss, "unit", seed)
        assert best.lower <= least
        gaps.append(best.upper - best.lower)
    assert max(gaps) > 1e-6


@pytest.mark.parametrize("kind", KINDS)
def test_a_solver_that_answers_at_random_gives_no_false_bound(oracles, lying_solver, kind):
    for seed, loss in enumerate(["square", "absolute", "pinball", "huber"]):
        best, least, _ = compare(oracles, "experts", kind, loss, "unit", seed)
        assert best.lower <= least


def test_the_best_mix_by_hand():
    # With weight w on the first expert the errors are 2w - 1 and w - 1, so w = 0.6.
    best = Simplex().best(lookup("game", "experts")(d=2), np.array([[1.0, -1.0], [1.0, 0.0]]), np.array([0.0, 1.0]))
    assert best.member.point == pytest.approx([0.6, 0.4])
    assert Fraction(1, 5) - Fraction(1, 10**13) <= best.lower <= Fraction(1, 5)


def test_ridge_by_hand():
    # (u - 1)² + (2u - 1)² + u² is least at u = 1/2.
    best = Ridge(1).best(lookup("game", "experts")(d=1, low=-2, high=2), np.array([[1.0], [2.0]]), np.ones(2))
    assert (best.member.loss, best.member.penalty, best.lower) == pytest.approx((0.25, 0.25, 0.5))


@pytest.mark.parametrize("loss", ["square", "absolute"])
@pytest.mark.parametrize("cls", [Simplex, Sparse, Ball, Free, Ridge])
def test_a_family_acts_as_advice(cls, loss):
    rng, family = np.random.default_rng(0), Table([[0, 4, 1], [4, 1, 0], [2, 2, 4]])
    x, y, rules = rng.random((20, 1)), rng.uniform(0, 4, 20), {"low": 0, "high": 4, "loss": loss}
    advice = np.column_stack([np.interp(x[:, 0], [0, 0.5, 1], row) for row in family.values])
    expected = cls().best(lookup("game", "experts")(d=3, **rules), advice, y)
    best = cls(family=family).best(lookup("game", "regression")(**rules), x, y)
    assert (best.lower, best.upper) == pytest.approx((expected.upper,) * 2, rel=1e-6)


class Distance(PointLoss):
    def value(self, point, y):
        return float(np.linalg.norm(point - y))

    def gradient(self, point, y):
        return (point - y) / (self.value(point, y) or 1.0)


@pytest.mark.parametrize("domain", [Box(-1, 1), Ball()])
def test_a_loss_of_points_finds_the_fermat_point(domain):
    y = np.array([[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]])
    best = domain.best(lookup("game", "convex")(d=2, loss=Distance(), domain=domain), np.empty((3, 0)), y)
    assert best.lower <= (2 + 3**0.5) ** 0.5 <= best.upper + 1e-15 <= best.lower + 1e-6


class Cube(Domain):
    def project(self, point, out):
        out[:] = point.clip(0, 1)

    def lowest(self, direction):
        return 1.0 * (direction < 0)

    def extent(self):
        return 0.0, 1.0

    def reach(self, start):
        return len(start) ** 0.5


def test_a_domain_of_ones_own_gets_an_oracle():
    rng, game = np.random.default_rng(0), lookup("game", "experts")(d=4)
    x, y = rng.uniform(-1, 1, (30, 4)), rng.uniform(-1, 1, 30)
    best, least = Cube().best(game, x, y), 2 * optimize.lsq_linear(x, y, (0, 1), "bvls").cost
    assert least * (1 - 1e-6) <= best.lower <= least <= best.upper + 1e-13


@pytest.mark.parametrize("seed", range(4))
def test_branching_finds_what_listing_the_supports_does(monkeypatch, seed):
    rng, game = np.random.default_rng(seed), lookup("game", "experts")(d=9)
    x, y = rng.uniform(-1, 1, (30, 9)), rng.uniform(-1, 1, 30)
    listed = Sparse(3).best(game, x, y)
    monkeypatch.setattr(sparse, "MAX_LISTED", 0)
    branched = Sparse(3).best(game, x, y)
    assert (branched.lower, branched.upper) == pytest.approx((listed.upper,) * 2, rel=1e-7)
    monkeypatch.setattr(sparse, "MAX_BRANCHES", 0)
    starved = Sparse(3).best(game, x, y)
    assert starved.lower < listed.lower <= starved.upper and np.count_nonzero(starved.member.point) <= 3


def test_the_best_pair_of_many_noisy_experts_under_the_absolute_loss():
    rng, game = np.random.default_rng(0), lookup("game", "experts")(d=14, loss="absolute")
    x, y = rng.uniform(-1, 1, (60, 14)), rng.uniform(-1, 1, 60)
    least = np.inf
    for first, second in itertools.combinations((x - y[:, None]).T, 2):
        weights = (second / (second - first)).clip(0, 1)[:, None]  # the loss is least at one of its kinks, or an end
        least = min(least, np.abs(weights * first + (1 - weights) * second).sum(axis=1).min())
    best = Sparse(2).best(game, x, y)
    assert least * (1 - 1e-6) <= best.lower <= least <= best.upper + 1e-12 <= least * (1 + 1e-6)


@pytest.mark.parametrize("kind", ["simplex", "ball", "free", "ridge"])
def test_past_the_limit_on_rows_the_bound_is_still_true(oracles, monkeypatch, kind):
    monkeypatch.setattr(conic, "MAX_ROWS", 3)
    for seed in range(3):
        best, least, _ = compare(oracles, "experts", kind, "absolute", "unit", seed)
        assert best.lower <= least
