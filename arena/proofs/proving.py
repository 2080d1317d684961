"""Chooses how to find a worst case, and does so at each horizon."""

from collections.abc import Iterable
from typing import Any

import attrs

from ..auditor import known_bound, unmet
from ..comparators.classes.any_convex import AnyConvex
from ..engine import Script
from ..errors import CannotPlay, InputError, PlayerError
from ..rules import Game, Guarantee, Learner
from ..runs import Pairing, Result
from ..runs.playing import Claim, Progress
from .by_certificate import REGRET, ByCertificate
from .chance import depends_on_the_seed, self_contained
from .proof import Proof, ProofVerdict

ROUNDS = 10
MAX_SECONDS = 1200
ONE_SEED = "the learner draws at random when it starts, and another draw may do worse"
ASSUMES = "It assumes that the learner keeps all its state in its own attributes, and reads nothing else that changes."


def prove(
    game: Game | str,
    learner: Learner | type[Learner] | str,
    *,
    claim: Claim = None,
    rounds: int | None = None,
    levels: int | None = None,
    progress: Progress | None = None,
) -> Proof:
    """Finds the learner's worst regret, and proves or refutes the `claim`. `rounds` is 10 unless the game sets it.

    If the outcomes fill a box, or `levels` is given, it solves the game on a grid of moves with that many values for
    each entry (by default the two ends). Otherwise it traces the learner, and proves a bound for every dimension.

    >>> proof = prove("convex(domain=any(radius=1), outcomes=ball)", "osd", claim="1.0001*sqrt(T)", rounds=4)
    >>> proof.verdict, round(proof.worst[0], 4), round(proof.worst[1], 4)
    ('proved', 2.0, 2.0)
    """
    return prove_each(game, learner, [rounds], claim, levels, progress)[0]


def prove_each(
    game: Any, learner: Any, horizons: Iterable[int | None], claim: Claim, levels: int | None, progress: Progress | None
) -> list[Proof]:
    default = ROUNDS if isinstance(game, str) and "rounds" not in game else None
    exact = f"exact(levels={2 if levels is None else levels!r}, fallback=False)"
    pairings = [Pairing.of(game, learner, exact, default if rounds is None else rounds, claim) for rounds in horizons]
    report, rules = progress or (lambda done, total: None), pairings[0].game
    if (stated := pairings[0].claim) and stated.by_chance:
        raise InputError("prove checks bounds on every game, and not in expectation or with a probability")
    if stated and (failed := unmet(stated, rules)):
        raise InputError(f"the claim assumes that {' and that '.join(failed)}")
    if levels is None and (isinstance(rules.domain, AnyConvex) or _is_round(rules)):
        return _by_certificates(pairings, report)
    try:
        return _on_grids(pairings, report)
    except CannotPlay as too_large:
        if levels is not None or not rules.linear:
            raise
        try:
            return _by_certificates(pairings, report)
        except CannotPlay as refusal:
            raise CannotPlay(f"{too_large}\nNor is there a certificate: {refusal}") from None


def _is_round(game: Game) -> bool:
    """Whether the outcomes are vectors with no natural grid."""
    return game.linear and game.outcome_space.is_convex and not game.outcome_space.is_box


def _by_certificates(pairings: list[Pairing], report: Progress) -> list[Proof]:
    plans, total = [], 0.0
    for pairing in reversed(pairings):  # the longest comes first, so that a refusal is quick
        plans.append(ByCertificate(pairing))
        if (total := total + plans[-1].seconds) > MAX_SECONDS:
            raise CannotPlay(
                f"the proof would take {total / 60:,.0f} minutes or more, and the limit is {MAX_SECONDS // 60}: "
                "ask for fewer rounds. The time grows as T⁶, and T = 20 takes seconds"
            )
    proofs, done = [], 0.0
    for plan in reversed(plans):
        proofs.append(plan.run(lambda seconds: report(round(100 * (done + seconds) / total), 100)))  # noqa: B023
        done += plan.seconds
    return proofs


def _on_grids(pairings: list[Pairing], report: Progress) -> list[Proof]:
    proofs: list[Proof] = []
    for pairing in reversed(pairings):
        proofs.insert(0, _on_grid(pairing))
        report(100 * len(proofs) // len(pairings), 100)
    return proofs


def _on_grid(pairing: Pairing) -> Proof:
    """The adversary `exact` plays the game that breaks a claim by the most."""
    with self_contained(pairing) as check:
        witness = _played(pairing, pairing.claim) if pairing.claim else None  # first: it is the likelier to be refused
        worst = _played(pairing, REGRET)
        assert worst.audits[0].regret is not None and worst.transcript is not None
        chance = depends_on_the_seed(pairing, worst.transcript, check)
    proof = Proof(
        game=worst.game,
        learner=worst.learner,
        rounds=worst.rounds,
        worst=worst.audits[0].regret,
        scope=f"The result covers only the games in which {pairing.adversary.moves_in(pairing.game)}. "  # type: ignore[attr-defined]
        f"A move in between may do worse. It is worked out in floating point. {ASSUMES}"
        + f" It covers one seed: {ONE_SEED}."
        * chance,
        witness=worst,
    )
    if pairing.claim is None or witness is None:
        return attrs.evolve(proof, witness=_replayed(pairing, worst))
    audit, verdicts = witness.audits[0], {"holds": "proved", "violated": "violated"}
    if chance and audit.verdict == "holds":
        audit = attrs.evolve(audit, verdict="inconclusive", reason=ONE_SEED)
    verdict: ProofVerdict = verdicts.get(audit.verdict, "inconclusive")  # type: ignore[assignment]
    return attrs.evolve(
        proof,
        witness=witness,
        claim=pairing.claim.statement or pairing.claim.name,
        bound=known_bound(audit.guarantee, pairing.game) if audit.guarantee else None,
        excess=None if audit.excess is None else (audit.excess, audit.excess),
        verdict=verdict,
        reason=audit.reason if verdict == "inconclusive" else None,
    )


def _played(pairing: Pairing, claim: Guarantee | None) -> Result:
    pairing = attrs.evolve(pairing, claim=claim, labels=(*pairing.labels[:2], "exact"))
    result = pairing.play(keep=True, curve_points=pairing.game.rounds)
    if result.error:
        raise PlayerError(result.error, result.traceback)
    return result


def _replayed(pairing: Pairing, result: Result) -> Result:
    """The same moves, audited against the learner's own guarantees."""
    assert result.transcript is not None
    return _played(attrs.evolve(pairing, adversary=Script(result.transcript.x, result.transcript.y)), None)
