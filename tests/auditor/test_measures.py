"""Claims on more than the regret. Every figure here is worked out by hand."""

import math

import attrs
import numpy as np
import pytest

import arena
from arena.auditor import judge_expectation
from arena.engine import Script


class First(arena.Learner):
    """It always plays the first expert."""

    eta = 0.5

    def predict(self, x):
        return [1.0, 0.0]


def lead(transcript):
    """Of the first expert's loss over the second's: 1, 2, 1, 0."""
    return (transcript.y[:, 0] - transcript.y[:, 1]).cumsum()


def peak(transcript):
    return lead(transcript).max()


def behind(transcript, u):
    return (transcript.losses - u.losses).cumsum()


def play(claim, measures=(lead, peak, behind), **options):
    """Each expert loses 2 in all, and so does the learner."""
    moves = Script(None, [[1, 0], [1, 0], [0, 1], [0, 1]])
    return arena.play("choice(d=2)", First, moves, rounds=4, claim=claim, measures=measures, **options)


@pytest.mark.parametrize(
    "claim, verdict, left, right, round",
    [
        ("loss <= T - 3", "violated", 2, 1, 4),
        ("loss <= 2", "holds", 2, 2, 4),
        ("loss >= 3", "violated", 2, 3, 4),
        ("3 ≥ loss", "holds", 3, 2, 4),
        ("loss <= t/2", "violated", 2, 1, 2),
        ("loss <= 0.5*best", "violated", 2, 1, 4),
        ("peak <= 1/eta", "holds", 2, 2, 4),
        ("peak + loss <= 3", "violated", 4, 3, 4),
        ("lead <= 1.5", "violated", 2, 1.5, 2),  # a running figure is held to it after every round
        ("lead <= 1/T", "holds", 0, 0.25, 4),  # unless the claim is about the end
        ("peak <= lead", "violated", 2, 0, 4),  # or a measure is
        ("-lead >= -1.5", "violated", -2, -1.5, 2),
        ("abs(lead - 2) <= 1", "violated", 2, 1, 4),
        ("regret + peak <= 2.5", "holds", 2, 2.5, 4),
        ("regret >= 1", "violated", 0, 1, 4),
        ("regret <= peak - 3", "violated", 0, -1, 4),
        ("regret <= loss - 3", "violated", 0, -1, 4),
        ("regret <= 1", "holds", 0, 1, 4),
        ("2*lead - 1", "violated", 0, -1, 4),
        ("behind <= 1", "violated", 2, 1, 2),
        ("behind(u) <= 2", "holds", 2, 2, 2),
        ("regret - behind <= 0.5", "holds", 0, 0.5, 1),
        ("loss <= loss(u) - 1", "violated", 2, 1, 4),
        ("sum(y**2) <= sum(2*y - 1) + 1", "violated", 4, 1, 4),
        ("sum(y) - 5", "violated", 0, -1, 4),
    ],
)
def test_a_claim_has_two_sides(claim, verdict, left, right, round):
    (audit,) = play(claim).to_json()["audits"]
    assert (audit["verdict"], audit["round"]) == (verdict, round)
    assert (audit["left"], audit["right"]) == pytest.approx((left, right), abs=1e-12)


def test_only_a_claim_in_u_has_a_comparator_and_only_a_regret_is_called_one():
    (plain,), (in_u,) = (play(claim).to_json()["audits"] for claim in ("lead <= 1", "behind <= 1"))
    assert (plain["comparator"], plain["regret"], plain["sides"]) == (None, None, ["lead", "<=", "1"])
    assert in_u["comparator"] == "expert 2"


def test_measures_are_reported_with_no_claim():
    result = play(None)
    assert result.measures == result.to_json()["measures"] == {"lead": 0, "peak": 2}
    assert result.curves["lead"].regret.tolist() == [1, 2, 1, 0]


