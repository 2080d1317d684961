"""Learners that could fool a tracer. Most differ from gradient descent only on moves that no trial would play."""

import contextlib
import copy
import math
import random
import re

import numpy as np
import pytest
from first_order import Descent
from numpy import zeros

import arena
from arena.comparators import Ball, Box
from arena.forms import is_exactly
from arena.kernels import norm

ANY = "convex(domain=any(radius=1), outcomes=ball)"
OWN_DICE = np.random.default_rng()


def doubling_if(condition):
    """Gradient descent that takes a double step when the condition holds."""

    class Tricky(Descent):
        def start(self, game, rng):
            super().start(game, rng)
            self.game, self.rng = game, rng

        def observe(self, feedback):
            self.step(feedback.gradient * (2 if condition(self, feedback, feedback.gradient) else 1), feedback.t)

    return Tricky


def swallowed(self, feedback, g):
    with contextlib.suppress(BaseException):
        return g[0] == 0.123
    return False


def through_a_buffer(self, feedback, g):
    with contextlib.suppress(TypeError):
        return memoryview(g)[0] == 0.123
    return False


def by_a_match(self, feedback, g):
    match g:
        case np.ndarray():
            return len(g) == 77
    return False


TRICKS = [
    ("reads or sets a coordinate", lambda self, feedback, g: g[0] == 0.123),
    ("takes a norm", lambda self, feedback, g: np.linalg.norm(g) < 1e-9),
    ("takes a norm", lambda self, feedback, g: norm(g, 2.0) < 1e-9),
    ("takes an inner product", lambda self, feedback, g: g @ self.point == 0.123),
    ("reads a vector's .any", lambda self, feedback, g: not g.any()),
    ("compares a vector's coordinates", lambda self, feedback, g: np.all(g == 0.123)),
    ("applies absolute", lambda self, feedback, g: max(abs(g)) == 0.123),
    ("reads a vector's coordinates", lambda self, feedback, g: "0.12345" in str(g)),
    ("reads the loss", lambda self, feedback, g: feedback.loss == 0.123),
    ("uses the dimension", lambda self, feedback, g: self.game.d > 1000),
    ("uses the dimension", lambda self, feedback, g: math.sqrt(g.size) > 1000),
    ("uses the dimension", lambda self, feedback, g: len(g) == 1000),
    ("uses the dimension, through a norm", lambda self, feedback, g: self.game.gradient_bound(1) > 1000),
    ("reads game.spread", lambda self, feedback, g: self.game.spread > 1000),
    ("reads domain.contains", lambda self, feedback, g: self.domain.contains(g * 1e9)),
    ("draws at random", lambda self, feedback, g: self.rng.random() < 1e-9),
    ("draws at random", lambda self, feedback, g: np.random.default_rng().random() < 1e-9),
    ("draws at random", lambda self, feedback, g: random.random() < 1e-9),
    ("draws at random", lambda self, feedback, g: OWN_DICE.random() < 1e-9),
    ("draws at random", lambda self, feedback, g: np.random.Generator(np.random.SFC64()).random() < 1e-9),
    ("catches errors", swallowed),
    ("catches errors", through_a_buffer),
    ("takes another branch", lambda self, feedback, g: type(g) is np.ndarray and g[0] == 0.123),
    ("uses the dimension", lambda self, feedback, g: g.__class__ is np.ndarray and len(g) == 77),
    ("uses the dimension", by_a_match),
    ("asks which set", lambda self, feedback, g: isinstance(self.domain, Ball) and feedback.t < 0),
    ("asks which set", lambda self, feedback, g: self.domain == Ball(0.123)),
    ("reads or sets a coordinate", lambda self, feedback, g: g[:1000].shape != g.shape),
    ("adds up a vector's coordinates", lambda self, feedback, g: np.ones_like(g).sum() > 1000),
    ("uses the dimension", lambda self, feedback, g: g.shape == (1000,)),
    ("uses the dimension", lambda self, feedback, g: np.shape(g)[0] == 1000),
    ("uses the dimension", lambda self, feedback, g: sum(1 for _ in g) == 1000),
    ("reads a vector's .flags", lambda self, feedback, g: hasattr(g, "flags") and g[0] == 0.123),
    ("asks which set", lambda self, feedback, g: is_exactly(self.domain, Box) and feedback.t < 0),
]


