import os
import runpy
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from hypothesis.database import InMemoryExampleDatabase

import arena
from arena.search.database import _key
from arena.testing import adversaries, assert_holds, games, sequences

seeded = settings(max_examples=40, deadline=None, derandomize=True, database=None)


@pytest.fixture(autouse=True)
def database(monkeypatch):
    kept = InMemoryExampleDatabase()
    monkeypatch.setattr("arena.search.database._database", lambda: kept)
    return kept


def test_a_failure_explains_the_violation():
    with pytest.raises(AssertionError) as failure:
        assert_holds("choice(d=2)", "ftl", claim="0.9", rounds=20, examples=50)
    for words in ("ftl breaks a bound", "smallest violation found has 1 round", "against expert 2 is 1"):
        assert words in str(failure.value)


def test_the_last_counterexample_is_played_first(database):
    options = {"claim": "0.7", "rounds": 8, "registered": False}
    with pytest.raises(AssertionError) as first:
        assert_holds("choice(d=between(2, 5))", "ftl", examples=100, **options)
    with pytest.raises(AssertionError, match="from an earlier run") as again:
        assert_holds("choice(d=between(2, 5))", "ftl", examples=1, **options)
    shown = [str(each.value).partition("The smallest")[2].partition("The worst of")[0] for each in (first, again)]
    assert shown[0] == shown[1] != ""


@pytest.mark.parametrize("record", [b"\xff", b"[1]", b'["choice(d=2)", "other.py", 0, [[]], [[0, 1]], [0]]'])
def test_a_damaged_or_foreign_record_is_dropped(database, record):
    players = "choice(d=2)", "eg(eta=between(1, 2))"
    database.save(key := _key(*players, "T", 2), record)
    assert assert_holds(*players, claim="T", rounds=2, examples=5).verdict == "holds"
    assert not list(database.fetch(key))


def test_having_nothing_to_check_is_a_failure():
    with pytest.raises(AssertionError, match="no guarantee"):
        assert_holds("choice(d=2)", "ftl", "random", rounds=5)


def test_an_undecided_expectation_is_a_warning():
    with pytest.warns(UserWarning, match="inconclusive"):
        assert_holds("choice(d=2)", "ftl", claim="9", in_expectation=True, rounds=10, examples=30)


def test_strict_fails_a_theorem_that_does_not_apply():
    with pytest.warns(UserWarning, match="not_applicable, which passes unless strict"):
        assert assert_holds("choice(delay=1)", "eg", "random", rounds=5).verdict == "not_applicable"
    with pytest.raises(AssertionError, match="not_applicable"):
        assert_holds("choice(delay=1)", "eg", "random", rounds=5, strict=True)


@seeded
@given(st.data())
def test_drawn_adversaries_play_legally_in_drawn_games(data):
    game = data.draw(games(max_rounds=20))
    assert assert_holds(game, "eg", data.draw(adversaries(game))).verdict != "violated"


@seeded
@given(st.data())
def test_a_sequence_is_played_as_drawn(data):
    game = data.draw(games("experts(sleeping=True, delay=2, delay_by=adversary)", max_rounds=10))
    moves = data.draw(sequences(game))
    played = arena.play(game, "ewa", moves.adversary).transcript
    np.testing.assert_equal((played.x, played.y, played.delays), tuple(moves))


def test_a_counterexample_is_saved_as_a_test_even_from_the_database(tmp_path):
    for name in ("searched.py", "stored.py"):
        with pytest.raises(AssertionError, match="against a fixed sequence"):
            assert_holds(
                "choice(d=2)", "ftl", claim="0.9", rounds=1, examples=40, registered=False, save=tmp_path / name
            )
        with pytest.raises(AssertionError):
            runpy.run_path(str(tmp_path / name))["test_the_counterexample"]()
    with pytest.raises(TypeError, match="exampels"):
        assert_holds("choice(d=2)", "ftl", claim="0.9", rounds=1, exampels=20)


def test_nothing_is_saved_when_the_claim_holds(tmp_path):
    assert_holds("choice(d=2)", "ftl", "random", claim="T", rounds=2, save=tmp_path / "found.py")
    assert not (tmp_path / "found.py").exists()


@given(games("portfolio", "convex(outcomes=ball)", "experts(low=0, high=1, loss=log)", max_rounds=3))
@settings(max_examples=20, derandomize=True, deadline=None, database=None)
def test_a_game_that_refuses_the_drawn_range_keeps_its_own(game):
    assert game.rounds <= 3 and game.d <= 8 and (game.low >= 0 or game.low == -game.high == -1)


def test_a_ci_server_keeps_the_counterexample_unless_the_users_profile_says_not_to(tmp_path):
    program = """
from hypothesis import settings
from arena.testing import assert_holds
for run in range(3):
    if run == 2:
        settings.register_profile("ci", database=None)
        settings.load_profile("ci")
    try:
        assert_holds("convex(d=2)", "eg", claim="0.1", rounds=5, examples=20)
    except AssertionError as error:
        print("earlier run" in str(error))
"""
    options = {"cwd": tmp_path, "env": os.environ | {"CI": "true"}, "capture_output": True, "text": True}
    assert subprocess.run([sys.executable, "-c", program], **options).stdout.split() == ["False", "True", "False"]
