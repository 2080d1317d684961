"""Whether predictions or a verdict depend on a game's horizon or range. It is tried, so it works for any code."""

import contextlib
from collections.abc import Iterator, Sequence

import attrs
import numpy as np

from ..auditor import Audit
from ..engine import LiveLearner, Stream, stream
from ..errors import InputError, PlayerError
from ..kernels import Array
from ..rules import Game, Learner
from ..rules.precision import SINGLE, is_single
from .playing import Pairing, game as build_game
from .result import Result
from .sizing import takes

TRIAL_ROUNDS = 48


def uses_horizon(game: Game, learner: Learner) -> bool:
    return _predicts_otherwise(game, learner, rounds=game.rounds * 16 if game.rounds < 1000 else game.rounds // 16)


def uses_range(game: Game, learner: Learner) -> bool:
    wider = {"low": game.low / 2 if game.low >= 0 else game.low - 3 * game.B, "high": game.high + 20 * game.B}
    return _predicts_otherwise(game, learner, **{end: value for end, value in wider.items() if takes(game, end)})


def rests_on_range(pairing: Pairing, result: Result, unknown: Sequence[str]) -> bool:
    """Whether the same moves are judged otherwise if the ends of the range that are `unknown` lie further out."""
    if result.error or pairing.claim is None:
        return False
    (audit,) = result.audits
    for wider in _wider(pairing.game, unknown):
        try:
            others = attrs.evolve(pairing, game=wider).play(result.seed).audits
        except InputError:  # the claim is not a number there
            return True
        if not others or _differ(audit, others[0]):
            return True
    return False


def _differ(first: Audit, second: Audit) -> bool:
    """Whether the regret stands at another distance from the bound, by more than a solver's tolerance."""
    if {first.verdict, second.verdict} == {"holds", "violated"}:
        return True
    if not (first.regret and second.regret) or first.bound is None or second.bound is None:
        return first.verdict != second.verdict
    (a, b), (c, d) = ([end - first.bound for end in first.regret], [end - second.bound for end in second.regret])
    return max(a, c) - min(b, d) > 1e-4 * (abs(first.bound) + abs(first.regret[0]))


def _wider(game: Game, ends: Sequence[str]) -> Iterator[Game]:
    """For each of these ends, a game in which it lies far out, or else as far as the loss allows."""
    far = 1000 * max(game.B, 1.0)
    choices = {"low": (game.low - far, 0.0, game.low / 2), "high": (game.high + far, 1.0, game.high + game.B)}
    for end in choices.keys() & set(ends):
        for value in choices[end]:
            with contextlib.suppress(InputError):
                if not game.low <= value <= game.high:
                    yield build_game(game, **{end: value})
                    break


def _predicts_otherwise(game: Game, learner: Learner, **changes: float) -> bool:
    """Plays the same random rounds in the game and in the changed one. A learner that can play only one differs."""
    rng, rounds = np.random.default_rng(0), min(game.rounds, TRIAL_ROUNDS)
    contexts, outcomes = game.context_space.sample(rng, rounds), game.outcome_space.sample(rng, rounds)
    try:
        other = build_game(game, **changes)
    except InputError:  # its loss allows no other range
        return False
    runs: list[list[object]] = [[], []]
    weights: list[Array] = []
    for predictions, rules in zip(runs, (game, other), strict=True):
        with contextlib.suppress(InputError, PlayerError):
            live = LiveLearner.start(learner, rules, stream(0, Stream.LEARNER))
            for x, y in zip(contexts, outcomes, strict=True):
                predictions.append(live.predict(x))
                live.update(x, y)
                weights += [] if live.weights is None else [live.weights]
            predictions.append(live.predict(contexts[0]))
    first, second = map(np.array, runs)
    is_rough = any(
        each.size and is_single(each) for each in (first, np.concatenate([[], *weights]))
    )  # a learner in float32
    rounding = SINGLE * TRIAL_ROUNDS * max(other.B, abs(other.middle)) if is_rough else 1e-9 * game.B
    return first.shape != second.shape or not np.allclose(first, second, rtol=1e-12, atol=rounding)
