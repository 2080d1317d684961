"""A user's own mirror map, and its Bregman divergence as a penalty."""

import math
from collections.abc import Iterator
from typing import Any

import attrs
import numpy as np

from ...errors import CannotPlay
from ...forms import is_exactly
from ...kernels import Array, norm
from ..classes.domains import Ball, Simplex
from ..classes.free import Free
from ..domain import Domain
from .standard import Penalty, rounding_in

_NUDGE = 1e-200  # keeps a point off the boundary, where a gradient such as the entropy's is infinite
_MOST_CORNERS = 20_000


class MirrorMap:
    """A function ψ that is `strength`-strongly convex on the domain, in the ℓp `norm`.

    A subclass gives `value`, `gradient` and `inverse`, on NumPy arrays.
    """

    norm: float = 2.0
    strength: float = 1.0

    def value(self, point: Array) -> float:
        raise NotImplementedError(f"{type(self).__name__} has no value(point)")

    def gradient(self, point: Array) -> Array:
        raise NotImplementedError(f"{type(self).__name__} has no gradient(point)")

    def inverse(self, theta: Array) -> Array:
        """The point whose gradient is theta."""
        raise NotImplementedError(f"{type(self).__name__} has no inverse(theta)")

    def project(self, theta: Array, domain: Domain) -> Array:
        """The gradient at the point of the domain that has the least ψ(u) - ⟨theta, u⟩.

        On the simplex, this one is right if ψ is a sum over the coordinates, or a squared p-norm.
        """
        if is_exactly(domain, Free):
            return theta
        if not is_exactly(domain, Simplex):
            raise CannotPlay(f"off the simplex and the free domain, {type(self).__name__} needs project(theta, domain)")
        from scipy.optimize import brentq

        weights = 0.0, 1 / theta.size, math.nextafter(1, 0)  # the gradient may be infinite at 1
        floor, even, full = (np.array(self.gradient(np.full(theta.size, each))) for each in weights)
        theta = theta - theta.max()

        def surplus(level: float) -> float:
            return float(np.sum(self.inverse(np.fmax(theta - level, floor))) - 1)

        least, most = float(np.max(theta - full)), float(np.max(theta - even))
        if surplus(least) <= 0 or surplus(most) >= 0:  # the root is at an end, or the map is wrong
            level = min(least, most, key=lambda end: abs(surplus(end)))
        else:
            level = brentq(surplus, least, most, xtol=1e-16 * (most - least), maxiter=500)
        return np.asarray(np.fmax(theta - level, floor))

    def radius(self, start: Array, domain: Domain) -> float:
        """A bound on the divergence from `start` to any point of the domain. This one tries the corners."""
        return max((divergence(self, corner, start) for corner in _corners(domain, start.size)), default=math.inf)


def _corners(domain: Domain, d: int) -> Iterator[Array]:
    is_diamond = isinstance(domain, Ball) and domain.norm == 1
    if is_exactly(domain, Ball if is_diamond else Simplex) and d <= _MOST_CORNERS:
        for sign in (-1.0, 1.0) if is_diamond else (-1.0,):
            yield from (domain.lowest(sign * (np.arange(d) == k)) for k in range(d))


def divergence(mirror: MirrorMap, point: Array, start: Array) -> float:
    """Infinite where ψ isn't a number."""
    gap = float(mirror.value(point) - mirror.value(start) - mirror.gradient(start) @ (point - start))
    return math.inf if math.isnan(gap) else gap


def dual_exponent(p: float) -> float:
    return math.inf if p == 1 else 1.0 if p == math.inf else p / (p - 1)


def gradient_is_right(mirror: MirrorMap, start: Array, domain: Domain) -> bool:
    """Whether `gradient` agrees with finite differences of `value`, at some points inside the domain."""
    rng, step = np.random.default_rng(0), 1e-5
    for _ in range(8):
        ends = rng.normal(size=(2, start.size))
        if not isinstance(domain, Free):
            ends = np.array([domain.lowest(end) for end in ends])
        point, direction = (2 * start + ends[0] + ends[1]) / 4, (ends[0] - start) / 4
        before, after = (float(mirror.value(point + side * step * direction)) for side in (-1, 1))
        terms = mirror.gradient(point) * direction
        allowed = 1e-4 * np.abs(terms).sum() + 1e-9 * (abs(before) + abs(after))
        if not abs((after - before) / (2 * step) - terms.sum()) <= allowed:
            return False
    return True


@attrs.frozen(eq=False)
class Bregman(Penalty):
    """A mirror map's divergence from `start`, over `eta`.

    Its lower bounds rest on `value` and `gradient` (and on the free domain `strength`), never on `inverse` or
    `project`: those only propose a point, and what that point may fall short by is taken off.
    """

    eta: float
    mirror: MirrorMap
    start: Array

    @np.errstate(all="ignore")
    def value(self, point: Array, domain: Domain) -> float:
        if np.array_equal(point, self.start):
            return 0.0
        size = abs(self.mirror.value(self.start)) + np.abs(self.mirror.gradient(self.start) * self.start).sum()
        return float(divergence(self.mirror, point, self.start) + rounding_in(size, point.size)) / self.eta

    def _proposal(self, direction: Array, domain: Domain) -> Array:
        theta = self.mirror.project(self.mirror.gradient(self.start) - self.eta * direction, domain)
        point = np.array(self.mirror.inverse(theta), float)
        if not np.isfinite(point).all():
            return self.start
        if not domain.contains(point):
            domain.project(point, point)
        return point if isinstance(domain, Free) else point + _NUDGE * (self.start - point)

    def _objective(self, point: Array, direction: Array, domain: Domain) -> float:
        return float(direction @ point) + self.value(point, domain)

    def _slope(self, point: Array, direction: Array) -> Array:
        here = np.array(self.mirror.gradient(point))  # it may reuse a buffer
        return np.asarray(direction + (here - self.mirror.gradient(self.start)) / self.eta)

    def _shortfall(self, point: Array, direction: Array, domain: Domain) -> float:
        """How far the objective can fall below its value here, by convexity (the Frank-Wolfe gap) or strength."""
        slope = self._slope(point, direction)
        if isinstance(domain, Free):
            gap = self.eta * norm(slope, dual_exponent(float(self.mirror.norm))) ** 2 / (2 * self.mirror.strength)
        else:
            gap = float(slope @ (point - domain.lowest(slope)))
        return gap if np.isfinite(slope).all() else math.inf

    @np.errstate(all="ignore")
    def least(self, totals: Array, domain: Domain) -> Array:
        points = ((self._proposal(row, domain), row, domain) for row in totals)
        least = np.array([self._objective(*each) - self._shortfall(*each) for each in points])
        # The start pays nothing, however much the divergence is rounded up elsewhere.
        return np.minimum(least, totals @ self.start) if domain.contains(self.start) else least

    @np.errstate(all="ignore")
    def minimiser(self, direction: Array, domain: Domain) -> Array:
        """The map's own proposal, improved by projected gradient steps in case the map is wrong."""
        point, step = self._proposal(direction, domain), self.eta
        best = self._objective(point, direction, domain)
        for _ in range(200):
            trial: Any = np.nan_to_num(point - step * self._slope(point, direction))
            domain.project(trial, trial)
            if (found := self._objective(trial, direction, domain)) < best:
                point, best, step = trial, found, 1.5 * step
            elif (step := step / 4) < 1e-9 * self.eta:
                break
        return self.start if direction @ self.start < best and domain.contains(self.start) else point
