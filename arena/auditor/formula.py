"""Formulas for bounds. They are parsed into a tree of arithmetic, and never executed."""

import ast
import functools
import math
import numbers
import operator
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from ..errors import FormulaError, InputError, shortened, suggestion
from ..kernels import Array
from ..rules import Game
from .arithmetic import ENCLOSURES, EPSILON, FLOATS, Arithmetic, Enclosure, Span, is_wide, wide
from .terms import TERMS, Function, Reading, Source, Term, game_values

MAX_LENGTH = 2000
MAX_DEPTH = 100
QUOTED = 80  # characters of a formula in a message

CONSTANTS = {"e": math.e, "pi": math.pi, "inf": math.inf}
OF_U = [name.removesuffix("(u)") for name, term in TERMS.items() if term.in_u]
NORMS = [name for name, term in TERMS.items() if not (term.in_u or math.isnan(term.q))]  # they take an exponent
NAMES = [name for name, term in TERMS.items() if not term.in_u and name not in NORMS]

_FUNCTIONS = ["log", "sqrt", "exp", "abs", "min", "max"]
RESERVED = {*NAMES, *NORMS, *OF_U, *CONSTANTS, *_FUNCTIONS, "sum", "u", "game", "learner", "math"}
_SIGNS: dict[type, str] = {ast.LtE: "<=", ast.GtE: ">="}
_REALS = (float, numbers.Real)  # the first is far quicker to ask
_OUTCOME = Term("y", None)  # one coordinate of one, in a sum over them all
_OPERATORS: dict[type, str] = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.Div: "truediv",
    ast.Pow: "pow",
    ast.USub: "neg",
    ast.UAdd: "pos",
}

Values = Mapping[str, Any]  # by each term's key, in any kind of number


