"""Tests a bound on a mean over many games, by betting. A bound with a probability is one on the rate of failure.

A gambler stakes a fixed share of its wealth on each game's regret falling on one side of the bound. If the mean is on
the other side, the wealth is a supermartingale, so by Ville's inequality it ever reaches 1/δ with probability at most
δ. So does the mean wealth of several gamblers. docs/verdicts.md says who they are.
"""

import math
from collections.abc import Iterable

import attrs
import numpy as np

from ..kernels import Array
from .verdicts import TIE, Audit, Sample, Verdict, finite, ratio_of_sides

SHARES = np.array([0.001, 0.005, 0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.7, 0.9, 0.999])
# Regrets that vary little beside their range, as most do, call for the largest share.
LOG_PRIOR = np.log([*np.full(len(SHARES) - 1, 0.6 / (len(SHARES) - 1)), 0.4])[:, None]
CLEAR = 1e-3  # the rate of false alarms at which a mean is clearly above its bound
DRAWN = "the bound differs from seed to seed, as when it names a number that the learner draws, so no mean is tested"
SECRET = (
    "The attack may see each prediction before it picks y, and its moves differed from game to game. If it looks, and "
    "the learner draws its own prediction, this refutes no theorem in which that draw is secret."
)


@attrs.frozen(eq=False, kw_only=True)
class Pooled(Audit):
    """One guarantee over many games. Its `regret` and `bound` are means, or None if it has a `failure_rate`."""

    games: int
    failure_rate: float | None = None
    allowed_rate: float | None = None
    above: bool = False  # whether the mean or the rate stands above the bound
    clearly: bool = False  # and by more than luck is likely to explain, which is less than a verdict needs
    note: str | None = None

    def to_json(self) -> dict[str, object]:
        rates = {"failure_rate": self.failure_rate, "allowed_rate": self.allowed_rate}
        return super().to_json() | (rates if self.failure_rate is not None else {})


class Gamblers:
    """One for each share and each figure."""

    def __init__(self, figures: int = 1) -> None:
        self.log_gains = np.zeros((len(SHARES), figures))

    def bet(self, returns: Array | float) -> None:
        """A return that is not a number loses the stake."""
        self.log_gains += np.log1p(SHARES[:, None] * np.fmax(returns, -1.0))

    def log_wealths(self) -> Array:
        """For each figure, of its gamblers, who began with a unit between them."""
        return np.asarray(np.logaddexp.reduce(self.log_gains + LOG_PRIOR, axis=0))


