"""A third set of twenty false regret claims, over all the games and notions of regret, each with a witness.

They were written by a model that had not read the search, and had not run it on them.
"""

import math

import numpy as np

import arena

from .common import Average, Case, Descent, Hedge, Histogram, Script, charge, gibbs, wave

DISC = "convex(d=2, domain=ball, outcomes=ball)"
LINE = "convex(d=1, domain=free)"


class BriskHedge(Hedge):
    """Hedge pays for the variance under its own weights. Only Prod and its kin pay for the comparator's instead."""

    def start(self, game, rng):
        super().start(game, rng)
        self.eta = 0.2


class FixedShare(Hedge):
    """Sharing costs about alpha/eta in every round, and the claim leaves that term out."""

    def start(self, game, rng):
        super().start(game, rng)
        self.eta, self.alpha = 0.3, 0.01

    def update(self, x, y):
        masses = self.weights * np.exp(-self.eta * y)
        self.weights = (1 - self.alpha) * masses / masses.sum() + self.alpha / y.size


class HoldsTheWeight(arena.Adversary):
    """Sinks the first expert, then keeps its weight near 0.65, and at last lets it win."""

    def outcome(self, view):
        sinks = view.t <= 30 or (view.t <= view.game.rounds - 20 and view.prediction[0] > 0.65)
        return np.array(charge(1 if sinks else -1))


def late_riser(t):
    """The second expert takes the lead just as the third begins to gain on it."""
    return [0, 1, 1] if t <= 500 else [1, 0, 1] if t <= 1000 else [1, 0.8, 0]


def halves_then_quarter(t):
    """Keeps two halves of the 32 experts level, and then lets a quarter of them win."""
    experts = np.arange(32)
    return (experts + t) % 2 if t <= 966 else experts >= 8


class DropsStaleFeedback(Hedge):
    """It ignores feedback that a later round's has overtaken, so whoever sets the delays chooses what it learns."""

    newest = 0

    def observe(self, feedback):
        if feedback.t > self.newest:
            self.newest = feedback.t
            self.update(feedback.x, feedback.y)


class DelaysOddRounds(Script):
    def delay(self, view):
        return 2 * (view.t % 2)


class SmoothedBayes(Average):
    """An epsilon guards the logarithms, and so all the forecasts far below it look alike."""

    eta = 1.0

    def update(self, x, y):
        self.learn(-y * np.log(x + 1e-6) - (1 - y) * np.log(1 - x + 1e-6))


class RestartsOnDrift(Average):
    """It starts again when its recent loss jumps above its usual loss, even if every expert did as badly."""

    recent = usual = 1.0

    def update(self, x, y):
        loss = (self.predict(x) - y) ** 2
        self.recent += (loss - self.recent) / 5
        self.usual += (loss - self.usual) / 100
        super().update(x, y)
        if self.recent > self.usual + 1.5:
            self.recent = self.usual
            self.learn(-self.losses)


class SelfConfident(Average):
    """Its rate follows the best expert's loss. The claim has the constant of a rate that knows that loss in advance."""

    def update(self, x, y):
        self.losses += np.abs(y - x)
        self.weights = gibbs(math.sqrt(2 * math.log(x.size) / (1 + self.losses.min())) * self.losses)


class ClippedRidge(arena.Learner):
    """Ridge regression leaves this round's x out of the matrix. That costs four times Vovk's logarithm."""

    games = ("regression",)

    def start(self, game, rng):
        self.xx, self.xy = 1e-6, 0.0

    def predict(self, x):
        return max(-1.0, min(1.0, x[0] * self.xy / self.xx))

    def update(self, x, y):
        self.xx += x[0] ** 2
        self.xy += x[0] * y


class InterpolatedHistogram(Histogram):
    """It joins the cells' means by lines, and trusts a mean of one outcome as much as a mean of hundreds."""

    def predict(self, x):
        filled = sorted(self.cells)
        centres = [(cell[0] + 0.5) / self.bins for cell in filled]
        return float(np.interp(x[0], centres, [self.cells[cell][1] for cell in filled])) if filled else 0.0


class DiscDescent(Descent):
    """Projected gradient descent on the unit Euclidean ball."""

    def step(self, move):
        point = self.weights - move
        self.weights = point / max(1.0, math.sqrt(point @ point))


