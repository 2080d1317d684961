import functools
import math
from collections.abc import Iterator
from typing import Any

import attrs
import numpy as np

from arena.auditor import class_of
from arena.comparators import Ball, ComparatorClass, Free
from arena.errors import CannotPlay
from arena.kernels import Array
from arena.rules import Feedback, Game, Learner, Transcript
from arena.rules.parameters import MAX_ROUNDS, whole

from ._experts import Move
from ._theorems import Theorems
from ._tuning import positive
from ._wrapper import Piece, Sums, Wrapper, fresh_copy, show, varied, weights_of


@attrs.define(slots=False)
class Doubling(Wrapper):
    """The doubling trick: restarts `inner` for twice the horizon each time that its horizon runs out.

    It never reads the game's horizon. Given `B`, it doesn't trust the game's range either: it assumes that the data
    lie within B of the middle, and when a forecast or an outcome doesn't, it doubles B until they do and restarts.

    Tuning: the first horizon is 1, which multiplies a pure √T bound by at most √2/(√2 - 1).
    """

    source = "The doubling trick; see docs/derivations.md"

    inner: Learner
    horizon: int = 1
    B: float | None = None

    def check(self, game: Game) -> None:
        self.check_inner(game)
        is_parameter = attrs.fields_dict(type(game))["low"].init and attrs.fields_dict(type(game))["high"].init
        if self.B is not None and not (game.feedback == "full" and is_parameter and game.outcome_space.is_box):
            raise CannotPlay("to find the range it needs full feedback, and outcomes that low and high bound")

    def start(self, game: Game, rng: np.random.Generator) -> None:
        self.game, self.rng, self.predicted = game, rng, 0
        self.first = varied(game, rounds=whole(self.horizon, "horizon", 1, MAX_ROUNDS))
        if self.B is not None:
            fresh_copy(self.inner, self.first, np.random.default_rng(0))  # if it refuses the whole range, do so now
            self.first = _resized(self.first, game, positive("B", self.B))
            if not _only_the_range_differs(self.first, game):
                raise CannotPlay("to find the range it needs a game whose other rules don't depend on low and high")
        self.restart(self.first)
        self.weights = weights_of(self.copy)

    def restart(self, game: Game) -> None:
        self.copy, self.before, self.learnt = fresh_copy(self.inner, game, self.rng), self.predicted, 0

    def predict(self, x: Array) -> Move:
        # Live, a round may be predicted twice; only late feedback makes the predictions the count of the rounds.
        if self.game.delay and self.predicted - self.before == self.copy.game.rounds:
            self.restart(_longer(self.copy.game))
        if self.B is not None and _has_ranged_x(self.game) and _leaves(self.copy.game, x):
            self.restart(_wider(self.copy.game, self.game, x))
        self.predicted += 1
        prediction: Move = self.copy.predict(x)
        show(self.weights, self.copy)
        return prediction

    def observe(self, feedback: Feedback) -> None:
        epoch, t = self.copy.game, feedback.t - self.before if self.game.delay else self.learnt + 1
        if self.B is not None and _leaves(epoch, feedback.y):
            self.restart(_wider(epoch, self.game, feedback.y))
        elif t == epoch.rounds and not self.game.delay:
            self.restart(_longer(epoch))
        elif t > 0:  # otherwise it is late, and for an earlier copy
            self.copy.observe(feedback, t)
            self.learnt += 1
        show(self.weights, self.copy)

    def guarantees(self, game: Game) -> Theorems:
        widenings = math.ceil(math.log2(game.B) - math.log2(self.first.B))
        planned = list(_epochs(self.first, game.rounds))
        sums = Sums(self.inner, game, self.first, len(planned) + widenings, source=self.source)
        name, how = "over the epochs", "the sum over the epochs of the inner learner's bound"
        if self.B is not None:
            how += ", plus the most that a round can cost for each outcome that left the range"
        for theorem in sums.theorems:
            if self.B is None and sums.is_known(theorem):
                yield sums.before_play(theorem, planned, name, how)
            else:
                yield sums.after_play(theorem, functools.partial(_cut, self.first, class_of(theorem, game)), name, how)


def _longer(epoch: Game) -> Game:
    return varied(epoch, rounds=min(2 * epoch.rounds, MAX_ROUNDS))


def _resized(epoch: Game, game: Game, half_width: float) -> Game:
    """The range never grows past the game's, outside which the loss may mean nothing."""
    low, high = max(game.middle - half_width, game.low), min(game.middle + half_width, game.high)
    return varied(attrs.evolve(game, low=low, high=high), rounds=epoch.rounds)


def _only_the_range_differs(epoch: Game, game: Game) -> bool:
    """Losses are compared at some moves, since two that are made alike need not be equal as objects."""
    if not (_has_ranged_x(game) or epoch.context_space == game.context_space):
        return False
    if not (game.forecasting or epoch.action_space == game.action_space):
        return False
    rng = np.random.default_rng(0)
    y = epoch.outcome_space.sample(rng, 8)
    actions = epoch.action_space.nearest(rng.uniform(epoch.low, epoch.high, (8, game.action_space.size)))
    return np.array_equal(epoch.point_loss.values(actions, y), game.point_loss.values(actions, y), equal_nan=True)


def _has_ranged_x(game: Game) -> bool:
    return game.advice or game.hints


def _leaves(epoch: Game, values: Any) -> bool:
    return bool(np.any((values < epoch.low) | (values > epoch.high)))


def _wider(epoch: Game, game: Game, values: Any) -> Game:
    while _leaves(epoch, values):
        epoch = _resized(epoch, game, 2 * epoch.B)
    return epoch


def _epochs(epoch: Game, rounds: int) -> Iterator[Piece]:
    first = 0
    while first < rounds:
        yield Piece(epoch, range(first, min(first + epoch.rounds, rounds)))
        first, epoch = first + epoch.rounds, _longer(epoch)


def _spread(epoch: Game) -> float:
    """The most that a round can cost. On the free domain, that is between points of the unit ℓ1 ball."""
    free = isinstance(epoch.domain, Free)
    spread = Ball(norm=1).spread(epoch.dimension, *epoch.slope_range) if free else epoch.action_spread
    return spread if spread < math.inf else 0.0


def _cut(epoch: Game, against: ComparatorClass, transcript: Transcript) -> tuple[list[Piece], float]:
    """The epochs, as the rule makes them from the transcript's x and y, and the cost of the rounds between them."""
    game, rounds = transcript.game, len(transcript)
    advice = transcript.x if _has_ranged_x(game) else np.zeros((rounds, 0))
    data = np.column_stack([advice, transcript.y])
    least, most = np.nanmin(data, axis=1), np.nanmax(data, axis=1)
    first, pieces, charges = 0, [], 0.0
    while first < rounds:
        stop = min(first + epoch.rounds, rounds)
        outside = np.flatnonzero((least[first:stop] < epoch.low) | (most[first:stop] > epoch.high))
        stop = first + int(outside[0]) if outside.size else stop
        if stop > first:
            pieces.append(Piece(epoch, np.arange(first, stop)))
        if not outside.size:
            first, epoch = stop, _longer(epoch)
        elif _leaves(epoch, advice[stop]):
            first, epoch = stop, _wider(epoch, game, advice[stop])
        else:
            first, epoch = stop + 1, _wider(epoch, game, transcript.y[stop])
            # A prediction that is itself out of range may cost more than the spread.
            lost = transcript[stop : stop + 1]
            charges += max(_spread(epoch), lost.losses[0] - against.best(game, lost.filled_x, lost.y).lower)
    return pieces, charges
