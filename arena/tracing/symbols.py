"""An array that behaves as NumPy's does, in place and through views, and whose value may be a node of the graph."""

import collections
import importlib
import operator
import sys
from collections.abc import Callable, Hashable, Iterator
from typing import TypeAlias

import jax
import jax.numpy as jnp
import numpy as np

from .alike import check_function, check_index
from .paths import MOST_OPERATIONS, Unknown, Value, current, for_proof, here, is_traced_code, refuse, sizing, unwatched

Function: TypeAlias = Callable[..., Value]

TWINS = ("numpy", "numpy.linalg", "scipy.special", "scipy.linalg")  # the modules that JAX has under the same names
JOINING = {"concatenate", "stack", "hstack", "vstack", "column_stack", "block", "multi_dot", "select"}
VIEWING = {"reshape", "ravel", "transpose", "squeeze", "expand_dims", "swapaxes", "flip", "atleast_1d", "atleast_2d"}
OF_SHAPES = {"shape", "size", "zeros_like", "ones_like", "empty_like"}
REDUCTIONS: dict[np.ufunc, Function] = {np.add: np.sum, np.fmin: np.nanmin, np.fmax: np.nanmax}
KEYWORDS = {"a_min": "min", "a_max": "max"}  # those that JAX spells otherwise
NEUTRAL = {"sum": 0, "prod": 1, "max": -np.inf, "min": np.inf, "any": False, "all": True}
ARRAYS, UNKNOWNS = (np.ndarray, jax.Array, Unknown), (jax.core.Tracer, Unknown)


def raw(value: Value) -> Value:
    return jax.tree.map(lambda leaf: leaf.value if isinstance(leaf, Symbol) else leaf, value)


def wrapped(value: Value) -> Value:
    return jax.tree.map(lambda leaf: Symbol(leaf) if isinstance(leaf, ARRAYS) else leaf, value)


def is_unknown(value: Value) -> bool:
    return any(isinstance(leaf, Selection) or isinstance(raw(leaf), UNKNOWNS) for leaf in jax.tree.leaves(value))


def _key(leaf: Value) -> Hashable:
    if isinstance(leaf, np.ndarray):
        return leaf.dtype, leaf.shape, leaf.tobytes()
    return repr(leaf) if isinstance(leaf, int | float | str | np.generic | slice) else id(leaf)


def apply(real: Function, twin: Function | None, /, *args: Value, **options: Value) -> Value:
    """`real` if the arguments are known. Otherwise `twin` makes a node, unless some path has made it already."""
    args, options = raw((args, options))
    check_function(real, (args, options))
    if not is_unknown((args, options)):
        return wrapped(real(*args, **options))
    if twin is None:
        refuse(f"{getattr(real, '__name__', real)} has no counterpart in JAX")
    return node(twin, *args, **options)


def node(function: Function, /, *args: Value, **options: Value) -> Value:
    leaves, tree = jax.tree.flatten((args, options))
    key, nodes = (function, tree, *map(_key, leaves)), current().nodes
    nodes.asked += 1
    if nodes.asked > MOST_OPERATIONS:
        refuse(f"one round's paths take more than {MOST_OPERATIONS:,} operations")
    if key not in nodes.made:
        try:
            with unwatched():  # JAX makes thousands of calls
                nodes.made[key] = leaves, nodes.make(function, args, options)
        except Exception as error:
            refuse(f"JAX says {str(error).partition(chr(10))[0]!r}")
    return wrapped(nodes.made[key][1])


def as_array(value: Value) -> Value:
    """JAX takes no list in place of an array."""
    if not isinstance(value, list | tuple | collections.deque):
        return value
    if isinstance(value, tuple) and any(isinstance(each, Symbol) and each.is_size for each in value):
        return value
    return apply(np.array, jnp.array, list(value)) if value else np.array(value)


def _twin(function: Function) -> Function | None:
    name = function.__name__
    for module in TWINS:
        if getattr(sys.modules.get(module), name, None) is function:
            return getattr(importlib.import_module(f"jax.{module}"), name, None)
    return None


