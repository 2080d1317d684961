"""What a lemma is called with: the learner's steps, and some comparators.

The states on either side of a step are two players, kept one step apart.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ..comparators import Domain
from ..comparators.base import name_point
from ..engine.players import Started
from ..engine.rehearsal import Rehearsal
from ..kernels import Array
from ..rules import Feedback, Game, Learner, Transcript
from ..rules.state import attributes
from .local_search import nearest_in


class Transition(NamedTuple):
    before: Learner
    round: Feedback
    after: Learner


class NotRepeated(Exception):
    """A fresh player made another prediction in this round."""


def steps(learner: Started[Learner], moves: Transcript) -> Iterator[Transition]:
    """Each step is valid until the next is asked for, which also checks the prediction that `before` goes on to.

    The `learner` has only started, and is itself `before`.
    """
    behind, ahead = Rehearsal.of(learner, moves), Rehearsal.of(learner.again(moves.game), moves)
    follower, leader = _checked(behind, moves), _checked(ahead, moves)
    for t in follower:
        next(leader), next(leader)
        heard = ahead.feedback(t)
        for move in (heard.x, heard.prediction, heard.y):  # every u is tried on this one round
            if isinstance(move, np.ndarray):
                move.flags.writeable = False
        yield Transition(behind.learner.player(), heard, ahead.learner.player())
        next(follower)


def _checked(rehearsal: Rehearsal, moves: Transcript) -> Iterator[int]:
    played, made, checked = moves.points, rehearsal.history.predictions[1:], 0
    for heard in rehearsal.stops(len(moves)):
        for t in range(checked, checked := rehearsal.t - 1):
            if not np.abs(made[t] - played[t]).max() <= 1e-9 * np.abs(played[t]).max():
                raise NotRepeated(t + 1)
        yield heard


def changes(step: Transition) -> str:
    """The numbers of the learner's that the step changed."""
    after, found = attributes(step.after), []
    for name, old in attributes(step.before).items():
        pair = [np.asarray(each) for each in (old, after.get(name)) if isinstance(each, int | float | np.ndarray)]
        if len(pair) == 2 and not np.array_equal(pair[0], pair[1]):
            found.append(f"{name} {name_point('from', pair[0])} {name_point('to', pair[1])}")
    return f"the step that fails takes {', '.join(found[:4])}" if found else "it fails in one step"


class Draws:
    """Vectors of the class, or of the learner's domain."""

    def __init__(self, game: Game, against: Any, rng: np.random.Generator) -> None:
        self.game, self.against, self.rng, self.size = game, against, rng, against.vector_class.size(game)
        self.listed = np.eye(self.size) if self.against.is_listed else None
        if self.against is game.domain:
            self.listed = game.listed_actions
        self.is_finite = self.listed is not None
        self.is_convex = isinstance(self.against, Domain) and not self.is_finite
        self.scale = 1.0

    def for_step(self, step: Transition, count: int) -> Iterator[Array]:
        """The ends along the gradient, other extreme points, the learner's own and some near it, in turn."""
        if self.listed is not None:
            yield from self.listed
            return
        heard = step.round
        own: Any = heard.prediction if np.ndim(heard.prediction) else getattr(step.before, "weights", None)
        own = np.array(own, float) if np.shape(own) == (self.size,) else np.zeros(self.size)
        self.scale = float(np.abs(own).max()) or 1.0
        gradient: Any = heard.gradient if self.game.convex_loss and heard.y is not None else None
        along = np.shape(gradient) == (self.size,) and np.isfinite(gradient).all()
        for k in range(count):
            if k in (0, 2) and along:
                yield self._extreme(gradient * (-1) ** (k // 2 + heard.t))
            elif (kind := (k + heard.t) % 4) < 2 or not self.is_convex:
                yield self._extreme(self.rng.normal(size=self.size))
            else:
                yield nearest_in(self.against, own) if kind == 2 else self.near(own)

    def _extreme(self, direction: Array) -> Array:
        if not self.against.is_bounded:
            length = self.scale * 10 ** self.rng.uniform(-1, 3)
            return nearest_in(
                self.against, -direction / (np.abs(direction).max() or 1.0) * length
            )  # a subclass may be smaller
        return np.array(self.against.lowest(direction), float)

    def near(self, u: Array) -> Array:
        """Part of the way to an extreme point, or a step in any direction."""
        share = 10 ** self.rng.uniform(-3, 0)
        if self.rng.random() < 0.5:
            return nearest_in(self.against, u + share * (self._extreme(self.rng.normal(size=self.size)) - u))
        return nearest_in(self.against, u + share * (np.abs(u).max() or 1.0) * self.rng.normal(size=self.size))

    def inside(self, u: Array) -> Array:
        centre = self.against.centre(self.size) if isinstance(self.against, Domain) else 1 / self.size
        return np.asarray(u + 1e-15 * (centre - u))
