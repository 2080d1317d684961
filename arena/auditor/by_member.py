"""Checks a bound in u, for every comparator."""

import numpy as np

from ..kernels import Array
from .branching import Boxes
from .checks import UNDECIDED
from .frontier import Frontier
from .local_search import look_for_the_worst, try_members
from .members import Members
from .verdicts import VIOLATED

NO_CERTIFICATE = (
    "no violation was found, but a function that reads the comparator can't be checked for every member of this "
    "class: write it as a formula in u"
)


class ComparatorsCheck(Members):
    """For a function that reads u, and for a formula in u against any class but the experts."""

    def look(self) -> None:
        if self.listed or self.formula.functions:
            try_members(self, NO_CERTIFICATE)
        else:
            self._search()
        if self.curve_rounds is not None:  # only a function is plotted, since nothing shows before play that it reads u
            best, ledger, rows = self.claim.leader(self.ledger), self.ledger.unshifted, self.curve_rows()
            bounds = self.formula({term.key: term(ledger.block, best) for term in self.formula.functions})
            self.plot(rows, (ledger.loss - best.losses.cumsum())[rows], bounds[rows] + best.penalty)

    def _search(self) -> None:
        open_rows = np.arange(self.rounds)[self.rows]
        starts: list[Array] = []
        # Under a convex loss the regret is at most the regret along the tangents, so the frontier clears rounds too.
        if frontier := Frontier.of(self):
            starts, open_rows = frontier.search()
            for point in starts:
                self.judge(self.at(point))
        # The frontier has the worst comparator, unless the losses are curved or the bound falls as its measure grows.
        self.has_the_worst = bool(frontier and self.tangents and frontier.has_the_worst)
        violated = self.finding is not None and self.finding.grade == VIOLATED
        will_do = frontier and self.tangents and (not self.certify or (violated and frontier.free))
        if not (will_do or (self.has_the_worst and (violated or not open_rows.size))):
            starts = look_for_the_worst(self, starts)
            if self.certify:
                open_rows = Boxes(self, np.union1d(open_rows, [self.found.round - 1])).search(open_rows, starts)
        if open_rows.size:
            self.note_doubt(UNDECIDED)
