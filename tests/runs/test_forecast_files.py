"""Forecast files as practitioners have them.

After n rounds in which a is right and b is off by 10, ewa(eta=0.01) gives a the weight 1/(1 + e⁻ⁿ).
"""

import csv
import math
import os
import sys
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

import arena
from arena.cli import main

AFTER = [20 - 10 / (1 + math.exp(-n)) for n in range(5)]
EWA = '--learner "ewa(eta=0.01)"'
RIGHT, WRONG, WAITING = "10,20,10", "10,20,20", "10,20,"
LONG = """model_id,location,horizon,date,value,observed
a,6,1,2024-03-02,100,110
b,6,1,2024-03-02,130,110
a,6,2,2024-03-09,110,120
b,6,2,2024-03-09,140,120
a,36,1,2024-03-02,200,210
b,36,1,2024-03-02,230,210
a,36,2,2024-03-09,210,220
b,36,2,2024-03-09,240,220"""
LONG_OPTIONS = "--target observed --series location --expert-column model_id --forecast-column value"
TWO_SERIES = ["unique_id,ds,a,b,y"]
TWO_SERIES += [f"{name},2024-03-0{day},{row}" for name, row in (("north", RIGHT), ("south", WRONG)) for day in "123"]


def loss(*rounds):
    return pytest.approx(sum((AFTER[n] - 10) ** 2 for n in rounds))


@pytest.fixture
def replay(run_arena):
    def run(lines, options=f"{EWA} --json", game="experts(low=10, high=20)"):
        Path("in.csv").write_text("\n".join(lines) + "\n")
        return run_arena(f'replay "{game}" in.csv {options}')

    return run


def saved(column="ewa(eta=0.01) prediction"):
    return [float(row[column]) for row in csv.DictReader(Path("out.csv").read_text().splitlines())]


@pytest.mark.parametrize(
    ("rows", "delay", "block", "heard"),
    [
        ("rrrwww", 2, 1, [0, 0, 0, 1, 2, 3]),
        ("rwrr", 0, 1, [0, 1, 1, 2]),
        ("rrrr", 0, 2, [0, 0, 2, 2]),
        ("wwrrw", 0, 1, [0, 0, 0, 1, 2]),
        ("rwwrrw", 1, 1, [0, 0, 1, 1, 1, 2]),
        ("rrrww", 0, 2, [0, 0, 2, 2, 3]),
        ("rwrrrrw", 1, 3, [0, 0, 0, 1, 1, 1, 4]),
    ],
)
def test_each_row_uses_the_outcomes_that_are_due(replay, rows, delay, block, heard):
    lines = ["a,b,y", *(RIGHT if row == "r" else WAITING for row in rows)]
    done = replay(lines, f"{EWA} --block {block} --save out.csv --json", f"experts(low=10, high=20, delay={delay})")
    (record,) = done.records
    assert saved() == pytest.approx([AFTER[n] for n in heard])
    assert record["loss"] == loss(*(n for n, row in zip(heard, rows, strict=True) if row == "r"))
    assert record["forecasts"] == pytest.approx([AFTER[n] for n, row in zip(heard, rows, strict=True) if row == "w"])
    assert record["forecast_rows"] == [f"line {k}" for k, row in enumerate(rows, 2) if row == "w"]


@pytest.mark.parametrize("is_dated", [True, False])
def test_a_row_without_forecasts_keeps_its_place_in_a_block(replay, is_dated):
    lines = ["a,b,y", RIGHT, ",,10", RIGHT, RIGHT, RIGHT]
    dated = [f"{t},{line}" for t, line in zip("t01234", lines, strict=True)]
    replay(dated if is_dated else lines, f"{EWA} --block 2 --save out.csv")
    assert saved() == pytest.approx([AFTER[n] for n in (0, 1, 1, 3)])


def test_bold_keeps_its_guarantee_across_blocks_and_gaps(replay):
    lines = ["a,b,y", *[RIGHT, WAITING, WRONG, RIGHT] * 5]
    ewa, bold = replay(lines, '--learner ewa --learner "bold(ewa)" --block 3 --json').records
    assert (ewa["verdict"], bold["verdict"]) == ("not_applicable", "holds")


