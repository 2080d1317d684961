"""The tightest constant in a claim that the search can't refute."""

import contextlib
import functools
import itertools
import math
import operator
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

import attrs

from ..auditor import FALSE_ALARM, Audit, judge_expectation, nearest, one_round
from ..auditor.guarantees import known_bound
from ..auditor.verdicts import finite
from ..display import Displayed
from ..errors import InputError, PlayerError
from ..rules import Guarantee, Lemma
from ..runs import (
    GivenClaim,
    GivenFamily,
    GivenLemma,
    GivenMeasures,
    Progress,
    Result,
    as_guarantee,
    game as build_game,
    label,
)
from ..runs.chance import foreign_chance, watching
from ..specs import GivenGame, GivenLearner, expand, settled
from ..workers.cluster import Scheduler
from .budget import Budget
from .drawing import best_hunt, has_ranges
from .expectation import fresh_seeds, winner
from .hunt import Hunt
from .population import MOST_NUMBERS
from .processes import processes
from .stressing import Adversaries, Search
from .thresholds import Threshold, bisected, threshold
from .trials import Trial
from .watchdog import Hung, interrupting

STAGES = 3  # at each point of the grid; each attacks the claim with the constant found so far
MOST_POINTS = 200
CARRIED = 8  # attacks, from one stage to the next
GUESSES = (1.0, 0.5, 3.0, 100.0, 0.01, -2.0)  # the first for which the claim is a number opens the search
DIGITS, DIGITS_BY_CHANCE = 8, 3
ROUNDING = 1e-9  # of a side, or of what can be lost in the game
BY_CHANCE = 0.4  # of the budget is for the hunt, if the claim needs many games to test it
# C keeps growing if its last step gains 5%, is steeper than the power 1/20, and keeps over 60% of the pace before.
# Up to T = 10⁴, even √(log T) is that steep. A constant that creeps up to its limit is flatter, or else is slowing.
GROWTH, POWER, SLOWING = 1.05, 0.05, 0.6
NUMBER = re.compile(r"(?<![\w.])(\d+\.?\d*(?:e[-+]?\d+)?)")


@attrs.frozen(eq=False)
class Point:
    """The `worst` game at one point of the grid, and the least `constant` with which the claim holds in it.

    If a larger C makes the claim stronger, it is the `greatest`. It is inf if no C will do, and -inf if any will.
    """

    constant: float
    worst: Result
    line: str  # its game and learner, with any ranges as they were given
    estimate: float  # for a claim that holds by chance, the C that the games' mean would need; otherwise the same
    greatest: bool = False
    has_another_side: bool = False  # whether this game leaves some C unrefuted on the far side of the refuted ones
    is_by_rounding: bool = False  # whether a C that is twice as tight is still within rounding of this game
    doubt: str | None = None  # about the learner

    def to_json(self) -> dict[str, object]:
        constants = {"constant": finite(self.constant), "estimate": finite(self.estimate), "greatest": self.greatest}
        return self.worst.to_json() | constants


@attrs.frozen(eq=False)
class Fit(Displayed):
    """What `fit` found. The true constant may be looser, since a search can miss the worst case."""

    _view = "searches:fit_view"

    claim: str
    points: tuple[Point, ...]

    @property
    def constant(self) -> float:
        """The tightest that stands at every point."""
        least = max((point.constant for point in self.points if not point.greatest), default=-math.inf)
        most = min((point.constant for point in self.points if point.greatest), default=math.inf)
        if least > most:
            return math.inf
        return most if self.greatest else least

    @property
    def greatest(self) -> bool:
        """Whether the games limit C only from above."""
        return {point.greatest for point in self.points if point.constant > -math.inf} == {True}

    @property
    def warnings(self) -> tuple[str, ...]:
        """One for each parameter along which the constant keeps growing, or falling if it is the greatest."""
        lines: dict[tuple[str, ...], list[tuple[float, float]]] = defaultdict(list)
        for point in (each for each in self.points if math.isfinite(each.estimate) and each.greatest == self.greatest):
            words = NUMBER.split(f"{point.line} T={point.worst.rounds}")
            for k in range(1, len(words), 2):
                name = "".join(re.findall(r"(\w+)=$", words[k - 1])) or "a swept parameter"
                lines[name, *words[:k], "", *words[k + 1 :]].append((float(words[k]), point.estimate))
        growing = {key[0]: line for key, values in lines.items() if self._drifts(key[0], line := sorted(values))}
        trend = "falling" if self.greatest else "growing"
        warnings = [
            f"C keeps {trend} with {name}, from {line[0][1]:.4g} at {line[0][0]:g} to {line[-1][1]:.4g} at "
            f"{line[-1][0]:g}. Either the claim's form is wrong, or C is still far from its limit."
            for name, line in growing.items()
        ]
        warnings += dict.fromkeys(point.doubt for point in self.points if point.doubt)
        if any(point.has_another_side for point in self.points):
            far = "larger" if self.greatest else "smaller"
            warnings.append(f"A far {far} C may do too, since the claim isn't monotone in C.")
        if self.constant == math.inf:
            warnings.append("No constant that was tried, from -1e300 to 1e300, makes the claim hold.")
        return tuple(warnings)

    def _drifts(self, name: str, line: list[tuple[float, float]]) -> bool:
        """Whether C moves without a limit, or, if it is the greatest and is positive, towards 0."""
        if self.greatest:
            line = [(at, 1 / c if min(c for _, c in line) > 0 else -c) for at, c in line]
        return line[-1][1] > 0 and _keeps_growing(name, line)

    def __str__(self) -> str:
        return self._as_text(self._view)

    def to_json(self) -> list[dict[str, object]]:
        """The records that `--json` prints, one for each point."""
        return [point.to_json() | {"warnings": list(self.warnings)} for point in self.points]


