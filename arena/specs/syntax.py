"""The text of a spec, read and written. Nothing here evaluates anything, or looks at a file."""

import contextlib
import re
from collections.abc import Iterator, Mapping
from typing import NoReturn, TypeAlias

import attrs

from ..errors import InputError

Value: TypeAlias = "float | str | Spec | tuple[Value, ...] | None"

MAX_LENGTH = 1_000_000
MAX_DEPTH = 32
MAX_DIGITS = 400

_CONSTANTS = {"True": True, "true": True, "False": False, "false": False, "None": None}
_SPACE = re.compile(r"\s*")
_KEYWORD = re.compile(r"([^\W\d]\w*)\s*=")
_MEMBER = re.compile(r":[^\W\d][\w.]*")
_NUMBER = re.compile(r"[-+]?(?:(?:\d+(?:_\d+)*+(?:\.\d*+)?|\.\d++)(?:[eE][-+]?\d++)?|inf|nan)", re.ASCII)
_STRING = re.compile(r""""(?:[^"]|"")*+"|'(?:[^']|'')*+'""")  # no backslash escapes, so Windows paths are safe
_WORD = re.compile(r"""[^()\[\],="']+""")
# A path's brackets are balanced. That tells `entry (1).py` from `doubling(my.py)`.
_OUTER_PATH = re.compile(rf"""(?:[^()]|\([^()"']*+\))*?\.py(?:{_MEMBER.pattern})?(?=\s*(?:\(|$))""")
_INNER_PATH = re.compile(
    rf"""(?:[^()\[\],]|\([^()"']*+\)|\[[^\[\]"']*+\])*?\.(?:py|csv|tsv|txt)(?:{_MEMBER.pattern})?(?=\s*[(),\]])"""
)


@attrs.frozen
class Spec:
    """A name and its arguments: numbers, strings, booleans, None, specs, and tuples of these. A bare word is a spec."""

    name: str
    args: tuple[Value, ...] = ()
    kwargs: Mapping[str, Value] = attrs.field(factory=dict, hash=False)

    @property
    def bare(self) -> bool:
        return not self.args and not self.kwargs

    @property
    def arguments(self) -> tuple[Value, ...]:
        return *self.args, *self.kwargs.values()

    def given(self, arguments: tuple[Value, ...]) -> "Spec":
        """The same call, with these in place of its `arguments`."""
        count = len(self.args)
        return Spec(self.name, arguments[:count], dict(zip(self.kwargs, arguments[count:], strict=True)))

    def __str__(self) -> str:
        return _write_spec(self, outermost=True)


def split_name(name: str) -> tuple[str, str]:
    """The file or module in a name, and the member after its colon. Either may be empty."""
    if name.endswith(".py"):
        return name, ""
    source, colon, member = name.rpartition(":")
    return (source, member) if source and _MEMBER.fullmatch(colon + member) else ("", name)


def parse(text: str) -> Spec:
    if not isinstance(text, str):
        raise InputError(f"a spec is text, such as 'ewa(eta=0.1)', not {text!r}")
    if len(text) > MAX_LENGTH:
        raise InputError(f"the spec has {len(text):,} characters, and the limit is {MAX_LENGTH:,}")
    reader = _Reader(text)
    spec = reader.value(0)
    if not isinstance(spec, Spec):
        reader.fail("expected a name, such as ewa or my.py:Spiteful", at=0)
    if reader.peek():
        reader.fail("expected name(arguments), and nothing after it")
    return spec


def words(value: Value) -> Iterator[str]:
    """The names and the strings in a parsed spec."""
    if isinstance(value, tuple):
        for item in value:
            yield from words(item)
    elif isinstance(value, Spec):
        yield value.name
        yield from words(value.arguments)
    elif isinstance(value, str):
        yield value
        with contextlib.suppress(InputError):  # it may be a spec in quotes
            yield from words(parse(value))