@pytest.mark.parametrize("order", [(3, 2, 1, 0), (1, 3, 0, 2)])
@pytest.mark.parametrize(
    "dates", ["2024-03-30 2024-03-31 2024-04-01 2024-04-02", "30.03.2024 31.03.2024 01.04.2024 02.04.2024"]
)
def test_rows_are_played_in_date_order(replay, dates, order):
    rows = [f"{date},{row}" for date, row in zip(dates.split(), [RIGHT, RIGHT, RIGHT, WRONG], strict=True)]
    (record,) = replay(["date,a,b,y", *(rows[k] for k in order)]).records
    assert record["loss"] == pytest.approx(124.3936, abs=1e-4)
    assert any("date order" in note for note in record["notes"])


def test_each_series_has_a_learner_of_its_own(replay):
    records = replay(TWO_SERIES, f"{EWA} --series unique_id --json --save out.csv").records
    assert [(each["series"], each["loss"]) for each in records] == [("north", loss(0, 1, 2)), ("south", loss(0, 1, 2))]
    assert saved() == pytest.approx([*AFTER[:3], *(30 - each for each in AFTER[:3])])
    assert Path("out.csv").read_text().startswith("unique_id,round,ds,y,")
    shown = replay([*TWO_SERIES, f"south,2024-03-04,{WAITING}"], f"{EWA} --series unique_id").out
    assert all(words in shown for words in ("2 series, 6 rounds", "67.3078", "19.5257"))


def test_a_table_with_a_row_for_each_expert(replay):
    records = replay(LONG.splitlines(), f"{LONG_OPTIONS} --json", "experts").records
    assert [(each["series"], each["rounds"]) for each in records] == [("6", 2), ("36", 2)]
    for record in records:
        assert [(expert["name"], expert["rmse"]) for expert in record["experts"]] == [("a", 10), ("b", 20)]


def test_series_are_never_pooled_without_a_word(replay):
    done = replay(TWO_SERIES, "")
    assert (done.status, "--series" in done.err) == (2, True)
    done = replay(LONG.splitlines(), "--target observed", "experts")
    assert done.status == 2
    assert all(option in done.err for option in ("--series", "--expert-column", "--forecast-column"))
    assert replay(TWO_SERIES, "--ignore-dates --json").records[0]["rounds"] == 6


def test_baselines_go_by_the_games_loss(replay):
    lines = ["under,over,y", *(f"{y - 1},{y + 2},{y}" for y in range(10, 14))]
    (record,) = replay(lines, "--json", "experts(loss=pinball(0.9))").records
    best, uniform, mix = record["baselines"]
    assert (best["weights"], best["loss"], uniform["loss"]) == ({"over": 1}, pytest.approx(0.8), pytest.approx(0.2))
    assert mix["weights"] == pytest.approx({"under": 2 / 3, "over": 1 / 3}, abs=1e-6)
    assert [expert["loss"] for expert in record["experts"]] == pytest.approx([3.6, 0.8])
    assert not any("index" in note for note in record["notes"])
    shown = replay(lines, "", "experts(loss=pinball(0.9))").out
    assert "expert 2" not in shown
    assert shown.index("\nover ") < shown.index("\nunder ")


def test_an_expert_that_has_never_been_awake(replay):
    lines = ["a,b,newcomer,y", *["8,12,,10"] * 8, "8,12,19,"]
    (record,) = replay(lines, "--learner adahedge --json", "experts").records
    assert record["weights"] == [0.5, 0.5, 0]
    shown = replay(lines, "--learner adahedge", "experts").out
    assert "a 0.500, b 0.500\n" in shown
    assert "on 'newcomer', which has never been awake" in shown


@pytest.mark.parametrize(
    ("game", "learner", "tuned_by"),
    [
        ("experts", "ewa", "range,"),
        ("experts(low=0, high=20)", "ewa", None),
        ("experts(low=0, high=20)", "eg", "length,"),
        ("experts", "eg", "length and range,"),
        ("experts", "mlpoly", None),
        ("experts", "boa_adaptive", None),
    ],
)
def test_tuning_by_the_data_is_reported(game, learner, tuned_by):
    notes = arena.replay(game, {"a": [1, 5, 2], "b": [3, 4, 9], "y": [2, 3, 4]}, learners=learner).notes
    found = [note for note in notes if "is tuned by" in note]
    assert [tuned_by in note for note in found] == [True] * bool(tuned_by)


def test_rounding_in_single_precision_is_no_tuning():
    pytest.importorskip("optax")
    x = np.random.default_rng(0).random((30, 3))
    notes = arena.replay("experts", x, target=0.9 * x[:, 0], learners="optax(sgd, learning_rate=0.1)").notes
    assert [note for note in notes if "is tuned by" in note] == []


