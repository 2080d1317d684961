"""A portfolio's outcomes are growth factors, and people's files hold prices or returns."""

import attrs
import numpy as np

from ..data.dataset import Dataset, Mask
from ..errors import InputError
from ..losses import LogWealth
from .sizing import OpenGame


def growth_factors(game: OpenGame, data: Dataset, are_prices: bool) -> Dataset:
    """The data as this game's outcomes. In a game without wealth, that is the data itself."""
    if not isinstance(game.kind.loss, LogWealth):
        if are_prices:
            raise InputError("--prices is for a game of wealth, such as portfolio")
        return data
    if are_prices:
        return _from_prices(data)
    _refuse(
        data,
        data.x < 0,
        "is no growth factor. Write a return r as 1 + r, or as 1 + r/100 if it is in per cent, "
        "and first delete the rows or columns in which a code such as -99.99 marks a missing return",
    )
    if "high" in game.unstated and _look_like_prices(data):
        raise InputError(
            f"{data.source} seems to hold prices, and the game takes growth factors, such as 1.02 for a rise of 2%. "
            "To play each price over the one before, give --prices (prices=True in Python). Write a return r as 1 + r. "
            f"If these are growth factors, state their range, as in {game.with_range}"
        )
    return data


def _from_prices(data: Dataset) -> Dataset:
    _refuse(data, ~(data.x > 0), "is no price: each must be there, and above 0")
    if len(data.x) < 2:
        raise InputError(f"{data.source} has one row of prices, and a round needs two")
    return attrs.evolve(
        data,
        x=data.x[1:] / data.x[:-1],
        scored=data.scored[1:],
        labels=data.labels and data.labels[1:],
        positions=data.positions[1:] - data.positions[1],
        rows=data.rows[1:],
    )


def _look_like_prices(data: Dataset) -> bool:
    """Growth factors scatter round 1. Prices stay much nearer to the row before than to 1, or are all far above it."""
    logs = np.log(data.x[(data.x > 0).all(axis=1)])
    if len(logs) < 2:
        return False
    level, step = np.median(abs(logs), axis=0), np.median(abs(np.diff(logs, axis=0)), axis=0)
    drifts = (step > 0) & (level > 5 * step)  # as the factors of a savings account do too, but close to 1
    are_large = (np.median(logs, axis=0) > np.log(5)).any()
    return bool(are_large or np.mean(drifts & (level > 0.05)) >= 0.5 or drifts.sum() > (step > 0).sum() / 2)


def _refuse(data: Dataset, wrong: Mask, problem: str) -> None:
    for t, k in np.argwhere(wrong)[:1]:
        value = "an empty cell" if np.isnan(data.x[t, k]) else f"{data.x[t, k]:g}"
        raise InputError(f"{data.source}, {data.place(t)}, column {data.names[k]!r}: {value} {problem}")
