"""Plain learners whose regret has a gradient in the moves almost everywhere."""

import numpy as np

import arena


def into_ball(point):
    return point / np.sqrt(max(1.0, point @ point))


class Point(arena.Learner):
    def start(self, game, rng):
        self.w, self.m, self.v, self.t = np.zeros(game.d), np.zeros(game.d), np.zeros(game.d), 0

    def predict(self, x):
        return self.w


class Adam(Point):
    def update(self, x, y):
        self.t += 1
        self.m = 0.5 * self.m + 0.5 * y
        self.v = 0.9 * self.v + 0.1 * y * y
        self.w = np.clip(self.w - 0.5 * self.m / np.sqrt(self.t * self.v + 1e-12), -1, 1)


class Momentum(Point):
    def update(self, x, y):
        self.m = 0.8 * self.m + 0.2 * y
        self.w = into_ball(self.w - 0.1 * self.m)


class AdaGradNorm(Point):
    def update(self, x, y):
        self.v += y * y
        self.w = into_ball(self.w - y / np.sqrt(1e-4 + self.v.sum()))


class DiagonalOnBall(Point):
    def update(self, x, y):
        self.v += y * y
        self.w = into_ball(self.w - 0.5 * y / np.sqrt(1e-4 + self.v))


class Averaged(Point):
    """Plays between a descending point and its running mean."""

    def predict(self, x):
        return 0.5 * self.w + 0.5 * self.m

    def update(self, x, y):
        self.t += 1
        self.w = into_ball(self.w - 0.15 * y)
        self.m += (self.w - self.m) / self.t


class PNormOnBall(Point):
    def update(self, x, y):
        self.m -= 0.1 * y
        self.w = into_ball(self.m**3 / np.sqrt((self.m**4).sum() + 1e-12))


class PredictiveMatching(Point):
    def predict(self, x):
        plus = np.maximum(self.v + self.m, 0) + 1e-9
        return plus / plus.sum()

    def update(self, x, y):
        self.m = self.predict(x) @ y - y
        self.v = np.maximum(self.v + self.m, 0)


class Polynomial(Point):
    """Combines forecasts with one rate for each expert."""

    def predict(self, x):
        weights = np.maximum(self.m, 0) / (1 + self.v) + 1e-9
        return weights @ x / weights.sum()

    def update(self, x, y):
        mix = self.predict(x)
        regrets = 2 * (mix - y) * (mix - x)
        self.m += regrets
        self.v += regrets**2
