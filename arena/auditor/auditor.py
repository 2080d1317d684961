"""Audits one game against a list of guarantees. It works from the moves, never from a learner's own account."""

import functools
import math
from collections.abc import Iterable, Sequence

import attrs
import numpy as np

from ..kernels import Array, Indices
from ..rules import Game, Guarantee, Transcript
from ..rules.measure import NO_MEASURES, Measures
from .assumptions import tested
from .by_chance import with_a_sample
from .by_lemma import LemmaCheck
from .by_member import ComparatorsCheck
from .by_notion import NotionCheck, largest_regret
from .by_oracle import OracleCheck
from .by_sides import SidesCheck
from .by_totals import ExpertsCheck, TotalsCheck
from .checks import LAST, Check
from .claims import Claim, Kind
from .guarantees import unmet_on
from .ledger import Hindsight, Ledger
from .measured import Measured
from .plan import NO_BOUND, plan_for
from .verdicts import Audit, gate

FALSE_ALARM = 1e-9


@attrs.frozen(eq=False)
class Curve:
    """The regret and the bound at some rounds, for the headline guarantee. The bound is NaN if there is none.

    Against a class that needs an oracle, the regret is against the member that is best at the end.
    """

    rounds: Array
    regret: Array
    bound: Array


@attrs.frozen(eq=False)
class Findings:
    loss: float
    regret: float
    tightness: float | None
    audits: tuple[Audit, ...]
    curve: Curve | None
    measures: dict[str, float] = attrs.Factory(dict)  # each one that needs no comparator, at the end
    curves: dict[str, Curve] = attrs.Factory(dict)  # of the running ones, and of each claim's left side with its right


class BareRegret(Check):
    """The game's regret, if no claim's check gives it."""

    def look(self) -> None:
        ledger, claim = self.ledger, self.claim
        rows = LAST if self.curve_rounds is None else np.append(self.curve_rows(), -1)
        if not isinstance(ledger, Hindsight):
            regrets = ledger.loss[rows] - ledger.least(self.against, claim.tangents, rows)
        elif claim.is_external:
            regrets = (ledger.loss - ledger.best(self.against, ledger.played).member.losses.cumsum())[rows]
        else:
            regrets = largest_regret(self, ledger)[rows]
        self.value = float(regrets[-1])
        if self.curve_rounds is not None:
            self.plot(self.curve_rows(), regrets[:-1])


def _check_for(claim: Claim) -> type[Check]:
    if claim.guarantee is NO_BOUND:
        return BareRegret
    if not claim.is_external:
        return {Kind.NOTION: NotionCheck, Kind.SIDES: SidesCheck, Kind.STEP: LemmaCheck}[claim.kind]
    if claim.by_totals:
        return ExpertsCheck if claim.bound.in_u and claim.against.is_listed else TotalsCheck
    return ComparatorsCheck if claim.bound.in_u else OracleCheck


def nearest(guarantee: Guarantee, transcript: Transcript) -> Audit:
    """How near a game comes to breaking a guarantee, found cheaply: what would hold may be left `inconclusive`."""
    if len(transcript) < transcript.game.rounds:
        transcript = attrs.evolve(transcript, game=attrs.evolve(transcript.game, rounds=len(transcript)))
    auditor = Auditor(transcript.game, [guarantee], certify=False)
    auditor.add(transcript)
    return auditor.finish(transcript).audits[0]


