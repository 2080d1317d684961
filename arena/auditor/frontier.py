"""Checks a bound in one distance of u, under linear losses, by a search in one variable.

The frontier has the best comparator at each level of it: a tilt of the prior for kl(u), a projected step
from the start for norm(u), and a ray on the free domain. Its regret is concave in the level, so between two of its
points it lies under their tangents. The bound lies above lines that interval arithmetic gives. Pieces in which those
leave room for a worse comparator are cut up, for all the rounds at once.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ..comparators.penalties.standard import project_rows
from ..kernels import Array, Indices, Mask, row_norms
from ..rules.convexity import why_not_convex_at
from .arithmetic import EPSILON, FLOATS, ONE, Enclosure, Span, is_wide
from .ledger import size_of
from .members import Members
from .terms import Distance, Divergence
from .verdicts import HOLDS

# Places on the frontier are logarithms: of the tilt, of the step, or of the level.
KNOTS = (-math.inf, -40.0, -6.0, -2.0, 0.0, 2.0, 6.0, 30.0, math.inf)
LARGEST_LEVEL = 640.0  # of a witness on the free domain, whose losses must be floats
PARTS = 6
MAX_CUTS = 24
MAX_PIECES = 300  # and 16 for each round; past that, only those beside the worst comparators are cut
MAX_WIDE = 500  # knots at which a bound that overflows is worked out again
NUMBERS_AT_ONCE = 2**17


class Knots(NamedTuple):
    """A row of points of the frontier for each piece. The regret at any level is under each point's tangent."""

    level: Array
    regret: Array
    slope: Array


