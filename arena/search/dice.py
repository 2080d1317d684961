"""Random choices and sizes. The standard library draws one number ten times as fast as NumPy."""

import math
import random
from typing import Any

import numpy as np

# The periods and window sizes that people write into their learners.
ROUND_NUMBERS = (2, 3, 4, 5, 8, 10, 10, 16, 20, 25, 30, 32, 40, 50, 50, 64, 100, 100, 128, 200, 250, 256, 500)
DECADES = (0.5, 1, 1, 1.5, 1.5, 2, 2, 2, 3, 6, 12, 16, 60)  # that a scale may span


class Dice(random.Random):
    def pick(self, *choices: Any) -> Any:
        return choices[int(self.random() * len(choices))]

    def below(self, count: int) -> int:
        return int(self.random() * count)

    def length(self, most: int) -> int:
        """From 1 to `most`, on a logarithmic scale."""
        return min(int((most + 1) ** self.random()), max(most, 1))

    def period(self, most: int) -> int:
        if self.random() < 0.35 and (usual := self.pick(*ROUND_NUMBERS, math.isqrt(most) + 1)) <= most:
            return int(usual)
        return max(self.length(most), 2)

    def scale(self) -> float:
        """A factor of at most 1, now and then by many orders of magnitude."""
        return float(10 ** -(self.random() * self.pick(*DECADES)))

    def arrays(self) -> np.random.Generator:
        return np.random.default_rng(self.getrandbits(64))
