"""Decides what to try next, and tries it. This is the work that is shared among processes, a batch at a time."""

import contextlib
import math
import time
from collections import Counter
from typing import Any

import attrs
import numpy as np

from ..errors import InputError, PlayerError
from ..kernels import Array
from .attacks import Attack, Strategy
from .budget import Spent
from .dice import Dice
from .edits import EDITS, edited, fresh, permuted
from .luck import averaged
from .population import Population
from .scaling import WAYS, resized
from .trials import FAILED, Setting, Trial

PERMUTED = 0.1  # the chance to permute the arms, under a bound that holds by chance
OWN, GROWN = 0.2, 0.05  # the chances to try one of the user's strategies, and a good game of another length
FRESH = (0.45, 0.12)  # the chance to try a new pattern, at first and in the end
GREED = 2  # the kth best game is edited about k to this power times less often than the best
PROMOTED = 0.2  # the chance that an edit which pays is tried in a longer game; a new pattern always is
# The chances to tune a strategy, and not edit the moves that it played, and to keep a game's replies, by whether the
# search is `_thrifty`.
TUNED, REPLYING = {False: 0.3, True: 0.02}, {False: 0.2, True: 0.5}
FULL_GAIN = 0.02  # of the score; a larger improvement earns an edit no more credit
SOURCES = 3  # the horizons whose best games are scaled up
ATTEMPTS = 3  # at an edit that changes something


@attrs.frozen
class Batch:
    seed: tuple[int, int]  # the search's, and the batch's number
    games: int
    seconds: float  # after which no game starts
    is_timed: bool  # or else every game costs the same
    horizons: dict[int, float]  # each with its chance
    lateness: float  # the share of the budget that has gone
    strategies: tuple[Strategy, ...]  # the user's own, which get attention even while they trail
    finds: tuple[Array, ...] = ()  # of the traced search, the latest last
    scale_to: tuple[int, ...] = ()  # the horizons that the best shorter games are first carried to, in turn


