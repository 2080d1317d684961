"""The best sequence of experts, by dynamic programming over the rounds and the blocks used."""

import attrs
import numpy as np
from numpy.typing import NDArray

from ...errors import InputError
from ...kernels import Array, Indices, kernel, loops_for
from ..base import Best, Comparator, ComparatorClass, as_count
from ..families import Family
from ..game_like import GameLike
from ..rounding import EPS, certified
from .finite import Finite

MAX_STATES = 2**27  # rounds · blocks
_NAMED = 4


@attrs.frozen
class Blocks(ComparatorClass):
    """Sequences of experts with at most `m` blocks, so at most m - 1 switches."""

    mixes_experts = tries_each_member = True

    m: int = attrs.field(converter=as_count)
    family: Family | None = attrs.field(default=None, kw_only=True)

    def check(self, game: GameLike) -> None:
        Finite(self.family).check(game)
        if self.m < game.rounds and self.m * game.rounds > MAX_STATES:
            raise InputError(f"for blocks, m · rounds is {self.m * game.rounds:,}, and the limit is {MAX_STATES:,}")

    def best(self, game: GameLike, x: Array, y: Array, threshold: float | None = None) -> Best:
        losses = Finite(self.family).losses(game, x, y)
        # Each loss is lowered by all that rounding can add to it in a running total. An infinite one stays so.
        losses = np.ascontiguousarray(losses * (1 - (len(y) + 8) * EPS * np.sign(losses)))
        experts = losses.argmin(axis=1)
        lower = float(losses.min(axis=1).sum())
        if np.count_nonzero(np.diff(experts)) >= self.m:
            starts, end = np.empty((len(y), self.m), np.int32), len(y)
            lower = _sweep(losses, starts, *np.zeros((2, self.m, losses.shape[1])))
            for block in reversed(range(self.m)):
                start = starts[end - 1, block] if end else 0
                experts[start:end], end = losses[start:end].sum(axis=0).argmin(), start
        predictions = Finite(self.family).follow(game, x, experts)
        return certified(Comparator(self._name(experts), predictions, game.losses(predictions, y)), lower)

    def sample(self, game: GameLike, x: Array, rng: np.random.Generator) -> Array:
        blocks = min(self.m, len(x))
        switches = np.sort(rng.choice(len(x), blocks - 1, replace=False))
        experts = rng.integers(Finite(self.family).size(game), size=blocks)
        return Finite(self.family).follow(game, x, experts[np.searchsorted(switches, np.arange(len(x)))])

    def _name(self, experts: Indices) -> str:
        switches, name = np.flatnonzero(np.diff(experts)) + 1, Finite(self.family).name
        later = (f"{name(experts[t])} from round {t + 1}" for t in switches[:_NAMED])
        rest = [f"{len(switches) - _NAMED} more"] if len(switches) > _NAMED else []
        return ", then ".join([name(experts[0]), *later, *rest])


@kernel(boundscheck=False, seconds=lambda losses, starts, *_: 1e-5 * len(losses) + 5e-9 * losses.size * starts.shape[1])
def _sweep(losses: Array, starts: NDArray[np.int32], totals: Array, since: Array) -> float:
    """The least loss. `starts[t, j]` is set to the last switch of the best sequence up to t with at most j switches."""
    least, each = np.append(np.inf, np.zeros(len(totals))), np.arange(len(totals))
    switching = least[:-1, None]
    for t, row in enumerate(losses):
        since[switching < totals] = t
        np.minimum(totals, switching, out=totals)
        totals += row
        leaders = totals.argmin(axis=1)
        least[1:], starts[t] = totals[each, leaders], since[each, leaders]
    return float(least[-1])


@loops_for(_sweep)
def _sweep_in_loops(losses: Array, starts: NDArray[np.int32], totals: Array, since: Array) -> float:
    least = np.zeros(len(totals))
    for t in range(len(losses)):
        for j in range(len(totals) - 1, -1, -1):
            switching, leader = least[j - 1] if j else np.inf, 0
            for k in range(losses.shape[1]):
                if switching < totals[j, k]:
                    totals[j, k], since[j, k] = switching, t
                totals[j, k] += losses[t, k]
                leader = k if totals[j, k] < totals[j, leader] else leader
            least[j], starts[t, j] = totals[j, leader], since[j, leader]
    return float(least[-1])
