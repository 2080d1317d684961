"""The record of a game, or of a run of its rounds."""

import operator
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from ..comparators import LinearClass
from ..kernels import Array
from .game import Game

MAX_KEPT_NUMBERS = 2**28  # 2 GiB


@attrs.frozen(eq=False)
class Transcript:
    """A row for each round. `predictions` and `y` hold a number a round when forecasting, else a point."""

    game: Game
    x: Array  # NaN where an expert is asleep
    predictions: Array
    y: Array
    losses: Array  # in `choice`, under the distribution
    arms: NDArray[np.int64]  # the experts drawn in `choice`, else -1
    delays: NDArray[np.int64]  # how many rounds late each round's feedback came
    weights: Array  # at each prediction; no columns if the learner offers none, or they weren't kept
    adversary: Any = attrs.field(default=None, repr=False)  # the one that played, for measures to read

    def __len__(self) -> int:
        return len(self.losses)

    def __getitem__(self, rounds: slice) -> "Transcript":
        return Transcript(self.game, *[*[column[rounds] for column in _columns(self)], self.adversary])

    def columns(self) -> dict[str, Any]:
        return dict(zip(COLUMNS, _columns(self), strict=True))

    def copy(self) -> "Transcript":
        return Transcript(self.game, *[*[column.copy() for column in _columns(self)], self.adversary])

    def protected(self) -> "Transcript":
        """This one, made read-only before a user's code sees it."""
        for column in _columns(self):
            column.flags.writeable = False
        return self

    @property
    def scored(self) -> int:
        """How many rounds have a loss. They are all of them, unless a player failed."""
        return int(np.append(np.isnan(self.losses), True).argmax())

    def until_failure(self) -> "Transcript":
        return self[: self.scored + 1]

    @property
    def filled_x(self) -> Array:
        """x, with each sleeping expert repeating the learner's prediction, so that it gains and loses nothing."""
        return np.where(np.isnan(self.x), self.predictions[:, None], self.x) if self.game.sleeping else self.x

    @property
    def points(self) -> Array:
        """The predictions as rows: a number is a point of size 1."""
        return self.predictions.reshape(len(self), self.game.action_space.size)

    @property
    def outcomes(self) -> Array:
        """y as rows."""
        return self.y.reshape(len(self), self.game.y_size)

    @property
    def vectors(self) -> Array:
        """The learner's vector in each round: its weights when forecasting, and otherwise the point played."""
        return self.weights if self.game.forecasting else self.predictions

    @property
    def slopes(self) -> Array:
        """The loss's derivative at each number predicted, or its gradient at each point played."""
        return self.game.slopes_at(self.predictions, self.y)

    @property
    def gradients(self) -> Array:
        """The gradients in the weights. Advice is measured from the middle of the range."""
        return self.gradients_in(LinearClass())

    def gradients_in(self, against: LinearClass) -> Array:
        """The gradients in the vectors of a class, which may have features of its own."""
        return self.game.in_weights(self.slopes, against.features(self.game, self.filled_x))


COLUMNS = tuple(field.name for field in attrs.fields(Transcript))[1:-1]
_columns = operator.attrgetter(*COLUMNS)
