"""Whether a learner's games depend on anything but their moves and their seeds."""

import contextlib
from collections.abc import Iterator

from ..engine import Stream, enter, stream
from ..engine.chance import other_chance_in
from ..engine.players import Started
from ..engine.rehearsal import Rehearsal
from ..errors import PlayerError
from ..forms import is_own
from ..rules import Learner
from ..rules.state import changed, state_of
from .result import Result

REHEARSED = 300  # rounds
LASTING = "No learner was quite fresh, since {} outlives a game, so games may not replay. Set that state up in `start`."


def foreign_chance(learner: Learner, game: Result) -> str | None:
    """Why seeds give no fair sample of its luck, if an experiment on the first moves of this game finds a reason."""
    if game.error or game.transcript is None:
        return f"it failed when a game was played again: {game.error}"
    try:
        return other_chance_in(learner, game.transcript[:REHEARSED])
    except PlayerError as error:
        return f"it failed when a game was played again: {error}"


@contextlib.contextmanager
def watching(learner: Learner, game: Result) -> Iterator[list[str]]:
    """Ends with a warning in its list, if play in the block changed something that a fresh player starts with."""
    warnings: list[str] = []
    before = state_of(learner) if _fresh(learner, game) else None
    yield warnings
    if before is not None and _fresh(learner, game):
        warnings += [LASTING.format(place) for place in changed(before, state_of(learner))][:1]


def lasting_state(learner: Learner, game: Result) -> str | None:
    """That warning, after the first moves of this game."""
    with watching(learner, game) as warnings, contextlib.suppress(PlayerError):
        if game.transcript is not None and (started := _fresh(learner, game)):
            moves = game.transcript[:REHEARSED]
            Rehearsal.of(started, moves).advance(len(moves))
    return warnings[0] if warnings else None


def _fresh(learner: Learner, game: Result) -> Started[Learner] | None:
    if game.transcript is not None and is_own(learner):
        with contextlib.suppress(PlayerError):
            return enter(learner, "the learner", game.transcript.game, stream(game.seed, Stream.LEARNER))
    return None
