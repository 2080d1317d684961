"""What a term may read of a game."""

import functools
import itertools
from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np

from ...comparators import Comparator, ComparatorClass, Family
from ...kernels import Array, row_norms
from ..arithmetic import Arithmetic
from ..ledger import Ledger, Sums


class Origin(NamedTuple):
    """The class that u ranges over, and what `norm(u)` and `kl(u)` are measured from."""

    against: ComparatorClass
    start: Array
    prior: Array


class Reading(Sums):
    """One term's view of a block of rounds. Arrays have a row for each round, and totals go on from the last block.

    A term in u also reads the `member`, which has the ledger's shift and the losses that the claim is about.
    """

    arithmetic: Arithmetic | None = None  # for a formula of its arrays, if they aren't NumPy's

    def __init__(
        self,
        ledger: Ledger,
        family: Family | None,
        carried: dict[Hashable, Array],
        member: Any = None,
        origin: Any = None,
    ) -> None:
        self.ledger, self.family, self.carried = ledger, family, carried
        self.member: Comparator = member
        self.origin: Origin = origin
        self.t: Array = ledger.t
        self.moves, self._calls = ledger.unshifted.block, itertools.count()

    def numbers(self, values: Array) -> Array:
        """Floats, as the kind of number that this reading works in."""
        return values

    @property
    def x(self) -> Array:
        return self.numbers(self.moves.x)

    @property
    def y(self) -> Array:
        return self.numbers(self.moves.outcomes)

    @functools.cached_property
    def own(self) -> Array:
        """The learner's loss in each round."""
        return self.moves.losses

    @functools.cached_property
    def gradients(self) -> Array:
        return self.ledger.unshifted.gradients(self.family)

    @property
    def spreads(self) -> Array:
        """Each gradient's largest entry less its least."""
        return self.ledger.unshifted.spreads(self.family)

    @property
    def regrets(self) -> Array:
        """Against u, in each round."""
        return self.ledger.block.losses - self.member.losses

    @property
    def lost(self) -> Array:
        """The total loss of u."""
        return self.ledger.unshift(self.member).losses.cumsum()

    def norms(self, rows: Array, q: float) -> Array:
        is_kept = rows is vars(self).get("gradients")
        return self.ledger.unshifted.norms(self.family, q) if is_kept else row_norms(np.ascontiguousarray(rows), q)

    def total(self, rows: Array) -> Array:
        return self.running(next(self._calls), rows)

    def squares(self, rows: Array) -> Array:
        """The total of their squares."""
        return self.running_squares(next(self._calls), rows)

    def largest(self, sizes: Array) -> Array:
        key = next(self._calls)
        largest: Array = np.maximum(np.maximum.accumulate(sizes), self.carried.get(key, 0.0))
        self.carried[key] = largest[-1]
        return largest

    def steps(self, rows: Array) -> Array:
        """Each row less the one before it, which for the game's first is 0."""
        key = next(self._calls)
        before = self.carried.get(key, 0 * rows[:1])
        self.carried[key] = rows[-1:].copy()
        return np.diff(rows, axis=0, prepend=before)

    def from_first(self, rows: Array) -> Array:
        """Each row less the game's first."""
        return np.asarray(rows - self.carried.setdefault(next(self._calls), rows[0].copy()))
