"""Decides when to compile.

The package's own code runs as Python until it has taken about as long as compiling it would, so a short run never
imports Numba. It gives the same bits either way. A user's code might not, so that is compiled at once.
"""

import contextlib
import functools
import os
import warnings
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from time import perf_counter, thread_time
from typing import Any, ClassVar, TypeVar, cast, overload

import numpy as np

from . import cache
from .inputs import Inputs, digest, is_builtin
from .packing import Layout, NeedsPython, Packed, is_compiled as is_compiled, require_checked

C = TypeVar("C", bound=type)
F = TypeVar("F", bound=Callable[..., Any])

SECONDS_TO_COMPILE = 1.0  # roughly, one kernel or step
SECONDS_TO_WARM_UP = 3.0  # for the first that a process compiles
SECONDS_TO_LOAD = 0.5  # to import Numba and start it, after which stored code is almost free
SECONDS_A_NUMBER = 1e-5  # what a kernel is expected to take in Python, for each number that it is given

_listeners: list[Callable[[bool], None]] = []


def compiled(cls: C) -> C:
    """Lets the arena compile this class's methods. The class stays an ordinary one, and subclasses don't inherit this.

    Compiled methods may use the attributes that exist once `start` has run: numbers, contiguous arrays, NumPy
    generators and other compiled objects. They may change numbers and the contents of arrays. If they reach any
    other attribute, such as a user's Python loss, they run as Python instead.
    """
    if set(vars(cls).get("__slots__", ())) - {"__weakref__"}:
        raise TypeError(f"{cls.__name__} can't be compiled with slots: use @attrs.define(slots=False)")
    cls._compiled = True  # type: ignore[attr-defined]
    return cls


def trusted(method: F) -> F:
    """Compiles a method without bounds checks, which keep a loop from being vectorised."""
    method.boundscheck = False  # type: ignore[attr-defined]
    return method


@overload
def kernel(function: F, /) -> F: ...
@overload
def kernel(**options: Any) -> Callable[[F], F]: ...
def kernel(function: Any = None, /, **options: Any) -> Any:
    """Compiles a function, for compiled methods and Python alike. The options are `numba.njit`'s."""
    options = {"boundscheck": True, "error_model": "numpy", "no_cfunc_wrapper": True} | options | {"cache": False}

    def decorate(function: F) -> F:
        return cast(F, Kernel(function, options))

    return decorate if function is None else decorate(function)


def until_compiled(python: Callable[..., Any]) -> Callable[[F], F]:
    """For a kernel that would crawl as Python: this NumPy runs in its place, and must give the same bits."""

    def decorate(compiled_later: Any) -> Any:
        compiled_later.python = python
        return compiled_later

    return decorate


def on_compile(listener: Callable[[bool], None]) -> None:
    """The listener hears True when the compiler starts work and False when it stops. Such spells may nest."""
    _listeners.append(listener)


def _announce(started: bool) -> None:
    for listener in _listeners:
        listener(started)


@functools.cache
def compiler() -> Any:
    """The module that talks to Numba, or None if everything must run as Python."""
    if os.environ.get("NUMBA_DISABLE_JIT", "0") != "0":
        return None
    _announce(True)
    try:
        from .native import setup

        return setup if setup.start(_announce) else None
    except Exception as error:  # it relies on parts of Numba that may change
        warn_uncompiled("everything", error)
        return None
    finally:
        _announce(False)


def warn_uncompiled(what: str, error: Exception) -> None:
    warnings.warn(f"{what} runs slowly, as plain Python, since Numba failed: {error!r}", RuntimeWarning, stacklevel=3)


@contextlib.contextmanager
def compiling(always: bool) -> Iterator[None]:
    """The package's own code is compiled at once, or else never. It is for tests, and for work of a known size."""
    before, Timer.always = Timer.always, always
    try:
        yield
    finally:
        Timer.always = before


