"""The Vovk-Azoury-Warmuth forecaster in a kernel's space."""

import math

import numpy as np

from arena.comparators.nets.net import must_fit
from arena.kernels import Array
from arena.needs import FEATURES
from arena.rules import Game

from ._needs import ANY_NUMBER, SQUARE_LOSS
from ._theorems import Sourced


class KernelRidge(Sourced):
    """Predicts k(x)ᵀ(K + I)⁻¹(y₁, ..., y_(t-1), 0), with this round's x already in the Gram matrix K.

    For outcomes in [-1, 1], its regret against any f is at most ‖f‖² + ln det(I + K). A round costs t².
    """

    source = (
        "Gammerman, Kalnishkan and Vovk, On-line prediction with kernels and the complexity approximation principle "
        "(2004); the constants are in docs/derivations.md"
    )
    needs = (FEATURES, SQUARE_LOSS, ANY_NUMBER)

    def start(self, game: Game, rng: np.random.Generator) -> None:
        self.tune(game)
        must_fit("its matrix", game.rounds * (game.rounds + 1) // 2, "play fewer rounds")
        self.middle, self.B = game.middle, game.B
        self.points, self.whitened = np.zeros((0, game.x_size)), np.zeros(0)  # the x so far, and L⁻¹y
        self.factor = np.zeros(1)  # L, where LLᵀ = K + I, row after row
        self.last: tuple[Array, Array, float] | None = None  # an x just predicted, and its row

    def tune(self, game: Game) -> None:
        raise NotImplementedError

    def gram(self, x: Array, others: Array) -> Array:
        raise NotImplementedError

    def _next_row(self, x: Array) -> tuple[Array, float]:
        """The row that x would add to L: its part left of the diagonal, and the square of its last entry."""
        from scipy.linalg.blas import dtpsv

        t, column = len(self.points), self.gram(np.vstack([self.points, x]), x[None])[:, 0]
        row = dtpsv(t, self.factor, column[:t], trans=1) if t else column[:0]
        return row, 1 + max(float(column[t] - row @ row), 0.0)

    def predict(self, x: Array) -> float:
        row, square = self._next_row(x)
        self.last = x.copy(), row, square
        return self.middle + self.B * float(row @ self.whitened) / square

    def update(self, x: Array, y: float) -> None:
        row, square = self.last[1:] if self.last and np.array_equal(self.last[0], x) else self._next_row(x)
        self.last, start = None, len(row) * (len(row) + 1) // 2
        if start + len(row) >= self.factor.size:
            self.factor = np.append(self.factor, np.zeros(self.factor.size + len(row)))
        self.factor[start : start + len(row) + 1] = np.append(row, math.sqrt(square))
        self.whitened = np.append(self.whitened, ((y - self.middle) / self.B - row @ self.whitened) / math.sqrt(square))
        self.points = np.vstack([self.points, x])
