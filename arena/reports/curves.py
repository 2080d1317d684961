"""A tournament's charts. Each is of one learner, with a line for each adversary."""

from collections.abc import Callable, Iterator

import attrs
import numpy as np

from ..kernels import Array
from ..tournaments.growth import Growth
from ..tournaments.rankings import grouped
from ..tournaments.summaries import PairSummary, Stored
from .charts import COLOURS, Chart, Line, calls_for_logarithms
from .terminal import ViewPart, text

Pairs = list[PairSummary]


@attrs.frozen
class Curves:
    """Of one game. An adversary's place among the `adversaries` is its colour."""

    stored: Stored
    adversaries: list[str]
    learners: list[Pairs]  # each one's pairs at the longest horizon

    def regret_by_round(self) -> Iterator[ViewPart]:
        yield _heading("Regret")
        for pairs in self.learners:
            note = "regret as in its guarantee" if any(pair.own_regret for pair in pairs) else ""
            yield Chart(pairs[0].learner, "round", self._lines(pairs, self.stored.curves), note=note)

    def measures_by_round(self) -> Iterator[ViewPart]:
        curves = {pair.id: self.stored.measure_curves(pair) for pairs in self.learners for pair in pairs}
        for name in dict.fromkeys(name for each in curves.values() for name in each):
            yield _heading(name)
            named = {key: each[name] for key, each in curves.items() if name in each}
            for pairs in self.learners:
                lines = self._given(pairs, named)
                log_log = calls_for_logarithms([line for line in lines if not line.bound])
                yield _chart(pairs[0].learner, "round", lines, name, log_log)

    def measure_by_horizon(self, name: str, at_every_horizon: Pairs) -> Iterator[Chart]:
        series = grouped((pair for pair in at_every_horizon if pair.measures.get(name)), _players).values()
        means = {
            own[-1].id: np.array([[(pair.rounds, np.mean(pair.measures[name]), np.nan) for pair in own]]).swapaxes(1, 2)
            for own in series
            if len(own) > 1
        }
        for pairs in self.learners:
            lines = self._given(pairs, means)
            is_positive = all((line.y > 0).all() for line in lines if not line.bound)
            yield _chart(pairs[0].learner, "horizon T", lines, f"mean {name}", is_positive)

    def growth(self, rates: list[Growth]) -> Iterator[Chart]:
        """A bound on another regret than the game's is left out."""
        means = {}
        for each in rates:
            bounds = np.full_like(each.bounds, np.nan) if each.pairs[-1].own_regret else each.bounds
            means[each.pairs[-1].id] = np.array([[each.horizons, each.regrets, bounds]])
        for pairs in self.learners:
            yield _chart(pairs[0].learner, "horizon T", self._given(pairs, means), "mean regret", True)

    def _given(self, pairs: Pairs, curves: dict[int, Array]) -> list[Line]:
        return self._lines([pair for pair in pairs if pair.id in curves], lambda pair: curves[pair.id])

    def _lines(self, pairs: Pairs, curves_of: Callable[[PairSummary], Array]) -> list[Line]:
        """A pair's curves have, for each seed, a row of places, a row of values and a row of bounds."""
        lines, bounds = [], []
        for colour, pair in self._coloured(pairs):
            if (curves := curves_of(pair)).size:
                places, values, limits = curves.swapaxes(0, 1)
                band = values.min(axis=0), values.max(axis=0)
                lines.append(Line(pair.adversary, places[0], values.mean(axis=0), band=band, colour=colour))
                bounds.append(Line(pair.adversary, places[0], limits.mean(axis=0), bound=True))
        if all(each.y.shape == bounds[0].y.shape and np.allclose(each.y, bounds[0].y, atol=0) for each in bounds):
            bounds = [attrs.evolve(each, label="bound") for each in bounds[:1]]  # it is drawn once
        return lines + bounds

    def _coloured(self, pairs: Pairs) -> list[tuple[int, PairSummary]]:
        """If there are too many adversaries, only the hardest are drawn."""
        if len(self.adversaries) <= COLOURS:
            return sorted(((self.adversaries.index(pair.adversary), pair) for pair in pairs), key=lambda item: item[0])
        hardest = sorted(pairs, key=lambda pair: (pair.violation is None, -(pair.worst_regret or 0.0)))
        return list(enumerate(hardest[: COLOURS - 2]))


def _players(pair: PairSummary) -> tuple[str, str]:
    return pair.learner, pair.adversary


def _heading(name: str) -> ViewPart:
    return text(f"{name} by round", "bold") + text("\nThe mean and the range over the first seeds.", "dim")


def _chart(learner: str, x_title: str, lines: list[Line], name: str, log_log: bool) -> Chart:
    return Chart(learner, x_title, lines, note=f"{name}, log-log" if log_log else name, y_title=name, log_log=log_log)
