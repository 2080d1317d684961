import io
import math
import re
import sys
from pathlib import Path

import pytest

import arena
from arena.reports import charts, progress
from arena.reports.charts import Chart, Line, lay_out
from arena.reports.page import fragment
from arena.reports.terminal import as_text, table, text

RISING = Line("regret", [0, 10], [0, 2])


def heights(layout, kind):
    outlines = [outline for classes, outline in layout.paths if classes.startswith(kind)]
    return [float(y) for outline in outlines for y in re.findall(r",([\d.]+)", outline)]


def test_a_near_bound_is_drawn_to_scale():
    layout = lay_out(Chart("", "", [RISING, Line("bound", [0, 10], [4, 4], bound=True)]))
    assert heights(layout, "bound") == [charts.TOP] * 2
    assert heights(layout, "line") == [charts.BOTTOM, (charts.BOTTOM + charts.TOP) / 2]


def test_a_far_bound_does_not_flatten_the_regret():
    layout = lay_out(Chart("", "", [RISING, Line("bound", [0, 10], [1, 2000], bound=True)]))
    assert heights(layout, "line") == [charts.BOTTOM, charts.TOP]
    assert layout.legend[-1] == ("dashed", "bound, off the scale at 2k")


def test_nor_does_a_regret_far_below_zero():
    layout = lay_out(Chart("", "", [RISING, Line("lucky", [0, 10], [0, -500])]))
    assert heights(layout, "line")[:2] == [(charts.BOTTOM + charts.TOP) / 2, charts.TOP]


@pytest.mark.parametrize("logarithmic", [False, True])
@pytest.mark.parametrize("values", [[0, 0], [math.nan, 1], [-1e299, 1e299], [1e-310, math.inf], [5, 5], [None, None]])
def test_any_values_stay_inside_the_chart(values, logarithmic):
    layout = lay_out(Chart("", "", [Line("a", [1, 2], values), Line("b", [1, 2], values, bound=True)], logarithmic))
    assert not layout or all(charts.TOP <= y <= charts.BOTTOM for y in heights(layout, ""))


def test_users_text_stays_text_in_every_part():
    name = '"><script>\x1b'
    parts = [name, text(name, "bold"), table([name], [[name]], name), Chart(name, "x", [Line(name, [1], [1])])]
    page = fragment(parts)
    assert "<script" not in page and "\x1b" not in page and page.count("&lt;script&gt;") == 8


def test_every_result_shows_in_a_notebook():
    played = arena.play("choice(d=2)", "ftl", "contrarian", rounds=4, claim=1)
    found = arena.stress("choice(d=2)", "ftl", claim=0, rounds=2, examples=5, registered=False)
    replayed = arena.replay("experts", {"a": [1, 2], "b": [3, 4], "y": [2, 3]}, learners="ewa")
    fitted = arena.fit("choice(d=2)", "ftl", claim="C*T", rounds=[2, 4], examples=5)
    proved = arena.prove("convex(domain=ball, outcomes=ball)", "osd", rounds=1)
    assert all("<table>" in each._repr_html_() for each in (played, found, replayed, fitted, proved))
    assert "<h1>" in fitted._repr_html_() and "<svg" in fitted._repr_html_()
    assert "ewa by round" in replayed._repr_html_() and "<svg" in replayed._repr_html_()
    assert "<svg" in played._repr_html_() and "violated" in found._repr_html_()


def test_a_command_writes_the_same_page(run_arena):
    assert run_arena("play choice ftl contrarian --rounds 4 --claim 1 --html game.html").status == 1
    page = Path("game.html").read_text("utf-8")
    assert "<svg" in page and "ftl against contrarian" in page
    refused = run_arena("play choice ftl contrarian --html game.txt")
    assert (refused.status, refused.out) == (2, "") and "must end in .html" in refused.err


def test_jupyter_gets_no_escape_codes(monkeypatch):
    """Its kernel sets these variables, and runs `!arena` on a pseudo-terminal."""
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("JPY_PARENT_PID", "1")
    assert as_text([text("holds", "green")]) == "holds"


@pytest.mark.parametrize(
    ("is_terminal", "variable", "is_shown"),
    [(True, "TERM", True), (False, "TERM", False), (True, "CI", False), (True, "JPY_PARENT_PID", False)],
)
def test_progress_is_shown_only_to_a_person(monkeypatch, is_terminal, variable, is_shown):
    monkeypatch.setattr("os.environ", {variable: "xterm"})
    monkeypatch.setattr(sys, "stderr", type("Stream", (io.StringIO,), {"isatty": lambda self: is_terminal})())
    monkeypatch.setattr(progress, "PATIENCE", 0)
    with progress.progress_bar("games") as report:
        report(1, 2)
    assert "games" in sys.stderr.getvalue() if is_shown else not sys.stderr.getvalue()
