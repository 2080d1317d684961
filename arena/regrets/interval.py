"""Interval regret, by branch and bound over blocks of first rounds and blocks of last rounds."""

import itertools
import math
from typing import ClassVar

import attrs
import numpy as np

from ..comparators import Free, Simplex
from ..comparators.linear import is_linear
from ..comparators.rounding import EPS
from ..errors import InputError
from ..forms import is_exactly
from ..kernels import Array, Indices
from ._listed import LISTED, Listed
from .base import Limit, Regret, Transcript, Witness, Worst

BRANCHES = 4
AT_ONCE = 2**14  # numbers, times BRANCHES²
EXACT_WORK, MOST_WORK = 5 * 10**6, 2 * 10**9  # numbers; past the first, only the verdict is worked on
SHORT = 24  # in a game of up to this many rounds, an oracle is asked about every interval


@attrs.frozen
class IntervalRegret(Regret):
    """Against one comparator, on any interval of rounds. The bound may depend on the interval's `length`."""

    terms: ClassVar[tuple[str, ...]] = ("length",)

    def __str__(self) -> str:
        return "interval"

    def worst(self, moves: Transcript, limit: Limit) -> Worst:
        game, against, rounds = moves.game, limit.against, len(moves)
        if isinstance(against, Free) and game.linear:
            raise InputError("interval regret needs a bounded class of comparators, such as against=ball")
        if not np.isfinite(moves.losses).all():
            t = int(np.isfinite(moves.losses).argmin())
            return Worst([_ask(moves, limit, t, t + 1)[0]], math.inf)
        vectors = is_linear(against) and against.is_bounded and game.convex_loss
        exact = is_exactly(against, *LISTED) or (vectors and game.linear)
        bounded = exact or vectors or game.loss.never_negative
        spans, ceiling, size = _Blocks(moves, limit, vectors).search() if bounded else ([], math.inf, 0.0)
        if exact:
            return Worst([_ask(moves, limit, *span)[0] for span in dict.fromkeys(spans)], ceiling, size)
        # That was only a bound on the regret, so the oracle has the last word.
        every = rounds <= SHORT and limit.certify
        edges = np.unique(np.linspace(0, rounds, rounds + 1 if every else 5 if limit.certify else 2).astype(int))
        spans += itertools.combinations(edges.tolist(), 2)
        asked = [_ask(moves, limit, *span) for span in dict.fromkeys(spans)]
        if every:
            tops = [top - limit.least(top, (w.last, w.last), (w.first, w.first)) for w, top in asked]
            if not ceiling + EPS * rounds * size <= np.max(tops):
                ceiling, size = float(np.max(tops)), 0.0
        return Worst(sorted((witness for witness, _ in asked), key=lambda each: -each.regret), ceiling, size)


def _ask(moves: Transcript, limit: Limit, start: int, stop: int) -> tuple[Witness, float]:
    """The oracle's best member on the rounds start:stop, and an upper bound on the regret there."""
    part = moves[start:stop]
    best = limit.against.best(moves.game, part.filled_x, part.y)
    where = f"in round {stop}" if len(part) == 1 else f"on rounds {start + 1} to {stop}"
    witness = Witness.playing(f"{best.member.name} {where}", best.member.predictions, moves, start + 1)
    return attrs.evolve(witness, penalty=best.member.penalty), float(part.losses.sum() - best.lower)


