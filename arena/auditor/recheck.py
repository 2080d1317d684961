"""Works a violation out again from its moves, to 60 digits, with none of the auditor's sums."""

import functools
import itertools
from collections.abc import Hashable
from typing import Any

import attrs
import mpmath
import numpy as np

from ..comparators import Ball, Comparator
from ..comparators.linear import is_linear
from ..forms import is_exactly
from ..kernels import Array
from ..losses import Absolute, Linear, Pinball, Square
from ..losses.points import Summed
from ..rules import Transcript
from .guarantees import class_of, formula_of, origin_of
from .terms import Origin, Reading
from .verdicts import Audit

mp = mpmath.mp.clone()
mp.dps = 60

ARITHMETIC = {"number": mp.mpf, "log": mp.log, "sqrt": mp.sqrt, "exp": mp.exp, "min": min, "max": max}
UNCONFIRMED = "the running totals show a violation, but a recheck from the moves doesn't"
POLYNOMIAL = (Square, Absolute, Pinball, Linear)  # piece by piece, so their formulas keep every digit


class ExactReading(Reading):
    """A whole game in numbers of 60 digits.

    The learner's losses may be those of the experts `drawn`, and u's are along the tangents if `linearised`.
    """

    mp = mp

    def __init__(self, moves: Transcript, member: Comparator, origin: Origin, linearised: bool, drawn: bool) -> None:
        self.moves, self.game, self.member, self.origin = moves, moves.game, member, origin
        self.family = getattr(origin.against, "family", None)
        self.carried, self._calls = {}, itertools.count()
        self.t = self.numbers(np.arange(1, len(moves) + 1, dtype=np.float64))
        self.predictions, self.outcomes = self.numbers(moves.predictions), self.numbers(moves.y)
        self.own = self.outcomes[np.arange(len(moves)), moves.arms] if drawn else self._losses(self.predictions)
        rival = self._rival()
        if linearised:
            self._regrets = _by_round(self._slopes * (self.predictions - rival))
        else:
            self._regrets = self.own - self._losses(rival)

    def numbers(self, values: Array) -> Array:
        """Worst cases repeat a few values, so each is converted once."""
        distinct, places = np.unique(values, return_inverse=True)
        return np.array([mp.mpf(value) for value in distinct.tolist()], object)[places.ravel()].reshape(
            np.shape(values)
        )[()]

    @functools.cached_property
    def gradients(self) -> Array:
        return self.game.in_weights(self._slopes, self._features())

    @property
    def spreads(self) -> Array:
        return np.asarray(self.gradients.max(axis=1) - self.gradients.min(axis=1))

    @property
    def regrets(self) -> Array:
        return self._regrets

    @property
    def lost(self) -> Array:
        return self.total(self.own - self.regrets)

    @functools.cached_property
    def point(self) -> Array:
        """Floats can't sum to exactly 1, or lie exactly on a sphere, and a point outside the class convicts nobody."""
        assert self.member.point is not None
        point, against = self.numbers(self.member.point), self.origin.against
        if is_exactly(against, Ball):
            return np.asarray(point / max(self.norms(point[None], against.norm)[0] / against.radius, 1))
        if against.on_simplices:
            return np.concatenate([part / mp.fsum(part) for part in against.split(point)])
        return point

    def norms(self, rows: Array, q: float) -> Array:
        @functools.cache
        def norm(row: tuple[float, ...]) -> object:
            return max(map(abs, row)) if q == np.inf else mp.fsum(abs(each) ** q for each in row) ** (1 / mp.mpf(q))

        return np.array([norm(tuple(row)) for row in rows], object)

    def running(self, key: Hashable, rows: Array) -> Array:
        return rows.cumsum(axis=0)

    def running_squares(self, key: Hashable, terms: Array) -> Array:
        return (terms * terms).cumsum(axis=0)

    def _each(self, method: str, predictions: Array) -> Array:
        """The loss's value or slope. A plugin's loss that takes only floats gets those."""
        game = self.game
        if not isinstance(game.point_loss, Summed):
            whole = game.losses if method == "value" else game.slopes_at
            return self.numbers(whole(predictions.astype(float), self.moves.y))
        each = np.frompyfunc(getattr(game.loss, method), 2, 1)
        try:
            return np.asarray(each(predictions, self.outcomes))
        except (TypeError, AttributeError):
            return self.numbers(each(predictions.astype(float), self.moves.y).astype(float))

    def _losses(self, predictions: Array) -> Array:
        return _by_round(self._each("value", predictions))

    @functools.cached_property
    def _slopes(self) -> Array:
        return self._each("slope", self.predictions)

    def _features(self) -> Array:
        x = self.moves.filled_x
        if self.family is not None:
            return self.numbers(self.family.tabulate(x)) - self.game.middle
        return self.numbers(x) - (self.game.middle if self.game.advice else 0.0)

    def _rival(self) -> Array:
        if not is_linear(self.origin.against) or self.member.point is None:
            return self.numbers(self.member.predictions)
        return self.game.predicted_by(self.point, self._features())


def _by_round(terms: Array) -> Array:
    return np.asarray(terms.reshape(len(terms), -1).sum(axis=1))


def rechecked(result: Any) -> Any:
    """A game's result, with each violation that doesn't survive the recheck made inconclusive."""
    audits = (_rechecked(audit, result.transcript) for audit in result.audits)
    return attrs.evolve(result, audits=tuple(audits))


def _rechecked(audit: Audit, transcript: Transcript | None) -> Audit:
    if not (transcript and audit.verdict == "violated" and audit.witness) or audit.sides:
        return audit
    found, is_exact = excess(audit, transcript)
    if found > 0:
        return attrs.evolve(audit, is_exact=is_exact and is_exactly(transcript.game.loss, *POLYNOMIAL))
    return attrs.evolve(audit, verdict="inconclusive", reason=UNCONFIRMED)


def excess(audit: Audit, transcript: Transcript) -> tuple[Any, bool]:
    """The regret less the bound, at the audit's round and against its comparator, and whether both were worked out.

    Otherwise a figure, such as the value of a bound that is a Python function, was taken as it came.
    """
    guarantee, moves = audit.guarantee, transcript[: audit.round]
    assert guarantee is not None and audit.witness is not None and audit.bound is not None
    stated, member, is_external = formula_of(guarantee), audit.witness(moves), moves.game.regret.is_external
    if np.isnan(member.predictions).any():  # a plugin's regret that gives only its figures
        return mp.fsum([*moves.losses, *-member.losses]) - audit.bound, False
    origin = origin_of(guarantee, class_of(guarantee, moves.game), transcript)
    reading = ExactReading(moves, member, origin, guarantee.linearised, drawn=audit.false_alarm is not None)
    regret = mp.fsum(reading.regrets)
    if stated.functions or not (is_external or (stated.known_before_play and not member.penalty)):
        return regret - audit.bound, False
    if stated.in_u and "best" in stated.variables:  # the best member isn't the witness
        return regret - audit.bound, False
    values = {term.key: reading.lost[-1] if term.name == "best" else term.exactly(reading) for term in stated.terms}
    try:
        bound = stated(values, ARITHMETIC)
    except (ZeroDivisionError, TypeError):  # floating point went through an infinity, or a NaN that it ignored
        return regret - audit.bound, False
    is_exact = not member.penalty and not any(isinstance(value, float) for value in values.values())
    return regret - bound - member.penalty if mp.im(bound) == 0 else mp.nan, is_exact
