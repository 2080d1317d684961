"""A search's result, for the terminal and for the message of a failed assertion."""

import math
from collections.abc import Iterator, Sequence

from ..auditor import Audit, Pooled
from ..rules import Lemma
from ..runs import Result
from ..search import Fit, Stress
from ..search.exports import broken, rounds_table
from .charts import Chart, Line
from .games import game_charts, game_parts, result_view, sides_in_words
from .names import short_name
from .terminal import Cell, ViewPart, counted, figure, table, text

MOST_LINES = 6  # for the worst game's moves; more say nothing to a reader


def stress_view(found: Stress) -> Iterator[ViewPart]:
    worst = found.worst
    yield stress_answer(found)
    yield from counterexample_view(found)
    which = "One game of the best attack in" if _pooled(worst) else "The worst of"
    traced = f" and {found.traced_games:,} traced ones" if found.traced_games else ""
    yield from game_parts(worst, text(f"{which} {counted(found.games, 'game')}{traced}:", "bold"))
    if 0 < len(found.strategy) <= MOST_LINES and found.strategy != found.pattern:
        yield "\n".join(found.strategy)
    if found.notes:
        yield "\n".join(found.notes)
    if not worst.error:
        yield game_charts(worst)


def counterexample_view(found: Stress) -> Iterator[ViewPart]:
    smallest = found.smallest
    if smallest is None or smallest.transcript is None:
        return
    audit, rounds = broken(smallest), counted(smallest.rounds, "round")
    if isinstance(audit, Pooled):
        return
    heading = "The smallest violation found" if audit else "The smallest game with this failure"
    instance = [f"The adversary is {smallest.adversary}."] if found._instance else []  # whole, to be played again
    yield text(f"{heading} has {rounds}:", "bold") + text("\n".join(["", *instance, *found.pattern]))
    yield from _explanation(smallest)
    if smallest is not found.worst or smallest.error:
        yield game_charts(smallest)


def game_view(result: Result) -> Iterator[ViewPart]:
    """One game, with its rounds if it is a violation."""
    yield from result_view(result)
    if result.verdict == "violated":
        yield from _explanation(result)


def stress_answer(found: Stress) -> ViewPart:
    evidence = found.evidence
    players = f"{short_name(evidence.learner)} in {short_name(evidence.game)}"
    if evidence.error:
        return text(f"The search found a game in which {players} fails.", "bold magenta")
    if audit := broken(evidence):
        proof = (
            f", over fresh seeds, with a chance of {audit.false_alarm:g} of a false alarm" if audit.false_alarm else ""
        )
        return text(f"{players} breaks {_bound(audit)}{proof}.", "bold red")
    if found.verdict == "not_applicable":
        return "There was no bound to break, so the search looked for the most regret. Give one with --claim."
    if any(audit.sample or isinstance(audit, Pooled) for audit in found.worst.audits):
        return _answer_by_chance(found.worst)
    nearest = ""
    is_a_share = all(each.regret[0] > 0 for each in evidence.audits if each.sides and each.regret)
    if found.closeness is not None and is_a_share:
        nearest = f" The nearest game reached {found.closeness:.2%} of a bound."
    trend = "was still improving, so give it more time" if found.improving else "had stopped improving"
    return f"No violation was found. That is evidence, not a proof.{nearest} The search {trend}."


def _pooled(result: Result) -> list[Pooled]:
    return [audit for audit in result.audits if isinstance(audit, Pooled)]


def _answer_by_chance(worst: Result) -> ViewPart:
    """One game may go far past a bound by chance, so only the mean or the rate of failure is news."""
    if above := [audit for audit in _pooled(worst) if audit.above]:
        audit = max(above, key=lambda each: each.clearly)
        figures = "The rate of failure is above what is allowed for"
        if audit.regret and audit.sides:
            figures = f"On average {sides_in_words(audit.sides, audit.left, audit.right)}, which goes against the claim"
        elif audit.regret:
            figures = f"The mean regret, {figure(audit.regret[0])}, is above {figure(audit.bound)}, which is the bound"
        doubt = "Luck is unlikely to explain that, but" if audit.clearly else "That may be luck, and"
        tested = counted(audit.games, "game")
        return text(f"{figures} {_bound(audit)}. {doubt} the test of {tested} is undecided.", "bold yellow")
    if undecided := [audit for audit in worst.audits if audit.verdict == "inconclusive"]:
        return text(f"The search could not decide {_bound(undecided[0])}.", "bold yellow")
    return "No violation was found, and the best attack was tested on fresh seeds. That is evidence, not a proof."