@pytest.mark.parametrize(
    "claim, measures, message",
    [
        ("lead < 1", [lead], "one sign"),
        ("0 <= lead <= 1", [lead], "one sign"),
        ("lead <= 1", [], "no 'lead'.*--measure"),
        ("peak <= t", [peak], "peak must give a value for each"),
        ("variance <= 1", {"variance": peak}, "needs another name"),
        ("eta <= 1", {"eta": peak}, "eta is ambiguous"),
        ("1", [lambda transcript: 0], "give it a name"),
        ("1", [3], "a function of the transcript"),
        ("f <= 1", {"f": lambda: 0}, "a function of the transcript"),
        ("1", ["last_gap"], "offers a measure last_gap"),
        ("sum(loss) <= 1", [], "sum takes a formula in the outcome"),
    ],
)
def test_bad_input_is_named(claim, measures, message):
    with pytest.raises(arena.InputError, match=message):
        play(claim, measures)


@pytest.mark.parametrize(
    "function, message",
    [
        (lambda transcript: transcript.y, "not the shape (4, 2)"),
        (lambda transcript: None, "not None"),
        (lambda transcript: 1 / 0, "ZeroDivisionError"),
        (lambda transcript: transcript.y.fill(0), "read-only"),
        (arena.measure(low=0, high="T/4")(lambda transcript: 2.0), "outside its range of 0 to 1"),
    ],
)
def test_a_measure_that_fails_is_blamed(function, message):
    result = play("f <= 1", {"f": function})
    assert result.verdict is None and "the measure f" in result.error and message in result.error


def test_a_side_that_is_not_a_number_decides_nothing():
    assert play("f <= 1", {"f": lambda transcript: math.nan}).verdict == "inconclusive"
    assert play("f <= 1", {"f": lambda transcript: math.inf}).verdict == "violated"


def one_sided(claim, **options):
    """The learner loses 10, and the second expert nothing."""
    (audit,) = arena.play("choice(d=2)", First, Script(None, [[1, 0]] * 10), rounds=10, claim=claim, **options).audits
    return audit


@pytest.mark.parametrize(
    "claim, verdict, reason",
    [
        ("sqrt(regret - 11) <= 1", "inconclusive", "the side sqrt(regret - 11) is not a number"),
        ("1 >= log(best - 1)", "inconclusive", "the side log(best - 1) is not a number"),
        ("-5 <= -sqrt(best - 1)", "inconclusive", "the side -sqrt(best - 1) is not a number"),
        ("best/best <= 2", "inconclusive", "the side best/best is not a number"),
        ("loss/best <= 1/best", "inconclusive", "both sides are infinite"),
        ("loss/best <= 2", "violated", None),
        ("loss/best <= t", "violated", None),
        ("log(best) >= -1000", "violated", None),
        ("loss/best >= 2", "holds", None),
    ],
)
def test_a_side_that_is_undefined_or_infinite_is_named(claim, verdict, reason):
    audit = one_sided(claim)
    assert (audit.verdict, audit.reason) == (verdict, reason)
    assert not (math.isfinite(audit.left) and math.isfinite(audit.right))


@pytest.mark.parametrize("kind, returned", [(np.float32, np.asarray), (np.float32, float), (np.float16, np.asarray)])
def test_a_measure_is_judged_in_its_own_precision(kind, returned):
    """It is 1, but for the last digit of its type."""
    measures = {"f": lambda transcript: returned(np.nextafter(kind(1), kind(2)))}
    verdicts = [one_sided(claim, measures=measures).verdict for claim in ("f <= 1", "f <= 1.1", "f <= -1")]
    assert verdicts == ["inconclusive", "holds", "violated"]


@pytest.mark.parametrize(
    "a, b, claim, verdict",
    [
        (2**53 + 1, 2**53, "a <= b", "inconclusive"),
        (2**53 + 1, 2**53, "a - b <= 0", "inconclusive"),
        (2**53 + 3, 2**53 + 1, "a - b <= 2", "inconclusive"),  # as floats they differ by 4
        (2**50 + 1, 2**50, "a <= b", "inconclusive"),
        (2**44, 2**44 - 1, "a <= b", "violated"),
        (2**44, 2**44, "a <= b", "holds"),
        (2**60, 2**59, "a <= b", "violated"),
        (2**59, 2**60, "a <= b", "holds"),
    ],
)
def test_large_integers_get_no_wrong_verdict(a, b, claim, verdict):
    assert one_sided(claim, measures={"a": lambda _: a, "b": lambda _: b}).verdict == verdict


