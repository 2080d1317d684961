"""A game follows the last game's plan only if nothing that the plan rests on can have changed."""

import attrs
import numpy as np
import pytest

import arena
from arena import Guarantee
from arena.auditor.plan import plan_for
from arena.comparators import Ball, Simplex
from arena.runs import Pairing

GAME = arena.game("convex(d=2)", rounds=4)


def stated(**changes):
    fields = {"name": "it", "bound": "norm(u)**2/eta + t", "against": Ball(radius=1.0), "linearised": True}
    return [Guarantee(**fields | {"parameters": {"eta": 0.0, "start": np.zeros(2)}} | changes)]


def plan(guarantees, game=GAME, false_alarm=0.01, certify=True):
    return plan_for(game, guarantees, false_alarm, certify)


def test_guarantees_that_are_the_same_in_every_field_share_a_plan():
    assert plan(stated()) is plan(stated())


@pytest.mark.parametrize(
    "changes",
    [
        {"bound": "norm(u)**2/eta + 2*t"},
        {"against": Ball(radius=2.0)},
        {"against": Simplex()},
        {"hypotheses": {"it rains": False}},
        {"parameters": {"eta": 1.0, "start": np.zeros(2)}},
        {"parameters": {"eta": -0.0, "start": np.zeros(2)}},
        {"parameters": {"eta": 0.0, "start": np.array([0.0, 0.5])}},
        {"parameters": {"eta": 0.0, "prior": np.zeros(2)}},
    ],
)
def test_any_difference_in_a_guarantee_makes_a_new_plan(changes):
    assert plan(stated()) is not plan(stated(**changes))


@pytest.mark.parametrize("changes", [{"game": attrs.evolve(GAME, rounds=5)}, {"false_alarm": 0.1}, {"certify": False}])
def test_so_does_any_other_difference(changes):
    assert plan(stated()) is not plan(stated(), **changes)


def test_one_more_guarantee_is_not_overlooked():
    plan(stated())
    assert len(plan(stated() + stated()).claims) == 2


def test_a_users_class_is_checked_in_every_game():
    checked = []

    class Mine(Ball):
        def check(self, game):
            checked.append(game)

    guarantees = stated(against=Mine())
    plan(guarantees), plan(guarantees)
    assert len(checked) == 2


def test_a_learner_that_draws_its_bound_is_held_to_each_games_own():
    class Drawing(arena.Learner):
        def start(self, game, rng):
            self.limit = float(rng.choice([-100, 100]))

        def predict(self, x):
            return np.array([0.5, 0.5])

        def guarantees(self, game):
            yield Guarantee("drawn", "limit")

    pairing = Pairing.of(GAME, Drawing, "random")
    found = {(audit.bound, audit.verdict) for seed in range(20) for audit in pairing.play(seed).audits}
    assert found == {(-100, "violated"), (100, "holds")}
