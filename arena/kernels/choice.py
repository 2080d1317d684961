"""Chooses whether the package's own code is compiled, from the work that was asked for.

Compiled code rounds differently from NumPy. So the choice never depends on the clock or on what is cached, and a seed
fixes a result. A short run never imports Numba.
"""

import contextlib
from contextvars import ContextVar
from typing import Generic, TypeVar

from .inputs import is_builtin

T = TypeVar("T")

SECONDS_TO_COMPILE = 2.0  # between the half second that stored code takes to load, and the three of a first run

_chosen: ContextVar[bool | None] = ContextVar("compiling", default=None)
_games: ContextVar[float] = ContextVar("games", default=1.0)


class _Setting(contextlib.AbstractContextManager[None], Generic[T]):
    """A class, since every game enters three, and a generator's are slow."""

    def __init__(self, variable: ContextVar[T], value: T) -> None:
        self.variable, self.value = variable, value

    def __enter__(self) -> None:
        self.token = self.variable.set(self.value)

    def __exit__(self, *_: object) -> None:
        self.variable.reset(self.token)


def is_compiling(seconds: float = 0.0) -> bool:
    """Whether to compile work that would take about this long as Python. A choice made around it stands."""
    chosen = _chosen.get()
    return seconds * _games.get() >= SECONDS_TO_COMPILE if chosen is None else chosen


def compiling(always: bool) -> contextlib.AbstractContextManager[None]:
    """Within it, everything is compiled, or nothing is."""
    return _Setting(_chosen, always)


def repeating(games: float) -> contextlib.AbstractContextManager[None]:
    """For one game of a search or a tournament, which will play about this many like it."""
    return _Setting(_games, max(games, 1.0))


def ahead(seconds: float) -> contextlib.AbstractContextManager[None]:
    """For work that would take about this long as Python. If that is long, all of it is compiled."""
    return compiling(True) if is_compiling(seconds) else contextlib.nullcontext()


def python_seconds(rounds: int, width: int, *players: object) -> float:
    """Roughly what a game takes as Python, if its moves have this many numbers.

    A built-in player whose round loops in Python, over the levels of a tree say, gives the number of `loop_turns`.
    """
    turns = sum(getattr(player, "loop_turns", 0) for player in players if is_builtin(type(player)))
    return rounds * (4e-5 + 4e-6 * turns + 4e-8 * width)
