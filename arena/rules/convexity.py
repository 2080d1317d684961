"""Tests a user's word that a loss is convex, since every certificate rests on its tangents lying below it."""

import numpy as np

from ..comparators import Blocks, ComparatorClass, Finite, Holder, Simplex, Sparse, Stepwise
from ..comparators.base import name_point
from ..errors import PlayerError
from ..kernels import Array
from ..losses import LOSSES, LogWealth
from ..losses.points import of_points
from ..spaces import Box, Space
from .parts import Rules

SAMPLES = 120
TOLERANCE = 1e-7  # of the sizes compared
FARTHEST = 1000  # times the width of the range
IN_RANGE = (Finite, Simplex, Sparse, Blocks, Holder, Stepwise)  # their members predict what the learner sensibly could


def why_not_convex(rules: Rules, against: ComparatorClass) -> str | None:
    """The reason why the loss can't be taken for convex wherever this class predicts, or None if it can."""
    if type(rules.loss) in (*LOSSES.values(), LogWealth):
        return None
    if not (rules.loss.convex and rules.loss.has_gradient):
        return "the loss is not declared convex, with a gradient"
    rng, bounded = np.random.default_rng(0), np.isfinite(rules.actions.extent()).all()
    actions = rules.actions if bounded else Box(rules.actions.size, *rules.outcomes.extent())
    y = np.vstack([rules.outcomes.sample(rng, SAMPLES // 2), rules.outcomes.extremes(rng, SAMPLES // 2)])
    here, far = actions.sample(rng, SAMPLES), actions.sample(rng, SAMPLES)
    there = here + (far - here) * rng.choice([1.0, 0.1, 0.01], (SAMPLES, 1))
    pairs = [(here, there), (here, _special_points(actions, here, y, rng))]
    if not (isinstance(against, IN_RANGE) or (bounded and against == rules.actions.fixed_actions())):
        centre, stretch = here.mean(axis=0), FARTHEST ** rng.random((SAMPLES, 1))
        pairs += [(start, centre + stretch * (far - centre)) for start in (here, centre + stretch * (here - centre))]
    return next(filter(None, (_tangent_above(rules, *pair, y) for pair in pairs)), None)


def _special_points(actions: Space, here: Array, y: Array, rng: np.random.Generator) -> Array:
    """Where a loss is apt to jump: at an extreme action, where coordinates are 0, and at the outcome itself."""
    kinds = [actions.extremes(rng, SAMPLES), here * rng.integers(2, size=here.shape), *[y] * (y.shape == here.shape)]
    return actions.nearest(np.array(kinds)[rng.integers(len(kinds), size=SAMPLES), np.arange(SAMPLES)])


def _tangent_above(rules: Rules, here: Array, there: Array, y: Array) -> str | None:
    loss = of_points(rules.loss)
    try:
        with np.errstate(all="ignore"):
            start, end, rise = loss.values(here, y), loss.values(there, y), loss.gradients(here, y) * (there - here)
            above = start + rise.sum(axis=1) - end > TOLERANCE * (abs(start) + abs(end) + abs(rise).sum(axis=1))
    except PlayerError:  # the failure is reported where the loss is needed
        return None
    if not above.any():
        return None
    k = above.argmax()
    return (
        f"the loss is not convex, or its gradient is wrong: for {name_point('y =', y[k])}, "
        f"{name_point('its tangent at', here[k])} lies above it {name_point('at', there[k])}"
    )
