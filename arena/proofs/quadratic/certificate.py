"""A recurrence and its weights as JSON, and the check of what is read back. No solver takes part in that."""

from collections.abc import Mapping, Sequence
from typing import Any

from sympy import Expr

from ...errors import InputError
from ...tracing.vectors import Vector
from ..exact import formulas
from ..exact.reals import FALSE, Real
from ..exact.regions import RHO, T, always, is_continuous, region, t
from ..exact.terms import Fact, Unfit
from ..linear.vectors import C, G, H, Query, U, X
from .conditions import Weights, first_fault
from .recurrence import Recurrence, Round

NUMBERS = ("radius", "centre_norm", "steepest", "strongly_convex", "smooth")
FLAGS = ("holds_origin", "is_free", "every_round")
MOST_NAMES = 24


def as_json(recurrence: Recurrence, split: int | None, weights: Sequence[Weights]) -> dict[str, object]:
    def text(value: object) -> object:
        if isinstance(value, Round):
            return text(value._asdict())
        if isinstance(value, dict):
            return {str(key): text(each) for key, each in value.items()}
        if isinstance(value, list | tuple):
            return list(map(text, value))
        return value if value is None or isinstance(value, bool) else str(value)

    fields = "first", "later", "reach", *NUMBERS, *FLAGS, "bound", "first_terms", "later_terms"
    data = {name: text(getattr(recurrence, name)) for name in fields}
    return {"method": "quadratic", **data, "split": split, "weights": [text(each._asdict()) for each in weights]}


def check(certificate: Mapping[str, Any]) -> str:
    try:
        recurrence, weights = _read(certificate)
        if (split := certificate["split"]) is not None and not (type(split) is int and 2 < split < 10**9):
            raise InputError("the horizon at which the certificate is split must be a whole number above 2")
        parts = zip(recurrence.split(split), weights, strict=True)
        fault = next(filter(None, (first_fault(*part) for part in parts)), None)
    except InputError:
        raise
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise InputError(f"the certificate is not complete: {type(error).__name__}: {error}") from None
    if fault:
        raise InputError(f"the certificate doesn't show that {fault}")
    terms = "".join(f" + ({weight})·‖{each}‖²" for weight, each in recurrence.first_terms)
    if recurrence.later_terms:
        terms += ", with each later round's terms too"
    source = f" It says that they are those of {certificate['about']}." if "about" in certificate else ""
    return f"For every horizon, the rounds that it records have a regret of at most {recurrence.bound}{terms}.{source}"


def parse(text: str, names: Mapping[str, Expr]) -> Expr:
    def look_up(name: str) -> Real:
        if name not in names:
            raise Unfit(f"a quadratic potential can't be checked with {name[:80]}")
        return Real(names[name])

    if FALSE in (found := formulas.parse(text, look_up)).needs:
        raise Unfit(f"in the certificate, {text[:80]} is not defined")
    return found.term


def _read(data: Mapping[str, Any]) -> tuple[Recurrence, list[Weights]]:
    """Each formula may use only the vectors that exist by then, and must be linear in them."""
    scalars = {"t": t, "T": T, "rho": RHO}
    numbers: dict[str, Any] = {name: None if data[name] is None else parse(data[name], {}) for name in NUMBERS}
    reach = parse(data["reach"], {"rho": RHO})
    mu, smooth = numbers["strongly_convex"], numbers["smooth"]
    sizes = [*(each for each in numbers.values() if each is not None), *([] if smooth is None else [smooth - mu])]
    if not all(is_continuous(each, ()) and always(Fact(each), ()) for each in sizes) or numbers["radius"] == 0:
        raise InputError("the certificate has a radius or a curvature that is out of range")
    taken = {*scalars, "sqrt", "log", *map(str, (C, U, G, X, H))}

    def new(name: str, others: Sequence[Expr]) -> Expr:
        if not name.isidentifier() or name in {*taken, *map(str, others)} or len(others) >= MOST_NAMES:
            raise InputError(f"the certificate has too many vectors, or can't have one called {name[:40]!r}")
        return Vector(name)

    def vector(text: str, known: Sequence[Expr], start: int | None) -> Expr:
        formula = parse(text, (scalars if start else {"T": T, "rho": RHO}) | {str(each): each for each in known})
        weights = [formula.diff(each) for each in known]
        is_whole = formula.subs(dict.fromkeys(known, 0)) == 0
        if not is_whole or not all(is_continuous(each, region(start, numbers["radius"])) for each in weights):
            raise InputError(f"in the certificate, {text[:80]} is not a linear combination of vectors")
        return formula

    state: list[Expr] = []
    for name in data["first"]["after"]:
        state.append(new(name, state))

    def round(given: Mapping[str, Any], known: list[Expr], start: int | None) -> Round:
        queries = []
        for name, method, argument in given["queries"]:
            if method not in ("project", "lowest"):
                raise InputError("a query in the certificate is neither project nor lowest")
            queries.append(Query(new(name, [*known, *state]), method, vector(argument, known, start)))
            known.append(queries[-1].answer)
        after = {name: vector(given["after"][str(name)], known, start) for name in state}
        return Round(vector(given["played"], known, start), queries, after)

    first, later = round(data["first"], [C, G, X], None), round(data["later"], [C, G, X, *state], 2)
    flags: dict[str, Any] = {name: bool(data[name]) for name in FLAGS}
    opening = [C, U, G, X, *(query.answer for query in first.queries)]
    recurrence = Recurrence(
        first=first,
        later=later,
        reach=reach,
        bound=parse(data["bound"], scalars),
        first_terms=[(parse(weight, scalars), vector(each, opening, None)) for weight, each in data["first_terms"]],
        later_terms=[(parse(weight, scalars), vector(each, [G], None)) for weight, each in data["later_terms"]],
        **numbers,
        **flags,
    )
    if recurrence.bound.has(t) and not recurrence.every_round:
        raise InputError("the certificate's bound has t, but is not for every round")

    def weights(given: Mapping[str, Any]) -> Weights:
        held = [C, U, *state]
        potential = [
            (parse(w, scalars), vector(a, held, None), vector(b, held, None)) for w, a, b in given["potential"]
        ]
        return Weights(potential, *([parse(each, scalars) for each in given[key]] for key in ("first", "later")))

    return recurrence, list(map(weights, data["weights"]))
