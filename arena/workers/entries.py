"""Games, players and claims, in a form that can go to another process."""

import collections
import contextlib
import itertools
import os
import pickle
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, cast

import attrs

from ..errors import InputError, suggestion
from ..rules import Guarantee
from ..rules.snapshot import pickled
from ..runs import as_guarantee, as_measures, label
from ..specs import Kind, build, expand, files, parse
from ..specs.registry import PACKAGES, installed, require
from ..specs.syntax import split_name, words
from .digests import digest, files_digest, object_digest

MAX_ENTRIES = 10_000
CLAIM_KEYS = ("claim", "lemma", "in_expectation", "with_probability", "within")


@attrs.frozen
class Entry:
    role: str  # a game, a learner, an adversary, a measure, or one of the `CLAIM_KEYS`
    label: str
    source: str | float | bytes  # a spec, a number, or an object from the user's own program, pickled
    digest: str  # of the spec and its files, or of the object
    files: tuple[Path, ...] = ()
    is_plugin: bool = False  # it runs code that isn't ours
    rounds: int | None = None  # a game's horizon, in place of its own
    globbed: bool = False  # nobody typed its name, so whatever is wrong with it is its own fault
    claim: "Entry | None" = None  # a learner's
    parts: "tuple[Entry, ...]" = ()  # of a claim, which has no source but theirs

    @property
    def who(self) -> str:
        return f"the {self.role} {self.label}"

    def given(self) -> Any:
        return pickle.loads(self.source) if isinstance(self.source, bytes) else self.source

    def build(self, folder: Path) -> Any:
        if self.parts:
            options = {part.role: part.given() for part in self.parts}
            return as_guarantee(options.pop("claim", None), folder, **options)
        if self.role == "measure":
            return None if self.source == self.label else build("function", self.given(), folder=folder)
        horizon: dict[str, Any] = {} if self.rounds is None else {"rounds": self.rounds}
        return build(cast(Kind, self.role), self.given(), folder=folder, **horizon)


def plugins_digest(parts: Iterable[Entry]) -> str:
    """Of the plugins among these entries. Two tasks may share a process only if they have the same."""
    return digest(*(entry.digest for entry in parts if entry.is_plugin))


def entries(role: Kind, items: Iterable[object], folder: Path, claim: Entry | None = None) -> list[Entry]:
    """One for each game or player that the items stand for. Repeats are dropped, and labels made distinct."""
    found: dict[str, Entry] = {}
    for item in items:
        for entry in _with_options(role, item, folder, claim):
            found.setdefault(digest(entry.label, entry.digest, entry.claim and entry.claim.digest), entry)
        if len(found) > MAX_ENTRIES:
            raise InputError(f"there are at least {len(found):,}, and the limit is {MAX_ENTRIES:,}")
    if not found:
        raise InputError(f"those files define no {role}")
    distinct: dict[str, Entry] = {}
    numbers = collections.defaultdict[str, Iterator[int]](lambda: itertools.count(2))
    for entry in found.values():
        name = entry.label
        while name in distinct:
            name = f"{entry.label} #{next(numbers[entry.label])}"
        distinct[name] = attrs.evolve(entry, label=name)
    return list(distinct.values())


def claim_entry(claim: object, folder: Path, options: Mapping[str, Any] = {}) -> Entry | None:
    """The options are the other `CLAIM_KEYS`: how it holds, for which family, or a `lemma` instead."""
    given = {key: options[key] for key in CLAIM_KEYS[1:] if options.get(key) is not None}
    if not isinstance(given.get("in_expectation", False), bool):
        raise InputError(f"in_expectation is true or false, not {given['in_expectation']!r}")
    if isinstance(claim, int | float) and not isinstance(claim, bool):
        claim = str(claim)
    if not (isinstance(claim, str | Guarantee | None) or callable(claim)):
        raise InputError(f'a claim is a formula, as in "8*B**2*log(d)", or file.py:function, not {claim!r}')
    if not as_guarantee(claim, folder, **given):
        if "within" in given:
            raise InputError("within says which adversaries a claim is for: give the claim too")
        return None
    parts = tuple(_part(key, value, folder) for key, value in ({"claim": claim} | given).items() if value)
    name, paths = " ".join(part.label for part in parts), tuple(path for part in parts for path in part.files)
    digests = [(part.role, part.digest) for part in parts]
    return Entry("claim", name, "", digest(digests), paths, any(part.is_plugin for part in parts), parts=parts)


