import math

import attrs
import numpy as np

from arena.comparators import Comparator, Family, Free, Ridge
from arena.comparators.nets.net import must_fit
from arena.kernels import Array, compiled, dot
from arena.needs import NUMBERS
from arena.rules import Feedback, Game, Transcript

from ._experts import IN_RANGE, Forecasters, Move, experts_of
from ._needs import ANY_NUMBER, SQUARE_LOSS
from ._theorems import Sourced, Theorems
from ._tuning import Tuned, tuned


@compiled
@attrs.define(slots=False)
class VAW(Sourced):
    """The Vovk-Azoury-Warmuth forecaster: ridge regression, with this round's x already in the matrix.

    Forecasts and outcomes are measured from the middle of the range. In `regression` it is linear in x, with no
    intercept, or else in the functions of a `family`.

    Tuning: the `strength` is λ = F², where F bounds each feature: B for forecasts, and 1 for x in [0, 1]^d.
    """

    source = "Vovk, Competitive on-line statistics (2001); Azoury and Warmuth, Machine Learning 43 (2001)"
    needs = (NUMBERS, SQUARE_LOSS, ANY_NUMBER)

    strength: Tuned = None
    family: Family | None = attrs.field(default=None, kw_only=True)

    def start(self, game: Game, rng: np.random.Generator) -> None:
        self.experts = experts_of(game, self.family) if self.family else Forecasters(game, game.dimension, False)
        d, on_forecasts, self.middle = self.experts.size, game.advice or self.family is not None, game.middle
        must_fit("its matrix", d * (d + 1), "play a smaller d")
        self.origin, self.F = (game.middle, game.B) if on_forecasts else (0.0, max(map(abs, game.x_range)))
        self.strength = tuned("strength", self.strength, self.F * self.F)
        # [U z], where UᵀU = λI + Σxxᵀ and Uᵀz = Σyx. Unlike the inverse matrix, it stays accurate when λ is tiny.
        self.factor = math.sqrt(self.strength) * np.eye(d, d + 1)
        self.row, self.turned = np.zeros((2, d + 1))
        self.loop_turns = 2 * d
        self.weights = np.zeros(d)

    def predict(self, x: Array) -> Move:
        row, d = self.features(x), self.weights.size
        for i in range(d):  # row ← U⁻ᵀx
            row[i] /= self.factor[i, i]
            later = row[i + 1 : d]
            later -= row[i] * self.factor[i, i + 1 : d]
        self.solve(1 / (1 + dot(row[:d], row[:d])))
        return self.middle + dot(self.weights, self.features(x)[:d])

    def observe(self, feedback: Feedback) -> None:
        row, d = self.features(feedback.x), self.weights.size
        row[d] = feedback.y - self.middle
        for i in range(d):  # rotates the row into the factor
            upper, lower, turned = self.factor[i, i:], row[i:], self.turned[i:]
            length = np.sqrt(upper[0] * upper[0] + lower[0] * lower[0])
            cos, sin = upper[0] / length, lower[0] / length
            turned[:] = cos * upper + sin * lower
            lower[:] = cos * lower - sin * upper
            upper[:] = turned
        self.solve(1.0)

    def features(self, x: Array) -> Array:
        features = self.row[:-1]
        features[:] = self.experts.advice(x, 0.0) - self.origin
        return self.row

    def solve(self, shrinkage: float) -> None:
        """Sets the weights to ridge regression's on the rounds heard of, shrunk."""
        d = self.weights.size
        for i in range(d - 1, -1, -1):
            known = dot(self.factor[i, i + 1 : d], self.weights[i + 1 :])
            self.weights[i] = (shrinkage * self.factor[i, d] - known) / self.factor[i, i]

    def guarantees(self, game: Game) -> Theorems:
        vectors = Ridge(self.strength, family=self.family)
        yield self.theorem(
            "every vector",
            self.experts.size * game.B**2 * math.log1p(game.rounds * self.F * self.F / self.strength),
            "λ‖u‖² + d B² ln(1 + T F²/λ), for every u",
            against=vectors,
            hypotheses={IN_RANGE: self.experts.in_range},
        )
        yield self.theorem(
            "every vector, by the determinant",
            self._by_determinant,
            "λ‖u‖² + B² ln det(I + Σxxᵀ/λ), for every u",
            against=vectors,
        )

    def _by_determinant(self, transcript: Transcript, comparator: Comparator) -> float:
        features = Free(family=self.family).features(transcript.game, transcript.x)
        singular_values = np.linalg.svd(features, compute_uv=False)
        return float(transcript.game.B**2 * np.log1p(singular_values**2 / self.strength).sum())
