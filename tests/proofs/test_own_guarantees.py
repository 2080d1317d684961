"""A learner may state one guarantee in short games and another in long ones."""

import pytest
from potentials import Hedge, log_weight

import arena
from arena import Guarantee

TRUE = "log(d)/eta + eta*t/8"


def stating(formula, other=lambda game: False):
    class Stating(Hedge):
        def guarantees(self, game):
            yield Guarantee("worst case", formula(game), potential=log_weight)
            yield Guarantee("other", "0", hypotheses={"the size suits it": other(game)})

    return Stating


@pytest.mark.parametrize(
    ("d", "other"),
    [(2, lambda game: game.rounds <= 100), (2, lambda game: game.rounds >= 2000), ("any", lambda game: game.d == 2)],
)
def test_a_guarantee_for_some_sizes_is_said_to_be_left_out(quick, d, other):
    proof = arena.prove(f"choice(d={d})", stating(lambda game: TRUE, other), rounds="all")
    assert (proof.claim, proof.verdict) == (TRUE, "proved")
    assert "leaves out 'other' as stated at other sizes" in proof.scope


def test_a_true_formula_is_not_blamed_for_a_false_one_of_its_name(quick):
    proof = arena.prove("choice(d=2)", stating(lambda game: TRUE if game.rounds >= 10 else "T/8"), rounds="all")
    assert (proof.claim, proof.verdict) == (TRUE, "proved")
    assert "leaves out 'worst case' as stated at other sizes:" in proof.scope


def test_the_obstacle_to_a_certificate_is_named():
    proof = arena.prove("convex(domain=any(radius=1), outcomes=ball)", "osd", rounds="all")
    assert (proof.verdict, "Give its formula as the claim" in proof.reason) == ("inconclusive", True)
