"""Checks on the learners' parameters, and the arithmetic of a prior."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from arena.errors import CannotPlay, InputError
from arena.kernels import Array

if TYPE_CHECKING:
    Tuned: TypeAlias = Any
else:
    Tuned = float | None  # a parameter that `start` tunes if it is None, so that it is a number from then on


def positive(name: str, value: float) -> float:
    if not 0 < value < math.inf:
        raise InputError(f"{name} must be a finite number above 0, not {value}")
    return float(value)


def tuned(name: str, given: float | None, default: float) -> float:
    """A parameter as given, or else its default, which is 0 when the loss has no known bound to tune by."""
    if given is None and not 0 < default < math.inf:
        raise CannotPlay(f"this game's gradients have no known bound, so {name} must be given")
    return positive(name, default if given is None else given)


def known(bound: float) -> float:
    """For a rule that is stated in units of a bound on the losses or the gradients. Any number bounds 0."""
    if not bound < math.inf:
        raise CannotPlay("it needs a known bound on the gradients, and this game's loss gives none")
    return bound or 1.0


def at_most(value: float, limit: float) -> bool:
    """For a hypothesis that the default tuning meets with equality, and so only up to rounding."""
    return bool(value <= limit * (1 + 1e-12))


def ln(size: int) -> float:
    """The logarithm to tune a rate by. With one expert any rate will do, so long as it isn't 0."""
    return math.log(max(size, 2))


def as_prior(prior: Sequence[float] | None, size: int) -> Array:
    """The prior, scaled to sum to 1. By default it is uniform."""
    if prior is None:
        return np.full(size, 1 / size)
    weights = np.array(prior, float)
    if weights.shape != (size,) or not ((weights > 0) & np.isfinite(weights)).all():
        raise InputError(f"the prior must be {size} finite numbers above 0")
    if (weights := weights / weights.max()).min() < 1e-300:
        raise InputError("the prior's largest entry may be at most 1e300 times its least")
    return np.asarray(weights / weights.sum())


def prior_totals(prior: Array, eta: float) -> Array:
    """The totals to start from, so that the weights ∝ exp(-eta · totals) are the prior."""
    return np.asarray((np.log(prior.max()) - np.log(prior)) / eta)
