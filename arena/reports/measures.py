"""The tables and charts of measures, for one game and for a tournament."""

from collections.abc import Iterator, Sequence

import numpy as np

from ..errors import printable
from ..kernels import Array
from ..runs import Result
from ..tournaments.rankings import grouped
from ..tournaments.summaries import PairSummary, Stored
from .charts import Chart, Line
from .curves import coloured, merged
from .terminal import Cell, ViewPart, figure, table, text

FLAT = 20  # on a linear axis, a line looks like 0 where it is this many times below its peak


def calls_for_logarithms(lines: Sequence[Line]) -> bool:
    """Whether the lines are positive, and one of them would look like 0 along half of a linear chart."""
    heights = [y[np.isfinite(y)] for y in (line.y for line in lines)]
    if not (heights and all(y.size and y.min() >= 0 and (y > 0).mean() > 0.5 for y in heights)):
        return False
    peak = max(y.max() for y in heights)
    along = (np.interp(np.linspace(line.x[0], line.x[-1], 101), line.x, line.y) for line in lines)
    return any((y < peak / FLAT).mean() > 0.5 for y in along)


def measure_charts(result: Result) -> Iterator[Chart]:
    """One for each running measure, and for each claim's left side with its right."""
    rights = {audit.sides[0]: audit.sides[2] for audit in reversed(result.audits) if audit.sides}
    for name, curve in result.curves.items():
        line = Line(name, curve.rounds, curve.regret)
        right = Line(rights.get(name, ""), curve.rounds, curve.bound, bound=True)
        yield Chart(f"{name} by round", "round", [line, right], y_title=name, log_log=calls_for_logarithms([line]))


def measures_view(stored: Stored, pairs: list[PairSummary], adversaries: list[str], charts: int) -> Iterator[ViewPart]:
    """Of one game's pairs, at every horizon. It draws at most so many learners' `charts` of each kind."""
    drawn = list(grouped(pairs, lambda pair: pair.learner).values())[:charts]
    pairs = [pair for own in grouped(pairs, lambda pair: (pair.learner, pair.adversary)).values() for pair in own]
    for name in dict.fromkeys(name for pair in pairs for name in pair.measures):
        rows: list[list[Cell]] = [
            [pair.learner, pair.adversary, pair.rounds, *map(float, _spread(np.array(values)))]
            for pair in pairs
            if (values := pair.measures.get(name))
        ]
        header = ["learner", "adversary", "T", "mean", "least", "most"]
        yield table(header, rows, f"{name} at the end of {pairs[0].game}")
        yield from filter(None, (_by_horizon(name, own, adversaries) for own in drawn))
    longest = [[pair for pair in own if pair.rounds == max(each.rounds for each in own)] for own in drawn]
    curves = {pair.id: stored.measure_curves(pair) for own in longest for pair in own}
    for name in dict.fromkeys(name for each in curves.values() for name in each):
        yield text(printable(f"{name} by round"), "bold") + text(
            "\nThe mean and the range over the first seeds.", "dim"
        )
        for own in longest:
            lines, rights = [], []
            for colour, pair in coloured([each for each in own if name in curves[each.id]], adversaries):
                rounds, values, right = curves[pair.id][name].transpose(1, 0, 2)
                mean, *band = _spread(values)
                lines.append(Line(pair.adversary, rounds[0], mean, band=(band[0], band[1]), colour=colour))
                rights.append(Line(pair.adversary, rounds[0], right.mean(axis=0), bound=True))
            yield _chart(own[0].learner, name, "round", lines, merged(rights))


def _by_horizon(name: str, pairs: list[PairSummary], adversaries: list[str]) -> Chart | None:
    series = grouped((pair for pair in pairs if pair.measures.get(name)), lambda pair: pair.adversary)
    lines = []
    for colour, last in coloured([own[-1] for own in series.values() if len(own) > 1], adversaries):
        own = series[last.adversary]
        means = [float(np.mean(pair.measures[name])) for pair in own]
        lines.append(Line(last.adversary, [pair.rounds for pair in own], means, colour=colour))
    if not lines:
        return None
    is_positive = all((line.y > 0).all() for line in lines)
    note = f"mean {name}, log-log" if is_positive else f"mean {name}"
    return Chart(pairs[0].learner, "horizon T", lines, note=note, y_title=name, log_log=is_positive)


def _chart(title: str, name: str, x_title: str, lines: list[Line], bounds: list[Line]) -> Chart:
    log_log = calls_for_logarithms(lines)
    return Chart(
        title, x_title, lines + bounds, note=f"{name}, log-log" if log_log else name, y_title=name, log_log=log_log
    )


def _spread(values: Array) -> tuple[Array, Array, Array]:
    """Over the seeds."""
    return values.mean(axis=0), values.min(axis=0), values.max(axis=0)


def sides_in_words(sides: Sequence[str], left: float | None, right: float | None) -> str:
    """As in "cost is 7, and 2*optimum is 6". A side that is only a number speaks for itself."""
    said = [
        f"{words} is {figure(value)}"
        for words, value in zip(sides[::2], (left, right), strict=True)
        if words != figure(value)
    ]
    return ", and ".join(said)
