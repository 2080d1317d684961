"""A tournament's report: which bounds held and how near each came, what went wrong, and then the rankings."""

import collections
import copy
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import attrs
import numpy as np
from rich.text import Text

from ..auditor import Pooled
from ..auditor.verdicts import WORST_LAST
from ..errors import Role, printable
from ..tournaments.growth import WIDEST, Exponent, Growth, growth_rates
from ..tournaments.rankings import VERDICTS, at_longest_horizon, grouped, ranking
from ..tournaments.results import Tournament
from ..tournaments.summaries import Key, Nearest, PairSummary, Stored
from .curves import Curves
from .games import sides_in_words
from .names import short_names
from .terminal import VERDICT_STYLES, Bar, Cell, ViewPart, counted, figure, table, tally, text

MOST_NOTES, MOST_NOTES_ON_A_PAGE = 20, 200  # of each kind
MOST_COLUMNS, MOST_COLUMNS_ON_A_PAGE = 8, 16  # adversaries, in the table of pairs
MOST_GAMES = 30  # on a page
MOST_CHARTS = 60  # of each kind; the games share them


def page_view(results: Tournament) -> Iterator[ViewPart]:
    return tournament_view(results, is_page=True)


def tournament_view(results: Tournament, is_page: bool = False) -> Iterator[ViewPart]:
    stored, most = _briefly(results._stored), MOST_NOTES_ON_A_PAGE if is_page else MOST_NOTES
    played = [pair for pair in stored.pairs if pair.games]
    games, by_game = at_longest_horizon(played), grouped(played, lambda pair: pair.game)
    shown = games[:MOST_GAMES] if is_page else games
    yield _answer(results, played)
    for pairs in shown:
        yield from _bounds(by_game[pairs[0].game])
    violated = sorted((pair for pair in played if pair.violation), key=lambda pair: -pair.verdicts["violated"])
    failed = grouped((pair for pair in played if pair.failure), lambda pair: pair.failure and pair.failure.error)
    yield from _notes("Violations", list(map(_violation, violated)), most)
    yield from _notes("Failures", list(map(_failure, failed.values())), most)
    tests = sorted(
        ((pair, each) for pair in played for each in pair.pooled.values()), key=lambda each: not each[1].above
    )
    yield from _notes("Bounds by chance", [_pooled(*each) for each in tests], most)
    yield from _notes("Skipped", [_note(line) for line in skipped_lines(results)], most)
    growth, most_charts = growth_rates(stored), MOST_CHARTS // max(len(shown), 1)
    for pairs in shown:
        rates = [each for each in growth if each.pairs[0].game == pairs[0].game]
        adversaries = ranking(pairs, "adversary")
        names = [row["adversary"] for row in adversaries]
        curves = Curves(stored, names, list(grouped(pairs, lambda pair: pair.learner).values())[:most_charts])
        setting = f"{pairs[0].game}, {counted(pairs[0].rounds, 'round')}"
        yield _adversaries(adversaries, setting)
        yield from _grid(pairs, names, MOST_COLUMNS_ON_A_PAGE if is_page else MOST_COLUMNS)
        yield from _measures(by_game[pairs[0].game], curves)
        yield curves.regret_by_round()
        yield from _learners(pairs, setting)
        yield from _growth(rates)
        yield curves.growth([each for each in rates if each.margin(each.raw) is not None])
    if len(shown) < len(games):
        yield f"This page shows {len(shown)} of the {len(games):,} kinds of game. The stored results have them all."
    if is_page:
        yield text(f"The chance of a wrong verdict on a probabilistic bound is at most {stored.false_alarm:g}.", "dim")


def _briefly(stored: Stored) -> Stored:
    """With its games and players under their short names."""
    brief = copy.copy(stored)
    games, learners, adversaries = (
        short_names(getattr(pair, role) for pair in stored.pairs) for role in ("game", "learner", "adversary")
    )
    brief.pairs = [
        attrs.evolve(pair, game=games[pair.game], learner=learners[pair.learner], adversary=adversaries[pair.adversary])
        for pair in stored.pairs
    ]
    return brief


