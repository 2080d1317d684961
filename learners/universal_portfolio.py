from math import inf, log

import attrs
import numpy as np

from arena.comparators import Simplex
from arena.errors import CannotPlay
from arena.forms import is_exactly
from arena.kernels import Array
from arena.losses import LogWealth
from arena.needs import SIMPLEX, Need
from arena.rules import Feedback, Game

from ._theorems import Sourced, Theorems

MAX_WORK = 10**9  # T^d


@attrs.define(slots=False)
class UniversalPortfolio(Sourced):
    """Cover's portfolio: the mean of all fixed portfolios, each weighted by the wealth that it has made.

    It is exact. The weighted portfolios are a mixture of Dirichlet distributions, one for each way to share the
    rounds so far among the stocks. A game therefore costs T^d steps, and the limit is 10⁹.
    """

    source = "Cover and Ordentlich, Universal portfolios with side information (1996); see docs/derivations.md"
    needs = (SIMPLEX, Need("the log of the wealth as its loss", lambda game: is_exactly(game.loss, LogWealth)))

    def start(self, game: Game, rng: np.random.Generator) -> None:
        self.stocks = game.dimension
        if self.stocks * log(game.rounds + 1) > log(1.01 * MAX_WORK):
            raise CannotPlay(f"it takes T^d steps, and the limit is {MAX_WORK:,}")
        # The logarithms of the mixture's weights. An axis counts one stock's rounds, and the last stock has the rest.
        self.mixture, self.played = np.zeros((1,) * (self.stocks - 1)), 0
        self.weights = game.action_space.centre

    def means(self) -> list[Array]:
        """For each stock, its mean share in each Dirichlet distribution."""
        counts = np.indices(self.mixture.shape, sparse=True)
        return [np.maximum(n + 1, 0) / (self.played + self.stocks) for n in (*counts, self.played - sum(counts))]

    def predict(self, x: Array) -> Array:
        return self.weights

    def observe(self, feedback: Feedback) -> None:
        grown = np.full([size + 1 for size in self.mixture.shape], -inf)
        for stock, mean in enumerate(self.means()):
            place = tuple(slice(1, None) if axis == stock else slice(-1) for axis in range(grown.ndim))
            with np.errstate(divide="ignore"):
                grown[place] = np.logaddexp(grown[place], self.mixture + np.log(mean * feedback.y[stock]))
        if grown.max() > -inf:  # if every stock is wiped out, there is nothing to learn
            self.mixture, self.played = grown - grown.max(), self.played + 1
            shares = np.array([(np.exp(self.mixture) * mean).sum() for mean in self.means()])
            self.weights = shares / shares.sum()

    def guarantees(self, game: Game) -> Theorems:
        yield self.theorem(
            "every fixed portfolio",
            "(stocks - 1) * log(T + 1)",
            "(d - 1) ln(T + 1), for any prices",
            against=Simplex(),
        )
