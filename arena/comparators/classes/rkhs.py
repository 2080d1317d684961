"""A ball in the space of the Gaussian kernel."""

import math

import attrs
import numpy as np

from ...errors import CannotPlay, InputError
from ...forms import is_exactly
from ...kernels import Array
from ...losses import Square
from ..base import Best, Comparator, ComparatorClass, above_zero, check_unit_cube
from ..game_like import GameLike
from ..rounding import EPS, certified, sum_below
from ..solvers.lines import Lines

MAX_ROUNDS = 4096  # the oracle holds T² numbers, and takes a time of T³ if the kernel is narrow
_ANCHORS = 16


@attrs.frozen
class RKHS(ComparatorClass):
    """The functions middle + B·f, where f has a norm up to `radius` under the kernel exp(-‖x - x'‖₂²/(2 width²))."""

    width: float = attrs.field(default=0.25, converter=float, validator=above_zero)
    radius: float = attrs.field(default=1.0, converter=float, validator=above_zero)

    def check(self, game: GameLike) -> None:
        check_unit_cube(game, "a kernel's functions")
        if not is_exactly(game.loss, Square):
            raise InputError("rkhs needs the square loss")
        if game.rounds > MAX_ROUNDS:
            raise CannotPlay(f"rkhs is limited to {MAX_ROUNDS:,} rounds")

    def gram(self, x: Array, others: Array) -> Array:
        squares = sum(((x[:, None, k] - others[:, k]) / self.width) ** 2 for k in range(x.shape[1]))
        return np.asarray(np.exp(-squares / 2))

    def best(self, game: GameLike, x: Array, y: Array, threshold: float | None = None) -> Best:
        """Ridge regression, with the least strength that keeps its solution in the ball."""
        gram, targets = self.gram(x, x), y - game.middle
        rounding = (2 * len(y) + x.shape[1] + 8) * EPS

        def norm(coefficients: Array) -> float:
            """At least the norm of Σ coefficient · k(x, ·), whatever the rounding."""
            return math.sqrt(coefficients @ gram @ coefficients + rounding * np.abs(coefficients).sum() ** 2)

        spectrum, basis = _main_axes(gram)
        along = basis.T @ targets / game.B
        weak, strong = EPS, len(y) / self.radius + 1
        for _ in range(60):
            strength = math.sqrt(weak * strong)
            weights = along / (spectrum + strength)
            too_large = spectrum @ weights**2 + rounding * np.abs(basis @ weights).sum() ** 2 > self.radius**2
            weak, strong = (strength, strong) if too_large else (weak, strength)
        coefficients = basis @ (along / (spectrum + strong))
        fitted = game.B * (gram @ coefficients) * self.radius / max(norm(coefficients), self.radius)
        member = Comparator("the best function found", game.middle + fitted, game.losses(game.middle + fitted, y))

        # Any slopes give a bound, since |Σ slope · f(x)| is at most the product of the two norms.
        lines, reach = Lines.with_slopes(game.loss, 2 * (fitted - targets), targets), game.B * self.radius
        return certified(member, max(sum_below(lines.heights, -reach * norm(lines.slopes), -reach * lines.errors), 0.0))

    def sample(self, game: GameLike, x: Array, rng: np.random.Generator) -> Array:
        anchors, coefficients = rng.random((_ANCHORS, game.dimension)), rng.normal(size=_ANCHORS)
        norm = math.sqrt(coefficients @ self.gram(anchors, anchors) @ coefficients + 1e-9)
        return game.middle + game.B * self.radius / norm * (self.gram(x, anchors) @ coefficients)


def _main_axes(gram: Array) -> tuple[Array, Array]:
    """The eigenvalues that stand above rounding, with their vectors. A smooth kernel has few, which probes find."""
    rng, probes = np.random.default_rng(0), 64
    while 3 * probes < len(gram):
        span = np.linalg.qr(gram @ rng.normal(size=(len(gram), probes)))[0]
        spectrum, basis = np.linalg.eigh(span.T @ gram @ span)
        if spectrum[8] <= 16 * EPS * spectrum[-1]:  # the spare probes found nothing more
            return np.maximum(spectrum, 0), span @ basis
        probes *= 4
    spectrum, basis = np.linalg.eigh(gram)
    return np.maximum(spectrum, 0), basis
