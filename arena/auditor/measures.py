"""The measures that a claim may bound. Each is one record, and has its own way to find its worst case."""

import functools

from ..comparators import Comparator, Finite
from ..comparators.classes.finite import has_totals
from ..comparators.linear import is_linear
from ..errors import InputError
from ..forms import is_exactly
from ..rules import Game, Guarantee, Lemma
from .by_chance import ChanceCheck
from .by_lemma import LemmaCheck
from .by_member import ComparatorsCheck
from .by_notion import NotionCheck, NotionFigure, why_not_under_notion
from .by_oracle import OracleCheck, OracleFigure
from .by_sides import SidesCheck, range_of_the_lesser, why_not_sides
from .by_totals import ExpertsCheck, TotalsCheck, TotalsFigure
from .claims import AfterPlay, Check, Claim, Figure, Measure
from .guarantees import game_class, is_on_the_regret
from .hindsight import Hindsight
from .linear_terms import penalty_factor
from .members import leader
from .ranges import keeps_to_the_spread, range_of_the_regret
from .terms import Source


def _check_external(claim: Claim, certify: bool) -> Check:
    is_finite = is_exactly(claim.against, Finite)
    if not claim.bound.in_u:
        by_totals = is_finite or (is_linear(claim.against) and claim.tangents)
        return (TotalsCheck if by_totals else OracleCheck)(claim, certify)
    if claim.tangents and penalty_factor(claim):
        return TotalsCheck(claim, certify)
    return (ExpertsCheck if is_finite and not claim.bound.functions else ComparatorsCheck)(claim, certify)


def _why_not_external(claim: Claim) -> str | None:
    if claim.guarantee.linearised and not has_totals(claim.against):
        return "a linearised bound needs a finite class, or a class of vectors"
    return None


def _no_member(claim: Claim, hindsight: Hindsight) -> Comparator:
    raise InputError("under this regret a function can't read the comparator: write the bound as a formula")


_regret = functools.partial(
    Measure, range=range_of_the_regret, keeps_to_the_spread=keeps_to_the_spread, has_a_curve=True
)

# The regret against each fixed member of a class.
EXTERNAL = _regret(_check_external, _why_not_external, leader, has_fixed_members=True)
# Any other regret, whose notion finds the comparators.
NOTION = _regret(NotionCheck, why_not_under_notion, _no_member)
# A formula, which may name a user's measures.
SIDES = Measure(SidesCheck, why_not_sides, leader, range_of_the_lesser)
# The left side of a lemma, in each of the learner's steps.
STEP = Measure(LemmaCheck)


def measure_of(guarantee: Guarantee, game: Game) -> Measure:
    if isinstance(guarantee, Lemma):
        return STEP
    if not is_on_the_regret(guarantee):
        return SIDES
    return EXTERNAL if game.regret.is_external else NOTION


def claim_of(guarantee: Guarantee, game: Game) -> Claim:
    return Claim.of(guarantee, game, measure_of(guarantee, game))


def check_for(guarantee: Guarantee, game: Game, certify: bool) -> Check:
    """Here a guarantee becomes a claim."""
    measure = measure_of(guarantee, game)
    claim = Claim.of(guarantee, game, measure)
    if guarantee.by_chance:
        return ChanceCheck(claim, certify)
    return (AfterPlay if claim.bound.reads == Source.CODE and measure.some_member else measure.check)(claim, certify)


def regret_in(game: Game, certify: bool) -> Figure:
    """The game's regret, with no bound."""
    against = game_class(game)
    if not game.regret.is_external:
        return NotionFigure(game, against, certify)
    by_totals = is_exactly(against, Finite) or (is_linear(against) and game.linear)
    return (TotalsFigure if by_totals else OracleFigure)(game, against, certify)


def gives_the_regret(claim: Claim) -> bool:
    """Whether its check's last figure is the game's regret, which then needn't be measured apart."""
    guarantee = claim.guarantee
    if claim.measure is EXTERNAL:
        is_plain = not (claim.varies_with_u or claim.bound.functions or guarantee.linearised)
    else:
        is_plain = claim.measure is NOTION
    return is_plain and not guarantee.with_probability and claim.against == game_class(claim.game)
