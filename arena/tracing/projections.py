"""The projections that run until they have converged, which no graph can."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np

from ..comparators import Polytope
from ..comparators.penalties.standard import project_rows
from ..kernels import Array, power_map
from .paths import Value
from .symbols import node

NUDGE = 1e-7  # of the polytope's size
HALVINGS, NEWTON_STEPS = 16, 3


def projection_on(polytope: Polytope) -> Callable[[jax.Array], jax.Array]:
    """It calls the real solver. The Jacobian is symmetric and piecewise constant, so one more call gives a gradient."""

    def solve(points: Array) -> Array:
        rows = np.nan_to_num(np.array(points, float)).reshape(-1, points.shape[-1])
        return project_rows(polytope, rows).reshape(points.shape).view(np.uint32)

    def nearest(point: jax.Array) -> jax.Array:
        # JAX's threads may compute in single precision, and would round any floats that they pass.
        kind = jax.ShapeDtypeStruct((2 * point.size,), np.uint32)  # type: ignore[no-untyped-call]
        bits = jax.lax.bitcast_convert_type(point, np.uint32).reshape(-1)
        found = jax.pure_callback(
            lambda bits: solve(np.asarray(bits).view(float)), kind, bits, vmap_method="expand_dims"
        )
        return jax.lax.bitcast_convert_type(found.reshape(-1, 2), np.float64)

    def back(kept: tuple[jax.Array, jax.Array], slope: jax.Array) -> tuple[jax.Array]:
        (point, projected), step = kept, NUDGE * np.ptp(polytope.array) / abs(slope).max(initial=1e-200)
        return ((nearest(point + step * slope) - projected) / step,)

    project = jax.custom_vjp(nearest)
    project.defvjp(lambda point: (projected := nearest(point), (point, projected)), back)
    return project


def lower_to_simplex(theta: Value, q: float, out: Value) -> tuple[Value, Value]:
    """Finds the root that the real one does, in a fixed time."""
    top = theta.max()
    height = node(simplex_height, (top - theta).value, q)
    theta[:] = np.maximum(height - (top - theta), 0.0)
    size = power_map(theta, q, out)
    out /= out.sum()
    return top - height, size


@jax.jit
def simplex_height(gaps: Value, q: Value) -> Value:
    """The h at which the gradient of ½‖·‖_q² at (h - gaps)₊ sums to 1. The last steps carry the root's derivative."""
    fixed = jax.lax.stop_gradient(gaps)

    def excess(height: Value, gaps: Value) -> Value:
        shares = 1 - gaps / height
        powers = jnp.where(shares > 0, jnp.where(shares > 0, shares, 1.0) ** (q - 1), 0.0)
        return height * powers.sum() * (powers @ shares) ** (2 / q - 1) - 1

    def halve(k: Value, height: Value) -> Value:
        return height - jnp.sign(excess(height, fixed)) * 0.5 ** (k + 2.0)

    height = jax.lax.fori_loop(0, HALVINGS, halve, 0.5)
    for _ in range(NEWTON_STEPS):
        height = jax.lax.stop_gradient(height)
        height -= excess(height, gaps) / jax.grad(excess)(height, fixed)
    return height
