"""Terms as text for the terminal, and as LaTeX."""

import re
from collections.abc import Iterable
from typing import NamedTuple

import sympy
from sympy import Expr, Symbol
from sympy.printing.latex import LatexPrinter, greek_letters_set
from sympy.printing.str import StrPrinter

from ..exports import SIGNS_IN_LATEX
from .terms import Branch, Every, Fact, Total, extreme_of, label_of, stem_of

LONGEST = 400  # of a formula in the terminal
RELATIONS = {">": ">", ">=": "≥", "==": "=", "!=": "≠"}


class Printed(NamedTuple):
    text: str
    latex: str


class _Text(StrPrinter):  # type: ignore[misc]
    def _print_Total(self, term: Total) -> str:
        return f"Σ({self._print(term.args[0])})"

    def _print_Branch(self, term: Branch) -> str:
        test, first, second = map(self._print, term.args)
        if extreme := extreme_of(term):
            return f"{extreme}({first}, {second})"
        return f"({first} if {test} {RELATIONS[term.taken]} 0 else {second})"

    def _print_Rational(self, number: sympy.Rational) -> str:
        return repr(float(number)) if number.q > 10**12 else str(super()._print_Rational(number))

    _print_If = _print_IfZero = _print_Branch


class _Latex(LatexPrinter):  # type: ignore[misc]
    def _print_Symbol(self, symbol: Symbol, style: str = "plain") -> str:
        stem, label = _letters(stem_of(symbol)), label_of(symbol)
        return f"{stem}_{{{_letters(label)}}}" if label else stem

    def _print_Function(self, term: Expr, exp: str | None = None) -> str:
        parts = list(map(self._print, term.args))
        if isinstance(term, Total | Every):
            sign = r"\sum_i" if isinstance(term, Total) else r"\min_i"
            whole = rf"\left({sign} \left[{parts[0]}\right]\right)"
        elif not isinstance(term, Branch):
            return str(super()._print_Function(term, exp))
        elif extreme := extreme_of(term):
            whole = rf"\{extreme}\left({parts[1]}, {parts[2]}\right)"
        else:
            test = f"{parts[0]} {RELATIONS[term.taken]} 0"
            whole = rf"\begin{{cases}} {parts[1]} & {test} \\ {parts[2]} & \text{{otherwise}} \end{{cases}}"
        return whole if exp is None else f"{whole}^{{{exp}}}"

    _print_Total = _print_Function


def _letters(name: str) -> str:
    if name in greek_letters_set - {"omicron"}:
        return rf"\{name}"
    plain = re.sub("[^A-Za-z0-9]", r"\\_", name)
    return plain if len(plain) == 1 else rf"\mathit{{{plain}}}"


def text(term: Expr) -> str:
    whole = str(_Text().doprint(term))
    return whole if len(whole) <= LONGEST else f"{whole[:LONGEST]} ..."


def printed(template: str, *parts: Expr | Printed) -> Printed:
    """The template is the text's, with {} for each part."""
    both = [each if isinstance(each, Printed) else Printed(text(each), _Latex().doprint(each)) for each in parts]
    latex = re.sub(r" *[a-z]{2,} *", r"\\text{{\g<0>}}", template).translate(str.maketrans(SIGNS_IN_LATEX))
    return Printed(template.format(*(each.text for each in both)), latex.format(*(each.latex for each in both)))


def joined(parts: Iterable[Printed], between: str = ", ") -> Printed:
    listed = list(parts)
    return printed(between.join("{}" for _ in listed) or "0", *listed)


def stated(facts: Iterable[Fact]) -> Printed:
    return joined(printed(f"{{}} {RELATIONS[relation]} 0", term) for term, relation in facts)