def short(value: float | None) -> str:
    """A number to about four digits, and more near 1, where a tightness shows on which side of its bound it is."""
    if value is None:
        return "-"
    if abs(value - 1) < 1e-3:
        return f"{value:.6g}"
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e9 else f"{value + 0.0:.4g}"


def _place(pair: PairSummary) -> str:
    return f"{pair.learner} against {pair.adversary} in {pair.game}, {counted(pair.rounds, 'round')}"


def _note(*lines: str | None, command: str | None = None) -> Text:
    """Its first line stands out from the indented rest. No name can start a line of its own."""
    first, *rest = (Text(printable(line)) for line in lines if line)
    return Text("\n  ").join([first, *rest, *([text(printable(command), "command")] if command else [])])


def _notes(title: str, notes: list[Text], most: int) -> Iterator[Text]:
    if notes:
        more = [Text(f"... and {len(notes) - most:,} more")] if len(notes) > most else []
        yield Text("\n").join([text(title, "bold"), *notes[:most], *more])


def _tightness(value: float | None, violated: bool = False) -> Bar:
    bar = Bar(short(value), "bold red" if violated else "")
    bar.share = min(max(value or 0.0, 0.0), 1.0)
    return bar


def _verdicts(counts: Mapping[str, int]) -> Text:
    names = [name for name in (each or "failed" for each in VERDICTS) if counts[name]]
    return Text(", ").join(
        text(f"{name}: {counts[name]:,}", VERDICT_STYLES.get(name, "bold magenta")) for name in names
    )


def _by_bound(pairs: list[PairSummary]) -> dict[tuple[str, str, Key], list[PairSummary]]:
    """For each game, learner and guarantee, the pairs in which it applied."""
    found = collections.defaultdict(list)
    for pair in pairs:
        for key in pair.bounds:
            found[pair.game, pair.learner, key].append(pair)
    return found


def _counts(pairs: list[PairSummary], key: Key) -> collections.Counter[str]:
    return sum((pair.bounds[key].verdicts for pair in pairs), collections.Counter())


def _named(pair: PairSummary, key: Key) -> str:
    name, namesakes = key
    numbered = f"{name} ({namesakes + 1})" if namesakes else name
    return f"{numbered} {pair.claim}" if pair.claim else numbered


def _nearest(candidates: Iterable[tuple[PairSummary, Nearest | None]]) -> tuple[PairSummary, Nearest] | None:
    known = [(pair, nearest) for pair, nearest in candidates if nearest]
    return max(known, key=lambda each: each[1].tightness, default=None)


def _answer(results: Tournament, pairs: list[PairSummary]) -> Text:
    counts = [_counts(own, key) for (_, _, key), own in _by_bound(pairs).items()]
    tests = [each for pair in pairs for each in pair.pooled.values()]
    failures = results.verdicts[None]
    where = "in every game that finished" if failures or results.missing else "in every game"
    answer = tally((max(each, key=WORST_LAST.index) for each in counts), "against every adversary" if tests else where)
    doubts = ""
    if above := sum(each.above and each.verdict == "inconclusive" for each in tests):
        doubts += f" In {counted(above, 'undecided test')}, the mean regret or the rate of failure is above its bound."
    if failures:
        culprit = "A player or the game's own code" if any(Role.GAME in pair.blamed for pair in pairs) else "A player"
        doubts += f" {culprit} failed in {counted(failures, 'game')}."
    lines = [text(answer.plain + doubts, str(answer.spans[0].style)), text(printable(results._headline()))]
    headlines = ((p, b.nearest) for p in pairs for b in p.bounds.values() if b.nearest and b.nearest.round is None)
    if found := _nearest(headlines):
        pair, nearest = found
        reached = f"The highest tightness of a learner's main bound is {short(nearest.tightness)}"
        lines.append(_note(f"{reached}: {_place(pair)}.", command=pair.replay_command(nearest.seed)))
    return Text("\n").join(lines)


