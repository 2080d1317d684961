"""Checks a lemma, by taking a copy of the learner through the game again, one round at a time."""

import functools
import math
from typing import NamedTuple

import numpy as np

from ..comparators import Simplex
from ..comparators.base import name_point
from ..errors import InputError, PlayerError
from ..kernels import Array
from ..rules import Game, Lemma, Transcript
from ..rules.lemma import CONSTANT
from .checks import Check
from .hindsight import Hindsight
from .lemma_draws import Draws
from .lemma_steps import NotRepeated, Step, changes, nudged, steps
from .verdicts import Audit, Verdict

OWN_STATE = "a lemma reads the learner's own state, so it is not an audit of the moves alone"
DRAWN = "no violation was found, but only some comparators u were tried"
NOT_REPEATED = "a copy of the learner didn't repeat its prediction in round {}"
NO_STEP = "no feedback arrived before the game ended, so there was no step to check"
NOT_A_NUMBER = "in round {} a side is not a finite number"
ROUNDING = "in round {} rounding could explain the difference between the two sides"

CONSTANTS_ROUNDING = 1e-14  # of the numbers written in a lemma, which can't be nudged
MOST_DOUBTS = 20
DRAWS, CLIMB = 2, 40  # comparators for each round, and for the closest one
THOROUGH = 6  # times as many, in a certified audit


class Sides(NamedTuple):
    closeness: float
    left: float
    right: float
    step: Step
    u: Array | None


