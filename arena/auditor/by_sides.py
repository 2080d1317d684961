"""Checks a claim whose two sides are both formulas, such as one on a user's measures."""

import functools
import math
from collections.abc import Callable
from types import ModuleType
from typing import cast

import attrs
import numpy as np

from ..comparators import Comparator
from ..kernels import Array, Numbers
from ..rules.precision import SINGLE
from .arithmetic import EPSILON, TINY, Enclosure, Span
from .checks import ALL, Finding, closest, one_round
from .claims import Claim
from .formula import Formula, Inequality, Values
from .ledger import size_of
from .local_search import try_members
from .measured import Measured
from .members import Members
from .terms import Source, Term
from .verdicts import HOLDS, INCONCLUSIVE, TIE, VIOLATED, Audit, ratio_of_sides

NO_CERTIFICATE = "no violation was found, but only some comparators u were tried"
ROUNDING = "rounding could explain the difference between the two sides"
STRADDLES = "the least loss in the class is known only to lie in an interval, which leaves it open"
LARGE_COUNT = 2.0**44  # a little past this, the rounding allowed to a tie could hide a whole unit


def nearness(claim: Claim, lesser: Numbers, greater: Numbers, xp: ModuleType = np) -> Numbers:
    """It rises with the lesser side and falls with the greater, whatever their signs. `xp` is NumPy, or JAX's.

    Between positive sides it is their ratio, with one more round allowed if neither is known before play.
    """
    excess, unit = lesser - greater, one_round(claim.game) or 1.0
    knows_lesser, knows_greater = (side.known_before_play for side in claim.bound.sides)
    if knows_lesser or knows_greater:
        scale = greater if knows_greater else xp.where(lesser > 0, xp.maximum(lesser, greater), lesser)
        return cast(Numbers, 1 + excess / xp.where(scale == 0, unit, abs(scale)))
    size = xp.maximum(abs(lesser), abs(greater))
    return cast(Numbers, xp.where(lesser * greater > 0, (excess + size) / (size + unit), excess / unit))


