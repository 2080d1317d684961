"""Reading text, and writing files whole or not at all."""

import contextlib
import csv
import functools
import math
import numbers
import os
import re
import secrets
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from arena.data.cells import is_number
from arena.errors import InputError

MAX_BYTES = 500_000_000
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]

# A spreadsheet that expects semicolons or tabs starts a new cell at each of them.
_CELL_START = r"(^|[;\t\r\n])"
_BEFORE_FORMULA = r"""(?=['" ]{0,255}[=+\-@\t\r])"""
_UNGUARDED = re.compile(_CELL_START + _BEFORE_FORMULA)
_GUARDED = re.compile(_CELL_START + "'" + _BEFORE_FORMULA)


def read_text(path: str | os.PathLike[str]) -> str:
    """The text of a file in UTF-8, UTF-16 or Windows-1252."""
    from charset_normalizer import from_bytes

    try:
        with Path(path).open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    if len(content) > MAX_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_BYTES // 10**6} MB.")
    # Tables of figures look like noise to the detector, so we rank the encodings that fit, and ignore its scores.
    matches = from_bytes(content, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False)
    match = min(matches, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
    if match is None or "\0" in str(match):
        raise InputError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252. If it is a workbook, save it as .xlsx.")
    return str(match)


@contextlib.contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yields an empty file beside `path`, with the same suffix, which takes its place if the block succeeds."""
    final = Path(os.path.realpath(path))
    draft = final.parent / f".draft-{secrets.token_hex(6)}{Path(path).suffix}"
    try:
        if not final.parent.is_dir():
            raise InputError(f"Cannot write {path}: there is no folder {Path(path).parent}.")
        if final.exists() and not final.is_file():
            raise InputError(f"Cannot write {path}: it is {'a folder' if final.is_dir() else 'not an ordinary file'}.")
        draft.touch(exist_ok=False)
        yield draft
        if final.exists():
            draft.chmod(final.stat().st_mode)
        draft.replace(final)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


def write_csv(path: str | os.PathLike[str], header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """Writes UTF-8 CSV in which numbers are exact, None and NaN are empty, and no text can run as a formula."""
    # Quotes are all that tells a header of numbers from a row of data.
    quoted = any(is_number(str(name)) for name in header)
    with replacing(path) as draft, draft.open("w", encoding="utf-8", errors="replace", newline="") as file:
        csv.writer(file, quoting=csv.QUOTE_ALL if quoted else csv.QUOTE_MINIMAL).writerow(map(_cell, header))
        csv.writer(file).writerows(map(_cell, row) for row in rows)


def unguarded(cell: str) -> str:
    """The text that `write_csv` was given for this cell."""
    return _GUARDED.sub(r"\1", cell) if "'" in cell else cell


def _cell(value: object) -> str:
    if type(value) is float and math.isfinite(value):  # nearly every cell, and the checks below are slow
        return repr(value)
    if type(value) is str:
        return _guarded(value)
    if isinstance(value, numbers.Integral):
        return str(int(value))
    if isinstance(value, numbers.Real) and not math.isinf(value):
        return "" if math.isnan(value) else repr(float(value))
    return "" if value is None else _guarded(str(value))


@functools.lru_cache(maxsize=4096)  # dates and names repeat
def _guarded(text: str) -> str:
    return _UNGUARDED.sub(r"\1'", text)
