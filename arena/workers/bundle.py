"""The entries' files, packed for another computer. There they are laid out as at home, under a new root."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

import attrs

from ..errors import InputError
from ..specs import parse
from ..specs.expansion import named_files
from ..specs.sources import locate
from .entries import Entry
from .tasks import Task

MAX_BYTES = 1_000_000_000


@attrs.frozen(repr=False)
class Bundle:
    folder: Path
    contents: dict[Path, bytes]
    named: dict[str, tuple[Path, Path]]  # each path as a spec gives it, with its place and where any links lead

    @classmethod
    def of(cls, folder: Path, entries: Iterable[Entry]) -> "Bundle":
        specs = {entry.source: entry.files for entry in entries if isinstance(entry.source, str) and entry.files}
        paths = {path for files in specs.values() for path in files}
        if (size := sum(path.stat().st_size for path in paths)) > MAX_BYTES:
            raise InputError(f"the files to send to the cluster have {size:,} bytes, and the limit is {MAX_BYTES:,}")
        places = {name: place for spec in specs for name, place in named_files(parse(spec), folder).items()}
        named = {name: (Path(os.path.normpath(place)), place.resolve()) for name, place in places.items()}
        return cls(folder, {path: path.read_bytes() for path in paths}, named)

    def unpack(self, root: Path) -> Path:
        """Gives the folder's new place."""
        _under(root, self.folder).mkdir(parents=True, exist_ok=True)
        for path, content in self.contents.items():
            _under(root, path).parent.mkdir(parents=True, exist_ok=True)
            _under(root, path).write_bytes(content)
        for place, target in self.named.values():
            if not os.path.lexists(link := _under(root, place)):
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(_under(root, target))
        return _under(root, self.folder)

    def moved(self, task: Task, root: Path) -> Task:
        """The task with its absolute paths under the root. Relative ones follow the folder."""
        absolute = {name: place for name, (place, _) in self.named.items() if locate(name, None).is_absolute()}
        pattern = "|".join(map(re.escape, sorted(absolute, key=len, reverse=True)))

        def move(entry: Entry) -> Entry:
            if not absolute or not isinstance(entry.source, str):
                return entry
            source = re.sub(rf"(?<![\w.])({pattern})", lambda name: str(_under(root, absolute[name[0]])), entry.source)
            return attrs.evolve(entry, source=source)

        return attrs.evolve(task, entries=tuple(map(move, task.entries)))


def _under(root: Path, path: Path) -> Path:
    return root.joinpath(*path.parts[1:])
