"""Sets each home-made piece of `arena.kernels` beside the library call that could replace it. Times are CPU times.

python tests/benchmarks/machinery.py [numerics] [cache]
"""

import math
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from timing import row, seconds

import arena
from arena.kernels import softmin


@arena.compiled
class Ours(arena.Learner):
    """A user's exponential weights, on our vectorised numerics."""

    def start(self, game, rng):
        self.totals, self.weights = np.zeros(game.d), np.full(game.d, 1 / game.d)

    def predict(self, x):
        return self.weights

    def update(self, x, y):
        for k in range(y.size):
            self.totals[k] += y[k]
        self.weigh(self.totals, 0.01, self.weights)

    def weigh(self, totals, rate, out):
        softmin(totals, rate, out)


@arena.compiled
class NumPyCalls(Ours):
    def weigh(self, totals, rate, out):
        weights = np.exp(-rate * (totals - totals.min()))
        out[:] = weights / weights.sum()


@arena.compiled
class ScalarLoops(Ours):
    def weigh(self, totals, rate, out):
        least, mass = totals.min(), 0.0
        for k in range(out.size):
            out[k] = math.exp(rate * (least - totals[k]))
            mass += out[k]
        for k in range(out.size):
            out[k] /= mass


def numerics():
    row("d", "µs a round with `softmin`", "with NumPy's calls, compiled", "with scalar loops and `math.exp`")
    for d in (10, 100, 1000):
        rounds = 4 * 10**6 // (d + 10)
        play = partial(arena.play, f"convex(d={d})", adversary="contrarian", rounds=rounds, claim="2*T")
        row(d, *(1e6 / rounds * seconds(*(partial(play, each) for each in (Ours, NumPyCalls, ScalarLoops)))).tolist())


LONG_GAME = "import arena; arena.play('experts', 'ewa', 'contrarian', rounds=10**6)"
CALLER = "import numba\nfrom helper import rate\n@numba.njit(cache=True)\ndef ask(): return rate()"


def cache():
    with tempfile.TemporaryDirectory() as folder:

        def run(code):
            environment = os.environ | {"ARENA_CACHE": folder, "PYTHONDONTWRITEBYTECODE": "1"}
            return subprocess.check_output([sys.executable, "-c", code], cwd=folder, env=environment, text=True)

        for cached in ("an empty cache", "our cache"):
            row(f"seconds for a million rounds of `ewa`, from {cached}", seconds(partial(run, LONG_GAME), repeats=1)[0])
        Path(folder, "caller.py").write_text(CALLER)
        for value in (1, 2):
            Path(folder, "helper.py").write_text(f"import numba\n@numba.njit\ndef rate(): return {value}")
            row(f"Numba's own cache, when a helper returns {value}", run("import caller; print(caller.ask())").strip())


if __name__ == "__main__":
    for part in (numerics, cache):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
