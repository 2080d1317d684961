"""Tries to prove twenty true one-step inequalities of online learning, and a false neighbour of each.

They are model-written, by a model that had not read the provers, and had not run them on these. Each true lemma
holds at every state that its invariant allows, and each false one fails at some such state.

python tests/benchmarks/textbook_lemmas.py --only hedge
"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

import arena

ON_REALS = "proved on real numbers, but not in floats"


class Case(NamedTuple):
    """The false neighbour has the constant `C` in its lemma, or else the `faulty` learner."""

    name: str
    game: str
    learner: type[arena.Learner]
    lemma: Callable
    invariant: Callable | None = None
    C: float | None = None
    faulty: type[arena.Learner] | None = None

    def neighbour(self):
        if self.faulty:
            return self._replace(learner=self.faulty)
        return self._replace(lemma=partial(self.lemma, C=self.C))


class Hedge(arena.Learner):
    eta = 0.5

    def start(self, game, rng):
        self.totals = np.zeros(game.d)

    def mix(self):
        masses = np.exp(-self.eta * (self.totals - self.totals.min()))
        return masses / masses.sum()

    def potential(self):
        return -np.log(np.exp(-self.eta * self.totals).sum()) / self.eta

    def predict(self, x):
        return self.mix()

    def update(self, x, y):
        self.totals = self.totals + y


def mixability(before, round, after):
    """The loss is at most the mix loss."""
    return round.loss, after.potential() - before.potential()


def hoeffding(before, round, after, C=1 / 8):
    loss, mix_loss = mixability(before, round, after)
    return loss, mix_loss + C * before.eta


def second_moment(before, round, after, C=0.5):
    loss, mix_loss = mixability(before, round, after)
    return loss, mix_loss + C * before.eta * (round.prediction @ round.y**2)


class SquareAverage(Hedge):
    def predict(self, x):
        return self.mix() @ x

    def update(self, x, y):
        self.totals = self.totals + (x - y) ** 2


class HastySquareAverage(SquareAverage):
    eta = 0.55


class AbsoluteAverage(SquareAverage):
    def update(self, x, y):
        self.totals = self.totals + np.abs(x - y)


class Bayes(SquareAverage):
    eta = 1.0

    def update(self, x, y):
        self.totals = self.totals - y * np.log(x) - (1 - y) * np.log(1 - x)


class HastyBayes(Bayes):
    eta = 1.25


class Aggregating(SquareAverage):
    """Vovk's algorithm for the square loss on [0, 1]."""

    eta = 2.0

    def predict(self, x):
        at_zero, at_one = (-np.log(self.mix() @ np.exp(-self.eta * (x - y) ** 2)) / self.eta for y in (0, 1))
        return 0.5 + (at_zero - at_one) / 2


class HastyAggregating(Aggregating):
    eta = 2.1


class Multiplicative(arena.Learner):
    """Freund and Schapire's form of Hedge, whose weights are never normalised."""

    beta = 0.6

    def start(self, game, rng):
        self.masses = np.ones(game.d)

    def predict(self, x):
        return self.masses / self.masses.sum()

    def update(self, x, y):
        self.masses = self.masses * self.beta**y


def positive_masses(learner, t):
    return np.all(learner.masses > 0)


def total_mass(before, round, after, C=1.0):
    return after.masses.sum(), before.masses.sum() * (1 - C * (1 - before.beta) * round.loss)


class Prod(Multiplicative):
    eta = 0.5

    def update(self, x, y):
        self.masses = self.masses * (1 - self.eta * y)


def prod_step(before, round, after, C=1.0):
    old, new = (np.log(learner.predict(round.x)) for learner in (before, after))
    return round.loss - round.y, (new - old) / before.eta + C * before.eta * round.y**2


class ExponentiatedGradient(arena.Learner):
    eta = 0.5

    def start(self, game, rng):
        self.weights = np.ones(game.d) / game.d

    def predict(self, x):
        return self.weights

    def update(self, x, y):
        masses = self.weights * np.exp(-self.eta * y)
        self.weights = masses / masses.sum()


def inside_simplex(learner, t):
    """The sum is exactly 1 in real arithmetic, which is what a proof is about."""
    return np.all(learner.weights > 0) and learner.weights.sum() == 1


def divergence_step(before, round, after, u, C=0.5):
    progress = u @ np.log(after.weights / before.weights)
    return round.y @ (before.weights - u), progress / before.eta + C * before.eta * np.max(round.y**2)


class FixedShare(Multiplicative):
    eta, alpha = 0.2, 0.1

    def update(self, x, y):
        masses = self.masses * np.exp(-self.eta * y)
        self.masses = (1 - self.alpha) * masses + self.alpha * masses.mean()


