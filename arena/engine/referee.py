"""The referee's steps, compiled or not, and the words for each illegal move."""

import functools
import math
from typing import Any

import numpy as np

from ..comparators.base import name_point
from ..errors import Role
from ..kernels import Array, draw, kernel, put
from ..kernels.jit import is_compiled
from ..spaces import Space
from .history import ROUND, ROW, History, IllegalMove
from .players import Party
from .steps import GAME, Fault, Step, Structs, own_step


class Referee:
    def __init__(self, history: History, structs: Structs | None, learner: Party, adversary: Party) -> None:
        def step(rule: Any, part: object, who: Party = GAME, fault: Fault | None = None) -> Step:
            return own_step(who, rule, part, history, structs, fault)

        game = history.game
        scorer = learner if is_compiled(game.loss) else Party(Role.GAME, "the game's loss")
        self.check_context = (
            [step(_check_context, game.context_space, adversary, _context_fault)] if game.x_size else []
        )
        self.check_prediction = [step(_check_prediction, game.action_space, learner, _prediction_fault)]
        self.check_outcome = [step(_check_outcome, game.outcome_space, adversary, _outcome_fault)]
        # A listed move may be off by its last bits, as 3 * 0.1 is, and a loss may jump there.
        if not game.action_space.is_convex:
            self.check_prediction.append(step(_round_prediction, game.action_space))
        if not game.outcome_space.is_convex:
            self.check_outcome.append(step(_round_outcome, game.outcome_space))
        self.score = [step(_score, game.move_loss, scorer, _loss_fault)]
        self.draw = [step(_draw_arm, game.action_space)] if game.draws else []
        self.delay = [Step(adversary, functools.partial(_settle_delay, history))] if game.delay else []
        self.next_round = [step(_next_round, history)]


@kernel
def _check_context(space: Space, history: History) -> None:
    if not space.contains(history.x[history.row]):
        raise IllegalMove


@kernel
def _check_prediction(space: Space, history: History) -> None:
    if not space.admits(history.predictions[history.row]):
        raise IllegalMove
    if history.weights.shape[1]:
        put(history.weights[history.row], history.shown)


@kernel
def _check_outcome(space: Space, history: History) -> None:
    if not space.contains(history.y[history.row]):
        raise IllegalMove


@kernel
def _round_prediction(space: Space, history: History) -> None:
    space.project(history.predictions[history.row], history.predictions[history.row])


@kernel
def _round_outcome(space: Space, history: History) -> None:
    space.project(history.y[history.row], history.y[history.row])


@kernel
def _score(loss: Any, history: History) -> None:
    row = history.row
    history.losses[row] = loss.value(history.actions[row], history.outcomes[row])
    if not -math.inf < history.losses[row] <= history.largest_loss:
        raise IllegalMove


@kernel
def _draw_arm(space: Space, history: History) -> None:
    history.arms[history.row] = draw(history.predictions[history.row], history.rng.random())


def _settle_delay(history: History) -> None:
    game = history.game
    if game.delay_by != "adversary":
        history.delays[history.row] = history.rng.integers(game.delay + 1) if game.delay_by == "random" else game.delay
    if not 0 <= history.delays[history.row] <= game.delay:
        raise IllegalMove(f"its delay must be a whole number from 0 to {game.delay}")


@kernel
def _next_round(_: History, history: History) -> None:
    history.clock[ROUND] += 1
    history.clock[ROW] += 1


def _outside(what: str, values: Array, space: Space) -> str:
    low, high = space.extent()
    inside = (low <= values) & (values <= high)
    if inside.all():
        return f"{name_point(f'{what} =', values)} is outside its space ({_name(space)})"
    k = int(inside.argmin())
    return f"{what}{f'[{k}]' if values.size > 1 else ''} is {values[k]}, which is outside the range [{low}, {high}]"


def _name(space: Space) -> str:
    return type(space.domain if space.is_convex else space).__name__.lower()


def _context_fault(history: History) -> str:
    x, game = history.x[history.row], history.game
    if game.sleeping and np.isnan(x).all():
        return "every expert is asleep"
    return _outside("x", np.where(np.isnan(x), game.low, x) if game.sleeping else x, game.context_space)


def _outcome_fault(history: History) -> str:
    return _outside("y", history.y[history.row], history.game.outcome_space)


def _prediction_fault(history: History) -> str:
    point, space = history.predictions[history.row], history.game.action_space
    if point.size == 1 and not np.isfinite(point[0]):
        return f"its prediction is {point[0]}"
    fault = f"{name_point('its prediction', point)}, whose sum is {point.sum()}, is outside the domain ({_name(space)})"
    nearest = space.nearest(point) if np.isfinite(point).all() else point
    is_near = space.contains(nearest) and np.abs(nearest - point).max() < 1e-6 * np.abs(point).max()
    return f"{fault}, though only just: work it out in one precision" if is_near else fault


def _loss_fault(history: History) -> str:
    row = history.row
    return f"the loss of {name_point('its prediction', history.predictions[row])} is {history.losses[row]}"
