"""A text file as a table: which separator it has, and its cells as Polars splits them."""

import re

import numpy as np
import polars as pl

from ..errors import InputError
from .cells import is_number
from .dataset import Mask, Rows
from .sheet import HEAD_ROWS, Sheet
from .table import Table, check_size
from .writing import GUARDED


def table_in(text: str, source: str, decimal: str | None) -> Table:
    text = re.sub("\r\n?", "\n", text) if "\r" in text else text
    if declared := re.match(r'"?sep=([ !#-~\t])"?[,;\t ]*$', text, re.IGNORECASE | re.MULTILINE):
        return _split(text[declared.end() :], source, declared[1]).table(declared[1])
    head = text[:100_000].lstrip().split("\n")[:HEAD_ROWS]

    def merit(separator: str) -> tuple[int, int]:
        """How much of the text it leaves as numbers. General sniffers trip on titles and decimal commas."""
        padding = ' "' if separator == " " else ' "\t\xa0'
        rows = [re.findall(f'(?:"[^"]*"|[^{separator}])+', line) for line in head if separator in line.strip(" ")]
        cells = (cell.strip(padding) for row in rows for cell in row)
        figures = sum(len(cell.rstrip(",")) for cell in cells if is_number(cell))
        return figures, separator != " " and len(rows)

    is_one_column = decimal == "," and not any("," in line and not is_number(line.strip()) for line in head)
    separator = max("\t;|" if is_one_column else "\t;|, ", key=merit)
    return _split(text, source, separator).table(separator)


def _split(text: str, source: str, separator: str) -> Sheet:
    if separator == " ":
        text = re.sub(r"(?m)^ +| +$|(?<= ) +", "", text)
    content = _requoted(text if text.endswith("\n") else text + "\n", separator).encode()
    widths, lines, quoted = _shapes(content, separator, source)
    header = separator.join(f'"{k}"' for k in range(widths.max()))  # which tells Polars how long the longest row is
    frame = pl.read_csv(f"{header}\n".encode() + content, separator=separator, infer_schema=False).fill_null("")
    for k in np.flatnonzero(np.diff(lines) > 1).tolist():
        swallowed = (line for cell in frame.row(k) for line in cell.split("\n")[1:] if separator in line)
        if any(is_number(cell.strip()) for line in swallowed for cell in line.split(separator)):
            raise InputError(f"{source}, line {lines[k]}: a quotation mark opens and isn't closed on that line.")
    cells = pl.all().str.replace_all(GUARDED, "$1$2") if "'" in text else pl.all()
    return Sheet(source, frame.select(cells.str.strip_chars()).rechunk().get_columns(), lines[:-1], widths, quoted)


def _shapes(content: bytes, separator: str, source: str) -> tuple[Rows, Rows, Mask]:
    """What Polars doesn't tell: each row's number of cells, its line (then the next), and if it is all in quotes."""
    marks = np.frombuffer(content.translate(None, bytes(set(range(256)) - set(f'"\n{separator}'.encode()))), np.uint8)
    quotes, breaks = marks == ord('"'), marks == ord("\n")
    check_size(source, int(np.count_nonzero(~quotes)) // 2, 1)  # before the work, so only roughly
    outside = ~(np.logical_xor.accumulate(quotes) | quotes) if quotes.any() else ~quotes
    ends = np.flatnonzero(breaks & outside)
    starts = np.append(0, ends + 1)
    widths = np.diff(np.flatnonzero(breaks[outside]), prepend=-1)
    check_size(source, len(widths), widths.max())
    return widths, np.append(1, np.flatnonzero(outside[breaks]) + 2), quotes[starts[:-1]] & quotes[ends - 1]


def _requoted(text: str, separator: str) -> str:
    """Polars insists on RFC 4180, so the padding round quotes goes, and a cell with a stray quote is quoted."""
    end, inside = re.escape(separator) + r"\n", '(?:[^"]++|"")*+'
    proper = f'(?:(?:"{inside}"|[^"{end}]*+)[{end}])*+'

    def mended(match: re.Match[str]) -> str:
        cell = match[2] or (match[3] or "").replace('"', '""')
        return f'{match[1]}"{cell}"' if cell else match[1]

    return re.sub(f'({proper}) *(?:"({inside})" *(?=[{end}])|([^{end}]*))', mended, text) if '"' in text else text
