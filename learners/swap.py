from math import log, sqrt

import attrs
import numpy as np

from arena.comparators import Simplex
from arena.games.choice import Choice
from arena.games.convex import Convex
from arena.kernels import Array, smallest, total
from arena.needs import EXPERTS, GRADIENTS, SIMPLEX
from arena.rules import Feedback, Game, Learner

from ._copies import copies_of
from ._experts import Move, experts_of
from ._theorems import Theorems
from ._tuning import as_prior, known, ln
from ._wrapper import Piece, Sums, Wrapper
from .eg import EG

NO_X = np.zeros(0)


@attrs.define(slots=False)
class Swap(Wrapper):
    """Bounds swap regret. It keeps a copy of `inner` for each expert i, and feeds it p_i times the gradient.

    The gradient is first shifted, and divided by s, to lie in [0, 1]. The copies' distributions are the rows of a
    matrix Q, and it plays the distribution p for which p = pQ.

    Tuning: the copies of `eg` share the losses, so unless it is given a rate they have η = √(8 d ln d / T).
    """

    source = "Blum and Mansour, From external to internal regret (2007); see docs/derivations.md"
    needs = (EXPERTS, SIMPLEX, GRADIENTS)

    inner: Learner

    def start(self, game: Game, rng: np.random.Generator) -> None:
        self.experts = experts_of(game, gradient_trick=True)
        d, self.s = self.experts.size, known(self.experts.spread)
        self.first = (Choice if game.draws else Convex)(d=d, low=0, high=1, rounds=game.rounds)
        if type(self.inner) is EG and self.inner.eta is None:
            self.inner = attrs.evolve(self.inner, eta=sqrt(8 * d * ln(d) / game.rounds))
        self.copies = copies_of(self.inner, [self.first] * d, rng)
        self.copies.start(d)
        self.system, self.identity, self.target = np.ones((d + 1, d)), np.eye(d), np.eye(d + 1)[-1]
        self.weights, self.loop_turns = self.stationary(), self.copies.loop_turns

    def stationary(self) -> Array:
        """Least squares with p ≥ 0 finds a fixed point even if the chain falls into several parts."""
        from scipy.optimize import nnls

        self.system[:-1] = self.copies.predict(NO_X).T - self.identity
        p = nnls(self.system, self.target, maxiter=30 * len(self.identity))[0]
        return np.asarray(p / total(p))

    def predict(self, x: Array) -> Move:
        return self.experts.mean(self.weights, x)

    def observe(self, feedback: Feedback) -> None:
        gradient = self.experts.gradient(feedback)
        losses = np.minimum((gradient - smallest(gradient)) / self.s, 1.0)
        self.copies.update(NO_X, self.weights[:, None] * losses)
        self.weights = self.stationary()

    def guarantees(self, game: Game) -> Theorems:
        d, pieces = self.experts.size, [Piece(self.first, range(game.rounds))] * self.experts.size
        if type(self.inner) is EG:
            eta, log_d = self.inner.eta, -log(as_prior(self.inner.prior, d).min())
            statement = "s (d ln(d)/η + η T/8) around eg, which is s √(T d ln d / 2) as tuned"
            bound = d * log_d / eta + eta * game.rounds / 8
            theorems = [self.theorem("shared losses", bound, statement)]
        else:
            sums = Sums(self.inner, self.first, self.first, d, source=self.source)
            known_ones = [each for each in sums.theorems if sums.is_known(each) and not each.by_chance]
            how = "s d times the inner learner's bound"
            theorems = [sums.before_play(each, pieces, "over the copies", how) for each in known_ones]
        for in_units in theorems:
            theorem = attrs.evolve(in_units, bound=self.s * float(in_units.bound))  # type: ignore[arg-type]
            for regret in ("swap", "internal"):
                yield attrs.evolve(theorem, name=f"{regret} regret, {theorem.name}", regret=regret, against=None)
            yield attrs.evolve(theorem, against=Simplex())
