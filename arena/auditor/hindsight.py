"""The ledger of a whole game, which can also ask the oracles."""

import math

from ..comparators import Best, ComparatorClass
from ..errors import InputError, PlayerError
from ..rules import Transcript
from .ledger import Ledger


class Hindsight(Ledger):
    """Its one `block` and the oracles' answers have the shift, and its `moves` don't."""

    def __init__(self, moves: Transcript, shift: float = 0.0, drawn: bool = False) -> None:
        super().__init__(moves.game, shift, drawn)
        self.advance(moves)
        self.moves, self.x = self.unshifted.block, moves.filled_x
        self._answers: dict[tuple[object, int], Best] = {}

    def protect(self) -> None:
        """Makes the moves read-only, before a user's code sees them."""
        self.moves.protected()
        self.block.protected()

    def floor(self, best: Best) -> float:
        """A lower bound on the least loss, which is -inf if the oracle has none."""
        floor = 0.0 if self.game.loss.never_negative else -math.inf
        return min(best.lower if best.lower > floor else floor, best.upper)

    def best(self, against: ComparatorClass, t: int, threshold: float | None = None) -> Best:
        """The best member on the first t rounds. The oracle is asked again only with a threshold, to try harder."""
        key = (against if against.__hash__ else id(against), t)  # type: ignore[truthy-function]
        if key not in self._answers or threshold is not None:
            try:
                best = against.best(self.game, self.x[:t], self.block.y[:t], threshold)
            except InputError:
                raise
            except BaseException as error:
                raise PlayerError.of(f"the class {type(against).__name__}", "to find its best member", error) from None
            old = self._answers.get(key, best)
            self._answers[key] = Best(min(best, old, key=lambda each: each.upper).member, max(best.lower, old.lower))
        return self._answers[key]
