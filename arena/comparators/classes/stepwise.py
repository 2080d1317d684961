"""Functions that are Lipschitz between a few jumps."""

import itertools
import math

import attrs
import numpy as np

from ...errors import CannotPlay, InputError
from ...forms import is_exactly
from ...kernels import Array
from ...kernels.choice import ahead
from ..base import Best, Comparator, ComparatorClass, above_zero, check_unit_cube
from ..game_like import GameLike
from ..rounding import EFFORT, EPS, GAP, certified, settled, straddles
from .holder import Lipschitz

MAX_DEPTH = 52  # the bits of a float
MAX_CELLS = 1024  # that hold a round
MAX_WORK = 10**7  # rounds fitted, and the like


def _whole(_: object, field: "attrs.Attribute[int]", value: object) -> None:
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or value < 0:
        raise InputError(f"{field.name} must be a whole number of at least 0, not {value!r}")


@attrs.frozen
class Stepwise(ComparatorClass):
    """Functions of [0, 1] into the range, Lipschitz with this `constant` except at `jumps` multiples of 2^-`depth`."""

    is_clipped = True

    jumps: int = attrs.field(default=1, validator=_whole)
    depth: int = attrs.field(default=6, validator=_whole)
    constant: float = attrs.field(default=1.0, converter=float, validator=above_zero)

    def check(self, game: GameLike) -> None:
        check_unit_cube(game, "step-wise functions")
        if game.dimension != 1 or self.depth > MAX_DEPTH:
            raise CannotPlay(f"stepwise needs d=1, and a depth of at most {MAX_DEPTH}")
        if min(2**self.depth, game.rounds) > MAX_CELLS:
            raise CannotPlay(f"in a game of over {MAX_CELLS:,} rounds, the depth of stepwise is limited to 10")

    def cells(self, x: Array) -> Array:
        """The cell of each x. Cells are closed on the left, and the last takes x = 1."""
        return np.minimum(np.floor(x[:, 0] * 2.0**self.depth), 2.0**self.depth - 1)

    def best(self, game: GameLike, x: Array, y: Array, threshold: float | None = None) -> Best:
        """Dynamic programming over the jumps, on lower bounds for the pieces between them.

        A piece costs at least as much as its parts together, so only those on the cheapest path need to be fitted.
        """
        order = np.argsort(x[:, 0])
        starts = np.append(np.unique(self.cells(x[order]), return_index=True)[1], len(y))
        fitted: set[tuple[int, int]] = set()

        def fit(i: int, j: int) -> Best:
            rows = order[starts[i] : starts[j]]
            with ahead(7e-4 * len(y)):  # each piece is a small job, but each round is fitted some twenty times
                return Lipschitz(self.constant).best(game, x[rows], y[rows])

        ends = np.arange(len(starts))
        singles = np.array([fit(i, i + 1).lower for i in ends[:-1]])
        proved = is_exactly(self, Stepwise) and bool(np.isfinite(singles).all())  # the loss is convex and finite
        sums = np.append(0.0, np.cumsum(np.nan_to_num(singles, posinf=0.0, neginf=0.0)))
        least = np.where(ends[:, None] <= ends, sums - sums[:, None], math.inf)  # of the piece from cell i to cell j
        members, work = [], 0
        while True:
            lower, path = _cheapest_path(least, min(self.jumps + 1, len(singles)))
            values = np.empty(len(y))
            for i, j in path:
                piece = fit(i, j)
                values[order[starts[i] : starts[j]]] = piece.member.predictions
                around = least[: i + 1, j:]  # the pieces that hold this one
                around[:] = np.maximum(around, least[: i + 1, i, None] + piece.lower + least[j, j:])
            members.append(Comparator("the best function found", values, game.losses(values, y)))
            members = [min(members, key=lambda member: member.loss)]
            lower -= 4 * len(ends) * EPS * (abs(lower) + np.abs(singles).sum())
            work += len(y) + 500 * len(path) + least.size * (len(path) + 1) // 100
            budget = MAX_WORK * (EFFORT if straddles(lower, members[0].loss, threshold) else 1)
            if fitted >= set(path) or work > budget or settled(lower, members[0].loss, threshold, GAP):
                return certified(members[0], lower if proved else -math.inf)
            fitted |= set(path)

    def sample(self, game: GameLike, x: Array, rng: np.random.Generator) -> Array:
        places = np.sort(rng.integers(1, max(2**self.depth, 2), min(self.jumps, MAX_CELLS)))
        sides = rng.choice([-1.0, 1.0]) * (-1.0) ** np.searchsorted(places, self.cells(x), side="right")
        values = Lipschitz(self.constant).sample(game, x, rng) + sides * game.B / 2
        return np.asarray(np.clip(values, game.low, game.high))


def _cheapest_path(costs: Array, pieces: int) -> tuple[float, list[tuple[int, int]]]:
    """From the first end to the last, in at most so many pieces."""
    totals, origins = costs[0], []
    for _ in range(pieces - 1):
        through = totals[:, None] + costs
        totals = through.min(axis=0)
        origins.append(through.argmin(axis=0))
    ends = [len(costs) - 1]
    for origin in reversed(origins):
        ends.append(int(origin[ends[-1]]))
    return float(totals[-1]), list(itertools.pairwise(sorted({0, *ends})))
