import itertools
import math
from collections.abc import Sequence

import attrs
import numpy as np

from arena.comparators import Family, Net
from arena.comparators.nets.linear import Constants
from arena.comparators.nets.net import MAX_NUMBERS, figure, must_fit
from arena.errors import InputError
from arena.forms import is_exactly
from arena.kernels import Array, dot, rebase, softmin
from arena.losses import Square
from arena.needs import GRADIENTS, NUMBERS
from arena.rules import Game
from arena.rules.parameters import whole

from ._needs import ANY_NUMBER
from ._ranges import Range, range_of
from ._theorems import Sourced, Theorems

MAX_DEPTH = 60
QUICK = 2**22  # the most weights that a chain may need, unless its depth is given
PROBES = 64


@attrs.define(slots=False)
class NetChaining(Sourced):
    """Chaining EWA on the nets of the game's class, of radii γ, γ/2, … γ/2ᴷ.

    Each function of the first net is a start. It adds a mix of links from each level, which it learns by
    multi-variable EG from its own residuals, and ewa mixes the results. Under any loss but the square there is one
    start, the middle of the range, and γ = B.

    Tuning: η = 1/(50B²), and η_k = √(2 ln N_k / T) 2ᵏ/(3Gγ) for N_k links, with G = 10B for the square loss. The
    `depth` K is ⌈log₂(γT/B)⌉, or as near as four million weights allow. `gamma` is the one with the least bound.
    """

    source = (
        "Gaillard and Gerchinovitz, A chaining algorithm for online nonparametric regression (COLT 2015), Theorem 2; "
        "see docs/derivations.md"
    )
    needs = (NUMBERS, GRADIENTS, ANY_NUMBER)

    gamma: float | None = None
    depth: int | None = None

    def start(self, game: Game, rng: np.random.Generator) -> None:
        self.range = range_of(game)
        chain, self.nets = self._chain(game).build()
        links = chain.links(self.nets)
        counts = [level.shape[1] for level in links]
        self.coarse, self.fine = np.hstack([np.zeros((2, 0), int), *links])
        self.edges, self.reaches = np.cumsum([0, *counts]), np.repeat(chain.reaches, counts)
        self.rates = np.sqrt(2 * np.log(counts) / game.rounds) / (chain.slope * chain.reaches)
        self.bound, self.entropy_bound = _by_levels(chain, counts), _by_entropy(chain)
        self.loss, self.eta = game.loss, 1 / (50 * game.B**2)
        self.totals = np.zeros(self.nets[0].size)
        self.gradients = np.zeros((self.nets[0].size, self.coarse.size))
        self.consulted: tuple[bytes, Array, Array] | None = None

    def consult(self, x: Array) -> tuple[Array, Array]:
        """Each start's forecast at x, and each link's value there."""
        if self.consulted is None or self.consulted[0] != x.tobytes():
            values = np.hstack([net.tabulate(x[None])[0] for net in self.nets]).clip(self.range.low, self.range.high)
            links = (values[self.fine] - values[self.coarse]).clip(-self.reaches, self.reaches)
            forecasts = values[: self.totals.size] + _mix_links(self.gradients, self.edges, self.rates, links)
            self.consulted = x.tobytes(), forecasts, links
        return self.consulted[1:]

    def predict(self, x: Array) -> float:
        mix = np.empty(self.totals.size)
        softmin(self.totals, self.eta, mix)
        return dot(mix, self.consult(x)[0])

    def update(self, x: Array, y: float) -> None:
        forecasts, links = self.consult(x)
        self.totals += self.loss.values(forecasts, y)
        rebase(self.totals)
        self.gradients += np.multiply.outer(self.loss.slopes(forecasts, y), links)
        self.consulted = None

    def guarantees(self, game: Game) -> Theorems:
        starts = "50B² ln N(γ) + " * has_starts(game)
        by_levels = self.theorem(
            "chaining",
            self.bound,
            f"{starts}√(2T) Σ 3Gγ 2⁻ᵏ √(ln N_k), plus T times the last net's radius times the loss's slope",
            against=self.range.against,
            hypotheses=self.range.may_clip(self.nets[-1]),
        )
        yield by_levels
        statement = f"{starts}12G √T ∫ √(ln N(ε)) dε from γ/2ᴷ⁺¹ to γ/2, plus the same last term"
        yield attrs.evolve(by_levels, name="entropy integral", bound=self.entropy_bound, statement=statement)

    def _chain(self, game: Game) -> "Chain":
        depth = None if self.depth is None else whole(self.depth, "depth", 1, MAX_DEPTH)
        if self.gamma is None:
            radii = self.range.radii() if has_starts(game) else [game.B]
            chains = [Chain.of(game, self.range, gamma, depth) for gamma in radii]
            if quick := [chain for chain in chains if chain.numbers <= (QUICK if depth is None else MAX_NUMBERS)]:
                return min(quick, key=lambda chain: _by_levels(chain, chain.pairs))
            return min(chains, key=lambda chain: chain.numbers)
        if not has_starts(game):
            raise InputError("gamma is for the square loss; under any other it is B")
        if not math.ulp(game.B) < self.gamma <= game.B:
            raise InputError(f"gamma must be above 0 and at most B = {game.B:g}, not {self.gamma}")
        return Chain.of(game, self.range, self.gamma, depth)


