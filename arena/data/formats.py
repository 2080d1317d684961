"""Tables in CSV files, workbooks and Parquet files, told apart by their suffix."""

import contextlib
import csv
import importlib
import io
import itertools
import math
import os
import warnings
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from arena.data.cells import is_number
from arena.data.figures import mark_shown
from arena.data.files import read_text, replacing, write_csv
from arena.data.memory import table_of
from arena.data.sheet import table_in
from arena.data.table import Table, check_size
from arena.errors import InputError, printable

TABLE_SUFFIXES = (".csv", ".xlsx", ".parquet")
_SHEET_ROWS, _SHEET_COLUMNS = 2**20, 2**14  # the most that a worksheet holds


def _library(name: str, path: str | os.PathLike[str]) -> Any:
    try:
        return importlib.import_module(name)
    except ImportError:
        raise InputError(f"{path} needs {name}, which comes with: pip install 'regret-arena[tables]'") from None


@contextlib.contextmanager
def _reading(path: str, kind: str) -> Iterator[Any]:
    try:
        with Path(path).open("rb") as file, warnings.catch_warnings(action="ignore"):
            yield file
    except InputError:
        raise
    except Exception as error:  # a damaged file can make these libraries raise anything
        raise InputError(f"Cannot read {path} as {kind}: {getattr(error, 'strerror', None) or error}.") from error


def read_table(path: str, decimal: str | None) -> Table:
    match Path(path).suffix.lower():
        case ".xlsx":
            return _read_workbook(path, decimal)
        case ".parquet":
            with _reading(path, "Parquet") as file:
                parquet = _library("pyarrow.parquet", path).ParquetFile(file)
                check_size(path, parquet.metadata.num_rows, parquet.metadata.num_columns)
                return table_of(parquet.read(), path)
    return table_in(read_text(path), path, decimal)


def _read_workbook(path: str, decimal: str | None) -> Table:
    """The first sheet that shows a table, read as its CSV export would be, so that titles and #DIV/0! mean the same."""
    with _reading(path, "a workbook") as file:
        book = _library("openpyxl", path).load_workbook(file, read_only=True, data_only=True)
        sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        sheet = next(filter(_has_table, sheets), sheets[0])
        width, rows = 1, []
        for row in _rows(sheet):
            rows.append(row)
            check_size(path, len(rows), width := max(width, len(row)))
    # A stored number has no decimal mark, so it takes that of any numbers that were typed as text.
    mark = decimal or mark_shown(cell for row in rows for cell in row if isinstance(cell, str) and "," in cell) or "."
    text = io.StringIO()
    csv.writer(text).writerows([_exported(cell, mark) for cell in row] + [""] * (width - len(row)) for row in rows)
    table = table_in(text.getvalue(), path, decimal, separator=",")
    if len(book.worksheets) > 1:
        table.notes.append(f"Read only the sheet {sheet.title!r}. To read another, move it to the front.")
    if any(column.name and not column.sample for column in table.columns):
        table.notes.append("A formula reads as empty until a spreadsheet program has saved the workbook.")
    return table


def _rows(sheet: Any) -> Any:
    sheet.reset_dimensions()  # some programs store a wrong size, which would cut rows off
    return sheet.values


def _has_table(sheet: Any) -> bool:
    return sum(any(is_number(str(cell)) for cell in row) for row in itertools.islice(_rows(sheet), 100)) > 1


def _exported(cell: object, decimal: str) -> str:
    if isinstance(cell, float):
        return str(cell).replace(".", decimal)
    return "" if cell is None else " ".join(str(cell).split()).removesuffix(" 00:00:00")


def write_table(path: str | os.PathLike[str], header: Sequence[str], rows: Iterable[Iterable[Any]]) -> None:
    """Writes a workbook or a Parquet file if the suffix says so, and otherwise CSV. None and NaN are left empty."""
    cells = ([None if isinstance(cell, float) and math.isnan(cell) else cell for cell in row] for row in rows)
    match Path(path).suffix.lower():
        case ".xlsx":
            _write_workbook(path, [list(header), *cells])
        case ".parquet":
            table = _library("pyarrow", path).table(list(map(list, zip(*cells, strict=True))), names=list(header))
            with replacing(path) as draft, draft.open("wb") as file:
                _library("pyarrow.parquet", path).write_table(table, file)
        case _:
            write_csv(path, header, rows)


def _write_workbook(path: str | os.PathLike[str], rows: list[list[Any]]) -> None:
    if len(rows) > _SHEET_ROWS or len(rows[0]) > _SHEET_COLUMNS:
        raise InputError(f"Cannot write {path}: the table is too large for a worksheet. Save it as .csv or .parquet.")
    openpyxl = _library("openpyxl", path)
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()

    def as_text(value: str) -> Any:
        cell = openpyxl.cell.WriteOnlyCell(sheet, printable(value))
        cell.data_type = "s"  # or else a leading = makes it a formula
        return cell

    with replacing(path) as draft:
        for row in rows:
            sheet.append([as_text(cell) if isinstance(cell, str) else cell for cell in row])
        book.save(draft)
