"""The least constant in a claim that the search can't refute."""

import functools
import itertools
import math
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import attrs

from ..auditor import FALSE_ALARM, Audit, judge_expectation, nearest
from ..auditor.verdicts import finite
from ..display import Displayed
from ..errors import InputError, PlayerError
from ..rules import Game, Guarantee, Learner, Lemma
from ..runs import Claim, GivenLemma, Progress, Result, as_guarantee, game as build_game, label
from ..specs import expand, settled
from .attacks import Attack
from .budget import Budget, Hung, interrupting
from .drawing import best_hunt, has_ranges
from .expectation import fresh_seeds, winner
from .hunt import Hunt
from .population import MOST_NUMBERS
from .processes import processes
from .stressing import END, Adversaries, Search

STAGES = 3  # at each point of the grid; each attacks the claim with the constant found so far
MOST_POINTS = 200
CARRIED = 8  # attacks, from one stage to the next
LARGEST = 1e12
BY_CHANCE = 0.4  # of the budget is for the hunt, if the claim needs many games to test it
# C keeps growing if its last step gains 5%, is steeper than the power 1/20, and keeps over 60% of the pace before.
# Up to T = 10⁴, even √(log T) is that steep. A constant that creeps up to its limit is flatter, or else is slowing.
GROWTH, POWER, SLOWING = 1.05, 0.05, 0.6
NUMBER = re.compile(r"(?<![\w.])(\d+\.?\d*(?:e[-+]?\d+)?)")


@attrs.frozen(eq=False)
class Point:
    """The `worst` game at one point of the grid, and the least `constant` with which the claim holds in it."""

    constant: float
    worst: Result
    line: str  # its game and learner, with any ranges as they were given
    estimate: float  # for a claim that holds by chance, the C that the games' mean would need; otherwise the same

    def to_json(self) -> dict[str, Any]:
        return self.worst.to_json() | {"constant": finite(self.constant), "estimate": finite(self.estimate)}


@attrs.frozen(eq=False)
class Fit(Displayed):
    """What `fit` found. The true constant may be larger, since a search can miss the worst case."""

    _view = "searches:fit_view"

    claim: str
    points: tuple[Point, ...]

    @property
    def constant(self) -> float:
        return max(point.constant for point in self.points)

    @property
    def warnings(self) -> tuple[str, ...]:
        """One for each parameter along which the constant keeps growing."""
        lines: dict[tuple[str, ...], list[tuple[float, float]]] = defaultdict(list)
        for point in self.points:
            words = NUMBER.split(f"{point.line} T={point.worst.rounds}")
            for k in range(1, len(words), 2):
                name = "".join(re.findall(r"(\w+)=$", words[k - 1])) or "a swept parameter"
                lines[name, *words[:k], "", *words[k + 1 :]].append((float(words[k]), point.estimate))
        growing = {key[0]: line for key, values in lines.items() if _keeps_growing(key[0], line := sorted(values))}
        warnings = [
            f"C keeps growing with {name}, from {line[0][1]:.4g} at {line[0][0]:g} to {line[-1][1]:.4g} at "
            f"{line[-1][0]:g}. So the claim's form looks wrong."
            for name, line in growing.items()
        ]
        return (*warnings, *["No constant makes the claim hold."] * (self.constant == math.inf))

    def __str__(self) -> str:
        return self._as_text(self._view)

    def to_json(self) -> list[dict[str, Any]]:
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
    game: Game | str,
    learner: Learner | type[Learner] | str,
    *,
    claim: Claim = None,
    lemma: GivenLemma = None,
    in_expectation: bool = False,
    with_probability: float | None = None,
    rounds: int | Sequence[int] | None = None,
    seconds: float | None = None,
    examples: int | None = None,
    seed: int = 0,
    adversaries: Adversaries = (),
    registered: bool = True,
    workers: int | None = None,
    scheduler: Any = None,
    false_alarm: float = FALSE_ALARM,
    progress: Progress | None = None,
) -> Fit:
    """Finds the least `C` in the claim that the search can't refute, for each horizon and each value of any `sweep`.

    One number of `rounds` stands for that, a tenth and a hundredth of it. `seconds` or `examples` are shared by the
    whole grid. The other options are those of `stress`.

    >>> round(fit("choice(d=2)", "eg", claim="C*T", rounds=[1], examples=30).constant, 3)
    0.5
    """
    stated = as_guarantee(claim, None, in_expectation, with_probability, lemma)
    budget = Budget(seconds, examples, progress)
    text = stated.bound if stated and isinstance(stated.bound, str) else ""
    if stated is None or "C" not in (stated.arguments if isinstance(stated, Lemma) else re.findall(r"\w+", text)):
        raise InputError('fit needs a claim that is a formula in C, as in "C*sqrt(T*log(d))", or a lemma that takes C')
    games: Sequence[Any] = expand(game, "game") if isinstance(game, str) else [game]
    learners: Sequence[Any] = expand(learner, "learner") if isinstance(learner, str) else [learner]
    grid = [(each, player, t) for each in games for player in learners for t in _horizons(each, rounds)]
    if len(grid) > MOST_POINTS:
        raise InputError(f"the grid has {len(grid):,} points, and the limit is {MOST_POINTS}")
    search = Search(stated, None, budget, seed, adversaries, registered, false_alarm, workers, scheduler)
    shares, points = [t ** (0.5 if examples is None else 0.2) for *_, t in grid], list[Point]()
    try:
        with interrupting(budget.seconds):
            for k, (*specs, horizon) in enumerate(grid):
                part = budget.part(shares[k] / sum(shares[k:]))
                points.append(_point(attrs.evolve(search, rounds=horizon, budget=part), *specs))
    except Hung as hung:
        raise PlayerError(f"a player failed: {hung}", hung.trace) from None
    return Fit(stated.statement or str(stated.bound), tuple(points))


