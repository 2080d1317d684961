"""The SQLite file of a tournament's results. docs/reference/formats.md describes the format."""

import array
import collections
import contextlib
import json
import os
import re
import sqlite3
import time
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import filelock

from ..errors import InputError
from ..workers.digests import Sources
from .games import COLUMNS, Row
from .plan import Pair
from .scenario import Scenario

FILE = "results.sqlite"
VERSION = 3
APPLICATION_ID = int.from_bytes(b"RGRT")
COMMIT_SECONDS = 0.5  # a commit waits for the disk, so games are stored in groups
BUSY_SECONDS = 60  # seconds to wait for another program that has the file open
MAX_MESSAGE = 10_000  # characters of an error or a traceback

_NAME_THE_FOLDER = "name the folder that holds a tournament's results, which is its --out or else results/NAME"
_BLAMED_IN_1 = """CASE
    WHEN error LIKE 'the learner %' THEN 'learner' WHEN error LIKE 'the adversary %' THEN 'adversary'
END"""
_VERSION_1 = f"""
CREATE TABLE tournament (name TEXT NOT NULL, false_alarm REAL NOT NULL);
CREATE TABLE seeds (seed INTEGER PRIMARY KEY);
CREATE TABLE pairs (
    id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, position INTEGER,
    game TEXT NOT NULL, learner TEXT NOT NULL, adversary TEXT NOT NULL, rounds INTEGER NOT NULL,
    claim TEXT, command TEXT, skipped TEXT
);
CREATE TABLE games (
    pair INTEGER NOT NULL REFERENCES pairs, seed INTEGER NOT NULL,
    loss REAL, regret REAL, tightness REAL, verdict TEXT, error TEXT, traceback TEXT, timeout REAL,
    audits TEXT NOT NULL, samples TEXT, curve TEXT,
    PRIMARY KEY (pair, seed)
);
PRAGMA application_id = {APPLICATION_ID};
"""
_VERSION_2 = f"""
CREATE TABLE plugins (code TEXT PRIMARY KEY, revision INTEGER NOT NULL, imports TEXT NOT NULL);
ALTER TABLE games ADD COLUMN blamed TEXT;
UPDATE games SET blamed = {_BLAMED_IN_1} WHERE error IS NOT NULL;
"""
_VERSION_3 = """
ALTER TABLE games ADD COLUMN measures TEXT;
ALTER TABLE games ADD COLUMN curves TEXT;
DROP VIEW IF EXISTS results;
CREATE VIEW results AS
    SELECT game, learner, adversary, rounds, seed, loss, regret, tightness, verdict, error, audits, measures
    FROM pairs JOIN games ON pair = id JOIN seeds USING (seed)
    WHERE position IS NOT NULL AND skipped IS NULL ORDER BY position, seed;
"""
_ADDED = (f"{_BLAMED_IN_1} AS blamed", "NULL AS measures, NULL AS curves")  # to the games, in each later version
_MIGRATIONS = (_VERSION_1, _VERSION_2, _VERSION_3)  # each from the version before


def _storable(text: str | None) -> str | None:
    """Text of a bounded length that SQLite takes. A file's name may not be Unicode."""
    if text is not None and len(text) > MAX_MESSAGE:
        text = f"{text[: MAX_MESSAGE // 2]} ... {text[-MAX_MESSAGE // 2 :]}"
    return text and text.encode(errors="backslashreplace").decode()


def _version(db: sqlite3.Connection, path: Path) -> int:
    """0 for an empty file. Refuses any other but one of ours that this release understands."""
    application, version = (db.execute(f"PRAGMA {name}").fetchone()[0] for name in ("application_id", "user_version"))
    if not application and not db.execute("SELECT 1 FROM sqlite_master").fetchone():
        return 0
    if application != APPLICATION_ID:
        raise InputError(f"{path} is another program's database, not a tournament's results")
    if version > VERSION:
        raise InputError(f"{path} has format version {version}, and this Regret Arena reads {VERSION}: upgrade it")
    return int(version)


@contextlib.contextmanager
def reading(path: Path) -> Iterator[sqlite3.Connection]:
    """A tournament may be writing to the file, and waits for each query. So fetch a few rows at a time."""
    if not os.path.isfile(path):  # noqa: PTH113 (Path's raises on a name that is too long)
        raise InputError(f"there is no {path}: {_NAME_THE_FOLDER}")
    try:
        # SQLite wants a share's server in the path. This mode creates no file, but can recover from a crash.
        address = re.sub("^file://(?!/)", "file:////", path.absolute().as_uri()) + "?mode=rw"
        with contextlib.closing(sqlite3.connect(address, timeout=BUSY_SECONDS, uri=True)) as db:
            if not (version := _version(db, path)) or not db.execute("SELECT 1 FROM tournament").fetchone():
                raise InputError(f"{path} holds no tournament yet")
            if version < VERSION:  # reading changes no file
                db.execute(f"CREATE TEMP VIEW games AS SELECT *, {', '.join(_ADDED[version - 1 :])} FROM main.games")
            yield db
    except InputError:
        raise
    except (sqlite3.Error, ValueError, TypeError, LookupError) as error:
        advice = "" if path.suffix == ".sqlite" else f", so {_NAME_THE_FOLDER}"
        raise InputError(f"can't read {path}: {error}{advice}") from None


