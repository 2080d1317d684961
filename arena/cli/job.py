"""One run of a command: its options, where its results go, and its exit status."""

import contextlib
import inspect
import io
import json
import secrets
import sys
import time
from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from ..errors import InputError, printable
from ..files import WouldReplace, note_read, spare_inputs

if TYPE_CHECKING:
    from ..reports.terminal import ViewPart

T = TypeVar("T")

FINE, VIOLATED, BAD_INPUT, PLAYER_FAILED = 0, 1, 2, 3
OUR_BUG, INTERRUPTED, PIPE_CLOSED = 70, 130, 141  # EX_SOFTWARE, and a shell's statuses for SIGINT and SIGPIPE


def warn(*messages: str | None) -> None:
    with contextlib.suppress(OSError):
        for message in messages:
            for line in (message or "").splitlines():
                print(printable(line), file=sys.stderr)


class Job(Namespace):
    """The parser sets the options as its attributes."""

    def __init__(self) -> None:
        self.began = time.monotonic()
        self.stdout = sys.stdout or io.StringIO()  # None after `>&-`
        self.output_error: OSError | None = None
        self.least_status = FINE

    @property
    def outputs(self) -> list[Path]:
        return [path for path in (self.save, self.plot, self.csv, self.html) if path]

    def check_outputs(self, *inputs: str | Path, exports: tuple[str, ...] = ()) -> None:
        """Refuses before the work, not after it, a file that can't be written or that would replace an input.

        `exports` are the suffixes that --save takes in this command, besides those of a game.
        """
        from ..reports.plots import format_of
        from ..runs.storage import check_name

        if self.html and self.html.suffix.lower() != ".html":
            raise InputError(f"can't write the report to {self.html}: its name must end in .html")
        for each in inputs:
            note_read(each)
        for path in self.outputs:
            if path.is_dir() or not path.parent.is_dir():
                cause = "it is a folder" if path.is_dir() else f"there is no folder {path.parent}"
                raise InputError(f"can't write {path}: {cause}")
            spare_inputs(path)
        if self.plot:
            format_of(self.plot)
        if self.save and self.save.suffix.lower() not in exports:
            check_name(self.save)

    def call(self, function: Callable[..., T], unit: str, **others: object) -> T:
        """Passes on the options that the function takes, and shows its progress in these units."""
        from ..reports.progress import progress_bar

        unchecked = self.outputs

        def step(done: int, total: int) -> None:
            """By the first step the plugins have opened their files, so the outputs are checked again."""
            while unchecked and done < total:
                spare_inputs(unchecked[-1])  # a search may take the refusal for an adversary's, and go on
                unchecked.pop()
            progress(done, total)

        given, taken = vars(self) | others | {"progress": step}, inspect.signature(function).parameters
        with progress_bar(unit) as progress:
            return function(**{name: value for name, value in given.items() if name in taken})

    def deliver(self, path: Path, write: Callable[[Path], object]) -> Path:
        """Writes an output, and gives its path. If the work showed that to be an input, it takes an unused name."""
        try:
            write(path)
        except WouldReplace as refusal:
            path = path.with_stem(f"{path.stem}-{secrets.token_hex(3)}")
            write(path)
            warn(f"arena: {refusal}. This time it is saved under the name {path}")
            self.least_status = BAD_INPUT
        return path

    @contextlib.contextmanager
    def printing(self) -> Iterator[None]:
        """If standard output is closed or full, the command still saves its files, and `main` says so at the end."""
        try:
            yield
            self.stdout.flush()
        except OSError as error:
            self.output_error = error

    def show(self, *parts: "ViewPart") -> None:
        from ..reports.terminal import write

        with self.printing():
            write(self.stdout, *parts)

    def present(self, view: Iterable["ViewPart"], records: Iterable[object], *notes: str | None) -> None:
        """Prints the view or, with `--json`, the records and the notes that they lack. `--html` saves the view."""
        parts = list(view) if self.html or not self.json else []
        if self.json:
            with self.printing():
                self.stdout.writelines(json.dumps(record, allow_nan=False) + "\n" for record in records)
            warn(*notes)
        else:
            self.show(*parts)
        if self.html:
            from ..reports.page import save_page

            self.deliver(self.html, lambda path: save_page(path, parts))

    def status(self, verdicts: Iterable[str | None]) -> int:
        """A game without a verdict is one in which a player failed."""
        seen = set(verdicts)
        if None in seen:
            return PLAYER_FAILED
        return VIOLATED if "violated" in seen or (self.strict and seen != {"holds"}) else FINE
