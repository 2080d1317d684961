"""The game as a blind learner sees it. What could tell one dimension, set or loss from another is refused."""

import math
import sys
from collections.abc import Callable
from typing import Literal, NoReturn, Protocol

from sympy import Expr, S

from ..comparators import Domain, Free
from ..comparators.classes.any_convex import AnyConvex
from ..forms import is_exactly
from ..losses.curved import AnyCurved
from ..rules import Game
from .linear import DIMENSION, PLAIN_ARRAY, combination, number, vector
from .paths import Value, refuse, unwatched
from .snapshots import Unreadable
from .symbols import Symbol

Method = Literal["project", "lowest"]

MANY = (AnyConvex, AnyCurved)
FLAGS = ("forecasting", "advice", "draws", "sleeping", "hints", "linear", "convex", "convex_loss", "hides_prediction")
SETTINGS = ("name", "has_features", "delay", "delay_by", "feedback", "regret", "strong_convexity", "why_not_convex")
RANGE = ("low", "high", "B", "middle", "slope_range")
OF_A_CLASS = ("may_be_infinite", "strong_convexity", "strongly_convex", "smooth")  # of curved losses


class Geometry(Protocol):
    """Answers for the comparators' set. `read` collects what was asked: centre, reach, radius, type and rounds."""

    region: Domain
    centre: Expr
    reach: Value
    read: set[str]

    def ask(self, method: Method, argument: Expr) -> Expr: ...


class Veil(Unreadable):
    """Has these `attributes` of the `real` thing, and passes for its class. The `lazy` ones are made on demand."""

    def __init__(
        self, real: object, name: str, /, lazy: dict[str, Callable[[], Value]] | None = None, **attributes: Value
    ) -> None:
        vars(self).update(attributes, _real=real, _name=name, _lazy=lazy or {}, _reason=f"it reads {name}")

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        caller = sys._getframe(1)
        if caller.f_globals.get("__package__") == __package__ and caller.f_code.co_name != "_isinstance":
            return Veil
        return self._tell_apart() if isinstance(self._real, MANY) else type(self._real)

    def _tell_apart(self) -> NoReturn:
        refuse(f"it asks which set its {self._name} is, and the proof stands for many")

    def __getattr__(self, name: str) -> Value:
        if name.startswith("_"):
            raise AttributeError(name)
        if name not in self._lazy:
            refuse(f"it reads {self._name}.{name}, which may depend on the dimension or on the domain's shape")
        return self._lazy[name]()

    def __eq__(self, other: object) -> bool:
        return other is self or (other is not None and self._tell_apart())

    def __bool__(self) -> bool:
        return True

    def __deepcopy__(self, memo: object) -> "Veil":
        return self

    __repr__ = _tell_apart
    __hash__ = object.__hash__


def is_veiled_exactly(part: object, *kinds: type) -> bool:
    """Stands for `is_exactly`. All that is known of the type of `any` is that it isn't the free domain."""
    if type(part) is Veil:
        if isinstance(part._real, MANY) and kinds != (Free,):
            part._tell_apart()
        part = part._real
    with unwatched():
        return is_exactly(part, *kinds)


def _put(out: Value, point: Expr) -> None:
    if not isinstance(out, Symbol):
        refuse(PLAIN_ARRAY)
    out.write(vector(point))


def _veiled_set(geometry: Geometry) -> Veil:
    def ask(method: Method, argument: Value) -> Expr:
        with unwatched():
            return geometry.ask(method, combination(argument))

    def centre(d: Value) -> Symbol:
        geometry.read.add("centre")
        return vector(geometry.centre) if d is DIMENSION else refuse("it fixes the dimension")

    def reach(start: Value) -> Value:
        with unwatched():
            if combination(start) != geometry.centre:
                refuse("it measures the domain from another point than its centre")
        geometry.read.add("reach")
        return geometry.reach if isinstance(geometry.reach, float) else number(geometry.reach)

    def radius() -> Value:
        geometry.read.add("radius")
        own = reach(vector(geometry.centre))
        return own if isinstance(geometry.region, AnyConvex) else geometry.region.radius  # type: ignore[attr-defined]

    return Veil(
        geometry.region,
        "domain",
        {"radius": radius},
        family=None,
        centre=centre,
        reach=reach,
        project=lambda point, out: _put(out, ask("project", point)),
        lowest=lambda direction: vector(ask("lowest", direction)),
    )


def veiled(game: Game, geometry: Geometry, rounds: Value) -> Value:
    def radius(q: float = 2.0) -> float:
        with unwatched():
            return game.gradient_bound(q) if q >= 2 else refuse("it uses the dimension, through a norm under 2")

    def horizon() -> Value:
        geometry.read.add("rounds")
        return rounds

    def gradient(point: Value, y: Value) -> Value:
        if isinstance(y, Symbol):
            return y.copy()
        with unwatched():
            is_known = combination(point) == y._at
        return vector(y._slope) if is_known else refuse("it takes a gradient at another point than the one played")

    comparators = domain = _veiled_set(geometry)
    if isinstance(game.domain, Free):
        comparators = Veil(game.comparators, "comparators", reach=domain.reach)
        domain = Veil(
            game.domain,
            "domain",
            family=None,
            centre=lambda d: vector(S.Zero),
            reach=lambda start: math.inf,
            project=lambda point, out: _put(out, combination(point)),
        )
    return Veil(
        game,
        "game",
        {"rounds": horizon},
        **{name: getattr(game, name) for name in (*FLAGS, *SETTINGS, *RANGE)},
        **dict.fromkeys(("d", "dimension", "y_size"), DIMENSION),
        x_size=DIMENSION if game.hints else 0,
        domain=domain,
        comparators=comparators,
        gradient_bound=radius,
        action_space=Veil(
            game.action_space,
            "action_space",
            {"lowest": lambda: domain.lowest},
            size=DIMENSION,
            domain=domain,
            project=domain.project,
        ),
        outcome_space=Veil(game.outcome_space, "outcome_space", size=DIMENSION, radius=radius),
        loss=game.loss if game.linear else Veil(game.loss, "loss", **{n: getattr(game.loss, n) for n in OF_A_CLASS}),
        point_loss=Veil(game.point_loss, "point_loss", gradient=gradient),
    )
