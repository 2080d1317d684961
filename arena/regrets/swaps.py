"""Internal and swap regret. A swap sends the learner's weight on each expert i to the expert swap[i]."""

import functools
import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import ClassVar

import attrs
import numpy as np

from ..comparators import Simplex
from ..comparators.rounding import EPS
from ..errors import CannotPlay, InputError
from ..forms import is_exactly
from ..kernels import Array
from .base import Game, Regret, Transcript, Witness

MAX_EXPERTS = 3000  # the work is T d²
FEW = 4  # with up to this many experts, each of the d^d swaps can be tried
NAMED = 12  # moves of a swap


class AgainstSwaps(Regret):
    needs_weights: ClassVar[bool] = True

    def check(self, game: Game) -> None:
        if not (game.advice or (not game.has_features and is_exactly(game.domain, Simplex))):
            raise InputError("this regret moves weight between experts, so it needs experts or actions on a simplex")
        if game.dimension > MAX_EXPERTS:
            raise InputError(f"this regret compares every pair of experts, and the limit is {MAX_EXPERTS:,} of them")
        if game.against is not None:
            raise InputError("this regret is against swaps of the learner's own weights, so it takes no `against`")


@attrs.frozen
class Internal(AgainstSwaps):
    """Against the learner's own play, with all its weight on one expert moved to another."""

    def regrets(self, moves: Transcript) -> Array:
        swaps = Swaps(moves)
        if moves.game.linear:
            return np.asarray(functools.reduce(np.maximum, swaps.gains()).max(axis=1))
        return swaps.largest(_single_moves(swaps))

    def witness(self, moves: Transcript) -> Witness:
        swaps = Swaps(moves)
        if moves.game.linear:
            return swaps.best([swaps.moving(*divmod(int(swaps.final_gains().argmax()), swaps.size))])
        return swaps.best(_single_moves(swaps))


def _single_moves(swaps: "Swaps") -> list[list[int]]:
    return [swaps.moving(i, j) for i, j in [(0, 0), *itertools.permutations(range(swaps.size), 2)]]


@attrs.frozen
class Swap(AgainstSwaps):
    """Against the learner's own play, with its weight on each expert moved to another, or left where it is.

    Under a linear loss each expert's move is chosen on its own. Under a convex one, that gives an upper bound.
    """

    def regrets(self, moves: Transcript) -> Array:
        swaps = Swaps(moves)
        if _tries_all(moves):
            return swaps.largest(itertools.product(range(swaps.size), repeat=swaps.size))
        if not moves.game.convex_loss:
            return np.full(len(moves), math.inf)
        return np.asarray(sum(gains.max(axis=1) for gains in swaps.gains()))

    def witness(self, moves: Transcript) -> Witness:
        swaps = Swaps(moves)
        experts = range(swaps.size)
        if _tries_all(moves):
            return swaps.best(itertools.product(experts, repeat=swaps.size))
        starts: list[Sequence[int]] = [swaps.unchanged]
        if moves.game.convex_loss:
            gains = swaps.final_gains()
            starts.append(np.where(gains.max(axis=1) > 0, gains.argmax(axis=1), swaps.unchanged).tolist())
        if moves.game.linear:
            return swaps.best(starts[-1:])

        def regret(swap: Sequence[int]) -> float:
            return float(swaps.regrets(swap)[-1])

        swap = max(starts + [[j] * swaps.size for j in experts], key=regret)
        for i in experts:
            swap = max((swaps.moving(i, j, swap) for j in experts), key=regret)
        return swaps.best([swap])


def _tries_all(moves: Transcript) -> bool:
    return not moves.game.linear and moves.game.dimension <= FEW


class Swaps:
    """The swaps of one game's weights."""

    def __init__(self, moves: Transcript) -> None:
        self.moves, self.size = moves, moves.game.dimension
        self.weights = _weights_of_forecasts(moves) if moves.game.advice else moves.predictions
        self.unchanged = list(range(self.size))

    def predictions(self, swap: Sequence[int]) -> Array:
        moves, to = self.moves, np.asarray(swap)
        if moves.game.advice:
            x = moves.filled_x
            mixed = moves.predictions + (self.weights * (x[:, to] - x)).sum(axis=1)
            ends = np.column_stack([x, moves.predictions])  # rounding must not leave the range of the loss
            return np.asarray(np.clip(mixed, ends.min(axis=1), ends.max(axis=1)))
        points = np.zeros((self.size, len(moves)))
        np.add.at(points, to, self.weights.T)
        return np.ascontiguousarray(points.T)

    def regrets(self, swap: Sequence[int]) -> Array:
        return np.cumsum(self.moves.losses - self.moves.game.losses(self.predictions(swap), self.moves.y))

    def largest(self, swaps: Iterable[Sequence[int]]) -> Array:
        regrets = np.zeros(len(self.moves))
        for swap in swaps:
            np.maximum(regrets, self.regrets(swap), out=regrets)
        return regrets

    def _gradients(self) -> Array:
        """Advice is measured from the prediction, which keeps its digits where the loss is steep."""
        moves = self.moves
        if moves.game.advice:
            return np.asarray(moves.slopes[:, None] * (moves.filled_x - moves.predictions[:, None]))
        return moves.slopes

    def gains(self) -> Iterator[Array]:
        """For each expert, what moving its weight to each other has gained by each round, along the tangents."""
        gradients = self._gradients()
        for i in range(self.size):
            yield np.cumsum(self.weights[:, i, None] * (gradients[:, i, None] - gradients), axis=0)

    def final_gains(self) -> Array:
        products = self.weights.T @ self._gradients()
        return np.asarray(products.diagonal()[:, None] - products)

    def best(self, swaps: Iterable[Sequence[int]]) -> Witness:
        swap = max(swaps, key=lambda each: np.nan_to_num(self.regrets(each)[-1], nan=-np.inf))
        steps = [f"{i + 1} → {j + 1}" for i, j in enumerate(swap) if i != j]
        listed = ", ".join(steps[:NAMED]) + (f" and {len(steps) - NAMED} more" if len(steps) > NAMED else "")
        name = f"the swap {listed}" if steps else "the swap that changes nothing"
        return Witness.playing(name, self.predictions(swap), self.moves)

    def moving(self, i: int, j: int, swap: Sequence[int] | None = None) -> list[int]:
        """A swap, by default the one that changes nothing, with i sent to j instead."""
        return [j if k == i else int(to) for k, to in enumerate(self.unchanged if swap is None else swap)]


def _weights_of_forecasts(moves: Transcript) -> Array:
    """The learner's own account, which counts only if it explains the predictions."""
    game, weights, x = moves.game, moves.weights, moves.filled_x
    if weights.shape == x.shape:
        rounding = EPS * (game.dimension + 16) * max(-game.low, game.high)
        gaps = (np.abs((weights * (x - moves.predictions[:, None])).sum(axis=1)) - rounding) / (2 * game.B)
        if max(gaps.max(), np.abs(weights.sum(axis=1) - 1).max(), -weights.min()) <= 1e-9:
            return weights
    raise CannotPlay(
        "internal and swap regret need a learner that shows its `weights`, and predicts the experts' mean under them"
    )
