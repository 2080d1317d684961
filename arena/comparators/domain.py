"""A closed convex set of vectors: a domain to play on, a set of outcomes, and a class of comparators."""

import math
from typing import ClassVar

import attrs
import numpy as np

from ..errors import InputError
from ..forms import is_own
from ..kernels import Array
from .base import Best
from .conic_form import ConicForm
from .game_like import GameLike
from .linear import LinearClass
from .rounding import certified
from .solvers.bracket import minimise
from .solvers.cuts import Objective
from .solvers.local import search_locally

SLACK = 1e-9  # how far outside its domain rounding may leave a point


@attrs.frozen(slots=False)
class Domain(LinearClass):
    """A subclass gives `project`, `lowest`, `extent` and `reach`, and gets an oracle. To be played on, `contains` too.

    Every point and direction has the shape (d,). The game sets d, so that one `Ball` serves in any dimension.
    """

    has_exact_corners: ClassVar[bool] = False  # whether `lowest` is free of rounding

    defined_by = ("contains", "project", "lowest")
    closed_forms = (*LinearClass.closed_forms, "centre", "conic_form", "diameter", "spread", "has_exact_corners")

    def check(self, game: GameLike) -> None:
        super().check(game)
        if is_own(self, "lowest") and self.is_bounded:
            ones = np.ones(self.size(game))
            if (shape := np.shape(self.lowest(ones))) != ones.shape:
                name = f"{type(self).__name__}.lowest"
                raise InputError(f"{name} must return the lowest point, of the shape {ones.shape}, and not {shape}")

    def conic_form(self, size: int) -> ConicForm | None:
        """The set as a conic solver takes it, if there is such a form."""
        return None

    def contains(self, point: Array) -> bool:
        raise NotImplementedError(f"{type(self).__name__} has no contains(point)")

    def project(self, point: Array, out: Array) -> None:
        """Sets `out`, which may be `point`, to the nearest point of the set."""
        raise NotImplementedError(f"{type(self).__name__} has no project(point, out)")

    def centre(self, d: int) -> Array:
        point = np.zeros(d)
        self.project(point, point)
        return point

    def extent(self) -> tuple[float, float]:
        """The range of one coordinate."""
        raise NotImplementedError(f"{type(self).__name__} has no extent()")

    def reach(self, start: Array) -> float:
        """The Euclidean distance from `start` to the farthest point."""
        raise NotImplementedError(f"{type(self).__name__} has no reach(start)")

    def diameter(self, d: int) -> float:
        """A bound on the Euclidean distance between two points."""
        return 2 * self.reach(self.centre(d))

    def spread(self, d: int, least: float, most: float) -> float:
        """A bound on ⟨g, u - v⟩ between members, for g with entries in [least, most]."""
        low, high = self.extent()
        return d * (high - low) * max(-least, most)

    def projects_exactly(self, d: int) -> bool:
        """A test on random points z. If p is the nearest to z, then no member lies beyond p in the direction z - p."""
        if not is_own(self):
            return True
        rng, width = np.random.default_rng(0), min(float(np.ptp(self.extent())), 1e100)
        for z in self.centre(d) + width * rng.normal(size=(20, d)) * 10 ** rng.uniform(-1, 1, (20, 1)):
            self.project(z.copy(), p := np.empty(d))
            if (z - p) @ (self.lowest(p - z) - p) > 1e-7 * width * (width + np.linalg.norm(z - p)):
                return False
        return True

    def best(self, game: GameLike, x: Array, y: Array, threshold: float | None = None) -> Best:
        if not len(y):
            point, lower = self.centre(self.size(game)), 0.0
        elif game.convex_loss and not is_own(self, "predictions", "member"):
            point, lower = self.search(game, x, y, threshold)
        else:
            point, lower = search_locally(Objective.of(self, game, x, y), self), -math.inf
        return certified(self.member(game, point, x, y), lower)

    def search(self, game: GameLike, x: Array, y: Array, threshold: float | None) -> tuple[Array, float]:
        """A member, and a lower bound on every member's loss."""
        return minimise(Objective.of(self, game, x, y), self, threshold)
