import math

import attrs
import numpy as np

from arena.errors import CannotPlay
from arena.kernels import Array, compiled, rebase
from arena.needs import SIMPLEX
from arena.rules import Feedback, Game

from ._experts import Move
from ._weighted import Mixing


@compiled
@attrs.define(slots=False)
class FTL(Mixing):
    """Follow the leader: all the weight on the first expert with the least loss so far. A known failure.

    It has no guarantee. In `choice`, any learner that doesn't randomise can be forced to a regret of at least
    (high - low) T/2, by charging the expert that it is about to follow.
    """

    needs = (SIMPLEX,)

    def tune(self, game: Game, d: int) -> None:
        if self.experts.linearised:
            raise CannotPlay("to play points it needs linear losses")
        self.totals = np.zeros(d)
        self.follow_the_first()

    def predict(self, x: Array) -> Move:
        self.experts.leave_out_sleepers(self.weights, x)
        self.follow_the_first()
        return self.experts.mean(self.weights, x)

    def observe(self, feedback: Feedback) -> None:
        self.totals += self.experts.losses(feedback)
        rebase(self.totals)
        self.experts.softmin(self.totals, math.inf, self.weights)
        self.follow_the_first()

    def follow_the_first(self) -> None:
        """At an infinite rate the leaders share the weight."""
        first = self.weights.argmax()
        self.weights[:] = 0.0
        self.weights[first] = 1.0
