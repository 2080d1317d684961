import math
from typing import TYPE_CHECKING, ClassVar

import attrs

from ..comparators import ComparatorClass, Domain, Finite, Simplex
from ..comparators.linear import is_linear
from ..errors import InputError
from ..forms import is_exactly
from ._listed import LISTED
from ._paths import Paths
from ._switches import most_by_switches
from .base import Limit, Regret, Worst

if TYPE_CHECKING:
    from ..rules import Game, Transcript


@attrs.frozen
class Dynamic(Regret):
    """Against a comparator that changes from round to round. The bound may depend on how far it moves, `path(u)`."""

    terms: ClassVar[tuple[str, ...]] = ("path(u)",)

    def check(self, game: "Game") -> None:
        if game.against is None and not game.domain.is_bounded:
            raise InputError("dynamic regret needs a bounded class of comparators, such as against=ball")
        _require_paths(game, game.comparators)

    def comparators(self, game: "Game") -> ComparatorClass:
        """A learner that plays a distribution is compared with paths of distributions."""
        mixes = game.linear and game.domain == Simplex() and game.comparators == Finite()
        return Simplex() if mixes else game.comparators

    def worst(self, moves: "Transcript", limit: Limit) -> Worst:
        _require_paths(moves.game, limit.against)
        return most_by_switches(moves, limit) if is_exactly(limit.against, *LISTED) else Paths(moves, limit).worst()


def _require_paths(game: "Game", against: ComparatorClass) -> None:
    bounded = isinstance(against, Domain) and math.isfinite(against.extent()[1]) and is_linear(against)
    if not (is_exactly(against, *LISTED) or (bounded and game.convex_loss)):
        raise InputError(
            "dynamic regret needs finitely many comparators, or else a convex loss and a bounded convex set of "
            "vectors, such as against=ball"
        )