def call(function: Function, /, *args: Value, **options: Value) -> Value:
    """A function of NumPy or SciPy."""
    name = function.__name__
    args = tuple(list(each) if isinstance(each, collections.deque) else each for each in args)
    inputs = function.nin if isinstance(function, np.ufunc) else 3 if name == "clip" else len(args)
    if len(args) > inputs:
        args, options["out"] = args[:inputs], args[inputs]
    if (out := options.pop("out", None)) is not None:
        out, where = out[0] if isinstance(out, tuple) else out, options.pop("where", True)
        result = call(function, *args, **options)
        if not isinstance(out, Symbol):
            refuse("it writes to an array that isn't its own")
        out.write(result if where is True else call(np.where, where, result, out))
        return out
    if args and isinstance(first := args[0], Symbol):
        if name in VIEWING:
            rest = raw(args[1:])
            return first.view(lambda array: apply(function, _twin(function), array, *rest, **options))
        if name in ("asarray", "ascontiguousarray", "asanyarray"):
            kind = next(iter(args[1:]), options.get("dtype"))
            if (kind is None or np.dtype(kind) == first.dtype) and not options.get("copy"):
                return first
            return call(np.array, *args, **options)
        if name in ("ndim", "isscalar"):
            return first.ndim if name == "ndim" else not first.ndim
        if name in ("shape", "size") and isinstance(first.whole, Unknown):
            return function(first.value, *args[1:], **options)
        if name in OF_SHAPES and not isinstance(first.whole, Unknown):
            return wrapped(function(np.zeros(first.shape, first.dtype), *args[1:], **options))
        if name == "copyto":
            return first.write(call(np.where, options.get("where", True), args[1], first))
        if name == "fill_diagonal":
            return first.__setitem__(np.diag_indices(len(first)), args[1])
        if name in ("nonzero", "where", "flatnonzero") and len(args) == first.ndim == 1 and is_unknown(first):
            places = Selection(np.arange(len(first)), first.astype(bool).value)
            return places if name == "flatnonzero" else (places,)
        if isinstance(first, Selection) and name in NEUTRAL and len(args) == 1 and not options:
            return call(function, call(np.where, first.mask, first.whole, NEUTRAL[name]))
    if isinstance(function, np.ufunc) and not function.signature and (mask := _shared_mask(args)) is not None:
        return Selection(raw(call(function, *(getattr(each, "whole", each) for each in args), **options)), mask)
    args = tuple(Symbol(each.value) if isinstance(each, Selection) else each for each in args)
    if not is_unknown((args, options)):
        return apply(function, None, *args, **options)
    args = ([as_array(each) for each in args[0]], *args[1:]) if name in JOINING else tuple(map(as_array, args))
    options = {KEYWORDS.get(key, key): as_array(value) for key, value in options.items() if key != "order"}
    result = apply(function, _twin(function), *args, **options)
    if name in ("argmin", "argmax", "argsort", "searchsorted"):
        result.below = args[0].size + int(name == "searchsorted")
    return result


def _shared_mask(args: tuple[Value, ...]) -> Value:
    """The mask, if the arguments are numbers, and selections by that one mask."""
    masks = [each.mask for each in args if isinstance(each, Selection)]
    if masks and all(each.mask is masks[0] if isinstance(each, Selection) else not np.ndim(each) for each in args):
        return masks[0]
    return None


def _get(array: Value, index: Value) -> Value:
    return jnp.asarray(array)[index]


def _set(array: Value, index: Value, new: Value) -> Value:
    return jnp.asarray(array).at[index].set(jnp.asarray(new).astype(array.dtype))


def _set_in_copy(array: Value, index: Value, new: Value) -> Value:
    array = np.array(array)
    array[index] = new
    return array


def _told(sides: Value) -> Value:
    return told(sides) if sizing.any_d and is_traced_code(sys._getframe(2)) else sides


def told(sides: Value) -> Value:
    """A shape or a size. In a trace for every d, the traced code is never told which d it is."""
    if not isinstance(sides, tuple) and sides > sizing.d:
        refuse("it reads the size of a matrix, and the proof is for every d")
    return jax.tree.map(lambda side: sizing.symbol if side == sizing.d else side, sides)


