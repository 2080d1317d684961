"""The built-in terms. To add one, add its record here: the parser, the checks, the recheck and the provers read it."""

import functools
import math
import operator
from collections.abc import Callable

import numpy as np

from ...kernels import Array
from ...rules import Game
from .base import Reading, Source, Term
from .distances import Divergence, Norm

Limits = Callable[[Game, float], tuple[float, float]]

SIZES = {"T": "rounds", "d": "d", "B": "B", "low": "low", "high": "high"}  # and the game's name for each


def game_values(game: Game) -> dict[str, Array]:
    """The terms that are known before play, at the last round."""
    return {name: _size(game, field) for name, field in (SIZES | {"t": "rounds"}).items()}


def _size(game: Game, field: str) -> Array:
    return np.float64(getattr(game, field))  # type: ignore[return-value]


def _of_the_rules(name: str, field: str) -> Term:
    size = operator.attrgetter(field)
    return Term(
        name,
        lambda r, _: r.numbers(_size(r.moves.game, field)),
        Source.RULES,
        lambda game, _: (size(game), size(game)),
        is_signed=name in ("low", "high"),
        fixed_by="totals",
    )


def _up_to(most: Callable[[int, int, float], float]) -> Limits:
    """From the horizon T, the dimension d and a bound G on the gradients' norms."""
    return lambda game, q: (0, most(game.rounds, game.dimension, game.gradient_bound(2.0 if math.isnan(q) else q)))


def _rounds(game: Game, q: float) -> tuple[float, float]:
    return 1, game.rounds


def _losses(game: Game, q: float) -> tuple[float, float]:
    if game.draws:
        return min(game.low, game.rounds * game.low), max(game.high, game.rounds * game.high)
    return 0.0 if game.loss.never_negative else -math.inf, math.inf


def _variance(r: Reading, _: float) -> Array:
    """By Welford's recurrence. Measuring from the first gradient saves their digits."""
    shifted = r.from_first(r.gradients)
    gaps = shifted - r.total(shifted) / r.t[:, None]
    return r.squares(r.norms(gaps, 2.0) * (r.t / np.maximum(r.t - 1, 1)) ** 0.5)


def _under(regret: str, term: str) -> tuple[str, Callable[[Game], bool]]:
    return f"regret={regret}", lambda game: term in game.regret.terms


_unsigned = functools.partial(Term, is_signed=False)

_RECORDS = (
    *(_of_the_rules(name, field) for name, field in SIZES.items()),
    _unsigned("t", lambda r, _: r.t, Source.RULES, _rounds, each_round=True, fixed_by="totals"),
    Term("loss", lambda r, _: r.total(r.own), Source.PLAY, _losses),
    Term("regret", None, Source.PLAY),
    Term("best", None, Source.MOVES, _losses, fixed_by="totals"),
    _unsigned(
        "squared_spreads",
        lambda r, _: r.squares(r.spreads),
        limits=_up_to(lambda T, d, G: T * (4 * G * G)),
        adds_up=True,
        fixed_by="counts",
    ),
    _unsigned(
        "variance",
        _variance,
        limits=_up_to(lambda T, d, G: T * (G * G)),
        fixed_by="counts",
        vectors=lambda g, x: g - g.sum(keepdims=True) / len(g),
    ),
    _unsigned(
        "coordinate_norms",
        lambda r, _: (r.squares(r.gradients) ** 0.5).sum(axis=1),
        limits=_up_to(lambda T, d, G: G * math.sqrt(d * T)),
        fixed_by="counts",
    ),
    _unsigned(
        "squared_norms",
        lambda r, q: r.squares(r.norms(r.gradients, q)),
        limits=_up_to(lambda T, d, G: T * (G * G)),
        q=2.0,
        adds_up=True,
        fixed_by="counts",
        vectors=lambda g, x: g,
    ),
    _unsigned(
        "largest_norm",
        lambda r, q: r.largest(r.norms(r.gradients, q)),
        limits=_up_to(lambda T, d, G: G),
        q=2.0,
        fixed_by="counts",
    ),
    _unsigned(
        "path_length",
        lambda r, q: r.total(r.norms(r.steps(r.gradients), q)),
        limits=_up_to(lambda T, d, G: 2 * G * T),
        q=2.0,
    ),
    _unsigned(
        "squared_path_length",
        lambda r, q: r.squares(r.norms(r.steps(r.gradients), q)),
        limits=_up_to(lambda T, d, G: T * (4 * G * G)),
        q=2.0,
        vectors=lambda g, x: np.diff(g, prepend=g[:1] * 0),
    ),
    _unsigned(
        "squared_hint_errors",
        lambda r, q: r.squares(r.norms(r.gradients - r.x, q)),
        limits=_up_to(lambda T, d, G: T * (4 * G * G)),
        q=2.0,
        needs=("hints=True", lambda game: game.hints),
        adds_up=True,
        fixed_by="counts",
        vectors=lambda g, x: g - x,
    ),
    _unsigned(
        "squared_outcomes",
        lambda r, _: r.squares(r.norms(r.y, 2.0)),
        Source.MOVES,
        lambda game, _: (0, game.rounds * game.outcome_space.radius() ** 2),
        adds_up=True,
        fixed_by="counts",
    ),
    Norm("norm(u)", None, Source.PLAY, lambda game, q: (0, math.inf), is_signed=False, q=2.0, fixed_by="totals"),
    Divergence("kl(u)", None, Source.MOVES, is_signed=False, fixed_by="totals"),
    Term("loss(u)", lambda r, _: r.lost, Source.MOVES, _losses, fixed_by="totals"),
    _unsigned(
        "V(u)", lambda r, _: r.squares(r.regrets), Source.PLAY, lambda game, q: (0, game.rounds * game.action_spread**2)
    ),
    _unsigned("path(u)", None, Source.PLAY, lambda game, q: (0, math.inf), needs=_under("dynamic", "path(u)")),
    _unsigned("length", None, Source.PLAY, _rounds, needs=_under("interval", "length")),
)

TERMS = {term.name: term for term in _RECORDS}
