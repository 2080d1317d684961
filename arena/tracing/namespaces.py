"""Puts stand-ins in the modules and classes that traced code reads, and takes them out again."""

import builtins
import contextlib
import dis
import functools
import gc
import inspect
import itertools
import sys
from collections.abc import Callable, Container, Iterator
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import NamedTuple

import numpy as np

from ..owners import module_of
from .paths import LIBRARIES, Refusal, Value, for_proof, is_traced_code, quote, sizing
from .sizes import unrounded
from .snapshots import Copier, Snapshot
from .stand_ins import stand_in
from .symbols import Symbol

ABSENT = object()
OURS = {"arena", "mpmath", "sympy", "z3"}  # the package, and what its provers compute with during a trace
INSTALLED = tuple(path for path in sys.path if path.endswith(("site-packages", "dist-packages")))


class Replacement(NamedTuple):
    owner: Value  # a module's dict, or a class
    name: str
    old: Value
    new: Value
    contents: Snapshot
    line: tuple[str, int]

    def is_intact(self) -> bool:
        return _names(self.owner).get(self.name) is self.new and self.contents.equals(_contents(self.new))


def _names(owner: Value) -> Value:
    return owner if isinstance(owner, dict) else vars(owner)


def _put(owner: Value, name: str, value: Value) -> None:
    if isinstance(owner, type):
        setattr(owner, name, value)
    elif value is ABSENT:
        del owner[name]
    else:
        owner[name] = value


def _contents(value: Value) -> Snapshot:
    return Snapshot.of({"": value})


def _private(name: str, value: Value, stand_in: Callable[[Value], Value]) -> Value:
    """A copy for traced code, so that no symbol is left in what the user keeps."""
    if sizing.is_exact and isinstance(value, float):
        return unrounded(value)
    if isinstance(value, FunctionType) and not value.__closure__:
        return stand_in(value)
    return Copier(lambda _, leaf: Symbol(leaf) if isinstance(leaf, np.ndarray) else stand_in(leaf))(name, value)


@functools.cache
def _globals_in(code: CodeType) -> set[str]:
    """Not the attributes, which may share a name with a global that can't be copied."""
    return {each.argval for each in dis.get_instructions(code) if each.opname.endswith(("_GLOBAL", "_NAME"))}


@functools.cache
def _handles_errors(code: CodeType) -> bool:
    """Whether it has an `except`, with or without a type, or calls `contextlib.suppress`."""
    steps = [each.opname for each in dis.get_instructions(code)]
    is_bare = ("PUSH_EXC_INFO", "POP_TOP") in itertools.pairwise(steps)
    return is_bare or "CHECK_EXC_MATCH" in steps or "suppress" in code.co_names


@functools.cache
def _tests_identity(code: CodeType) -> bool:
    """Whether it has `is True`, `case False` or the like, which no symbol can answer."""
    steps = list(dis.get_instructions(code))
    operands = (each.argval for k, step in enumerate(steps) if step.opname == "IS_OP" for each in steps[k - 2 : k])
    return any(each is True or each is False or each in ("True_", "False_") for each in operands)


def _arguments(frame: FrameType) -> list[Value]:
    """Of a call that has just begun. The first may be a learner, whatever it is called."""
    names, rest, _, values = inspect.getargvalues(frame)
    return [*(values[name] for name in names if name in values), *(values.get(rest, ()) if rest else ())]


def _is_a_plugins(module: str) -> bool:
    """Installed code counts too, since a learner may come in a package."""
    return module.partition(".")[0] not in LIBRARIES | OURS


def _used_by(frame: FrameType) -> Iterator[tuple[Value, str]]:
    """The globals that the function names, and the data that it names in the user's classes and modules."""
    names, module = frame.f_code.co_names, frame.f_globals
    yield from ((module, name) for name in _globals_in(frame.f_code) if name in module or name in vars(builtins))
    for value in (*map(type, _arguments(frame)[:1]), *map(module.get, names)):
        for owner in value.__mro__ if isinstance(value, type) else [value] if isinstance(value, ModuleType) else []:
            home = owner.__module__ if isinstance(owner, type) else owner.__name__
            for name in names if home.partition(".")[0] not in LIBRARIES else ():
                # The rest of a class is watched as a whole, and the rest of a module only here.
                is_watched = isinstance(owner, ModuleType) and _is_a_plugins(home) and name in vars(owner)
                if is_watched or type(vars(owner).get(name)) in (int, float, np.float64, list, dict, np.ndarray):
                    yield owner if isinstance(owner, type) else vars(owner), name


