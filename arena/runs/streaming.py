"""A learner on a live stream, and the file that carries it to a later day or release."""

import copy
import json
import math
import os
import struct
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from ..data import read_text
from ..data.cells import is_missing
from ..engine import LiveLearner, Stream, enter, stream
from ..engine.players import Party, Started
from ..errors import CannotPlay, InputError, Role, suggestion
from ..files import replacing
from ..kernels import Array
from ..rules import Game, Learner
from ..rules.parameters import MAX_MAGNITUDE
from ..specs import build, describe
from .forecasting import weights_among
from .playing import as_seed, label
from .sizing import OpenGame
from .storage import rebuilt
from .tuning import uses_range

FORMAT, VERSION = "regret-arena live learner", 1
MAX_HISTORY = 2**24  # numbers; past this a stream goes on, but can't be saved
PREDICT, UPDATE = 0, 1

Names = tuple[str, ...] | None


@attrs.define
class _Record:
    """All that it takes to make the learner again. Its inner state would not outlast a change to its code."""

    learner: Learner
    name: str
    seed: int
    unstated: list[str]  # of d, low and high: those that the stream may settle
    experts: Names
    calls: list[bytes] | None = attrs.Factory(list)  # each is PREDICT or UPDATE, t or 0, x, and the prediction or y
    seen: Any = False  # which experts have been awake in an update


