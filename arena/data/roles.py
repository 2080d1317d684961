"""Which columns hold values, and which are dates, counters or text."""

import collections
import re

import numpy as np
import polars as pl

from ..errors import InputError
from .cells import TOTAL, has_digit, is_missing, shown
from .dataset import Floats
from .figures import parse, read_numbers
from .table import SERIES, Column, Table, first_alike

DATE = r"(.*[ _.])?(date|datetime|timestamp)|datum|fecha|ds"
_PARTS = ("quarter", "month|monat|mois", "week|woche", "day|weekday", "time|zeit|hour|period", "minute")
YEAR = "year|jahr|année|año"
_UNIT = "|".join([YEAR, *_PARTS, "yr|wk"])
_QUALIFIED = rf"((fiscal|financial|calendar|iso)[ _.]?)?({_UNIT})([ _.]?(of[ _.]?({_UNIT})|number|num|no|nr))?"
_CALENDAR = rf"(.*[ _.])?id|{_QUALIFIED}|fy|dow|doy"  # but not `last_year`, which is a forecast
_COUNTER = r"index|idx|row|round|step|obs|iteration|trial|epoch|number|no\.?|nr\.?|#|\.\.\.1"
_LETTER = "[tnik]"  # a counter's name, but as likely an expert's
_DATED = re.compile(r"(?<!\d)(1[6-9]|2[01])\d\d(?!\d)|\d\d?[-/. ]+(\d\d?|[^\W\d_]{3,})[-/. ]+\d\d")

Columns = list[Column]