class MeanTest:
    """Takes games that differ only in their seeds. It may be asked for its `audit` after each."""

    def __init__(self, first: Sample, left_out: int = 0) -> None:
        self.first, self.left_out, size = first, left_out, first.regrets.size
        self.games = self.not_numbers = 0
        self.foreign: str | None = None
        self.same_moves = self.same_stakes = self.vacuous = True
        # Of the regret less the bound. The last entry is against the best member, which counts if the moves repeat.
        self.sums, self.squares, self.lowest = np.zeros((3, size + 1))
        self.bounds = np.zeros(size + 1)
        self.most = 0.0  # the sum of the largest excesses that any member could have had
        self.on_each, self.on_leader, self.on_repeats = Gamblers(size), Gamblers(), Gamblers()
        self.against = Gamblers(size)
        self.scale = max(abs(each) for each in (0.0, first.bound, first.least) if math.isfinite(each))
        # Results stored by an earlier release have no floor of their own.
        self.floor = first.least if first.floor is None else first.floor
        self.may_repeat = first.hindsight is not None and self.floor > -math.inf
        self.add(first)

    @np.errstate(all="ignore")
    def add(self, sample: Sample | None) -> None:
        """None stands for a game that failed, or that didn't meet the guarantee's hypotheses."""
        if sample is None or sample.regrets.size != self.first.regrets.size:
            self.left_out += 1
            return
        self.foreign = self.foreign or sample.foreign
        self.not_numbers += math.isnan(sample.bound)
        self.vacuous &= sample.bound >= sample.limit
        self.same_moves &= sample.moves == self.first.moves
        # A bet is fair only if what can be won and lost is the same in every game.
        for now, first in zip(_stakes(sample), _stakes(self.first), strict=True):
            self.same_stakes &= math.isclose(now, first, rel_tol=1e-9, abs_tol=TIE * abs(sample.bound))
        excesses = np.append(sample.regrets, math.nan if sample.hindsight is None else sample.hindsight) - sample.bound
        self._bet(sample, excesses)
        self.games += 1
        self.bounds += sample.bounds or sample.bound
        self.most += -math.inf if sample.most is None else sample.most - sample.bound
        self.sums += excesses
        self.squares += excesses**2
        self.lowest = np.minimum(self.lowest, excesses)

    def _bet(self, sample: Sample, excesses: Array) -> None:
        least_stake = 1e-9 * self.scale or 1.0  # for a bound that no game can fall below
        below, above = _stakes(sample)
        if below < math.inf:
            returns = excesses[:-1] / max(below, least_stake)
            self.on_each.bet(returns)
            if self.games:
                self.on_leader.bet(returns[self.sums[:-1].argmax()])
        # While the first game's moves repeat, these are the games of one fixed sequence, whose best member is known.
        if self.games and self.same_moves and self.may_repeat:
            self.on_repeats.bet(excesses[-1] / max(self.first.bound - self.floor, least_stake))
        if 0 < above < math.inf:
            most = sample.regrets + sample.gap if sample.most is None else sample.most
            self.against.bet((sample.bound - most) / (above + sample.gap))

    def _teams(self) -> tuple[list[Gamblers], int]:
        """Those who bet on a violation and still have their wealth, and how many shared the unit at first."""
        teams = [self.on_each, self.on_leader] if self.first.regrets.size > 1 else [self.on_each]
        if not self.may_repeat:
            return teams, len(teams)
        return [*teams, self.on_repeats] if self.same_moves else teams, len(teams) + 1

    @property
    def evidence(self) -> float:
        """The logarithm of the wealth of all who bet on a violation."""
        teams, count = self._teams()
        wealths = [team.log_wealths() - math.log(count * team.log_gains.shape[1]) for team in teams]
        return float(np.logaddexp.reduce(np.concatenate(wealths)))

    @property
    def best_gain(self) -> float:
        """The logarithm of the factor by which the luckiest of them has gained."""
        return max(float(team.log_gains.max()) for team in self._teams()[0])

    @np.errstate(all="ignore")
    def audit(self, name: str, false_alarm: float) -> Pooled:
        """`violated` and `holds` are each wrong with probability at most `false_alarm`."""
        first, games, needed = self.first, self.games, -math.log(false_alarm)
        counted = slice(None if self.same_moves and first.hindsight is not None else -1)
        excesses, rounding = self.sums[counted] / games, 1e-9 * abs(first.bound) + TIE * self.scale
        above, doubt = bool(excesses.max() > rounding) and not self.foreign, self._doubt(false_alarm)

        verdict: Verdict = "inconclusive"
        if not doubt and above and self.evidence >= needed:
            verdict = "violated"
        elif not (doubt or above) and (self.vacuous or self.against.log_wealths().min() >= needed):
            verdict = "holds"
        clearly = above and not self.left_out
        if clearly and not (self.same_stakes and self.evidence >= -math.log(CLEAR)):
            clearly = bool((excesses - self._margins(counted) > rounding).any())

        audit = self._figures(name, int(excesses.argmax()))
        undecided = doubt or f"{audit.reason}, which {self._why_undecided(above)}"
        return attrs.evolve(
            audit,
            verdict=verdict,
            vacuous=self.vacuous and verdict == "holds",
            reason=undecided if verdict == "inconclusive" else audit.reason,
            false_alarm=false_alarm,
            above=above,
            clearly=clearly,
            note=SECRET if verdict == "violated" and first.watched and not self.same_moves else None,
        )

    def _figures(self, name: str, place: int) -> Pooled:
        first, games = self.first, self.games
        audit = Pooled(name=name, verdict="inconclusive", games=games, sides=first.sides)
        bound = float(self.bounds[place]) / games
        mean = bound + float(self.sums[place]) / games
        if self.not_numbers:
            return attrs.evolve(audit, bound=math.nan if self.not_numbers == games else None)
        if first.unmeasured and place == 0:
            reason = f"there is no mean regret, since no comparator of this class stays the same in {games:,} games"
            return attrs.evolve(audit, bound=bound, reason=reason)
        if first.failures:
            failures = round(mean * games)
            rates = f"a rate of {100 * failures / games:.3g}% where {100 * first.bound:.3g}% is allowed"
            reason = f"with {rates}, the bound broke in {failures:,} of {games:,} games"
            return attrs.evolve(audit, reason=reason, failure_rate=failures / games, allowed_rate=first.bound)
        tightness = ratio_of_sides(mean, bound) if first.sides else mean / bound if bound > 0 else math.nan
        return attrs.evolve(
            audit,
            regret=None if math.isnan(mean) else (mean, max(mean + first.gap, bound + self.most / games)),
            bound=bound,
            reason=f"the mean over {games:,} games",
            tightness=finite(tightness) if bound < math.inf else None,
        )

    def _doubt(self, false_alarm: float) -> str | None:
        """Why these games can give no verdict, whatever their regrets."""
        games = self.games
        if self.foreign:
            return f"the learner can't be tested over seeds, since {self.foreign}"
        if self.not_numbers:
            return f"the bound is not a number in {self.not_numbers:,} of {games:,} games"
        if self.left_out:  # the games that are left may be the lucky ones, or those within a stated range
            return f"only {games:,} of the {games + self.left_out:,} games count, so their mean may be biased"
        if not (self.same_stakes or self.vacuous):
            return DRAWN
        if self.first.own and games < -math.log2(false_alarm):
            return f"the mean over {games:,} games, which are too few to decide"  # the bound may yet differ
        return None

    def _why_undecided(self, above: bool) -> str:
        first = self.first
        if self.most > 0 and not (above or first.failures):
            return "can't decide, since the mean may be higher in a round or against a comparator that isn't tested"
        has_floor = first.least > -math.inf or (self.same_moves and self.may_repeat)
        is_limited = has_floor if above else first.limit < math.inf
        if is_limited:
            return "are too few to decide"
        advice = ": no range is known for the claim's sides. State a measure's with @arena.measure(low=..., high=...)"
        return "can't decide, since a rare game could outweigh them" + (advice if first.sides else "")

    def _margins(self, counted: slice) -> Array:
        """Bernstein's, for each mean. It supposes that no regret lies further below the bound than 0 or one seen."""
        games, means = self.games, self.sums[counted] / self.games
        variances = np.maximum(self.squares[counted] / games - means**2, 0.0)
        ranges = means + np.maximum(np.abs(self.bounds[counted]) / games, -self.lowest[counted])
        rate = math.log(means.size / CLEAR) / games
        return np.asarray(np.sqrt(2 * variances * rate) + ranges * rate)


def _stakes(sample: Sample) -> tuple[float, float]:
    return sample.bound - sample.least, sample.limit - sample.bound


def judge_expectation(name: str, samples: Iterable[Sample | None], false_alarm: float) -> Pooled:
    """Tests a bound in expectation or with a probability. At least one game must have given a sample."""
    rest = iter(samples)
    test = next(MeanTest(sample, left_out) for left_out, sample in enumerate(rest) if sample)
    for sample in rest:
        test.add(sample)
    return test.audit(name, false_alarm)
