"""A learner on moves that are given, for lemmas, experiments and the search. The referee looks only at the end."""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import attrs
import numpy as np
from numpy.typing import ArrayLike

from ..errors import Role
from ..kernels import Array
from ..rules import Feedback, Game, Learner, Transcript
from ..rules.snapshot import Snapshot
from .driver import Driver
from .history import ROUND, ROW, History
from .learning import shown_weights
from .players import Party, Started, draws_of
from .steps import Step, Steps

Reply = Callable[[int, Any], Any]  # gives the outcome for a row and its prediction, or None to keep the one given

ATTACK = Party(Role.ADVERSARY, "the attack")


class Checkpoint(NamedTuple):
    """A learner in the middle of a game, with the feedback on its way, the arena's stream, and the rounds so far."""

    learner: Started[Learner]
    state: Snapshot[Any]
    played: Transcript


class Rehearsal(Driver):
    """The arena draws from the `seed`, as in a match. The learner runs as Python."""

    def __init__(
        self,
        learner: Started[Learner] | Checkpoint,
        game: Game,
        moves: tuple[Array, Array, ArrayLike],  # x, y and the delays
        seed: int = 0,
        reply: Reply | None = None,
        *,
        keep_weights: bool = False,
        is_drawn: bool = False,  # whether the arms and the delays are given too
    ) -> None:
        start, post, rng = None, None, draws_of(game, seed)
        if isinstance(learner, Checkpoint):
            start, (player, post, arena) = learner, learner.state.restore()
            learner, rng = attrs.evolve(start.learner, player=player), arena or rng
        history = History(
            game, len(moves[1]), rng, shown_weights(learner) if keep_weights else np.zeros(0), keep_weights
        )
        history.x[1:-1], history.y[1:-1], history.delays[1:-1] = moves
        super().__init__(learner, history, None, fast=False)
        referee, play = self.referee, [self.learner.predict]
        if keep_weights or not game.action_space.is_convex:  # the check notes the weights, and rounds a listed move
            play += referee.check_prediction
        if reply:
            play.append(Step(ATTACK, functools.partial(_reply, reply, history)))
        self._scores_later = not (self.learner.hears_more or game.delay or is_drawn)
        if not self._scores_later:
            play += referee.score if is_drawn else referee.score + referee.draw + referee.delay
        self.plan(play)
        if start:
            history.clock[ROUND] = history.clock[ROW] = len(start.played) + 1
            for name, column in start.played.columns().items():
                getattr(history.rows, name)[1 : history.row] = column
        if post:
            self.post = post

    @classmethod
    def of(cls, learner: Started[Learner], moves: Transcript) -> "Rehearsal":
        """The same moves again, with the same arms and delays."""
        rehearsal = cls(learner, moves.game, (moves.x, moves.outcomes, moves.delays), is_drawn=True)
        rehearsal.history.arms[1:-1] = moves.arms
        return rehearsal

    def feedback(self, t: int) -> Feedback:
        """An earlier round, as the learner hears it."""
        return self.history.feedback(back=self.t - t)

    def checkpoint(self) -> Checkpoint:
        history, started = self.history, self.learner.learner
        state = started.player, vars(self).get("post"), None if self._scores_later else history.rng
        (snapshot := Snapshot(state)).restore()  # so that whatever goes wrong does so now
        return Checkpoint(started, snapshot, history.rows[1 : history.row])

    def scored(self) -> Transcript:
        """The rounds so far."""
        played, game = self.history.rows[1 : self.history.row], self.game
        if self._scores_later and len(played):
            played.losses[:] = game.losses(played.predictions, played.y)
            if game.draws:
                passed = played.points.cumsum(axis=1) <= self.history.rng.random((len(played), 1))
                played.arms[:] = np.minimum(passed.sum(axis=1), game.dimension - 1)
        return played

    def review(self, thoroughly: bool) -> None:
        """Raises `PlayerError` for an illegal round. Unless `thoroughly`, it checks the likeliest to be one."""
        history, played = self.history, self.history.rows[1 : self.history.row]
        points = played.points
        if len(played) and not thoroughly:
            sums, ends = points @ np.ones(points.shape[1]), np.array([points.argmin(), points.argmax()])
            suspects = {*ends // points.shape[1], sums.argmin(), sums.argmax(), np.vecdot(points, points).argmax()}
            if all(self.game.action_space.admits(points[t]) for t in suspects) and played.losses.sum() < math.inf:
                return
        checks = Steps(history, self.referee.check_prediction + self.referee.score)
        history.losses[1:] = math.nan
        for t in range(1, len(played) + 1):
            history.clock[ROUND] = history.clock[ROW] = t
            checks.run()
        history.clock[ROUND] = history.clock[ROW] = len(played) + 1


def repeats(learner: Started[Learner], moves: Transcript) -> bool:
    """Takes a learner that has only started through these moves. Returns whether it made their predictions."""
    (alone := Rehearsal.of(learner, moves)).advance(len(moves))
    return np.allclose(alone.scored().predictions, moves.predictions, rtol=1e-6, atol=1e-9 * np.abs(moves.points).max())


def _reply(reply: Reply, history: History) -> None:
    row = history.row
    if (outcome := reply(row - 1, history.actions[row])) is not None:
        history.outcomes[row] = outcome
