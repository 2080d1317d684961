"""Tests a bound on a mean over many games, by betting. A bound with a probability is one on the rate of failure.

For each comparator, a gambler stakes a fixed share of its wealth on each game's regret falling on one side of the
bound. If the mean is on the other side, the wealth is a supermartingale, so by Ville's inequality it ever reaches 1/δ
with probability at most δ. The wealth is averaged over several shares.
"""

import math
from collections.abc import Iterable

import numpy as np

from ..kernels import Array
from .verdicts import Audit, Sample, Verdict

SHARES = np.array([0.02, 0.05, 0.1, 0.2, 0.4, 0.7, 0.95])
DRAWN = "the bound differs from seed to seed, as when it names a number that the learner draws, so no mean is tested"


def judge_expectation(name: str, samples: Iterable[Sample], false_alarm: float) -> Audit:
    """Tests a bound in expectation or with a probability, from one or more games that differ only in their seeds.

    `violated` and `holds` are each wrong with probability at most `false_alarm`, however often they are asked for.
    """
    games, bounds, total, above, below = 0, 0.0, np.zeros(1), np.zeros((1, 1)), np.zeros((1, 1))
    first_moves, first_stakes, is_fixed, vacuous = None, None, True, True
    for sample in samples:
        # A bet is fair only if what can be won and lost is the same in every game.
        stakes = sample.bound - sample.least, sample.limit - sample.bound
        first_stakes = first_stakes or stakes
        for now, first in zip(stakes, first_stakes, strict=True):
            is_fixed &= math.isclose(now, first, rel_tol=1e-9, abs_tol=1e-12 * abs(sample.bound))
        vacuous &= sample.bound >= sample.limit
        regrets = sample.regrets
        returns = np.maximum(regrets, sample.least) - sample.bound
        if sample.hindsight is not None:
            # The first game's best comparator is a fixed one in the later games. Its regret is known if they repeat it.
            first_moves = first_moves or sample.moves
            regrets = np.append(regrets, sample.hindsight if sample.moves == first_moves else sample.least)
            returns = np.append(returns, regrets[-1] - sample.bound if games else 0.0)
        games, bounds, total = games + 1, bounds + sample.bound, total + regrets
        most = sample.regrets + sample.gap if sample.most is None else np.array([sample.most])
        if -math.inf < sample.least < sample.bound < sample.limit:
            above = above + _log_gain(returns / (sample.bound - sample.least))
        if sample.bound < sample.limit < math.inf:
            below = below + _log_gain((sample.bound - most) / (sample.limit + sample.gap - sample.bound))
    mean = float(total.max()) / games
    interval = mean, mean + sample.gap
    if not (is_fixed or vacuous):
        return Audit(name, "inconclusive", interval, bounds / games, reason=DRAWN, false_alarm=false_alarm)
    verdict: Verdict = "inconclusive"
    if _log_wealth(above).max() >= math.log(total.size / false_alarm):
        verdict = "violated"
    elif vacuous or _log_wealth(below).min() >= math.log(1 / false_alarm):
        verdict = "holds"
    reason = f"the mean over {games:,} games"
    if sample.failures:
        reason = f"the figures are rates of failure: the bound broke in {round(mean * games):,} of {games:,} games"
    if verdict == "inconclusive":
        unbounded = sample.least == -math.inf if mean > bounds / games else sample.limit == math.inf
        reason += (
            ", which can't decide, since a rare game could outweigh them"
            if unbounded
            else ", which are too few to decide"
        )
    return Audit(name, verdict, interval, bounds / games, None, vacuous, reason, None, false_alarm)


def _log_gain(returns: Array) -> Array:
    """A return that is not a number loses the stake."""
    return np.asarray(np.log1p(SHARES[:, None] * np.fmax(returns, -1.0)))


def _log_wealth(log_gains: Array) -> Array:
    return np.asarray(np.logaddexp.reduce(log_gains, axis=0) - math.log(len(SHARES)))
