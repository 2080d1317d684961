"""Named columns of cells, and the errors that point at one."""

import functools
import re
from collections.abc import Iterable, Sequence

import attrs
import polars as pl

from ..errors import InputError, suggestion
from .cells import is_missing, is_number, is_spoilt_number, shown
from .dataset import Floats, Rows

MAX_CELLS = 30_000_000
MAX_COLUMNS = 20_000
SERIES = "If the table holds several series, name the columns that tell them apart with --series (series= in Python)."
_SAMPLE = 200


@attrs.define(eq=False)
class Column:
    """Cells of text without padding, or floats that came from memory. An unnamed column has the name ""."""

    name: str
    cells: pl.Series
    is_index: bool = False  # whether it dates or counts the rows
    values: Floats = attrs.field(init=False, repr=False)  # once it has been read as numbers; NaN is missing

    @functools.cached_property
    def sample(self) -> list[str]:
        """Cells that aren't missing, from all along the column."""
        filled = [cell for cell in self.texts(slice(0, None, len(self.cells) // _SAMPLE + 1)) if not is_missing(cell)]
        return filled if len(filled) >= _SAMPLE // 10 else [cell for cell in self.texts() if not is_missing(cell)]

    @functools.cached_property
    def is_text(self) -> bool:
        """Whether it holds no numbers, or so few among so many different words that they are words too."""
        words = [cell for cell in self.sample if not is_number(cell) and not is_spoilt_number(cell)]
        return len({re.sub(r"\d", "", word) for word in words}) > 4 * (len(self.sample) - len(words))

    def texts(self, rows: Rows | Sequence[int] | slice = slice(None)) -> pl.Series:
        cells = self.cells[rows]
        return cells.cast(pl.String).str.replace(r"\.0$|NaN", "") if cells.dtype.is_float() else cells

    def text(self, row: int) -> str:
        return str(self.texts([int(row)]).item())


@attrs.define(eq=False)
class Table:
    """Columns of one length. `rows` has the number by which the user knows each row, counted in `unit`s."""

    source: str
    columns: list[Column]
    rows: Rows
    unit: str = "row"
    separator: str | None = None  # of a text file
    notes: list[str] = attrs.Factory(list)
    decimal: str | None = None  # the mark, if the user has named it

    def error(self, row: int, column: Column, problem: str) -> InputError:
        return InputError(f"{self.source}, {self.unit} {self.rows[row]}, column {shown(column.name)}: {problem}")

    def refusal(self, problem: str) -> InputError:
        """For what the table lacks. The cause may be in the notes on how it was read."""
        return InputError(" ".join([problem, *self.notes[:10]]))

    def named(self, name: str) -> list[Column]:
        """The columns with exactly this name, or failing that with this name in any case and padding."""
        exact = [column for column in self.columns if column.name == name]
        return exact or [column for column in self.columns if column.name.casefold() == name.strip().casefold()]

    def find(self, names: Iterable[object] | str | None) -> list[Column]:
        """The one column that has each name."""
        columns: list[Column] = []
        for name in map(str, [names] if isinstance(names, str) else () if names is None else names):
            if not (found := self.named(name)):
                known = [column.name for column in self.columns if column.name]
                raise self.refusal(f"{self.source} has no column {shown(name)}. {suggestion(name, known)}")
            if len(found) > 1:
                raise InputError(f"{self.source} has {len(found)} columns named {shown(name)}. Rename all but one.")
            columns += found
        return columns


def first_alike(*keys: pl.Series | Rows) -> Rows:
    """For each row, the first that agrees with it in all the keys."""
    frame = pl.DataFrame({str(k): key for k, key in enumerate(keys)})
    return frame.with_row_index().select(pl.first("index").over(frame.columns)).to_series().to_numpy().astype(int)


def listed(unit: str, items: Sequence[object] | Rows, most: int = 5) -> str:
    """Such as "line 4", or "lines 4, 9, 11, 12, 20 and 3 more"."""
    more = f" and {len(items) - most} more" if len(items) > most else ""
    return f"{unit}{'s' if len(items) > 1 else ''} {', '.join(map(str, items[:most]))}{more}"


def check_size(source: str, rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS or rows * columns > MAX_CELLS:
        raise InputError(f"{source} is past the limit of {MAX_COLUMNS:,} columns and {MAX_CELLS:,} cells.")
