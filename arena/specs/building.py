"""Turns a spec into an object, reading each argument as its parameter's annotation asks."""

import contextlib
import inspect
import math
import numbers
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from inspect import BoundArguments
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import attrs
import numpy as np

from ..errors import InputError, suggestion
from ..rules import Game, Player
from ..rules.fresh import Recipe
from .describing import describe, name_of, remember_arguments, remember_name
from .failures import PluginError, Untrusted, blaming
from .registry import BASES, Kind, find, is_of, kind_of, require, with_article
from .signatures import alternatives, has_attrs_constructor, parameters, signature
from .sources import Folder, locate
from .syntax import Spec, parse, split_name, write

# What an untyped argument may name.
_PARTS: list[Kind] = [kind for kind in BASES if kind not in ("game", "regret", "feedback")]
_SEQUENCES = (tuple, list, Sequence, Iterable, np.ndarray)
_WANTED: dict[object, str] = {
    float: "a number",
    int: "a whole number",
    bool: "True or False",
    str: "a string",
    Path: "a path",
    type(None): "None",
} | dict.fromkeys(_SEQUENCES, "a list")
MAX_WRAPPERS = 3  # around one player. Each may run many copies of what it wraps, so their costs multiply.
_UNFIT = object()
_USE_ATTRS = (
    "A game can't be a dataclass or set its own attributes in __init__: put @attrs.frozen above its class, "
    "and list its parameters as fields, as in `k: int = 5`"
)


def build(kind: Kind, spec: object, /, *, folder: Folder = None, trusted: bool = True, **overrides: Any) -> Any:
    """The object that `spec` stands for: text, a `Spec`, a class, or the object itself.

    `overrides` replace the spec's own arguments. Paths are relative to `folder`. Unless `trusted`, the spec may name
    only built-in and installed plugins, and no file.
    """
    builder = _Builder(folder, trusted)
    if isinstance(spec, str | os.PathLike):
        spec = parse(os.fspath(spec))
    if isinstance(spec, Spec):
        return builder.named([kind], spec, overrides)
    if not is_of(kind, spec):
        require([kind], spec, describe(spec))
    return builder.complete(spec, Spec(""), overrides)


def _refuse_deep_wrapping(thing: object, around: tuple[object, ...] = ()) -> None:
    if not isinstance(thing, Player) or any(thing is each for each in around):
        return
    if len(around) > MAX_WRAPPERS:
        name = name_of(type(around[0]))
        raise InputError(f"{name} has wrappers nested past the limit of {MAX_WRAPPERS}, and their costs multiply")
    for held in vars(thing).values():
        for part in held if isinstance(held, list | tuple) else [held]:
            _refuse_deep_wrapping(part, (*around, thing))


