"""The best function of smoothness at most 1, in any dimension and for any loss, as the prices of a flow.

Each distinct x is a node, whose price is the function's value there. An arc between two nodes costs the most by which
their values may differ. Arcs from a node to the root spell out its loss as a broken line: one for each corner, which
costs the corner's place and carries the rise in slope. Any flows between the nodes give a lower bound.
"""

import math
from collections.abc import Callable, Iterator

import attrs
import numpy as np
from scipy.spatial import KDTree

from ...kernels import Array, Indices
from ...kernels.choice import ahead
from ...losses import Loss
from ..game_like import GameLike
from ..rounding import EFFORT, EPS, GAP, settled, straddles, sum_below, typical
from .cones import Cones
from .lines import Lines, has_formula, has_kink, kink_slopes
from .network import HEAD, LESS, MORE, TAIL, circulate

MAX_POINTS = 2**15  # with more distinct x than this, they are rounded to a grid of half as many
MAX_SCAN = 2**33  # the same, if points² · d is over this
MAX_PASSES = 100
MAX_WORK = 15 * 10**8  # arcs and nodes visited, after which no pass begins unless a threshold is at stake
_OFFSETS = np.array([-1e30, -64, -16, -4, -2, -1, 0, 1, 2, 4, 16, 64, 1e30])[:, None]