@attrs.frozen(eq=False)
class Formula:
    """An operation on other formulas; or a "number", or a "variable", which is a term."""

    operation: str
    operands: tuple[Any, ...]
    terms: tuple[Term, ...] = ()
    text: str = ""

    @functools.cached_property
    def variables(self) -> frozenset[str]:
        return frozenset(term.key for term in self.terms)

    @functools.cached_property
    def reads(self) -> Source:
        return max((term.reads for term in self.terms), default=Source.RULES)

    @property
    def known_before_play(self) -> bool:
        return self.reads == Source.RULES

    @functools.cached_property
    def in_u(self) -> list[Term]:
        """The terms that depend on the comparator, with the norms first."""
        return sorted((term for term in self.terms if term.in_u), key=lambda term: (math.isnan(term.q), term.key))

    @functools.cached_property
    def functions(self) -> list[Function]:
        return [term for term in self.terms if isinstance(term, Function)]

    @property
    def sides(self) -> tuple["Formula", "Formula"]:
        """Of the claim that it makes: the one that is to be the lesser, and the greater."""
        return variable(TERMS["regret"]), self

    def replacing(self, terms: Mapping[Function, Term]) -> "Formula":
        operands = tuple(each.replacing(terms) if isinstance(each, Formula) else each for each in self.operands)
        own = tuple(terms[term] if isinstance(term, Function) else term for term in self.terms)
        return attrs.evolve(self, operands=operands, terms=own)

    @functools.cached_property
    def keeps_its_digits(self) -> bool:
        """Whether it only adds and multiplies what is never negative, so that nothing can cancel."""
        first = self.operands[0]
        match self.operation:
            case "number":
                return bool(first >= 0)
            case "variable":
                return not self.terms[0].is_signed
            case "log":
                return first.operands[0] in ("T", "t", "d") or (first.operation == "number" and first.operands[0] >= 1)
        return self.operation not in ("sub", "neg", "exp") and all(x.keeps_its_digits for x in self.operands)

    def __call__(self, values: Values, arithmetic: Arithmetic | None = None) -> Any:
        """Gives floats by default. If a step on the way would overflow or underflow, they come from wider numbers."""
        if arithmetic is not None:
            with np.errstate(all="ignore"):
                return self._evaluate(values, arithmetic)
        return self._in_floats_or_wider(self._evaluate, values)

    def _in_floats_or_wider(self, work: Callable[[Values, Arithmetic], Any], values: Values) -> Any:
        if not any(is_wide(values[name]) for name in self.variables):
            try:
                with np.errstate(all="ignore", over="raise", under="raise"):
                    return work(values, FLOATS)
            except FloatingPointError:
                pass
        widened = {
            name: wide()["number"](np.asarray(values[name], None if is_wide(values[name]) else float).astype(object))
            for name in self.variables
        }
        with np.errstate(all="ignore"):
            return np.asarray(work(widened, wide()), float)[()]

    def _evaluate(self, values: Values, arithmetic: Arithmetic) -> Any:
        match self.operation:
            case "number":
                return arithmetic["number"](self.operands[0])
            case "variable":
                return values[self.operands[0]]
        function = arithmetic.get(self.operation) or getattr(operator, self.operation)
        return function(*[operand._evaluate(values, arithmetic) for operand in self.operands])

    def enclose(self, values: Values) -> Enclosure:
        """The formula's range, where some of the values are enclosures."""
        if not any(isinstance(values[name], Enclosure) for name in self.variables):
            fixed: Enclosure = ENCLOSURES["number"](self(values))
            return fixed
        if self.operation == "variable":
            return values[self.operands[0]]  # type: ignore[no-any-return]
        function = ENCLOSURES.get(self.operation) or getattr(operator, self.operation)
        with np.errstate(all="ignore"):
            return function(*[operand.enclose(values) for operand in self.operands])  # type: ignore[no-any-return]

    def rounding(self, values: Values) -> float:
        """How far off the value at one place may be, as when the formula subtracts two large terms."""
        error = self._in_floats_or_wider(lambda *given: self._with_error(*given)[1], values)
        return float(error) if math.isfinite(error) else 0.0

    def _with_error(self, values: Values, arithmetic: Arithmetic) -> tuple[Any, Any]:
        if self.operation in ("number", "variable"):
            value = self._evaluate(values, arithmetic)
            return value, 0.0 if self.known_before_play else 2 * EPSILON * abs(value)
        function = arithmetic.get(self.operation) or getattr(operator, self.operation)
        operands, errors = zip(*(operand._with_error(values, arithmetic) for operand in self.operands), strict=True)
        value = function(*operands)
        moved = (function(*operands[:k], operands[k] + off, *operands[k + 1 :]) for k, off in enumerate(errors) if off)
        return value, EPSILON * abs(value) + sum(abs(each - value) for each in moved)


@attrs.frozen(eq=False)
class Inequality(Formula):
    """A claim that is not a bound on the regret alone. Only its `sides` have values."""

    written: tuple[str, str, str] = ("", "<=", "")  # its left side, its sign and its right side

    @property
    def reads(self) -> Source:
        """Whoever asks takes a formula for a bound on the regret, and can assume nothing of this one."""
        return Source.CODE

    @property
    def sides(self) -> tuple[Formula, Formula]:
        return self.operands[1], self.operands[0]


def constant(value: float) -> Formula:
    return Formula("number", (value,), text=repr(value))


def variable(term: Term) -> Formula:
    return Formula("variable", (term.key,), (term,))


def applied(operation: str, *operands: Formula) -> Formula:
    return Formula(operation, operands, tuple(dict.fromkeys(term for each in operands for term in each.terms)))


def formula(text: str, parameters: Mapping[str, Any] | None = None, measures: Sequence[Term] = ()) -> Formula:
    """Each parameter that the text names stands in the formula as its number. "regret <= bound" gives the bound."""
    if len(text) > MAX_LENGTH:
        raise InputError(f"the formula has {len(text):,} characters, and the limit is {MAX_LENGTH:,}")
    given = [(name, float(value)) for name, value in (parameters or {}).items() if isinstance(value, _REALS)]
    return _parsed(text, tuple(given), tuple(measures))


