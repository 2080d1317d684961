"""Checks a formula in any terms of u, by branch and bound over the values z that they and the loss can take.

A box of z is cleared when interval arithmetic and the known planes show that loss + bound is too large in it for a
violation. Each step looks for a comparator in the worst box, which gives a new plane, and halves the worst boxes.
"""

import math
from collections.abc import Sequence

import numpy as np

from ..comparators import Domain
from ..comparators.linear import is_linear
from ..kernels import Array, Indices, Mask, Numbers
from .arithmetic import Enclosure, Span
from .ledger import size_of
from .members import Members
from .planes import SUMS, Planes
from .terms import TERMS, Distance, Norm
from .verdicts import HOLDS, VIOLATED

MAX_STEPS = 400
STEPS_ONCE_DECIDED = 30  # they only improve the comparator that is named
PATIENCE = 25  # steps in which the doubt must shrink by a tenth
MAX_NUMBERS = 2 * 10**7  # in the tangents that are kept
MAX_WORK = 10**8  # boxes · planes, over all the steps
CUT_AT_ONCE = 32


class Boxes:
    """The boxes that are still open. Each has a `place` in the rows of the game, and a `low` and a `high` corner."""

    def __init__(self, members: Members, rows: Indices) -> None:
        self.members, self.rows = members, rows
        self.formula, domain, ledger = members.formula, members.against, members.ledger
        self.terms = list(dict.fromkeys([TERMS["loss(u)"], *self.formula.in_u]))
        bounded = domain.is_bounded or any(isinstance(term, Norm) for term in self.terms)
        self.convex = isinstance(domain, Domain) and is_linear(domain) and bounded and members.game.convex_loss
        self.convex &= all(isinstance(term, Distance) or term.name in SUMS for term in self.terms)
        self.planes = Planes(members, self.terms, rows)
        self.own, self.place = ledger.loss[rows], np.arange(len(rows))
        self.low, self.high = np.zeros((len(rows), len(self.terms))), np.full((len(rows), len(self.terms)), math.inf)
        # An oracle that counts a penalty says nothing of the loss alone.
        blind = members.claim.has_no_best or members.ledger.best(domain, members.rounds).member.penalty
        self.low[:, 0] = -math.inf if blind or domain.is_penalised else members.least.low[rows]
        sizes = ledger.block.losses
        if self.convex:
            self.planes.start()
            sizes = ledger.gradients(members.family) * self.planes.reach
            for k, term in enumerate(self.terms):
                self.high[:, k] = term.farthest(members.origin) if isinstance(term, Distance) else math.inf
        if self.convex and members.tangents and domain.is_bounded:
            most = ledger.tangent_offset() - members.vectors.least(-ledger.gradient_totals(members.family))
            self.high[:, 0] = most[rows]
        # How much of each term is a lot.
        loss = (float(size_of(sizes).max()) or 1.0) * np.sqrt(rows + 1)
        scales: dict[str, Numbers] = {"loss(u)": loss, "V(u)": loss * loss, "kl(u)": 1.0}
        self.scales = np.column_stack(np.broadcast_arrays(*(scales.get(z.name, self.planes.reach) for z in self.terms)))

    @np.errstate(all="ignore")
    def search(self, open_rows: Indices, starts: Sequence[Array]) -> Indices:
        """Has the worst comparator that it meets judged, and returns the open rows that it can't show to hold."""
        for point in starts if self.convex else ():
            self.planes.visit(point)
        steps = min(MAX_STEPS, MAX_NUMBERS // (2 * len(self.rows) * self.members.game.dimension))
        must_hold, doubts, work = np.isin(self.rows, open_rows), [], 0
        while True:
            undecided, doubt = self._keep_the_open_ones(must_hold)
            doubts.append(doubt)
            steps = (steps if undecided.size else min(steps, STEPS_ONCE_DECIDED)) - 1
            work += self.place.size * len(self.planes.weights)
            stuck = len(doubts) > PATIENCE and doubt > 0.9 * doubts[-PATIENCE]
            if steps < 0 or work > MAX_WORK or stuck or not self.place.size:
                return self.rows[np.unique(undecided)]
            if self.convex:
                self._try_a_comparator()
            self._cut()

    def _keep_the_open_ones(self, must_hold: Mask) -> tuple[Indices, float]:
        """Puts the worst first. Gives the places that may hold a violation, and how much doubt is left in all."""
        found, rows, unit = self.members.found, self.rows[self.place], self.scales[self.place, 0]
        self._tighten()
        floors, bounds = self._floors()
        ceilings = self.own[self.place] - floors
        slack = self.members.slack(rows, size_of(self.low[:, 0]) + size_of(bounds))
        undecided = must_hold[self.place] & (self.members.grade(-math.inf, ceilings, slack, bounds, rows + 1) != HOLDS)
        undecided &= found.grade < VIOLATED
        is_open = undecided | (ceilings > found.excess + slack + 1e-7 * unit)
        doubts = np.zeros(len(self.rows))
        np.maximum.at(doubts, self.place, np.log1p(np.clip((ceilings - found.excess) / unit, 0.0, 1e9)))
        order = np.lexsort((-ceilings, ~undecided, ~is_open))[: is_open.sum()]
        places, self.place, self.low, self.high = self.place, self.place[order], self.low[order], self.high[order]
        return places[undecided], float(doubts.sum())

    def _tighten(self) -> None:
        """Raises each low corner as far as any one plane allows."""
        weights, levels = self.planes.weights.T, self.planes.levels[self.place]
        most = [np.where(weights[k] > 0, self.high[:, k, None] * weights[k], 0.0) for k in range(len(weights))]
        for k, weight in enumerate(weights):
            least = np.where(weight > 0, (levels - sum(most[:k] + most[k + 1 :])) / weight, -math.inf)
            self.low[:, k] = np.fmax(self.low[:, k], np.fmax.reduce(least, axis=1, initial=-math.inf))

    def _bound_up_to(self, high: Array) -> Enclosure:
        rows, axes = self.rows[self.place], np.eye(len(self.terms))
        shift = np.outer(self.members.ledger.shift_a_round * (rows + 1.0), axes[0])
        ranges = zip(self.terms, (self.low + shift).T, (np.maximum(high, self.low) + shift).T, axes, strict=True)
        values = {term.key: Enclosure(Span(a, b), Span.exactly(axis[:, None])) for term, a, b, axis in ranges}
        return self.formula.enclose(self.members.data(rows) | values)

    def _floors(self) -> tuple[Array, Array]:
        """A lower bound on loss + bound in each box, and the bound at its low corner."""
        low, width, weights = self.low, self.high - self.low, self.planes.weights
        corner, over = self._bound_up_to(low).value.low, self._bound_up_to(self.high)
        assert over.slope is not None
        slopes = over.slope.low.T + np.eye(len(self.terms))[0] + np.zeros(low.shape)
        # From the corner it rises at least at these slopes. A plane, scaled to stand in for the loss, may show more.
        rise = np.where(slopes >= 0, 0.0, slopes * width).sum(axis=1)
        factors = np.where((weights[:, 0] > 0) & (slopes[:, :1] >= 0), slopes[:, :1] / weights[:, 0], math.nan)
        rises = factors * (self.planes.levels[self.place] - low @ weights.T)
        for k in range(1, len(self.terms)):
            left = slopes[:, k, None] - factors * weights[:, k]
            rises += np.where(left >= 0, 0.0, left * width[:, k, None])
        rise = np.fmax(rise, np.fmax.reduce(rises, axis=1, initial=-math.inf))
        floors = np.fmax(np.fmax(over.value.low, corner + rise) + low[:, 0], -math.inf)
        is_empty = (width < -1e-9 * self.scales[self.place]).any(axis=1)
        return np.where(is_empty, math.inf, floors), corner

    def _middles(self, count: int) -> tuple[Array, Array]:
        """Where to halve the first boxes, and how wide they are. An endless one is cut at a step that grows."""
        low, high, scales = self.low[:count], self.high[:count], self.scales[self.place[:count]]
        usual = np.outer(self.own[self.place[:count]], np.eye(len(self.terms))[0])
        near = np.where(low > -math.inf, low, np.minimum(high, usual))
        step = scales + np.abs(near - usual)
        middles = np.where(low > -math.inf, np.minimum((low + high) / 2, low + step), near - step)
        return middles, np.minimum((high - low) / step, 2 + scales / step)

    def _try_a_comparator(self) -> None:
        (target,), place = self._middles(1)[0], int(self.place[0])
        target[0] = self.low[0, 0] if self.low[0, 0] > -math.inf else target[0]
        if (point := self.planes.separate(place, target, self.scales[place])) is not None:
            self.planes.visit(point)
            if self.members.excess(member := self.members.at(point)) > self.members.found.excess:
                self.members.judge(member)

    def _cut(self) -> None:
        """Halves the worst boxes, each across its widest term."""
        count = min(len(self.place), max(CUT_AT_ONCE, len(self.rows)))
        middles, widths = self._middles(count)
        if "loss(u)" not in self.formula.variables:
            widths[:, 0] = -1.0
        across = np.arange(len(self.terms)) == np.nan_to_num(widths, nan=-1.0).argmax(axis=1)[:, None]
        upper_low, upper_high = np.where(across, middles, self.low[:count]), self.high[:count].copy()
        self.high[:count] = np.where(across, middles, upper_high)
        self.place = np.concatenate([self.place, self.place[:count]])
        self.low, self.high = np.vstack([self.low, upper_low]), np.vstack([self.high, upper_high])
