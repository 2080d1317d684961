"""What forecasters compare a learner with."""

import contextlib

import attrs
import numpy as np

from ..comparators import Simplex
from ..data import Dataset
from ..errors import InputError
from ..kernels import Array
from ..rules import Game
from .playing import game as build_game


@attrs.frozen
class Baseline:
    """A forecast, with its RMSE and its total `loss` in the game, over the `rounds` in which it exists."""

    name: str
    rmse: float
    rounds: int
    weights: dict[str, float] | None
    loss: float

    @property
    def mean_loss(self) -> float:
        return self.loss / self.rounds


def rmse(predictions: Array, y: Array) -> float:
    return float(np.sqrt(np.mean((predictions - y) ** 2)))


def _baseline(game: Game, name: str, predictions: Array, y: Array, weights: dict[str, float] | None = None) -> Baseline:
    awake = np.isfinite(predictions)
    predictions, y = predictions[awake], y[awake]
    return Baseline(name, rmse(predictions, y), len(y), weights, float(game.losses(predictions, y).sum()))


def each_expert(game: Game, data: Dataset) -> tuple[Baseline, ...]:
    y, columns = np.asarray(data.target), zip(data.names, data.values.T, strict=True)
    return tuple(_baseline(game, name, column, y) for name, column in columns if np.isfinite(column).any())


def baselines(game: Game, data: Dataset, experts: tuple[Baseline, ...]) -> tuple[Baseline, ...]:
    """The best expert, the uniform mix of those awake, and the best fixed mix over the rounds when all are awake."""
    if not experts:
        return ()
    x, y = np.asfortranarray(data.values), np.asarray(data.target)  # NumPy is slow along short rows
    best = min(experts, key=lambda expert: expert.mean_loss)
    found = [attrs.evolve(best, name="best expert", weights={best.name: 1.0})]
    found.append(_baseline(game, "uniform mix", np.nanmean(x, axis=1), y))
    seen = np.isfinite(x).any(axis=0)
    full = np.isfinite(x[:, seen]).all(axis=1)
    with contextlib.suppress(InputError):  # no round has every expert, or this loss has no oracle for mixes
        changes = {"d": int(seen.sum()), "sleeping": False} if game.sleeping else {}
        is_the_same = not changes and game.against is None and full.sum() == game.rounds
        awake = game if is_the_same else build_game(game, rounds=int(full.sum()), against=None, **changes)
        mix = Simplex().best(awake, np.ascontiguousarray(x[:, seen].compress(full, axis=0)), y[full]).member
        assert mix.point is not None
        weights = dict(zip(np.array(data.names)[seen].tolist(), mix.point.tolist(), strict=True))
        found.append(_baseline(game, "best convex mix", mix.predictions, y[full], weights))
    return tuple(found)
