"""What can be seen of a player's state. Some of it may be hidden, so this can raise a doubt and never settle one."""

import collections
import functools
import gc
import logging
import pickle
import random
from collections.abc import Iterator
from types import BuiltinMethodType, FunctionType, MethodType, ModuleType

import numpy as np

from ..kernels.inputs import names_in
from ..owners import is_the_users
from .game import Game

GENERATORS = (np.random.Generator, np.random.RandomState, random.Random)
MOST_PARTS = 20_000

_VALUES = (int, float, str, bytes, np.generic, np.ndarray, *GENERATORS)

Named = tuple[str, object]
State = dict[str, list[object]]  # the values in each place


def values_in(player: object) -> Iterator[Named]:
    """The numbers, arrays and generators that a player holds or that its code names, each with where it is."""
    seen, waiting = dict[int, object](), collections.deque[Named]()
    waiting += [(f"self.{name}", value) for name, value in attributes(player).items()]
    waiting.append(("", type(player)))
    seen[id(player)] = player
    while waiting and len(seen) < MOST_PARTS:
        place, thing = waiting.popleft()
        if isinstance(thing, _VALUES):
            yield place, thing
        elif id(thing) not in seen:
            seen[id(thing)] = thing
            waiting.extend(_parts(place, thing))


def state_of(player: object) -> State:
    state: State = {}
    for place, value in values_in(player):
        state.setdefault(place, []).append(frozen(value))
    return state


def changed(before: State, after: State) -> list[str]:
    return [place for place in before | after if before.get(place) != after.get(place)]


def frozen(value: object) -> object:
    if isinstance(value, np.ndarray):
        return repr(value) if value.dtype.hasobject else value.tobytes()
    if isinstance(value, random.SystemRandom):  # it has no state, and never repeats itself
        return value.random()
    if isinstance(value, np.random.Generator):
        return pickle.dumps(value.bit_generator.state), getattr(value.bit_generator.seed_seq, "n_children_spawned", 0)
    return pickle.dumps(value) if isinstance(value, GENERATORS) else repr(value)


def attributes(thing: object) -> dict[str, object]:
    slots = (name for base in type(thing).__mro__ for name in vars(base).get("__slots__", ()))
    names = (*getattr(thing, "__dict__", ()), *(name for name in slots if not name.startswith("__")))
    return {name: getattr(thing, name) for name in names if hasattr(thing, name)}


def _parts(place: str, thing: object) -> Iterator[Named]:
    if isinstance(thing, type):
        for base in (base for base in thing.__mro__ if is_the_users(base.__module__)):
            members = (each for each in vars(base).items() if callable(each[1]) or not each[0].startswith("__"))
            yield from ((f"the class attribute {base.__name__}.{name}", value) for name, value in members)
    elif isinstance(thing, FunctionType):
        if is_the_users(thing.__module__):
            yield from _read_by(thing)
    elif not isinstance(thing, Game | ModuleType | logging.Logger):
        is_machinery = callable(thing) and not is_the_users(type(thing).__module__)  # such as a cache or a compiler
        if not is_machinery or isinstance(thing, MethodType | BuiltinMethodType | functools.partial):
            yield from ((place, part) for part in gc.get_referents(thing))


def _read_by(function: FunctionType) -> Iterator[Named]:
    names = names_in(function)
    yield f"a default argument of {function.__qualname__}", (function.__defaults__, function.__kwdefaults__)
    outside = [(f"the global {name}", function.__globals__[name]) for name in names if name in function.__globals__]
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        outside += [(f"the enclosing variable {name}", held) for held in gc.get_referents(cell)]
    for place, value in outside:
        yield place, value
        if isinstance(value, ModuleType) and is_the_users(value.__name__):
            yield from ((f"{value.__name__}.{name}", vars(value)[name]) for name in names if name in vars(value))
