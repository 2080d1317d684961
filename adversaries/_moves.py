"""A finite set of moves, and what a learner does after each of them."""

import itertools
import math
from collections.abc import Iterator
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from arena.comparators import ComparatorClass, Finite, LinearClass
from arena.errors import CannotPlay
from arena.forms import is_exactly
from arena.kernels import Array, Indices
from arena.rules import Fork, Game
from arena.spaces import Points, Space

MAX_MOVES = 256  # in one round


class TooLarge(CannotPlay):
    def __init__(self, limit: int) -> None:
        super().__init__(
            f"it would pass its limit of {limit:,} tries: play fewer rounds or a smaller d, or raise limit"
        )


class Branch(NamedTuple):
    """One round: the number of its move, and what the learner did in it."""

    move: int
    prediction: Any
    weights: Array | None
    loss: float


class Moves:
    """Each context of a grid, followed by each outcome. Move k is `x[k]` and `y[k]`."""

    def __init__(self, game: Game, levels: int) -> None:
        self.game = game
        self.contexts, outcomes = _grid(game.context_space, levels), _grid(game.outcome_space, levels)
        if (count := len(self.contexts) * len(outcomes)) > MAX_MOVES:
            raise CannotPlay(f"a round has {count:,} moves, and its limit is {MAX_MOVES}: play a smaller d")
        self.outcomes = game.as_moves(outcomes)
        self.x = self.contexts.repeat(len(outcomes), axis=0)
        self.y = np.concatenate([self.outcomes] * len(self.contexts))

    def __len__(self) -> int:
        return len(self.y)

    def __str__(self) -> str:
        """It completes "the games in which ..."."""
        game = self.game
        if game.outcome_space.is_box and (not game.x_size or game.context_space == game.outcome_space or game.advice):
            values = ", ".join(f"{value:g}" for value in np.unique(self.outcomes))
            awake = ", and no expert sleeps" if game.sleeping else ""
            return f"every entry of {'x and y' if game.x_size else 'y'} is in {{{values}}}{awake}"
        x, y = (", ".join(map(str, rows.round(6).tolist())) for rows in (self.contexts, self.outcomes))
        return f"x is in {{{x}}} and y is in {{{y}}}" if game.x_size else f"y is in {{{y}}}"

    def totals(self, against: ComparatorClass) -> Array | None:
        """A row for each move, if a sum of such rows gives every comparator's loss."""
        if self.game.linear and isinstance(against, LinearClass):
            return self.y
        rows = against.losses(self.game, self.x, self.y) if isinstance(against, Finite) else None
        return rows if rows is not None and np.isfinite(rows).all() else None

    def branches(self, learner: Fork, given: Any, is_last: bool) -> Iterator[tuple[Branch, Fork]]:
        """For each move, the round and the learner after it. This uses up `learner`.

        `given` is its prediction, if it has made one already. After the last round it isn't updated.
        """
        numbers = itertools.count()
        for x, asked in zip(self.contexts, _copies(learner, len(self.contexts)), strict=True):
            prediction = asked.predict(x) if given is None else given
            losses, weights = self.game.losses(prediction, self.outcomes).tolist(), asked.weights
            children = itertools.repeat(asked) if is_last else _copies(asked, len(losses))
            randomised = asked.randomised
            for y, loss, child in zip(self.outcomes, losses, children, strict=False):
                if not is_last:
                    child.update(x, y)
                if randomised or child.randomised:
                    raise CannotPlay("the learner randomises, and no fixed play is the worst for such a learner")
                yield Branch(next(numbers), prediction, weights, loss), child

    def predictions(self, learner: Fork, given: Any, moves: Indices) -> Iterator[Any]:
        """The learner's, in each round of one play."""
        for x, y in zip(self.x[moves], self.y[moves], strict=True):
            yield learner.predict(x) if given is None else given
            learner.update(x, y)
            given = None


def in_units(rows: Array) -> tuple[Any, int]:
    """The rows as Python's whole numbers, whose sums are exact, and how many of those make 1."""
    unit = max(value.as_integer_ratio()[1] for value in rows.ravel().tolist())
    return np.array([[int(Fraction(value) * unit) for value in row] for row in rows.tolist()], object), unit


def _grid(space: Space, levels: int) -> Array:
    if is_exactly(space, Points):
        return space.domain.array
    if space.size * math.log2(levels) > math.log2(MAX_MOVES):
        raise CannotPlay(f"a round has {levels}^{space.size} moves, and its limit is {MAX_MOVES}: play a smaller d")
    if not np.isfinite(space.extent()).all():
        raise CannotPlay("it needs moves in a bounded range")
    corners = np.array(list(itertools.product(np.linspace(*space.extent(), levels), repeat=space.size)))
    return corners if space.is_box else np.unique(space.nearest(corners), axis=0)


def _copies(learner: Fork, count: int) -> Iterator[Fork]:
    """The last copy is the learner itself, which saves a fork."""
    for _ in range(count - 1):
        yield learner.fork()
    yield learner
