"""How near a game comes to breaking a claim, in JAX. It only steers the search, so any good comparator will do."""

import functools
from collections.abc import Callable
from typing import NamedTuple, cast

import attrs
import jax
import jax.numpy as jnp
import numpy as np

from ..auditor import Claim, nearness, one_round, origin_of, penalty_factor
from ..auditor.arithmetic import on_arrays_of
from ..auditor.formula import Inequality
from ..auditor.measured import Measured
from ..auditor.terms import Distance, Function, Reading, Term
from ..comparators import Comparator, Domain, Finite, Polytope, Ridge
from ..comparators.classes.polytope import Vertices
from ..comparators.linear import is_linear
from ..forms import is_exactly
from ..kernels import Array
from ..rules import Transcript
from ..spaces import Space
from ..tracing import Untraceable
from ..tracing.functions import on_jax, with_finite_gradients
from ..tracing.paths import Value
from ..tracing.projections import projection_on
from ..tracing.traces import Trace
from .dice import Dice

ARITHMETIC = on_arrays_of(jnp)


class Games(NamedTuple):
    """The adversary's choices, in one game or in a batch. A part that the claim has no use for has no columns."""

    x: Value
    y: Value
    held: Value  # in each round, the prediction of a comparator that only the auditor's oracle can find
    cuts: Value  # above 0 in each round from which the comparator starts afresh
    u: Value  # a comparator that is a vector. It is one row


class Rivals(NamedTuple):
    """Some comparators. The arrays have a column for each."""

    losses: Value  # in each round
    points: Value = None  # a row for each
    own: dict[str, Value] | None = None  # the values of the notion's terms
    counted: Value = 1.0  # 0 in the rounds that they aren't judged on


def projection(onto: Space | Domain) -> Callable[[Value], Value]:
    """Of each row."""
    if is_exactly(domain := onto.domain if is_exactly(onto, Space) else onto, Polytope):
        return jax.vmap(projection_on(domain))

    def project(point: Array) -> Array:
        onto.project(point, nearest := point.copy())
        return nearest

    return jax.vmap(on_jax(project))


class _Played(Reading):
    """A whole traced game, as the terms' records read one. What is read of u has a column for each rival."""

    x = y = own = gradients = regrets = lost = None  # type: ignore[assignment]
    arithmetic = ARITHMETIC

    def __init__(self, example: Transcript, **columns: Value) -> None:
        vars(self).update(columns)
        self.moves, self.t = example, np.arange(1.0, len(example) + 1)

    @property
    def spreads(self) -> Value:
        return jnp.ptp(cast(Value, self.gradients), axis=1)

    def norms(self, rows: Value, q: float) -> Value:
        return jnp.linalg.norm(rows, q, axis=1)

    def total(self, rows: Value) -> Value:
        return jnp.cumsum(rows, axis=0)

    def squares(self, rows: Value) -> Value:
        return self.total(rows**2)

    def largest(self, sizes: Value) -> Value:
        return jax.lax.cummax(sizes)

    def steps(self, rows: Value) -> Value:
        return jnp.diff(rows, axis=0, prepend=0.0)

    def from_first(self, rows: Value) -> Value:
        return rows - rows[0]