def check_syntax(text: str) -> None:
    """Raises `InputError` for a formula that is wrong whatever the learner's parameters and the measures are."""
    of_u = [Term(name, None) for name in set(re.findall(r"(\w+)\(\s*u\s*\)", text)) - RESERVED]
    for term in of_u:
        term.in_u = True
    formula(text, dict.fromkeys(set(re.findall(r"(?:adversary\.)?\w+", text)) - {"u", *_FUNCTIONS, *NORMS}, 2.0), of_u)


@functools.lru_cache(maxsize=1024)
def _parsed(text: str, parameters: tuple[tuple[str, float], ...], measures: tuple[Term, ...]) -> Formula:
    try:
        source = text.strip().replace("≤", "<=").replace("≥", ">=")
        tree = _claim(source, dict(parameters), {term.name: term for term in measures})
    except (SyntaxError, RecursionError, MemoryError) as error:
        cause = f"it is nested past the limit of {MAX_DEPTH}"
        if isinstance(error, SyntaxError) and "nested" not in error.msg:
            cause = _syntax_cause(error)
        raise InputError(f"the formula {shortened(text, QUOTED)!r} can't be read: {cause}") from None
    except InputError as error:
        raise FormulaError(f"in the formula {shortened(text, QUOTED)!r}, {error}") from None
    return attrs.evolve(tree, text=text)


def _syntax_cause(error: SyntaxError) -> str:
    return f"{error.msg}{f' at character {error.offset}' if error.offset else ''}. Write it like 2*sqrt(T*log(d))"


def _claim(source: str, parameters: dict[str, float], measures: dict[str, Term]) -> Formula:
    match body := ast.parse(source, mode="eval").body:
        case ast.Compare(left, [op], [right]) if type(op) in _SIGNS:
            sign, nodes = _SIGNS[type(op)], (left, right)
        case _:
            sign, nodes = "<=", (ast.Name("regret"), body)
    sides = [_tree(node, parameters, measures, 0) for node in nodes]
    lesser, greater = sides if sign == "<=" else sides[::-1]
    if lesser.operands == ("regret",) and "regret" not in greater.variables:
        return greater
    first, second = (ast.get_source_segment(source, node) or "regret" for node in nodes)
    return Inequality("inequality", (greater, lesser), applied("sub", *sides).terms, written=(first, sign, second))


def _over_the_outcomes(name: str, each: Formula) -> Term:
    """The total of a formula in y, over the rounds and the coordinates."""
    if "y" not in each.variables or any(
        term.reads > Source.RULES or term.each_round for term in set(each.terms) - {_OUTCOME}
    ):
        raise InputError("sum takes a formula in the outcome y and in what is known before play, as in sum(y**2)")

    def limits(game: Game, _: float) -> tuple[float, float]:
        span = each.enclose(game_values(game) | {"y": Enclosure(Span(*np.array([game.low, game.high], float)))}).value
        return min(span.low, 0.0) * game.rounds * game.y_size, max(span.high, 0.0) * game.rounds * game.y_size

    def total(r: Reading, _: float) -> Array:
        return r.total(each(game_values(r.moves.game) | {"y": r.y}, r.arithmetic).sum(axis=1))

    return Term(name, total, Source.MOVES, limits)