class Symbol:
    """A number or an array. Even an array that is known is a symbol, since an unknown may be written to it."""

    __array_priority__ = 1000
    below: int | None = None  # a whole number lies in range(below), so each case can be tried
    shared = False  # whether another array holds the same memory in some games, and not in others
    is_size = False  # whether it stands for a dimension that has no value
    place: Value = None  # the index in its base, for a view of an array that can't be flattened

    def __init__(self, value: Value, base: "Symbol | None" = None, part: Function | None = None) -> None:
        if isinstance(value, np.ndarray):
            value = value.view()
            value.flags.writeable = False  # so that no function changes it unseen
        self._value, self.base, self._part = value, base, part

    @property
    def value(self) -> Value:
        return self._value if self._part is None or self.base is None else raw(self._part(self.base.value))

    @property
    def whole(self) -> Value:
        return self.value

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """Traced code gets the class that it would get in a real game, even through a `match`."""
        if not is_traced_code(sys._getframe(1)):
            return type(self)
        return np.ndarray if self.ndim else type(self.dtype.type().item())

    shape = property(lambda self: _told(np.shape(self.value)))
    size = property(lambda self: _told(np.size(self.value)))
    ndim = property(lambda self: np.ndim(self.whole))
    dtype = property(lambda self: self.whole.dtype)
    T = property(lambda self: call(np.transpose, self))
    at = property(lambda self: _At(self, None))

    def view(self, part: Function) -> Value:
        taken = part(self.value)
        return Symbol(None, self, part) if np.ndim(taken) else taken

    def addresses(self) -> Value:
        """Where each entry lies in the array that it is, in the end, a view of."""
        if self._part is None or self.base is None:
            return np.arange(self.size).reshape(self.shape)
        return raw(self._part(self.base.addresses()))

    def write(self, new: Value) -> None:
        new = as_array(new)
        if self.shared:
            refuse("it writes to an array whose memory another array may share")
        if np.shape(new) != self.shape:
            new = call(np.broadcast_to, new, self.shape)
        new = (new if isinstance(new, Symbol) else Symbol(np.asarray(new))).astype(self.dtype)
        if self._part is None or self.base is None:
            self._value, self.below = new.value, None
        elif self.place is not None:
            self.base[self.place] = new
        else:
            places = self._part(np.arange(self.base.size).reshape(self.base.shape))
            self.base.write(apply(_set_in_copy, _set, self.base.ravel(), places, new).reshape(self.base.shape))

    def _index(self, index: Value) -> Value:
        """Slices and masks decide the result's shape, so each case of theirs is a path."""
        if isinstance(index, tuple):
            return tuple(map(self._index, index))
        if isinstance(index, slice):
            ends = (index.start, index.stop, index.step)
            return slice(*(end if end is None else operator.index(end) for end in ends))
        index = as_array(index)
        return _decided(index.value) if self._is_mask(index, None) else raw(index)

    def _checked(self, index: Value) -> Value:
        """An index out of range raises an error, even if its entry is never used."""
        parts, shape = index if isinstance(index, tuple) else (index,), np.shape(self.value)
        if for_proof.get() and not any(each is None or each is ... for each in parts):
            for each, length in zip(parts, shape, strict=False):
                if isinstance(each, Symbol) and each.dtype != bool and not 0 < (each.below or 0) <= length:
                    beyond = (each >= length) | (each < -length)
                    raises_if(lambda truth: truth, beyond.any() if beyond.ndim else beyond)
        check_index(self.value, index := self._index(index))
        return index

    @staticmethod
    def _is_mask(index: Value, shape: tuple[int, ...] | None) -> bool:
        return isinstance(index, Symbol) and index.dtype == bool and is_unknown(index) and shape in (None, index.shape)

    def __getitem__(self, index: Value) -> Value:
        if self._is_mask(index, self.shape):
            return Selection(self.value, index.value)
        index = self._checked(index)
        if any(np.ndim(each) for each in jax.tree.leaves(index)):
            return apply(operator.getitem, _get, self, index)
        taken = self.view(lambda array: apply(operator.getitem, _get, array, index))
        if self.below and isinstance(taken, Symbol):
            taken.below = self.below
        if isinstance(self.whole, Unknown):
            taken.place = index
        return taken

    def __setitem__(self, index: Value, new: Value) -> None:
        new = as_array(new)
        if self._is_mask(index, self.shape) and _shared_mask((Selection(None, index.value), new)) is not None:
            self.write(call(np.where, index, getattr(new, "whole", new), self))
        elif index is ... or (isinstance(index, slice) and self._index(index) == slice(None)):
            self.write(new)
        else:
            self.write(apply(_set_in_copy, _set, self, self._checked(index), new))

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *args: Value, **options: Value) -> Value:
        if method == "__call__":
            return call(ufunc, *args, **options)
        if method == "reduce" and ufunc in REDUCTIONS:
            array = args[0].astype(options.pop("dtype", None) or args[0].dtype)
            return call(REDUCTIONS[ufunc], array, **{"axis": 0} | options)
        if method == "reduce" and ufunc is np.hypot and args[0].ndim == 1:
            return np.hypot(np.linalg.norm(args[0]), options.get("initial", 0.0))
        return apply(getattr(ufunc, method), getattr(_twin(ufunc), method, None), *args, **options)

    def __array_function__(self, function: Function, _: Value, args: Value, options: Value) -> Value:
        return call(function, *args, **options)

    def __getattr__(self, name: str) -> Value:
        if name.startswith("_") or not callable(getattr(np.ndarray, name, None)) or not hasattr(np, name):
            raise AttributeError(f"a traced array has no {name}")
        return lambda *args, **options: call(getattr(np, name), self, *args, **options)

    def astype(self, kind: Value, copy: bool = True) -> Value:
        if np.dtype(kind) == self.dtype:
            return self.copy() if copy else self
        return apply(np.asarray, jnp.asarray, self, dtype=np.dtype(kind))

    def copy(self, _: Value = None) -> "Symbol":
        twin = Symbol(self.value)
        twin.below = self.below
        return twin

    __copy__ = __deepcopy__ = __pos__ = copy

    def reshape(self, *shape: Value) -> Value:
        return call(np.reshape, self, shape[0] if len(shape) == 1 else shape)

    def flatten(self) -> Value:
        return self.ravel().copy()

    def fill(self, number: Value) -> None:
        self.write(number)

    def sort(self, axis: int = -1) -> None:
        self.write(call(np.sort, self, axis=axis))

    def item(self, *index: Value) -> Value:
        return self.ravel()[index[0]] if len(index) == 1 else self[index] if index else self.reshape(())

    def tolist(self) -> Value:
        return [each.tolist() for each in self] if self.ndim else self

    def __len__(self) -> int:
        if sizing.any_d and len(self.value) == sizing.d:
            refuse("it goes through an array entry by entry, and the proof is for every d")
        return len(self.value)

    def __iter__(self) -> Iterator[Value]:
        return (self[k] for k in range(len(self)))

    def __bool__(self) -> bool:
        return current().branch(self.item().astype(bool).value) if is_unknown(self) else bool(self.value)

    def __index__(self) -> int:
        if not is_unknown(self):
            return operator.index(self.value)
        if self.below is None or self.ndim:
            refuse("it needs a Python integer, from a number that changes in play")
        return next((k for k in range(self.below - 1) if np.equal(self, k)), self.below - 1)

    def __hash__(self) -> int:
        return hash(self.__index__())

    def __array__(self, dtype: Value = None, copy: bool | None = None) -> Value:
        if is_unknown(self):
            refuse("it hands a value that changes in play to code that can't be traced")
        return np.array(self.value, dtype, copy=copy)

    def __float__(self) -> float:
        return float(self.__array__())

    def __format__(self, _: str) -> str:
        if for_proof.get() and current().as_text is None:
            current().as_text = here()
        return "(a traced value)"

    def __repr__(self) -> str:
        return format(self)

    def __divmod__(self, other: Value) -> tuple[Value, Value]:
        return _operate(np.floor_divide, self, other), _operate(np.remainder, self, other)

    def __round__(self, digits: int | None = None) -> Value:
        return call(np.round, self).astype(int) if digits is None else call(np.round, self, digits)


