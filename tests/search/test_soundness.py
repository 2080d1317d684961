"""No sound learner is reported violated. tests/benchmarks/stress_soundness.py is the long version."""

import attrs
import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

import arena
from arena.auditor.recheck import excess, rechecked
from arena.comparators import Entropy, Simplex
from arena.engine import Script
from arena.testing import assert_holds

NEAR_EQUALITIES = [
    ("convex(d=2)", "eg"),
    ("convex(d=2)", "eg(eta=1e-6, prior=[1, 3])"),
    ("convex(d=2)", "osd"),
    ("convex(d=2)", "pnorm(p=1.5)"),
    ("convex(d=2, domain=box(1000, 1001))", "osd"),
    ("convex(d=2, domain=free)", "pnorm(p=2)"),
    ("convex(d=2, domain=free)", "pnorm(p=1.5, initial=[3, 4])"),
    ("convex(d=2, domain=product([1, 1]))", "multi_eg"),
]


def tiny_game(game, learner, size, rounds=1, **options):
    y = size * np.resize([[1.0, -1.0], [-0.5, 0.5]], (rounds, 2))
    return arena.play(game, learner, Script(np.zeros((rounds, 0)), y), rounds=rounds, **options)


@pytest.mark.parametrize(("game", "learner"), NEAR_EQUALITIES)
@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(exponent=st.floats(-12, -1), rounds=st.integers(1, 4))
def test_tiny_losses_are_no_violation(game, learner, exponent, rounds):
    assert tiny_game(game, learner, 10**exponent, rounds).verdict in ("holds", "inconclusive")


def test_a_divergence_near_the_prior_is_not_lost_in_rounding():
    # Hoeffding's lemma leaves a gap of η³y⁴/12 = 1e-13 here, and less as y shrinks.
    assert {tiny_game("convex(d=2)", "eg", size).verdict for size in np.geomspace(1e-8, 1e-3, 60)} == {"holds"}
    # Here the regret is 1e-20, from terms of 1e-10, so their rounding is over a millionth of the bound.
    assert tiny_game("convex(d=2)", "eg", 1e-10).verdict == "inconclusive"


def test_the_recheck_keeps_its_comparator_in_the_simplex():
    for size in np.geomspace(1e-6, 1e-3, 20):
        result = tiny_game("convex(d=2)", "eg", size)
        assert excess(result.audits[1], result.transcript)[0] < 0


def test_a_small_true_violation_is_still_caught():
    # The uniform weights' regret less KL/η is ln(cosh(ηy))/η, about 5e-9 here.
    claim = arena.Guarantee("too small", 4.9e-9, against=Simplex(), penalty=Entropy(1.0), linearised=True)
    assert rechecked(tiny_game("convex(d=2)", "eg", 1e-4, claim=claim)).verdict == "violated"


def test_the_recheck_overturns_a_false_violation():
    result = arena.play("experts(d=3)", "ewa", "creep", rounds=20)
    forged = attrs.evolve(result, audits=(attrs.evolve(result.audits[0], verdict="violated"),))
    assert rechecked(forged).verdict == "inconclusive"


@pytest.mark.parametrize("width", [1e-6, 1, 1e6])
def test_an_equality_survives_the_search(width):
    game = f"convex(d=3, domain=free, low={-width / 4}, high={3 * width / 4})"
    equality = assert_holds(game, "pnorm(p=2)", rounds=30, examples=100, registered=False).audits[1]
    assert equality.regret[0] == pytest.approx(equality.bound, rel=1e-9)
