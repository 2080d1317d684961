"""Sets as Clarabel takes them. Nothing that it returns is trusted: callers repair its points and check its duals."""

from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from ..kernels import Array

MAX_ITERATIONS = 100


def solve_cones(quadratic: Any, linear: Array, matrix: Any, limits: Array, cones: list[Any]) -> tuple[Array, Array]:
    """Clarabel's point and duals, which are finite even if it fails."""
    import clarabel

    settings = clarabel.DefaultSettings()
    settings.verbose, settings.max_iter, settings.max_threads = False, MAX_ITERATIONS, 1
    settings.tol_gap_abs = settings.tol_gap_rel = settings.tol_feas = 1e-11
    solution = clarabel.DefaultSolver(quadratic, linear, matrix, limits, cones, settings).solve()
    point, duals = (np.clip(np.nan_to_num(part), -1e30, 1e30) for part in (solution.x, solution.z))
    return point, duals


@attrs.frozen(eq=False)
class Region:
    """The v for which limits - matrix @ v has `equalities` zeros, then is at least 0 (if `round`, in a cone)."""

    matrix: Any
    limits: Array
    equalities: int = 0
    round: bool = False

    def solve(self, quadratic: Any, linear: Array, rows: Any = None, limits: Any = ()) -> tuple[Array, Array, Array]:
        """Minimises ½ wᵀ quadratic w + linearᵀw, where w starts with v and rows @ w ≤ limits.

        Returns w, the region's multipliers and those of the rows.
        """
        import clarabel
        from scipy import sparse

        size, own = len(linear), len(self.limits)
        matrix: Any = sparse.coo_array(self.matrix)
        square: Any = sparse.coo_array((size, size) if quadratic is None else quadratic)
        matrix.resize((own, size))
        square.resize((size, size))
        cone = clarabel.SecondOrderConeT if self.round else clarabel.NonnegativeConeT
        cones = [
            clarabel.ZeroConeT(self.equalities),
            cone(own - self.equalities),
            clarabel.NonnegativeConeT(len(limits)),
        ]
        matrix = sparse.csc_array(matrix if rows is None else sparse.vstack([matrix, sparse.coo_array(rows)]))
        limits = np.concatenate([self.limits, limits])
        point, duals = solve_cones(sparse.triu(square, format="csc"), linear, matrix, limits, cones)
        return point, duals[:own], np.maximum(duals[own:], 0.0)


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


def box(centre: Array, half_width: float) -> ConicForm:
    eye = np.eye(centre.size)
    return ConicForm(np.vstack([eye, -eye]), np.ones(2 * centre.size), origin=centre, unit=half_width)


def ball(size: int, radius: float, norm: int) -> ConicForm:
    eye, zeros = np.eye(size), np.zeros(size)
    if norm == 2:
        return ConicForm(np.vstack([zeros, eye]), np.append(1.0, zeros), round=True, origin=zeros, unit=radius)
    rows = np.block([[eye, -eye], [-eye, -eye], [zeros, np.ones(size)]])
    return ConicForm(rows, np.append(np.zeros(2 * size), 1.0), origin=zeros, unit=radius)


def hull(vertices: Array) -> ConicForm:
    """The spare variables are the vertices' weights."""
    origin, (count, size) = vertices.mean(axis=0), vertices.shape
    unit = float(np.abs(vertices - origin).max()) or 1.0
    weights = simplices([count])
    rows = np.block([[np.eye(size), (origin - vertices).T / unit], [np.zeros((count + 1, size)), weights.matrix]])
    return ConicForm(rows, np.append(np.zeros(size), weights.limits), size + 1, origin=origin, unit=unit)