def _part(key: str, value: Any, folder: Path) -> Entry:
    """One of a claim's keys. Its label continues the claim's, as in "T/2 in expectation"."""
    is_formula = key == "claim" and isinstance(value, str) and not re.search(r":\w+\s*$", value)
    if is_formula or isinstance(value, int | float):
        entry = Entry(key, "" if value is True else str(value), value, digest(value))
    else:
        entry = _of_spec(key, value, folder) if isinstance(value, str) else _of_object(key, value)
    words = "" if key in ("claim", "lemma") else key.replace("_", " ")
    return attrs.evolve(entry, label=f"{words} {entry.label}".strip())


def measure_entries(given: Any, folder: Path) -> tuple[Entry, ...]:
    """`given` is a list, or a dict by name."""
    items = [{k: v} for k, v in given.items()] if isinstance(given, Mapping) else given
    found = []
    for item in items if isinstance(items, list | tuple) else [items]:
        ((name, function),) = as_measures(item, folder).items()
        if function is None:
            found.append(Entry("measure", name, name, digest(name)))
        else:
            entry = _of_spec("measure", item, folder) if isinstance(item, str) else _of_object("measure", function)
            found.append(attrs.evolve(entry, label=name, digest=digest(entry.digest, name)))
    for name, count in collections.Counter(entry.label for entry in found).most_common(1):
        if count > 1:
            raise InputError(f"two measures are called {name}: rename one")
    return tuple(found)


def _with_options(role: Kind, item: object, folder: Path, claim: Entry | None) -> list[Entry]:
    """An item may be a table, as in {spec = "ewa", name = "mine", claim = "log(d)"}."""
    options = item if isinstance(item, Mapping) else {"spec": item}
    known = ["spec", "name", *(CLAIM_KEYS if role == "learner" else ())]
    for key in options:
        if key not in known:
            raise InputError(f"a table here has no key {key!r}. {suggestion(str(key), known)}")
    if "spec" not in options:
        raise InputError('a table here needs a spec, as in {spec = "ewa", name = "mine"}')
    claim = claim_entry(options.get("claim"), folder, options) or claim
    found = _expanded(role, options["spec"], folder)
    if "name" in options:
        if not isinstance(options["name"], str) or not options["name"].strip() or len(found) != 1:
            raise InputError(f"a name is text for one {role}, but {options['name']!r} is given to {len(found)}")
        found = [attrs.evolve(found[0], label=options["name"])]
    return [attrs.evolve(entry, claim=claim) for entry in found]


def _expanded(role: Kind, given: object, folder: Path) -> list[Entry]:
    if not isinstance(given, str | os.PathLike):
        require([role], given, repr(given)[:80])
        return [_of_object(role, given)]
    text = os.fspath(given).strip()
    if re.search(r"[\b\t\n\f\r][\w*.-]*\.(py|csv)\b", text):
        raise InputError(f"in {text!r}, TOML read a backslash as an escape. Write paths with /, or in 'single quotes'")
    globbed = re.search(r"[*?\[][^(),]*\.py\b", text) is not None
    return [attrs.evolve(_of_spec(role, spec, folder), globbed=globbed) for spec in expand(text, role, folder)]


def _of_spec(role: str, spec: str, folder: Path) -> Entry:
    paths = tuple(files(spec, folder))
    names = list(words(parse(spec)))
    targets = [installed(kind)[name] for name in names for kind in PACKAGES if name in installed(kind)]
    is_plugin = bool(targets) or any(split_name(name)[0] for name in names)
    return Entry(role, spec, spec, digest(spec, targets, files_digest(paths)), paths, is_plugin)


def _of_object(role: str, thing: object) -> Entry:
    name, paths = label(thing), []
    try:
        source = pickled(thing)
    except Exception as error:
        raise InputError(f"{name} can't be sent to a worker process: {error}. Make that part in `start`") from None
    with contextlib.suppress(InputError):  # not every object's description is a spec
        paths = files(name)
    return Entry(role, name, source, object_digest(thing, paths), tuple(paths), is_plugin=True)
