"""Whether games that differ only in their seeds are a fair sample of a learner's luck."""

from ..engine.chance import other_chance_in
from ..errors import PlayerError
from ..rules import Learner
from .result import Result

REHEARSED = 300  # rounds


def foreign_chance(learner: Learner, game: Result) -> str | None:
    """Why they aren't, if an experiment on the first moves of this game finds a reason."""
    if game.error or game.transcript is None:
        return f"it failed when a game was played again: {game.error}"
    try:
        return other_chance_in(learner, game.transcript[:REHEARSED])
    except PlayerError as error:
        return f"it failed when a game was played again: {error}"
