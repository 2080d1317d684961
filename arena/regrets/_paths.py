"""Dynamic regret against paths in a convex set.

Paths come from a quick dynamic program and from a cone program. Neither is trusted. For any vectors z_t of norm at
most μ, with z_0 = z_T = 0, a path of length P has Σ⟨g_t, u_t⟩ ≥ Σ min_u ⟨g_t + z_(t-1) - z_t, u⟩ - μP. So the cone
program's duals give a line in P that lies above the regret, and the lines clear one range of P after another.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ..comparators import Simplex
from ..comparators.rounding import EPS
from ..forms import is_exactly
from ..kernels import Array, Indices, kernel
from .base import Limit, Transcript, Witness, Worst

STOPS = 16  # the points that the dynamic program moves among
MOST_SOLVES = 40
EXACT_WORK, MOST_WORK = 20_000, 10**6  # variables, over all solves; past the first, only the verdict is worked on
MOST_CELLS = 100_000
NAMED = 6  # legs of a path


def path_name(points: Array | Indices, name: Callable[[Any], str], length: float) -> str:
    starts = np.flatnonzero(
        np.append(True, (points[1:] != points[:-1]).reshape(len(points) - 1, points[0].size).any(1))
    )
    if len(starts) == 1:
        return f"the path that stays at {name(points[0])}"
    legs = "; ".join(f"{name(points[t])} from round {t + 1}" for t in starts[:NAMED])
    more = f"; and {len(starts) - NAMED:,} more" if len(starts) > NAMED else ""
    return f"the path of length {length:.6g}: {legs}{more}"


class Paths:
    def __init__(self, moves: Transcript, limit: Limit) -> None:
        self.moves, self.limit, self.game = moves, limit, moves.game
        self.domain, self.x = limit.against, moves.filled_x
        self.size = self.domain.size(self.game)
        self.features = self.domain.features(self.game, self.x)
        self.diameter = self.domain.diameter(self.size)
        self.tangents = [self._tangent(moves.predictions)]
        self.witnesses: list[Witness] = []
        self.lines: list[tuple[float, Array]] = []  # after round t, the regret is at most heights[t - 1] + price · P
        self.excess = -math.inf  # the largest among the witnesses

    def worst(self) -> Worst:
        heights, gradients = self.tangents[0]
        if not (np.isfinite(heights).all() and np.isfinite(gradients).all()):
            self._try(np.tile(self.domain.centre(self.size), (len(heights), 1)))
            return Worst(self.witnesses, math.inf)
        price = self._climb(gradients)
        ceiling = self._certify(price) if self.limit.certify else math.inf
        return Worst(sorted(self.witnesses, key=lambda each: (-each.last, -each.regret)), ceiling)

    def _predictions(self, path: Array) -> Array:
        return np.asarray(self.domain.predictions(self.game, path, self.x[: len(path)]))

    def _tangent(self, predictions: Array) -> tuple[Array, Array]:
        """In each round, every vector u loses at least height + ⟨gradient, u⟩."""
        game, y = self.game, self.moves.y
        losses, slopes = game.losses(predictions, y), game.slopes_at(predictions, y)
        heights = 0 * losses if game.linear else losses - game.inner_products(slopes, predictions)
        return heights, game.in_weights(slopes, self.features)

    def _figures(self, path: Array) -> tuple[Array, Array, Array]:
        """A path's regret, its length and its scores, after each of the claim's rounds."""
        t = self.limit.rounds
        regrets = np.cumsum(self.moves.losses - self.game.losses(self._predictions(path), self.moves.y))[t - 1]
        lengths = np.cumsum(np.linalg.norm(np.diff(path, axis=0, prepend=path[:1]), axis=1))[t - 1]
        return regrets, lengths, self.limit.scores(regrets, self.limit.bound(regrets, t, path=lengths))

    def _try(self, path: Array) -> None:
        _, lengths, scores = self._figures(path)
        self.excess = max(self.excess, scores[0].max())
        digits = 5 - math.floor(math.log10(self.diameter or 1.0))  # a name leaves out the solver's noise
        for place in {len(lengths) - 1, *scores.argmax(axis=1).tolist()}:
            part, length = path[: self.limit.rounds[place]], float(lengths[place])
            name = path_name(part.round(digits) + 0.0, self.domain.name, length)
            self.witnesses.append(Witness.playing(name, self._predictions(part), self.moves, path=length))

    def _climb(self, gradients: Array) -> float:
        """Raises the ratio of the regret to the bound, by pricing each step at that ratio times the bound's slope.

        It returns that slope, at the best path.
        """
        rounds, totals = len(gradients), np.insert(np.cumsum(gradients, axis=0), 0, 0.0, axis=0)
        still = np.tile(self.domain.lowest(totals[-1]), (rounds, 1))
        stops, rng = [still[0]], np.random.default_rng(0)
        for length in np.geomspace(rounds, 1, 2 * STOPS).astype(int):
            start = rng.integers(rounds - length + 1)
            stops.append(self.domain.lowest(totals[start + length] - totals[start]))
        points = np.array([*{each.tobytes(): each for each in stops}.values()][:STOPS])
        costs, distances = gradients @ points.T, np.linalg.norm(points[:, None] - points, axis=2)
        if self.limit.certify:  # the path with the largest regret of all
            self._try(np.array([self.domain.lowest(each) for each in gradients]))
        best = (-math.inf, 0.0, still)
        for start in (still, points[costs.argmin(axis=1)]):
            path, reached = start, -math.inf
            for _ in range(4):
                regrets, lengths, scores = self._figures(path)
                bounds = self.limit.bound(regrets[-1], rounds, path=lengths[-1] + np.array([0, self.diameter]))
                slope = float(np.nan_to_num(np.fmax((bounds[1] - bounds[0]) / (self.diameter or 1.0), 0.0), posinf=0))
                best = max(best, (scores[-1].max(), slope, path), key=lambda each: each[0])
                if not scores[-1, -1] > reached:
                    break
                reached, route = scores[-1, -1], np.zeros(rounds, np.int64)
                price = slope * (reached if 0 < reached < 1 else 1.0)
                _cheapest_route(costs, price * distances, np.zeros(costs.shape, np.int64), route)
                path = self._settled(points[route], totals, route)
        self._try(best[2])
        if best[2] is not still:
            self._try(still)
        return best[1]

    def _settled(self, path: Array, totals: Array, route: Indices) -> Array:
        """The path, or a better one that moves in the same rounds, each time to the best point until its next move."""
        edges = np.flatnonzero(np.diff(route, prepend=-1, append=-1))
        if len(edges) > 4 * STOPS:
            return path
        points = [self.domain.lowest(each) for each in np.diff(totals[edges], axis=0)]
        return max(path, np.repeat(points, np.diff(edges), axis=0), key=lambda each: self._figures(each)[2][-1].max())

    def _add_line(self, heights: Array, gradients: Array, duals: Array) -> None:
        """`duals` has a z for each round. Each prefix of the game takes its own last one as 0."""
        entering = gradients + np.insert(duals[:-1], 0, 0.0, axis=0)
        inner, final = (self.domain.least(each) for each in (entering - duals, entering))
        sizes = np.abs(heights) + np.abs(duals).sum(axis=1) * 2 * max(map(abs, self.domain.extent()))
        rounding = EPS * (np.arange(len(heights)) + self.size + 16) * np.cumsum(sizes)
        regrets = np.cumsum(self.moves.losses - heights - inner) + inner - final + rounding
        self.lines.append((float(np.linalg.norm(duals, axis=1).max()), regrets))

    def _add_cheap_lines(self, heights: Array, gradients: Array) -> None:
        """These z spread each block's gradients evenly over its rounds. They often spare a long game the solver."""
        rounds = len(gradients)
        for block in {1, *np.geomspace(1, rounds, 8).round().astype(int).tolist()}:
            starts = np.arange(0, rounds, block)
            sizes = np.diff(starts, append=rounds)
            means = np.repeat(np.add.reduceat(gradients, starts) / sizes[:, None], sizes, axis=0)
            duals = np.cumsum(gradients - means, axis=0)
            if is_exactly(self.domain, Simplex):  # where a constant changes nothing but the norm
                duals -= duals.mean(axis=1, keepdims=True)
            self._add_line(heights, gradients, duals)

    def _certify(self, price: float) -> float:
        """Cuts the lengths into cells, for each round, and solves where a cell's ceiling is highest."""
        self._add_cheap_lines(*self.tangents[0])
        t = self.limit.rounds
        low, high = np.zeros(len(t)), self.diameter * (t - 1.0)
        form, ceiling, work, level = self.domain.conic_form(self.size), -math.inf, 0, None
        scale = float(np.abs(self.tangents[0][1]).max()) * self.diameter
        for solves in range(MOST_SOLVES + 1):
            for _ in range(60):
                tops = self._ceilings(t, low, high)
                # A cell is done once it can't beat the best path, by more than the solver could tell.
                done = (tops <= self.excess) | ((tops <= self.excess + 1e-7 * scale) & ((tops < 0) | (self.excess > 0)))
                ceiling = np.max(tops[done], initial=ceiling)
                t, low, high, tops = t[~done], low[~done], high[~done], tops[~done]
                if not len(t):
                    return float(ceiling)
                # Cutting a cell helps only while its width, and not the lines, is what leaves it open.
                middle = (low + high) / 2
                centres = self._ceilings(t, middle, middle)
                wide = (tops - centres > (centres.max() - self.excess) / 4) & (tops > centres.max())
                if not wide.any() or len(t) > MOST_CELLS:
                    break
                t, low = np.append(t, t[wide]), np.append(low, middle[wide])
                high = np.append(np.where(wide, middle, high), high[wide])
            place = int(centres.argmax())
            rounds, level = int(t[place]), float(middle[place]) if solves else None
            work += rounds * self.size * len(self.tangents)
            decided = tops.max() < 0 or self.excess > 1e-7 * scale
            if form is None or solves == MOST_SOLVES or work > (EXACT_WORK if decided else MOST_WORK):
                break
            self._solve(form, rounds, 0.0 if solves else price, level)
        return float(np.max(tops, initial=ceiling))

    def _ceilings(self, t: Indices, low: Array, high: Array) -> Array:
        most = np.min([heights[t - 1] + price * high for price, heights in self.lines], axis=0)
        prices, heights = np.array([each[0] for each in self.lines]), np.array([each[1][t - 1] for each in self.lines])
        return np.asarray((heights - self.limit.least(most, (t, t), path=(low, high), price=prices[:, None])).min(0))

    def _solve(self, form: Any, rounds: int, price: float, level: float | None) -> None:
        from ._path_program import cheapest_path

        heights, gradients = (np.array(part) for part in zip(*self.tangents, strict=True))
        points, duals, shares = cheapest_path(form, heights[:, :rounds], gradients[:, :rounds], price, level)
        for t, point in enumerate(points):
            self.domain.project(point, point)
            if t and np.abs(point - points[t - 1]).max() < 1e-8 * self.diameter:  # the solver's noise
                point[:] = points[t - 1]
        later = len(self.moves) - rounds
        path, shares = np.pad(points, ((0, later), (0, 0)), "edge"), np.pad(shares, ((0, 0), (0, later)), "edge")
        self._try(path)
        mixed = (shares * heights).sum(axis=0), (shares[:, :, None] * gradients).sum(axis=0)
        self._add_line(*mixed, np.pad(duals, ((0, later + 1), (0, 0))))
        if not self.game.linear and all(np.isfinite(part).all() for part in self._tangent(self._predictions(path))):
            self.tangents.append(self._tangent(self._predictions(path)))


@kernel(seconds=lambda costs, fares, *_: 5e-6 * len(costs) * fares.size)
def _cheapest_route(costs: Array, fares: Array, came_from: Indices, route: Indices) -> None:
    """Viterbi's algorithm: in round t, stop k costs costs[t, k], and coming to it from stop j costs fares[k, j]."""
    rounds, stops = costs.shape
    spent, after = np.zeros(stops), np.zeros(stops)
    for t in range(rounds):
        for k in range(stops):
            least, source = spent[k], k
            for j in range(stops):
                if spent[j] + fares[k, j] < least:
                    least, source = spent[j] + fares[k, j], j
            after[k], came_from[t, k] = least + costs[t, k], source
        spent, after = after, spent
    stop = 0
    for k in range(stops):
        if spent[k] < spent[stop]:
            stop = k
    for t in range(rounds - 1, -1, -1):
        route[t] = stop
        stop = came_from[t, stop]