class StreamingLearner(LiveLearner):
    """A live learner that takes experts by name, and remembers its calls so that it can be saved."""

    def __init__(self, game: Game, record: _Record, is_sized: bool = True) -> None:
        """Unless the game `is_sized`, its d is only a default. A learner that refuses it waits for the first x."""
        rng, name = stream(record.seed, Stream.LEARNER), f"the learner {record.name}"
        try:
            started = enter(record.learner, name, game, rng)
        except InputError as refusal:
            if is_sized or isinstance(refusal, CannotPlay) or not _is_of_the_size(refusal, record.learner, name, game):
                raise
            started = Started(Learner(), Party(Role.LEARNER, name), rng)
        super().__init__(game, started, late=game.delay > 0)
        self._record = record

    @property
    def experts(self) -> Names:
        """The experts' names, in the order of `weights`, once they are known."""
        return self._record.experts

    @property
    def weights(self) -> Array | None:
        shown, seen = super().weights, self._record.seen
        if shown is None or not self.game.advice or np.all(seen) or not np.any(seen) or self._has_predicted:
            return shown
        return weights_among(super().fork(), seen)

    def predict(self, x: Any = ()) -> Any:
        """The prediction for x: numbers in order, or a dict or a pandas Series of them by name."""
        numbers, names = self._accepted(x)
        try:
            prediction = super().predict(numbers)
        except InputError:
            if not self._widens("x", numbers):
                raise
            return self.predict(x)
        self._note(PREDICT, 0, numbers, prediction, names)
        return prediction

    def update(self, x: Any, y: Any, t: int | None = None) -> None:
        """Learns from one round. Under a delay, that is round t, or else the oldest with this x that still waits."""
        (numbers, names), y = self._accepted(x), _numbers(y)
        try:
            super().update(numbers, y, t)
        except InputError:
            if not (self._widens("x", numbers) or self._widens("y", y)):
                raise
            self.update(x, y, t)
            return
        self._note(UPDATE, t or 0, numbers, y, names)
        if self.game.sleeping:
            self._record.seen = self._record.seen | np.isfinite(numbers)

    def fork(self) -> "StreamingLearner":
        twin = object.__new__(type(self))
        vars(twin).update(vars(super().fork()))
        twin._record = attrs.evolve(self._record, calls=copy.copy(self._record.calls))
        return twin

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the game, the learner's spec and every call so far, as JSON that `arena.resume` reads."""
        record = self._record
        saved = {"format": FORMAT, "version": VERSION, "game": describe(self.game), "rounds": self.game.rounds}
        saved |= {"learner": describe(record.learner), "seed": record.seed, "unstated": record.unstated}
        calls = [[None if math.isnan(value) else value for value in call.tolist()] for call in self._calls("save")]
        with replacing(path) as draft:
            draft.write_text(json.dumps(saved | {"experts": record.experts, "calls": calls}) + "\n", encoding="utf-8")

    def _accepted(self, x: Any) -> tuple[Any, Names]:
        """x as numbers in the experts' order, and their names. The first x settles d, unless the game states it."""
        record, names = self._record, self._record.experts
        if type(x) is not np.ndarray and _is_by_name(x := _as_dict(x, names), names):
            if names is None and record.calls != [] and isinstance(x, Mapping):
                raise InputError("earlier rounds gave x without names: give it in order, or start with experts=[...]")
            names = names or tuple(map(str, x.keys()))
            x = _in_order(x, names, self.game.sleeping)
        x = _numbers(x)
        if record.calls == [] and self.game.x_size and "d" in record.unstated and np.size(x):
            is_waiting = type(self._steps.learner.player) is Learner
            if is_waiting or np.size(x) != self.game.d:
                self._restart(d=np.size(x))
        return x, names

    def _widens(self, what: str, values: Any) -> bool:
        """Widens a range that the user didn't state until it holds the values, if the learner makes no use of it."""
        game, ends = self.game, [end for end in ("low", "high") if end in self._record.unstated]
        if not ends or not isinstance(values, np.ndarray) or (what == "x" and not game.advice):
            return False
        outside = values[(values < game.low) * ("low" in ends) | (values > game.high) * ("high" in ends)]
        if not outside.size or np.abs(outside).max() > MAX_MAGNITUDE:
            return False
        if uses_range(game, self._record.learner):
            raise InputError(
                f"{what} is {outside[0]}, which is outside the range [{game.low}, {game.high}]. The learner "
                f"{self._record.name} is tuned by the range, so state it, as in {game.name}(low=..., high=...)"
            ) from None
        reach = min(16 * max(np.abs(outside).max(), game.B), MAX_MAGNITUDE)  # with room, so that this is seldom needed
        self._restart(**{end: float(reach if end == "high" else -reach) for end in ends})
        return True

    def _restart(self, **changes: Any) -> None:
        twin = StreamingLearner(build("game", self.game, **changes), attrs.evolve(self._record, calls=[], seen=False))
        twin._repeat(self._calls("widen the range"))
        vars(self).update(vars(twin))

    def _repeat(self, calls: Sequence[Array]) -> float:
        """Makes the calls again. Returns the largest change in a prediction."""
        change, size = 0.0, self.game.x_size
        for call in calls:
            x, last = call[2 : 2 + size], call[2 + size :]
            if call[0] == PREDICT:
                change = max(change, np.abs(self.predict(x) - last).max())
            else:
                self.update(x, last, int(call[1]) or None)
        return change

    def _note(self, kind: int, t: int, x: Array, last: Any, names: Names) -> None:
        """Remembers a call that was accepted."""
        self._record.experts = names
        if (calls := self._record.calls) is not None:
            calls.append(
                struct.pack("dd", kind, t) + np.asarray(x, float).tobytes() + np.asarray(last, float).tobytes()
            )
            if len(calls) * len(calls[-1]) > 8 * MAX_HISTORY:
                self._record.calls = None

    def _calls(self, purpose: str) -> list[Array]:
        if self._record.calls is None:
            raise InputError(f"can't {purpose}: the learner's history is past the limit of {MAX_HISTORY:,} numbers")
        return [np.frombuffer(call) for call in self._record.calls]

    def __getstate__(self) -> Any:
        return super().__getstate__(), self._record

    def __setstate__(self, state: Any) -> None:
        super().__setstate__(state[0])
        self._record = state[1]


def _is_of_the_size(refusal: InputError, learner: Learner, name: str, game: Game) -> bool:
    """Whether the learner answers otherwise in a game with another d."""
    try:
        enter(learner, name, build("game", game, d=game.d + 1), stream(0, Stream.LEARNER))
    except InputError as other:
        return str(other) != str(refusal)
    return True


def _as_dict(x: Any, names: Names) -> Any:
    """A row from `itertuples` or a database is a sequence too, so it counts as named only if it has a known name."""
    if not names or not isinstance(x, Sequence):
        return x
    fields = x.keys() if hasattr(x, "keys") else getattr(x, "_fields", ())
    return x if set(names).isdisjoint(fields) else dict(zip(fields, x, strict=True))


def _is_by_name(x: Any, names: Names) -> bool:
    """The labels of a pandas Series may only number its rows, which shows when none of them is a known name."""
    if hasattr(x, "iloc") and x.ndim == 1:
        is_text = x.index.inferred_type == "string"
        return is_text or (x.index.is_unique if names is None else not set(names).isdisjoint(map(str, x.index)))
    return isinstance(x, Mapping)