@attrs.define
class Breeder:
    setting: Setting
    population: Population
    batch: Batch
    dice: Dice
    games: int = 0  # so far
    enough: float = math.inf  # the time after which none starts

    def run(self) -> tuple[list[Trial], Counter[Any]]:
        """The games worth keeping, and what to add to the population's counts."""
        before, horizons = self.population.counts.copy(), self.batch.horizons
        self.enough = time.monotonic() + self.batch.seconds
        with contextlib.suppress(Spent):
            for moves in self.batch.finds[::-1][: self.batch.games]:
                record = self.population.record(len(moves))
                self.play(moves, len(moves))
                self.population.counts["found", len(moves)] += self.population.record(len(moves)) - record
            if self.batch.scale_to:
                self._scale_up()
            while self._has_room:
                began, (rounds,) = time.monotonic(), self.dice.choices([*horizons], [*horizons.values()])
                self._step(rounds)
                self.population.counts["seconds", rounds] += time.monotonic() - began
                self.population.counts["steps", rounds] += 1
        if self.setting.evidence and self.population.status < self.setting.evidence.status:
            self.population.offer(self.setting.evidence)
        return self.population.news, self.population.counts - before

    @property
    def _has_room(self) -> bool:
        return self.games < self.batch.games and time.monotonic() <= self.enough and self.population.status != FAILED

    @property
    def _thrifty(self) -> bool:
        """Whether the clock favours edited moves, which resume and so are ten times as quick as a strategy's game."""
        return self.setting.resumes and self.batch.is_timed

    def _scale_up(self) -> None:
        """Every way of scaling is tried on some games at the first horizon, and on the best at the next."""
        population = self.population
        shorter = [each for each in self.batch.horizons if each < self.batch.scale_to[0] and population.goals(each)]
        leaders = [population.best(each)[0] for each in shorter[-SOURCES:]]
        for leader in (each for each in leaders if each.instance):
            self._grow(leader, self.batch.scale_to[-1])
        ideas = [(each.moves, way) for each in leaders if not each.instance for way in WAYS]
        for rounds in self.batch.scale_to:
            scores = {}
            for place, (moves, way) in enumerate(ideas):
                if population.status != FAILED and (trial := self.play(way(moves, rounds), rounds)) and trial.scores:
                    scores[[*trial.scores.values()][-1]] = place
            ranked = [ideas[scores[each]] for each in sorted(scores, reverse=True)]
            # The ways differ little at a horizon so near, so each goes on with its best game.
            ideas = [next(each for each in ranked if each[1] is way) for way in dict.fromkeys(way for _, way in ranked)]

    def _step(self, rounds: int) -> None:
        dice, population, columns = self.dice, self.population, self.setting.columns(rounds)
        goals, roll = population.goals(rounds), dice.random()
        if self.batch.strategies and dice.random() < OWN:
            mine = dice.choice(self.batch.strategies)
            if mine.is_instance:
                self._promote(self.play(mine.fresh(columns.game, dice), rounds))
                return
            tuned = [each.attack for each in population.ranked(rounds, dice.choice(goals or [""]))]
            best = next((each for each in tuned if isinstance(each, Strategy) and each.name == mine.name), mine)
            self.play(best.varied(columns.game, dice), rounds)
        elif roll < GROWN and (elsewhere := [key for key in population.elites if key[0] != rounds]):
            (key,) = dice.choices(elsewhere, [min(t / rounds, rounds / t) for t, _ in elsewhere])
            self._grow(self._choose(*key), rounds)
        elif not goals or 1 - roll < FRESH[0] + (FRESH[1] - FRESH[0]) * math.sqrt(self.batch.lateness):
            family = dice.choice(self.batch.strategies) if self.setting.confined else None
            self._promote(self.play(family.fresh(columns.game, dice) if family else fresh(columns, dice), rounds))
        else:
            self._vary(rounds, dice.choice(goals[:2] + goals))

    def _choose(self, rounds: int, goal: str) -> Trial:
        """The best games are favoured, and more so as time runs out."""
        ranked = self.population.ranked(rounds, goal)
        greed = GREED + self.batch.lateness
        return self.dice.choices(ranked, [place**-greed for place in range(1, len(ranked) + 1)])[0]

    def _grow(self, trial: Trial, rounds: int) -> Trial | None:
        columns, attack = self.setting.columns(rounds), trial.attack
        if isinstance(attack, Strategy) and (attack.is_instance or not self._thrifty):
            return self.play(attack.resized(columns.game, self.dice), rounds)
        return self.play(columns.legal(resized(trial.moves, rounds, self.dice)), rounds)

    def _promote(self, trial: Trial | None) -> None:
        """Tries a game that has just set a record at the next horizon, and so on while it does."""
        longer = [rounds for rounds in self.batch.horizons if trial and rounds > trial.rounds]
        if trial and longer and trial in self.population.news[-1:] and self._has_room:
            self._promote(self._grow(trial, min(longer)))

    def _vary(self, rounds: int, goal: str) -> None:
        dice, counts, parent = self.dice, self.population.counts, self._choose(rounds, goal)
        tuned = TUNED[self._thrifty and not parent.samples]  # a game with a new seed starts afresh
        columns, attack = self.setting.columns(rounds), parent.attack
        if isinstance(attack, Strategy) and (attack.is_instance or (attack.ranges and dice.random() < tuned)):
            self.play(attack.varied(columns.game, dice), rounds, dice.pick(parent, None))  # half meet the parent's luck
            return
        moves = parent.moves if dice.random() < REPLYING[self._thrifty or bool(parent.samples)] else parent.played
        if parent.samples and columns.y.size > 1 and dice.random() < PERMUTED:
            self.play(permuted(columns, moves, dice), rounds)
            return
        (name,) = dice.choices([*EDITS], self._promise())
        counts["tries", name] += 1
        children = (edited(columns, moves, name, dice) for _ in range(ATTEMPTS))
        changed = next((each for each in children if not np.array_equal(each, moves)), None)
        if changed is not None and (child := self.play(changed, rounds, parent)):
            before = parent.scores[goal]
            if (gain := child.scores.get(goal, before) - before) > 0:
                counts["gain", name] += math.sqrt(min(gain / (FULL_GAIN * abs(before) or 1), 1))
                if dice.random() < PROMOTED:
                    self._promote(child)

    def _promise(self) -> list[float]:
        """The mean gain from each edit, taken at first to be high."""
        count = self.population.counts.get
        return [(count(("gain", name), 0) + 1) / (count(("tries", name), 0) + 10) for name in EDITS]

    def play(self, attack: Attack, rounds: int, parent: Trial | None = None) -> Trial | None:
        """A shorter game may not suit the learner or the claim, nor other parameters an adversary: those give None."""
        setting, population = self.setting, self.population
        by_chance = population.worst is not None and bool(population.worst.samples)
        # An attack that is tuned to one seed would in effect see the learner's draws.
        seed = self.dice.getrandbits(48) if by_chance or isinstance(attack, Strategy) else self.batch.seed[0]
        self._count(rounds, 1)
        try:
            trial = setting.trial(attack, rounds, parent.seed if parent and not by_chance else seed, parent)
            if by_chance:
                trial = averaged(trial, lambda: self._again(attack, rounds), population.rivals(trial), self.batch.games)
        except (InputError, PlayerError) as trouble:
            if rounds == setting.game.rounds and not isinstance(attack, Strategy):
                raise
            if isinstance(trouble, PlayerError) and isinstance(attack, Strategy):
                population.counts["trouble", attack.name] += 1
            return None
        population.offer(trial)
        return trial

    def _count(self, rounds: int, games: int) -> None:
        self.games += games
        self.population.counts["games", rounds] += games

    def _again(self, attack: Attack, rounds: int) -> Trial:
        self._count(rounds, 1)
        return self.setting.trial(attack, rounds, self.dice.getrandbits(48))
