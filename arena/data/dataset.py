"""A table as the rounds of a game."""

from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Rows = NDArray[np.intp]
Mask = NDArray[np.bool_]


@attrs.frozen(eq=False, kw_only=True)
class Dataset:
    """The rows of one series, in the order of play. Those that are `scored` are the rounds of a game."""

    source: str
    names: tuple[str, ...]
    x: Floats = attrs.field(repr=False)  # rows by columns; NaN is an expert asleep
    y: Floats | None = attrs.field(default=None, repr=False)
    scored: Mask = attrs.field(repr=False)
    target_name: str | None = None
    predictions: Floats | None = attrs.field(default=None, repr=False)  # another system's, for each round
    predictions_name: str | None = None
    series: dict[str, str] = attrs.Factory(dict)  # the cells that tell it from the table's other series, by column
    _labels: Any = attrs.field(default=None, repr=False)  # left as Polars has them, since few are ever shown
    label_name: str | None = None
    notes: tuple[str, ...] = ()  # for the user, on whatever was left out of the table or is in doubt
    positions: Rows = attrs.field(repr=False)  # in the series, from 0, counting the rows without forecasts too
    unit: str = attrs.field(repr=False)
    rows: Rows = attrs.field(repr=False)  # the numbers by which the user knows them, counted in `unit`s

    @property
    def labels(self) -> tuple[str, ...] | None:
        """Each row's date or index."""
        return None if self._labels is None else tuple(self._labels)

    @property
    def values(self) -> Floats:
        return self.x if self.scored.all() else self.x.compress(self.scored, axis=0)

    @property
    def target(self) -> Floats | None:
        return None if self.y is None else self.y[self.scored]

    @property
    def future(self) -> Floats:
        """The rows that have forecasts but can't be scored."""
        return self.x[~self.scored]

    def place(self, row: int) -> str:
        """Where the user finds `x[row]`, such as "line 14"."""
        return f"{self.unit} {self.rows[row]}"

    def label(self, row: int) -> str:
        return self.place(row) if self._labels is None else str(self._labels[int(row)])
