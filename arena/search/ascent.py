"""Gradient ascent on the outcomes of a short game. On a round set of outcomes the worst game is a smooth optimum,
which edits of one coordinate at a time approach slowly."""

import contextlib
import math

import numpy as np

from ..kernels import Array
from .budget import Spent
from .hunt import Hunt
from .trials import FINE

MAX_NUMBERS = 200  # in a game's outcomes; each costs a game for every gradient
STARTS, STEPS = 24, 8


def suits(hunt: Hunt) -> bool:
    game, space = hunt.setting.game, hunt.setting.game.outcome_space
    fits = game.rounds * space.size <= min(MAX_NUMBERS, hunt.budget.examples / STEPS)
    return fits and space.is_convex and not space.is_box and bool(hunt.population.goals(game.rounds))


def ascend(hunt: Hunt, until: float) -> None:
    """Climbs from the best game so far, and then from new ones, until this share of the budget has gone."""
    from scipy.optimize import minimize  # it takes half a second to import

    setting, population, budget, game = hunt.setting, hunt.population, hunt.budget, hunt.setting.game
    columns, space, rng = setting.columns(game.rounds), game.outcome_space, np.random.default_rng(hunt.seed)
    radius, shape = space.radius(), (game.rounds, space.size)
    setting.deadline = budget.deadline(until)

    def cost(point: Array, moves: Array, goal: str) -> float:
        if budget.used >= until or population.status != FINE:
            raise Spent
        moves = moves.copy()
        moves[:, columns.y.columns] = space.nearest(radius * point.reshape(shape))
        trial = setting.trial(moves, game.rounds, hunt.seed)
        budget.spend(1)
        population.offer(trial)
        return -trial.scores.get(goal, 0.0)

    def fresh() -> Array:
        """Outcomes that all favour one extreme action, with noise."""
        fits = game.action_space.size == space.size and math.isfinite(game.action_space.radius())
        lean = game.action_space.centre - game.action_space.extremes(rng, 1) if fits else np.zeros(space.size)
        rows = lean / (np.linalg.norm(lean) or 1.0) + rng.normal(size=shape) * rng.random() * 2 / space.size**0.5
        return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True)).ravel()

    with contextlib.suppress(Spent):
        goals, first = population.goals(game.rounds), True
        while True:
            goal = goals[rng.integers(len(goals))]
            moves = population.ranked(game.rounds, goal)[0].played
            if first:
                start, first = moves[:, columns.y.columns].ravel() / radius, False
            else:
                start = min((fresh() for _ in range(STARTS)), key=lambda point: cost(point, moves, goal))
            # From a little outside the set, small steps stay on its boundary.
            minimize(cost, 1.2 * start, (moves, goal), "L-BFGS-B", options={"maxiter": STEPS, "eps": 1e-5})
