"""Bounds in expectation or with a probability. No one game can break them, so each gives a sample for a later test."""

import hashlib
import itertools
import math
from collections.abc import Iterable, Iterator

import attrs
import numpy as np

from ..comparators import Ball, Box, Comparator, Simplex
from ..forms import is_exactly, is_own
from ..kernels import Array
from ..spaces import Points
from .arithmetic import Enclosure, Span
from .by_sides import SidesCheck
from .checks import Check, is_sure_of_its_spread
from .claims import Claim
from .formula import Formula
from .ledger import Hindsight
from .local_search import candidates
from .measured import Measured
from .members import Members
from .terms import Source, game_values
from .verdicts import HOLDS, VIOLATED, Audit, Sample

GRID = 257  # fixed points that stand for an interval
PROBES = 48  # fixed members that stand for another class
MAX_ROUNDS = 32  # at which a bound for every round is tested
MAX_FIGURES = 5000  # of a measure, which unlike a regret may stand out in one round alone, and so is tested in each
ONE_GAME = "one game can't decide a bound {}; a tournament or a search tests it over many seeds"


def with_a_sample(audit: Audit, check: Check) -> Audit:
    """Takes the audit that the bound would get if it were claimed of every game."""
    chance, grade, whole = check.guarantee.with_probability, check.found.grade, check.ledger
    assert isinstance(whole, Hindsight)
    reason = ONE_GAME.format(f"with probability {chance}" if chance else "on an expectation")
    if chance:
        broke, may_have = float(grade == VIOLATED), float(grade != HOLDS)
        sample = Sample([broke], 1 - chance, 1.0, 0.0, least=0.0, most=may_have, failures=True)
        if broke == may_have:
            reason = f"this game {'breaks' if broke else 'keeps'} it, but {reason}"
    else:
        sample = _excesses(check, whole)
        if set(sample.bounds or []) == {sample.bound}:
            sample = attrs.evolve(sample, bounds=None)
    if math.isnan(check.found.bound) and audit.tightness is None:
        sample, reason = attrs.evolve(sample, bound=math.nan), "the bound is not a number"
    moves = hashlib.sha256(b"".join(part.tobytes() for part in (whole.x, whole.moves.y, whole.moves.delays)))
    watched = not check.game.hides_prediction
    sample = attrs.evolve(sample, moves=moves.hexdigest()[:24], watched=watched, sides=audit.sides)
    if sample.bound >= sample.limit and any(isinstance(x, Measured) and x.is_event for x in check.claim.bound.terms):
        sample = attrs.evolve(sample, own=True)  # a measure that gave a truth here may give a number in another game
    if sample.bound >= sample.limit and not sample.own:
        return attrs.evolve(audit, verdict="holds", vacuous=True, reason=None, sample=sample, witness=None)
    return attrs.evolve(audit, verdict="inconclusive", vacuous=False, reason=reason, sample=sample, witness=None)


def _excesses(check: Check, whole: Hindsight) -> Sample:
    """Each figure is an excess, at a round and against a comparator that are fixed before play, plus one bound."""
    claim, found, stated = check.claim, check.found, check.guarantee
    bound = check.bound if math.isfinite(check.bound) else 0.0
    lesser, greater = claim.bound.sides
    least, limit = _range_of_the_regret(claim) if claim.is_on_the_regret else _range_of(lesser, claim)
    floor, ceiling = _range_of(greater, claim)
    sample = Sample(
        [bound + found.regret[0] - found.bound],
        bound,
        bound - floor + limit,
        gap=0.0,
        least=bound - ceiling + least,
        most=bound + (found.regret[1] - found.bound if check.has_the_worst else math.inf),
        bounds=[found.bound] * 2,
        # The learner may have drawn a bound that it states, or a number of its own that the bound names.
        own=not stated.claimed or bool((stated.parameters.keys() & stated.names) - game_values(claim.game).keys()),
    )
    if isinstance(check, SidesCheck):
        return _of_the_sides(sample, check)
    return _of_the_regret(sample, Members(claim, whole, check.certify)) if claim.is_external else sample


def _at_fixed_places(sample: Sample, members: Members, pairs: Iterable[tuple[Array, Array]]) -> Sample:
    """Takes the two sides against each fixed member, and keeps some of their rounds."""
    rows = np.arange(members.rounds if members.claim.every_round else 1)
    if not _has_all_rounds(members):
        rows = np.unique(np.geomspace(1, members.rounds, MAX_ROUNDS).round().astype(int)) - 1
    if not (kept := [(lesser[rows], greater[rows]) for lesser, greater in pairs]):
        return attrs.evolve(sample, regrets=[sample.least], bounds=[sample.bound] * 2, unmeasured=True)
    lesser, greater = map(np.concatenate, zip(*kept, strict=True))
    return attrs.evolve(sample, regrets=lesser - greater + sample.bound, bounds=[*greater.tolist(), sample.bound])


