"""Lets one strategy play both forecasts and points. It gives each expert a cost from 0 to 1, which becomes a move."""

import math
from typing import Any

import attrs
import numpy as np

from arena.comparators import Holder
from arena.errors import InputError
from arena.kernels import Array, clip, compiled, softmin
from arena.needs import BOX_OUTCOMES, EXPERTS, FEATURES, GRADIENTS, Need
from arena.rules import Adversary, Game, View

WHOLE_CUBE = Need(
    "to be free to show any point of [0, 1]^d", lambda game: game.context_space.is_box and game.x_range == (0, 1)
)
ON_THE_CUBE = (FEATURES, WHOLE_CUBE, BOX_OUTCOMES, GRADIENTS)


def holder_class(game: Game) -> Holder:
    """The functions that an attack on the cube is scaled to."""
    return next((each for each in (game.parts.comparators, game.against) if isinstance(each, Holder)), Holder())


def within(name: str, value: float, least: float, most: float) -> float:
    if not least <= value <= most:
        raise InputError(f"{name} must be from {least:g} to {most:g}, not {value}")
    return float(value)


@compiled
class AsOutcomes:
    """y is the costs, stretched from the end of the range that costs least to the end that costs most."""

    def __init__(self, game: Game) -> None:
        self.low, self.high = game.low, game.high
        self.move = np.zeros(game.dimension)
        self.cheap, self.costly = self.ends(game)

    def ends(self, game: Game) -> tuple[float, float]:
        centre = game.domain.centre(game.dimension)
        at_low, at_high = (game.point_loss.gradient(centre, np.full(game.dimension, y)) for y in (game.low, game.high))
        return (game.low, game.high) if np.sum(at_low) <= np.sum(at_high) else (game.high, game.low)

    def encode(self, costs: Array) -> Array:
        cheap, costly, low, high = self.cheap, self.costly, self.low, self.high
        self.move[:] = clip(cheap * (1 - costs) + costly * costs, low, high)
        return self.move

    def outcome(self, costs: Array) -> Array | float:
        return self.encode(costs)

    def weights(self, view: View) -> Any:
        """The learner's weight on each expert, as well as it can be known before the costs are set."""
        return view.prediction

    def last_weight(self, view: View, expert: int) -> Any:
        """The weight that the learner gave last round to the one expert whose cost was then under 1."""
        return view.last.prediction[expert]


@compiled
class AsForecasts(AsOutcomes):
    """y stays at one end, and an expert's cost is its distance from there."""

    def __init__(self, game: Game) -> None:
        super().__init__(game)
        self.totals = np.zeros(game.dimension)
        self.guess = np.zeros(game.dimension)
        self.rate = math.sqrt(8 * math.log(game.dimension) / game.rounds)

    def ends(self, game: Game) -> tuple[float, float]:
        costlier_at_low = game.loss.value(game.high, game.low) >= game.loss.value(game.low, game.high)
        return (game.low, game.high) if costlier_at_low else (game.high, game.low)

    def outcome(self, costs: Array) -> Array | float:
        self.totals += costs
        return self.cheap

    def weights(self, view: View) -> Any:
        if view.has_weights and view.weights.size == self.guess.size:
            self.guess[:] = view.weights
        else:  # take it for exponential weights
            softmin(self.totals, self.rate, self.guess)
        return self.guess

    def last_weight(self, view: View, expert: int) -> Any:
        relief = self.costly - view.last.x[expert]
        return (self.costly - view.last.prediction) / relief if relief != 0 else 0.0


def encoding_for(game: Game) -> AsOutcomes:
    return AsForecasts(game) if game.advice else AsOutcomes(game)


@attrs.define(slots=False)
class ByCosts(Adversary):
    """A subclass gives `plan`."""

    needs = (EXPERTS, BOX_OUTCOMES, GRADIENTS)

    def start(self, game: Game, rng: np.random.Generator) -> None:
        self.encoding = encoding_for(game)
        self.costs = np.zeros(game.dimension)

    def plan(self, view: View) -> None:
        """Sets this round's `costs`."""
        raise NotImplementedError

    def context(self, view: View) -> Array:
        if not view.game.advice:
            return view.random_context()
        self.plan(view)
        return self.encoding.encode(self.costs)

    def outcome(self, view: View) -> Array | float:
        if not view.game.advice:
            self.plan(view)
        return self.encoding.outcome(self.costs)

    def lightest(self, view: View) -> int:
        """The last of the experts with the least weight, since learners tend to break ties towards the first."""
        backwards = self.encoding.weights(view)[::-1]
        return int(backwards.size - 1 - backwards.argmin())

    def favour(self, expert: int, cost: float) -> None:
        """Gives one expert this cost, and the rest 1."""
        self.costs[:] = 1.0
        self.costs[expert] = cost
