"""Plays a sequence against a learner that runs as Python, from near where it first differs from another."""

import contextlib
from collections.abc import Callable
from typing import NamedTuple

import attrs

from ..auditor import Auditor
from ..engine import Stream, enter, guarantees_of, stream
from ..engine.accounts import may_read
from ..engine.players import Started
from ..engine.rehearsal import Checkpoint, Rehearsal, Reply
from ..errors import PlayerError, Role
from ..kernels import Array
from ..rules import Guarantee, Learner
from ..runs import Pairing, Result
from .moves import Columns

STATIONS = 8
LEAST_GAP = 32  # rounds between stations; a copy of a learner costs about as much as ten


class Station(NamedTuple):
    """Where a game can be taken up again, and what it is audited against."""

    rounds: int
    checkpoint: Checkpoint
    guarantees: list[Guarantee]


def rehearse(
    pairing: Pairing,
    columns: Columns,
    moves: Array,
    seed: int,
    stations: list[Station],
    same: int,
    watch: Callable[[], None],
) -> tuple[Result, bool]:
    """The game, and whether a fresh learner played it all.

    The `stations` are of a game whose first `same` rounds are these, and they gain more.
    """
    game, gap = columns.game, max(len(moves) // STATIONS, LEAST_GAP)
    start = next((each for each in reversed(stations) if each.rounds <= same), None)
    result, rehearsal = Result(*pairing.labels, len(moves), seed), None
    try:
        learner: Checkpoint | Started[Learner]
        if start:
            learner, guarantees = start.checkpoint, start.guarantees
        else:
            learner = enter(pairing.learner, f"the learner {result.learner}", game, stream(seed, Stream.LEARNER))
            guarantees = guarantees_of(learner, game, pairing.claim)
        auditor, reply = Auditor(game, guarantees, certify=False), _replies(columns, moves)
        rehearsal = Rehearsal(learner, game, columns.script(moves), seed, reply, keep_weights=auditor.runs_functions)
        # A checkpoint's player is a copy, which isn't the one that such a guarantee would read.
        last = 0 if any(may_read(pairing.learner, each) for each in guarantees) else min(same, len(moves) - 1)
        while rehearsal.t <= (next_stop := (len(stations) + 1) * gap) <= last:
            rehearsal.advance(next_stop + 1 - rehearsal.t, watch)
            with contextlib.suppress(Exception):  # some learners can't be copied
                stations.append(Station(next_stop, rehearsal.checkpoint(), guarantees))
        rehearsal.advance(len(moves) + 1 - rehearsal.t, watch)
        transcript = rehearsal.scored()
        rehearsal.review(thoroughly=False)
        auditor.add(transcript)
        result = result.audited(auditor.finish(transcript), transcript, pairing.learner)
        if result.verdict == "violated":
            rehearsal.review(thoroughly=True)
    except PlayerError as error:
        result = _failed(Result(*pairing.labels, len(moves), seed), rehearsal, error)
    return result, start is None and result.blamed is not Role.ADVERSARY


def _failed(result: Result, rehearsal: Rehearsal | None, error: PlayerError) -> Result:
    """An illegal move may have come before the error, unnoticed."""
    if rehearsal is None:
        return result.failed(error)
    try:
        rehearsal.review(thoroughly=True)
    except PlayerError as earlier:
        error = earlier
    return attrs.evolve(result.failed(error), unfinished=rehearsal.unfinished())


def _replies(columns: Columns, moves: Array) -> Reply | None:
    if not columns.adapts(moves):
        return None
    reply, adapts = columns.replies(moves).against, moves[:, columns.reply.columns.start].tolist()
    return lambda t, prediction: reply(t, prediction) if adapts[t] else None