class _Blocks:
    """An interval is a pair of places start < stop in the running totals. A box is a block of each."""

    def __init__(self, moves: Transcript, limit: Limit, vectors: bool) -> None:
        self.limit, self.rounds = limit, len(moves)
        game = moves.game
        self.members = limit.against
        if is_exactly(limit.against, *LISTED):
            gaps = -Listed(self.members, moves).regrets
            # An expert's infinite loss only has to outweigh all that it ever gained.
            gaps = np.where(gaps == math.inf, 1 - np.minimum(gaps, 0).sum(axis=0), gaps)
            own, self.members = np.zeros(self.rounds), Simplex()
        elif not vectors:  # no comparator loses less than 0
            gaps, own, self.members = np.zeros((self.rounds, 1)), moves.losses, Simplex()
        else:
            gaps, own = moves.gradients_in(self.members), game.inner_products(moves.slopes, moves.predictions)
        self.own, self.totals = (np.insert(np.cumsum(rows, axis=0), 0, 0.0, axis=0) for rows in (own, gaps))
        self.scores, self.spans = np.full(4, -math.inf), [(0, self.rounds)] * 4
        self._edges: dict[int, tuple[Array, Array]] = {}

    def regret(self, start: Indices, stop: Indices) -> Array:
        gaps = self.totals.take(stop, axis=0) - self.totals.take(start, axis=0)
        return np.asarray(self.own[stop] - self.own[start] - self.members.least(np.asfortranarray(gaps)))

    def search(self) -> tuple[list[tuple[int, int]], float, float]:
        """The intervals that are best by each score, a ceiling on the excess, and the size of the totals."""
        ceiling, work, width = -math.inf, 0, self.totals.shape[1]
        left, right = np.indices((BRANCHES, BRANCHES)).reshape(2, -1)
        size = BRANCHES ** max(math.ceil(math.log(self.rounds + 1.5, BRANCHES)) - 2, 0)
        stack = [(size, *np.triu_indices(self.rounds // size + 1))]
        while stack:
            size, starts, stops = stack.pop()
            work += len(starts) * width
            if size == 1:
                ceiling = np.maximum(ceiling, self._try(starts, stops))
                continue
            self._try(starts * size, np.minimum(stops * size + size - 1, self.rounds))
            tops = self._ceilings(size, starts, stops)
            wanted = ~(tops <= self.scores[:, None]).all(axis=0)
            if work > EXACT_WORK:
                wanted &= ~(tops[1] < 0) & (self.scores[1] <= 1e-6 * abs(self.scores[0]))
                wanted &= self.limit.certify and work < MOST_WORK
            ceiling = np.max(tops[1, ~wanted], initial=ceiling)
            starts, stops = (
                (BRANCHES * blocks[wanted, None] + part).ravel() for blocks, part in ((starts, left), (stops, right))
            )
            size //= BRANCHES
            real = np.flatnonzero((starts <= stops) & (stops * size <= self.rounds))
            step = AT_ONCE * BRANCHES**2 // width + 1
            stack += [(size, starts[real[k : k + step]], stops[real[k : k + step]]) for k in range(0, len(real), step)]
        largest = max(np.abs(self.members.least(each)).max() for each in (self.totals, -self.totals))
        return self.spans, float(ceiling), float(largest + np.abs(self.own).max())

    def _try(self, starts: Indices, stops: Indices) -> float:
        """Keeps the best of these intervals, and returns a ceiling on their excess."""
        starts, stops = starts[starts < stops], stops[starts < stops]
        if not len(starts):
            return -math.inf
        regrets = self.regret(starts, stops)
        scores = np.vstack([regrets, self.limit.scores(regrets, self.limit.bound(regrets, stops, starts + 1))])
        for goal, place in enumerate(scores.argmax(axis=1)):
            if scores[goal, place] > self.scores[goal]:
                self.scores[goal], self.spans[goal] = scores[goal, place], (int(starts[place]), int(stops[place]))
        return float(np.max(regrets - self.limit.least(regrets, (stops, stops), (starts + 1, starts + 1))))

    def _ceilings(self, size: int, starts: Indices, stops: Indices) -> Array:
        """The regret of an interval is at most the sum of those of its parts: two ends, and what lies between."""
        if size not in self._edges:
            places = np.arange(self.rounds + 1)
            first, block = places - places % size, places[::size]
            to_end = self.regret(places, np.minimum(first + size - 1, self.rounds))
            self._edges[size] = (
                np.maximum.reduceat(to_end, block),
                np.maximum.reduceat(self.regret(first, places), block),
            )
        out, into = self._edges[size]
        ends = [(blocks * size, np.minimum(blocks * size + size - 1, self.rounds)) for blocks in (starts, stops)]
        regrets = out[starts] + self.regret(ends[0][1], ends[1][0]) + into[stops]
        bounds = self.limit.least(regrets, (np.maximum(ends[1][0], 1), ends[1][1]), (ends[0][0] + 1, ends[0][1] + 1))
        scores = self.limit.scores(np.maximum(regrets, 0.0), bounds)
        scores[0], scores[1:, ~(bounds > 0)] = regrets - bounds, math.inf
        return np.where(starts == stops, math.inf, np.vstack([regrets, scores]))
