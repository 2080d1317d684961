"""Checks a guarantee from running totals, block by block."""

import functools
from collections.abc import Callable
from typing import Any

import attrs
import numpy as np

from ..comparators import Comparator, Finite, LinearClass
from ..kernels import Array
from ..rules import Game, Guarantee, Transcript
from .checks import ALL, LAST, Check, Finding
from .claims import Origin, along_tangents
from .formula import Formula, Values
from .ledger import Ledger, at, size_of
from .linear_terms import as_penalty, penalty_in
from .tallies import row_minima
from .verdicts import HOLDS


class TotalsCheck(Check):
    """For a finite class, or for linear losses, where u is in the bound at most as a penalty. It is exact."""

    def __init__(
        self,
        game: Game,
        guarantee: Guarantee,
        certify: bool = True,
        formula: Formula | None = None,
        drawn: bool = False,
    ) -> None:
        super().__init__(game, guarantee, certify, formula)
        assert isinstance(self.against, Finite | LinearClass)
        self.members: Any = self.against
        self.drawn = drawn
        self.tangents = guarantee.linearised or game.linear
        self.penalty = guarantee.penalty
        self.head_start = None
        if self.penalty is not None and isinstance(self.members, Finite):
            self.head_start = self.penalty.at_vertices(self.members.size(game))

    def add(self, ledger: Ledger) -> None:
        assert self.formula is not None
        if ledger.played == len(ledger.block) and self.formula.in_u:
            self.start(Origin.of(self.guarantee, self.members, ledger.block))
        self.totals = ledger.gradient_totals(self.family) if self.tangents else ledger.member_totals(self.members)
        self.offset = ledger.tangent_offset() if self.tangents else 0.0
        self.own = ledger.drawn_loss() if self.drawn else ledger.loss
        self.values = self.read(ledger)
        slack = ledger.rounding(self.members, self.tangents)
        if self.every_round or ledger.played == self.game.rounds:
            self.judge(ledger, ALL if self.every_round else LAST, slack)
        if self.curve_rounds.size:
            rows = self.curve_rounds - int(ledger.t[0])
            rows = rows[(rows >= 0) & (rows < len(ledger.t))]
            least = self._least(rows, penalised=True)
            bounds = self.formula(self._values(ledger, rows, least))
            self.curve.append(np.array(np.broadcast_arrays(ledger.t[rows], self.own[rows] - least, bounds)))

    def start(self, origin: Origin) -> None:
        """The formula's term in u becomes the penalty."""
        assert self.formula is not None
        factor = penalty_in(self.formula, self.guarantee, self.game, self.members)
        self.penalty = as_penalty(self.formula, factor, origin)

    def read(self, ledger: Ledger) -> dict[Any, Any]:
        assert self.formula is not None
        return ledger.values(self.formula, self.members) | dict.fromkeys(self.formula.in_u, np.float64(0))

    def _least(self, rows: Any, penalised: bool) -> Array:
        totals, penalty = self.totals[rows], self.penalty if penalised else None
        if isinstance(self.members, Finite):
            least = row_minima(totals if penalty is None else totals + self.head_start)
        else:
            least = self.members.least(totals) if penalty is None else penalty.least(totals, self.members)
        return least + at(self.offset, rows) if self.tangents else least

    def _values(self, ledger: Ledger, rows: Any, least: Array) -> Values:
        values = {name: at(value, rows) for name, value in self.values.items()}
        if "best" in self.variables:
            least = least if self.penalty is None else self._least(rows, penalised=False)
            values["best"] = least + ledger.shift_a_round * ledger.t[rows]
        return values

    def judge(self, ledger: Ledger, rows: slice, slack: Callable[[Any, Any], Any]) -> None:
        assert self.formula is not None
        shared = (TotalsCheck, self.members, self.penalty, self.tangents, self.every_round)
        if shared not in ledger.memo:
            ledger.memo[shared] = self._least(rows, penalised=True)
        least, t = ledger.memo[shared], ledger.t[rows]
        values = self._values(ledger, rows, least)
        regrets, bounds = self.own[rows] - least, self.formula(values)
        excess = regrets - bounds
        self.regret, self.bound = float(regrets[-1]), float(at(bounds, -1))
        self.note_figures(t, regrets, bounds)
        if self.penalty is not None:  # those figures lack the penalty, which only the finding has
            self.tightness = -np.inf
        worst, place = HOLDS, int(excess.argmax())
        # Rounding grows with time, so the block's last slack shows whether any round needs a closer look.
        if not excess[place] < -slack(-1, np.abs(least).max() + abs(at(bounds, place))):
            sizes, jitter = size_of(least) + size_of(bounds), ledger.jitter(self.members, rows)
            worst, place = self.closest(excess, slack(rows, sizes), self._scale(bounds, least, rows), t, jitter)
        if self.finding is None or (worst, excess[place]) > self.finding[:2]:
            row = place if self.every_round else len(ledger.t) - 1
            found = self._finding(worst, ledger, row, float(excess[place]), float(at(bounds, place)), slack)
            self.note(found._replace(values={name: at(value, place) for name, value in values.items()}))

    def _scale(self, bounds: Any, least: Array, rows: slice) -> Any:
        """The size of the whole bound. With a penalty, most of it may be there."""
        if self.penalty is None:
            return bounds
        return np.abs(bounds) + np.abs(least - at(self.offset, rows)) * self.tangents

    def _finding(self, worst: int, ledger: Ledger, row: int, excess: float, bound: float, slack: Any) -> Finding:
        totals, penalty, t = self.totals[row], self.penalty, int(ledger.t[row])
        member: Any
        if isinstance(self.members, Finite):
            member = int((totals if self.head_start is None else totals + self.head_start).argmin())
            lost, extra = totals[member], 0.0 if self.head_start is None else float(self.head_start[member])
        elif penalty is None:
            member = self.members.lowest(totals)
            lost, extra = totals @ member, 0.0
        else:
            member = penalty.minimiser(totals, self.members)
            lost, extra = totals @ member, penalty.value(member, self.members)
        regret = top = float(self.own[row] - at(self.offset, row) - lost)
        bound += extra
        rounding = slack(row, size_of(lost) + size_of(bound))
        if excess > regret - bound + rounding:  # the penalty's minimiser is inexact, and only a member can convict
            top = excess + bound
            jitter = ledger.jitter(self.members, row)
            worst = min(worst, int(self.grade(regret - bound, excess, rounding, bound, t, jitter)))
        witness = self.witness(member, extra if self.guarantee.penalty else 0.0)
        return Finding(worst, excess, t, (regret, top), bound, self.members.name(member), witness)

    def witness(self, which: Any, penalty: float = 0.0) -> Callable[[Transcript], Comparator]:
        return functools.partial(_member, self.members, which, penalty, self.guarantee.linearised)


