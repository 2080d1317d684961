"""What every check shares: it looks for the round and the comparator at which a figure most exceeds its bound."""

import functools
import math
import operator
from collections.abc import Callable
from typing import Any

import attrs
import numpy as np

from ..comparators import Comparator, ComparatorClass, Penalty
from ..errors import InputError
from ..forms import is_own
from ..kernels import Array, Indices, Numbers
from ..rules import Game, Transcript
from ..rules.convexity import keeps_to, why_not_convex
from ..rules.game import remembered
from .claims import Claim
from .formula import Values
from .ledger import Ledger, Slack, size_of
from .terms import Source
from .verdicts import HOLDS, INCONCLUSIVE, TIE, VIOLATED, WORST_LAST, Audit, grade

LAST = slice(-1, None)
ALL = slice(None)
LARGEST = np.finfo(float).max  # the rank of an excess that is not a number

ROUNDING = "rounding could explain the difference between the regret and the bound"
ONE_RUN = "this run breaks the bound, which leaves open a bound on the expectation: claim that with --in-expectation"
UNDECIDED = "no violation was found, but the bound could not be certified for every comparator"
LAST_ROUND_ONLY = "it is claimed of every round, but only the last was checked: return a number for each round"


@attrs.define
class Finding:
    """One round and one comparator."""

    grade: int
    excess: float  # the regret less the bound
    round: int
    regret: tuple[float, float]
    bound: float
    values: Values | None = None  # the formula's
    place: tuple[int, ...] = ()  # among those, and the other figures that it was picked from
    comparator: str | None = None
    witness: Callable[[Transcript], Comparator] | None = None
    reason: str | None = None

    def against(self, member: Comparator) -> "Finding":
        self.comparator, self.witness = member.name, functools.partial(_first_rounds, member)
        return self


def _first_rounds(member: Comparator, moves: Transcript) -> Comparator:
    return attrs.evolve(member, predictions=member.predictions[: len(moves)], losses=member.losses[: len(moves)])


@remembered
def one_round(game: Game) -> float:
    """About the most that a round can add to the regret."""
    return game.action_spread if math.isfinite(game.action_spread) else 2 * game.B


@remembered
def _spreads(game: Game, against: ComparatorClass, linearised: bool) -> tuple[float, float]:
    """That of the actions' losses, and the most that a round can add to the regret of a learner that stays in range."""
    return game.action_spread, game.spread_against(against, linearised)


@remembered
def is_sure_of_its_spread(game: Game) -> bool:
    return not is_own(game.regret) and keeps_to(game.parts, game.action_spread)