def _in_order(x: Any, names: Sequence[str], may_sleep: bool) -> list[Any]:
    given = {str(name): value for name, value in x.items()}
    if len(given) < len(x):
        raise InputError("x names an expert twice")
    for unknown in (name for name in given if name not in names):
        advice = "An expert that joins later must be listed in live(..., experts=[...])."
        raise InputError(f"there is no expert {unknown!r}. {suggestion(unknown, names)} {advice}")
    for absent in (name for name in names if name not in given and not may_sleep):
        raise InputError(f"x lacks {absent!r}. For experts that may be missing, give the game sleeping=True")
    return [given.get(name) for name in names]


def _numbers(values: Any) -> Any:
    """An array in which None and pandas' NA are NaN. What is no numbers is left as it is, for the referee to refuse."""
    try:
        array = (
            np.ma.filled(values.astype(float), np.nan) if isinstance(values, np.ma.MaskedArray) else np.asarray(values)
        )
        if array.dtype == object and not any(isinstance(each, str) for each in array.flat):
            return np.vectorize(lambda each: np.nan if is_missing(str(each)) else each, [float])(array)
    except (TypeError, ValueError):
        return values
    return array.astype(float, copy=False) if array.dtype.kind in "biuf" else values


def live(
    game: Game | str, learner: Learner | type[Learner] | str, *, seed: int = 0, experts: Sequence[str] | None = None
) -> StreamingLearner:
    """Starts a learner for use on a stream. The game gives the horizon to tune for, and the range if it needs one.

    Forecasts come in order or by name. The names are those in `experts`, or else those of the first round. If the
    game has a `delay`, each prediction waits for its `update`, and those may come in any order.

    >>> learner = live("experts", "mlpoly")
    >>> learner.predict({"north": 200.0, "south": 400.0})
    300.0
    >>> learner.update({"south": 400.0, "north": 200.0}, 250.0)
    """
    free = OpenGame(game).unstated if isinstance(game, str) else []
    names = None if experts is None else tuple(map(str, experts))
    rules: Game = build("game", game, d=len(names)) if names and "d" in free else build("game", game)
    if names is not None and not rules.x_size:
        raise InputError(f"experts names the forecasts in x, and {rules.name} has none: leave it out")
    if names is not None and not len(set(names)) == len(names) == rules.x_size:
        raise InputError(f"experts must have a different name for each of the game's d experts, not {list(names)}")
    if rules.draws and not rules.feedback.shows_outcome:
        raise InputError(f"under {rules.feedback} feedback the arena draws the arm, so choice can't be played live")
    free = [name for name in free if rules.forecasting and not (names and name == "d")]
    record = _Record(build("learner", learner), label(learner), as_seed(seed), free, names)
    return StreamingLearner(rules, record, is_sized="d" not in free)


def resume(
    path: str | os.PathLike[str],
    *,
    learner: Learner | type[Learner] | str | None = None,
    game: Game | str | None = None,
) -> StreamingLearner:
    """The live learner that `save` wrote. A file runs no code, so name a `learner` or a `game` that is your own."""
    text = read_text(path)
    try:
        saved = json.loads(text)
        if saved["format"] != FORMAT:
            raise ValueError
        if saved["version"] > VERSION:
            raise InputError(f"it has format {saved['version']}, and this release reads up to {VERSION}: upgrade")
        rules = rebuilt("game", saved["game"], game, rounds=saved["rounds"])
        player = rebuilt("learner", saved["learner"], learner)
        names = None if saved["experts"] is None else tuple(map(str, saved["experts"]))
        record = _Record(player, label(player), as_seed(saved["seed"]), [], names)
        resumed = StreamingLearner(rules, record, is_sized=bool(saved["calls"]) or "d" not in saved["unstated"])
        change = resumed._repeat([np.array(call, float) for call in saved["calls"]])
        resumed._record.unstated = list(saved["unstated"])
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (ValueError, KeyError, TypeError, IndexError, OverflowError, RecursionError):
        raise InputError(f"{path} is not a saved live learner, or is damaged") from None
    if change > 1e-9 * rules.B:
        problem = f"{label(player)} no longer makes the predictions in {path}: they differ by up to {change:.3g}"
        warnings.warn(f"{problem}. It has learnt the same rounds again, as it is now.", stacklevel=2)
    return resumed
