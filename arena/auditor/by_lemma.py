"""Checks a lemma, by taking fresh players through the game again, one round at a time."""

import contextlib
import functools
import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple, cast

import numpy as np

from ..comparators import Simplex
from ..comparators.base import name_point
from ..engine import guarantees_of
from ..engine.chance import why_not_repeatable
from ..errors import PlayerError
from ..kernels import Array
from ..rules import Lemma, Transcript
from ..rules.precision import SINGLE
from ..rules.state import changed, state_of
from .arithmetic import EPSILON
from .checks import Check
from .claims import Claim
from .ledger import Hindsight
from .lemma_inputs import Draws, NotRepeated, Transition, changes, steps
from .nudging import Nudge
from .verdicts import NEGLIGIBLE, Audit, Verdict, ratio_of_sides

OWN_STATE = "a lemma reads the learner's own state, so it is not an audit of the moves alone"
DRAWN = "no violation was found, but only some comparators u were tried"
NOT_REPEATED = "a fresh player didn't repeat its prediction in round {}"
SHARED = "its players share {}, so before and after are not two states"
NO_STEP = "no feedback arrived before the game ended, so there was no step to check"
NOT_A_NUMBER = "in round {} a side is not a finite number"
ROUNDING = "in round {} rounding could explain the difference between the two sides"

NUDGE = 1e-12
WIDE, JITTERS = 1e-7, 24  # a step whose square is as small as rounding, and how often it is tried
CONSTANTS_ROUNDING = 1e-14  # of the numbers written in a lemma, which can't be nudged
MOST_DOUBTS = 20
DRAWS, CLIMB = 2, 40  # comparators for each round, and for the closest one
THOROUGH = 6  # times as many, in a certified audit
TRIAL_ROUNDS = 300  # in which the learner is watched for chance


class Sides(NamedTuple):
    """One step and one comparator. A violation ranks by its excess, and anything else by its closeness."""

    changes: str  # what the step does to the learner, if it breaks the lemma
    closeness: float
    left: float
    right: float
    place: int  # among the steps
    round: int
    u: Array | None

    @property
    def rank(self) -> tuple[bool, float]:
        return (True, self.left - self.right) if self.changes else (False, self.closeness)