class ExpertsCheck(TotalsCheck):
    """For a formula in u against a finite class. Each figure has a row for each round and a column for each member."""

    def start(self, origin: Origin) -> None:
        size = self.members.size(self.game)
        self.fixed = {
            name: np.array([origin.measure(name, 1.0 * (np.arange(size) == k)) for k in range(size)])
            for name in self.variables
            if origin.measures(name)
        }

    def read(self, ledger: Ledger) -> dict[Any, Any]:
        assert self.formula is not None
        values = {name: at(value, (ALL, None)) for name, value in ledger.values(self.formula, self.members).items()}
        if "V(u)" in self.variables:
            values["V(u)"] = ledger.squared_regrets(self.members, self.tangents)
        return values

    def judge(self, ledger: Ledger, rows: slice, slack: Callable[[Any, Any], Any]) -> None:
        assert self.formula is not None
        t, lost = ledger.t[rows, None], self.totals[rows] + at(self.offset, (rows, None))
        values = {name: at(value, rows) for name, value in self.values.items()} | self.fixed
        losses = lost + ledger.shift_a_round * t
        values |= {"loss(u)": losses, "best": losses.min(axis=1, keepdims=True)}
        regrets = self.own[rows, None] - lost
        bounds = np.broadcast_to(self.formula(values), lost.shape)
        excess = regrets - bounds
        self.note_figures(t, regrets, bounds)
        last = excess[-1].argmax()
        self.regret, self.bound = float(regrets[-1, last]), float(bounds[-1, last])
        worst, place = HOLDS, int(excess.argmax())
        if not excess.flat[place] < -slack(-1, np.abs(lost).max() + abs(bounds.flat[place])):
            sizes, jitter = size_of(lost) + size_of(bounds), ledger.jitter(self.members, (rows, None))
            worst, place = self.closest(excess, slack((rows, None), sizes), bounds, t, jitter)
        row, k = divmod(place, lost.shape[1])
        regret, bound = float(regrets[row, k]), float(bounds[row, k])
        there = {name: np.broadcast_to(values[name], lost.shape)[row, k] for name in self.variables}
        where = (int(t[row, 0]), (regret, regret), bound, self.members.name(k), self.witness(k))
        self.note(Finding(worst, regret - bound, *where, values=there))


def _member(members: Any, which: Any, penalty: float, linearised: bool, transcript: Transcript) -> Comparator:
    member = members.member(transcript.game, which, transcript.filled_x, transcript.y)
    return attrs.evolve(along_tangents(member, transcript) if linearised else member, penalty=penalty)
