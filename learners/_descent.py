"""The learners that descend: where they keep their weights, and how large their gradients can be there."""

import math
from collections.abc import Sequence
from typing import Any, ClassVar

import attrs
import numpy as np

from arena.comparators import Ball, Box, Domain, Family, Free, Product, Simplex
from arena.errors import CannotPlay, InputError
from arena.forms import is_exactly
from arena.kernels import Array
from arena.needs import GRADIENTS, Need
from arena.rules import Bound, Game, Guarantee

from ._experts import Move, Panel, experts_of
from ._needs import ANY_NUMBER, require
from ._theorems import Sourced

ORABONA = "Orabona, Online Mirror Descent III (2019)"
BOUNDED_REGION = "the domain is bounded"


class Descent(Sourced):
    """Its weights start at `initial`, or else at the centre, and stay in a `region`.

    A game of points sets that region. When forecasting it is the learner's `domain`, or else the `usual_domain`.
    """

    needs: ClassVar[tuple[Need, ...]] = (GRADIENTS,)
    usual_domain: ClassVar[type[Domain]] = Simplex

    # A learner may take any of these as a parameter.
    initial: Sequence[float] | None = None
    domain: Domain | None = None
    family: Family | None = None

    def start(self, game: Game, rng: np.random.Generator) -> None:
        self.experts = experts_of(game, self.family)
        self.region = self._region_in(game)
        self.weights = _first_point(self.region, self.experts.size, self.initial)
        self.tune(game, self.experts.size)

    def tune(self, game: Game, d: int) -> None:
        """Sets the learner's own numbers and arrays, for d weights."""

    def predict(self, x: Array) -> Move:
        return self.experts.combine(self.weights, x)

    def theorem(self, name: str, bound: Bound, statement: str, **details: Any) -> Guarantee:
        """By default it is against the region."""
        return super().theorem(name, bound, statement, **{"against": self.region, **details})

    def _region_in(self, game: Game) -> Domain:
        if not game.forecasting:
            if self.domain not in (None, game.domain):
                raise CannotPlay("when it plays points, the game sets the domain")
            return game.domain
        domain = self.domain or self.usual_domain()
        domain = attrs.evolve(domain, family=self.experts.family) if self.experts.family else domain
        domain.check(game)
        if not is_exactly(domain, Simplex):
            require(ANY_NUMBER, game)
        return domain


@attrs.define(slots=False)
class Placed(Descent):
    """It takes its start, its domain and its functions as parameters."""

    initial: Sequence[float] | None = attrs.field(default=None, kw_only=True)
    domain: Domain | None = attrs.field(default=None, kw_only=True)
    family: Family | None = attrs.field(default=None, kw_only=True)


def _first_point(domain: Domain, size: int, initial: Sequence[float] | None) -> Array:
    point = np.array(domain.centre(size) if initial is None else initial, float)
    if initial is not None:
        if point.shape != (size,) or not (np.isfinite(point).all() and domain.contains(point)):
            raise InputError(f"initial must be a point of the domain, with {size} coordinates")
        domain.project(point, point)
    return point


def bounded_part(domain: Domain) -> Domain:
    """The comparators that the rate is tuned against: the whole domain, or the unit ℓ1 ball if it is free."""
    return Ball(norm=1, family=domain.family) if is_exactly(domain, Free) else domain


def reach_from(start: Array, domain: Domain, eta: float | None) -> float:
    """ρ: the distance to the farthest of those comparators. Unless it is finite, the rate must be given."""
    rho = bounded_part(domain).reach(start)
    if eta is None and rho == math.inf:
        raise CannotPlay("this domain has no known bound, so eta must be given")
    return rho


def gradient_bound(experts: Panel, domain: Domain, q: float) -> tuple[float, bool]:
    """The G to tune by, and whether it is sure to bound ‖g‖_q. Off the simplex, a forecast may leave the range."""
    game, size, in_range = experts.game, experts.size, experts.gradient_bound(q)
    if not game.forecasting or is_exactly(domain, Simplex):
        return in_range, in_range < math.inf
    if is_exactly(domain, Product, Ball, Box):
        reach = game.B * max(float(np.abs(domain.lowest(np.full(size, sign))).sum()) for sign in (-1.0, 1.0))
    else:
        reach = game.B * size * max(map(abs, domain.extent()))
    steepest = game.loss.steepest((game.middle - reach, game.middle + reach), (game.low, game.high))
    return (float(steepest * game.B * size ** (1 / q)), True) if steepest < math.inf else (in_range, False)