class LemmaCheck(Check):
    ledger: Hindsight
    guarantee: Lemma

    def __init__(self, claim: Claim, ledger: Hindsight, certify: bool) -> None:
        super().__init__(claim, ledger, certify)
        self.lemma = lemma = self.guarantee
        self.constants = {name: value for name, value in lemma.parameters.items() if name in lemma.arguments}
        self.rng = np.random.default_rng(1)
        self.draws = Draws(self.game, lemma.class_in(self.game), np.random.default_rng(0)) if lemma.takes_u else None
        self.unit, self.nudge = min(self.padding, 1.0), 2 * SINGLE if ledger.is_single() else NUDGE
        self.nearest: Sides | None = None
        self.doubts, self.noise = list[str](), CONSTANTS_ROUNDING * self.unit

    @property
    def broken(self) -> bool:
        return bool(self.nearest and self.nearest.changes)

    def look(self) -> None:
        """A certified audit starts as a quick one does, so that it repeats whatever a search has found."""
        moves, learner = self.ledger.moves, self.lemma.learner
        bystander = learner.again(self.game).player if self.certify else None
        state = state_of(bystander)
        try:
            self._replay(moves, 1)
            if self.certify and self.draws and not (self.broken or self.draws.is_finite):
                self._replay(moves, THOROUGH)
        except NotRepeated as error:
            self._discard(NOT_REPEATED.format(*error.args))
        if self.nearest and (shared := changed(state, state_of(bystander))):
            self._discard(SHARED.format(shared[0]))
        elif self.nearest and self.certify and (why := why_not_repeatable(learner.original, moves[:TRIAL_ROUNDS])):
            self._discard(why)
        self.value = self.nearest.left - self.nearest.right if self.nearest else 0.0

    def _discard(self, why: str) -> None:
        """The two players weren't one learner in two states, so their figures mean nothing."""
        self.doubts, self.nearest, self.tightness = [why], None, -math.inf

    def _steps(self, moves: Transcript) -> Iterator[Transition]:
        """A learner's own lemma is asked of the player that is `before`, since it may read that one as `self`."""
        lemma, behind = self.lemma, self.lemma.learner.again(self.game)
        stated = lemma if lemma.place is None else guarantees_of(behind, self.game)[lemma.place]
        self.function = functools.partial(cast(Lemma, stated).bound, **self.constants)
        return steps(behind, moves)

    def _replay(self, moves: Transcript, effort: int) -> None:
        count = max(DRAWS, CLIMB // len(moves)) * effort
        for place, step in enumerate(self._steps(moves)):
            if self.broken and not self.certify:
                return
            for u in self.draws.for_step(step, count) if self.draws else [None]:
                self._try(place, step, u)
        if self.draws and self.draws.is_convex and self.nearest and not self.broken:
            step = next(itertools.islice(self._steps(moves), self.nearest.place, None))
            for _ in range(CLIMB * effort):
                if self.nearest.u is not None and not self.broken:
                    self._try(self.nearest.place, step, self.draws.near(self.nearest.u))

    def _sides(self, step: Transition, u: Array | None) -> tuple[float, float]:
        """If the lemma gives arrays, the pair of entries with the largest difference."""
        try:
            sides = self.function(*step) if u is None else self.function(*step, u.copy())
            if not isinstance(sides, tuple | list | np.ndarray) or len(sides) != 2 or any(s is None for s in sides):
                raise TypeError(f"it must return (left, right), not {sides!r}")
            left, right = sides
            if not (isinstance(left, float) and isinstance(right, float)):
                if np.asarray(left).dtype == np.asarray(right).dtype == bool:
                    raise TypeError(f"it must return (left, right), not the truth values {sides!r}")
                left, right = np.broadcast_arrays(np.asarray(left, float), np.asarray(right, float))
                if not left.size:  # nothing is claimed, as of a mask that picks no entry
                    return 0.0, math.inf
                place = (left - right).argmax()
                left, right = left.flat[place], right.flat[place]
        except BaseException as error:
            raise PlayerError.of(
                f"the lemma {self.lemma.statement or self.lemma.name}", f"in round {step.round.t}", error
            ) from None
        return float(left), float(right)

    def _try(self, place: int, step: Transition, u: Array | None) -> None:
        left, right = self._sides(step, u)
        if math.isnan(left - right) and self.draws and u is not None:  # as 0 · log(0) is, at a corner
            left, right = self._sides(step, u := self.draws.inside(u))
        excess, size = left - right, abs(left) + abs(right)
        if not math.isfinite(excess):  # an underflow in the learner can do that to a true lemma
            if excess != -math.inf and not self.doubts:
                self.doubts.append(NOT_A_NUMBER.format(step.round.t))
            return
        ratio, worst = ratio_of_sides(left, right), self.nearest
        if worst and self.broken and excess <= worst.left - worst.right and ratio <= self.tightness:
            return
        breaks = self._breaks(step, u, excess, size)
        self.tightness = max(self.tightness, ratio if breaks else min(ratio, 1.0))
        # Without the allowance, a round in which nothing happens would be as close as any.
        allowance = 1e-3 * self.unit
        closeness = 1 + (excess if breaks else min(excess, 0.0) - allowance) / (size + allowance)
        sides = Sides(changes(step) if breaks else "", closeness, left, right, place, step.round.t, u)
        if worst is None or sides.rank > worst.rank:
            self.nearest = sides

    def _breaks(self, step: Transition, u: Array | None, excess: float, size: float) -> bool:
        """An excess that rounding could explain is a tie if it is negligible, and otherwise a doubt."""
        # Only a quick audit lets the noise that it measured in one round excuse another.
        if excess > 16 * EPSILON * size + (0.0 if self.certify else self.noise):
            if len(self.doubts) >= MOST_DOUBTS and excess <= NEGLIGIBLE * size:
                return False
            noise = self._noise(step, u, excess, size)
            if excess > max(noise, CONSTANTS_ROUNDING * self.unit) and not self._is_jitter(step, u, excess):
                return True
            if excess > min(noise, NEGLIGIBLE * self.padding) or noise > NEGLIGIBLE * max(size, self.unit):
                self.doubts.append(ROUNDING.format(step.round.t))
                return False
            self.noise = max(self.noise, noise)
        self.allowance = max(self.allowance, excess)
        return False

    def _noise(self, step: Transition, u: Array | None, excess: float, size: float) -> float:
        """Ten times the most that the excess moves when the inputs are nudged. Large terms that cancel show up here."""
        beside, moves = None if isinstance(self.game.domain, Simplex) else u, [self.nudge * size]
        for _ in range(6):
            nudge = Nudge(self.rng, self.nudge, beside)
            try:
                left, right = self._sides(Transition(*map(nudge, step)), nudge(u))
            except PlayerError:  # it can't work on stand-ins
                return max(NEGLIGIBLE, 1000 * self.nudge) * max(size, self.unit)
            moves.append(abs(left - right - excess))
        return 10 * float(np.nanmax(moves))

    def _is_jitter(self, step: Transition, u: Array | None, excess: float) -> bool:
        """Rounding inside the lemma, as in log(sum(p))/eta, which no nudge shows if the inputs are near 0.

        Over a wider step either way, a smooth function's two changes cancel, and its rounding is left.
        """
        for seed in range(JITTERS if excess <= NEGLIGIBLE * self.unit else 0):
            nudges = (Nudge(np.random.default_rng(seed), share, None, self.unit) for share in (WIDE, -WIDE))
            with contextlib.suppress(PlayerError):
                ends = [self._sides(Transition(*map(nudge, step)), nudge(u)) for nudge in nudges]
                if excess <= 10 * abs(sum(left - right for left, right in ends) - 2 * excess):
                    return True
        return False

    def audit(self) -> Audit:
        if (self.ledger.t + self.ledger.moves.delays > self.ledger.played).all():
            return Audit(self.lemma.name, "not_applicable", reason=NO_STEP, guarantee=self.lemma)
        found, sampled = self.nearest, self.draws and not self.draws.is_finite
        doubts = [] if self.broken else self.doubts[:1] or ([DRAWN] if sampled else [])
        verdict: Verdict = "violated" if self.broken else "inconclusive" if doubts else "holds"
        reason = "; ".join([*doubts, OWN_STATE])
        if found is None:
            return Audit(self.lemma.name, verdict, reason=reason, guarantee=self.lemma)
        excess = found.left - found.right
        return Audit(
            self.lemma.name,
            verdict,
            (found.left, found.left),
            found.right,
            found.round,
            reason=f"{found.changes}; {reason}" if self.broken else reason,
            comparator=None if found.u is None else name_point("u =", found.u),
            guarantee=self.lemma,
            tightness=self.tightness if self.tightness > (1 if self.broken else -math.inf) else None,
            excess=excess if self.broken else min(excess, 0.0),
            closeness=max(found.closeness, math.nextafter(1, 2)) if self.broken else found.closeness,
        )
