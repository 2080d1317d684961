import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from arena.data import table
from arena.data.loading import load
from arena.errors import InputError

CLEAN = "a,b,y\n1234.5,-2,3.25\n4,5.5,6\n7.5,8,9\n"
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
DAYS = ["2024-01-01", "2024-01-02", "2024-01-03"]


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "data.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load(path, **options)

    return read


def with_first_column(name, cells, text=CLEAN):
    return "".join(f"{cell},{line}\n" for cell, line in zip([name, *cells], text.splitlines(), strict=True))


RESAVED = {
    "clean": CLEAN,
    "decimal commas": EUROPEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "padded tabs": "Week 5\n" + CLEAN.replace(",", "\t "),
    "pipes": CLEAN.replace(",", " | "),
    "padded": CLEAN.replace(",", " , "),
    "spaces after commas": with_first_column("id", "678").replace(",", ", "),
    "numpy": "# " + CLEAN.replace(",", " "),
    "numpy with commas": "# " + CLEAN,
    "quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
    "quoted decimal commas": 'a,b,y\n"1234,5",-2,"3,25"\n4,"5,5",6\n"7,5",8,9\n',
    "sep line": "sep=;\n" + EUROPEAN,
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "windows": ("Prévisions – été\n" + EUROPEAN).replace("\n", "\r\n").encode("cp1252"),
    "old mac": CLEAN.replace("\n", "\r"),
    "title": "Load, by model, in MW\n\n" + CLEAN,
    "padded title": "Forecasts,,\n,,\n" + CLEAN,
    "export details": "Exported,2024-01-31,\nRows,3,\n" + CLEAN,
    "group names": "Models,,Truth\n" + CLEAN,
    "comments": "# one, two, three\n" + CLEAN.replace("4,5.5", "# checked\n4,5.5"),
    "empty rows": CLEAN.replace("\n", "\n\n,,\n  \n"),
    "empty columns": CLEAN.replace("\n", ",,\n"),
    "separator after the data only": "a,b,y\n" + CLEAN[6:].replace("\n", ",\n"),
    "unicode minus": CLEAN.replace("-", "\u2212"),
    "thousands commas": CLEAN.replace("1234.5", '"1,234.5"'),
    "thousands points": EUROPEAN.replace("1234", "1.234"),
    "thousands spaces": EUROPEAN.replace("1234", "1\u202f234"),
    "target in capitals": CLEAN.replace("y", " Y "),
    "footnote": CLEAN + "\nSource: our meters, unchecked\n",
    "totals": with_first_column("day", ["Mon", "Tue", "Wed"]) + "Total,1246,11.5,18.25\n",
    "totals and rounded means": with_first_column("day", ["Mon", "Tue", "Wed"]) + "Sum,1246,11.5,\nMean,415,3.83,6.1\n",
    "extremes and a deviation": with_first_column("date", DAYS) + "Max,,,9\nMin,,,3.25\nMedian,,,6\nStd,,,2.876\n",
    "a fiscal year": with_first_column("fiscal_year", [2023, 2023, 2024]),
    "a day of the week": with_first_column("DayOfWeek", [6, 7, 1]),
    "totals with a date": with_first_column("site", "ABC", with_first_column("date", DAYS))
    + f"Total,{DAYS[2]},1246,,\n",
    "a word for totals among the data": with_first_column("weather", ["average", "poor", "average"]),
    "a word for totals in a dated row": with_first_column("date", DAYS, with_first_column("sky", ["a", "b", "Mean"])),
    "pandas index": with_first_column("", "012"),
    "pandas index saved twice": with_first_column("Unnamed: 0", "012"),
    "r row names": 'a,b,y\n"1",1234.5,-2,3.25\n"2",4,5.5,6\n"3",7.5,8,9\n',
    "counter": with_first_column("t", "123"),
    "weeks across a new year": with_first_column("Week", [51, 52, 1]),
    "years": with_first_column("year", [2001, 2002, 2003]),
    "compact dates": with_first_column("date", [20240131, 20240201, 20240202]),
    "stray quotes": with_first_column("remark", ['5" of snow', '"open', 'a "cold" day']),
    "padded quotes": with_first_column("remark", [' "cold, wet" ', '""', '"said ""dry"""']),
    "remarks": with_first_column("remark", ["", '"cold,\nand wet"', ""]),
}


@pytest.mark.parametrize("form", RESAVED)
def test_a_resaved_file_gives_the_clean_result(read, form):
    data = read(RESAVED[form])
    assert data.names == ("a", "b")
    assert data.values.tolist() == [[1234.5, -2], [4, 5.5], [7.5, 8]]
    assert data.values.flags.c_contiguous
    assert data.target.tolist() == [3.25, 6, 9]
    assert data.future.shape == (0, 2)


