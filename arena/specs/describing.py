"""Turns an object back into a spec."""

import contextlib
import dataclasses
import functools
import inspect
import sys
from collections.abc import Callable
from pathlib import PurePath
from typing import Any

import attrs
import numpy as np

from ..errors import InputError
from ..rules import Game
from .failures import FILE_MODULE_PREFIX
from .loading import SPEC_NAME
from .registry import BASES, PACKAGES, PLUGINS, TABLES, built_in, installed, lookup
from .signatures import STARRED, parameters, signature
from .syntax import MAX_DEPTH, Spec, Value, write

_ARGUMENTS = "_arena_arguments"
_SCALARS = (bool, int, float, str, type(None))
_named_objects: dict[int, tuple[object, str]] = {}  # holding the object keeps its id from being used again


def describe(thing: object) -> str:
    """A spec that builds an equal object, without default arguments or a game's rounds.

    What no spec can name, such as a lambda, gets a placeholder in angle brackets.
    """
    try:
        value = _value(thing, 0)
        return str(value) if isinstance(value, Spec) else write(value)
    except Exception:  # a plugin's properties can raise anything
        return f"<{type(thing).__name__}>"


def remember_name(thing: object, name: str) -> None:
    """Notes the name under which a ready-made object was found."""
    if type(thing) not in (*_SCALARS, tuple) or (type(thing) is tuple and thing):  # Python shares the others
        _named_objects[id(thing)] = thing, name


def remember_arguments(thing: object, bound: inspect.BoundArguments) -> None:
    """Notes the arguments of a hand-written constructor, which may keep them under any name, or not at all."""
    generated = "__attrs_attrs__" in vars(type(thing)) or dataclasses.is_dataclass(thing)
    if bound.arguments and not generated and hasattr(thing, "__dict__"):
        vars(thing)[_ARGUMENTS] = dict(bound.arguments)


def name_of(thing: Callable[..., object]) -> str:
    """The name in a spec of a class or a function."""
    return vars(thing).get(SPEC_NAME) or _public_name(thing)


@functools.lru_cache(maxsize=1024)
def _public_name(thing: Callable[..., object]) -> str:
    module, name = str(thing.__module__), thing.__qualname__
    for table in TABLES.values():
        for key, cls in table.items():
            if cls is thing:
                return key
    if module == "__main__" or module.startswith(FILE_MODULE_PREFIX) or "<" in name or module not in sys.modules:
        # A bare name that is also a built-in one would give that back, when a saved game is read.
        taken = any(thing.__name__ in names for names in (*TABLES.values(), *map(built_in, PACKAGES)))
        return f"__main__:{thing.__name__}" if taken else str(thing.__name__)
    package, _, stem = module.rpartition(".")
    for kind in PACKAGES:
        if isinstance(thing, type) and issubclass(thing, BASES[kind]):
            if package == PACKAGES[kind]:
                keys = [stem] if stem in built_in(kind) else []
            else:
                top = module.partition(".")[0]
                keys = [key for key, to in installed(kind).items() if _is_loaded(to.partition(":")[0], top)]
            for key in keys:
                with contextlib.suppress(InputError):
                    if lookup(kind, key) is thing:
                        return key
    return f"{module}:{name}"


def _is_loaded(module: str, package: str) -> bool:
    return module in sys.modules and module.partition(".")[0] == package


def _value(thing: Any, depth: int) -> Any:
    """The thing as an argument of a spec."""
    if type(thing) in _SCALARS:
        return thing
    if id(thing) in _named_objects:
        return Spec(_named_objects[id(thing)][1])
    if depth > MAX_DEPTH:
        raise RecursionError
    if isinstance(thing, np.ndarray | np.generic):
        return _value(thing.tolist(), depth + 1)
    if isinstance(thing, tuple | list | range):
        return tuple([_value(item, depth + 1) for item in thing])
    if isinstance(thing, PurePath):
        return thing.as_posix()
    if isinstance(thing, type) or inspect.isfunction(getattr(thing, "__wrapped__", thing)):
        return Spec(name_of(thing))
    cls = type(thing)
    if isinstance(thing, PLUGINS) or SPEC_NAME in vars(cls) or attrs.has(cls) or dataclasses.is_dataclass(cls):
        return _instance(thing, depth)
    return Spec(f"<{getattr(thing, '__name__', cls.__name__)}>")


@functools.cache
def _defaults(cls: type) -> list[tuple[inspect.Parameter, str | None]]:
    """The parameters to describe, each with the text of its default."""
    return [
        (each, None if each.default is each.empty else write(_value(each.default, 0)))
        for each in parameters(cls)
        if not (each.name == "rounds" and issubclass(cls, Game))
    ]


def _argument(thing: object, parameter: inspect.Parameter) -> Any:
    """As it was given or, if no spec made the thing, as it is kept under the parameter's name."""
    if (given := getattr(thing, _ARGUMENTS, None)) is not None:
        return given.get(parameter.name, parameter.default)
    held = getattr(thing, parameter.name, parameter.empty)
    is_kept = held is not parameter.empty and not inspect.ismethod(held)
    return held if is_kept else getattr(thing, f"_{parameter.name}", parameter.default)


def _instance(thing: object, depth: int) -> Spec:
    cls: type = type(thing)
    rest = [_argument(thing, each) for each in signature(cls).parameters.values() if each.kind in STARRED]
    more = [item for items in rest if isinstance(items, tuple) for item in items]
    args: list[Value] = []
    kwargs: dict[str, Value] = {}
    for place, (each, default) in enumerate(_defaults(cls)):
        held = _argument(thing, each)
        if isinstance(thing, Game) and each.name == "regret" and held == thing.parts.regret:
            continue
        positional = each.kind is each.POSITIONAL_ONLY or (more and each.kind is not each.KEYWORD_ONLY)
        if held is each.default and default is not None and not positional:
            continue
        value = Spec("<unknown>") if held is each.empty else _value(held, depth + 1)
        if not positional and write(value) == default:
            continue
        # What a wrapper wraps reads best unnamed, as in doubling(eg).
        subject = isinstance(value, Spec) or (default is None and isinstance(value, str | tuple))
        if positional or (place == 0 and subject and each.kind is not each.KEYWORD_ONLY):
            args.append(value)
        else:
            kwargs[each.name] = value
    kwargs |= {key: _value(item, depth + 1) for items in rest if isinstance(items, dict) for key, item in items.items()}
    return Spec(name_of(cls), (*args, *_value(more, depth)), kwargs)
