"""The arrays that every step of a game reads and writes."""

import math
import numbers
import reprlib
import sys
from typing import Any

import numpy as np

from ..errors import PlayerError
from ..kernels import Array, compiled
from ..rules import Feedback, Game, Transcript

ROUND, ROW, ROUND_WAS_READ = range(3)  # the entries of the clock
CONTEXT, PREDICTION, OUTCOME = range(3)  # the moves of a round


class IllegalMove(Exception):
    """A compiled step raises it bare, since it can't build a message."""


@compiled
class History:
    """A row for each of `rows` rounds. Row 0 holds the round before them, and the last row is for late feedback."""

    def __init__(
        self, game: Game, rows: int, rng: np.random.Generator, shown: Array, keep_weights: bool, adversary: Any = None
    ) -> None:
        self.rng = rng
        self.clock = np.array([1, 1, 0]).data  # which Python indexes faster than the array
        self.shown = shown  # the learner's weights as they are now
        self.x = _aligned(rows + 2, game.x_size)
        self.predictions = _aligned(rows + 2, game.action_space.size)
        self.y = _aligned(rows + 2, game.y_size)
        self.losses = np.zeros(rows + 2)
        self.predictions[1:], self.losses[1:] = math.nan, math.nan
        self.heard: tuple[Any, float] | None = None  # the y and the loss that a wrapper has passed on
        self.largest_loss = math.inf if game.loss.may_be_infinite else sys.float_info.max
        self.arms, self.delays = np.empty(rows + 2, np.int64), np.zeros(rows + 2, np.int64)
        self.arms.fill(-1)
        self.weights = np.zeros((rows + 2, shown.size if keep_weights else 0))
        if game.hides_prediction:
            self.predictions[0] = game.action_space.centre
        # The rules know only points. Players see that memory as `actions` and `outcomes`: numbers, if they forecast.
        self.actions, self.outcomes = game.as_moves(self.predictions), game.as_moves(self.y)
        # The game is held in here, out of compiled code's sight, so that a step compiles once for many games.
        self.rows = Transcript(
            game, self.x, self.actions, self.outcomes, self.losses, self.arms, self.delays, self.weights, adversary
        )

    @property
    def game(self) -> Game:
        return self.rows.game

    @property
    def row(self) -> int:
        return self.clock[ROW]

    @property
    def spare_row(self) -> int:
        return len(self.losses) - 1

    def start_over(self) -> None:
        """Frees the rows for more rounds, keeping the last one played."""
        for column in self.rows.columns().values():
            column[0] = column[self.row - 1]
        self.clock[ROW] = 1

    def round(self, back: int = 0) -> Feedback:
        """A copy of the current round, or of the one so many before it."""
        t, row = self.clock[ROUND] - back, self.clock[ROW] - back
        moves = self.x[row].copy(), protected(self.actions[row]), protected(self.outcomes[row])
        return Feedback(self.rows.game, t, *moves, self.losses.item(row), self.arms.item(row))

    def feedback(self, back: int = 0) -> Feedback:
        """What the learner may know of that round."""
        told, hearing = self.round(back), self.rows.game.feedback
        if not hearing.shows_outcome:
            try:
                told.y, told.loss = self.heard or hearing.tell(told.prediction.copy(), told.arm, told.y, told.loss)
            except BaseException as error:
                raise PlayerError.of("the game's feedback", f"in round {told.t}", error) from None
        return told

    def load(self, round: Feedback, is_heard: bool = False) -> None:
        """Puts a round in the current row. If it `is_heard` already, it is told as it stands."""
        row, self.heard = self.row, (round.y, round.loss) if is_heard else None
        self.x[row], self.predictions[row] = round.x, round.prediction
        is_hidden = is_heard and not self.rows.game.feedback.shows_outcome
        self.y[row] = round.loss if is_hidden else round.y  # a compiled bandit reads its loss from there
        self.losses[row], self.arms[row] = round.loss, round.arm


def _aligned(rows: int, width: int) -> Array:
    """Zeros. Wide rows start on a cache line, since a vector that straddles two is slower to write."""
    if width < 64:
        return np.zeros((rows, width))
    memory = np.zeros(rows * width + 7)
    first = -memory.ctypes.data % 64 // 8
    return memory[first : first + rows * width].reshape(rows, width)


def protected(move: Any) -> Any:
    """A number, or a copy of an array, through which a player can't change the game."""
    return move.copy() if type(move) is np.ndarray else float(move)


def place(move: Any, out: Array, what: str) -> None:
    """Copies a Python player's move into its row, if it is numbers of the right shape. One number may come bare."""
    if (isinstance(move, float) and out.size == 1) or (
        type(move) is np.ndarray and move.shape == out.shape and move.dtype == float
    ):
        out[:] = move
        return
    try:
        array = np.ma.filled(move, np.nan) if np.ma.isMaskedArray(move) else np.asarray(move)
    except ValueError:
        array = np.asarray(None)
    if array.dtype.kind not in "biuf" and not all(isinstance(item, numbers.Real) for item in array.flat):
        raise IllegalMove(f"{what} is {reprlib.repr(move)}, which is not {'a number' if out.size == 1 else 'numbers'}")
    if array.shape != out.shape and not (array.ndim == 0 and out.size == 1):
        wanted = "one number" if out.size == 1 else f"{out.size} numbers"
        raise IllegalMove(f"{what} has the shape {array.shape}, but must be {wanted}")
    out[:] = array
