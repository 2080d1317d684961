"""Needs that several learners share."""

import math

from arena.comparators import Box, Holder, Lipschitz, Simplex
from arena.errors import CannotPlay
from arena.forms import is_exactly
from arena.losses import Square
from arena.needs import Need, plays_on
from arena.rules import Game
from arena.rules.assumptions import tells_the_loss

SQUARE_LOSS = Need("the square loss", lambda game: is_exactly(game.loss, Square))
BOX = Need("a box as its domain", lambda game: plays_on(game, Box))
BOUNDED_DOMAIN = Need("a bounded domain", lambda game: math.isfinite(game.domain.extent()[0]))
DRAWS = Need("a game that draws an arm from its weights", lambda game: game.draws and plays_on(game, Simplex))
OWN_LOSS = Need("to hear the loss of what it plays", tells_the_loss)
INTERVAL = Need(
    "an interval as its domain, as in convex(d=1, domain=box(0, 1))",
    lambda game: game.dimension == 1 and plays_on(game, Box),
)
# A game of forecasting may confine the predictions. Some learners stay in the outcomes' range, and some leave it.
ANY_OUTCOME = Need("to be free to predict any outcome", lambda game: _may_predict(game, anything=False))
ANY_NUMBER = Need("to be free to predict any number", lambda game: _may_predict(game, anything=True))


def _may_predict(game: Game, anything: bool) -> bool:
    if not game.forecasting:
        return True
    low, high = (-math.inf, math.inf) if anything else (game.low, game.high)
    least, most = game.action_space.extent()
    return least <= low and high <= most and game.action_space.is_convex


def require(need: Need, game: Game) -> None:
    """For a need that depends on the learner's parameters."""
    if not need.is_met(game):
        raise CannotPlay(f"it needs {need.words}")


def either(first: Need, second: Need) -> Need:
    return Need(f"{first.words}, or {second.words}", lambda game: first.is_met(game) or second.is_met(game))


def holder_class(game: Game) -> Holder:
    """The game's class if that is a Hölder class, or else the one that `against` replaced."""
    for functions in (game.comparators, game.parts.comparators):
        if is_exactly(functions, Holder, Lipschitz):
            return functions
    raise CannotPlay("it needs a class of Lipschitz or Hölder functions to compete with")