class AdaptiveClipping(DiscDescent):
    """It clips each gradient at twice the mean norm, so rare large ones lose to a small steady one."""

    norms = 0.0

    def update(self, x, y):
        size = math.sqrt(y @ y)
        self.seen += 1
        self.norms += size
        limit = 2 * self.norms / self.seen
        self.step(self.eta * y * (limit / size if size > limit else 1.0))


class DiscMomentum(DiscDescent):
    """Momentum makes the point lag. That costs most if the gradient turns slowly and never stops turning."""

    beta, velocity = 0.8, 0.0

    def update(self, x, y):
        self.velocity = self.beta * self.velocity + (1 - self.beta) * y
        self.step(self.eta * self.velocity)


class GivesUpOnHints(DiscDescent):
    """It is optimistic until the hints have done clearly worse than no hints, and never gives them another chance."""

    harm = 0.0

    def predict(self, x):
        point = self.weights - self.eta * x * (self.harm < 50)
        return point / max(1.0, math.sqrt(point @ point))

    def update(self, x, y):
        if self.harm < 50:
            self.harm += float((y - x) @ (y - x) - y @ y)
        super().update(x, y)


class RescaledDescent(Descent):
    """Dividing by the norm projects on a Euclidean ball, but not on this one: the point never reaches a corner."""

    def step(self, move):
        point = self.weights - move
        self.weights = point / max(1.0, np.abs(point).sum())


class LazyDescent(Descent):
    """It projects the sum of its steps. Its static regret is that of the greedy form, but it can't track."""

    total = 0.0

    def step(self, move):
        self.total = self.total + move
        self.weights = (-self.total).clip(-1, 1)


class UnboundedDescent(Descent):
    """A falling step needs a bounded domain. The claim is the bound of dual averaging, with room to spare."""

    def update(self, x, y):
        self.seen += 1
        self.weights = self.weights - y / math.sqrt(self.seen)


class ScaleFreeLeader(Descent):
    """Its rate can't see the coming gradient. That costs sqrt(T) times the largest one, and the claim allows 10."""

    total = squares = 0.0

    def update(self, x, y):
        self.total = self.total + y
        self.squares += float(y @ y)
        if self.squares:
            self.weights = -self.total / math.sqrt(self.squares)


class RunningMean(Descent):
    """Under the square loss a delay multiplies the logarithm. The claim only adds it."""

    def update(self, x, y):
        self.seen += 1
        self.step((self.weights - y) / self.seen)


class GridPortfolio(arena.Learner):
    """Cover's portfolio, with nine points for its integral. In a long game the best shares fall between them."""

    games = ("portfolio",)

    def start(self, game, rng):
        shares = np.linspace(0, 1, 9)
        self.grid, self.losses = np.column_stack([shares, 1 - shares]), np.zeros(9)

    def predict(self, x):
        return gibbs(self.losses) @ self.grid

    def update(self, x, y):
        self.losses -= np.log(self.grid @ y)


class GradientPortfolio(Hedge):
    """The tuning takes the gradients to be near 1. Once a share is tiny they are huge, and each step overshoots."""

    games = ("portfolio",)

    def start(self, game, rng):
        super().start(game, rng)
        self.eta = math.sqrt(2 * math.log(game.d) / game.rounds)

    def update(self, x, y):
        super().update(x, -y / (self.weights @ y))


class CrashesTheFavourite(arena.Adversary):
    """Lets the first stock win for a while, and from then on crashes whichever has the larger share."""

    def outcome(self, view):
        return np.array([1, 0.001] if view.t <= 200 or view.prediction[0] < 0.5 else [0.001, 1])


