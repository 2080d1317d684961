"""The one reader of formulas, such as a claim's or a certificate's. Their text is never executed."""

import ast
import functools
from collections.abc import Callable

from ...auditor.formula import formula
from ...auditor.terms import Term
from ...rules import Guarantee
from .reals import OPERATIONS, Real, number
from .terms import Unfit

MAX_LENGTH = 20_000
OPERATORS = {ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "div", ast.Pow: "pow"}


def parse(text: str, look_up: Callable[[str], Real]) -> Real:
    """Whatever is not arithmetic, such as a name or norm(u), is looked up."""

    def read(node: ast.expr) -> Real:
        match node:
            case ast.Constant(value=int() | float() as value):
                return number(value + 0)
            case ast.UnaryOp(ast.USub(), operand):
                return -read(operand)
            case ast.UnaryOp(ast.UAdd(), operand):
                return read(operand)
            case ast.BinOp(left, op, right) if type(op) in OPERATORS:
                return OPERATIONS[OPERATORS[type(op)]](read(left), read(right))
            case ast.Call(ast.Name("log" | "sqrt" | "exp" | "abs" as name), [argument], []):
                return OPERATIONS[name](read(argument))
            case ast.Call(ast.Name("min" | "max" as name), [first, *others], []):
                return functools.reduce(OPERATIONS[name], map(read, others), read(first))
            case ast.Compare(ast.Name("regret"), [ast.LtE()], [bound]):
                return read(bound)
            case ast.Compare(bound, [ast.GtE()], [ast.Name("regret")]):
                return read(bound)
        return look_up(ast.unparse(node))

    if len(text) > MAX_LENGTH:
        raise Unfit(f"a formula has {len(text):,} characters, and the limit is {MAX_LENGTH:,}")
    try:
        return read(ast.parse(text.strip().replace("≤", "<=").replace("≥", ">="), mode="eval").body)
    except (SyntaxError, RecursionError, MemoryError, OverflowError):
        raise Unfit(f"the formula {text[:80]!r} can't be read") from None


def bound_of(claim: Guarantee, term: Callable[[Term], Real], parameter: Callable[[str, float], Real]) -> Real:
    """The auditor says what each name means. A `parameter` is given its name, and its value in the game at hand."""

    def look_up(text: str) -> Real:
        meaning = formula(text, claim.parameters)
        return term(meaning.terms[0]) if meaning.terms else parameter(text.removeprefix("learner."), float(meaning({})))

    return parse(str(claim.bound), look_up)
