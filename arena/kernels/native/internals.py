"""What rests on Numba's undocumented parts, besides `fusing`: a type for packed objects, calls by address, stored code.

If a release of Numba breaks any of them, `jit` warns and runs the code as Python.
"""

import contextlib
import functools
import pickle
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import caching, cgutils, compiler, imputils, rewrites, serialize
from numba.core.runtime import rtsys
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    NativeValue,
    infer_getattr,
    intrinsic,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
    unbox,
)
from numba.np.arrayobj import populate_array

from .. import cache
from ..inputs import Inputs, digest
from ..packing import Layout, NeedsPython, Packed
from .fusing import Pipeline

SLOT = ir.IntType(64)
_NUMBERS = {"d": types.float64, "q": types.int64, "?7x": types.boolean}


class Struct(types.Type):  # type: ignore[misc]
    """The Numba type of a layout. It holds only the name, since types are pickled with stored code."""

    @property
    def of(self) -> Layout:
        return Layout.named[self.name]

    def field(self, name: str) -> Any:
        kind = self.of.fields[name]
        if kind is None:
            raise NeedsPython(f"{self.of.cls.__name__}.{name}")
        if isinstance(kind, tuple):
            return types.Array(numba.from_dtype(kind[0]), kind[1], "C", readonly=not kind[2])
        if kind is np.random.Generator:
            return types.NumPyRandomGeneratorType("NumPyRandomGeneratorType")
        return Struct(kind.name) if isinstance(kind, Layout) else _NUMBERS[kind]


_struct = functools.cache(Struct)
Packed._numba_type_ = property(lambda packed: _struct(packed.layout.name))  # type: ignore[attr-defined]


@functools.cache
def _dispatcher(function: FunctionType) -> Any:
    no_wrappers: dict[str, bool] = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return jit(function, forceinline=True, boundscheck=True, error_model="numpy", **no_wrappers)


def _getter_signature(context: Any, struct: Struct, member: property) -> Any:
    return types.Dispatcher(_dispatcher(member.fget)).get_call_type(context, (struct,), {})


class Method(types.BoundFunction):  # type: ignore[misc]
    def __init__(self, struct: Struct, name: str) -> None:
        self.this = struct
        self.typing_key = name
        types.Opaque.__init__(self, f"{struct}.{name}")

    @property
    def key(self) -> Any:
        return self.name

    @property
    def function(self) -> Any:
        return _dispatcher(self.this.of.member(self.typing_key))

    def get_call_type(self, context: Any, args: Any, kws: Any) -> Any:
        args = (self.this, *map(types.unliteral, args))
        return types.Dispatcher(self.function).get_call_type(context, args, kws).as_method()

    def get_impl_key(self, signature: Any) -> Any:
        return self.function.get_overload(signature.args)


@register_model(Struct)
class _Model(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, struct: Struct) -> None:
        super().__init__(manager, struct, SLOT.as_pointer())


register_model(Method)(_Model)  # a bound method is held as its struct


@infer_getattr
class _Attributes(AttributeTemplate):  # type: ignore[misc]
    key = Struct

    def generic_resolve(self, struct: Struct, name: str) -> Any:
        if name in struct.of.fields:
            return struct.field(name)
        member = struct.of.member(name)
        if isinstance(member, property):
            return _getter_signature(self.context, struct, member).return_type
        if isinstance(member, FunctionType):
            return Method(struct, name)
        return numba.typeof(member) if isinstance(member, int | float) else None


def _slot(builder: Any, row: Any, index: int, kind: Any) -> Any:
    return builder.bitcast(builder.gep(row, [SLOT(index)]), kind.as_pointer())


def _fixed(builder: Any, row: Any, index: int, kind: Any) -> Any:
    """Reads a slot that never changes, and says so: LLVM can then lift it out of loops."""
    value = builder.load(_slot(builder, row, index, kind))
    value.set_metadata("invariant.load", builder.module.add_metadata([]))
    return value


def _array(context: Any, builder: Any, kind: Any, row: Any, index: int) -> Any:
    item = context.get_data_type(kind.dtype)
    itemsize = SLOT(context.get_abi_sizeof(item))
    shape = [_fixed(builder, row, index + 1 + axis, SLOT) for axis in range(kind.ndim)]
    strides = [functools.reduce(builder.mul, shape[axis + 1 :], itemsize) for axis in range(kind.ndim)]
    array = context.make_array(kind)(context, builder)
    populate_array(array, _fixed(builder, row, index, item.as_pointer()), shape, strides, itemsize, meminfo=None)
    return array._getvalue()


def _generator(context: Any, builder: Any, kind: Any, row: Any, index: int) -> Any:
    """The slot points at NumPy's `bitgen_t`, whose first four members these are."""
    source = _fixed(builder, row, index, SLOT.as_pointer())
    bits = cgutils.create_struct_proxy(types.NumPyRandomBitGeneratorType("bit_generator"))(context, builder)
    for position, name in enumerate(["state", "fnptr_next_uint64", "fnptr_next_uint32", "fnptr_next_double"]):
        setattr(bits, name, _fixed(builder, source, position, SLOT))
    generator = cgutils.create_struct_proxy(kind)(context, builder)
    generator.bit_generator = bits._getvalue()
    return generator._getvalue()