class _At:
    """JAX's `array.at[index].add(...)` and the like."""

    def __init__(self, array: Symbol, index: Value) -> None:
        self._array, self._index = array, index

    def __getitem__(self, index: Value) -> "_At":
        return _At(self._array, index)

    def __getattr__(self, method: str) -> Function:
        array, index = jnp.asarray(self._array.value), raw(self._index)
        check_index(array, index)
        return lambda *args: Symbol(getattr(array.at[index], method)(*raw(args)))


def _decided(mask: Value) -> Value:
    return np.reshape([bool(each) for each in Symbol(mask).ravel()], mask.shape)


class Selection(Symbol):
    """array[mask], whose length is unknown. It stays whole for as long as it can, and then each mask is a path."""

    def __init__(self, whole: Value, mask: Value) -> None:
        super().__init__(whole)
        self.mask = mask

    whole = property(lambda self: self._value)
    ndim = property(lambda self: 1)

    @property
    def value(self) -> Value:
        return raw(Symbol(self.whole)[_decided(self.mask)])

    def write(self, new: Value) -> None:
        if _shared_mask((self, new)) is None or not isinstance(new, Selection):
            refuse("it writes to a selection by a mask")
        self._value = Symbol(new.whole).astype(self.dtype).value

    def __getitem__(self, index: Value) -> Value:
        if type(index) is not int or index not in (0, -1):
            return Symbol(self.value)[index]
        whole, mask = Symbol(self.whole).ravel(), Symbol(self.mask).ravel()
        taken = whole[mask.argmax() if index == 0 else len(mask) - 1 - mask[::-1].argmax()]
        if not is_unknown(whole) and whole.dtype.kind == "i" and whole.value.min() >= 0:
            taken.below = int(whole.value.max()) + 1
        return taken


