"""A worker process, seen from outside.

It is a new interpreter, not one of multiprocessing's: those run the user's script again, or can't start inside Dask.
"""

import contextlib
import os
import re
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..owners import Owner, dumped_frames
from .digests import Sources
from .tasks import Failure, Reply, Task, decode, receive, send

LOAD_SECONDS = 20.0  # the least that an import is allowed, however short the task's timeout
NAP_SECONDS = 0.02  # lets values gather, since waking for each of them slows short games by a third
_SENDING = re.compile(r'workers.tasks\.py", line \d+ in send$', re.MULTILINE)
_PROGRAM = "import gc; gc.disable(); from arena.workers.child import main; gc.enable(); main()"


class Worker:
    """One thread calls `run`; any may call `close`."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._process: subprocess.Popen[bytes] | None = None
        self._code: str | None = None  # the users' code that has been loaded
        self._sources: Sources = {}
        self._closed = False
        self._lock = threading.Lock()

    def run(self, task: Task, afresh: bool = False) -> Reply:
        if self._code is not None and (afresh or task.code != self._code):
            self._ask(None)
        for _ in range(2):  # it may have died while idle, which is no task's fault
            self._code = task.code
            if reply := self._ask(task):
                return reply
            self._stop()
        raise InputError("a worker process couldn't start")

    def close(self) -> None:
        self._closed = True
        self._stop()

    def _start(self) -> "subprocess.Popen[bytes]":
        with self._lock:
            if self._closed:
                raise InputError("the run has stopped")
            if self._process is None:
                search_path = os.pathsep.join(str(Path(entry).absolute()) for entry in sys.path)
                self._process = subprocess.Popen(
                    [sys.executable, "-P", "-c", _PROGRAM],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    env={"OPENBLAS_THREAD_TIMEOUT": "4", **os.environ, "PYTHONPATH": search_path},  # idle BLAS sleeps
                    start_new_session=True,  # Ctrl-C is for the parent alone
                )
            return self._process

    def _stop(self) -> None:
        with self._lock:
            process, self._process = self._process, None
            if process is not None:
                process.terminate() if sys.platform == "linux" else process.kill()  # there it first kills its fork
                with contextlib.suppress(OSError), process:  # closes the pipes, and waits
                    pass

    def _ask(self, task: Task | None) -> Reply | None:
        """None asks the process to end. The answer is None if it ended before it began the task."""
        process, load_seconds = self._start(), max(task.timeout if task else 0, LOAD_SECONDS)
        assert process.stdin and process.stdout
        with contextlib.suppress(OSError, ValueError):
            send(process.stdin, task and (task, self._folder, load_seconds))
        reported: dict[str, Any] = {}
        values, stack, heard = [], list[str](), 0.0
        for kind, value in map(decode, receive(process.stdout, stack)):
            reported[kind] = value
            if kind == "value":
                values.append(value)
                if len(values) > 8 and time.monotonic() - heard > 2e-4:  # the pipe was empty
                    time.sleep(NAP_SECONDS)
                heard = time.monotonic()
            elif kind == "sources":
                self._sources = self._sources | value
            elif kind in ("done", "ended"):
                break
        else:
            reported["ended"] = process.wait()
            self._stop()
        sources, failure = self._sources, reported.get("failure")
        if "ended" in reported:
            self._code, self._sources = None, {}
            seconds = load_seconds if reported.get("loading") or not task else task.timeout
            failure = _why_it_ended(reported.get("loading"), reported["ended"], stack, seconds)
            if (
                values and failure.timeout and _SENDING.search("\n".join(stack))
            ):  # we weren't listening, as after Ctrl-Z
                failure = None
        if task is None or "loading" not in reported and "raised" not in reported:
            return None
        if "raised" in reported:
            raise reported["raised"]
        return Reply(task, values, failure, sources)


def _why_it_ended(loading: tuple[str, str] | None, status: int, stack: list[str], seconds: float) -> Failure:
    """Explains a process's end, from the entry that it was loading, its exit status and what `faulthandler` printed."""
    frames = [line for line, owner in dumped_frames("\n".join(stack)) if owner is not Owner.ARENA and '"<' not in line]
    trace = "\n".join(["Stack (most recent call first):", *frames]) if frames else None
    timeout = seconds if any("Timeout (" in line for line in stack) else None
    name = {each.value: each.name for each in signal.Signals}.get(-status, f"signal {-status}")
    ending = f"was killed by {name}" if status < 0 else f"exited with status {status}"
    verb, detail = ("timed out", f" after {seconds:g} s") if timeout else ("crashed", f": its process {ending}")
    if loading:
        return Failure(f"{loading[0]} {verb} on import{detail}", trace, timeout, loading=True, role=loading[1])
    return Failure(verb + detail, trace, timeout)


class Workers:
    """A worker for each thread that asks for one."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._by_thread: dict[int, Worker] = {}
        self._closed = False

    def run(self, task: Task, afresh: bool = False) -> Reply:
        worker = self._by_thread.setdefault(threading.get_ident(), Worker(self._folder))
        if self._closed:
            worker.close()
        return worker.run(task, afresh)

    def close(self) -> None:
        self._closed = True
        for worker in list(self._by_thread.values()):
            worker.close()