def _has_all_rounds(members: Members) -> bool:
    count = len(members.listed) or PROBES if members.formula.in_u or members.claim.is_external else 1
    has_room = members.formula.reads == Source.CODE and count * members.rounds <= MAX_FIGURES
    return not members.claim.every_round or members.rounds <= MAX_ROUNDS or has_room


def _of_the_sides(sample: Sample, sides: SidesCheck) -> Sample:
    fixed = _fixed_members(sides) if sides.formula.in_u else [None]
    sample = _at_fixed_places(sample, sides, (sides.figures(each)[:2] for each in fixed))
    is_whole = _has_all_rounds(sides) and not sides.has_intervals and (sides.listed or not sides.formula.in_u)
    return attrs.evolve(sample, most=None) if is_whole else sample


def _of_the_regret(sample: Sample, members: Members) -> Sample:
    claim, game = members.claim, members.game
    sample = _at_fixed_places(sample, members, _regrets_and_bounds(members))
    if not claim.has_no_best:
        best = members.ledger.best(members.against, game.rounds).member
        regret, bound = (float(side[-1]) for side in members.figures(best)[:2])
        lowest = max(sample.least, sample.bound + _least_loss(members) - best.loss - bound)
        sample = attrs.evolve(
            sample,
            hindsight=regret - bound + sample.bound,
            floor=lowest if math.isfinite(lowest) else None,
            bounds=[*(sample.bounds or [])[:-1], bound],
        )
    if members.listed and _has_all_rounds(members):
        return attrs.evolve(sample, most=None)
    if _is_on_an_interval(members) and _has_all_rounds(members) and not claim.varies_with_u:
        step = (members.vectors.high - members.vectors.low) / (GRID - 1)
        return attrs.evolve(sample, most=None, gap=game.rounds * game.gradient_bound() * step / 2)
    return sample


def _regrets_and_bounds(members: Members) -> Iterator[tuple[Array, Array]]:
    fixed, whole = _fixed_members(members), members.ledger
    if members.claim.varies_with_u or members.against.is_penalised or members.guarantee.linearised:
        yield from (members.figures(member)[:2] for member in fixed)
    elif first := next(fixed, None):
        regrets, bounds, _ = members.figures(first)  # the bound is the same for every member
        yield regrets, bounds
        losses: Iterable[Array] = (member.losses for member in fixed)
        if _is_on_an_interval(members) and whole.played < GRID:  # one call for the whole grid is far quicker
            points, y = _grid(members)[1:].repeat(whole.played, axis=0), np.tile(whole.block.y, (GRID - 1, 1))
            losses = members.game.losses(points, y).reshape(GRID - 1, -1)
        rows = members.rows
        yield from (((whole.loss - each.cumsum())[rows], bounds) for each in losses)


def _grid(members: Members) -> Array:
    return np.asarray(np.linspace(members.vectors.low, members.vectors.high, GRID)[:, None])


def _least_loss(members: Members) -> float:
    """The least that any learner could have lost to these moves, if the bound would then have been the same."""
    game = members.game
    if members.formula.reads > Source.MOVES or members.guarantee.linearised:
        return -math.inf
    if game.linear and is_exactly(game.domain, Simplex, Box, Ball):
        return float(game.domain.least(members.ledger.block.y).sum())
    return 0.0 if game.loss.never_negative and not members.ledger.shift else -math.inf


def _is_on_an_interval(members: Members) -> bool:
    game = members.game
    if game.forecasting or game.dimension > 1 or not is_exactly(members.against, Box):
        return False
    return game.convex_loss and math.isfinite(game.action_spread) and is_sure_of_its_spread(game)


def _fixed_members(members: Members) -> Iterator[Comparator]:
    """They are the same in every game."""
    if members.listed:
        return iter(members.listed)
    if _is_on_an_interval(members):
        return map(members.at, _grid(members))
    # Another class's random member may be drawn differently for different contexts.
    return itertools.islice(candidates(members, np.random.default_rng(0)), PROBES if members.vectors else 0)


def _range_of_the_regret(claim: Claim) -> tuple[float, float]:
    """In any game. Bets on a mean are sound only if that is true."""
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


def _range_of(formula: Formula, claim: Claim) -> tuple[float, float]:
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
