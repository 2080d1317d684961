"""A user's measure, as a term of formulas."""

import copy
import math
from collections.abc import Callable, Mapping

import numpy as np

from ..comparators import Comparator
from ..errors import InputError, PlayerError
from ..kernels import Array
from ..rules import Game, Transcript
from ..rules.measure import MeasureFunction, takes_u
from ..rules.precision import SINGLE, is_single
from .arithmetic import EPSILON
from .formula import RESERVED, formula
from .terms import Function, game_values

LEEWAY = 1e-9  # by this share, rounding may take a measure out of its stated range


class Measured(Function):
    """It is a term in u if its function takes a comparator. The rest is known once it is `settled` on a game."""

    by_round = False  # whether it gives a value for each round, and not only for the whole game
    is_count = False  # whether it gives whole numbers, which have no rounding
    is_event = False  # whether it gives truth values
    precision = EPSILON  # the gap between 1 and the next number, in the narrowest floats that it has given

    def __init__(self, name: str, function: MeasureFunction | None, parameters: Mapping[str, object]) -> None:
        if name in RESERVED:
            raise InputError(f"formulas already have a {name}, so that measure needs another name")
        super().__init__(name, function)  # type: ignore[arg-type]
        try:
            self.parameters, self.in_u = parameters, function is not None and takes_u(function, 1)
        except (TypeError, ValueError):
            raise InputError(f"the measure {name} must be a function of the transcript, and perhaps of u") from None

    def __call__(self, moves: Transcript, member: Comparator | None = None) -> Array:
        arguments = [member and member.copy()] if self.in_u else []
        given = self.answer(f"the measure {self.name}", "fiub", moves, *arguments)
        self.by_round, self.is_count, self.is_event = given.ndim == 1, given.dtype.kind != "f", given.dtype == bool
        values = np.full(len(moves), given, float)
        if not self.is_count:  # a float32 keeps its digits when it is turned into a float
            widths = float(np.finfo(given.dtype).eps), SINGLE if is_single(values) else EPSILON
            self.precision = max(self.precision, *widths)
        if hasattr(self.function, "range"):
            low, high = self.range(moves.game, self.parameters)
            leeway = LEEWAY * max(abs(end) for end in (low, high, 1.0) if math.isfinite(end))
            for value in values[(values < low - leeway) | (values > high + leeway)][:1]:
                raise PlayerError(f"the measure {self.name} is {value:g}, outside its range of {low:g} to {high:g}")
        return values

    def settled(self, moves: Transcript, some_member: Callable[[], Comparator]) -> "Measured":
        term = copy.copy(self)
        if self.in_u:
            term(moves, some_member())
        else:
            values = term(moves)
            term.value = lambda reading, _: values
        return term

    def range(self, game: Game, parameters: Mapping[str, object]) -> tuple[float, float]:
        def end(stated: float | str | None, default: float) -> float:
            if stated is None:
                return default
            found = formula(str(stated), parameters)
            if not found.known_before_play or "t" in found.variables:
                raise InputError(f"the range of the measure {self.name} must be known before play, unlike {stated}")
            return float(found(game_values(game)))

        low, high = getattr(self.function, "range", (0, 1) if self.is_event else (None, None))
        return end(low, -math.inf), end(high, math.inf)
