"""Finds what a name stands for: a built-in, an installed entry point, or a member of a file or a module."""

import functools
import importlib
import pkgutil
import sys
from collections.abc import Mapping, Sequence
from importlib import resources
from pathlib import Path
from types import ModuleType
from typing import Literal

from ..comparators import CLASSES, FAMILIES, PENALTIES, ComparatorClass, Family, Penalty
from ..errors import InputError, suggestion
from ..feedback import FEEDBACKS, Hearing
from ..losses import LOSSES, Loss, PointLoss
from ..regrets import REGRETS, Regret
from ..rules import Adversary, Game, Learner
from .failures import PluginError, Untrusted, blaming
from .loading import defined_in, load
from .sources import Folder
from .syntax import split_name

Kind = Literal[
    "game", "learner", "adversary", "loss", "feedback", "comparators", "regret", "family", "penalty", "function"
]

BASES: dict[Kind, tuple[type, ...]] = {
    "game": (Game,),
    "learner": (Learner,),
    "adversary": (Adversary,),
    "loss": (Loss, PointLoss),
    "feedback": (Hearing,),
    "comparators": (ComparatorClass,),
    "regret": (Regret,),
    "family": (Family,),
    "penalty": (Penalty,),
}
PLUGINS = tuple(base for bases in BASES.values() for base in bases)
TABLES: dict[Kind, Mapping[str, type]] = {
    "loss": LOSSES,
    "feedback": FEEDBACKS,
    "comparators": CLASSES,
    "regret": REGRETS,
    "family": FAMILIES,
    "penalty": PENALTIES,
}
# These are also the groups of entry points.
PACKAGES: dict[Kind, str] = {"game": "arena.games", "learner": "arena.learners", "adversary": "arena.adversaries"}
MOVES: dict[Kind, str] = {"game": "rules", "learner": "predict", "adversary": "outcome"}
_NOUNS = {"comparators": "comparator class", "regret": "notion of regret", "feedback": "kind of feedback"}


def noun(kind: Kind) -> str:
    return _NOUNS.get(kind, kind)


def with_article(kind: Kind) -> str:
    return f"{'an' if kind == 'adversary' else 'a'} {noun(kind)}"


def is_of(kind: Kind, thing: object) -> bool:
    """Whether a class or an object is of this kind."""
    if kind == "function":
        return any("__call__" in vars(base) for base in thing.__mro__) if isinstance(thing, type) else callable(thing)
    return issubclass(thing if isinstance(thing, type) else type(thing), BASES[kind])


def require(kinds: Sequence[Kind], thing: object, name: str) -> None:
    if not kinds or any(is_of(kind, thing) for kind in kinds):
        return
    wanted = " or ".join(map(with_article, kinds))
    for other in BASES:
        if is_of(other, thing):
            raise InputError(f"{name} is {with_article(other)}, not {wanted}")
    bases = " or ".join(base.__name__ for kind in kinds for base in BASES.get(kind, ()))
    raise InputError(f"{name} is not {wanted}" + (f": it must subclass {bases}" if bases else ""))


@functools.cache
def _stems(package: str) -> list[str]:
    modules = pkgutil.iter_modules(importlib.import_module(package).__path__)
    return sorted(module.name for module in modules if not module.name.startswith("_"))


def built_in(kind: Kind) -> Sequence[str]:
    return _stems(PACKAGES[kind]) if kind in PACKAGES else list(TABLES.get(kind, ()))


def shipped_scenarios() -> dict[str, Path]:
    return {path.stem: path for path in sorted(Path(str(resources.files("arena.scenarios"))).glob("*.toml"))}


def installed(kind: Kind) -> dict[str, str]:
    """Each entry point's name, and its `module:Class`. None can take a built-in's name."""
    return _entry_points(kind, tuple(sys.path)) if kind in PACKAGES else {}


@functools.cache
def _entry_points(kind: Kind, search_path: tuple[str, ...]) -> dict[str, str]:
    from importlib import metadata

    found: dict[str, str] = {}
    for distribution in metadata.distributions():
        try:
            points = distribution.entry_points.select(group=PACKAGES[kind])
        except (TypeError, ValueError, OSError):  # one package's damaged metadata must not hide the others'
            continue
        for point in points:
            found.setdefault(point.name, point.value.partition("[")[0].replace(" ", ""))
    return {name: found[name] for name in sorted(found) if name not in built_in(kind)}


