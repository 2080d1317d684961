"""The cone program for the path that loses least."""

import numpy as np
from scipy import sparse

from ..comparators.conic_form import NONNEGATIVE, ROUND, ConicForm, solve_cones
from ..kernels import Array


def cheapest_path(
    form: ConicForm, heights: Array, gradients: Array, price: float, level: float | None
) -> tuple[Array, Array, Array]:
    """Minimises price · length plus the sum of each round's highest tangent, over paths no longer than `level`.

    It returns the path, the duals of its steps, and each tangent's share in its round.
    The variables are each round's point in the form's terms, then the steps' lengths, then the rounds' losses.
    """
    (count, rounds, size), (constraints, width) = gradients.shape, form.matrix.shape
    steps, eye = rounds - 1, sparse.eye_array
    scale = float(np.abs(gradients).max()) * form.unit or 1.0
    offsets = heights + gradients @ form.origin
    slopes = np.pad(gradients * form.unit / scale, ((0, 0), (0, 0), (0, form.spare))).reshape(count * rounds, width)
    columns = np.tile(np.arange(rounds * width), count)
    tangents = sparse.csr_array((slopes.ravel(), columns, np.arange(count * rounds + 1) * width))
    differences = eye(rounds, format="csr")[1:] - eye(rounds, format="csr")[:-1]
    matrix = sparse.block_array(
        [
            [sparse.kron(eye(rounds), sparse.coo_array(form.matrix), "coo"), None, None],
            [
                sparse.kron(differences, sparse.coo_array(np.eye(size + 1, width, -1)), "coo"),
                sparse.kron(eye(steps), -eye(size + 1, 1), "coo"),
                None,
            ],
            [tangents, None, sparse.vstack([-eye(rounds)] * count)],
            [None, sparse.coo_array(np.ones((int(level is not None), steps))), None],
        ],
        format="csc",
    )
    room = [] if level is None else [level / form.unit]
    below = ((offsets.max(axis=0) - offsets) / scale).ravel()
    limits = np.concatenate([np.tile(form.limits, rounds), np.zeros(steps * (size + 1)), below, room])
    cones = form.cones * rounds + [(ROUND, size + 1)] * steps + [(NONNEGATIVE, len(below) + len(room))]
    costs = np.repeat([0.0, price * form.unit / scale, 1.0], [rounds * width, steps, rounds])
    primal, dual = solve_cones(sparse.csc_array((len(costs),) * 2), costs, matrix, limits, cones)
    _, of_steps, of_tangents, _ = np.split(dual, np.cumsum([rounds * constraints, steps * (size + 1), len(below)]))
    shares = np.maximum(of_tangents.reshape(count, rounds), 0.0) + 1e-100
    path = form.origin + form.unit * primal[: rounds * width].reshape(rounds, width)[:, :size]
    return path, of_steps.reshape(steps, size + 1)[:, 1:] * scale / form.unit, shares / shares.sum(axis=0)