class Frontier:
    def __init__(self, members: Members, term: Distance) -> None:
        self.members, self.term, self.domain = members, term, members.vectors
        ledger = members.ledger
        totals = ledger.gradient_totals(members.family)
        self.base = ledger.loss - ledger.tangent_offset()  # the regret against u is this less ⟨totals, u⟩
        self.totals, self.free = totals, not self.domain.is_bounded
        self.knots = np.array(KNOTS)
        if self.free:
            p = term.q
            self.q = math.inf if p == 1 else 1.0 if p == math.inf else p / (p - 1)
            self.sizes = row_norms(totals, self.q)
            # Levels that a float can't hold are covered in long doubles, where the processor has them.
            farthest = float(np.log(np.finfo(np.longdouble).max)) / 2.2
            self.knots = np.array([*KNOTS[:-1], min(LARGEST_LEVEL, farthest), farthest, math.inf])
        else:
            self.sizes = row_norms(totals, math.inf)
        self.units = totals / np.where(self.sizes > 0, self.sizes, 1.0)[:, None]

    @staticmethod
    def of(members: Members) -> "Frontier | None":
        formula, game, played = members.formula, members.game, members.ledger.moves
        term, *others = formula.in_u
        if others or not (isinstance(term, Distance) and term.has_frontier(members.against, game) and game.convex_loss):
            return None
        if not members.tangents and (
            "best" in formula.variables or why_not_convex_at(game.parts, played.predictions, played.y)
        ):
            return None
        return Frontier(members, term)

    def points(self, rows: Indices, places: Array) -> Array:
        """The comparators at some places, one for each row."""
        units, origin = self.units[rows], self.members.origin
        if self.free:
            if self.q == math.inf:
                units = units * (np.arange(units.shape[1]) == np.abs(units).argmax(axis=1)[:, None])
            ray = units if self.q == math.inf else np.sign(units) * np.abs(units) ** (self.q - 1)
            return np.asarray(origin.start - np.exp(np.minimum(places, LARGEST_LEVEL))[:, None] * ray)
        steps = np.exp(np.minimum(places, KNOTS[-2]))[:, None]
        if not isinstance(self.term, Divergence):
            return project_rows(self.domain, origin.start - steps * self.domain.reach(origin.start) * units)
        tilts = []
        for part, prior in zip(self.domain.split(units), self.domain.split(origin.prior), strict=True):
            part = np.where(prior > 0, part, math.inf)
            weights = prior * np.exp(-steps * np.where(prior > 0, part - part.min(axis=1, keepdims=True), 0.0))
            tilts.append(weights / weights.sum(axis=1, keepdims=True))
        return np.concatenate(tilts, axis=1)

    def _knots(self, rows: Indices, places: Array) -> Knots:
        origin, sizes = self.members.origin, self.sizes[rows, None]
        if self.free:
            level = np.exp(places.astype(np.longdouble))
            at_start = self.base[rows] - self.totals[rows] @ origin.start
            return Knots(level, at_start[:, None] + np.where(sizes > 0, level * sizes, 0.0), sizes + 0 * np.sign(level))
        each = np.repeat(rows, places.shape[1])
        points = self.points(each, places.ravel())
        level = self.term.at(points, origin).reshape(places.shape)
        regret = (self.base[each] - (self.totals[each] * points).sum(axis=1)).reshape(places.shape)
        if isinstance(self.term, Divergence):
            slope, farthest = sizes * np.exp(-places), self.term.farthest(origin)
        else:
            farthest = self.domain.reach(origin.start)
            slope = np.where(places > -math.inf, sizes * np.exp(-places) * level / (farthest or 1.0), math.inf)
        # The last knot stands for all the comparators beyond the best one.
        end, best = places == math.inf, (self.base[rows] - self.domain.least(self.totals[rows]))[:, None]
        return Knots(
            np.where(end, np.maximum(farthest, level), level), np.where(end, best, regret), np.where(end, 0.0, slope)
        )

    def _bounds(self, rows: Indices, level: Any) -> Any:
        """The formula at some levels, or its enclosure between them."""
        formula, values = self.members.formula, self.members.data((rows, None)) | {self.term.key: level}
        if isinstance(level, Enclosure):
            return formula.enclose(values)
        if "best" in values:
            values["best"] = values["best"].value.low
        bounds = formula(values, None if any(map(is_wide, values.values())) else FLOATS) + 0 * np.sign(level)
        again = ~np.isfinite(bounds) & (level < 1e300)
        if 0 < again.sum() <= MAX_WIDE:
            with_overflow = {name: np.broadcast_to(value, level.shape)[again] for name, value in values.items()}
            bounds[again] = formula(with_overflow)
        return bounds

    def _ceilings(self, rows: Indices, knots: Knots, bounds: Array) -> Array:
        """The most that the regret can exceed the bound by, between each knot and the next."""
        low, high = knots.level[:, :-1], knots.level[:, 1:]
        between = self._bounds(rows, Enclosure(Span(np.minimum(low, high), np.maximum(low, high)), ONE))
        at_knots = self._bounds(rows, Enclosure(Span.exactly(knots.level))).value.low  # `bounds` may have overflowed
        excess, width = knots.regret - at_knots, np.maximum(high - low, 0.0)
        # Slopes that differ by rounding alone are equal, or no equality could hold on the free domain.
        rising = knots.slope[:, :-1] * (1 - EPSILON * (rows[:, None] + 64)) - between.slope.low
        falling = between.slope.high - knots.slope[:, 1:]
        from_below = excess[:, :-1] + np.where(rising <= 0, 0.0, rising * width)
        from_above = np.where(high < math.inf, excess[:, 1:] + np.where(falling <= 0, 0.0, falling * width), math.nan)
        ceilings = np.fmin(np.fmin(from_below, from_above), knots.regret[:, 1:] - between.value.low)
        # Where a prior is 0 the divergence is infinite, and so may the bound be.
        return np.where((low == math.inf) & (bounds[:, :-1] == math.inf), -math.inf, ceilings)

    @np.errstate(all="ignore")
    def search(self) -> tuple[list[Array], Indices]:
        """The worst comparators found, and the rows that are not shown to hold."""
        rounds, certify = self.members.rounds, self.members.certify
        checked = np.arange(rounds)[self.members.rows]
        self.excess, self.places = np.full(rounds, -math.inf), np.full(rounds, -math.inf)  # each row's worst so far
        self.open, self.broken, self.has_the_worst = np.zeros(rounds, bool), False, certify
        if not certify:
            self.open[checked] = True
            checked = np.unique(np.geomspace(checked[0] + 1, rounds, 24).round().astype(int)) - 1
        for rows in np.array_split(checked, checked.size * self.totals.shape[1] * PARTS // NUMBERS_AT_ONCE + 1):
            places, cuts = np.tile(self.knots, (rows.size, 1)), MAX_CUTS if certify else 4
            most, crowded = MAX_PIECES + 16 * rows.size, False
            while rows.size:
                crowded |= rows.size > most
                rows, places = self._refine(rows, places, cuts > 0, crowded)
                cuts -= 1
        worst = np.unique([self.excess.argmax(), rounds - 1])
        return list(self.points(worst, np.array([self._witness(row) for row in worst]))), np.flatnonzero(self.open)

    def _refine(self, rows: Indices, places: Array, may_cut: bool, crowded: bool) -> tuple[Indices, Array]:
        """Takes a row of knots for each piece, and gives the smaller pieces that need a closer look."""
        knots = self._knots(rows, places)
        bounds = self._bounds(rows, knots.level)
        # A comparator at which the bound is not a number must be shown.
        excess = np.where(np.isnan(bounds), math.inf, knots.regret - bounds).astype(float)
        excess = np.where((places <= LARGEST_LEVEL) & ~np.isnan(excess), excess, -math.inf)
        np.maximum.at(self.excess, rows, excess.max(axis=1))
        leads = excess == self.excess[rows, None]
        leads &= leads.cumsum(axis=1) == 1
        self.places[rows[leads.any(axis=1)]] = places[leads]
        low, high = places[:, :-1], places[:, 1:]
        cut = (high - low < math.inf) & (high - low > 1e-12) & may_cut
        if crowded or not self.members.certify:
            cut &= leads[:, :-1] | leads[:, 1:]
        if self.members.certify:
            undecided, promising = self._assess(rows, knots, bounds)
            cut &= (promising & (high <= LARGEST_LEVEL)) | (undecided & (not self.broken))
            self.has_the_worst &= not (promising & ~cut).any()
            self.open[rows[(undecided & ~cut).any(axis=1)]] = True
        return rows[np.nonzero(cut)[0]], np.linspace(low[cut], high[cut], PARTS + 1, axis=1)

    def _assess(self, rows: Indices, knots: Knots, bounds: Array) -> tuple[Mask, Mask]:
        """Which pieces may hold a violation, and which a worse comparator than any so far."""
        ceilings, t = self._ceilings(rows, knots, bounds), rows[:, None] + 1
        regrets, bounds = knots.regret[:, :-1], bounds[:, :-1]
        sizes = size_of(bounds) + np.abs(regrets - self.base[rows, None])
        slack = self.members.slack((rows, None), sizes)
        # Once a knot itself fails to hold, no amount of cutting will certify the bound.
        self.broken |= bool((self.members.grade(-math.inf, regrets - bounds, slack, bounds, t) != HOLDS).any())
        # The last round's worst comparator is wanted too.
        to_beat = np.where(t == self.members.rounds, self.excess[-1], self.excess.max())
        undecided = self.members.grade(-math.inf, ceilings, slack, bounds, t) != HOLDS
        return undecided, ~(ceilings <= to_beat + slack + 1e-10 * sizes)

    def _witness(self, row: int) -> float:
        """If the excess grows without end, a comparator of modest size shows the violation best."""
        if not (self.free and self.places[row] >= min(LARGEST_LEVEL, self.knots[-2]) and self.excess[row] > 0):
            return float(self.places[row])
        rows, places = np.array([row]), math.log(10) * np.arange(LARGEST_LEVEL // 2.4)[None]
        knots = self._knots(rows, places)
        ratios = (knots.regret / np.abs(self._bounds(rows, knots.level)))[0]
        clear = ratios > (1 + min(ratios[-1], 2)) / 2
        return float(places[0, clear.argmax()] if ratios[-1] > 1 else self.places[row])
