"""Tables for the terminal. Text is never read as markup or as control codes."""

import collections
import io
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import IO

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text
from rich.theme import Theme

from ..errors import printable
from .charts import Chart

VERDICT_STYLES = {"holds": "green", "violated": "bold red", "inconclusive": "yellow", "not_applicable": "dim"}
VERDICT_STYLES["proved"] = VERDICT_STYLES["holds"]
PIPED_WIDTH = 400  # a file or a pipe has no edge to wrap at
NUMBER = re.compile(r"-?\d[\d,.]*(e[-+]?\d+)?( (±|to) .*)?")

Cell = float | str | Text | None
ViewPart = str | Text | Table | Chart | Iterator["ViewPart"]


def figure(value: float | None) -> str:
    """A number to about six digits, and at least two decimals where it has no exponent."""
    if value is None or math.isnan(value):
        return "-"
    if isinstance(value, int):
        return f"{value:,}"
    return f"{value:.2f}" if 1000 <= abs(value) < 1e12 else f"{value + 0.0:.6g}"


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def text(value: str, style: str = "") -> Text:
    return Text.assemble(("\n".join(map(printable, value.split("\n"))), style))


class Bar(Text):
    """A figure in a table. A page draws behind it a bar that fills this share of the cell."""

    share = 0.0


def verdict_text(verdict: str | None) -> Text:
    return text(verdict or "failed", VERDICT_STYLES.get(verdict or "", "bold magenta"))


def tally(verdicts: Iterable[str], where: str) -> Text:
    """The first line of a report, from each bound's verdict."""
    counts = collections.Counter(each for each in verdicts if each != "not_applicable")
    total, broken, undecided = counts.total(), counts["violated"], counts["inconclusive"]
    if broken:
        which = f"{broken:,} of {total:,} bounds" if total > 1 else "The bound"
        return text(f"{which} {'was' if broken == 1 else 'were'} violated.", "bold red")
    if undecided:
        which = f"No bound was violated, but {undecided:,} of {total:,} bounds" if total > 1 else "The bound"
        return text(f"{which} could not be decided.", "bold yellow")
    if total:
        which = {1: "The bound", 2: "Both bounds"}.get(total, f"All {total:,} bounds")
        return text(f"{which} held {where}.", "bold green")
    return text("No bound was checked.", "bold")


def table(header: Sequence[str], rows: Iterable[Sequence[Cell]], title: str = "") -> Table:
    """Columns of numbers are aligned right. No name can start a line of its own."""
    cells = [[_cell(each) for each in row] for row in rows]
    heading = text(printable(title), "bold") if title else None
    made = Table(title=heading, title_justify="left", box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    made.min_width = len(title)
    for k, name in enumerate(header):
        numeric = any(NUMBER.fullmatch(row[k].plain) for row in cells)
        made.add_column(_cell(name), justify="right" if numeric else "left", overflow="fold")
    for row in cells:
        made.add_row(*row)
    return made


def _cell(cell: Cell) -> Text:
    if isinstance(cell, Text):
        return cell
    return Text(printable(cell) if isinstance(cell, str) else figure(cell))


def write(stream: IO[str], *parts: ViewPart) -> None:
    """Prints the parts with an empty line between them. Plain text isn't wrapped, so commands can be copied."""
    console = Console(
        file=stream,
        width=None if stream.isatty() else PIPED_WIDTH,
        force_terminal=stream.isatty(),  # Jupyter sets FORCE_COLOR, which would put escape codes in files and strings
        force_jupyter=False,
        markup=False,
        highlight=False,
        theme=Theme({"command": "none"}),
    )
    for n, part in enumerate(part for part in parts if isinstance(part, str | Text | Table)):
        with console.capture() as captured:
            console.print(text(part) if isinstance(part, str) else part, soft_wrap=isinstance(part, str | Text))
        lines = "".join(line.rstrip() + "\n" for line in captured.get().splitlines())
        stream.write(f"\n{lines}" if n and part else lines)
        stream.flush()  # if Rich were the one to meet a closed pipe, it would exit with status 1


def as_text(parts: Iterable[ViewPart]) -> str:
    write(stream := io.StringIO(), *parts)
    return stream.getvalue().rstrip()
