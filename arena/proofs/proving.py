"""Chooses how to find a worst case, and does so at each horizon."""

import math
from collections.abc import Iterable
from typing import Any, Literal

import attrs

from ..auditor import unmet
from ..comparators.classes.any_convex import AnyConvex
from ..errors import CannotPlay, InputError
from ..forms import is_exactly
from ..losses.curved import AnyCurved
from ..rules import Game, Learner
from ..runs import Pairing
from ..runs.playing import GivenClaim, GivenLemma, Progress
from .by_play import by_play
from .every_horizon import GivenFunction, prove_always
from .proof import BY_CHANCE, Proof, needing_packages
from .trust import is_finite
from .values.by_values import by_values

ROUNDS = 10
MAX_SECONDS = 1200
NARROW = 0.01  # as a share of the regret
NO_VALUES = "Nor is there a value function: "


def prove(
    game: Game | str,
    learner: Learner | type[Learner] | str,
    *,
    claim: GivenClaim = None,
    rounds: int | Literal["all"] | None = None,
    potential: GivenFunction = None,
    invariant: GivenFunction = None,
    lemma: GivenLemma = None,
    levels: int | None = None,
    progress: Progress | None = None,
) -> Proof:
    """Finds the learner's worst regret, and proves or refutes the `claim`. `rounds` is 10 unless the game sets it.

    A proof covers every legal game: by playing them all, if the moves are `Points`, by a certificate, or by a
    value function. A grid with `levels` values for each entry of a move (by default the two ends) can only refute.

    With `rounds="all"` it covers every horizon, by a `potential(learner, u, t)` that you give or that it finds. It can
    prove a `lemma` instead. Either is proved of every state at which `invariant(learner, t)` is true.

    >>> proof = prove("convex(domain=any(radius=1), outcomes=ball)", "osd", claim="1.0001*sqrt(T)", rounds=4)
    >>> proof.verdict, round(proof.worst[0], 4), round(proof.worst[1], 4)
    ('proved', 2.0, 2.0)
    """
    if rounds == "all":
        if levels is not None:
            raise InputError("a grid of levels is for one horizon, and not for all")
        return prove_always(game, learner, claim, lemma, potential, invariant)
    if any(each is not None for each in (potential, invariant, lemma)):
        raise InputError("a potential, an invariant and a lemma are for every horizon: ask for all rounds")
    return prove_each(game, learner, [rounds], claim, levels, progress)[0]


def prove_each(
    game: Any,
    learner: Any,
    horizons: Iterable[int | None],
    claim: GivenClaim,
    levels: int | None,
    progress: Progress | None,
) -> list[Proof]:
    default = ROUNDS if isinstance(game, str) and "rounds" not in game else None
    exact = f"exact(levels={2 if levels is None else levels!r}, fallback=False)"
    pairings = [Pairing.of(game, learner, exact, default if rounds is None else rounds, claim) for rounds in horizons]
    report, rules = progress or (lambda done, total: None), pairings[0].game
    if (stated := pairings[0].claim) and stated.by_chance:
        raise InputError(BY_CHANCE)
    if stated and (failed := unmet(stated, rules)):
        raise InputError(f"the claim assumes that {' and that '.join(failed)}")
    return [proof.doubted(pairings[0].learner) for proof in _by_any_method(pairings, report, levels is not None)]


def _by_any_method(pairings: list[Pairing], report: Progress, is_grid: bool) -> list[Proof]:
    if is_grid:
        return _by_play_and_certificates(pairings, report, is_grid=True)
    rules = pairings[0].game
    if isinstance(rules.domain, AnyConvex) or is_exactly(rules.loss, AnyCurved) or _is_round(rules):
        return _by_certificates(pairings, report)
    try:
        proofs = _by_play_and_certificates(pairings, report, is_grid=False)
    except CannotPlay as too_large:
        try:
            return [_by_values(pairings, k, report) for k in reversed(range(len(pairings)))][::-1]
        except CannotPlay as refusal:
            raise CannotPlay(f"{too_large}\n{NO_VALUES}{refusal}") from None
    return [_tightened(proof, pairings, k, report) for k, proof in enumerate(proofs)]


def _by_play_and_certificates(pairings: list[Pairing], report: Progress, is_grid: bool) -> list[Proof]:
    try:
        played = _by_play(pairings, report)
    except CannotPlay as too_large:
        if is_grid or not pairings[0].game.linear:
            raise
        try:
            return _by_certificates(pairings, report)
        except InputError as refusal:
            raise CannotPlay(f"{too_large}\nNor is there a certificate: {refusal}") from None
    undecided = [k for k, proof in enumerate(played) if proof.verdict != "violated" and proof.worst[1] == math.inf]
    if not undecided:
        return played
    try:
        for k, proof in zip(undecided, _by_certificates([pairings[k] for k in undecided], report), strict=True):
            played[k] = _joined(played[k], proof)
    except InputError as refusal:
        for k in undecided:
            played[k] = attrs.evolve(played[k], scope=f"{played[k].scope}\nNor is there a certificate: {refusal}")
    return played


def _tightened(proof: Proof, pairings: list[Pairing], k: int, report: Progress) -> Proof:
    """It tries a value function, unless the claim is settled or the interval is narrow."""
    bottom, top = proof.worst
    if proof.verdict in ("proved", "violated") or top - bottom <= NARROW * abs(bottom) or is_finite(pairings[k].game):
        return proof
    try:
        valued = _by_values(pairings, k, report)
    except CannotPlay as refusal:
        return proof if top < math.inf else attrs.evolve(proof, scope=f"{proof.scope}\n{NO_VALUES}{refusal}")
    if valued.verdict in ("proved", "violated") or valued.worst[1] <= top:
        return _joined(proof, valued)
    return _joined(valued, proof)


@needing_packages()
def _by_values(pairings: list[Pairing], k: int, report: Progress) -> Proof:
    count = len(pairings)
    return by_values(pairings[k], min(1.0, 10 / count), lambda done: report(int(100 * (k + done) / count), 100))


def _is_round(game: Game) -> bool:
    """Whether the outcomes are vectors with no natural grid."""
    return game.linear and game.outcome_space.is_convex and not game.outcome_space.is_box


@needing_packages()
def _by_certificates(pairings: list[Pairing], report: Progress) -> list[Proof]:
    from .linear.by_certificate import ByCertificate  # SymPy and JAX are slow to import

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


def _by_play(pairings: list[Pairing], report: Progress) -> list[Proof]:
    proofs: list[Proof] = []
    for pairing in reversed(pairings):
        proofs.insert(0, by_play(pairing, lambda share: report(int(100 * (len(proofs) + share) / len(pairings)), 100)))
    return proofs


def _joined(played: Proof, certified: Proof) -> Proof:
    """The certificate's tops, and the worse of the two real games."""
    bottom = max(played.worst[0], certified.worst[0])
    if played.worst[0] > certified.worst[1]:  # a real game refutes the trace
        return played
    proof = attrs.evolve(certified, worst=(bottom, certified.worst[1]))
    mine, other = played.excess or played.worst, certified.excess or certified.worst
    if certified.verdict == "violated" or mine[0] <= other[0]:
        return proof
    return attrs.evolve(proof, witness=played.witness, excess=certified.excess and (mine[0], max(mine[0], other[1])))
