"""What the compiler freezes into machine code: the functions, and the globals and constants that they read."""

import enum
import hashlib
import inspect
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from types import CodeType, FunctionType, ModuleType
from typing import Any, ClassVar

import numpy as np

_MOST_FROZEN_BYTES = 10**6  # Numba reads a larger array where it lies


def is_builtin(thing: Any) -> bool:
    """Whether this function or class is the package's own, and not a user's."""
    return str(thing.__module__).startswith("arena.")


def digest(parts: Iterable[object]) -> str:
    return hashlib.sha256("\0".join(map(str, parts)).encode()).hexdigest()[:24]


class Inputs:
    """The values as they were when added, each with the means to read it again."""

    digested: ClassVar[list["Inputs"]] = []
    patched: ClassVar[bool] = False

    def __init__(self) -> None:
        self.functions: list[FunctionType] = []
        self.values: list[tuple[Callable[[], Any], Any, bytes | None]] = []

    def add(self, read: Callable[[], Any], follow: bool = True, names: Iterable[str] = ()) -> Any:
        """Adds a value and all that it reaches. Compiled code can call kernels, but not plain functions."""
        value = read()
        self.values.append((read, value, _contents(value)))
        function = value.fget if isinstance(value, property) else inspect.getattr_static(value, "py_func", value)
        if isinstance(function, FunctionType) and (follow or function is not value):
            self._add_function(function)
        elif isinstance(value, ModuleType) and value.__name__.partition(".")[0] not in ("numpy", "numba"):
            for name in (name for name in names if name in vars(value)):
                self.add(partial(vars(value).get, name), False, [other for other in names if other != name])
        elif isinstance(value, tuple):
            for index in range(len(value)):
                self.add(partial(value.__getitem__, index), False)
        return value

    def _add_function(self, function: FunctionType) -> None:
        if function in self.functions:
            return
        self.functions.append(function)
        names = names_in(function)
        reads = [partial(getattr, function, "__code__"), partial(getattr, function, "__defaults__")]
        reads += [partial(getattr, cell, "cell_contents") for cell in function.__closure__ or ()]
        for read in reads + [partial(function.__globals__.get, name) for name in names]:
            self.add(read, False, names)

    @property
    def changed(self) -> bool:
        return any(
            read() is not value or (contents is not None and contents != value.tobytes())
            for read, value, contents in self.values
        )

    def mention(self, names: set[str]) -> bool:
        """Whether a user's function among them uses any of these names."""
        users = (function for function in self.functions if not is_builtin(function))
        return any(names.intersection(names_in(function)) for function in users)

    def digest(self) -> str | None:
        """The same in any process with the same code. It is None if any code is a user's, which we can't vouch for."""
        if not all(map(is_builtin, self.functions)):
            return None
        Inputs.digested.append(self)
        parts = [_described(value) for _, value, _ in self.values]
        for function in self.functions:
            parts.append(function.__qualname__)
            for code in _codes(function):
                parts += [code.co_code, code.co_names, code.co_varnames, *map(_described, code.co_consts)]
        return digest(parts)

    @classmethod
    def digests_are_true(cls) -> bool:
        """Once this process has patched the package's code, compiled code may not be what its digest says."""
        cls.patched = cls.patched or any(inputs.changed for inputs in cls.digested)
        return not cls.patched


def names_in(function: FunctionType) -> list[str]:
    """The globals and attributes that it names, with those of the functions inside it."""
    return list(dict.fromkeys(name for code in _codes(function) for name in code.co_names))


def _codes(function: FunctionType) -> Iterator[CodeType]:
    codes = [function.__code__]
    for code in codes:
        codes.extend(constant for constant in code.co_consts if isinstance(constant, CodeType))
        yield code


def _contents(value: Any) -> bytes | None:
    return value.tobytes() if isinstance(value, np.ndarray) and value.nbytes <= _MOST_FROZEN_BYTES else None


def _described(value: Any) -> object:
    if isinstance(value, np.ndarray):
        return value.shape, value.dtype, value.tobytes()
    if isinstance(value, tuple | frozenset):
        items = [repr(_described(item)) for item in value]
        return getattr(value, "_fields", ()), items if isinstance(value, tuple) else sorted(items)
    if isinstance(value, enum.EnumType):
        return repr(list(value))
    if isinstance(value, int | float | complex | str | bytes | np.generic | enum.Enum):
        return repr(value)
    return getattr(value, "__name__", None), getattr(value, "_fields", ()), getattr(value, "numba_options", None)
