"""Columns of text as numbers: which decimal mark the table uses, and which cell is at fault."""

import contextlib
from collections import Counter
from collections.abc import Iterable

import numpy as np

from arena.data.cells import is_number, is_word, number, shown
from arena.data.table import Column, Floats, Table


def numbers_of(table: Table, used: list[Column], others: list[Column], decimal: str | None) -> dict[Column, Floats]:
    """The values of each column that is `used`, with NaN for the missing ones."""
    decimal = decimal or _decimal_mark(table, used, others)
    numbers = {column: _numbers_in(table, column, decimal, used) for column in used}
    other = "," if decimal == "." else "."
    samples = (cell for column in used if isinstance(column.cells, list) for cell in column.sample)
    if cell := next((cell for cell in samples if other in cell), None):
        table.notes.append(f"Took {decimal!r} as the decimal mark, so {shown(cell)} is {number(cell, decimal)}.")
    return numbers


def _decimal_mark(table: Table, used: list[Column], others: list[Column]) -> str:
    """The mark that the numbers show. The `others` are consulted only if the `used` columns leave a doubt."""
    texts = [column for column in used if isinstance(column.cells, list)]
    if mark := mark_shown(cell for column in texts for cell in column.sample[: 10_000 // len(texts) + 5]):
        return mark
    # Where commas separate the cells, or nothing does, 1.234 has its usual meaning.
    doubtful = "," if table.separator in (",", None) else ",."
    doubt = None
    for column in texts + others:
        if not isinstance(column.cells, list):
            continue
        joined = "".join(column.cells)
        if not any(mark in joined for mark in doubtful):
            continue
        if mark := mark_shown(set(column.cells)):
            return mark
        if doubt is None and column in texts:
            rows = (k for k, cell in enumerate(column.cells) if any(m in cell for m in doubtful) and is_number(cell))
            doubt = next(((row, column) for row in rows), None)
    if doubt is None:
        return "."
    cell = doubt[1].text(doubt[0])
    raise table.error(
        *doubt,
        f"{shown(cell)} is {number(cell, '.'):g} with a decimal point and {number(cell, ','):g} with a decimal comma, "
        "and no other number settles it. Say which with --decimal . or --decimal , (decimal= in Python).",
    )


def mark_shown(cells: Iterable[str]) -> str | None:
    """The commoner mark among the cells that can be read in only one way."""
    votes: Counter[str] = Counter()
    for cell in cells:
        marks = [mark for mark in ".," if number(cell, mark) is not None]
        if len(marks) == 1:
            votes[marks[0]] += 1
    return max(".,", key=votes.__getitem__) if votes else None


def _numbers_in(table: Table, column: Column, decimal: str, used: list[Column]) -> Floats:
    values = _parsed(column.cells, decimal) if isinstance(column.cells, list) else column.cells
    faults = np.flatnonzero(np.isinf(values))
    if not faults.size:
        return values
    row = int(faults[0])
    cell = column.text(row)
    if number(cell, decimal) is None and is_number(cell):
        advice = f"The decimal mark here is {decimal!r}: correct the cell, or set the mark with --decimal."
    elif row == 0 and sum(is_word(other.text(0)) for other in used) > max(1, len(used) / 2):
        advice = "If this row holds units or a second header, keep only one row of names."
    else:
        advice = "Correct it, or empty it if the value is missing. To leave a column out, name the others as experts."
    raise table.error(row, column, f"{shown(cell)} is not a finite number. {advice}")


def _parsed(cells: list[str], decimal: str) -> Floats:
    """Each cell's value, or infinity if it is no number."""
    joined = "".join(cells)
    if "_" not in joined and (decimal == "." or "." not in joined):  # float() would take 1_0, and 1.234 for a fraction
        plain = cells if decimal == "." else [cell.replace(",", ".") for cell in cells]
        with contextlib.suppress(ValueError):
            return np.array([float(cell) if cell and cell != "NA" else np.nan for cell in plain])
    return np.array([np.inf if (value := number(cell, decimal)) is None else value for cell in cells])
