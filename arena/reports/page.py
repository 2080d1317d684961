"""A view's parts as HTML, with no script and nothing to fetch."""

import functools
import itertools
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

import jinja2
from rich.table import Table
from rich.text import Text

from ..errors import InputError, printable
from ..files import replacing
from . import charts
from .terminal import Bar, ViewPart, text

MOST_ROWS = 600  # in a table


def save_page(path: str | os.PathLike[str], parts: Iterable[ViewPart]) -> None:
    if Path(path).suffix.lower() != ".html":
        raise InputError(f"can't write the report to {path}: its name must end in .html")
    with replacing(path) as draft:
        draft.write_text(_render("page.html", parts), encoding="utf-8", errors="replace")


def fragment(parts: Iterable[ViewPart]) -> str:
    """For a notebook. Its styles reach nothing outside it."""
    return _render("report.html", parts)


def _render(template: str, parts: Iterable[ViewPart]) -> str:
    parts = list(_flattened(parts))
    runs = [(kind, list(run)) for kind, run in itertools.groupby(parts, _kind)]
    title = next((part.plain.partition("\n")[0] for part in parts if isinstance(part, Text)), "")
    return _templates().get_template(template).render(runs=runs, title=title)


def _flattened(parts: Iterable[ViewPart]) -> Iterator[ViewPart]:
    for part in parts:
        if isinstance(part, Iterator):
            yield from _flattened(part)
        else:
            yield text(part) if isinstance(part, str) else part


def _kind(part: ViewPart) -> str:
    return "chart" if isinstance(part, charts.Chart) else "table" if isinstance(part, Table) else "text"


def _pieces(styled: Text) -> Iterator[tuple[str, str]]:
    """Each stretch of the text, with its styles, whose words are the style sheet's classes."""
    cuts = sorted({0, len(styled), *(end for span in styled.spans for end in (span.start, span.end))})
    for start, end in itertools.pairwise(cuts):
        styles = [styled.style, *(span.style for span in styled.spans if span.start <= start < span.end)]
        yield styled.plain[start:end], " ".join(map(str, styles)).strip()


@functools.cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("arena.reports"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "pieces": _pieces,
        "printable": printable,
        "lines": lambda styled: styled.split("\n"),
        "rows": lambda table: list(itertools.islice(zip(*(c.cells for c in table.columns), strict=True), MOST_ROWS)),
    }
    environment.tests["bar"] = lambda cell: isinstance(cell, Bar)
    environment.globals["charts"] = charts
    return environment
