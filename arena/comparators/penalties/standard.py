"""The part of a bound that depends on the comparator u.

Such a bound is checked for all u at once, by finding the least of ⟨Σg, u⟩ + penalty(u): a Fenchel conjugate.
"""

import functools
import itertools
import math
from typing import Any, NamedTuple

import attrs
import numpy as np

from ...errors import InputError
from ...forms import Part, is_exactly, is_own
from ...kernels import Array, kernel, norm, power_map, row_norms, soft_minima, softmin
from ...kernels.jit import is_compiled
from ..classes.domains import Product, Simplex
from ..classes.free import Free
from ..domain import Domain
from ..rounding import EPS
from .projections import lower_to_simplex


class Penalty(Part):
    """A subclass gives `value`, `minimiser` and, unless the minimiser is exact, `least`."""

    defined_by = ("value",)
    closed_forms = ("least", "least_roughly", "at_vertices")

    def value(self, point: Array, domain: Domain) -> float:
        raise NotImplementedError(f"{type(self).__name__} has no value(point, domain)")

    def minimiser(self, direction: Array, domain: Domain) -> Array:
        """A point of the domain that has, or nearly has, the least ⟨direction, u⟩ + value(u)."""
        raise NotImplementedError(f"{type(self).__name__} has no minimiser(direction, domain)")

    def least(self, totals: Array, domain: Domain) -> Array:
        """A lower bound on ⟨row, u⟩ + value(u) over the domain, for each row."""
        if not is_own(self, "minimiser"):  # it is exact for the parent's value alone
            return np.full(len(totals), -math.inf)
        points = [self.minimiser(row, domain) for row in totals]
        return np.array([row @ point + self.value(point, domain) for row, point in zip(totals, points, strict=True)])

    def least_roughly(self, totals: Array, domain: Domain) -> tuple[Array, float]:
        """The same, perhaps more quickly, and how far off that may leave it."""
        return self.least(totals, domain), 0.0

    def at_vertices(self, d: int) -> Array:
        """The penalty of each single expert."""
        return np.array([self.value((np.arange(d) == k).astype(float), Simplex()) for k in range(d)])


def _numbers(values: Any) -> Any:
    if np.ndim(values) == 0:
        return values.item() if isinstance(values, np.ndarray) else values
    return tuple(np.asarray(values, float).tolist())


class _Simplices(NamedTuple):
    places: list[slice]
    rates: Array  # for each coordinate
    head_start: Array  # ln(1 / prior) / rate
    centre: Array  # the prior as a member


@functools.lru_cache(maxsize=8)
@np.errstate(divide="ignore")
def _simplices(sizes: tuple[int, ...], eta: float | tuple[float, ...], prior: tuple[float, ...] | None) -> _Simplices:
    places = [slice(end - size, end) for size, end in zip(sizes, itertools.accumulate(sizes), strict=True)]
    weights = np.ones(sum(sizes)) if prior is None else np.array(prior)
    rates = np.repeat(np.full(len(sizes), eta, float), sizes)
    masses = np.repeat([weights[at].sum() for at in places], sizes)
    return _Simplices(places, rates, np.log(masses / weights) / rates, weights / masses)


@np.errstate(all="ignore")
def divergence_terms(points: Array, prior: Array) -> Array:
    """They sum to KL(point ‖ prior). None is negative, so the sum keeps its digits near the prior."""
    gaps = points - prior
    logs = np.where(np.abs(gaps) < prior / 2, np.log1p(gaps / prior), np.log(points) - np.log(prior))
    return np.asarray(np.maximum(np.where(points > 0, points * logs, 0.0) - gaps, 0.0))


def _exact_soft_minima(totals: Array, head_start: Array, rate: float, prior: Array) -> Array:
    """Near the prior the usual formula is a difference of terms of the size 1/rate, so this starts at the mean."""
    minima, means = soft_minima(totals, head_start, rate), totals @ prior
    near = means - minima < 1 / rate
    gains = np.expm1(np.minimum(rate * (means[near, None] - totals[near]), 700.0))
    minima[near] = means[near] - np.log1p(gains @ prior) / rate
    return minima


@attrs.frozen
class Entropy(Penalty):
    """KL(u ‖ prior) / eta, on the simplex. On a product of simplices, their sum, with one `eta` or one for each."""

    eta: float | tuple[float, ...] = attrs.field(converter=_numbers)
    prior: tuple[float, ...] | None = attrs.field(default=None, converter=_numbers)

    def _on(self, domain: Domain, d: int) -> _Simplices:
        if not is_exactly(domain, Simplex, Product):
            raise InputError("the entropy penalty needs the simplex or a product of simplices")
        return _simplices(domain.sizes if isinstance(domain, Product) else (d,), self.eta, self.prior)

    def value(self, point: Array, domain: Domain) -> float:
        _, rates, _, centre = self._on(domain, point.size)
        return float((divergence_terms(point, centre) / rates).sum())

    def minimiser(self, direction: Array, domain: Domain) -> Array:
        places, rates, head_start, centre = self._on(domain, direction.size)
        point = np.empty(direction.size)
        for at in places:
            softmin(direction[at] + head_start[at], rates[at.start], point[at])
        # At a tiny rate, a point that is off the prior by rounding alone would pay dearly.
        return np.where(np.abs(point - centre) <= 1e-13 * centre, centre, point)

    def least(self, totals: Array, domain: Domain) -> Array:
        places, rates, head_start, centre = self._on(domain, totals.shape[1])
        parts = ((np.ascontiguousarray(totals[:, at]), head_start[at], rates[at.start], centre[at]) for at in places)
        return np.asarray(sum(_exact_soft_minima(*part) for part in parts))

    def least_roughly(self, totals: Array, domain: Domain) -> tuple[Array, float]:
        places, rates, head_start, _ = self._on(domain, totals.shape[1])
        minima = (soft_minima(np.ascontiguousarray(totals[:, at]), head_start[at], rates[at.start]) for at in places)
        return functools.reduce(np.add, minima), sum(
            4 * EPS * math.log(8 * rates.size) / rates[at.start] for at in places
        )

    def at_vertices(self, d: int) -> Array:
        return self._on(Simplex(), d).head_start.copy()


