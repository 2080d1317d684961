"""The games and the opponents that a plugin is tried with. They are found by asking it."""

import os
from collections.abc import Iterator, Sequence

import numpy as np

from ..engine import Stream, enter, stream
from ..errors import InputError, PlayerError
from ..games import FORMS
from ..kernels import Array
from ..rules import Game, Learner, Player
from ..rules.players import STANDARD_GAMES
from ..runs.families import drawn
from ..specs import Kind, build, parse
from ..specs.registry import find, installed, is_of, require


def identify(spec: object, kinds: Sequence[Kind]) -> tuple[Kind, type]:
    """The kind and the class of a spec, a class or an object."""
    thing = find(kinds, parse(os.fspath(spec)).name) if isinstance(spec, str | os.PathLike) else spec
    require(kinds, thing, getattr(thing, "__name__", type(thing).__name__))
    return next(kind for kind in kinds if is_of(kind, thing)), thing if isinstance(thing, type) else type(thing)


def names_of_games(player: Player | type[Player]) -> tuple[str, ...]:
    """The games that a player names, or else the standard ones that can meet its needs, or else any that can."""
    if player.games is not STANDARD_GAMES:
        return (player.games,) if isinstance(player.games, str) else tuple(player.games)
    suitable = [
        name
        for name in FORMS
        if any(all(need.is_met(build("game", spec)) for need in player.needs) for spec in _forms(name))
    ]
    return tuple(name for name in suitable if name in STANDARD_GAMES) or tuple(suitable)


def _forms(name: str) -> list[str]:
    if name in installed("game"):
        return [name]
    return [f"{name}({options})" if options else name for options in FORMS.get(name, ())]


def accepts(player: Player, game: Game) -> bool:
    try:
        enter(drawn(player, game, 0), "it", game, stream(0, Stream.LEARNER))
    except InputError:
        return False
    except PlayerError:  # a player that fails has not refused
        pass
    return True


def plainest_games(player: Player, rounds: int) -> Iterator[str]:
    """For each game that the player plays, the spec with the fewest options that it accepts."""
    for name in names_of_games(player):
        if found := next((spec for spec in _forms(name) if accepts(player, build("game", spec, rounds=rounds))), None):
            yield found


class Steady(Learner):
    """Never changes its prediction, and shows no weights."""

    feedbacks = ("full", "bandit")
    handles_sleeping = True

    def start(self, game: Game, rng: np.random.Generator) -> None:
        self.move = game.action_space.nearest(game.action_space.centre + game.zero_prediction)

    def predict(self, x: Array) -> Array:
        return self.move


def learner_for(game: Game) -> Learner:
    learners: Iterator[Learner] = (build("learner", name) for name in ("eg", "osd", "exp3"))
    return next((learner for learner in learners if accepts(learner, game)), Steady())