@attrs.frozen
class _Builder:
    folder: Folder
    trusted: bool

    def named(self, kinds: Sequence[Kind], spec: Spec, overrides: Mapping[str, object]) -> Any:
        _refuse_sweep(spec)
        thing = find(kinds, spec.name, self.folder, self.trusted)
        if not isinstance(thing, type):
            if not spec.bare:
                raise InputError(f"{spec.name} is not a class, so it takes no arguments")
            if split_name(spec.name)[1]:
                remember_name(thing, spec.name)
        return self.complete(thing, spec, overrides)

    def complete(self, thing: Any, spec: Spec, overrides: Mapping[str, object]) -> Any:
        """An instance of a class, with the spec's arguments, or an object with these changes."""
        if isinstance(thing, type):
            bound = self.bind(thing, spec, overrides)
            with _constructing(thing):
                recipe = Recipe.of(thing, bound.args, bound.kwargs) if issubclass(thing, Player) else None
                thing, overrides = thing(*bound.args, **bound.kwargs), {}
            if recipe:
                recipe.attach(thing)
            remember_arguments(thing, bound)
        if isinstance(thing, Game) and not hasattr(thing, "parts"):
            raise InputError(f"{name_of(type(thing))} was never set up. {_USE_ATTRS}")
        _refuse_deep_wrapping(thing)
        if not overrides:
            return thing
        if not attrs.has(type(thing)):
            raise InputError(f"{describe(thing)} is already made, so it can't be given {', '.join(overrides)}")
        changes = self.bind(type(thing), spec, overrides, partial=True).arguments
        with _constructing(type(thing)):
            return attrs.evolve(thing, **changes)

    def bind(self, cls: type, spec: Spec, overrides: Mapping[str, object], partial: bool = False) -> BoundArguments:
        whole, name = signature(cls), name_of(cls)
        known = [each.name for each in parameters(cls)]
        unknown = [key for key in (*spec.kwargs, *overrides) if key not in known]
        if unknown and not any(each.kind is each.VAR_KEYWORD for each in whole.parameters.values()):
            raise InputError(f"{name} has no parameter {unknown[0]!r}. {_advice(cls, unknown[0], known)}")
        try:
            bound = whole.bind_partial(*spec.args, **spec.kwargs)
        except TypeError as error:
            usage = ", ".join(f"{key}=..." for key in known)
            raise InputError(f"{name}: {error}. Write {name}({usage})") from None
        for key, value in whole.bind_partial(**overrides).arguments.items():
            spare = whole.parameters[key].kind is inspect.Parameter.VAR_KEYWORD
            bound.arguments[key] = bound.arguments.get(key, {}) | value if spare else value
        for key, each in whole.parameters.items():
            if key not in bound.arguments:
                if key in known and each.default is each.empty and not partial:
                    raise InputError(f"{name} needs the argument {key}, as in {name}({key}=...)")
                continue
            value, place, annotation = bound.arguments[key], f"{name}'s {key}", each.annotation
            if annotation is Any and type(each.default) in (str, tuple):
                annotation = type(each.default) | Any
            if each.kind is each.VAR_KEYWORD:
                bound.arguments[key] = {word: self.read(item, annotation, place) for word, item in value.items()}
            elif each.kind is each.VAR_POSITIONAL:
                bound.arguments[key] = tuple(self.read(item, annotation, place) for item in value)
            else:
                bound.arguments[key] = self.read(value, annotation, place)
        return bound

    def read(self, value: object, annotation: object, place: str) -> object:
        """An argument as its annotation wants it."""
        options = alternatives(annotation)
        meant = self.resolve(value, options) if isinstance(value, str | Spec) else value
        if isinstance(meant, type) and any(is_of(kind, meant) for option in options for kind in _kinds(option)):
            meant = self.complete(meant, Spec(""), {})
        # An option that takes the value unchanged goes first, so that `int | float` keeps 2.0 and 2 apart.
        for option in sorted(options, key=lambda option: (option is not Path, option is not type(meant))):
            fitted = self.fit(meant, option, place)
            if fitted is not _UNFIT:
                return fitted
        shown = write(value) if isinstance(value, Spec) else describe(value)
        raise InputError(f"{place} must be {' or '.join(dict.fromkeys(map(_wanted, options)))}, not {shown[:80]}")

    def resolve(self, value: str | Spec, options: list[object]) -> object:
        """What a string or a name stands for: an object, or just its own text."""
        kinds = list(dict.fromkeys(kind for option in options for kind in _kinds(option)))
        textual = any(option in (str, Path) or get_origin(option) is Literal for option in options)
        if isinstance(value, str):
            return self.named(kinds, parse(value), {}) if kinds and not textual else value
        _refuse_sweep(value)
        source, member = split_name(value.name)
        if textual and value.bare and not (source and member and not set(options) <= {str, Path, type(None)}):
            return value.name
        if source and value.bare and type in options:  # the class itself is wanted, and not an instance
            return find([], value.name, self.folder, self.trusted)
        if kinds or source:
            return self.named(kinds, value, {})
        if any(map(_is_open, options)) and (not value.bare or kind_of(value.name, _PARTS)):
            return self.named(_PARTS, value, {})
        return value.name if value.bare and any(map(_is_open, options)) else value

    def fit(self, value: object, option: object, place: str) -> object:
        origin = get_origin(option) or option
        if isinstance(value, Spec):
            return _UNFIT
        if origin in (int, float):
            return _number(value, origin)
        if origin is bool:
            return bool(value) if isinstance(value, bool | np.bool_) else _UNFIT
        if origin is Literal:
            return value if isinstance(value, str | int | None) and value in get_args(option) else _UNFIT
        if origin is Path:
            if not isinstance(value, str | os.PathLike):
                return _UNFIT
            if not self.trusted:
                raise Untrusted(f"{place} is the file {value}, and a spec read from data may not name files")
            # Made absolute, a path means the same when the object's description is built in that folder again.
            return locate(value, self.folder and Path(self.folder).absolute())
        if origin in _SEQUENCES:
            return self.sequence(value, origin, get_args(option), place)
        if not _is_open(option):
            return value if isinstance(origin, type) and isinstance(value, origin) else _UNFIT
        return [self.read(item, Any, place) for item in value] if type(value) is tuple else value

    def sequence(self, value: object, origin: object, items: tuple[object, ...], place: str) -> object:
        if not isinstance(value, tuple | list | range | np.ndarray) or getattr(value, "ndim", 1) == 0:
            return _UNFIT
        if origin is np.ndarray:
            try:
                return value if isinstance(value, np.ndarray) else np.array(value, float)
            except (TypeError, ValueError, OverflowError):
                return _UNFIT
        if origin is not tuple or not items or items[-1] is ...:
            items = (items[0] if items else Any,) * len(value)
        if len(items) != len(value):
            raise InputError(f"{place} must have {len(items)} items, not {len(value)}")
        read = [self.read(item, each, f"an item of {place}") for item, each in zip(value, items, strict=True)]
        return read if origin is list else tuple(read)


