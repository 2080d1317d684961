"""Checks a bound that has no u with the oracle of its class."""

import math

import numpy as np

from ..comparators import Best
from ..comparators.linear import is_linear
from ..kernels import Array, Mask, Numbers
from ..rules.convexity import why_not_convex_at
from .arithmetic import FLOATS, ONE, Enclosure, Span
from .checks import ALL, Check, Finding
from .ledger import Hindsight, at, size_of
from .terms import values_of
from .verdicts import INCONCLUSIVE, VIOLATED


class OracleCheck(Check):
    """A bound on every round needs the oracle again only where its last answer can't decide."""

    ledger: Hindsight
    MAX_CALLS = 2000
    MAX_ROWS = 2 * 10**7  # over all the calls
    SPOT_CHECKS = 32  # among the rounds that those limits leave

    def look(self) -> None:
        rounds = self.ledger.played
        self.values = values_of(self.formula.terms, self.ledger, self.claim.family)
        self.slack = self.ledger.rounding(self.against, tangents=False)
        self.reads_best = "best" in self.formula.variables
        final = self._judge(rounds)
        self.note_last(final.regret[0], final.bound)
        if self.claim.every_round:
            self.has_the_worst = False  # rounds are passed over once they are known to hold
            self._judge_likely_rounds(rounds)
            self._judge_earlier_rounds()
        if self.curve_rounds is not None:
            rows = self.curve_rows()
            self.plot(rows, *(at(each, rows) for each in self._along(rounds)))

    def _values(self, rows: int | slice, least: Numbers) -> dict[str, Array]:
        best = {"best": self.ledger.unshift_total(least, rows)}
        return best | {name: at(value, rows) for name, value in self.values.items()}

    def _along(self, t: int) -> tuple[Array, Numbers]:
        """The regret and the bound up to round t, against the member that is best there."""
        member = self.ledger.best(self.against, t).member
        lost = member.losses.cumsum()
        return self.ledger.loss[:t] - lost, self.formula(self._values(slice(t), lost)) + member.penalty

    def _judge(self, t: int) -> Finding:
        best = self.ledger.best(self.against, t)
        finding = self._finding(t, best)
        if self.certify and finding.grade == INCONCLUSIVE and math.isfinite(finding.bound):
            finding = self._finding(t, self.ledger.best(self.against, t, best.upper + finding.excess))
        self.note(finding)
        self.note_figures(t, finding.regret[0], finding.bound)
        return finding

    def _finding(self, t: int, best: Best) -> Finding:
        own, member, lower = self.ledger.loss[t - 1], best.member, self.ledger.floor(best)
        values = self._values(t - 1, best.upper)
        rest = float(self.formula(values))
        least, most = self._allowed(t, lower, best.upper) if self.reads_best else (lower + rest, best.upper + rest)
        slack, bound = self.slack(t - 1, size_of(best.upper) + size_of(rest)), rest + member.penalty
        regret, top = float(own - member.loss), float(own - lower + member.penalty)
        if self.reads_best and own - least + bound > top + slack:  # a better member lowers the bound too
            top = float(own - least + bound)
        ceiling = -math.inf if rest == math.inf and not least < math.inf else own - least
        worst = int(self.grade(own - most, ceiling, slack, bound, t, self.ledger.jitter(self.against, t - 1)))
        worst = max(worst, INCONCLUSIVE) if math.isnan(rest) else worst
        found = Finding(worst, float(own - best.upper - rest), t, (regret, top), bound, values)
        return found.against(self.ledger.unshift(member))

    def _allowed(self, t: int, lower: float, upper: float) -> tuple[float, float]:
        """The range of best + bound, when the bound depends on `best` and that is known only to lie in an interval."""
        ends = self._values(t - 1, np.array([lower, upper]))
        found = self.formula.enclose(ends | {"best": Enclosure(Span(*ends["best"]), ONE)})
        if not (found.slope and found.slope.low >= -1 - 1e-12):
            return lower + found.value.low, upper + found.value.high
        least, most = np.array([lower, upper]) + self.formula(ends)
        return np.fmax(least, lower + found.value.low), most

    def _judge_likely_rounds(self, t: int) -> None:
        """Asks the oracle where the last member that it found comes closest to breaking the bound."""
        for _ in range(3):
            regrets, bounds = self._along(t)
            if not self.reads_best:
                self.note_figures(self.ledger.t[:t], regrets, bounds)
            if (nearest := int(np.argmax(regrets - bounds)) + 1) == t:
                return
            self._judge(t := nearest)

    def _hold_along_the_tangents(self) -> Mask:
        """Under a convex loss, a vector loses at least what it would along the learner's tangents."""
        ledger, game, against = self.ledger, self.game, self.against
        if not (is_linear(against) and against.is_bounded and game.convex_loss):
            return np.zeros(ledger.played, bool)
        low, high = ledger.least(against, True, ALL), ledger.best(against, ledger.played).member.losses.cumsum()
        ends = [self._values(ALL, each) for each in (np.fmax(low, 0.0) if game.loss.never_negative else low, high)]
        between = self.formula.enclose(ends[0] | {"best": Enclosure(Span(ends[0]["best"], ends[1]["best"]))})
        bounds = FLOATS["min"](between.value.low, *map(self.formula, ends))  # only the ends show where it is undefined
        slack = ledger.rounding(against, tangents=True)(ALL, size_of(low) + size_of(bounds))
        is_convex = not why_not_convex_at(game.parts, ledger.moves.predictions, ledger.moves.y)
        return np.asarray((ledger.loss - low < bounds - slack) & is_convex)

    def _judge_earlier_rounds(self) -> None:
        own = self.ledger.loss
        # If losses are never negative, the least loss so far bounds every later one from below.
        needed = np.full(len(own), math.inf)
        if self.game.loss.never_negative and not self.reads_best:
            needed = own - self.formula(self.values) + self.slack(ALL, own)
        if self.certify and len(own) > self.SPOT_CHECKS:  # a short game can afford to have its worst round named
            needed[self._hold_along_the_tangents()] = -math.inf
        t, least, calls, rows = 0, 0.0, 0, 0
        while self.found.grade < VIOLATED and (undecided := np.flatnonzero(~(needed[t:-1] <= least)) + t + 1).size:
            t = int(undecided[0])
            calls, rows = calls + 1, rows + t
            if not self.certify or calls > self.MAX_CALLS or rows > self.MAX_ROWS:
                for spot in undecided[:: undecided.size // self.SPOT_CHECKS + 1] if self.certify else ():
                    self._judge_likely_rounds(self._judge(int(spot)).round)
                self.note_doubt(f"the oracle's budget ran out at round {t:,}, so not all later rounds are checked")
                return
            self._judge(t)
            least = max(least, self.ledger.floor(self.ledger.best(self.against, t)))