@pytest.mark.parametrize("seed", range(6))
def test_later_rows_change_no_earlier_forecast(tmp_path, seed):
    rng = np.random.default_rng(seed)
    delay, block, cut = int(rng.integers(3)), int(rng.integers(1, 4)), int(rng.integers(4, 12))

    def table(days, scale):
        frame = pd.MultiIndex.from_product([days, ["n", "s"]], names=["ds", "site"]).to_frame(index=False)
        cells = rng.normal(size=(len(frame), 4)).round(seed % 3) * scale
        cells[2:, 1:][rng.random((len(frame) - 2, 3)) < 0.2 * (seed % 2)] = np.nan
        return frame.assign(**dict(zip(["a", "b", "c", "y"], cells.T, strict=True)))

    def forecasts(frame):
        learners = ["mlpoly", "boa_adaptive"]
        replays = arena.replay(f"experts(delay={delay})", frame, learners=learners, series="site", block=block)
        replays.save(tmp_path / "out.csv")
        out = pd.read_csv(tmp_path / "out.csv", dtype=str)
        out["ds"] = out.ds.astype(int)
        return out[out.ds < cut].filter(like="prediction").map(float).to_numpy()

    past, later = table(range(cut), 1), table(range(cut, 20), 1e4).assign(newcomer=3.0)
    later.loc[later.index[:2], "b"] = np.nan
    not_yet_due = past.ds >= max(1, (cut - 1) // block * block - delay)
    expected = forecasts(past)
    assert expected.shape == (2 * cut, 2) and np.isfinite(expected).all()
    np.testing.assert_array_equal(forecasts(pd.concat([past, later], ignore_index=True)), expected)
    np.testing.assert_array_equal(forecasts(past.assign(y=past.y.mask(not_yet_due))), expected)
    np.testing.assert_array_equal(forecasts(past.assign(y=past.y.mask(not_yet_due, 77.0))), expected)


@pytest.mark.parametrize(("suffix", "read"), [(".xlsx", pd.read_excel), (".parquet", pd.read_parquet)])
def test_workbooks_and_parquet_are_read_and_written(run_arena, suffix, read):
    frame = pd.DataFrame({"date": pd.date_range("2024-03-01", periods=3), "a": 10, "b": 20, "y": [10, 10, None]})
    frame.to_excel("in.xlsx", index=False, startrow=2) if suffix == ".xlsx" else frame.set_index("date").to_parquet(
        "in.parquet"
    )
    (record,) = run_arena(f"replay experts in{suffix} {EWA} --save out{suffix} --json").records
    assert (record["loss"], record["forecast_rows"]) == (loss(0, 1), ["2024-03-03"])
    out = read(f"out{suffix}")
    assert out["ewa(eta=0.01) prediction"].tolist() == pytest.approx(AFTER[:3])
    assert out["y"].isna().tolist() == [False, False, True]
    Path(f"in{suffix}").write_text("a,y\n1,2\n")
    assert "Cannot read" in run_arena(f"replay experts in{suffix}").err


def test_in_a_workbook_errors_are_refused_and_text_stays_text(run_arena):
    book = openpyxl.Workbook()
    for row in (["a", "y"], [1, 2], ["#DIV/0!", 3]):
        book.active.append(row)
    book.save("in.xlsx")
    assert "line 3, column 'a': '#DIV/0!'" in run_arena("replay experts in.xlsx").err
    arena.replay("experts", {"site": ["=1+1"], "a": [1], "y": [2]}, series="site").save("out.xlsx")
    cell = openpyxl.load_workbook("out.xlsx").active["A2"]
    assert (cell.value, cell.data_type) == ("=1+1", "s")


@pytest.mark.parametrize(
    "options", ["--save o.csv", "--json --save o.xlsx", "--save o.npz", "--series s --save o.parquet"]
)
def test_a_closed_pipe_does_not_lose_the_saved_file(run_arena, monkeypatch, options):
    Path("in.csv").write_text("s,a,y\nnorth,1,2\n")
    reader, writer = os.pipe()
    os.close(reader)  # as `| head` does
    with os.fdopen(writer, "w", buffering=1) as pipe, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", pipe)
        assert main(["replay", "experts", "in.csv", *options.split()]) in (0, 141)
    assert Path(options.split()[-1]).stat().st_size > 0
