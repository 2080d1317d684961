"""Checks a bound on a regret other than the external one. The notion of regret finds the comparators."""

import functools
import math

import attrs
import numpy as np

from ..comparators import Comparator, LinearClass
from ..errors import InputError, PlayerError
from ..kernels import Array, Numbers
from ..regrets import Limit, Witness, Worst
from ..regrets.base import Range, Rounds
from ..rules import Transcript
from ..rules.convexity import why_not_convex_at
from .arithmetic import EPSILON, ONE, Enclosure, Span
from .checks import UNDECIDED, Check, Finding
from .formula import Values
from .ledger import Hindsight, Ledger, at, size_of
from .terms import values_of
from .verdicts import HOLDS, Audit


def _worst(check: Check, whole: Hindsight, moves: Transcript, limit: Limit) -> Worst:
    notion = check.game.regret
    whole.protect()
    try:
        return notion.worst(moves, limit)
    except (InputError, PlayerError):
        raise
    except BaseException as error:
        raise PlayerError.of(f"the regret {type(notion).__name__}", "after the game", error) from None


def largest_regret(check: Check, whole: Hindsight) -> Array:
    """After each round, against the comparator that has the largest, whatever the bound is."""
    limit = Limit(check.against, np.array([whole.played]), check.certify)
    return _along(_worst(check, whole, whole.moves, limit).witnesses[0], whole.played)


def _along(witness: Witness, rounds: int) -> Array:
    return np.pad(witness.regrets, (0, rounds - witness.last)).cumsum()


class NotionCheck(Check):
    ledger: Hindsight

    def look(self) -> None:
        moves, ledger = self.ledger.moves, self.ledger.unshifted
        if ledger.drawn:
            moves = attrs.evolve(moves, predictions=1.0 * (moves.arms[:, None] == np.arange(self.game.dimension)))
        limit = _Limit(self, ledger)
        worst = _worst(self, self.ledger, moves, limit)
        slack, ratios = ledger.rounding(self.against, self.game.linear), []
        for witness in worst.witnesses:
            regret, (bound, values) = witness.regret, limit.exactly(witness)
            t, excess = witness.last, regret - bound
            lost = size_of(moves.losses[:t] - witness.regrets).sum()
            if witness is worst.witnesses[0]:
                self.value, self.bound, whole = regret, bound, slack(-1, lost + worst.size)
            rounding = slack(t - 1, lost + size_of(bound))
            grade = int(self.grade(excess, excess, rounding, bound, t, ledger.jitter(self.against, t - 1)))
            found = Finding(grade, excess, t, (regret, regret), bound, values, comparator=witness.name)
            found.witness = functools.partial(_comparator, witness)
            self.note(found)
            self.note_figures(t - witness.first + 1, regret, bound)
            ratios.append((regret / bound if bound > 0 else -math.inf, witness.last - witness.first, regret, bound))
        # The ceiling takes loss(u) from the regret, so it would count a penalty as a loss.
        blind = "loss(u)" in self.formula.variables and any(each.penalty for each in worst.witnesses)
        self._note_ceiling(math.inf if blind else worst.ceiling, whole)
        on_tangents = isinstance(self.against, LinearClass) and self.game.convex_loss
        if on_tangents and (why := why_not_convex_at(self.game.parts, moves.predictions, moves.y)):
            self.note_doubt(f"no violation was found, but {why}")
        # A search also climbs on the longer comparators, since a single round is often the closest, and leads nowhere.
        longest = max(each[1] for each in ratios)
        self._final = max(each for each in ratios if 2 * each[1] >= longest)[2:]
        if self.curve_rounds is not None:
            regrets = _along(worst.witnesses[0], len(moves))[rows := self.curve_rows()]
            self.plot(rows, regrets, math.nan if self.claim.varies_with_u else limit.bound(regrets, rows + 1))

    def _note_ceiling(self, ceiling: float, slack: float) -> None:
        found = self.found
        slack += EPSILON * (self.game.rounds + 64) * size_of(found.bound)
        if ceiling > found.excess + slack:
            found.regret = found.regret[0], found.bound + ceiling
        if self.grade(-math.inf, ceiling, slack, found.bound, found.round) != HOLDS:
            self.note_doubt(UNDECIDED)

    def audit(self) -> Audit:
        return attrs.evolve(super().audit(), final=self._final)


@np.errstate(invalid="ignore")
def _comparator(witness: Witness, moves: Transcript) -> Comparator:
    predictions = np.full_like(moves.predictions, math.nan) if witness.predictions is None else witness.predictions
    return Comparator(witness.name, predictions, moves.losses - witness.regrets, penalty=witness.penalty)


