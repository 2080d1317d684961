"""A tournament's results, in every form."""

import collections
import contextlib
import functools
import glob
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..data import TABLE_SUFFIXES, write_table
from ..display import Displayed
from ..errors import InputError
from ..files import peek, replacing, spare_inputs
from ..specs.sources import is_file
from .growth import Growth, growth_rates
from .rankings import VERDICTS, at_longest_horizon, figures, ranking
from .store import FILE
from .summaries import Stored

CSV_COLUMNS = ("game", "learner", "adversary", "rounds", "seed", "loss", "regret", "tightness", "verdict", "error")

Rows = list[dict[str, Any]]


class Tournament(Displayed):
    """A tournament's results. Iterating gives a dict for each game, so `pandas.DataFrame(results)` loads them.

    `pairs`, `learners`, `adversaries`, `growth` and `skipped` are lists of dicts too.
    """

    _view = "tournaments:page_view"

    def __init__(self, path: Path, played: int = 0) -> None:
        self._stored = Stored(path)
        self.name: str = self._stored.name
        self.played = played  # by the call that gave this; the other games were stored already

    def __iter__(self) -> Iterator[dict[str, object]]:
        yield from self._stored.records()  # a generator keeps this object, and so a temporary folder, alive

    def __len__(self) -> int:
        return sum(pair.games for pair in self._stored.pairs)

    @property
    def missing(self) -> int:
        """The games that are yet to be played, if the run was stopped or is still going."""
        return len(self._stored.pairs) * int(self._stored.seed_count) - len(self)

    @property
    def verdicts(self) -> collections.Counter[str | None]:
        """How many games have each verdict. None counts those in which a player failed."""
        return sum((pair.verdicts for pair in self._stored.pairs), collections.Counter())

    @property
    def pairs(self) -> Rows:
        return [pair.names | figures([pair]) for pair in self._stored.pairs]

    @property
    def learners(self) -> Rows:
        return [row for pairs in at_longest_horizon(self._stored.pairs) for row in ranking(pairs, "learner")]

    @property
    def adversaries(self) -> Rows:
        return [row for pairs in at_longest_horizon(self._stored.pairs) for row in ranking(pairs, "adversary")]

    @property
    def growth(self) -> Rows:
        return [each.to_json() for each in self._growth]

    @property
    def skipped(self) -> Rows:
        return [pair.names | {"reason": pair.skipped} for pair in self._stored.skipped]

    @functools.cached_property
    def _growth(self) -> list[Growth]:
        return growth_rates(self._stored)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the report (.html), or the games as a table (.csv, .xlsx, .parquet) or as JSON lines (.jsonl)."""
        spare_inputs(path, self._inputs)
        suffix = Path(path).suffix.lower()
        if suffix == ".html":
            self.save_report(path)
        elif suffix in TABLE_SUFFIXES:
            self._save_table(path)
        elif suffix == ".jsonl":
            with replacing(path) as draft, draft.open("w", encoding="utf-8") as file:
                file.writelines(json.dumps(record) + "\n" for record in self)
        else:
            raise InputError(f"can't save to {path}: its name must end in .html, .csv, .xlsx, .parquet or .jsonl")

    def _save_table(self, path: str | os.PathLike[str]) -> None:
        names = list(dict.fromkeys(name for pair in self._stored.pairs for name in pair.measures))

        def row(record: Any) -> list[object]:
            return [*map(record.get, CSV_COLUMNS), *map(record.get("measures", {}).get, names)]

        header = [*CSV_COLUMNS, *(f"measure {name}" if name in CSV_COLUMNS else name for name in names)]
        write_table(path, header, map(row, self))

    def _headline(self) -> str:
        verdicts = self.verdicts
        counts = [f"{each or 'failed'}: {verdicts[each]:,}" for each in VERDICTS if verdicts[each]]
        if self.missing:
            counts.append(f"not yet played: {self.missing:,}")
        games = "1 game" if len(self) == 1 else f"{len(self):,} games"
        return f"{self.name}, {games} ({', '.join(counts)})" if counts else f"{self.name}, {games}"

    def __repr__(self) -> str:
        return f"<Tournament {self._headline()}>"

    def __str__(self) -> str:
        return self._as_text("tournaments:tournament_view")


def report(folder: str | os.PathLike[str]) -> Tournament:
    """Opens the results that a tournament left in a folder, or their file. Nothing is played, and no plugin is run."""
    return Tournament(results_file(folder))


def report_in(folder: Path) -> Path:
    """The report's usual place. The user didn't name that file, so only a page of ours may be replaced."""
    page = folder / "report.html"
    with contextlib.suppress(OSError):
        if is_file(page) and "· Regret Arena</title>".encode() not in peek(page):
            raise InputError(f"The report would replace {page}, which Regret Arena didn't write: move that file.")
    return page


def results_file(folder: str | os.PathLike[str]) -> Path:
    """Without `--out`, a tournament's folder is results/NAME, which is easily mistaken for results."""
    path = Path(folder) if is_file(Path(folder)) else Path(folder, FILE)
    if not is_file(path) and (inside := sorted(glob.glob(f"*/{FILE}", root_dir=folder))):  # noqa: PTH207 (never raises)
        choices = ", ".join(str(Path(folder, each).parent) for each in inside[:10])
        raise InputError(f"there is no {path}. Name one of the tournaments in that folder: {choices}")
    return path
