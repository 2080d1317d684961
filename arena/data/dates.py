"""The order in which the rows happened."""

import re
from collections.abc import Iterator

import numpy as np
import polars as pl

from .cells import shown
from .dataset import Rows
from .roles import DATE, YEAR
from .series import check_unique
from .table import SERIES, Column, Table

_AS_THEY_STAND = "To play the rows as they stand, give --ignore-dates."
_LONG = "If each row is one expert's forecast, give --expert-column and --forecast-column."
_REPEATED = f"{SERIES} {_LONG} If several rounds share a date, give --repeated-dates. {_AS_THEY_STAND}"
_USUAL_DAYS = ("%Y-%m-%d", "%d.%m.%Y", "%m.%d.%Y", "%d/%m/%Y", "%m/%d/%Y")
_USUAL = [day + time for day in _USUAL_DAYS for time in ("", " %H:%M", " %H:%M:%S", "T%H:%M:%S", "T%H:%M:%S%:z")]
_DAYS = (
    *("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y", "%y %m %d", "%Y%m%d", "%d%m%Y", "%m%d%Y", "%d%m%y"),
    *("%m%d%y", "%d %b %Y", "%b %d %Y", "%Y %b %d", "%d %b %y", "%b %d %y", "%y %b %d"),
    # Quarters and weeks are read as months and days, which keeps their order.
    *("%Y %m", "%m %Y", "%b %Y", "%Y %b", "%Y m %m", "%Y q %m", "q %m %Y", "%Y w %j"),
)
_ZONE = r"((?::|t\d{2,4})\d\d(?:[.,]\d+)? ?(?:[ap]m)?) ?(?:utc|gmt)?([+-](?:0?\d|1[0-4]))(?::?(00|30|45))?$"
_FILLER = r"\b(mon|tue|wed|thu|fri|sat|sun|st|nd|rd|th|t|z|utc|gmt)\b"
_DAY = r"\d{6,8}|\w+ \w+(?: \w+)?"
_TIME = r"([01]?\d|2[0-4])(?: ?([0-5]\d)(?: ?(\d\d)(?: (\d{1,9}))?)?)?(?: ([ap])m)?"
_CENTURY = 36525 * 86_400  # seconds


def _in_format(cells: pl.Series, form: str) -> Iterator[pl.Series]:
    """The cells in seconds, if the format fits them all. Lenient parsers would swap day and month at will."""
    for part in (cells.head(1), cells):
        moments = part.str.to_datetime(form, strict=False, cache="%H" not in form)
        if moments.has_nulls() or (moments.dt.year() < 1000).any():
            return
    seconds = moments.dt.epoch("s")
    if "%y" not in form:
        yield seconds
        return
    # The century starts after the longest gap. If that is short, the file's ends may start it too.
    known = seconds.unique().sort().to_numpy()
    gaps = np.diff(known, prepend=known[-1] - _CENTURY)
    for start in (known[gaps.argmax()], *([seconds[0], seconds[-1]] if gaps.max() < 0.68 * _CENTURY else [])):
        yield (seconds - start) % _CENTURY


def _in_any_spelling(cells: pl.Series) -> Iterator[pl.Series]:
    """Numbers in the order of the cells, for each way to read them. It drops all but their words and figures."""
    if cells.str.contains(r"^(-?[0-9]+|[0-9]{4,}\.[0-9]+)$").all():
        counts = cells.cast(pl.Int64, strict=False)
        yield cells.cast(pl.Float64, strict=False) if counts.has_nulls() else counts
    text = cells.str.to_lowercase().str.replace(r"(:\d\d) [-–] .*", "$1")  # a span of time counts from its start
    _, zone, zone_minute = text.str.extract_groups(_ZONE).struct.unnest()
    words = text.str.replace(_ZONE, "$1").str.replace_all(r"(\p{L}{1,3})\p{L}*", " $1 ").str.replace_all(_FILLER, "")
    words = words.str.extract_all(r"\d+|\p{L}+|\+").list.join(" ")
    day, *clock, fraction, half = words.str.extract_groups(f"^({_DAY})(?: {_TIME})?$").struct.unnest()
    figures = (*clock, fraction.str.pad_end(9, "0"), zone, zone.str.head(1) + zone_minute)
    hour, minute, second, nanosecond, zone, zone_minute = (f.cast(pl.Int64, strict=False).fill_null(0) for f in figures)
    hour = (hour % 12 + 12 * (half == "p").cast(pl.Int64)).zip_with(half.is_not_null(), hour)
    time = 3600 * (hour - zone) + 60 * (minute - zone_minute) + second
    for form in _DAYS:
        for days in _in_format(day, form) if "%d" in form or "%j" in form else _in_format(day + " 1", f"{form} %d"):
            yield (days + time).rank("dense").cast(pl.Int64) * 10**9 + nanosecond


