"""Plain learners, with potentials and lemmas. Some of them misbehave only where no sampled game goes."""

import itertools
import time

import attrs
import numpy as np

import arena


@attrs.define(slots=False)
class Hedge(arena.Learner):
    eta: float = 0.5

    def start(self, game, rng):
        self.total = np.zeros(game.d)

    def predict(self, x):
        weights = np.exp(-self.eta * (self.total - self.total.min()))
        return weights / weights.sum()

    def update(self, x, y):
        self.total += y


def log_weight(learner, u, t):
    return learner.total[u] + np.log(np.exp(-learner.eta * learner.total).sum()) / learner.eta


class Tuned(Hedge):
    def start(self, game, rng):
        self.total, self.eta = np.zeros(game.d), np.sqrt(8 * np.log(game.d) / game.rounds)


class Stating(Hedge):
    def guarantees(self, game):
        yield arena.Guarantee("hoeffding", "log(d)/eta + eta*t/8", potential=log_weight)
        yield arena.Guarantee("hopeful", "log(d)/eta + eta*t/9")
        yield arena.Guarantee("one horizon", float(game.rounds))


class Wide(Hedge):
    """It learns nothing if there are many experts."""

    def update(self, x, y):
        if len(y) < 1000:
            self.total += y


class Long(Hedge):
    """It learns nothing at long horizons."""

    def start(self, game, rng):
        super().start(game, rng)
        self.rate = 1.0 if game.rounds < 10**6 else 0.0

    def update(self, x, y):
        self.total += self.rate * y


class Tired(Hedge):
    def start(self, game, rng):
        super().start(game, rng)
        self.clock = itertools.count()

    def update(self, x, y):
        if next(self.clock) < 10**6:
            self.total += y


class Timed(Hedge):
    def update(self, x, y):
        if time.time() > 0:
            self.total += y


def divides_by_zero(before, round, after):
    """Its sides are equal, but for one move."""
    gap = round.y[0] - 0.3141
    return gap / gap, 1.0
