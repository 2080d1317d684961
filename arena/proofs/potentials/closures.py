"""A learner's own lemma is made inside `guarantees`, for one player in one game. A proof is about all of them."""

from types import CellType, FunctionType, MethodType, ModuleType
from typing import Any

from ..exact.terms import Unfit


def rebound(held: Any, swaps: dict[int, object], name: str = "its function", around: tuple[int, ...] = ()) -> Any:
    """What a lemma holds, with the `swaps` made, by id. Anything else in it would be taken for a constant."""
    if id(held) in swaps:
        return swaps[id(held)]
    if isinstance(held, MethodType):
        return MethodType(held.__func__, rebound(held.__self__, swaps, name, around))
    if isinstance(held, type | ModuleType) or (isinstance(held, FunctionType) and "<locals>" not in held.__qualname__):
        return held
    if not isinstance(held, FunctionType) or id(held) in around:
        raise Unfit(frozen(name))
    around, code = (*around, id(held)), held.__code__
    cells = zip(code.co_freevars, held.__closure__ or (), strict=True)
    closure = tuple(CellType(rebound(cell.cell_contents, swaps, each, around)) for each, cell in cells)
    defaults = tuple(rebound(each, swaps, "a default argument", around) for each in held.__defaults__ or ())
    twin = FunctionType(code, held.__globals__, held.__name__, defaults, closure)
    twin.__kwdefaults__ = {key: rebound(each, swaps, key, around) for key, each in (held.__kwdefaults__ or {}).items()}
    return twin


def frozen(name: str) -> str:
    problem = f"the lemma gets {name} from `guarantees`, where it may be another at another horizon"
    return f"{problem}. Inside the lemma, read it from `self` or `game`, or write it as a number"