def _keeps_growing(name: str, line: list[tuple[float, float]]) -> bool:
    steps = [(b / a, c, d) for (a, c), (b, d) in itertools.pairwise(line) if 0 < a < b]
    if not steps or (name, len(steps), line[0][0]) == ("T", 1, 1):  # one round is a poor guide to any others
        return False
    paces = [(d - c) / math.log(factor) for factor, c, d in steps]
    factor, (*before, after) = steps[-1][0], (constant for _, constant in line)
    margin = GROWTH if len(steps) > 1 else GROWTH**5  # two points can't show that the growth is slowing
    return after > max(margin, factor**POWER) * max(before) and all(paces[-1] > SLOWING * pace for pace in paces[-2:-1])


def fit(
    game: GivenGame,
    learner: GivenLearner,
    *,
    claim: GivenClaim = None,
    lemma: GivenLemma = None,
    measures: GivenMeasures = (),
    within: GivenFamily = None,
    in_expectation: bool = False,
    with_probability: float | None = None,
    rounds: int | Sequence[int] | None = None,
    seconds: float | None = None,
    examples: int | None = None,
    seed: int = 0,
    adversaries: Adversaries = (),
    registered: bool = True,
    workers: int | None = None,
    scheduler: Scheduler = None,
    false_alarm: float = FALSE_ALARM,
    progress: Progress | None = None,
) -> Fit:
    """Finds the least `C` in the claim that the search can't refute, for each horizon and each value of any `sweep`.

    If a larger `C` makes the claim stronger, as in "T/C", it finds the greatest.
    One number of `rounds` stands for that, a tenth and a hundredth of it. `seconds` or `examples` are shared by the
    whole grid. The other options are those of `stress`.

    >>> round(fit("choice(d=2)", "eg", claim="C*T", rounds=[1], examples=30).constant, 3)
    0.5
    """
    stated = as_guarantee(claim, None, in_expectation, with_probability, lemma, measures, within)
    budget = Budget(seconds, examples, progress)
    text = stated.bound if stated and isinstance(stated.bound, str) else ""
    if stated is None or "C" not in (stated.arguments if isinstance(stated, Lemma) else re.findall(r"\w+", text)):
        raise InputError('fit needs a claim that is a formula in C, as in "C*sqrt(T*log(d))", or a lemma that takes C')
    games: Sequence[GivenGame] = expand(game, "game") if isinstance(game, str) else [game]
    learners: Sequence[GivenLearner] = expand(learner, "learner") if isinstance(learner, str) else [learner]
    grid = [(each, player, t) for each in games for player in learners for t in _horizons(each, rounds)]
    if len(grid) > MOST_POINTS:
        raise InputError(f"the grid has {len(grid):,} points, and the limit is {MOST_POINTS}")
    search = Search(stated, None, budget, seed, adversaries, registered, false_alarm, workers, scheduler, within)
    shares, points = [t ** (0.5 if examples is None else 0.2) for *_, t in grid], list[Point]()
    try:
        with interrupting(budget.seconds):
            for k, (rules, player, horizon) in enumerate(grid):
                part = budget.part(shares[k] / sum(shares[k:]))
                points.append(_point(attrs.evolve(search, rounds=horizon, budget=part), rules, player))
    except Hung as hung:
        raise PlayerError(f"a player failed: {hung}", hung.failure.trace) from None
    return Fit(stated.statement or str(stated.bound), tuple(points))