class SidesCheck(Members):
    """The lesser side takes the place of the regret, and the greater that of the bound. Without u, a member is None."""

    formula: Inequality

    def look(self) -> None:
        if any(side.known_before_play for side in self.formula.sides):
            self.padding = 0.0
        if self.formula.in_u:
            try_members(self, NO_CERTIFICATE)
        else:
            self.judge(None)

    @property
    def has_intervals(self) -> bool:
        """Whether the claim rests on the class's least loss."""
        return "best" in self.formula.variables or ("regret" in self.formula.variables and not self.formula.in_u)

    def figures(self, member: Comparator | None, rows: slice | None = None) -> tuple[Array, Array, Values]:
        """The least that the lesser side can be, the most that the greater can, and the formula's values."""
        rows, own, scored = rows or self.rows, self.ledger.loss, member and self.scored(member)
        values = self.data(rows, scored)
        if scored:
            values["regret"] = (own - scored.losses.cumsum() - scored.penalty)[rows]
        elif "regret" in self.formula.variables:
            values["regret"] = Enclosure(Span((own - self.least.high)[rows], (own - self.least.low)[rows]))
        for term in filter(_is_count, self.formula.functions):
            if (size := np.abs(count := values[term.key])).max() > LARGE_COUNT:
                error = np.where(size > LARGE_COUNT, size / LARGE_COUNT, 0.0)
                values[term.key] = Enclosure(Span(count - error, count + error))
        lesser, greater = (_span(side, values) for side in self.formula.sides)
        return np.broadcast_to(lesser.low, own[rows].shape), np.broadcast_to(greater.high, own[rows].shape), values

    def excess(self, member: Comparator) -> float:
        """Less what rounding explains, or else the search for u would run off to where there is nothing else."""
        lesser, greater, values = self.figures(member)
        if np.isnan(excess := lesser - greater).any():
            self.judge(member)
        return float(np.fmax.reduce(excess - self._jitter(member, values, excess), initial=-math.inf))

    def judge(self, member: Comparator | None) -> None:
        t, (lesser, greater, values) = self.ledger.t[self.rows], self.figures(member)
        excess = most = lesser - greater
        if any(isinstance(each, Enclosure) for each in values.values()):
            spans = [_span(side, values) for side in self.formula.sides]
            most = np.broadcast_to(spans[0].high - spans[1].low, t.shape)
        slack, jitter = 16 * EPSILON * (size_of(lesser) + size_of(greater)), self._jitter(member, values, excess)
        grades = self.grade(excess, most, slack, self._scale(greater, values, excess), t, jitter)
        ranks = excess
        if self._ranks_by_ratio(grades.max()):
            ratios = np.fmax(np.where(greater < 0, greater / lesser, lesser / greater), 0.0)
            ranks = np.where(ratios == ratios.max(), excess, -math.inf)
        found = closest(t, lesser, greater, ranks, grades)
        found.regret = found.regret[0], found.regret[0] + float(np.fmax((most - excess)[found.place], 0.0))
        if self.is_worse(found):
            self.note(found.against(self.shown(member)) if member else found)
        self.closeness = float(np.fmax.reduce(nearness(self.claim, lesser, greater), initial=self.closeness))
        self.note_last(lesser[-1], greater[-1])
        self.has_the_worst &= not (self.has_intervals and len(t) > 1)

    def _ranks_by_ratio(self, grade: int) -> bool:
        """A claim that holds is shown where it is tightest. A violation, or a test of a mean, wants the most excess."""
        return grade == HOLDS and not self.guarantee.in_expectation

    def is_worse(self, finding: Finding) -> bool:
        def rank(each: Finding) -> tuple[float, ...]:
            ratio = ratio_of_sides(each.regret[0], each.bound) if self._ranks_by_ratio(each.grade) else 0.0
            return each.grade, max(0.0, ratio), each.excess

        return self.finding is None or rank(finding) > rank(self.finding)

    def _scale(self, greater: Array, values: Values, excess: Array) -> Array:
        """What a tie is measured by. Where the greater side is 0 the terms give a scale, and a measure only its own."""
        if not ((greater == 0) & (excess > 0)).any():
            return np.where(greater == 0, TINY, greater)
        usual = self.ledger.t[self.rows] * one_round(self.game)
        tie = self._explained(values, excess, lambda term, size: TIE * (size if isinstance(term, Measured) else usual))
        return np.where(greater == 0, tie / TIE + TINY, greater)

    def _jitter(self, member: Comparator | None, values: Values, excess: Array) -> Numbers:
        """How much of an excess the rounding of the terms, and of a sound learner's predictions, could explain.

        Nothing shows how a measure is worked out. So it may be off as a sum of the game's own numbers is, or a sum of
        the squares of the predictions.
        """
        if not (excess > 0).any():
            return 0.0
        moves, rows, t = self.ledger.moves, self.rows, self.ledger.t
        points = _sizes(moves.predictions) + (0.0 if member is None else _sizes(member.predictions))
        others = (moves.losses, moves.x, moves.y, *([] if member is None else [member.losses]))
        totals, squares = (points + sum(map(_sizes, others))).cumsum(), (points**2).cumsum()

        def error(term: Term, size: Array) -> Array:
            own = term.precision if isinstance(term, Measured) else EPSILON
            width = max(own, SINGLE if self.ledger.is_single() else EPSILON)
            share = width * ((np.sqrt(t) if width > EPSILON else t) + self.game.dimension + 16)
            cancelled = (share * totals + 16 * width * squares)[rows] if term.is_signed else 0.0
            return np.asarray(np.maximum(share, own * t)[rows] * size + cancelled)

        return self._explained(values, excess, error)

    def _explained(self, values: Values, excess: Array, error: Callable[[Term, Array], Array]) -> Array:
        """By how much the excess can fall, if each term that has rounding is off by the error for its size."""
        widened = dict(values)
        for term in self.formula.terms:
            if term.reads > Source.RULES and not _is_count(term):
                value = values[term.key]
                span = value.value if isinstance(value, Enclosure) else Span.exactly(np.asarray(value, float))
                off = error(term, size_of(span.low))
                widened[term.key] = Enclosure(Span(span.low - off, span.high + off))
        lesser, greater = (side.enclose(widened).value for side in self.formula.sides)
        return np.asarray(np.where(excess < math.inf, np.fmax(excess - (lesser.low - greater.high), 0.0), 0.0))

    def by_round(self) -> tuple[Array, Array] | None:
        """The left side and the right after each round, if they have such values and need no comparator."""
        if self.formula.in_u or any(isinstance(each, Measured) and not each.by_round for each in self.formula.terms):
            return None
        lesser, greater, _ = self.figures(None, ALL)
        return (lesser, greater) if self.formula.written[1] == "<=" else (greater, lesser)

    def audit(self) -> Audit:
        audit, found = super().audit(), self.found
        ratio = ratio_of_sides(found.regret[0], found.bound)
        is_telling = math.isfinite(ratio) and (ratio > 1 or found.grade != VIOLATED)
        # A search climbs on the ratio of these two.
        final = audit.final if self.value > 0 else (float(nearness(self.claim, self.value, self.bound)), 1.0)
        return attrs.evolve(audit, sides=self.formula.written, tightness=ratio if is_telling else None, final=final)

    def reason(self) -> str | None:
        found = self.found
        if found.grade != INCONCLUSIVE:
            return super().reason()
        (least, most), (left, sign, right) = found.regret, self.formula.written
        for side, value in zip((left, right) if sign == "<=" else (right, left), (least, found.bound), strict=True):
            if math.isnan(value):
                return f"the side {side} is not a number"
        if math.isnan(found.excess):
            return "both sides are infinite"
        return STRADDLES if found.excess < 0 and least < most and self.has_intervals else ROUNDING


def _is_count(term: Term) -> bool:
    return isinstance(term, Measured) and term.is_count


def _span(side: Formula, values: Values) -> Span:
    """Intervals leave out what is undefined or infinite, so they are used only where a term is not known exactly."""
    span = side.enclose(values).value
    spans = {key: values[key].value for key in side.variables if isinstance(values[key], Enclosure)}
    if not spans:
        return span
    is_exact = functools.reduce(np.logical_and, (each.low == each.high for each in spans.values()))
    exact = side({**values, **{key: each.low for key, each in spans.items()}})
    is_defined = span.low <= span.high
    return Span(*(np.where(is_exact, exact, np.where(is_defined, end, math.nan)) for end in (span.low, span.high)))


def _sizes(column: Array) -> Array:
    """One for each round."""
    return np.asarray(np.where(np.isfinite(column), np.abs(column), 0.0).reshape(len(column), -1).sum(axis=1))