class Breach:
    """Called on one game, it gives the ratio of the regret to the bound, against the nearest of a few rivals.

    They are every member of a listed class. In a set of vectors they are the best along the tangents, and the game's
    own `u`, which climbs with the moves. Of any other class it is the one that is `held`, and then x stands still.
    """

    def __init__(self, trace: Trace, claim: Claim, example: Transcript) -> None:
        self.trace, self.claim, self.example = trace, claim, example
        self.game, self.against = game, against = claim.game, claim.against
        self.origin = origin_of(claim.guarantee, against, example)
        vectors = against.vector_class if is_exactly(against, Finite, Ridge) else against
        vectors = against.hull if isinstance(against, Vertices) else vectors
        self.vectors = vectors if is_linear(vectors) and isinstance(vectors, Domain) else None
        self.is_listed = is_exactly(against, Finite, Vertices)
        self.has_cuts = bool(game.regret.terms)
        self.is_held = game.regret.is_external and self.vectors is None
        self.has_penalty = bool(claim.bound.in_u and claim.is_external and penalty_factor(claim))
        is_solved = claim.tangents and (self.has_penalty or (against.is_bounded and not claim.bound.in_u))
        self.has_u = game.regret.is_external and not (self.is_held or self.is_listed or is_solved)
        if self.vectors is None and (self.has_cuts or any(isinstance(term, Distance) for term in claim.bound.terms)):
            raise Untraceable(
                f"the bound reads the comparator's vector, and {type(against).__name__} isn't a convex set"
            )
        self._loss = jax.vmap(on_jax(game.point_loss.value))
        self._slopes = jax.vmap(on_jax(game.point_loss.gradient))

    @property
    def cost(self) -> float:
        """About the share of a real game's time that a traced one takes. It must not depend on the clock."""
        if any(isinstance(space.domain, Polytope) for space in (self.game.action_space, self.game.outcome_space)):
            return 0.2
        numbers = self.game.x_size + self.game.y_size + sum(part.size for part in self.trace.first.values())
        return min((10 + numbers) / 2000, 1.0)

    def games(self, x: Array, y: Array, dice: Dice) -> Games:
        """These moves, with a first guess at the comparator."""
        held = cuts = u = np.zeros((len(y), 0))
        if self.is_held:
            held = self.against.best(self.game, x, self.game.as_moves(y)).member.predictions.reshape(len(y), -1)
        if self.has_cuts:
            cuts = np.zeros((len(y), 1))
            cuts[dice.pick(0, dice.below(len(y))) :: dice.length(len(y))] = 1
        if self.has_u:
            u = self.origin.start + dice.scale() * dice.arrays().normal(size=(1, self.origin.start.size))
        return Games(x, y, held, cuts, u[:1])

    def __call__(self, moves: Games) -> Value:
        played = self.trace.play(moves.x, self.game.as_moves(moves.y))
        ratio = with_finite_gradients(self._ratio)(played["prediction"], played["loss"], *moves)
        return jnp.where(played["failed"].any(), jnp.inf, jnp.where(jnp.isnan(ratio), -jnp.inf, ratio))

    def _ratio(self, predictions: Value, losses: Value, *parts: Value) -> Value:
        claim, moves = self.claim, Games(*parts)
        points = predictions.reshape(len(losses), -1)
        slopes: Value = self._slopes(points, moves.y) if self.game.convex_loss else 0 * points
        features: Value = moves.x
        if self.vectors is not None:
            features = on_jax(functools.partial(self.vectors.features, self.game))(moves.x)
        gradients = self.game.in_weights(self.game.as_moves(slopes), features)

        def lost_by(said: Value) -> Value:
            said = said.reshape(points.shape)
            if claim.guarantee.linearised:
                return losses + (slopes * (said - points)).sum(axis=1)
            return self._loss(said, moves.y)

        def lost_at(path: Value) -> Value:
            """By one vector, or by a vector for each round."""
            return lost_by(self.game.predicted_by(path, features, jnp))

        def on_transcript(function: Callable[..., object], *member: Value) -> Value:
            def call(x: Array, predictions: Array, y: Array, losses: Array, *member: Array) -> object:
                played = attrs.evolve(self.example, x=x, predictions=predictions, y=y, losses=losses)
                return function(played, Comparator("", *member)) if member else function(played)  # type: ignore[arg-type]

            return on_jax(call)(moves.x, predictions, self.game.as_moves(moves.y), losses, *member)

        def measured(term: Measured, lost: Value, point: Value) -> Value:
            said = self.game.predicted_by(point, features, jnp)
            return jnp.atleast_1d(on_transcript(term.function, said, lost, point))

        if self.is_held:
            rivals = Rivals(lost_by(moves.held)[:, None])
        elif self.has_cuts:
            rivals = self._between_cuts(moves.cuts, gradients, features, moves.y, lost_at)
        elif not self.game.regret.is_external:
            rivals = Rivals((losses - jnp.diff(on_transcript(self.game.regret.regrets), prepend=0.0))[:, None])
        elif self.is_listed:
            rivals = Rivals(self._listed_losses(features, moves.y, gradients, lost_at), self._members)
        else:
            vectors = jnp.concatenate([moves.u[: self.has_u].reshape(-1, gradients.shape[1]), self._leader(gradients)])
            rivals = Rivals(jax.vmap(lost_at, out_axes=1)(vectors), vectors)

        each_round = (losses[:, None] - rivals.losses) * rivals.counted
        lost = jnp.cumsum(rivals.losses * rivals.counted, axis=0)
        columns = {"x": moves.x, "y": moves.y, "own": losses, "gradients": gradients * rivals.counted}
        reading = _Played(self.example, regrets=each_round, lost=lost, **columns)
        regret = jnp.cumsum(each_round, axis=0) if claim.every_round else each_round.sum(axis=0, keepdims=True)
        if isinstance(claim.bound, Inequality) and not claim.bound.in_u:
            regret = regret.max(axis=1)

        def value(term: Term) -> Value:
            if isinstance(term, Distance):
                return jax.vmap(on_jax(lambda point: term.at(point, self.origin)))(rivals.points)
            if isinstance(term, Measured) and term.in_u:
                if rivals.points is None:
                    raise Untraceable(f"the measure {term.name} reads a comparator that is not a vector")
                found = jax.vmap(functools.partial(measured, term), (1, 0), 1)(rivals.losses, rivals.points)
            elif isinstance(term, Measured):
                found = on_transcript(term.function)
            elif isinstance(term, Function):
                try:
                    found = on_transcript(lambda moves: term.function(moves, None))
                except Untraceable:  # it reads the comparator, say. The regret is still worth climbing
                    found = np.float64(1)
            elif term.value is None:
                found = ({"best": lost.min(axis=1), "regret": regret} | (rivals.own or {}))[term.name]
            else:
                found = term.read(reading)
            found = found[:, None] if np.ndim(found) == 1 else found
            return found if claim.every_round or not np.ndim(found) else found[-1:]

        values = {term.key: value(term) for side in claim.bound.sides for term in side.terms}
        regrets, bounds = (jnp.atleast_2d(side(values, ARITHMETIC)) for side in claim.bound.sides)
        if self.against.is_penalised and not self.is_held:
            bounds += jax.vmap(on_jax(self.against.own_penalty))(rivals.points)
        if isinstance(claim.bound, Inequality):
            ratios: Value = nearness(claim, cast(Array, regrets), cast(Array, bounds), jnp)
        else:
            size = abs(bounds) + (one_round(self.game) if claim.known is None or not claim.known else 0.0)
            ratios = (regrets + (abs(bounds) - bounds)) / size
        ratios = jnp.where(jnp.isnan(ratios), -jnp.inf, ratios)
        # A bound for every round is often closest in the first, which leads nowhere.
        return (ratios.max() + ratios[-1].max()) / 2 if claim.every_round else ratios.max()

    @property
    def _members(self) -> Array:
        against = self.against
        return against.hull.array if isinstance(against, Vertices) else np.eye(self.origin.start.size)

    def _listed_losses(self, features: Value, y: Value, gradients: Value, lost_at: Callable[[Value], Value]) -> Value:
        if isinstance(self.against, Finite) and self.claim.tangents:
            return gradients + lost_at(jnp.zeros(gradients.shape[1]))[:, None]
        if isinstance(self.against, Finite) and (advice := self.game.design_of(features)) is not None:
            return jax.vmap(self._loss, (1, None), 1)(advice[:, :, None] + self.game.middle, y)
        return jax.vmap(lost_at, out_axes=1)(self._members)

    def _leader(self, gradients: Value) -> Value:
        """The best vector along the tangents, as a row, if there is one. No gradient need pass through it."""
        vectors, totals = self.vectors, jax.lax.stop_gradient(gradients.sum(axis=0))
        assert vectors is not None
        if self.has_penalty:
            (term,) = cast(list[Distance], self.claim.bound.in_u)
            penalty = term.as_penalty(penalty_factor(self.claim), self.origin)
            return on_jax(lambda direction: penalty.minimiser(direction, vectors))(totals)[None]
        return on_jax(vectors.lowest)(totals)[None] if vectors.is_bounded else totals[None][:0]

    def _between_cuts(
        self, cuts: Value, gradients: Value, features: Value, y: Value, lost_at: Callable[[Value], Value]
    ) -> Rivals:
        """The best vector between each cut and the next. On an interval, that is from the first cut to the second."""
        assert self.vectors is not None
        pieces = jnp.cumsum(cuts[:, 0] > 0)
        members = self._members if self.is_listed else None
        rows = gradients if members is None else self._listed_losses(features, y, gradients, lost_at)
        totals = jax.ops.segment_sum(jax.lax.stop_gradient(rows), pieces, len(cuts) + 1)[pieces]
        path = (
            jax.vmap(on_jax(self.vectors.lowest))(totals) if members is None else jnp.asarray(members)[totals.argmin(1)]
        )
        counted = 1.0 * (pieces == pieces[-1].clip(max=1))[:, None] if "length" in self.game.regret.terms else 1.0
        moved = jnp.linalg.norm(jnp.diff(path, axis=0, prepend=path[:1]), axis=1).cumsum()
        own = {"path(u)": moved, "length": jnp.cumsum(counted + 0 * cuts)}
        return Rivals(lost_at(path)[:, None], None, own, counted)