def _classes_in(frame: FrameType) -> set[type]:
    """The user's classes that the function names, or that its arguments hold or are made of."""
    kinds = [frame.f_globals.get(name) for name in _globals_in(frame.f_code)]
    copier = Copier(lambda _, leaf: kinds.append(leaf))
    copier("arguments", _arguments(frame))
    kinds += copier.form.values()
    return {cls for kind in kinds if isinstance(kind, type) for cls in kind.__mro__ if _is_a_plugins(cls.__module__)}


def _held_by(cls: type) -> Snapshot:
    """Its data, and what its methods hold in their defaults and closures."""
    held = {}
    for name, member in vars(cls).items():
        if name == "__annotate_func__":  # Python's own since 3.14, whose closure is the class itself
            continue
        value = getattr(member, "fget", None) or getattr(member, "__func__", member)
        if isinstance(value, FunctionType) or not (name.startswith(("__", "_abc")) or hasattr(type(value), "__get__")):
            held[f"{cls.__name__}.{name}"] = value
    return Snapshot.of(held)


def _serves_a_library(frame: FrameType, traced: Container[int]) -> bool:
    """Whether it is installed code that traced code didn't call, such as a hook for imports or one of JAX's helpers."""
    if not frame.f_code.co_filename.startswith(INSTALLED) or str(frame.f_globals.get("__name__")).startswith("arena."):
        return False
    caller = frame.f_back
    return not caller or not (id(caller.f_code) in traced or caller.f_globals.get("__package__") == __package__)


@contextlib.contextmanager
def standing_in(stand_in: Callable[[Value], Value] = stand_in) -> Iterator[None]:
    """Names are replaced as each function is entered. Code that changes one is refused, since that is hidden state."""
    seen: dict[int, set[tuple[type, ...]]] = {}  # for each function's code, the types of its arguments
    replaced: dict[tuple[int, str], Replacement] = {}
    classes: dict[type, tuple[Snapshot, str]] = {}  # what each held at first, and the line that led to it

    def enter(frame: FrameType, *_: object) -> None:
        code = frame.f_code
        if not is_traced_code(frame) or _serves_a_library(frame, seen):
            return
        kinds, kind = seen.setdefault(id(code), set()), tuple(map(type, _arguments(frame)))
        if kind in kinds:
            return
        kinds.add(kind)
        if _is_a_plugins(module_of(frame)):
            place = quote(code.co_filename, code.co_firstlineno)
            if for_proof.get() and _handles_errors(code):
                raise Refusal(f"it catches errors, and a proof can't follow it into the handler{place}")
            if for_proof.get() and _tests_identity(code):
                raise Refusal(f"it compares with `is True` or `is False`, which a proof can't follow{place}")
            classes.update({cls: (_held_by(cls), place) for cls in _classes_in(frame) - classes.keys()})
        for owner, name in _used_by(frame):
            if (id(owner), name) not in replaced:
                old = _names(owner).get(name, ABSENT)
                new = _private(name, vars(builtins)[name] if old is ABSENT else old, stand_in)
                line = code.co_filename, code.co_firstlineno
                replaced[id(owner), name] = Replacement(owner, name, old, new, _contents(new), line)
                _put(owner, name, new)

    watcher, collects = sys.gettrace(), gc.isenabled()
    gc.disable()  # a collection runs callbacks, which would pass for calls that the traced code made
    sys.settrace(enter)
    try:
        yield
        sys.settrace(watcher)
        for each in replaced.values():
            if not each.is_intact():
                raise Refusal(f"it changes {each.name}, which all players share{quote(*each.line)}")
    finally:
        sys.settrace(watcher)
        if collects:
            gc.enable()
        for each in replaced.values():
            _put(each.owner, each.name, each.old)
    for cls, (held, line) in classes.items():
        if not held.equals(_held_by(cls)):
            raise Refusal(f"it changes what the class {cls.__name__} holds, which all players share{line}")