def _horizons(game: Any, rounds: Any) -> list[int]:
    def checked(**horizon: Any) -> int:
        return build_game(settled(game, lambda each: each.low), **horizon).rounds

    if isinstance(rounds, Sequence):
        return sorted({checked(rounds=each) for each in rounds}) or [checked()]
    longest = checked() if rounds is None else checked(rounds=rounds)
    return sorted({max(longest // 100, 1), max(longest // 10, 1), longest})


def _point(search: Search, game: Any, learner: Any) -> Point:
    assert search.claim is not None
    budget, claim, line = search.budget, search.claim, f"{label(learner)} in {label(game)}"
    if has_ranges(game, learner):
        safe = attrs.evolve(search, claim=_with(claim, LARGEST), budget=budget.part(0.6))
        game, learner = best_hunt((game, learner), safe.start, safe.budget, search.seed).setting.given
    start, end = budget.used, (1.0 if budget.seconds == math.inf else END) * (BY_CHANCE if claim.by_chance else 1)
    constant, carried = 0.0, list[Attack]()
    for stage in range(STAGES):  # the first only plays the opening games, for a first constant
        stated = _with(claim, min(1.05 * constant, LARGEST) or 1.0)
        hunt = attrs.evolve(search, claim=stated).start(game, learner)
        hunt.batches, hunt.setting.shorter_games_count = stage * 10**6, False
        hunt.open(carried, strategies=not stage)
        if stage:
            with processes(hunt, search.workers, search.scheduler) as pool:
                hunt.run(until := start + (end - start) * stage / (STAGES - 1), until, *pool)
        carried = [hunt.worst.played, *(trial.attack for trial in hunt.leaders(CARRIED))]
        results = [_played(hunt, hunt.worst.replay, hunt.worst.seed)]
        constant = _least(functools.partial(_broken_in, results), 1 / LARGEST, LARGEST, 1e-8)
    estimate, hunt.setting.claim = constant, _with(claim, min(constant, LARGEST))
    if claim.by_chance:
        attack, most = winner(hunt, (1 + BY_CHANCE) / 2).attack, MOST_NUMBERS // hunt.worst.played.size
        results = [_played(hunt, attack, seed) for seed in itertools.islice(fresh_seeds(hunt, 0.8), most)] or results
        refuted = (functools.partial(_refuted_by, results, rate) for rate in (search.false_alarm, None))
        constant, estimate = (_least(each, constant / 1000, constant * 4, 0.01) for each in refuted)
        return Point(constant, results[-1], line, estimate)
    return Point(constant, _played(hunt, hunt.worst.replay, hunt.worst.seed, certify=True), line, estimate)


def _played(hunt: Hunt, attack: Attack, seed: int, certify: bool = False) -> Result:
    hunt.setting.deadline = math.inf
    result = hunt.setting.play(attack, hunt.worst.rounds, seed, certify=certify)
    if result.error:
        raise PlayerError(result.error, result.traceback)
    return result


def _with(claim: Guarantee, constant: float) -> Guarantee:
    return attrs.evolve(claim, parameters=claim.parameters | {"C": constant})


def _audits(results: list[Result], constant: float) -> list[Audit]:
    games = [(result.audits[0].guarantee, result.transcript) for result in results]
    return [nearest(_with(claim, constant), transcript) for claim, transcript in games if claim and transcript]


def _broken_in(results: list[Result], constant: float) -> bool:
    return any((audit.excess or 0.0) > 0 for audit in _audits(results, constant))


def _refuted_by(results: list[Result], false_alarm: float | None, constant: float) -> bool:
    """Without a rate of false alarms, the mean over these games is taken at its word."""
    samples = [audit.sample for audit in _audits(results, constant) if audit.sample]
    test = judge_expectation("", samples, false_alarm or FALSE_ALARM)
    assert test.regret is not None and test.bound is not None
    return test.verdict == "violated" if false_alarm else test.regret[0] > test.bound


def _least(refuted: Callable[[float], bool], low: float, high: float, tolerance: float) -> float:
    """By bisection, since C may stand anywhere in the formula."""
    if not refuted(low):
        return 0.0
    if refuted(high):
        return math.inf
    while high > low * (1 + tolerance):
        middle = math.sqrt(low * high)
        low, high = (middle, high) if refuted(middle) else (low, middle)
    return high