@lower_getattr_generic(Struct)  # type: ignore[untyped-decorator]
def _read(context: Any, builder: Any, struct: Struct, row: Any, name: str) -> Any:
    if name not in struct.of.fields:
        member = struct.of.member(name)
        if not isinstance(member, property):
            return context.get_constant(numba.typeof(member), member)
        signature = _getter_signature(context.typing_context, struct, member)
        call = context.get_function(types.Dispatcher(_dispatcher(member.fget)), signature)
        result = call(builder, [row])
        context.add_linking_libs(getattr(call, "libs", ()))
        return imputils.impl_ret_new_ref(context, builder, signature.return_type, result)
    kind, index = struct.field(name), struct.of.slots[name]
    if isinstance(kind, types.Array):
        return _array(context, builder, kind, row, index)
    if isinstance(kind, types.NumPyRandomGeneratorType):
        return _generator(context, builder, kind, row, index)
    if isinstance(kind, Struct):
        return _fixed(builder, row, index, SLOT.as_pointer())
    return context.unpack_value(builder, kind, _slot(builder, row, index, context.get_data_type(kind)))


@lower_setattr_generic(Struct)  # type: ignore[untyped-decorator]
def _write(context: Any, builder: Any, signature: Any, args: Any, name: str) -> None:
    (struct, given), (row, value) = signature.args, args
    kind = _NUMBERS.get(struct.of.fields.get(name, ""))
    if struct.of.is_constant:  # its struct outlasts the match
        raise numba.TypingError(f"a compiled step can't set {name}, since {struct.of.cls.__name__} is frozen")
    if kind is None:
        raise numba.TypingError(f"a compiled step can't rebind self.{name}; write into it instead")
    place = _slot(builder, row, struct.of.slots[name], context.get_data_type(kind))
    context.pack_value(builder, kind, context.cast(builder, value, given, kind), place)


@rewrites.register_rewrite("after-inference")
class _RefuseTruncation(rewrites.Rewrite):  # type: ignore[misc]
    """Numba would round a float silently, to store it in a field that started as 0."""

    def match(self, function: Any, block: Any, typemap: Any, calltypes: Any) -> bool:
        for statement in block.find_insts(numba.core.ir.SetAttr):
            struct, given, name = typemap[statement.target.name], typemap[statement.value.name], statement.attr
            kind = struct.of.fields.get(name) if isinstance(struct, Struct) else None
            if isinstance(given, types.Float) and kind in ("q", "?7x"):
                raise numba.TypingError(f"self.{name} starts as a whole number but is given a float; start it as 0.0")
        return False


@unbox(Struct)  # type: ignore[untyped-decorator]
def _unbox(struct: Struct, packed: Any, c: Any) -> Any:
    address = c.pyapi.object_getattr_string(packed, "address")
    row = c.builder.bitcast(c.pyapi.long_as_voidptr(address), SLOT.as_pointer())
    c.pyapi.decref(address)
    return NativeValue(row)


def jit(function: Any, allocates: bool = True, **options: Any) -> Any:
    """A function that neither makes arrays nor returns them needn't count references, which is slow for short rows."""
    return numba.jit(pipeline_class=Pipeline, **options, **({} if allocates else {"_nrt": False}))(function)


def address(dispatcher: Any, layouts: Sequence[Layout]) -> int:
    """Compiles a function of structs, and gives the address of its machine code."""
    signature = tuple(Struct(layout.name) for layout in layouts)
    dispatcher.compile(signature)
    result = dispatcher.overloads[signature]
    return int(result.library.get_pointer_to_function(result.fndesc.llvm_func_name))


@intrinsic  # type: ignore[untyped-decorator]
def call(typing_context: Any, code: Any, first: Any, second: Any) -> Any:
    """Calls by address in Numba's own convention, which unlike C's passes exceptions on."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pair = (types.voidptr, types.voidptr)
        function = builder.inttoptr(args[0], context.call_conv.get_function_type(types.none, pair).as_pointer())
        rows = [builder.inttoptr(row, ir.IntType(8).as_pointer()) for row in args[1:]]
        status, _ = context.call_conv.call_function(builder, function, types.none, pair, rows)
        with builder.if_then(status.is_error, likely=False):
            context.call_conv.return_status_propagate(builder, status)
        return context.get_dummy_value()

    return types.none(types.int64, types.int64, types.int64), generate


def use_cache(dispatcher: Any, folder: Callable[[list[Layout]], Path | None]) -> None:
    """`folder` says where the code for some structs is stored, if anywhere."""

    def path(signature: Any, codegen: Any) -> Path | None:
        kinds, _ = numba.core.sigutils.normalize_signature(signature)
        place = folder([kind.of for kind in kinds if isinstance(kind, Struct)])
        settings = numba.config.BOUNDSCHECK, numba.config.OPT, codegen.magic_tuple()
        return place and place / digest([*kinds, *settings, sys.version, numba.__version__, np.__version__])

    class Cache(caching.NullCache):  # type: ignore[misc]
        def load_overload(self, signature: Any, context: Any) -> Any:
            rtsys.initialize(context)  # all that stored code needs: to `refresh` would import the whole compiler
            with contextlib.suppress(Exception):  # the cost of any failure here is to compile again
                if (file := path(signature, context.codegen())) and (stored := cache.read(file)):
                    return compiler.CompileResult._rebuild(context, *pickle.loads(stored))
            return None

        def save_overload(self, signature: Any, result: Any) -> None:
            with contextlib.suppress(Exception):
                storable = Inputs.digests_are_true() and not result.library.has_dynamic_globals
                if storable and (file := path(signature, result.codegen)):
                    cache.write(file, serialize.dumps(result._reduce()))

    dispatcher._cache = Cache()
