"""A command works in a child process, so that a plugin which ends or stalls that process can't choose the status.

The child has a pipe to its parent. It carries the stack of a crash or of a stall, and at the end the status.
"""

import contextlib
import faulthandler
import os
import re
import select
import signal
import sys
import time
from collections.abc import Callable
from typing import NoReturn

from ..owners import Owner, dumped_frames
from .job import INTERRUPTED, PLAYER_FAILED, warn

EXIT_SECONDS = 5.0  # for a child that has finished, which a plugin's thread might keep alive
PR_SET_PDEATHSIG = 1

_pipe: int | None = None  # in the child


def supervised(command: Callable[[], int]) -> int:
    """Returns only in the child. Without `fork`, as on Windows, the command runs in this process."""
    global _pipe
    if not hasattr(os, "fork"):
        return command()
    import fcntl

    ends = os.pipe()
    reader, writer = (fcntl.fcntl(end, fcntl.F_DUPFD_CLOEXEC, 3) for end in ends)  # a standard stream may be closed
    for end in ends:
        os.close(end)
    if child := os.fork():
        os.close(writer)
        os._exit(_wait_for(child, reader))
    os.close(reader)
    _pipe = writer
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    _on_interrupt(_interrupt_once)
    faulthandler.enable(writer, all_threads=False)
    try:
        return _reported(command())
    except SystemExit as exit:  # from argparse
        return _reported(int(exit.code or 0))


def expect_a_sign_of_life(seconds: float | None) -> None:
    """Unless this is called again in time, the parent gets the stack, from a thread that needs no interpreter."""
    if _pipe is None:
        return
    faulthandler.cancel_dump_traceback_later()
    if seconds is not None:
        faulthandler.dump_traceback_later(min(seconds, 1e7), repeat=True, file=_pipe)


def give_up(trace: str | None, cause: str) -> None:
    """Ends the child from any of its threads."""
    if _pipe is not None:
        warn(trace, f"arena: {cause}")
        os._exit(_reported(PLAYER_FAILED))


def _reported(status: int) -> int:
    assert _pipe is not None
    os.write(_pipe, f"\nstatus {status}\n".encode())
    return status


def _on_interrupt(handler: Callable[[int, object], None]) -> None:
    if signal.getsignal(signal.SIGINT) is not signal.SIG_IGN:
        signal.signal(signal.SIGINT, handler)


def _interrupt_once(*_: object) -> NoReturn:
    """A Ctrl-C comes twice: from the terminal, and through the parent."""
    _on_interrupt(lambda *_: None)
    raise KeyboardInterrupt


def _wait_for(child: int, pipe: int) -> int:
    status: int | None = None
    deadline, text = float("inf"), ""

    def send(number: int) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.kill(child, number)

    def interrupt(*_: object) -> None:
        """A second Ctrl-C ends even a compiled step."""
        nonlocal status
        send(signal.SIGKILL if status == INTERRUPTED else signal.SIGINT)
        status = INTERRUPTED

    _on_interrupt(interrupt)
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, lambda number, _: send(number))
    while True:
        pid, ending = os.waitpid(child, os.WNOHANG)
        if news := _read(pipe, 0 if pid else 0.1):
            text = news
        if reported := re.search(r"^status (\d+)$", news, re.MULTILINE):
            status, deadline = int(reported[1]), time.monotonic() + EXIT_SECONDS
        elif "Timeout (" in news and (frame := _stalled_plugin(news)):
            warn(frame, "arena: a plugin didn't return from this line in time")
            status, deadline = PLAYER_FAILED, 0.0
        if pid:
            return _why_it_ended(os.waitstatus_to_exitcode(ending), text) if status is None else status
        if time.monotonic() > deadline:
            send(signal.SIGKILL)


def _read(pipe: int, seconds: float) -> str:
    if not select.select([pipe], [], [], seconds)[0]:
        return ""
    time.sleep(0.01)  # a stack comes in many pieces
    return os.read(pipe, 2**16).decode(errors="replace")


def _frames(stack: str) -> list[tuple[str, Owner]]:
    """Those of the main thread, which is printed last."""
    return dumped_frames(stack.rpartition("Thread 0x")[2])


def _stalled_plugin(stack: str) -> str | None:
    """Our own solvers may hold the interpreter for long too, and so may a compiler or the import of a library."""
    for frame, owner in _frames(stack):
        if owner is not Owner.LIBRARY or re.search(r"importlib|numba|llvmlite", frame):
            return frame if owner is Owner.USER else None
    return None


def _why_it_ended(code: int, stack: str) -> int:
    if -code in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):  # somebody stopped the command
        signal.signal(-code, signal.SIG_DFL)
        signal.raise_signal(-code)
    if code >= 0:
        warn(f"arena: a plugin ended the process, with the status {code}")
    else:
        frames = [frame for frame, owner in _frames(stack) if owner is Owner.USER and "Fatal" in stack]
        cause = "a plugin crashed, or memory ran out" if not frames else "a plugin crashed"
        warn(*reversed(frames), f"arena: {cause}: {signal.strsignal(-code)}")
    return PLAYER_FAILED