def fit_by_flows(
    game: GameLike, x: Array, y: Array, constant: float, exponent: float, threshold: float | None
) -> tuple[Array, float]:
    """The best function's values at x, and a lower bound on its loss."""
    points, nodes = np.unique(x, axis=0, return_inverse=True)
    rounded = len(points) > MAX_POINTS or len(points) ** 2 * game.dimension > MAX_SCAN
    if rounded:
        cells = int((MAX_POINTS // 2) ** (1 / game.dimension))
        points, nodes = np.unique((np.minimum(x * cells // 1, cells - 1) + 0.5) / cells, axis=0, return_inverse=True)
    nodes = nodes.ravel()
    strays = constant * np.abs(x - points[nodes]).max(axis=1) ** exponent
    # A built-in loss is least within the range of the outcomes.
    low, high = (float(y.min()), float(y.max())) if has_formula(game.loss) else (game.low, game.high)
    centre, cones = float(np.median(y)), Cones(points, constant, exponent)
    rounds = _Rounds(game.loss, y, nodes, len(points), centre, low - centre, high - centre)
    with ahead(0.0 if has_kink(game.loss) else 1e-2 * len(points)):  # a curved loss takes many passes
        values, lower, lines = _Network(rounds, cones).solve(threshold)
    lower = sum_below(lower, -(np.abs(lines.slopes) + lines.errors) * np.minimum(strays, high - low))
    return centre + (cones.extend(values, x) if rounded else values[nodes]), lower


@attrs.frozen(eq=False)
class _Corners:
    """Broken lines, in order: at `places`, the slope of these nodes' losses rises from `before` to `after`."""

    nodes: Indices
    places: Array
    before: Array
    after: Array
    share: Callable[[Array], Lines]  # lines for the rounds, whose slopes add up to those given for the nodes


@attrs.frozen(eq=False)
class _Rounds:
    """Values are measured from the centre, and lie in [low, high]."""

    loss: Loss
    y: Array
    nodes: Indices
    size: int
    centre: float
    low: float
    high: float

    def by_node(self, terms: Array) -> Array:
        return np.asarray(np.bincount(self.nodes, terms, self.size), float)

    def total(self, values: Array) -> float:
        return float(self.loss.values(self.centre + values[self.nodes], self.y).sum())

    def kinks(self) -> _Corners:
        (least, most), order = kink_slopes(self.loss), np.lexsort((self.y, self.nodes))
        nodes, counts = self.nodes[order], np.bincount(self.nodes)
        passed = np.arange(len(nodes)) - (counts.cumsum() - counts)[nodes]
        before, after = (counts[nodes] * least + k * (most - least) for k in (passed, passed + 1))

        def share(slopes: Array) -> Lines:
            shares = np.empty(len(order))
            shares[order] = least + slopes[nodes] - before
            return Lines.with_slopes(self.loss, shares, self.y - self.centre)

        return _Corners(nodes, self.y[order] - self.centre, before, after, share)

    def tangents(self, values: Array, widths: Array) -> _Corners:
        """Tangents that crowd round these values."""
        margin = 1e-9 * (self.high - self.low) * self.loss.may_be_infinite  # such a loss has no tangent at an end
        places = np.clip(values + widths * _OFFSETS, self.low + margin, self.high - margin)

        def lines() -> Iterator[Lines]:
            return (Lines.tangents(self.loss, self.centre + row[self.nodes], self.y, self.centre) for row in places)

        sums = np.array([[self.by_node(each.heights), self.by_node(each.slopes)] for each in lines()])
        heights, levels = sums[:, 0], np.maximum.accumulate(sums[:, 1])
        rises = np.maximum(np.diff(levels, axis=0), 1e-150)
        corners = np.clip(-np.diff(heights, axis=0) / rises, places[:-1], places[1:])

        def share(slopes: Array) -> Lines:
            passed = np.minimum.accumulate(np.clip((slopes - levels[:-1]) / rises, 0, 1))
            return Lines.mix(lines(), (row[self.nodes] for row in -np.diff(passed, axis=0, prepend=1, append=0)))

        nodes = np.arange(self.size).repeat(len(corners))
        return _Corners(nodes, corners.T.ravel(), levels[:-1].T.ravel(), levels[1:].T.ravel(), share)


class _Network:
    def __init__(self, rounds: _Rounds, cones: Cones) -> None:
        self.rounds, self.cones = rounds, cones
        self.pairs, self.costs, self.flows = np.empty((0, 2), np.int64), np.empty(0), np.empty(0)
        self.links = np.full(rounds.size, -1)  # among the pairs, or -1 for the root
        self.tolerance, self.work = 1e-13 * min(typical(rounds.y - rounds.centre), rounds.high - rounds.low), 0

    def solve(self, threshold: float | None) -> tuple[Array, float, Lines]:
        """Adds the pairs whose values are too far apart, and refines the broken lines, until the interval closes."""
        rounds, pairs = self.rounds, _neighbours(self.cones.points)
        anchors, widths = np.zeros(rounds.size), np.full(rounds.size, (rounds.high - rounds.low) / 8)
        corners = rounds.kinks() if has_kink(rounds.loss) else rounds.tangents(anchors, widths)
        best, lower, upper, gap = anchors, -math.inf, math.inf, GAP * max(rounds.size / 100, 1)
        for passes in range(MAX_PASSES):
            self._add(pairs)
            prices = np.clip(self._circulate(corners), rounds.low, rounds.high)
            values, pairs = self.cones.repair(prices, 4 * self.tolerance)
            loss, relaxed, (bound, found) = rounds.total(values), rounds.total(prices), self._bound(corners)
            if loss < upper:
                best, upper = values, loss
            if bound > lower or not passes:
                lower, lines = bound, found
            self.work += 100 * len(rounds.y) + rounds.size**2 * max(self.cones.points.shape[1] - 3, 0) // 8
            exact = has_kink(rounds.loss) or widths.max() <= 1e4 * self.tolerance
            spent = self.work >= MAX_WORK * (EFFORT if straddles(lower, upper, threshold) else 1)
            if (exact and not len(pairs)) or spent or settled(lower, upper, threshold, gap):
                break
            # New pairs are cheap and new corners dear, so the corners wait until they cause most of the gap.
            if not exact and (not len(pairs) or loss - relaxed <= relaxed - bound):
                anchors, widths = prices, np.maximum(widths / 4, np.abs(prices - anchors) / 16)
                corners = rounds.tangents(anchors, widths)
        return best, lower, lines

    def _add(self, pairs: Indices) -> None:
        costs = self.cones.between(pairs)
        binding = costs < self.rounds.high - self.rounds.low
        self.pairs, self.costs = np.vstack([self.pairs, pairs[binding]]), np.append(self.costs, costs[binding])
        self.flows = np.append(self.flows, np.zeros(binding.sum()))

    def _at_ends(self, terms: Array) -> tuple[Array, Array]:
        sums = np.array([np.bincount(self.pairs[:, end], terms, self.rounds.size) for end in (TAIL, HEAD)], float)
        return sums[0], sums[1]

    def _circulate(self, corners: _Corners) -> Array:
        rounds, each, (sent, received) = self.rounds, np.arange(self.rounds.size), self._at_ends(self.flows)
        # At the ends of the range the slope is free to fall or rise without limit.
        first, last = corners.nodes.searchsorted(each), corners.nodes.searchsorted(each, "right") - 1
        endless, nodes = np.full(len(each), math.inf), np.concatenate([each, corners.nodes, each])
        places = np.concatenate([np.full(len(each), rounds.low), corners.places, np.full(len(each), rounds.high)])
        before = np.concatenate([-endless, corners.before, corners.after[last]])
        after = np.concatenate([corners.before[first], corners.after, endless])
        slopes = np.clip((received - sent)[nodes], before, after)
        room = np.column_stack([after - slopes, slopes - before])
        room[room < 1e-13 * np.abs(slopes)[:, None]] = 0.0

        known, open_arcs = len(self.flows), np.flatnonzero(room[:, MORE])
        cheapest = open_arcs[np.unique(nodes[open_arcs], return_index=True)[1]]
        links = np.where(self.links < 0, known + cheapest, self.links)
        ends = np.vstack([self.pairs, np.column_stack([nodes, np.full(len(nodes), len(each))])])
        room = np.vstack([np.column_stack([np.full(known, math.inf), self.flows]), room])
        prices, work = circulate(ends, np.append(self.costs, places), room, links, self.tolerance, EFFORT * MAX_WORK)
        self.work += work
        self.flows, self.links = np.maximum(room[:known, LESS], 0.0), np.where(links < known, links, -1)
        return prices

    def _bound(self, corners: _Corners) -> tuple[float, Lines]:
        """What the flows leave of a node's slope is charged at the worse end of the range."""
        rounds, (sent, received) = self.rounds, self._at_ends(self.flows)
        lines = corners.share(received - sent)
        left = rounds.by_node(lines.slopes) + sent - received
        terms = np.bincount(rounds.nodes) + sum(self._at_ends(np.sign(self.flows))) + 8
        errors = terms * EPS * (rounds.by_node(np.abs(lines.slopes)) + sent + received) + rounds.by_node(lines.errors)
        worst = np.minimum(left * rounds.low, left * rounds.high)
        reach = max(-rounds.low, rounds.high)
        return sum_below(lines.heights, worst, -errors * reach, -self.flows * self.costs), lines


def _neighbours(points: Array) -> Indices:
    size, d = points.shape
    if d == 1:
        pairs = np.column_stack([np.arange(size - 1), np.arange(1, size)])
    else:
        nearest = KDTree(points).query(points, range(1, min(size, 9) + 1), eps=d - 2, p=math.inf)[1]
        pairs = np.column_stack([np.arange(size).repeat(nearest.shape[1]), nearest.ravel()])
    codes = np.union1d(pairs @ [size, 1], pairs @ [1, size])
    return np.column_stack(np.divmod(codes[codes % (size + 1) != 0], size))
