"""Looks for a proof of a goal. A step is dropped at once if a sample breaks one of the goals that it leaves."""

import contextlib
import time
from typing import NamedTuple

from sympy import Integer

from ..exact.solver import FARTHEST, follows
from ..exact.terms import Unfit
from .certificates import Step
from .rules import Goal, open_goals
from .samples import Samples
from .steps import Roles, known_sums, steps_for
from .worker import Solver

# How much a proof's steps may cost along one branch, and the solver's seconds for each goal.
EFFORTS = [(0.5, 0.2), (1.5, 0.2), (2, 0.2), (2.5, 0.2), (3, 0.2), (2, 2.0), (4, 0.3), (5, 0.3), (7, 0.5), (9, 1.0)]
LONGEST = 250  # the most terms in a goal that is worth pursuing
SIDE_SECONDS = 1.5  # for a fact that may not be needed


class Failure(NamedTuple):
    sample: int | None  # that breaks the goal, if one does


class OutOfTime(Exception):
    pass


class Prover:
    """It remembers what came of each goal, and spends its `seconds` of the processor in a worker."""

    def __init__(self) -> None:
        self.worker, self.proofs, self.seconds = Solver(), dict[Goal, Step | Failure](), 0.0

    def attempt(self, goals: list[Goal], samples: Samples, roles: Roles, is_needed: bool) -> None:
        """What failed once is tried again only if it is needed."""
        left = [goal for goal in goals if not isinstance(self.proofs.get(goal), Step)]
        if left and (is_needed or not any(goal in self.proofs for goal in left)):
            allowed = min(self.seconds if is_needed else SIDE_SECONDS, max(self.seconds, 0.5))
            job = left, Samples.joined([samples]), roles, allowed
            found, spent = self.worker.call(_find, *job, seconds=allowed + 2.5, otherwise=([Failure(None)], allowed))
            self.proofs.update(zip(left, found, strict=False))
            self.seconds -= spent


def _find(goals: list[Goal], samples: Samples, roles: Roles, seconds: float) -> tuple[list[Step | Failure], float]:
    """It stops at the first goal that it fails on, and says how many of the processor's seconds it took."""
    began = time.process_time()
    search = Search(samples, roles, began + seconds)
    found: list[Step | Failure] = []
    for goal in goals:
        found.append(search.run(goal))
        if isinstance(found[-1], Failure):
            break
    return found, time.process_time() - began


class Search:
    def __init__(self, samples: Samples, roles: Roles, deadline: float) -> None:
        self.samples, self.roles, self.deadline = samples, roles, deadline
        self.seconds = 0.0
        self.proved: dict[Goal, Step] = {}
        self.tried: dict[tuple[Goal, float], float] = {}
        self.asked: dict[tuple[Goal, int], float] = {}  # for how long, in vain

    def run(self, goal: Goal) -> Step | Failure:
        with contextlib.suppress(Unfit, OutOfTime, ValueError):  # the last is for a number of thousands of digits
            goal = goal.about(goal.aim)
            if goal.algebra.shows(goal.aim):
                return Step("signs", (), (), goal.aim)
            if (sample := self.samples.breaking(goal.aim, goal.facts)) is not None:
                return Failure(sample)
            for budget, self.seconds in EFFORTS:  # noqa: B020
                if step := self.prove(goal, budget):
                    return step
        return Failure(None)

    def prove(self, goal: Goal, budget: float) -> Step | None:
        if goal not in self.proved and self.tried.get((goal, self.seconds), -1) < budget:
            self.tried[goal, self.seconds] = budget
            with contextlib.suppress(Unfit):
                if step := self._by_steps(goal, budget):
                    self.proved[goal] = step
        return self.proved.get(goal)

    def _by_steps(self, goal: Goal, budget: float) -> Step | None:
        for cost, rule, arguments in steps_for(goal, self.roles):
            if time.process_time() > self.deadline:
                raise OutOfTime
            with contextlib.suppress(Unfit):
                if rule == "solver":
                    if step := self._by_solver(goal) or self._by_known_sums(goal):
                        return step
                elif cost <= budget and (goals := self._leaves_true(goal, rule, arguments)) is not None:
                    if (below := self._prove_all(goals, budget - cost)) is not None:
                        return Step(rule, arguments, below, goal.aim)
                    if not cost:  # a free step loses nothing
                        break
        return None

    def _leaves_true(self, goal: Goal, rule: str, arguments: tuple[object, ...]) -> list[Goal] | None:
        goals = open_goals(goal, rule, arguments)
        if any(len(each.aim.term.args) > LONGEST for each in goals):
            return None
        is_futile = goal in goals or any(self.samples.breaking(each.aim, each.facts) is not None for each in goals)
        return None if is_futile else goals

    def _prove_all(self, goals: list[Goal], budget: float) -> tuple[Step, ...] | None:
        is_done = all(self.prove(each, budget) for each in reversed(goals))  # the last is the likeliest to fail
        return tuple(self.proved[each] for each in goals) if is_done else None

    def _by_solver(self, goal: Goal, reaches: range = range(FARTHEST)) -> Step | None:
        for reach in reaches:
            if self.asked.get((goal, reach), 0) < self.seconds:
                answer = follows(goal.aim, goal.algebra, reach, self.seconds)
                if answer:
                    return Step("solver", (Integer(reach),), (), goal.aim)
                self.asked[goal, reach] = self.seconds if answer is None else float("inf")
            if self.asked[goal, reach] < float("inf"):  # more facts would only take longer
                break
        return None

    def _by_known_sums(self, goal: Goal) -> Step | None:
        def attempt(instances: list[object], reaches: range) -> Step | None:
            steps = [self._by_solver(each, reaches) for each in open_goals(goal, "recall", tuple(instances))]
            return Step("recall", tuple(instances), tuple(filter(None, steps)), goal.aim) if all(steps) else None

        needed = known_sums(goal)
        if not (needed and (best := attempt(needed, range(FARTHEST)))):
            return None
        reach = int(best.below[-1].arguments[0]) if best.below else 0
        for instance in reversed(needed):  # so that the proof names only what it uses
            best = attempt([each for each in best.arguments if each != instance], range(reach, reach + 1)) or best
        return best
