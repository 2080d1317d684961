"""Columns of text as numbers: which decimal mark the table uses, and which cell is at fault."""

import numpy as np
import polars as pl

from .cells import MISSING, NUMBER, TYPOGRAPHY, UNCOMPUTED, is_number, is_word, shown
from .dataset import Floats
from .table import Column, Table


def parse(cells: pl.Series, decimal: str) -> Floats:
    """Each cell's value with this decimal mark: NaN if it is missing, and infinity if it is no number."""
    plain = cells if decimal == "." or cells.dtype.is_float() else cells.str.replace_many([",", "."], [".", "!"])
    values = plain.cast(pl.Float64, strict=False)
    if values.has_nulls():
        text = pl.first().str.replace_many({chr(odd): chr(usual) for odd, usual in TYPOGRAPHY.items()})
        number = text.str.replace_all(rf"[^\d{decimal}eE+-]", "").str.replace(",", ".").cast(pl.Float64, strict=False)
        other = pl.when(text.str.to_lowercase().is_in(MISSING)).then(np.nan).otherwise(np.inf)
        value = pl.when(text.str.contains(f"^{NUMBER[decimal]}$")).then(number).fill_null(other)
        rest = values.is_null().arg_true()
        values = values.scatter(rest, cells.gather(rest).to_frame().select(value).to_series())
    return values.to_numpy(writable=True)


def read_numbers(table: Table, used: list[Column]) -> None:
    """Gives each of these columns its `values`."""
    sample = pl.Series([cell for c in used if c.cells.dtype == pl.String for cell in c.sample], dtype=pl.String)
    decimal = table.decimal or (table.separator and _mark_shown(sample)) or _decimal_mark(table, used)
    other = "," if decimal == "." else "."
    marked = sample.filter(sample.str.contains(other, literal=True) & pl.Series(np.isfinite(parse(sample, decimal))))
    for cell, value in zip(marked[:1], parse(marked[:1], decimal), strict=True):
        table.notes.append(f"Took {decimal!r} as the decimal mark, so {shown(cell)} is {value}.")
    for column in used:
        column.values = values = parse(column.cells, decimal)
        if table.separator is None and np.isinf(values).any():  # stored numbers keep their point among typed commas
            np.copyto(values, parse(column.cells, other), where=np.isinf(values))
        for row in np.flatnonzero(np.isinf(values)).tolist():
            raise table.error(row, column, _fault(column.text(row), row, used, decimal))
        if "-" in column.texts(np.flatnonzero(np.isnan(values))):
            table.notes.append("Took '-' for a missing value. Where it means zero, write 0.")


def _mark_shown(cells: pl.Series) -> str | None:
    """The commoner mark among the cells that can be read in only one way."""
    point, comma = (np.isfinite(parse(cells, mark)) for mark in ".,")
    return None if (point == comma).all() else "." if point.sum() >= comma.sum() else ","


def _decimal_mark(table: Table, used: list[Column]) -> str:
    """The mark that the whole table shows. It matters only if a number in use can be read in two ways."""
    # Only between semicolons, tabs or pipes may 1.234 have another meaning than the usual one.
    doubtful = "[,.]" if len(table.columns) > 1 and table.separator in tuple(";\t|") else ","
    texts = [c for c in table.columns if c.cells.dtype == pl.String and not c.is_index]
    for column in (column for column in used if column.cells.dtype == pl.String):
        for row in column.cells.str.contains(doubtful).arg_true().head(1):
            cells = pl.concat(each.cells for each in {*texts, column})
            if mark := _mark_shown(cells.filter(cells.str.contains(doubtful))) or _mark_shown(cells):
                return mark
            if is_number(cell := column.text(row)):
                point, comma = (parse(pl.Series([cell]), mark)[0] for mark in ".,")
                readings = f"{shown(cell)} is {point:g} with a decimal point and {comma:g} with a decimal comma"
                advice = "Say which with --decimal . or --decimal , (decimal= in Python)."
                raise table.error(row, column, f"{readings}, and no other number settles it. {advice}")
    return "."


def _fault(cell: str, row: int, used: list[Column], decimal: str) -> str:
    if cell == UNCOMPUTED:
        return "the formula has never been computed. Open the workbook in a spreadsheet program, recalculate and save."
    advice = "Correct it, or empty it if the value is missing. To leave a column out, name the others as experts."
    if is_number(cell) and ("," in cell or "." in cell):
        advice = f"The decimal mark here is {decimal!r}: correct the cell, or set the mark with --decimal."
    elif row == 0 and sum(is_word(other.text(0)) for other in used) > max(1, len(used) / 2):
        advice = "If this row holds units or a second header, keep only one row of names."
    return f"{shown(cell)} is not a finite number. {advice}"