def _explanation(result: Result) -> Iterator[ViewPart]:
    yield table(*rounds_table(result))
    if (audit := broken(result)) is None:
        return
    assert audit.regret and audit.bound is not None
    if isinstance(audit.guarantee, Lemma):
        where = f"In round {audit.round:,}" + (f", for {audit.comparator}," if audit.comparator else "")
        sides = f"its left side is {figure(audit.regret[0])} and its right side is {figure(audit.bound)}"
        yield f"{where} {_bound(audit)} fails: {sides}.\nHere {audit.reason}."
        return
    if audit.sides:
        where = f"After round {audit.round:,}" + (f", against {audit.comparator}," if audit.comparator else "")
        sides = sides_in_words(audit.sides, audit.left, audit.right)
        yield f"{where} {sides}.\nSo {_bound(audit)} fails by {figure(audit.excess)}."
        return
    along = ", along the loss's tangents," if audit.guarantee and audit.guarantee.linearised else ""
    excess = figure(audit.regret[0] - audit.bound)
    yield (
        f"After round {audit.round:,} the regret{along} against {audit.comparator} is {figure(audit.regret[0])}.\n"
        f"The bound, {_bound(audit)}, is {figure(audit.bound)}.\n"
        + (f"The excess of {excess} survives a recheck to 60 digits." if audit.is_exact else f"The excess is {excess}.")
    )


def _bound(audit: Audit) -> str:
    return f'"{(audit.guarantee and audit.guarantee.statement) or audit.name}"'


def fit_view(found: Fit) -> Iterator[ViewPart]:
    end, beyond = ("greatest", "larger") if found.greatest else ("least", "smaller")
    answer = f'The {end} C that the search can\'t refute in "{found.claim}" is {figure(found.constant)}.'
    if any(point.has_another_side for point in found.points):
        answer = f'The values of C that the search refutes in "{found.claim}" end at {figure(found.constant)}.'
    if math.isinf(found.constant):
        answer = f'The search refutes {"every" if found.constant > 0 else "no"} C that it tried in "{found.claim}".'
    yield text(answer, "bold")
    yield from (text(f"Warning: {warning}", "bold yellow") for warning in found.warnings)
    games = [point.worst for point in found.points]
    columns: dict[str, Sequence[Cell]] = {
        "game": [short_name(each.game) for each in games],
        "learner": [short_name(each.learner) for each in games],
        "T": [each.rounds for each in games],
        "C": [{math.inf: "none", -math.inf: "any"}.get(point.constant, point.constant) for point in found.points],
    }
    if sides := games[0].audits[0].sides:
        columns[sides[0]] = [each.audits[0].left for each in games]
    elif not isinstance(games[0].audits[0].guarantee, Lemma):
        columns["regret"] = [each.regret for each in games]
    columns["worst adversary"] = [short_name(each.adversary) for each in games]
    by_chance = any(point.estimate != point.constant for point in found.points)
    if by_chance:
        columns["C for the mean"] = [point.estimate for point in found.points]
    yield table(list(columns), list(zip(*columns.values(), strict=True)))
    if by_chance and not found.constant:
        yield "These games are too few to refute a positive C."
    elif any(point.is_by_rounding and point.constant == found.constant for point in found.points):
        yield f"Only rounding tells this C from a far {beyond} one, so the true C may be very different, or not exist."
    elif math.isfinite(found.constant):
        yield f"A slightly {beyond} C is refuted. That this one is enough is evidence, not a proof."
    yield fit_chart(found)


def fit_chart(found: Fit) -> Chart:
    """C against T, with a line for each game and learner."""
    lines: dict[str, list[tuple[int, float]]] = {}
    for point in found.points:
        lines.setdefault(point.line, []).append((point.worst.rounds, point.estimate))
    drawn = [Line(name, [x for x, _ in line], [y for _, y in line]) for name, line in lines.items()]
    title = f"The {'greatest' if found.greatest else 'least'} C not refuted in {found.claim}"
    return Chart(title, "horizon T", drawn, logarithmic=True, y_title="C")
