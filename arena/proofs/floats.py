"""A proof is about real numbers, and floats have a range. A method must show that the learner stays within it.

If it can't, long games may show that it doesn't. Extreme moves drive the state as far as it goes: a weight underflows,
say. They then turn to favour one coordinate, and a learner that can no longer follow them breaks its claim, or fails.
"""

import itertools
from collections.abc import Iterator

import attrs
import numpy as np

from ..engine import Script
from ..errors import PlayerError
from ..kernels import Array
from ..rules import Game, Lemma
from ..runs import Pairing, label
from ..spaces import Space
from .linear.family import is_legal_in
from .question import Argument, Question

LENGTHS = 1_500, 6_000, 30_000  # of the long games
ON_REALS = "the argument holds on real numbers, but in floats {}"
TINY = "the argument holds for the trace on real numbers, but a short game that starts with a tiny move goes otherwise"


def _extreme(space: Space, first: float, others: float) -> Array:
    return space.lowest(np.where(np.arange(space.size), others, first)) if space.size else np.zeros(0)


def extreme_moves(game: Game, kinds: tuple[float, ...] = (1.0, -1.0)) -> Array:
    """Rows of x and y, in which the other coordinates go with the first (the kind 1) or against it (-1)."""
    contexts = [_extreme(game.context_space, 1.0, kind) for kind in kinds]
    outcomes = [_extreme(game.outcome_space, sign, sign * kind) for kind in kinds for sign in (1.0, -1.0)]
    return np.unique([np.hstack(pair) for pair in itertools.product(contexts, outcomes)], axis=0)


def swings(game: Game, moves: Array, switch: int) -> list[Array]:
    """Games that repeat a move, or some in turn, for `switch` rounds, and then one that is lopsided."""
    opening = np.resize(moves, (switch, moves.shape[-1]))
    others = (other for other in extreme_moves(game, (-1.0,)) if not np.array_equal(other, moves))
    return [np.vstack([opening, np.tile(other, (game.rounds - switch, 1))]) for other in others]


def script(game: Game, rows: Array) -> Script:
    return Script(rows[:, : game.x_size], rows[:, game.x_size :])


def _trials(example: Game, doubt: str | None, lengths: tuple[int, ...]) -> Iterator[tuple[Game, list[Array], str]]:
    """Rows to play in each game, and what they test. A learner that divides by the size of a tiny move divides by 0."""
    game = attrs.evolve(example, rounds=4)
    x, y = (_extreme(space, -1.0, 1.0) * 1e-170 for space in (game.context_space, game.outcome_space))
    tiny = np.hstack([game.context_space.nearest(x) if x.size else x, game.outcome_space.nearest(y)])
    yield game, swings(game, tiny, 1), TINY
    for rounds in lengths if doubt else ():
        game = attrs.evolve(example, rounds=rounds)
        in_turn = extreme_moves(game, (-1.0,))
        turning = [rows for moves in (*extreme_moves(game), in_turn) for rows in swings(game, moves, rounds // 3)]
        yield game, [*turning, *swings(game, in_turn, rounds)[:1]], ON_REALS.format(doubt)


def in_floats(question: Question, argument: Argument) -> Argument:
    """The argument, if it holds in floats too. It raises the learner's failure."""
    if not argument.certificate:
        return argument
    is_lemma = isinstance(question.claim, Lemma)  # which is about one step, and is said to be about real numbers
    for game, trials, reason in _trials(question.example, argument.doubt, LENGTHS[:1] if is_lemma else LENGTHS):
        names = label(game), question.name, "a test of the range of floats"
        for rows in trials:
            with np.errstate(all="ignore"):
                result = Pairing(game, question.learner, script(game, rows), names, question.given).play(keep=True)
            if (played := result.transcript or result.unfinished) and not is_legal_in(question.game, played):
                continue
            if result.error:
                raise PlayerError(f"{reason}. In a real game, {result.error}", result.traceback)
            if question.is_broken_by(result):
                return Argument(reason=reason, witness=result)
    return Argument(reason=ON_REALS.format(argument.doubt)) if argument.doubt and not is_lemma else argument
