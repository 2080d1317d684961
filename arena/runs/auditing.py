"""Audits a saved game."""

import contextlib
import os
import re

import attrs
import numpy as np

from ..auditor import FALSE_ALARM, Auditor
from ..engine import Match, Script, Stream, enter, guarantees_of, stream
from ..engine.accounts import played_through
from ..engine.rehearsal import repeats
from ..errors import InputError, PlayerError
from ..kernels.choice import ahead, python_seconds
from ..rules import Game, Guarantee, Learner, Lemma, Transcript
from ..rules.measure import offered_by
from ..specs import build, describe
from . import storage
from .families import Within, against
from .logged import Logged
from .playing import (
    CURVE_POINTS,
    GivenClaim,
    GivenFamily,
    GivenLemma,
    GivenMeasures,
    as_guarantee,
    as_measures,
    label,
    with_their_code,
)
from .result import Result

REPEATS = "the learner makes these predictions when it plays these moves again"
ANOTHER_GAME = "This verdict is for the game that you named. The moves were played under other rules, as {}."


def audit(
    file: str | os.PathLike[str],
    *,
    claim: GivenClaim = None,
    lemma: GivenLemma = None,
    measures: GivenMeasures = (),
    within: GivenFamily = None,
    in_expectation: bool = False,
    with_probability: float | None = None,
    learner: Learner | type[Learner] | str | None = None,
    game: Game | str | None = None,
    false_alarm: float = FALSE_ALARM,
) -> Result:
    """Audits a saved transcript against what it was played under, or against `claim` or `learner`'s guarantees.

    Every move is checked again, and every loss worked out again. A file never runs code: if its game or its
    guarantees need a plugin, name that as `game`, `learner`, `claim`, `lemma`, `measures` or `within`.
    """
    if not isinstance(file, str | os.PathLike):
        raise InputError(f"audit takes the path of a transcript that `save` wrote, not a {type(file).__name__}")
    saved = storage.load(file, game)
    rules = saved.transcript.game
    try:
        transcript, block = _rescored(saved.transcript)
    except PlayerError as error:
        raise InputError(f"{file} breaks the rules of its game: {error}") from None
    result = Result(**saved.labels, rounds=rules.rounds)
    if game is not None and not _is_as_played(transcript, saved):
        result = attrs.evolve(result, game=label(game), remark=ANOTHER_GAME.format(result.game))
    remark = result.remark
    player = saved.learner if learner is None else build("learner", learner)
    stated = as_guarantee(claim, None, in_expectation, with_probability, lemma, within=within)
    try:
        guarantees = _guarantees(saved, transcript, stated, player, learner)
        for family in filter(None, (within, *(each.within for each in guarantees))):
            transcript = attrs.evolve(transcript, adversary=Within.of(family).revived(transcript.adversary))
        owners = rules, transcript.adversary
        given = with_their_code(as_measures(measures), *owners)
        is_whole = saved.whole or guarantees is not saved.guarantees
        guarantees = [each.finding({**offered_by(*owners), **given}) for each in guarantees]
        guarantees = [against(each, transcript.adversary, transcript.adversary, rules) for each in guarantees]
        is_whole &= all(all(each.measures.values()) for each in guarantees)
        auditor = Auditor(rules, guarantees, false_alarm, CURVE_POINTS, measures=given)
        with ahead(python_seconds(rules.rounds, rules.dimension)):
            for first in range(0, rules.rounds, block):
                auditor.add(transcript[first : first + block])
            result = result.audited(auditor.finish(transcript), transcript, player)
        return attrs.evolve(result, whole=is_whole, remark=remark)
    except PlayerError as error:
        return result.failed(error)


def _guarantees(
    saved: storage.Saved, moves: Transcript, claim: Guarantee | None, player: Learner | None, named: object
) -> list[Guarantee]:
    """The user's claim, or a learner's theorems, or what was saved. A saved claim gives way to a `named` learner."""
    game, who = moves.game, f"the learner {label(named or saved.labels['learner'])}"
    if claim and player is None:
        return [attrs.evolve(claim, parameters=saved.parameters | claim.parameters).of(None, game)]
    if player is None or (not claim and not named and any(each.claimed for each in saved.guarantees)):
        return saved.guarantees
    started = enter(player, who, game, stream(saved.labels["seed"], Stream.LEARNER))
    theorems = guarantees_of(started, game, claim)
    if claim and (not named or isinstance(claim, Lemma) or not _reads_other_numbers(theorems[0], claim, saved)):
        return theorems  # a lemma sees for itself whether the learner repeats the game
    if (
        claim or saved.learner is None or describe(player) != describe(saved.learner)
    ):  # they are only about what it plays
        with contextlib.suppress(PlayerError):
            if repeats(started, moves):
                return theorems
        return [attrs.evolve(each, hypotheses={**each.hypotheses, REPEATS: False}) for each in theorems]
    # Version 1 didn't mark a claim that had a name of its own.
    names = [each.name for each in theorems]
    is_claim = saved.version == len(saved.guarantees) == 1 and saved.guarantees[0].name not in names
    return saved.guarantees if is_claim and not named else played_through(started, theorems, moves)


def _is_as_played(rescored: Transcript, saved: storage.Saved) -> bool:
    """The same spec may name a file that has since been edited."""
    return describe(rescored.game) == saved.spec and np.allclose(rescored.losses, saved.transcript.losses, atol=0)


def _reads_other_numbers(stated: Guarantee, claim: Guarantee, saved: storage.Saved) -> bool:
    """Whether the claim takes a number from the learner that the one which played isn't known to have had."""
    names = stated.parameters.keys() - claim.parameters.keys()
    if isinstance(claim.bound, str):
        names &= set(re.findall(r"\w+", claim.bound))
    return not all(np.array_equal(stated.parameters[name], saved.parameters.get(name, ())) for name in names)


def _rescored(transcript: Transcript) -> tuple[Transcript, int]:
    """The transcript with the referee's losses, and the size of the blocks that its game is played in."""
    game, rng = attrs.evolve(transcript.game, delay=0), stream(0, Stream.ARENA)
    learner = enter(Logged(transcript.predictions), "the learner", game, rng)
    adversary = enter(Script(transcript.x, transcript.y), "the adversary", game, rng)
    with ahead(python_seconds(game.rounds, game.dimension)):
        match = Match(game, learner, adversary, 0, keep=True)
    for _ in match.blocks():
        pass
    return attrs.evolve(transcript, losses=match.transcript.losses), match.block