def _horizons(game: GivenGame, rounds: int | Sequence[int] | None) -> list[int]:
    def checked(**horizon: int) -> int:
        return build_game(settled(game, lambda each: each.low), **horizon).rounds

    if isinstance(rounds, Sequence):
        return sorted({checked(rounds=each) for each in rounds}) or [checked()]
    longest = checked() if rounds is None else checked(rounds=rounds)
    return sorted({max(longest // 100, 1), max(longest // 10, 1), longest})


def _point(search: Search, game: GivenGame, learner: GivenLearner) -> Point:
    assert search.claim is not None
    budget, claim, line = search.budget, search.claim, f"{label(learner)} in {label(game)}"
    if has_ranges(game, learner):
        game, learner = _hardest_setting(search, game, learner)
    start, end = budget.used, budget.end * (BY_CHANCE if claim.by_chance else 1)
    hunt, tightest = _opened(search, game, learner), _Tightest()
    tightest.offer(hunt, hunt.leaders(CARRIED))  # the opening games give a first constant
    for stage in range(1, STAGES):
        if budget.is_short_of_time:
            break
        carried, stated = [trial.attack for trial in hunt.leaders(CARRIED)], tightest.loosened(claim, [1.05, 1.001])
        is_far_off = not 1e-3 < abs(tightest.threshold.constant) < 1e3  # then the opening games all looked alike
        hunt.reopen(stated or hunt.setting.claim, hunt.worst, carried, strategies=stage == 1 and is_far_off)
        with processes(hunt, search.workers, search.scheduler) as pool:
            hunt.run(until := start + (end - start) * stage / (STAGES - 1), until, *pool)
        tightest.offer(hunt, hunt.leaders(CARRIED))
    if claim.by_chance:
        hunt.setting.claim = tightest.loosened(claim, [1.0]) or hunt.setting.claim
        return _point_by_chance(hunt, line, search.false_alarm)
    hunt, (constant, greatest) = tightest.hunt, tightest.threshold
    stated = tightest.result.audits[0].guarantee or claim  # it has the learner's numbers
    if math.isfinite(constant) and known_bound(_with(stated, constant), hunt.setting.game) != math.inf:
        hunt.setting.claim = _with(claim, constant)
    twice = tightest.threshold.has_another_side(functools.partial(_stands, tightest.result))
    tighter = _audit(tightest.result, tightest.threshold.loosened(0.5)) if 0 < abs(constant) < math.inf else None
    is_faint = bool(tighter and tighter.excess is not None and tighter.excess <= _rounding(tighter, tightest.result))
    with watching(hunt.setting.learner, tightest.result) as doubts:
        worst = _played(hunt, tightest.trial, certify=True)
    return Point(constant, worst, line, constant, greatest, twice, is_faint, *doubts)


def _point_by_chance(hunt: Hunt, line: str, false_alarm: float) -> Point:
    """Chance explains more than the mean of the games does, so the constant is tighter than the mean's."""
    if foreign := foreign_chance(hunt.setting.learner, game := _played(hunt, hunt.worst)):
        raise InputError(f"the learner {game.learner} can't be tested over seeds, since {foreign}")
    best, most = winner(hunt, (1 + BY_CHANCE) / 2), MOST_NUMBERS // hunt.worst.played.size
    trials = (attrs.evolve(best, seed=seed) for seed in itertools.islice(fresh_seeds(hunt, 0.8), most))
    results = [_played(hunt, trial) for trial in trials] or [_played(hunt, best)]
    mean = threshold(functools.partial(_mean_stands, results, None), DIGITS_BY_CHANCE)
    stands, constant = functools.partial(_mean_stands, results, false_alarm), mean.constant
    if math.isfinite(constant):
        refuted = next((c for factor in (2, 8, 1000) if not stands(c := mean.loosened(1 / factor))), None)
        if refuted is not None:
            _, constant = bisected(stands, constant, refuted, DIGITS_BY_CHANCE)  # so that it errs on the safe side
        elif constant > 0 and not mean.greatest:
            constant = 0.0
        else:
            return Point(-math.inf, results[-1], line, mean.constant)
    return Point(constant, results[-1], line, mean.constant, mean.greatest)


class _Tightest:
    """The game that asks most of C, among the longest so far."""

    hunt: Hunt
    trial: Trial
    result: Result

    def __init__(self) -> None:
        self.threshold, self.rounds = Threshold(-math.inf), 0

    def offer(self, hunt: Hunt, others: Iterable[Trial] = ()) -> None:
        """The game with the largest ratio to the bound needs the largest C only if C multiplies the whole bound."""
        for trial in dict.fromkeys([hunt.worst, *others]):
            if trial is not hunt.worst and hunt.budget.is_short_of_time:
                return
            result, known = _played(hunt, trial), self.threshold.constant
            stands = functools.partial(_stands, result)
            is_met = known == math.inf or (math.isfinite(known) and stands(known))
            if trial.rounds > self.rounds or (trial.rounds == self.rounds and not is_met):
                self.threshold, self.rounds = threshold(stands, DIGITS), trial.rounds
                self.hunt, self.trial, self.result = hunt, trial, result

    def loosened(self, claim: Guarantee, factors: Iterable[float]) -> Guarantee | None:
        """The claim with C loosened by the first factor that leaves its bound within sight of this game."""
        for constant in map(self.threshold.loosened, factors):
            audit = _audit(self.result, constant) if constant and math.isfinite(constant) else None
            if audit and audit.verdict != "violated" and (audit.closeness or 0.0) > 1e-15:
                return _with(claim, constant)
        return None


def _started(search: Search, claim: Guarantee | None, game: GivenGame, learner: GivenLearner) -> Hunt:
    hunt = attrs.evolve(search, claim=claim).start(game, learner)
    hunt.setting.shorter_games_count = False
    return hunt


def _opened(search: Search, game: GivenGame, learner: GivenLearner) -> Hunt:
    assert search.claim is not None
    refusals: list[InputError] = []
    for guess in GUESSES:
        guessed = functools.partial(_started, search, _with(search.claim, guess))
        try:
            if has_ranges(game, learner):
                return best_hunt((game, learner), guessed, search.budget, search.seed)
            hunt = guessed(game, learner)
            hunt.open()
        except InputError as refusal:
            refusals.append(refusal)
        else:
            return hunt
    raise refusals[0]


def _hardest_setting(search: Search, game: GivenGame, learner: GivenLearner) -> tuple[GivenGame, GivenLearner]:
    """Draws values for the ranges under a loose claim, since a violation would end the drawing."""
    assert search.claim is not None
    tightest, hunts = _Tightest(), list[Hunt]()
    tightest.offer(_opened(attrs.evolve(search, budget=search.budget.part(0.1)), game, learner))
    loose = tightest.loosened(search.claim, [1e12, 1e6, 1e3, 10, 3, 1.05]) or tightest.hunt.setting.claim
    drawing = attrs.evolve(search, budget=search.budget.part(0.5))

    def start(game: GivenGame, learner: GivenLearner) -> Hunt:
        hunts.append(_started(drawing, loose, game, learner))
        return hunts[-1]

    best_hunt((game, learner), start, drawing.budget, search.seed)
    for end in map(operator.attrgetter, ("low", "high")):  # the draws may miss them, and they are often the hardest
        with contextlib.suppress(InputError):
            start(settled(game, end), settled(learner, end)).open()
    for hunt in hunts:
        if hunt.population.worst:
            tightest.offer(hunt)
    return tightest.hunt.setting.given


def _played(hunt: Hunt, trial: Trial, certify: bool = False) -> Result:
    hunt.setting.deadline = math.inf
    result = hunt.setting.play(trial.replay, trial.rounds, trial.seed, certify=certify)
    if result.error:
        raise PlayerError(result.error, result.traceback)
    return result


def _with(claim: Guarantee, constant: float) -> Guarantee:
    return attrs.evolve(claim, parameters=claim.parameters | {"C": constant})


def _audit(result: Result, constant: float) -> Audit | None:
    """None if the claim means nothing with this constant, as when it is under a root and is negative."""
    claim, moves = result.audits[0].guarantee, result.transcript
    assert claim is not None and moves is not None
    claim = _with(claim, constant)
    with contextlib.suppress(InputError, PlayerError):
        if known_bound(claim, moves.game) == math.inf:  # the auditor refuses a bound that overflows
            claim = attrs.evolve(claim, bound=1e308)
        return nearest(claim, moves)
    return None


def _rounding(audit: Audit, result: Result) -> float:
    assert result.transcript is not None
    return ROUNDING * max(abs(audit.left or 0.0), result.rounds * one_round(result.transcript.game))


def _stands(result: Result, constant: float) -> bool:
    audit = _audit(result, constant)
    if audit is None:
        return False
    if audit.sides and audit.excess and audit.excess > 0:
        # The sides may be only rounding. The auditor's allowance for that grows with C, until it hides anything.
        return audit.verdict != "violated" and audit.excess <= _rounding(audit, result)
    return audit.verdict in ("holds", "not_applicable") if audit.excess is None else audit.excess <= 0


def _mean_stands(results: list[Result], false_alarm: float | None, constant: float) -> bool:
    """Without a rate of false alarms, the mean over these games is taken at its word."""
    samples = [audit.sample if (audit := _audit(result, constant)) else None for result in results]
    if not any(samples):
        return False
    test = judge_expectation("", samples, false_alarm or FALSE_ALARM)
    return test.verdict != "violated" if false_alarm else not (test.above or math.isnan(test.bound or 0.0))
