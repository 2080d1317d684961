"""A progress bar on standard error, for a person who is watching work that turns out to be long."""

import contextlib
import os
import sys
import time
from collections.abc import Callable, Iterator

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

PATIENCE = 1.0  # seconds before a bar appears
LOGGERS = ("CI", "JPY_PARENT_PID")  # set by build servers and notebooks, whose terminals are really logs


@contextlib.contextmanager
def progress_bar(unit: str) -> Iterator[Callable[[int, int], None]]:
    """Yields a function to call with how much is done, and of how much."""
    is_watched = sys.stderr.isatty() and not any(name in os.environ for name in LOGGERS)
    due = time.monotonic() + PATIENCE
    bar = Progress(*Progress.get_default_columns(), MofNCompleteColumn(), console=Console(stderr=True), transient=True)
    task = bar.add_task(unit)

    def report(done: int, total: int) -> None:
        if is_watched and time.monotonic() >= due and done < total:
            bar.update(task, completed=done, total=total)
            if not bar.live.is_started:
                stack.enter_context(bar)

    with contextlib.ExitStack() as stack:
        yield report
