"""Ranks the players. Regrets in different games can't be compared, so each game has its own ranking."""

import collections
import math
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from .summaries import PairSummary

K = TypeVar("K")
V = TypeVar("V")
VERDICTS = ("holds", "violated", "inconclusive", "not_applicable", None)  # a game in which a player failed has none


def grouped(items: Iterable[V], key: Callable[[V], K]) -> dict[K, list[V]]:
    groups: dict[K, list[V]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def at_longest_horizon(pairs: list[PairSummary]) -> list[list[PairSummary]]:
    """For each game, its pairs at the longest horizon that has a finished game."""
    found = []
    for group in grouped(pairs, lambda pair: pair.game).values():
        _, longest = max((bool(pair.regrets), pair.rounds) for pair in group)
        found.append([pair for pair in group if pair.rounds == longest])
    return found


def figures(pairs: list[PairSummary]) -> dict[str, Any]:
    """The counts and the figures of these pairs' games. Each pair has the same weight in a mean."""

    def known(name: str) -> list[float]:
        return [value for pair in pairs if (value := getattr(pair, name)) is not None]

    def mean(values: list[float]) -> float | None:
        return sum(value / len(values) for value in values) if values else None

    verdicts = sum((pair.verdicts for pair in pairs), collections.Counter[str | None]())
    return {
        "worst_regret": max(known("worst_regret"), default=None),
        "mean_regret": mean(known("mean_regret")),
        "worst_tightness": max(known("worst_tightness"), default=None),
        "mean_tightness": mean(known("mean_tightness")),
        "games": verdicts.total(),
        **{verdict or "failed": verdicts[verdict] for verdict in VERDICTS},
    }


def ranking(pairs: list[PairSummary], role: str) -> list[dict[str, Any]]:
    """Learners by their worst regret and then their mean; adversaries by the violations, tightness or regret forced.

    A player that failed in some games comes after those that didn't, since its figures leave those games out.
    """
    sign, other = (1, "adversary") if role == "learner" else (-1, "learner")
    measures = ["worst_regret", "mean_regret"]
    if role == "adversary":
        measures = ["worst_tightness", "mean_tightness", *measures]
    ranked = []
    for name, own in grouped(pairs, lambda pair: str(getattr(pair, role))).items():
        hardest = max(own, key=lambda pair: [_number(getattr(pair, each), -math.inf) for each in measures[::2]])
        row = {"game": own[0].game, "rounds": own[0].rounds, "rank": None, role: name, **figures(own)}
        row["worst_against"] = getattr(hardest, other) if hardest.regrets else None
        scores = [math.inf if row[each] is None else sign * row[each] for each in measures]
        if role == "adversary":  # a test over the seeds may refute a bound that has no tightness
            scores.insert(0, not row["violated"])
        ranked.append(((row["worst_regret"] is None, any(role in pair.blamed for pair in own), *scores), row))
    ranked.sort(key=lambda item: item[0])
    places: dict[tuple[float, ...], int] = {}
    for place, (score, row) in enumerate(ranked, 1):
        row["rank"] = None if row["worst_regret"] is None else places.setdefault(score, place)
    return [row for _, row in ranked]


def _number(value: float | None, otherwise: float) -> float:
    return otherwise if value is None else value
