"""Lets a result show itself. `arena.reports` does the work; it lies above the results, so it is loaded on demand."""

import os
import pkgutil
from collections.abc import Iterator
from typing import Any, ClassVar, Self

from .files import inputs, spare_inputs


def _report(function: str, *arguments: object) -> Any:
    return pkgutil.resolve_name(f"arena.reports.{function}")(*arguments)


class Displayed:
    """A result that shows as tables and charts in a notebook, and can be saved as a page."""

    _view: ClassVar[str]  # module:function in arena.reports, which yields the parts of its report
    _inputs: set[str]  # the files that its run read, which saving it must not replace

    def __new__(cls, *arguments: object, **options: object) -> Self:
        result = super().__new__(cls)
        vars(result)["_inputs"] = inputs()
        return result

    def _parts(self) -> Iterator[Any]:
        yield from _report(self._view, self)

    def save_report(self, path: str | os.PathLike[str]) -> None:
        """Writes the report as one HTML file, which needs no script and no network."""
        spare_inputs(path, self._inputs)
        _report("page:save_page", path, self._parts())

    def _repr_html_(self) -> str:
        return str(_report("page:fragment", self._parts()))

    def _as_text(self, view: str) -> str:
        return str(_report("terminal:as_text", _report(view, self)))
