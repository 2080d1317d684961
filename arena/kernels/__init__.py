"""The means to compile a player, and the numerics that players share."""

from .jit import compiled, inline, kernel, loops_for
from .numerics import (
    between,
    by_columns,
    draw,
    draw_uniform,
    norm,
    power_map,
    project_simplex,
    rebase,
    reweigh,
    row_norms,
    soft_minima,
    softmin,
)
from .primitives import (
    Array,
    Indices,
    Mask,
    Numbers,
    clip,
    count,
    dot,
    exp,
    largest,
    log,
    put,
    smallest,
    tanh,
    total,
    where,
)

__all__ = ["dot", "exp", "kernel", "log", "norm", "project_simplex", "softmin", "tanh"]