@pytest.mark.parametrize(
    "spelling",
    [
        "2024-01-0{}",
        "0{}.01.2024",
        "1/{}/24",
        "{} Jan 2024",
        "{}-Jan",
        "{} Jan",
        "1{}:30",
        "{}pm",
        "2024Q{}",
        "2024_0{}",
    ],
)
def test_dates_in_any_spelling_are_labels(read, spelling):
    dates = tuple(spelling.format(k) for k in (1, 2, 3))
    data = read(with_first_column("when", dates))
    assert (data.names, data.label_name, data.labels) == (("a", "b"), "when", dates)
    assert "'when'" in data.notes[0]


@pytest.mark.parametrize("word", ["oops", "#DIV/0!", "inf", "1e999", "12kg", "1_0", "?", "5%", "2024-01-01", "10²"])
@pytest.mark.parametrize(("cell", "line"), [("1234.5", 2), ("7.5", 4)])
def test_a_stray_word_is_an_error_naming_the_cell(read, word, cell, line):
    with pytest.raises(InputError, match=f"line {line}, column 'a'"):
        read(CLEAN.replace(cell, word))


@pytest.mark.parametrize("cells", [["1kg", "2kg", "3kg"], ["$1", "$2", "$3"], ["#REF!"] * 3, ["down", "down", "3"]])
def test_a_spoilt_column_is_not_dropped(read, cells):
    with pytest.raises(InputError, match="line 2, column 'c'"):
        read(with_first_column("c", cells))
    assert read(with_first_column("c", cells), experts=["B", "a"]).names == ("b", "a")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("a,b,y\n", "no rows"),
        ("a,b\n1,2\n", "target.*'a', 'b'"),
        ("a,y,target\n1,2,3\n", "Which column"),
        ("a,y,y\n1,2,3\n", "Which column"),
        ("a,y\n1,\n2,\n", "'y' has no value"),
        ("day,y\nMon,1\n", "no column of numbers"),
        ("a,y\n1,2\n3,4,5\n", "line 3 has 3 cells"),
        ("a,y\n1,5,2,5\n3,5,4,5\n", "line 2 has 4 cells"),
        ("a,y,\n1,2,\n3,4,5\n", "line 3.*unnamed column 3"),
        ('a,y,note\n1,2,"open\n3,4,x\n5,6,x"\n', "line 2.*quotation"),
        ("a,y\nMW,MW\n1,2\n3,4\n", "line 2.*units"),
        ("a,y\n1,2\n3,4\n#DIV/0!,#DIV/0!\n", "line 4, column 'a'"),
        ("time,a,y\n11:00,1,2\n12:00,oops,oops\n", "line 3, column 'a'"),
        ("day,a,y\n1,1,2\nSubtotal,1,2\n2,3,4\n", "line 3.*totals"),
        ("day,a,y\nMon,1,2\nTue,2,3\nAverage,7,4\n", "line 4.*don't sum up"),
        ("a;y\n1.5;2.5\n3,5;4.5\n", "line 3, column 'a'.*decimal mark"),
        ("a;y\n7;2\n1,234;3\n", "line 3, column 'a': '1,234'.*--decimal"),
        ("a;y\n1.234;2\n", "line 2, column 'a': '1.234'.*--decimal"),
        ('a,y\n"1,234",2\n', "'1,234'.*--decimal"),
    ],
)
def test_a_refusal_names_the_cause(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


@pytest.mark.parametrize(
    ("content", "options", "value"),
    [
        ("a;y\n1,234;2\n", {"decimal": ","}, 1.234),
        ("a;y\n1,234;2\n", {"decimal": "."}, 1234),
        ("a;y\n1.234;2\n", {"decimal": ","}, 1234),
        ("a;y\n1.234;2,5\n", {}, 1234),
        ("a;y\n1.234;0.125\n", {}, 1.234),
        ("a;b;y\n1,234;0,5;2\n", {"experts": ["a"]}, 1.234),
        ("a,y\n1.234,2\n", {}, 1.234),
        ("a;y\n" + "1,234;2\n" * 1001 + "1,5;2\n", {}, 1.234),
        ("a\n1,5\n1,25\n", {"decimal": ",", "needs_target": False}, 1.5),
    ],
    ids=range(9),
)
def test_the_option_or_the_file_settles_the_decimal_mark(read, content, options, value):
    assert read(content, **options).values[0, 0] == value


def test_gaps_and_tomorrow(read):
    data = read("Title\ndate,a,b,y\nd1,1,NA,2\nd2,,,3\n\nd3,,4,5\nd4,6,7,\nd5,8,9\n")
    assert_array_equal(data.values, [[1, np.nan], [np.nan, 4]])
    assert data.target.tolist() == [2, 5]
    assert data.future.tolist() == [[6, 7], [8, 9]]
    assert data.labels == ("d1", "d3", "d4", "d5")
    assert [data.place(k) for k in range(4)] == ["line 3", "line 6", "line 7", "line 8"]
    for phrase in ("line 1 above", "line 4, with no forecasts", "Too few cells at line 8"):
        assert phrase in " ".join(data.notes)


def test_logged_predictions_are_no_expert(read):
    data = read("a,ours,y\n1,2,3\n4,,6\n7,,\n", predictions="OURS")
    assert (data.names, data.predictions_name) == (("a",), "ours")
    assert (data.predictions.tolist(), data.target.tolist(), data.future.tolist()) == ([2], [3], [[4], [7]])
    assert "line 3 unscored" in data.notes[-1]
    with pytest.raises(InputError, match="line 2, column 'ours'"):
        read("a,ours,y\n1,,3\n4,5,6\n", predictions="ours")
    with pytest.raises(InputError, match="no expert"):
        read(CLEAN, predictions="a", experts=["a", "b"])


def test_names_match_exactly_first_and_a_wrong_one_gets_a_suggestion(read):
    assert read("load,Load\n1,2\n", target="Load").target.tolist() == [2]
    with pytest.raises(InputError, match="Did you mean 'load'"):
        read("a,load\n1,2\n", target="laod")


def test_repeated_names_are_told_apart(read):
    assert read("a,a,a (2),y\n1,2,3,4\n").names == ("a", "a (3)", "a (2)")


@pytest.mark.parametrize(
    ("content", "names"),
    [
        ("0.5,1\n2,3.5\n", ("1", "2")),
        ("Losses\n\n0.5,1,1\n2,3.5,1\n", ("1", "2", "3")),
        ("0,5;1\n2;3,5\n", ("1", "2")),
        (",0,1\n0,0.5,1\n1,2,3.5\n", ("0", "1")),
        ("0,1,2\n0.5,1,1\n2,3.5,1\n", ("0", "1", "2")),
        ("date,10,20\n2024-01-01,0.5,1\n2024-01-02,2,3.5\n", ("10", "20")),
        ("x,y\n0.5,1\n2,3.5\n", ("x", "y")),
    ],
)
def test_loss_vectors_with_and_without_a_header(read, content, names):
    data = read(content, needs_target=False)
    assert (data.names, data.target) == (names, None)
    assert data.values[:, :2].tolist() == [[0.5, 1], [2, 3.5]]


@pytest.mark.parametrize(
    ("content", "line"), [("oops,3,2\n1,2,3\n4,5,6\n", 1), ("1,,\n,2,\noops,3,4\n5,6,7\n8,9,1\n", 3)]
)
def test_a_stray_word_does_not_pass_for_a_header(read, content, line):
    with pytest.raises(InputError, match=f"line {line}, column '1'"):
        read(content, needs_target=False)


@pytest.mark.parametrize(
    ("content", "note"),
    [
        (with_first_column("sample", "123"), "'sample', although it might be an index"),
        (with_first_column("time", [0.5, 0.2, 0.7]), "'time', although it might be an index"),
        (with_first_column("model_year", [2023, 2023, 2024]), "'model_year', although it might be an index"),
        (with_first_column("copy", [3.25, 6, 9]), "equals the target"),
        (with_first_column("index", [3, 2, 1]), "runs backwards"),
        ("a;y\n1.234;2,5\n", "'1.234' is 1234"),
        (CLEAN + "1246,11.5,18.25\n", "line 5, although it is the total"),
    ],
)
def test_doubts_are_reported(read, content, note):
    assert note in " ".join(read(content).notes)


def test_an_index_needs_more_than_a_name_and_can_be_chosen(read):
    assert read(with_first_column("t", "010")).names == ("t", "a", "b")
    assert read(with_first_column("last_year", [4, 7, 8])).names == ("last_year", "a", "b")
    assert read(with_first_column("year", "123"), experts=["year"]).values.tolist() == [[1], [2], [3]]


def test_limits(read, monkeypatch):
    with pytest.raises(InputError, match="limit of 20,000 columns"):
        read("1," * 20_001)
    monkeypatch.setattr(table, "MAX_CELLS", 8)
    with pytest.raises(InputError, match="limit"):
        read(CLEAN)


def test_lines_are_counted_past_cells_that_span_several(read):
    with pytest.raises(InputError, match="line 6, column 'y'"):
        read('"a\nin MW",y,remark\n1,2,"cold\nwet"\n\n3,oops,\n')


def test_a_dash_is_missing_and_a_span_of_time_counts_from_its_start(read):
    spans = [f"04.03.2024 0{hour}:00 - 04.03.2024 0{hour + 1}:00" for hour in range(3)]
    data = read(f"Time (UTC),a,y\n{spans[1]},2,-\n{spans[0]},1,5\n{spans[2]},-,-\n")
    assert (data.values.tolist(), data.future.tolist()) == ([[1]], [[2]])
    assert "Took '-' for a missing value" in " ".join(data.notes)


def test_only_reading_a_table_imports_polars(tmp_path):
    program = """
import sys, arena, arena.cli
arena.replay, arena.play("experts", "ewa", "random", rounds=3).save("game.csv")
assert "polars" not in sys.modules
arena.replay("experts", "game.csv")
assert "polars" in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)


def test_the_last_model_of_a_long_table_may_be_called_mean(read):
    rows = [f"{day},{model},{forecast},5\n" for model, forecast in [("Naive", 9), ("Mean", 4)] for day in DAYS]
    data = read("date,model,f,y\n" + "".join(rows), expert_column="model", forecast_column="f")
    assert (data.names, data.values.tolist()) == (("Naive", "Mean"), [[9, 4]] * 3)
