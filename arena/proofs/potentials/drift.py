"""Finds the games that carry a learner to an end of the floats, without playing them out.

Sums grow too slowly to get there. It takes an exponential, or a number that each round multiplies. Under a move that
repeats, the state is carried on along its drift, each time for as many rounds again as have gone.
"""

from collections.abc import Iterator

import numpy as np
import sympy
from numpy.typing import NDArray
from sympy import Expr

from ..exact.reals import terms_of
from ..exact.terms import Branch
from ..floats import extreme_moves, tiny_move
from ..question import Strain
from .games import Games, Rows
from .models import Model
from .samples import Floats

HORIZONS = 2.0 ** np.arange(8, 33)  # a quarter of the last is longer than any game may be
TINY = 1e-300
OVERFLOW = "an exponential overflows"  # which may do no harm, as in 1/(1 + exp(z))


def strains(model: Model) -> tuple[Strain, ...]:
    """For each extreme move and each effect, the shortest game that meets it in about a quarter of its rounds."""
    game, extremes, least = model.game, extreme_moves(model.game), dict[tuple[int, str], float]()
    rows, horizons = np.tile(extremes, (len(HORIZONS), 1)), np.repeat(HORIZONS, len(extremes))
    moves = {"x": rows[:, : game.x_size], "y": rows[:, game.x_size :], "chance": np.full((len(rows), 1), 0.5)}
    games = Games(model, {"T": np.c_[horizons]})
    with np.errstate(all="ignore"):
        for effect, is_met in _effects(games, moves | {"draws": np.full((len(rows), 2 * model.trace.draws), 0.5)}):
            for row in np.flatnonzero(is_met & (games.t <= 0.3 * horizons)):
                key = int(row) % len(extremes), effect
                least[key] = min(least.get(key, np.inf), horizons[row])
    found = (Strain(game, int(T), extremes[k], effect, effect != OVERFLOW) for (k, effect), T in least.items())
    return (tiny_move(game), *found)


def _effects(games: Games, moves: Rows) -> Iterator[tuple[str, NDArray[np.bool_]]]:
    """Moves the games on, and yields each effect with the games that have just met it."""
    model, cycle = games.model, games.model.rounds[games.model.trace.opening :]
    values = [each for round in cycle for each in (*round.values, round.results["failed"].item())]
    needs = [need.term for each in values for need in each.needs | each.always]
    terms = [each.term for each in values] + needs
    whole = sympy.Tuple(*terms, *(term for name in model.names_in(terms) for term in name.terms))
    # An underflow does no harm by itself. It does in what is then tested, divided by, or has its logarithm taken.
    delicate = {term: term.atoms(sympy.exp) for term in (*needs, *(each.args[0] for each in whole.atoms(Branch)))}
    changes = ((name, x.before[name], x.after[name]) for x in cycle for name in x.before.keys() & x.after)
    scaled = {name for name, old, new in changes if any(map(_multiplies, terms_of(old), terms_of(new)))}
    if not (powers := whole.atoms(sympy.exp)) and not scaled:
        return

    def play(rounds: int) -> Iterator[tuple[str, NDArray[np.bool_]]]:
        for samples in (games.play(moves) for _ in range(rounds)):
            yield OVERFLOW, _is_tiny(1 / samples.columns(powers))
            for term, inner in delicate.items():
                if inner:
                    yield "an exponential underflows", _is_tiny(samples(term)) & _is_tiny(samples.columns(inner))

    yield from play(model.trace.opening)
    first = games.widened()
    for target in 2.0 ** np.arange((4 * len(model.rounds)).bit_length(), 32):
        yield from play(len(cycle))  # which mends what the last jump left wrong
        before = games.widened()
        yield from play(len(cycle))
        cycles = (target - games.t) // len(cycle)
        games.t += cycles * len(cycle)
        for name, now in games.widened().items():
            games.state[name] = now + cycles * (now - before[name])
            if name in scaled:
                games.state[name] = far = np.where((ratio := now / before[name]) > 0, now * ratio**cycles, now)
                yield f"{name} underflows", _is_tiny(np.where((before[name] == 0) & (first[name] == 0), 1, far))
                yield f"{name} overflows", _is_tiny(1 / far)


def _is_tiny(rows: Floats) -> NDArray[np.bool_]:
    return np.asarray((abs(rows) < TINY).any(axis=1))


def _multiplies(symbol: Expr, term: Expr) -> bool:
    """Whether the term may be the symbol times a factor, or may have a multiple of it that is over 1."""
    if isinstance(term, Branch):
        return any(_multiplies(symbol, side) for side in term.args[1:])
    if term.is_Mul:
        return any(each == symbol or _multiplies(symbol, each) for each in term.args)
    is_stretched = (weight := term.coeff(symbol)).is_number and abs(weight) > 1
    return bool(term.is_Add and (is_stretched or all(x == symbol or _multiplies(symbol, x) for x in term.args)))
