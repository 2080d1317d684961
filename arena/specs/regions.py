"""Where a parameter may lie, as `between` in a spec says, or the `range` or the `space` in its field's metadata."""

import functools
import inspect
import math
from collections.abc import Mapping
from typing import Any

import attrs
import numpy as np

from ..errors import InputError
from ..kernels import Array
from ..rules import Game
from ..spaces import Box, Rows, Space
from .describing import name_of
from .failures import blaming
from .signatures import alternatives, field_of, parameters

FAR = 1000.0  # stands for the end of a range that has none
MAX_NUMBERS = 2 * 10**7
FAR_APART = 20  # positive ends that differ by this factor make the scale logarithmic


@attrs.frozen
class Between:
    """The values are whole if both ends are."""

    low: float
    high: float

    def __attrs_post_init__(self) -> None:
        ends = (self.low, self.high)
        if not all(isinstance(end, int | float) and abs(end) < 1e300 for end in ends) or self.low > self.high:
            raise InputError(f"between takes two finite numbers, the smaller first, not {self.low} and {self.high}")

    @property
    def whole(self) -> bool:
        return isinstance(self.low, int) and isinstance(self.high, int)

    def at(self, place: float, digits: int = 6) -> float:
        """The value at a place from 0 to 1 along the range."""
        if not 0 < place < 1:
            value = self.low if place <= 0 else self.high
        elif self.low > 0 and self.high >= FAR_APART * self.low:
            value = math.exp(math.log(self.low) * (1 - place) + math.log(self.high) * place)
        else:
            value = self.low * (1 - place) + self.high * place
        if self.whole:
            return type(self.low)(min(max(round(value), self.low), self.high))
        return float(min(max(float(f"{value:.{digits}g}") if 0 < place < 1 else value, self.low), self.high))


@attrs.frozen(eq=False)
class Region:
    """The values of this `shape` whose every row lies in a `space`. A number is one row of size 1."""

    shape: tuple[int, ...]
    space: Space
    between: Between | None = None  # a number's range, which may be of whole numbers

    @property
    def rows(self) -> int:
        return int(np.prod(self.shape)) // self.space.size

    @property
    def ends(self) -> tuple[float, float]:
        low, high = np.nan_to_num(self.space.extent(), neginf=-FAR, posinf=FAR).tolist()
        return low, high

    def sample(self, rng: np.random.Generator) -> Array:
        if self.between:
            return np.array([[self.between.at(rng.random())]], float)
        return self.nearest(rng.uniform(*self.ends, (self.rows, self.space.size)))

    def nearest(self, rows: Array) -> Array:
        """The legal rows nearest to these. Those of another horizon are cut short, or repeated."""
        rows = np.resize(rows, (self.rows, self.space.size))
        return self.space.nearest(rows.round() if self.between and self.between.whole else rows) + 0.0

    def value(self, rows: Array) -> Array | float:
        """The argument that these rows stand for."""
        kind = type(self.between.low) if self.between else float
        return rows.reshape(self.shape).copy() if self.shape else kind(rows.item())

    def contains(self, value: object) -> bool:
        try:
            rows = np.array(value, float)
        except (TypeError, ValueError):
            return False
        if rows.shape != self.shape:
            return False
        if self.space.is_box:
            return bool((self.space.nearest(rows) == rows).all())
        return all(map(self.space.contains, rows.reshape(self.rows, -1)))


@functools.cache
def searchable(cls: type) -> Mapping[str, tuple[inspect.Parameter, Mapping[str, Any]]]:
    """The parameters that have a range or a space, each with its metadata."""
    stated = {each.name: (each, getattr(field_of(cls, each.name), "metadata", {})) for each in parameters(cls)}
    return {name: pair for name, pair in stated.items() if pair[1].keys() & {"range", "space"}}


def number_kind(parameter: inspect.Parameter, held: object) -> type | None:
    kinds = [type(held)] if parameter.annotation is Any else alternatives(parameter.annotation)
    return next((kind for kind in (float, int, bool) if kind in kinds), None)


def range_of(cls: type, name: str, kind: type) -> Between:
    try:
        return Between(*map(kind, searchable(cls)[name][1]["range"]))
    except (TypeError, ValueError, OverflowError):
        raise InputError(
            f"the range of {name_of(cls)}'s {name} must be two finite numbers, the smaller first"
        ) from None


def region_of(cls: type, name: str, game: Game) -> Region:
    parameter, metadata = searchable(cls)[name]
    kind, place = number_kind(parameter, parameter.default), f"the space of {name_of(cls)}'s {name}"
    if "space" not in metadata:
        between = range_of(cls, name, kind or float)
        return Region((), Box(1, float(between.low), float(between.high)), between)
    with blaming(f"{place} can't be made", cls.__module__.partition(".")[0]):
        space = metadata["space"](game) if callable(metadata["space"]) else metadata["space"]
    shape, space = ((space.count,), space.space) if isinstance(space, Rows) else ((), space)
    if not (isinstance(space, Space) and space.size):
        raise InputError(f"{place} must be a space such as Box(game.d, 0, 1), or Rows(game.rounds, Ball(game.d))")
    if (numbers := space.size * int(np.prod(shape))) > MAX_NUMBERS:
        raise InputError(f"{place} has {numbers:,} numbers, and the limit is {MAX_NUMBERS:,}")
    if not shape and space.is_box and space.size % game.rounds == 0 and space.size > 1:  # it may be a row a round
        return Region((space.size,), Box(space.size // game.rounds, *space.extent()))
    return Region(() if kind and numbers == 1 else (*shape, space.size), space)
