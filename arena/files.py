"""What a run read, it doesn't overwrite. Python's audit hooks tell which files those are, whoever opens them."""

import contextlib
import os
import sys
import threading
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import FrameType

from .errors import InputError
from .owners import loaded_modules, module_of

Name = str | os.PathLike[str]

_lock = threading.Lock()
_runs = 0  # that are under way. They share their inputs, since one may be a part of another.
_inputs: set[str] = set()
_created: set[str] = set()  # by the run itself, so what it reads there is no input
_read_on_import: set[str] = set()  # a module is imported once, and what it read then is an input of every later run


class WouldReplace(InputError):
    """An output is one of the run's inputs."""


@contextlib.contextmanager
def recording() -> Iterator[None]:
    """Marks a run. It also decorates a function that is one."""
    global _runs, _inputs, _created
    with _lock:
        if not _runs:
            _inputs, _created = set(_read_on_import), set()
        _runs += 1
    try:
        yield
    finally:
        with _lock:
            _runs -= 1
            if not _runs:
                _inputs = set()


def inputs() -> set[str]:
    """The files that the present run reads. The set grows until the run ends, so a result may keep it."""
    return _inputs


def note_read(path: Name) -> None:
    """Needed only for a file that Python doesn't open itself, as when a library or another process does."""
    name = os.path.abspath(os.fsdecode(path))  # noqa: PTH100 (this runs for every file opened)
    if _runs and name not in _created:
        _inputs.add(name)
    if not name.endswith(".pyc") and _is_importing(sys._getframe()):
        _read_on_import.add(name)


def peek(path: Name) -> bytes:
    """Reads an earlier output, without making it an input."""
    name = os.path.abspath(path)  # noqa: PTH100
    unaware = [each for each in (_inputs, _read_on_import) if name not in each]
    content = Path(path).read_bytes()
    for each in unaware:
        each.discard(name)
    return content


def _is_importing(frame: FrameType | None) -> bool:
    while frame:
        if frame.f_code.co_name == "<module>":
            name = module_of(frame)
            if name in sys.modules and not name.endswith("__main__"):
                return True
        frame = frame.f_back
    return False


def _hear(event: str, arguments: tuple[object, ...]) -> None:
    if event != "open" and event != "sqlite3.connect":
        return
    path, flags = arguments[0], arguments[-1] if event == "open" else os.O_RDONLY
    if not isinstance(path, str | bytes | os.PathLike) or not isinstance(flags, int):
        return
    with contextlib.suppress(OSError):  # the working folder may be gone, and a hook must not fail
        if not flags & (os.O_WRONLY | os.O_TRUNC | os.O_EXCL):
            note_read(os.fsdecode(path))
        elif _runs and flags & (os.O_TRUNC | os.O_EXCL):
            _created.add(os.path.abspath(os.fsdecode(path)))  # noqa: PTH100


sys.addaudithook(_hear)


def spare_inputs(path: Name, earlier: Iterable[str] = ()) -> None:
    """Refuses to write to an input of the present run or of an `earlier` one, or to a module, by any name."""
    try:
        output = Path(path).stat()
    except (OSError, ValueError):
        return
    modules = [file for _, file, _ in loaded_modules()]
    for name in [*earlier, *_inputs, *modules]:
        try:
            is_same = os.path.samestat(output, os.stat(name))  # noqa: PTH116 (there are thousands)
        except (OSError, ValueError):
            continue
        if is_same:
            raise WouldReplace(f"writing {path} would replace the input: choose another name")


@contextlib.contextmanager
def replacing(path: Name) -> Iterator[Path]:
    """Yields an empty file beside `path`, with the same suffix, which takes its place if the block succeeds."""
    spare_inputs(path)
    final = Path(os.path.realpath(path))
    draft = final.parent / f".draft-{os.urandom(6).hex()}{Path(path).suffix}"
    try:
        if not final.parent.is_dir():
            raise InputError(f"Cannot write {path}: there is no folder {Path(path).parent}.")
        if final.exists() and not final.is_file():
            raise InputError(f"Cannot write {path}: it is {'a folder' if final.is_dir() else 'not an ordinary file'}.")
        draft.touch(exist_ok=False)
        yield draft
        if final.exists():
            draft.chmod(final.stat().st_mode)
        draft.replace(final)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()
