"""Finds by experiment where a learner's chance comes from. Fresh players get the same moves, under two seeds."""

import contextlib
import pickle
import random
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from ..errors import PlayerError
from ..forms import is_own
from ..rules import Learner, Transcript
from ..rules.state import GENERATORS, State, changed, frozen, values_in
from .players import Started, Stream, enter, stream
from .rehearsal import Rehearsal, repeats

ADVICE = "draw only from the rng that start is given, and keep no state from one game to the next"
GLOBAL_GENERATORS: dict[str, tuple[Any, Any, Any]] = {
    "NumPy's global generator (np.random.rand and the like)": (
        np.random.get_state,
        np.random.set_state,
        np.random.seed,
    ),
    "Python's random module": (random.getstate, random.setstate, random.seed),
}


class _Run(NamedTuple):
    predictions: bytes
    generators: State  # those that it holds at the end, but for the one that it was given


def other_chance_in(learner: Learner, moves: Transcript) -> str | None:
    """Why the seed isn't its one source of chance, if it isn't.

    The moves may be a game's first rounds. It raises `PlayerError` if the learner fails on them.
    """
    first, cause = _repeated(learner, moves)
    with watching_global_generators():
        other = _run(learner, moves, 1)
    for place, states in first.generators.items():
        if cause is None and states == other.generators.get(place):
            cause = f"its generator in {place} is the same for every seed"
    return cause and f"{cause}: {ADVICE}"


def why_not_repeatable(learner: Learner, moves: Transcript) -> str | None:
    return _repeated(learner, moves)[1]


def was_disturbed(learner: Started[Learner], moves: Transcript) -> bool:
    """Whether a learner that repeats itself plays these moves otherwise, when no copy of it is at work beside it."""
    if len(moves) < moves.game.rounds or not is_own(learner.player):  # the game wasn't kept, or there is no doubt
        return False
    if repeats(learner.again(moves.game), moves):
        return False
    return learner.original is not None and why_not_repeatable(learner.original, moves) is None


def differs_as_python(learner: Started[Learner], moves: Transcript) -> bool:
    """Whether a compiled learner's own Python plays these moves otherwise. Code that runs only compiled doesn't."""
    try:
        with np.errstate(all="ignore"):
            return not repeats(learner.again(moves.game), moves)
    except PlayerError:
        return False


def _repeated(learner: Learner, moves: Transcript) -> tuple[_Run, str | None]:
    with watching_global_generators() as used:
        first, again = _run(learner, moves, 0), _run(learner, moves, 0)
    if used:
        return first, f"it draws from {used[0]}, which the seed doesn't fix"
    if unseeded := changed(first.generators, again.generators):
        return first, f"the seed doesn't fix its generator in {unseeded[0]}"
    if first.predictions != again.predictions:
        return first, "two fresh players played differently, given the same seed and moves"
    return first, None


def _run(learner: Learner, moves: Transcript, seed: int) -> _Run:
    rng = stream(seed, Stream.LEARNER)
    started = enter(learner, "the learner", moves.game, rng)
    (rehearsal := Rehearsal.of(started, moves)).advance(len(moves))
    generators: State = {}
    for place, value in values_in(started.player):
        if isinstance(value, GENERATORS) and value is not rng:
            generators.setdefault(place, []).append(frozen(value))
    return _Run(rehearsal.scored().predictions.tobytes(), generators)


@contextlib.contextmanager
def watching_global_generators() -> Iterator[list[str]]:
    """Yields a list, which afterwards names the generators that were used. Their states are put back."""
    used: list[str] = []

    def note_use(name: str, get: Callable[[], object], before: bytes) -> None:
        if pickle.dumps(get()) != before:
            used.append(name)

    with contextlib.ExitStack() as stack:
        for name, (get, put_back, seed) in GLOBAL_GENERATORS.items():
            stack.callback(put_back, get())
            seed(None)  # or a player that seeds it would leave it just as its last game did
            stack.callback(note_use, name, get, pickle.dumps(get()))
        yield used
