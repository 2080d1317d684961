"""Classes whose members can be listed: the experts, or a game's finitely many actions."""

import math

import numpy as np

from ..comparators import Finite
from ..comparators.classes.polytope import Vertices
from ..kernels import Array, Indices
from .base import Transcript

LISTED = (Finite, Vertices)


class Listed:
    """`regrets` has a row for each round, and a column for each member."""

    def __init__(self, against: Finite | Vertices, moves: Transcript) -> None:
        self.against, self.moves = against, moves
        self.regrets = moves.losses[:, None] - against.losses(moves.game, moves.filled_x, moves.y)

    def name(self, k: int) -> str:
        return self.against.name(k)

    def predictions(self, path: Indices) -> Array:
        """Of following the member path[t] in each of the first rounds."""
        if isinstance(self.against, Vertices):
            return np.asarray(self.against.hull.array[path])
        return self.against.follow(self.moves.game, self.moves.filled_x[: len(path)], path)

    def distances(self, first: Indices, second: Indices) -> Array:
        """An expert is a vertex of the simplex."""
        if isinstance(self.against, Finite):
            return np.asarray(math.sqrt(2) * (first != second))
        return np.asarray(np.linalg.norm(self.against.hull.array[first] - self.against.hull.array[second], axis=-1))

    def switches(self) -> tuple[float, float]:
        """The shortest and the longest step between two members."""
        count = 2 if isinstance(self.against, Finite) else max(self.regrets.shape[1], 1)
        steps = self.distances(*np.triu_indices(count, 1))
        return (float(steps.min()), float(steps.max())) if steps.size else (0.0, 0.0)
