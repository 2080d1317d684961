"""Tests a bound that no one game can break: the best attacks race on fresh seeds, and the winner meets yet others."""

import contextlib
import itertools
import math
from collections.abc import Callable, Iterator

import attrs
import numpy as np

from ..auditor import MeanTest, Pooled
from ..kernels import Array
from ..runs import Result
from ..runs.chance import foreign_chance
from .budget import Spent
from .hunt import Hunt
from .trials import FINE, Trial

FIRST_LOOK, HUNT = 0.1, 0.4  # the shares of the budget at which the best attack so far is tried, and the hunt ends
PATIENCE = 8  # games before that attack is given up
ENTRANTS = 8
RACING = 0.35  # of what is left of the budget

Tested = tuple[Trial, dict[int, Pooled]]  # a game, and the verdicts on all its attack's, by their places in its audits


def fresh_seeds(hunt: Hunt, until: float) -> Iterator[int]:
    """Seeds that nothing has been tuned to, one for each game until this share of the budget has gone."""
    hunt.batches += 1
    rng = np.random.default_rng([hunt.seed, hunt.batches])
    hunt.setting.deadline = hunt.budget.deadline(max(until, 1))
    while hunt.budget.used < until:
        hunt.budget.spend(1)
        yield int(rng.integers(2**62))


def winner(hunt: Hunt, until: float, to_refute: bool = False) -> Trial:
    """By successive halving: each heat drops the worse half of the attacks.

    An excess is the quicker `to_refute` a bound, the less the test must stake on it, as when the moves always repeat.
    """
    budget, rounds = hunt.budget, hunt.worst.rounds
    excesses: dict[Trial, dict[int, list[Array]]] = {trial: {} for trial in hunt.leaders(ENTRANTS) or [hunt.worst]}
    heat = (until - budget.used) * RACING / math.log2(ENTRANTS)
    stakes: dict[Trial, float] = {}

    def lead(entrant: Trial) -> float:
        excess = max((np.mean(rows, axis=0).max() for rows in excesses[entrant].values()), default=-math.inf)
        return excess / stakes[entrant] if to_refute and excess > 0 else excess

    while len(excesses) > 1:
        with contextlib.suppress(Spent):
            for seed, entrant in zip(fresh_seeds(hunt, budget.used + heat), itertools.cycle([*excesses])):
                if (trial := hunt.setting.trial(entrant.attack, rounds, seed)).status != FINE:
                    return trial
                for place in trial.samples:
                    excesses[entrant].setdefault(place, []).append(_excess(trial, place, entrant))
                    stakes[entrant] = max(stakes.get(entrant, 1e-9), _stake(trial, place, entrant))
        excesses = {each: excesses[each] for each in sorted(excesses, key=lead, reverse=True)[: len(excesses) // 2]}
    return next(iter(excesses))


def _stake(trial: Trial, place: int, entrant: Trial) -> float:
    sample, repeats = trial.samples[place], np.array_equal(trial.played, entrant.played)
    return sample.bound - (sample.floor if repeats and sample.floor is not None else sample.least)


def _excess(trial: Trial, place: int, entrant: Trial) -> Array:
    sample = trial.samples[place]
    if sample.failures:  # they are rare, so near misses count a little
        return sample.regrets + min(max(trial.scores.get(str(place), 0), 0), 1) ** 8 / 4
    best = sample.hindsight if np.array_equal(trial.played, entrant.played) else None
    return np.asarray(np.append(sample.regrets, sample.regrets.min() if best is None else best) - sample.bound)


def tested(hunt: Hunt, run: Callable[[float], None], false_alarm: float) -> Tested:
    """`run` hunts until a share of the budget has gone. Two attacks may be tested, each with half the false alarms."""
    run(FIRST_LOOK)
    until = hunt.budget.end
    looks_false = hunt.population.status == FINE and hunt.closeness > 1
    if looks_false and (found := _test(hunt, hunt.leaders(1)[0], until, false_alarm, may_give_up=True)):
        return found
    run(HUNT)
    found = _test(hunt, winner(hunt, until, True), until, false_alarm) if hunt.population.status == FINE else None
    return found or (hunt.worst, {})


def _test(hunt: Hunt, last: Trial, until: float, false_alarm: float, may_give_up: bool = False) -> Tested | None:
    """If it `may_give_up`, it does so when the rest of the budget looks too little to refute a bound."""
    budget, setting, tests = hunt.budget, hunt.setting, dict[int, MeanTest]()
    places, share, look = [*last.samples], false_alarm / max(len(last.samples), 1), 1
    if last.status != FINE:
        return last, {}
    setting.deadline = math.inf
    if foreign := foreign_chance(setting.learner, setting.play(last.plainly, last.rounds, last.seed, certify=False)):
        refusals = {place: MeanTest(attrs.evolve(sample, foreign=foreign)) for place, sample in last.samples.items()}
        return None if may_give_up else (last, {place: test.audit("", share) for place, test in refusals.items()})

    def verdicts() -> dict[int, Pooled]:
        return {place: attrs.evolve(test.audit("", share / 2), false_alarm=share) for place, test in tests.items()}

    began = budget.used
    resumes, setting.resumes = setting.resumes, False  # a verdict rests only on games that the referee has seen
    with contextlib.suppress(Spent):
        for count, seed in enumerate(fresh_seeds(hunt, until), 1):
            if (last := setting.trial(last.attack, last.rounds, seed)).status != FINE:
                return last, {}
            for place in places:
                if place in tests:
                    tests[place].add(last.samples.get(place))
                elif place in last.samples:
                    tests[place] = MeanTest(last.samples[place], left_out=count - 1)
            if count < look:
                continue
            look = count + 1 + count // 50
            # A bound that is the learner's own may yet turn out to be drawn, so it gets every game.
            if any(each.verdict == "violated" and not tests[place].first.own for place, each in verdicts().items()):
                break
            if may_give_up and count >= PATIENCE and budget.used < HUNT:
                needed = math.log(2 / share) * (budget.used - began) / (until - began)
                if not any(test.best_gain >= needed for test in tests.values()):
                    setting.resumes = resumes
                    return None
    return last, verdicts()


def with_verdicts(game: Result, verdicts: dict[int, Pooled]) -> Result:
    """One of the games tested, with the audits of them all. Its own tightness would contradict those."""
    audits = tuple(
        attrs.evolve(verdicts[place], name=audit.name, guarantee=audit.guarantee) if place in verdicts else audit
        for place, audit in enumerate(game.audits)
    )
    applying = (audit for audit in audits if audit.verdict != "not_applicable")
    shown = next((audit for audit in audits if audit.verdict == "violated"), next(applying, None))
    return attrs.evolve(game, audits=audits, tightness=shown.tightness if isinstance(shown, Pooled) else game.tightness)
