"""The passes over a block give the same bits before and after they are compiled."""

import numpy as np
import pytest

from arena.auditor import tallies
from arena.kernels.choice import compiling
from arena.losses import Log, Square

RNG = np.random.default_rng(0)
ROWS, START, Y = RNG.random((40, 11)), RNG.random(11), RNG.random(40)
WITH_GAPS = np.where(ROWS < 0.3, np.nan, ROWS - 0.5) + np.where(Y < 0.1, np.nan, 0.0)[:, None]


@pytest.mark.parametrize(
    ("tally", "arguments"),
    [
        (tallies.running_sum, (Y, 0.1)),
        (tallies.accumulate, (ROWS, START)),
        (tallies.row_minima, (WITH_GAPS,)),
        (tallies.accumulate, (WITH_GAPS, START)),
        (tallies.accumulate_losses, (Square(), ROWS, Y, START)),
    ],
)
def test_numpy_and_the_compiled_loop_agree(tally, arguments):
    with compiling(always=False):
        by_numpy = tally(*arguments)
    with compiling(always=True):
        np.testing.assert_equal(tally(*arguments), by_numpy)


def test_they_agree_on_a_loss_with_logarithms_but_for_the_last_digit():
    with compiling(always=True):
        totals = tallies.accumulate_losses(Log(), ROWS, Y, START)
    losses = -Y[:, None] * np.log(ROWS) - (1 - Y[:, None]) * np.log(1 - ROWS)
    np.testing.assert_allclose(totals, START + losses.cumsum(axis=0), rtol=1e-14)
