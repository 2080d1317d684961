"""The best games so far: for each horizon and each score, one sequence and one game of each strategy."""

import math
from collections import Counter
from collections.abc import Hashable
from typing import Any

import attrs

from .trials import FAILED, FINE, Trial

MOST_NUMBERS = 10**7  # in the games kept for one horizon and one score


@attrs.define
class Population:
    rounds: int  # the game's
    elites: dict[tuple[int, str], dict[Hashable, Trial]] = attrs.Factory(dict)  # by horizon and score, then slot
    worst: Trial | None = None
    smallest: Trial | None = None  # in which a bound broke or, if it ever did, the learner failed
    short_failure: Trial | None = None  # in a shorter game than was asked for, which doesn't end the search
    counts: Any = attrs.Factory(Counter)  # of the tries, gains and costs of the edits and the horizons
    news: list[Trial] = attrs.Factory(list)  # the games that changed anything above

    def copy(self) -> "Population":
        elites = {key: dict(slots) for key, slots in self.elites.items()}
        return attrs.evolve(self, elites=elites, counts=self.counts.copy(), news=[])

    @property
    def status(self) -> int:
        return self.smallest.status if self.smallest else FINE

    def offer(self, trial: Trial) -> None:
        if trial.status == FAILED and trial.rounds < self.rounds:
            if self.short_failure is None or trial.rounds < self.short_failure.rounds:
                self.short_failure, self.news = trial, [*self.news, trial]
            return
        kept = False
        if self.worst is None or trial.rank > self.worst.rank:
            self.worst, kept = trial, True
        if (trial.status, -trial.rounds) > (self.status, -self.smallest.rounds if self.smallest else 0):
            self.smallest, kept = trial, True
        home = trial.slot
        for goal, score in trial.scores.items():
            slots = self.elites.setdefault((trial.rounds, goal), {})
            if home not in slots or score >= slots[home].scores[goal]:  # a tie replaces it, to cross plateaus
                slots[home], kept = trial, True
                if len(slots) > max(MOST_NUMBERS // trial.played.size, 2):
                    del slots[min(slots, key=lambda each: slots[each].scores[goal])]
        if kept:
            self.news.append(trial)

    def rivals(self, trial: Trial) -> dict[str, float]:
        """The scores that it must beat to be kept."""
        held = {goal: self.elites.get((trial.rounds, goal), {}).get(trial.slot) for goal in trial.scores}
        return {goal: rival.scores[goal] for goal, rival in held.items() if rival}

    def ranked(self, rounds: int, goal: str) -> list[Trial]:
        return sorted(self.elites.get((rounds, goal), {}).values(), key=lambda trial: -trial.scores[goal])

    def best(self, rounds: int) -> list[Trial]:
        """Ranked by the last score, which is that of the whole game."""
        return [trial for goal in self.goals(rounds)[-1:] for trial in self.ranked(rounds, goal)]

    def record(self, rounds: int) -> float:
        """The best of those scores."""
        return next((trial.scores[self.goals(rounds)[-1]] for trial in self.best(rounds)), -math.inf)

    def goals(self, rounds: int) -> list[str]:
        return [goal for horizon, goal in self.elites if horizon == rounds]
