"""Runs tasks on a Dask cluster. Each of its threads keeps a worker process, so they are isolated just as at home."""

import contextlib
import copy
import pickle
import secrets
import shutil
import sys
import tempfile
import threading
import warnings
from collections.abc import Iterator
from concurrent.futures import Future
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from ..errors import InputError
from .bundle import Bundle, portable
from .digests import LIBRARIES, framework_digest, library_versions
from .tasks import Failure, Reply, Task
from .worker import Workers

if TYPE_CHECKING:
    from distributed import Client

Scheduler: TypeAlias = "str | Client | None"  # a Dask scheduler's address, or a client

CONNECT_SECONDS = 10

_runs: dict[str, tuple[Workers, Path]] = {}  # on a cluster's worker: each run's processes, and its copy of the files
_lock = threading.Lock()


def _client(scheduler: Scheduler) -> contextlib.AbstractContextManager[Any]:
    try:
        from distributed import Client
    except ImportError:
        raise InputError('a cluster needs Dask: pip install "regret-arena[dask]"') from None
    if isinstance(scheduler, Client):
        return contextlib.nullcontext(scheduler)
    if not isinstance(scheduler, str) or not scheduler.strip():  # Dask would start a cluster of its own
        raise InputError(f"the scheduler is an address, as in tcp://127.0.0.1:8786, not {scheduler!r}")
    try:
        return Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except Exception as error:
        raise InputError(f"can't reach a Dask scheduler at {scheduler}: {error}") from None


@contextlib.contextmanager
def _explaining() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        cause = f"{type(error).__name__}: {error}".rstrip(": ")
        raise InputError(f"the cluster failed ({cause}). Finished games are stored: run again to resume") from None


class Cluster:
    """`scheduler` is an address or a client. Leaving the `stack` ends the run's processes."""

    def __init__(self, scheduler: Scheduler, bundle: Bundle, stack: contextlib.ExitStack) -> None:
        self.client, self.run = stack.enter_context(_client(scheduler)), secrets.token_hex(8)
        self.executor = self.client.get_executor(pure=False)
        stack.callback(self._close)
        with warnings.catch_warnings(action="ignore"):  # a task, unlike scattered data, outlives its worker
            self.bundle = self.client.submit(copy.copy, bundle, key=f"arena-files-{self.run}")
        if not self.client.nthreads():
            print("The cluster has no workers yet: waiting for one.", file=sys.stderr)

    @_explaining()
    def submit(self, task: Task) -> Future[Any]:
        home = framework_digest(), _versions()
        return self.executor.submit(_run, self.run, *home, self.bundle, portable(task))  # type: ignore[no-any-return]

    @_explaining()
    def size(self) -> int:
        return max(1, sum(self.client.nthreads().values()))

    @_explaining()
    def result(self, future: Future[Any]) -> Reply:
        reply: Reply = pickle.loads(future.result())
        return reply

    def _close(self) -> None:
        with contextlib.suppress(Exception):  # the cluster may be gone
            self.executor.shutdown(wait=False)
            self.client.run(_end_run, self.run, on_error="ignore", callback_timeout=5)


def _versions() -> dict[str, str]:
    """Of all that a game's figures rest on. Python's patch releases compute alike."""
    python, *libraries = library_versions()
    return {"Python": python.rpartition(".")[0], **dict(zip(LIBRARIES, libraries, strict=True))}


def _run(run: str, framework: str, versions: dict[str, str], bundle: Bundle, packed: bytes) -> bytes:
    if framework != framework_digest():
        raise InputError("a worker of the cluster has another version of Regret Arena: install the same one everywhere")
    others = [f"{name} {its} (here {versions[name]})" for name, its in _versions().items() if its != versions[name]]
    if others:
        problem = f"a worker of the cluster has {', '.join(others)}, and so may give other results"
        raise InputError(f"{problem}: install the same versions everywhere")
    task: Task = pickle.loads(packed)
    with _lock:
        if run not in _runs:
            from distributed import get_worker

            root = Path(tempfile.mkdtemp(prefix="arena-", dir=get_worker().local_directory)).resolve()
            _runs[run] = Workers(bundle.unpack(root)), root
    workers, root = _runs[run]
    reply = workers.run(bundle.moved(task, root))
    sources = {name: source for name, source in reply.sources.items() if not name.startswith(str(root))}
    values = [_without(root, value) for value in reply.values]
    return portable(Reply(task, values, _without(root, reply.failure), sources))


def _without(root: Path, value: Any) -> Any:
    """Takes the root out of messages, so that they don't depend on where a game was played."""
    if isinstance(value, str):
        return value.replace(str(root), "")
    if type(value) in (tuple, Failure):  # a game's row is a tuple
        return tuple.__new__(type(value), [_without(root, field) for field in value])
    return value


def _end_run(run: str) -> None:
    with _lock:
        if run in _runs:
            workers, root = _runs[run]  # it stays, closed, so that a late task starts nothing
            workers.close()
            shutil.rmtree(root, ignore_errors=True)
