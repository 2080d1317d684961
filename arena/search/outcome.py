"""What a search came to."""

import os

import attrs

from ..auditor import Verdict
from ..display import Displayed
from ..files import spare_inputs
from ..runs import Result
from .attacks import Strategy
from .exports import save


@attrs.frozen(eq=False)
class Stress(Displayed):
    """The `worst` game found and, if a bound broke or the learner failed, the `smallest` in which it did.

    A verdict of `holds` is about the games played. It is not a proof.
    """

    _view = "searches:stress_view"

    worst: Result
    smallest: Result | None
    games: int
    seconds: float
    seed: int
    strategy: tuple[str, ...] = ()  # the worst game's moves in words
    notes: tuple[str, ...] = ()
    pattern: tuple[str, ...] = ()  # the smallest game's
    closeness: float | None = None  # how near any game came to breaking a bound, which it does past 1
    improving: bool = False  # whether that rose by more than 1% in the last third of the search
    traced_games: int = 0  # played on the traced step, and not counted in `games`
    _instance: Strategy | None = attrs.field(default=None, repr=False)  # of a family, that played the evidence

    @property
    def verdict(self) -> Verdict | None:
        """The worst game's. It is None if the learner failed."""
        return self.worst.verdict

    @property
    def tightness(self) -> float | None:
        return self.worst.tightness

    @property
    def evidence(self) -> Result:
        """The game to keep: the smallest if there is one, or else the worst."""
        return self.smallest or self.worst

    @property
    def results(self) -> list[Result]:
        """The worst game, and the smallest if that is another."""
        return [self.worst] if self.smallest in (None, self.worst) else [self.worst, self.evidence]

    def __str__(self) -> str:
        return self._as_text(self._view)

    def to_json(self) -> dict[str, object]:
        """The record that `--json` prints: the worst game's, with the smallest's in it."""
        smallest = self.smallest and self.smallest.to_json()
        search = {"games": self.games, "seed": self.seed, "strategy": list(self.strategy), "notes": list(self.notes)}
        search |= {"pattern": list(self.pattern), "closeness": self.closeness, "improving": self.improving}
        search["traced_games"] = self.traced_games
        return self.worst.to_json() | {"smallest": smallest, "search": search}

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the evidence: .npz for `audit` and `replay`, .csv, .py for a test suite, or .tex for a paper."""
        spare_inputs(path, self._inputs)
        save(self.evidence, path)
