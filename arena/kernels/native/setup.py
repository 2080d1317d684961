"""Sets Numba up, and gives it the primitives."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba import types
from numba.core import event
from numba.extending import overload

from .. import cache, primitives
from . import internals, lanes
from .fusing import Pipeline
from .internals import call

NumbaError, typeof, address = numba.NumbaError, numba.typeof, internals.address


def start(announce: Callable[[bool], None]) -> bool:
    """Returns whether the compiler is switched on."""

    class Listener(event.Listener):  # type: ignore[misc]
        def on_start(self, _: Any) -> None:
            announce(True)

        def on_end(self, _: Any) -> None:
            announce(False)

    event.register("numba:compiler_lock", Listener())
    lanes.define_primitives()
    if not numba.config.DISABLE_JIT:
        run_steps.compile("int64[:, ::1], int64, int64[::1]")  # which shows that this release of Numba works
    return not numba.config.DISABLE_JIT


def dispatcher(function: Any, options: dict[str, Any], folder: Callable[[Any], Path | None]) -> Any:
    compiled = internals.jit(function, **options)
    if not options.get("forceinline"):
        internals.use_cache(compiled, folder)
    return compiled


def _run_steps(steps: Any, times: int, position: Any) -> None:
    for _ in range(times):
        for row in range(steps.shape[0]):
            position[0] = row
            call(steps[row, 0], steps[row, 1], steps[row, 2])


# Without the GIL, another thread can notice a step that never returns.
run_steps = dispatcher(
    _run_steps, {"no_cfunc_wrapper": True, "nogil": True}, lambda _: cache.folder_of("run_steps", "")
)


@overload(primitives.put, jit_options={"forceinline": True, "pipeline_class": Pipeline})  # type: ignore[untyped-decorator]
def _put(out: Any, values: Any) -> Any:
    def number(out: Any, values: Any) -> None:
        if out.size != 1:
            raise ValueError("one number was given for an array")
        out[0] = values

    def floats(out: Any, values: Any) -> None:
        out[:] = values

    def others(out: Any, values: Any) -> None:
        if out.size != values.size:
            raise ValueError("the arrays differ in size")
        for k in range(out.size):
            out[k] = values[k]

    if not isinstance(values, types.Array):
        return number
    return floats if out.dtype == values.dtype == types.float64 else others
