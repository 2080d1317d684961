"""Reads a stored tournament: its games one by one, and a summary of each pair."""

import array
import collections
import itertools
import json
import math
import sqlite3
from collections.abc import Container, Iterator
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from ..auditor import Sample, judge_expectation, worst
from ..kernels import Array
from .games import COLUMNS, Row
from .plan import CURVE_SEEDS
from .store import reading

CHUNK = 1000  # rows read at once


@attrs.frozen
class Nearest:
    """The game that came nearest to a bound."""

    tightness: float
    seed: int
    round: int | None = None  # None for the game's own tightness, that of its first guarantee


@attrs.define
class BoundSummary:
    """One guarantee in a pair's games."""

    verdicts: collections.Counter[str] = attrs.Factory(collections.Counter)
    nearest: Nearest | None = None
    vacuous: bool = True  # in every game

    def add(self, row: Row, audit: dict[str, Any], is_first: bool) -> None:
        self.verdicts[audit["verdict"]] += 1
        self.vacuous &= audit["vacuous"]
        tightness, round = audit.get("tightness"), audit["round"]
        if is_first and row.tightness is not None:
            tightness, round = row.tightness, None
        elif "tightness" not in audit and audit["regret"] and audit["regret"][0] is not None and audit["bound"]:
            tightness = audit["regret"][0] / audit["bound"]  # the first release didn't store it
        if tightness is not None and (self.nearest is None or tightness > self.nearest.tightness):
            self.nearest = Nearest(tightness, row.seed, round)


@attrs.define
class PairSummary:
    """A learner and an adversary in one game with one horizon, over all the seeds."""

    id: int
    game: str
    learner: str
    adversary: str
    rounds: int
    claim: str | None
    command: str | None
    skipped: str | None

    verdicts: collections.Counter[str | None] = attrs.Factory(collections.Counter)  # None counts failures
    seeds: "array.array[int]" = attrs.Factory(lambda: array.array("q"))  # of the games that have a regret
    regrets: "array.array[float]" = attrs.Factory(lambda: array.array("d"))
    worst_tightness: float | None = None
    mean_tightness: float | None = None
    bounds: dict[str, BoundSummary] = attrs.Factory(dict)  # by name, those that applied
    own_regret: bool = False  # its first guarantee is about another regret than the game's: another class, say
    pooled: dict[int, dict[str, Any]] = attrs.Factory(dict)  # the audit over all seeds of each bound in expectation
    violation: tuple[int | None, dict[str, Any]] | None = None  # the worst: its seed, unless pooled, and its audit
    failure: Row | None = None  # the first
    blamed: set[str | None] = attrs.Factory(set)  # the roles that failed

    @property
    def names(self) -> dict[str, Any]:
        return {"game": self.game, "learner": self.learner, "adversary": self.adversary, "rounds": self.rounds}

    @property
    def games(self) -> int:
        return self.verdicts.total()

    @property
    def worst_regret(self) -> float | None:
        return max(self.regrets, default=None)

    @property
    def mean_regret(self) -> float | None:
        return sum(regret / len(self.regrets) for regret in self.regrets) if self.regrets else None

    def replay_command(self, seed: int | None) -> str | None:
        return None if self.command is None or seed is None else f"{self.command} --seed {seed}"


