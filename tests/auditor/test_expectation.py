import numpy as np
import pytest

from arena.auditor.expectation import judge_expectation
from arena.auditor.verdicts import Sample


def verdict(rng, mean, games, false_alarm):
    """Regrets of ±1 against one member, with this mean, tested against the bound 0."""
    regrets = np.where(rng.random(games) < (1 + mean) / 2, 1.0, -1.0)
    return judge_expectation("g", (Sample([regret], 0.0, 1.0, 0.0) for regret in regrets), false_alarm).verdict


@pytest.mark.parametrize(
    "mean, games, expected", [(0.5, 400, "violated"), (-0.5, 400, "holds"), (1, 5, "inconclusive")]
)
def test_enough_games_decide(mean, games, expected):
    assert verdict(np.random.default_rng(0), mean, games, 1e-9) == expected


def test_false_alarms_are_no_more_frequent_than_stated():
    rng = np.random.default_rng(0)
    assert sum(verdict(rng, 0.0, 30, 0.1) == "violated" for _ in range(300)) <= 30


def test_a_bound_that_is_drawn_is_not_bet_on():
    # The regret is always 1, and the mean bound is 4.5. The stakes would be far higher in the games that break it.
    samples = [Sample([1.0], bound, 1.0, 0.0) for bound in (0.0, 9.0)] * 500
    found = judge_expectation("g", samples, 1e-9)
    assert (found.verdict, found.vacuous, "from seed to seed" in found.reason) == ("inconclusive", False, True)
