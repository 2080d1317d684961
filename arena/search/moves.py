"""A sequence of the adversary's moves, as one array with a row for each round. It knows a game by its spaces alone."""

import functools
import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..engine import Script, Scripted
from ..kernels import Array, compiled
from ..rules import Adversary, Game, Transcript, View
from ..specs.regions import FAR
from .replies import Replies, Reply, replies_in

Integers = NDArray[np.int64]


class Band(NamedTuple):
    """Some neighbouring columns, and the range of their values."""

    columns: slice
    low: float
    high: float
    positions: bool = False  # the values are places, at which only nearness counts
    forecasts: bool = False  # they are advice, which does most harm near an end

    @property
    def ends(self) -> tuple[float, float]:
        return self.low, self.high

    def at(self, signs: Array) -> Array:
        """The values that lie in the range as these do in [-1, 1]."""
        return (self.low * (1 - signs) + self.high * (1 + signs)) / 2

    def some(self, start: int, stop: int) -> "Band":
        return self._replace(columns=slice(self.columns.start + start, self.columns.start + stop))

    @property
    def size(self) -> int:
        return int(self.columns.stop - self.columns.start)

    @property
    def zero(self) -> float:
        return min(max(0.0, self.low), self.high)


class Columns:
    """A row holds x, y, which experts are `awake`, and the `delay`, as far as the game has them.

    It may also adapt to the learner: y then goes the share `reply` of the way to the outcome on which the learner's
    prediction has the most regret against the action `reference`.
    """

    def __init__(self, game: Game) -> None:
        self.game, self.width = game, 0
        self.x = self._add(game.x_size, *(game.context_space.extent() if game.x_size else (0, 1)))
        self.x = self.x._replace(positions=game.has_features, forecasts=game.advice)
        self.y = self._add(game.y_size, *game.outcome_space.extent())
        self.awake = self._add(game.x_size if game.sleeping else 0, 0, 1)
        self.delay = self._add(game.delay > 0 and game.delay_by == "adversary", 0, game.delay)
        self.reply = self._add(1, 0, 1)
        low, high = game.action_space.extent()
        self.reference = self._add(game.action_space.size, *((low, high) if high - low < math.inf else self.y.ends))
        bands = {"x": self.x, "y": self.y, "awake": self.awake, "delay": self.delay}
        self.bands = {name: band for name, band in bands.items() if band.size}
        self.parts = [*self.bands.values()]
        every = (*self.parts, self.reply, self.reference)
        self._low, self._high = np.repeat([part.ends for part in every], [part.size for part in every], axis=0).T.copy()
        self.centre = game.action_space.centre + game.zero_prediction  # of the actions

    def __reduce__(self) -> tuple[type, tuple[Game]]:
        return Columns, (self.game,)

    def _add(self, size: int, low: float, high: float) -> Band:
        self.width += size
        return Band(slice(self.width - size, self.width), *np.nan_to_num([low, high], neginf=-FAR, posinf=FAR).tolist())

    def blank(self, rounds: int) -> Array:
        row = self._high.copy()
        row[self.reply.columns], row[self.reference.columns] = 0, self.centre
        return np.repeat(row[None], rounds, axis=0)

    def joined(self, tables: Mapping[str, Array]) -> Array:
        """The legal moves nearest to these, which are given by the names of their `bands`."""
        moves = self.blank(self.game.rounds)
        for name, cells in tables.items():
            moves[:, self.bands[name].columns] = cells
        return self.legal(moves)

    def noise(self, rng: np.random.Generator) -> Array:
        return self.joined({k: rng.uniform(*b.ends, (self.game.rounds, b.size)) for k, b in self.bands.items()})

    def of(self, transcript: Transcript) -> Array:
        """The moves that were played."""
        moves, asleep = self.blank(len(transcript)), np.isnan(transcript.x)
        moves[:, self.x.columns] = np.where(asleep, self.x.high, transcript.x)
        moves[:, self.y.columns] = transcript.y.reshape(len(moves), -1)
        moves[:, self.awake.columns] = ~asleep[:, : self.awake.size]
        moves[:, self.delay.columns] = transcript.delays[:, None]
        return moves

    def adopted(self, moves: Array, other: "Columns") -> Array:
        """Another game's moves, with their coordinates spread over this one's and their values over its ranges."""
        adopted = self.blank(len(moves))
        for name in ("x", "y", "awake", "delay", "reply", "reference"):
            new, old = getattr(self, name), getattr(other, name)
            if new.size and old.size:
                cells = moves[:, old.columns][:, np.linspace(0, old.size - 1, new.size).round().astype(int)]
                adopted[:, new.columns] = cells if new.ends == old.ends else np.interp(cells, old.ends, new.ends)
        return self.legal(adopted)

    def legal(self, moves: Array) -> Array:
        """Changes each move into the nearest legal one."""
        np.minimum(np.maximum(moves, self._low, out=moves), self._high, out=moves)
        for part, space in ((self.x, self.game.context_space), (self.y, self.game.outcome_space)):
            if part.size and not space.is_box:
                _, first, places = np.unique(labels(moves[:, part.columns]), return_index=True, return_inverse=True)
                moves[:, part.columns] = space.nearest(moves[first, part.columns])[places]
        if self.awake.size or self.delay.size:
            whole = slice(self.awake.columns.start, self.delay.columns.stop)
            moves[:, whole] = moves[:, whole].round()
        if self.awake.size:
            moves[~moves[:, self.awake.columns].any(axis=1), self.awake.columns.start] = 1
        return moves

    def script(self, moves: Array) -> tuple[Array, Array, Integers]:
        """A copy of x, y and the delays, as a `Script` takes them."""
        x = moves[:, self.x.columns].copy()
        if self.awake.size:
            x[moves[:, self.awake.columns] == 0] = math.nan
        delays = moves[:, self.delay.columns.start] if self.delay.size else np.full(len(moves), self.game.delay)
        return x, moves[:, self.y.columns].copy(), delays.astype(int)

    def adapts(self, moves: Array) -> bool:
        return bool(np.count_nonzero(moves[:, self.reply.columns.start]))

    def adversary(self, moves: Array) -> Adversary:
        return Replying(self, moves) if self.adapts(moves) else Script(*self.script(moves))

    def replies(self, moves: Array) -> Reply:
        """What gives y in the rounds that adapt."""
        return self._replies(*(moves[:, part.columns] for part in (self.reference, self.reply, self.y)))

    @functools.cached_property
    def _replies(self) -> Replies:
        return replies_in(self.game)


@compiled
class Replying(Scripted):
    """Plays a sequence in which some rounds adapt to the learner."""

    def __init__(self, columns: Columns, moves: Array) -> None:
        self.columns, self.moves = columns, moves

    def start(self, game: Game, rng: np.random.Generator) -> None:
        self.load(game, *self.columns.script(self.moves))
        self.reply = self.columns.replies(self.moves)

    def outcome(self, view: View) -> Any:
        return self.reply.against(view.t - 1, view.prediction)


def labels(rows: Array) -> NDArray[np.uint64]:
    """A whole number for each row, which equal rows share. It is a hash of their bits."""
    bits = (rows + 0.0).view(np.uint64)
    bits ^= bits >> np.uint64(31)
    return bits @ _multipliers(rows.shape[1])


@functools.cache
def _multipliers(count: int) -> NDArray[np.uint64]:
    return np.random.default_rng(0).integers(2**63, size=count, dtype=np.uint64) * np.uint64(2) + np.uint64(1)


def run_starts(names: NDArray[np.uint64]) -> Integers:
    """The first round of each run of equal labels."""
    return np.flatnonzero(np.append(True, names[1:] != names[:-1]))