@pytest.mark.parametrize("claim", ["a <= b", "a <= {b}", "{a} <= b"])
def test_closeness_rises_as_either_side_closes_the_gap(claim):
    def closeness(a, b):
        return one_sided(claim.format(a=a, b=b), measures={"a": lambda _: a, "b": lambda _: b}).closeness

    values = [-20, -8, -1, 0, 1, 8, 20]
    for place, fixed in enumerate(values):
        if "{a}" not in claim:
            assert np.all(np.diff([closeness(a, fixed) for a in values[:place]]) > 0)
        if "{b}" not in claim:
            assert np.all(np.diff([closeness(fixed, b) for b in values[place + 1 :]]) < 0)


class Last(arena.Learner):
    """It follows the last round's winner. Ten rounds of (1, 0) and ten of (0, 1) give it a regret of -8.5."""

    w = np.array([0.5, 0.5])

    def predict(self, x):
        return self.w

    def update(self, x, y):
        self.w = np.eye(2)[np.argmin(y)]


@pytest.mark.parametrize("claim", ["regret + 8 >= 0", "-8 - regret <= 0", "regret + 8 >= 0*loss", "regret >= -8"])
def test_a_search_closes_the_gap_whatever_the_signs(claim):
    assert arena.stress("choice(d=2)", Last, claim=claim, rounds=20, examples=600, workers=1).verdict == "violated"


def test_the_worst_game_is_the_nearest_and_no_share_is_given_of_a_negative_side():
    found = arena.stress("choice(d=2)", First, claim="lead >= -T - 1", measures=lead, rounds=4, examples=200, workers=1)
    assert (found.verdict, found.worst.measures["lead"]) == ("holds", -4)
    assert "No violation was found" in str(found) and "of a bound" not in str(found)


def test_rounding_convicts_nobody():
    def drift(transcript):
        return abs(transcript.y[:, 0].cumsum()[-1] - 0.1 * len(transcript))

    moves = Script(None, [[0.1, 0]] * 1000)
    exact, false = (
        arena.play("choice(d=2)", First, moves, claim=c, measures=drift) for c in ("drift <= 0", "drift <= -1e-6")
    )
    assert exact.measures["drift"] > 0
    assert (exact.verdict, false.verdict) == ("inconclusive", "violated")


@pytest.mark.parametrize(
    "a, b, claim, verdict",
    [
        (1e-20, 0.0, "a <= 0", "inconclusive"),
        (1e-20, 0.0, "0 >= a", "inconclusive"),
        (1e-20, 0.0, "a <= b", "inconclusive"),
        (2e-20, 1e-20, "a - b <= 0", "inconclusive"),
        (1e-20, 5.0, "a*b <= 0", "inconclusive"),
        (0.0, 0.0, "a <= 0", "holds"),
        (0.1 + 0.2, 0.3, "a - b <= 0", "holds"),  # a tie, by the size of its own terms
    ],
)
def test_a_tiny_measure_is_not_zero(a, b, claim, verdict):
    assert one_sided(claim, measures={"a": lambda _: a, "b": lambda _: b}).verdict == verdict


@pytest.mark.parametrize(
    "a, b, round, tightness",
    [
        ([0.1, 9, 1, 1], [0.2, 10, 5, 5], 2, 0.9),  # round 1 has the least slack
        ([-0.2, -10, -5, -5], [-0.1, -9, -1, -1], 2, 0.9),
        ([-1, 1, -1, -1], [1e-9, 4, 1e-9, 1e-9], 2, 0.25),
        ([-3, -2, -3, -3], [1e-9] * 4, 2, None),
        ([-4, -1, -4, -4], [-2] * 4, 2, 2),
    ],
)
@pytest.mark.parametrize("claim", ["a <= b", "b >= a"])
def test_the_tightness_is_that_of_the_round_shown_and_is_near_1_if_the_sides_are_near(claim, a, b, round, tightness):
    (audit,) = play(claim, {"a": lambda _: np.array(a, float), "b": lambda _: np.array(b, float)}).audits
    assert (audit.round, audit.regret[0], audit.bound) == (round, a[round - 1], b[round - 1])
    assert audit.tightness == pytest.approx(tightness)


