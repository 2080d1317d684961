import math

import attrs
import first_order
import numpy as np
import pytest
from first_order import Decaying, Descent, Drawn, FrankWolfe, Lazy, Momentum, Optimistic, Windowed

import arena

ANY = "convex(domain=any(radius=1), outcomes=ball)"
FILE = first_order.__file__


def assert_is(proof, value):
    assert proof.worst == pytest.approx((value, value), rel=1e-5)
    assert all(certificate.check() for certificate in proof.certificates)


# The values are PEPit's: tests/benchmarks/against_pepit.py works them out again.
@pytest.mark.parametrize(
    ("learner", "rounds", "value"),
    [
        (Descent, 5, 2.236068),
        (Decaying, 2, 1.5),
        (Decaying, 10, 6.251372),
        (Lazy, 5, 2.642817),
        (Momentum, 5, 2.809467),
    ],
)
def test_known_worst_cases(learner, rounds, value):
    assert_is(arena.prove(ANY, learner, rounds=rounds), value)


@pytest.mark.parametrize("learner", [Windowed, Optimistic, FrankWolfe, *map(Drawn, range(6))], ids=repr)
def test_a_real_game_meets_the_certificate(learner):
    proof = arena.prove(ANY, learner, rounds=5)
    assert proof.worst[0] == proof.witness.regret == pytest.approx(proof.worst[1], rel=1e-4)


def test_osd_has_the_regret_of_its_theorem_at_any_scale():
    assert_is(arena.prove("convex(domain=any(radius=300), outcomes=ball(radius=0.002))", "osd", rounds=4), 1.2)


@pytest.mark.parametrize(("delay_by", "delay"), [("constant", 3), ("adversary", 3)])
def test_a_learner_that_hears_nothing_in_time_loses_every_round(delay_by, delay):
    assert_is(arena.prove(arena.game(ANY, delay=delay, delay_by=delay_by, rounds=3), Descent), 3.0)


def test_a_delay_costs_what_the_engine_says():
    bottom, top = arena.prove(arena.game(ANY, delay=1, rounds=6), Decaying).worst
    assert arena.prove(ANY, Decaying, rounds=6).worst[1] < bottom == pytest.approx(top, rel=1e-5)


def test_the_saved_witness_of_a_false_claim_is_confirmed(run_arena):
    assert run_arena(f"prove '{ANY}' {FILE}:Descent --rounds 6 --claim '1.0001*sqrt(T)' --strict").status == 0
    done = run_arena(f"prove '{ANY}' {FILE}:Descent --rounds 6 --claim '0.99*sqrt(T)' --save game.npz --json")
    assert (done.status, done.records[0]["verdict"]) == (1, "violated")
    (audited,) = run_arena("audit game.npz --json").records
    assert (audited["verdict"], audited["regret"]) == ("violated", pytest.approx(math.sqrt(6), rel=1e-5))


@pytest.mark.parametrize(
    ("claim", "verdict"),
    [
        ("1.0001 * (norm(u)**2/(2*eta) + eta/2*squared_norms(2))", "proved"),
        ("0.99*norm(u)**2/(2*eta) + eta/2*squared_norms(2)", "violated"),
        ("norm(u)**2/(2*eta) + 0.49*eta*squared_norms(2)", "violated"),
        ("1.0001/(2*eta) + eta*t/2", "proved"),
        ("1.0001*sqrt(t)", "violated"),  # by round 2 the regret can be 2 - η, which is over √2
        ("1.0001*sqrt(T) * t/T", "violated"),  # it is true at the end, but the first round can cost 1
        ("sqrt(T)", "inconclusive"),
    ],
)
def test_claims_on_gradient_descent(claim, verdict):
    assert arena.prove(ANY, Descent, claim=claim, rounds=4).verdict == verdict


@pytest.mark.parametrize(("factor", "verdict"), [(1, "proved"), (0.3, "violated")])
def test_the_bound_of_optimistic_descent(factor, verdict):
    claim = f"0.0001 + 1/(2*eta) + {factor} * eta/2*squared_hint_errors(2)"
    assert arena.prove(arena.game(ANY, hints=True, rounds=4), Optimistic, claim=claim).verdict == verdict


@pytest.mark.parametrize(("factor", "verdict"), [(1.001, "proved"), (0.99, "violated")])
def test_on_the_free_domain_a_claim_is_for_every_vector(factor, verdict):
    """The worst u is far outside the unit ball."""
    claim = f"{factor} * norm(u)**2/(2*eta) + 1.001 * eta/2*squared_norms(2)"
    proof = arena.prove("convex(domain=free, outcomes=ball)", "osd(eta=5)", claim=claim, rounds=3)
    assert proof.verdict == verdict


