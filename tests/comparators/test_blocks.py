import itertools

import numpy as np
import pytest

from arena.comparators import Blocks, Table
from arena.kernels.choice import compiling
from arena.specs import lookup


def switches(path):
    return np.count_nonzero(np.diff(path))


@pytest.mark.parametrize(
    ("name", "loss"), [("experts", "square"), ("experts", "pinball"), ("convex", "linear"), ("choice", "linear")]
)
def test_agrees_with_listing_every_sequence(oracles, name, loss, scale):
    for seed, (rounds, d, m) in enumerate(
        [(1, 2, 1), (5, 3, 1), (6, 3, 2), (7, 2, 3), (5, 3, 4), (3, 3, 9), (4, 1, 2)]
    ):
        case = oracles.case(seed, scale, loss, rounds, d)
        game = lookup("game", name)(
            **{key: value for key, value in case.rules.items() if (name, key) != ("choice", "loss")}
        )
        paths = [path for path in itertools.product(range(d), repeat=rounds) if switches(path) < m]
        picks = [case.advice[range(rounds), path] for path in paths]
        if name == "experts":
            best = Blocks(m).best(game, case.advice, case.y)
            assert any((best.member.predictions == each).all() for each in picks)
            least = min(oracles.exact_loss(game.loss, each, case.y) for each in picks)
        else:
            best = Blocks(m).best(game, np.empty((rounds, 0)), case.advice)
            assert any((best.member.predictions == np.eye(d)[list(path)]).all() for path in paths)
            least = min(oracles.exact_loss(game.loss, each, np.ones(rounds)) for each in picks)
        assert best.lower <= least
        assert (best.lower, best.upper) == pytest.approx((float(least),) * 2, rel=1e-12, abs=1e-13 * case.size)


@pytest.mark.parametrize("is_compiled", [False, True])
def test_an_expert_that_has_lost_infinity_can_be_switched_to(is_compiled):
    x = np.array([[0.9, 0.5], [0.5, 0.0], [0.1, 0.9], [0.1, 0.9], [0.1, 0.9], [0.6, 0.5]])
    with compiling(is_compiled):
        best = Blocks(2).best(lookup("game", "experts")(d=2, low=0, high=1, loss="log"), x, np.ones(6))
    assert best.member.name == "expert 1, then expert 2 from round 3"
    assert (best.lower, best.upper) == pytest.approx((-np.log(0.9**4 * 0.5**2),) * 2)


def test_the_member_is_named_by_its_switches():
    y = 1 - np.eye(3)[[0, 0, 2, 2, 2, 1]]
    best = Blocks(3).best(lookup("game", "choice")(d=3), np.empty((6, 0)), y)
    assert best.member.name == "expert 1, then expert 3 from round 3, then expert 2 from round 6"


def test_a_family_in_regression():
    best = Blocks(2, family=Table([[0, 0], [1, 1]])).best(
        lookup("game", "regression")(), np.zeros((4, 1)), np.array([0, 1, 0, 1.0])
    )
    assert best.upper == 1


@pytest.mark.parametrize(("rounds", "m"), [(1, 3), (50, 1), (50, 4)])
def test_samples_are_members(rounds, m):
    rng, game = np.random.default_rng(0), lookup("game", "choice")(d=30)
    paths = [Blocks(m).sample(game, np.empty((rounds, 0)), rng).argmax(axis=1) for _ in range(10)]
    assert max(map(switches, paths)) == min(m, rounds) - 1