def distance(transcript, u):
    """It is ‖w_T - u‖² - ‖w_1 - u‖² less the same as a telescoping sum: 0, but for rounding."""
    squares = ((transcript.predictions - u.point) ** 2).sum(axis=1)
    return squares[-1] - squares[0] - np.diff(squares).sum()


def gained(transcript, u):
    return (transcript.losses - u.losses).sum()


@pytest.mark.parametrize(
    "claim, verdict",
    [
        ("distance <= 0", "inconclusive"),
        ("gained <= norm(u)**2/(2*eta) + eta*squared_norms(2)/2", "inconclusive"),  # true, but no u is certified
        ("gained <= 0.8*norm(u)**2/(2*eta) + eta*squared_norms(2)/2", "violated"),
    ],
)
def test_a_measure_in_u_is_searched_over_all_vectors(claim, verdict):
    class Descent(arena.Learner):
        eta, w = 0.3, np.zeros(2)

        def predict(self, x):
            return self.w

        def update(self, x, y):
            self.w = self.w - self.eta * y

    moves = Script(None, [[0.6, -0.7]] * 50)
    result = arena.play("convex(d=2, domain=free)", Descent, moves, rounds=50, claim=claim, measures=[distance, gained])
    assert result.verdict == verdict


def test_a_game_and_an_adversary_offer_measures():
    @attrs.frozen
    class Offering(type(arena.game("choice"))):
        measures = (peak,)

    class Second(arena.Adversary):
        measures = (lead,)

        def outcome(self, view):
            return [1, 0]

    result = arena.play(Offering(d=2, rounds=3), First, Second, claim="peak + lead <= 5")
    assert (result.verdict, result.measures) == ("violated", {"peak": 3, "lead": 3})
    assert arena.play("choice(d=2)", First, Second, rounds=3, measures="lead").measures == {"lead": 3}


def pooled(claim, measures, games=200):
    sample = play(claim, measures, in_expectation=True).audits[0].sample
    return judge_expectation("claim", [sample] * games, 1e-9)


def test_a_mean_is_tested_only_with_a_range():
    ranged = {"peak": arena.measure(low=0, high="T")(lambda transcript: peak(transcript))}
    assert [pooled(claim, ranged).verdict for claim in ("peak <= 1", "peak <= 3", "peak >= 3")] == [
        "violated",
        "holds",
        "violated",
    ]
    assert pooled("loss <= 1", ()).verdict == pooled("f <= 0.5", {"f": lambda transcript: True}).verdict == "violated"
    unranged = pooled("peak <= 1", [peak])
    assert unranged.verdict == "inconclusive" and "no range is known" in unranged.reason


def test_a_mean_is_taken_at_each_round_and_for_each_u_and_not_of_the_worst():
    """Fair coins leave each expert's lead with a mean of 0, though the larger of the two has a mean near 1.5."""
    ranged = {"f": arena.measure(low="-T", high="T")(lambda transcript, u: behind(transcript, u))}

    class Coins(arena.Adversary):
        def outcome(self, view):
            return view.rng.permutation(2)

    options = {"rounds": 6, "claim": "f <= 0.5", "measures": ranged, "in_expectation": True}
    samples = [arena.play("choice(d=2)", First, Coins, seed=seed, **options).audits[0].sample for seed in range(200)]
    test = judge_expectation("claim", samples, 0.01)
    assert not test.above and abs(test.left) < 0.5


@pytest.mark.parametrize("rounds, verdict", [(50, "violated"), (6000, "inconclusive")])
def test_a_mean_that_stands_out_in_one_round(rounds, verdict):
    spike = {"spike": lambda transcript: np.arange(1, len(transcript) + 1) == 37}
    options = {"claim": "spike <= 0.5", "measures": spike, "in_expectation": True}
    (audit,) = arena.play("choice(d=2)", First, "random", rounds=rounds, **options).audits
    test = judge_expectation("claim", [audit.sample] * 60, 1e-9)
    assert (test.verdict, test.regret[1]) == (verdict, 1)
    assert verdict == "violated" or "in a round or against a comparator that isn't tested" in test.reason


