"""Looks for what keeps a seed from fixing a game: other sources of randomness, and state that outlives a game."""

import contextlib
import gc
import inspect
import pickle
import random
import types
from collections.abc import Iterator
from typing import Any

import numpy as np

from ..rules import Game, Player
from .players import Stream, enter, stream

GLOBAL_GENERATORS: dict[str, tuple[Any, Any]] = {
    "NumPy's global generator (np.random.rand and the like)": (np.random.get_state, np.random.set_state),
    "Python's random module": (random.getstate, random.setstate),
}
_GENERATORS = (np.random.Generator, np.random.RandomState, random.Random)


@contextlib.contextmanager
def watching_global_generators() -> Iterator[list[str]]:
    """Yields a list, which afterwards names the generators that were used. Their states are put back."""
    before = {name: get() for name, (get, _) in GLOBAL_GENERATORS.items()}
    used: list[str] = []
    try:
        yield used
    finally:
        for name, (get, put_back) in GLOBAL_GENERATORS.items():
            if _frozen(get()) != _frozen(before[name]):
                used.append(name)
                put_back(before[name])


def _frozen(value: object) -> bytes | None:
    try:
        return pickle.dumps(value)
    except Exception:  # whatever can't be pickled goes unwatched
        return None


def _shared(cls: type) -> Iterator[tuple[str, object]]:
    """What a copy of the player doesn't get its own of: class attributes, defaults, closures and globals."""
    for base in (base for base in cls.__mro__ if not base.__module__.startswith(("arena.", "builtins"))):
        for name, value in vars(base).items():
            if inspect.isfunction(value):
                yield f"a default argument of {base.__name__}.{name}", value.__defaults__
                for key, cell in zip(value.__code__.co_freevars, value.__closure__ or (), strict=True):
                    yield from ((f"the enclosing variable {key}", held) for held in gc.get_referents(cell))
                used = (key for key in value.__code__.co_names if key in value.__globals__)
                yield from ((f"the global {key}", value.__globals__[key]) for key in used)
            elif not name.startswith("__"):
                yield f"the class attribute {base.__name__}.{name}", value


def shared_state(cls: type) -> dict[str, bytes | None]:
    return {name: _frozen(value) for name, value in _shared(cls) if not isinstance(value, type | types.ModuleType)}


def generators_outside_the_seed(player: Player, game: Game) -> list[str]:
    """The player's attributes that hold a generator which starts the same whatever the seed."""
    first, second = (enter(player, "it", game, stream(seed, Stream.LEARNER)).player for seed in (0, 1))
    return [
        name
        for name, value in inspect.getmembers_static(first)
        if isinstance(held := getattr(first, name, None) if inspect.ismemberdescriptor(value) else value, _GENERATORS)
        and _frozen(held) == _frozen(getattr(second, name, None))
    ]
