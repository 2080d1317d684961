"""The external regret from running totals, block by block. It is for a finite class, or for linear losses."""

import functools
from collections.abc import Hashable
from typing import Any

import numpy as np

from ..comparators import Comparator, Penalty
from ..kernels import Array, Indices, Numbers
from ..rules import Transcript
from .checks import ALL, LAST, Check, Finding
from .claims import penalty_factor
from .formula import Values
from .guarantees import along_tangents, origin_of
from .ledger import at, size_of
from .terms import Distance, Origin, Reading, values_of


class TotalsCheck(Check):
    """For a bound that has u at most as a penalty. It is exact.

    A member has lost `offset`, plus its entry in `totals` or its product with them.
    """

    against: Any  # the class: finite, or of vectors

    @property
    def totals(self) -> Array:
        """Only the ledger holds them, so that the next block's take their place in the cache."""
        return self.ledger.totals(self.against, self.claim.tangents)[0]

    def look(self) -> None:
        ledger, claim = self.ledger, self.claim
        if self.formula.in_u and ledger.played == len(ledger.t):
            self.start(origin_of(self.guarantee, self.against, ledger.block))
        # Totals go on only if they are asked for in every block.
        _, self.offset = ledger.totals(self.against, claim.tangents)
        self.own = ledger.drawn_loss() if self.drawn else ledger.loss
        self.values, self.slack = self.read(), ledger.rounding(self.against, claim.tangents)
        if claim.every_round:
            self.judge(ALL)
        elif ledger.played == self.game.rounds:
            self.judge(LAST)
        if self.curve_rounds is not None:
            least = self._least(rows := self.curve_rows(), self.penalty)
            self.plot(rows, self.own[rows] - least, self.formula(self._values(rows, least)))

    def start(self, origin: Origin) -> None:
        (term,) = self.formula.in_u
        assert isinstance(term, Distance)
        self.penalty = term.as_penalty(penalty_factor(self.claim), origin)

    def read(self) -> Values:
        of_u = {term.key: np.float64(0) for term in self.formula.in_u}
        return values_of(self.formula.terms, self.ledger, self.claim.family) | of_u

    def _least(self, rows: slice | Indices, penalty: Penalty | None) -> Array:
        return self.ledger.least(self.against, self.claim.tangents, rows, penalty)

    def _least_roughly(self, rows: slice) -> tuple[Array, float]:
        if self.penalty is None:
            return self._least(rows, None), 0.0
        least, error = self.penalty.least_roughly(self.totals[rows], self.against)
        return least + at(self.offset, rows), error

    def _values(self, rows: slice | Indices, least: Array) -> Values:
        values = {name: at(value, rows) for name, value in self.values.items()}
        if "best" in self.formula.variables:
            values["best"] = self.ledger.unshift_total(self._least(rows, None) if self.penalty else least, rows)
        return values

    def judge(self, rows: slice) -> None:
        memo, shared = self.ledger.memo, (self.against, self.penalty, self.claim.tangents, rows.start)
        least, error = memo[shared] = memo.get(shared) or self._least_roughly(rows)
        values = self._values(rows, least)
        known = self.claim.known if rows == LAST or "t" not in self.formula.variables else None
        regrets, bounds = self.own[rows] - least, self.formula(values) if known is None else known
        if error and error > self.slack(0, 0.0) and not (regrets - bounds).max() < -2 * error:
            regrets = self.own[rows] - (least := self._least(rows, self.penalty))
        self.value, self.bound = float(regrets[-1]), float(at(bounds, -1))
        found = self.weigh(rows, least, regrets, bounds, values)
        if self.is_worse(found):
            self.note(self._with_its_member(found))

    def size_of_bound(self, rows: Any, lost: Array, bounds: Numbers) -> Numbers:
        """With a penalty, most of it may be there."""
        return np.abs(bounds) + np.abs(lost - at(self.offset, rows)) if self.penalty else bounds

    def _with_its_member(self, found: Finding) -> Finding:
        against, penalty, row = self.against, self.penalty, found.round - int(self.ledger.t[0])
        totals = self.totals[row]
        if against.is_listed:
            return self.named(found, int(totals.argmin()))
        point = penalty.minimiser(totals, against) if penalty else against.lowest(totals)
        lost = totals @ point
        regret = top = float(self.own[row] - at(self.offset, row) - lost)
        bound = found.bound + (penalty.value(point, against) if penalty else 0.0)
        slack = self.slack(row, size_of(lost) + size_of(bound))
        if found.excess > regret - bound + slack:  # the penalty's minimiser is inexact, and only a member can convict
            top, jitter = found.excess + bound, self.ledger.jitter(against, row)
            shown = self.grade(regret - bound, found.excess, slack, bound, found.round, jitter)
            found.grade = min(found.grade, int(shown))
        found.regret, found.bound = (regret, top), bound
        return self.named(found, point)

    def named(self, found: Finding, which: int | Array) -> Finding:
        found.comparator = self.against.name(which)
        found.witness = functools.partial(_member, self.against, which, self.guarantee.linearised)
        return found


def _member(against: Any, which: int | Array, linearised: bool, transcript: Transcript) -> Comparator:
    member: Comparator = against.member(transcript.game, which, transcript.filled_x, transcript.y)
    return along_tangents(member, transcript) if linearised else member


class ExpertsCheck(TotalsCheck):
    """For a formula in u against a finite class. Each figure has a row for each round and a column for each member."""

    def start(self, origin: Origin) -> None:
        size, terms = len(origin.start), self.formula.in_u
        self.fixed = {term.key: term.at_vertices(size, origin)[None] for term in terms if isinstance(term, Distance)}
        self.running = {term: dict[Hashable, Array]() for term in terms if term.key not in self.fixed}

    def read(self) -> Values:
        shared = values_of(self.formula.terms, self.ledger, self.claim.family)
        of_u = {term.key: term.read(_EachExpert(self, carried)) for term, carried in self.running.items()}
        return {name: at(value, (ALL, None)) for name, value in shared.items()} | of_u

    def lost(self, rows: slice) -> Array:
        return np.asarray(self.totals[rows] + at(self.offset, (rows, None)))

    def judge(self, rows: slice) -> None:
        lost, values = self.lost(rows), {name: at(value, rows) for name, value in self.values.items()} | self.fixed
        if "best" in self.formula.variables:
            values["best"] = self.ledger.unshift_total(lost.min(axis=1), rows)[:, None]
        regrets, bounds = self.own[rows, None] - lost, np.broadcast_to(self.formula(values), lost.shape)
        last = (regrets[-1] - bounds[-1]).argmax()
        self.value, self.bound = float(regrets[-1, last]), float(bounds[-1, last])
        found = self.weigh((rows, None), lost, regrets, bounds, values)
        self.note(self.named(found, found.place[1]))


class _EachExpert(Reading):
    """What is read of u has a column for each expert."""

    def __init__(self, check: ExpertsCheck, carried: dict[Hashable, Array]) -> None:
        super().__init__(check.ledger, check.claim.family, carried)
        self.check = check

    @property
    def regrets(self) -> Array:
        return self.ledger.member_regrets(self.check.against, self.check.claim.tangents)

    @property
    def lost(self) -> Array:
        return self.ledger.unshift_total(self.check.lost(ALL), (ALL, None))
