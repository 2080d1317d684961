"""Notices a draw, even one that changes nothing in the game at hand. Another time it might, so it ends a proof."""

import contextlib
import gc
import os
import pickle
import random
import sys
from collections.abc import Callable, Iterator
from typing import Any, TypeVar
from unittest import mock

import numpy as np

from ..rules import Feedback

T = TypeVar("T")

FOREIGN = "the learner draws from a generator of its own, and another draw may do worse"


class Generators:
    """Every generator that the process holds, wherever it is kept, and the entropy that would seed a new one."""

    def __init__(self) -> None:
        held = gc.get_objects()
        kinds = {kind for kind in set(map(type, held)) if issubclass(kind, np.random.BitGenerator | random.Random)}
        self._all = [each for each in held if type(each) in kinds and not isinstance(each, random.SystemRandom)]
        if torch := sys.modules.get("torch"):  # the collector doesn't list its generators, but lists what holds them
            self._all += [each for each in gc.get_referents(*held) if type(each) is torch.Generator]
        self._last = self._states()

    def used_by(self, action: Callable[[], object]) -> bool:
        """Importing and compiling draw too, but only once, so a draw counts if the action makes it again."""
        return self.watch(action)[1] and self.watch(action)[1]

    def watch(self, action: Callable[[], T]) -> tuple[T, bool]:
        """What the action returns, and whether anything has drawn since the last look."""
        urandom, seed = mock.Mock(wraps=os.urandom), random.Random.seed

        def seed_noticeably(generator: random.Random, a: int | None = None, version: int = 2) -> None:
            seed(generator, urandom(32) if a is None else a, version)

        with (
            mock.patch.object(os, "urandom", urandom),
            mock.patch.object(random, "_urandom", urandom),
            mock.patch.object(random.Random, "seed", seed_noticeably),
        ):
            result = action()
        before, self._last = self._last, self._states()
        return result, urandom.called or self._last != before

    def _states(self) -> list[object]:
        states = list(map(_state_of, self._all))
        if numba := sys.modules.get("numba._helperlib"):  # compiled code has its own `random` and `np.random`
            states += map(numba.rnd_get_state, (numba.rnd_get_py_state_ptr(), numba.rnd_get_np_state_ptr()))
        return states


def _state_of(generator: Any) -> object:
    if isinstance(generator, random.Random):
        return generator.getstate()
    if isinstance(generator, np.random.BitGenerator):
        return pickle.dumps(generator.state)
    return generator.get_state().numpy().tobytes()


@contextlib.contextmanager
def arms_read() -> Iterator[set[int]]:
    """Yields the drawn arms that have been read from any feedback."""
    slot, read = vars(Feedback)["arm"], set[int]()

    def get(feedback: Feedback) -> int:
        read.add(arm := slot.__get__(feedback))
        return int(arm)

    with mock.patch.object(Feedback, "arm", property(get, slot.__set__)):
        yield read