def raises_if(condition: Function, *numbers: Value) -> None:
    """Python raises an error where NumPy gives inf or NaN. That ends a game even if the result is never used."""
    is_a_graph = any(isinstance(raw(each), jax.core.Tracer) for each in numbers)
    if for_proof.get() and is_a_graph and not any(map(np.ndim, numbers)):
        fault = raw(condition(*numbers))
        if is_unknown(fault) or fault:
            current().faults.append(fault)


def may_overflow(result: Value) -> None:
    """An error too. This condition never holds, but keeps the result in the graph, where its range is judged."""
    raises_if(lambda each: np.abs(each) < -1, result)


def _refuse_truths(ufunc: np.ufunc, *operands: Value) -> None:
    """True + True is 2 in Python and True in NumPy, and a symbol doesn't know whose it is."""
    if for_proof.get() and ufunc in (np.add, np.invert) and is_unknown(operands):
        kinds = [(np.ndim(each), getattr(each, "dtype", type(each))) for each in operands]
        if all(kind == (0, bool) for kind in kinds):
            refuse("it applies + or ~ to single truths, on which Python and NumPy differ: use int(), `or` or `not`")


def _operate(ufunc: np.ufunc, left: Value, right: Value) -> Value:
    if ufunc is np.power and not np.ndim(left) and (is_unknown(right) or np.any(raw(right) < 0)):
        left = left * 1.0  # as Python's whole numbers do
    if right is None or isinstance(right, str):
        return NotImplemented
    if ufunc in (np.divide, np.floor_divide, np.remainder):
        raises_if(lambda _, divisor: divisor == 0, left, right)
    elif ufunc is np.power and (is_unknown(right) or np.any(raw(right) < 0)):
        raises_if(lambda base, exponent: (base == 0) & (exponent < 0), left, right)
    _refuse_truths(ufunc, left, right)
    result = call(ufunc, left, right)
    if ufunc is np.power and is_unknown(right):
        may_overflow(result)
    if isinstance(result, Symbol) and result.dtype.kind == "i" and type(right) is int and right > 0:
        if ufunc is np.remainder:
            result.below = right
        elif ufunc is np.add and left.below:
            result.below = left.below + right
    return result


def _define(name: str, ufunc: np.ufunc) -> None:
    def in_place(self: Symbol, other: Value) -> Value:
        return call(ufunc, self, other, out=self) if self.ndim else _operate(ufunc, self, other)

    def unary(self: Symbol) -> Value:
        _refuse_truths(ufunc, self)
        return call(ufunc, self)

    if ufunc.nin == 1:
        setattr(Symbol, f"__{name}__", unary)
    else:
        setattr(Symbol, f"__{name}__", lambda self, other: _operate(ufunc, self, other))
        setattr(Symbol, f"__r{name}__", lambda self, other: _operate(ufunc, other, self))
        setattr(Symbol, f"__i{name}__", in_place)


OPERATORS = """add:add sub:subtract mul:multiply truediv:divide floordiv:floor_divide mod:remainder pow:power
    matmul:matmul and:bitwise_and or:bitwise_or xor:bitwise_xor lshift:left_shift rshift:right_shift lt:less
    le:less_equal gt:greater ge:greater_equal eq:equal ne:not_equal neg:negative abs:absolute invert:invert"""
for _name, _ufunc in (pair.split(":") for pair in OPERATORS.split()):
    _define(_name, getattr(np, _ufunc))
