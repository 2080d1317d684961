"""Tables from data frames, dicts of columns and arrays."""

import itertools
import re
from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import Any

import numpy as np
import polars as pl

from ..errors import InputError
from .cells import is_missing, shown
from .table import Column, Table, check_size


def table_of(source: Any, title: str = "the data frame") -> Table:
    index: list[tuple[object, Any]] = []
    if isinstance(source, Mapping):
        title, named = "the data", list(source.items())
        index = next((_index_of(each) for each in source.values() if hasattr(each, "iloc")), [])
    elif hasattr(source, "iloc") and source.ndim == 2:  # pandas, by position, since it lets names repeat
        named, index = list(source.items()), _index_of(source)
    elif isinstance(source, pl.LazyFrame) or hasattr(source, "__arrow_c_stream__"):
        try:
            frame = source.collect() if isinstance(source, pl.LazyFrame) else pl.DataFrame(source)
        except pl.exceptions.PolarsError as error:
            raise InputError(f"Cannot read {title}: {error}") from error
        named = [(column.name, column) for column in frame]
    elif hasattr(source, "columns"):
        named = [(name, source[name]) for name in source.columns]
    elif (array := _array(source, "The data")).dtype.names:
        title, named = "the array", [(name, array[name]) for name in array.dtype.names]
    elif array.ndim == 2:
        title, named = "the array", list(enumerate(array.T, 1))
    else:
        kinds = "a path, a data frame, a dict of columns or a 2-D array with a row for each round"
        raise InputError(f"The data must be {kinds}, not {type(source).__name__} of shape {array.shape}.")
    rows = len(column_of(*named[0]).cells) if named else 0
    check_size(title, rows, len(named))
    if not rows:
        raise InputError(f"There are no {'rows' if named else 'columns'} in {title}.")
    columns = [column_of(name, values, rows) for name, values in named]
    names = {column.name for column in columns}
    indexes = [Column(str(name), column_of(name, cells).cells, True) for name, cells in index if name not in names]
    return Table(title, indexes + columns, np.arange(1, rows + 1))


def _index_of(source: Any) -> list[tuple[object, Any]]:
    """The levels of a pandas object's index, unless it only counts the rows."""
    labels = source.index
    if not any(labels.names) and labels.equals(source.reset_index(drop=True).index):
        return []
    return [(name or "", labels.get_level_values(k)) for k, name in enumerate(labels.names)]


def check_indexes(parts: Iterable[Any]) -> None:
    """Rows are paired by position, which is wrong for pandas objects that label them in different ways."""
    indexes = [part.index for part in parts if hasattr(part, "iloc")]
    for one, other in itertools.combinations(indexes, 2):
        if len(one) == len(other) and one.dtype.kind == other.dtype.kind and not one.equals(other):
            k = int(np.argmax(one != other))
            raise InputError(
                f"The data's indexes differ: row {k + 1} is {shown(str(one[k]))} in one and {shown(str(other[k]))} in "
                "another. Align them with reindex, or pair the rows by position with to_numpy()."
            )


def column_of(name: object, values: Any, rows: int | None = None) -> Column:
    name = str(name).strip()
    array = _array(values, f"Column {shown(name)}")
    if array.ndim != 1 or rows not in (None, len(array)):
        wanted = "be 1-D" if rows is None else f"have one value for each of the {rows} rows"
        raise InputError(f"Column {shown(name)} must {wanted}, but its shape is {array.shape}.")
    if array.dtype.kind == "c":
        raise InputError(f"Column {shown(name)} holds complex numbers.")
    if array.dtype.kind in "bf" or (array.dtype.kind in "iu" and not (abs(array) > 2**53).any()):  # else they are ids
        return Column(name, pl.Series(np.ma.filled(array.astype(np.float64), np.nan)))
    if array.dtype.kind == "M":  # written to the day or to the second, if that loses nothing
        unit = next((unit for unit in "Ds" if np.array_equal(array.astype(f"M8[{unit}]"), array, equal_nan=True)), "ns")
        return Column(name, pl.Series(array.astype(f"M8[{unit}]").astype(str)).replace("NaT", ""))
    return Column(name, texts_of(array))


def texts_of(values: Iterable[object]) -> pl.Series:
    return pl.Series(list(map(_text, values)), dtype=pl.String).str.strip_chars().str.strip_suffix(" 00:00:00")


def _text(value: object) -> str:
    text = str(int(value) if isinstance(value, bool | np.bool_) else value)
    if isinstance(value, float | np.floating | Decimal) and re.fullmatch(r"-?[1-9]\d?\d?\.\d{3}", text):
        return f"{text}0"  # or among texts with decimal commas, 1.234 would pass for 1234
    return "" if value is np.ma.masked or (not isinstance(value, str) and is_missing(text)) else text


def _array(values: Any, what: str) -> np.ndarray[Any, Any]:
    if isinstance(values, pl.Series) and (values.dtype.is_nested() or getattr(values.dtype, "time_zone", None)):
        return np.fromiter(values.to_list(), object)  # or NumPy would spread the cells, or forget the zone
    try:
        return values if np.ma.isMaskedArray(values) else np.asarray(values)
    except ValueError as error:
        raise InputError(f"{what} has rows of different lengths.") from error
