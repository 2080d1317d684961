"""A learner may state one guarantee in short games and another in long ones."""

import numpy as np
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


class Walking(arena.Learner):
    """Gradient descent with no projection. Its steps are at most eta long, and it may go as far as it likes."""

    def start(self, game, rng):
        self.point, self.eta = np.zeros(game.d), self.rate(game)

    def rate(self, game):
        return 0.001

    def predict(self, x):
        return self.point

    def observe(self, feedback):
        self.point = self.point - self.eta * feedback.gradient

    def is_near(self, before, round, after):
        return self.point @ self.point, 4.0


def near(self, game):
    return lambda before, round, after: (self.point @ self.point, 4.0)


def short(self, game):
    def step(after):
        return after.point - self.point

    return lambda before, round, after: (step(after) @ step(after), 1 / game.rounds)


def short_by_a_variable(self, game):
    most = 1 / game.rounds
    return lambda before, round, after: ((after.point - before.point) @ (after.point - before.point), most)


@pytest.mark.parametrize(
    ("lemma", "is_tuned", "verdict", "reason"),
    [
        (near, False, "inconclusive", "the lemma holds"),
        (lambda self, game: self.is_near, False, "inconclusive", "the lemma holds"),
        (short, False, "inconclusive", ""),  # it is false from T = 1,000,001
        (short, True, "proved", ""),
        (short_by_a_variable, False, "inconclusive", "gets most from `guarantees`"),
    ],
)
def test_a_lemma_is_not_about_one_player_in_one_game(quick, monkeypatch, lemma, is_tuned, verdict, reason):
    class Stating(Walking):
        def rate(self, game):
            return 1 / np.sqrt(game.rounds) if is_tuned else 0.001

        def guarantees(self, game):
            yield arena.Lemma("step", lemma(self, game))

    monkeypatch.setattr("arena.proofs.every_horizon._counterexample", lambda *_: None)
    proof = arena.prove("convex(d=2, domain=free, outcomes=ball)", Stating, rounds="all")
    assert (proof.verdict, reason in (proof.reason or "")) == (verdict, True)
