"""The table within a sheet of cells: its header, and what stands above, among and below the data."""

import itertools
import re
from collections.abc import Callable
from typing import Any

import attrs
import numpy as np
import polars as pl

from ..errors import InputError
from .cells import TOTAL, has_digit, is_number, is_spoilt_number, is_word, shown
from .dataset import Floats, Mask, Rows
from .figures import parse
from .table import Column, Table, listed

HEAD_ROWS, _HEAD_CELLS, _FOOT_ROWS = 300, 20_000, 40
_SUMMARIES: tuple[Callable[[Floats], Any], ...] = (
    np.sum,
    np.mean,
    np.median,
    np.min,
    np.max,
    np.std,
    lambda v: pl.Series(v).std() or 0,
)


@attrs.frozen
class Sheet:
    """All the cells of a text file or a worksheet, by column. Short rows are filled with empty cells."""

    source: str
    columns: list[pl.Series]
    lines: Rows  # the line on which each row starts
    widths: Rows  # how many cells it has
    quoted: Mask  # whether it starts and ends with a quotation mark
    notes: list[str] = attrs.Factory(list)

    def row(self, k: int) -> list[str]:
        return [column[int(k)] for column in self.columns[: self.widths[k]]]

    def table(self, separator: str | None = None) -> Table:
        filled = np.array([column != "" for column in self.columns], bool)
        if not filled.any():
            raise InputError(f"{self.source} is empty.")
        names, rows = self._under_header(np.flatnonzero(filled.any(axis=0)))
        if not (rows := self._without_remarks(rows, len(names))).size:
            raise InputError(f"{self.source} has a header but no rows of data.")
        for k in rows[filled[len(names) :, rows].any(axis=0)]:
            problem = f"line {self.lines[k]} has {self.widths[k]} cells, but the table has {len(names)} columns"
            raise InputError(f"{self.source}, {problem}. Name every column, and quote any cell with the separator.")
        if (short := self.lines[rows[self.widths[rows] < len(np.trim_zeros(list(map(len, names)), "b"))]]).size:
            self.notes.append(f"Too few cells at {listed('line', short)}: took the last columns there as empty.")
        kept = pl.Series(np.bincount(rows, minlength=len(self.lines)) > 0)
        columns = [Column(name, cells.filter(kept)) for name, cells in zip(names, self.columns, strict=False)]
        return Table(self.source, columns, self.lines[rows], "line", separator, self.notes)

    def _under_header(self, rows: Rows) -> tuple[list[str], Rows]:
        """The names of the columns, and the rows under them."""
        head = {k: self.row(k) for k in rows[: min(HEAD_ROWS, 10 + _HEAD_CELLS // len(self.columns))].tolist()}
        numbered = {k: cells for k, cells in head.items() if any(map(is_number, cells))}
        header = self._header(head, numbered) if numbered else max(head, key=lambda k: len(head[k]))
        start = min(numbered) if header is None else header
        if start > rows[0]:
            above, title = listed("line", self.lines[rows[rows < start]]), shown(max(head[rows[0]], key=bool))
            self.notes.append(f"Skipped {above} above the table, starting {title}.")
        line = self.lines[start]
        if header is None:
            self.notes.append(f"There is no header: the data start at line {line}, and columns are named by number.")
            width = np.bincount(self.widths[list(numbered)]).argmax()
            return [str(k + 1) for k in range(width)], rows[rows >= start]
        if header in numbered:
            self.notes.append(f"Took line {line} as the header, although it holds numbers.")
        return _names(head[header], [numbered[k] for k in numbered if k > header]), rows[rows > header]

    def _header(self, head: dict[int, list[str]], numbered: dict[int, list[str]]) -> int | None:
        """Of the rows above the data, the one that names most of the columns of numbers and dates."""
        columns = list(enumerate(itertools.zip_longest(*[*numbered.values()][len(numbered) // 2 :], fillvalue="")))
        numeric = {j for j, cells in columns if sum(map(is_number, cells)) >= max(1, sum(map(is_word, cells)))}
        dated = {j for j, cells in columns if 2 * sum(map(has_digit, cells)) > len(cells)}
        ranks: dict[int, tuple[int, ...]] = {}
        for place, (k, cells) in enumerate(item for item in head.items() if item[0] <= max(numbered)):
            figures = sum(is_number(cell) for j, cell in enumerate(cells) if j in numeric)
            names = sum(is_word(c) and (j in numeric or (j in dated and not has_digit(c))) for j, c in enumerate(cells))
            below = list(head)[place + 1 :]
            if (
                below
                and not ranks
                and _is_of_numbers(cells, [head[j] for j in below], self.quoted[k] > self.quoted[below[0]])
            ):
                return k
            if 2 * figures > len(numeric) and not names:
                break
            # A stray word among the data mustn't pass for a header.
            is_data = (k > min(numbered) and 2 * names <= len(numeric)) or (figures >= names and not _are_names(cells))
            filled, blank_rows_above = sum(map(bool, cells)), k - place
            if names and not is_data and (filled > 1 or len(numeric) <= 2):  # one word is a title
                ranks[k] = (not _is_comment(cells) or cells[0] == "#", names, filled, blank_rows_above, -k)
        return max(ranks, key=ranks.__getitem__, default=None)

    def _without_remarks(self, rows: Rows, width: int) -> Rows:
        """The rows that are neither totals or footnotes under the data, nor comments."""
        for k in rows[::-1][:_FOOT_ROWS]:
            cells = self.row(k)
            is_prose = is_word(cells[0]) and not any(is_number(cell) or is_spoilt_number(cell) for cell in cells)
            if self._ends_in_totals(rows):
                self.notes.append(f"Skipped the totals at line {self.lines[k]}.")
            elif is_prose and (": " in cells[0] or (width > 1 and (len(cells) != width or not any(cells[1:])))):
                self.notes.append(f"Skipped line {self.lines[k]} below the table: {shown(cells[0])}.")
            else:
                break
            rows = rows[:-1]
        comments = [k for k in rows[self.columns[0].str.starts_with("#").to_numpy()[rows]] if _is_comment(self.row(k))]
        if comments:
            self.notes.append(f"Skipped comments at {listed('line', self.lines[comments])}.")
        return np.delete(rows, rows.searchsorted(comments))

    def _ends_in_totals(self, rows: Rows) -> bool:
        """A label isn't enough, since a model may be called Mean. The figures must sum up the rows above."""
        cells, above = self.row(rows[-1]), rows[:-1]
        labels = [j for j, cell in enumerate(cells) if re.match(TOTAL, cell) and cell not in self.columns[j][above]]
        if not labels or not above.size:
            return False
        data = above[~self.columns[labels[0]][above].str.contains(TOTAL).to_numpy()]
        if all(_sums_up(cell, self.columns[j][data]) for j, cell in enumerate(cells) if is_number(cell)):
            return True
        if any(cells[: labels[0]]) or any(is_word(cell) and has_digit(cell) for cell in cells):  # such as its date
            return False
        problem = f"{shown(cells[labels[0]])} marks totals, but its figures don't sum up the rows above"
        raise InputError(f"{self.source}, line {self.lines[rows[-1]]}: {problem}. Delete the row, or relabel it.")


def _sums_up(cell: str, column: pl.Series) -> bool:
    """With either decimal mark, and as a spreadsheet may have rounded it."""
    for mark in ".,":
        values, figure = parse(column, mark), parse(pl.Series([cell]), mark)
        values = values[np.isfinite(values)]
        if np.isclose(figure, [each(values) for each in _SUMMARIES] if len(values) else 0, rtol=0.01).any():
            return True
    return False


def _is_comment(cells: list[str]) -> bool:
    return (
        cells[0].startswith("#")
        and is_word(cells[0])
        and not is_spoilt_number(cells[0])
        and not any(map(is_number, cells))
    )


def _are_names(cells: list[str]) -> bool:
    """Whether the numbers among these words could be names, as in `y,0.1,0.5,0.9`."""
    values = [float(cell.replace(",", ".")) for cell in cells if re.fullmatch(r"-?\d+([.,]\d+)?", cell)]
    is_clean = not any(is_word(cell) and (has_digit(cell) or is_spoilt_number(cell)) for cell in cells)
    return is_clean and values == sorted(set(values)) and min(values, default=0) >= 0


def _is_of_numbers(cells: list[str], below: list[list[str]], alone_in_quotes: bool) -> bool:
    """Whether a header of numbers is quoted unlike the data, or is the `0,1,2` of pandas' unnamed columns."""
    counting = [str(k) for k in range(len(below[0]))]
    if alone_in_quotes and any(map(is_number, cells)) and "," not in "".join(cells):
        return len(cells) == len(counting) and any(map(is_number, below[0]))
    if cells == ["", *counting[:-1]]:
        return all(other[0] for other in below)
    return cells == counting and len(counting) > 2 and any("." in cell for cell in below[0])


def _names(header: list[str], below: list[list[str]]) -> list[str]:
    """A name for each column. NumPy writes a `#` before the names, and R writes none above the names of the rows."""
    if header[0] == "#" and below and len(header) == len(below[0]) + 1:
        return header[1:]
    if all(len(cells) == len(header) + 1 for cells in below) and any(cells[-1] for cells in below):
        counts = [int(cells[0]) for cells in below if cells[0].isdecimal() and len(cells[0]) < 10]
        if all(is_word(cells[0]) for cells in below) or (len(counts) == len(below) and counts == sorted(set(counts))):
            return ["", *header]
    return [header[0].removeprefix("# "), *header[1:]]