CASES = [
    Case(
        "comparators_variance",
        "choice(d=3, against=finite)",
        BriskHedge,
        "2*log(d)/eta + eta*V(u)",
        1500,
        Script(lambda t: [*charge(wave(t, 1)), 0.5]),
    ),
    # A small external regret doesn't imply a small internal one.
    Case("internal", "choice(d=3, regret=internal)", Hedge, "6*sqrt(T*log(d))", 1500, Script(late_riser)),
    Case(
        "cost_of_sharing",
        "choice(d=2, regret=interval)",
        FixedShare,
        "log(d/alpha)/eta + eta*length/8",
        2000,
        HoldsTheWeight(),
    ),
    # The rate is tuned for the best expert, and the claim is the bound of one that is tuned for the quantile.
    Case(
        "quantile",
        "choice(d=32, regret=quantile(0.25))",
        Hedge,
        "sqrt(T*log(4)/2)",
        1000,
        Script(halves_then_quarter),
    ),
    Case(
        "stale_feedback",
        "choice(d=2, delay=2, delay_by=adversary)",
        DropsStaleFeedback,
        "4*sqrt(3*T*log(d))",
        1000,
        DelaysOddRounds(lambda t: [1, 0] if t % 2 else [0, 0.3]),
    ),
    Case(
        "guarded_logarithm",
        "experts(d=2, low=0, high=1, loss=log)",
        SmoothedBayes,
        "log(d) + sqrt(T)",
        300,
        Script(lambda t: 1, lambda t: [1e-8, 1e-10]),
    ),
    Case(
        "drift_detector",
        "experts(d=4)",
        RestartsOnDrift,
        "8*log(d) + 4*sqrt(T)",
        1500,
        Script(lambda t: 1, lambda t: [-1] * 4 if t % 25 < 5 else [1, -1, -1, -1]),
    ),
    Case(
        "small_losses",
        "experts(d=6, low=0, high=1, loss=absolute)",
        SelfConfident,
        "2*log(d) + sqrt(2*best*log(d))",
        1200,
        Script(lambda t: 0, lambda t: np.arange(6) == t % 6 if t <= 1150 else np.arange(6) > 0),
    ),
    Case(
        "ridge_for_vovk",
        "regression(against=ridge(strength=1e-6))",
        ClippedRidge,
        "log(1 + T/1e-6)",
        100,
        Script(lambda t: wave(t, 1), lambda t: [min(1, 1e-3 * 1.6**t)]),
    ),
    Case(
        "interpolation",
        "regression",
        InterpolatedHistogram,
        "6*T**(1/3)*log(T)",
        1000,
        Script(lambda t: -1 if t == 1 else 1, lambda t: [0.45 if t == 1 else 0.51]),
    ),
    Case(
        "adaptive_clipping",
        DISC,
        AdaptiveClipping,
        "3*sqrt(T)",
        3000,
        Script(lambda t: [1, 0] if t % 8 == 0 else [-0.08, 0]),
    ),
    Case(
        "turning_gradient",
        DISC,
        DiscMomentum,
        "2*sqrt(T/(1 - beta))",
        2000,
        Script(lambda t: [math.cos(min(t, 1940) / 30), math.sin(min(t, 1940) / 30)]),
    ),
    Case(
        "gives_up_on_hints",
        "convex(d=2, domain=ball, outcomes=ball, hints=True)",
        GivesUpOnHints,
        "1/(2*eta) + eta/2*squared_hint_errors(2)",
        1000,
        Script(lambda t: [wave(t, 1) if t <= 960 else 1, 0], lambda t: [wave(t, 1) * (-1 if t <= 20 else 1), 0]),
    ),
    Case(
        "rescaled",
        "convex(d=4, domain=ball(norm=1))",
        RescaledDescent,
        "6*sqrt(d*T)",
        2000,
        Script(lambda t: [1, 0.33, 0.33, 0.33]),
    ),
    Case(
        "lazy_tracking",
        "convex(d=1, domain=box(low=-1, high=1), regret=dynamic)",
        LazyDescent,
        "(7 + 4*path(u))/(2*eta) + eta*T/2",
        400,
        Script(lambda t: [wave(t, 200)]),
    ),
    Case(
        "unbounded_domain",
        LINE,
        UnboundedDescent,
        "(1 + norm(u)**2)*sqrt(T)*log(T)**2",
        1000,
        Script(lambda t: [wave(t, 450) if t <= 900 else -1]),
    ),
    Case(
        "sudden_scale",
        LINE,
        ScaleFreeLeader,
        "(2.75 + norm(u)**2/2)*sqrt(squared_norms(2)) + 10*largest_norm(2)",
        500,
        Script(lambda t: [1e-5 if t < 500 else -1]),
    ),
    Case(
        "delayed_mean",
        "convex(d=1, loss=square, domain=box(low=-1, high=1), delay=10)",
        RunningMean,
        "4*(1 + 10 + log(T))",
        2000,
        Script(lambda t: [wave(t, 40)]),
    ),
    Case(
        "portfolio_grid",
        "portfolio(d=2)",
        GridPortfolio,
        "(d - 1)*log(T + 1)",
        3000,
        Script(lambda t: [2, 0.5] if 43 * t % 80 < 43 else [0.5, 2]),
    ),
    Case(
        "junk_bonds",
        "portfolio(d=2, low=0.001, high=1)",
        GradientPortfolio,
        "2*log(1/low)*sqrt(2*T*log(d))",
        1000,
        CrashesTheFavourite(),
    ),
]
