"""Sets as Clarabel takes them. Nothing that it returns is trusted: callers repair its points and check its duals."""

from collections.abc import Sequence
from importlib.util import find_spec
from typing import Any

import attrs
import numpy as np

from ..kernels import Array

MAX_ITERATIONS = 100
ZERO, NONNEGATIVE, ROUND = "ZeroConeT", "NonnegativeConeT", "SecondOrderConeT"  # as Clarabel names them

Cones = list[tuple[str, int]]  # each cone's kind and size


def has_solver() -> bool:
    """Clarabel has no build for some platforms."""
    return find_spec("clarabel") is not None


def solve_cones(quadratic: Any, linear: Array, matrix: Any, limits: Array, cones: Cones) -> tuple[Array, Array]:
    """Clarabel's point and duals, which are finite even if it fails or is missing."""
    if not has_solver():
        return np.zeros(len(linear)), np.zeros(len(limits))
    import clarabel

    made = [getattr(clarabel, kind)(size) for kind, size in cones]
    settings = clarabel.DefaultSettings()
    settings.verbose, settings.max_iter, settings.max_threads = False, MAX_ITERATIONS, 1
    settings.tol_gap_abs = settings.tol_gap_rel = settings.tol_feas = 1e-11
    solution = clarabel.DefaultSolver(quadratic, linear, matrix, limits, made, settings).solve()
    point, duals = (np.clip(np.nan_to_num(part), -1e30, 1e30) for part in (solution.x, solution.z))
    return point, duals


@attrs.frozen(eq=False)
class Region:
    """The v for which limits - matrix @ v has `equalities` zeros, then is at least 0 (if `round`, in a cone)."""

    matrix: Any
    limits: Array
    equalities: int = 0
    round: bool = False

    @property
    def cones(self) -> Cones:
        return [(ZERO, self.equalities), (ROUND if self.round else NONNEGATIVE, len(self.limits) - self.equalities)]

    def solve(self, quadratic: Any, linear: Array, rows: Any = None, limits: Any = ()) -> tuple[Array, Array, Array]:
        """Minimises ½ wᵀ quadratic w + linearᵀw, where w starts with v and rows @ w ≤ limits.

        Returns w, the region's multipliers and those of the rows.
        """
        from scipy import sparse

        size, own = len(linear), len(self.limits)
        matrix: Any = sparse.coo_array(self.matrix)
        square: Any = sparse.coo_array((size, size) if quadratic is None else quadratic)
        matrix.resize((own, size))
        square.resize((size, size))
        cones = [*self.cones, (NONNEGATIVE, len(limits))]
        matrix = sparse.csc_array(matrix if rows is None else sparse.vstack([matrix, sparse.coo_array(rows)]))
        limits = np.concatenate([self.limits, limits])
        point, duals = solve_cones(sparse.triu(square, format="csc"), linear, matrix, limits, cones)
        return point, duals[:own], np.maximum(duals[own:], 0.0)

    def under_planes(self, quadratic: Array | None, slopes: Array, limits: Array) -> tuple[Array, Array]:
        """Minimises ½ vᵀ quadratic v + max(slopes @ v - limits). Returns v with that max, and the planes' weights."""
        rows = np.column_stack([slopes, -np.ones(len(slopes))])
        point, _, weights = self.solve(quadratic, np.append(np.zeros(slopes.shape[1]), 1.0), rows, limits)
        return point, weights


@attrs.frozen(eq=False)
class ConicForm(Region):
    """A domain as origin + unit · v[:size], for the v of the region, which are of about unit size."""

    origin: Array = attrs.field(kw_only=True)
    unit: float = attrs.field(kw_only=True)

    @property
    def spare(self) -> int:
        return int(self.matrix.shape[1] - len(self.origin))

    def point(self, solution: Array) -> Array:
        return self.origin + self.unit * solution[: len(self.origin)]

    def nearest(self, point: Array, metric: Array) -> Array:
        """The u of the domain with the least (u - point)ᵀ metric (u - point), to the solver's precision."""
        scaled = metric / metric.max()
        pull = np.append(scaled @ (self.origin - point) / self.unit, np.zeros(self.spare))
        return self.point(self.solve(scaled, pull)[0])


def simplices(sizes: Sequence[int]) -> ConicForm:
    size, sums = sum(sizes), np.repeat(np.eye(len(sizes)), sizes, axis=1)
    limits = np.append(np.ones(len(sizes)), np.zeros(size))
    return ConicForm(np.vstack([sums, -np.eye(size)]), limits, len(sizes), origin=np.zeros(size), unit=1.0)


def everywhere(size: int, unit: float = 1.0) -> ConicForm:
    return ConicForm(np.zeros((0, size)), np.empty(0), origin=np.zeros(size), unit=unit)


def ellipsoid(axes: Array) -> ConicForm:
    zeros, unit = np.zeros(axes.size), float(axes.max())
    rows = np.vstack([zeros, np.diag(unit / axes)])
    return ConicForm(rows, np.append(1.0, zeros), round=True, origin=zeros, unit=unit)
