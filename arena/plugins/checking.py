"""Plays a plugin in several games, and explains what is wrong with it."""

import contextlib
from collections.abc import Iterable, Mapping
from typing import Any

import attrs
import numpy as np

from ..comparators import Domain
from ..engine import Loop, Stream, enter, stream
from ..engine.chance import watching_global_generators
from ..errors import InputError, PlayerError, suggestion
from ..kernels.jit import is_compiled
from ..rules import Game, Learner, Player
from ..rules.state import GENERATORS, State, changed, frozen, state_of, values_in
from ..runs import Pairing, Result, label
from ..runs.families import drawn
from ..specs import Kind, available, build, describe, parse
from . import game_checks
from .checkup import CheckFailed, Checkup, Problem
from .settings import Steady, identify, learner_for, names_of_games, plainest_games

ROUNDS = 60
STRESS_EXAMPLES = 300
OTHER_SHAPES = ({"d": 3, "low": 2.0, "high": 7.0}, {"low": -100.0, "high": 100.0})
EDGE_SHAPES = ({"d": 1}, {"rounds": 1})

_USE_RNG = "Draw from the rng given to start, or from view.rng."
_USE_START = "Make whatever changes in start, as an attribute of self."
_USE_GAME = "Take d and the range from the game, or raise CannotPlay in start."
_NAME_FILE = "For a game of your own, name its file with --game."


def check(player: object, game: Game | str | None = None) -> Checkup:
    """Checks a learner or an adversary, in `game` or else in several shapes of each game that it plays; or a game.

    In a player it looks for illegal moves, randomness outside the player's stream, state shared between games,
    compiled steps that differ from the same code in Python, and a broken guarantee. In a game it looks for parts that
    contradict each other. On any it raises `CheckFailed`, which is an `AssertionError`.
    """
    __tracebackhide__ = True
    kind, _ = identify(player, ("learner", "adversary", "game"))
    checkup = _check_game(player) if kind == "game" else _check_player(kind, player, game)
    if checkup.problems:
        raise CheckFailed(checkup)
    return checkup


def _check_game(spec: object) -> Checkup:
    game = build("game", spec, rounds=ROUNDS)
    try:
        problems = [Problem(message) for message in game_checks.faults(game)]
    except BaseException as error:
        failure = PlayerError.of("The game", "its check", error)
        problems = [Problem(f"{failure}.", failure.trace, failed=True)]
    if not problems and (result := Pairing.of(game, Steady(), "random", claim="T").play()).error:
        problems = [Problem(f"In a game of random moves, {result.error}.", result.traceback, failed=True)]
    warnings = []
    if not game.convex_loss and isinstance(game.comparators, Domain):
        advice = "Give a convex loss with its gradient, finitely many actions as Points, or comparators with an oracle."
        warnings = [Problem(f"A bound can be found violated in it, but never certified to hold. {advice}")]
    return Checkup(label(spec), (), tuple(problems), tuple(warnings))


def _check_player(kind: Kind, player: object, game: Game | str | None) -> Checkup:
    checker = _PlayerCheck(build(kind, player), label(player))
    games = checker.choose_games() if game is None else [game]
    for spec in games:
        has_rounds = not isinstance(spec, str) or "rounds" in parse(spec).kwargs
        checker.examine(build("game", spec) if has_rounds else build("game", spec, rounds=ROUNDS), vary=game is None)
    checker.note_failures(advise=game is None and checker.player.games is Player.games, tried=len(games))
    problems, warnings = (tuple(dict.fromkeys(found)) for found in (checker.problems, checker.warnings))
    return Checkup(checker.name, tuple(map(label, games)), problems, warnings)


