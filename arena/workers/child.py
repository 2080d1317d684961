"""The program of a worker. It imports the framework once, and forks a clean process whenever the users' code changes.

So no entry meets what another left behind. Forking is safe only on Linux; elsewhere each process starts from nothing.
"""

import contextlib
import ctypes
import faulthandler
import gc
import itertools
import os
import signal
import sys
import time
import traceback
from collections.abc import Iterable
from importlib.util import cache_from_source
from pathlib import Path
from typing import IO, Any

import numpy as np

from ..errors import InputError, PlayerError
from ..files import inputs, recording
from ..kernels.jit import compiler, on_compile
from ..owners import loaded_modules, module_of
from ..specs import PluginError
from .digests import imported, is_plugins, opened, source_digest
from .entries import Entry
from .tasks import Failure, Task, decode, receive, send

COMPILE_SECONDS = 600.0  # for each compilation
IDLE_SECONDS = 600.0  # on a cluster, the run that wanted this process may have gone without a word
SLACK = 0.02  # seconds
PR_SET_PDEATHSIG = 1
USED_NUMBA = 100  # an exit status
_PLAIN = {int, float, str, type(None)}  # a row of these is pickled far more quickly without cloudpickle


def main() -> None:
    requests, reports = receive(os.fdopen(os.dup(0), "rb"), []), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # plugins may print
    sys.stdout = sys.stderr
    faulthandler.enable(reports, all_threads=False)
    gc.freeze()
    if sys.platform != "linux":
        _TaskRunner(reports).serve(requests)
        os._exit(0)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    _on_parents_death(signal.SIGTERM)
    is_warm = False
    while True:
        faulthandler.dump_traceback_later(IDLE_SECONDS, file=reports, exit=True)
        first = next(requests, None)
        faulthandler.cancel_dump_traceback_later()  # its thread wouldn't survive a fork
        if first is None:
            return
        status = _fork(itertools.chain([first], requests), reports)
        if status == USED_NUMBA and not is_warm:  # Numba takes a second to start, which later forks are spared
            compiler() and sys.modules["numba"].njit(lambda: 0)()
            is_warm = True
        send(reports, ("ended", status))


def _on_parents_death(number: int) -> None:
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, number)


def _fork(requests: Iterable[bytes], reports: IO[bytes]) -> int:
    """Serves the requests in a new process, and gives its exit status."""
    if not (pid := os.fork()):
        try:
            os.setpgid(0, 0)
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
            _on_parents_death(signal.SIGKILL)
            np.random.seed()  # noqa: NPY002 (or all forks would make the same draws from the global generator)
            _TaskRunner(reports).serve(requests)
        finally:
            os._exit(USED_NUMBA if "numba" in sys.modules else 0)
    try:
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    finally:
        with contextlib.suppress(OSError):
            os.killpg(pid, signal.SIGKILL)  # with whatever a plugin started


def _watch_the_environment(variables: set[str]) -> None:
    """Adds each variable that a plugin's code looks up. No audit hook tells of these."""
    look_up = os._Environ.__getitem__

    def noted(environment: Any, name: Any) -> Any:
        callers = (module_of(frame) for frame, _ in traceback.walk_stack(sys._getframe(1)))
        if is_plugins(next((each for each in callers if each not in ("os", "collections.abc")), "os")):
            variables.add("$" + os.fsdecode(name.upper() if sys.platform == "win32" else name))
        return look_up(environment, name)

    os._Environ.__getitem__ = noted  # type: ignore[method-assign]


class _TaskRunner:
    """Reports each step at once, so that when a plugin hangs or crashes, the parent knows what was being done."""

    def __init__(self, reports: IO[bytes]) -> None:
        self.reports = reports
        self.built: dict[Entry, object] = {}
        self.known, self.covered = set(sys.modules), set[str]()  # the modules and the files that need no report
        self.deadline, self.depth, self.left = 0.0, 0, 0.0
        self.variables, self.counts = set[str](), (0, 0, 0)  # the counts tell quickly whether anything is new
        _watch_the_environment(self.variables)
        on_compile(self.stop_the_clock)

    def stop_the_clock(self, compiling: bool) -> None:
        self.depth += 1 if compiling else -1
        if compiling and self.depth == 1:
            self.left = self.deadline - time.monotonic()
            self.allow(max(self.left, COMPILE_SECONDS))
        elif self.depth == 0:
            self.allow(self.left)

    def allow(self, seconds: float) -> None:
        """After that long, a thread that needs no interpreter prints the stack and ends the process.

        Starting that thread takes a tenth of a short game, so one that is due at most `SLACK` later stays.
        """
        if not 0 <= self.deadline - time.monotonic() - seconds <= SLACK:
            self.deadline = time.monotonic() + seconds + SLACK
            faulthandler.dump_traceback_later(min(max(seconds, 0) + SLACK, 1e6 * 60), file=self.reports, exit=True)

    def report(self, kind: str, value: object, seconds: float) -> None:
        if (counts := (len(sys.modules), len(inputs()), len(self.variables))) != self.counts:
            self.allow(IDLE_SECONDS)
            paths, variables, self.counts = inputs() - self.covered, self.variables - self.covered, counts
            self.covered |= paths | variables
            sources, self.known = imported(set(sys.modules) - self.known), set(sys.modules)
            for path, _ in sources.values():
                _forget_bytecode_if_new(Path(path))
            others = [*opened(paths - {file for _, file, _ in loaded_modules()}), *variables]
            send(self.reports, ("sources", sources | {path: (path, source_digest(path)) for path in others}))
        self.allow(seconds)
        send(self.reports, (kind, value), is_plain=type(value) is tuple and _PLAIN.issuperset(map(type, value)))

    @recording()
    def serve(self, requests: Iterable[bytes]) -> None:
        self.covered |= inputs()
        for request in itertools.takewhile(bool, map(decode, requests)):
            try:
                self.run(*request)
            except (InputError, PlayerError) as error:
                self.report("raised", error, IDLE_SECONDS)
            except BaseException:
                self.report("raised", RuntimeError(f"in a worker process:\n{traceback.format_exc()}"), IDLE_SECONDS)
            self.report("done", None, IDLE_SECONDS)

    def run(self, task: Task, folder: Path, load_seconds: float) -> None:
        for entry in task.entries:
            if entry not in self.built:
                self.report("loading", (entry.who, entry.role), load_seconds)
                try:
                    self.built[entry] = entry.build(folder)
                except BaseException as error:
                    return self.report("failure", _load_failure(entry, error), IDLE_SECONDS)
        if "numba" in sys.modules:
            compiler()  # which also tells of what a plugin compiles by itself
        self.report("loading", None, task.timeout)
        for value in task.function(*map(self.built.get, task.entries), *task.args) if task.function else ():
            self.report("value", value, task.timeout)
        return None


def _forget_bytecode_if_new(source: Path) -> None:
    """Python checks bytecode by the source's size and whole seconds, so it would miss another edit in this second."""
    with contextlib.suppress(OSError):
        if abs(time.time() - source.stat().st_mtime) < 10:
            Path(cache_from_source(source)).unlink()


def _load_failure(entry: Entry, error: BaseException) -> Failure:
    cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
    is_mistake = isinstance(error, InputError) and not isinstance(error, PluginError) and not entry.globbed
    trace = getattr(error, "trace", None)
    return Failure(f"{entry.who} can't be loaded: {cause}", trace, loading=True, is_mistake=is_mistake, role=entry.role)
