"""Named columns of cells, before anything is decided about what they mean."""

from collections.abc import Sequence

import attrs
import numpy as np
from numpy.typing import NDArray

from arena.data.cells import is_missing, shown
from arena.errors import InputError, suggestion

Floats = NDArray[np.float64]
Rows = NDArray[np.intp]

MAX_CELLS = 30_000_000
MAX_COLUMNS = 20_000
_SAMPLE = 200


@attrs.define(eq=False)
class Column:
    """Cells of text, or numbers that came from memory. An unnamed column has the name ""."""

    name: str
    cells: list[str] | Floats
    is_index: bool = False  # whether it is the index of a data frame
    sample: list[str] = attrs.field(init=False)
    """Cells that aren't missing, from all along the column."""

    def __attrs_post_init__(self) -> None:
        self.sample = self._filled(len(self.cells) // _SAMPLE + 1)
        if len(self.sample) < _SAMPLE // 10:
            self.sample = self._filled(1)

    def _filled(self, step: int) -> list[str]:
        return [cell.strip() for cell in map(_text, self.cells[::step]) if not is_missing(cell)]

    def text(self, row: int) -> str:
        return _text(self.cells[row]).strip()

    def taken(self, rows: Rows) -> "Column":
        return Column(self.name, [self.text(row) for row in rows.tolist()], self.is_index)

    def distinct(self, rows: Rows) -> tuple[list[str], Rows]:
        """The different texts in these rows, as they first appear, and which of them each row has."""
        numbers: dict[str, int] = {}
        cells = self.cells if isinstance(self.cells, list) else list(map(_text, self.cells))
        codes = [numbers.setdefault(cells[row].strip(), len(numbers)) for row in rows.tolist()]
        return list(numbers), np.array(codes, np.intp)

    def missing(self, rows: Rows) -> NDArray[np.bool_]:
        texts, codes = self.distinct(rows)
        return np.array(list(map(is_missing, texts)), bool)[codes]


def _text(cell: str | float) -> str:
    return cell if isinstance(cell, str) else str(cell).removesuffix(".0").replace("nan", "")


@attrs.define(eq=False)
class Table:
    """Columns of one length. `rows` has the number by which the user knows each row, counted in `unit`s."""

    source: str
    columns: list[Column]
    rows: NDArray[np.int64]
    unit: str = "row"
    separator: str | None = None
    notes: list[str] = attrs.Factory(list)
    series: Rows | None = None  # the number of each row's series, once that is known

    def error(self, row: int, column: Column, problem: str) -> InputError:
        return InputError(f"{self.source}, {self.unit} {self.rows[row]}, column {shown(column.name)}: {problem}")

    def refusal(self, problem: str) -> InputError:
        """For what the table lacks. The cause may be in the notes on how it was read."""
        return InputError(" ".join([problem, *self.notes[:10]]))

    def named(self, name: str) -> list[Column]:
        """The columns with exactly this name, or failing that with this name in any case and padding."""
        exact = [column for column in self.columns if column.name == name]
        return exact or [column for column in self.columns if column.name.casefold() == name.strip().casefold()]

    def find(self, name: str) -> Column:
        found = self.named(name)
        if not found:
            known = [column.name for column in self.columns if column.name]
            raise self.refusal(f"{self.source} has no column {shown(name)}. {suggestion(name, known)}")
        if len(found) > 1:
            raise InputError(f"{self.source} has {len(found)} columns named {shown(name)}. Rename all but one.")
        return found[0]


def listed(unit: str, numbers: Sequence[int] | NDArray[np.int64]) -> str:
    """Such as "line 4", or "lines 4, 9, 11, 12, 20 and 3 more"."""
    more = f" and {len(numbers) - 5} more" if len(numbers) > 5 else ""
    return f"{unit}{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers[:5]))}{more}"


def check_size(source: str, rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS or rows * columns > MAX_CELLS:
        raise InputError(f"{source} is past the limit of {MAX_COLUMNS:,} columns and {MAX_CELLS:,} cells.")
