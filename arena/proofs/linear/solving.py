"""Solves a program in floating point. Nothing that comes from here is trusted."""

import math
import threading
from collections.abc import Callable, Sequence
from concurrent import futures
from typing import Any, NamedTuple

import clarabel
import numpy as np
from scipy import sparse

from ...kernels import Array, Indices
from .programs import Program

TOLERANCE = 1e-10
USUAL_STEPS = 22


class Solution(NamedTuple):
    multipliers: Array  # one for each constraint
    gram: Array


def solve(program: Program, progress: Callable[[float], None], with_margin: bool = False) -> Solution:
    """Minimises Σ multiplier · limit, while Σ multiplier · constraint - objective stays positive semidefinite.

    `with_margin`, it leaves out the constraints that have a limit, and maximises that matrix's least eigenvalue.
    This is how to prove a bound that is met with equality when all the vectors are 0.
    `progress` is told the share of the work that is done.
    """
    size = len(program.radii)
    i, j, stretch = triangle(size)
    limits = np.array([each.limit for each in program.constraints], float)
    used = np.flatnonzero((limits == 0) | (not with_margin))
    lefts, rights, _ = zip(*program.constraints, strict=True)
    left, right = (sparse.csr_array(program.rows(side)[used]) for side in (lefts, rights))
    matrices: Any = (left[:, i] * right[:, j] + left[:, j] * right[:, i]) * (stretch / 2)
    sizes = abs(matrices).max(axis=1).toarray().ravel() if used.size else np.zeros(0)
    scale = np.abs(program.objective_matrix).max() or 1.0

    costs, columns = limits[used] / sizes, (matrices / sizes[:, None]).T
    if with_margin:
        costs, columns = np.append(costs, -1.0), sparse.hstack([columns, -1.0 * (i == j)[:, None]])
    rows = sparse.vstack([sparse.eye_array(used.size, costs.size), columns])
    offsets = np.append(np.zeros(used.size), -program.objective_matrix[i, j] * stretch / scale)
    found = _run(lambda: solver_for(costs, rows, offsets, used.size, [size]), progress)

    multipliers, gram = np.zeros(limits.size), np.zeros((size, size))
    multipliers[used] = np.maximum(_finite(found.x)[: used.size], 0.0) * scale / sizes
    gram[i, j] = gram[j, i] = _finite(found.z)[used.size :] / stretch
    return Solution(multipliers, gram)


def _run(make: Callable[[], Any], progress: Callable[[float], None]) -> Any:
    """In a thread of its own, because Clarabel would swallow a Ctrl-C that arrived in its callback."""
    steps, stop = [0], threading.Event()

    def after_step(info: Any) -> bool:
        steps.append(info.iterations)
        return stop.is_set()

    def work() -> Any:
        solver = make()
        solver.set_termination_callback(after_step)
        return solver.solve()

    with futures.ThreadPoolExecutor(1) as pool:
        solution = pool.submit(work)
        try:
            while not futures.wait([solution], timeout=0.5).done:
                progress(min(steps[-1] / USUAL_STEPS, 0.99))
        finally:
            stop.set()
    return solution.result()


def _finite(values: list[float]) -> Array:
    return np.nan_to_num(values, posinf=0.0, neginf=0.0)


def triangle(size: int) -> tuple[Indices, Indices, Array]:
    """Clarabel stacks a symmetric matrix by the upper triangle's columns, with √2 off the diagonal."""
    j, i = np.tril_indices(size)
    return i, j, np.where(i == j, 1.0, math.sqrt(2))


def solver_for(costs: Array, rows: Any, offsets: Array, signs: int, sizes: Sequence[int]) -> Any:
    """To minimise ⟨costs, x⟩, where rows · x + offsets is some numbers ≥ 0, and then stacked semidefinite matrices."""
    settings = clarabel.DefaultSettings()
    settings.verbose = settings.chordal_decomposition_enable = settings.dynamic_regularization_enable = False
    settings.max_threads = 1
    settings.tol_gap_abs = settings.tol_gap_rel = settings.tol_feas = TOLERANCE
    cones = [clarabel.NonnegativeConeT(signs), *map(clarabel.PSDTriangleConeT, sizes)]
    nothing = sparse.csc_matrix((costs.size,) * 2)
    return clarabel.DefaultSolver(nothing, costs, sparse.csc_matrix(-rows), offsets, cones, settings)
