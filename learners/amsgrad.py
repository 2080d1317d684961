from math import inf

import attrs
import numpy as np

from arena.kernels import Array, compiled
from arena.rules import Game

from ._experts import BOUNDED
from ._theorems import Theorems
from .adam import Adam


@compiled
@attrs.define(slots=False)
class AMSGrad(Adam):
    """`adam` with one repair: the step is -α m/√(t v̂), where v̂ is the largest v so far, so the rate never rises.

    Tuning: α is half the box's width.
    """

    source = (
        "Reddi, Kale and Kumar, On the convergence of Adam and beyond (2018); "
        "the bound for a constant β₁ is in docs/derivations.md"
    )

    def next_divisor(self) -> Array:
        return np.maximum(self.divisor, self.root)

    def guarantees(self, game: Game) -> Theorems:
        G, fades = game.gradient_bound(inf), self.beta1 == 0 or self.beta1**2 < self.beta2
        yield self.theorem(
            "bounded gradients",
            "n*G*sqrt(T) * ((2 - beta1) * D**2 / (4*alpha*(1 - beta1)) "
            "+ (1 + beta1) * alpha / sqrt((1 - beta2)*(1 - gamma)))",
            "d G √T ((2 - β₁) D²/(4α (1 - β₁)) + (1 + β₁) α/√((1 - β₂)(1 - γ))), where D is the box's "
            "width, G bounds ‖g‖∞ and γ = β₁²/β₂",
            hypotheses={"β₁² < β₂": fades, BOUNDED: inf > G},
            parameters={"n": game.dimension, "G": G, "gamma": self.beta1**2 / self.beta2 if self.beta2 else 0.0},
        )
