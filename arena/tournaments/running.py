"""Plays what a scenario asks for and the store lacks."""

import collections
import contextlib
import os
import shutil
import tempfile
import weakref
from collections.abc import Sequence
from pathlib import Path

import attrs

from ..auditor import FALSE_ALARM
from ..errors import InputError
from ..runs import Progress
from ..workers import Failure, Pool, Reply, Task, open_pool
from ..workers.cluster import Scheduler
from .games import Row, play
from .plan import Pair, pairs_of
from .rankings import grouped
from .results import Tournament, report_in
from .scenario import Scenario, Source, as_timeout, read_scenario
from .staleness import set_aside_stale_games
from .store import FILE, Store, writing

MAX_BATCH = 1000  # games in a task
UNLOADABLE = -1  # the revision of a pair whose player fails on import, so that its stored games outlast the fault


def tournament(
    scenario: Source,
    *,
    out: str | os.PathLike[str] | None = None,
    workers: int | None = None,
    scheduler: Scheduler = None,
    timeout: float | None = None,
    false_alarm: float = FALSE_ALARM,
    retry: bool = False,
    progress: Progress | None = None,
) -> Tournament:
    """Plays every learner of a scenario against every adversary. The scenario is a path, a shipped name or a dict.

    The folder `out` gets the results and report.html, and a later call plays only what it lacks. Without it, the
    results last as long as the object. `scheduler` is a Dask scheduler's address, or a client. `timeout` is in seconds
    for each game. With `retry`, games that failed are played again.
    """
    plan = read_scenario(scenario)
    if timeout is not None:
        plan = attrs.evolve(plan, timeout=as_timeout(timeout))
    pairs = pairs_of(plan, false_alarm)
    entries = {entry for pair in pairs for entry in pair.entries}
    stamps = {path: _stamp(path) for entry in entries for path in entry.files}
    folder = Path(tempfile.mkdtemp(prefix="arena-") if out is None else out)
    page = report_in(folder)
    with contextlib.ExitStack() as clean_up:
        if out is None:
            clean_up.callback(shutil.rmtree, folder, ignore_errors=True)
        with open_pool(workers, scheduler, plan.folder, entries) as pool, writing(folder) as store:
            queue = _Queue(pool, store, stamps, is_local=scheduler is None)
            queue.fill(plan, pairs, false_alarm, retry)
            played = queue.play(progress or (lambda done, total: None))
        results = Tournament(folder / FILE, played)
        weakref.finalize(results, clean_up.pop_all().close)
    if out is not None:
        results.save(page)
    return results


def _stamp(path: Path) -> tuple[int, int] | None:
    with contextlib.suppress(OSError):
        return path.stat().st_mtime_ns, path.stat().st_size
    return None


def _try_loading(scenario: Scenario, pool: Pool, timeout: float) -> dict[str, Failure]:
    """Loads each player once, so that a wrong spec stops the run at its start, and a broken file costs little."""
    players = [*scenario.learners, *scenario.adversaries]
    replies = pool.run(Task(None, (entry,), (), timeout) for entry in sorted(players, key=lambda e: not e.is_plugin))
    broken = {reply.task.entries[0].who: reply.failure for reply in replies if reply.failure}
    if mistakes := [broken[each.who].error for each in players if each.who in broken and broken[each.who].is_mistake]:
        raise InputError("\n".join(mistakes[:10]))
    return broken


def _unloaded(failure: Failure, seeds: Sequence[int]) -> list[Row]:
    """Every run tries these again, since a missing package may have been installed."""
    return [
        Row(seed, error=failure.error, traceback=failure.traceback, timeout=0.0, blamed=failure.role) for seed in seeds
    ]


@attrs.define
class _Queue:
    """The games that are yet to be played."""

    pool: Pool
    store: Store
    stamps: dict[Path, tuple[int, int] | None]  # of the entries' files, at the start
    is_local: bool
    batches: collections.deque[tuple[Pair, Sequence[int]]] = attrs.Factory(collections.deque)
    waiting: int = 0  # games in the batches
    skipped: set[str] = attrs.Factory(set)

    def fill(self, scenario: Scenario, pairs: list[Pair], false_alarm: float, retry: bool) -> None:
        store, broken = self.store, _try_loading(scenario, self.pool, max(pair.timeout for pair in pairs))

        def failure_of(pair: Pair) -> Failure | None:
            return broken.get(pair.learner.who) or broken.get(pair.adversary.who)

        set_aside_stale_games([pair for pair in pairs if not failure_of(pair)], store, self.pool)
        pairs = [attrs.evolve(p, revision=UNLOADABLE if failure_of(p) else store.revisions[p.code]) for p in pairs]
        store.make_current(scenario, pairs, false_alarm, retry)
        # Pairs with the same plugins go together, since a worker starts a new process whenever those change.
        in_order = [pair for group in grouped(pairs, lambda pair: pair.code).values() for pair in group]
        for pair in reversed(in_order):
            if failure := failure_of(pair):
                store.add(pair, _unloaded(failure, scenario.seeds))
            else:
                self._put_first(pair, store.missing(pair, scenario.seeds, retry))

    def _put_first(self, pair: Pair, seeds: Sequence[int]) -> None:
        if seeds:
            self.batches.appendleft((pair, seeds))
            self.waiting += len(seeds)

    def play(self, progress: Progress) -> int:
        """Gives the number of games that it played."""
        total, played = self.waiting, 0
        for reply in self.pool.replies(self._next_task, self.store.commit_if_due):
            (pair, seeds), failure = reply.task.args, reply.failure
            rows = [Row(*row) for row in reply.values if isinstance(row, tuple)]
            self._refuse_edits(pair, reply)
            if reasons := reply.values[len(rows) :]:
                self.store.skip(pair, reasons[0])
                self.skipped.add(pair.key)
            elif failure and failure.loading:
                rows = _unloaded(failure, seeds)
            elif failure and len(rows) < len(seeds):
                advice = ". A higher --timeout plays it again" if failure.timeout else ""
                error = f"{pair.learner.label} against {pair.adversary.label} {failure.error}{advice}"
                rows.append(Row(seeds[len(rows)], error=error, traceback=failure.traceback, timeout=failure.timeout))
            self.store.add(pair, rows)
            self._put_first(pair, seeds[len(rows) :])
            played += len(rows)
            progress(played, total)
        progress(total, total)
        return played

    def _refuse_edits(self, pair: Pair, reply: Reply) -> None:
        """A cluster's machines may differ in their packages. The store then only makes sure of a later replay."""
        has_plugins = any(entry.is_plugin for entry in pair.entries)  # our players open only what their specs name
        sources = {name: source for name, source in reply.sources.items() if has_plugins or name != source[0]}
        modules = self.store.note_sources(pair.code, sources)
        edited = [path for path in pair.files if _stamp(path) != self.stamps[path]] + (modules if self.is_local else [])
        if edited:
            raise InputError(f"{edited[0]} changed during the tournament. Run it again: other results are kept")

    def _next_task(self) -> Task | None:
        """Batches shrink towards the end, so that the workers finish together."""
        while self.batches:
            pair, seeds = self.batches.popleft()
            size = min(MAX_BATCH, self.waiting // (2 * self.pool.size()) + 1)
            self.waiting -= len(seeds)
            if pair.key not in self.skipped:
                self._put_first(pair, seeds[size:])
                return Task(play, pair.entries, (pair, seeds[:size]), pair.timeout)
        return None
