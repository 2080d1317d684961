"""Reads a scenario from a TOML file or a dict, and says what is wrong with it. No plugin is run."""

import contextlib
import importlib
import os
import re
import tomllib
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TypeGuard

import attrs
import numpy as np

from ..data import read_text
from ..errors import InputError, suggestion
from ..rules.parameters import as_rounds, whole
from ..runs import as_seed
from ..specs.registry import shipped_scenarios
from ..workers import Entry, claim_entry, entries
from ..workers.entries import CLAIM_KEYS, measure_entries

VERSION = 1
MAX_CHARACTERS = 1_000_000
MAX_GAMES = 5_000_000
MAX_PAIRS = 100_000
_REQUIRED = {"game": '"experts(d=10)"', "learners": '["ewa", "eg"]', "adversaries": '["random", "contrarian"]'}
KEYS = (*_REQUIRED, "version", "rounds", "seeds", "timeout", "measures", *CLAIM_KEYS)

Source = str | os.PathLike[str] | Mapping[str, object]


@attrs.frozen
class Scenario:
    name: str
    folder: Path  # which its paths are relative to
    games: list[Entry]
    rounds: Sequence[int | None]  # None leaves each game its own
    seeds: Sequence[int]  # ascending
    learners: list[Entry]
    adversaries: list[Entry]
    measures: tuple[Entry, ...]  # each one's label is its name
    timeout: float | None


def read_scenario(source: Source) -> Scenario:
    """`source` is a path, the name of a shipped scenario, or a dict with a file's keys."""
    importlib.invalidate_caches()
    if isinstance(source, Mapping):
        with _within("the scenario"):
            return _scenario(source, "tournament", Path())
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"a scenario is a path, a name or a dict, not {type(source).__name__}")
    path = _find(os.fspath(source))
    text = read_text(path)
    with _within(os.fspath(source)):
        return _scenario(_parse(text), path.stem, path.parent)


def as_timeout(seconds: object) -> float:
    if isinstance(seconds, bool) or not isinstance(seconds, int | float) or not seconds > 0:
        raise InputError(f"the timeout must be a positive number of seconds, or inf, not {seconds!r}")
    return float(min(seconds, 1e300))


def _find(name: str) -> Path:
    known = shipped_scenarios()
    if os.path.exists(name) and not os.path.isdir(name):  # noqa: PTH110, PTH112 (Path's raise on a long name)
        return Path(name)
    if name in known:
        return known[name]
    near = [*known, *map(str, sorted(Path(name[:200]).parent.glob("*.toml")))]
    raise InputError(
        f"there is no scenario file {name!r}, nor a shipped scenario of that name. {suggestion(name, near)}"
    )


@contextlib.contextmanager
def _within(place: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        error.args = (f"{place}: {error}",)
        raise


def _parse(text: str) -> dict[str, object]:
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"it has {len(text):,} characters, and the limit is {MAX_CHARACTERS:,}")
    lines = re.split(r"\r*\n|\r", text)
    try:
        return tomllib.loads("\n".join(lines), parse_float=_decimal)
    except RecursionError:
        raise InputError("its lists are nested too deeply") from None
    except InputError:
        raise
    except ValueError as error:
        place = re.search(r"at line (\d+)", str(error))
        line = lines[int(place[1]) - 1].strip(" \t") if place else ""
        cause = f"{error}: {line[:200]}" if line else error
        raise InputError(f"it isn't valid TOML. {cause}{_advice(line)}") from None


def _decimal(text: str) -> float:
    if re.fullmatch(r"[1-9]\d{0,2}\.000", text):
        raise InputError(f"{text} could mean {text[:-4]} or {text.replace('.', '')}: write one of those")
    return float(text)


def _advice(line: str) -> str:
    causes = {
        "[“”„‘’«»]": "Use straight quotes.",
        "[\u00a0\u202f\u200b\ufeff]": "It holds an invisible or non-breaking space.",
        r"\\": "Write paths with /, or in 'single quotes'.",
        r"\d,\d{3}\b": "Write 1000 or 1_000, without a comma.",
        r'"[^"]*=\s*"\w': "Put a spec that holds \"quotes\" in 'single quotes'.",
        r"^\w+\s*=\s*\[?\s*[A-Za-z]": "Put specs and claims in quotes.",
        r"^\w+\s*:": "Write key = value.",
    }
    return next((f"\n{advice}" for pattern, advice in causes.items() if re.search(pattern, line)), "")


def _scenario(given: Mapping[str, object], name: str, folder: Path) -> Scenario:
    version = whole(given.get("version", VERSION), "version", 1, 10**9)
    if version > VERSION:
        raise InputError(f"it has version {version}, and this Regret Arena reads version {VERSION}: upgrade it")
    for key in given:
        if key not in KEYS:
            raise InputError(f"there is no key {key!r}. {suggestion(str(key), KEYS)}")
    if "within" in given:
        given = {"adversaries": given["within"], **given}
    for key, example in _REQUIRED.items():
        if key not in given:
            raise InputError(f"it needs {key}, as in {key} = {example}")
    with _within("claim"):
        claim = claim_entry(given.get("claim"), folder, given)
    with _within("game"):
        games = entries("game", _listed(given["game"]), folder)
    with _within("learners"):
        learners = entries("learner", _listed(given["learners"]), folder, claim)
    with _within("measures"):
        measures = measure_entries(given.get("measures", ()), folder)
    with _within("adversaries"):
        adversaries = entries("adversary", _listed(given["adversaries"]), folder)
    rounds: Sequence[int | None] = [None]
    if given.get("rounds") is not None:
        rounds = sorted({as_rounds(each) for each in _listed(given["rounds"], "rounds")})
    seeds = _seeds(given.get("seeds", 1))
    pairs = len(games) * len(rounds) * len(learners) * len(adversaries)
    for size, limit, unit in ((pairs, MAX_PAIRS, "pairs"), (pairs * len(seeds), MAX_GAMES, "games")):
        if size > limit:
            raise InputError(f"it has {size:,} {unit}, and the limit is {limit:,}")
    timeout = None if given.get("timeout") is None else as_timeout(given["timeout"])
    return Scenario(name, folder, games, rounds, seeds, learners, adversaries, measures, timeout)


def _is_list(value: object) -> TypeGuard[Collection[object]]:
    return isinstance(value, list | tuple | range) or (isinstance(value, np.ndarray) and value.ndim > 0)


def _listed(value: object, name: str = "it") -> list[object]:
    if not _is_list(value):
        return [value]
    if not 0 < len(value) <= MAX_GAMES:
        raise InputError(f"{name} must list from 1 to {MAX_GAMES:,} items, not {len(value):,}")
    return list(value)


def _seeds(value: object) -> Sequence[int]:
    if _is_list(value):
        return sorted({as_seed(each) for each in _listed(value, "seeds")})
    return range(whole(value, "seeds", 1, MAX_GAMES))
