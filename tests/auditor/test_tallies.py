"""The passes over a block give the same bits before and after they are compiled."""

import numpy as np
import pytest

from arena.auditor import tallies
from arena.kernels.choice import compiling
from arena.losses import Log, Square

RNG = np.random.default_rng(0)
ROWS, START, Y = RNG.random((40, 11)), RNG.random(11), RNG.random(40)
WITH_GAPS = np.where(ROWS < 0.3, np.nan, ROWS - 0.5) + np.where(Y < 0.1, np.nan, 0.0)[:, None]


def written(tally, arguments, shapes):
    outputs = [np.full(shape, 7.0) for shape in shapes]
    return tally(*arguments, *outputs), *outputs


@pytest.mark.parametrize(
    ("tally", "arguments", "shapes"),
    [
        (tallies.running_sum, (Y, 0.1), [40]),
        (tallies.accumulate, (ROWS, START), [(40, 11), 40, 40]),
        (tallies.row_minima, (WITH_GAPS,), []),
        (tallies.accumulate, (WITH_GAPS, START), [(40, 11), 40, 40]),
        (tallies.accumulate_losses, (Square(), ROWS, Y, START), [(40, 11)]),
    ],
)
def test_numpy_and_the_compiled_loop_agree(tally, arguments, shapes):
    with compiling(always=False):
        by_numpy = written(tally, arguments, shapes)
    with compiling(always=True):
        np.testing.assert_equal(written(tally, arguments, shapes), by_numpy)


def test_a_rows_spread_and_size_by_hand():
    _, totals, spreads, sizes = written(tallies.accumulate, (np.array([[1.0, -3], [2, 1]]), Y[:2] * 0), [(2, 2), 2, 2])
    assert (totals.tolist(), spreads.tolist(), sizes.tolist()) == ([[1, -3], [3, -2]], [4, 1], [3, 2])


def test_they_agree_on_a_loss_with_logarithms_but_for_the_last_digit():
    with compiling(always=True):
        tallies.accumulate_losses(Log(), ROWS, Y, START, totals := np.empty(ROWS.shape))
    losses = -Y[:, None] * np.log(ROWS) - (1 - Y[:, None]) * np.log(1 - ROWS)
    np.testing.assert_allclose(totals, START + losses.cumsum(axis=0), rtol=1e-14)
