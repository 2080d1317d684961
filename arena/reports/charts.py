"""Line charts, as parts of a view. For a page, `lay_out` does the geometry and a template makes the SVG.

That takes no time, and follows the page's colours. `plots` draws the same charts with Matplotlib, for a file.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import attrs
import numpy as np
from numpy.typing import NDArray

from ..kernels import Array

WIDTH, HEIGHT = 340, 210
LEFT, RIGHT, TOP, BOTTOM = 46, WIDTH - 14, 10, HEIGHT - 34
COLOURS = 8  # as many as the style sheet has
FAR = 3  # a line this many times the other lines would flatten them
FLAT = 20  # on a linear axis, a line looks like 0 where it is this many times below its peak
LARGEST = 1e300  # so that a range can't overflow

Ticks = list[tuple[float, str]]
Scale = Callable[[Array], Array]  # from values to places on the page


def _floats(values: Array | Sequence[float | None]) -> Array:
    return np.array(values, float)


@attrs.frozen(eq=False)
class Line:
    """A value that can't be drawn is left out. A bound is dashed, in the colour of the line with its label, if any."""

    label: str
    x: Array = attrs.field(converter=_floats)
    y: Array = attrs.field(converter=_floats)
    bound: bool = False
    band: tuple[Array, Array] | None = None  # the ends of a shaded range around it
    colour: int | None = None  # by default the next
    dots: bool = False  # where a line would hide another line


@attrs.frozen
class Chart:
    title: str
    x_title: str
    lines: Sequence[Line]
    logarithmic: bool = False
    note: str = ""
    y_title: str = "regret"
    log_log: bool = False  # in a plot too, where `logarithmic` is only of the horizontal axis


def calls_for_logarithms(lines: Sequence[Line]) -> bool:
    """Whether the lines are positive, and one of them would look like 0 along half of a linear chart."""
    heights = [y[np.isfinite(y)] for y in (line.y for line in lines)]
    if not (heights and all(y.size and y.min() >= 0 and (y > 0).mean() > 0.5 for y in heights)):
        return False
    peak = max(y.max() for y in heights)
    along = (np.interp(np.linspace(line.x[0], line.x[-1], 101), line.x, line.y) for line in lines)
    return any((y < peak / FLAT).mean() > 0.5 for y in along)


class Geometry(NamedTuple):
    paths: list[tuple[str, str]]  # each one's classes in the style sheet, and its outline
    legend: list[tuple[str, str]]  # classes and words
    x_ticks: Ticks
    y_ticks: Ticks


@np.errstate(over="ignore")
def lay_out(chart: Chart) -> Geometry | None:
    """None if there is nothing to draw."""
    chart = attrs.evolve(chart, logarithmic=chart.logarithmic or chart.log_log)

    def drawable(y: Array) -> NDArray[np.bool_]:
        return (np.abs(y) < LARGEST) & ((y > 1 / LARGEST) | (not chart.logarithmic))

    lines = [line for line in chart.lines if not line.bound and drawable(line.y).any()]
    bounds = [line for line in chart.lines if line.bound and drawable(line.y).any()]
    if not lines:
        return None
    colours = {line.label: f"c{(k if line.colour is None else line.colour) % COLOURS}" for k, line in enumerate(lines)}
    legend = [(colour, label) for label, colour in colours.items() if label]
    shapes = [
        (f"band {colours[line.label]}", np.r_[line.x, line.x[::-1]], np.r_[line.band[0], line.band[1][::-1]])
        for line in lines
        if line.band
    ]
    shapes += [(f"{'dots' if line.dots else 'line'} {colours[line.label]}", line.x, line.y) for line in lines]
    heights = np.concatenate([y[drawable(y)] for _, _, y in shapes])
    top, bottom = heights.max(), heights.min()
    is_regret = chart.y_title == "regret" and not chart.logarithmic
    if is_regret and bottom < -FAR * top and any(line.y[-1] > top / FAR for line in lines):
        heights = heights.clip(-top)  # the positive regrets are those that matter, so the others may leave the chart
    reach, shown = FAR * (top if top > 0 else -bottom), [heights]
    for line in bounds:
        values, words = line.y[drawable(line.y)], "bound" if line.label in colours else line.label
        if values.max() > reach > 0 and not chart.logarithmic:
            words += f", off the scale at {_label(values.max())}" if len(bounds) == 1 else ", off the scale"
        else:
            shown.append(values)
        shapes.append((f"bound {colours.get(line.label, '')}", line.x, line.y))
        legend.append(("dashed", words))
    shapes = [(kind, x[drawable(y)], y[drawable(y)]) for kind, x, y in shapes if drawable(y).any()]
    all_x, axis = np.concatenate([x for _, x, _ in shapes]), _log_axis if chart.logarithmic else _linear_axis
    (across, x_ticks), (up, y_ticks) = axis(all_x, LEFT, RIGHT), axis(np.concatenate(shown), BOTTOM, TOP)
    if len(marks := np.unique(all_x)) <= 6:
        x_ticks = [(round(float(across(mark)), 1), _label(mark)) for mark in marks]
    paths = []
    for kind, x, y in shapes:
        points = [f"{a:.1f},{b:.1f}" for a, b in zip(across(x), up(y).clip(-1e5, 1e5), strict=True)]
        paths.append((kind, "M" + ("h0M" if kind.startswith("dots") else " ").join(points) + "h0"))
    return Geometry(paths, list(dict.fromkeys(legend)), x_ticks, y_ticks)


def _linear_axis(values: Array, start: float, end: float) -> tuple[Scale, Ticks]:
    low, high = min(0.0, float(values.min())), max(0.0, float(values.max()))
    high = high if high - low > 1 / LARGEST else low + 1
    unit = 10.0 ** math.floor(math.log10((high - low) / 5))
    step = next(unit * factor for factor in (1, 2, 5, 10, 20) if unit * factor * 5.5 >= high - low)

    def place(value: Array | float) -> Array:
        return np.asarray(start + (value - low) / (high - low) * (end - start))

    marks = [k * step for k in range(math.ceil(low / step), math.floor(high / step) + 1)]
    return place, [(round(float(place(mark)), 1), _label(mark)) for mark in marks]


def _log_axis(values: Array, start: float, end: float) -> tuple[Scale, Ticks]:
    low, high = math.log10(values.min()), math.log10(values.max())
    margin = max(0.04 * (high - low), (0.8 - (high - low)) / 2 if end < start else 0, 0.01)
    low, high = low - margin, high + margin

    def place(value: Array | float) -> Array:
        return np.asarray(start + (np.log10(value) - low) / (high - low) * (end - start))

    powers = range(math.floor(low), min(math.ceil(high), 300) + 1, math.ceil((high - low) / 6))
    marks = [factor * 10.0**power for power in powers for factor in ((1, 2, 5) if high - low < 2.2 else (1,))]
    return place, [(round(float(place(m)), 1), _label(m)) for m in marks if m and low <= math.log10(m) <= high]


def _label(value: float) -> str:
    for size, suffix in ((1e9, ""), (1e6, "M"), (1e3, "k")):
        if abs(value) >= size:
            return f"{value / size:.3g}{suffix}" if suffix else f"{value:.3g}"
    return f"{value:.3g}"
