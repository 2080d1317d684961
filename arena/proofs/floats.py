"""A proof is about real numbers, and floats have a range. These games carry a learner to its ends, and back.

One extreme move, over and over, drives the state as far as it goes: a weight underflows, say. The moves then turn to
favour one coordinate, and a learner that can no longer follow them breaks its claim, or fails.
"""

import itertools

import attrs
import numpy as np

from ..engine import Script
from ..errors import PlayerError
from ..kernels import Array
from ..rules import Game, Lemma
from ..runs import Pairing, label
from ..spaces import Space
from .question import Argument, Question, Strain

MOST_ROUNDS = 2**18
ON_REALS = "the argument holds on real numbers, but in floats {}"


def _extreme(space: Space, first: float, others: float) -> Array:
    return space.lowest(np.where(np.arange(space.size), others, first)) if space.size else np.zeros(0)


def extreme_moves(game: Game, kinds: tuple[float, ...] = (1.0, -1.0)) -> Array:
    """Rows of x and y, in which the other coordinates go with the first (the kind 1) or against it (-1)."""
    contexts = [_extreme(game.context_space, 1.0, kind) for kind in kinds]
    outcomes = [_extreme(game.outcome_space, sign, sign * kind) for kind in kinds for sign in (1.0, -1.0)]
    return np.unique([np.hstack(pair) for pair in itertools.product(contexts, outcomes)], axis=0)


def swings(game: Game, move: Array, switch: int) -> list[Array]:
    """Games that repeat the move for `switch` rounds, and then one that is lopsided."""
    others = (other for other in extreme_moves(game, (-1.0,)) if not np.array_equal(other, move))
    return [np.repeat([move, other], [switch, game.rounds - switch], axis=0) for other in others]


def script(game: Game, rows: Array) -> Script:
    return Script(rows[:, : game.x_size], rows[:, game.x_size :])


def tiny_move(game: Game) -> Strain:
    """A learner that divides by the size of a move may divide by 0 here, though the move isn't 0."""
    x, y = (_extreme(space, -1.0, 1.0) * 1e-170 for space in (game.context_space, game.outcome_space))
    move = np.hstack([game.context_space.nearest(x) if x.size else x, game.outcome_space.nearest(y)])
    return Strain(game, 4, move, "the square of a tiny move underflows", False)


def in_floats(question: Question, argument: Argument) -> Argument:
    """The argument, if the real learner bears it out under every strain. It raises the learner's failure."""
    for example, rounds, move, effect, _ in sorted(argument.strains, key=lambda strain: strain.rounds):
        reason = ON_REALS.format(effect)
        if rounds > MOST_ROUNDS:
            return Argument(reason=f"{reason} in a game of {rounds:,} rounds, which is too long to play")
        game = attrs.evolve(example, rounds=rounds)
        for rows in swings(game, move, rounds // 3):
            names = label(game), question.name, "a test of the range of floats"
            with np.errstate(all="ignore"):
                result = Pairing(game, question.learner, script(game, rows), names, question.given).play(keep=True)
            if result.error:
                raise PlayerError(f"{reason}, and {result.error}", result.traceback)
            if question.is_broken_by(result):
                return Argument(reason=reason, witness=result)
    # A lemma is about one step, and those were played. A loose claim may only need a longer way back.
    lasting = [strain.effect for strain in argument.strains if strain.is_lasting]
    if lasting and not isinstance(question.claim, Lemma):
        return Argument(
            reason=f"{ON_REALS.format(lasting[0])}, and a longer game than those played may break the claim"
        )
    return argument
