"""The worst play for a guarantee. A bound that is known before play is solved for, and the auditor judges any other.

Of two games that leave the learner in one state, and agree in all that the bound and the comparators' losses depend
on, only the one in which the learner has lost more matters.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

import attrs
import numpy as np

from arena.auditor import Auditor, class_of, formula_of, known_bound, reads_the_play
from arena.comparators import RKHS, Additive, ComparatorClass, Finite, Holder, LinearClass, Ridge, Simplex, Stepwise
from arena.comparators.classes.polytope import Vertices
from arena.forms import is_exactly
from arena.kernels import Array
from arena.rules import Fork, Guarantee, Transcript

from ._graph import Graph, NotStationary, Play
from ._moves import Branch, Moves, TooLarge, in_units

AUDIT_COST = 20  # in moves tried
# A member of these acts on x alone. In another class, such as `blocks`, the order of the rounds may matter.
TIMELESS = Finite | Vertices | LinearClass | Ridge | Holder | Additive | Stepwise | RKHS


@attrs.frozen
class Solver:
    """`fork` gives copies of the learner in round 1, and `prediction` is its first, if it has made it already."""

    moves: Moves
    fork: Callable[[], Fork]
    prediction: Any
    graphs: dict[ComparatorClass, Graph] = attrs.Factory(dict)  # several guarantees may share one

    def worst_play(self, guarantee: Guarantee, limit: int) -> Play:
        game, formula = self.moves.game, formula_of(guarantee)
        against, every_round = class_of(guarantee, game), guarantee.every_round or "t" in formula.variables
        # Whether it bounds the learner's total loss less a fixed comparator's, in every game.
        is_plain = (
            game.regret.is_external and not reads_the_play(guarantee) and (game.linear or not guarantee.linearised)
        )
        totals = self.moves.totals(against) if is_plain else None
        if totals is not None and formula.known_before_play:
            first = 1 if every_round else game.rounds
            bounds = [known_bound(guarantee, game, t) if t >= first else math.inf for t in range(1, game.rounds + 1)]
            return self._graph(against, totals, limit).worst_play(against, np.array(bounds, float))

        rows = self._summary(guarantee, totals) if is_plain and isinstance(against, TIMELESS) else None
        every_round &= rows is not None  # with no summary every game is kept, and its last audit covers all the rounds
        if rows is not None:
            self._check_size(in_units(rows)[0], every_round, limit)
        elif (AUDIT_COST + 1) * len(self.moves) ** min(game.rounds, 64) > limit:
            raise TooLarge(limit)
        games = Graph(self.moves, rows, limit).explore(self.fork(), self.prediction).costliest()
        plays = (self._audited(guarantee, each) for each in games if every_round or len(each) == game.rounds)
        return max(plays, key=lambda play: play.excess)

    def _graph(self, against: ComparatorClass, totals: Array, limit: int) -> Graph:
        def explored(stationary: bool) -> Graph:
            graph = Graph(self.moves, totals, limit, is_exactly(against, Finite, Simplex), stationary)
            return graph.explore(self.fork(), self.prediction)

        if against not in self.graphs:
            try:
                self.graphs[against] = explored(stationary=True)
            except NotStationary:
                self.graphs[against] = explored(stationary=False)
        return self.graphs[against]

    def _summary(self, guarantee: Guarantee, totals: Array | None) -> Array | None:
        """A row for each move, if a sum of such rows holds all that the guarantee needs of a game but its loss."""
        game, terms = self.moves.game, formula_of(guarantee).terms
        kinds = {term.fixed_by for term in terms}
        if game.hints and any(term.name == "norm(u)" for term in terms):  # a hint may move the first point
            return None
        if kinds <= {"totals"} and totals is not None:
            return totals
        return np.eye(len(self.moves)) if kinds <= ({"totals", "counts"} if game.linear else {"totals"}) else None

    def _check_size(self, rows: Array, every_round: bool, limit: int) -> None:
        """Counts the tries that the summaries alone call for, whatever the learner."""
        sums, tries = {(0,) * rows.shape[1]}, 0
        for left in reversed(range(self.moves.game.rounds)):
            tries += len(sums) * len(rows)
            sums = {tuple(after) for each in sums for after in np.array(each, object) + rows}
            audits = AUDIT_COST * len(sums)
            if tries + audits + len(sums) * left * len(rows) > limit:
                raise TooLarge(limit)
            tries += audits if every_round else 0

    def _audited(self, guarantee: Guarantee, rounds: Sequence[Branch]) -> Play:
        played, predictions, weights, losses = map(np.array, zip(*rounds, strict=True))
        moves, t = self.moves, len(played)
        rest = np.full(t, -1), np.zeros(t, np.int64), weights if weights.ndim == 2 else np.zeros((t, 0))
        transcript = Transcript(moves.game, moves.x[played], predictions, moves.y[played], losses, *rest)
        auditor = Auditor(moves.game, [guarantee], certify=False)
        auditor.add(transcript)
        excess = auditor.finish(transcript).audits[0].excess
        return Play(played, losses, -math.inf if excess is None or math.isnan(excess) else excess)