def _rankings(cells: pl.Series) -> list[Rows]:
    """Each row's rank in time, for each way to read the cells that gives another order."""
    readings = [each for form in _USUAL for each in _in_format(cells, form)] or _in_any_spelling(cells)
    rankings = (each.rank("dense").to_numpy().astype(np.intp) - 1 for each in readings)
    return list({ranks.tobytes(): ranks for ranks in rankings}.values())


def _part_rankings(cells: pl.Series) -> list[Rows]:
    """A part of a date is a count, a month or a time of day. A time such as 1:00 PM could pass for a month."""
    prefixes = [] if cells.str.contains(r"(?i):|\d ?[ap]\.?m").any() else ["", "2000 "]
    return next(filter(None, (_rankings(prefix + cells) for prefix in [*prefixes, "2000 1 1 "])), [])


def _lack_a_year(cells: pl.Series) -> bool:
    """Whether they are days such as 1225 and 0107, which would pass for counts."""
    if not cells.str.contains(r"^\d{3,4}$").all() or cells.str.contains(r"^(1[6-9]|2[01])\d\d$").all():
        return False
    return any(list(_in_format(cells.str.zfill(4) + "2000", form)) for form in ("%m%d%Y", "%d%m%Y"))


def date_order(table: Table, clock: list[Column], rows: Rows, series: Rows, may_repeat: bool) -> Rows:
    """The `rows`, which are grouped by `series`, in date order within each series.

    `clock` is the column of dates, and then any that divide a date further, such as the hour.
    """
    dates, name, within = clock[0], shown(clock[0].name or "index"), series[1:] == series[:-1]
    texts, *cells = (column.texts(rows) for column in clock)
    is_short_year = re.fullmatch(YEAR, dates.name.casefold()) and texts.str.contains(r"^\d\d?$").all()
    readings = _rankings("1 jan " + texts.str.zfill(2) if is_short_year else texts)
    if re.fullmatch(DATE, dates.name.casefold()) and _lack_a_year(texts):
        readings = []
    if not may_repeat and not (readings and (np.diff(readings[0])[within] > 0).all()):
        check_unique(table, dates, rows, [series, readings[0] if readings else texts, *cells], _REPEATED)
    if not readings:
        note = f"Played the rows from the top, since not all of column {name} reads as dates with a year."
        table.notes.append(f"{note} To have them put in order, write every date as in 2024-03-31.")
        return rows
    for sign, way in ((1, "oldest"), (-1, "newest")):
        if fitting := [ranks for ranks in readings if (sign * np.diff(ranks)[within] >= 0).all()]:
            if len(fitting) < len(readings):
                table.notes.append(f"The dates in column {name} are ambiguous. Took the rows to run {way} first.")
            readings = fitting[:1]
            break
    parts, step = [rankings[0] for rankings in map(_part_rankings, cells) if rankings], np.diff(readings[0])
    if parts and (step[within] >= 0).all() and parts[0].max() > 2:
        falls = np.diff(parts[0])[within & (step == 0)]
        if set(falls[falls < 0]) == {-parts[0].max()}:  # only from last to first, as the month in a fiscal year
            return rows
    order, *others = (np.lexsort([*parts[::-1], ranks, series]) for ranks in readings)
    if (moved := rows[order] != rows).any():
        tied = within & (np.diff(np.array([readings[0], *parts])[:, order]) == 0).all(axis=0)
        if (tied.any() and (len(parts) < len(cells) or not may_repeat)) or any((order != o).any() for o in others):
            problem, row = "the rows are out of order, and their dates are ambiguous", rows[moved][0]
            advice = f"Write {shown(dates.text(row))} and the others as in 2024-03-31. {_AS_THEY_STAND}"
            raise table.error(row, dates, f"{problem}, so they can't be sorted. {advice}")
        table.notes.append(f"The rows are not in date order: played them in the order of column {name}.")
    return rows[order]
