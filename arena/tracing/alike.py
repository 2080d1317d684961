"""What a trace for every d may do with an array of length d.

The trace is made at one d, where `w[20:]` or `np.roll(w, 35)` may leave no mark in the graph. So only those operations
are let through whose graph has the same meaning at every length.
"""

import jax
import numpy as np

from .paths import Value, refuse, sizing

FUNCTIONS = """sum nansum min amin nanmin max amax nanmax ptp any all allclose array_equal count_nonzero average reduce
    dot vdot inner einsum norm softmax log_softmax logsumexp where clip isclose nan_to_num relu sigmoid softplus
    array asarray copy ravel reshape squeeze transpose atleast_1d broadcast_to zeros_like ones_like full_like
    getitem _set_in_copy"""


def _is_of_length_d(values: Value) -> bool:
    return sizing.any_d and any(sizing.d in getattr(leaf, "shape", ()) for leaf in jax.tree.leaves(values))


def check_function(function: Value, arguments: Value) -> None:
    name = getattr(function, "__name__", "a function")
    is_entrywise = isinstance(function, np.ufunc) or isinstance(vars(np).get(name), np.ufunc)  # or JAX's twin of one
    if _is_of_length_d(arguments) and not is_entrywise and name not in FUNCTIONS.split():
        refuse(f"it applies {name} to a vector, and the proof is for every d")


def check_index(array: Value, index: Value) -> None:
    """An index that isn't known shows in the graph, and is judged there."""
    if _is_of_length_d(array):
        for each in index if isinstance(index, tuple) else [index]:
            if isinstance(each, int | np.integer | list | np.ndarray | slice) and not _is_whole(each):
                refuse("it picks some entries of a vector, and the proof is for every d")


def _is_whole(index: Value) -> bool:
    return isinstance(index, slice) and index == slice(None)
