"""Proves a task's duties of every state that play can reach, by way of invariants: the user's, and some plain ones."""

import functools
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ...comparators import Box, Simplex
from ..exact.reals import NO, YES, Real, Reals, negation, terms_of
from ..exact.terms import Fact, Unfit, facts_in, symbols_in
from .certificates import Shown, Step
from .duties import Duty, Task, is_true
from .games import sampled
from .models import Round, State
from .rules import Goal
from .search import Failure, Prover
from .steps import Roles


class Open(Exception):
    """An obligation that wasn't proved, and the sample that breaks it, if there is one."""

    def __init__(self, induction: "Induction", duty: Duty, goal: Goal, sample: int | None) -> None:
        self.induction, self.duty, self.goal, self.sample = induction, duty, goal, sample


class Invariant(NamedTuple):
    leaf: str
    shape: tuple[int, ...]  # that it has at first
    facts: Callable[[Reals, State, Real], list[Fact]]  # of that leaf, the state and t
    domain: object = None  # that they put the leaf in

    def of(self, state: State, t: Real) -> tuple[Fact, ...]:
        is_held = self.leaf in state and state[self.leaf].shape == self.shape
        return tuple(self.facts(state[self.leaf], state, t)) if is_held else ()


class Induction:
    def __init__(self, task: Task, prover: Prover) -> None:
        self.task, self.model, self.prover, rounds = task, task.model, prover, task.model.rounds
        self.given = {round.place: task.invariant(round.place, round.before, round.t) for round in rounds}
        self.upkeep = [is_true("the invariant holds at first", None, task.invariant(0, self.model.first, NO))]
        for round in rounds:
            later = task.invariant(round.following, round.after, round.t + YES)
            self.upkeep.append(is_true("the invariant is kept", round, later))
        self.invariants: list[Invariant] = []
        self.learnt: dict[Round | None, list[Fact]] = {}
        self.shown: list[Shown] = []
        state = [term for round in rounds for array in round.before.values() for term in terms_of(array)]
        played = [term for round in rounds for term in terms_of(round.results["prediction"])]
        self.roles = Roles(*(tuple(each for each in terms if each.is_Symbol) for terms in (state, played)))
        values = [*self.given.values(), *(each for round in rounds for each in round.values)]
        terms = [each.term for each in values + [x for plan in task.plans for duty in plan for x in duty.values]]
        self.used = symbols_in(*terms, *(fact.term for fact in self.model.known(terms, ())))

    def run(self) -> list[Shown]:
        """Raises `Open` if it fails."""
        model = self.model
        self.reached, self.samples = sampled(self.task)
        self._require(is_true("it starts without an error", None, negation(model.failed)))
        self._require(Duty("", None, tuple(each for array in model.first.values() for each in array.flat)))
        for value in dict.fromkeys(each for array in model.constants.values() for each in array.flat):
            for sign in (">", ">=") if value.term in model.tuned and value.term in self.used else ():
                if self._learn(Duty(f"{value.term} has its sign", None, (value,), (Fact(value.term, sign),))):
                    break
        self._find_invariants()
        if not self.task.plans:
            raise Unfit("the regret against one expert isn't known for this loss")
        plan = min(self.task.plans, key=self._promise)
        for duty in self.upkeep:
            self._require(duty)
        for round in model.rounds:
            self._require(is_true("no error is raised", round, negation(round.results["failed"].item())))
            self._require(Duty("", round, round.values))
        for duty in sorted(plan, key=lambda duty: not self.is_broken(duty)):
            self._require(duty)
        return self.shown

    def _find_invariants(self) -> None:
        """It assumes all that the sampled games keep, and drops those that it can't prove, until none is dropped."""
        model, game, start = self.model, self.model.game, len(self.shown)
        self.invariants = list(filter(self._is_plausible, self._candidates()))
        while True:
            del self.shown[start:]
            for round in model.rounds:
                self.learnt[round] = []
                if (prediction := round.results["prediction"]).ndim == 0 and prediction.item().term in self.used:
                    facts = tuple(model.within(Box(game.low, game.high), prediction))
                    self._learn(Duty("the prediction lies in the range", round, (prediction.item(),), facts))
            kept = [each for each in self.invariants if all(map(self._holds, self._duties(each)))]
            if len(kept) == len(self.invariants):
                return
            self.invariants = kept

    def _candidates(self) -> Iterator[Invariant]:
        model, game = self.model, self.model.game
        sets = [name.kind for name in model.names.values() if not isinstance(name.kind, str)]
        clocks = [name for name in model.first if not name.startswith("self")]
        for leaf, first in model.first.items():
            if not any(set(terms_of(round.before.get(leaf, first))) & self.used for round in model.rounds):
                continue
            candidate = functools.partial(Invariant, leaf, first.shape)
            for relation in (">", ">="):
                yield candidate(lambda now, *_, relation=relation: [Fact(each, relation) for each in terms_of(now)])
            for sign in (1, -1) if any(terms_of(first)) else (-1,):
                yield candidate(functools.partial(_never_passes, first, sign))
            is_vector = np.shape(model.trace.first.get(leaf, 0)) == (game.dimension,)
            for domain in dict.fromkeys([*sets, game.domain, Simplex()] if is_vector else []):
                yield candidate(lambda now, *_, domain=domain: model.within(domain, now), domain)
            if leaf not in clocks:
                yield candidate(lambda now, *_: model.within(Box(game.low, game.high), now))
                for clock in [None, *clocks] if first.size == 1 and not is_vector else []:
                    yield candidate(functools.partial(_keeps_time, first, clock))

    def _duties(self, invariant: Invariant) -> Iterator[Duty]:
        yield Duty("a plain invariant holds at first", None, (), invariant.of(self.model.first, NO))
        for round in self.model.rounds:
            yield Duty("a plain invariant is kept", round, (), invariant.of(round.after, round.t + YES))

    def _is_plausible(self, invariant: Invariant) -> bool:
        facts = ((duty.place, fact) for duty in self._duties(invariant) for fact in duty.facts)
        try:
            return all(self.reached[place].breaking(fact, ()) is None for place, fact in facts)
        except Unfit:
            return False

    def assumed(self, round: Round) -> list[Fact]:
        """Of the state before the round."""
        plain = (fact for each in self.invariants for fact in each.of(round.before, round.t))
        return list(dict.fromkeys([*facts_in(self.given[round.place].term), *plain]))

    def _goals(self, duty: Duty) -> Iterator[tuple[str, Goal]]:
        model, round = self.model, duty.round
        facts = [*model.facts, *self.task.facts, *self.learnt.get(None, ())]
        members = [(self.task.against, self.task.u)]
        if round:
            facts += [*round.facts, *self.assumed(round), *self.learnt.get(round, ())]
            held = (each for each in self.invariants if each.domain and each.of(round.before, round.t))
            members += [(each.domain, round.before[each.leaf]) for each in held]

        def goal(aim: Fact, earlier: Sequence[Fact] = ()) -> Goal:
            known = model.known([each.term for each in (aim, *facts, *earlier)], members)
            return Goal(aim, tuple(dict.fromkeys([*facts, *known, *earlier])), model.size)

        for need in sorted({need for value in duty.values for need in value.needs | value.always}, key=str):
            yield "", goal(need)
        for k, fact in enumerate(duty.facts):
            yield duty.words, goal(fact, duty.facts[:k] if duty.values else ())

    def _promise(self, plan: list[Duty]) -> tuple[bool, int]:
        """The best is one that no sample breaks, and then one whose rounds were proved for another guarantee."""
        goals = {goal for duty in plan if duty.round and duty.facts for words, goal in self._goals(duty) if words}
        return any(map(self.is_broken, plan)), -sum(isinstance(self.prover.proofs.get(x), Step) for x in goals)

    def is_broken(self, duty: Duty) -> bool:
        return any(self.samples[duty.place].breaking(goal.aim, goal.facts) is not None for _, goal in self._goals(duty))

    def _require(self, duty: Duty, is_needed: bool = True) -> None:
        goals, shown = list(self._goals(duty)), []
        self.prover.attempt([goal for _, goal in goals], self.samples[duty.place], self.roles, is_needed)
        for words, goal in goals:
            if isinstance(proof := self.prover.proofs.get(goal, Failure(None)), Failure):
                raise Open(self, duty._replace(words=words), goal, proof.sample)
            shown.append(Shown(words, goal, proof))
        self.shown += shown

    def _holds(self, duty: Duty) -> bool:
        try:
            self._require(duty, is_needed=False)
        except Open:
            return False
        return True

    def _learn(self, duty: Duty) -> bool:
        if is_proved := not self.is_broken(duty) and self._holds(duty):
            self.learnt.setdefault(duty.round, []).extend(duty.facts)
        return is_proved


def _never_passes(first: Reals, sign: int, now: Reals, *_: object) -> list[Fact]:
    return [Fact(sign * each) for each in terms_of(np.asarray(now - first))]


def _keeps_time(first: Reals, clock: str | None, now: Reals, state: State, t: Real) -> list[Fact]:
    """It has risen by the number of rounds, or by one of the claim's totals."""
    return [Fact((now.item() - first.item() - (state[clock].item() if clock else t)).term, "==")]