class _Limit(Limit):
    """The claim's bound for a notion of regret. A term that adds up is summed over the comparator's own rounds."""

    def __init__(self, check: NotionCheck, ledger: Ledger) -> None:
        self.check, self.moves, self.formula, game = check, ledger.block, check.formula, check.game
        rounds = len(self.moves)
        super().__init__(check.against, np.arange(1 if check.claim.every_round else rounds, rounds + 1), check.certify)
        self.values = values_of(self.formula.terms, ledger, check.claim.family)
        self.summed = [term for term in self.formula.terms if term.adds_up]
        self.fixed = {key: value for key, value in self.values.items() if not np.ndim(value)}
        self.sums = {term.key: _from_zero(self.values[term.key]) for term in self.summed}
        self.series = {
            key: np.asarray(value, float) for key, value in self.values.items() if key not in self.fixed | self.sums
        }
        self.envelopes = {
            key: (np.minimum.accumulate(series[::-1])[::-1], np.maximum.accumulate(series))
            for key, series in self.series.items()
        }
        losses = self.moves.losses
        self.lost, self.won = (_from_zero(np.maximum(each, 0.0).cumsum()) for each in (losses, -losses))
        self.floor = 0.0 if game.loss.never_negative or (game.draws and game.low >= 0) else -math.inf

    def exactly(self, witness: Witness) -> tuple[float, Values]:
        """The bound against a witness. Differences of running totals lose digits, so its sums are made afresh."""
        rows = slice(witness.first - 1, witness.last)
        values = {key: at(value, witness.last - 1) for key, value in self.values.items()}
        if self.summed and witness.first > 1:
            ledger = Hindsight(self.moves[rows])
            values |= {key: sums[-1] for key, sums in values_of(self.summed, ledger, self.check.claim.family).items()}
        lost = max((self.moves.losses[rows] - witness.regrets[rows]).sum(), self.floor)
        own = {"length": witness.last - witness.first + 1, "path(u)": witness.path, "loss(u)": lost}
        values |= {name: np.float64(value) for name, value in own.items()}
        return float(self.formula(values)) + witness.penalty, values

    def bound(self, regret: Numbers, last: Rounds, first: Rounds = 1, path: Numbers = 0.0) -> Array:
        values = self.fixed | {key: totals[last] - totals[first - 1] for key, totals in self.sums.items()}
        values |= {key: series[last - 1] for key, series in self.series.items()}
        values |= {"length": np.asarray(last - first + 1, float), "path(u)": np.asarray(path, float)}
        if "loss(u)" in self.formula.variables:
            values["loss(u)"] = self._least_loss(regret, (last, last), (first, first))
        return np.broadcast_to(self.formula(values), np.broadcast(regret, last, first, path).shape)

    def _least_loss(self, regret: Numbers, last: Range, first: Range) -> Array:
        own = self.lost[last[0]] - self.lost[first[1] - 1] - (self.won[last[1]] - self.won[first[0] - 1])
        return np.asarray(np.maximum(own - regret, self.floor))

    def least(
        self, regret: Numbers, last: Range, first: Range = (1, 1), path: Range = (0, 0), price: Numbers = 0.0
    ) -> Array:
        (shortest, longest), formula = path, self.formula
        ranges: dict[str, Range] = {"length": (np.maximum(last[0] - first[1] + 1, 1), last[1] - first[0] + 1)}
        for key, (lowest, highest) in self.envelopes.items():
            is_one, there = last[0] == last[1], self.series[key][last[0] - 1]
            ranges[key] = (np.where(is_one, there, lowest[last[0] - 1]), np.where(is_one, there, highest[last[1] - 1]))
        if "loss(u)" in formula.variables:
            ranges["loss(u)"] = (self._least_loss(regret, last, first), math.inf)
        for name, totals in self.sums.items():  # none of them ever falls
            rounding = EPSILON * (last[1] + 4) * totals[last[1]] * (first[1] > 1)
            low = np.maximum(totals[last[0]] - totals[first[1] - 1] - rounding, 0.0)
            ranges[name] = (low, totals[last[1]] - totals[first[0] - 1] + rounding)
        values = self.fixed | {name: _between(*ends) for name, ends in ranges.items() if name in formula.variables}
        over = formula.enclose(values | {"path(u)": _between(shortest, longest, ONE)})
        least = over.value.low - price * longest
        if over.slope is not None:  # by the mean value theorem from each end, which is exact for a line
            left, right = (formula.enclose(values | {"path(u)": _between(end, end)}).value.low for end in path)
            left = left - price * shortest + np.minimum(over.slope.low - price, 0.0) * (longest - shortest)
            right = right - price * longest - np.maximum(over.slope.high - price, 0.0) * (longest - shortest)
            least = np.fmax(least, np.fmax(left, right))
        return np.broadcast_to(least, np.broadcast(least, regret).shape)

    def scores(self, regret: Array, bound: Array) -> Array:
        padded = np.abs(bound) + self.check.padding
        scores = np.array([regret - bound, *(np.where(each > 0, regret / each, -math.inf) for each in (bound, padded))])
        return np.where(np.isnan(scores), -math.inf, scores)


def _from_zero(totals: Array) -> Array:
    return np.append(0.0, np.asarray(totals, float))


def _between(low: Numbers, high: Numbers, slope: Span | None = None) -> Numbers | Enclosure:
    low, high = np.asarray(low, float)[()], np.asarray(high, float)[()]
    return low if np.shape(low) == np.shape(high) and (low == high).all() else Enclosure(Span(low, high), slope)
