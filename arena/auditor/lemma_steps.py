"""A game as steps from one state of the learner to the next."""

import heapq
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ..comparators.base import name_point
from ..kernels import Array
from ..rules import Feedback, Transcript
from ..rules.copying import copy_of

NUDGE = 1e-12


class Step(NamedTuple):
    before: Any
    round: Feedback
    after: Any


class NotRepeated(Exception):
    """The copy of the learner made another prediction in this round."""


def steps(started: Any, moves: Transcript) -> Iterator[Step]:
    """Under delay, a step is the arrival of one round's feedback."""
    game, learner, waiting = moves.game, copy_of(started), list[tuple[int, int]]()
    for t in range(len(moves)):
        before = None if game.delay else copy_of(learner)
        played, prediction = moves.predictions[t], np.ravel(learner.predict(moves.x[t].copy()))
        if not np.abs(prediction - played).max() <= 1e-9 * np.abs(played).max():
            raise NotRepeated(t + 1)
        heapq.heappush(waiting, (t + int(moves.delays[t]), t))
        while waiting and waiting[0][0] <= t:
            heard = heapq.heappop(waiting)[1]
            before = copy_of(learner) if game.delay else before
            learner.observe(_feedback(moves, heard))
            yield Step(before, _feedback(moves, heard), copy_of(learner))


def _feedback(moves: Transcript, t: int) -> Feedback:
    game, arm, loss = moves.game, int(moves.arms[t]), float(moves.losses[t])
    prediction, y = (float(each[t]) if game.forecasting else each[t].copy() for each in (moves.predictions, moves.y))
    if game.feedback == "bandit":
        loss, y = float(moves.y[t, arm]) if game.draws else loss, None
    return Feedback(game, t + 1, moves.x[t].copy(), prediction, y, loss, arm)


def _state(thing: Any) -> dict[str, Any]:
    names = (*getattr(thing, "__dict__", ()), *(field.name for field in getattr(thing, "__attrs_attrs__", ())))
    return {name: getattr(thing, name) for name in names if hasattr(thing, name)}


def nudged(original: Any, rng: np.random.Generator, beside: Array | None) -> Any:
    """A copy in which each float has moved by a tiny share of itself, and by at least its last digit.

    A vector that is subtracted from the one `beside` it may vanish there, so it moves by a share of that one too.
    """
    memo: dict[int, Any] = {}
    copied = copy_of(original, memo)
    unvisited = set(map(id, memo.values()))  # what the copy shares with the original must not change

    def nudge(thing: Any) -> Any:
        if isinstance(thing, float) or (isinstance(thing, np.ndarray) and thing.dtype.kind == "f"):
            sizes = np.nan_to_num(np.abs(thing), posinf=0.0)
            if beside is not None and np.size(thing) == beside.size:
                sizes = np.maximum(sizes, np.abs(beside).max(), dtype=sizes.dtype)
            moves = np.maximum(sizes * NUDGE, np.spacing(sizes) * (sizes > 0)) * rng.uniform(1, 2, sizes.shape)
            return thing + (moves * rng.choice([-1, 1], sizes.shape)).astype(sizes.dtype)
        if type(thing) in (list, tuple):
            return type(thing)(map(nudge, thing))
        if id(thing) in unvisited:
            unvisited.remove(id(thing))
            if isinstance(thing, dict):
                thing.update({key: nudge(each) for key, each in thing.items()})
            for name, value in _state(thing).items():
                object.__setattr__(thing, name, nudge(value))
        return thing

    return nudge(copied)


def changes(step: Step) -> str:
    """The numbers of the learner's that the step changed."""
    before, after, found = _state(step.before), _state(step.after), []
    for name, old in before.items():
        pair = [np.asarray(each) for each in (old, after.get(name)) if isinstance(each, int | float | np.ndarray)]
        if len(pair) == 2 and not np.array_equal(pair[0], pair[1]):
            found.append(f"{name} {name_point('from', pair[0])} {name_point('to', pair[1])}")
    return f"the step that fails takes {', '.join(found[:4])}" if found else "it fails in one step"
