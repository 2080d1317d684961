"""The parameters of a class, whether attrs, dataclasses or its author wrote its `__init__`."""

import dataclasses
import functools
import inspect
import sys
import types
import typing
from typing import Any

import attrs

from ..rules import Game

STARRED = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)


def parameters(cls: type) -> list[inspect.Parameter]:
    """The named ones, in order, but a game's own before those that every game has. No annotation reads as `Any`."""
    shared = signature(Game).parameters if isinstance(cls, type) and issubclass(cls, Game) else ()
    named = [each for each in signature(cls).parameters.values() if each.kind not in STARRED]
    return sorted(named, key=lambda each: each.name in shared and each.kind is each.KEYWORD_ONLY)


@functools.cache
def signature(cls: type) -> inspect.Signature:
    """The constructor's signature, with annotations resolved and default factories called."""
    try:
        plain = inspect.signature(cls)
    except ValueError:  # a class written in C
        plain = inspect.signature(lambda *args, **kwargs: None)
    return plain.replace(parameters=[_completed(cls, each) for each in plain.parameters.values()])


def has_attrs_constructor(cls: type) -> bool:
    owner, generated = _constructor(cls)
    return generated and "__attrs_attrs__" in vars(owner)


def _constructor(cls: type) -> tuple[type, bool]:
    """The class whose `__init__` it has, and whether a library wrote that."""
    owner = next(base for base in cls.__mro__ if "__init__" in vars(base))
    return owner, getattr(vars(owner)["__init__"], "__code__", _completed.__code__).co_filename.startswith("<")


def field_of(cls: type, parameter: str) -> "attrs.Attribute[object] | dataclasses.Field[object] | None":
    if dataclasses.is_dataclass(cls) and "__attrs_attrs__" not in vars(cls):
        return cls.__dataclass_fields__.get(parameter)
    return next((field for field in attrs.fields(cls) if field.alias == parameter), None) if attrs.has(cls) else None


def _completed(cls: type, parameter: inspect.Parameter) -> inspect.Parameter:
    owner, generated = _constructor(cls)
    annotation, default, factory = parameter.annotation, parameter.default, None
    if generated and (field := field_of(owner, parameter.name)):
        annotation = field.type  # the signature has that of the converter's argument
        owner = next((base for base in owner.__mro__ if field.name in inspect.get_annotations(base)), owner)
        factory = getattr(field, "default_factory", None) or getattr(field.default, "factory", None)
    if callable(factory):
        try:
            default = factory()
        except Exception:  # it needs the instance, or it is broken, which the constructor will report
            default = ...
    return parameter.replace(default=default, annotation=_resolved(annotation, owner))


def _resolved(annotation: object, owner: type) -> object:
    if annotation is inspect.Parameter.empty or annotation is None:
        return Any
    namespace = getattr(sys.modules.get(owner.__module__), "__dict__", {})
    try:
        return typing.get_type_hints(types.SimpleNamespace(__annotations__={"it": annotation}), namespace)["it"]
    except Exception:  # such as a name imported only for type checkers
        return Any


def alternatives(annotation: object) -> list[object]:
    """The members of a union. Anything else is its own only one."""
    origin = typing.get_origin(annotation)
    if origin in (typing.Union, types.UnionType):
        return [each for member in typing.get_args(annotation) for each in alternatives(member)]
    return [annotation]
