import numpy as np
import pandas as pd
import pytest

from arena.data.loading import load
from arena.errors import InputError


def played(columns, **options):
    """The rows in the order of play, from 0, and the notes."""
    count = len(next(iter(columns.values())))
    data = load(columns | {"a": [k + 0.5 for k in range(count)], "y": [0.1] * count}, **options)
    return [int(value) for value in data.values[:, data.names.index("a")]], " ".join(data.notes)


IN_ORDER = [
    "2023-12-31|2024-01-02|2024-02-01",
    "31/12/2023|2/1/2024|1/2/2024",
    "12/31/2023|1/2/2024|2/1/2024",
    "31-Dec-99|02-Jan-00|01-Feb-00",
    "Sunday, December 31st, 2023|Tuesday, January 2nd, 2024|Thursday, February 1st, 2024",
    "20231231|20240102|20240201",
    "2024/1/9|2024/1/10|2024/10/1",
    "13/01/2024 9:00|13/01/2024 10:00|14/01/2024 0:00",
    "13/01/2024|13/01/2024 10:00|14/01/2024",
    "1/13/2024 11:00 AM|1/13/2024 1:00 PM|1/14/2024 12:00 AM",
    "2024-10-27T02:30+02:00|2024-10-27T02:00+01:00|2024-10-27T02:30+01:00",
    "27.10.2024 02:30+02:00|27.10.2024 02:00+01:00|27.10.2024 02:30+01:00",
    "Nov 3, 2024 1:30 AM -0400|Nov 3, 2024 1:15 AM -0500|Nov 3, 2024 11:50 AM GMT+5:30",
    "20241027T023000+0200|20241027T020000+0100|20241027T023000+0100",
    "12/31/67|12/31/68|12/31/69",
    "Q4 2023|Q1 2024|Q2 2024",
    "2023-W52|2024-W01|2024-W10",
    "Dec 2023|Jan 2024|Feb 2024",
    "2023-12|2024-01|2024-10",
    "9|10|11",
]


@pytest.mark.parametrize("order", [[0, 1, 2], [2, 1, 0], [1, 2, 0]])
@pytest.mark.parametrize("dates", IN_ORDER)
def test_dates_in_any_spelling_are_put_in_order(dates, order):
    rows, notes = played({"date": [dates.split("|")[k] for k in order]})
    assert [order[row] for row in rows] == [0, 1, 2]
    assert ("not in date order" in notes) == (order != [0, 1, 2])


@pytest.mark.parametrize(
    ("columns", "rows"),
    [
        ({"year": [2024, 2024, 2023], "month": ["Feb", "Jan", "Dec"]}, [2, 1, 0]),
        ({"date": ["2024-01-02", "2024-01-01", "2024-01-01"], "hour": [1, 10, 9]}, [2, 1, 0]),
        ({"Date": ["2024-01-01"] * 3, "Time": ["9:00", "10:00", "8:00"]}, [2, 0, 1]),
        ({"date": ["2024-01-01"] * 3, "time": ["1:00 PM", "12:00 AM", "11:00 AM"]}, [1, 2, 0]),
        ({"date": ["2024-01-01"] * 3, "time": ["12am", "11am", "1pm"]}, [0, 1, 2]),
        ({"date": ["2024-01-01"] * 3, "time": ["09:10:30", "10:09:20", "11:08:10"]}, [0, 1, 2]),
        ({"cutoff": ["2024-01-01"] * 3, "valid": ["2024-01-04", "2024-01-03", "2024-01-02"]}, [2, 1, 0]),
        ({"year": [2024] * 4, "month": [11, 12, 1, 2]}, [0, 1, 2, 3]),  # a fiscal year
        ({"year": [2021] * 3, "month": [1] * 3, "week": [53, 53, 1], "day": [2, 3, 4]}, [0, 1, 2]),
        ({"year": [2021] * 3, "month": [1] * 3, "weekday": [1, 5, 7], "day": [11, 8, 10]}, [1, 2, 0]),
        ({"year": [2021] * 3, "month": [3] * 3, "week": [9, 10, 9], "day": [7, 1, 6]}, [2, 0, 1]),
        ({"year": [99, 99, 0, 0], "month": [11, 12, 1, 2]}, [0, 1, 2, 3]),
        ({"year": [1, 98, 99]}, [1, 2, 0]),
        ({"year": list(range(1, 61))}, list(range(60))),
        ({"week": [51, 52, 1]}, [0, 1, 2]),
        ({"updated_date": ["2024-05-03", "2024-05-01"], "date": ["2024-01-01", "2024-01-02"]}, [0, 1]),
        ({"date": [2003, 2002, 2001]}, [2, 1, 0]),
        ({"t": [3, 2, 1]}, [2, 1, 0]),
    ],
)
def test_other_ways_to_date_the_rows(columns, rows):
    assert played(columns)[0] == rows


