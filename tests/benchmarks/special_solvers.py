"""Each special solver against the general method that could replace it, in CPU seconds.

OMP_NUM_THREADS=1 python tests/benchmarks/special_solvers.py
"""

import time
import timeit
from unittest import mock

import numpy as np
from scipy.spatial.distance import cdist

import arena
from arena.comparators import Lipschitz, Simplex, Sparse
from arena.comparators.classes import sparse
from arena.comparators.solvers import bracket, cones, cuts, flows
from arena.kernels.choice import compiling


def compare(job, special, general):
    seconds = []
    for solve in (special, general):
        seconds.append(min(timeit.repeat(solve, timer=time.process_time, number=1, repeat=3)))  # the first compiles
    print(f"{job:42} special {seconds[0]:7.4f} s   general {seconds[1]:7.4f} s   {seconds[1] / seconds[0]:5.0f} ×")


def mixes(rng):
    game, x, y = arena.game("experts(d=100)"), rng.uniform(-1, 1, (1000, 100)), rng.uniform(-1, 1, 1000)
    compare(
        "simplex: active sets, or Clarabel",
        lambda: Simplex().best(game, x, y),
        lambda: bracket.minimise(cuts.Objective.of_mixes(Simplex(), game, x, y), Simplex(), None),
    )

    def pairs():
        return Sparse(2).best(game, x, y)

    compare("sparse: every support, or branching", pairs, mock.patch.object(sparse, "MAX_LISTED", 0)(pairs))


def functions(rng):
    game, x, y = arena.game("regression"), rng.random((4000, 2)), rng.uniform(-1, 1, 4000)
    compare(
        "lipschitz: the sweep, or flows",
        lambda: Lipschitz().best(game, x[:, :1], y),
        lambda: flows.fit_by_flows(game, x[:, :1], y, 1.0, 1.0, None),
    )
    compare(
        "lowest cones: a k-d tree, or every pair",
        lambda: cones.Cones(x, 1.0, 1.0).lowest(y / 10, x),
        lambda: (cdist(x, x, "chebyshev") + y / 10).argmin(axis=1),
    )


if __name__ == "__main__":
    with compiling(always=True):
        mixes(np.random.default_rng(0))
        functions(np.random.default_rng(0))
