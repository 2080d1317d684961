"""A replay of data."""

import copy
import operator
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import attrs
import numpy as np

from ..auditor import Audit, worst
from ..runs import Replay, Replays
from .games import answer, audit_row, game_charts, header_of, remarks
from .names import short_names
from .terminal import Cell, ViewPart, counted, table, text, verdict_text

MOST_LISTED = 30  # experts or series, in a table or a sentence
_mean_loss = operator.attrgetter("mean_loss")


def _listed(names: Sequence[str], separator: str = ", ") -> str:
    if len(names) > MOST_LISTED:
        names = [*names[:MOST_LISTED], f"and {len(names) - MOST_LISTED:,} more"]
    return separator.join(names)


def _weights(weights: dict[str, float] | None) -> str:
    weights = weights or {}
    shown = weights if len(weights) <= 8 else {name: w for name, w in weights.items() if abs(w) >= 0.0005}
    return _listed([f"{name} {weight:.3f}" for name, weight in shown.items()])


def _briefly(replay: Replay) -> Replay:
    """With its learners under their short names."""
    names = short_names(result.learner for result in replay.results)
    forecasters = tuple(map(copy.copy, replay.forecasters))
    for each in forecasters:
        each.result = attrs.evolve(each.result, learner=names[each.result.learner])
    notes = replay.notes
    for label, name in names.items():
        notes = tuple(note.replace(label, name) for note in notes)
    return attrs.evolve(replay, forecasters=forecasters, notes=notes)


def _heading(title: str, replays: Sequence[Replay]) -> ViewPart:
    replay, names = replays[0], list(dict.fromkeys(name for each in replays for name in each.data.names))
    game = replay.game
    role = "Experts" if game.advice else "x" if game.has_features else "Losses"
    columns = f"{role}: {_listed(names)}."
    if replay.data.y is not None:
        columns += f" Target: {replay.data.target_name or 'y'}."
    notes = dict.fromkeys(note for each in replays for note in each.notes)
    lines = ["", f"{Path(replay.data.source).name}: {title} of {game.name}", columns, *notes]
    return answer([result for each in replays for result in each.results], "on these data") + text(_listed(lines, "\n"))


def _by_column(audit: Audit, replay: Replay) -> Audit:
    """The audit, with an expert called by the name of its column."""

    def named(words: str | None) -> str | None:
        names = dict(enumerate(replay.data.names, 1))
        return words and re.sub(r"\bexpert (\d+)\b", lambda match: names.get(int(match[1]), match[0]), words)

    return attrs.evolve(audit, comparator=named(audit.comparator), reason=named(audit.reason))


def replay_view(replay: Replay) -> Iterator[ViewPart]:
    replay = _briefly(replay)
    yield _heading(counted(replay.game.rounds, "round"), [replay])
    yield _comparison(replay)
    if replay.experts and len(replay.experts) <= MOST_LISTED:
        scored = [each for each in replay.forecasters if each.regrets]
        header = ["expert", "rounds awake", "RMSE", "loss", *(f"regret of {each.result.learner}" for each in scored)]
        rows: list[list[Cell]] = [
            [expert.name, expert.rounds, expert.rmse, expert.loss, *((f.regrets or {})[expert.name] for f in scored)]
            for expert in sorted(replay.experts, key=_mean_loss)
        ]
        yield table(header, rows, "Experts")
    audits = [(result.learner, _by_column(audit, replay)) for result in replay.results for audit in result.audits]
    for columns in dict.fromkeys(header_of(audit) for _, audit in audits if audit.guarantee):
        own = ((name, audit) for name, audit in audits if audit.guarantee and header_of(audit) == columns)
        yield table(("learner", *columns), ([name, *audit_row(audit)] for name, audit in own), "Bounds")
    if measures := list(dict.fromkeys(name for result in replay.results for name in result.measures)):
        yield table(["learner", *measures], ([r.learner, *map(r.measures.get, measures)] for r in replay.results))
    lines = [line for learner, audit in audits for line in remarks([audit], f"{learner}, ")]
    if lines := lines + [result.error for result in replay.results if result.error]:
        yield "\n".join(lines)
    yield from _forecasts([replay])
    yield _charts(replay)


