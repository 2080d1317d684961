"""Copies of a learner that play side by side, each tuned for its own game. Moves and weights have a row for each copy.

A built-in learner is `columnwise` if its `predict` and `observe` also work when each of its arrays has a column for
each copy, and each of its numbers is a row. All its copies then play a round for about the cost of one.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from arena.comparators import Box, Free, Simplex
from arena.engine import LiveLearner
from arena.forms import is_exactly, is_own
from arena.kernels import Array, total
from arena.kernels.jit import quietly
from arena.rules import Feedback, Game, Learner

from ._descent import Descent
from ._experts import Panel
from ._wrapper import fresh_copy, unplayed_copy, weights_of


class Apart:
    """Any learner's copies. Only those that have been started play."""

    def __init__(self, inner: Learner, games: Sequence[Game], rng: np.random.Generator) -> None:
        self.inner, self.games, self.rng, self.each = inner, games, rng, list[LiveLearner]()
        self.loop_turns = 2 * len(games)  # what compiling saves, since each copy is still called from Python

    def start(self, count: int) -> None:
        """Starts so many of the first copies, or starts them afresh."""
        self.each[:count] = [fresh_copy(self.inner, game, self.rng) for game in self.games[:count]]

    @property
    def weights(self) -> Array | None:
        shown = [weights_of(copy) for copy in self.each]
        return None if shown[0] is None else np.array(shown)

    def predict(self, x: Array) -> Array:
        return np.array([copy.predict(x) for copy in self.each])

    def update(self, x: Array, y: Array) -> None:
        for copy, own in zip(self.each, y, strict=False):
            copy.update(x, own)


class Stack:
    """A columnwise learner's copies, as one learner."""

    loop_turns = 0

    def __init__(self, inner: Learner, games: Sequence[Game]) -> None:
        copies: list[Any] = [unplayed_copy(inner, game).player for game in games]
        names = [name for name, value in vars(copies[0]).items() if type(value) in (float, int, np.float64, np.ndarray)]
        self.at_start = {name: np.stack([vars(copy)[name] for copy in copies], axis=-1) for name in names}
        self.game, self.learner, self.started = games[0], copies[0], 0
        vars(self.learner).update({name: value.copy() for name, value in self.at_start.items()})
        panel, columns = self.learner.experts, _ForecastColumns if self.game.advice else _Columns
        self.learner.experts = columns(self.game, panel.size, panel.linearised)

    def start(self, count: int) -> None:
        self.started, now = max(self.started, count), vars(self.learner)
        for name, value in self.at_start.items():
            now[name][..., :count] = value[..., :count]

    @property
    def weights(self) -> Array:
        return np.asarray(self.learner.weights.T[: self.started])

    def predict(self, x: Array) -> Array:
        return np.array(self.learner.predict(x)[: self.started])

    def update(self, x: Array, y: Array) -> None:
        quietly(self.learner.observe, Feedback(self.game, 0, x, self.learner.predict(x), y, np.nan))


def copies_of(inner: Learner, games: Sequence[Game], rng: np.random.Generator) -> Apart | Stack:
    """The games may differ only in their horizons."""
    game = games[0]
    if is_own(inner) or game.has_features or game.sleeping or game.loss.may_be_infinite:
        return Apart(inner, games, rng)
    first = unplayed_copy(inner, game).player
    projects_columns = not isinstance(first, Descent) or is_exactly(first.region, Box, Free, Simplex)
    return Stack(inner, games) if getattr(first, "columnwise", False) and projects_columns else Apart(inner, games, rng)


class _Columns(Panel):
    """The panel of a stack. Its weights have a column for each copy, and its feedback a row."""

    def normalise(self, weights: Array) -> None:
        weights[:, total(weights) == 0] = 1.0
        weights /= total(weights)

    def mean(self, weights: Array, x: Array) -> Array:
        return weights.T

    def combine(self, weights: Array, x: Array) -> Array:
        return weights.T

    def gradient(self, feedback: Feedback) -> Array:
        return self.game.slopes_at(feedback.prediction, feedback.y).T

    def regrets(self, feedback: Feedback) -> Array:
        gradient = self.gradient(feedback)
        return total(feedback.prediction.T * gradient) - gradient


class _ForecastColumns(_Columns):
    def mean(self, weights: Array, x: Array) -> Array:
        return x @ weights

    def combine(self, weights: Array, x: Array) -> Array:
        return self.game.middle + (x - self.game.middle) @ weights

    def gradient(self, feedback: Feedback) -> Array:
        return self.game.slopes_at(feedback.prediction, feedback.y) * (feedback.x[:, None] - self.game.middle)

    def losses(self, feedback: Feedback) -> Array:
        return self.gradient(feedback) if self.linearised else self.game.losses(feedback.x[:, None], feedback.y)

    def regrets(self, feedback: Feedback) -> Array:
        prediction, y = feedback.prediction, feedback.y
        if self.linearised:
            return np.asarray(self.game.slopes_at(prediction, y) * (prediction - feedback.x[:, None]))
        return self.game.losses(prediction, y) - self.losses(feedback)