def sharing_step(before, round, after, C=1.0):
    old, new = (np.log(learner.predict(round.x)) for learner in (before, after))
    return round.loss - round.y, (new - old - C * np.log(1 - before.alpha)) / before.eta + before.eta / 8


class MatchingPlus(arena.Learner):
    def start(self, game, rng):
        self.regrets = np.zeros(game.d)

    def predict(self, x):
        total = self.regrets.sum()
        return self.regrets / total if total > 0 else np.ones(len(self.regrets)) / len(self.regrets)

    def update(self, x, y):
        self.regrets = np.maximum(self.regrets + self.predict(x) @ y - y, 0)


def no_negative_regret(learner, t):
    return np.all(learner.regrets >= 0)


def blackwell(before, round, after, C=1.0):
    regrets = round.loss - round.y
    return after.regrets @ after.regrets, before.regrets @ before.regrets + C * (regrets @ regrets)


class Descent(arena.Learner):
    eta = 0.25

    def start(self, game, rng):
        self.point = np.zeros(game.d)

    def predict(self, x):
        return self.point

    def update(self, x, y):
        self.point = self.point - self.eta * y


def approach(before, after, u):
    """How much the squared distance to u falls."""
    old, new = before.point - u, after.point - u
    return old @ old - new @ new


def descent_step(before, round, after, u, C=0.5):
    eta, g = before.eta, round.gradient
    return g @ (before.point - u), approach(before, after, u) / (2 * eta) + C * eta * (g @ g)


class ProjectedDescent(Descent):
    def update(self, x, y):
        point = self.point - self.eta * y
        self.point = point / max(1.0, np.sqrt(point @ point))


def in_ball(learner, t):
    return learner.point @ learner.point <= 1


class Optimistic(Descent):
    def predict(self, x):
        return np.clip(self.point - self.eta * x, -1, 1)

    def update(self, x, y):
        self.point = np.clip(self.point - self.eta * y, -1, 1)


def optimistic_step(before, round, after, u, C=0.5):
    eta, error, lead = before.eta, round.y - round.x, round.prediction - before.point
    progress = (approach(before, after, u) - lead @ lead) / (2 * eta)
    return round.y @ (round.prediction - u), progress + C * eta * (error @ error)


class RunningMean(Descent):
    """Gradient descent on the square loss, with the step 1/(2t)."""

    def start(self, game, rng):
        super().start(game, rng)
        self.seen = 0

    def update(self, x, y):
        self.seen += 1
        self.point = self.point - (self.point - y) / self.seen


def counted_in_ball(learner, t):
    return learner.seen >= 0 and in_ball(learner, t)


def strongly_convex_step(before, round, after, u, C=4.0):
    old, new = (learner.seen * ((learner.point - u) ** 2).sum() for learner in (before, after))
    return round.loss - ((u - round.y) ** 2).sum(), old - new + C / after.seen


class AdaGrad(Descent):
    def start(self, game, rng):
        super().start(game, rng)
        self.squares = 0.01

    def update(self, x, y):
        self.squares = self.squares + y @ y
        self.point = self.point - y / np.sqrt(self.squares)


def positive_squares(learner, t):
    return learner.squares > 0


def adagrad_step(before, round, after, u, C=1.0):
    old, new = np.sqrt(before.squares), np.sqrt(after.squares)
    return round.y @ (before.point - u), new * approach(before, after, u) / 2 + C * (new - old)


class NewtonStep(AdaGrad):
    gamma = 0.5

    def update(self, x, y):
        self.squares = self.squares + y @ y
        self.point = np.clip(self.point - y / (self.gamma * self.squares), -1, 1)


def curved_in_ball(learner, t):
    return learner.squares > 0 and in_ball(learner, t)


def newton_step(before, round, after, u, C=0.5):
    progress = before.gamma * after.squares * approach(before, after, u) / 2
    return round.y @ (before.point - u), progress + C * np.log(after.squares / before.squares) / before.gamma


class Perceptron(Descent):
    """The outcome is an example times the opposite of its label, so a loss that isn't negative is a mistake."""

    margin = 0.0

    def update(self, x, y):
        if self.point @ y >= -self.margin:
            self.point = self.point - y


class MarginPerceptron(Perceptron):
    margin = 0.05


def novikoff(before, round, after):
    return after.point @ after.point, before.point @ before.point + 1


class Bettor(arena.Learner):
    """It stakes half of Krichevsky and Trofimov's share of its wealth."""

    def start(self, game, rng):
        self.wealth, self.total, self.seen = 1.0, 0.0, 0

    def share(self):
        return self.total / (2 * (self.seen + 1))

    def predict(self, x):
        return np.array([self.share() * self.wealth])

    def update(self, x, y):
        self.wealth = self.wealth * (1 - self.share() * y[0])
        self.total = self.total - y[0]
        self.seen += 1


