"""The search on the traced step. It takes turns with breeding, and each starts from the other's finds."""

import math
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from ..auditor import Claim, Hindsight, claim_of
from ..kernels import Array
from ..kernels.packing import is_compiled
from ..rules import Guarantee, Lemma, Transcript
from ..tracing import Untraceable, float64, trace
from .budget import Budget, Spent
from .dice import Dice
from .edits import fresh
from .population import Population
from .scaling import resized
from .trials import FINE, NO_BOUND, Setting

if TYPE_CHECKING:  # they import JAX
    from .breach import Breach, Games

# Importing and compiling take about four seconds, so this much of the budget must be left for each claim.
LEAST_SECONDS, LEAST_EXAMPLES = 6.0, 800
TRACING_ROUNDS = 500  # that the real learner plays meanwhile
# Many a false claim falls before then.
FIRST_SECONDS, FIRST_EXAMPLES = 0.6, 100
SHARES = {True: 5.0, False: 1.0}  # its time for each second of breeding, by whether it has lately gained more
OPERATIONS_A_SECOND = 50  # of those left; a step with more compiles too slowly
BESIDE_COMPILED = 0.25  # a compiled learner's example counts for this much of one, and its traced game costs as much
RECORD = 0.002  # a smaller share of the score is no news


class Ascent:
    """Its finds are only moves. They count once breeding has played them against the real learner."""

    def __init__(self, setting: Setting, population: Population, budget: Budget, seed: int) -> None:
        self.setting, self.population, self.budget, self.seed = setting, population, budget, seed
        self.dice = Dice(f"ascent {seed}")
        self.finds: list[Array] = []  # that are still to be played
        self.games, self._work = 0, 0.0  # traced, and their worth in real ones
        self.obstacle: str | None = None  # to tracing
        self._steps: list[Iterator[None]] | None = None  # of the climb on each claim
        self._began = self._last = self._clock()
        self._credit, self._lead = 0.0, 0.0
        self._record, self._found = -math.inf, 0.0  # the best score, and how much of its rise was the finds'
        self._handed: list[Array] = []  # the latest finds

    def _clock(self) -> float:
        """In counted games if it can be, so that a seed fixes the result."""
        budget = self.budget
        return budget.games + self._work if budget.is_counted else budget.elapsed

    def catch_up(self, rounds: int, until: float, pace: float) -> None:
        """Climbs for its share of what breeding has used since the last call, and stops short of `until`."""
        if self.population.status != FINE:
            return
        if self._steps is None:
            self._start(rounds, until, pace)
        elif self._steps:
            self._note_record(rounds)
            self._credit += (self._clock() - self._last) * SHARES[self._lead > 0]
            counts = self.population.counts
            end = self.budget.deadline(until) - 0.05 - 3 * counts["seconds", rounds] / max(counts["steps", rounds], 1)
            self._climb(self._clock() + self._credit, end)
        self._last = self._clock()

    def _start(self, rounds: int, until: float, pace: float) -> None:
        budget, game = self.budget, self.setting.game
        seconds, examples = budget.deadline(until) - time.monotonic(), until * budget.examples - budget.games
        examples *= BESIDE_COMPILED if is_compiled(self.setting.learner) else 1
        room = min(seconds / (LEAST_SECONDS + TRACING_ROUNDS * pace), examples / LEAST_EXAMPLES)
        first = FIRST_EXAMPLES if budget.is_counted else FIRST_SECONDS
        if room < 1 or self._clock() - self._began < first:
            return
        self._steps, self._credit, worst = [], SHARES[True] * first, self.population.worst
        # A traced game has other draws, so what depends on them is left to breeding.
        by_chance = worst is None or worst.samples or not game.feedback.shows_outcome
        if by_chance or game.delay or isinstance(self.setting.claim, Lemma):
            return
        try:
            example, claims = self._claims(rounds)
            if claims:
                traced = trace(self.setting.learner, example.game, seed=self.seed)
                if sum(len(graph.jaxpr.eqns) for graph in traced.rounds) > OPERATIONS_A_SECOND * seconds:
                    raise Untraceable("its step is so long that compiling it would take most of the seconds")
                from .breach import Breach

                breaches = [Breach(traced, claim, example) for claim in claims[: int(max(room / 2, 1))]]
                self._steps = [self._climbing(breach) for breach in breaches]
        except ModuleNotFoundError:  # JAX has no build for some computers
            self.obstacle = "that needs JAX, which isn't installed."
        except Exception as error:  # a shortcut mustn't end the search
            self.obstacle = str(error).partition("\n")[0]
        except Spent:
            pass

    def _claims(self, rounds: int) -> tuple[Transcript, list[Claim]]:
        """A game, and the claims that apply to it, with the closest first."""
        population = self.population
        goals = population.goals(rounds)
        if not goals:
            raise Spent
        result = self.setting.replayed(population.ranked(rounds, goals[0])[0])
        if result.transcript is None or result.error:
            raise Spent
        audits = [each for each in result.audits if each.closeness is not None and each.false_alarm is None]
        stated = [each.guarantee for each in sorted(audits, key=lambda each: -(each.closeness or 0))]
        stated = [Guarantee(NO_BOUND, 1.0, claimed=True)] if goals == [NO_BOUND] else stated
        game = result.transcript.game
        claims = [claim_of(each, game) for each in stated if each and not isinstance(each, Lemma)]
        hindsight = Hindsight(result.transcript.copy())
        return result.transcript, [each.settled(hindsight) if each.guarantee.measures else each for each in claims]

    def _note_record(self, rounds: int) -> None:
        """Credits the rise in the best score to whichever search made it. Older gains fade."""
        record, found = self.population.record(rounds), self.population.counts["found", rounds]
        if (gain := record - self._record) > RECORD * abs(record):
            if self._handed and gain < math.inf:
                own = found - self._found
                self._lead = self._lead / 2 + own - (gain - own)
            self._record, self._found = record, found

    def _is_own(self, moves: Array) -> bool:
        return any(np.array_equal(moves, each) for each in self._handed)

    def _climb(self, enough: float, end: float) -> None:
        assert self._steps
        try:
            with float64():
                while self._clock() < enough and time.monotonic() < end:
                    next(self._steps[0])
        except Exception as error:  # JAX may have no gradient for some step
            self.obstacle = str(error).partition("\n")[0]
            del self._steps[0]
        self._credit, self._steps = max(enough - self._clock(), 0.0), self._steps[1:] + self._steps[:1]
        self._handed = (self._handed + self.finds)[-2 * len(self.finds) - 8 :]

    def _climbing(self, breach: "Breach") -> Iterator[None]:
        """It pauses after each batch of games."""
        from .climbers import Climbers

        population, rounds = self.population, breach.game.rounds
        columns = self.setting.columns(rounds)
        cost = max(breach.cost, BESIDE_COMPILED) if is_compiled(self.setting.learner) else breach.cost

        def as_games(moves: Array) -> "Games":
            return breach.games(moves[:, columns.x.columns], moves[:, columns.y.columns], self.dice)

        climbers, seen = Climbers(breach, lambda: as_games(self._fresh(rounds)), self.dice), set()
        while True:
            leaders = [trial for goal in population.goals(rounds) for trial in population.ranked(rounds, goal)[:2]]
            news = [each.played for each in dict.fromkeys(leaders) if each not in seen]
            news = [each for each in news if breach.is_held or not self._is_own(each)]  # the oracle is asked again
            seen = set(leaders)
            climbers.renew([as_games(each) for each in news[: climbers.count // 4 + 1]])
            for stage in climbers.turn():  # the budget may not last for a whole turn
                for games in stage:
                    self.games, self._work = self.games + games, self._work + games * cost
                    yield
                if found := climbers.find():
                    tables = {"x": found.x, "y": found.y}
                    self.finds.append(columns.joined({k: np.nan_to_num(v) for k, v in tables.items() if v.size}))

    def _fresh(self, rounds: int) -> Array:
        """Noise, a new pattern, or a good game of any length."""
        dice, columns, kind = self.dice, self.setting.columns(rounds), self.dice.random()
        if kind < 0.35:
            return columns.noise(dice.arrays())
        if kind < 0.75:
            return fresh(columns, dice)
        elites = self.population.ranked(*dice.choice(list(self.population.elites)))
        return resized(elites[dice.length(len(elites)) - 1].played, rounds, dice)
