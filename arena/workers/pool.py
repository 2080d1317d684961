"""Where tasks run: in processes on this computer, or on a cluster."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import attrs

from ..errors import InputError
from ..files import note_read
from ..rules.parameters import whole
from .bundle import Bundle
from .cluster import Cluster, Scheduler
from .entries import Entry
from .tasks import Reply, Task
from .variables import VariableCheck
from .worker import Workers

MAX_WORKERS = 1024


@attrs.frozen
class Pool:
    submit: Callable[[Task], Future[Reply]]
    size: Callable[[], int]  # how many tasks can run at once
    _result: Callable[[Future[Reply]], Reply]
    _check: VariableCheck

    def result(self, future: Future[Reply]) -> Reply:
        reply = self._result(future)
        for path, _ in reply.sources.values():
            note_read(path)
        self._check.examine(reply)
        return reply

    def replies(self, next_task: Callable[[], Task | None], tick: Callable[[], None] = lambda: None) -> Iterator[Reply]:
        """Keeps the workers busy with the tasks that `next_task` gives, until there are none. Calls `tick` at least
        once a second."""
        running: set[Future[Reply]] = set()
        while True:
            size = self.size()
            while len(running) < 2 * size and (task := next_task()):
                running.add(self.submit(task))
            if not running:
                return
            done, running = wait(running, timeout=1, return_when=FIRST_COMPLETED)
            yield from map(self.result, done)
            tick()

    def run(self, tasks: Iterable[Task]) -> Iterator[Reply]:
        """The replies, in the order in which the tasks finish."""
        waiting = iter(tasks)
        return self.replies(lambda: next(waiting, None))


@contextmanager
def open_pool(workers: int | None, scheduler: Scheduler, folder: Path, entries: Iterable[Entry]) -> Iterator[Pool]:
    """By default there is a worker for each core. `scheduler` is a Dask scheduler's address, or a client; the entries'
    files, whose paths are relative to `folder`, are sent to its cluster. Leaving the block ends every process."""
    if workers is not None and scheduler is not None:
        raise InputError("a cluster has its own workers: give a number of workers or a scheduler, not both")
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    size, folder = cores if workers is None else whole(workers, "workers", 1, MAX_WORKERS), folder.resolve()
    with ThreadPoolExecutor(size) as threads, closing(Workers(folder)) as local, ExitStack() as stack:
        if scheduler is None:
            yield Pool(lambda task: threads.submit(local.run, task), lambda: size, Future.result, VariableCheck(local))
        else:
            remote = Cluster(scheduler, Bundle.of(folder, entries), stack)
            yield Pool(remote.submit, remote.size, remote.result, VariableCheck(local))
