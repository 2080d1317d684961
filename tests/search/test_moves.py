"""Edits keep to a game's spaces, and resuming from an edit changes nothing."""

import attrs
import numpy as np
import pytest
from conjectures import Hedge, PlainDescent, TrueMixer, gibbs

import arena
from arena.runs import as_guarantee
from arena.search.dice import Dice
from arena.search.edits import EDITS, edited, fresh
from arena.search.moves import Columns
from arena.search.scaling import resized
from arena.search.trials import Setting
from arena.search.wording import in_words
from arena.spaces import Box, Points
from arena.testing import Moves


@attrs.frozen
class Pricing(arena.Game):
    """One action, and outcomes of another size from a finite set."""

    def rules(self):
        outcomes = Points([[0, 1], [2, 5], [3, -1]])
        return arena.Rules(actions=Box(1, 0, 3), outcomes=outcomes, loss=lambda p, y: abs(p[0] - y[0]) * y[1] ** 2)


GAMES = [
    "experts(d=3, sleeping=True, delay=2, delay_by=adversary)",
    "regression(d=2, low=5, high=6)",
    "convex(d=3, outcomes=ball, hints=True)",
    "convex(d=1, domain=free)",
    "portfolio",
    Pricing(),
]


@pytest.mark.parametrize("spec", GAMES, ids=str)
def test_every_edit_gives_legal_moves(spec):
    dice, moves = Dice(0), None
    for rounds in (1, 2, 3, 30):
        columns = Columns(game := arena.game(spec, rounds=rounds))
        moves = fresh(columns, dice) if moves is None else columns.legal(resized(moves, rounds, dice))
        for name in [*EDITS] * 4:
            moves = edited(columns, dice.pick(moves, fresh(columns, dice)), name, dice)
            x, y, delays = columns.script(moves)
            assert len(y) == rounds
            assert all(map(game.outcome_space.contains, y))
            assert not game.x_size or all(map(game.context_space.contains, x))
            assert set(delays) <= set(range(game.delay + 1))


class Bandit(arena.Learner):
    feedbacks = ("bandit",)

    def start(self, game, rng):
        self.weights, self.rng = np.ones(game.d), rng

    def predict(self, x):
        return self.weights / self.weights.sum()

    def observe(self, feedback):
        self.weights[feedback.arm] *= 1 - feedback.loss * self.rng.random() / feedback.t**0.5


TOTALS = np.zeros(2)


class Forgetful(Hedge):
    """A copy of it goes on changing the original."""

    def start(self, game, rng):
        super().start(game, rng)
        TOTALS[:] = 0
        self.predict, self.update = lambda x: gibbs(TOTALS), lambda x, y: np.add(TOTALS, y, out=TOTALS)


def calibrated(spec, learner):
    setting = Setting(arena.game(spec, rounds=100), learner(), as_guarantee("T"), (spec, learner), ("game", "learner"))
    columns, rng = setting.columns(100), np.random.default_rng(1)
    moves = columns.blank(100)
    moves[:, : columns.y.columns.stop] = rng.random((100, columns.y.columns.stop))
    setting.calibrate(setting.trial(moves, 100, 7))
    return setting, moves


@pytest.mark.parametrize(
    ("spec", "learner"),
    [
        ("experts(d=3)", TrueMixer),
        ("convex(d=2, domain=box)", PlainDescent),
        ("choice(d=3, feedback=bandit)", Bandit),
        ("experts(d=3, delay=4)", TrueMixer),
        ("choice(d=3, feedback=bandit, delay=40, delay_by=adversary)", Bandit),
    ],
)
def test_resuming_from_an_edit_gives_the_engines_game(spec, learner):
    setting, moves = calibrated(spec, learner)
    assert setting.resumes
    trial, dice, resumed = setting.trial(moves, 100, 7), Dice(0), 0
    for name in [*EDITS] * 2:
        trial = setting.trial(edited(setting.columns(100), trial.moves, name, dice), 100, 7, trial)
        resumed += bool(trial.stations)
        assert trial.scores["0"] == pytest.approx(setting.play(trial.attack, 100, 7).regret / 100, abs=1e-12)
    assert resumed


def test_a_learner_that_cannot_be_copied_is_left_to_the_engine():
    assert not calibrated("choice(d=2)", Forgetful)[0].resumes


class Coin(arena.Learner):
    feedbacks = ("bandit",)

    def start(self, game, rng):
        self.rng = rng

    def predict(self, x):
        return self.rng.integers(2, size=1) * 1.0


def test_a_reply_never_sees_a_secret_prediction():
    setting, moves = calibrated("convex(d=1, domain=box, feedback=bandit)", Coin)
    columns = setting.columns(100)
    moves[:, columns.reply.columns] = 1
    assert setting.trial(moves, 100, 7).scores["0"] < 0.3  # it would be about 1/2


def words(spec, y, x=None):
    moves = Moves(np.zeros((len(y), 0)) if x is None else x, y, None)
    return in_words(arena.play(spec, "eg", moves.adversary, rounds=len(y)).transcript)


def test_a_pattern_in_words():
    assert words("convex(d=1)", [1, -0.3, -0.3] * 333 + [0.5]) == (
        "Rounds 1 to 999: repeat 333 times: y = 1, then twice y = -0.3.",
        "Round 1,000: y = 0.5.",
    )


def test_a_sweep_in_words():
    assert words("regression", [1, 1, -1, -1] * 25, np.linspace(0, 1, 100)) == (
        "Rounds 1 to 100: from x = 0 to x = 1, in equal steps.",
        "Rounds 1 to 100: repeat 25 times: twice y = 1, then twice y = -1.",
    )
