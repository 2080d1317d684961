"""A round is a list of steps, each a kernel of two objects or its Python. A failure is blamed on the step's party.

Compiled steps are called by address, so one compiled loop can run any of them.
"""

import functools
import itertools
from collections.abc import Callable, Mapping, Sequence
from types import FrameType
from typing import Any, NamedTuple

import numpy as np

from ..errors import PlayerError
from ..kernels import Indices
from ..kernels.choice import is_compiling
from ..kernels.inputs import is_builtin
from ..kernels.jit import CannotCompile, compiler, is_compiled, machine_code, quietly
from ..kernels.packing import Packed, pack
from .backup import Backup, restore, save
from .history import ROUND, History, IllegalMove
from .players import Party

Structs = dict[int, Packed]  # of one game's objects, each packed once
Action = Callable[[], None]
Runner = Callable[[Any, int, Indices], None]


def _as_python(actions: list[Action], times: int, position: Indices) -> None:
    """As the compiled loop does, it leaves the `position` of a step that fails."""
    action = actions[0]
    try:
        for _ in range(times):
            for action in actions:
                action()
    except BaseException:
        position[0] = actions.index(action)
        raise


_as_quiet_python = functools.partial(quietly, _as_python)


class Step(NamedTuple):
    who: Party
    action: Action | tuple[int, int, int]  # Python, or the addresses of the code and of its two arguments
    runner: Runner = _as_python
    structs: Sequence[Packed] = ()  # of its two objects, if it is compiled
    guard: "Sequence[Step]" = ()  # for a user's compiled step: the one to run before it, and the one after
    fault: Callable[[History], str] | None = None  # for the referee's steps: what was wrong with the move

    def update_object(self) -> None:
        """Brings its first object up to date with what compiled steps have done."""
        if self.structs:
            self.structs[0].copy_numbers()


def steps_of(
    who: Party,
    python: Mapping[Any, Action],
    first: object,
    second: object,
    history: History,
    structs: Structs | None,
    writes: Mapping[Any, int],  # the move that a kernel makes, if it makes one
) -> list[Step]:
    """A step for each kernel of the two objects. Its Python runs unless all are compiled, which takes `structs`."""
    if structs is None or not is_compiled(first):
        return [Step(who, action) for action in python.values()]
    is_ours, code = is_builtin(type(first)), list[int]()
    if is_compiling() or not is_ours:
        one, other = pack(first, structs), pack(second, structs)
        is_ours = one.layout.builtin and other.layout.builtin
        try:
            code = machine_code(tuple(python), one.layout, other.layout)
        except CannotCompile as error:
            raise PlayerError(f"{who.name} can't be compiled: {error.args[0]}", error.args[1], who.role) from None
    if not code:
        return [Step(who, action, _as_quiet_python if is_ours else _as_python) for action in python.values()]

    def guard(kernel: object) -> list[Step]:
        if is_ours:
            return []
        return own_steps(who, (save, restore), Backup(history, who.role, writes.get(kernel)), history, structs)

    return [
        Step(who, (address, one.address, other.address), compiler().run_steps, (one, other), guard(kernel))
        for kernel, address in zip(python, code, strict=True)
    ]


def own_steps(
    who: Party, kernels: Sequence[Any], part: object, history: History, structs: Structs | None
) -> list[Step]:
    """For the arena's kernels of some part and the history, which are their own Python."""
    python = {kernel: functools.partial(kernel.py_func, part, history) for kernel in kernels}
    return steps_of(who, python, part, history, history, structs, {})


class Steps:
    """Neighbours that run in the same way make one stretch, which is one call."""

    def __init__(self, history: History, steps: Sequence[Step]) -> None:
        self.history, self.position = history, np.zeros(1, np.int64)
        self.stretches: list[tuple[Runner, Any, list[Step]]] = []
        guarded = (each for step in steps for each in (*step.guard[:1], step, *step.guard[1:]))
        for runner, neighbours in itertools.groupby(guarded, lambda step: step.runner):
            stretch = list(neighbours)
            actions = [step.action for step in stretch]
            self.stretches.append((runner, np.array(actions, np.int64) if stretch[0].structs else actions, stretch))
        self.compiled = all(stretch[0].structs for _, _, stretch in self.stretches)

    def run(self, times: int = 1, watch: Action | None = None) -> None:
        """`watch` is called before each time, or just once if all the steps are compiled."""
        at_once = self.compiled or (watch is None and len(self.stretches) == 1)
        repeats, times = (1, times) if at_once else (times, 1)
        for _ in range(repeats):
            if watch:
                watch()
            for runner, actions, stretch in self.stretches:
                try:
                    runner(actions, times, self.position)
                except BaseException as error:
                    step = stretch[min(self.position[0], len(stretch) - 1)]
                    if step.fault and type(error) is IllegalMove:
                        error = IllegalMove(step.fault(self.history))
                    raise step.who.blamed(f"in round {self.history.clock[ROUND]}", error) from None


class CompiledCall(NamedTuple):
    frame: FrameType
    who: Party
    round: int
    position: int


def compiled_call(frame: FrameType) -> CompiledCall | None:
    """The user's compiled step that is running under this innermost frame, if one is. It has no frame of its own."""
    if frame.f_code is not Steps.run.__code__ or "stretch" not in (names := frame.f_locals):
        return None
    steps, stretch = names["self"], names["stretch"]
    position = min(steps.position.item(), len(stretch) - 1)
    if not stretch[position].guard:
        return None
    return CompiledCall(frame, stretch[position].who, steps.history.clock[ROUND], position)
