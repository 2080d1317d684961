"""Scores an attack on a bound that holds by chance. It gets more seeds for as long as it might be the best."""

import math
import statistics
from collections.abc import Callable, Mapping, Sequence

import attrs
import numpy as np

from .trials import FINE, Trial

# The games after which it may be dropped, by whether a rate of failure is bounded. A mean shows sooner than a tail.
LOOKS = {False: (1, 4), True: (1, 3, 6, 12, 24)}
SETTLED = 0.04  # of a score; a smaller standard error is worth no more games
DOUBT = 0.5  # standard errors are taken off a score, since the best of many is a lucky one


def averaged(
    first: Trial,
    again: Callable[[], Trial],
    rivals: Mapping[str, float],
    most: float = math.inf,
    settled: float = SETTLED,
) -> Trial:
    """`again` plays the attack with a fresh seed, up to `most` games in all, and `rivals` has the scores to beat."""
    games, scores = [first], first.scores
    for look in (each for each in LOOKS[first.has_failures] if each <= most):
        while len(games) < look and games[-1].status == FINE:
            games.append(again())
        if games[-1].status != FINE:
            return games[-1]
        found = {goal: _estimate(games, goal) for goal in first.scores}
        scores = {goal: score - DOUBT * error for goal, (score, error) in found.items()}
        is_settled = look > 1 and all(error <= settled * abs(score) for score, error in found.values())
        if is_settled or all(score + error < rivals.get(goal, -math.inf) for goal, (score, error) in found.items()):
            break
    return attrs.evolve(first, scores=scores)


def _estimate(games: Sequence[Trial], goal: str) -> tuple[float, float]:
    """The closeness that the claim is about, a mean or a quantile, and roughly its standard error."""
    values = np.array([each.scores.get(goal, 0.0) for each in games])
    sample = games[0].samples.get(int(goal.partition(",")[0])) if goal[0].isdigit() else None
    score, reach = float(values.mean()), 1.0
    if sample and sample.failures and 0 < sample.bound < 0.5:
        # Failures are too rare to count in a few games, so the quantile is read off the spread above the mean.
        deviations = statistics.NormalDist().inv_cdf(1 - sample.bound)
        reach = max(deviations, 1)
        score += deviations * math.sqrt(2 * np.mean(np.maximum(values - score, 0) ** 2))
        score = min(score, 1) + float(np.mean(values > 1))  # past that, only their rate speeds the test
    guess = abs(score) / 4 if reach > 1 else 0.0
    spread = float(values.std(ddof=1)) if len(games) > 1 else guess
    return score, reach * spread / math.sqrt(len(games))
