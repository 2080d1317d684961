"""A game's running totals, worked out from its moves alone, one block of rounds at a time.

Each method gives a value for each round of the current block. A total carries over only if it is asked for in every
block, and is worked out once however many audits ask.
"""

import functools
import math
from collections.abc import Callable, Hashable, Iterable
from typing import Any, TypeVar

import attrs
import numpy as np

from ..comparators import Best, Comparator, ComparatorClass, Family, Finite, LinearClass, Penalty, Product, Simplex
from ..errors import InputError, PlayerError
from ..forms import is_exactly
from ..kernels import Array, Indices, Numbers, row_norms
from ..kernels.jit import is_compiled
from ..rules import Game, Transcript
from ..rules.precision import SINGLE, is_single
from .arithmetic import EPSILON, is_wide, wide
from .tallies import accumulate, accumulate_losses, row_minima, running_sum
from .verdicts import TIE

R = TypeVar("R")
Slack = Callable[[Any, Any], Any]


def _once_a_block(method: Callable[..., R]) -> Callable[..., R]:
    @functools.wraps(method)
    def remembered(ledger: "Ledger", *args: Hashable) -> R:
        result: R | None = ledger.memo.get(key := (method, args))
        if result is None:
            result = ledger.memo[key] = method(ledger, *args)
        return result

    return remembered


class Sums:
    """Running totals, each of which goes on under its key from block to block."""

    carried: dict[Hashable, Any]

    def running(self, key: Hashable, rows: Array) -> Array:
        """Adds rows to a running total."""
        if rows.ndim > 1:
            return self._accumulate(key, rows)[0]
        running_sum(rows, self.carried.get(key, 0.0), totals := np.empty(len(rows)))
        self.carried[key] = totals[-1]
        return totals

    def _accumulate(self, key: Hashable, rows: Array) -> tuple[Array, Array, Array]:
        start = self.carried[key] if key in self.carried else np.zeros(rows.shape[1])
        tallies = np.empty(rows.shape), np.empty(len(rows)), np.empty(len(rows))
        accumulate(np.ascontiguousarray(rows), start, *tallies)
        self.carried[key] = tallies[0][-1].copy()
        return tallies

    def running_squares(self, key: Hashable, terms: Array) -> Array:
        """A running sum of squares, which goes on in wider numbers once it overflows or vanishes among floats."""
        before = self.carried.get(key, 0.0)
        if not is_wide(before):
            with np.errstate(all="ignore"):
                totals = self.running(key, terms * terms)
            vanishes = totals[:1].min() < 1e-280 and ((totals < 1e-280) & (terms != 0)).any()
            if not (vanishes or (totals[-1:].max() == math.inf and np.isfinite(terms).all())):
                return totals
        widened: Array = (wide()["number"](terms.astype(object)) ** 2).cumsum(axis=0) + before
        self.carried[key] = widened[-1]
        return widened


