"""Pickles an object from the user's own program, so that it behaves in a worker as it does at home.

cloudpickle alone would cut a NumPy view from its array, and would leave a traceback without the names of its files.
"""

import io
import marshal
from types import CodeType
from typing import Any

import cloudpickle
import numpy as np

from ..rules.copying import new_views


def pickled(thing: Any) -> bytes:
    """It takes a first pass to learn which arrays share their memory."""
    first = _Pickler({})
    first.dump(thing)
    recipes = {key: (np.ndarray, arguments) for key, arguments in new_views(first.arrays).items()}
    if not recipes:
        return first.output.getvalue()
    second = _Pickler(recipes)
    second.dump(thing)
    return second.output.getvalue()


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, recipes: dict[int, Any]) -> None:
        self.output, self.recipes = io.BytesIO(), recipes
        self.arrays: list[Any] = []
        super().__init__(self.output)

    def reducer_override(self, thing: Any) -> Any:
        if type(thing) is CodeType:
            return marshal.loads, (marshal.dumps(thing),)
        if type(thing) is np.ndarray:
            self.arrays.append(thing)
        return self.recipes.get(id(thing)) or super().reducer_override(thing)
