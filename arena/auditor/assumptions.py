"""Withdraws a verdict that rests on something which a user's loss, set or oracle states, and this game refutes."""

import itertools
import math
from collections.abc import Iterator

import attrs
import numpy as np

from ..comparators import Domain
from ..errors import InputError, PlayerError
from ..forms import is_own
from ..rules import Transcript
from ..rules.assumptions import AS_STATED
from ..rules.transcript import MAX_KEPT_NUMBERS
from .claims import Claim
from .faults import Faults
from .verdicts import Audit

IF_CONVEX = "that rests on the loss being convex, as its class states, which was tested at many points but not proved"


def wants_transcript(claim: Claim) -> bool:
    """A game that is too long to keep is tested on its last block."""
    game = claim.game
    width = game.x_size + game.y_size + 2 * game.dimension + 4
    return claim.rests_on_own_parts and (game.rounds + 2) * width <= MAX_KEPT_NUMBERS // 2


def tested(audit: Audit, claim: Claim, moves: Transcript, certify: bool) -> Audit:
    """The audit, less whatever rests on an assumption that fails at the points played or the comparators found."""
    is_read = certify or audit.verdict == "violated" or audit.sample is not None
    has_no_comparator = audit.sides and not (audit.witness or {"best", "regret"} & claim.bound.variables)
    if not (is_read and claim.rests_on_own_parts) or (has_no_comparator and not audit.sample):
        return audit
    try:
        return _withdrawn(audit, claim, Faults(moves, claim.against, audit), certify)
    except (InputError, PlayerError):
        raise
    except BaseException as error:
        raise PlayerError.of("the game's loss or comparators", "when they were tested", error) from None


def _withdrawn(audit: Audit, claim: Claim, faults: Faults, certify: bool) -> Audit:
    constants, certificate = _of_constants(faults), _of_certificate(faults, claim, audit)  # each tests only when asked
    if audit.verdict == "violated":
        if fault := next(_of_witness(faults, claim), None):
            return attrs.evolve(audit, verdict="inconclusive", reason=fault, closeness=min(audit.closeness or 0.0, 1.0))
        stated = itertools.chain(constants, certificate, faults.of_projection())
        if AS_STATED in claim.guarantee.hypotheses and (fault := next(stated, None)):
            reason = f"it assumes that {AS_STATED}, but {fault}"
            return Audit(audit.name, "not_applicable", reason=reason, guarantee=audit.guarantee)
        return audit
    if sample := audit.sample:
        if not (fault := next(itertools.chain(constants, certificate if certify else ()), None)):
            return audit
        if sample.failures:
            sample = attrs.evolve(sample, most=1.0)
        else:
            sample = attrs.evolve(sample, least=-math.inf, limit=math.inf, most=math.inf)
        return attrs.evolve(audit, verdict="inconclusive", reason=fault, sample=sample, vacuous=False)
    if audit.verdict == "holds" and audit.regret:
        if fault := next(certificate, None):
            reason, regret = f"no violation was found, but {fault}", (audit.regret[0], math.inf)
            return attrs.evolve(audit, verdict="inconclusive", reason=reason, regret=regret, vacuous=False)
        if _is_by_tangents(claim) and claim.game.convex_loss:
            audit = attrs.evolve(audit, reason=IF_CONVEX)
    return attrs.evolve(audit, vacuous=False) if audit.vacuous and any(constants) else audit


def _of_constants(faults: Faults) -> Iterator[str]:
    """Ranges and curvature, on which the tests by chance and the built-in theorems rest."""
    game = faults.game
    yield from itertools.chain(faults.of_set(game.domain), faults.of_extents())
    if is_own(game.loss) or is_own(game.domain):
        yield from itertools.chain(faults.of_constants(), faults.of_sign(), faults.of_convexity())


def _is_by_tangents(claim: Claim) -> bool:
    """Whether the comparators' loss is bounded by the tangents of a user's loss. Running totals assume nothing."""
    tries_each = claim.against.tries_each_member or is_own(claim.against, "best")
    return is_own(claim.game.loss) and not (claim.is_streamed or tries_each)


def _of_certificate(faults: Faults, claim: Claim, audit: Audit) -> Iterator[str]:
    """What the lower bound on the comparators' loss rests on."""
    game, against, penalty, rounds = claim.game, claim.against, claim.guarantee.penalty, len(faults.moves)
    yield from itertools.chain(faults.of_values(), faults.of_set(against))
    if penalty and claim.has_own_penalty:
        yield from faults.of_penalty(penalty)
    if is_own(game.loss) and not claim.is_streamed:
        yield from faults.of_sign()
    if _is_by_tangents(claim) and game.convex_loss:
        yield from itertools.chain(faults.of_convexity(), faults.of_dips())
    has_no_best = isinstance(against, Domain) and not np.isfinite(against.extent()).all()
    asks_the_oracle = not (claim.guarantee.linearised or (game.linear and (has_no_best or claim.is_streamed)))
    if asks_the_oracle and (_is_by_tangents(claim) or is_own(against)):
        for t in sorted({rounds, min(audit.round or rounds, rounds)}):
            yield from faults.of_oracle(t)


def _of_witness(faults: Faults, claim: Claim) -> Iterator[str]:
    """A comparator convicts only if it is a member, and loses what it is said to."""
    game, guarantee = claim.game, claim.guarantee
    stands_for_the_domain = not (game.against or guarantee.against or game.domain.is_bounded)
    yield from faults.of_values()
    yield from faults.of_membership(game.domain if stands_for_the_domain else claim.against)
    if game.regret.is_external and not guarantee.linearised:
        yield from faults.of_witness_loss()
