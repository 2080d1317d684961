"""The entries' files, packed for another computer. There they are laid out as at home, under a new root."""

import io
import os
import re
from collections.abc import Iterable
from pathlib import Path, PurePath

import attrs
import cloudpickle

from ..errors import InputError
from ..specs import parse
from ..specs.expansion import named_files
from ..specs.sources import locate
from .entries import Entry
from .tasks import Task

MAX_BYTES = 1_000_000_000

Place = tuple[str, ...]  # the parts of a path after its drive, which mean the same on every operating system


@attrs.frozen(repr=False)
class Bundle:
    folder: Place
    contents: dict[Place, bytes]
    links: dict[Place, Place]  # where each path that a spec gives leads
    renamed: dict[str, Place]  # those paths, as it spells them, that are absolute or have Windows' separator

    @classmethod
    def of(cls, folder: Path, entries: Iterable[Entry]) -> "Bundle":
        parts = [part for entry in entries for part in entry.parts or [entry]]
        specs = {part.source: part.files for part in parts if isinstance(part.source, str) and part.files}
        paths = {path for files in specs.values() for path in files}
        if (size := sum(path.stat().st_size for path in paths)) > MAX_BYTES:
            raise InputError(f"the files to send to the cluster have {size:,} bytes, and the limit is {MAX_BYTES:,}")
        named = {name: path for spec in specs for name, path in named_files(parse(spec), folder).items()}
        links = {_place(Path(os.path.normpath(path))): _place(path.resolve()) for path in named.values()}
        renamed = {
            name: _place(Path(os.path.normpath(path)))
            for name, path in named.items()
            if locate(name, None).anchor or "\\" in name
        }
        return cls(_place(folder), {_place(path): path.read_bytes() for path in paths}, links, renamed)

    def unpack(self, root: Path) -> Path:
        """Gives the folder's new place."""
        root.joinpath(*self.folder).mkdir(parents=True, exist_ok=True)
        for place, content in self.contents.items():
            root.joinpath(*place).parent.mkdir(parents=True, exist_ok=True)
            root.joinpath(*place).write_bytes(content)
        for place, target in self.links.items():
            if not os.path.lexists(link := root.joinpath(*place)):
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(root.joinpath(*target))
        return root.joinpath(*self.folder)

    def moved(self, task: Task, root: Path) -> Task:
        """The task with the `renamed` paths under the root. The others follow the folder."""
        there = {name: root.joinpath(*place).as_posix() for name, place in self.renamed.items()}
        pattern = "|".join(map(re.escape, sorted(there, key=len, reverse=True)))

        def move(entry: Entry) -> Entry:
            if not there or not isinstance(entry.source, str):
                return entry
            source = re.sub(rf"(?<![\w.])({pattern})", lambda name: there[name[0]], entry.source)
            return attrs.evolve(entry, source=source, parts=tuple(map(move, entry.parts)))

        return attrs.evolve(task, entries=tuple(map(move, task.entries)))


def _place(path: Path) -> Place:
    return path.parts[1:]


class _Portable(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, thing: object) -> object:
        return (Path, (thing.as_posix(),)) if isinstance(thing, PurePath) else super().reducer_override(thing)


def portable(thing: object) -> bytes:
    """A pickle that any operating system opens. Linux can't make a WindowsPath, nor Windows a PosixPath."""
    _Portable(buffer := io.BytesIO()).dump(thing)
    return buffer.getvalue()
