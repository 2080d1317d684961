"""What a blind learner holds between two rounds: its vectors, its numbers, and the rest, which must stay as it is."""

from collections.abc import Mapping
from types import BuiltinFunctionType, FunctionType

import numpy as np
import sympy
from sympy import Expr

from .linear import DIMENSION, Cells, combination, number, vector
from .paths import Value, refuse
from .rounds import refusing
from .snapshots import FIXED, Copier, Unreadable
from .symbols import Symbol


def as_number(value: Value) -> Value:
    """An int, a float or a formula. None if it is no finite number, or one that may not be read."""
    value = value.value if isinstance(value, Symbol) and value.base is None else value  # a view is never one number
    if not isinstance(value, int | float | np.number | np.ndarray | Cells) or getattr(value, "shape", ()) != ():
        return None
    kind = value.dtype if isinstance(value, Cells) else np.asarray(value).dtype
    entry = value.entries.item() if isinstance(value, Cells) else np.asarray(value).item()
    return None if kind not in (float, int) or sympy.S(entry) in (sympy.nan, sympy.oo, -sympy.oo) else entry


class Memory:
    def __init__(self, player: Value) -> None:
        self.vectors: dict[str, Expr] = {}
        self.numbers: dict[str, Value] = {}
        self._kinds: dict[str, Value] = {}
        self._owners: dict[int, str] = {}
        self._copier = Copier(self._note)
        with refusing():
            self._player = self._copier("self", player)

    def _note(self, name: str, value: Value) -> Value:
        if isinstance(value, Symbol) and value.base is not None:
            refuse(f"{name} is a view of another array")
        form, held = self._copier.form, value.value if isinstance(value, Symbol) else value
        if (entry := as_number(value)) is not None:
            self.numbers[name] = entry
            form[name] = self._kinds[name] = held.dtype if isinstance(held, Cells) else np.asarray(held).dtype
        elif isinstance(held, Cells) and held.secret:
            form[name] = held.secret
        elif isinstance(held, Cells) and held.ndim == 1 and held.shape[0] is DIMENSION:
            form[name] = self._owners.setdefault(id(value), name)
            if form[name] == name:
                self.vectors[name] = combination(value)
        elif isinstance(held, np.ndarray | np.generic | int | float) and np.asarray(held).dtype != object:
            form[name] = np.shape(held), np.asarray(held).dtype, np.asarray(held).tobytes()
        elif isinstance(value, str | bytes):
            form[name] = value
        elif isinstance(value, (*FIXED, Unreadable, np.ufunc)) or _is_plain_function(value):
            form[name] = id(value)
        else:  # such as an iterator, which could count the rounds unseen
            refuse(f"it keeps {name}, which is neither a vector nor a number")
        return value

    def difference(self, other: "Memory") -> str | None:
        """The first name under which the two differ, in anything but the values of their vectors and numbers."""
        mine, theirs = self._copier.form, other._copier.form
        return next((name for name in mine | theirs if mine.get(name, self) != theirs.get(name, self)), None)

    def recalled(self, vectors: Mapping[str, Expr], numbers: Mapping[str, Value]) -> Value:
        """A copy of the learner, with these in place of its own."""
        made = {name: vector(each) for name, each in (self.vectors | dict(vectors)).items()}

        def leaf(name: str, value: Value) -> Value:
            if name in numbers:
                return number(numbers[name], self._kinds[name])
            owner = self._copier.form[name]
            return made.get(owner, value) if isinstance(value, Symbol) and isinstance(owner, str) else value

        return Copier(leaf)("self", self._player)


def _is_plain_function(value: Value) -> bool:
    if isinstance(value, BuiltinFunctionType):
        return value.__self__ is None or isinstance(value.__self__, FIXED)
    return isinstance(value, FunctionType) and not value.__closure__ and not vars(value)
