from math import inf, log, log2, nan, sqrt, ulp
from typing import Any

import attrs
import numpy as np

from arena.comparators import Holder
from arena.comparators.nets.net import MAX_NUMBERS, ROUNDING, must_fit, round_up
from arena.comparators.nets.smooth import coefficient_bounds, locate
from arena.errors import CannotPlay
from arena.kernels import Array, clip, compiled, dot, rebase, softmin
from arena.needs import FEATURES
from arena.rules import Game
from arena.rules.parameters import one_of

from ._needs import ANY_NUMBER, ANY_OUTCOME, SQUARE_LOSS, holder_class, require
from ._theorems import Sourced, Theorems
from ._trees import MAX_STARTS, Tree, fitted_tree

MAX_DEPTH = 30


@compiled
@attrs.define(slots=False)
class Chaining(Sourced):
    """The efficient Chaining EWA, for the square loss and Hölder functions on [0, 1] of smoothness β > 1/2.

    Each of A cells has a coarse net of N polynomials, called its starts, and is halved M times. In each node of that
    tree, each start corrects each of its coefficients by adaptive EG over ±r: after v visits the correction is
    -r tanh(√(ln 2/(v + 1)) Σg/G). In the cell of x, ewa mixes the corrected starts.

    Tuning: A = ⌈((λ/B)² T)^(1/(2β+1))⌉ and η = 1/(8B²), with the forecasts clipped; a tree that won't fit in 512 MiB
    is made coarser. tuning="paper" is Gaillard and Gerchinovitz's own, for Lipschitz functions: A = ⌈λT^(1/3)/B⌉,
    γ = λ/A, N = ⌈2B/γ⌉ + 1, M = ⌈log₂(γT/B)⌉ and η = 1/(32B²), with no clipping.
    """

    source = (
        "Gaillard and Gerchinovitz, A chaining algorithm for online nonparametric regression (COLT 2015), Theorem 6; "
        "the constants are in docs/derivations.md"
    )
    needs = (FEATURES, SQUARE_LOSS, ANY_OUTCOME)

    tuning: str = attrs.field(default="refined", validator=one_of("refined", "paper"))

    def start(self, game: Game, rng: np.random.Generator) -> None:
        functions, B, T = holder_class(game), game.B, game.rounds
        if game.x_size != 1 or not functions.smoothness > 0.5:
            raise CannotPlay("it needs d=1 and a smoothness above 1/2; chaining_tree takes others")
        if self.tuning == "paper":
            require(ANY_NUMBER, game)
            self.tree = tree = published_tree(functions, B, T)
            self.eta, self.G, self.clip = 1 / (32 * B * B), 8 * B, inf
        else:
            self.tree = tree = balanced_tree(functions, B, T)
            self.eta, self.G, self.clip = 1 / (8 * B * B), steepest(tree, B), B
        self.middle, self.cells, self.radii = game.middle, tree.cells, tree.radii
        # The starts are innermost everywhere, so that the loops over them vectorise.
        self.polynomials, self.totals = tree.polynomials(), np.zeros((tree.cells, tree.starts))
        self.gradients, self.visits = np.zeros((tree.nodes, *self.polynomials.shape)), np.zeros(tree.nodes)
        self.forecasts, self.clipped, self.mix = np.zeros((3, tree.starts))
        self.forecasts_at, self.loop_turns = nan, self.radii.size * (2 + tree.starts // 400)

    def node(self, x: float, level: int) -> tuple[int, float]:
        """The node of this level that holds x, and x's place z in it, from -1 to 1."""
        place, z = locate(x, self.cells << level)
        return (self.cells << level) - self.cells + place, z

    def forecast(self, x: float) -> None:
        """Each start's polynomial plus its corrections on the path to x, measured from the middle of the range."""
        forecasts = self.forecasts
        forecasts[:] = self.polynomials[0]
        z, power = self.node(x, 0)[1], 1.0
        for k in range(1, len(self.polynomials)):
            power *= z
            forecasts += power * self.polynomials[k]
        for level in range(len(self.radii)):
            node, z = self.node(x, level)
            rate, power = sqrt(log(2) / (self.visits[node] + 1)) / self.G, 1.0
            for k in range(len(self.polynomials)):
                forecasts -= self.radii[level, k] * power * np.tanh(rate * self.gradients[node, k])
                power *= z
        self.clipped[:] = clip(forecasts, -self.clip, self.clip)
        self.forecasts_at = x

    def predict(self, x: Array) -> float:
        self.forecast(x[0])
        softmin(self.totals[self.node(x[0], 0)[0]], self.eta, self.mix)
        return self.middle + dot(self.mix, self.clipped)

    def update(self, x: Array, y: float) -> None:
        if self.forecasts_at != x[0]:  # the feedback is late
            self.forecast(x[0])
        errors, clipped, totals = self.forecasts, self.clipped, self.totals[self.node(x[0], 0)[0]]
        target, self.forecasts_at = y - self.middle, nan
        totals += np.square(clipped - target)
        errors -= target
        rebase(totals)
        for level in range(len(self.radii)):
            (node, z), power = self.node(x[0], level), 1.0
            self.visits[node] += 1
            for k in range(len(self.polynomials)):
                gradients = self.gradients[node, k]
                gradients += 2 * power * errors
                power *= z

    def guarantees(self, game: Game) -> Theorems:
        tree, functions, B, T = self.tree, holder_class(game), game.B, game.rounds
        if self.tuning == "paper":
            corrections = 32 * (1 + sqrt(2)) * B * functions.constant * sqrt(T * log(2) / tree.cells)
            bound = 32 * B * B * tree.cells * log(tree.starts) + corrections + 2 * B * B + B * B / (4 * T)
            statement = "32B² (λ/γ) ln N + 32(1 + √2) B √(λγT ln 2) + 2B² + B²/(4T), of order T^(1/3) ln T"
            yield self.theorem("chaining", bound, statement, against=functions)
            return
        order = "on a tree made coarser to fit in memory" if tree.coarsened else "of order T^(1/(2β+1)) ln T"
        yield self.theorem(
            "chaining",
            worst_case(tree, B, T),
            f"8B² A ln N + 2G √(ln 2) Σ r_{{m,k}} √(A 2ᵐ T) + T e (2B + e), {order}, "
            "less a credit for the starts that are nearly the best",
            against=functions,
        )
        yield self.theorem(
            "visits",
            lambda transcript, _: by_visits(tree, B, transcript.x[:, 0], transcript.y - game.middle),
            "the same, from the visits of each node and the mean and variance of y in each cell",
            against=functions,
        )


def balanced_tree(functions: Holder, B: float, T: int) -> Tree:
    """The default tuning. The starts are λ/A^β apart, and the tree is deep enough that its leaves cost about B² A."""
    beta, constant = functions.smoothness, functions.constant
    root = 1 / (2 * beta + 1)
    cells = min(round_up((constant / B) ** (2 * root) * T**root), MAX_NUMBERS)
    spacing = max(constant / cells**beta, ulp(0.0))
    counts = [min(round_up(2 * c / spacing) + 1, MAX_STARTS) for c in coefficient_bounds(functions, B, 0.5 / cells)]
    depth, enough = 0, B * cells * (1 + ROUNDING)
    while depth < MAX_DEPTH and T * constant * (0.5 / (cells << depth)) ** beta > enough:
        depth += 1
    return fitted_tree(functions, B, cells, tuple(counts), depth, lambda tree: simple_bound(tree, B, T))


def published_tree(functions: Holder, B: float, T: int) -> Tree:
    """As published for the constant 1. For another, the unit of y is the constant."""
    if functions.smoothness != 1:
        raise CannotPlay('tuning="paper" needs smoothness 1')
    cells = round_up(functions.constant * T ** (1 / 3) / B)
    gamma = functions.constant / cells
    starts = round_up(2 * B / gamma) + 1
    depth = round_up(log2(gamma) + log2(T / B))
    must_fit("the paper's tree", (cells << depth + 1) * (starts + 1), "play fewer rounds, or use the default tuning")
    return Tree(cells, (starts,), [B], np.array([[0.0], *([gamma / 2**level] for level in range(depth))]))


# The bounds of the default tuning, for a tree of any sizes. docs/derivations.md proves them, in the same symbols.


def steepest(tree: Tree, B: float) -> float:
    """G: a bound on the loss's slope at a corrected start."""
    return 2 * (B + sum(tree.reaches) + float(tree.radii.sum()))


def simple_bound(tree: Tree, B: float, T: int) -> float:
    """What mixing the starts costs, then learning the corrections, then stopping at the leaves."""
    mixing = 8 * B * B * tree.cells * log(tree.starts)
    corrections = 2 * steepest(tree, B) * sqrt(log(2)) * tree.cells * _evenly(tree, T)
    return mixing + corrections + T * tree.error * (4 * B + tree.error)


def worst_case(tree: Tree, B: float, T: int) -> float:
    """The visits are spread evenly, the mean of y is at an end of the range, and its variance is as large as can be."""
    gaps, rho = tree.radii[0, 0] * np.maximum(2 * np.arange(tree.counts[0]), 1), _evenly(tree, T)
    cell = _in_cells(tree, B, T / tree.cells, gaps[:, None], B * B, rho, rho)
    return tree.cells * float(cell[0]) + T * tree.error * (2 * B + tree.error)


def by_visits(tree: Tree, B: float, x: Array, y: Array) -> float:
    """For one game, with y measured from the middle of the range."""
    count = tree.cells << tree.depth
    leaves, leaf_of, leaf_visits = np.unique(np.minimum(x * count, count - 1).astype(int), False, True, True)
    cell_of_leaf = np.unique(leaves >> tree.depth, return_inverse=True)[1]
    cell_of = cell_of_leaf[leaf_of]
    n = np.bincount(cell_of)
    means = np.bincount(cell_of, y) / n
    variances = np.bincount(cell_of, (y - means[cell_of]) ** 2) / n
    rho, rho_even = np.zeros((2, n.size))
    for m, radius in enumerate(tree.radii.sum(axis=1)):
        _, first_leaf, node_of_leaf = np.unique(leaves >> (tree.depth - m), True, True)
        rho += radius * np.bincount(cell_of_leaf[first_leaf], np.sqrt(np.bincount(node_of_leaf, leaf_visits)))
        rho_even += radius * np.sqrt(np.bincount(cell_of_leaf[first_leaf]) * n)
    gaps = np.abs((np.linspace(-B, B, tree.counts[0]) * (tree.counts[0] > 1))[:, None] - means)
    cells = _in_cells(tree, B, n, gaps, variances, rho, rho_even)
    return float(cells.sum() + y.size * tree.error * (2 * y.std() + tree.error))


def _evenly(tree: Tree, T: int) -> float:
    """ρ, when all the nodes of a level have the same number of visits."""
    return sum(float(radii.sum()) * sqrt(2**m * T / tree.cells) for m, radii in enumerate(tree.radii))


def _in_cells(tree: Tree, B: float, n: Any, gaps: Array, variance: Any, rho: Any, rho_even: Any) -> Array:
    """The regret in each cell against the leaves' polynomials. `gaps` has δ, with a row for each constant term."""
    G, higher, unit = steepest(tree, B), sum(tree.reaches[1:]), 8 * B * B
    w, D = higher + tree.radii[1:].sum(), higher + tree.radii.sum()
    slopes = np.minimum(2 * (D + np.sqrt(variance + gaps**2)), G)
    behind = n * np.maximum(gaps + w - tree.radii[0, 0], 0) ** 2 + sqrt(log(2)) * (G * rho + slopes * rho_even)
    together = -unit * np.logaddexp.reduce(-behind / unit, axis=0)
    return np.asarray(unit * log(tree.starts) + np.minimum(together, 2 * G * sqrt(log(2)) * rho))
