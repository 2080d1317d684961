"""Transcripts on disk: NumPy's .npz, with nothing pickled. docs/reference/formats.md has the layout."""

import contextlib
import json
import os
import re
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import attrs
import numpy as np

from ..auditor import CLAIM, Audit
from ..auditor.guarantees import ambiguous_names
from ..data import TABLE_SUFFIXES, write_table
from ..engine import Stream, enter, stream
from ..engine.players import first_point
from ..errors import InputError, PlayerError
from ..files import replacing
from ..forms import is_own
from ..rules import Game, Guarantee, Learner, Lemma, Transcript
from ..rules.guarantee import FIRST_POINT, parameters_of
from ..rules.measure import offered_by
from ..rules.transcript import COLUMNS, MAX_KEPT_NUMBERS
from ..specs import Kind, build, describe
from .families import holding

VERSION = 2
MOST_HELD = 10**6  # numbers in an array of the adversary's, unless the moves have more
_HELD = "adversary."
_PLAIN_FIELDS = ("name", "statement", "source", "every_round", "linearised", "in_expectation", "allows_delay")
_FIELDS_SINCE_2 = ("with_probability", "claimed")
_PARTS: dict[str, Kind] = {"against": "comparators", "penalty": "penalty", "regret": "regret"}
_OTHER_FORMATS = re.compile(
    r"\.(xls[mb]?|ods|tsv|txt|jsonl?|html?|md|toml|ya?ml|py|png|svg|pdf|npy|pkl|mat|h5|feather|gz)"
)


@attrs.frozen
class Saved:
    version: int
    transcript: Transcript
    spec: str  # of the game in which it was played
    labels: dict[str, Any]  # the game, learner and adversary as they were named, and the seed
    learner: Learner | None  # if it is built in or installed
    parameters: dict[str, Any]  # the learner's, for a new claim to name
    guarantees: list[Guarantee]  # as far as data can hold them
    whole: bool  # whether data held them all


def check_name(path: str | os.PathLike[str]) -> None:
    if _OTHER_FORMATS.fullmatch(suffix := Path(path).suffix.lower()):
        tables = ", ".join(TABLE_SUFFIXES)
        raise InputError(f"a game can't be saved as {suffix}: use .npz for the transcript, or {tables} for its x and y")


def save(
    path: str | os.PathLike[str],
    transcript: Transcript,
    labels: dict[str, Any],
    learner: Learner | None,
    audits: Sequence[Audit],
) -> None:
    check_name(path)
    game, parameters = transcript.game, {}
    if Path(path).suffix.lower() in TABLE_SUFFIXES:
        names = [f"x{k + 1}" for k in range(game.x_size)]
        names += ["y"] if transcript.y.ndim == 1 else [f"y{k + 1}" for k in range(game.y_size)]
        write_table(path, names, np.column_stack([transcript.x, transcript.y]).tolist())
        return
    if learner is not None:
        with contextlib.suppress(InputError, PlayerError):  # the game that it failed in is saved all the same
            started = enter(learner, "", game, stream(labels["seed"], Stream.LEARNER))
            parameters = parameters_of(started.player, game)
            if game.hints:
                parameters[FIRST_POINT] = first_point(started, game)
    # An audit of the experts drawn is derived from another.
    stated = [
        audit.guarantee for audit in audits if audit.guarantee and (audit.guarantee.by_chance or not audit.false_alarm)
    ]
    header: dict[str, object] = {
        "labels": labels,
        "game": describe(game),
        "learner": None if learner is None else _safe_spec("learner", learner),
        "parameters": _as_text(parameters),
        "guarantees": list(map(_as_data, stated)),
    }
    arrays, adversary = transcript.columns(), transcript.adversary
    if adversary is not None and (is_own(adversary) or offered_by(adversary)):  # a measure or a formula may read it
        name = getattr(adversary, "__name__", type(adversary).__name__)
        header["adversary"] = {"name": name, "spec": _safe_spec("adversary", adversary)}
        most = max(transcript.x.size + transcript.y.size, MOST_HELD)
        arrays |= {_HELD + name: each for name, each in _data_of(adversary).items() if each.size <= most}
    with replacing(path) as draft, draft.open("wb") as file:
        np.savez(file, allow_pickle=False, version=VERSION, header=json.dumps(header), **arrays)


