"""Counterexamples are made short and plain."""

import numpy as np
import pytest

import arena
from arena.search.budget import Budget
from arena.search.shrinking import patterns, shrunk
from arena.search.smoothing import smoothed
from arena.search.stressing import Search
from arena.search.trials import FAILED


class Lagging(arena.Learner):
    """Its projection's partial sums lag by one, so it leaves the simplex after three rounds of (1, 1, 0) if T = 4."""

    def start(self, game, rng):
        self.weights, self.eta = np.full(game.d, 1 / game.d), (game.d * game.rounds) ** -0.5

    def predict(self, x):
        return self.weights

    def update(self, x, y):
        point = self.weights - self.eta * y
        falling = np.sort(point)[::-1]
        sums = falling.cumsum()
        k = np.flatnonzero(falling + (1 - (sums - falling)) / np.arange(1, point.size + 1) > 0)[-1]
        self.weights = np.maximum(point + (1 - sums[k]) / (k + 1), 0)


class Tires(arena.Learner):
    def start(self, game, rng):
        self.t, self.is_long = 0, game.rounds >= 50

    def predict(self, x):
        self.t += 1
        return np.full(2, 1.0 if self.is_long and self.t > 6 else 0.5)


def test_a_short_constant_game_is_found():
    found = arena.stress("choice(d=3)", Lagging, claim="sqrt(d*T)", examples=100)
    assert found.pattern == ("Rounds 1 to 4: y = (1, 1, 0).",)
    assert [axes.get_title() for axes in arena.plot(found).axes] == ["The adversary's y", "The learner's predictions"]


def test_the_words_end_at_the_failure_though_the_horizon_must_stay():
    found = arena.stress("choice(d=2)", Tires, claim="T", rounds=50, examples=20)
    assert (found.smallest.rounds, found.pattern) == (50, ("Rounds 1 to 7: y = (1, 1).",))


@pytest.mark.parametrize("cycles", [([1], [-1]), ([1, -1], [1, 1]), ([1, -0.4, -0.4, -0.4, 0], [-1] * 5)])
def test_smoothing_finds_the_phases_under_noise(cycles):
    clean = np.concatenate([np.tile(cycles[0], 70), np.tile(cycles[1], 30)])[:, None]
    noisy = clean + np.random.default_rng(0).normal(0, 0.1, clean.shape)
    assert any(abs(each - clean).max() < 0.1 and patterns(each) <= 2 for each in smoothed(noisy))


def test_a_noisy_game_with_no_room_for_rounding_becomes_two_runs():
    class Notices(arena.Learner):
        """It fails once a first half that averages 0.37 has been followed by a second that averages 0.62."""

        def start(self, game, rng):
            self.seen = []

        def predict(self, x):
            return np.full(1, 0.5)

        def update(self, x, y):
            self.seen.append(y[0])
            if len(self.seen) == 200:
                assert abs(np.reshape(self.seen, (2, 100)).mean(axis=1) - [0.37, 0.62]).max() > 1e-3

    setting = Search(None, 200, Budget(None, 1), 0).start("convex(d=1, domain=box)", Notices).setting
    noise = np.random.default_rng(0).uniform(-0.05, 0.05, (2, 100))
    moves = setting.columns(200).blank(200)
    moves[:, 0] = (noise - noise.mean(axis=1, keepdims=True) + [[0.37], [0.62]]).ravel()
    assert (trial := setting.trial(moves, 200, 0)).status == FAILED
    assert shrunk(setting, trial, trial)[0].played[:, 0].tolist() == [0.37] * 100 + [0.62] * 100


def test_a_game_ends_in_the_first_round_that_breaks_a_bound_for_every_round():
    claim = "log(d)/eta + eta*t/16"
    moves = arena.stress("choice(d=2)", "ewa(eta=0.5)", claim=claim, rounds=40, examples=100).smallest.transcript
    regrets = moves.losses.cumsum() - moves.y.cumsum(axis=0).min(axis=1)
    broken = regrets > 2 * np.log(2) + np.arange(1, len(moves) + 1) / 32
    assert np.flatnonzero(broken).tolist() == [len(moves) - 1]