class Roles:
    """Guesses the roles that the user didn't name, and reads the `experts` and the `outcomes` as numbers."""

    def __init__(self, table: Table, keys: Columns, outcomes: Columns, experts: Columns | None, clock: Columns) -> None:
        self.table, self.keys, self.outcomes = table, keys, outcomes
        named = collections.Counter(keys + outcomes + (experts or []))
        for column in (column for column in named if named[column] > 1):
            rule = "Series, targets and predictions need columns of their own, and such a column is no expert."
            raise InputError(f"Column {shown(column.name)} is named twice, and can't have both roles. {rule}")
        self.series = first_alike(*(key.texts() for key in keys)) if keys else np.zeros_like(table.rows)
        rest = [column for column in table.columns if column not in named]
        for column in rest:
            column.is_index |= self._is_index(column)
        # Only a table that was long comes with its clock, and all its other columns are experts.
        guessed = (column for column in rest if (column not in clock if clock else self._holds_values(column)))
        self.experts, self.are_guessed = (list(guessed), True) if experts is None else (experts, False)
        if not self.experts:
            raise table.refusal(f"There is no column of numbers to play in {table.source}.")
        read_numbers(table, self.experts + outcomes)
        self.unused = [column for column in rest if column.sample and (experts or column.is_index or column.is_text)]
        self.clock = clock or self._clock()
        self.label = self.clock[0] if self.clock else self._label()

    def _is_index(self, column: Column) -> bool:
        """Whether both its name and its cells say that it dates or counts the rows."""
        if _is_named(column, _CALENDAR):
            values = _figures(column.sample)
            return column.is_text or not (values % 1).any() or (_is_named(column, "year") and values.min() > 1000)
        if _is_named(column, _COUNTER, _LETTER):
            each = [_figures(column.texts(np.flatnonzero(self.series == k))) for k in np.unique(self.series)[:5]]
            first = each[0]  # it may also start again, in each of several series that the user didn't name
            restarts = len(set(first)) > 2 and (np.isin(np.diff(first), (0, 1)) | (first[1:] == first[0])).all()
            return column.is_text or (not (np.concatenate(each) % 1).any() and (restarts or all(map(_trend, each))))
        is_first = not column.name and column is self.table.columns[0]
        return is_first or _is_named(column, DATE, r"unnamed: \d+|__index_level_\d+__")

    def _holds_values(self, column: Column) -> bool:
        """A column that doesn't gets a note."""
        table = self.table
        name = f"column {shown(column.name)}" if column.name else f"unnamed column {table.columns.index(column) + 1}"
        if not column.sample:
            table.notes += [f"Left out {name}: it is empty."] if column.name else []
        elif column.is_index:
            table.notes.append(f"Left out {name}: it dates or numbers the rows.")
        elif column.is_text:
            table.notes.append(f"Left out {name}: it holds text, such as {shown(column.sample[0])}.")
        elif not column.name:
            row = (column.texts() == column.sample[0]).arg_true()[0]
            raise table.error(row, column, f"{name} holds numbers. Give it a name in the header, or delete it.")
        return bool(column.sample) and not column.is_index and not column.is_text

    def _clock(self) -> list[Column]:
        """The column that dates the rows, and then those that divide its dates, such as the hour. There may be none."""
        indexes = [DATE, YEAR, "t|round|step", *_PARTS]
        dates, years, rounds, *parts = ([c for c in self.unused if c.is_index and _is_named(c, n)] for n in indexes)
        texts = [c for c in self.unused if c.is_text and 2 * len([*filter(_DATED.search, c.sample)]) > len(c.sample)]
        stamps = [c for part in parts for c in part if c in texts or _figures(c.sample[:1]).sum() > 10_000]
        choices = dates + stamps or [column for column in texts if len(set(column.sample)) > 1] or years or rounds
        if choices[1:]:  # a forecast's own date takes more values than the date on which it was made
            choices = [max(choices, key=lambda column: (column.cells.n_unique(), _is_named(column, "date")))]
        finer = [column for part in parts for column in part if column not in stamps]
        days = [_figures(column.sample) for column in finer if _is_named(column, "day")]
        if parts[1] and any(each.max(initial=0) > 7 or (np.diff(each) >= 0).all() for each in days):
            finer = [c for c in finer if not _is_named(c, _PARTS[2], "weekday")]  # they cut across a month's days
        return choices and choices + finer

    def _label(self) -> Column | None:
        """The column that best names the rows of a table without a clock."""
        marks = [column for column in self.unused if column.is_text and all(map(has_digit, column.sample))]
        choices = (column for column in self.unused if column.is_index or column in marks)
        return max(choices, key=lambda c: (c in marks, c.is_index, c in marks or bool(c.name)), default=None)

    def check_labels(self, is_sorted: bool) -> None:
        """Refuses subtotals, and notes whatever hints that the rows aren't one series in order."""
        label, notes = self.label, self.table.notes
        if label and (row := label.texts().str.contains(TOTAL).index_of(True)) is not None:
            raise self.table.error(row, label, f"{shown(label.text(row))} marks totals among the data. Delete the row.")
        if label and is_sorted and 2 * sum(map(has_digit, label.sample)) > len(label.sample):
            self._check_foot(label)
        if label and label.is_text and not is_sorted:
            notes.append(f"Played the rows from the top, without reading column {shown(label.name)} as dates.")
        elif label and not is_sorted and _trend(_figures(label.sample)) < 0:
            notes.append(f"Column {shown(label.name)} runs backwards, but the rows are played from the top.")
        repeating = [shown(c.name) for c in self.unused if 2 <= len(set(c.sample)) <= len(c.sample) / 2]
        if repeating and not self.clock and not self.keys:
            notes.append(f"Played all the rows as one series, whatever column {repeating[0]} says. {SERIES}")

    def _check_foot(self, dates: Column) -> None:
        """Summaries go by more names than we can list, and none of them is a date."""
        outcomes, experts = ([~np.isnan(each.values) for each in part] for part in (self.outcomes, self.experts))
        for row in np.flatnonzero(np.all(outcomes, axis=0) & np.any(experts, axis=0))[-1:]:
            if not has_digit(word := dates.text(row)) and not is_missing(word):
                advice = "If the row sums up others, delete it. To play the rows as they stand, give --ignore-dates."
                raise self.table.error(row, dates, f"{shown(word)} is no date, yet the row has figures. {advice}")

    def note_doubts(self, y: Column | None) -> None:
        """On experts that may be something else, and on a last row that may be the total."""
        table, advice = self.table, "To leave it out, name the other columns as experts."
        for column in self.experts if self.are_guessed else []:
            if _might_be_index(column, y.values if y else np.zeros(0)):
                table.notes.append(f"Used column {shown(column.name)}, although it might be an index. {advice}")
            if y and np.array_equal(column.values, y.values, equal_nan=True):
                table.notes.append(f"Used column {shown(column.name)}, although it equals the target. {advice}")
        used = [column.values for column in self.experts + self.outcomes]
        with np.errstate(all="ignore"):
            is_sum = all(np.isclose(np.nansum(values[:-1]), values[-1], rtol=1e-4, atol=0) for values in used)
        if is_sum and len(table.rows) > 3 and any(values[-1] for values in used):
            table.notes.append(f"Used {table.unit} {table.rows[-1]}, although it is the total of the rows above it.")


def _might_be_index(column: Column, target: Floats) -> bool:
    """Whether it has an index's name, or counts up or down without following the target."""
    values = column.values[~np.isnan(column.values)]
    if _is_named(column, _CALENDAR, _COUNTER) or (_is_named(column, _LETTER) and _trend(values)):
        return True
    if len(values) < 3 or not (_trend(values) or _is_named(column, rf"(.*[ _.])?({_UNIT})([ _.].*)?")):
        return False
    is_apart = not (abs(target - (values.min() + values.max()) / 2) <= 1.5 * np.ptp(values)).any()
    return not (values % 1).any() and (is_apart or values.min() in (0, 1))


def _is_named(column: Column, *patterns: str) -> bool:
    return bool(re.fullmatch("|".join(patterns), column.name.casefold()))


def _figures(cells: list[str] | pl.Series) -> Floats:
    """With either decimal mark. Cells that are no numbers are left out."""
    point, comma = (parse(pl.Series(cells, dtype=pl.String), mark) for mark in ".,")
    return np.where(np.isfinite(point), point, comma)[np.isfinite(point) | np.isfinite(comma)]


def _trend(values: Floats) -> int:
    """1 if they only rise, -1 if they only fall, and otherwise 0."""
    return 1 if (values[1:] > values[:-1]).all() else -1 if (values[1:] < values[:-1]).all() else 0
