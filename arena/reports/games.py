"""One game's result."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
from rich.text import Text

from ..auditor import Audit
from ..errors import shortened
from ..rules import Lemma
from ..runs import Result
from .charts import Chart, Line, calls_for_logarithms
from .moves import by_round, move_charts
from .names import short_name
from .terminal import Cell, ViewPart, counted, figure, table, tally, text, verdict_text

WIDEST = 60  # characters of a comparator's name in a table
AUDIT_HEADER = ("guarantee", "verdict", "regret", "bound", "round", "against")
LEMMA_HEADER = ("lemma", "verdict", "left", "right", "round", "for")


def header_of(audit: Audit) -> tuple[str, ...]:
    """A side that is one name heads its own column."""
    if not audit.sides:
        return LEMMA_HEADER if isinstance(audit.guarantee, Lemma) else AUDIT_HEADER
    left, _, right = audit.sides
    names = left if left.isidentifier() else "left", right if right.isidentifier() else "right"
    return ("guarantee", "verdict", *names, "round", *(["against"] if audit.comparator else []))


def audit_row(audit: Audit) -> list[Cell]:
    regret: Cell = None
    if audit.regret is not None:
        least, most = audit.regret
        regret = least if figure(least) == figure(most) else f"{figure(least)} to {figure(most)}"
    verdict = verdict_text(audit.verdict) + (" (vacuous)" if audit.vacuous and audit.verdict == "holds" else "")
    sides = [audit.bound, regret] if audit.is_reversed else [regret, audit.bound]
    against = shortened(audit.comparator or "", WIDEST)
    return [audit.name, verdict, *sides, audit.round, against][: len(header_of(audit))]


def remarks(audits: Sequence[Audit], prefix: str = "") -> Iterator[str]:
    for audit in audits:
        if audit.verdict == "violated" and len(audit.comparator or "") > WIDEST:
            yield f"{prefix}{audit.name}: broken against {audit.comparator}."
        if audit.reason:
            yield f"{prefix}{audit.name}: {audit.reason}."
        if audit.false_alarm is not None:
            yield f"{prefix}{audit.name}: probabilistic, with a false-alarm rate of {audit.false_alarm:g}."
        if audit.vacuous:
            yield f"{prefix}{audit.name}: vacuous, since every learner that stays in range meets it."


def sides_in_words(sides: Sequence[str], left: float | None, right: float | None) -> str:
    """As in "cost is 7, and 2*optimum is 6". A side that is only a number speaks for itself."""
    values = zip(sides[::2], map(figure, (left, right)), strict=True)
    return ", and ".join(f"{words} is {value}" for words, value in values if words != value)


def answer(results: Sequence[Result], where: str) -> Text:
    if failed := [result for result in results if result.error]:
        which = "the game" if len(results) == 1 else f"{len(failed):,} of {len(results):,} games"
        return text(f"There is no verdict on {which}, because a player or a plugin failed.", "bold magenta")
    verdicts = []
    for result in results:
        own = [audit.verdict for audit in result.audits]
        # A saved game is inconclusive if a guarantee lacks its code, though no audit is.
        verdicts += own if result.verdict != "inconclusive" or "inconclusive" in own else [*own, "inconclusive"]
    return tally(verdicts, where)


def players(result: Result) -> str:
    learner, adversary, game = map(short_name, (result.learner, result.adversary, result.game))
    return f"{learner} against {adversary} in {game}, {counted(result.rounds, 'round')}"


def result_view(result: Result) -> Iterator[ViewPart]:
    yield from game_parts(result, answer([result], "in this game"))
    yield game_charts(result)


def game_parts(result: Result, heading: Text) -> Iterator[ViewPart]:
    heading += text(f"\n{players(result)}, seed {result.seed}\n")
    if result.error:
        yield heading + text(result.error, "magenta")
        return
    regret = {"regret": result.regret} if _shows_the_regret(result) else {}
    figures = {"loss": result.loss, **regret, **result.measures, "tightness": result.tightness}
    summary = "   ".join(f"{name} {figure(value)}" for name, value in figures.items())
    yield heading + text(f"{summary}   verdict ") + verdict_text(result.verdict)
    if any(audit.guarantee or audit.regret for audit in result.audits):
        for header in dict.fromkeys(map(header_of, result.audits)):
            yield table(header, (audit_row(each) for each in result.audits if header_of(each) == header))
    if lines := list(remarks(result.audits)):
        yield "\n".join(lines)
    if result.remark:
        yield result.remark


def _shows_the_regret(result: Result) -> bool:
    """It does unless every claim is about something else."""
    sides = [audit.sides for audit in result.audits if audit.verdict != "not_applicable"]
    return not sides or any(each is None or re.search(r"\bregret\b", " ".join(each)) for each in sides)


def game_charts(result: Result, names: Sequence[str] = ()) -> Iterator[Chart]:
    """The measures, the regret and, if the moves were kept, what led to them. The `names` are the coordinates'."""
    rights = {audit.sides[0]: audit.sides[2] for audit in reversed(result.audits) if audit.sides}
    for name, curve in result.curves.items():
        line = Line(name, curve.rounds, curve.regret)
        right = Line(rights.get(name, ""), curve.rounds, curve.bound, bound=True)
        yield Chart(f"{name} by round", "round", [line, right], y_title=name, log_log=calls_for_logarithms([line]))
    if result.curve and _shows_the_regret(result):
        name = next((audit.name for audit in result.audits if audit.verdict != "not_applicable"), "")
        bound = Line(f"bound ({name})", result.curve.rounds, result.curve.bound, bound=True)
        yield Chart("Regret by round", "round", [Line("regret", result.curve.rounds, result.curve.regret), bound])
    if (kept := result.transcript) is not None:
        played = kept.until_failure()
        yield from move_charts(played, names)
        if played.weights.size and not np.array_equal(played.weights[: played.scored], played.points[: played.scored]):
            yield by_round("The learner's weights", played.weights, () if played.game.has_features else names)
