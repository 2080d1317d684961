"""Tables in text files, workbooks and Parquet files, told apart by their suffix."""

import itertools
import warnings
import zipfile
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from ..errors import InputError
from .cells import UNCOMPUTED, is_number
from .delimited import table_in
from .files import library, read_text
from .memory import table_of, texts_of
from .sheet import Sheet
from .table import Table, check_size


def read_table(path: str, decimal: str | None) -> Table:
    readers = {".xlsx": (_read_workbook, "a workbook"), ".parquet": (_read_parquet, "Parquet")}
    if Path(path).suffix.lower() == ".npz":
        raise InputError(f"{path} is no table. To play a saved game again, use the command arena replay.")
    if Path(path).suffix.lower() not in readers:
        return table_in(read_text(path), path, decimal)
    read, kind = readers[Path(path).suffix.lower()]
    try:
        with Path(path).open("rb") as file, warnings.catch_warnings(action="ignore"):
            return read(path, file)
    except InputError:
        raise
    except Exception as error:  # a damaged file can make these libraries raise anything
        raise InputError(f"Cannot read {path} as {kind}: {getattr(error, 'strerror', None) or error}.") from error


def _read_parquet(path: str, file: BinaryIO) -> Table:
    """Only pandas knows what the index and the periods that it stored stand for."""
    parquet = library("pyarrow.parquet", path).ParquetFile(file)
    check_size(path, parquet.metadata.num_rows, parquet.metadata.num_columns)
    from_pandas = parquet.schema_arrow.pandas_metadata
    return table_of(library("pandas", path).read_parquet(file) if from_pandas else parquet.read(), path)


def _read_workbook(path: str, file: BinaryIO) -> Table:
    """The first sheet that shows a table."""
    book, formulas = (library("openpyxl", path).load_workbook(file, True, data_only=only) for only in (True, False))
    sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    sheet = next(filter(_has_table, sheets), sheets[0])
    width, rows, places = 1, [], []
    for k, cells in enumerate(_rows(formulas[sheet.title])):
        while cells and cells[-1].value is None:  # formatting alone stores a cell
            cells.pop()
        rows.append([cell.value for cell in cells])
        places += [(k, j) for j, cell in enumerate(cells) if cell.data_type == "f"]
        check_size(path, len(rows), width := max(width, len(cells)))
    if places:
        saved = list(itertools.islice(_rows(sheet), len(rows)))
        # A script can't compute formulas. It stores nothing or 0, and asks the next program to compute them.
        asks = b'fullCalcOnLoad="1"' in zipfile.ZipFile(file).read("xl/workbook.xml")
        stand_ins = (None, 0) if asks and not any(saved[k][j].value for k, j in places) else (None,)
        for k, j in places:
            cell = saved[k][j]
            rows[k][j] = UNCOMPUTED if cell.value in stand_ins and cell.data_type == "n" else cell.value
    flagless = ([str(cell) if isinstance(cell, bool) else cell for cell in row] for row in rows)  # TRUE is no forecast
    columns = list(map(texts_of, itertools.zip_longest(*flagless)))
    lines = np.arange(1, len(rows) + 1)
    table = Sheet(path, columns, lines, np.full_like(lines, width), np.zeros(len(lines), bool)).table()
    if len(book.worksheets) > 1:
        table.notes.append(f"Read only the sheet {sheet.title!r}. To read another, move it to the front.")
    return table


def _rows(sheet: Any) -> Any:
    sheet.reset_dimensions()  # some programs store a wrong size, which would cut rows off
    return map(list, sheet.rows)


def _has_table(sheet: Any) -> bool:
    head = itertools.islice(_rows(sheet), 100)
    return sum(any(is_number(str(cell.value).strip()) for cell in row) for row in head) > 1