class Stored:
    """The pairs and seeds are those that were current on opening, whatever is played in the folder afterwards."""

    def __init__(self, path: Path) -> None:
        self.path = path.absolute()
        with reading(path) as db:
            db.execute("BEGIN")
            self.name, self.false_alarm = db.execute("SELECT name, false_alarm FROM tournament").fetchone()
            self.seed_count, first, last = db.execute("SELECT COUNT(*), MIN(seed), MAX(seed) FROM seeds").fetchone()
            self._seeds: Container[int] = range(first, last + 1)
            if last + 1 - first != self.seed_count:
                self._seeds = {seed for (seed,) in db.execute("SELECT seed FROM seeds")}
            columns = "id, game, learner, adversary, rounds, claim, command, skipped"
            query = f"SELECT {columns} FROM pairs WHERE position IS NOT NULL ORDER BY position"
            pairs = [PairSummary(*row) for row in db.execute(query)]
            self.pairs = [pair for pair in pairs if pair.skipped is None]
            self.skipped = [pair for pair in pairs if pair.skipped is not None]
            db.rollback()
            self._pool_expectations(db)
            for pair in self.pairs:
                self._summarise(db, pair)

    def records(self) -> Iterator[dict[str, Any]]:
        """What `--json` prints, in the scenario's order."""
        with reading(self.path) as db:
            for pair in self.pairs:
                for row in self._rows(db, pair):
                    audits = _audits(pair, row)
                    figures = {"seed": row.seed, "loss": row.loss, "regret": row.regret, "tightness": row.tightness}
                    verdict = {"verdict": _verdict(row, audits), "error": row.error, "audits": audits}
                    yield pair.names | figures | verdict

    def curves(self, pair: PairSummary) -> Array:
        """For each of the first seeds: some rounds, and the regret and the bound of the first guarantee at each."""
        with reading(self.path) as db:
            rows = itertools.islice(self._rows(db, pair, "AND curve IS NOT NULL"), CURVE_SEEDS)
            return np.array([json.loads(row.curve or "") for row in rows], float)

    def _rows(self, db: sqlite3.Connection, pair: PairSummary, condition: str = "") -> Iterator[Row]:
        query = f"SELECT {COLUMNS} FROM games WHERE pair = ? AND seed > ? {condition} ORDER BY seed LIMIT {CHUNK}"
        last = -1
        while rows := db.execute(query, [pair.id, last]).fetchall():
            yield from (Row(*row) for row in rows if row[0] in self._seeds)
            last = rows[-1][0]

    def _pool_expectations(self, db: sqlite3.Connection) -> None:
        """These tests share half the false-alarm rate. They are made afresh, so they follow the scenario's growth."""
        tests = []
        for pair in self.pairs:
            if row := next(self._rows(db, pair, "AND samples IS NOT NULL"), None):
                tests += [(pair, place, json.loads(row.audits)[int(place)]) for place in json.loads(row.samples or "")]
        for pair, place, audit in tests:
            samples = (Sample(**each) for each in self._samples(db, pair, place) if each)
            pooled = judge_expectation(audit["name"], samples, self.false_alarm / (2 * len(tests)))
            gave_one = [bool(each) for each in self._samples(db, pair, place)]
            if not all(gave_one) and not pooled.vacuous:  # the games that are left may be the lucky ones
                reason = f"only {sum(gave_one):,} of the {len(gave_one):,} games count, so their mean may be biased"
                pooled = attrs.evolve(pooled, verdict="inconclusive", reason=reason)
            pair.pooled[int(place)] = pooled.to_json()

    def _samples(self, db: sqlite3.Connection, pair: PairSummary, place: str) -> Iterator[dict[str, Any] | None]:
        return (json.loads(row.samples or "{}").get(place) for row in self._rows(db, pair))

    def _summarise(self, db: sqlite3.Connection, pair: PairSummary) -> None:
        tightness, excess = array.array("d"), -math.inf
        for row in self._rows(db, pair):
            audits = _audits(pair, row)
            pair.verdicts[_verdict(row, audits)] += 1
            if row.error is not None:
                pair.failure = pair.failure or row
                pair.blamed.add(row.blamed)
            if row.regret is not None:
                pair.seeds.append(row.seed)
                pair.regrets.append(row.regret)
            if row.tightness is not None:
                tightness.append(row.tightness)
            if row.curve and row.regret is not None and (last := json.loads(row.curve)[1][-1]) is not None:
                pair.own_regret |= not math.isclose(last, row.regret, rel_tol=1e-5, abs_tol=1e-9)
            for place, audit in enumerate(each for each in audits if each["verdict"] != "not_applicable"):
                pair.bounds.setdefault(audit["name"], BoundSummary()).add(row, audit, place == 0)
                if audit["verdict"] == "violated" and (pair.violation is None or _excess(audit) > excess):
                    pair.violation = (None if audit in pair.pooled.values() else row.seed), audit
                    excess = _excess(audit)
        if tightness:
            pair.worst_tightness, pair.mean_tightness = max(tightness), sum(tightness) / len(tightness)


def _excess(audit: dict[str, Any]) -> float:
    regret, bound = audit["regret"][0], audit["bound"]
    return math.inf if regret is None or bound is None else float(regret - bound)


def _audits(pair: PairSummary, row: Row) -> list[dict[str, Any]]:
    """One game can't decide a bound in expectation, so the test over all the pair's seeds takes that audit's place."""
    audits: list[dict[str, Any]] = json.loads(row.audits)
    return [
        dict(pair.pooled[place]) if place in pair.pooled and audit["verdict"] != "not_applicable" else audit
        for place, audit in enumerate(audits)
    ]


def _verdict(row: Row, audits: list[dict[str, Any]]) -> str | None:
    return worst(audit["verdict"] for audit in audits) if row.samples else row.verdict
