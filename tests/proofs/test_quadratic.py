"""Every horizon by a quadratic potential, and curved losses. The true claims are the textbook's."""

import copy
import itertools
import json
import math
from types import SimpleNamespace

import first_order
import numpy as np
import pytest
import sympy
from first_order import Decaying, Descent, Strong

import arena
from arena.proofs.every_horizon import check
from arena.proofs.exact.regions import T, always, region, t
from arena.proofs.exact.terms import Fact
from arena.proofs.quadratic import arguing
from arena.proofs.quadratic.conditions import as_squares

ANY = "convex(domain=any(radius=1), outcomes=ball)"
CURVED = "convex(domain=any(radius=1), outcomes=ball, loss=any({}))"
TEXTBOOK = "norm(u)**2/(2*eta) + eta/2*squared_norms(2)"


class Counting(Descent):
    heard = 0

    def step(self, gradient, t):
        self.heard += 1
        self.eta = math.sqrt(2 / self.heard)
        super().step(gradient, t)


class Twice(Descent):
    """It keeps its point under two names."""

    def start(self, game, rng):
        super().start(game, rng)
        self.played = self.point.copy()

    def predict(self, x):
        return self.played

    def step(self, gradient, t):
        super().step(gradient, t)
        self.played = self.point.copy()


class Parting(Twice):
    """Its two points are equal after round 1, but the one that it plays then runs the wrong way."""

    def step(self, gradient, t):
        self.domain.project(self.point - self.eta * gradient, self.point)
        self.domain.project(self.played - self.eta * (gradient if t == 1 else -gradient), self.played)


@pytest.fixture
def hasty(monkeypatch):
    """Only the simplest potentials, and no counterexample."""
    monkeypatch.setattr(arguing, "FAMILIES", arguing.FAMILIES[:1])
    monkeypatch.setattr(arguing, "REFUTING_ROUNDS", ())


@pytest.mark.parametrize(
    ("game", "learner", "claim"),
    [
        (ANY, Decaying, "3*sqrt(T)"),
        (ANY, Twice, "sqrt(T)"),
        (ANY, Counting, "2*sqrt(2*t)"),
        (ANY, "osd", TEXTBOOK),
        ("convex(domain=free, outcomes=ball)", "osd(eta=5)", TEXTBOOK),
        (CURVED.format("strongly_convex=1"), Strong, "(1 + log(T))/2"),
    ],
)
def test_true_claims(game, learner, claim):
    assert arena.prove(game, learner, claim=claim, rounds="all").verdict == "proved"


def test_a_claim_that_is_a_little_too_low_has_a_real_game(hasty, monkeypatch):
    monkeypatch.setattr(arguing, "REFUTING_ROUNDS", (3,))
    proof = arena.prove(ANY, Descent, claim="0.99*sqrt(T)", rounds="all")
    assert (proof.verdict, proof.witness.verdict) == ("violated", "violated")


@pytest.mark.parametrize(
    ("game", "learner", "claim"),
    [
        (ANY, Descent, "0.999999999*sqrt(T)"),  # the samples can't tell
        (ANY, Decaying, "1e9*(1 + log(T))"),  # it holds at every sample
        (ANY, Parting, "sqrt(T)"),
        (ANY, "osd", "rho**2*sqrt(T)"),  # on a smaller set, the regret is ρ √T
    ],
)
def test_false_claims(hasty, game, learner, claim):
    assert arena.prove(game, learner, claim=claim, rounds="all").verdict == "inconclusive"


def wrong_way_if(condition):
    class Late(Descent):
        def start(self, game, rng):
            super().start(game, rng)
            self.game, self.heard = game, 0

        def step(self, gradient, t):
            self.heard += 1
            super().step(-gradient if condition(self, t) else gradient, t)

    return Late


def test_a_claim_about_something_else_is_refused():
    for rounds in (2, "all"):
        with pytest.raises(arena.InputError, match="regret"):
            arena.prove(ANY, "osd", claim="loss <= 10*T", rounds=rounds)