class Timer:
    """The time that some kernels, which are compiled together, have taken as Python."""

    always: ClassVar[bool | None] = None
    all_seconds: ClassVar[float] = 0.0
    nested_until: ClassVar[float] = 0.0  # till then, a kernel's time counts towards the caller that is being timed

    def __init__(self, kernels: Sequence["Kernel"], layouts: Sequence[Layout] = ()) -> None:
        self.kernels, self.layouts = kernels, layouts
        self.builtin = all(each.builtin for each in kernels) and all(each.builtin for each in layouts)
        self.seconds = 0.0
        self.was_due = not self.builtin

    @np.errstate(all="ignore")  # as compiled code does
    def run(self, function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        began, outer = thread_time(), Timer.nested_until
        Timer.nested_until = perf_counter() + SECONDS_TO_COMPILE
        try:
            return function(*args, **kwargs)
        finally:
            seconds, Timer.nested_until = thread_time() - began, outer
            self.seconds += seconds
            Timer.all_seconds += seconds

    def is_due(self, seconds_ahead: float = 0.0) -> bool:
        """Whether to compile now, if Python would take this much longer."""
        if Timer.always is not None:
            return Timer.always or not self.builtin
        if not self.was_due:
            own, in_all = self.seconds + seconds_ahead, Timer.all_seconds + seconds_ahead
            pays = own >= SECONDS_TO_COMPILE * len(self.kernels) and in_all >= SECONDS_TO_WARM_UP
            self.was_due = pays or (in_all >= SECONDS_TO_LOAD and self._is_stored)
        return self.was_due

    @functools.cached_property
    def _is_stored(self) -> bool:
        folders = [each.folder(self.layouts) for each in self.kernels]
        return all(folder and os.path.isdir(folder) for folder in folders)  # noqa: PTH112 (it never raises)


class Kernel:
    """A function that is compiled when that is due. Compiled code can call it at any time."""

    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        functools.update_wrapper(self, function)
        self.py_func, self.numba_options = function, options
        self.python = function
        self.builtin = is_builtin(function)
        self._timer = Timer([self])
        self._inputs = Inputs()
        self._dispatcher: Any = None
        self._needs_python = False

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        timer = self._timer
        if self.builtin and perf_counter() < Timer.nested_until:
            return self.python(*args, **kwargs)
        numbers = 0 if timer.was_due else sum(each.size for each in args if type(each) is np.ndarray)
        if self._needs_python or not (timer.is_due(numbers * SECONDS_A_NUMBER) and compiler()):
            return _plain(timer.run(self.python, *args, **kwargs))
        try:
            return self.dispatcher()(*[Packed(each) if is_compiled(each) else each for each in args], **kwargs)
        except NeedsPython:
            return _plain(timer.run(self.python, *args, **kwargs))
        except Exception as error:
            from_compiler = error.__traceback__ and error.__traceback__.tb_next  # machine code leaves no frames
            if not (self.builtin and from_compiler):
                raise
            warn_uncompiled(self.py_func.__name__, error)
            self._needs_python = True
        return self(*args, **kwargs)

    def dispatcher(self) -> Any:
        """Numba's version of the function. A user's is made anew once a global that it reads has changed."""
        if self._dispatcher is None or (not self.builtin and self._inputs.changed):
            self._dispatcher, self._inputs = None, Inputs()
            self._inputs.add(lambda: self)
            require_checked(self._inputs)
            self._dispatcher = compiler().dispatcher(self.py_func, self.numba_options, self.folder)
        return self._dispatcher

    @property
    def _numba_type_(self) -> Any:  # Numba looks for this name
        return compiler().typeof(self.dispatcher())

    def folder(self, layouts: Sequence[Layout]) -> Path | None:
        """Where its code for these structs is stored. None unless all of that code is the package's own."""
        digests = [self._digest, *(layout.digest for layout in layouts)]
        if None in digests:
            return None
        # Nested, so that the kernel's own folder shows whether it is stored for any structs.
        own = cache.folder_of(self.py_func.__name__, str(self._digest))
        return own / digest(digests) if layouts else own

    @functools.cached_property
    def _digest(self) -> str | None:
        inputs = Inputs()
        inputs.add(lambda: self)
        return inputs.digest()

    def __deepcopy__(self, memo: Any) -> "Kernel":
        return self

    def __reduce__(self) -> Any:
        return self.py_func.__qualname__ if self.builtin else (Kernel, (self.py_func, self.numba_options))


def _plain(result: Any) -> Any:
    """With Python's own numbers, as compiled code returns them."""
    if type(result) is tuple:
        return tuple(map(_plain, result))
    return result.item() if isinstance(result, np.generic) else result