@pytest.mark.parametrize(
    "dates",
    ["Dec 30|Dec 31|Jan 01", "30.12|31.12|01.01", "1230|1231|0101", "3012|3112|101", "2024-01-02|soon|2024-01-01"],
)
def test_dates_that_cannot_be_read_stay_as_they_are_with_a_note(dates):
    rows, notes = played({"date": dates.split("|")})
    assert (rows, "from the top" in notes) == ([0, 1, 2], True)


def test_a_last_row_with_a_word_for_a_date_is_not_played_unasked():
    dates = {"date": ["2024-01-01", "2024-01-02", "Skewness"]}
    with pytest.raises(InputError, match="'Skewness' is no date"):
        played(dates)
    assert played(dates, ignore_dates=True)[0] == [0, 1, 2]


def test_ambiguous_dates():
    rows, notes = played({"date": ["01/02/2024", "02/01/2024"]})
    assert (rows, "ambiguous" in notes) == ([0, 1], True)
    shuffled = {"date": ["02/01/2024", "01/02/2024", "03/03/2024", "01/01/2024"]}
    with pytest.raises(InputError, match="column 'date'.*ambiguous"):
        played(shuffled)
    assert played(shuffled, ignore_dates=True)[0] == [0, 1, 2, 3]


@pytest.mark.parametrize(
    "columns",
    [
        {"date": ["2024-01-01", "2024-01-01"]},
        {"date": ["2024-01-01", "2024-01-01 00:00"]},
        {"year": [2024] * 4, "month": [1, 2, 1, 2]},
        {"t": [1, 2, 3, 1, 2, 3]},
        {"t": [1, 1, 2, 2, 3, 3]},
    ],
)
def test_repeated_dates_are_refused(columns):
    with pytest.raises(InputError, match="repeats row 1.*--series.*--repeated-dates"):
        played(columns)


def test_without_dates_a_repeating_column_gets_a_note():
    assert "--series" in played({"site": ["n", "n", "s", "s"]})[1]


@pytest.mark.parametrize("years", [range(1960, 2020), range(1925, 2025), [1950, 1960, 2015]])
@pytest.mark.parametrize("step", [1, -1])
def test_two_digit_years_keep_their_order_across_decades(years, step):
    rows, _ = played({"date": [f"12/31/{year % 100:02}" for year in years][::step]})
    assert rows == list(range(len(years)))[::step]


def test_times_may_differ_by_nanoseconds():
    times = np.datetime64("2024-01-01T09:30:00", "ns") + np.array([300, 100, 200], "timedelta64[ns]")
    assert played({"timestamp": times})[0] == [1, 2, 0]


def test_rows_that_share_a_date_keep_the_order_of_the_file():
    dates = ["2024-03-06", "2024-03-05", "2024-03-05", "2024-03-04", "2024-03-04"]
    assert played({"date": dates}, repeated_dates=True)[0] == [3, 4, 1, 2, 0]


def test_a_dict_of_series_is_dated_by_their_index():
    frame = pd.DataFrame({"a": [3.5, 2.5, 1.5], "y": 0.1}, pd.date_range("2024", periods=3)[::-1])
    assert load(dict(frame.items())).values.tolist() == [[1.5], [2.5], [3.5]]