@contextlib.contextmanager
def writing(folder: Path) -> Iterator["Store"]:
    """Only one run at a time may write in a folder. Stopping anywhere loses at most the last moment's games."""
    path = folder / FILE
    with contextlib.ExitStack() as stack:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            stack.enter_context(filelock.FileLock(folder / ".lock", blocking=False))
        except filelock.Timeout:
            raise InputError(f"another tournament is running in {folder}: wait for it, or use another --out") from None
        except NotImplementedError:
            raise InputError(f"can't keep results in the folder {folder}: its file system has no locks") from None
        except OSError as error:
            cause = "it is a file" if isinstance(error, FileExistsError) else error.strerror
            raise InputError(f"can't keep results in the folder {folder}: {cause}") from None
        try:
            db = stack.enter_context(contextlib.closing(sqlite3.connect(path, timeout=BUSY_SECONDS)))
            migrations = "".join(_MIGRATIONS[_version(db, path) :])
            # The rollback journal, unlike a write-ahead log, works in a network folder.
            db.executescript("PRAGMA journal_mode = DELETE; PRAGMA synchronous = NORMAL;")
            db.executescript(f"BEGIN; {migrations} PRAGMA user_version = {VERSION}; COMMIT;")
            try:
                yield Store(db)
            finally:
                db.commit()
        except sqlite3.Error as error:
            if not getattr(error, "sqlite_errorname", "").startswith(("SQLITE_FULL", "SQLITE_IOERR")):
                raise InputError(f"can't use {path}: {error}") from None
            advice = "The games stored so far are safe: if the disk is full, make room and run again"
            raise InputError(f"can't write {path}: {error}. {advice}") from None


class Store:
    def __init__(self, db: sqlite3.Connection) -> None:
        self.db, self.due = db, 0.0
        # For each set of plugins: how often its games were found stale, and the modules and files that it read.
        self.revisions = collections.Counter(dict(db.execute("SELECT code, revision FROM plugins")))
        self.sources = {code: json.loads(text) for code, text in db.execute("SELECT code, imports FROM plugins")}

    def commit_if_due(self) -> None:
        if time.monotonic() >= self.due:
            self.db.commit()
            self.due = time.monotonic() + COMMIT_SECONDS

    def note_plugins(self, code: str, revision: int, sources: Sources) -> None:
        self.db.execute("INSERT OR REPLACE INTO plugins VALUES (?, ?, ?)", [code, revision, json.dumps(sources)])
        self.revisions[code], self.sources[code] = revision, sources

    def note_sources(self, code: str, sources: Sources) -> list[str]:
        """Files that differ from what an earlier game read lose their digests, to match no file. Gives those that are
        modules: a plugin may well keep a file of its own up to date."""
        known = self.sources.get(code, {})
        changed = {name: (path, "") for name, (path, new) in sources.items() if known.get(name, (path, new))[1] != new}
        if (merged := sources | known | changed) != self.sources.get(code):
            self.note_plugins(code, self.revisions[code], merged)
        return [path for name, (path, _) in changed.items() if name != path]

    def first_finished(self, pair: Pair) -> Row | None:
        query = f"SELECT {COLUMNS} FROM games JOIN pairs ON pair = id WHERE key = ? AND error IS NULL LIMIT 1"
        return next((Row(*row) for row in self.db.execute(query, [pair.key]).fetchall()), None)

    def missing(self, pair: Pair, seeds: Sequence[int], retry: bool) -> Sequence[int]:
        """The seeds that are yet to be played. With `retry`, so are all that failed or were skipped."""
        stored = self.db.execute("SELECT id, skipped FROM pairs WHERE key = ?", [pair.key]).fetchone()
        if stored is None:
            return seeds
        if stored[1] is not None and not retry:
            return ()
        query = "SELECT seed FROM games WHERE pair = ? AND (error IS NULL OR NOT (? OR IFNULL(timeout < ?, 0)))"
        done = {seed for (seed,) in self.db.execute(query, [stored[0], retry, pair.timeout])}
        return array.array("q", (seed for seed in seeds if seed not in done))

    def make_current(self, scenario: Scenario, pairs: list[Pair], false_alarm: float, retry: bool) -> None:
        """Makes these the current pairs and seeds. Other results stay, in case they are wanted again."""
        with self.db as db:
            db.execute("DELETE FROM tournament")
            db.execute("INSERT INTO tournament VALUES (?, ?)", [_storable(scenario.name), false_alarm])
            db.execute("DELETE FROM seeds")
            db.executemany("INSERT INTO seeds VALUES (?)", zip(scenario.seeds))
            db.execute("UPDATE pairs SET position = NULL")
            for position, pair in enumerate(pairs):
                claim = pair.learner.claim.label if pair.learner.claim else None
                db.execute(
                    "INSERT OR IGNORE INTO pairs (key, rounds, game, learner, adversary, claim) VALUES (?,?,?,?,?,?)",
                    [pair.key, pair.rounds, *map(_storable, (*pair.labels, claim))],
                )
                command = _storable(pair.command(scenario.folder))
                db.execute("UPDATE pairs SET position = ?, command = ? WHERE key = ?", [position, command, pair.key])
            db.execute("UPDATE pairs SET skipped = NULL WHERE ? AND position IS NOT NULL", [retry])

    def add(self, pair: Pair, rows: Iterable[Row]) -> None:
        (number,) = self.db.execute("SELECT id FROM pairs WHERE key = ?", [pair.key]).fetchone()
        safe = (r._replace(error=_storable(r.error), traceback=_storable(r.traceback)) if r.error else r for r in rows)
        self.db.executemany(f"INSERT OR REPLACE INTO games VALUES ({number:d}{', ?' * len(Row._fields)})", safe)

    def skip(self, pair: Pair, reason: str) -> None:
        self.db.execute("UPDATE pairs SET skipped = ? WHERE key = ?", [_storable(reason), pair.key])
