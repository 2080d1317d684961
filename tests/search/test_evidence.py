"""What a search saw stands on its transcript, even if the learner never does it again."""

import itertools

import numpy as np
import pytest

import arena

FLAKY = """
import os, numpy as np, arena

class Flaky(arena.Learner):
    def start(self, game, rng):
        self.slips = os.urandom(1)[0] < 8

    def predict(self, x):
        return np.array([1.0, 0.0]) if self.slips else np.full(2, 0.5)
"""


def once(game_number, misdeed):
    """It plays evenly, which keeps the regret within T/2, but for one game."""
    games = itertools.count()

    class Once(arena.Learner):
        def start(self, game, rng):
            self.misbehaves = next(games) == game_number

        def predict(self, x):
            return misdeed() if self.misbehaves else np.full(2, 0.5)

    return Once


class OnlyTheFirstLoses(arena.Game):
    def rules(self):
        outcomes = arena.spaces.Points([[1.0, 0.0], [0.9, 0.0]])
        return arena.Rules(actions=arena.spaces.Simplex(2), outcomes=outcomes, loss="linear")


def search(learner):
    return arena.stress(OnlyTheFirstLoses(rounds=2), learner, claim="0.6*T", examples=60, registered=False)


@pytest.mark.parametrize("game_number", [0, 30])  # in the engine, and in the search's own loop
def test_a_violation_that_never_repeats(game_number):
    found = search(once(game_number, lambda: np.array([1.0, 0.0])))
    assert found.verdict == "violated"
    assert (found.smallest.transcript.predictions == [1, 0]).all()
    assert "did this once" in str(found)


@pytest.mark.parametrize(
    ("misdeed", "cause"), [(lambda: 1 / 0, "ZeroDivisionError"), (lambda: np.ones(2), "prediction")]
)
def test_a_failure_that_never_repeats(misdeed, cause):
    found = search(once(30, misdeed))
    assert found.verdict is None and cause in found.evidence.error


def test_a_violation_seen_by_a_worker(run_arena, tmp_path):
    (tmp_path / "flaky.py").write_text(FLAKY)
    line = "stress 'choice(d=2)' flaky.py --claim 0.6*T --rounds 4 --examples 3000 --workers 2 --save seen.npz"
    assert run_arena(line).status == 1
    assert arena.audit("seen.npz").verdict == "violated"


def test_sixty_digits_are_claimed_only_of_what_was_worked_out():
    class Noise(arena.Regret):
        def regrets(self, moves):
            return ((moves.y[:, 0] + 1e8) - 1e8 - moves.y[:, 0]).cumsum()

    def text(game, claim):
        found = arena.stress(game, "ewa", claim=claim, rounds=5, examples=50)
        assert found.verdict == "violated"
        return str(found)

    assert "60 digits" in text("choice(d=2)", "0.1")
    assert "60 digits" not in text("choice(d=2)", lambda moves, u: 0.1)
    assert "60 digits" not in text(arena.game("choice(d=2)", regret=Noise()), "1e-9")


def test_nearness_leaves_out_games_that_break_a_hypothesis():
    class Still(arena.Learner):
        def predict(self, x):
            return np.array([0.5, 0.5])

        def guarantees(self, game):
            yield arena.Guarantee("quiet", 100, hypotheses={"losses are small": lambda moves: moves.y.max() < 0.5})

    found = arena.stress("choice(d=2)", Still, rounds=40, examples=300)
    assert found.verdict == "holds" and 0 < found.closeness <= 0.1  # a regret of at most 40 · 0.25


def test_a_bound_that_is_not_a_number_in_some_games_does_not_hold():
    found = arena.stress("choice(d=2)", "ewa", claim="T + sqrt(best - 1)", rounds=10, examples=100)
    assert (found.verdict, found.worst.audits[0].reason) == ("inconclusive", "the bound is not a number")


@pytest.mark.parametrize(
    "run",
    [
        lambda learner: arena.fit("choice(d=2)", learner, claim="C + t/8", rounds=[4], examples=20),
        lambda learner: arena.prove("choice(d=2)", learner, claim="log(2) + t/8", rounds=4),
    ],
)
def test_state_that_outlives_a_game_is_named(run):
    class Sharing(arena.Learner):
        totals = np.array([3.0, 0.0])

        def predict(self, x):
            weights = np.exp(self.totals.min() - self.totals)
            return weights / weights.sum()

        def update(self, x, y):
            self.totals += y

    assert "Sharing.totals outlives a game" in run(Sharing)._repr_html_()
