"""Tests what a user's loss, sets and oracle state, on the moves of one game. Each test yields what is false."""

import contextlib
import functools
import math
from collections.abc import Iterator

import numpy as np

from ..comparators import Comparator, ComparatorClass, Domain, Penalty
from ..comparators.base import name_point
from ..comparators.solvers.cuts import Objective
from ..comparators.solvers.local import search_locally
from ..forms import is_own
from ..kernels import Array
from ..losses import PointLoss
from ..rules import Transcript
from ..rules.assumptions import has_own_loss
from ..rules.convexity import OVERSHOOT, TOLERANCE, Pairs, convexity_faults, first, pairs_from, range_faults
from .ledger import Hindsight
from .verdicts import Audit

MIN_ROWS, MAX_ROWS = 100, 2000  # tries of other actions than the learner's and the comparator's, for each kind
MAX_DIRECTIONS = 32
SCAN = 2**14  # coordinates of actions, spread evenly, at which a dip in the loss is looked for
SAMPLES = 24  # random members of a class


class Faults:
    """The tests, at the moves of a game and at the `witness`, which is the comparator that its audit found."""

    def __init__(self, moves: Transcript, against: ComparatorClass, audit: Audit | None = None) -> None:
        self.moves, self.game, self.against, self.audit = moves, moves.game, against, audit
        self.played, self.y = moves.points, moves.outcomes
        self.rng = np.random.default_rng(0)

    @functools.cached_property
    def witness(self) -> Comparator | None:
        if self.audit is None or self.audit.witness is None or len(self.moves) < self.game.rounds:
            return None
        return self.audit.witness(self.moves[: self.audit.round])

    @functools.cached_property
    def _pairs(self) -> Pairs:
        """The learner's action with the comparator's, and each of those with others."""
        rules, y = self.game.parts, self.y
        actions = rules.bounded_actions
        anchors = [self.played if rules.actions_in_range is rules.actions else self.played.clip(*actions.extent())]
        if self.witness is not None and np.isfinite(self.witness.predictions).all():
            found = self.witness.predictions.reshape(len(self.witness.losses), -1)
            anchors.append(np.vstack([found, anchors[0][len(found) :]]))
        pairs = [(anchors[0], anchors[-1], y), (anchors[-1], anchors[0], y)]
        rows = np.resize(self.rng.permutation(len(y)), min(max(len(y), MIN_ROWS), MAX_ROWS))
        for anchor in anchors:
            pairs += pairs_from(anchor[rows], y[rows], actions, self.rng)
        return pairs

    @functools.cached_property
    def _hindsight(self) -> Hindsight:
        return Hindsight(self.moves)

    def of_values(self) -> Iterator[str]:
        """The learner is scored by `value`, and the comparators by `values`, later and in another order."""
        loss = self.game.point_loss
        for here, there, y in self._pairs[-2:] if has_own_loss(self.game) else ():
            actions, y = np.vstack([here, there]), np.vstack([y, y])
            order = self.rng.permutation(len(y))
            once, again = loss.values(actions, y)[order], loss.values(actions[order], y[order])
            if where := first(np.abs(once - again) > TOLERANCE * _size(once), action=actions[order], y=y[order]):
                yield f"the loss gave two values at the {where}: it must depend on nothing else, so put any noise in y"
        for _, there, y in self._pairs[:2] if is_own(self.game.loss, "values") else ():
            one_by_one = PointLoss.values(loss, there, y)
            if where := first(
                np.abs(loss.values(there, y) - one_by_one) > TOLERANCE * _size(one_by_one), action=there, y=y
            ):
                yield f"the loss's `values` differs from its `value` at the {where}"

    def of_sign(self) -> Iterator[str]:
        for _, there, y in self._pairs if self.game.loss.never_negative else ():
            values = self.game.point_loss.values(there, y)
            if where := first(values < -1e-14 * _size(values), action=there, y=y):
                yield f"the loss says that it is never_negative, but is negative at the {where}"

    def of_convexity(self) -> Iterator[str]:
        if self.game.convex_loss:
            yield from convexity_faults(self.game.parts, self._pairs)

    def of_dips(self) -> Iterator[str]:
        """A closer test of convexity: a dip lies under the tangent at a point beside it, however shallow it is."""
        actions = self.game.parts.bounded_actions
        (low, high), count = actions.extent(), max(SCAN // actions.size, 1)
        places = np.linspace(low, high, count)[:, None]
        there = actions.nearest(places) if actions.size == 1 else actions.sample(self.rng, count)
        here = there + 0.01 * (there[self.rng.permutation(count)] - there)
        yield from convexity_faults(self.game.parts, [(here, there, self.y[np.arange(count) % len(self.y)])])

    def of_constants(self) -> Iterator[str]:
        """Those that learners tune by."""
        game, pairs = self.game, self._pairs
        if not game.parts.are_the_actions(self.against):
            nearest = game.parts.actions_in_range.nearest
            pairs = [(nearest(here), nearest(there), y) for here, there, y in pairs]
        for here, there, y in pairs if game.convex_loss else ():
            yield from self._of_curvature(here, there, y)
        yield from range_faults(game.parts, pairs, game.action_spread)

    def _of_curvature(self, here: Array, there: Array, y: Array) -> Iterator[str]:
        game, loss = self.game, self.game.point_loss
        values, gradients, (least, most) = loss.values(here, y), loss.gradients(here, y), game.slope_range
        slack = OVERSHOOT * max(-least, most)
        if where := first(((gradients < least - slack) | (gradients > most + slack)).any(axis=1), action=here, y=y):
            yield f"the loss's gradient is outside the `slope_range` at the {where}"
        change, step, eta = loss.values(there, y) - values, there - here, game.exp_concavity
        rise, curve = (gradients * step).sum(axis=1), game.strong_convexity / 2 * (step**2).sum(axis=1)
        slack = TOLERANCE * (np.abs(values) + np.abs(change) + np.abs(rise))
        if where := first((curve > 0) & (change < rise + curve - slack), action=here, y=y):
            yield f"the loss curves less than `strong_convexity` says, from the {where}"
        if where := first(np.expm1(-eta * change) > eta * (slack - rise), action=here, y=y):
            yield f"the loss is less exp-concave than `exp_concavity` says, from the {where}"

    def of_extents(self) -> Iterator[str]:
        game, x = self.game, self.moves.x
        for space, rows in ((game.action_space, self.played), (game.outcome_space, self.y), (game.context_space, x)):
            if space.size and (is_own(space) or is_own(space.domain)):
                (low, high), radius = space.extent(), space.radius() * (1 + OVERSHOOT)
                outside = (np.abs(rows - rows.clip(low, high)) > OVERSHOOT * max(-low, high)).any(axis=1)
                if where := first(outside | (np.linalg.norm(rows, axis=1) > radius), move=rows):
                    yield f"the space's `extent` or `radius` leaves out the {where}"

    def _directions(self, domain: Domain) -> Array:
        """This game's running totals of gradients, some axes, and random ones."""
        size, totals = domain.size(self.game), []
        if self.game.convex_loss:
            rounds = np.linspace(len(self.y), 1, MAX_DIRECTIONS).round().astype(int)
            totals = list(self.moves.gradients_in(domain).cumsum(axis=0)[np.unique(rounds) - 1])
        axes = np.eye(min(size, MAX_DIRECTIONS // 4), size)
        rows = np.array([*totals, *axes, *-axes, *self.rng.normal(size=(MAX_DIRECTIONS // 4, size))])
        return np.asarray(rows[np.isfinite(rows).all(axis=1) & rows.any(axis=1)])

    def _members(self, domain: Domain, directions: Array) -> Array:
        found, rules = members_towards(domain, directions), self.game.parts
        is_played_on = rules.actions_in_range is rules.actions and domain == rules.actions.domain
        return np.vstack([self.played, found]) if is_played_on else found

    def of_set(self, domain: ComparatorClass) -> Iterator[str]:
        if isinstance(domain, Domain) and is_own(domain) and np.isfinite(domain.extent()).all():
            directions = self._directions(domain)
            members = self._members(domain, directions)
            if is_own(domain, "best") and (point := self._hindsight.best(domain, len(self.y)).member.point) is not None:
                members = np.vstack([members, point])
            yield from set_faults(domain, members, directions)

    def of_projection(self) -> Iterator[str]:
        domain = self.game.domain
        if is_own(domain, "project") and domain.is_bounded and not domain.projects_exactly(self.game.dimension):
            yield "the set's `project` doesn't give the nearest point"

    def of_penalty(self, penalty: Penalty) -> Iterator[str]:
        if isinstance(domain := self.against, Domain) and np.isfinite(domain.extent()).all():
            directions = self._directions(domain)
            members = self._members(domain, directions)[-MAX_ROWS:]
            products = directions @ members.T
            totals = products + [penalty.value(member, domain) for member in members]
            reached = np.fmin.reduce(totals + TOLERANCE * (np.abs(totals) + np.abs(products)), axis=1)
            if where := first(reached < penalty.least(directions, domain), direction=directions):
                yield f"the penalty's `least` or `minimiser` misses a lower member, in the {where}"

    def of_membership(self, domain: ComparatorClass) -> Iterator[str]:
        """The witness must lie in this set, if it is a user's."""
        if not (isinstance(domain, Domain) and is_own(domain)) or (member := self.witness) is None:
            return
        if member.point is not None:
            points = member.point[None]
        elif domain == self.game.domain and member.predictions.ndim == 2:
            points = np.unique(member.predictions[np.isfinite(member.predictions).all(axis=1)], axis=0)
        else:
            return
        if where := first([not may_hold(domain, point) for point in points], point=points):
            yield f"the set's `contains` refuses the {where}, against which the bound breaks"

    def of_witness_loss(self) -> Iterator[str]:
        if is_own(self.against) and (member := self.witness):
            losses = self.game.losses(member.predictions, self.moves.y[: len(member.losses)])
            if losses.sum() > member.loss + TOLERANCE * np.abs(losses).sum():
                yield f"the class says that {member.name} loses {member.loss:.6g}, but it loses {losses.sum():.6g}"

    def of_oracle(self, t: int) -> Iterator[str]:
        """No member may lose less than the oracle's lower bound by round t."""
        lower = self._hindsight.best(self.against, t).lower
        for name, predictions, penalty in self._challengers(t) if lower > -math.inf else ():
            losses = self.game.losses(predictions[:t], self.moves.y[:t])
            if (total := losses.sum() + penalty) < lower - TOLERANCE * (np.abs(losses).sum() + abs(lower)):
                yield f"the oracle's lower bound is {lower:.6g} after round {t:,}, and {name} loses {total:.6g}"

    def _challengers(self, t: int) -> Iterator[tuple[str, Array, float]]:
        game, against, x = self.game, self.against, self._hindsight.x
        for rounds in {t, len(x)}:
            member = self._hindsight.best(against, rounds).member
            yield member.name, member.predictions, member.penalty
        if member.penalty or against.is_penalised:  # the penalty of another member is unknown
            return
        if isinstance(against, Domain):
            point = search_locally(Objective.of(against, game, x[:t], self.moves.y[:t]), against)
            yield name_point("the point", point), against.predictions(game, point, x), 0.0
        if game.parts.are_the_actions(against):
            for point in self.rng.permutation(np.unique(self.played, axis=0))[:SAMPLES]:
                yield name_point("the point", point), np.broadcast_to(point, self.played.shape), 0.0
        with contextlib.suppress(NotImplementedError):  # a class need not give `sample`
            for _ in range(SAMPLES):
                yield "a random member", against.sample(game, x, self.rng), 0.0


def _size(values: Array) -> float:
    return float(np.abs(values[np.isfinite(values)]).max(initial=0))


def may_hold(domain: Domain, point: Array) -> bool:
    """False if the set's own `contains` refuses the point, by more than rounding."""
    if not is_own(domain, "contains"):
        return True
    inwards = domain.centre(point.size) - point
    return any(domain.contains(point + share * inwards) for share in (0.0, 1e-12, 1e-9, 1e-6))


def members_towards(domain: Domain, directions: Array) -> Array:
    """The farthest members of a bounded set against each direction: by `lowest`, by `project` and by `contains`."""
    centre, width, found = domain.centre(directions.shape[1]), float(np.ptp(domain.extent())), []
    for direction in directions:
        corner, unit = np.array(domain.lowest(direction.copy()), float), direction / np.abs(direction).max()
        found.append(corner)
        for distance in (width, 10 * width):
            with contextlib.suppress(NotImplementedError):
                domain.project(centre - distance * unit, nearest := np.empty(centre.size))
                found.append(nearest)
        if is_own(domain, "contains"):
            beyond = [centre + 1.01 * (corner - centre), centre - np.abs(corner - centre).max() * np.sign(unit)]
            found += [point for point in beyond if domain.contains(point)]
    return np.array(found)


def set_faults(domain: Domain, members: Array, directions: Array) -> Iterator[str]:
    """Of a bounded set's `lowest`, `least`, `extent` and `reach`."""
    low, high = domain.extent()
    slack, products = OVERSHOOT * max(-low, high), directions @ members.T
    lowest = np.array([direction @ domain.lowest(direction.copy()) for direction in directions])
    reached = products.min(axis=1) + slack * np.abs(directions).sum(axis=1)
    for method, stated in (("lowest", lowest), ("least", domain.least(directions.copy()))):
        if where := first(reached < stated, point=members[products.argmin(axis=1)], direction=directions):
            yield f"the set's `{method}` misses a lower member, for the {where}"
    if where := first(((members < low - slack) | (members > high + slack)).any(axis=1), point=members):
        yield f"the set's `extent` leaves out the {where}"
    for start in (domain.centre(members.shape[1]), members[0]):
        reach = domain.reach(start.copy()) * (1 + OVERSHOOT) + slack
        if where := first(np.linalg.norm(members - start, axis=1) > reach, point=members):
            yield f"the set's `reach` falls short of the {where}"