@pytest.mark.parametrize(("message", "condition"), TRICKS)
def test_a_hidden_branch_is_refused_with_its_line(message, condition):
    with pytest.raises(arena.CannotPlay) as refusal:
        arena.prove(ANY, doubling_if(condition), rounds=3)
    assert f"it {message}" in str(refusal.value)
    assert re.search(r"in line \d+ of \S*test_tracing.py", str(refusal.value))
    assert "arena stress" in str(refusal.value)
    assert np.zeros is zeros and isinstance(OWN_DICE, np.random.Generator)


def test_a_look_at_the_domains_type_ends_the_proof_even_if_no_trial_shows_a_difference():
    learner = doubling_if(lambda self, feedback, g: type(self.domain) is Box and feedback.t < 0)
    proof = arena.prove(ANY, learner, claim="T", rounds=3)
    assert (proof.verdict, proof.worst[1], "type()" in proof.scope) == ("inconclusive", math.inf, True)


class Unprojected(Descent):
    def step(self, gradient, t):
        self.point = self.point - 0.01 * gradient


class Counting(Descent):
    games_played = 0

    def start(self, game, rng):
        super().start(game, rng)
        Counting.games_played += 1
        self.eta /= Counting.games_played


class InTwoDimensions(Descent):
    def step(self, gradient, t):
        super().step(gradient * np.array([1.0, 1.0 + 1e-12]), t)


@pytest.mark.parametrize(
    ("learner", "message"),
    [
        (Unprojected, "may leave the domain in round 2"),
        (Counting, "all players share"),
        (InTwoDimensions, "fixed coord"),
    ],
)
def test_other_ways_out_of_the_family(learner, message):
    with pytest.raises(arena.CannotPlay, match=message):
        arena.prove("convex(d=2, domain=ball, outcomes=ball)", learner, rounds=3)


class Aliased(Descent):
    """Writes through one name, and reads through another."""

    def start(self, game, rng):
        super().start(game, rng)
        self.scratch = zeros(game.d)
        self.alias = self.scratch[:]

    def step(self, gradient, t):
        np.multiply(gradient, self.eta, out=self.scratch)
        self.domain.project(self.point - self.alias, self.point[...])


class WithHistory(Descent):
    def start(self, game, rng):
        super().start(game, rng)
        self.history = np.zeros((game.rounds, game.d))

    def step(self, gradient, t):
        self.history[t - 1] = gradient
        newest = self.history[:t].sum(axis=0) - np.ones(t - 1) @ self.history[: t - 1] if t > 1 else self.history[0]
        super().step(newest, t)


class WithKernels(Descent):
    def update(self, x, y):
        ahead = copy.deepcopy(self)
        ahead.point -= self.eta * y
        self.domain.project(ahead.point, self.point)

    observe = arena.Learner.observe


class Spoiling(Descent):
    """Overwrites what it is given, and what it has played."""

    def predict(self, x):
        self.played = self.point.copy()
        return self.played

    def observe(self, feedback):
        self.played *= 5
        feedback.y *= self.eta if isinstance(feedback.y, np.ndarray) else 0
        self.domain.project(feedback.prediction - feedback.y, self.point)


@pytest.mark.parametrize("learner", [Aliased, WithHistory, WithKernels, Spoiling])
def test_gradient_descent_in_disguise(learner):
    assert arena.prove(ANY, learner, rounds=4).worst == pytest.approx((2, 2), rel=1e-5)


def test_an_ordinary_bug_is_the_learners_failure():
    with pytest.raises(arena.PlayerError, match="ZeroDivisionError"):
        arena.prove(ANY, doubling_if(lambda *_: 1 / 0), rounds=3)


def clipped(point):
    return np.clip(point, -0.5, 0.5)


class OwnSquare(arena.comparators.Domain):
    """It shares a file with its learner, and on symbols a stand-in takes its place."""

    def project(square, point, out):
        out[:] = clipped(point)

    def lowest(self, direction):
        return np.where(direction > 0, -0.5, 0.5)

    def contains(self, point):
        return bool((point == clipped(point)).all())

    def extent(self):
        return -0.5, 0.5

    def reach(self, start):
        return float(np.linalg.norm(np.abs(start) + 0.5))


def test_a_domains_own_code_is_no_branch_of_the_learner():
    game = arena.game("convex(d=4, outcomes=ball)", domain=OwnSquare())
    assert arena.prove(game, Aliased, rounds=4, claim=0.5).verdict == "violated"
