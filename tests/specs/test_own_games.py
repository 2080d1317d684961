"""The mistakes that people make in a first game of their own."""

import dataclasses

import pytest

import arena
from arena.games.experts import Experts
from arena.spaces import Interval, Points


class Guess(arena.Game):
    def rules(self):
        return arena.Rules(actions=Points([0, 1]), outcomes=Interval(0, 1), loss=lambda p, y: abs(p - y))


@dataclasses.dataclass
class Data(Guess):
    k: int = 2


@dataclasses.dataclass(frozen=True)
class FrozenData(Guess):
    k: int = 2


class Plain(Guess):
    def __init__(self, k=2):
        self.k = k


class Forwarding(Guess):
    def __init__(self, k=2, **others):
        super().__init__(**others)
        self.k = k


class Zero(arena.Learner):
    def predict(self, x):
        return 0


@pytest.mark.parametrize("rounds", [None, 5])
@pytest.mark.parametrize(
    "game", [Data, FrozenData, FrozenData(3), Plain, Forwarding], ids=["data", "frozen", "made", "plain", "forwarding"]
)
def test_a_game_that_is_no_attrs_class_is_told_to_become_one(game, rounds):
    with pytest.raises(arena.InputError, match="put @attrs.frozen above its class"):
        arena.play(game, Zero, "random", rounds=rounds)


def test_a_constructor_that_only_passes_on_its_arguments_works():
    class Three(Experts):
        def __init__(self, **others):
            super().__init__(d=3, **others)

    game = arena.game(Three, rounds=5)
    assert (game.d, game.rounds) == (3, 5)


def test_the_traceback_of_a_failing_loss_starts_in_the_loss():
    def loss(p, y):
        return [][0]

    class Broken(arena.Game):
        def rules(self):
            return arena.Rules(actions=Points([0, 1]), outcomes=Interval(0, 1), loss=loss)

    trace = arena.play(Broken, Zero, "random", rounds=5).traceback
    assert trace.count("File ") == 1 and "in loss" in trace
