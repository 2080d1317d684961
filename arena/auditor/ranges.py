"""What a regret and a bound can be in any game. Bets on a mean, and the word vacuous, rest on it."""

import math

import numpy as np

from ..comparators import ComparatorClass
from ..forms import is_exactly, is_own
from ..rules import Game
from ..rules.convexity import keeps_to
from ..rules.game import remembered
from ..spaces import Points
from .arithmetic import Enclosure, Span
from .claims import Claim
from .formula import Formula
from .terms import Source


@remembered
def one_round(game: Game) -> float:
    """About the most that a round can add to the regret."""
    return game.action_spread if math.isfinite(game.action_spread) else 2 * game.B


@remembered
def spreads_in(game: Game, against: ComparatorClass, linearised: bool) -> tuple[float, float]:
    """That of the actions' losses, and the most that a round can add to the regret of a learner that stays in range."""
    most = game.spread_against(against)
    if game.forecasting and linearised:  # a tangent falls further than the loss does
        most = max(map(abs, game.slope_range)) * 2 * game.B if game.keeps_in_range(against) else math.inf
    return game.action_spread, most


@remembered
def is_sure_of_its_spread(game: Game) -> bool:
    return not is_own(game.regret) and keeps_to(game.parts, game.action_spread)


def range_of_the_regret(claim: Claim) -> tuple[float, float]:
    game = claim.game
    if is_own(game.regret) or not game.keeps_in_range(claim.against):
        return -math.inf, math.inf
    spread = game.action_spread if is_sure_of_its_spread(game) else math.inf
    if game.forecasting:  # one far out of range could cost any amount, but can gain only what the comparator loses
        return -game.rounds * max(game.most_lost, spread), math.inf
    actions, outcomes = game.action_space, game.outcome_space
    if claim.against == actions.fixed_actions() and is_exactly(actions, Points) and is_exactly(outcomes, Points):
        table = [game.losses(action, outcomes.domain.array) for action in actions.domain.array]
        spread = float(np.nan_to_num(np.ptp(table, axis=0).max(), nan=math.inf, posinf=math.inf))
    return -game.rounds * spread, game.rounds * spread


def range_of(formula: Formula, claim: Claim) -> tuple[float, float]:
    game, values = claim.game, {}
    for term in formula.terms:
        low, high = term.range(game, claim.guarantee.parameters)
        # A term's limits are for predictions in the range, and a forecast may be any number.
        by_forecasts = game.forecasting and term.reads > Source.MOVES and term.value
        by_members = (term.in_u or term.name == "best") and not game.keeps_in_range(claim.against)
        if term.reads < Source.CODE and (by_forecasts or by_members):
            low, high = -math.inf if term.is_signed and not game.loss.never_negative else 0.0, math.inf
        ends = np.array([low, high], float)
        values[term.key] = ends[0] if low == high else Enclosure(Span(*ends))
    found = formula.enclose(values).value
    low, high = np.nan_to_num([found.low, -found.high], nan=-math.inf, neginf=-math.inf, posinf=math.inf)
    return float(low), -float(high)