def _data_of(adversary: object) -> dict[str, Any]:
    """Its numbers and its arrays of numbers, by name."""
    found = {}
    for name in (name for name in dir(adversary) if not name.startswith("_")):
        with contextlib.suppress(Exception):  # a property may fail, and a list may be ragged
            if isinstance(value := getattr(adversary, name), int | float | tuple | list | np.ndarray | np.number):
                found[name] = np.asarray(value)
    return {name: array for name, array in found.items() if array.size and array.dtype.kind in "biuf"}


def _adversary(about: dict[str, str] | None, arrays: dict[str, Any]) -> object:
    """A built-in or installed one is made again, and any other stands as its data alone."""
    if about is None:
        return None
    kept: object = SimpleNamespace(__name__=str(about["name"]))
    with contextlib.suppress(InputError):  # its package may no longer be installed
        kept = build("adversary", str(about["spec"]), trusted=False) if about["spec"] else kept
    held = {name.removeprefix(_HELD): each for name, each in arrays.items() if name.startswith(_HELD)}
    return holding(kept, {name: each if each.ndim else each.item() for name, each in held.items()})


def _as_text(parameters: dict[str, object]) -> dict[str, object]:
    """JSON has no infinity, so numbers are kept as text."""
    held = {name: np.asarray(value) for name, value in parameters.items()}
    return {
        name: value.astype(float).astype(str).tolist() for name, value in held.items() if value.dtype.kind in "biuf"
    }


def _as_numbers(parameters: Any) -> dict[str, Any]:
    return {name: np.array(value, float)[()] for name, value in dict(parameters).items()}


def _safe_spec(kind: Kind, thing: object) -> str | None:
    """A spec that gives the thing back without running any code that a file names."""
    spec = describe(thing)
    try:
        return spec if type(build(kind, spec, trusted=False)) is type(thing) else None
    except InputError:
        return None


def _as_data(guarantee: Guarantee) -> dict[str, object]:
    data = {name: getattr(guarantee, name) for name in _PLAIN_FIELDS + _FIELDS_SINCE_2}
    data["parameters"] = _as_text(guarantee.parameters)
    data["measures"] = list(guarantee.measures)
    data["hypotheses"] = {text: bool(met) for text, met in guarantee.hypotheses.items() if not callable(met)}
    has_a_function = len(data["hypotheses"]) < len(guarantee.hypotheses)
    if guarantee.within is not None:
        data["hypotheses"][guarantee.in_family] = False
    parts = {name: getattr(guarantee, name) for name in _PARTS}
    data |= {name: part and _safe_spec(_PARTS[name], part) for name, part in parts.items()}
    lost = any(part and not data[name] for name, part in parts.items())
    is_code = lost or callable(guarantee.bound) or has_a_function
    bound = float(guarantee.bound) if isinstance(guarantee.bound, np.floating) else guarantee.bound  # all its digits
    return data | {"lemma": isinstance(guarantee, Lemma), "bound": None if is_code else str(bound)}


def _from_data(data: dict[str, Any]) -> Guarantee:
    data = {"with_probability": None, "claimed": data["name"] == CLAIM, "parameters": {}, **data}  # for version 1
    if data["bound"] is None:
        option = ("--lemma" if data.get("lemma") else "--claim") if data["claimed"] else "--learner"
        need = f"you name its code with {option}: a file runs none"
        return Guarantee(data["name"], 0.0, hypotheses={need: False}, claimed=data["claimed"])
    return Guarantee(
        **{name: data[name] for name in _PLAIN_FIELDS + _FIELDS_SINCE_2},
        parameters=_as_numbers(data["parameters"]),
        bound=str(data["bound"]),
        hypotheses=dict(data["hypotheses"]),
        measures=dict.fromkeys(data.get("measures", ())),
        **{name: build(kind, str(data[name]), trusted=False) for name, kind in _PARTS.items() if data.get(name)},
    )


