import copy
import math
from pathlib import Path

import numpy as np
import pytest

import arena
from arena.engine import Script
from arena.learners._copies import Apart, Stack, copies_of
from arena.learners.bold import Bold
from arena.learners.doubling import Doubling
from arena.learners.eg import EG
from arena.learners.strongly_adaptive import StronglyAdaptive
from arena.plugins.settings import accepts
from arena.specs import build


class Spy(arena.Learner):
    """Predicts the middle, and notes each copy's game and outcomes. Its bound is whatever it is given."""

    log = []

    def __init__(self, bound="sqrt(T)", **options):
        self.bound, self.options = bound, options

    def start(self, game, rng):
        self.game, self.heard, self.waiting = game, None, False

    def predict(self, x):
        assert not self.waiting
        if self.heard is None:
            self.heard = []
            Spy.log.append((self.game, self.heard))
        self.waiting = True
        return self.game.middle if self.game.forecasting else self.game.domain.centre(self.game.d)

    def update(self, x, y):
        self.waiting = False
        self.heard.append(y)

    def guarantees(self, game):
        yield arena.Guarantee("spy", self.bound, **self.options)


@pytest.fixture(autouse=True)
def fresh_log():
    Spy.log.clear()


def copies():
    return [(game.rounds, heard) for game, heard in Spy.log]


def scripted(game, learner, y, x=None, delays=None):
    return arena.play(game, learner, Script(np.zeros((len(y), 2)) if x is None else x, y, delays), rounds=len(y))


def test_doubling_restarts_at_each_power_of_two():
    result = scripted("experts(d=2)", Doubling(Spy()), np.zeros(10))
    assert [game.rounds for game, _ in Spy.log] == [1, 2, 4, 8]
    assert result.audits[0].bound == pytest.approx(1 + math.sqrt(2) + 2 + math.sqrt(8))


@pytest.mark.parametrize("rounds", [1, 64, 127, 1000])
def test_doubling_costs_a_square_root_bound_the_known_factor(rounds):
    result = arena.play("convex", "doubling(eg)", "loop_line", rounds=rounds)
    assert result.verdict == "holds"
    assert (
        1 <= result.audits[0].bound / math.sqrt(2 * rounds * math.log(10)) + 1e-12 < math.sqrt(2) / (math.sqrt(2) - 1)
    )


def test_doubling_never_reads_the_horizon():
    short, long = (arena.play("convex", "doubling(eg)", "random", rounds=n).transcript for n in (40, 300))
    assert np.array_equal(short.predictions, long.predictions[:40])


def test_doubling_widens_the_range_and_charges_the_outcome_that_left_it():
    x, y = np.zeros((6, 2)), [1, 0, 3, 0, 0, 0]
    x[4, 1] = -9
    result = scripted("experts(d=2, low=-100, high=100)", Doubling(Spy("1000*B"), horizon=50, B=1), y, x)
    assert [(game.high, heard) for game, heard in Spy.log] == [(1, [1, 0]), (4, [0]), (16, [0, 0])]
    assert result.audits[0].bound == 1000 * (1 + 4 + 16) + 8**2


def test_doubling_fits_ewa_to_data_far_inside_the_stated_range():
    rng = np.random.default_rng(0)
    x = rng.uniform(-1, 1, (500, 2))
    plain, wrapped = (
        scripted("experts(d=2, low=-1e4, high=1e4)", learner, x[:, 0], x)
        for learner in ("ewa", "doubling(ewa, horizon=500, B=0.001)")
    )
    assert wrapped.verdict == "holds"
    assert wrapped.regret < wrapped.audits[0].bound < 20 < plain.regret


@pytest.mark.parametrize("learner", ["doubling(chaining)", "doubling(chaining, B=0.01)", "bold(chaining)"])
def test_chaining_can_be_wrapped(learner):
    result = arena.play(f"regression(delay={3 * ('bold' in learner)})", learner, "shatter", rounds=300)
    assert result.verdict == "holds"
    assert result.regret > 0


