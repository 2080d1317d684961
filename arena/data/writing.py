"""Writing a table as CSV, a workbook or Parquet."""

import csv
import functools
import math
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from ..errors import InputError, printable
from ..files import replacing
from .cells import is_number
from .files import library

TABLE_SUFFIXES = (".csv", ".xlsx", ".parquet")
_SHEET_ROWS, _SHEET_COLUMNS = 2**20, 2**14  # the most that a worksheet holds

# A spreadsheet that expects semicolons or tabs starts a new cell at each of them.
_CELL_START, _FORMULA = r"(^|[;\t\r\n])", r"""['" ]{0,255}[=+\-@\t\r]"""
GUARDED = f"{_CELL_START}'({_FORMULA})"  # what `_guarded` writes, for the reader to undo


def write_table(path: str | os.PathLike[str], header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """Writes a workbook or Parquet if the suffix says so, or else CSV. None and NaN are empty, and text stays text."""
    cells = ([None if cell != cell else cell for cell in row] for row in rows)
    with replacing(path) as draft:
        match Path(path).suffix.lower():
            case ".xlsx":
                _write_workbook(path, draft, [list(header), *cells])
            case ".parquet":
                table = library("pyarrow", path).table(list(map(list, zip(*cells, strict=True))), names=list(header))
                library("pyarrow.parquet", path).write_table(table, draft)
            case _:
                # Quotes are all that tells a header of numbers from a row of data.
                quoted = any(map(is_number, header))
                with draft.open("w", encoding="utf-8", errors="replace", newline="") as file:
                    csv.writer(file, quoting=csv.QUOTE_ALL if quoted else csv.QUOTE_MINIMAL).writerow(_safe(header))
                    csv.writer(file).writerows(map(_safe, cells))


def _safe(row: Iterable[object]) -> list[object]:
    return [_guarded(str(cell)) if isinstance(cell, str) or cell == -math.inf else cell for cell in row]


@functools.lru_cache(maxsize=4096)  # dates and names repeat
def _guarded(text: str) -> str:
    return re.sub(f"{_CELL_START}(?={_FORMULA})", r"\1'", text)


def _write_workbook(path: str | os.PathLike[str], draft: Path, rows: list[list[object]]) -> None:
    if len(rows) > _SHEET_ROWS or len(rows[0]) > _SHEET_COLUMNS:
        raise InputError(f"Cannot write {path}: the table is too large for a worksheet. Save it as .csv or .parquet.")
    openpyxl = library("openpyxl", path)
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()

    def as_text(value: str) -> object:
        cell = openpyxl.cell.WriteOnlyCell(sheet, printable(value))
        cell.data_type = "s"  # or else a leading = makes it a formula
        return cell

    for row in rows:
        sheet.append([as_text(cell) if isinstance(cell, str) else cell for cell in row])
    book.save(draft)
