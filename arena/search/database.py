"""Keeps a test's last counterexample in Hypothesis's database, so that the next run tries it first."""

import json
from typing import Any, TypeVar

import attrs
import hypothesis
import numpy as np
from hypothesis.database import ExampleDatabase

from ..auditor.recheck import rechecked
from ..engine import Script
from ..errors import InputError, Role
from ..rules import Adversary
from ..runs import GivenClaim, GivenFamily, Pairing, as_guarantee, label, play
from ..runs.families import Within
from ..specs import GivenGame, GivenLearner, settled
from .entrants import families
from .fitting import NUMBER
from .outcome import Stress
from .trials import SEQUENCE
from .wording import in_words

T = TypeVar("T")

VERSION = 1
NOTE = "This is the counterexample from an earlier run, which Hypothesis's database kept."


def _database() -> ExampleDatabase | None:
    """That of the user's profile, which may have none. Hypothesis's own profile for CI servers isn't the user's."""
    unchosen = hypothesis.settings.default is getattr(hypothesis._settings, "CI", None)
    return (hypothesis.settings.get_profile("default") if unchosen else hypothesis.settings()).database


def _key(
    game: GivenGame, learner: GivenLearner, claim: GivenClaim, rounds: int | None, within: GivenFamily = None
) -> bytes:
    stated = as_guarantee(claim)
    words = ["regret-arena", VERSION, label(game), label(learner), stated and (stated.statement or stated.name), rounds]
    family = [] if within is None else [str(Within.of(within))]
    return json.dumps(words + family, default=int).encode()


def remember(
    found: Stress, game: GivenGame, learner: GivenLearner, claim: GivenClaim, rounds: int | None, within: GivenFamily
) -> None:
    database, result = _database(), found.smallest
    if (
        database is not None
        and result
        and (moves := result.transcript)
        and not any(a.false_alarm and a.verdict == "violated" for a in result.audits)
    ):
        arrays = [moves.x.tolist(), moves.y.tolist(), moves.delays.tolist()]
        if instance := found._instance:
            arrays += [instance.name, {name: rows.tolist() for name, rows in instance.rows.items()}]
        record = json.dumps([result.game, result.learner, result.seed, *arrays])
        database.save(_key(game, learner, claim, rounds, within), record.encode())


def replayed(
    game: GivenGame, learner: GivenLearner, claim: GivenClaim, rounds: int | None, within: GivenFamily
) -> Stress | None:
    """The stored game, if it is still a counterexample. Otherwise it is forgotten."""
    if (database := _database()) is None:
        return None
    for record in list(database.fetch(key := _key(game, learner, claim, rounds, within))):
        try:
            rules, player, seed, x, y, delays, *instance = json.loads(record)
            pair = _drawn(game, rules), _drawn(learner, player)
            script = Script(np.array(x, float), np.array(y, float), delays)
            pairing = Pairing.of(*pair, script, len(y), claim)
            adversary, name = _in_family(pairing, within, *instance) or (script, SEQUENCE)
            result = rechecked(play(*pair, adversary, rounds=len(y), seed=seed, claim=claim, keep=True))
        except (ValueError, TypeError, KeyError):  # it is damaged, or the game has changed
            pass
        else:
            if result.verdict == "violated" or result.blamed is Role.LEARNER:
                words = in_words(result.transcript) if result.transcript else ()
                result = attrs.evolve(result, adversary=name)
                return Stress(result, result, 1, 0.0, seed, notes=(NOTE,), pattern=words)
        database.delete(key, record)
    return None


def _in_family(
    pairing: Pairing, within: GivenFamily, name: str | None = None, rows: dict[str, Any] | None = None
) -> tuple[Adversary, str] | None:
    """The stored instance, fitted to its family as that is now. A search that is confined takes no stored moves."""
    instances, confined = families(pairing.game, pairing.learner, pairing.claim, within)
    if rows is None and not confined:
        return None
    instance = {each.name: each for each in instances}[str(name)]
    stored = {key: np.array((rows or {})[key], float) for key in instance.rows}
    return instance.changed(stored).adversary(pairing.game)


def _drawn(given: T, stored: str) -> T | str:
    """Only numbers come from the database: a name there could load code."""
    if (lowest := settled(given, lambda each: each.low)) is given:
        return given
    if NUMBER.sub("", str(lowest)).replace("-", "") != NUMBER.sub("", stored).replace("-", ""):
        raise InputError("the stored setting isn't one of these")
    return stored
