"""What theorems assume of a game whose parts a user wrote. The auditor tests it on each game."""

import contextlib
import math
from collections.abc import Callable, Iterable

import numpy as np

from ..feedback import Bandit, Full, Graph
from ..forms import is_exactly, is_own
from ..kernels import Array
from ..losses.numbers import NumberFunction
from ..losses.points import PointFunction
from .convexity import random_moves
from .game import Game, remembered
from .transcript import Transcript

# A hypothesis of every built-in theorem, in a game that `has_own_parts`.
AS_STATED = "the game's loss and sets are as they state"
HEARS_ITS_LOSS = "the learner hears the loss of what it plays"


@remembered
def has_own_parts(game: Game) -> bool:
    spaces = (game.action_space, game.outcome_space, game.context_space)
    return has_own_loss(game) or any(map(is_own, (game.comparators, *spaces, *(space.domain for space in spaces))))


def has_own_loss(game: Game) -> bool:
    return is_own(game.loss) or is_exactly(game.loss, NumberFunction, PointFunction)


def assumed_of_feedback(learner: object, game: Game) -> dict[str, bool | Callable[[Transcript], bool]]:
    """A learner that plays under other feedback only because it lists "bandit" has its theorems for bandits."""
    if is_exactly(game.feedback, Full, Bandit) or game.feedback.name in getattr(learner, "feedbacks", ()):
        return {}
    is_settled = is_exactly(game.feedback, Graph) or not tells_the_loss(game)
    return {HEARS_ITS_LOSS: tells_the_loss(game) if is_settled else _told_the_loss}


@remembered
def tells_the_loss(game: Game) -> bool:
    """Whether the feedback gives the loss of what was played, in rounds of random moves that try every arm."""
    if is_exactly(game.feedback, Full, Bandit):
        return True
    rng = np.random.default_rng(0)
    points, y = random_moves(game.parts.bounded_actions, rng), random_moves(game.outcome_space, rng)
    tries = [(k % len(y), k % game.y_size if game.draws else -1) for k in range(max(len(y), game.y_size))]
    with contextlib.suppress(Exception):  # the failure is reported in the round in which it happens
        return _tells(game, ((points[row], arm, y[row]) for row, arm in tries))
    return True


def _told_the_loss(moves: Transcript) -> bool:
    return _tells(moves.game, zip(moves.points, moves.arms.tolist(), moves.outcomes, strict=True))


def _tells(game: Game, rounds: Iterable[tuple[Array, int, Array]]) -> bool:
    for point, arm, y in rounds:
        loss = game.score(point, y)
        told = game.feedback.tell(point.copy(), arm, y.copy(), loss)[1]
        if not math.isclose(told, y[arm] if game.draws else loss, rel_tol=1e-6):
            return False
    return True