def rounding_in(size: float, d: int) -> float:
    """A divergence is a difference of terms of about this size. A penalty includes what rounding can take from it."""
    return (d + 1000) * EPS * size


@kernel(boundscheck=False, seconds=lambda domain, rows: 2e-5 * len(rows))
def _project_rows(domain: Any, rows: Array) -> None:
    for t in range(len(rows)):
        domain.project(rows[t], rows[t])


def project_rows(domain: Domain, points: Array) -> Array:
    """Moves each row to its nearest point of the domain."""
    if is_compiled(domain) and domain.family is None:
        _project_rows(domain, points)
    else:
        for point in points:
            domain.project(point, point)
    return points


@kernel(boundscheck=False, seconds=lambda thetas, q: 2e-4 * len(thetas))
def _simplex_conjugates(thetas: Array, q: float) -> Array:
    """At least the most ⟨θ, u⟩ - ½‖u‖_p² on the simplex: by duality that is μ + ½‖(θ - μ)₊‖_q², whatever μ is."""
    conjugates, point = np.empty(len(thetas)), np.empty(thetas.shape[1])
    for t in range(len(thetas)):
        level, size = lower_to_simplex(thetas[t], q, point)
        conjugates[t] = level + size * size / 2
    return conjugates


@attrs.frozen
class SquaredNorm(Penalty):
    """The Bregman divergence of ½‖·‖_p² from `start`, over `eta`, for 1 < p ≤ 2.

    It is ‖u‖_p²/(2 eta) from the origin, and ‖u - start‖₂²/(2 eta) for p = 2. Any other p needs the free domain or
    the simplex.
    """

    eta: float
    p: float = 2.0
    start: tuple[float, ...] | None = attrs.field(default=None, converter=_numbers)

    @property
    def _q(self) -> float:
        return self.p / (self.p - 1)

    def _start(self, d: int) -> tuple[Array, Array, float]:
        """The start, its gradient, and the divergence at 0."""
        start, theta = np.zeros(d) if self.start is None else np.array(self.start), np.empty(d)
        square = (size := power_map(start, float(self.p), theta)) * size
        return start, theta, square / 2 + rounding_in(square, d)

    def _check(self, domain: Domain) -> None:
        if not is_exactly(domain, Free, Simplex):
            raise InputError("the squared p-norm penalty needs the free domain or the simplex, unless p = 2")

    def _nearest(self, totals: Array, domain: Domain) -> Array:
        return project_rows(domain, self._start(totals.shape[1])[0] - self.eta * totals)

    def value(self, point: Array, domain: Domain) -> float:
        start, theta, at_zero = self._start(point.size)
        if self.p == 2:
            return (size := norm(point - start, 2.0)) / (2 * self.eta) * size  # its square may not be a float
        size = norm(point, float(self.p))
        return float(size / (2 * self.eta) * size + (at_zero - theta @ point) / self.eta)

    def minimiser(self, direction: Array, domain: Domain) -> Array:
        if self.p == 2:
            return np.asarray(self._nearest(direction[None], domain)[0])
        self._check(domain)
        point, theta = np.empty(direction.size), self._start(direction.size)[1] - self.eta * direction
        (power_map if isinstance(domain, Free) else lower_to_simplex)(theta, self._q, point)
        return point

    def least(self, totals: Array, domain: Domain) -> Array:
        if is_exactly(domain, Free) and (self.start is None or self.p == 2):
            least = -((math.sqrt(self.eta / 2) * row_norms(totals, self._q)) ** 2)
            return least if self.start is None else least + totals @ np.array(self.start)
        start, theta, at_zero = self._start(totals.shape[1])
        if self.p == 2:
            points = self._nearest(totals, domain)
            steps = points - start
            return np.asarray((points * totals + steps / (2 * self.eta) * steps).sum(axis=1))
        self._check(domain)
        thetas = theta - self.eta * totals
        most = row_norms(thetas, self._q) ** 2 / 2 if isinstance(domain, Free) else _simplex_conjugates(thetas, self._q)
        return np.asarray((at_zero - most) / self.eta)


PENALTIES: dict[str, type[Penalty]] = {"entropy": Entropy, "squared_norm": SquaredNorm}
