"""What is asked of a worker, what comes back, and how both travel down a pipe."""

import base64
import pickle
from collections.abc import Callable, Iterable, Iterator
from typing import IO, Any, NamedTuple

import attrs
import cloudpickle

from .digests import Sources
from .entries import Entry, plugins_digest


@attrs.frozen
class Task:
    """Build the entries in a worker process, and run the generator `function(*built, *args)` there.

    Each value that it yields is sent at once, and gives it `timeout` more seconds. Compiling isn't counted.
    """

    function: Callable[..., Iterable[object]] | None  # None only loads the entries
    entries: tuple[Entry, ...]
    args: tuple[Any, ...]
    timeout: float

    @property
    def code(self) -> str:
        return plugins_digest(self.entries)


class Failure(NamedTuple):
    """Why a task stopped early."""

    error: str
    traceback: str | None = None
    timeout: float | None = None  # the seconds that it ran out of
    loading: bool = False  # an entry couldn't be built
    is_mistake: bool = False  # in the spec, not in the plugin
    role: str | None = None  # of that entry


@attrs.define
class Reply:
    task: Task
    values: list[Any] = attrs.Factory(list)
    failure: Failure | None = None
    sources: Sources = attrs.Factory(dict)  # what the entries' process has imported and read so far


def send(pipe: IO[bytes], message: object, is_plain: bool = False) -> None:
    """A message is a line of its own, so that a stack dump can share the pipe, and even cut a message short."""
    pipe.write(b"\n>" + base64.b64encode((pickle if is_plain else cloudpickle).dumps(message)) + b"<\n")
    pipe.flush()


def receive(pipe: IO[bytes], other_lines: list[str]) -> Iterator[bytes]:
    for line in pipe:
        if line.startswith(b">") and line.endswith(b"<\n"):
            yield line
        elif line.strip():
            other_lines.append(line.decode(errors="replace").rstrip())


def decode(line: bytes) -> Any:
    return pickle.loads(base64.b64decode(line))
