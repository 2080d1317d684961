"""Measures: the figures of a game, other than the regret, that a theorem may bound."""

import inspect
import keyword
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import TypeVar

from ..errors import InputError

# A function of the transcript, and perhaps of a comparator. It gives a number, or the figure after each round.
MeasureFunction = Callable[..., object]
Measures = Mapping[str, MeasureFunction | None]  # by name; None stands for one whose code is still to be found
NO_MEASURES: Measures = MappingProxyType({})

F = TypeVar("F", bound=MeasureFunction)


def measure(*, low: float | str | None = None, high: float | str | None = None) -> Callable[[F], F]:
    """A decorator that states the least and the most that a measure can be, which a test in expectation needs.

    Each is a number, or a formula that is known before play, such as "T".
    """

    def with_range(function: F) -> F:
        vars(function)["range"] = low, high
        return function

    return with_range


def by_name(given: Measures | Sequence[MeasureFunction] | MeasureFunction) -> Measures:
    """Functions go by their own names, unless they come in a dict."""
    if isinstance(given, Mapping):
        return named(given.items())
    functions = given if isinstance(given, Sequence) and not isinstance(given, str) else [given]
    return named((getattr(each, "__name__", type(each).__name__), each) for each in functions)


def named(pairs: Iterable[tuple[str, object]]) -> Measures:
    found: dict[str, MeasureFunction | None] = {}
    for name, function in pairs:
        if not (function is None or callable(function)):
            raise InputError(f"a measure is a function of the transcript, not {function!r}")
        if not (isinstance(name, str) and name.isidentifier()) or keyword.iskeyword(name):
            raise InputError(f'a formula can\'t name the measure {name}: give it a name, as in {{"cost": function}}')
        if function is not None and found.get(name) not in (None, function):
            raise InputError(f"two measures are called {name}: rename one")
        found[name] = found.get(name) if function is None else function
    return found


def takes_u(function: MeasureFunction, after: int, constants: Collection[str] = ()) -> bool:
    """Whether a comparator follows its first arguments. Raises `TypeError` or `ValueError` if no such call fits."""
    signature = inspect.signature(function)
    found = any(
        each.name == "u" or (each.default is each.empty and each.name not in constants)
        for each in list(signature.parameters.values())[after : after + 1]
        if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD)
    )
    signature.bind(*range(after + found), **dict.fromkeys(signature.parameters.keys() & constants))
    return found


def offered_by(*owners: object) -> Measures:
    """By games and adversaries, in their attribute `measures`."""
    return named(pair for owner in owners if hasattr(owner, "measures") for pair in by_name(owner.measures).items())
