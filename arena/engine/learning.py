"""A learner's two steps, to predict and to observe, each as Python and as a kernel."""

from functools import partial
from typing import Any

import numpy as np

from ..feedback import Bandit, Full
from ..forms import is_exactly
from ..kernels import Array, compiled, kernel, put
from ..kernels.jit import is_compiled
from ..rules import Feedback, Learner
from .history import PREDICTION, ROUND, ROUND_WAS_READ, ROW, History, place, protected
from .players import Started
from .steps import Structs, steps_of


class LearnerSteps:
    """Without `structs`, even a compiled learner runs as Python."""

    def __init__(self, learner: Started[Learner], history: History, structs: Structs | None) -> None:
        self.learner, self.history = learner, history
        player, game = learner.player, history.game
        if history.shown.size and history.shown is not getattr(player, "__dict__", {}).get("weights"):
            structs = None  # only Python can keep a copy of the weights up to date
        if not is_exactly(game.feedback, Full, Bandit):
            structs = None
        self.hears_more = getattr(player.observe, "__func__", None) is not Learner.observe or game.feedback != Full()
        tell = _tell if self.hears_more else _update
        python = {_predict: partial(_ask, player, history), _observe: partial(tell, player, history)}
        feedback = compiled_round(history, 0) if structs is not None and is_compiled(player) else None
        writes = {_predict: PREDICTION}
        self.predict, self.observe = steps_of(learner.who, python, player, feedback, history, structs, writes)
        self._rng_at_start = learner.rng.bit_generator.state

    @property
    def randomised(self) -> bool:
        return not _same(self.learner.rng.bit_generator.state, self._rng_at_start)

    @property
    def stationary(self) -> bool:
        return not self.history.clock[ROUND_WAS_READ] and not self.randomised

    def player(self) -> Learner:
        """The Python object, brought up to date with what compiled steps have done."""
        self.predict.update_object()
        return self.learner.player

    def pending(self) -> tuple[Array, Array]:
        return self.history.x[self.history.row], self.history.predictions[self.history.row]


def _ask(learner: Learner, history: History) -> None:
    row = history.clock[ROW]
    place(learner.predict(history.x[row].copy()), history.predictions[row], "its prediction")
    _show_weights(learner, history)


def _update(learner: Learner, history: History) -> None:
    """What `Learner.observe` comes to, without the cost of a `Feedback`."""
    row = history.clock[ROW]
    learner.update(history.x[row].copy(), protected(history.outcomes[row]))
    _show_weights(learner, history)


def _tell(learner: Learner, history: History) -> None:
    feedback = history.feedback()
    learner.observe(feedback)
    if feedback.t_was_read:
        history.clock[ROUND_WAS_READ] = 1
    _show_weights(learner, history)


def _show_weights(learner: Any, history: History) -> None:
    if history.shown.size and (weights := learner.weights) is not history.shown:
        place(weights, history.shown, "`weights`")


def _same(a: Any, b: Any) -> bool:
    return all(_same(a[key], b[key]) for key in a) if isinstance(a, dict) else bool(np.all(a == b))


def shown_weights(learner: Started[Learner]) -> Array:
    """The array that adversaries see as the weights: a compiled learner's own, or a copy of another's."""
    try:
        weights = getattr(learner.player, "weights", None)
        if weights is None:
            return np.zeros(0)
        shown = np.array(weights, float, order="C", copy=None if is_compiled(learner.player) else True)
        if shown.ndim != 1:
            raise TypeError(f"`weights` must be a one-dimensional array, not of the shape {shown.shape}")
    except BaseException as error:
        raise learner.who.blamed("to show its weights", error) from None
    return shown


@kernel
def _predict(learner: Learner, feedback: "BanditRound") -> None:
    put(feedback._history.predictions[feedback._row], learner.predict(feedback.x))


@kernel
def _observe(learner: Learner, feedback: Feedback) -> None:
    learner.observe(feedback)


def compiled_round(history: History, back: int) -> "BanditRound":
    """The current round as the learner hears it, or an earlier one in full."""
    if not (back or history.game.feedback.shows_outcome):
        return BanditRound(history, back)
    return (Forecast if history.game.forecasting else Round)(history, back)


@compiled
class BanditRound:
    """Stands for a `Feedback` in compiled code. It reads the current round, or the one `back` rounds before."""

    def __init__(self, history: History, back: int) -> None:
        self._history, self._back = history, back
        self.game = game = history.game
        # With these of its own, a step needs nothing of a user's game that isn't compiled.
        self._loss, self._point_loss = game.loss, game.point_loss
        self._pays_for_arm = bool(game.draws and not game.feedback.shows_outcome and not back)
        self._gradient = np.zeros(game.dimension)

    @property
    def _row(self) -> int:
        return self._history.row - self._back

    @property
    def t(self) -> int:
        self._history.clock[ROUND_WAS_READ] = 1
        return self._history.clock[ROUND] - self._back

    @property
    def x(self) -> Any:
        return self._history.x[self._row]

    @property
    def prediction(self) -> Any:
        return self._history.actions[self._row]

    @property
    def loss(self) -> Any:
        return self._history.y[self._row, self.arm] if self._pays_for_arm else self._history.losses[self._row]

    @property
    def arm(self) -> Any:
        return self._history.arms[self._row]


@compiled
class Round(BanditRound):
    @property
    def y(self) -> Any:
        return self._history.outcomes[self._row]

    @property
    def gradient(self) -> Array:
        return self._point_loss.gradient_into(self.prediction, self.y, self._gradient)


@compiled
class Forecast(Round):
    @property
    def slope(self) -> Any:
        return self._loss.slope(self.prediction, self.y)

    @property
    def gradient(self) -> Array:
        self._gradient[:] = self.slope * self.x
        return self._gradient
