"""People read a plugin's short name. JSON, errors and commands to copy keep its whole spec."""

import collections
from collections.abc import Iterable
from pathlib import PureWindowsPath

from ..errors import InputError
from ..specs.syntax import Spec, Value, parse, split_name, write

LONGEST_LIST = 60  # characters


def short_name(label: str) -> str:
    """A class goes by its own name, and a file without its folder. A long list is left out.

    >>> short_name("doubling(entries/a.py:Leader(eta=0.1))"), short_name("/home/me/b.py")
    ('doubling(Leader(eta=0.1))', 'b.py')
    >>> short_name(f"bernoulli(means={[0.5] * 20})")
    'bernoulli(means=...)'
    """
    try:
        spec = parse(label)
    except InputError:  # a scenario may give any name
        return label
    short = _shortened(spec)
    return label if short == spec else str(short)


def short_names(labels: Iterable[str]) -> dict[str, str]:
    """Those that would have the same short name stay as they are."""
    short = {label: short_name(label) for label in dict.fromkeys(labels)}
    uses = collections.Counter(short.values())
    return {label: name if uses[name] == 1 else label for label, name in short.items()}


def _shortened(value: Value) -> Value:
    if isinstance(value, tuple) and len(write(value)) > LONGEST_LIST:
        return Spec("...")
    if not isinstance(value, Spec):
        return value
    source, member = split_name(value.name)
    name = member or PureWindowsPath(source).name  # it knows both kinds of slash
    return Spec(name, tuple(map(_shortened, value.args)), {key: _shortened(each) for key, each in value.kwargs.items()})
