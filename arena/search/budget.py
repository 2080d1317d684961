"""How much the search may still do. With no limit on the seconds, nothing here depends on the clock."""

import math
import time

from ..errors import InputError, Stop
from ..rules.parameters import whole
from ..runs import Progress

SECONDS = 30.0
MAX_EXAMPLES = 10**9
END, MOST_SPARED = 0.94, 2 / 3  # shares of the seconds


class Spent(Stop):
    """Ends a stage of the search. The engine would blame an `Exception` on a player, and Hypothesis would shrink it."""


class Budget:
    def __init__(self, seconds: float | None, examples: int | None, progress: Progress | None = None) -> None:
        is_number = isinstance(seconds, int | float) and not isinstance(seconds, bool)
        if seconds is not None and not (is_number and 0 < seconds < math.inf):
            raise InputError(f"seconds must be a finite number above 0, not {seconds!r}")
        self.examples = math.inf if examples is None else whole(examples, "examples", 1, MAX_EXAMPLES)
        self.seconds: float = seconds or (SECONDS if examples is None else math.inf)
        self.began, self.games, self.progress = time.monotonic(), 0, progress
        self.whole: Budget | None = None
        self.spared = 0.0  # of the seconds, for playing the worst games again in the end

    def part(self, share: float) -> "Budget":
        """A budget of its own, for this share of what is left."""
        part = Budget(None, None)
        part.seconds, part.whole = max(self.seconds - self.elapsed, 1e-3) * share, self
        part.examples = max((self.examples - self.games) * share, 1)
        return part

    @property
    def is_counted(self) -> bool:
        return self.examples < math.inf

    @property
    def end(self) -> float:
        """The share at which play ends."""
        return END if self.seconds < math.inf else 1.0

    @property
    def is_short_of_time(self) -> bool:
        """Whether a few more full games would eat into the seconds that are spared."""
        return self.seconds - self.elapsed < 2 * self.spared

    def spare(self, seconds: float) -> None:
        self.spared = min(max(self.spared, seconds), MOST_SPARED * self.seconds)

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self.began

    @property
    def used(self) -> float:
        """The share that has gone."""
        return max(self.games / self.examples, self.elapsed / (self.seconds - self.spared))

    def deadline(self, share: float) -> float:
        return self.began + share * (self.seconds - self.spared)

    def spend(self, games: int) -> None:
        self.games += games
        if self.whole:
            self.whole.spend(games)
        if self.progress:
            total = math.ceil(self.examples if self.is_counted else self.seconds)
            self.progress(min(int(self.used * total), total), total)
