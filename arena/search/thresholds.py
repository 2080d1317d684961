"""The value of C at which a claim starts to stand. C may be anywhere in it, so nothing is assumed of its form."""

import functools
import itertools
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

Stands = Callable[[float], bool]

POSITIVE = tuple(10.0**k for k in (-300, -64, -16, -4, -2, -1, -0.3, 0, 0.3, 1, 2, 4, 16, 64, 300))
SIGNED = (*(-each for each in reversed(POSITIVE)), 0.0, *POSITIVE)


class Threshold(NamedTuple):
    """The least C that stands, or the `greatest`. It is inf if none does, and -inf if all do."""

    constant: float
    greatest: bool = False

    def loosened(self, factor: float) -> float:
        """A value on the side that stands, which is this many times larger or smaller."""
        return self.constant * factor if (self.constant < 0) == self.greatest else self.constant / factor

    def has_another_side(self, stands: Stands) -> bool:
        """Whether positive values stand again past the refuted ones, as they do in 1/C + C*T."""
        past = (c for c in POSITIVE if (c > self.constant if self.greatest else c < self.constant))
        return math.isfinite(self.constant) and any(map(stands, past))


def threshold(stands: Stands, digits: int) -> Threshold:
    """A constant is taken to be positive if the claim changes there, since C² also has a threshold below 0."""
    stands = functools.cache(stands)
    for rungs in (POSITIVE, SIGNED):
        edges = [(a, b) for a, b in itertools.pairwise(rungs) if stands(a) != stands(b)]
        if edges:
            low, high = edges[-1] if stands(rungs[-1]) else edges[0]
            if stands(high):
                return Threshold(bisected(stands, high, low, digits)[0])
            return Threshold(bisected(stands, low, high, digits)[0], greatest=True)
    return Threshold(-math.inf if stands(0.0) else math.inf)


def bisected(stands: Stands, standing: float, refuted: float, digits: int) -> tuple[float, float]:
    """Brings two of one sign together. It halves the number of floats between them, which is as quick at any scale."""
    sign = math.copysign(1.0, standing or refuted)
    good, bad = np.abs([standing, refuted]).view(np.int64).tolist()
    while abs(good - bad) > 2**52 / 10**digits:
        middle = (good + bad) // 2
        value = sign * float(np.int64(middle).view(float))
        if stands(value):
            good, standing = middle, value
        else:
            bad, refuted = middle, value
    return standing, refuted
