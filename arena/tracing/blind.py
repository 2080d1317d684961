"""A learner traced from `start` on, with symbolic vectors, in a game that hides its dimension and its domain."""

import contextlib
import inspect
import random
import sys
from collections.abc import Callable, Iterator
from types import FrameType, MemberDescriptorType, TracebackType

import numpy as np
from sympy import Expr

from ..forms import is_exactly
from ..kernels import norm
from ..rules import Feedback, Game, Learner
from ..rules.fresh import fresh
from ..rules.state import GENERATORS
from .linear import Operations, Read, Straight, combination, number, vector
from .memory import as_number
from .namespaces import standing_in
from .paths import AS_TEXT, Refusal, Value, following, here, is_traced_code, proving, refusal_of, refuse
from .rounds import refusing
from .snapshots import Unreadable
from .stand_ins import Conversion, stand_in
from .symbols import Symbol
from .veils import Geometry, Veil, is_veiled_exactly, veiled

DRAWS = "it draws at random"
ANOTHER_BRANCH = "it takes another branch on symbols than on numbers, or may"
FORBIDDEN_CALLS = {
    Symbol.__format__.__code__: AS_TEXT,
    random.SystemRandom.getrandbits.__code__: DRAWS,  # NumPy seeds a new generator from it
}


class _CurvedOutcome(Unreadable):
    """Of a loss that isn't linear, only the gradient at the point played may be read."""

    def __init__(self, at: Expr, slope: Expr) -> None:
        super().__init__("it reads y, which under a curved loss is not the gradient")
        self._at, self._slope = at, slope

    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __truediv__ = __neg__ = Unreadable._refuse


class Blind:
    """Its methods raise `Untraceable`. `rounds`, and each round's t, are whole numbers or else formulas."""

    def __init__(self, learner: Learner, game: Game, geometry: Geometry, rounds: Value, read: Read) -> None:
        self.is_linear, self.draws, self.read = game.linear, game.draws, read
        self.player: Value = fresh(learner)
        self._game = veiled(game, geometry, _whole(rounds))

        class Type(Conversion):
            def __call__(cls, value: Value = 0, *rest: Value) -> Value:
                if isinstance(value, Symbol):
                    refuse(f"{ANOTHER_BRANCH}, since it asks for a vector's type")
                if type(value) is Veil:
                    geometry.read.add("type")
                    return type(value._real)
                return type(value, *rest)

        self._stand_ins = {
            id(type): Type("type", (), {"real": type}),
            id(is_exactly): is_veiled_exactly,
            id(norm): stand_in(np.linalg.norm),
        }
        self.run(lambda: self.player.start(self._game, Unreadable(DRAWS)))

    def predict(self, hint: Expr | None) -> Expr:
        played: Expr = self.run(lambda: combination(self.player.predict(_context(hint))))
        return played

    def observe(self, t: Value, hint: Expr | None, played: Expr, gradient: Expr) -> None:
        y = vector(gradient) if self.is_linear else _CurvedOutcome(played, gradient)
        loss: Value = number(None, secret="it reads the loss, an inner product")
        arm: Value = number(None, int, "it reads the arm drawn") if self.draws else -1
        feedback = Feedback(self._game, _whole(t), _context(hint), vector(played), y, loss, arm)
        self.run(lambda: self.player.observe(feedback))

    def numbers(self) -> dict[str, Value]:
        """The learner's own attributes that are numbers."""
        held = {name: inspect.getattr_static(self.player, name, None) for name in dir(self.player)}
        held |= {name: getattr(self.player, name, None) for name in held if type(held[name]) is MemberDescriptorType}
        return {name: entry for name, value in held.items() if (entry := as_number(value)) is not None}

    def _stand_in(self, value: Value) -> Value:
        if isinstance(value, GENERATORS):
            return Unreadable(DRAWS)
        return self._stand_ins[id(value)] if id(value) in self._stand_ins else stand_in(value)

    def run(self, code: Callable[[], Value]) -> Value:
        def _on_path() -> Value:  # no line beyond a function of this name is quoted
            with np.errstate(all="ignore"), proving(), standing_in(self._stand_in), _strictly():
                return code()

        with refusing(), following(Straight([], Operations(self.read))):
            return _on_path()


def _whole(count: Value) -> Value:
    return count if isinstance(count, int) else number(count, int)


def _context(hint: Expr | None) -> Value:
    return np.zeros(0) if hint is None else vector(hint)


@contextlib.contextmanager
def _strictly() -> Iterator[None]:
    """An error that symbols may have caused stands even if the code catches it, since that could hide a branch."""
    refusals: list[Refusal] = []
    enter: Value = sys.gettrace()

    def on_error(frame: FrameType, event: str, arg: tuple[type, BaseException, TracebackType | None]) -> Value:
        if event == "exception" and not isinstance(error := arg[1], StopIteration | GeneratorExit):
            origin = arg[2]
            while origin and origin.tb_next:
                origin = origin.tb_next
            if isinstance(error, Refusal):
                refusals.append(error)
            elif frame.f_code is Symbol.__getattr__.__code__:
                refusals.append(Refusal(f"it reads a vector's .{frame.f_locals['name']}{here()}"))
            elif isinstance(error, TypeError) or not origin or not is_traced_code(origin.tb_frame):
                refusals.append(Refusal(f"{ANOTHER_BRANCH}, since it meets {refusal_of(error)}"))
        return on_error

    def watch(frame: FrameType, *_: object) -> Callable[..., Value] | None:
        enter(frame)
        if frame.f_code in FORBIDDEN_CALLS:
            refusals.append(Refusal(FORBIDDEN_CALLS[frame.f_code] + here()))
        is_probe = frame.f_code is Symbol.__getattr__.__code__ and is_traced_code(frame.f_back or frame)
        frame.f_trace_lines = False
        return on_error if is_probe or is_traced_code(frame) else None

    sys.settrace(watch)
    try:
        yield
    finally:
        sys.settrace(enter)
        if refusals:
            raise refusals[0] from None
