"""Tables from data frames, dicts of columns and arrays."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from arena.data.cells import is_missing, shown
from arena.data.table import Column, Table, check_size
from arena.errors import InputError


def table_of(source: Any, title: str = "the data frame") -> Table:
    from narwhals.dependencies import is_pandas_dataframe

    index = []
    if isinstance(source, Mapping):
        title, named = "the data", list(source.items())
    elif is_pandas_dataframe(source):  # by position, since pandas lets names repeat
        named, labels = list(source.items()), source.index
        if any(labels.names) or not labels.equals(source.reset_index(drop=True).index):
            index = [(name or "", labels.get_level_values(k)) for k, name in enumerate(labels.names)]
    elif (found := _narwhals_columns(source)) is not None:
        named = found
    elif hasattr(source, "columns"):
        named = [(name, source[name]) for name in getattr(source, "column_names", source.columns)]
    else:
        title, array = "the array", _array(source, "The data")
        if array.dtype.names:
            named = [(name, array[name]) for name in array.dtype.names]
        elif array.ndim == 2:
            named = list(enumerate(array.T, 1))
        else:
            raise InputError(
                "The data must be a path, a data frame, a dict of columns or a 2-D array with a row for each round, "
                f"not {type(source).__name__} of shape {array.shape}."
            )
    check_size(title, 0, len(named))
    if not named:
        raise InputError(f"There are no columns in {title}.")
    rows = len(column_of(*named[0]).cells)
    check_size(title, rows, len(named))
    if not rows:
        raise InputError(f"There are no rows in {title}.")
    columns = [column_of(name, values, rows) for name, values in named]
    names = {column.name for column in columns}
    index_columns = [Column(str(name), list(map(str, cells)), True) for name, cells in index if name not in names]
    return Table(title, index_columns + columns, np.arange(1, rows + 1))


def _narwhals_columns(source: Any) -> list[tuple[Any, Any]] | None:
    """The columns of a frame from Polars, Arrow or another library that Narwhals knows. A lazy one is run."""
    import narwhals.stable.v2 as narwhals
    from narwhals.exceptions import NarwhalsError

    try:
        frame = narwhals.from_native(source, pass_through=True)
        if not isinstance(frame, narwhals.DataFrame | narwhals.LazyFrame):
            return None
        columns = (frame.collect() if isinstance(frame, narwhals.LazyFrame) else frame).iter_columns()
        return [(each.name, each.to_numpy() if each.dtype.is_float() else each.to_list()) for each in columns]
    except NarwhalsError as error:
        raise InputError(f"Cannot read the data frame: {error}") from error


def column_of(name: object, values: Any, rows: int | None = None) -> Column:
    name = str(name).strip()
    array = _array(values, f"Column {shown(name)}")
    if array.ndim != 1 or rows not in (None, len(array)):
        wanted = "be 1-D" if rows is None else f"have one value for each of the {rows} rows"
        raise InputError(f"Column {shown(name)} must {wanted}, but its shape is {array.shape}.")
    if array.dtype.kind == "c":
        raise InputError(f"Column {shown(name)} holds complex numbers.")
    if array.dtype.kind in "bf" or (array.dtype.kind in "iu" and not (abs(array) > 2**53).any()):  # else they are ids
        return Column(name, np.ma.filled(array.astype(np.float64), np.nan))
    if array.dtype.kind == "M":
        return Column(name, np.datetime_as_string(array, unit="auto").tolist())
    texts = (value if isinstance(value, str) else _text(value) for value in array)
    return Column(name, [text.removesuffix(" 00:00:00") for text in texts])


def _text(value: object) -> str:
    if isinstance(value, float) and re.fullmatch(r"-?\d+\.\d{3}", str(value)):
        return f"{value}0"  # or among texts with decimal commas, 1.234 would pass for 1234
    return "" if value is np.ma.masked or is_missing(str(value)) else str(value)


def _array(values: Any, what: str) -> np.ndarray[Any, Any]:
    try:
        return values if np.ma.isMaskedArray(values) else np.asarray(values)
    except ValueError as error:
        raise InputError(f"{what} has rows of different lengths.") from error
