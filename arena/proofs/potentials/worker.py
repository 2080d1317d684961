"""The algebra and the solver work in one of the arena's workers, since neither is sure to stop when it is asked."""

import signal
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar

from ...workers import Task
from ...workers.worker import Worker

T = TypeVar("T")
U = TypeVar("U")


class Solver(Worker):
    def __init__(self) -> None:
        super().__init__(Path.cwd())

    def call(self, function: Callable[..., T], *arguments: object, seconds: float, otherwise: U) -> T | U:
        """Gives `otherwise` if the function hasn't returned within these seconds of the processor."""
        by_the_clock = 8 * seconds  # on a busy machine
        values = self.run(Task(_limited, (), (function, arguments, seconds), by_the_clock)).values
        return values[0] if values else otherwise


def _limited(function: Callable[..., T], arguments: tuple[object, ...], seconds: float) -> Iterator[T]:
    if hasattr(signal, "setitimer"):
        signal.setitimer(signal.ITIMER_PROF, seconds)  # the signal ends the process
    result = function(*arguments)
    if hasattr(signal, "setitimer"):
        signal.setitimer(signal.ITIMER_PROF, 0)
    yield result