@attrs.define
class _PlayerCheck:
    player: Player
    name: str
    problems: list[Problem] = attrs.Factory(list)
    warnings: list[Problem] = attrs.Factory(list)
    played: list[str] = attrs.Factory(list)  # the games in which it never failed
    failures: list[Result] = attrs.Factory(list)  # in the first shape of a game

    def choose_games(self) -> list[str]:
        names = names_of_games(self.player)
        known = available("game")
        for name in (name for name in names if name not in known):
            hint = f"{suggestion(str(name), known)} {_NAME_FILE}"
            self.problems.append(Problem(f"Its `games` has {name!r}, which is no game. {hint}"))
        games = list(plainest_games(self.player, ROUNDS))
        if not games and not self.problems:
            game = build("game", names[0] if names else "experts")
            try:
                enter(self.player, self.name, game, stream(0, Stream.LEARNER))
            except InputError as error:
                raise InputError(f'{error}. Name a game to check it in, as in --game "experts(d=2)"') from None
        return games

    def examine(self, game: Game, vary: bool) -> None:
        before, known = state_of(self.player), len(self.problems)
        first = self._play(game)
        if first.error:
            self.failures.append(first)
            return
        self._note(self.problems, first, "")
        self._repeat(game, first, before)
        if vary and len(self.problems) == known:
            self._reshape(game)
        if not any(problem.failed for problem in self.problems[known:]):
            self.played.append(game.name)
        if len(self.problems) > known:  # what follows would only find the same fault again
            return
        if is_compiled(self.player) and not _same_moves(first, self._play(game, loop="interpreted"), 1e-6):
            cause = "Compiled steps share their arrays with start: write into them, and keep each number's type."
            self.problems.append(Problem(f"In {first.game} it plays differently compiled and as Python. {cause}"))
        if not isinstance(self.player, Learner):
            hint = "This learner shows no weights, so view.weights is None."
            self._note(self.warnings, self._play(game, Steady()), hint)
        elif any(audit.guarantee for audit in first.audits):
            self._attack(game, self.player)

    def note_failures(self, advise: bool, tried: int) -> None:
        """A line that fails in several games is shown once. Which advice fits depends on whether any game went well."""
        hint = f"It fails in every game that was tried. {_NAME_FILE}" if len(self.failures) == tried else ""
        if self.played:
            names = repr(tuple(self.played)).replace("'", '"')
            hint = f"If it isn't meant for this game, say which it plays: put games = {names} in its class."
        faults: dict[str | None, Result] = {}
        for result in self.failures:
            frames = (result.traceback or "").rstrip().rpartition("\n")[0]
            faults.setdefault(frames or result.error, result)
        for result in faults.values():
            self._note(self.problems, result, hint if advise else "")

    def _play(self, game: Game, opponent: Learner | None = None, loop: Loop = "fastest") -> Result:
        if isinstance(self.player, Learner):
            players, names = (self.player, build("adversary", "random")), (self.name, "random")
        else:
            opponent = opponent or learner_for(game)
            players, names = (opponent, self.player), (label(opponent), self.name)
        with watching_global_generators() as used:
            result = Pairing(game, *players, (describe(game), *names)).play(keep=True, loop=loop, confirm=False)
        self.problems += [
            Problem(f"It draws from {name}, so a seed doesn't fix its games. {_USE_RNG}") for name in used
        ]
        return result

    def _note(self, findings: list[Problem], result: Result, hint: str) -> None:
        place = f"In {result.game} with one round" if result.rounds == 1 else f"In {result.game}"
        if result.error:
            named = result.learner if isinstance(self.player, Learner) else result.adversary
            error = result.error.replace(named, self.name)  # without the arrays that a family drew
            findings.append(Problem(f"{place}, {error}. {hint}".strip(), result.traceback, failed=True))
        elif result.verdict == "violated" and isinstance(self.player, Learner):
            audit = next(audit for audit in result.audits if audit.verdict == "violated")
            assert audit.regret is not None
            figures = (
                f"its regret against {audit.comparator} is {audit.regret[0]:.6g}, and the bound is {audit.bound:.6g}"
            )
            message = f"{place}, it breaks its own guarantee {audit.name!r}: in round {audit.round} {figures}."
            self.problems.append(
                Problem(f'{message} For the shortest such game: arena stress "{result.game}" "{self.name}"')
            )

    def _repeat(self, game: Game, first: Result, before: State) -> None:
        shared = changed(before, state_of(self.player))
        same = _same_moves(first, self._play(game))
        for name in shared:
            effect = "" if same else ", so the same seed gives another game"
            message = f"It changes {name}, which all its games share{effect}. {_USE_START}"
            (self.warnings if same else self.problems).append(Problem(message))
        if not same and not shared and not self.problems:
            causes = "It may make an unseeded generator, read the clock, or keep state between games."
            self.problems.append(Problem(f"The same seed gives two different games. {causes} {_USE_RNG}"))
        one, other = (
            enter(drawn(self.player, game, 0), "it", game, stream(seed, Stream.LEARNER)).player for seed in (0, 1)
        )
        for place, value in values_in(one):
            if isinstance(value, GENERATORS) and frozen(value) in state_of(other).get(place, ()):
                self.problems.append(Problem(f"Its generator {place} is the same for every seed. {_USE_RNG}"))

    def _reshape(self, game: Game) -> None:
        sleepers = [{"sleeping": True}] if game.advice and getattr(self.player, "handles_sleeping", False) else []
        trials: list[tuple[list[Problem], Iterable[Mapping[str, Any]], str]] = [
            (self.problems, OTHER_SHAPES, _USE_GAME),
            (self.problems, sleepers, "A sleeping expert's forecast is NaN."),
            (self.warnings, EDGE_SHAPES, "To refuse such a game, raise CannotPlay in start."),
        ]
        for findings, shapes, hint in trials:
            for shape in shapes:
                with contextlib.suppress(InputError):  # the game or the player may refuse a shape
                    if (other := build("game", game, **shape)) != game:
                        self._note(findings, self._play(other), hint)
            if self.problems:
                return

    def _attack(self, game: Game, learner: Learner) -> None:
        from ..search import stress

        found = stress(game, learner, examples=STRESS_EXAMPLES)
        self._note(self.problems, attrs.evolve(found.smallest or found.worst, game=describe(game)), "")


def _same_moves(first: Result, second: Result, tolerance: float = 0.0) -> bool:
    if first.transcript is None or second.transcript is None:
        return False
    pairs = ((getattr(first.transcript, move), getattr(second.transcript, move)) for move in ("x", "predictions", "y"))
    return all(np.allclose(a, b, tolerance, tolerance, equal_nan=True) for a, b in pairs)
