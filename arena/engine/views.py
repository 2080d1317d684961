"""What an adversary sees, and its steps, each as Python and as a kernel."""

import functools
import numbers
from collections.abc import Callable
from typing import Any

import numpy as np

from ..errors import InputError
from ..kernels import Array, compiled, draw_uniform, kernel, put
from ..rules import Adversary, Fork, Transcript
from .history import CONTEXT, OUTCOME, ROUND, History, IllegalMove, place, protected
from .learning import compiled_round
from .players import Started
from .steps import Step, Structs, steps_of


def adversary_steps(
    adversary: Started[Adversary], history: History, fork: Callable[[bool], Fork], structs: Structs | None
) -> list[list[Step]]:
    """Its step to pick x, its step to pick y and its step to pick a delay, each if the game asks for that."""
    game, player, view = history.game, adversary.player, PythonView(history, adversary.rng, fork)
    moves = [
        (game.x_size, _context, view._context),
        (True, _outcome, view._outcome),
        (game.delay and game.delay_by == "adversary", _delay, view._delay),
    ]
    python = {step: functools.partial(action, player) for asked, step, action in moves if asked}
    seen, writes = CompiledView(history, adversary.rng), {_context: CONTEXT, _outcome: OUTCOME}
    steps = iter(steps_of(adversary.who, python, player, seen, history, structs, writes))
    return [[next(steps)] if asked else [] for asked, _, _ in moves]


class _View:
    def __init__(self, history: History, rng: np.random.Generator) -> None:
        self._history, self.game, self.rng = history, history.game, rng
        self._space, (self._low, self._high) = self.game.context_space, self.game.x_range
        self._is_box, self._drawn = self._space.is_box, np.zeros(self.game.x_size)
        self._hidden = int(self.game.hides_prediction)

    @property
    def t(self) -> int:
        return self._history.clock[ROUND]

    @property
    def has_weights(self) -> bool:
        return self._history.shown.size > 0

    @property
    def weights(self) -> Any:
        return self._history.shown

    @property
    def x(self) -> Any:
        return self._history.x[self._history.row]

    @property
    def prediction(self) -> Any:
        return self._history.actions[self._history.row - self._hidden]

    def random_context(self) -> Array:
        draw_uniform(self.rng, self._low, self._high, self._drawn)
        if not self._is_box:
            self._space.project(self._drawn, self._drawn)
        return self._drawn


@compiled
class CompiledView(_View):
    def __init__(self, history: History, rng: np.random.Generator) -> None:
        super().__init__(history, rng)
        self.last = compiled_round(history, 1)


@kernel
def _context(adversary: Adversary, view: Any) -> None:
    put(view._history.x[view._history.row], adversary.context(view))


@kernel
def _outcome(adversary: Adversary, view: Any) -> None:
    put(view._history.y[view._history.row], adversary.outcome(view))


@kernel
def _delay(adversary: Adversary, view: Any) -> None:
    late = adversary.delay(view)
    view._history.delays[view._history.row] = late if late == int(late) else -1


class PythonView(_View):
    """It gives copies, and None for what there isn't yet."""

    def __init__(self, history: History, rng: np.random.Generator, fork: Callable[[bool], Fork]) -> None:
        super().__init__(history, rng)
        self._fork, self._x_is_shown = fork, False

    @property
    def weights(self) -> Any:
        return self._history.shown.copy() if self.has_weights else None

    @property
    def x(self) -> Any:
        return super().x.copy() if self._x_is_shown else None

    @property
    def prediction(self) -> Any:
        return protected(super().prediction) if self._x_is_shown else None

    @property
    def last(self) -> Any:
        return self._history.round(back=1) if self.t > 1 else None

    @property
    def history(self) -> Transcript:
        if self._history.spare_row <= self._history.game.rounds:
            raise InputError("a game this long keeps its history only if the adversary sets needs_history = True")
        earlier = self._history.rows[1 : self._history.row]
        for column in earlier.columns().values():
            column.flags.writeable = False
        return earlier

    def random_context(self) -> Array:
        return _View.random_context(self).copy()

    def fork(self) -> Fork:
        return self._fork(self._x_is_shown and not self._hidden)

    def _context(self, adversary: Adversary) -> None:
        self._x_is_shown = False
        place(adversary.context(self), self._history.x[self._history.row], "x")

    def _outcome(self, adversary: Adversary) -> None:
        self._x_is_shown = True
        place(adversary.outcome(self), self._history.y[self._history.row], "y")

    def _delay(self, adversary: Adversary) -> None:
        late = adversary.delay(self)
        if not isinstance(late, numbers.Real) or late % 1:
            raise IllegalMove(f"its delay is {late!r}, which is not a whole number")
        self._history.delays[self._history.row] = late