def _bounds(pairs: list[PairSummary]) -> Iterator[ViewPart]:
    rows: list[list[Cell]] = []
    for (_, learner, key), own in _by_bound(pairs).items():
        counts, where, tightness = _counts(own, key), "", None
        if tests := [(pair, test) for pair in own if (test := pair.bounds[key].pooled)]:
            pair, test = max(tests, key=lambda each: each[1].failure_rate or each[1].tightness or 0.0)
            rate = "the mean" if test.failure_rate is None else f"a failure rate of {short(100 * test.failure_rate)}%"
            tightness, where = test.tightness, f"{pair.adversary}, T = {pair.rounds:,}, {rate}"
        elif found := _nearest((pair, pair.bounds[key].nearest) for pair in own):
            pair, nearest = found
            tightness, where = nearest.tightness, f"{pair.adversary}, T = {pair.rounds:,}, seed {nearest.seed}"
            where += f", round {nearest.round:,}" if nearest.round else ""
        name = _named(own[0], key) + (" (vacuous)" if all(pair.bounds[key].vacuous for pair in own) else "")
        rows.append([learner, name, _verdicts(counts), _tightness(tightness, counts["violated"] > 0), where])
    if rows:
        header = ["learner", "guarantee", "games", "tightness", "tightest game"]
        yield table(header, rows, f"Bounds in {pairs[0].game}")
        has_sides = any(bound.has_sides for pair in pairs for bound in pair.bounds.values())
        ratio = "a claim's smaller side divided by its larger" if has_sides else "the regret divided by the bound"
        yield text(f"Tightness is {ratio}, where the two come nearest.", "dim")


def _adversaries(ranked: list[dict[str, Any]], setting: str) -> ViewPart:
    header = ["", "adversary", "worst tightness", "against", "mean tightness", "worst regret", "games"]
    rows = [
        [row["rank"], row["adversary"], _tightness(row["worst_tightness"], row["violated"] > 0), row["worst_against"]]
        + [short(row["mean_tightness"]), short(row["worst_regret"]), _verdicts(row)]
        for row in ranked
    ]
    return table(header, rows, f"Adversaries in {setting}")


def _learners(pairs: list[PairSummary], setting: str) -> Iterator[ViewPart]:
    """Learners that aim at different classes aren't ranked: the game's class would favour those that aim at it."""
    header = ["", "learner", "worst regret", "against", "mean regret", "games"]
    rows = [
        [row["rank"], row["learner"], short(row["worst_regret"]), row["worst_against"], short(row["mean_regret"])]
        + [_verdicts(row)]
        for row in ranking(pairs, "learner")
    ]
    if others := sorted({pair.learner for pair in pairs if pair.own_regret}):
        yield table(header[1:], sorted((row[1:] for row in rows), key=str), f"Learners in {setting}")
        whose = printable(", ".join(others[:5])) + (" and others" if len(others) > 5 else "")
        words = "The learners aren't ranked, since they aim at different things. This table has the game's own regret"
        yield text(f"{words}, but the main bound of {whose} is on another, such as against a larger class.", "dim")
    else:
        yield table(header, rows, f"Learners in {setting}")


def _grid(pairs: list[PairSummary], adversaries: list[str], most: int) -> Iterator[ViewPart]:
    """Each pair's worst tightness or, if no learner has a bound, its mean regret."""
    has_bounds = any(pair.worst_tightness is not None for pair in pairs)

    def cell(pair: PairSummary) -> Cell:
        if not pair.regrets:
            return text("failed", "bold magenta")
        return _tightness(pair.worst_tightness, bool(pair.violation)) if has_bounds else short(pair.mean_regret)

    cells, columns = {(pair.learner, pair.adversary): cell(pair) for pair in pairs}, adversaries[:most]
    learners = dict.fromkeys(pair.learner for pair in pairs)
    if len(learners) > 1 and len(columns) > 1:
        title = f"{'Worst tightness' if has_bounds else 'Mean regret'} of each pair"
        if len(adversaries) > most:
            title += f", for the first {most} adversaries"
        rows = ([learner, *(cells.get((learner, name), "-") for name in columns)] for learner in learners)
        yield table(["", *columns], rows, title)


