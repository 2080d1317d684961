"""The worst case over listed moves. Its evidence is whole games, each played from round 1 by a fresh learner."""

import contextlib
import functools
import itertools
import math
from collections.abc import Callable, Iterable

import attrs
import numpy as np

from ..auditor import Audit, Auditor, is_on_the_regret, known_bound, reads_the_play
from ..auditor.verdicts import WORST_LAST
from ..engine import Match, Script, Stream, enter, guarantees_of, stream
from ..engine.chance import other_chance_in
from ..engine.players import Started
from ..errors import CannotPlay, InputError, PlayerError
from ..forms import is_own
from ..rules import Game, Guarantee, Learner, Lemma, Transcript
from ..rules.state import State, changed, frozen, state_of
from ..runs import Pairing, Result
from .draws import FOREIGN, Generators, arms_read
from .proof import NOT_REGRET, REGRET, UNBROKEN, UNPROVED, WITNESS, Proof, ProofVerdict
from .trust import is_finite, taken_on_trust

MAX_ROUNDS = 2**20  # over all the games of one proof
FEW_ROUNDS = 2**10  # past this, `exact` is the quicker way to a bad game
TOO_MANY = f"playing every game would pass the limit of {MAX_ROUNDS:,} rounds"
OFF_GRID = "a move off the grid may do worse"
SEEDED = "the learner uses the rng that it is given, and another seed may do worse"
HEARS_ARM = "the arm drawn reaches the learner, and another draw may do worse"
UNSTEADY = "two fresh learners played differently after the same moves"


def by_play(pairing: Pairing, progress: Callable[[float], None]) -> Proof:
    """It proves a claim only by playing every legal game. `progress` is told the share that is done."""
    game = pairing.game
    (claim,) = guarantees_of(fresh(pairing), game, pairing.claim or REGRET)
    if not (isinstance(claim, Lemma) or is_on_the_regret(claim)):
        raise InputError(NOT_REGRET)
    grid = pairing.adversary.grid(game)  # type: ignore[attr-defined]
    delays = range(game.delay + 1) if game.delay_by == "adversary" else [game.delay]
    count = (len(grid) * len(delays)) ** min(game.rounds, 64)

    def searched(proof: Proof) -> Proof:
        return attrs.evolve(proof, scope=f"The search was over the games in which {grid}. {proof.scope}")

    if not is_finite(game) and count * game.rounds > FEW_ROUNDS:
        return searched(_by_exact(pairing, OFF_GRID))
    if count * game.rounds > MAX_ROUNDS:
        try:
            return searched(_by_exact(pairing, TOO_MANY))
        except CannotPlay as refusal:
            raise CannotPlay(f"{TOO_MANY}, and {refusal}") from None
    if count * game.rounds > FEW_ROUNDS and pairing.claim:
        with contextlib.suppress(CannotPlay, PlayerError):  # the copies may be at fault, so play on
            if (proof := _by_exact(pairing, "the search stopped at a violation")).verdict == "violated":
                return searched(proof)
    moves = [(x, y, delay) for x, y in zip(grid.x, grid.y, strict=True) for delay in delays]
    every = (Script(*zip(*each, strict=True)) for each in itertools.product(moves, repeat=game.rounds))
    gap = _doubt(game, claim) if is_finite(game) else OFF_GRID
    proof = worst_of(pairing, every, gap, lambda k: progress(k / count))
    if proof.worst[1] == math.inf:
        return searched(proof)
    scope = f"The proof covers every legal game: a fresh learner played each of the {count:,}."
    return attrs.evolve(proof, scope=scope)


def _doubt(game: Game, claim: Guarantee) -> str | None:
    """Why playing every move would still prove nothing, whatever the learner."""
    if game.delay and game.delay_by == "random":
        return 'other delays may do worse, and delay_by="adversary" covers them all'
    if game.draws and (is_own(game.regret) or reads_the_play(claim)):
        return "a function of the transcript may read the arms drawn, and other draws may do worse"
    return taken_on_trust(game, claim)


def _by_exact(pairing: Pairing, gap: str) -> Proof:
    """`exact` works on copies of the learner, which may disturb the learner itself. So its games are played again."""
    labels, claims = (*pairing.labels[:2], "exact"), filter(None, (pairing.claim, REGRET))
    found = [_transcript(attrs.evolve(pairing, claim=claim, labels=labels).play(keep=True)) for claim in claims]
    return worst_of(pairing, [Script(moves.x, moves.y) for moves in found], gap, lambda _: None)


