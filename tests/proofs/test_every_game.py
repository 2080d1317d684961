"""A game with listed moves is proved by playing all of it, whatever the learner keeps and wherever it keeps it."""

import functools
import math
import random
from types import SimpleNamespace

import attrs
import numpy as np
import pytest

import arena
from arena.spaces import Box, Interval, Points, Simplex

EVEN, FIRST = np.full(2, 0.5), np.array([1.0, 0.0])
SEEN = []
HELPER = SimpleNamespace(dice=np.random.default_rng())


@attrs.frozen(slots=False, kw_only=True)
class Pennies(arena.Game):
    """One of two experts loses 1. Even weights have a regret of T/2."""

    drawn: bool = False

    def rules(self):
        return arena.Rules(actions=Simplex(2), outcomes=Points(np.eye(2)), loss="linear", draws=self.drawn)


class Attribute(arena.Learner):
    """It moves to the first expert once that has lost twice, so its worst regret in three rounds is 2."""

    def start(self, game, rng):
        self.seen = []

    def predict(self, x):
        return FIRST if self.seen == [1, 1] else EVEN

    def update(self, x, y):
        self.seen.append(y[0])


class ClassAttribute(Attribute):
    seen = []  # noqa: RUF012

    def start(self, game, rng):
        self.seen.clear()


class Global(Attribute):
    seen = property(lambda self: SEEN)
    start = ClassAttribute.start


class Closure(Attribute):
    seen = property(lambda self: self.recall())

    def start(self, game, rng):
        seen = []
        self.recall = lambda: seen


class Generator(arena.Learner):
    def start(self, game, rng):
        def moves():
            first, second = (yield EVEN), (yield EVEN)
            while True:
                yield FIRST if first == second == 1 else EVEN

        self.moves = moves()
        self.move = next(self.moves)

    def predict(self, x):
        return self.move

    def update(self, x, y):
        self.move = self.moves.send(y[0])


@pytest.mark.parametrize("learner", [Attribute, ClassAttribute, Global, Closure, Generator])
def test_the_verdict_does_not_depend_on_where_the_state_is(learner):
    proof = arena.prove(Pennies(rounds=3), learner, claim=2.01)
    assert (proof.verdict, proof.worst) == ("proved", pytest.approx((2, 2)))
    assert proof.scope == "The proof covers every legal game: a fresh learner played each of the 8."
    assert arena.prove(Pennies(rounds=3), learner, claim=1.99).verdict == "violated"
    assert arena.prove("choice(d=2)", learner, rounds=3, claim=1.99).verdict == "violated"


def test_a_claim_on_another_measure_is_refused():
    with pytest.raises(arena.InputError, match="bounds on the regret"):
        arena.prove(Pennies(rounds=3), Attribute, claim="loss <= 2")


def slipping(draw):
    """It draws on one path alone, which is not the worst, and almost never acts on the draw."""

    class Slips(Attribute):
        def start(self, game, rng):
            self.seen, self.rng = [], rng

        def predict(self, x):
            return FIRST if self.seen == [1, 0] and draw(self) < 1e-12 else EVEN

    return Slips


@pytest.mark.parametrize(
    "draw",
    [
        lambda self: self.rng.random(),
        lambda self: self.rng.spawn(1)[0].random(),
        lambda self: np.random.default_rng().random(),
        lambda self: np.random.rand(),  # noqa: NPY002
        lambda self: random.random(),
        lambda self: random.Random().random(),
        lambda self: random.SystemRandom().random(),
        lambda self: HELPER.dice.random(),
    ],
)
def test_a_draw_that_changed_nothing_still_ends_the_proof(draw):
    proof = arena.prove(Pennies(rounds=3), slipping(draw), claim=1.6)
    assert (proof.verdict, proof.worst) == ("inconclusive", (pytest.approx(1.5), math.inf))
    assert "rng" in proof.scope or "generator" in proof.scope


@pytest.mark.parametrize("library", ["numba", "torch"])
def test_so_does_a_draw_inside_a_library(library):
    module = pytest.importorskip(library)
    draw = module.njit(lambda: np.random.rand()) if library == "numba" else lambda: module.rand(1).item()  # noqa: NPY002
    draw()
    proof = arena.prove(Pennies(rounds=3), slipping(lambda self: draw()), claim=1.6)
    assert (proof.verdict, "generator" in proof.scope) == ("inconclusive", True)


class OwnDice(Attribute):
    def __init__(self):
        self.dice = np.random.default_rng()

    def predict(self, x):
        return FIRST if self.dice.random() < 1e-12 else EVEN


class Ageing(Attribute):
    """Only the first learner ever made is at risk, and the first game doesn't show it."""

    made = 0

    def start(self, game, rng):
        self.seen = []
        Ageing.made += 1

    def predict(self, x):
        return FIRST if Ageing.made == 1 and self.seen == [1, 1] else EVEN