def kind_of(name: str, kinds: Sequence[Kind]) -> Kind | None:
    """The first of these kinds to have a built-in of this name, or else an entry point."""
    return next((kind for names in (built_in, installed) for kind in kinds if name in names(kind)), None)


def find(kinds: Sequence[Kind], name: str, folder: Folder = None, trusted: bool = True) -> object:
    """The class or object of this name. With no kinds, a member of a file or a module may be anything."""
    source, member = split_name(name)
    if source:
        if not trusted:
            raise Untrusted(f"{name} is code, and a spec read from data may name only built-in and installed plugins")
        return _member(kinds, load(source, folder), source, member)
    kind = kind_of(name, kinds)
    if kind is None:
        raise InputError(_unknown(kinds, name))
    return _registered(kind, name)


def _registered(kind: Kind, name: str) -> object:
    if kind in TABLES:
        return TABLES[kind][name]
    target = f"{PACKAGES[kind]}.{name}" if name in built_in(kind) else installed(kind)[name]
    source, _, member = target.partition(":")
    package = PACKAGES[kind] if name in built_in(kind) else source.partition(".")[0]
    with blaming(f"the {kind} {name} failed on import", package):
        module = importlib.import_module(source)
    try:
        return _member([kind], module, source, member)
    except InputError as error:
        raise PluginError(f"the {kind} {name} can't be loaded: {error}") from None


def _unknown(kinds: Sequence[Kind], name: str) -> str:
    if other := kind_of(name, list(BASES)):
        return f"{name} is {with_article(other)}, not {' or '.join(map(with_article, kinds))}"
    known = [known for kind in kinds for known in (*built_in(kind), *installed(kind))]
    hint = suggestion(name, known) if known and not set(name) & set("./\\:") else "Name one as in file.py:Name."
    return f"there is no {' or '.join(map(noun, kinds))} {name!r}. {hint}"


def _member(kinds: Sequence[Kind], module: ModuleType, source: str, member: str) -> object:
    what, defined = " or ".join(map(noun, kinds)) or "plugin", defined_in(module)
    if member:
        try:
            thing = functools.reduce(getattr, member.split("."), module)
        except AttributeError:
            known = plugins_among(kinds, defined) or [name for name in vars(module) if not name.startswith("_")]
            raise InputError(f"{source} has no {what} {member!r}. {suggestion(member, known)}") from None
        require(kinds, thing, f"{source}:{member}")
        return thing
    names = plugins_among(kinds, defined)
    if len(names) > 1:
        raise InputError(f"{source} holds {', '.join(names)}. Name one {what}, as in {source}:{names[0]}")
    if not names:
        for name, cls in defined.items():
            if isinstance(cls, type) and not name.startswith("_"):
                require(kinds, cls, f"{source} defines no {what}: {name}")
        raise InputError(f"{source} defines no {what}")
    return getattr(module, names[0])


def plugins_among(kinds: Sequence[Kind], defined: Mapping[str, object]) -> list[str]:
    """The public plugins of a module, less aliases and base classes that can't play by themselves."""
    found: dict[str, object] = {}
    for name, thing in defined.items():
        if not name.startswith("_") and thing not in found.values() and any(is_of(k, thing) for k in kinds or BASES):
            found[name] = thing
    parents = {base for thing in found.values() for base in getattr(thing, "__mro__", ())[1:]}
    return [name for name, thing in found.items() if thing not in parents or _can_move(thing)]


def _can_move(cls: object) -> bool:
    return all(getattr(cls, move, None) is not getattr(BASES[kind][0], move) for kind, move in MOVES.items())


def lookup(kind: Kind, name: str) -> type:
    """The class of this name."""
    found = find([kind], name)
    return found if isinstance(found, type) else type(found)


def available(kind: Kind) -> dict[str, type | PluginError]:
    """Every built-in and installed name, with its class or the reason that it can't be loaded."""
    _entry_points.cache_clear()
    listing: dict[str, type | PluginError] = {}
    for name in (*built_in(kind), *installed(kind)):
        try:
            listing[name] = lookup(kind, name)
        except PluginError as error:
            listing[name] = error
    return listing
