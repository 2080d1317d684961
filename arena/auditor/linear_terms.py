"""Finds the bounds whose term in u is a penalty: c·kl(u) or c·norm(u)², with c a constant. They have closed forms."""

import math
from typing import Any, NamedTuple

from ..comparators import ComparatorClass, Entropy, Penalty, SquaredNorm
from ..rules import Game, Guarantee
from .claims import Origin, has_closed_form
from .formula import GAME_NAMES, Formula, Variable
from .ledger import game_values


def penalty_in(formula: Formula, guarantee: Guarantee, game: Game, against: ComparatorClass) -> float:
    """The constant c, or 0 if the formula has another shape."""
    if len(formula.in_u) != 1 or not has_closed_form(formula.in_u[0], against, game):
        return 0.0
    (measure,), term = formula.in_u, _power_of_u(formula, game_values(game))
    # Unless p = 2, `SquaredNorm` is the square of a distance only from the origin.
    from_origin = "start" not in guarantee.parameters
    squares = isinstance(measure, tuple) and (measure[1] == 2 or (1 < measure[1] < 2 and from_origin))
    if term is None or not 1e-300 < term.factor < 1e300:
        return 0.0
    return term.factor if (measure == "kl(u)" and term.power == 1) or (squares and term.power == 2) else 0.0


def as_penalty(formula: Formula, factor: float, origin: Origin) -> Penalty:
    (measure,) = formula.in_u
    if isinstance(measure, str):
        return Entropy(1 / factor, origin.prior if origin.prior.min() < origin.prior.max() else None)
    return SquaredNorm(0.5 / factor, measure[1], origin.start if origin.start.any() else None)


class _Power(NamedTuple):
    factor: float
    power: float
    alone: bool  # whether nothing is added to it


def _power_of_u(node: Formula, values: dict[Variable, Any]) -> _Power | None:
    """Reads a formula as a constant times a power of its one term in u, plus anything without u."""

    def fixed(operand: Formula) -> float:
        return float(operand(values)) if operand.variables <= set(GAME_NAMES) - {"t"} else math.nan

    if node.operation == "variable":
        return _Power(1.0, 1.0, True)
    found = [_power_of_u(each, values) if each.in_u else fixed(each) for each in node.operands]
    match node.operation, *found:
        case (
            ("add", _Power() as term, float()) | ("add", float(), _Power() as term) | ("sub", _Power() as term, float())
        ):
            return term._replace(alone=False)
        case "add", _Power() as first, _Power() as second if first.power == second.power:
            return _Power(first.factor + second.factor, first.power, first.alone and second.alone)
        case ("mul", _Power() as term, float(number)) | ("mul", float(number), _Power() as term):
            return term._replace(factor=term.factor * number)
        case "mul", _Power(alone=True) as first, _Power(alone=True) as second:
            return _Power(first.factor * second.factor, first.power + second.power, True)
        case "truediv", _Power() as term, float(number) if number:
            return term._replace(factor=term.factor / number)
        case "pow", _Power(alone=True) as term, 2.0:
            return _Power(term.factor * term.factor, 2 * term.power, True)
    return None
