"""One way through the code: the branches that it takes, and the line at which it can't go on."""

import contextlib
import contextvars
import linecache
import sys
import traceback
from collections.abc import Hashable, Iterable, Iterator
from types import FrameType
from typing import Any, NoReturn, TypeAlias

import attrs

Value: TypeAlias = Any  # whatever the traced code holds: a number, an array of NumPy or JAX, a symbol, an object
Frames: TypeAlias = Iterable[tuple[FrameType, int]]

MOST_BRANCHES = 32  # on one path
MOST_OPERATIONS = 12_000  # on all the paths of one call
AS_TEXT = "it reads a vector's coordinates, or a number that changes, as text"
CALLERS = {"_on_path", "play", "refusing"}  # of the code that is traced, so no frame beyond them is quoted
LIBRARIES = sys.stdlib_module_names | {"_pytest", "attr", "attrs", "jax", "jaxlib", "numba", "numpy", "optax", "scipy"}


class Refusal(BaseException):
    """The trace can't go on. It is no `Exception`, so that the learner's own handlers let it pass."""


def is_traced_code(frame: FrameType) -> bool:
    module = str(frame.f_globals.get("__name__"))
    return module.partition(".")[0] not in LIBRARIES and not module.startswith(__package__)


def quoted(frames: Frames) -> str:
    """The innermost line that a user wrote, or failing that the package's. The frames go from the inside out."""
    lines = []
    for frame, number in frames:
        module = str(frame.f_globals.get("__name__"))
        is_caller = frame.f_globals.get("__package__") == __package__ and frame.f_code.co_name in CALLERS
        if is_caller or module == "arena.proofs.proving":  # beyond which is whoever asked for the proof
            break
        if is_traced_code(frame) and not module.startswith(("sympy.", "arena.proofs.")):
            lines.append((module.startswith("arena."), frame.f_code.co_filename, number))
    return quote(*min(lines, key=lambda line: line[0])[1:]) if lines else ""


def quote(file: str, number: int) -> str:
    return f", in line {number} of {file}: {linecache.getline(file, number).strip()}"


def here() -> str:
    return quoted(traceback.walk_stack(sys._getframe()))


def refusal_of(error: BaseException) -> Refusal:
    frames = reversed(list(traceback.walk_tb(error.__traceback__)))
    cause = str(error).partition("\n")[0]
    return Refusal(f"{type(error).__name__}: {cause}{quoted(frames) or here()}")


def refuse(reason: str) -> NoReturn:
    raise Refusal(reason + here())


@contextlib.contextmanager
def unwatched() -> Iterator[None]:
    """The code that runs inside it gets no stand-ins."""
    watcher = sys.gettrace()
    sys.settrace(None)
    try:
        yield
    finally:
        sys.settrace(watcher)


class Unknown:
    """A value that a reader of nodes holds, in place of JAX's tracer."""


@attrs.define
class Nodes:
    """What all the paths of one call share."""

    made: dict[Hashable, tuple[Value, Value]] = attrs.Factory(dict)  # each operation's arguments and result
    asked: int = 0

    def make(self, function: Value, args: Value, options: Value) -> Value:
        return function(*args, **options)


@attrs.define
class Path:
    choices: list[bool]  # those given in advance, and then True at each new branch
    nodes: Nodes
    conditions: list[Value] = attrs.Factory(list)
    places: list[str] = attrs.Factory(list)
    faults: list[Value] = attrs.Factory(list)  # the conditions under which Python's own arithmetic raises an error
    as_text: str | None = None  # where a value was first turned into text, which holds nothing of it

    def branch(self, condition: Value) -> bool:
        for earlier, choice in zip(self.conditions, self.choices, strict=False):
            if earlier is condition:
                return choice
        if len(self.conditions) == MOST_BRANCHES:
            refuse(f"one round branches on its values more than {MOST_BRANCHES} times")
        self.conditions.append(condition)
        self.places.append(here())
        if len(self.choices) < len(self.conditions):
            self.choices.append(True)
        return self.choices[len(self.conditions) - 1]


@attrs.define
class Sizing:
    """While a graph with symbolic sizes is being made: its inputs, and what `trace` was asked for."""

    inputs: dict[str, Value] = attrs.Factory(dict)
    d: int = 0
    any_d: bool = False
    is_exact: bool = False
    symbol: Value = None  # that stands for d

    @contextlib.contextmanager
    def of(self, inputs: dict[str, Value], d: int, any_d: bool, is_exact: bool) -> Iterator[None]:
        old = self.inputs, self.any_d, self.is_exact
        self.inputs, self.d, self.any_d, self.is_exact = inputs, d, any_d, is_exact
        try:
            yield
        finally:
            self.inputs, self.any_d, self.is_exact = old

    def relaxed(self) -> contextlib.AbstractContextManager[None]:
        """For a node that a proof reads as a whole. Its inside is traced for the dimension at hand."""
        return self.of(self.inputs, self.d, any_d=False, is_exact=False)


sizing = Sizing()
for_proof = contextvars.ContextVar("for_proof", default=False)
_paths: list[Path] = []


@contextlib.contextmanager
def proving(is_for_proof: bool = True) -> Iterator[None]:
    """No real game checks all that a proof covers, so its trace refuses whatever it can't see into."""
    token = for_proof.set(is_for_proof)
    try:
        yield
    finally:
        for_proof.reset(token)


def current() -> Path:
    return _paths[-1]


@contextlib.contextmanager
def following(path: Path) -> Iterator[None]:
    _paths.append(path)
    try:
        yield
    finally:
        _paths.pop()
