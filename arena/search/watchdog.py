"""Ends a search in which a plugin doesn't return. A thread looks at the search's stack a few times a second."""

import contextlib
import math
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Hashable, Iterator
from types import FrameType

import attrs

from ..engine.steps import compiled_call
from ..errors import PlayerError, Role, Stop
from ..owners import Owner, module_of, owner_of
from ..specs.registry import BASES, PLUGINS, noun

PATIENCE = 60.0  # seconds for one call, if the search has no limit on them
IMPORT_SECONDS = 5.0  # the least that a plugin's import is allowed
GRACE = 1.0  # seconds for a call to end, once it has been interrupted
TICK = 0.25
_PREPARING = ("importlib.", "numba.", "jax._src.compiler", "torch._dynamo")  # time in these isn't a plugin's own


class Hung(Stop):
    """A plugin didn't return. It passes through the engine, so that the game isn't played again."""

    def __init__(self, failure: PlayerError) -> None:
        super().__init__(failure)
        self.failure = failure


def patience(seconds: float) -> float:
    return max(seconds, 1.0) if seconds < math.inf else PATIENCE


@attrs.define
class _Watchdog:
    """Times each call that the framework makes to a plugin, in the main thread."""

    limit: float  # seconds
    on_tick: Callable[[float | None], None]  # is told how long to wait for the next tick, or that there is none
    give_up: Callable[[str | None, str], None]  # ends the process, for a call that an exception doesn't end
    hung: Hung | None = None
    _callers: set[FrameType] = attrs.Factory(set)  # of the search
    _calls: dict[Hashable, float] = attrs.Factory(dict)  # how long each has lasted

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        self._callers = {frame for frame, _ in traceback.walk_stack(sys._getframe())}
        done = threading.Event()
        thread = threading.Thread(target=self._watch, args=(done, threading.get_ident()), daemon=True)
        handler = signal.signal(signal.SIGALRM, self._interrupt)
        _watchdogs.append(self)
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()
            _watchdogs.clear()
            self.on_tick(None)
            signal.signal(signal.SIGALRM, handler or signal.SIG_DFL)

    def _interrupt(self, _: int, frame: FrameType | None) -> None:
        if self.hung and any(map(_is_plugins, self._stack(frame))):
            raise self.hung

    def _watch(self, done: threading.Event, thread: int) -> None:
        last, overdue = time.monotonic(), 0.0
        while True:
            self.on_tick(self.limit + GRACE)
            if done.wait(TICK):
                return
            passed, last = time.monotonic() - last, time.monotonic()
            hung = self._look(self._stack(sys._current_frames()[thread]), passed)
            if hung := self.hung or hung:
                self.hung = hung
                signal.pthread_kill(thread, signal.SIGALRM)
                if (overdue := overdue + TICK) > GRACE:
                    self.give_up(hung.failure.trace, str(hung))

    def _stack(self, top: FrameType | None) -> list[FrameType]:
        """The innermost frame comes first."""
        return [frame for frame, _ in traceback.walk_stack(top) if frame not in self._callers] if top else []

    def _look(self, stack: list[FrameType], passed: float) -> Hung | None:
        """Blames the innermost call that is overdue, since a learner may be waiting for the game's loss."""
        before, self._calls = self._calls, {}

        def lasted(call: Hashable) -> float:
            self._calls[call] = before[call] + passed if call in before else 0.0
            return self._calls[call]

        if stack and (step := compiled_call(stack[0])) and (seconds := lasted(step)) > self.limit:
            cause = f"didn't return within {seconds:.1f} s, in round {step.round}"
            return Hung(PlayerError(f"a compiled step of {step.who.name} {cause}", None, step.who.role))
        for frame in stack:
            if module_of(frame).startswith(_PREPARING):
                passed = 0.0
            elif _is_plugins(frame) and not (frame.f_back and _is_plugins(frame.f_back)):
                least = IMPORT_SECONDS if frame.f_code.co_name == "<module>" else 0.0
                if (seconds := lasted(frame)) > max(self.limit, least):
                    return _blamed(frame, stack, seconds)
        return None


_watchdogs: list[_Watchdog] = []  # the one at work, which the searches inside a command share


@contextlib.contextmanager
def interrupting(
    seconds: float,
    on_tick: Callable[[float | None], None] = lambda seconds: None,
    give_up: Callable[[str | None, str], None] = lambda trace, cause: None,
) -> Iterator[None]:
    """Ends the search if one call of a plugin lasts this long. It needs Unix and the main thread.

    A learner's hang is the search's finding, and raises `Hung`. Any other raises `PlayerError`.
    """
    if not hasattr(signal, "pthread_kill") or threading.current_thread() is not threading.main_thread():
        yield
        return
    watchdog = _watchdogs[0] if _watchdogs else _Watchdog(patience(seconds), on_tick, give_up)
    try:
        with contextlib.nullcontext() if _watchdogs else watchdog.watching():
            yield
        if watchdog.hung:  # the plugin caught it, and then returned
            raise watchdog.hung
    except Hung as hung:
        if hung.failure.role is Role.LEARNER:
            raise
        raise hung.failure from None
    finally:
        watchdog.hung = None


def _is_plugins(frame: FrameType) -> bool:
    """An installed package is a plugin if it extends one of our classes, and otherwise a library."""
    package = module_of(frame).partition(".")[0]
    if (owner := owner_of(frame.f_code.co_filename, package)) is not Owner.LIBRARY:
        return owner is Owner.USER
    classes = list(PLUGINS)
    for cls in classes:
        classes += cls.__subclasses__()
    return any(cls.__module__.partition(".")[0] == package for cls in classes)


def _blamed(call: FrameType, stack: list[FrameType], seconds: float) -> Hung:
    code = call.f_code
    owner = type(call.f_locals.get(code.co_varnames[0])) if code.co_argcount else object
    kind = next((kind for kind in BASES if issubclass(owner, BASES[kind])), None)
    if code.co_name == "<module>":
        what = f"the import of {code.co_filename}"
    elif kind:
        what = f"the {noun(kind)}'s {owner.__name__}.{code.co_name}"
    else:
        what = f"the function {code.co_qualname}"
    frames = [(frame, frame.f_lineno) for frame in reversed(stack) if _is_plugins(frame)]
    trace = "".join(traceback.StackSummary.extract(frames).format())
    role = Role(kind) if kind in list(Role) else None
    return Hung(PlayerError(f"{what} didn't return within {seconds:.1f} s", trace, role))
