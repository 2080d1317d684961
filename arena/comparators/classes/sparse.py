"""Convex combinations of a few experts."""

import heapq
import itertools
import math
from collections.abc import Callable

import attrs
import numpy as np

from ...forms import is_exactly
from ...kernels import Array
from ...losses import Linear
from ..base import Best, as_count
from ..game_like import GameLike
from ..linear import LinearClass
from ..nets.linear import mixes_net, subsets
from ..nets.net import Net
from ..rounding import EFFORT, GAP, certified, settled, straddles
from ..solvers.bracket import minimise
from ..solvers.cuts import Objective
from ..solvers.hull import gram_of_errors, nearest_on_supports
from .domains import Simplex

MAX_LISTED = 2 * 10**7  # supports · s²
MAX_BRANCHES = 1000
MAX_WORK = 3 * 10**6  # branches · rounds

Relaxation = Callable[[list[int], float], tuple[Array, float, float]]


@attrs.frozen(slots=False)
class Sparse(LinearClass):
    """Convex combinations with at most `s` weights above 0."""

    mixes_experts = on_simplices = True

    s: int = attrs.field(default=2, converter=as_count)

    def least(self, totals: Array) -> Array:
        return Simplex().least(totals)

    def lowest(self, direction: Array) -> Array:
        return Simplex().lowest(direction)

    def project(self, point: Array, out: Array) -> None:
        """Sets `out` to the nearest mix of the s largest entries."""
        out[:] = point
        out[np.argsort(point)[: -self.s]] = point.min() - 2
        Simplex().project(out, out)

    def predictions(self, game: GameLike, point: Array, x: Array) -> Array:
        return Simplex(family=self.family).predictions(game, point, x)

    def name(self, point: Array) -> str:
        used = np.flatnonzero(point)
        if not 1 < len(used) <= 6:
            return Simplex().name(point)
        return " + ".join(f"{point[k]:.4g} · expert {k + 1}" for k in used)

    def best(self, game: GameLike, x: Array, y: Array, threshold: float | None = None) -> Best:
        size = self.size(game)
        is_plain = is_exactly(self, Sparse)
        if is_plain and (self.s >= size or is_exactly(game.loss, Linear)):
            return Simplex(family=self.family).best(game, x, y, threshold)
        if is_plain and (gram := gram_of_errors(self, game, x, y)) is not None:
            point, lower = self._by_gram(gram, len(y), threshold)
        else:
            objective = Objective.of_mixes(self, game, x, y)

            def relax(support: list[int], cutoff: float) -> tuple[Array, float, float]:
                point, part = np.zeros(size), objective.restricted(support)
                point[support], lower = minimise(part, Simplex(), threshold, cutoff)
                return point, lower, part.value(point[support])

            s, budget = min(self.s, size), min(MAX_BRANCHES, MAX_WORK // y.size)
            # A branch on all the experts takes about as long as `size` supports do.
            point, lower = _branch(relax, size, s, budget, threshold, patience=math.comb(size, s) // size + 8)
        return certified(self.member(game, point, x, y), lower if is_plain and game.convex_loss else -math.inf)

    def _by_gram(self, gram: Array, rounds: int, threshold: float | None) -> tuple[Array, float]:
        if math.comb(size := len(gram), self.s) * self.s**2 <= MAX_LISTED:
            return nearest_on_supports(gram, subsets(size, self.s), rounds)

        def relax(support: list[int], cutoff: float) -> tuple[Array, float, float]:
            point, lower = nearest_on_supports(gram, np.array([support]), rounds)
            return point, lower, float(point @ gram @ point)

        return _branch(relax, size, self.s, min(20 * MAX_BRANCHES, 10**8 // size**2), threshold)

    def net(self, game: GameLike, radius: float) -> Net:
        return mixes_net(game, self.family, self.s, radius)

    def sample(self, game: GameLike, x: Array, rng: np.random.Generator) -> Array:
        point = np.zeros(self.size(game))
        used = rng.permutation(point.size)[: self.s]
        point[used] = rng.dirichlet(np.ones(used.size))
        return self.predictions(game, point, x)


def _branch(
    relax: Relaxation, size: int, s: int, budget: float, threshold: float | None, patience: float = math.inf
) -> tuple[Array, float]:
    """Branch and bound. A branch holds the supports that include `kept` and avoid `dropped`.

    `relax` gives the best mix of some experts, however many it uses, a lower bound, and its loss. It may give up
    once the bound passes the loss of the best member so far. After `patience` branches, every support is tried.
    """
    best, upper, closed = np.eye(1, size)[0], math.inf, math.inf
    branches: list[tuple[float, int, list[int], list[int]]] = [(-math.inf, 0, [], [])]
    for solved in itertools.count():
        lower = min(closed, branches[0][0]) if branches else closed
        spent = solved >= max(budget, 2) * (EFFORT if straddles(lower, upper, threshold) else 1)
        if not branches or spent or (solved > 1 and settled(branches[0][0], upper, threshold, GAP)):
            break
        if solved == patience:
            branches, budget = [(lower, 0, support, []) for support in subsets(size, s).tolist()], math.inf
        inherited, _, kept, dropped = heapq.heappop(branches)
        point, bound, loss = relax(sorted(kept if len(kept) == s else set(range(size)) - set(dropped)), upper)
        bound = max(bound, inherited)
        if np.count_nonzero(point) <= s:
            closed = min(closed, bound)
            if loss < upper:
                best, upper = point, loss
            continue
        # A support either lacks one of the heaviest experts or is just those. The last is tried first.
        heaviest = [int(k) for k in np.argsort(-point) if k not in kept][: s - len(kept)]
        heapq.heappush(branches, (bound, -s, kept + heaviest, dropped))
        for i, k in enumerate(heaviest):
            heapq.heappush(branches, (bound, -len(kept) - i, kept + heaviest[:i], [*dropped, k]))
    return best, lower