def _advice(cls: type, wrong: str, known: list[str]) -> str:
    if wrong in inspect.get_annotations(cls) and "__init__" not in vars(cls):
        decorator = "@attrs.frozen" if issubclass(cls, Game) else "@attrs.define"
        return f"To make its fields into parameters, put {decorator} above its class."
    if _is_handmade_game(cls):
        return _USE_ATTRS
    return suggestion(wrong, known) if known else "It takes none."


def _refuse_sweep(spec: Spec) -> None:
    if spec.name == "sweep" and not spec.bare:
        raise InputError("sweep(...) stands for several games, so it belongs in a scenario")
    if spec.name == "between" and not spec.bare:
        raise InputError("between(...) is a range to search, so it belongs in the game or the learner of stress or fit")


def _number(value: object, wanted: type) -> object:
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        return _UNFIT
    try:
        return _UNFIT if math.isnan(value) or (wanted is int and value != math.floor(value)) else wanted(value)
    except OverflowError:
        return _UNFIT


def _kinds(option: object) -> list[Kind]:
    """The kinds among which to look up a name, for this annotation."""
    origin = get_origin(option) or option
    if origin is Callable:
        return ["function"]
    if not isinstance(origin, type) or origin is object:
        return []
    return [kind for kind in BASES if any(base in origin.__mro__ or origin in base.__mro__ for base in BASES[kind])]


def _is_open(option: object) -> bool:
    """Whether an annotation is one that isn't checked."""
    origin = get_origin(option) or option
    return origin not in _WANTED and origin is not Literal and not _kinds(option)


def _wanted(option: object) -> str:
    origin = get_origin(option) or option
    if origin is Literal:
        return " or ".join(map(write, get_args(option)))
    if origin in _WANTED:
        return _WANTED[origin]
    whole = [kind for kind in _kinds(option) if kind == "function" or origin in BASES[kind]]
    return with_article(whole[0]) if whole else f"a {getattr(origin, '__name__', origin)}"


def _is_handmade_game(cls: type) -> bool:
    return issubclass(cls, Game) and not has_attrs_constructor(cls)


@contextlib.contextmanager
def _constructing(cls: type) -> Iterator[None]:
    name, package = name_of(cls), cls.__module__.partition(".")[0]
    if package != "arena":
        with blaming(f"{name} can't be made", package, f". {_USE_ATTRS}" if _is_handmade_game(cls) else ""):
            yield
        return
    try:
        yield
    except (PluginError, Untrusted):
        raise
    except Exception as error:
        # attrs' validators put the field and the value after the message.
        message = error.args[0] if error.args and isinstance(error.args[0], str) else str(error)
        kind = type(error) if isinstance(error, InputError) else InputError
        raise kind(message if message.startswith(name) else f"{name}: {message}") from error