def test_a_mean_against_a_wider_class_has_no_range_that_the_game_gives():
    """A point of this ball may lose -10 in a round, though no expert loses under 0."""
    options = {"claim": "loss(u) >= -1", "in_expectation": True}
    (audit,) = arena.play("choice(d=2, against=ball(10))", First, "random", rounds=4, **options).audits
    assert (audit.verdict, audit.vacuous) == ("inconclusive", False)


def test_a_saved_game_runs_no_measure_until_it_is_named(tmp_path):
    play("lead <= 1", [lead]).save(file := tmp_path / "game.npz")
    bare = arena.audit(file)
    assert bare.verdict == "inconclusive" and "--measure" in bare.audits[0].reason
    assert arena.audit(file, measures=lead).verdict == "violated"
    assert arena.audit(file, claim="peak <= 2", measures=peak).verdict == "holds"


@pytest.mark.parametrize(
    "game, rounds",
    [("choice(d=2)", 2), *(("convex(domain=any(radius=1), outcomes=ball)", each) for each in (2, "all"))],
)
def test_no_prover_takes_another_claim_for_a_bound_on_the_regret(game, rounds):
    with pytest.raises(arena.InputError, match="on the regret"):
        arena.prove(game, "osd", claim="T <= 100", rounds=rounds)


def test_rounding_inflates_no_constant():
    def noisy(transcript):
        return transcript.losses.sum() + 1e-16

    found = arena.fit("choice(d=2)", First, claim="noisy <= C*loss", measures=noisy, rounds=[4], examples=60)
    assert found.constant == pytest.approx(1)


def test_a_search_refutes_a_claim_on_a_measure_and_fits_its_constant():
    options = {"measures": lead, "rounds": 10, "examples": 60, "registered": False}
    found = arena.stress("choice(d=2)", First, claim="lead <= 2.5", **options)
    assert (found.verdict, found.smallest.rounds, found.smallest.audits[0].is_exact) == ("violated", 3, False)
    assert arena.fit("choice(d=2)", First, claim="lead >= -C*T", **options).constant == pytest.approx(1)


@pytest.mark.parametrize("regret", ["dynamic", "interval"])
@pytest.mark.parametrize("claim", ["loss <= best + 2", "loss <= loss(u) + 2"])
def test_fixed_comparators_are_refused_under_another_regret(regret, claim):
    with pytest.raises(arena.InputError, match="go only with a bound on the regret"):
        arena.play(f"choice(d=2, regret={regret}, against=finite)", First, "random", rounds=4, claim=claim)


def test_a_range_that_some_games_refute_confirms_nothing():
    """The measure is 0 or 4 with equal chance, so its mean is 2."""
    total = arena.measure(low=0, high=1)(lambda transcript: 4.0 * (transcript.y[0, 0] > 0.5))
    options = {"claim": "total <= 1.2", "measures": {"total": total}, "in_expectation": True}
    games = [arena.play("choice(d=2)", First, "random", rounds=1, seed=seed, **options) for seed in range(40)]
    test = judge_expectation("", [None if game.error else game.audits[0].sample for game in games], 1e-9)
    assert (test.verdict, "may be biased" in test.reason) == ("inconclusive", True)


def test_one_truth_does_not_show_that_a_measure_is_always_one():
    assert play("f <= 2", {"f": lambda transcript: False}, in_expectation=True).verdict == "inconclusive"


def test_a_claim_with_a_probability_hands_a_measure_the_same_losses():
    def total(transcript):
        return transcript.losses.sum()

    result = arena.play(
        "choice(d=2)",
        "ewa",
        "contrarian",
        rounds=5,
        measures=[total],
        claim="total <= 9",
        with_probability=0.9,
        keep=True,
    )
    assert result.audits[0].left == pytest.approx((result.transcript.predictions * result.transcript.y).sum())