class Ledger(Sums):
    """With a `shift`, the totals are of the losses less that much, which changes no regret and saves their digits.

    If the losses are as `drawn`, the learner's are those of the experts drawn.
    """

    def __init__(self, game: Game, shift: float = 0.0, drawn: bool = False) -> None:
        self.game, self.shift, self.drawn = game, shift, drawn
        self.shift_a_round = shift and shift * round(game.domain.centre(game.dimension).sum())
        self._unshifted = Ledger(game, 0.0, drawn) if shift else None
        self.played, self._was_single = 0, False
        self.memo: dict[Hashable, Any] = {}
        self.carried = {}
        self.terms: dict[Hashable, dict[Hashable, Array]] = {}  # what each term carries

    def advance(self, block: Transcript) -> None:
        self._was_single = self.played > 0 and self.is_single()
        if self._unshifted:
            self._unshifted.advance(block)
            y = block.y - self.shift
            block = attrs.evolve(block, y=y, losses=self.game.losses(block.predictions, y))
        if self.drawn:
            block = attrs.evolve(block, losses=block.y[np.arange(len(block)), block.arms])
        self.block, self.memo, first = block, {}, self.played + 1.0
        self.played += len(block)
        self.t: Array = np.arange(first, self.played + 1.0)
        self.loss = self.running("loss", block.losses)

    @property
    def unshifted(self) -> "Ledger":
        return self._unshifted or self

    def unshift(self, member: Comparator) -> Comparator:
        return attrs.evolve(member, losses=member.losses + self.shift_a_round) if self.shift else member

    def unshift_total(self, lost: Numbers, rows: Any) -> Array:
        """A member's total loss, at some rows."""
        return np.asarray(lost + self.shift_a_round * self.t[rows])[()]

    @_once_a_block
    def is_single(self) -> bool:
        """Whether the learner has shown that it works in single precision."""
        return self._was_single or is_single(self.block.predictions)

    @_once_a_block
    def drawn_loss(self) -> Array:
        return self.running("drawn", self.block.y[np.arange(len(self.block)), self.block.arms])

    @_once_a_block
    def slopes(self) -> Array:
        return self.block.slopes

    @_once_a_block
    def gradients(self, family: Family | None) -> Array:
        features = LinearClass(family=family).features(self.game, self.block.filled_x)
        return np.ascontiguousarray(self.game.in_weights(self.slopes(), features))

    @_once_a_block
    def _gradient_tallies(self, family: Family | None) -> tuple[Array, Array, Array]:
        """The gradients' totals, and each gradient's spread and largest entry in size."""
        return self._accumulate(("gradients", family), self.gradients(family))

    def gradient_totals(self, family: Family | None) -> Array:
        return self._gradient_tallies(family)[0]

    def spreads(self, family: Family | None) -> Array:
        return self._gradient_tallies(family)[1]

    @_once_a_block
    def tangent_offset(self) -> Numbers:
        """Along the tangents, the vector u has lost this plus ⟨gradient totals, u⟩."""
        return 0.0 if self.game.linear else self.running("offset", self.block.losses - self._products())

    @_once_a_block
    def _products(self) -> Array:
        """⟨g, w⟩ in each round."""
        return self.game.inner_products(self.slopes(), self.block.predictions)

    @_once_a_block
    def member_totals(self, finite: Finite) -> Array:
        game, x, y = self.game, self.block.filled_x, self.block.y
        if not (game.forecasting and is_compiled(game.loss)):
            return self.running(finite, finite.losses(game, x, y))
        start = self.carried[finite] if finite in self.carried else np.zeros(finite.size(game))
        advice, totals = np.ascontiguousarray(finite.advice(x)), np.empty((len(y), start.size))
        accumulate_losses(game.loss, advice, np.ascontiguousarray(y), start, totals)
        self.carried[finite] = totals[-1].copy()
        return totals

    def totals(self, against: Any, tangents: bool) -> tuple[Array, Numbers]:
        """A member has lost the second, plus its entry in the first or its product with that."""
        if tangents:
            return self.gradient_totals(against.family), self.tangent_offset()
        return self.member_totals(against), 0.0

    def least(self, against: Any, tangents: bool, rows: slice | Indices, penalty: Penalty | None = None) -> Array:
        """The least loss plus penalty by some rows, in a finite class or, along the tangents, in one of vectors."""
        totals, offset = self.totals(against, tangents)
        if penalty is not None:
            least = penalty.least(totals[rows], against)
        else:
            least = row_minima(totals[rows]) if against.is_listed else against.least(totals[rows])
        return np.asarray(least + at(offset, rows))

    def member_regrets(self, finite: Finite, tangents: bool) -> Array:
        """In each round, with a column for each member."""
        if tangents and not self.game.linear:
            return self._products()[:, None] - self.gradients(finite.family)
        return self.block.losses[:, None] - finite.losses(self.game, self.block.filled_x, self.block.y)

    @_once_a_block
    def norms(self, family: Family | None, q: float) -> Array:
        return self._gradient_tallies(family)[2] if q == math.inf else row_norms(self.gradients(family), q)

    @_once_a_block
    def _own_sizes(self) -> Array:
        """The total size of the terms in the learner's loss."""
        game, sizes = self.game, size_of(self.block.losses)
        if game.convex_loss and not (game.forecasting or getattr(game.loss, "may_be_infinite", False)):
            steepest = self.norms(None, math.inf)
            sizes += steepest if is_exactly(game.domain, Simplex) else row_norms(self.block.predictions, 1.0) * steepest
        if self.played < game.rounds:  # so that it carries over. In the last block, only a near thing needs it.
            self._jitters()
        return self.running("size", sizes)

    @_once_a_block
    def _jitters(self) -> Numbers:
        """The total size of what rounding its predictions can cost the learner."""
        game, block = self.game, self.block
        if game.convex_loss and getattr(game.loss, "may_be_infinite", False):
            # Its slope has no bound, but a prediction rounds by a share.
            jitter = size_of(self.slopes() * block.predictions).reshape(len(block), -1).sum(axis=1)
        elif game.convex_loss and game.forecasting:
            jitter = np.abs(self.slopes()) * np.maximum(np.abs(block.predictions), max(-game.low, game.high))
        else:
            return 0.0
        return self.running("jitter", jitter)

    @_once_a_block
    def _tangent_sizes(self, family: Family | None) -> tuple[Array, Numbers]:
        own = self.running(("products", family), np.abs(self._products())) if self.game.forecasting else 0.0
        return self.running(("gradient sizes", family), self.norms(family, math.inf)), own

    def rounding(self, against: ComparatorClass, tangents: bool) -> Slack:
        """What the rounding of sums can explain at some rows of the block, given the size of the other figures there.

        A sum of n terms is off by at most n ε times their total size. That covers the auditor's sums, and those
        that a sound learner keeps.
        """
        size, width = self._own_sizes(), self._width(against)
        reach, gradients = 0.0, size
        own: Numbers = 0.0
        if tangents and (vectors := against.vector_class):
            gradients, own = self._tangent_sizes(vectors.family)
            reach = _reach(against, width)

        def slack(rows: Any, others: Any) -> Any:
            sizes = size[rows] + reach * gradients[rows] + at(own, rows) + others
            return EPSILON * (self.t[rows] + width + 16) * sizes

        return slack

    def jitter(self, against: ComparatorClass, rows: Any) -> Any:
        """What the rounding of its forecasts can have cost a sound learner, by some rows of the block."""
        size, jitter = self._own_sizes()[rows], at(self._jitters(), rows)
        # Its own totals have no shift. Rounding one moves that round's losses, and so the regret, by its last digit.
        # That matters where a bound is nearly an equality, and more than a tie there is a real loss.
        most = TIE * (self.game.high - self.game.low)
        totals = np.minimum(EPSILON * abs(self.shift) * self.t[rows] ** 2, most) if self.shift else 0.0
        if self.is_single():  # then its state drifts too, as a random walk does
            return SINGLE * (np.sqrt(self.t[rows]) + self._width(against) + 16) * (size + jitter) + totals
        return EPSILON * (self._width(against) + 16) * jitter + totals

    def _width(self, against: ComparatorClass) -> int:
        return vectors.size(self.game) if (vectors := against.vector_class) else self.game.dimension


