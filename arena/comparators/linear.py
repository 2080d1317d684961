"""Classes whose members are vectors.

When forecasting, the vector u predicts middle + ⟨u, features⟩. Advice is measured from the middle of the range, so
that nothing depends on where the range lies.
"""

from typing import ClassVar, TypeGuard

import attrs
import numpy as np

from ..forms import is_own
from ..kernels import Array
from .base import Comparator, ComparatorClass, check_family, name_point
from .families import Family
from .game_like import GameLike


@attrs.frozen(slots=False)
class LinearClass(ComparatorClass):
    """A set of vectors with features: x itself, or the values of a `family` of functions of x."""

    family: Family | None = attrs.field(default=None, kw_only=True)

    closed_forms: ClassVar[tuple[str, ...]] = (*ComparatorClass.closed_forms, "least")

    def check(self, game: GameLike) -> None:
        check_family(game, self.family)

    @property
    def vector_class(self) -> "LinearClass":
        return self

    def size(self, game: GameLike) -> int:
        return game.dimension if self.family is None else self.family.size

    def features(self, game: GameLike, x: Array) -> Array:
        if self.family is not None:
            return self.family.tabulate(x) - game.middle
        return x - game.middle if game.advice and game.middle else x

    def predictions(self, game: GameLike, point: Array, x: Array) -> Array:
        """Of one point, or of a path with a point for each round."""
        return game.predicted_by(point, self.features(game, x))

    def member(self, game: GameLike, point: Array, x: Array, y: Array) -> Comparator:
        predictions = self.predictions(game, point, x)
        return Comparator(self.name(point), predictions, game.losses(predictions, y), point)

    def name(self, point: Array) -> str:
        return name_point("the point", point)

    def least(self, totals: Array) -> Array:
        """The least ⟨row, u⟩ over the class, for each row."""
        return np.array([row @ self.lowest(row) for row in totals])

    def lowest(self, direction: Array) -> Array:
        """A member with the least ⟨direction, u⟩."""
        raise NotImplementedError(f"{type(self).__name__} has no lowest(direction)")

    def sample(self, game: GameLike, x: Array, rng: np.random.Generator) -> Array:
        corners = [self.lowest(direction) for direction in rng.normal(size=(2, self.size(game)))]
        return self.predictions(game, corners[0] + rng.random() * (corners[1] - corners[0]), x)


def is_linear(against: object) -> TypeGuard[LinearClass]:
    """Whether its members predict as this module says, so that their losses follow from the game's gradients."""
    return isinstance(against, LinearClass) and not is_own(against, "features", "predictions", "member")


def corner_forecasts(vectors: LinearClass, game: GameLike, x: Array) -> Array:
    """What each corner of the simplex predicts."""
    return vectors.family.tabulate(x) if vectors.family is not None else x if game.advice else game.middle + x
