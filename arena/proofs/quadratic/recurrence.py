"""A learner's rounds, its game and a claim, as formulas. This is what a certificate is about."""

from collections.abc import Iterator
from typing import NamedTuple

import attrs
import sympy
from sympy import Expr

from ..exact.regions import Region, T, always, region, t
from ..exact.terms import ONE, ZERO, Fact
from ..linear.vectors import C, Constraint, G, H, Query, U, X, optimality


class Round(NamedTuple):
    played: Expr  # less the centre
    queries: list[Query]
    after: dict[Expr, Expr]  # the state that it leaves

    @property
    def vectors(self) -> list[Expr]:
        return [self.played, *self.after.values(), *(query.argument for query in self.queries)]

    @property
    def uses_centre(self) -> bool:
        return any(vector.has(C) for vector in self.vectors)


@attrs.frozen(kw_only=True)
class Recurrence:
    """A vector is a linear formula in symbols. The bound is `bound` + Σ weight · ‖vector‖², over the two `terms`."""

    first: Round
    later: Round  # any round t ≥ 2
    radius: Expr | None  # no point lies farther from the centre, or from the origin if that is in the domain
    reach: Expr | None  # the radius or else ρ, if the learner is tuned to a distance that may be less
    centre_norm: Expr
    holds_origin: bool
    is_free: bool  # whether any point may be played
    steepest: Expr
    strongly_convex: Expr
    smooth: Expr | None
    bound: Expr
    every_round: bool
    first_terms: list[tuple[Expr, Expr]]
    later_terms: list[tuple[Expr, Expr]]
    horizons: tuple[int, int | None] = (1, None)  # the least and the most

    @property
    def state(self) -> list[Expr]:
        return list(self.first.after)

    @property
    def running_bound(self) -> Expr:
        """The claim as a function of the rounds played."""
        return self.bound if self.every_round else self.bound.subs(T, t)

    def region(self, start: int | None) -> Region:
        least, most = self.horizons
        return (*region(start, self.radius), Fact(T - least), *([Fact(most - T)] if most else []))

    def split(self, horizon: int | None) -> list["Recurrence"]:
        """Parts that together cover every horizon."""
        ranges = [(1, None)] if horizon is None else [(1, horizon), (horizon, None)]
        return [attrs.evolve(self, horizons=each) for each in ranges]

    def inside(self) -> list[Expr]:
        """The vectors of the state that are always points of the domain, by induction on the round."""
        inside = [name for name in self.state if self._is_mix(self.first.after[name], self.first, [])]
        while left := [name for name in inside if not self._is_mix(self.later.after[name], self.later, inside)]:
            inside.remove(left[0])
        return inside

    def is_legal(self) -> bool:
        rounds = (self.first, list[Expr]()), (self.later, self.inside())
        return self.is_free or all(self._is_mix(round.played, round, inside) for round, inside in rounds)

    def _points(self, round: Round, inside: list[Expr]) -> list[Expr]:
        origin = [-C] if self.holds_origin and round.uses_centre else []
        return [*inside, *(query.answer for query in round.queries), *origin]

    def _is_mix(self, vector: Expr, round: Round, inside: list[Expr]) -> bool:
        points, where = self._points(round, inside), self.region(None if round is self.first else 2)
        shares = [vector.diff(C) * -1 if point == -C else vector.diff(point) for point in points]
        rest = sympy.expand(vector - sum(share * point for share, point in zip(shares, points, strict=True)))
        last = ONE - sum(shares)
        return not self.is_free and rest == 0 and all(always(Fact(share), where) for share in [*shares, last])

    def facts(self, round: Round) -> Iterator[Constraint]:
        """What is known of the round's vectors, but for the loss's curvature."""
        points = [U, *self._points(round, [] if round is self.first else self.inside())]
        yield from optimality(round.queries, [*points, ZERO])
        if self.radius is not None and self.reach is not None:
            yield from (Constraint(point, point, self.reach**2) for point in points)
            if -C in points:
                yield from (Constraint(point + C, point + C, self.radius**2) for point in points if point != -C)
        if not self.holds_origin:
            yield Constraint(C, C, self.centre_norm**2)
        yield from (Constraint(vector, vector, self.steepest**2) for vector in (G, X, H))
