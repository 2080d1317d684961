"""Ways to carry the pattern of a game to another horizon."""

import itertools

import numpy as np

from ..kernels import Array
from .dice import Dice
from .moves import labels, run_starts
from .wording import segments

MOST_PHASES = 12


def repeated(moves: Array, rounds: int) -> Array:
    return moves[np.arange(rounds) % len(moves)]


def stretched(moves: Array, rounds: int) -> Array:
    return moves[np.arange(rounds) * len(moves) // rounds]


def by_phases(moves: Array, rounds: int) -> Array:
    """Each phase keeps its period, and its share of the rounds."""
    longer = stretched(moves, rounds)
    for start, stop, period in itertools.islice(segments(moves), MOST_PHASES):
        if period:
            rows = longer[start * rounds // len(moves) : stop * rounds // len(moves)]
            rows[:] = repeated(moves[start : start + period], len(rows))
    return longer


def sustained(moves: Array, rounds: int) -> Array:
    """The opening and the ending are played once, and the rounds between them are repeated."""
    start, stop = len(moves) // 2, len(moves) - len(moves) // 8
    middle = repeated(moves[start:stop], rounds - len(moves) + stop - start)
    return np.concatenate([moves[:start], middle, moves[stop:]])


WAYS = (repeated, stretched, by_phases, sustained)


def resized(moves: Array, rounds: int, dice: Dice) -> Array:
    """The same idea at another horizon. Each of up to two phases is repeated or slowed, and may grow less than T."""
    ratio, starts = rounds / len(moves), run_starts(labels(moves))
    cut = dice.pick(0, 0, starts[-1], starts[-1], starts[min(1, len(starts) - 1)], starts[dice.below(len(starts))])
    growth = ratio ** dice.pick(0, 0.5, 0.5, 1)
    head = dice.pick(cut * growth, rounds - (len(moves) - cut) * growth) if cut else 0
    head = min(max(round(head), 0), rounds)
    pieces = []
    for phase, span in ((moves[:cut], head), (moves[cut:], rounds - head)):
        if span:
            slowing = (span / len(phase)) ** dice.pick(0, 0, 0.5, 1)
            pieces.append(phase[(np.arange(span) / slowing + 1e-9).astype(int) % len(phase)])
    return np.concatenate(pieces)