def test_a_witness_on_another_domain_is_no_violation():
    """On [-1, 1], the gradients a and b cause a regret of |a + b| - ab, which is at most 1. In the plane it is 1.5."""
    proof = arena.prove("convex(d=1, domain=ball, outcomes=ball)", Decaying, claim="1.2", rounds=2)
    assert (proof.worst, proof.verdict) == (pytest.approx((1, 1.5)), "inconclusive")
    assert arena.prove(ANY, Decaying, claim="1.2", rounds=2).verdict == "violated"


def test_a_violation_on_the_users_own_domain():
    proof = arena.prove("convex(d=2, domain=ball, outcomes=ball)", Descent, claim="0.9*sqrt(T)", rounds=4)
    assert (proof.verdict, proof.witness.transcript.game.d) == ("violated", 2)


class FromTheOrigin(Lazy):
    """Its steps don't move with the domain."""

    def step(self, gradient, t):
        self.domain.project(-gradient, self.point)


def test_a_domain_far_from_the_origin():
    """The learner stays at 9, and the best point is 11: the regret is 1 in round 1, and 2 in each later one."""
    proof = arena.prove("convex(d=1, domain=box(9, 11), outcomes=ball)", FromTheOrigin, rounds=4)
    assert proof.worst == pytest.approx((7, 7), rel=1e-5)


def test_a_corrupted_certificate_is_rejected():
    (certificate,) = arena.prove(ANY, Decaying, rounds=4).certificates
    assert certificate.check()
    assert not attrs.evolve(certificate, bound=certificate.bound - 1e-9).check()
    multipliers = certificate.multipliers
    for k in np.flatnonzero(multipliers > 1e-3):
        for wrong in (0.0, 1.1 * multipliers[k], -multipliers[k], math.nan):
            changed = np.where(np.arange(multipliers.size) == k, wrong, multipliers)
            assert not attrs.evolve(certificate, multipliers=changed).check()
    (other,) = arena.prove(ANY, Lazy, rounds=4).certificates
    assert not attrs.evolve(other, program=certificate.program).check()


def test_a_wrong_solver_proves_nothing_false(monkeypatch):
    from arena.proofs.linear import by_certificate, solving

    def careless(*arguments, **options):
        multipliers, gram = solving.solve(*arguments, **options)
        return multipliers * 0.9, gram * 0.5

    monkeypatch.setattr(by_certificate, "solve", careless)
    proof = arena.prove(ANY, Descent, claim="0.99*sqrt(T)", rounds=4)
    assert (proof.verdict, proof.worst[1] >= 2) == ("inconclusive", True)


def test_a_grid_refutes_and_never_proves():
    """Cover's regret is half the mean distance of a random walk: 3/4 after four steps."""
    proof = arena.prove("choice(d=2)", "cover", claim="0.76", rounds=4)
    assert (proof.worst, proof.verdict) == (pytest.approx((0.75, math.inf)), "inconclusive")
    assert "the games in which every entry of y is in {0, 1}" in proof.scope
    assert arena.prove("choice(d=2)", "cover", claim="0.74", rounds=4, levels=3).verdict == "violated"


@pytest.mark.parametrize("claim", ["", "--claim 2.7", "--claim '2.7 + best'"])
def test_nothing_that_is_said_of_a_grid_is_an_upper_bound(run_arena, tmp_path, claim):
    """Off the grid, a game has a regret of 2.81 by round 5."""
    line = f"prove 'experts(d=2)' ewa --rounds 2..3 --levels 2 {claim} --strict"
    done = run_arena(f"{line} --plot worst.svg --html page.html")
    assert done.status == 1
    for words in (done.out, (tmp_path / "worst.svg").read_text(), (tmp_path / "page.html").read_text()):
        assert "reached" in words and "at most" not in words and "no game has" not in words
    for record in run_arena(f"{line} --json").records:
        assert record["worst"][1] is None and (not claim or record["excess"][1] is None)


def test_a_grid_on_a_ball_and_another_regret():
    proof = arena.prove("convex(d=1, domain=ball, outcomes=ball)", Decaying, rounds=2, levels=3)
    assert proof.worst == pytest.approx((1, 1.5))
    assert arena.prove("choice(d=2, regret=swap)", "ewa", rounds=1).worst == pytest.approx((0.5, math.inf))


