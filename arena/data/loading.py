"""From a file or a data frame to the rounds of each series in it."""

import collections
import itertools
import os
from collections.abc import Iterable, Mapping
from typing import Any

import attrs
import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError
from .cells import shown
from .dataset import Dataset, Mask, Rows
from .dates import date_order
from .memory import check_indexes, column_of, table_of
from .reading import read_table
from .roles import Roles
from .series import check_keys, widened
from .table import Column, Table, listed


def load(source: Any, **options: Any) -> Dataset:
    """Reads a table that holds one series, as `load_series` does."""
    return load_series(source, **options)[0]


def load_series(
    source: Any,
    *,
    target: str | ArrayLike | None = None,
    experts: Iterable[str] | str | None = None,
    predictions: str | ArrayLike | None = None,
    needs_target: bool = True,
    decimal: str | None = None,
    series: Iterable[str] | str | None = None,
    expert_column: str | None = None,
    forecast_column: str | None = None,
    ignore_dates: bool = False,
    repeated_dates: bool = False,
) -> list[Dataset]:
    """Reads a file, a data frame, a dict of columns or a 2-D array. The options are those of `arena.replay`."""
    if decimal not in (None, ".", ","):
        raise InputError(f"The decimal mark must be '.' or ',', not {decimal!r}.")
    check_indexes([*(source.values() if isinstance(source, Mapping) else [source]), target, predictions])
    table = read_table(os.fspath(source), decimal) if isinstance(source, str | os.PathLike) else table_of(source)
    table.decimal, needs_target = decimal, needs_target and target is None
    dates: list[Column] = []
    if expert_column is not None or forecast_column is not None:
        shared = [predictions, "y", "target"] if needs_target else [predictions, target]
        table, dates = widened(table, table.find(series), expert_column, forecast_column, shared)
    keys, logged = table.find(series), _given(table, predictions, "predictions")
    y = _default_target(table, logged) if needs_target else _given(table, target, "target")
    roles = Roles(table, keys, [*filter(None, [y, logged])], None if experts is None else table.find(experts), dates)
    roles.note_doubts(y)
    roles.check_labels(is_sorted=bool(roles.clock) and not ignore_dates)

    x = np.array([column.values for column in roles.experts])  # by column, which is quicker to search for gaps
    awake = np.asarray(~np.isnan(x).all(axis=0))
    rows = _rounds(table, awake, roles.label)
    check_keys(table, keys, np.flatnonzero(awake))
    rows = rows[np.argsort(roles.series[rows], kind="stable")]
    if roles.clock and not ignore_dates:
        rows = date_order(table, roles.clock, rows, roles.series[rows], repeated_dates)
    names, found = _distinct_names(table, roles.experts), []
    for own in np.split(rows, np.flatnonzero(np.diff(roles.series[rows])) + 1):
        played, key = own[awake[own]], {column.name: column.text(own[0]) for column in keys}
        scored, forecasts = _scored(table, played, y, logged), x.take(played, axis=1)
        if not scored.any():
            table.notes.append(f"Skipped the series {shown(', '.join(key.values()))}: no row of it can be scored.")
            continue
        present: Any = ~np.isnan(forecasts).all(axis=1) | (not keys)
        data = Dataset(
            source=table.source,
            names=tuple(itertools.compress(names, present)),
            x=np.ascontiguousarray(forecasts[present].T),
            y=y.values[played] if y else None,
            scored=scored,
            target_name=y.name if y else None,
            predictions=logged.values[played[scored]] if logged else None,
            predictions_name=logged.name if logged else None,
            series=key,
            labels=roles.label.texts(played) if roles.label else None,
            label_name=(roles.label.name or "index") if roles.label else None,
            positions=np.flatnonzero(awake[own]),
            unit=table.unit,
            rows=table.rows[played],
        )
        found.append(data)
    if not found:
        needed = " together with ".join(shown(column.name) for column in roles.outcomes)
        raise InputError(f"{table.source}, column {needed} has no value in any row with forecasts.")
    return [attrs.evolve(data, notes=tuple(dict.fromkeys(table.notes))) for data in found]


def _given(table: Table, choice: str | ArrayLike | None, role: str) -> Column | None:
    if isinstance(choice, str | int | None):
        return None if choice is None else table.find(str(choice))[0]
    if table.unit == "line":
        raise InputError(f"For a file, the {role} must be the name of a column.")
    return column_of(role, choice, len(table.rows))


def _default_target(table: Table, logged: Column | None) -> Column:
    found = [column for column in table.named("y") + table.named("target") if column is not logged]
    if len(found) == 1:
        return found[0]
    question = f"Which column of {table.source} is the target? Name it with --target (target= in Python)."
    names = [shown(column.name) for column in table.columns if column.name]
    raise table.refusal(f"{question} It has the {listed('column', names, 50)}.")


def _rounds(table: Table, awake: Mask, label: Column | None) -> Rows:
    """The rows that take up a round. One with no forecasts does, unless its label is of another form, as a heading."""
    if not awake.any():
        raise table.refusal(f"No row of {table.source} has a forecast.")
    if not awake.all():
        table.notes.append(f"Skipped {listed(table.unit, table.rows[~awake])}, with no forecasts.")
    if awake.all() or label is None:
        return np.arange(len(awake))
    forms = label.texts().str.replace_all(r"[^\W\d]+", "a").str.replace_all(r"\d+", "0")
    return np.flatnonzero(awake | np.asarray(forms.is_in(forms.filter(awake).implode()) & (forms != "")))


def _scored(table: Table, rows: Rows, y: Column | None, logged: Column | None) -> Mask:
    """Which of a series' rows have a target, and a logged prediction if there is a log. A log may only end early."""
    known = ~np.isnan(y.values[rows]) if y else np.ones(len(rows), bool)
    if logged and (unlogged := known & np.isnan(logged.values[rows])).any():
        known &= ~unlogged
        if known[unlogged.argmax() :].any():
            problem = "the value is missing, and only the last rows may lack it. Fill it in, or delete the row."
            raise table.error(rows[unlogged][0], logged, problem)
        unscored = listed(table.unit, table.rows[rows[unlogged]])
        table.notes.append(f"Left {unscored} unscored: there is a target but no logged prediction.")
    return known


def _distinct_names(table: Table, columns: list[Column]) -> list[str]:
    names, originals, copies = [], {column.name for column in columns}, collections.Counter[str]()
    for column in columns:
        name = column.name
        copies[name] += 1
        while copies[column.name] > 1 and (name := f"{column.name} ({copies[column.name]})") in originals:
            copies[column.name] += 1
        if name != column.name:
            table.notes.append(f"Another column is also named {shown(column.name)}: it is called {shown(name)} here.")
        names.append(name)
    return names
