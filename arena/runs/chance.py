"""Whether a learner's games depend on anything but their moves and their seeds."""

import contextlib

from ..engine import Stream, enter, stream
from ..engine.chance import other_chance_in
from ..engine.rehearsal import Rehearsal
from ..errors import PlayerError
from ..forms import is_own
from ..rules import Learner
from ..rules.state import changed, state_of
from .result import Result

REHEARSED = 300  # rounds


def foreign_chance(learner: Learner, game: Result) -> str | None:
    """Why seeds give no fair sample of its luck, if an experiment on the first moves of this game finds a reason."""
    if game.error or game.transcript is None:
        return f"it failed when a game was played again: {game.error}"
    try:
        return other_chance_in(learner, game.transcript[:REHEARSED])
    except PlayerError as error:
        return f"it failed when a game was played again: {error}"


def lasting_state(learner: Learner, game: Result) -> str | None:
    """A warning, if a fresh player that meets these moves changes something that the next one starts with."""
    if game.transcript is None or not is_own(learner):
        return None
    moves, states = game.transcript[:REHEARSED], []
    with contextlib.suppress(PlayerError):
        for _ in range(2):
            started = enter(learner, "the learner", moves.game, stream(game.seed, Stream.LEARNER))
            states.append(state_of(learner))
            Rehearsal.of(started, moves).advance(len(moves))
        for place in changed(*states):
            return f"No learner was quite fresh, since {place} outlives a game. Set that state up in `start`."
    return None