class Iterating(Descent):
    def start(self, game, rng):
        super().start(game, rng)
        self.clock = itertools.count()

    def step(self, gradient, t):
        super().step(-gradient if next(self.clock) > 1000 else gradient, t)


def ticking():
    ticking.count += 1
    return ticking.count


ticking.count = 0


class Sharing(Descent):
    shared = SimpleNamespace(count=0)

    def step(self, gradient, t):
        self.shared.count += 1
        super().step(-gradient if self.shared.count > 10**6 else gradient, t)


class Dividing(Descent):
    def step(self, gradient, t):
        super().step(gradient * (t - 1000) / (t - 1000), t)


class Outwards(Descent):
    def start(self, game, rng):
        super().start(game, rng)
        self.domain.project(-10 * self.point, self.point)


@pytest.mark.parametrize(
    ("learner", "cause"),
    [
        (wrong_way_if(lambda self, t: t > 1000), "can't be followed exactly"),
        (wrong_way_if(lambda self, t: self.heard > 1000), "can't be followed exactly"),
        (wrong_way_if(lambda self, t: self.game.rounds == 1234), "can't be followed exactly"),
        (wrong_way_if(lambda self, t: self.domain.reach(self.domain.centre(self.game.d)) < 0.01), "followed exactly"),
        (wrong_way_if(lambda self, t: self.game.d > 1000), "uses the dimension"),
        (wrong_way_if(lambda self, t: type(self.domain).__name__ == "Ellipsoid"), "type()"),
        (wrong_way_if(lambda self, t: np.random.default_rng().random() < 1e-12), "draws at random"),
        (wrong_way_if(lambda self, t: ticking() > 10**6), "all players share"),
        (Sharing, "what the class Sharing holds"),
        (Iterating, "self.clock"),
        (Dividing, "can't be followed exactly"),
        (Outwards, "no quadratic potential"),
    ],
)
def test_what_only_shows_late_or_elsewhere(hasty, learner, cause):
    proof = arena.prove(ANY, learner, claim="sqrt(T)", rounds="all")
    assert (proof.verdict, cause in proof.reason) == ("inconclusive", True), proof.reason


def test_a_saved_proof_is_checked_again_and_a_corrupted_one_is_rejected(run_arena, tmp_path):
    done = run_arena(f"prove '{ANY}' {first_order.__file__}:Descent --rounds all --claim 'sqrt(T)' --save proof.tex")
    assert "Φ(t) = (sqrt(T)/2)·‖point - u‖²" in done.out
    assert r"\Phi (t) = (\frac{\sqrt{T}}{2})" in (tmp_path / "proof.tex").read_text()
    verified = run_arena("verify proof.certificate.json")
    assert (verified.status, "Descent in convex" in " ".join(verified.out.split())) == (0, True)
    good = json.loads((tmp_path / "proof.certificate.json").read_text())
    changes = [
        (("bound",), "0.9999*sqrt(T)"),
        (("bound",), "sqrt(T - 2)"),
        (("bound",), "__import__('os')"),
        (("bound",), "9**9**9**9"),
        (("steepest",), "1.0001"),
        (("reach",), "1.0001"),
        (("split",), 16),
        (("later", "played"), "2*point"),
        (("later", "played"), "point*g"),
        (("later", "after", "point"), "u"),
        (("later", "queries", 0, 2), "point + g/sqrt(T)"),
        (("later", "queries", 0, 0), "u"),
        (("weights", 0, "potential"), []),
        (("weights", 0, "later"), []),
        (("weights",), []),
    ]
    for kind in ("first", "later"):
        weights = enumerate(good["weights"][0][kind])
        changes += [(("weights", 0, kind, k), "-1/1000" if each == "0" else f"({each})/2") for k, each in weights]
    for (*path, last), value in changes:
        place = bad = copy.deepcopy(good)
        for key in path:
            place = place[key]
        place[last] = value
        with pytest.raises(arena.InputError):
            check(bad)