class Check:
    """Holds a game to a claim. `look` takes the ledger's block, which is the whole game unless the claim is streamed.

    A subclass passes the figures that it looks at to `note_figures`, and what it finds among them to `note`. Unless
    it is to `certify`, it may leave out work that could only turn `inconclusive` into `holds`.
    """

    penalty: Penalty | None = None  # a part of the bound that the figures lack, and only the finding has

    def __init__(self, claim: Claim, ledger: Ledger, certify: bool) -> None:
        self.claim, self.ledger, self.certify = claim, ledger, certify
        self.game, self.guarantee, self.against, self.formula = claim.game, claim.guarantee, claim.against, claim.bound
        self.spread, self.most_a_round = _spreads(claim.game, claim.against, claim.guarantee.linearised)
        # Trivial games nearly meet a bound that depends on the data, so its closeness allows for one more round.
        self.padding = one_round(claim.game) if claim.known is None else 0.0
        self.finding: Finding | None = None
        self.has_the_worst = True  # whether no round and no comparator has a larger excess than the finding's top
        # A bound that reads the learner's play would be another for another learner.
        self.vacuous = claim.is_on_the_regret and not claim.varies_with_u and claim.bound.reads < Source.PLAY
        self.value = self.bound = math.nan  # after the last round
        self.tightness = self.closeness = -math.inf
        self.allowance = 0.0  # the most that it has let rounding explain
        self.drawn = False  # whether the learner's losses are those of the experts drawn, in a ledger that has both
        self.curve_rounds: Indices | None = None  # at which it is to `plot`
        self.curve: list[Array] = []  # pieces, each with rows for the round, the regret and the bound

    @functools.cached_property
    def slack(self) -> Slack:
        return self.ledger.rounding(self.against, self.claim.tangents)

    def look(self) -> None:
        raise NotImplementedError

    @property
    def found(self) -> Finding:
        assert self.finding is not None
        return self.finding

    def curve_rows(self) -> Indices:
        """Those of the ledger's block."""
        assert self.curve_rounds is not None
        rows = self.curve_rounds - int(self.ledger.t[0])
        return np.asarray(rows[(rows >= 0) & (rows < len(self.ledger.t))])

    def plot(self, rows: Indices, regrets: Array, bounds: Numbers = math.nan) -> None:
        self.curve.append(np.array(np.broadcast_arrays(self.ledger.t[rows], regrets, bounds), float))

    def grade(
        self,
        least: Numbers,
        most: Numbers,
        slack: Numbers,
        bounds: Numbers,
        t: Numbers | Indices,
        jitter: Numbers = 0.0,
    ) -> Indices:
        """A bound of exactly 0 gives rounding no scale, so there the largest possible regret does."""
        if self.guarantee.linearised:  # it may be an identity, which the rounding of any forecast would tip
            slack, jitter = slack + jitter, 0.0
        self.allowance = max(self.allowance, float(np.fmax.reduce(slack + jitter, axis=None)))
        return grade(least, most, slack, np.where(bounds == 0, t * self.spread, bounds), jitter)

    def weigh(self, rows: Any, lost: Array, regrets: Array, bounds: Numbers, values: Values | None) -> Finding:
        """Notes the figures at some rows, and picks the worst. `lost` is the size of the comparators' sums there."""
        t, excess = self.ledger.t[rows], regrets - bounds
        self.note_figures(t, regrets, bounds)
        found = closest(t, regrets, bounds, excess)
        # Rounding grows with time, so the block's last slack shows whether any round needs a closer look.
        if not found.excess < -self.slack(-1, np.abs(lost).max() + abs(found.bound)):
            slack, jitter = self.slack(rows, size_of(lost) + size_of(bounds)), self.ledger.jitter(self.against, rows)
            grades = self.grade(excess, excess, slack, self.size_of_bound(rows, lost, bounds), t, jitter)
            found = closest(t, regrets, bounds, excess, grades)
        found.values = values
        return found

    def size_of_bound(self, rows: Any, lost: Array, bounds: Numbers) -> Numbers:
        return bounds

    def is_worse(self, finding: Finding) -> bool:
        return self.finding is None or (finding.grade, finding.excess) > (self.finding.grade, self.finding.excess)

    def note(self, finding: Finding) -> None:
        if self.is_worse(finding):
            self.finding = finding

    def note_doubt(self, reason: str) -> None:
        """Something that the guarantee says is unchecked."""
        self.has_the_worst = False
        if self.found.grade == HOLDS:
            self.found.grade, self.found.reason = INCONCLUSIVE, reason

    def note_figures(self, t: Numbers, regrets: Numbers, bounds: Numbers) -> None:
        self.vacuous = self.vacuous and bool(np.greater_equal(bounds, t * self.most_a_round).all())
        padded = _largest_ratio(regrets, np.abs(bounds) + self.padding if self.padding else bounds)
        self.closeness = max(self.closeness, padded)
        if self.penalty is None:
            self.tightness = max(self.tightness, _largest_ratio(regrets, bounds) if self.padding else padded)

    def note_last(self, regret: Numbers, bound: Numbers) -> None:
        """The figures after the last round, against one more comparator."""
        if not regret - bound <= self.value - self.bound:
            self.value, self.bound = float(regret), float(bound)

    def audit(self) -> Audit:
        self._note_what_is_unchecked()
        self._allow_for_the_formula()
        found = self.found
        ratio = found.regret[0] / found.bound if 0 < found.bound < math.inf else -math.inf
        tightness, excess = max(self.tightness, ratio), found.regret[0] - found.bound
        if found.grade == VIOLATED:
            beyond = excess / (abs(found.bound) + self.padding or self.spread or 1.0)
            closeness = max(1 + beyond, self.closeness, math.nextafter(1, 2))
        else:
            closeness = min(self.closeness if self.closeness > -math.inf else excess / (self.spread or 1.0), 1.0)
        unexplained = tightness == -math.inf or (found.grade == VIOLATED and tightness <= 1)
        return Audit(
            self.guarantee.name,
            WORST_LAST[found.grade],
            found.regret,
            found.bound,
            found.round,
            self.vacuous and found.grade != VIOLATED and is_sure_of_its_spread(self.game),
            found.reason or self.reason(),
            found.comparator,
            tightness=None if unexplained else tightness,
            excess=excess,
            closeness=closeness,
            guarantee=self.guarantee,
            witness=found.witness,
            final=(self.value, self.bound),
        )

    def _note_what_is_unchecked(self) -> None:
        game, stated = self.game, self.guarantee
        # A guarantee's own class may reach beyond where the game tested its loss.
        if game.convex_loss and self.against != game.comparators and (why := why_not_convex(game.parts, self.against)):
            self.note_doubt(f"no violation was found, but {why}")
        if stated.every_round and not self.claim.every_round and game.rounds > 1:
            if stated.in_expectation:
                raise InputError(f"{stated.name} is of every round, so its function must give a value for each")
            self.vacuous = False
            self.note_doubt(LAST_ROUND_ONLY)

    def _allow_for_the_formula(self) -> None:
        """Grades the finding again if the formula's own rounding could explain its excess."""
        found = self.found
        if found.values is None or found.grade == INCONCLUSIVE or self.formula.keeps_its_digits:
            return
        rounding = self.formula.rounding({key: entry(found.values[key], found.place) for key in self.formula.variables})
        if abs(found.excess) < rounding:
            self.allowance += rounding
            found.grade = HOLDS if rounding <= TIE * (abs(found.bound) or self.spread) else INCONCLUSIVE

    def reason(self) -> str | None:
        found = self.found
        if found.grade != INCONCLUSIVE:
            return ONE_RUN if found.grade == VIOLATED and self.game.feedback == "bandit" else None
        if math.isnan(found.bound):
            return "the bound is not a number"
        if math.isnan(found.regret[0]):
            return "the regret is not a number, as when the learner's loss and the comparator's are both infinite"
        if found.regret[1] == math.inf > found.regret[0]:
            why = self.game.why_not_convex or "its oracle gives none"
            return f"no violation was found, but there is no lower bound on the class's best loss: {why}"
        return "the regret interval straddles the bound" if found.regret[0] < found.regret[1] else ROUNDING


