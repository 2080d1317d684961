import math

import attrs

from arena.comparators import RKHS
from arena.forms import is_exactly
from arena.kernels import Array
from arena.rules import Game

from ._kernel_ridge import KernelRidge
from ._theorems import Theorems
from ._tuning import Tuned, tuned

MAX_DEGREE = 400


@attrs.define(slots=False)
class KernelVAW(KernelRidge):
    """`vaw` in the space of the Gaussian kernel: kernel ridge regression, with this round's x already in the matrix.

    The kernel's width and the radius R are those of the game's class, or else `rkhs`'s defaults. A round costs t².

    Tuning: the `strength` a is the power of two, over R², that makes the bound least.
    """

    strength: Tuned = None

    def tune(self, game: Game) -> None:
        self.functions = game.comparators if is_exactly(game.comparators, RKHS) else RKHS()
        self.functions.check(game)
        choices = (2.0**k / self.functions.radius**2 for k in range(-2, 10))
        self.strength = tuned("strength", self.strength, min(choices, key=lambda a: self.bound(game, a)))

    def gram(self, x: Array, others: Array) -> Array:
        return self.functions.gram(x, others) / float(self.strength)

    def bound(self, game: Game, a: float) -> float:
        """The kernel's Taylor series has N terms of degree at most m, and the rest add at most `tail` to k(x, x)."""
        from scipy.special import pdtrc

        T, d = game.rounds, game.x_size
        determinants = [T * math.log1p(1 / a)]
        for m in range(MAX_DEGREE):
            if (N := math.comb(m + d, d)) < T:
                tail = float(pdtrc(m, d / (2 * self.functions.width) ** 2))
                determinants.append(N * math.log1p(T / (a * N)) + T * tail / a)
        return game.B**2 * (a * self.functions.radius**2 + min(determinants))

    def guarantees(self, game: Game) -> Theorems:
        yield self.theorem(
            "Gaussian kernel",
            self.bound(game, self.strength),
            "B² (aR² + N ln(1 + T/(aN)) + (T/a) P(Poisson(d/(2·width)²) > m)), for the best degree m, "
            "where N = C(m + d, d): at most of order (ln T)^(d+1)",
            against=self.functions,
        )
