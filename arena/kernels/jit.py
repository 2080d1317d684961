"""Marks code as fit to compile, and runs it compiled or as Python. `choice` says which, for the package's own code."""

import functools
import os
import re
import warnings
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from pathlib import Path
from typing import Any, TypeVar, cast, overload

import numpy as np

from . import cache
from .choice import is_compiling
from .inputs import Inputs, digest, is_builtin
from .packing import Layout, NeedsPython, is_compiled as is_compiled, pack, require_checked

C = TypeVar("C", bound=type)
T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS = {"boundscheck": True, "error_model": "numpy", "no_cfunc_wrapper": True}

_listeners: list[Callable[[bool], None]] = []
_is_quiet = ContextVar("is_quiet", default=False)


class CannotCompile(Exception):
    """A user's step has a fault. The arguments are its cause, and the compiler's whole message."""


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


@overload
def kernel(function: F, /) -> F: ...
@overload
def kernel(**options: Any) -> Callable[[F], F]: ...
def kernel(function: Any = None, /, **options: Any) -> Any:
    """Compiles a function, for compiled methods and Python alike. The options are `numba.njit`'s.

    One of the package's own may also give `seconds`: a function of its arguments, which estimates how long its job
    takes as Python. It is then compiled for a large job even in a game that isn't.
    """

    def decorate(function: F) -> F:
        return cast(F, Kernel(function, _OPTIONS | options | {"cache": False}))

    return decorate if function is None else decorate(function)


def inline(function: F) -> F:
    """For a small function that allocates nothing once compiled. Called from Python, it is never compiled."""
    options = {"boundscheck": False, "forceinline": True, "no_cpython_wrapper": True, "allocates": False}
    return cast(F, Inline(function, _OPTIONS | options))


def loops_for(numpy_kernel: Callable[..., object]) -> Callable[[F], F]:
    """Gives a kernel loops to be compiled in its place, where its NumPy can't be fused."""

    def decorate(loops: F) -> F:
        target = cast(Kernel, numpy_kernel)
        target.py_func, target.numba_options = loops, target.numba_options | {"boundscheck": False}
        return loops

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


@np.errstate(all="ignore")
def quietly(function: Callable[..., T], *args: object) -> T:
    """Like compiled code, ours gives infinity and NaN without a warning. Helpers inside needn't say so again."""
    token = _is_quiet.set(True)
    try:
        return function(*args)
    finally:
        _is_quiet.reset(token)


class Kernel:
    """A function that compiled code can call. From Python, a user's is always compiled, and ours if that pays."""

    __wrapped__: Callable[..., Any]

    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        functools.update_wrapper(self, function)
        self._seconds = options.get("seconds", lambda *_: 0.0)
        self.py_func, self.numba_options = function, {key: options[key] for key in options if key != "seconds"}
        self.python = np.errstate(all="ignore")(function)  # as compiled code does
        self.builtin = is_builtin(function)
        self._inputs = Inputs()
        self._dispatcher: Any = None
        self._needs_python = False

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if self._needs_python or (self.builtin and not is_compiling(self._seconds(*args))) or not compiler():
            return self.python(*args, **kwargs)
        try:
            return self.dispatcher()(*[pack(each, {}) if is_compiled(each) else each for each in args], **kwargs)
        except NeedsPython:
            return self.python(*args, **kwargs)
        except Exception as error:
            from_compiler = error.__traceback__ and error.__traceback__.tb_next  # machine code leaves no frames
            if not (self.builtin and from_compiler):
                raise
            warn_uncompiled(self.__wrapped__.__name__, error)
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
        return cache.folder_of(self.py_func.__name__, digest(digests))

    @functools.cached_property
    def _digest(self) -> str | None:
        inputs = Inputs()
        inputs.add(lambda: self)
        return inputs.digest()

    def __deepcopy__(self, memo: Any) -> "Kernel":
        return self

    def __reduce__(self) -> Any:
        return self.__wrapped__.__qualname__ if self.builtin else (Kernel, (self.py_func, self.numba_options))


class Inline(Kernel):
    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return (self.__wrapped__ if _is_quiet.get() else self.python)(*args, **kwargs)


@functools.cache
def machine_code(kernels: tuple[Kernel, ...], *layouts: Layout) -> list[int]:
    """The address of each kernel's code for these structs, or none at all if any needs Python."""
    try:
        return [compiler().address(kernel.dispatcher(), layouts) for kernel in kernels] if compiler() else []
    except NeedsPython:
        return []
    except Exception as error:
        if isinstance(error, compiler().NumbaError) and not all(layout.builtin for layout in layouts):
            detail = re.sub(r"\x1b\[[\d;]*m", "", str(error))
            cause = next((line for line in detail.splitlines() if line and not line.startswith("Failed in")), "")
            raise CannotCompile(cause, detail) from None
        warn_uncompiled(layouts[0].cls.__name__, error)
        return []