def _tree(node: ast.expr, parameters: dict[str, float], measures: dict[str, Term], depth: int) -> Formula:
    if depth > MAX_DEPTH:
        raise InputError(f"the nesting is past the limit of {MAX_DEPTH}")

    def apply(operation: str, *nodes: ast.expr) -> Formula:
        return applied(operation, *(_tree(each, parameters, measures, depth + 1) for each in nodes))

    def exponent(example: str, arguments: list[ast.expr]) -> float:
        given = apply("pos", *arguments)
        if len(arguments) != 1 or given.variables or not (q := float(given({}))) >= 1:
            raise InputError(f"a norm needs its exponent, a number from 1 to inf, as in {example}")
        return q

    match node:
        case ast.Constant(value=int() | float() as value) if not isinstance(value, bool):
            if not abs(value) <= 1e308:
                raise InputError("a number is past the limit of 1e308")
            return constant(value)
        case ast.Name(id=name) if name in NAMES or name in measures:
            return variable(measures.get(name) or TERMS[name])
        case ast.Call(ast.Name(id=name), [ast.Name(id="u")], []) if name in measures and measures[name].in_u:
            return variable(measures[name])
        case ast.Call(ast.Name(id="sum"), [each], []):
            summand = _tree(each, parameters, measures | {"y": _OUTCOME}, depth + 1)
            return variable(_over_the_outcomes(ast.unparse(node), summand))
        case ast.Name(id=name) if name in CONSTANTS or name in parameters:
            return constant((parameters | CONSTANTS)[name])
        case ast.Attribute(ast.Name(id="game"), name) if name in NAMES:
            return variable(TERMS[name])
        case ast.Attribute(ast.Name(id="math"), name) if name in CONSTANTS:
            return constant(CONSTANTS[name])
        case ast.Attribute(ast.Name(id="learner"), name) if name in parameters:
            return constant(parameters[name])
        case ast.Attribute(ast.Name(id="adversary"), name) if f"adversary.{name}" in parameters:
            return constant(parameters[f"adversary.{name}"])
        case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
            return apply(_OPERATORS[type(op)], left, right)
        case ast.UnaryOp(op, operand) if type(op) in _OPERATORS:
            return apply(_OPERATORS[type(op)], operand)
        case ast.Call(ast.Name(id=name), arguments, []) if name in _FUNCTIONS:
            if (len(arguments) < 2) if name in ("min", "max") else (len(arguments) != 1):
                raise InputError(f"{name} takes {'two or more values' if name in ('min', 'max') else 'one value'}")
            found = apply(name, *arguments)
            return applied("max", *found.operands, applied("neg", *found.operands)) if name == "abs" else found
        case ast.Call(ast.Name(id=name), arguments, []) if name in NORMS:
            return variable(TERMS[name].with_exponent(exponent(f"{name}(2)", arguments)))
        case ast.Call(ast.Name(id=name), [ast.Name(id="u"), *arguments], []) if name in OF_U:
            term = TERMS[f"{name}(u)"]
            if not math.isnan(term.q):
                return variable(term.with_exponent(exponent(f"{name}(u, 1)", arguments) if arguments else term.q))
            if not arguments:
                return variable(term)
    raise InputError(_complaint(node, parameters, measures))


def _complaint(node: ast.expr, parameters: dict[str, float], measures: dict[str, Term]) -> str:
    match node:
        case ast.Compare():
            return "a claim has one sign, which is <= or >=. Two claims are one with max, as in max(a - b, c - d) <= 0"
        case ast.BinOp(op=ast.BitXor()):
            return "write a power with **, not ^"
        case ast.Name(id=name) if name in NORMS + _FUNCTIONS:
            return f"{name} needs brackets, as in {name}(2)"
        case ast.Name(id="u"):
            return f"the comparator u can stand only in {', '.join(f'{name}(u)' for name in OF_U)}"
        case ast.Name(id=name) | ast.Call(func=ast.Name(id=name)) if name in OF_U:
            return f"{name} takes the comparator, as in {name}(u)"
        case ast.Name(id=name) | ast.Attribute(ast.Name(id="learner"), name):
            own = ", ".join(each for each in parameters if not each.startswith("_")) or "none"
            names = ", ".join((*measures, *NAMES, *CONSTANTS))
            listed = f"The names are {names} and the learner's numbers, which are: {own}."
            return f"there is no {name!r}. {listed} Add a measure of your own with --measure."
        case ast.Attribute(ast.Name(id="adversary"), name):
            return f"the adversary has no number {name!r}"
        case ast.Call(func=ast.Name(id="ln")):
            return "write ln as log, which is the natural logarithm"
        case ast.Call(func=ast.Name(id="log2" | "log10" as name)):
            return f"write {name}(x) as log(x)/log({name[3:]})"
        case ast.Call(func=ast.Name(id=name), keywords=[]):
            return f"there is no function {name!r}. {suggestion(name, _FUNCTIONS + NORMS + OF_U)}"
    return f"{shortened(ast.unparse(node), QUOTED)!r} is not arithmetic"
