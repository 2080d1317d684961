import contextlib
import math
import sqlite3
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import arena
from arena import InputError
from arena.runs import streaming

SAVED = Path(__file__).with_name("live-v1.json")
AFTER_ONE = 20 - 10 / (1 + math.exp(-1))


class Last(arena.Learner):
    y = 0.0

    def predict(self, x):
        return self.y

    def update(self, x, y):
        self.y = y


@pytest.mark.parametrize("named", [dict, pd.Series])
def test_experts_by_name_in_any_order(named):
    live = arena.live("experts(low=10, high=20)", "ewa(eta=0.01)")
    live.update(named({"a": 10, "b": 20}), 10)
    assert live.predict(named({"b": 20, "a": 10})) == pytest.approx(AFTER_ONE)
    assert live.fork().predict([10, 20]) == pytest.approx(AFTER_ONE)
    assert live.experts == ("a", "b")
    with pytest.raises(InputError, match="no expert 'bb'. Did you mean 'b'"):
        live.predict(named({"a": 10, "bb": 20}))
    with pytest.raises(InputError, match="lacks 'b'.*sleeping=True"):
        live.predict(named({"a": 10}))


@pytest.mark.parametrize(
    "x", [{"b": 5}, {"a": None, "b": 5}, [pd.NA, 5], pd.Series({"b": 5, "a": pd.NA}, dtype="Int64")]
)
def test_a_missing_forecast_is_asleep(x):
    live = arena.live("experts(sleeping=True)", "adahedge", experts=["a", "b"])
    assert live.predict(x) == 5
    live.update(x, 4)
    assert live.weights.tolist() == [0, 1]
    with pytest.raises(InputError, match="y is nan"):
        live.update(x, pd.NA)


@pytest.mark.parametrize("learner", ["mlpoly", "boa_adaptive", Last])
def test_a_learner_that_uses_no_range_needs_none(learner):
    rows = np.random.default_rng(0).normal(size=(12, 3)) * 3.0 ** np.arange(12)[:, None]
    free, bounded = arena.live("experts", learner), arena.live("experts(d=2, low=-1e8, high=1e8)", learner)
    for *x, y in rows:
        assert free.predict(x) == bounded.predict(x)
        free.update(x, y), bounded.update(x, y)


def test_a_range_that_is_needed_or_stated_is_kept():
    with pytest.raises(InputError, match="tuned by the range"):
        arena.live("experts", "ewa").predict([5, 6])
    with pytest.raises(InputError, match="outside the range"):
        arena.live("experts(low=0)", "mlpoly").predict([5, -6])


@pytest.mark.parametrize(("game", "learner"), [("experts", "boa_adaptive"), ("experts(delay=2, high=9)", "bold(ewa)")])
def test_a_resumed_learner_goes_on_as_the_saved_one(tmp_path, game, learner):
    live, days = arena.live(game, learner), [{"a": k, "b": 7 - k} for k in range(5)]
    for day in days[:3]:
        live.predict(day)
    live.update(days[1], 3)
    live.save(tmp_path / "state")
    resumed = arena.resume(tmp_path / "state")
    for each in (live, resumed):
        each.update(days[0], 6)
    assert [resumed.predict(day) for day in days[3:]] == [live.predict(day) for day in days[3:]]


def test_version_1_opens():
    assert arena.resume(SAVED).predict({"b": 20, "a": 10}) == pytest.approx(AFTER_ONE)


def test_a_learner_that_has_changed_gets_a_warning():
    with pytest.warns(UserWarning, match="no longer makes"):
        arena.resume(SAVED, learner="ewa(prior=[1, 3])")


def test_a_file_runs_no_code(tmp_path):
    live = arena.live("experts", Last)
    live.update([1, 2], 3)
    live.save(tmp_path / "state")
    with pytest.raises(InputError, match="Pass it as learner="):
        arena.resume(tmp_path / "state")
    assert arena.resume(tmp_path / "state", learner=Last).predict([1, 2]) == 3


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 2', "upgrade"),
        ("]]}", "", "damaged"),
        ("12]", "99]", "outside"),
        ("[0, 0, 10, 20, 15]", "[]", "damaged"),
    ],
)
def test_a_bad_file_is_refused(tmp_path, old, new, message):
    (tmp_path / "state").write_text(SAVED.read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        arena.resume(tmp_path / "state")


def test_past_the_limit_it_plays_on_but_is_not_saved(tmp_path, monkeypatch):
    monkeypatch.setattr(streaming, "MAX_HISTORY", 12)
    live = arena.live("experts", Last)
    for _ in range(3):
        live.update([0, 1], 0.5)
    assert live.predict([0, 1]) == 0.5
    with pytest.raises(InputError, match="limit"):
        live.save(tmp_path / "state")


@pytest.mark.parametrize("learner", ["ewa(prior=[1, 2, 3])", "bold(ewa(prior=[1, 2, 3]))"])
def test_a_prior_may_have_the_size_that_the_first_round_settles(learner, tmp_path):
    arena.live("experts(low=0, high=10)", learner).save(tmp_path / "live.json")
    for live in (arena.live("experts(low=0, high=10)", learner), arena.resume(tmp_path / "live.json")):
        with pytest.raises(arena.InputError, match="prior must be 10"):
            live.predict(np.ones(10))
        assert live.predict([1, 2, 3]) == pytest.approx(14 / 6)


@pytest.mark.parametrize("experts", [[101, 102], None])
def test_numbers_may_be_names(experts):
    live = arena.live("experts(low=0, high=20)", "ftl", experts=experts)
    live.update(pd.Series({101: 1.0, 102: 5.0}), 1)
    assert live.predict(pd.Series({102: 5.0, 101: 1.0})) == 1
    assert live.predict(pd.Series([2.0, 6.0], index=[7, 8])) == 2  # these labels only number the rows of a frame


def test_a_refused_round_settles_no_names():
    live = arena.live("experts(low=0, high=20)", "ewa")
    with pytest.raises(InputError, match="outside"):
        live.predict({"a": 1, "b": 50})
    assert (live.experts, live.predict({"c": 1, "d": 3}), live.experts) == (None, 2, ("c", "d"))


def test_names_need_forecasts():
    with pytest.raises(InputError, match="choice has none"):
        arena.live("choice(d=2)", "eg(eta=1)", experts=["a", "b"])


def test_a_named_tuple_is_read_by_name():
    live = arena.live("experts(low=0, high=1)", "ewa", experts=["north", "south"])
    live.update(next(pd.DataFrame({"south": [1.0], "north": [0.0]}).itertuples(index=False)), 1.0)
    assert live.experts[live.weights.argmax()] == "south"


def test_a_row_from_a_database_is_read_by_name():
    with contextlib.closing(sqlite3.connect(":memory:")) as database:
        database.row_factory = sqlite3.Row
        row = database.execute("select 1.0 as south, 0.0 as north").fetchone()
    live = arena.live("experts(low=0, high=1)", "ewa", experts=["north", "south"])
    live.update(row, 1.0)
    assert live.experts[live.weights.argmax()] == "south"
