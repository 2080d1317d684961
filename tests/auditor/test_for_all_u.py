"""Formulas that name the learner's parameters and the comparator."""

import math

import attrs
import numpy as np
import pytest

import arena
from arena import Guarantee, InputError, Learner
from arena.auditor.recheck import excess
from arena.engine import Script


@attrs.define
class Stays(Learner):
    move: object
    prior: object = None
    eta: float = 0.5

    shared = 3

    def start(self, game, rng):
        self.rate = 1 / game.rounds

    @property
    def derived(self):
        return 10 * self.eta

    def predict(self, x):
        return self.move


def audit(game, move, y, claim, x=None, **options):
    """The audit, once its figures have been worked out again to 60 digits."""
    result = arena.play(game, Stays(move, **options), Script(x, y), rounds=len(y), claim=claim)
    (found,) = result.audits
    assert float(excess(found, result.transcript)[0]) == pytest.approx(found.excess, rel=1e-9, abs=1e-9)
    return found, found.witness(result.transcript).point


def test_a_claim_names_the_learners_numbers():
    found, _ = audit(
        "choice(d=2)", [1.0, 0.0], [[0.0, 1.0]] * 4, "eta + rate + shared + derived + squared_norms(shared)"
    )
    assert found.bound == 0.5 + 0.25 + 3 + 5 + 4


def test_a_hint_that_is_wrong_counts_in_the_sum():
    x, y = [[0.0, 1.0], [1.0, 1.0]], [[0.0, 1.0], [0.5, 0.0]]
    assert audit("choice(d=2, hints=True)", [1.0, 0.0], y, "squared_hint_errors(1)", x)[0].bound == 1.5**2


@pytest.mark.parametrize("claim", ["kl(u)/eta", "kl(u)/eta + 0*sqrt(kl(u))", "kl(u)/eta + 0*norm(u, 1)"])
def test_the_worst_mix_for_a_divergence_is_a_tilt_of_the_prior(claim):
    """By each way of checking it: in closed form, along the frontier, and by cutting planes."""
    prior, y = np.array([0.7, 0.2, 0.1]), np.array([1.0, 0.5, 0.0])
    found, u = audit("choice(d=3)", prior, [y] * 4, claim, prior=10 * prior)
    tilt = prior * np.exp(-2 * y)
    assert found.excess == pytest.approx(4 * prior @ y + 2 * math.log(tilt.sum()), rel=1e-4)
    assert (found.verdict, u) == ("violated", pytest.approx(tilt / tilt.sum(), abs=0.01))


@pytest.mark.parametrize("p, dual", [(1, 4.0), (1.5, (27 + 64) ** (1 / 3)), (2, 5.0), ("inf", 7.0)])
def test_on_the_free_domain_u_is_any_vector(p, dual):
    game = "convex(d=2, domain=free)", [0.0, 0.0], [[0.75, -1.0]] * 4
    assert audit(*game, f"0.01*norm(u, {p})**2")[0].excess == pytest.approx(25 * dual**2)
    assert audit(*game, f"1 + {dual * 1.001}*norm(u, {p})")[0].verdict == "holds"
    found, u = audit(*game, f"1e6 + {dual * 0.999}*norm(u, {p})")
    assert (found.verdict, 1e8 < np.abs(u).max() < 1e11) == ("violated", True)


def test_an_equality_for_every_vector_holds():
    assert audit("convex(d=1, domain=free)", [0.0], [[0.1]] * 3, "0.1*t*norm(u)")[0].verdict == "holds"


def test_on_a_bounded_domain_the_norm_is_from_the_first_point():
    found, u = audit("convex(d=1, domain=box)", [0.9], [[1.0]], "2*norm(u)**2")
    assert (found.excess, u) == (pytest.approx(1 / 8), pytest.approx([0.65]))
    found, u = audit(
        "convex(d=1, domain=box)", [0.9], [[1.0]], Guarantee("g", "2*norm(u)**2", parameters={"start": [0.5]})
    )
    assert (found.excess, u) == (pytest.approx(0.525), pytest.approx([0.25]))


def test_a_mix_can_break_what_every_expert_keeps():
    # Each expert has R = 1 and V = 5. Their even mix has R = 1 and V = 1/2.
    game = "convex(d=3, low=-2, high=2)", [1.0, 0.0, 0.0], [[0.0, -2.0, 1.0], [0.0, 1.0, -2.0]]
    assert audit(*game, Guarantee("g", "0.1 + sqrt(V(u))", against=arena.comparators.Finite()))[0].verdict == "holds"
    found, u = audit(*game, "0.1 + sqrt(V(u))")
    assert (found.excess, u) == (pytest.approx(0.9 - math.sqrt(0.5), rel=1e-3), pytest.approx([0, 0.5, 0.5], abs=0.01))
    assert audit(*game, "0.1 + sqrt(2.1*V(u))")[0].verdict == "holds"


