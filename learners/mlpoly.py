import math
import weakref
from typing import Any, Literal

import attrs
import numpy as np

from arena.comparators import Comparator
from arena.errors import InputError
from arena.kernels import Array, compiled, largest
from arena.rules import Feedback, Game, Transcript

from ._theorems import Theorems
from ._tuning import known
from ._weighted import Mixing

PAPER = "Gaillard, Stoltz and van Erven, A second-order bound with excess losses (2014), Theorem 5"
FLOOR = 1e-40  # M starts here, in units of s²: far below rounding, yet a bound known before play needs it above 0


@compiled
@attrs.define(slots=False)
class MLPoly(Mixing):
    """Polynomial weights with a rate for each expert: weights ∝ R₊/(M + V), or uniform if no R is positive.

    An expert's regret in one round is r, with R = Σr and V = Σr². No |r| exceeds s.

    Tuning: none. As in the opera package, M is the largest r² so far, so the range plays no part, and the gradient
    trick is on. With `tuning="paper"`, M = s².
    """

    source = "the argument of Gaillard, Stoltz and van Erven (2014), Theorem 5; see docs/derivations.md"
    columnwise = True

    tuning: Literal["opera", "paper"] = "opera"
    gradient_trick: bool = attrs.field(default=True, kw_only=True)

    def tune(self, game: Game, d: int) -> None:
        if self.tuning not in ("opera", "paper"):
            raise InputError(f'tuning must be "opera" or "paper", not {self.tuning!r}')
        self.s = known(self.s) if self.tuning == "paper" or self.s < math.inf else 1.0
        self.scale = 2.0 ** -math.frexp(self.s)[1]  # a power of two, so that the range changes no rounding
        self.peak = (1.0 if self.tuning == "paper" else FLOOR) * (self.scale * self.s) ** 2
        self.sums, self.squares = np.zeros(d), np.zeros(d)

    def observe(self, feedback: Feedback) -> None:
        r = self.experts.regrets(feedback)
        r *= self.scale
        self.sums += r
        r *= r
        self.squares += r
        self.peak = np.maximum(self.peak, largest(r))
        self.weights[:] = np.maximum(self.sums, 0.0) / (self.peak + self.squares)
        self.experts.normalise(self.weights)

    def guarantees(self, game: Game) -> Theorems:
        numbers = {"s": self.s, "N": self.experts.size, "floor": FLOOR}
        if self.tuning == "paper":
            yield from self.worst_case(
                "bounded losses",
                "s * sqrt(N * (1 + log(1 + t)) * (1 + t))",
                "s √(d (1 + ln(1 + t)) (1 + t)) at every round",
                source=PAPER,
                parameters=numbers,
            )
            yield self.for_each_expert(
                "second order",
                "sqrt(N * (1 + log(1 + t)) * (s**2 + V(u)))",
                "√(d (1 + ln(1 + t)) (s² + V)) at every round",
                source=PAPER,
                hypotheses=self.experts.bounded,
                parameters=numbers,
            )
            return
        yield from self.worst_case(
            "bounded losses",
            "s * sqrt(5/3 * N * log((1 + t)/floor) * (1 + t))",
            "s √((5/3) d ln(10⁴⁰ (1 + t)) (1 + t)) at every round",
            parameters=numbers,
        )
        statement = "√(C (M + V)) at every round, where each round adds to C the lesser of d and Σ_k r²/(M + V)"
        yield self.for_each_expert("second order", self._scale_free, statement)

    def _scale_free(self, transcript: Transcript, expert: Comparator) -> Array:
        if _FOUND.get(transcript, [None])[0] is not self:
            _FOUND[transcript] = self, *_costs_and_peaks(self.experts.regret_table(transcript) / self.s)
        _, C, M = _FOUND[transcript]
        return np.asarray(self.s * np.sqrt(C * (M + (((transcript.losses - expert.losses) / self.s) ** 2).cumsum())))


# C and M are the same for every expert, and the auditor asks about each in turn.
_FOUND: weakref.WeakKeyDictionary[Transcript, Any] = weakref.WeakKeyDictionary()


def _costs_and_peaks(regrets: Array) -> tuple[Array, Array]:
    """C and M after each round. C's denominators are those from before the round."""
    squares = np.square(regrets.T, order="C")  # a row for each expert, since NumPy is slow along short rows
    peaks = np.maximum.accumulate(np.maximum(squares.max(axis=0), FLOOR))
    after = squares.cumsum(axis=1)
    after += peaks
    squares[:, 1:] /= after[:, :-1]
    squares[:, 0] /= FLOOR
    return np.minimum(squares.sum(axis=0), len(squares)).cumsum(), peaks
