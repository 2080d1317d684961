"""The search in one setting: some opening games, then batches of breeding, here or in other processes."""

import collections
import contextlib
import functools
import itertools
import math
import time
from collections.abc import Callable, Iterable
from typing import Any

import attrs
import numpy as np

from ..errors import InputError, PlayerError
from ..rules import Guarantee
from .ascent import Ascent
from .attacks import Attack, Strategy
from .breeding import Batch, Breeder
from .budget import Budget, Spent
from .dice import Dice
from .luck import averaged
from .population import Population
from .trials import FAILED, FINE, NO_BOUND, Setting, Trial

STEP = 3  # between horizons
# Beside the longest horizon, another gets their ratio to this power as its share of the budget, or else the least.
POWER, LEAST_SHARE = 1.3, 0.004
BATCH_GAMES, BATCH_SECONDS = 32, 0.3
GAMES_A_PROCESS, MOST_AHEAD = 500, 32
SWEEP, LATE = 0.15, 0.8  # shares of the budget: the most for one stage of the opening, and where the opening ends
LONG, SCALE_UP = 2000, 0.55  # from this many rounds, the best shorter games are scaled up at this share of a run
# Shares of the seconds. If a game is slow, the search starts at a horizon that is quick.
SLOW, QUICK = 1 / 120, 1 / 1000
# Seconds. The time may have gone into imports and compiling, so an opening game that should be brief gets a grace.
BRIEF, GRACE = 0.05, 1.0
REPLAYS = 2  # the time of this many full games is spared for the report

Submit = Callable[[Setting, Population, Batch], Callable[[], Any]]  # starts a batch, and gives what waits for it


def breed(setting: Setting, population: Population, batch: Batch) -> Any:
    return Breeder(setting, population, batch, Dice(str(batch.seed))).run()


def here(setting: Setting, population: Population, batch: Batch) -> Callable[[], Any]:
    return functools.partial(breed, setting, population, batch)