@pytest.mark.parametrize("game", ["convex(d=1, domain=box(-1, 1))", "choice(d=2)"])
def test_a_certificate_covers_what_a_grid_leaves_out(game):
    """The theorem is ρ G √T. On the simplex ρ = 1/√2, and G = √2."""
    proof = arena.prove(game, "osd", claim="1.001*sqrt(T)", rounds=4)
    assert (proof.verdict, proof.worst[1]) == ("proved", pytest.approx(2, rel=1e-5))


@pytest.mark.parametrize("game", [ANY, "choice(d=2)", "convex(d=1, domain=box)"])
@pytest.mark.parametrize("claim", ["9**9**9**9", "exp(exp(exp(exp(9))))", "T**T**T**T"])
def test_an_absurd_claim_is_refused(game, claim):
    with pytest.raises(arena.InputError):
        arena.prove(game, "osd", claim=claim, rounds=4)


def test_a_saved_witness_keeps_the_learners_numbers(tmp_path):
    arena.prove(ANY, Descent, claim="0.4*norm(u)**2/eta + eta/2*squared_norms(2)", rounds=3).save(tmp_path / "game.npz")
    assert arena.audit(tmp_path / "game.npz").verdict == "violated"


def test_a_range_of_horizons_has_a_table_and_a_plot(run_arena, tmp_path):
    done = run_arena(f"prove '{ANY}' {FILE}:Decaying --rounds 1..3 --claim '1.1*sqrt(T)' --plot worst.svg")
    assert done.status == 1
    assert "is violated at T = 3" in done.out
    assert ["2", "1.5", "1.5", "1.55563", "proved"] in [line.split() for line in done.out.splitlines()]
    assert "1.1*sqrt(T)" in (tmp_path / "worst.svg").read_text()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"'{ANY}' osd --rounds 100", "minutes or more"),
        (f"'{ANY}' osd --rounds 1000", "at most 120 rounds"),
        (f"'{ANY}' osd --rounds 5..2", "--rounds takes"),
        (f"'{ANY}' osd --claim 'sqrt(squared_norms(2))'", "a certificate needs a claim that"),
        (f"'{ANY}' osd --claim 'sqrt(T*d)'", "can't depend on d"),
        (f"'{ANY}' osd --claim 'log(T - 11)'", "not a finite number"),
        ("'convex(domain=any)' osd", "outcomes=ball"),
        ("'convex(d=20)' eg", "Nor is there a certificate"),
        ("'choice(d=2)' ewa --rounds 500 --claim 'path_length(2)'", "limit of 200,000 tries"),
    ],
)
def test_refusals(run_arena, line, message):
    done = run_arena(f"prove {line}")
    assert (done.status, message in done.err) == (2, True), done.err


class Still(Descent):
    def step(self, gradient, t):
        pass


def test_the_search_finds_a_smooth_optimum():
    """The only good move is opposite to the segment's far end, at the distance 3."""
    game = "convex(d=3, domain=polytope([[0, 0, 0], [1, -2, 2]]), outcomes=ball, rounds=2)"
    found = arena.stress(game, Still, claim="7", examples=900, registered=False)
    assert found.worst.regret == pytest.approx(6, rel=1e-4)


def test_no_game_that_the_search_finds_exceeds_a_proof():
    proof = arena.prove(ANY, Drawn(6), rounds=3)
    found = arena.stress(proof.witness.transcript.game, Drawn(6), claim=proof.worst[1], examples=60)
    assert found.verdict == "holds"


def test_a_tiny_step_along_a_huge_gradient_is_still_projected():
    assert_is(arena.prove("convex(domain=any(1), outcomes=ball(1e15))", "osd", rounds=4), 2e15)


@pytest.mark.parametrize(
    ("game", "term", "first"), [("experts(d=2, against=simplex)", "0", 1.0), ("choice(d=2)", "sqrt(kl(u))/1e9", 0.5)]
)
def test_a_grid_takes_a_claim_for_every_round_that_needs_the_whole_game(game, term, first):
    """Uniform weights have this regret after the worst first round."""
    proofs = [arena.prove(game, "ewa", rounds=2, claim=f"{c * first} + 9*(t - 1) + {term}") for c in (0.99, 1.01)]
    assert [proof.verdict for proof in proofs] == ["violated", "inconclusive"]


def test_a_claim_about_a_finite_game_may_name_the_learners_numbers():
    class Pennies(arena.Game):
        def rules(self):
            outcomes = arena.spaces.Points([[0, 1], [1, 0]])
            return arena.Rules(actions=arena.spaces.Simplex(2), outcomes=outcomes, loss="linear")

    assert arena.prove(Pennies, "ewa(eta=1)", rounds=4, claim="log(2)/eta + eta*T/8").verdict == "proved"
