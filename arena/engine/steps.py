"""A round is a list of steps, each a kernel of two objects or its Python. A failure is blamed on the step's party.

Compiled steps are called by address, so one compiled loop can run any of them.
"""

import functools
import itertools
import operator
from collections.abc import Callable, Mapping, Sequence
from types import FrameType
from typing import Any, NamedTuple

import numpy as np

from ..errors import PlayerError, Role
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
Addresses = tuple[int, int, int]  # of a step's code and of its two arguments
Fault = Callable[[History], str]
Runner = Callable[[Any, int, Indices], None]

GAME = Party(Role.GAME, "the game")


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
    action: Action | Addresses
    runner: Runner = _as_python
    structs: Sequence[Packed] = ()  # of its two objects, if it is compiled
    guard: "Sequence[Step]" = ()  # for a user's compiled step: the one to run before it, and the one after
    fault: Fault | None = None  # for the referee's steps: what was wrong with the move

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
    runner, code, packed, is_ours = _how_to_run(who, tuple(python), first, second, structs)
    if not code:
        return [Step(who, action, runner) for action in python.values()]
    return [
        Step(who, action, runner, packed, () if is_ours else _guard(who, writes.get(kernel), history, structs))
        for kernel, action in zip(python, code, strict=True)
    ]


def own_step(
    who: Party, kernel: Any, part: object, history: History, structs: Structs | None, fault: Fault | None = None
) -> Step:
    """For one of the arena's kernels of some part and the history, which is its own Python."""
    runner, code, packed, is_ours = _how_to_run(GAME, (kernel,), part, history, structs)
    if not code:
        return Step(who, functools.partial(kernel.py_func, part, history), runner, fault=fault)
    return Step(who, code[0], runner, packed, () if is_ours else _guard(GAME, None, history, structs), fault)


def _guard(who: Party, makes: int | None, history: History, structs: Structs | None) -> list[Step]:
    backup = Backup(history, who.role, makes)
    return [own_step(who, kernel, backup, history, structs) for kernel in (save, restore)]


def _how_to_run(
    who: Party, kernels: tuple[Any, ...], first: object, second: object, structs: Structs | None
) -> tuple[Runner, Sequence[Addresses], Sequence[Packed], bool]:
    """The runner; the kernels' code and their two structs, if they are compiled; and whether all of it is ours."""
    if structs is None or not is_compiled(first):
        return _as_python, (), (), False
    if not is_compiling() and is_builtin(type(first)):
        return _as_quiet_python, (), (), True
    one, other = pack(first, structs), pack(second, structs)
    is_ours = one.layout.builtin and other.layout.builtin
    try:
        code = machine_code(kernels, one.layout, other.layout)
    except CannotCompile as error:
        raise PlayerError(f"{who.name} can't be compiled: {error.args[0]}", error.args[1], who.role) from None
    if not code:
        return _as_quiet_python if is_ours else _as_python, (), (), is_ours
    return compiler().run_steps, [(each, one.address, other.address) for each in code], (one, other), is_ours


class Steps:
    """Neighbours that run in the same way make one stretch, which is one call."""

    def __init__(self, history: History, steps: Sequence[Step]) -> None:
        self.history, self.position = history, np.zeros(1, np.int64)
        self.stretches: list[tuple[Runner, Any, list[Step]]] = []
        guarded: list[Step] = []
        for step in steps:
            guarded += (step.guard[0], step, step.guard[1]) if step.guard else (step,)
        for runner, neighbours in itertools.groupby(guarded, operator.attrgetter("runner")):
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
