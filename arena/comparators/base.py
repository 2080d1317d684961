"""What every class of comparators gives: its best member in hindsight, with a certificate."""

from typing import TYPE_CHECKING, ClassVar

import attrs
import numpy as np

from ..errors import CannotPlay, InputError
from ..forms import Part
from ..kernels import Array
from .game_like import GameLike
from .nets.net import Net

if TYPE_CHECKING:
    from .linear import LinearClass


@attrs.frozen(eq=False)
class Comparator:
    """One member of a class, on the rounds of one game."""

    name: str
    predictions: Array  # a number, or a point, for each round
    losses: Array
    point: Array | None = None  # its weights or coefficients, if it has any
    penalty: float = 0.0  # what the bound adds for this member

    @property
    def loss(self) -> float:
        return float(self.losses.sum())

    def copy(self) -> "Comparator":
        """For a user's function, which may work in place."""
        point = None if self.point is None else self.point.copy()
        return attrs.evolve(self, predictions=self.predictions.copy(), losses=self.losses.copy(), point=point)


@attrs.frozen(eq=False)
class Best:
    """The least loss plus penalty in a class is at least `lower`, rounding included, and at most this member's."""

    member: Comparator
    lower: float

    @property
    def upper(self) -> float:
        return self.member.loss + self.member.penalty


class ComparatorClass(Part):
    """A set of strategies to measure regret against. A subclass gives `best`.

    Rounds come as in a transcript. `x` has the shape (T, x_size). `y` and a member's predictions have the shape (T,)
    when forecasting, and otherwise a row for each round.

    The attributes tell the auditor what it may assume. By default that is nothing.
    """

    is_listed: ClassVar[bool] = False  # it has `size` members, and gives `member(game, k, x, y)` and `losses`
    is_bounded: ClassVar[bool] = True  # false if its vectors may be of any size
    is_penalised: ClassVar[bool] = False  # a member adds its `own_penalty` to the bound
    mixes_experts: ClassVar[bool] = False  # in each round a member is an expert, or a convex combination of them
    on_simplices: ClassVar[bool] = False  # each part of a vector, as `split` cuts it, is a distribution
    tries_each_member: ClassVar[bool] = False  # so its oracle needs no convexity of the loss
    is_clipped: ClassVar[bool] = False  # every prediction lies in the outcomes' range

    closed_forms: ClassVar[tuple[str, ...]] = (
        "net",
        "cell_net",
        "mixes_experts",
        "on_simplices",
        "tries_each_member",
        "is_clipped",
    )

    @property
    def vector_class(self) -> "LinearClass | None":
        """If each member has a `point`, the class of vectors that holds those points."""
        return None

    def own_penalty(self, point: Array) -> float:
        return 0.0

    def split(self, vectors: Array) -> list[Array]:
        """The parts of each vector that are chosen apart from each other."""
        return [vectors]

    def check(self, game: GameLike) -> None:
        """Raises `InputError` if this class makes no sense in the game."""

    def best(self, game: GameLike, x: Array, y: Array, threshold: float | None = None) -> Best:
        """The best member found, and a lower bound that doesn't rest on a solver's word.

        A `threshold` is the loss at which a verdict turns: it is worth more work to get it out of the interval.
        """
        raise NotImplementedError(f"{type(self).__name__} has no best(game, x, y, threshold)")

    def sample(self, game: GameLike, x: Array, rng: np.random.Generator) -> Array:
        """The predictions of a random member in the rounds x."""
        raise NotImplementedError(f"{type(self).__name__} has no sample(game, x, rng)")

    def net(self, game: GameLike, radius: float) -> Net:
        """Finitely many functions that come within `radius` of every member. It must be quick: it builds nothing."""
        raise CannotPlay(f"the class {type(self).__name__} has no net(game, radius)")

    def cell_net(self, game: GameLike, radius: float) -> Net:
        """A net that may have `cells`, and so be far smaller."""
        return self.net(game, radius)


def above_zero(_: object, field: "attrs.Attribute[float]", value: float) -> None:
    if not 1e-100 <= value <= 1e100:
        raise InputError(f"{field.name} must lie between 1e-100 and 1e100, not {value}")


def check_family(game: GameLike, family: object) -> None:
    if family is not None and not game.has_features:
        raise InputError("a family of functions needs the regression game")


def check_unit_cube(game: GameLike, functions: str) -> None:
    if not game.has_features or not 0 <= game.x_range[0] <= game.x_range[1] <= 1:
        raise InputError(f"{functions} need the regression game, or another with x in [0, 1]^d")


def as_count(value: object) -> int:
    if isinstance(value, bool) or not isinstance(value, int | float | np.integer) or value % 1 or int(value) < 1:
        raise InputError(f"the number of experts or blocks must be whole and at least 1, not {value!r}")
    return int(value)


def name_point(kind: str, point: Array) -> str:
    return f"{kind} {_in_short(point)}"


def _in_short(values: Array) -> str:
    if not np.ndim(values):
        return f"{values + 0.0:.5g}"
    if len(values) > 12:
        return f"[{', '.join([*map(_in_short, values[:3]), '...', *map(_in_short, values[-3:])])}]"
    return f"[{', '.join(map(_in_short, values))}]"
