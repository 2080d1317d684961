"""A proof in words and formulas, and what stands in the way of one."""

from collections.abc import Iterator, Sequence

import sympy
from sympy import Expr, Symbol

from ...comparators.base import name_point
from ..exact.algebra import factors
from ..exact.printing import printed, stated, text
from ..exact.reals import terms_of
from ..exact.terms import Fact, remembered, stem_of, symbols_in
from ..exports import Line
from .certificates import Shown, Step
from .induction import Induction, Open

RULES = {
    "signs": "By the signs of its parts,",
    "solver": "By polynomial arithmetic (z3),",
    "unfold": "Put in the value of {all}",
    "rescale": "Divide by {0}, which is 1",
    "cancel": "Take out the factor {0}",
    "parts": "Take each coordinate's part",
    "termwise": "Take one entry of the sum",
    "sides": "Take each direction",
    "cases": "Go by the sign of {0}",
    "weigh": "Use the fact about {0}, with the weight {1}",
    "exponentiate": "Divide by {0} and exponentiate",
    "bound": "Use the {0}, with the weight {1}",
    "recall": "Use the {all}",
    "taylor": "Use Taylor's theorem, along the line from {rest}",
    "chord": "It is concave in {0}, so take the ends {1} and {2}",
}


@remembered
def _shortest(term: Expr) -> Expr:
    """As it stands or in factors, with each product's exponentials as one."""
    number, parts = factors(term)
    forms = term, number * sympy.Mul(*(f**k for f, k in parts))
    return min(map(_merged, forms), key=lambda each: len(str(each)))


@remembered
def _merged(term: Expr) -> Expr:
    if not term.has(sympy.exp):
        return term
    parts = list(map(_merged, term.args))
    powers = [each.args[0] for each in parts if isinstance(each, sympy.exp)] if term.is_Mul else []
    if len(powers) < 2:
        return term.func(*parts)
    return sympy.Mul(sympy.exp(sympy.Add(*powers)), *(each for each in parts if not isinstance(each, sympy.exp)))


def _said(argument: Expr, form: str) -> str:
    if isinstance(argument, sympy.Tuple):
        return form.format(text(argument[0]), ", ".join(map(text, argument[1:])))
    return text(_shortest(argument))


def _steps(step: Step, depth: int) -> Iterator[Line]:
    assert step.aim is not None
    if step.rule == "unfold" and [each.aim for each in step.below] == [step.aim]:  # it changed only the facts
        yield from _steps(step.below[0], depth)
        return
    said = [_said(each, "{} = {}" if step.rule == "taylor" else "{} for {}") for each in step.arguments]
    how = RULES[step.rule].format(*said, all=" and ".join(dict.fromkeys(said)), rest=", ".join(said[1:]))
    aim = stated([step.aim._replace(term=_shortest(step.aim.term))])
    if step.rule in ("signs", "solver"):
        yield Line(how, *aim, depth)
        return
    yield Line("To show:", *aim, depth)
    yield Line(f"{how}." if step.below else f"{how}. The signs of its parts then show it.", depth=depth)
    for each in step.below:
        yield from _steps(each, depth + 1 if len(step.below) > 1 else depth)


def setting(induction: Induction) -> Iterator[Line]:
    """What the symbols are, and what is assumed of the state."""
    model = induction.model
    for name in model.names.values():
        if name.symbols[0] in induction.used:
            what = {"value": "", "least": " the least of"}.get(str(name.kind), " the point of the set nearest to")
            value = name.terms[0] if len(name.terms) == 1 else sympy.Tuple(*name.terms)
            yield Line(f"Write {stem_of(name.symbols[0])} for{what}", *printed("{}", value))
    for words, value in induction.task.notes.items():
        yield Line(words, *printed("{}", value.term))
    if assumed := induction.assumed(model.rounds[-1]):
        strongest = (each for each in assumed if each.relation != ">=" or Fact(each.term, ">") not in assumed)
        yield Line("The invariants are", *stated(strongest))


def proof_lines(shown: Sequence[Shown]) -> Iterator[Line]:
    chief = [
        each for each in shown if each.words and not each.words.startswith("a plain") and "its sign" not in each.words
    ]
    for words in dict.fromkeys(each.words for each in chief):
        yield Line(f"{words[0].upper()}{words[1:]}.")
        for step in dict.fromkeys(each.proof for each in chief if each.words == words):
            yield from _steps(step, 1)
    if routine := len(shown) - len(chief):
        yield Line(f"The certificate has {routine} more facts: operations are defined, and plain invariants hold.")


def obstacle(stuck: Open) -> tuple[str, list[Line]]:
    """The reason, and the lines that show it."""
    what, aim = stuck.duty.words or "every operation is defined", stuck.goal.aim
    lines = [Line("It needs:", *stated([aim]))]
    if stuck.sample is None:
        return f"the rules couldn't show that {what}", lines
    task, samples, round = stuck.induction.task, stuck.induction.samples[stuck.duty.place], stuck.duty.round
    arrays = [*round.before.values(), round.moves["x"], round.moves["y"]] if round else []
    groups = [*map(terms_of, (*arrays, task.u)), *([(Symbol("t"),)] if round else []), (Symbol("T"),)]
    needed = set(map(stem_of, stuck.induction.used | symbols_in(aim.term)))
    place = [
        name_point(f"{stem_of(terms[0])} =", samples.columns(terms)[stuck.sample].squeeze())
        for terms in groups
        if terms and terms[0].is_Symbol and stem_of(terms[0]) in needed
    ]
    if task.u.ndim == 0 and task.against:
        index = task.u.item().term
        place.append(f"u is expert {int(index if index.is_Integer else samples.values['[u]'][stuck.sample, 0]) + 1}")
    lines.append(Line(f"That is {samples(aim.term)[stuck.sample].min():.3g} where {', '.join(place) or 'it starts'}."))
    if round is None:
        return f"it is false that {what}", lines
    return f"it is not always true that {what}. An invariant may rule out a state that play can't reach", lines
