"""Answers for the domain while a learner plays on symbolic vectors, and checks the result against games on numbers."""

import abc
from collections.abc import Iterator, Sequence

import numpy as np
from sympy import Expr

from ...comparators import Domain
from ...engine import enter
from ...engine.post import Post
from ...errors import PlayerError
from ...kernels import Array
from ...rules import Feedback, Game, Learner
from ...tracing import Untraceable
from ...tracing.vectors import Vector
from ..exact.terms import ZERO
from .family import region_of
from .vectors import C, Query, collected

AGREEMENT = 1e-7  # between symbols and numbers, relative to the size of the domain and of the points
CALLS_TYPE = "the learner calls type(), which could tell one set from another unseen"


class Follower(abc.ABC):
    """Unless it `has_centre`, the domain's centre is the origin. What it records is measured from the centre."""

    def __init__(self, game: Game, learner: Learner, who: str, has_centre: bool) -> None:
        self.game, self.learner, self.who, self.region = game, learner, who, region_of(game)
        self.centre = C if has_centre else ZERO
        self.queries: list[Query] = []
        self.read: set[str] = set()  # what the learner asked of the game

    def unknown(self, name: str) -> Expr:
        return Vector(name)

    def ask(self, method: str, argument: Expr) -> Expr:
        asked = method, collected(argument - self.centre if method == "project" else argument)
        query = next((each for each in self.queries if each[1:] == asked), None)
        if query is None:
            self.queries.append(query := Query(self.unknown(f"p{len(self.queries) + 1}"), *asked))
        return self.centre + query.answer

    @abc.abstractmethod
    def points_played(self, domain: Domain, hints: Array, gradients: Array) -> Array:
        """In a real game, by the formulas."""

    def compare(self, game: Game, delays: Sequence[int], rng: np.random.Generator) -> bool:
        """Whether the real learner can play this game. If it plays other points than the formulas, they are refused."""
        domain = region_of(game)
        try:
            hints, gradients, played = play_numbers(game, self.learner, self.who, delays, rng)
        except PlayerError:
            if "radius" in self.read and not hasattr(domain, "radius"):  # the scope leaves such sets out
                return False
            raise
        expected = self.points_played(domain, hints, gradients)
        size = max(domain.reach(domain.centre(game.dimension)), np.abs(expected).max())
        if not (agrees := np.abs(expected - played).max(axis=1) <= AGREEMENT * size).all():
            raise Untraceable(
                f"it plays another point in round {agrees.argmin() + 1} on numbers than on symbols: it may draw at "
                "random, keep state outside its attributes, or magnify rounding errors"
            )
        return True


def has_own_centre(game: Game) -> bool:
    return bool(region_of(game).centre(game.dimension).any())


def arrivals(delays: Sequence[int]) -> Iterator[list[int]]:
    """For each round, the rounds whose feedback comes at its end, counted from 0."""
    post = Post[int]()
    for k, late in enumerate(delays):
        post.send(k, k, k + late)
        yield list(post.arrivals(k))


def play_numbers(
    game: Game, learner: Learner, who: str, delays: Sequence[int], rng: np.random.Generator
) -> tuple[Array, Array, Array]:
    """Hints, gradients and predictions. The moves have a drift, so that the learner meets the edge of the domain."""
    noise = rng.normal(size=(2, game.rounds, game.dimension)) + rng.normal(size=game.dimension)
    hints, y = (game.outcome_space.nearest(each * rng.random() * game.gradient_bound(2)) for each in noise)
    x, predictions, player = hints[:, : game.x_size], np.zeros_like(y), enter(learner, who, game, rng).player
    try:
        for t, arrived in enumerate(arrivals(delays)):
            predictions[t] = np.reshape(player.predict(x[t].copy()), game.dimension)
            for k in arrived:
                loss, arm = game.score(predictions[k], y[k]), int(predictions[k].argmax()) if game.draws else -1
                player.observe(Feedback(game, k + 1, x[k].copy(), predictions[k].copy(), y[k].copy(), loss, arm))
    except (Exception, SystemExit) as error:
        raise PlayerError.of(who, "in a trial game", error) from None
    return hints, game.slopes_at(predictions, y), predictions
