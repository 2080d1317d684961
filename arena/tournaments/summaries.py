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

from ..auditor import Pooled, Sample, judge_expectation, worst
from ..kernels import Array
from .games import COLUMNS, VARIES, Row
from .plan import CURVE_SEEDS
from .store import reading

CHUNK = 1000  # rows read at once
EACH_INSTANCE = "each seed drew another instance of the family, and one may break the bound though their mean keeps it"

StoredAudit = dict[str, Any]  # as JSON, with the fields that its release had
Key = tuple[str, int]  # a guarantee's name, and how many before it in the game have that name too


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
    has_sides: bool = False  # whether it is about more than the regret
    pooled: Pooled | None = None  # its test over all the seeds, if it holds by chance

    def add(self, row: Row, audit: StoredAudit, is_first: bool) -> None:
        self.verdicts[audit["verdict"]] += 1
        self.vacuous &= audit["vacuous"]
        self.has_sides |= bool(audit.get("sides"))
        if self.pooled:  # one game may go far past it
            return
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
    measures: dict[str, "array.array[float]"] = attrs.Factory(dict)  # each one's value in each game; NaN if not finite
    worst_tightness: float | None = None
    mean_tightness: float | None = None
    bounds: dict[Key, BoundSummary] = attrs.Factory(dict)  # those that applied
    own_regret: bool = False  # its first guarantee is about another regret than the game's: another class, say
    pooled: dict[int, Pooled] = attrs.Factory(dict)  # the test of each bound by chance, by its place in the audits
    violation: tuple[int, Key, StoredAudit] | None = None  # the worst: its seed, its guarantee and its audit
    failure: Row | None = None  # the first
    blamed: set[str | None] = attrs.Factory(set)  # the roles that failed

    @property
    def names(self) -> dict[str, object]:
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

    def records(self) -> Iterator[dict[str, object]]:
        """What `--json` prints, in the scenario's order."""
        with reading(self.path) as db:
            for pair in self.pairs:
                for row in self._rows(db, pair):
                    audits = _audits(pair, row)
                    figures = {"seed": row.seed, "loss": row.loss, "regret": row.regret, "tightness": row.tightness}
                    verdict = {"verdict": _verdict(row, audits), "error": row.error, "audits": audits}
                    measures = {"measures": json.loads(row.measures)} if row.measures else {}
                    yield {**pair.names, **figures, **verdict, **measures}

    def curves(self, pair: PairSummary) -> Array:
        """For each of the first seeds: some rounds, and the regret and the bound of the first guarantee at each."""
        with reading(self.path) as db:
            rows = itertools.islice(self._rows(db, pair, "AND curve IS NOT NULL"), CURVE_SEEDS)
            return np.array([json.loads(row.curve or "") for row in rows], float)

    def measure_curves(self, pair: PairSummary) -> dict[str, Array]:
        """The same, for each running measure and each claim's left side."""
        found = collections.defaultdict(list)
        with reading(self.path) as db:
            for row in itertools.islice(self._rows(db, pair, "AND curves IS NOT NULL"), CURVE_SEEDS):
                for name, curve in json.loads(row.curves or "").items():
                    found[name].append(curve)
        return {name: np.array(curves, float) for name, curves in found.items()}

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
                tests += [(pair, row, int(place), first) for place, first in json.loads(row.samples or "").items()]
        for pair, first_row, place, first in tests:
            samples = (_samples(row).get(place) for row in self._rows(db, pair))
            name, share = json.loads(first_row.audits)[place]["name"], self.false_alarm / (2 * len(tests))
            test = pair.pooled[place] = judge_expectation(name, samples, share)
            if first.get(VARIES) and test.verdict == "holds" and not test.vacuous:
                pair.pooled[place] = attrs.evolve(test, verdict="inconclusive", reason=EACH_INSTANCE)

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
            for name, value in json.loads(row.measures).items() if row.measures else ():
                pair.measures.setdefault(name, array.array("d")).append(math.nan if value is None else value)
            applying = [place for place, audit in enumerate(audits) if audit["verdict"] != "not_applicable"]
            if applying and applying[0] in pair.pooled:  # one game may go far past a bound that holds by chance
                row = row._replace(tightness=pair.pooled[applying[0]].tightness)
            elif row.tightness is None and row.verdict == "violated":  # the bound was 0 or less, or the regret infinite
                row = row._replace(tightness=math.inf)
            if row.tightness is not None:
                tightness.append(row.tightness)
            if row.curve and row.regret is not None and (last := json.loads(row.curve)[1][-1]) is not None:
                pair.own_regret |= not math.isclose(last, row.regret, rel_tol=1e-5, abs_tol=1e-9)
            names = [audit["name"] for audit in audits]
            for place in applying:
                audit, key = audits[place], (names[place], names[:place].count(names[place]))
                if key not in pair.bounds:
                    pair.bounds[key] = BoundSummary(pooled=pair.pooled.get(place))
                pair.bounds[key].add(row, audit, place == applying[0])
                if audit["verdict"] == "violated" and (pair.violation is None or _excess(audit) > excess):
                    pair.violation, excess = (row.seed, key, audit), _excess(audit)
        if tightness:
            pair.worst_tightness, pair.mean_tightness = max(tightness), sum(tightness) / len(tightness)


def _excess(audit: StoredAudit) -> float:
    left, right = audit["left"] if audit.get("sides") else audit["regret"][0], audit["bound"]
    return math.inf if left is None or right is None else abs(float(left - right))


def _samples(row: Row) -> dict[int, Sample]:
    stored = json.loads(row.samples or "{}")
    return {int(place): Sample(**{k: v for k, v in stored[place].items() if k != VARIES}) for place in stored}


def _audits(pair: PairSummary, row: Row) -> list[StoredAudit]:
    """One game can't decide a bound by chance, so the test over all the pair's seeds has the last word."""
    audits: list[StoredAudit] = json.loads(row.audits)
    for place, sample in _samples(row).items() if row.samples else ():
        if place in pair.pooled:
            audits[place] = _in_the_light_of(pair.pooled[place], audits[place], sample)
    return audits


def _in_the_light_of(pooled: Pooled, own: StoredAudit, sample: Sample) -> StoredAudit:
    """Only a game that went past a refuted bound counts as a violation. A rate takes the place of no game's regret."""
    audit = pooled.to_json()
    if sample.failures:
        audit |= {
            field: own.get(field) for field in ("regret", "bound", "left", "right", "round", "comparator", "tightness")
        }
    is_past = (sample.regrets > sample.bound).any() or (
        sample.hindsight is not None and sample.hindsight > sample.bound
    )
    if pooled.verdict == "violated" and not is_past:
        audit["verdict"] = "holds" if sample.failures and not sample.most else "inconclusive"
        audit["reason"] = f"this game is not one of those that refute it: {pooled.reason}"
    return audit


def _verdict(row: Row, audits: list[StoredAudit]) -> str | None:
    return worst(audit["verdict"] for audit in audits) if row.samples else row.verdict
