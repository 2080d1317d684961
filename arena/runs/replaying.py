"""Plays learners on data."""

import os
from collections.abc import Iterator, Sequence
from typing import Any, overload

import attrs
import numpy as np
from numpy.typing import ArrayLike

from ..auditor import FALSE_ALARM
from ..data import Dataset
from ..engine import Script
from ..errors import InputError
from ..games import FORMS
from ..kernels.choice import repeating
from ..rules import Game, Learner, Transcript
from ..rules.parameters import MAX_ROUNDS, whole
from ..specs import build, parse
from . import storage
from .baselines import baselines, each_expert
from .forecasting import Forecaster, Schedule
from .logged import Logged
from .playing import GivenClaim, GivenMeasures, Pairing, Progress, as_guarantee, as_measures, as_seed, label
from .prices import growth_factors
from .replays import Replay, Replays
from .sizing import OpenGame
from .tuning import rests_on_range, uses_horizon, uses_range

Learners = Sequence[Learner | type[Learner] | str] | Learner | str | None


@overload
def replay(game: Game | str, data: object, *, series: None = None, **options: object) -> Replay: ...
@overload
def replay(game: Game | str, data: object, *, series: Sequence[str] | str, **options: object) -> Replays: ...
def replay(  # type: ignore[misc]
    game: Game | str,
    data: Any,
    *,
    target: str | ArrayLike | None = None,
    learners: Learners = None,
    predictions: str | ArrayLike | None = None,
    columns: Sequence[str] | None = None,
    series: Sequence[str] | str | None = None,
    expert_column: str | None = None,
    forecast_column: str | None = None,
    block: int = 1,
    ignore_dates: bool = False,
    repeated_dates: bool = False,
    prices: bool = False,
    decimal: str | None = None,
    claim: GivenClaim = None,
    measures: GivenMeasures = (),
    seed: int | None = None,
    false_alarm: float = FALSE_ALARM,
    progress: Progress | None = None,
) -> Replay | Replays:
    """Plays and audits learners on a file, a data frame, a dict of columns, an array or a saved transcript.

    `target` is y, and `predictions` are another system's, to audit too; each is a column's name, or an array.
    The other numeric columns, or those in `columns`, are x (y in a game of points). The data sets d and T, and the
    range too unless the game states it. Rows are played in date order, and predicted `block` at a time. They may
    share a date only with `repeated_dates`. With `prices`, a portfolio is played on each row over the one before.

    The columns in `series` tell several series apart, and the result is then a dict of replays. In a table with a row
    for each expert, `expert_column` names the expert and `forecast_column` holds its forecast.

    >>> replayed = replay("experts", {"a": [1, 2, 3], "b": [3, 4, 5], "y": [2, 3, 4]}, learners="ewa")
    >>> [(baseline.name, baseline.rmse) for baseline in replayed.baselines[:2]]
    [('best expert', 1.0), ('uniform mix', 0.0)]
    """
    open_game, block = OpenGame(game), whole(block, "block", 1, MAX_ROUNDS)
    kind = open_game.kind
    if not kind.forecasting and (target is not None or predictions is not None):
        raise InputError(f"in {kind.name} the columns are the losses, so there is no target and no prediction column")
    if is_transcript := storage.is_transcript(data):
        if series or expert_column or forecast_column or block > 1 or prices:
            raise InputError(f"{data} is a transcript, which is played as it was: it has no series, blocks or prices")
        saved = _loaded(open_game, data)
        schedules = [_from_transcript(saved.transcript, os.fspath(data))]
        seed, learners = saved.labels["seed"] if seed is None else seed, learners or saved.learner
    else:
        from ..data.loading import load_series  # not at the top, since Polars is slow to import

        tables = load_series(
            data,
            target=target,
            experts=columns,
            predictions=predictions,
            needs_target=kind.forecasting,
            decimal=decimal,
            series=series,
            expert_column=expert_column,
            forecast_column=forecast_column,
            ignore_dates=ignore_dates,
            repeated_dates=repeated_dates,
        )
        tables = [growth_factors(open_game, table, prices) for table in tables]
        schedules = [Schedule.of(table, open_game.sized(table), block) for table in tables]
    chosen = list(learners) if isinstance(learners, list | tuple) else [learners] if learners else []
    if not chosen and predictions is None:
        chosen = ["ewa" if kind.advice else "chaining" if kind.forecasting else "eg"]
    built = [(label(each), build("learner", each)) for each in chosen]
    longest = max((schedule.game for schedule in schedules), key=lambda rules: rules.rounds)
    hindsight = [] if is_transcript else list(_hindsight_notes(open_game, longest, built, bool(series)))
    guarantee, share = as_guarantee(claim), false_alarm / (len(schedules) * (len(built) + (predictions is not None)))

    replays, seed, given = [], as_seed(seed or 0), as_measures(measures)
    all_rounds = sum(schedule.game.rounds for schedule in schedules)
    for schedule in schedules:
        table, rules, players, played = schedule.data, schedule.game, built.copy(), []
        if table.predictions is not None:
            players.append((f"column {table.predictions_name or 'of predictions'}", Logged(table.predictions)))
        for name, player in players:
            labels = label(game), name, f"replay({table.source})"
            pairing = Pairing(rules, player, schedule.script, labels, guarantee, given)
            with repeating(all_rounds / rules.rounds):
                played.append(schedule.play(pairing, seed, share, None if series else progress))
            if isinstance(player, Logged) and rests_on_range(pairing, played[-1].result, open_game.unstated):
                problem = f"the verdict on {name} would rest on the range, and {table.source} can't show what range"
                raise InputError(f"{problem} its system was built for. State it, as in {open_game.with_range}")
        notes = (*table.notes, *hindsight, *(_newcomer_notes(table, played) if rules.sleeping else ()))
        experts = each_expert(rules, table) if rules.advice else ()
        replays.append(Replay(rules, table, tuple(played), baselines(rules, table, experts), experts, notes))
        if series and progress:
            progress(len(replays), len(schedules))
    if len(named := Replays((each.series or "", each) for each in replays)) < len(replays):
        raise InputError("two series have the same name once their columns are joined by commas: rename one")
    return named if series else replays[0]