def closest(t: Array, regrets: Array, bounds: Numbers, ranks: Array, grades: Indices | None = None) -> Finding:
    """Of the places with the worst grade, the one that ranks highest. Without `grades`, they all hold.

    The figures have a row for each round, and may have a column for each member.
    """
    worst = HOLDS
    if grades is not None:
        worst = int(grades.max())
        ranks = np.where(grades == worst, np.fmax(np.fmin(ranks, LARGEST), -LARGEST), -np.inf)
    flat = int(ranks.argmax())
    place = divmod(flat, ranks.shape[1]) if ranks.ndim > 1 else (flat,)
    regret, bound = float(regrets[place]), float(entry(bounds, place))
    return Finding(worst, regret - bound, int(t.item(place[0])), (regret, regret), bound, place=place)


def entry(figures: Numbers, place: tuple[int, ...]) -> Numbers:
    """Figures that are the same in every row, or in every column, may have only one."""
    figures = np.asarray(figures)
    return figures[tuple(map(operator.mod, place, figures.shape))]  # type: ignore[no-any-return]


def _largest_ratio(regrets: Numbers, bounds: Numbers) -> float:
    """Over the places where the bound is above 0."""
    regrets, bounds = np.asarray(regrets), np.asarray(bounds)  # their methods are far quicker than np.max
    if bounds.ndim == 0:
        return float(np.fmax.reduce(regrets, axis=None, initial=-math.inf) / bounds) if bounds > 0 else -math.inf
    ratios = regrets / (bounds if bounds.min() > 0 else np.where(bounds > 0, bounds, math.nan))
    return float(np.fmax.reduce(ratios, axis=None, initial=-math.inf))
