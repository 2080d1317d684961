"""The best games so far. They compete only with games like them, so that an early leader can't crowd out the rest."""

from collections import Counter
from collections.abc import Hashable
from typing import Any

import attrs

from .attacks import Strategy
from .trials import FAILED, FINE, Trial

MOST_NUMBERS = 10**7  # in the games kept for one horizon and one score


@attrs.define
class Population:
    rounds: int  # the game's
    elites: dict[tuple[int, str], dict[Hashable, Trial]] = attrs.Factory(dict)  # by horizon and score, then niche
    worst: Trial | None = None
    smallest: Trial | None = None  # in which a bound broke or, if it ever did, the learner failed
    short_failure: Trial | None = None  # in a shorter game than was asked for, which doesn't end the search
    counts: Any = attrs.Factory(Counter)  # of the tries, gains and costs of each way to make a game
    news: list[Trial] = attrs.Factory(list)  # the games that changed anything above

    def copy(self) -> "Population":
        elites = {key: dict(niches) for key, niches in self.elites.items()}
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
        home = trial.niche
        for goal, score in trial.scores.items():
            niches = self.elites.setdefault((trial.rounds, goal), {})
            if home not in niches or score >= niches[home].scores[goal]:  # a tie replaces it, to cross plateaus
                niches[home], kept = trial, True
                if len(niches) > max(MOST_NUMBERS // trial.played.size, 2):
                    del niches[min(niches, key=lambda each: niches[each].scores[goal])]
        self.news += [trial] * kept

    def keep(self, trial: Trial) -> None:
        """A strategy's game is also a sequence, which can be edited further."""
        self.offer(trial)
        if isinstance(trial.attack, Strategy):
            self.offer(attrs.evolve(trial, attack=trial.played))

    def would_keep(self, trial: Trial) -> bool:
        rivals = {goal: self.elites.get((trial.rounds, goal), {}).get(trial.niche) for goal in trial.scores}
        return any(rival is None or trial.scores[goal] > rival.scores[goal] for goal, rival in rivals.items())

    def ranked(self, rounds: int, goal: str) -> list[Trial]:
        return sorted(self.elites.get((rounds, goal), {}).values(), key=lambda trial: -trial.scores[goal])

    def goals(self, rounds: int) -> list[str]:
        return [goal for horizon, goal in self.elites if horizon == rounds]