@pytest.mark.parametrize("learner", [OwnDice, OwnDice(), Ageing])
def test_learners_that_are_not_alike_prove_nothing(learner):
    assert arena.prove(Pennies(rounds=3), learner, claim=1.6).verdict == "inconclusive"


@pytest.mark.parametrize("learner", ["doubling(eg)", "swap(eg)", "bold(eg)"])
def test_a_wrapper_is_proved_like_any_learner(learner):
    assert arena.prove(Pennies(rounds=3), learner, claim="T").verdict == "proved"


class HearsArm(Attribute):
    def predict(self, x):
        return np.array([1 - 1e-12, 1e-12])

    def observe(self, feedback):
        if feedback.t == 2 and feedback.y[1] and feedback.arm == 1:
            raise RuntimeError


def test_the_arm_drawn_is_chance_only_if_it_is_read():
    game = Pennies(rounds=3, drawn=True)
    assert arena.prove(game, Attribute, claim=3.1).verdict == "proved"
    assert arena.prove(game, "ewa", claim=3.1).verdict == "proved"
    assert "the arm drawn" in arena.prove(game, HearsArm, claim=3.1).scope
    assert arena.prove(game, Attribute, claim=lambda moves, u: 3.1 + moves.arms.min()).verdict == "inconclusive"


class Impatient(arena.Learner):
    """It moves to the first expert if the second round's feedback overtakes the first's."""

    def start(self, game, rng):
        self.heard = []

    def predict(self, x):
        return FIRST if self.heard == [2] else EVEN

    def observe(self, feedback):
        self.heard.append(feedback.t)


@pytest.mark.parametrize(("delay_by", "verdict"), [("constant", "proved"), ("adversary", "violated")])
def test_delays_are_moves(delay_by, verdict):
    assert arena.prove(Pennies(rounds=3, delay=2, delay_by=delay_by), Impatient, claim=1.6).verdict == verdict


@pytest.mark.parametrize(("most", "verdict"), [(2, "violated"), (3, "proved")])
def test_a_lemma_is_proved_of_every_game(most, verdict):
    lemma = arena.Lemma("few", lambda before, round, after: (sum(after.seen), most + 0.5))
    assert arena.prove(Pennies(rounds=3), Attribute, claim=lemma).verdict == verdict


def test_random_delays_are_chance():
    assert arena.prove(Pennies(rounds=3, delay=2, delay_by="random"), Impatient, claim=3).verdict == "inconclusive"


class Even(arena.Learner):
    def predict(self, x):
        return EVEN


class AlsoHalves(Points):
    def contains(self, point):
        return super().contains(point) or super().contains(2 * point)


def game_of(**parts):
    class Own(arena.Game):
        def rules(self):
            return arena.Rules(**{"actions": Simplex(2), "outcomes": Points(np.eye(2)), "loss": "linear"} | parts)

    return Own(rounds=2)


@pytest.mark.parametrize(
    ("parts", "verdict"),
    [
        ({"contexts": Points([0, 1, 2])}, "proved"),
        ({"contexts": Box(1)}, "inconclusive"),
        ({"outcomes": AlsoHalves(np.eye(2))}, "inconclusive"),
        ({"feedback": "bandit"}, "proved"),
    ],
)
def test_only_listed_moves_are_all_the_moves(parts, verdict):
    class Either(Even):
        feedbacks = ("full", "bandit")

    assert arena.prove(game_of(**parts), Either, claim=1.01).verdict == verdict


@pytest.mark.parametrize(("actions", "verdict"), [(Points([0, 1]), "proved"), (Interval(0, 1), "inconclusive")])
def test_a_loss_of_ones_own_needs_listed_comparators(actions, verdict):
    class Zero(arena.Learner):
        def predict(self, x):
            return 0.0

    game = game_of(actions=actions, outcomes=Points([0, 1]), loss=lambda p, y: abs(p - y))
    assert arena.prove(game, Zero, claim=2.01).verdict == verdict


def test_past_the_limit_a_finite_game_is_only_searched():
    prove = functools.partial(arena.prove, Pennies(rounds=30), Even)
    assert (prove(claim=14.9).verdict, prove(claim=15.1).verdict) == ("violated", "inconclusive")
    assert "limit of 1,048,576 rounds" in prove().scope


@pytest.mark.parametrize("learner", [Global, Closure, Generator])
def test_a_game_that_copies_miss_is_still_played(learner):
    """Eight rounds are enough for `exact` to be tried first. The worst regret is at least 7/2 + 1."""
    assert arena.prove(Pennies(rounds=8), learner, claim=4.4).verdict == "violated"


def test_a_large_grid_refuses_a_learner_that_cannot_be_copied():
    with pytest.raises(arena.CannotPlay, match="can't be copied"):
        arena.prove("choice(d=2)", Generator, rounds=6)