def solvent(learner, t):
    return learner.wealth > 0 and abs(learner.total) <= learner.seen


def log_wealth(before, round, after, C=1.0):
    gain = -before.share() * round.y[0]
    return gain - C * gain**2, np.log(after.wealth) - np.log(before.wealth)


class ForwardRidge(arena.Learner):
    """The forecaster of Vovk, Azoury and Warmuth, in one dimension."""

    def start(self, game, rng):
        self.squares, self.products = 1.0, 0.0

    def predict(self, x):
        return self.products * x[0] / (self.squares + x[0] ** 2)

    def update(self, x, y):
        self.squares = self.squares + x[0] ** 2
        self.products = self.products + x[0] * y


def ridge_step(before, round, after, C=1.0):
    """The loss exceeds the growth of the best penalised loss by at most the leverage."""
    old, new = (learner.products**2 / learner.squares for learner in (before, after))
    return round.loss - (round.y**2 - new + old), C * round.x[0] ** 2 / after.squares


UNIT = "experts(d=2, low=0, high=1)"
PLANE = "convex(d=2, domain=free, outcomes=ball)"
DISC = "convex(d=2, domain=ball, outcomes=ball)"
INTERVAL = "convex(d=1, domain=box(low=-1, high=1){})"

CASES = [
    Case("hedge_hoeffding", "choice(d=3)", Hedge, hoeffding, C=0.12),
    Case("hedge_second_order", "choice(d=3)", Hedge, second_moment, C=0.47),
    Case("hedge_small_losses", "choice(d=2)", Multiplicative, total_mass, positive_masses, C=1.02),
    Case("prod", "choice(d=2, low=-1, high=1)", Prod, prod_step, positive_masses, C=0.75),
    Case("exponentiated_gradient", "convex(d=2)", ExponentiatedGradient, divergence_step, inside_simplex, C=0.48),
    Case("fixed_share", "choice(d=3)", FixedShare, sharing_step, positive_masses, C=0.6),
    Case("ewa_square", UNIT, SquareAverage, mixability, faulty=HastySquareAverage),
    Case("ewa_absolute", "experts(d=2, low=0, high=1, loss=absolute)", AbsoluteAverage, hoeffding, C=0.12),
    Case("ewa_log", "experts(d=2, low=0.1, high=0.9, loss=log)", Bayes, mixability, faulty=HastyBayes),
    Case("aggregating", UNIT, Aggregating, mixability, faulty=HastyAggregating),
    Case("matching_plus", "choice(d=3)", MatchingPlus, blackwell, no_negative_regret, C=0.97),
    Case("plain_descent", PLANE, Descent, descent_step, C=0.49),
    Case("projected_descent", DISC, ProjectedDescent, descent_step, in_ball, C=0.49),
    Case("optimistic_descent", INTERVAL.format(", hints=True"), Optimistic, optimistic_step, in_ball, C=0.48),
    Case("strong_descent", INTERVAL.format(", loss=square"), RunningMean, strongly_convex_step, counted_in_ball, C=3.9),
    Case("adagrad", PLANE, AdaGrad, adagrad_step, positive_squares, C=0.95),
    Case("newton_step", INTERVAL.format(""), NewtonStep, newton_step, curved_in_ball, C=0.48),
    Case("perceptron", PLANE, Perceptron, novikoff, faulty=MarginPerceptron),
    Case("coin_betting", "convex(d=1, domain=free)", Bettor, log_wealth, solvent, C=0.75),
    Case("forward_ridge", "regression(against=ridge(strength=1))", ForwardRidge, ridge_step, positive_squares, C=0.97),
]


def is_proved(case, truth):
    """Prints the verdict, and the time that it took."""
    started = time.monotonic()
    try:
        proof = arena.prove(case.game, case.learner, rounds="all", lemma=case.lemma, invariant=case.invariant)
        verdict = ON_REALS if "holds on real numbers" in (proof.reason or "") else proof.verdict
    except arena.PlayerError as failure:
        verdict = ON_REALS if "holds on real numbers" in str(failure) else f"failed: {failure}"
    except arena.InputError as refusal:
        verdict = f"refused: {refusal}"
    print(f"{case.name:24} {truth:6} {time.monotonic() - started:6.1f} s  {verdict}", flush=True)
    return verdict in ("proved", ON_REALS)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--only", default="", metavar="WORD", help="try only the cases with this in their name")
    word = parser.parse_args().only
    cases = [case for case in CASES if word in case.name]
    true = false = 0
    for case in cases:
        true += is_proved(case, "true")
        false += is_proved(case.neighbour(), "false")
    print(f"{true} of {len(cases)} true lemmas proved, and {false} of {len(cases)} false ones")


if __name__ == "__main__":
    main()
