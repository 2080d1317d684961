"""Pictures for a file or a notebook: a chart, or a game's regret beside its moves."""

import contextlib
import functools
import io
import math
import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..errors import InputError, printable
from ..files import replacing, spare_inputs
from ..runs import Replay, Result
from .charts import FAR, Chart
from .games import game_charts, players

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from ..search import Stress

FORMATS = ("png", "svg", "pdf")
ACROSS = 3  # charts


def format_of(path: str | os.PathLike[str]) -> str:
    suffix = Path(path).suffix.lower().lstrip(".")
    if suffix not in FORMATS:
        raise InputError(f"can't plot to {path}: its name must end in {', '.join('.' + each for each in FORMATS)}")
    return suffix


@contextlib.contextmanager
def _drawing(size: tuple[float, float], path: str | os.PathLike[str] | None) -> Iterator["Figure"]:
    """A figure that shows in a notebook, though pyplot isn't loaded. It is saved afterwards, if there is a path."""
    import matplotlib
    from matplotlib.figure import Figure

    with matplotlib.rc_context({"text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False}):
        figure = Figure(figsize=size, layout="constrained")
        vars(figure)["_repr_png_"] = functools.partial(_png, figure)
        yield figure
        if path is not None:
            with replacing(path) as draft:
                figure.savefig(draft, format=format_of(path), dpi=110)


def _png(figure: "Figure") -> bytes:
    figure.savefig(image := io.BytesIO(), format="png")
    return image.getvalue()


def plot(played: "Result | Replay | Stress", path: str | os.PathLike[str] | None = None) -> "Figure":
    """Draws the regret and the moves of each game, and saves the figure if given a path."""
    results = [each for each in ([played] if isinstance(played, Result) else played.results) if each.transcript]
    if not results:
        raise InputError("there is nothing to plot: a player failed, or the game wasn't played with keep=True")
    if path is not None:
        spare_inputs(path, played._inputs)
    names = played.data.names if isinstance(played, Replay) else ()
    games = [[*game_charts(result, names)] for result in results]
    heights = [math.ceil(len(charts) / ACROSS) for charts in games]
    with _drawing((11, 3.0 * sum(heights)), path) as figure:
        parts = figure.subfigures(len(games), squeeze=False, height_ratios=heights)[:, 0]
        for part, result, charts, height in zip(parts, results, games, heights, strict=True):
            part.suptitle(printable(f"{result.verdict or 'failed'}: {players(result)}"))
            for place, chart in enumerate(charts, 1):
                _draw(part.add_subplot(height, ACROSS, place), chart)
    return figure


def save_chart(chart: Chart, path: str | os.PathLike[str]) -> None:
    with _drawing((7, 4), path) as figure:
        _draw(figure.subplots(), chart)


def _draw(axes: "Axes", chart: Chart) -> None:
    reach = max(np.abs(line.y).max() for line in chart.lines if not line.bound)
    for line in (line for line in chart.lines if np.isfinite(line.y).any()):
        label, style = line.label, "o" if line.dots else ".-" if len(line.x) <= 20 else "-"
        if line.bound and line.y[-1] > FAR * reach > 0 and not chart.log_log:
            axes.set_ylim(axes.get_ylim())
            label += f", off the scale at {line.y[-1]:.3g}"
        (drawn,) = axes.plot(line.x, line.y, f"{style}-r" if line.bound else style, label=printable(label))
        if line.band:
            axes.fill_between(line.x, *line.band, color=drawn.get_color(), alpha=0.17, linewidth=0)
    if chart.log_log:
        axes.set_xscale("log")
        axes.set_yscale("log", nonpositive="mask")
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter("{x:g}")
            axis.set_minor_formatter("")
    elif chart.logarithmic:
        axes.set(xscale="log", ylim=(0, None))  # unlike a page, a plot has no table to show a height of 0
        # Matplotlib's own labels on this scale are mathematics, which is turned off so that users' text stays text.
        ticks = sorted({x for line in chart.lines for x in line.x})
        axes.set_xticks(ticks, [f"{x:,.0f}" for x in ticks])
        axes.minorticks_off()
    else:
        axes.locator_params(axis="x", integer=True)
    axes.set_title("\n".join(map(printable, filter(None, (chart.title, chart.note)))), fontsize="medium", wrap=True)
    axes.set(xlabel=chart.x_title, ylabel=printable(chart.y_title))
    if axes.get_legend_handles_labels()[0]:
        axes.legend(frameon=False, fontsize="small", ncols=4, loc="upper center", bbox_to_anchor=(0.5, -0.2))
