import math

import pytest

import arena


def test_the_constant_of_one_round_is_found():
    # The uniform weights lose 1/2 more than the better of two experts, at worst.
    found = arena.fit("choice(d=2)", "eg", claim="0.1 + C*sqrt(T)", rounds=[1], examples=40)
    assert found.constant == pytest.approx(0.4)
    assert found.points[0].worst.verdict != "violated"


def test_the_right_form_gets_no_warning():
    found = arena.fit("convex(d=4)", "eg", claim="C*sqrt(T*log(d))", rounds=[20, 200], examples=100)
    assert 0.93 * math.sqrt(2) < found.constant <= math.sqrt(2)
    assert not found.warnings


def test_nor_does_a_constant_that_creeps_up_to_its_limit():
    found = arena.fit("convex(d=4)", "eg", claim="C*sqrt(T*log(d))", rounds=200, examples=150)
    assert found.points[0].constant < found.points[2].constant <= math.sqrt(2)
    assert not found.warnings


class Middle(arena.Learner):
    """Against two experts, its worst regret is T/2."""

    def predict(self, x):
        return [0.5, 0.5]


@pytest.mark.parametrize(
    ("claim", "warns"),
    [
        ("C*T**0.9", True),
        ("C*T/log(T)", True),
        ("C*T/sqrt(log(T))", True),
        ("C*T", False),
        ("C*(T + 10)", False),
        ("C*(T + 2*sqrt(T))", False),
    ],
)
def test_slow_growth_is_told_from_a_term_of_lower_order(claim, warns):
    found = arena.fit("choice(d=2)", Middle, claim=claim, rounds=[5, 50, 500], examples=60)
    assert [point.worst.regret for point in found.points] == [2.5, 25, 250]
    assert bool(found.warnings) == warns


def test_one_round_and_one_other_horizon_show_no_trend():
    # The constant needed is T/(2T + 8), which triples from T = 1 to 10 and stays under 1/2.
    assert not arena.fit("choice(d=2)", Middle, claim="C*(T + 4)", rounds=10, examples=40).warnings


def test_a_dip_is_not_growth():
    found = arena.fit("choice(d=2)", Middle, claim="C*T*(1 + T*(100 - T)/1000)", rounds=[2, 50, 98], examples=40)
    assert found.points[2].constant > 2 * found.points[1].constant
    assert not found.warnings


def test_each_point_is_a_game_of_its_horizon():
    # One round needs C = 1/2, and ten need only 1/20.
    found = arena.fit("choice(d=2)", Middle, claim="C*T**2", rounds=[10], examples=200)
    assert (found.points[0].worst.rounds, found.constant) == (10, pytest.approx(0.05))
    assert "The least C" in str(found)


def test_a_constant_that_grows_with_the_horizon_is_a_warning(run_arena):
    done = run_arena('fit "choice(d=2)" ftl --claim "C*sqrt(T)" --rounds 100 --examples 60 --json --plot fit.svg')
    assert (done.status, [record["rounds"] for record in done.records]) == (0, [1, 10, 100])
    assert done.records[-1]["constant"] >= 2.5  # the contrarian's regret is T/4
    assert "keeps growing with T" in done.err


def test_so_is_one_that_grows_with_a_swept_parameter():
    found = arena.fit("choice(d=sweep(2, 16))", "eg", claim="C*sqrt(T)", rounds=[20], examples=40)
    assert ["growing with d" in warning for warning in found.warnings] == [True]


def test_a_claim_that_no_constant_saves():
    assert arena.fit("choice(d=2)", "eg", claim="C*log(T)", rounds=[1], examples=20).constant == math.inf


def test_a_claim_without_c_is_refused():
    with pytest.raises(arena.InputError, match="formula in C"):
        arena.fit("choice", "eg", claim="sqrt(T)")


@pytest.mark.parametrize(
    ("claim", "constant", "greatest"),
    [  # each is solved by hand for a regret of 10, at T = 20
        ("T**C", math.log(10) / math.log(20), False),
        ("exp(C*T)", math.log(10) / 20, False),
        ("C*1e-200", 1e201, False),
        ("C*1e200", 1e-199, False),
        ("log(C)", math.exp(10), False),
        ("T + C", -10, False),
        ("T*exp(C)", -math.log(2), False),
        ("C**2", math.sqrt(10), False),
        ("1/(1 - C)", 0.9, False),
        ("C + t/4", 5, False),
        ("T/C", 2, True),
        ("T**(1 - C)", math.log(2) / math.log(20), True),
        ("sqrt(T*log(1/C))", math.exp(-5), True),
        ("5 - C", -5, True),
    ],
)
def test_the_constant_may_stand_anywhere(claim, constant, greatest):
    found = arena.fit("choice(d=2)", Middle, claim=claim, rounds=[20], examples=30)
    assert (found.constant, found.greatest, found.warnings) == (pytest.approx(constant, rel=1e-7, abs=0), greatest, ())
    assert found.points[0].worst.verdict != "violated"


