import copy
import math
import pickle

import numpy as np
import pytest

import arena
from arena import Adversary, CannotPlay, InputError, Learner
from arena.engine import Script


def listen(game, adversary, rounds):
    """Each feedback that a learner got, with the number of predictions that it had made by then."""
    heard = []

    class Listener(Learner):
        feedbacks = ("full", "bandit")

        def start(self, game, rng):
            self.made, self.move = 0, 0.25 if game.forecasting else np.full(game.d, 1 / game.d)

        def predict(self, x):
            self.made += 1
            return self.move

        def observe(self, feedback):
            heard.append((self.made, feedback))

    return arena.play(game, Listener, adversary, rounds=rounds).transcript, heard


def test_a_constant_delay():
    moves, heard = listen("experts(delay=2)", "random", 5)
    assert [(made, feedback.t) for made, feedback in heard] == [(3, 1), (4, 2), (5, 3)]
    first = heard[0][1]
    assert (first.y, first.prediction) == (moves.y[0], 0.25)
    assert first.gradient == pytest.approx(2 * (0.25 - moves.y[0]) * moves.x[0])


def test_an_adversary_makes_outcomes_arrive_out_of_order():
    script = Script(np.zeros((4, 2)), np.zeros(4), delays=[2, 0, 1, 0])
    moves, heard = listen("experts(d=2, delay=2, delay_by=adversary)", script, 4)
    assert [(made, feedback.t) for made, feedback in heard] == [(2, 2), (3, 1), (4, 3), (4, 4)]
    assert moves.delays.tolist() == [2, 0, 1, 0]


def test_a_random_delay_is_as_recorded():
    moves, heard = listen("experts(delay=3, delay_by=random)", "random", 60)
    assert set(moves.delays) == {0, 1, 2, 3}
    assert all(made - feedback.t == moves.delays[feedback.t - 1] for made, feedback in heard)


def test_too_long_a_delay_is_illegal():
    script = Script(np.zeros((2, 2)), np.zeros(2), delays=[0, 3])
    assert "from 0 to 2" in arena.play("experts(d=2, delay=2, delay_by=adversary)", "ewa", script, rounds=2).error


def test_a_theorem_for_immediate_feedback_does_not_apply_under_delay():
    result = arena.play("experts(delay=1)", "ewa", "contrarian", rounds=20)
    assert result.verdict == "not_applicable"
    assert "feedback is immediate" in result.audits[0].reason


def test_a_bandit_hears_of_its_own_arm_alone():
    moves, heard = listen("choice(d=3, feedback=bandit)", "random", 9)
    for t, (_, feedback) in enumerate(heard):
        assert (feedback.y, feedback.gradient, feedback.arm) == (None, None, moves.arms[t])
        assert feedback.loss == moves.y[t, feedback.arm]


@pytest.mark.parametrize("game", ["experts(sleeping=True)", "choice(feedback=bandit)"])
def test_a_learner_gets_only_what_it_declares(game):
    with pytest.raises(CannotPlay):
        arena.play(game, Learner, "random")


def test_a_fork_foresees_the_learner():
    class Foresees(Adversary):
        foreseen = []

        def outcome(self, view):
            fork = view.fork()
            fork.update(view.x, 0.5)
            self.foreseen.append(fork.weights)
            return 0.5

    weights = arena.play("experts", "ewa", Foresees, rounds=6).transcript.weights
    assert (np.array(Foresees.foreseen[:-1]) == weights[1:]).all()


def test_a_live_learner_plays_as_in_a_game_and_survives_copies():
    moves = arena.play("experts", "eg", "contrarian", rounds=12).transcript
    live = arena.live("experts(rounds=12)", "eg")
    for t in range(12):
        assert live.predict(moves.x[t]) == moves.predictions[t]
        live = pickle.loads(pickle.dumps(live)) if t % 2 else copy.deepcopy(live)
        live.update(moves.x[t], moves.y[t])


def test_a_live_learner_refuses_bad_data_and_goes_on():
    live = arena.live("experts(d=2)", "ewa")
    with pytest.raises(InputError, match="y is 3.0"):
        live.update([0.0, 1.0], 3.0)
    live.update([0.0, 1.0], 1.0)
    assert live.weights[1] == pytest.approx(1 / (1 + math.exp(-1 / 8)))


@pytest.mark.parametrize("delay", [0, 2])
def test_a_graph_shows_the_drawn_arms_row(delay):
    edges = [[1, 1, 0], [0, 0, 1], [0, 0, 1]]
    moves, heard = listen(f"choice(d=3, feedback=graph({edges}), delay={delay})", "random", 30)
    assert {feedback.arm for _, feedback in heard} == {0, 1, 2}
    for _, feedback in heard:
        shown = [y if edge else math.nan for y, edge in zip(moves.y[feedback.t - 1], edges[feedback.arm], strict=True)]
        np.testing.assert_array_equal([*feedback.y, feedback.loss], [*shown, shown[feedback.arm]])


def test_feedback_of_ones_own_is_all_that_is_heard():
    moves, heard = listen(arena.game("convex(d=2)", feedback=lambda action, arm, y: y.max() > 0), "random", 5)
    assert [feedback.y for _, feedback in heard] == list(moves.y.max(axis=1) > 0)
    assert all(math.isnan(feedback.loss) for _, feedback in heard)


@pytest.mark.parametrize(
    "game", ["choice(d=3, feedback=graph([[1]]))", "choice(d=2, feedback=graph([[1, 2], [0, 1]]))"]
)
def test_a_graph_must_fit_the_game(game):
    with pytest.raises(InputError, match="graph"):
        arena.game(game)


def test_a_learner_that_needs_every_loss_is_refused_on_a_graph():
    with pytest.raises(CannotPlay, match="needs full feedback, not graph"):
        arena.play("choice(d=2, feedback=graph([[1, 0], [1, 1]]))", "ewa", "random")


@pytest.mark.parametrize("learner", ["exp3", "exp3_ix", "graph_exp3", "tsallis_inf", "ucb1"])
def test_a_bandit_learner_needs_a_loop_at_each_arm(learner):
    with pytest.raises(CannotPlay, match="loss"):
        arena.play("choice(d=2, feedback=graph([[1, 1], [1, 0]]))", learner, "random", rounds=5)
    assert arena.play("choice(d=2, feedback=graph([[1, 1], [0, 1]]))", learner, "random", rounds=5).error is None


@pytest.mark.parametrize("learner", ["net_exp3", "kernel_exp3"])
def test_a_bandit_learner_on_an_interval_needs_its_loss(learner):
    game = arena.game("convex(d=1, domain=box)", feedback=lambda action, arm, y: y > 0)
    with pytest.raises(CannotPlay, match="to hear the loss of what it plays"):
        arena.play(game, learner, "random", rounds=5)


@pytest.mark.parametrize(
    "hear",
    [
        lambda action, arm, y: np.where(np.arange(3) == arm, math.nan, y),
        lambda action, arm, y: y if arm < 2 else None,
        lambda action, arm, y: np.where(y > 0.9, math.nan, y),
        lambda action, arm, y: y.round(),
    ],
)
def test_a_bandit_learner_is_refused_if_a_users_rule_hides_its_loss(hear):
    with pytest.raises(CannotPlay, match="to hear the loss of what it plays"):
        arena.play(arena.game("choice(d=3)", feedback=hear), "exp3", "random", rounds=5)
    shown = arena.game("choice(d=3)", feedback=lambda action, arm, y: np.where(np.arange(3) == arm, y, math.nan))
    assert arena.play(shown, "exp3", "random", rounds=5).audits[0].sample