class LemmaCheck(Check):
    needs_transcript = True

    def __init__(self, game: Game, lemma: Lemma, certify: bool = True) -> None:
        super().__init__(game, lemma, certify)
        if lemma.learner is None:
            raise InputError(f"{lemma.name} reads the learner's own state, and a file runs no code: give --learner")
        if CONSTANT in lemma.arguments and CONSTANT not in lemma.parameters:
            unset = lemma.arguments[CONSTANT]
            if unset.default is unset.empty:
                raise InputError(f"{lemma.name} needs a value for C: give it a default, or find it with fit")
        self.lemma, self.varies_with_u = lemma, True
        self.function = functools.partial(
            lemma.bound, **{k: v for k, v in lemma.parameters.items() if k in lemma.arguments}
        )
        self.rng = np.random.default_rng(1)
        self.draws = Draws(game, lemma, np.random.default_rng(0)) if lemma.takes_u else None
        self.unit = min(self.padding, 1.0)
        self.nearest: Sides | None = None
        self.broken, self.doubts, self.noise = False, list[str](), CONSTANTS_ROUNDING * self.unit

    @np.errstate(all="ignore")
    def finish(self, hindsight: Hindsight) -> None:
        """A certified audit starts as a quick one does, so that it repeats whatever a search has found."""
        self.has_steps = bool((hindsight.ledger.t + hindsight.played.delays <= len(hindsight.played)).any())
        self._replay(hindsight.played, 1)
        if self.certify and self.draws and not (self.broken or self.draws.is_finite):
            self._replay(hindsight.played, THOROUGH)
        self.regret = self.nearest.left - self.nearest.right if self.nearest else 0.0

    def _replay(self, moves: Transcript, effort: int) -> None:
        count = max(DRAWS, CLIMB // len(moves)) * effort
        try:
            for step in steps(self.lemma.learner, moves):
                for u in self.draws.for_step(step, count) if self.draws else [None]:
                    self._try(step, u)
                if self.broken:
                    break
        except NotRepeated as error:
            self.doubts.insert(0, NOT_REPEATED.format(*error.args))
        if self.draws and self.draws.is_convex:
            for _ in range(CLIMB * effort):
                if self.nearest and self.nearest.u is not None and not self.broken:
                    self._try(self.nearest.step, self.draws.near(self.nearest.u))

    def _sides(self, step: Step, u: Array | None) -> tuple[float, float]:
        """If the lemma gives arrays, the pair of entries with the largest difference."""
        try:
            sides = self.function(*step) if u is None else self.function(*step, u.copy())
            if not isinstance(sides, tuple | list | np.ndarray) or len(sides) != 2 or any(s is None for s in sides):
                raise TypeError(f"it must return (left, right), not {sides!r}")
            left, right = sides
            if not (isinstance(left, float) and isinstance(right, float)):
                left, right = np.broadcast_arrays(np.asarray(left, float), np.asarray(right, float))
                place = (left - right).argmax()
                left, right = left.flat[place], right.flat[place]
        except (Exception, SystemExit) as error:
            raise PlayerError.of(
                f"the lemma {self.lemma.statement or self.lemma.name}", f"in round {step.round.t}", error
            ) from None
        return float(left), float(right)

    def _try(self, step: Step, u: Array | None) -> None:
        if self.broken:
            return
        left, right = self._sides(step, u)
        if math.isnan(left - right) and self.draws and u is not None:  # as 0 · log(0) is, at a corner
            left, right = self._sides(step, u := self.draws.inside(u))
        excess, size = left - right, abs(left) + abs(right)
        if not math.isfinite(excess):  # an underflow in the learner can do that to a true lemma
            self.doubts += [NOT_A_NUMBER.format(step.round.t)] * (excess != -math.inf and not self.doubts)
            return
        # Only a quick audit lets the noise that it measured in one round excuse another.
        if excess > 1e-9 * size + (0.0 if self.certify else self.noise) and len(self.doubts) < MOST_DOUBTS:
            noise = self._noise(step, u, excess)
            is_real = excess > 1e-9 * size + noise
            self.broken = is_real and excess > CONSTANTS_ROUNDING * self.unit
            if not is_real and noise <= 1e-6 * max(size, self.unit):
                self.noise = max(self.noise, noise)
            elif not self.broken:
                self.doubts.append(ROUNDING.format(step.round.t))
        # Without the allowance, a round in which nothing happens would be as close as any.
        allowance = 1e-3 * self.unit
        closeness = 1 + (excess if self.broken else min(excess, 0.0) - allowance) / (size + allowance)
        if self.nearest is None or closeness > self.nearest.closeness:
            self.nearest = Sides(closeness, left, right, step, u)

    def _noise(self, step: Step, u: Array | None, excess: float) -> float:
        """Ten times the most that the excess moves when the inputs are nudged. Large terms that cancel show up here."""
        moves, beside = [0.0], None if u is None or isinstance(self.game.domain, Simplex) else u
        for _ in range(6):
            moved = nudged([*step, u], self.rng, beside)
            try:
                left, right = self._sides(Step(*moved[:3]), moved[3])
            except PlayerError:
                continue
            moves.append(abs(left - right - excess))
        return 10 * float(np.nanmax(moves))

    def audit(self) -> Audit:
        if not self.has_steps:
            return Audit(self.lemma.name, "not_applicable", reason=NO_STEP, guarantee=self.lemma)
        found, sampled = self.nearest, self.draws and not self.draws.is_finite
        doubts = self.doubts[:1] or [DRAWN] * bool(sampled)
        verdict: Verdict = "violated" if self.broken else "inconclusive" if doubts else "holds"
        reason = "; ".join([*doubts * (not self.broken), OWN_STATE])
        if found is None:
            return Audit(self.lemma.name, verdict, reason=reason, guarantee=self.lemma)
        excess = found.left - found.right
        return Audit(
            self.lemma.name,
            verdict,
            (found.left, found.left),
            found.right,
            found.step.round.t,
            reason=f"{changes(found.step)}; {reason}" if self.broken else reason,
            comparator=None if found.u is None else name_point("u =", found.u),
            guarantee=self.lemma,
            tightness=found.left / found.right if found.right > 0 and (self.broken or excess <= 0) else None,
            excess=excess if self.broken else min(excess, 0.0),
            closeness=max(found.closeness, math.nextafter(1, 2)) if self.broken else found.closeness,
        )