def test_signs_are_decided_for_every_round():
    rounds = region(1, None)
    assert always(Fact(1 / (2 * sympy.sqrt(t)) - sympy.sqrt(t + 1) + sympy.sqrt(t), ">"), rounds)
    assert not always(Fact(10**40 / t - 1 / sympy.sqrt(t)), rounds)
    assert not always(Fact(sympy.sqrt(t - 2)), rounds)
    assert not always(Fact(1 / (t - 3) ** 2), rounds)
    assert always(Fact(4 * T - 3 * sympy.sqrt(T), ">"), (Fact(T - 16, ">"),))
    assert as_squares(sympy.Matrix([[T, t], [t, T]]), rounds)
    assert as_squares(sympy.Matrix([[t, T], [T, t]]), rounds) is None
    assert as_squares(sympy.Matrix([[0, 1 / T], [1 / T, 1]]), rounds) is None


@pytest.mark.parametrize(("loss", "top"), [("strongly_convex=1", 0.5), ("strongly_convex=0.25", 0.875), ("", 1.0)])
def test_one_round_of_a_curved_loss(loss, top):
    """The regret is at most |u| - μ u²/2, for |u| ≤ 1. The loss μ(w - u)²/2 - (1 - μ) u·w reaches that."""
    assert arena.prove(CURVED.format(loss), Strong, rounds=1).worst == pytest.approx((top, top), rel=1e-4)


def test_the_witness_of_a_curved_loss_is_legal_and_can_be_audited(tmp_path):
    game = CURVED.format("strongly_convex=0.5, smooth=2")
    proof = arena.prove(game, Strong, claim="1", rounds=4)
    moves = proof.witness.transcript
    gradients = moves.y[:, None] + 0.5 * moves.game.domain.array
    assert proof.verdict == "violated" and np.linalg.norm(gradients, axis=2).max() <= 1 + 1e-12
    proof.save(tmp_path / "game.npz")
    assert arena.audit(tmp_path / "game.npz").verdict == "violated"


def test_a_curved_loss_on_a_particular_domain():
    game = "convex(d=2, domain=ball(0.5), outcomes=ball, loss=any(strongly_convex=1))"
    assert arena.prove(game, Strong, claim="(1 + log(T))/2", rounds=3).verdict == "proved"


def test_only_the_gradient_of_a_curved_loss_is_known():
    class ReadsY(Descent):
        def observe(self, feedback):
            self.step(feedback.y, feedback.t)

    with pytest.raises(arena.CannotPlay, match="reads y"):
        arena.prove(CURVED.format("strongly_convex=1"), ReadsY, rounds=2)
    with pytest.raises(arena.InputError, match="strongly_convex ≤ smooth"):
        arena.game(CURVED.format("strongly_convex=2, smooth=1"))
    with pytest.raises(arena.CannotPlay, match="only `arena prove`"):
        arena.play("convex(domain=ball, outcomes=ball, loss=any)", "osd(eta=1)", "random", rounds=3)


def test_a_claim_in_the_path_length_at_one_horizon():
    """Against three equal unit gradients, a learner that stays at 0 has the regret 3, and the claim is 2."""

    class Staying(Descent):
        def step(self, gradient, t):
            pass

    game = "convex(domain=any(radius=1), outcomes=ball)"
    assert arena.prove(game, Staying, claim="squared_path_length(2) + 1", rounds=3).verdict == "violated"
    assert arena.prove(game, Staying, claim="squared_path_length(2) + 3", rounds=3).verdict == "proved"


def test_a_row_of_a_matrix_is_named_as_the_obstacle(hasty):
    class InARow(Descent):
        def start(self, game, rng):
            super().start(game, rng)
            self.rows = np.zeros((2, game.d))
            self.point = self.rows[0]

    proof = arena.prove("convex(domain=any(radius=1), outcomes=ball)", InARow, claim="2*sqrt(T)", rounds="all")
    assert (proof.verdict, "self.point is a view" in proof.reason) == ("inconclusive", True), proof.reason