class Auditor:
    """Takes each block of a game in turn, then `finish`. If it `needs_transcript`, that must be the whole game."""

    def __init__(
        self,
        game: Game,
        guarantees: Sequence[Guarantee],
        false_alarm: float = FALSE_ALARM,
        curve_points: int = 0,
        certify: bool = True,
        measures: Measures = NO_MEASURES,
    ) -> None:
        """It reports the `measures` too, beside those of the guarantees that apply."""
        self.plan = plan = plan_for(game, guarantees, false_alarm, certify)
        self.game, self.curve_points = game, curve_points
        self.measures = [Measured(name, function, {}) for name, function in measures.items()]
        for stated in plan.claims if certify else ():
            self.measures += [Measured(name, each, stated.parameters) for name, each in stated.measures.items()]
        self.ledger = Ledger(game, plan.shift)
        self.checks = {claim: self._check(claim, self.ledger) for claim in plan.streamed}
        self.runs_functions = plan.runs_functions or bool(self.measures)  # they may read the transcript's weights
        self.needs_transcript = plan.needs_transcript or self.runs_functions

    def _check(self, claim: Claim, ledger: Ledger) -> Check:
        if isinstance(ledger, Hindsight) and claim.guarantee.with_probability and self.game.draws:
            ledger = Hindsight(ledger.moves, ledger.shift, drawn=True)
        settled = claim.settled(ledger) if isinstance(ledger, Hindsight) else claim
        check = _check_for(settled)(settled, ledger, self.plan.certify)
        check.drawn = claim is self.plan.drawn
        if claim is self.plan.plotted and self.curve_points:
            check.curve_rounds = _evenly_spread(self.game.rounds, self.curve_points)
        return check

    @np.errstate(all="ignore")
    def add(self, block: Transcript) -> None:
        self.ledger.advance(block)
        for check in self.checks.values():
            check.look()

    @np.errstate(all="ignore")
    def finish(self, transcript: Transcript) -> Findings:
        plan = self.plan
        failed = {each: before or unmet_on(each, transcript) for each, before in plan.failed.items()}
        applying = [claim for each, claim in plan.claims.items() if not failed[each]]
        checks = dict(self.checks)
        if waiting := dict.fromkeys(each for each in (*applying, plan.regret, plan.plotted) if each not in checks):
            whole = Hindsight(transcript, self.ledger.shift)
            for claim in waiting:
                checks[claim] = self._check(claim, whole)
                checks[claim].look()
        audits = [
            _not_applicable(each, failed[each]) if failed[each] else _verdict(checks[plan.claims[each]], transcript)
            for each in plan.guarantees
        ]
        if plan.drawn and plan.headline in applying:
            audits.append(attrs.evolve(_verdict(checks[plan.drawn], transcript), false_alarm=plan.false_alarm))
        if not audits:
            audits = [Audit("none", "not_applicable", reason="the learner states no guarantee, and there is no claim")]
        values = {term: term(transcript.protected()) for term in self.measures if not term.in_u}
        curve, curves = None, {}
        if self.curve_points:
            rounds, regret, bound = np.concatenate(checks[plan.plotted].curve, axis=1)
            curve = Curve(rounds, regret, bound if plan.plotted in applying else np.full_like(bound, math.nan))
            curves = self._curves(rounds, values, [checks[claim] for claim in applying])
        finals = {term.name: float(each[-1]) for term, each in values.items()}
        loss, regret = float(self.ledger.unshifted.loss[-1]), checks[plan.regret].value
        return Findings(loss, regret, _tightness(audits), tuple(audits), curve, finals, curves)

    def _curves(self, rounds: Array, values: dict[Measured, Array], checks: Iterable[Check]) -> dict[str, Curve]:
        lines: dict[str, tuple[Array, Array]] = {}
        for check in checks:
            if isinstance(check, SidesCheck) and (sides := check.by_round()):
                lines.setdefault(check.formula.written[0], sides)
        for term in (term for term in values if term.by_round):
            lines.setdefault(term.name, (values[term], math.nan * values[term]))
        if not lines:
            return {}
        # A logarithmic axis needs the early rounds too.
        rows = np.union1d(rounds, np.geomspace(1, self.game.rounds, self.curve_points).round()).astype(int) - 1
        return {name: Curve(rows + 1.0, left[rows], right[rows]) for name, (left, right) in lines.items()}


@functools.lru_cache(maxsize=16)
def _evenly_spread(rounds: int, points: int) -> Indices:
    return np.unique(np.linspace(rounds, 1, points).round().astype(int))


def _not_applicable(guarantee: Guarantee, failed: list[str]) -> Audit:
    reason = f"it assumes that {' and that '.join(failed)}"
    return Audit(guarantee.name, "not_applicable", reason=reason, guarantee=guarantee)


def _verdict(check: Check, transcript: Transcript) -> Audit:
    audit = with_a_sample(check.audit(), check) if check.guarantee.by_chance else check.audit()
    return gate(tested(audit, check.claim, transcript, check.certify), check.allowance)


def _tightness(audits: list[Audit]) -> float | None:
    """That of the first bound that broke, or else of the first that applies."""
    shown = [each for each in audits if each.verdict == "violated"]
    shown += [each for each in audits if each.verdict != "not_applicable"]
    return shown[0].tightness if shown else None
