"""Rankings, growth rates and bounds in expectation, on players whose regret can be worked out by hand."""

import math

import numpy as np
import pytest

import arena

LOSS = 0.9  # of the first expert in each round; the other loses nothing


def players():
    class Fixed(arena.Learner):
        """Puts the weight T^-power on the first expert, so its regret is LOSS · T^(1 - power)."""

        games = ("choice",)

        def __init__(self, power, share=None, fails=False):
            self.power, self.share, self.fails = power, share, fails

        def start(self, game, rng):
            self.weight = game.rounds**-self.power
            assert not (self.fails and rng.random() < 0.1)

        def predict(self, x):
            return np.array([self.weight, 1 - self.weight])

        def update(self, x, y):
            pass

        def guarantees(self, game):
            if self.share is None:
                yield arena.Guarantee("sure", "T**0.75")
            else:
                yield arena.Guarantee("mean", self.share * game.rounds, in_expectation=True)

    class Constant(arena.Adversary):
        games = ("choice",)

        def __init__(self, loss):
            self.loss = loss

        def outcome(self, view):
            return np.array([self.loss, 0.0])

    return Fixed, Constant


def named(**objects):
    return [{"spec": thing, "name": name} for name, thing in objects.items()]


@pytest.fixture(scope="module")
def growing():
    Fixed, Constant = players()
    learners, adversaries = named(root=Fixed(0.5), flat=Fixed(1.0)), named(mild=Constant(0.3), hard=Constant(LOSS))
    scenario = {"game": "choice(d=2)", "rounds": [4, 16, 64], "learners": learners, "adversaries": adversaries}
    return arena.tournament(scenario, workers=1)


def test_rankings_are_at_the_longest_horizon(growing):
    flat, root = growing.learners
    assert (flat["learner"], root["rank"], root["rounds"], root["worst_against"]) == ("flat", 2, 64, "hard")
    assert (root["worst_regret"], root["mean_regret"]) == pytest.approx((LOSS * 8, (LOSS + 0.3) / 2 * 8))
    assert [row["adversary"] for row in growing.adversaries] == ["hard", "mild"]
    assert growing.adversaries[0]["worst_tightness"] == pytest.approx(LOSS * 8 / 64**0.75)


def test_growth_is_fitted_raw_and_without_the_logarithm(growing, tmp_path):
    root, _, flat, _ = growing.growth
    assert (root["exponent"], flat["exponent"], root["bound_exponent"]) == pytest.approx((0.5, 0, 0.75), abs=1e-6)
    assert root["exponent_without_log"] == pytest.approx(0.5 - math.log(3) / math.log(16))  # ln 64 = 3 ln 4
    growing.save(tmp_path / "report.html")
    assert "0.500 ± 0.000" in str(growing) and "0.500 ± 0.000" in (tmp_path / "report.html").read_text("utf-8")


def test_a_drawn_audit_equals_arena_play_at_its_share_of_the_false_alarm_rate(growing):
    Fixed, Constant = players()
    row = next(iter(growing))
    assert row["audits"][-1]["false_alarm"] == pytest.approx(1e-16, rel=1e-12, abs=0)
    alone = arena.play("choice(d=2)", Fixed(0.5), Constant(0.3), rounds=4, false_alarm=row["audits"][-1]["false_alarm"])
    assert row["audits"] == alone.to_json()["audits"]


def test_a_bound_in_expectation_is_decided_once_there_are_enough_seeds(tmp_path, run_arena):
    Fixed, Constant = players()
    # The regrets are LOSS · T and nearly 0, against a bound of T / 2.
    learners = named(false=Fixed(0.0, 0.5), true=Fixed(9.0, 0.5), lucky=Fixed(9.0, 0.5, fails=True))
    scenario = {"game": "choice(d=2)", "rounds": 4, "learners": learners, "adversaries": Constant(LOSS)}
    assert arena.tournament(scenario | {"seeds": 5}, out="out", workers=1).verdicts["inconclusive"] >= 10
    results = arena.tournament(scenario | {"seeds": 200}, out="out", workers=1)
    assert results.played == 3 * 195
    false, true, lucky = results.pairs
    assert (false["violated"], true["holds"], lucky["holds"]) == (200, 200, 0)
    assert 0 < lucky["failed"] == 200 - lucky["inconclusive"]
    assert [row["learner"] for row in results.learners] == ["true", "false", "lucky"]
    (audit,) = run_arena("report out --json").records[0]["audits"]
    assert audit["regret"][0] == pytest.approx(LOSS * 4) and audit["reason"] == "the mean over 200 games"
    assert 3 * audit["false_alarm"] == pytest.approx(0.5e-9, rel=1e-12, abs=0)


def test_breaking_a_bound_of_zero_ranks_first():
    """Even weights lose 4 in 8 rounds. The best expert loses 4 if they take turns, and 0 if one is always right."""

    class Steady(arena.Adversary):
        def outcome(self, view):
            return [0, 1]

    class Turns(arena.Adversary):
        def outcome(self, view):
            return [view.t % 2, 1 - view.t % 2]

    scenario = {"game": "choice(d=2)", "rounds": 8, "learners": "eg(eta=1e-9)", "claim": "loss <= 2*best"}
    games = arena.tournament(scenario | {"adversaries": [Turns, Steady]}, workers=1)
    first, second = games.adversaries
    assert (first["violated"], first["worst_tightness"], second["violated"]) == (1, math.inf, 0)
    assert "main bound is inf" in str(games)


def test_a_pairs_tightness_under_a_bound_in_expectation_is_that_of_its_mean():
    """A game's regret is 4 or 0, so single games reach twice the bound of 2."""

    class Coin(arena.Learner):
        def start(self, game, rng):
            self.weights = np.eye(2)[int(rng.random() > 0.2)]

        def predict(self, x):
            return self.weights

    scenario = {"game": "choice(d=2)", "rounds": 4, "seeds": 30, "learners": Coin, "adversaries": players()[1](1.0)}
    results = arena.tournament(scenario | {"claim": "2", "in_expectation": True}, workers=1)
    regrets = [game["regret"] for game in results]
    assert max(regrets) == 4
    assert results.adversaries[0]["worst_tightness"] == pytest.approx(np.mean(regrets) / 2)
