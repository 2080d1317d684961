"""Plays a sequence against a plain Python learner, from the first round in which it differs from an earlier one.

There is no referee here, for speed. So nothing is reported until the engine has played the same game.
"""

import collections
import itertools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ..engine import Stream, stream
from ..kernels import Array
from ..rules import Feedback, Game, Learner, Transcript
from ..rules.copying import copy_of
from .moves import Columns

CHECKPOINTS = 8
LEAST_GAP = 32  # rounds between checkpoints; a copy of a learner costs about as much as ten


class Checkpoint(NamedTuple):
    """A learner, and the rounds that it has played."""

    learner: Learner
    predictions: Array
    y: Array


def play_from(
    checkpoints: list[Checkpoint], same: int, columns: Columns, moves: Array, seed: int, watch: Callable[[], None]
) -> Transcript:
    """`checkpoints` starts with round 0, and belongs to a game whose first `same` rounds are these. It gains more."""
    game, rounds = columns.game, len(moves)
    gap = max(rounds // CHECKPOINTS, LEAST_GAP)
    start = min(len(checkpoints) - 1, same // gap) * gap
    x, y, delays = columns.script(moves)
    predictions = np.empty((rounds, game.action_space.size))
    if game.forecasting:
        predictions, y = predictions[:, 0], y[:, 0]
    learner, predictions[:start], y[:start] = checkpoints[start // gap]
    learner, arms = copy_of(learner), np.full(rounds, -1)
    predict, update = learner.predict, learner.update
    reply = columns.replies(moves) if columns.adapts(moves[start:]) else None
    transcript = Transcript(game, x, predictions, y, np.empty(rounds), arms, delays, np.zeros((rounds, 0)))
    updates_at_once = type(learner).observe is Learner.observe and not game.delay
    observe = None if updates_at_once else _observer(learner, transcript, seed)
    for first in range(start, rounds, gap):
        watch()
        if first == len(checkpoints) * gap <= same:
            checkpoints.append(Checkpoint(copy_of(learner), predictions[:first], y[:first]))
        rows = slice(first, first + gap)
        contexts = x[rows].copy() if game.x_size else itertools.repeat(x[0])
        outcomes = y[rows].tolist() if game.forecasting else y[rows].copy()
        shares = moves[rows, columns.reply.columns.start].tolist()
        for t, context, outcome, adapts in zip(range(first, rounds), contexts, outcomes, shares, strict=False):
            predictions[t] = prediction = predict(context)
            if adapts and reply:
                y[t] = outcome = reply(t, prediction)
            if observe:
                observe(t)
            else:
                update(context, outcome)
    transcript.losses[:] = game.losses(predictions, y)
    return transcript


def _observer(learner: Learner, played: Transcript, seed: int) -> Callable[[int], None]:
    """What gives the learner all the feedback that is due after a round."""
    game, due = played.game, collections.defaultdict(list)
    for t, delay in enumerate(played.delays.tolist()):
        due[t + delay].append(t)
    chances, plain = stream(seed, Stream.ARENA).random(len(played)), type(learner).observe is Learner.observe

    def observe(now: int) -> None:
        for t in due[now]:
            x, prediction, y = played.x[t].copy(), played.predictions[t], played.y[t]
            y = y.item() if game.forecasting else y.copy()
            if plain:
                learner.update(x, y)
                continue
            if game.draws:
                played.arms[t] = min(prediction.cumsum().searchsorted(chances[t], "right"), len(y) - 1)
            learner.observe(_feedback(game, t, x, prediction, y, played.arms.item(t)))

    return observe


def _feedback(game: Game, t: int, x: Array, prediction: Any, y: Any, arm: int) -> Feedback:
    prediction, hidden = prediction.item() if game.forecasting else prediction.copy(), game.feedback == "bandit"
    if game.forecasting:
        loss = game.loss.value(prediction, y)
    else:
        loss = y[arm] if hidden and game.draws else game.score(prediction, y)
    return Feedback(game, t + 1, x, prediction, None if hidden else y, float(loss), arm)


def looks_legal(transcript: Transcript) -> bool:
    """Checks the predictions that are most likely to be outside the space."""
    points = transcript.predictions.reshape(len(transcript), -1)
    sums, suspects = points @ np.ones(points.shape[1]), np.array([points.argmin(), points.argmax()]) // points.shape[1]
    rows = {*suspects, sums.argmin(), sums.argmax(), np.einsum("ij,ij->i", points, points).argmax()}
    legal = transcript.game.action_space.nearly_contains
    return bool(np.isfinite(transcript.losses.sum())) and all(legal(points[t]) for t in rows)