def test_a_narrower_range_doesnt_cover_a_smoother_class():
    result = arena.play("regression(smoothness=2)", Doubling(Spy(), B=0.1), Script([[0]] * 3, [0, 0, 0]), rounds=3)
    assert result.verdict == "not_applicable"


def test_a_hypothesis_that_fails_in_one_epoch_is_reported():
    early, late = (arena.play("experts", f"doubling(pnorm, horizon={n})", "random", rounds=30) for n in (1, 8))
    assert (early.verdict, late.verdict) == ("not_applicable", "holds")
    assert "needs T ≥" in early.audits[0].reason


@pytest.mark.parametrize(("options", "verdict"), [({}, "not_applicable"), ({"every_round": True}, "holds")])
def test_a_bound_on_the_data_covers_a_stopped_copy_only_if_it_is_for_every_round(options, verdict):
    learner = Doubling(Spy("1 + best", **options))
    assert scripted("experts(d=2)", learner, np.ones(7)).audits[0].bound == 3 + 7
    assert scripted("experts(d=2)", learner, np.ones(8)).verdict == verdict


@pytest.mark.parametrize("wrapper", [Doubling, Bold])
@pytest.mark.parametrize("bound", ["0.1", "0.1 + 0*best", lambda transcript, member: 0.1])
def test_a_false_inner_bound_is_violated(wrapper, bound):
    game = f"experts(d=2, delay={int(wrapper is Bold)})"
    assert scripted(game, wrapper(Spy(bound)), np.ones(7), np.ones((7, 2))).verdict == "violated"


def test_a_class_with_its_own_penalty_is_charged_for_each_copy():
    x = np.linspace(-1, 1, 12).reshape(6, 2)
    audit = scripted("experts(d=2, delay=2, against=ridge(0.5))", Bold(Spy(100.0)), x[:, 0], x).audits[0]
    u = np.linalg.solve(x.T @ x + 3 * 0.5 * np.eye(2), x.T @ x[:, 0])  # the comparator that comes closest
    assert audit.bound == pytest.approx(3 * (100 + 0.5 * u @ u))


def test_bold_takes_turns_under_a_constant_delay():
    result = scripted("experts(d=2, low=0, high=9, delay=2)", Bold(Spy()), np.arange(8.0))
    assert copies() == [(3, [0, 3]), (3, [1, 4]), (2, [2, 5])]
    assert result.audits[0].bound == pytest.approx(2 * math.sqrt(3) + math.sqrt(2))


def test_bold_routes_feedback_that_comes_out_of_order():
    learner = Bold(Spy(lambda transcript, member: transcript.y.sum() ** 2, every_round=True), horizon=3)
    game = "experts(d=2, low=0, high=9, delay=3, delay_by=adversary)"
    result = scripted(game, learner, np.arange(7.0), np.full((7, 2), 4.5), delays=[3, 0, 1, 0, 0, 0, 0])
    assert copies() == [(3, [0, 4, 5]), (3, [1, 2, 6]), (3, [3])] * 2  # the second time, for their bounds to read
    assert result.audits[0].bound == 9**2 + 9**2 + 3**2


@pytest.mark.parametrize("delay_by", ["constant", "random", "adversary"])
@pytest.mark.parametrize("adversary", ["random", "loop_line"])
def test_delay_voids_a_guarantee_and_bold_restores_it(delay_by, adversary):
    game = f"convex(delay=6, delay_by={delay_by})"
    plain, doubled, bold = (
        arena.play(game, each, adversary, rounds=300) for each in ("eg", "doubling(eg)", "bold(eg)")
    )
    assert (plain.verdict, doubled.verdict) == ("not_applicable", "not_applicable")
    assert {audit.verdict for audit in bold.audits} == {"holds"}
    assert bold.audits[-1].bound <= bold.audits[0].bound


def test_bolds_bound_under_a_constant_delay():
    result = arena.play("convex(delay=4)", "bold(eg)", "contrarian")
    assert result.audits[0].bound == pytest.approx(5 * math.sqrt(2 * 200 * math.log(10)))