def _loaded(game: OpenGame, path: str | os.PathLike[str]) -> storage.Saved:
    """A built-in game's bare name stands for the file's own game. Otherwise the file gives its size and range."""
    if not (isinstance(game.given, str) and parse(game.given).name in FORMS):
        return storage.load(path, game.given)
    try:
        saved = storage.load(path)
    except InputError:  # its game may have parts that only the user may name
        return storage.load(path, None if parse(game.given).bare else game.given)
    moves = saved.transcript
    if type(moves.game) is not type(game.kind):
        raise InputError(f"{path} is a game of {moves.game.name}, not of {game.kind.name}")
    if parse(game.given).bare:
        return saved
    rules = build("game", game.given, rounds=len(moves), **{name: getattr(moves.game, name) for name in game.unstated})
    return attrs.evolve(saved, transcript=attrs.evolve(moves, game=rules, delays=np.minimum(moves.delays, rules.delay)))


def _from_transcript(moves: Transcript, source: str) -> Schedule:
    x, y = (moves.x, moves.y) if moves.game.forecasting else (moves.y, None)
    names, places = tuple(str(k + 1) for k in range(x.shape[1])), np.arange(len(moves))
    table = Dataset(
        source=source,
        names=names,
        x=x,
        y=y,
        scored=places >= 0,
        target_name="y",
        positions=places,
        unit="round",
        rows=places + 1,
    )
    return Schedule(table, moves.game, Script(moves.x, moves.y, moves.delays))


def _hindsight_notes(given: OpenGame, game: Game, built: list[tuple[str, Learner]], has_series: bool) -> Iterator[str]:
    if not given.has_range:
        span = "of each series" if has_series else f"[{game.low:.10g}, {game.high:.10g}]"
        note = f"The range {span} is taken from the data, which is hindsight: a learner playing live wouldn't know it."
        yield f"{note} To state it, write {given.with_range}."
    for name, learner in built:
        uses = {"length": uses_horizon(game, learner), "range": not given.has_range and uses_range(game, learner)}
        if used := [what for what in uses if uses[what]]:
            yield f"{name} is tuned by the data's {' and '.join(used)}, so more rows can change its earlier forecasts."


def _newcomer_notes(data: Dataset, played: list[Forecaster]) -> Iterator[str]:
    """A note for each expert that gets weight in a forecast before any round has tested it."""
    rows, awake = np.flatnonzero(~data.scored), np.isfinite(data.x)
    tested = np.logical_or.accumulate(awake & data.scored[:, None])[rows]
    untested = awake[rows] & ~tested & tested.any(axis=1, keepdims=True)
    for each in (each for each in played if each.forecasts):
        for k in np.flatnonzero(untested.any(axis=0)):
            first = int(untested[:, k].argmax())
            weights = each.forecast_weights[first]
            weight = weights[k] if weights is not None and len(weights) == len(data.names) else None
            if weight != 0:
                series = f" of {', '.join(data.series.values())}" if data.series else ""
                rests = "may rest on" if weight is None else f"rests, with a weight of {weight:.3f}, on"
                yield (
                    f"The forecast of {each.result.learner} for {data.label(rows[first])}{series} {rests} "
                    f"{data.names[k]!r}, which has never been awake in a scored round."
                )
