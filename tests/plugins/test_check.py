import math
import random

import numpy as np
import pytest

import arena
from arena import Adversary, CannotPlay, CheckFailed, Guarantee, InputError, Learner, compiled


class Fair(Adversary):
    games = ("experts",)

    def outcome(self, view):
        return view.rng.uniform(view.game.low, view.game.high)


class AssumesTheRange(Fair):
    def outcome(self, view):
        return -1.0


class UsesNumpysGenerator(Fair):
    def outcome(self, view):
        return np.random.uniform(view.game.low, view.game.high)  # noqa: NPY002


class UsesPythonsGenerator(Fair):
    def outcome(self, view):
        return random.uniform(view.game.low, view.game.high)


class Unseeded(Fair):
    def outcome(self, view):
        return np.random.default_rng().uniform(view.game.low, view.game.high)


class IgnoresTheSeed(Fair):
    def start(self, game, rng):
        self.dice = np.random.default_rng(42)

    def outcome(self, view):
        return self.dice.uniform(view.game.low, view.game.high)


class SharesAList(Fair):
    seen = []

    def outcome(self, view):
        self.seen.append(view.t)
        return view.game.low + 1 / len(self.seen)


CALLS = [0]


class SharesAGlobal(Fair):
    def outcome(self, view):
        CALLS[0] += 1
        return view.game.low + 1 / CALLS[0]


class Misspells(Fair):
    games = ("expert",)


class ForgetsItsGames(Adversary):
    def outcome(self, view):
        return view.game.low


@compiled
class Overflows(Fair):
    def start(self, game, rng):
        self.power = 1

    def outcome(self, view):
        self.power *= 3
        return view.game.low if self.power > 0 else view.game.high


class Leader(Learner):
    games = ("experts",)

    def start(self, game, rng):
        self.totals = np.zeros(game.d)

    def predict(self, x):
        return x[self.totals.argmin()]

    def update(self, x, y):
        self.totals += (x - y) ** 2

    def guarantees(self, game):
        yield Guarantee("too good", 4 * game.B**2 * (game.rounds * 0.3 + math.log(game.d) + 1))


@pytest.mark.parametrize(
    "player, cause",
    [
        (AssumesTheRange, "y is -1.0, which is outside the range"),
        (UsesNumpysGenerator, "NumPy's global generator"),
        (UsesPythonsGenerator, "Python's random module"),
        (Unseeded, "The same seed gives two different games"),
        (IgnoresTheSeed, "self.dice is the same for every seed"),
        (SharesAList, "the class attribute SharesAList.seen"),
        (SharesAGlobal, "the global CALLS"),
        (Misspells, "Did you mean 'experts'"),
        (ForgetsItsGames, "say which it plays"),
        (Overflows, "differently compiled and as Python"),
        (Leader, "breaks its own guarantee 'too good'"),
    ],
)
def test_each_fault_is_explained(player, cause):
    with pytest.raises(CheckFailed) as failure:
        arena.check(player)
    assert all(cause in problem.message for problem in failure.value.checkup.problems)


@pytest.mark.parametrize("player", [Fair, "creep", "ewa"])
def test_a_sound_player_passes(player):
    assert arena.check(player, "experts").warnings == ()


def test_needing_weights_is_only_a_warning():
    class ReadsWeights(Fair):
        def outcome(self, view):
            return view.x[view.weights.argmin()]

    (warning,) = arena.check(ReadsWeights).warnings
    assert "view.weights is None" in warning.message


def test_a_player_that_refuses_every_game_is_not_passed():
    class Picky(Fair):
        def start(self, game, rng):
            if game.d != 7:
                raise CannotPlay("it needs d=7")

    with pytest.raises(InputError, match="it needs d=7"):
        arena.check(Picky)
    assert arena.check(Picky, "experts(d=7)").games == ("experts(d=7)",)


def test_the_advice_names_the_games_that_went_well():
    with pytest.raises(CheckFailed, match=r'put games = \("experts", "regression"\) in its class'):
        arena.check(ForgetsItsGames)


def test_a_line_that_fails_in_every_game_is_shown_once():
    class ForAnotherGame(Adversary):
        def outcome(self, view):
            return view.game.prices[0]

    with pytest.raises(CheckFailed) as failure:
        arena.check(ForAnotherGame)
    (problem,) = failure.value.checkup.problems
    assert "name its file with --game" in problem.message and "view.game.prices[0]" in problem.traceback


def test_the_advice_names_no_game_in_which_the_player_failed():
    class Uniform(arena.Learner):
        """With one expert its prediction passes for a number, so it survives the first shape of `regression`."""

        def predict(self, x):
            return np.full(self.d, 1 / self.d)

        def start(self, game, rng):
            self.d = game.d

    with pytest.raises(arena.CheckFailed, match=r'put games = \("convex", "choice"\)'):
        arena.check(Uniform)