def test_a_bound_that_falls_as_u_moves_away_is_checked_at_the_far_side():
    found, u = audit("convex(d=1, domain=box)", [0.2], [[1.0]], "1 - 3*norm(u)")
    assert (found.verdict, found.excess, u) == ("violated", pytest.approx(0.6), pytest.approx([1]))


def test_ridge_regressions_bound_is_certified_for_every_vector():
    played = [
        arena.play(
            "regression(d=2, against=free)", "vaw", "contrarian", rounds=30, claim=f"{c}*(norm(u)**2 + d*log(1 + T))"
        )
        for c in (1, 0.1)
    ]
    assert [each.verdict for each in played] == ["holds", "violated"]


@pytest.mark.parametrize(
    "game, learner, theorem, too_small",
    [
        ("choice(d=3)", "eg", "kl(u)/eta + {}*eta/8*squared_spreads", 0.9),
        ("experts(d=3)", "eg", "kl(u)/eta + {}*eta/8*squared_spreads", 0.1),
        ("convex(d=2, domain=ball)", "osd", "norm(u)**2/(2*eta) + {}*eta/2*squared_norms(2)", 0.9),
        ("convex(d=1, domain=free)", "coin_betting", "{}*(1 + norm(u)*sqrt(t*log(1 + 24*t**2*norm(u)**2)))", 0.5),
    ],
)
def test_a_theorem_holds_and_a_smaller_constant_does_not(game, learner, theorem, too_small):
    played = [arena.play(game, learner, "contrarian", rounds=40, claim=theorem.format(c)) for c in (1, too_small)]
    assert [each.verdict for each in played] == ["holds", "violated"]


@pytest.mark.parametrize(
    "game, claim, cause",
    [
        ("convex(domain=ball)", "kl(u)", "experts or mixes"),
        ("regression", "norm(u)", "vectors"),
        ("choice", "u", "only in norm"),
        ("choice", "kl(T)", r"as in kl\(u\)"),
        ("choice", "norm(u, 0.5)", "from 1 to inf"),
        ("choice", "squared_hint_errors(2)", "hints=True"),
        ("choice", "sqrt(length)", "regret=interval"),
        ("choice", Guarantee("g", "kl(u)", parameters={"prior": [1, 2]}), "10 weights"),
        ("choice", "zeta", "numbers, which are: eta, rate, shared"),
    ],
)
def test_a_term_that_has_no_meaning_in_the_game_is_refused(game, claim, cause):
    with pytest.raises(InputError, match=cause):
        arena.play(game, Stays(np.full(10, 0.1)), "random", rounds=2, claim=claim)


def test_an_overflow_at_a_far_comparator_is_no_infinite_bound():
    # Far from 0 the bound is about ‖u‖ + 1e6 and the regret 2‖u‖, so it breaks only where exp has long overflowed.
    assert audit("convex(d=1, domain=free)", [0.0], [[1.0]] * 2, "1e6 + log(1 + exp(norm(u)))")[0].verdict == "violated"


def test_a_bound_that_is_undefined_at_the_corners_is_still_broken_inside():
    def bound(moves, member):
        return 0.05 + member.point @ np.log(3 * member.point)

    result = arena.play(
        "convex(d=3)", Stays(np.full(3, 1 / 3)), Script(None, [[1.0, 0.0, -1.0]]), rounds=1, claim=bound
    )
    assert result.audits[0].excess == pytest.approx(math.log((math.e + 1 + 1 / math.e) / 3) - 0.05, rel=1e-4)


@pytest.mark.parametrize("factor", [1e3, 1e7, 1e11])
def test_a_large_factor_of_the_divergence_hides_no_violation(factor):
    """Against (1/2 - x, 1/2 + x) the regret is 16x and the divergence about 2x², so at x = 4/factor it is twice it."""
    options = {"rounds": 16, "claim": f"{factor}*kl(u)"}
    (audit,) = arena.play("choice(d=2)", Stays([0.5, 0.5]), Script(None, [[1, 0]] * 16), **options).audits
    assert audit.verdict == "violated"
    assert (audit.regret[0], audit.bound) == pytest.approx((64 / factor, 32 / factor), rel=1e-4)


@pytest.mark.parametrize("eta", [1e-3, 1e-7, 1e-11])
def test_a_theorem_holds_at_a_tiny_rate(eta):
    assert arena.play("choice(d=3)", f"eg(eta={eta})", "random", rounds=30).verdict == "holds"