def _as_played(guarantee: Guarantee, game: Game) -> Guarantee:
    """In a file, a name that a formula could take two ways has the meaning that it had when the game was played."""
    hidden = ambiguous_names(guarantee, game)
    return attrs.evolve(guarantee, parameters={k: v for k, v in guarantee.parameters.items() if k not in hidden})


def is_transcript(path: object) -> bool:
    if not isinstance(path, str | os.PathLike) or not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        return "header.npy" in archive.namelist()


def load(path: str | os.PathLike[str], game: Game | str | None = None) -> Saved:
    """Reads a transcript. Its moves are not yet checked. `game` stands in for one that a file may not build."""
    try:
        arrays = _arrays(path)
        if int(arrays["version"]) > VERSION:
            raise InputError(f"it has format {arrays['version']}, and this release reads up to {VERSION}: upgrade")
        header = json.loads(str(arrays["header"]))
        rounds = len(arrays["y"])
        rules = rebuilt("game", header["game"], game, rounds=rounds)
        labels = {name: str(header["labels"][name]) for name in ("game", "learner", "adversary")}
        return Saved(
            int(arrays["version"]),
            attrs.evolve(_transcript(rules, arrays), adversary=_adversary(header.get("adversary"), arrays)),
            str(header["game"]),
            labels | {"seed": abs(int(header["labels"]["seed"]))},
            _learner(header["learner"]),
            _as_numbers(header.get("parameters", {})),
            [_as_played(_from_data(data), rules) for data in header["guarantees"]],
            all(data["bound"] is not None for data in header["guarantees"]),
        )
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from None
    except (KeyError, TypeError, ValueError, EOFError, MemoryError, RuntimeError, zipfile.BadZipFile, zlib.error):
        raise InputError(f"{path} is not a transcript, or is damaged. For a data file, use replay") from None


def _arrays(path: str | os.PathLike[str]) -> dict[str, Any]:
    with zipfile.ZipFile(path) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > 9 * MAX_KEPT_NUMBERS:
            raise InputError(f"it holds more than the limit of {MAX_KEPT_NUMBERS:,} numbers")
    with np.load(path, allow_pickle=False) as arrays:
        held = (name for name in arrays if name.startswith(_HELD))
        return {name: arrays[name] for name in ("version", "header", *COLUMNS, *held)}


def rebuilt(kind: Kind, spec: object, given: object, **parameters: Any) -> Any:
    """What a file's spec names, unless the user has `given` it. A file may name no code."""
    if given is not None:
        return build(kind, given, **parameters)
    try:
        return build(kind, str(spec), trusted=False, **parameters)
    except InputError as error:
        advice = f"Pass it as {kind}=, or to a command as --{kind}"
        raise InputError(f"its {kind}, {spec}, can't be built from a file ({error}). {advice}") from None


def _learner(spec: str | None) -> Learner | None:
    try:
        return None if spec is None else build("learner", str(spec), trusted=False)
    except InputError:  # its package is no longer installed, and the guarantees saved as data serve instead
        return None


def _transcript(game: Game, arrays: dict[str, Any]) -> Transcript:
    shapes = {"x": (game.x_size,), "weights": arrays["weights"].shape[-1:]}
    for name, space in (("predictions", game.action_space), ("y", game.outcome_space)):
        shapes[name] = game.as_moves(np.empty(space.size)).shape
    for name in COLUMNS:
        if arrays[name].shape != (shape := (game.rounds, *shapes.get(name, ()))):
            raise InputError(f"{name} has the shape {arrays[name].shape}, but the game needs {shape}")
    kinds = {"arms": np.int64, "delays": np.int64}
    transcript = Transcript(game, *(arrays[name].astype(kinds.get(name, float), casting="safe") for name in COLUMNS))
    if game.draws and not ((transcript.arms >= 0) & (transcript.arms < game.dimension)).all():
        raise InputError("it draws an expert that doesn't exist")
    if not ((transcript.delays >= 0) & (transcript.delays <= game.delay)).all():
        raise InputError(f"it has a delay outside 0 to {game.delay}")
    return transcript