def size_of(values: Any) -> Any:
    """For the allowance for rounding, which an infinite loss or bound has no part in."""
    sizes = np.abs(values)
    if not sizes.ndim:
        return sizes if sizes < math.inf else 0.0
    return sizes if sizes.max() < math.inf else np.where(sizes < math.inf, sizes, 0.0)


def at(values: Any, rows: Any) -> Any:
    """Some rows of a block's values, which may be one number for all."""
    return values[rows] if isinstance(values, np.ndarray) else values


def shift_for(game: Game, classes: Iterable[ComparatorClass]) -> float:
    """The end of the range nearest 0, if taking it off every outcome changes no regret against these classes."""
    if not (game.linear and is_exactly(game.domain, Simplex, Product)) or game.low <= 0 <= game.high:
        return 0.0
    is_simplex = isinstance(game.domain, Simplex)
    can_shift = all(each == game.domain or (is_simplex and each.mixes_experts) for each in classes)
    return min(game.low, game.high, key=abs) if can_shift else 0.0


def _reach(against: ComparatorClass, d: int) -> float:
    """About the largest ℓ1 norm in the class, or 0 if there is none."""
    reach = against.spread(d, -1.0, 1.0) / 2 if hasattr(against, "spread") else 1.0
    return reach if reach < math.inf else 0.0


class Hindsight(Ledger):
    """A whole game as one block, which can also ask the oracles. Their answers have the shift, and `moves` don't."""

    def __init__(self, moves: Transcript, shift: float = 0.0, drawn: bool = False) -> None:
        super().__init__(moves.game, shift, drawn)
        self.advance(moves)
        self.moves, self.x = self.unshifted.block, moves.filled_x
        self._answers: dict[tuple[object, int], Best] = {}

    def protect(self) -> None:
        """Makes the moves read-only, before a user's code sees them."""
        self.moves.protected()
        self.block.protected()

    def floor(self, best: Best) -> float:
        """A lower bound on the least loss, which is -inf if the oracle has none."""
        floor = 0.0 if self.game.loss.never_negative else -math.inf
        return min(best.lower if best.lower > floor else floor, best.upper)

    def best(self, against: ComparatorClass, t: int, threshold: float | None = None) -> Best:
        """The best member on the first t rounds. The oracle is asked again only with a threshold, to try harder."""
        key = (against if against.__hash__ else id(against), t)  # type: ignore[truthy-function]
        if key not in self._answers or threshold is not None:
            try:
                best = against.best(self.game, self.x[:t], self.block.y[:t], threshold)
            except InputError:
                raise
            except BaseException as error:
                raise PlayerError.of(f"the class {type(against).__name__}", "to find its best member", error) from None
            old = self._answers.get(key, best)
            self._answers[key] = Best(min(best, old, key=lambda each: each.upper).member, max(best.lower, old.lower))
        return self._answers[key]
