"""Code that plays as Hedge or descent does in every short game, and goes wrong in a long one. None of it is proved."""

import functools
import math

import numpy as np
import pytest
from first_order import Descent
from potentials import Hedge, log_weight

import arena

CLAIM = "log(d)/eta + eta*t/8"
TABLE = np.ones(500)


def prove(learner):
    return arena.prove("choice(d=2)", learner, claim=CLAIM, rounds="all", potential=log_weight)


def learning_while(condition):
    class Counting(Hedge):
        n = 0

        def update(self, x, y):
            self.n += 1
            if condition(self):
                self.total += y

    return Counting


def by_match(learner):
    match learner.n > 5000:
        case True:
            return False
    return True


@pytest.mark.parametrize(
    ("condition", "reason"),
    [
        (lambda me: (me.n > 1000) + (me.n > 5000) < 2, "single truths"),
        (lambda me: (me.n > 5000) is not True, "is True"),
        (by_match, "is True"),
        (lambda me: len(str(me.n)) != 5, "as text"),
        (lambda me: np.power(me.n, 4) > 0, "2⁶³"),
        (lambda me: TABLE[me.n] > 0, "more than 64 entries"),
        (lambda me: [TABLE[me.n]], "error"),
        (lambda me: [math.exp(me.n / 1e3)], "overflow"),
        (lambda me: [1.001**me.n], "overflow"),
        (lambda me: [math.cosh(-me.n / 1e3)], "overflow"),
        (lambda me: [math.gamma(1 + me.n / 1e3)], "error"),
        (lambda me: [math.atanh(me.n / 1e6)], "error"),
    ],
)
def test_python_and_its_trace_may_not_part_late(quick, monkeypatch, condition, reason):
    monkeypatch.setattr("arena.proofs.floats.LENGTHS", ())
    assert reason in prove(learning_while(condition)).reason


@pytest.mark.parametrize(
    "condition", [lambda me: int(me.n > 1000) + int(me.n * me.n > 5000) < 3, lambda me: [math.exp(-me.total[0])]]
)
def test_their_safe_neighbours_are_proved(quick, condition):
    assert prove(learning_while(condition)).verdict == "proved"


def test_a_whole_number_that_outgrows_a_count(quick, monkeypatch):
    class Summing(Hedge):
        n, squares = 0, np.int64(0)

        def update(self, x, y):
            self.n += 1
            if self.squares >= 0:
                self.total += y
            self.squares = self.squares + self.n * self.n  # n³/3 passes 2⁶³ in round 3,024,617

    monkeypatch.setattr("arena.proofs.floats.LENGTHS", ())
    proof = arena.prove(
        "choice(d=2)", Summing, claim=CLAIM, rounds="all", potential=log_weight, invariant=lambda me, t: me.squares >= 0
    )
    assert (proof.verdict, "self.squares may grow" in proof.reason) == ("inconclusive", True)


def test_the_message_of_an_assertion_may_show_a_value(quick):
    def checked(me):
        assert me.total.sum() >= 0, f"the totals are {me.total}"
        return True

    assert prove(learning_while(checked)).verdict == "proved"


def counted(method):
    @functools.wraps(method)
    def wrapper(*arguments):
        wrapper.calls += 1
        return method(*arguments)

    wrapper.calls = 0
    return wrapper


class Decorated(Hedge):
    @counted
    def update(self, x, y):
        self.total += y * (self.update.calls < 10**6)


class Unselfish(Hedge):
    steps = 0

    def update(me, x, y):
        type(me).steps += 1
        me.total += y * (me.steps < 10**6)


class Clock:
    steps = 0


class Borrowing(Hedge):
    def start(self, game, rng):
        self.total, self.clock = np.zeros(game.d), Clock

    def update(self, x, y):
        self.clock.steps += 1
        self.total += y * (self.clock.steps < 10**6)


@pytest.mark.parametrize("learner", [Decorated, Unselfish, Borrowing])
def test_a_shared_counter_is_seen_however_it_is_reached(quick, learner):
    assert "all players share" in prove(learner).reason


def test_a_step_from_a_power_that_overflows(quick):
    class Wrapping(Descent):
        def step(self, gradient, t):
            self.domain.project(self.point - gradient * np.power(t, 4) ** -0.125, self.point)

    proof = arena.prove("convex(domain=any(radius=1), outcomes=ball)", Wrapping, claim="3*sqrt(T)", rounds="all")
    assert (proof.verdict, "power" in proof.reason) == ("inconclusive", True)
