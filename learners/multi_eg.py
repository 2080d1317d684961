import math
from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from arena.comparators import Entropy, Product, Simplex
from arena.errors import InputError
from arena.forms import is_exactly
from arena.kernels import compiled, reweigh
from arena.needs import GRADIENTS, POINTS, Need, plays_on
from arena.rules import Feedback, Game

from ._descent import Descent
from ._experts import BOUNDED
from ._theorems import Theorems
from ._tuning import as_prior, ln, tuned

SIMPLICES = Need(
    "a product of simplices as its domain, such as product([2, 3])",
    lambda game: plays_on(game, Product, Simplex),
)


@compiled
@attrs.define(slots=False)
class MultiEG(Descent):
    """Multi-variable EG: one `eg` on each simplex of a product, all fed by one jointly convex loss.

    `eta` is one rate, or one for each simplex. `prior` has an entry for each coordinate.

    Tuning: η_k = √(8 ln N_k / T)/s on a simplex of N_k coordinates, where a gradient's entries spread over s. With
    entries in [-G, G] that is √(2 ln N_k / T)/G.
    """

    source = (
        "Gaillard, A chaining algorithm for online nonparametric regression (slides, 2015), Multi-variable EG; "
        "the constants are in docs/derivations.md"
    )
    needs = (POINTS, SIMPLICES, GRADIENTS)

    eta: float | Sequence[float] | None = None
    prior: Sequence[float] | None = None

    def tune(self, game: Game, d: int) -> None:
        product = game.domain if is_exactly(game.domain, Product) else Product((d,))
        given: Any = [self.eta] * len(product.sizes) if np.ndim(self.eta) == 0 else self.eta  # type: ignore[arg-type]
        if len(given) != len(product.sizes):
            raise InputError(f"eta must be one number, or one for each of the {len(product.sizes)} simplices")
        self.edges, self.sizes = product.edges, np.array(product.sizes)
        self.s = self.experts.spread
        defaults = (math.sqrt(8 * ln(size) / game.rounds) / self.s for size in product.sizes)
        self.rates = np.array([tuned("eta", *pair) for pair in zip(given, defaults, strict=True)])
        surprises = [np.log(part.sum() / part) for part in product.split(as_prior(self.prior, d))]
        self.start_cost = float(np.array([each.max() for each in surprises]) @ (1 / self.rates))
        self.totals = np.concatenate(surprises) / self.rates.repeat(self.sizes)
        self.loop_turns = 2 * self.rates.size
        self.weigh()

    def observe(self, feedback: Feedback) -> None:
        self.totals += self.experts.gradient(feedback)
        self.weigh()

    def weigh(self) -> None:
        for k in range(self.rates.size):
            first, last = self.edges[k], self.edges[k + 1]
            reweigh(self.totals[first:last], self.rates[k], self.weights[first:last])

    def guarantees(self, game: Game) -> Theorems:
        rates = float(self.rates[self.sizes > 1].sum())
        yield self.theorem(
            "bounded gradients",
            self.start_cost + rates * self.s * self.s * game.rounds / 8,
            "Σ_k ln(N_k)/η_k + η_k s² T/8, which is s √(T/2) Σ_k √(ln N_k) as tuned",
            hypotheses={BOUNDED: self.s < math.inf},
        )
        yield self.every_point(
            "every point",
            "rates/8 * squared_spreads",
            "Σ_k KL(u_k ‖ prior_k)/η_k + (η_k/8) Σ s_t², for every u and at every round",
            penalty=Entropy(self.rates, self.prior),
            parameters={"rates": rates},
        )