def test_without_delay_bold_is_its_inner_learner():
    inner, wrapped = (arena.play("experts", each, "creep", rounds=50) for each in ("ewa", "bold(ewa)"))
    assert np.array_equal(inner.transcript.weights, wrapped.transcript.weights)
    assert inner.tightness == wrapped.tightness


def test_a_saved_game_is_audited_from_its_own_delays(tmp_path):
    result = arena.play("convex(delay=5, delay_by=random)", "bold(eg)", "random", rounds=100)
    result.save(tmp_path / "late.npz")
    assert arena.audit(tmp_path / "late.npz").to_json() == result.to_json()


def test_a_live_learner_hears_outcomes_late_and_out_of_order():
    learner = arena.live("experts(d=2, low=0, high=9, delay=2, delay_by=random)", Bold(Spy()))
    for x in ([0, 0], [1, 1], [1, 1]):
        learner.predict(x)
    learner.update([1, 1], 5, t=3)
    with pytest.raises(arena.InputError, match="outside the range"):
        learner.update([1, 1], 60)
    learner.update([1, 1], 6)
    with pytest.raises(arena.InputError, match="no such round is waiting"):
        learner.update([1, 1], 7)
    copy.deepcopy(learner).update([0, 0], 8)
    learner.update([0, 0], 7)
    assert [heard for _, heard in copies()] == [[7], [6], [5]]


@pytest.mark.parametrize(
    ("game", "learner", "message"),
    [
        ("convex", "doubling(chaining)", "it needs to predict a number from a point"),
        ("convex", "doubling(eg, B=0)", "B must be a finite number above 0"),
        ("convex", "bold(eg, horizon=0)", "horizon must be a whole number"),
        ("choice(feedback=bandit)", "doubling(exp3, B=0.1)", "full feedback"),
        ("convex(delay=20000, rounds=1e6)", "bold(eg)", "limit for this d is 10,000"),
    ],
)
def test_a_wrong_call_is_named(game, learner, message):
    with pytest.raises(arena.InputError, match=message):
        arena.play(game, learner, "random")


COLUMNWISE = [
    "eg",
    "ewa",
    "boa",
    "eg_decay",
    "hedge_anytime",
    "mlpoly",
    "regret_matching",
    "osd",
    "adagrad",
    "ogd_strong",
]


def test_every_columnwise_learner_is_listed():
    sources = Path(arena.learners.__file__).parent.glob("[a-z]*.py")
    assert {path.stem for path in sources if "columnwise" in path.read_text(encoding="utf-8")} == set(COLUMNWISE)


@pytest.mark.parametrize("name", COLUMNWISE)
def test_copies_in_columns_play_as_they_do_apart(name):
    inner, rng, compared = build("learner", name), np.random.default_rng(0), 0
    for spec in ("experts(d=3, low=1, high=4)", "choice(d=3)", "convex(d=3, loss=square)", "convex(d=3, domain=box)"):
        games = [arena.game(spec, rounds=rounds) for rounds in (2, 30, 900)]  # as many as d, so no axis is mistaken
        if not accepts(inner, games[0]):
            continue
        stack, apart = copies_of(inner, games, rng), Apart(inner, games, rng)
        assert type(stack) is Stack
        for starting in (2, 0, 0, 3, 0, 0, 1, 0, 0):
            x, y = games[0].context_space.sample(rng, 1)[0], games[0].as_moves(games[0].outcome_space.sample(rng, 3))
            stack.start(starting), apart.start(starting)
            np.testing.assert_allclose(stack.predict(x), apart.predict(x), atol=1e-13)
            stack.update(x, y), apart.update(x, y)
            np.testing.assert_allclose(stack.weights, apart.weights, atol=1e-13)
        compared += 1
    assert compared


def test_a_subclass_of_a_columnwise_learner_plays_its_own_rule_in_a_wrapper():
    class Lazy(EG):
        def observe(self, feedback):
            if feedback.loss > 100:  # which would be ambiguous for a row of copies
                super().observe(feedback)

    played = arena.play("choice(d=4)", StronglyAdaptive(Lazy()), "random", rounds=9).transcript
    np.testing.assert_allclose(played.predictions, 0.25)
