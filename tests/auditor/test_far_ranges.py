"""Far from 0, a learner's totals have few digits left for the differences between the experts."""

import numpy as np
import pytest

import arena
from arena.engine import Script

GAME, LEARNER = "choice(d=3, low=-200000, high=-190000)", "multi_eg(eta=0.3, prior=[1, 7, 6])"
FAINT = Script(np.zeros((2, 0)), np.array([[-190000.0, -190000.0000000339, -190000.0]] * 2))


def test_the_rounding_of_its_totals_does_not_convict_it():
    """Hoeffding's lemma is an equality to second order at a weight of 1/2, so the last digit decides."""
    assert arena.play(GAME, LEARNER, FAINT, rounds=2).verdict in ("holds", "inconclusive")


@pytest.mark.parametrize(("claim", "verdict"), [("3.3e-8", "violated"), ("3.5e-8", "holds")])
def test_a_regret_of_many_last_digits_is_still_judged(claim, verdict):
    """Half of the weight loses 3.39e-8 more, twice."""
    assert arena.play(GAME, LEARNER, FAINT, rounds=2, claim=claim).verdict == verdict
