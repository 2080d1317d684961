"""Tables that hold several series, or a row for each expert."""

from typing import Any

import attrs
import numpy as np
import polars as pl

from ..errors import InputError
from .cells import is_missing, shown
from .dataset import Rows
from .figures import parse
from .roles import Columns, Roles
from .table import SERIES, Column, Table, check_size, first_alike


def check_keys(table: Table, columns: list[Column], rows: Rows) -> None:
    """Refuses an empty key, and notes keys that may be one name in two spellings."""
    for column in columns:
        for k in (column.texts(rows) == "").arg_true():
            raise table.error(rows[k], column, "the cell is empty. This column must be filled in on every row.")
        cells = column.texts(rows).unique(maintain_order=True)
        plain = cells.str.normalize("NFKC").str.to_lowercase().str.replace_all(r"\s+", " ").str.strip_chars(".")
        for spelling in plain.filter(plain.is_duplicated()).head(1):
            one, other, *_ = map(shown, cells.filter(plain == spelling))
            table.notes.append(f"Took {one} and {other} in column {shown(column.name)} to be different.")


def check_unique(table: Table, dates: Column, rows: Rows, keys: list[pl.Series | Rows], advice: str) -> None:
    """Refuses two rows that have a date and agree in all the keys."""
    firsts = rows[first_alike(*keys)]
    for k in np.flatnonzero(firsts != rows):
        if not is_missing(date := dates.text(rows[k])):
            raise table.error(rows[k], dates, f"{shown(date)} repeats {table.unit} {table.rows[firsts[k]]}. {advice}")


def widened(table: Table, keys: Columns, who: str | None, what: str | None, shared: list[Any]) -> tuple[Table, Columns]:
    """A long table with a row for each date of each series, and a column for each expert; and its columns of dates.

    The `shared` columns, such as the target, may be given on any row of a date, and must agree where they are.
    """
    if who is None or what is None:
        raise InputError("--expert-column and --forecast-column go together: give both.")
    if not all(isinstance(name, str | None) for name in shared):
        raise InputError("In a table with a row for each expert, the target and the predictions must be names.")
    expert, forecast = table.find([who, what])
    outcomes = [column for name in shared if name is not None for column in table.named(name)]
    roles = Roles(table, [*keys, expert], outcomes, [forecast], [])
    if roles.label is None:
        raise InputError(f"{table.source} needs a column of dates, to tell which forecasts belong to one round.")
    if (empty := np.isnan([column.values for column in (forecast, *outcomes)]).all(axis=0)).all():
        raise InputError(f"No row of {table.source} has a forecast.")
    clock, rows = roles.clock or [roles.label], np.flatnonzero(~(empty & np.isnan(parse(expert.cells, "."))))
    check_keys(table, [*clock, *keys, expert], rows)
    firsts, places = np.unique(rows[first_alike(*(key.texts(rows) for key in clock + keys))], return_inverse=True)
    names, experts = np.unique(rows[first_alike(expert.texts(rows))], return_inverse=True)
    check_unique(table, clock[0], rows, [places, experts], f"An expert has one forecast for each date. {SERIES}")
    check_size(table.source, len(firsts), len(names))
    columns = [Column(key.name, key.cells[firsts]) for key in clock + keys]
    for column in outcomes:
        values, merged = column.values[rows], np.full(len(firsts), np.nan)
        known = np.flatnonzero(~np.isnan(values))
        merged[places[known[::-1]]] = values[known[::-1]]
        for k in known[values[known] != merged[places[known]]]:
            problem = f"an earlier row with this date has {merged[places[k]]:.10g} instead. {SERIES}"
            raise table.error(rows[k], column, problem)
        columns.append(Column(column.name, pl.Series(merged)))
    grid = np.full((len(names), len(firsts)), np.nan)
    grid[experts, places] = forecast.values[rows]
    columns += map(Column, expert.texts(names), map(pl.Series, grid))
    return attrs.evolve(table, columns=columns, rows=table.rows[firsts]), columns[: len(clock)]