def _measures(pairs: list[PairSummary], curves: Curves) -> Iterator[ViewPart]:
    pairs = [pair for own in grouped(pairs, lambda pair: (pair.learner, pair.adversary)).values() for pair in own]
    for name in dict.fromkeys(name for pair in pairs for name in pair.measures):
        rows: list[list[Cell]] = [
            [pair.learner, pair.adversary, pair.rounds, *(float(take(values)) for take in (np.mean, np.min, np.max))]
            for pair in pairs
            if (values := pair.measures.get(name))
        ]
        header = ["learner", "adversary", "T", "mean", "least", "most"]
        yield table(header, rows, f"{name} at the end of {pairs[0].game}")
        yield curves.measure_by_horizon(name, pairs)
    yield curves.measures_by_round()


def _growth(rates: list[Growth]) -> Iterator[ViewPart]:
    def words(growth: Growth, exponent: Exponent | None) -> str:
        margin = growth.margin(exponent)
        return "-" if exponent is None or margin is None else f"{round(exponent.value, 3) + 0.0:.3f} ± {margin:.3f}"

    rows = [
        [each.pairs[0].learner, each.pairs[0].adversary, words(each, each.raw), words(each, each.without_log)]
        + [f"{round(each.bound.value, 3) + 0.0:.3f}" if each.bound and not each.pairs[-1].own_regret else "-"]
        for each in rates
        if each.margin(each.raw) is not None
    ]
    if rows:
        header = ["learner", "adversary", "exponent", "with ln T divided out", "bound's exponent"]
        title = f"Growth of the mean regret with T in {rates[0].pairs[0].game}, with 95% intervals"
        yield table(header, rows, title)
        extra = float(np.polyfit(logs := np.log(rates[0].horizons), np.log(logs), 1)[0])
        slope = f"Each exponent is a slope over these horizons, where a factor of ln T adds about {extra:.2f}"
        yield text(f"{slope}. So a bound of order T^(1/3) ln T has about {1 / 3 + extra:.2f}.", "dim")
    if len(rows) < len(rates):
        needs = f"One needs three horizons, a positive mean regret at each, and an interval within ± {WIDEST}"
        yield text(f"There is no growth exponent for {counted(len(rates) - len(rows), 'pair')}. {needs}.", "dim")


def _violation(pair: PairSummary) -> Text:
    assert pair.violation is not None
    seed, key, audit = pair.violation
    title = f"{_place(pair)}: {pair.bounds[key].verdicts['violated']:,} of {counted(pair.games, 'game')}"
    if test := pair.bounds[key].pooled:
        return _note(title, f"{_named(pair, key)}: {_tested(test)}", test.note)
    if audit.get("sides"):
        figures = sides_in_words(audit["sides"], audit["left"], audit["right"])
    else:
        figures = f"regret {figure(audit['regret'][0])} exceeds the bound {figure(audit['bound'])}"
    where = f"seed {seed}, round {figure(audit['round'])}"
    return _note(title, f"{_named(pair, key)}: {figures} ({where})", command=pair.replay_command(seed))


def _failure(pairs: list[PairSummary]) -> Text:
    pair, failure = pairs[0], pairs[0].failure
    assert failure is not None
    others = f" (and {counted(len(pairs) - 1, 'other pair')})" if len(pairs) > 1 else ""
    title = f"{_place(pair)}{others}: {counted(sum(each.verdicts[None] for each in pairs), 'game')}"
    trace = (failure.traceback or "").splitlines()[-12:]
    return _note(title, failure.error, *trace, command=pair.replay_command(failure.seed))


def _pooled(pair: PairSummary, test: Pooled) -> Text:
    verdict = f"{test.verdict} (vacuous)" if test.vacuous else test.verdict
    return _note(f"{_place(pair)}: {verdict}", f"{test.name}: {_tested(test)}; false-alarm rate {test.false_alarm:.2g}")


def _tested(test: Pooled) -> str:
    if test.regret is None:
        return str(test.reason)
    if test.sides:
        return f"on average {sides_in_words(test.sides, test.left, test.right)}; {test.reason}"
    return f"mean regret {figure(test.regret[0])}, bound {figure(test.bound)}; {test.reason}"


def skipped_lines(results: Tournament) -> list[str]:
    reasons = grouped(results._stored.skipped, lambda pair: pair.skipped)
    return [f"{counted(len(pairs), 'pair')}: {reason}" for reason, pairs in reasons.items()]
