"""The pairs that a scenario asks for. A pair is a learner and an adversary in one game, with one horizon."""

import functools
import itertools
import re
import shlex
from pathlib import Path

import attrs

from ..errors import InputError
from ..workers import Entry
from ..workers.digests import digest, framework_digest, library_versions
from ..workers.entries import plugins_digest
from .scenario import MAX_GAMES, Scenario

CURVE_SEEDS = 20


@attrs.frozen(slots=False)
class Pair:
    game: Entry
    learner: Entry
    adversary: Entry
    measures: tuple[Entry, ...]
    rounds: int
    false_alarm: float  # of each game
    draws: bool  # whether the game has audits that use that rate
    timeout: float  # of each game
    last_curve_seed: int  # games up to this seed keep their curves
    games: int = 1  # of each pair, whether or not some are stored
    revision: int = 0  # how often the store has found that its plugins' behaviour or imports had changed

    @property
    def entries(self) -> tuple[Entry, ...]:
        return tuple(filter(None, (self.game, self.learner, self.adversary, *self.measures, self.learner.claim)))

    @property
    def labels(self) -> tuple[str, str, str]:
        return self.game.label, self.learner.label, self.adversary.label

    @property
    def files(self) -> list[Path]:
        return [path for entry in self.entries for path in entry.files]

    @functools.cached_property
    def code(self) -> str:
        return plugins_digest(self.entries)

    @functools.cached_property
    def key(self) -> str:
        setting = self.labels, [entry.digest for entry in self.entries], self.rounds, self.draws and self.false_alarm
        return digest(framework_digest(), library_versions(), setting, self.revision)

    def command(self, folder: Path) -> str | None:
        """What plays one of its games again, given `--seed`. No command can name an object from a program."""
        parts = [part for entry in self.entries for part in entry.parts or [entry]]
        if any(isinstance(part.source, bytes) for part in parts):
            return None
        words = ["arena", "play", *(re.sub("^-", " -", str(part.source)) for part in parts[:3])]
        words += [f"--{p.role.replace('_', '-')}" + ("" if p.source is True else f"={p.source!s}") for p in parts[3:]]
        words += ["--rounds", str(self.rounds)]
        words += ["--false-alarm", repr(self.false_alarm)] if self.draws else []
        moves = self.files and folder != Path()
        return (f"cd {shlex.quote(str(folder))} && " if moves else "") + shlex.join(words)


def pairs_of(scenario: Scenario, false_alarm: float) -> list[Pair]:
    """Half the false-alarm rate is for the games' own audits. Each gets the share that it would have in the largest
    tournament allowed, so a stored result is still right after the scenario has grown."""
    if not isinstance(false_alarm, float) or not 1e-200 <= false_alarm < 1:
        raise InputError(f"the false-alarm rate must lie between 1e-200 and 1, not {false_alarm!r}")
    share, last_curve_seed = float(f"{false_alarm / (2 * MAX_GAMES):.15g}"), scenario.seeds[:CURVE_SEEDS][-1]
    pairs = []
    for entry, rounds in itertools.product(scenario.games, scenario.rounds):
        entry = attrs.evolve(entry, rounds=rounds)
        game = entry.build(scenario.folder)
        timeout = scenario.timeout or default_timeout(game.rounds)
        for learner, adversary in itertools.product(scenario.learners, scenario.adversaries):
            details = game.rounds, share, game.draws, timeout, last_curve_seed, len(scenario.seeds)
            pairs.append(Pair(entry, learner, adversary, scenario.measures, *details))
    return pairs


def default_timeout(rounds: int) -> float:
    return 60 + rounds / 1000