def worst_of(pairing: Pairing, scripts: Iterable[Script], gap: str | None, progress: Callable[[int], None]) -> Proof:
    """Unless there is a `gap`, the scripts are all the legal games."""
    claim, generators = pairing.claim, Generators()
    base = attrs.evolve(pairing, claim=claim or REGRET, labels=(*pairing.labels[:2], WITNESS))
    bottom, top, most = -math.inf, -math.inf, -math.inf
    witness = last = None
    held = _shared_at_the_start(pairing)
    for seed, script in enumerate(scripts):
        game = attrs.evolve(base, adversary=script)
        (result, chance), has_drawn = generators.watch(functools.partial(_play, game, seed))
        moves = _transcript(result)
        gap = gap or chance
        unclaimed = attrs.evolve(game, claim=REGRET)  # the audit of a claim may be what drew
        if not gap and has_drawn and generators.used_by(functools.partial(_play, unclaimed, seed)):
            gap = FOREIGN
        if not gap and last and _differ(last, moves):
            gap = UNSTEADY
        lower, upper = (_regret(moves) if claim else result.audits[0]).regret or (-math.inf, math.inf)
        bottom, top = max(bottom, lower), max(top, upper if upper >= lower else math.inf)
        most, last = max(most, _rank(result)[1]), moves
        witness = max(witness or result, result, key=_rank)
        progress(seed + 1)
    assert witness is not None
    gap = gap or other_chance_in(pairing.learner, _transcript(witness))
    if not gap and (places := changed(held, _shared_at_the_start(pairing))):
        gap = f"{places[0]} changes from one game to the next, so no learner was quite fresh"
    proof = Proof(
        game=witness.game,
        learner=witness.learner,
        rounds=witness.rounds,
        worst=(bottom, math.inf if gap else top),
        scope=UNPROVED.format(gap or "the best comparator's loss has no certified bound"),
        witness=witness if claim else _by_its_own_guarantees(base, witness),
    )
    return _judged(proof, claim, pairing.game, gap, most) if claim else proof


def _judged(proof: Proof, claim: Guarantee, game: Game, gap: str | None, most: float) -> Proof:
    assert proof.witness is not None
    audit = proof.witness.audits[0]
    verdict: ProofVerdict = "inconclusive"
    if audit.verdict == "violated":
        verdict = "violated"
    elif audit.verdict == "holds" and not gap:
        verdict = "proved"
    reason = UNBROKEN if audit.verdict == "holds" else audit.reason
    return attrs.evolve(
        proof,
        claim=claim.statement or claim.name,
        bound=known_bound(audit.guarantee, game) if audit.guarantee else None,
        excess=None if audit.excess is None else (audit.excess, most if verdict == "proved" else math.inf),
        verdict=verdict,
        reason=reason if verdict == "inconclusive" else None,
    )


def _play(pairing: Pairing, seed: int) -> tuple[Result, str | None]:
    """The game, and how the arena's chance entered it, if it did."""
    causes: list[str] = []

    def look(match: Match) -> None:
        if pairing.game.draws and arms:
            causes.append(HEARS_ARM)
        if frozen(match.learner.learner.rng) != frozen(stream(seed, Stream.LEARNER)):
            causes.append(SEEDED)

    with arms_read() as arms:
        result = pairing.play(seed, keep=True, curve_points=pairing.game.rounds, loop="interpreted", afterwards=look)
    return result, next(iter(causes), None)


def _shared_at_the_start(pairing: Pairing) -> State:
    """What the original can reach once a fresh learner has started, and so has reset whatever it resets."""
    fresh(pairing)
    return state_of(pairing.learner)


def fresh(pairing: Pairing) -> Started[Learner]:
    return enter(pairing.learner, f"the learner {pairing.labels[1]}", pairing.game, stream(0, Stream.LEARNER))


def _transcript(result: Result) -> Transcript:
    if result.transcript is None:
        raise PlayerError(str(result.error), result.traceback)
    return result.transcript


def _regret(moves: Transcript) -> Audit:
    auditor = Auditor(moves.game, [REGRET])
    auditor.add(moves)
    return auditor.finish(moves).audits[0]


def _rank(result: Result) -> tuple[int, float]:
    """A game that is undecided ranks above one that holds, so if the worst holds then all do."""
    audit = result.audits[0]
    excess = -math.inf if audit.excess is None or math.isnan(audit.excess) else audit.excess
    return WORST_LAST.index(audit.verdict), excess


def _differ(one: Transcript, other: Transcript) -> bool:
    """Whether the learners of two games parted before the adversaries did."""
    for t in range(len(one)):
        if not np.array_equal(one.x[t], other.x[t]):
            break
        if not np.array_equal(one.predictions[t], other.predictions[t]):
            return True
        if not np.array_equal(one.y[t], other.y[t]) or one.delays[t] != other.delays[t]:
            break
    return False


def _by_its_own_guarantees(pairing: Pairing, result: Result) -> Result:
    moves = _transcript(result)
    again, _ = _play(attrs.evolve(pairing, claim=None, adversary=Script(moves.x, moves.y, moves.delays)), result.seed)
    return again if again.transcript and not _differ(moves, again.transcript) else result
