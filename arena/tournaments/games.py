"""Plays a pair's games in a worker process, and puts each in the form in which it is stored."""

import json
import time
import traceback
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import attrs

from ..auditor import Curve
from ..auditor.verdicts import finite
from ..engine import Streams
from ..errors import CannotPlay, FormulaError, InputError
from ..kernels import Array
from ..kernels.choice import repeating
from ..runs import Pairing, Result
from ..runs.chance import foreign_chance

BATCH_SECONDS = 0.5
STREAMS_AT_ONCE = 16
CURVE_POINTS = 50
VARIES = "varies"  # a field that is stored with a sample


class Row(NamedTuple):
    """One game. Its audits, samples, measures and curves are JSON."""

    seed: int
    loss: float | None = None
    regret: float | None = None
    tightness: float | None = None
    verdict: str | None = None
    error: str | None = None
    traceback: str | None = None
    timeout: float | None = None  # if it failed, a run that allows more seconds than this plays it again
    audits: str = "[]"
    samples: str | None = None
    curve: str | None = None
    blamed: str | None = None  # the role that failed, if that is known
    measures: str | None = None
    curves: str | None = None  # of the measures


COLUMNS = ", ".join(Row._fields)

_foreign: dict[str, str | None] = {}  # for each pair that this process has played with a bound by chance


def play(*arguments: Any) -> Iterator[tuple[Any, ...] | str]:
    """Takes a pair's entries, built, then the pair and some seeds. Yields a row for as many seeds as fit in a moment,
    or else the reason why the pair can't play."""
    game, learner, adversary, *others, pair, seeds = arguments
    claim = others.pop() if pair.learner.claim else None
    measures = {entry.label: function for entry, function in zip(pair.measures, others, strict=True)}
    pairing = Pairing(game, learner, adversary, pair.labels, claim, measures)
    enough = time.monotonic() + BATCH_SECONDS
    for seed, streams in _with_streams(seeds):
        try:
            points = CURVE_POINTS if seed <= pair.last_curve_seed else 0
            with repeating(pair.games):
                result = pairing.play(seed, curve_points=points, false_alarm=pair.false_alarm, streams=streams)
            if pair.key not in _foreign and any(audit.sample for audit in result.audits):
                _foreign[pair.key] = foreign_chance(pairing.learner, pairing.play(seed, keep=True, certify=False))
            row = _row(result, _foreign.get(pair.key), result.adversary != pair.adversary.label)
        except CannotPlay as refusal:
            yield str(refusal)
            return
        except InputError as error:
            if isinstance(error, FormulaError) and claim and not pair.learner.globbed:  # the scenario's mistake
                raise InputError(f"the claim: for {pair.learner.who}, {error}") from None
            row = Row(seed, error=str(error))
        except BaseException as error:  # a worker never gets a Ctrl-C, so even a KeyboardInterrupt is a plugin's
            cause = traceback.format_exception_only(error)[-1].strip()
            row = Row(seed, error=f"the game failed unexpectedly: {cause}", traceback=traceback.format_exc())
        yield tuple(row)  # which is pickled several times faster
        if time.monotonic() > enough:
            return


def _with_streams(seeds: Sequence[int]) -> Iterator[tuple[int, Streams]]:
    """Several games' are made together in half the time, since a game pushes that code out of the processor's cache."""
    for first in range(0, len(seeds), STREAMS_AT_ONCE):
        yield from [(seed, Streams.of(seed)) for seed in seeds[first : first + STREAMS_AT_ONCE]]


def _row(result: Result, foreign: str | None, varies: bool) -> Row:
    """The adversary `varies` if each seed draws another instance of its family."""
    if result.error:
        blamed = result.blamed and result.blamed.value
        return Row(result.seed, error=result.error, traceback=result.traceback, blamed=blamed)
    samples = {
        place: attrs.evolve(audit.sample, foreign=foreign).to_json() | {VARIES: varies}
        for place, audit in enumerate(result.audits)
        if audit.sample
    }
    measures = {name: finite(value) for name, value in result.measures.items()}
    curves = {name: _as_lists(curve) for name, curve in result.curves.items()}
    return Row(
        result.seed,
        finite(result.loss),
        finite(result.regret),
        finite(result.tightness),
        result.verdict,
        audits=json.dumps([audit.to_json() for audit in result.audits]),
        samples=json.dumps(samples) if samples else None,
        curve=json.dumps(_as_lists(result.curve)) if result.curve else None,
        measures=json.dumps(measures) if measures else None,
        curves=json.dumps(curves) if curves else None,
    )


def _as_lists(curve: Curve) -> list[object]:
    return [curve.rounds.astype(int).tolist(), _rounded(curve.regret), _rounded(curve.bound)]


def _rounded(values: Array) -> list[float | None]:
    return [finite(float(f"{value:.7g}")) for value in values.tolist()]
