"""Objects as the Python source that makes them again."""

import contextlib
import functools
import inspect
import itertools
import sys
from collections.abc import Iterator

import attrs
import cloudpickle
import numpy as np

from ..games import FORMS
from ..regrets import Regret
from ..rules import Game
from ..rules.snapshot import copy_of
from ..specs import build, describe
from ..specs.failures import FILE_MODULE_PREFIX
from ..specs.registry import PLUGINS, Kind

MOST_TRIES = 200  # of a constructor, to find the arguments that it was given
MAX_DEPTH = 20


class Unwritable(Exception):
    """Its message follows the word "because"."""


class Literals:
    """Gives expressions, and gathers the modules that they need."""

    def __init__(self) -> None:
        self.imports: set[str] = set()

    def plugin(self, kind: Kind, spec: str, thing: object) -> str:
        """The spec, unless that leaves out something that the object holds."""
        try:
            if not _differences(thing, build(kind, spec)).keys() - {"rounds"}:  # the test sets a game's horizon
                return repr(spec)
        except Exception:  # as when the spec lacks an argument
            return self.of(thing)
        try:
            return self.of(thing)
        except Unwritable:  # what differs may not matter
            return repr(spec)

    def named(self, value: object) -> str:
        """A function from a plugin's file is given as its spec."""
        if inspect.isfunction(value) and value.__module__.startswith(FILE_MODULE_PREFIX):
            return repr(describe(value))
        return self.of(value)

    def of(self, value: object, depth: int = 0) -> str:
        if depth > MAX_DEPTH:
            raise Unwritable(f"an object is nested past the limit of {MAX_DEPTH}")
        write = functools.partial(self.of, depth=depth + 1)

        def call(function: object, args: tuple[object, ...], kwargs: dict[str, object]) -> str:
            if not all(map(str.isidentifier, kwargs)):
                return f"{write(function)}(*{write(args)}, **{write(kwargs)})"
            words = [*map(write, args), *(f"{name}={write(each)}" for name, each in kwargs.items())]
            return f"{write(function)}({', '.join(words)})"

        match value:
            case np.ndarray():
                return f"np.array({write(value.tolist())}, {str(value.dtype)!r})"
            case np.generic():
                return f"np.{value.dtype}({write(value.item())})"
            case _ if type(value) in (bool, int, float, str, type(None)):
                return repr(value)
            case list():
                return f"[{', '.join(map(write, value))}]"
            case tuple():
                return f"({''.join(f'{write(each)}, ' for each in value)})"
            case dict():
                return "{" + ", ".join(f"{write(key)}: {write(each)}" for key, each in value.items()) + "}"
            case Game() if describe(type(value)) in FORMS:
                words = (f"{name}={write(each)}" for name, each in _fields(value))
                return f"arena.game({', '.join([repr(value.name), *words])})"
            case Regret() if type(value).__module__.startswith("arena."):
                return repr(describe(value))
            case functools.partial():
                return call(functools.partial, (value.func, *value.args), value.keywords)
            case _ if inspect.isclass(value) or inspect.isfunction(value):
                return self._reference(value, value.__module__, value.__qualname__)
            case _ if "__attrs_attrs__" in vars(type(value)):
                return call(type(value), (), dict(_fields(value)))
            case _ if isinstance(value, PLUGINS):
                self.of(type(value))  # the reason to refuse, if there is one, is best found before running any code
                arguments, rest = _arguments(value)
                made = call(type(value), (), arguments)
                return f"(lambda made: vars(made).update({write(rest)}) or made)({made})" if rest else made
        raise Unwritable(f"an object of the class {type(value).__name__} can't be written as Python")

    def _reference(self, value: object, module: str, name: str) -> str:
        if module.startswith(FILE_MODULE_PREFIX) and name.isidentifier():
            self.imports.add("runpy")
            return f"runpy.run_path({describe(value).partition('.py')[0] + '.py'!r})[{name!r}]"
        if module == "__main__" or not all(map(str.isidentifier, f"{module}.{name}".split("."))):
            raise Unwritable(
                f"a test can't import {name}: define it at the top level of a module that isn't the script"
            )
        packages = itertools.accumulate(module.split("."), "{}.{}".format)  # PyTorch hides `torch.optim.adam`
        module = next((each for each in packages if getattr(sys.modules.get(each), name, None) is value), module)
        self.imports.add(module)
        return f"{module}.{name}"


def _fields(value: object) -> Iterator[tuple[str, object]]:
    for field in attrs.fields(type(value)):  # type: ignore[arg-type]
        held = getattr(value, field.name) if field.init and field.repr else field.default
        if held is not field.default:
            yield field.alias, held


def _held(thing: object) -> dict[str, object]:
    held = dict(_fields(thing)) if "__attrs_attrs__" in vars(type(thing)) else getattr(thing, "__dict__", {})
    return {name: value for name, value in held.items() if not name.startswith("_arena")}


def _differences(thing: object, other: object) -> dict[str, object]:
    """What the first holds and the second doesn't."""
    theirs = _held(other)
    return {name: each for name, each in _held(thing).items() if name not in theirs or not _same(each, theirs[name])}


def _same(first: object, second: object) -> bool:
    if isinstance(first, PLUGINS) and isinstance(second, PLUGINS):
        return type(first).__name__ == type(second).__name__ and not _differences(first, second)
    try:
        return bool(cloudpickle.dumps(first) == cloudpickle.dumps(second))
    except Exception:  # a lock or a generator is no argument
        return True


def _arguments(plugin: object) -> tuple[dict[str, object], dict[str, object]]:
    """Arguments that make this object again, and the attributes to set afterwards if no arguments do it all.

    A constructor may keep an argument under any name, so each of the object's attributes is tried in its place.
    """
    held, kind = _held(plugin), type(plugin)
    choices: list[list[tuple[str, object]]] = []
    for name, parameter in inspect.signature(kind).parameters.items():
        values = [held[name]] if name in held else [parameter.empty, *held.values()]
        choices.append([(name, value) for value in values])
    found = []
    for chosen in itertools.islice(itertools.product(*choices), MOST_TRIES):
        arguments = {name: value for name, value in chosen if value is not inspect.Parameter.empty}
        with contextlib.suppress(Exception):
            found.append((arguments, _differences(plugin, kind(**copy_of(arguments)))))
    if not found:
        raise Unwritable(f"the arguments of {kind.__name__} are unknown: give it as a spec, with its arguments")
    return min(found, key=lambda each: (len(each[1]), len(each[0])))