@attrs.define
class _Reader:
    text: str
    at: int = 0

    def fail(self, problem: str, at: int | None = None) -> NoReturn:
        at = self.at if at is None else at
        start = max(0, at - 40)
        shown = re.sub(r"\s", " ", self.text[start : at + 30])
        raise InputError(f"{problem}, at character {at + 1} of the spec:\n  {shown}\n  {' ' * (at - start)}^")

    def take(self, pattern: re.Pattern[str]) -> str:
        match = pattern.match(self.text, self.at)
        if match is None:
            return ""
        self.at = match.end()
        return match[0]

    def peek(self) -> str:
        self.take(_SPACE)
        return self.text[self.at : self.at + 1]

    def value(self, depth: int) -> Value:
        if depth > MAX_DEPTH:
            self.fail(f"the nesting is deeper than the limit of {MAX_DEPTH}")
        first, start = self.peek(), self.at
        if first in ("'", '"'):
            quoted = self.take(_STRING) or self.fail("this quote is never closed")
            string = quoted[1:-1].replace(first * 2, first)
            member = self.take(_MEMBER)
            return self.call(string + member, depth) if member or self.peek() == "(" else string
        if path := self.take(_INNER_PATH if depth else _OUTER_PATH):
            return self.call(path, depth)
        if first in ("[", "("):
            items, _ = self.items(depth, keywords=False)
            grouped = first == "(" and len(items) == 1 and not self.text[start : self.at - 1].rstrip().endswith(",")
            return items[0] if grouped else items
        word = self.take(_WORD).strip() or self.fail("expected a value" if depth else "expected a name")
        if word in _CONSTANTS:
            return _CONSTANTS[word]
        if not _NUMBER.fullmatch(word):
            return self.call(word, depth)
        if len(word) > MAX_DIGITS:
            self.fail(f"this number is longer than the limit of {MAX_DIGITS} digits", start)
        return int(word) if word.lstrip("+-").replace("_", "").isdigit() else float(word)

    def call(self, name: str, depth: int) -> Spec:
        return Spec(name, *self.items(depth, keywords=True)) if self.peek() == "(" else Spec(name)

    def items(self, depth: int, keywords: bool) -> tuple[tuple[Value, ...], dict[str, Value]]:
        opening = self.at
        closer = ")" if self.text[opening] == "(" else "]"
        self.at += 1
        args: list[Value] = []
        kwargs: dict[str, Value] = {}
        while self.peek() != closer:
            start = self.at
            if not self.peek():
                self.fail("this bracket is never closed", opening)
            if keywords and (key := self.take(_KEYWORD)[:-1].strip()):
                if key in kwargs:
                    self.fail(f"{key} is given twice", start)
                kwargs[key] = self.value(depth + 1)
            elif kwargs:
                self.fail("an argument without a name can't follow a named one")
            else:
                args.append(self.value(depth + 1))
            if self.peek() == ",":
                self.at += 1
            elif self.peek() not in (closer, ""):
                self.fail(f"expected ',' or '{closer}'")
        self.at += 1
        return tuple(args), kwargs


def write(value: object) -> str:
    """The text of an argument."""
    if isinstance(value, Spec):
        return _write_spec(value, outermost=False)
    if isinstance(value, str):
        return '"' + value.replace('"', '""') + '"'
    if isinstance(value, tuple | list):
        return f"[{', '.join(map(write, value))}]"
    if isinstance(value, float):
        return repr(float(value)).removesuffix(".0")
    return repr(value)


def _write_spec(spec: Spec, outermost: bool) -> str:
    arguments = ", ".join([*map(write, spec.args), *(f"{key}={write(value)}" for key, value in spec.kwargs.items())])
    name = spec.name
    if not _reads_back(name, outermost):
        source, member = split_name(name)
        if not (source and member):
            return f"{write(name)}({arguments})"
        name = f"{write(source)}:{member}"
    return f"{name}({arguments})" if arguments else name


def _reads_back(name: str, outermost: bool) -> bool:
    """Whether a name can be written without quotes."""
    if name.isidentifier():
        return name not in (*_CONSTANTS, "inf", "nan")
    try:
        return parse(name) == Spec(name) if outermost else parse(f"f({name})") == Spec("f", (Spec(name),))
    except InputError:
        return False