@pytest.mark.parametrize("high", [1e-90, 1e90])
def test_the_constant_follows_the_range(high):
    found = arena.fit(f"choice(d=2, high={high})", Middle, claim="C*T", rounds=[20], examples=30)
    assert found.constant == pytest.approx(high / 2, rel=1e-7, abs=0)


def test_a_greatest_constant_that_keeps_falling_is_a_warning():
    found = arena.fit("choice(d=2)", Middle, claim="sqrt(T)/C", rounds=[4, 16, 64], examples=60)
    assert found.constant == pytest.approx(2 / 8)
    assert ["keeps falling with T" in warning for warning in found.warnings] == [True]


def test_a_horizon_at_which_any_constant_will_do():
    found = arena.fit("choice(d=2)", Middle, claim="T**C", rounds=[1, 4], examples=40)
    assert [point.constant for point in found.points] == [-math.inf, pytest.approx(0.5)]
    assert (found.constant, found.warnings) == (pytest.approx(0.5), ())


def test_an_exponent_over_a_range_of_settings():
    # The regret is T/2 times the range, which is 16 = T² at the top of it.
    found = arena.fit("choice(d=2, high=between(1, 8))", Middle, claim="T**C", rounds=[4], examples=300)
    assert found.constant == pytest.approx(2)


def test_a_lemmas_constant_in_a_denominator():
    def small_loss(before, round, after, C):
        return round.y[0] - round.y[1], 1e20 / math.sqrt(C)

    found = arena.fit("choice(d=2)", Middle, lemma=small_loss, rounds=[3], examples=30)
    assert (found.constant, found.greatest) == (pytest.approx(1e40), True)
    assert "The greatest C" in str(found) and "regret" not in str(found)


def test_a_mean_with_the_constant_in_an_exponent():
    options = {"claim": "T**C", "in_expectation": True, "rounds": [4], "examples": 300}
    (point,) = arena.fit("choice(d=2)", Middle, **options).points
    assert point.estimate == pytest.approx(0.5, rel=0.02)
    assert 0 <= point.constant <= point.estimate


def test_rounding_times_a_huge_constant_saves_no_claim():
    # Against (0, 1) in each round, the best expert loses nothing and the learner 8.
    assert arena.fit("choice(d=2)", Middle, claim="loss <= C*best + 1", rounds=[16], examples=40).constant == math.inf


def test_a_threshold_at_which_the_bound_is_infinite():
    # For any C above 0 the bound is at least √(T ln(2)/2), which EG's regret is under.
    assert arena.fit("choice(d=2)", "eg", claim="log(d)/C + C*T/8", rounds=[4], examples=40).constant == 0


def test_a_constant_by_chance_is_never_above_one_that_always_holds():
    options = {"claim": "C*T", "with_probability": 0.5, "rounds": [4], "examples": 300}
    assert 0.499 < arena.fit("convex(d=2, low=0, high=1)", Middle, **options).constant <= 0.5


def test_a_claim_names_the_learners_numbers():
    # The regret of one round is 1/2 at worst, whatever the rate.
    found = arena.fit("choice(d=2)", "eg(eta=0.25)", claim="C*eta", rounds=[1], examples=40)
    assert found.constant == pytest.approx(2)


def test_a_claim_that_stands_on_both_sides_of_the_refuted_values_has_no_least_constant():
    """One round's regret is 1/2, which refutes 1/(16C) + C/4 just between 1 - √3/2 and 1 + √3/2."""
    found = arena.fit("choice(d=2)", "eg", claim="1/(16*C) + C/4", rounds=[1], examples=30)
    assert found.constant == pytest.approx(1 + 3**0.5 / 2)
    assert "far smaller" in found.warnings[0] and "least" not in str(found)
    assert arena.fit("choice(d=2)", "eg", claim="C/4", rounds=[1], examples=30).warnings == ()


def test_a_constant_that_only_rounding_sets_is_said_to_be_so():
    """Near the uniform mix the regret is linear in u and kl(u) is quadratic, so no C will do."""

    class Uniform(arena.Learner):
        def predict(self, x):
            return [0.5, 0.5]

    assert "Only rounding" in str(arena.fit("choice(d=2)", Uniform, claim="C*kl(u)", rounds=[1], examples=25))
    assert "slightly smaller" in str(arena.fit("choice(d=2)", Uniform, claim="C*T", rounds=[1], examples=25))
