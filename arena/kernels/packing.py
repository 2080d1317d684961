"""Packs an object of a compiled class into the struct that compiled code works on.

A struct is a row of 8-byte slots: a number takes one; a generator or a nested struct, one for its address; an array,
one for its address and one for each dimension. Python owns all the memory, so compiled code counts no references.
"""

import array
import ctypes
import functools
import inspect
import struct
import uuid
from typing import Any, ClassVar

import attrs
import numpy as np
from numpy.typing import NDArray

from .inputs import Inputs, digest, is_builtin

_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)
_WORD = ctypes.sizeof(ctypes.c_size_t)
_AFTER_HEADERS = ctypes.cast(object.__basicsize__, ctypes.POINTER(ctypes.c_size_t))
_NUMBERS = {float: "d", np.float64: "d", int: "q", np.int64: "q", bool: "?7x", np.bool_: "?7x"}
# Through these, Numba's code may write past the end of an array.
_UNCHECKED = {"flat", "ctypes", "as_strided"}


@attrs.frozen
class _Frozen:
    """attrs gives every frozen class the same `__setattr__`."""


class NeedsPython(Exception):
    """Compiled code reached an attribute that it can't hold, or something that is safe only in Python."""


def is_compiled(thing: object) -> bool:
    return "_compiled" in type(thing).__dict__


def _address_of(values: NDArray[Any]) -> int:
    """Its `ctypes.data`, several times as quickly. NumPy's binary interface has it just after the object's header."""
    address: int = _AFTER_HEADERS[id(values) // _WORD]
    return address


def require_checked(inputs: Inputs) -> None:
    if inputs.mention(_UNCHECKED):
        raise NeedsPython


class Layout:
    """A class with the kind of each attribute, which is all that its methods are compiled for.

    A kind is a number's format, an array's (dtype, ndim, writeable), `np.random.Generator`, a `Layout`, or None.
    """

    named: ClassVar[dict[str, "Layout"]] = {}  # stored code refers to a layout by its name

    def __init__(self, cls: type, fields: dict[str, Any]) -> None:
        self.cls, self.fields = cls, fields
        self.nested = [kind for kind in fields.values() if isinstance(kind, Layout)]
        self.builtin: bool = is_builtin(cls) and all(layout.builtin for layout in self.nested)
        is_frozen = inspect.getattr_static(cls, "__setattr__") is _Frozen.__setattr__
        self.is_constant: bool = self.builtin and is_frozen and all(layout.is_constant for layout in self.nested)
        self.inputs = Inputs()  # of the members that have been compiled, unless the layout is built in
        self.slots: dict[str, int] = {}
        formats: list[str] = []
        for name, kind in fields.items():
            if kind is not None:
                self.slots[name] = len(formats)
                formats += [kind] if isinstance(kind, str) else "Q" * (1 + kind[1] if isinstance(kind, tuple) else 1)
        self.format = struct.Struct("=" + "".join(formats))

    def member(self, name: str) -> Any:
        """A method, property or constant of the class, for the compiler."""
        read = functools.partial(inspect.getattr_static, self.cls, name, None)
        if not self.builtin:
            self.inputs.add(read)
            require_checked(self.inputs)
        return read()

    @functools.cached_property
    def digest(self) -> str | None:
        """The same in any process with the same code. It is None if any of the code is a user's."""
        code = [_class_digest(self.cls), *(layout.digest for layout in self.nested)] if self.builtin else [None]
        kinds = [None if isinstance(kind, Layout) else kind for kind in self.fields.values()]
        return None if None in code else digest([*code, *self.fields, *kinds, *self.slots.items()])

    @functools.cached_property
    def name(self) -> str:
        name = f"{self.cls.__name__}_{self.digest or uuid.uuid4().hex}"
        Layout.named[name] = self
        return name


@functools.cache
def _class_digest(cls: type) -> str | None:
    inputs, names = Inputs(), [name for name in dir(cls) if not name.startswith("__")]
    for name in names:
        inputs.add(functools.partial(inspect.getattr_static, cls, name))
    return (code := inputs.digest()) and digest([cls.__module__, cls.__qualname__, *names, code])


_LAYOUTS: dict[Any, Layout] = {}


def _layout(cls: type, names: tuple[str, ...], kinds: tuple[Any, ...]) -> Layout:
    """An edit to a global that the class's compiled methods read makes a new layout, and so new code."""
    layout = _LAYOUTS.get((cls, names, kinds))
    if layout is None or (not layout.builtin and layout.inputs.changed):
        layout = _LAYOUTS[cls, names, kinds] = Layout(cls, dict(zip(names, kinds, strict=True)))
    return layout


class Packed:
    """An object's struct. Arrays are shared with the object, and numbers are copied.

    Objects packed with the same `shared` dictionary share the structs of what they have in common.
    """

    def __init__(self, source: object, shared: "dict[int, Packed] | None" = None) -> None:
        shared = {} if shared is None else shared
        self.source = source
        self._values = values = vars(source).copy()  # keeps alive whatever the slots point at
        slots: list[Any] = []
        kinds: list[Any] = []
        for name, value in values.items():
            if (cls := type(value)) is memoryview:
                cls = type(value := value.obj)
            kind: Any = None
            if cls in _NUMBERS:
                kind = _NUMBERS[cls]
                slots.append(value)
            elif cls is np.ndarray:
                if (flags := value.flags).c_contiguous and value.dtype.kind in "bfiu":
                    kind = (value.dtype, value.ndim, flags.writeable)
                    slots.append(_address_of(value))
                    slots += value.shape
            elif "_compiled" in cls.__dict__:
                inner = values[name] = pack(value, shared)
                kind = inner.layout
                slots.append(inner.address)
            elif cls is np.random.Generator:
                kind = cls
                slots.append(_capsule_pointer(value.bit_generator.capsule, b"BitGenerator"))
            kinds.append(kind)
        self.layout: Layout = _layout(type(source), tuple(values), tuple(kinds))
        self._row = array.array("Q", self.layout.format.pack(*slots) or bytes(8))
        self.address: int = self._row.buffer_info()[0]

    def copy_numbers(self) -> None:
        """Brings the object's numbers up to date with the struct's, and so for the objects in it."""
        for name, slot in () if self.layout.is_constant else self.layout.slots.items():
            kind = self.layout.fields[name]
            if isinstance(kind, Layout):
                self._values[name].copy_numbers()
            elif isinstance(kind, str):
                (vars(self.source)[name],) = struct.unpack_from("=" + kind, self._row, 8 * slot)


_CONSTANTS: dict[int, Packed] = {}  # such as a game, its spaces and its loss, which serve one match after another


def pack(source: object, shared: dict[int, Packed]) -> Packed:
    packed = shared.get(key := id(source)) or _CONSTANTS.get(key)
    if packed is None:
        packed = shared[key] = Packed(source, shared)
        if packed.layout.is_constant:
            if len(_CONSTANTS) >= 128:
                _CONSTANTS.clear()
            _CONSTANTS[key] = packed
    return packed
