"""The one queue of late feedback. SimPy keeps its time."""

from collections.abc import Iterator
from typing import Generic, TypeVar

T = TypeVar("T")


class Post(Generic[T]):
    """Letters that wait, each under the number of its round."""

    def __init__(self, waiting: dict[int, tuple[T, float]] | None = None) -> None:
        import simpy  # it is slow to import, and most games have no delay

        self.waiting: dict[int, tuple[T, float]] = {}
        self._time, self._arrived = simpy.Environment(), list[simpy.Event]()
        for t, (letter, due) in (waiting or {}).items():
            self.send(t, letter, due)

    def send(self, t: int, letter: T, due: float) -> None:
        self.waiting[t] = letter, due
        self._time.timeout(due - self._time.now, t).callbacks.append(self._arrived.append)

    def arrivals(self, now: float) -> Iterator[T]:
        """The letters that are due by now. Those that are due together come in the order in which they were sent."""
        while self._time.peek() <= now:
            self._time.step()
            yield self.waiting.pop(self._arrived.pop().value)[0]  # type: ignore[arg-type]

    def __reduce__(self) -> tuple[type, tuple[object]]:
        return Post, (self.waiting,)