@attrs.frozen(eq=False)
class Chain:
    """Net k has a radius of at most γ/2ᵏ. A link joins a function of net k to one of net k - 1 that may be near it."""

    game: Game
    range: Range
    gamma: float
    nets: tuple[Net, ...]

    @classmethod
    def of(cls, game: Game, numbers: Range, gamma: float, depth: int | None) -> "Chain":
        """Without a depth, it goes down to the radius B/T, or as near as is quick."""
        middle = Net(1, game.B, lambda: Constants(np.array([game.middle])))
        chain = cls(game, numbers, gamma, (numbers.against.net(game, gamma) if has_starts(game) else middle,))
        deepest = max(math.ceil(math.log2(gamma * game.rounds / game.B) - 1e-9), 1) if depth is None else depth
        while chain.depth < deepest and chain.nets[-1].radius > 0:
            deeper = attrs.evolve(chain, nets=(*chain.nets, numbers.against.net(game, gamma / 2 ** len(chain.nets))))
            if depth is None and chain.depth > 0 and deeper.numbers > QUICK:
                break
            chain = deeper
        return chain

    @property
    def depth(self) -> int:
        return len(self.nets) - 1

    @property
    def pairs(self) -> list[int]:
        """The most links that each level can have."""
        return [coarse.size * fine.size for coarse, fine in itertools.pairwise(self.nets)]

    @property
    def numbers(self) -> int:
        return (self.nets[0].size + 4) * sum(self.pairs) + sum(net.size * (net.width + PROBES) for net in self.nets)

    @property
    def reaches(self) -> Array:
        """How long each level's links may be."""
        return 3 * self.gamma / 2.0 ** np.arange(1, self.depth + 1)

    @property
    def slope(self) -> float:
        """A bound on the loss's slope at a start plus a link from each level."""
        return 10 * self.game.B if has_starts(self.game) else self.range.steepest(2 * self.game.B) or 1.0

    def build(self) -> tuple["Chain", list[Family]]:
        """The chain with its nets' true sizes, and their functions."""
        sizes = ", ".join(figure(net.size) for net in self.nets[:4]) + ", …" * (self.depth > 3)
        advice = "lower its depth, raise gamma, or use a smaller class (chaining and chaining_tree list no nets)"
        must_fit(f"a chain of nets of {sizes} functions", self.numbers, advice)
        for k, net in enumerate(self.nets):
            asked = self.gamma / 2**k
            if net.cells > 1 or net.radius > asked * (1 + 1e-7):
                raise InputError(f"net(game, {asked:g}) must give a net of at most that radius, and without cells")
        families = [net.family() for net in self.nets]
        nets = tuple(attrs.evolve(net, size=family.size) for net, family in zip(self.nets, families, strict=True))
        return attrs.evolve(self, nets=nets), families

    def links(self, families: Sequence[Family]) -> list[Array]:
        """For each level, the places of its links' coarse ends and fine ends, in all the nets side by side.

        Two functions that are near one member are near each other, so any x at which they aren't rules the pair out.
        """
        from scipy.spatial.distance import cdist

        game, links = self.game, []
        probes = np.random.default_rng(0).uniform(*game.x_range, (PROBES, game.dimension))
        probes[::2] = np.where(probes[::2] < np.mean(game.x_range), *game.x_range)
        tables = [family.tabulate(probes).clip(game.low, game.high).T for family in families]
        firsts = np.cumsum([0, *map(len, tables)])
        rounding = 1e-6 * game.B + 1e-14 * abs(game.middle)
        for k, (coarse, fine) in enumerate(itertools.pairwise(net.radius for net in self.nets)):
            near = cdist(tables[k], tables[k + 1], "chebyshev") <= coarse + fine + rounding
            if not near.any():
                raise InputError(f"the nets of radius {coarse:g} and {fine:g} are too far apart to cover one class")
            links.append(np.array(near.nonzero()) + firsts[k : k + 2, None])
        return links


def has_starts(game: Game) -> bool:
    """Whether ewa can mix a coarse net. Under any other loss every chain starts from the middle of the range."""
    return is_exactly(game.loss, Square)


def _by_levels(chain: Chain, links: Sequence[int]) -> float:
    entropies = np.sqrt([math.log(count) for count in links])
    return _at_the_ends(chain) + math.sqrt(2 * chain.game.rounds) * chain.slope * float(chain.reaches @ entropies)


def _by_entropy(chain: Chain) -> float:
    """N(ε) is the size of the largest net in use whose nominal radius is at least ε."""
    entropies = np.maximum.accumulate(np.sqrt([math.log(net.size) for net in chain.nets]))[1:]
    integral = float(chain.gamma / 2.0 ** np.arange(2, chain.depth + 2) @ entropies)
    return _at_the_ends(chain) + 12 * chain.slope * math.sqrt(chain.game.rounds) * integral


def _at_the_ends(chain: Chain) -> float:
    """What it costs to mix the first net, and to stop at the last."""
    return 50 * chain.game.B**2 * math.log(chain.nets[0].size) + chain.range.approximation(chain.nets[-1].radius)


def _mix_links(gradients: Array, edges: Array, rates: Array, links: Array) -> Array:
    """For each start, the sum over the levels of EG's mix of that level's links."""
    sums = np.zeros(len(gradients))
    for first, last, rate in zip(edges[:-1], edges[1:], rates, strict=True):
        totals = gradients[:, first:last]
        weights = np.exp(rate * (totals.min(axis=1, keepdims=True) - totals))
        sums += weights @ links[first:last] / weights.sum(axis=1)
    return sums
