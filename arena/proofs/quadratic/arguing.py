"""From a learner and a claim to a proof for every horizon, or to the reason why there is none."""

import contextlib
import itertools
import time

import attrs
import numpy as np

from ...comparators.classes.any_convex import AnyConvex
from ...errors import CannotPlay, InputError
from ...runs import Pairing, Result, label
from ...tracing import Untraceable
from ..draws import FOREIGN, Generators
from ..exact.regions import T
from ..exact.terms import Unfit, symbols_in
from ..linear.by_certificate import ByCertificate
from ..linear.claims import check_form
from ..linear.family import check_rules, need, real_games, scope_of
from ..linear.following import CALLS_TYPE, has_own_centre
from ..linear.vectors import C
from ..question import Argument, Question
from ..trust import taken_on_trust
from .certificate import as_json, check
from .conditions import Weights, first_fault, regret_and_facts
from .finding import FAMILIES, MOST_VECTORS, candidates
from .following import TwoRounds
from .recurrence import Recurrence
from .wording import lines

SECONDS = 20  # of processor time, to look for weights
SHORT = 16  # rounds
TRIAL_ROUNDS = (3, 40)
REFUTING_ROUNDS, SEARCHED_ROUNDS = (1, 3, 8), (10, 100, 1000)
LIMITS = "It leaves out the learner's own rounding."


def argue(question: Question) -> Argument:
    try:
        check_rules(question.game, question.claim)
    except CannotPlay as refusal:
        return Argument(reason=f"no potential was given, and {refusal}", horizons=SEARCHED_ROUNDS)
    try:
        return _proof(question)
    except CannotPlay as refusal:
        reason = str(refusal)
    except Untraceable as refusal:
        reason = f"the learner can't be traced for every horizon: {refusal}"
    return Argument(reason=reason, witness=_counterexample(question), horizons=SEARCHED_ROUNDS)


def _proof(question: Question) -> Argument:
    game, is_any = question.game, isinstance(question.game.domain, AnyConvex)
    check_form(question.claim)
    need("feedback that is never late, to cover every horizon", not game.delay)
    need("the domain `any`, to cover every dimension", is_any or not question.any_d)
    follower = TwoRounds(question, has_own_centre(game))
    if is_any and "centre" in follower.read:  # in a box, it need not be the origin
        follower = TwoRounds(question, has_centre=True)
    recurrence = follower.recurrence()
    if doubt := taken_on_trust(game, question.claim) or ("type" in follower.read and CALLS_TYPE):
        raise Unfit(doubt)
    need("each point played to be a mix of those that the domain returned", recurrence.is_legal())
    need(f"a state of fewer than {MOST_VECTORS} vectors", len(recurrence.state) < MOST_VECTORS)
    rng, trials = np.random.default_rng, [attrs.evolve(x, rounds=n) for n in TRIAL_ROUNDS for x in real_games(game)]
    if Generators().used_by(lambda: [follower.compare(each, [0] * each.rounds, rng(0)) for each in trials]):
        raise Unfit(FOREIGN)
    split, weights = _search(recurrence)
    source = f"{type(question.learner).__name__} in {label(game)}"
    check(certificate := as_json(recurrence, split, weights) | {"about": source})
    facts = [fact for round in (recurrence.first, recurrence.later) for fact in regret_and_facts(recurrence, round)[1]]
    used = symbols_in(*itertools.chain(*facts))
    scope = scope_of(game, follower.read - {"reach"} | ({"origin"} if C in used else set()), LIMITS)
    proof = tuple(lines(list(zip(recurrence.split(split), weights, strict=True)), used))
    is_stretched = any(follower.may_overflow(10**n) for n in range(1, 10))  # up to the longest game allowed
    overflow = "a vector may overflow. Don't keep multiplying it by more than 1 in size" if is_stretched else None
    return Argument(scope=scope, lines=proof, certificate=certificate, doubt=overflow)


def _search(recurrence: Recurrence) -> tuple[int | None, list[Weights]]:
    """Weights that pass the exact check. A learner that is tuned to T may need others for the short horizons."""
    deadline = time.process_time() + SECONDS
    reason = "no quadratic potential was found whose weights are powers of the step sizes"
    is_tuned = T in symbols_in(*recurrence.later.vectors)
    for split, families in [(None, FAMILIES[:2]), (SHORT, FAMILIES)] if is_tuned else [(None, FAMILIES)]:
        found: list[Weights] = []
        for part in reversed(recurrence.split(split)):
            for weights in candidates(part, families, deadline):
                if (fault := first_fault(part, weights)) is None:
                    found.insert(0, weights)
                    break
                reason = f"a potential that was found for sample rounds is not proved for all: it must be that {fault}"
            else:
                break
        else:
            return split, found
    raise Unfit(reason)


def _counterexample(question: Question) -> Result | None:
    """The worst game of a few short horizons, if it breaks the user's claim."""
    for rounds in REFUTING_ROUNDS if question.given else ():
        with contextlib.suppress(InputError):
            pairing = Pairing.of(question.game, question.learner, "exact", rounds, question.given)
            if (proof := ByCertificate(pairing).run(lambda _: None)).verdict == "violated":
                return proof.witness
    return None
