"""Attacks on bounds that hold by chance."""

import itertools

import numpy as np
import pytest

import arena
from arena.auditor import Sample
from arena.search.dice import Dice
from arena.search.edits import permuted
from arena.search.luck import averaged
from arena.search.moves import Columns
from arena.search.trials import FINE, Trial

BANDIT = "choice(d=2, feedback=bandit)"
RATE, MEAN = Sample([0.0], 0.01, 1.0, 0.0, failures=True), Sample([0.0], 1.0, 9.0, 0.0)


def scored(closenesses, sample, rival=0.0):
    """The score of an attack whose games go round these figures, and how many it was given."""
    moves, count = np.zeros((1, 1)), itertools.count()
    games = (
        Trial(moves, next(count), moves, FINE, {"0": c}, samples={0: sample}) for c in itertools.cycle(closenesses)
    )
    return averaged(next(games), lambda: next(games), {"0": rival}).scores["0"], next(count)


def test_a_long_tail_wins_under_a_probability_and_a_high_mean_in_expectation():
    tail, steady = [1.3, 0.2, 0.2, 0.2], [0.7]
    assert scored(tail, RATE)[0] > scored(steady, RATE)[0]
    assert scored(tail, MEAN)[0] < scored(steady, MEAN)[0] == pytest.approx(0.7)


def test_seeds_go_only_to_an_attack_that_may_win_and_is_in_doubt():
    assert [scored(each, RATE, rival=0.6)[1] for each in ([0.1], [0.7], [1.5, 0.1])] == [1, 3, 24]
    assert [scored(each, MEAN, rival=0.6)[1] for each in ([0.5], [0.7])] == [1, 4]


def test_a_permutation_always_moves_an_arm():
    columns = Columns(arena.game(BANDIT, rounds=1))
    moves = columns.blank(1)
    moves[0, :2] = 1, 0
    assert {tuple(permuted(columns, moves, Dice(seed))[0, :2]) for seed in range(6)} == {(0, 1)}


def test_ambush_turns_once_the_draws_overstate_its_victims_losses():
    played = arena.play(BANDIT, "exp3", "ambush(patience=0.1, arm=2)", rounds=100, seed=1).transcript
    overstated = np.cumsum((played.arms == 1) / played.predictions[:, 1] - 1)
    turn = np.flatnonzero(overstated >= 1)[0] + 1
    assert played.y.tolist() == [[0, 1]] * turn + [[1, 0]] * (100 - turn)


def test_the_bound_on_the_mean_of_exp3_does_not_extend_to_a_probability():
    claim = "sqrt(2*T*d*log(d)) + sqrt(2*T*log(100))"
    options = {"rounds": 500, "examples": 200, "false_alarm": 1e-3, "adversaries": "ambush", "registered": False}
    searches = (arena.stress(BANDIT, "exp3", claim=claim, with_probability=0.99, seed=s, **options) for s in (1, 2))
    assert [found.verdict for found in searches] == ["violated"] * 2  # so few games suffice for most seeds
