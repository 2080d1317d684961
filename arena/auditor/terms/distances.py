"""Terms that depend on the point u alone, and are convex in it."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from ...comparators import ComparatorClass, Domain, Entropy, Free, Penalty, Product, Simplex, Sparse, SquaredNorm
from ...comparators.linear import is_linear
from ...comparators.penalties.standard import divergence_terms
from ...errors import InputError
from ...forms import is_exactly
from ...kernels import Array, row_norms
from ...rules import Game
from .base import Origin, Reading, Source, Term

if TYPE_CHECKING:
    from ..recheck import ExactReading


class Distance(Term):
    def at(self, points: Array, origin: Origin) -> Array:
        """Of one point, or of each row."""
        raise NotImplementedError

    def read(self, reading: Reading) -> Array:
        assert reading.member.point is not None
        return self.at(reading.member.point, reading.origin)

    def at_vertices(self, size: int, origin: Origin) -> Array:
        """Of each single expert."""
        return np.array([self.at(1.0 * (np.arange(size) == k), origin) for k in range(size)])

    def check(self, against: ComparatorClass) -> None:
        """Raises `InputError` if it makes no sense for the members of this class."""

    def tangent(self, point: Array, origin: Origin) -> tuple[Array, Array]:
        """A point at or near this one, and the gradient there."""
        raise NotImplementedError

    def farthest(self, origin: Origin) -> float:
        """A bound on it over the class."""
        return math.inf

    def has_frontier(self, against: ComparatorClass, game: Game) -> bool:
        """Whether the member that is lowest in a direction is known, at each of its levels."""
        return False

    def is_penalty(self, power: float, against: ComparatorClass, game: Game, has_start: bool) -> bool:
        """Whether a multiple of this power of it is a `Penalty`, for which the worst u has a closed form."""
        return False

    def as_penalty(self, factor: float, origin: Origin) -> Penalty:
        raise NotImplementedError


class Norm(Distance):
    """‖u - start‖_q."""

    @np.errstate(all="ignore")
    def at(self, points: Array, origin: Origin) -> Array:
        return row_norms(np.atleast_2d(points - origin.start), self.q).reshape(points.shape[:-1])[()]

    def exactly(self, reading: "ExactReading") -> object:
        return reading.norms((reading.point - reading.numbers(reading.origin.start))[None], self.q)[0]

    def check(self, against: ComparatorClass) -> None:
        if against.vector_class is None or against.is_penalised or (against.is_listed and not against.mixes_experts):
            raise InputError(f"{self.name} needs comparators that are vectors, as with against=free")

    def tangent(self, point: Array, origin: Origin) -> tuple[Array, Array]:
        gaps = point - origin.start
        if self.q == math.inf:
            return point, np.sign(gaps) * (np.arange(gaps.size) == np.abs(gaps).argmax())
        return point, np.sign(gaps) * (np.abs(gaps) / (self.at(point, origin) or 1.0)) ** (self.q - 1)

    def farthest(self, origin: Origin) -> float:
        assert isinstance(origin.against, Domain)
        return float(origin.against.reach(origin.start) * origin.start.size ** max(1 / self.q - 0.5, 0.0))

    def has_frontier(self, against: ComparatorClass, game: Game) -> bool:
        if not (is_linear(against) and isinstance(against, Domain)):
            return False
        if not against.is_bounded:
            return is_exactly(against, Free)
        return self.q == 2 and against.projects_exactly(against.size(game))

    def is_penalty(self, power: float, against: ComparatorClass, game: Game, has_start: bool) -> bool:
        # Unless q = 2, `SquaredNorm` is the square of a distance only from the origin.
        return power == 2 and (self.q == 2 or (1 < self.q < 2 and not has_start)) and self.has_frontier(against, game)

    def as_penalty(self, factor: float, origin: Origin) -> Penalty:
        return SquaredNorm(0.5 / factor, self.q, origin.start if origin.start.any() else None)


class Divergence(Distance):
    """KL(u ‖ prior). On a product of simplices, their sum."""

    def at(self, points: Array, origin: Origin) -> Array:
        return np.asarray(divergence_terms(points, origin.prior).sum(axis=-1))[()]

    def exactly(self, reading: "ExactReading") -> object:
        return _divergences(reading, reading.origin.prior).sum()

    def range(self, game: Game, parameters: Mapping[str, object]) -> tuple[float, float]:
        return 0, math.log(game.dimension) if game.draws and parameters.get("prior") is None else math.inf

    def check(self, against: ComparatorClass) -> None:
        if not (against.on_simplices or isinstance(against, Simplex | Product | Sparse)):
            raise InputError(f"{self.name} needs comparators that are experts or mixes of them")

    def tangent(self, point: Array, origin: Origin) -> tuple[Array, Array]:
        point = np.maximum(point, 1e-9 * origin.prior)
        return point, np.log(point / origin.prior)

    @np.errstate(divide="ignore")
    def farthest(self, origin: Origin) -> float:
        return float(-np.log([part.min() for part in origin.against.split(origin.prior)]).sum())

    def has_frontier(self, against: ComparatorClass, game: Game) -> bool:
        return is_exactly(against, Simplex, Product)

    def is_penalty(self, power: float, against: ComparatorClass, game: Game, has_start: bool) -> bool:
        return power == 1 and self.has_frontier(against, game)

    def as_penalty(self, factor: float, origin: Origin) -> Penalty:
        return Entropy(1 / factor, origin.prior if origin.prior.min() < origin.prior.max() else None)


class Penalised(Distance):
    """A guarantee's `penalty`, which is added to its formula."""

    def __init__(self, penalty: Penalty) -> None:
        super().__init__("penalty(u)", None, Source.MOVES, lambda game, q: (0, math.inf), is_signed=False)
        self.penalty, self.fixed_by = penalty, "totals"

    def at(self, points: Array, origin: Origin) -> Array:
        assert isinstance(domain := origin.against.vector_class, Domain)
        return np.asarray(self.penalty.value(points, domain), float)[()]

    def at_vertices(self, size: int, origin: Origin) -> Array:
        return self.penalty.at_vertices(size)

    def exactly(self, reading: "ExactReading") -> object:
        penalty, point = self.penalty, reading.point
        if is_exactly(penalty, SquaredNorm) and (penalty.p == 2 or penalty.start is None):
            gaps = point - reading.numbers(np.array(penalty.start or [0.0]))
            return reading.norms(gaps[None], penalty.p)[0] ** 2 / (2 * reading.mp.mpf(penalty.eta))
        if is_exactly(penalty, Entropy):
            return (_divergences(reading, np.array(penalty.prior or np.ones(point.size))) / np.array(penalty.eta)).sum()
        return float(self.read(reading))

    def is_penalty(self, power: float, against: ComparatorClass, game: Game, has_start: bool) -> bool:
        return not against.is_listed

    def as_penalty(self, factor: float, origin: Origin) -> Penalty:
        return self.penalty


def _divergences(reading: "ExactReading", prior: Array) -> Array:
    """One for each simplex."""
    mp, split = reading.mp, reading.origin.against.split
    sums = [
        mp.fsum(u * mp.log(u * sum(ps) / p) if p else mp.inf for u, p in zip(us, ps, strict=True) if u > 0)
        for us, ps in zip(split(reading.point), split(reading.numbers(prior)), strict=True)
    ]
    return np.array(sums, object)
