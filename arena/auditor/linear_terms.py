"""Finds the bounds whose term in u is a penalty, such as c·kl(u) or c·norm(u)² with c a constant."""

import math
from typing import TYPE_CHECKING, NamedTuple

from ..rules import Game
from ..rules.game import remembered
from .formula import Formula
from .terms import Distance, game_values

if TYPE_CHECKING:
    from .claims import Claim


def penalty_factor(claim: "Claim") -> float:
    """The constant c, or 0 if the bound has another shape."""
    (term, *others), has_start = claim.bound.in_u, "start" in claim.guarantee.parameters
    if others or not isinstance(term, Distance):
        return 0.0
    found = _power_of_u(claim.game, claim.bound)
    if found is None or not 1e-300 < found.factor < 1e300:
        return 0.0
    return found.factor if term.is_penalty(found.power, claim.against, claim.game, has_start) else 0.0


class _Power(NamedTuple):
    factor: float
    power: float
    alone: bool  # whether nothing is added to it


@remembered
def _power_of_u(game: Game, node: Formula) -> _Power | None:
    """Reads a formula as a constant times a power of its one term in u, plus anything without u."""

    def fixed(operand: Formula) -> float:
        is_fixed = operand.known_before_play and "t" not in operand.variables
        return float(operand(game_values(game))) if is_fixed else math.nan

    if node.operation == "variable":
        return _Power(1.0, 1.0, True)
    found = [_power_of_u(game, each) if each.in_u else fixed(each) for each in node.operands]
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
