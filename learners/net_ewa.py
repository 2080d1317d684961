import math

import attrs
import numpy as np

from arena.comparators import Net
from arena.comparators.nets.net import MAX_NUMBERS, figure, must_fit, power
from arena.comparators.nets.smooth import cell_of
from arena.errors import CannotPlay
from arena.kernels import Array, clip, compiled, count, dot, rebase, softmin
from arena.needs import GRADIENTS, NUMBERS
from arena.rules import Feedback, Game
from arena.rules.parameters import one_of

from ._needs import ANY_OUTCOME, INTERVAL, either
from ._ranges import range_of
from ._theorems import Sourced, Theorems
from ._tuning import Tuned, at_most, ln, positive, tuned

QUICK = 2**16  # the most functions in a net that nobody asked for by its radius: a round's time is proportional


@compiled
@attrs.define(slots=False)
class NetEWA(Sourced):
    """ewa on a net of the game's class, clipped to the range. For Hölder functions, one ewa in each of A cells.

    Tuning: η = 1/(8B²) for the square loss; otherwise √(8 A ln N / T)/s, where the losses spread over s. The `radius`
    ε balances the entropy against εT with constants left out, as the slides do: √T cells for Lipschitz functions.
    tuning="refined" takes the ε with the least bound instead. Either keeps to 65,536 functions (in a cell).
    """

    source = "Gaillard, A chaining algorithm for online nonparametric regression (slides, 2015), slides 9 to 11"
    needs = (either(INTERVAL, NUMBERS), GRADIENTS, ANY_OUTCOME)

    radius: float | None = None
    eta: Tuned = None
    tuning: str = attrs.field(default="paper", validator=one_of("paper", "refined"))

    def start(self, game: Game, rng: np.random.Generator) -> None:
        self.range = range_of(game)
        if self.radius is None:
            net = self._best_net(game)
        else:
            net = self.range.against.cell_net(game, positive("radius", self.radius))
        must_fit(_described(net, game), _numbers(net, game), "use a larger radius, or a smaller class")
        self.members, self.cells = net.family(), net.cells
        net = attrs.evolve(net, size=self.members.size)
        self.eta, self.bound = self._rate(net, game), self._bound(net, game)
        self.totals = np.zeros((net.cells**game.dimension, self.members.size))
        self.advice, self.scratch = np.zeros((2, self.members.size))
        self.has_advice, self.advised_at = False, np.zeros(game.x_size)
        self.loop_turns = self.members.size // (120 if game.has_features else 1)

    def consult(self, x: Array) -> Array:
        """Sets the advice at x, and gives the totals of its cell."""
        if not self.has_advice or count(self.advised_at == x) < x.size:
            self.members.advise(x, self.advice)
            self.advice[:] = clip(self.advice, self.range.low, self.range.high)
            self.advised_at[:] = x
            self.has_advice = True
        return self.totals[cell_of(x, self.cells)]  # type: ignore[no-any-return]

    def predict(self, x: Array) -> float:
        softmin(self.consult(x), self.eta, self.scratch)
        return dot(self.scratch, self.advice)

    def observe(self, feedback: Feedback) -> None:
        totals = self.consult(feedback.x)
        self.range.score(self.advice, feedback, self.scratch)
        totals += self.scratch
        rebase(totals)

    def guarantees(self, game: Game) -> Theorems:
        mixing = "A ln(N)/η" if at_most(self.eta, game.exp_concavity) else "A ln(N)/η + η s² T/8"
        yield self.theorem(
            "net",
            self.bound,
            f"{mixing} + GεT, for A cells of N functions, a radius ε and a loss of slope at most G",
            against=self.range.against,
            hypotheses=self.range.may_clip(self.members),
        )

    def _rate(self, net: Net, game: Game) -> float:
        slow = math.sqrt(8 * ln(net.size) / game.rounds * power(net.cells, game.dimension)) / (
            game.action_spread or 1.0
        )
        return tuned("eta", self.eta, game.exp_concavity or slow)

    def _bound(self, net: Net, game: Game) -> float:
        rate = self._rate(net, game)
        unstable = (
            0.0
            if at_most(rate, game.exp_concavity)
            else rate * game.action_spread * game.action_spread * game.rounds / 8
        )
        mixing = power(net.cells, game.dimension) * math.log(net.size) / rate + unstable if net.size > 1 else 0.0
        return mixing + self.range.approximation(net.radius)

    def _order(self, net: Net, game: Game) -> float:
        """The bound without its constants, and without the logarithm that cells cost."""
        entropy = power(net.cells, game.dimension) + math.log(net.size)
        mixing = entropy if game.exp_concavity else math.sqrt(entropy) * math.sqrt(game.rounds)
        return float(mixing + game.rounds * net.radius * 2 / (self.range.high - self.range.low))

    def _best_net(self, game: Game) -> Net:
        nets = [self.range.against.cell_net(game, radius) for radius in self.range.radii()]
        cost = self._order if self.tuning == "paper" else self._bound
        nets.sort(key=lambda net: cost(net, game))
        quick = (net for net in nets if (net.size <= QUICK or net.radius == 0) and _numbers(net, game) <= MAX_NUMBERS)
        best, useless = next(quick, None), game.rounds * game.action_spread
        if best is None or self._bound(nets[0], game) < useless <= self._bound(best, game):
            raise CannotPlay(
                f"its tuning needs {_described(nets[0], game)}, and no net within the limits ({QUICK:,} functions, "
                "512 MiB of memory) has a useful bound; use a smaller class or d, or give a radius"
            )
        return best


def _numbers(net: Net, game: Game) -> int:
    return net.size * (power(net.cells, game.dimension) + net.width + 2)


def _described(net: Net, game: Game) -> str:
    cells = f" in each of {figure(power(net.cells, game.dimension))} cells" if net.cells > 1 else ""
    return f"a net of {figure(net.size)} functions{cells}"
