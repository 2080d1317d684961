import math

import attrs
import numpy as np

from arena.comparators import Holder
from arena.comparators.nets.net import ROUNDING, must_fit
from arena.comparators.nets.smooth import locate
from arena.kernels import Array, compiled, tanh
from arena.needs import FEATURES, GRADIENTS
from arena.rules import Feedback, Game
from arena.rules.parameters import whole

from ._needs import ANY_NUMBER, INTERVAL, either, holder_class
from ._ranges import range_of
from ._theorems import Sourced, Theorems
from ._tuning import known

MAX_DEPTH = 50  # a float has few more bits


@compiled
@attrs.define(slots=False)
class ChainingTree(Sourced):
    """Chaining for any convex loss and Lipschitz functions on [0, 1]^d: a sum of corrections, one for each level.

    Level m cuts [0, 1]^d into 2^(dm) cubes. Each has a correction of at most r_m, learnt by adaptive EG from the
    slopes g of the rounds that visit it: after v visits it is -r_m tanh(√(ln 2/(v + 1)) Σg/G), where G bounds |g|.
    In convex on an interval there is no x, so the root is all.

    Tuning: `depth` M = ⌈log₂(T)/d⌉, r₀ = B and r_m = λ/2^(m+1), or λ/2^(β(m+1)) for a smoothness β below 1.
    """

    source = (
        "Gaillard, A chaining algorithm for online nonparametric regression (slides, 2015), slides 23 and 24; "
        "the constants are in docs/derivations.md"
    )
    needs = (either(INTERVAL, FEATURES), GRADIENTS, ANY_NUMBER)

    depth: int | None = None

    def start(self, game: Game, rng: np.random.Generator) -> None:
        self.range = numbers = range_of(game)
        self.middle, B = (numbers.low + numbers.high) / 2, (numbers.high - numbers.low) / 2
        self.radii, self.error = np.array([B]), 0.0
        if game.x_size:
            default = math.ceil(math.log2(game.rounds) / game.x_size - ROUNDING)
            depth = whole(default if self.depth is None else self.depth, "depth", 0, MAX_DEPTH)
            changes = [_change(holder_class(game), B, 0.5 ** (level + 1)) for level in range(depth + 1)]
            self.radii, self.error = np.array([B, *changes[1:]]), changes[-1]
        self.G = known(numbers.steepest(float(self.radii[1:].sum())))

        # A cube is halved one axis at a time, and a half is made when a round first learns in it.
        splits, shared = game.x_size * (self.radii.size - 1), game.rounds.bit_length()
        nodes = (2 << min(splits, shared - 1)) + max(splits - shared + 1, 0) * game.rounds
        must_fit("its tree", 3 * nodes, "play fewer rounds, or lower its depth")
        self.halves = np.zeros((nodes, 2), np.int32)  # node 0 stands for any that isn't made yet
        self.gradients, self.visits = np.zeros((2, nodes))
        self.made, self.loop_turns = 1, splits

    def child(self, node: int, x: Array, level: int, make: bool) -> int:
        """The node of this level that holds x, from the one above it."""
        for k in range(x.size):
            side = locate(x[k], 1 << level)[0] & 1
            if make and self.halves[node, side] == 0 and self.made + 1 < self.visits.size:
                self.made += 1
                self.halves[node, side] = self.made
            node = int(self.halves[node, side])
        return node

    def predict(self, x: Array) -> float:
        node, forecast = 1, 0.0
        for level in range(self.radii.size):
            node = self.child(node, x, level, False) if level else node
            rate = math.sqrt(math.log(2) / (self.visits[node] + 1)) / self.G
            forecast -= self.radii[level] * tanh(rate * self.gradients[node])
        return self.middle + forecast

    def observe(self, feedback: Feedback) -> None:
        node, slope = 1, self.range.slope(feedback)
        for level in range(self.radii.size):
            node = self.child(node, feedback.x, level, True) if level else node
            if node:  # played live past its horizon, the tree may be full
                self.gradients[node] += slope
                self.visits[node] += 1

    def guarantees(self, game: Game) -> Theorems:
        T = game.rounds
        visited = np.minimum(2.0 ** np.minimum(game.x_size * np.arange(self.radii.size), 64), T)
        yield self.theorem(
            "chaining",
            self.G * float(2 * math.sqrt(math.log(2)) * self.radii @ np.sqrt(visited * T) + T * self.error),
            "2G √(ln 2) Σ r_m √(min(2^(dm), T) T) + G T λ/2ᴹ⁺¹: "
            "of order √T for d = 1, √T ln T for d = 2, and T^((d-1)/d) above",
            against=holder_class(game) if game.x_size else game.domain,
        )


def _change(functions: Holder, B: float, distance: float) -> float:
    """The most that a member changes over this distance. Above smoothness 1, its slope is at most B."""
    if functions.smoothness > 1:
        return B * distance
    return float(min(functions.constant * distance**functions.smoothness, 2 * B))