class Hunt:
    def __init__(self, setting: Setting, strategies: list[Strategy], budget: Budget, seed: int) -> None:
        self.setting, self.strategies, self.budget, self.seed = setting, strategies, budget, seed
        self.population, self.batches = Population(setting.game.rounds), 0
        self.ascent = Ascent(setting, self.population, budget, seed)
        self.history: list[tuple[int, float]] = []  # the games so far, and the closeness then
        self.control: Trial | None = None  # an early game, which should come out the same at any time
        rounds = setting.game.rounds
        self.horizons = sorted({rounds // STEP**k for k in range(26)} - {0} | {1})
        self.centre = rounds  # the longest horizon that is being searched
        self.pace = 0.0  # the seconds that a round takes, at the least

    @property
    def worst(self) -> Trial:
        assert self.population.worst is not None
        return self.population.worst

    @property
    def closeness(self) -> float:
        """The best score of the longest games. Their regret counts only if no bound applies to any of them."""
        rounds, population = self.worst.rounds, self.population
        goals = [goal for goal in population.goals(rounds) if goal != NO_BOUND] or population.goals(rounds)
        scores = (population.ranked(rounds, goal)[0].scores[goal] for goal in goals)
        return max(scores, default=-math.inf)

    def leaders(self, count: int) -> list[Trial]:
        """The best of the longest games, for each score in turn."""
        population, rounds = self.population, self.worst.rounds
        ranked = [population.ranked(rounds, goal) for goal in population.goals(rounds)]
        return list(dict.fromkeys(filter(None, itertools.chain(*itertools.zip_longest(*ranked)))))[:count]

    def open(self, earlier: Iterable[Attack] = ()) -> None:
        """Plays whatever the budget: noise at each horizon that fits in it, then some attacks and each strategy."""
        self._run_up()
        if self.population.worst is None:
            raise InputError("not one round could be played in the time: give the search more seconds")
        costs = {each: self.population.counts["seconds", each] / self.budget.seconds for each in self.horizons}
        self.centre = self.horizons[-1]
        if costs[self.centre] > SLOW:  # too few very long games fit in the time to learn anything from
            self.centre = max(each for each, cost in costs.items() if each < LONG or cost <= QUICK)
        self._enter(earlier, self.strategies)

    def reopen(self, claim: Guarantee | None, worst: Trial, earlier: Iterable[Attack], strategies: bool) -> None:
        """Starts again under another claim, from the best attacks on the last."""
        setting = self.setting
        setting.claim, setting.evidence, setting.deadline = claim, None, math.inf
        self.population = Population(setting.game.rounds, counts=self.population.counts)
        self.population.offer(setting.trial(worst.plainly, worst.rounds, worst.seed))
        self.budget.spend(1)
        self.ascent = Ascent(setting, self.population, self.budget, self.seed)
        self._enter(earlier, self.strategies if strategies else [])

    def _run_up(self) -> None:
        """Finds the longest horizon at which a game can be played, and then played again for the report."""
        rng, setting, budget = np.random.default_rng(self.seed), self.setting, self.budget
        paces, seconds = [], 0.0
        for rounds in [1, *self.horizons] if budget.seconds < math.inf else self.horizons[-2:]:  # the first may compile
            attack = self.strategies[0] if setting.confined else setting.columns(rounds).noise(rng)
            began, before = time.monotonic(), seconds
            try:
                trial = self._play(attack, rounds, (budget.seconds - budget.elapsed) / (1 + REPLAYS))
            except InputError:
                if rounds == setting.game.rounds:  # a shorter game may not suit the learner or the claim
                    raise
                continue
            if trial is None:
                self.horizons = [each for each in self.horizons if each < rounds]
                return
            seconds = time.monotonic() - began
            self.population.counts["steps", rounds], self.population.counts["seconds", rounds] = 1, seconds
            paces.append(seconds / rounds)
            self.pace = min(paces)
            budget.spare(REPLAYS * min(seconds, STEP**2 * before))  # any more went into compiling
            if rounds == self.horizons[-2:][0]:
                self.control = trial
                with contextlib.suppress(Spent):
                    setting.calibrate(trial)

    def _enter(self, earlier: Iterable[Attack], strategies: list[Strategy]) -> None:
        budget, population, top = self.budget, self.population, self.horizons[-1]
        for place, attack in enumerate([*earlier, *strategies]):
            named = isinstance(attack, Strategy) and attack.named
            rounds = len(attack) if not isinstance(attack, Strategy) else top if named else self.centre
            is_late = budget.used > LATE and (budget.is_counted or self.pace * rounds > BRIEF)
            if population.status != FAILED and (named or not place or not is_late):
                with contextlib.nullcontext() if named else contextlib.suppress(InputError, PlayerError):
                    self._play(attack, rounds, budget.seconds / (1 + REPLAYS) if named else SWEEP * budget.seconds)
        # A strategy that trails at its defaults is never bred, and some faults show only in a long game.
        swept = [each for strategy in strategies for each in strategy.swept()]
        self._sweep(swept if len(swept) <= SWEEP * budget.examples else [], self.centre)
        if strategies and self.centre < top:
            promising = [trial.attack for trial in population.best(self.centre)]
            self._sweep([each for each in promising if isinstance(each, Strategy)], top)

    def _sweep(self, attacks: list[Strategy], rounds: int) -> None:
        until = min(self.budget.used + SWEEP, LATE)
        for attack in attacks:
            if self.population.status == FINE and self.budget.used < until:
                with contextlib.suppress(InputError, PlayerError):
                    self._play(attack, rounds, SWEEP * self.budget.seconds)

    def is_repeatable(self) -> bool:
        if (first := self.control) is None or self.population.status == FAILED:
            return True
        self.setting.resumes = False
        again = self.setting.trial(first.attack, first.rounds, first.seed).scores
        return all(math.isclose(again.get(goal, math.nan), score, rel_tol=1e-6) for goal, score in first.scores.items())

    def _play(self, attack: Attack, rounds: int, seconds: float) -> Trial | None:
        """Gives None if the game takes longer. The first that can be played may spend any time compiling."""
        seconds = min(seconds, self.budget.deadline(self.budget.end) - time.monotonic())
        seconds = max(seconds, GRACE) if self.pace * rounds <= BRIEF else seconds
        self.setting.deadline = time.monotonic() + seconds if self.population.worst and rounds > 1 else math.inf

        def again() -> Trial:
            self.budget.spend(1)
            return self.setting.trial(attack, rounds, self.seed + self.budget.games)

        try:
            trial = self.setting.trial(attack, rounds, self.seed)
            if trial.has_failures and isinstance(attack, Strategy) and attack.reads_draws and not attack.rows:
                # It waits for luck, and looks steady until that comes.
                trial = averaged(trial, again, {}, SWEEP * self.budget.examples, settled=0.0)
        except Spent:
            return None
        self.budget.spend(1)
        self.population.offer(trial)
        return trial

    def run(self, until: float, if_found: float, submit: Submit = here, processes: int = 1) -> None:
        """Breeds until this share of the budget has gone, or for that share more once a bound has broken.

        A batch starts from the results of all but the few before it. When the games are counted, how few depends on
        their number alone, so the result is the same for any number of processes.
        """
        budget, population = self.budget, self.population
        if budget.is_counted:
            processes = int(min(max(budget.examples // GAMES_A_PROCESS, 1), MOST_AHEAD))
        self.setting.deadline = budget.deadline(until) + min(BATCH_SECONDS, budget.seconds / 30)
        waiting: collections.deque[Callable[[], Any]] = collections.deque()
        first, planned, is_long = budget.used, budget.games, self.horizons[-1] >= LONG
        while True:
            if population.status != FINE:
                until = min(until, budget.used + if_found) if population.status != FAILED else 0.0
            games, seconds = until * budget.examples - planned, budget.deadline(until) - time.monotonic()
            if has_room := games > 0 and seconds > 0:
                lateness = min((budget.used - first) / (until - first), 1) if until > first else 1.0
                batch = self._batch(games, seconds, lateness, shared=processes > 1)
                planned += batch.games
                if is_long and (lateness >= SCALE_UP or batch.games >= games):
                    is_long, batch = False, attrs.evolve(batch, scale_to=self._go_long())
                waiting.append(submit(self.setting, population.copy(), batch))
            if not waiting:
                return
            if len(waiting) >= processes or not has_room:
                self._take(*waiting.popleft()())
                if has_room and not self.setting.confined:  # its moves are free
                    self.ascent.catch_up(self.centre, until, self.pace)

    def _batch(self, games: float, seconds: float, lateness: float, shared: bool) -> Batch:
        """Of at most these games and seconds. One that goes to another process is larger."""
        if is_timed := not self.budget.is_counted:
            games, seconds = 10**6, min(seconds, BATCH_SECONDS * (3 if shared else 1))
        else:
            games = min(BATCH_GAMES * (2 if shared else 1), math.ceil(games))
        named = tuple(each for each in self.strategies if each.named or (self.worst.has_failures and each.reads_draws))
        finds, self.ascent.finds = tuple(self.ascent.finds), []
        self.batches += 1
        return Batch((self.seed, self.batches), games, seconds, is_timed, self._chances(), lateness, named, finds)

    def _take(self, trials: list[Trial], counts: collections.Counter[Any]) -> None:
        for trial in trials:
            self.population.offer(trial)
        self.population.news.clear()
        self.population.counts.update(counts)
        self.budget.spend(sum(counts["games", rounds] for rounds in self.horizons))
        self.history.append((self.budget.games, self.closeness))

    def _go_long(self) -> tuple[int, ...]:
        """Moves the search to full length, and gives the horizons to scale up through."""
        top = self.horizons[-1]
        following = next((each for each in self.horizons if each > self.centre), top)
        if self.centre < top:
            games, self.ascent = self.ascent.games, Ascent(self.setting, self.population, self.budget, self.seed)
            self.centre, self.ascent.games = top, games
        return tuple(sorted({following, top}))

    def _chances(self) -> dict[int, float]:
        """Short games are cheap, so a weakness is often found there, and only tuned at full length."""
        chances, counts = {}, self.population.counts
        for rounds in self.horizons[: self.horizons.index(self.centre) + 1]:
            share = max((rounds / self.centre) ** POWER, LEAST_SHARE)
            cost = counts["seconds", rounds] / counts["steps", rounds] if counts["steps", rounds] else math.inf
            chances[rounds] = share if self.budget.is_counted else share / max(cost, 1e-5)
        return chances