def _charts(replay: Replay) -> Iterator[ViewPart]:
    for result in (each for each in replay.results if not each.error):
        yield text(f"{result.learner} by round", "bold")
        yield game_charts(result, replay.data.names)


def _comparison(replay: Replay) -> ViewPart:
    names, rounds = replay.data.names, replay.game.rounds
    seen = np.asarray(np.isfinite(replay.data.values).any(axis=0))
    rows: list[list[Cell]] = []
    for each in replay.forecasters:
        result, weights = each.result, {}
        if not replay.game.has_features and each.weights is not None and len(each.weights) == len(names):
            weights = {name: weight for name, weight, shown in zip(names, each.weights, seen, strict=True) if shown}
        rows.append(
            [result.learner, each.rmse, result.loss, result.regret, verdict_text(result.verdict), _weights(weights)]
        )
    for baseline in sorted(replay.baselines, key=_mean_loss):
        name = f"{baseline.name} ({baseline.rounds:,} of the rounds)" if baseline.rounds < rounds else baseline.name
        rows.append([name, baseline.rmse, baseline.loss, "", "", _weights(baseline.weights)])
    return table(["forecast", "RMSE", "loss", "regret", "verdict", "final weights"], rows)


def _forecasts(replays: Sequence[Replay]) -> Iterator[ViewPart]:
    first = replays[0]
    ahead = [k for k in range(len(first.forecasters)) if any(each.forecasters[k].forecasts for each in replays)]
    rows: list[list[Cell]] = [
        [
            *each.data.series.values(),
            place,
            *(next(iter(each.forecasters[k].forecasts[i : i + 1]), None) for k in ahead),
        ]
        for each in replays
        for i, place in enumerate(each.forecast_rows)
    ]
    if ahead:
        header = [*first.data.series, first.data.label_name or "row", *(first.results[k].learner for k in ahead)]
        yield table(header, rows, "Forecasts, not scored")


def series_view(replays: Replays) -> Iterator[ViewPart]:
    """The totals over all the series, and then those whose verdict is worst."""
    every = list(map(_briefly, replays.values()))
    rounds = sum(each.game.rounds for each in every)
    yield _heading(f"{len(every):,} series, {counted(rounds, 'round')}", every)
    totals: list[list[Cell]] = []
    for results in zip(*(each.results for each in every), strict=True):
        failed = any(result.error for result in results)
        loss = None if failed else sum(result.loss or 0.0 for result in results)
        verdict = None if failed else worst(result.verdict for result in results if result.verdict)
        totals.append([results[0].learner, rounds, loss, verdict_text(verdict)])
    for name in dict.fromkeys(baseline.name for each in every for baseline in each.baselines):
        found = [baseline for each in every for baseline in each.baselines if baseline.name == name]
        totals.append([name, sum(each.rounds for each in found), sum(each.loss for each in found), ""])
    yield table(["forecast", "rounds", "loss", "verdict"], totals, "All the series")

    shown = sorted(every, key=lambda each: all(r.verdict in ("holds", "not_applicable") for r in each.results))
    rows: list[list[Cell]] = [
        [
            *(each.series, f.result.learner, f.result.rounds, f.rmse, f.result.loss, f.result.regret),
            verdict_text(f.result.verdict),
            min(each.experts, key=_mean_loss).name if each.experts else "",
        ]
        for each in shown[:MOST_LISTED]
        for f in each.forecasters
    ]
    yield table(["series", "learner", "rounds", "RMSE", "loss", "regret", "verdict", "best expert"], rows)
    if errors := [f"{each.series}: {result.error}" for each in shown for result in each.results if result.error]:
        yield _listed(errors, "\n")
    yield from _forecasts(shown[:MOST_LISTED])
    if len(every) > MOST_LISTED:
        yield f"These are {MOST_LISTED} of the {len(every):,} series. --json and --save have them all."
