"""A net stands for a class by finitely many functions. Its size is known before it is built."""

import math
from collections.abc import Callable

import attrs
import numpy as np

from ...errors import CannotPlay, InputError
from ...kernels import Array, Indices, compiled, put
from ..families import Family

MAX_NUMBERS = 2**26  # that one net, or one learner's tree, may hold: 512 MiB
COUNTLESS = 10**300  # counts stop here, so that they still convert to floats
ROUNDING = 1e-9  # so that a ceiling isn't raised by the last bit of a root


@attrs.frozen(eq=False)
class Net:
    """At most `size` functions, one of which is within `radius` of any member of the class at every x.

    `build` lists them, and holds `width` numbers for each. With `cells` above 1, [0, 1]^d is cut into that many
    parts along each axis, and the function that is near a member may differ from one cell to the next.
    """

    size: int
    radius: float
    build: Callable[[], Family]
    width: int = attrs.field(default=1, kw_only=True)
    cells: int = attrs.field(default=1, kw_only=True)

    def __attrs_post_init__(self) -> None:
        if not (self.size >= 1 and 0 <= self.radius < math.inf and callable(self.build)):
            raise InputError("a Net takes a size of at least 1, a finite radius, and a function that gives a Family")

    def family(self) -> Family:
        """Builds the net, unless it won't fit in memory."""
        must_fit(f"a net of {figure(self.size)} functions", self.size * self.width, "use a larger radius")
        family = self.build()
        if not isinstance(family, Family) or not 1 <= family.size <= self.size:
            raise InputError(f"a net of size {self.size} must build a Family of at most that many functions")
        return family


def round_up(size: float) -> int:
    """The ceiling, from 1 to COUNTLESS."""
    return COUNTLESS if size >= COUNTLESS else max(1, math.ceil(size - ROUNDING))


def power(base: int, exponent: int) -> int:
    """base ** exponent, up to COUNTLESS."""
    return COUNTLESS if exponent * math.log10(base) >= 300 else int(base**exponent)


def figure(count: int) -> str:
    return f"{count:,}" if count < 10**12 else f"{count:.2g}" if count < COUNTLESS else f"over {COUNTLESS:.0e}"


def must_fit(what: str, numbers: int, advice: str) -> None:
    if numbers > MAX_NUMBERS:
        limit = f"the limit is {MAX_NUMBERS:,} (512 MiB of memory)"
        raise CannotPlay(f"{what} would hold {figure(numbers)} numbers, and {limit}; {advice}")


def branch(counts: Indices) -> tuple[Indices, Indices]:
    """For a list that grows by giving item i `counts[i]` children: each child's parent, and its rank among them."""
    parents = np.repeat(np.arange(counts.size), counts)
    return parents, np.arange(parents.size) - (np.cumsum(counts) - counts)[parents]


@compiled
class Coordinates(Family):
    """The entries of x, which lie in [low, high]."""

    def __init__(self, d: int, low: float, high: float) -> None:
        self.d, self.low, self.high = d, low, high

    @property
    def size(self) -> int:
        return self.d

    def advise(self, x: Array, out: Array) -> None:
        put(out, x)

    def stays_within(self, low: float, high: float) -> bool:
        return low <= self.low and self.high <= high
