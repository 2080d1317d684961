"""The positions of a small game, each explored once, and the costliest ways through them."""

import math
from collections.abc import Hashable, Iterator
from typing import Any, NamedTuple

import numpy as np

from arena.errors import CannotPlay
from arena.kernels import Array, Indices, kernel
from arena.rules import Fork

from ._moves import Branch, Moves, TooLarge, in_units

MAX_CHOICES = 2**28  # states, summed over the rounds in which they can be met; each takes a byte


class NotStationary(Exception):
    """The learner looked at the round's number, so states from different rounds can't be merged."""


class Play(NamedTuple):
    """The number of each round's move, the learner's loss in each, and the most that the regret exceeds a bound by."""

    moves: Indices
    losses: Array
    excess: float


class Graph:
    """A state is a learner's, and the total of the moves' `rows`. Each is expanded once, in the order of first meeting.

    With no rows, no two games share a state. If only the differences of the totals matter, they are `relative`, and an
    edge pays for any rise in the least of them.
    """

    def __init__(
        self, moves: Moves, rows: Array | None, limit: int, relative: bool = False, stationary: bool = False
    ) -> None:
        self.moves, self.limit, self.relative, self.stationary = moves, limit, relative, stationary
        self.rounds, self.merges = moves.game.rounds, rows is not None
        self.rows, self.unit = in_units(np.zeros((len(moves), 1)) if rows is None else rows)
        self.states: dict[Hashable, int] = {}
        self.totals = [np.zeros(self.rows.shape[1], object)]
        self.successors: list[int] = []
        self.branches: list[Branch] = []
        self.rises: list[Array] = []

    def explore(self, learner: Fork, prediction: Any) -> "Graph":
        """`prediction` is the learner's for round 1, if it has made it already."""
        layer = [learner]
        for t in range(1, self.rounds + 1):
            # Layers seldom shrink, so a game that is too large shows long before the limit is reached.
            if len(self.successors) + len(layer) * (self.rounds - t + 1) * len(self.moves) > self.limit:
                raise TooLarge(self.limit)
            layer.reverse()  # so that each learner can be dropped once it is expanded
            layer = [child for _ in range(len(layer)) for child in self._expand(layer.pop(), t, prediction)]
            prediction = None
        return self

    def _expand(self, learner: Fork, t: int, prediction: Any) -> Iterator[Fork]:
        """Adds the next state's edges, and yields the learners of the new states that they lead to."""
        totals, is_last = self.totals[len(self.rises)] + self.rows, t == self.rounds
        rises = totals.min(axis=1) if self.relative else np.zeros(len(totals), object)
        totals -= rises[:, None]
        self.rises.append((rises / self.unit).astype(float))
        for after, (branch, child) in zip(totals, self.moves.branches(learner, prediction, is_last), strict=True):
            if self.stationary and not child.stationary:
                raise NotStationary
            key: Hashable = len(self.successors)
            if self.merges:
                key = tuple(after), None if is_last else child.fingerprint(), None if self.stationary else t
            if key not in self.states:
                self.states[key] = len(self.totals)
                self.totals.append(after.copy())
                yield child
            self.successors.append(self.states[key])
            self.branches.append(branch)

    def costliest(self) -> list[tuple[Branch, ...]]:
        """For each round and each total, the game that costs the learner most. The graph must not be `stationary`."""
        arrivals: dict[int, tuple[float, tuple[Branch, ...]]] = {0: (0.0, ())}
        for edge, (state, branch) in enumerate(zip(self.successors, self.branches, strict=True)):
            loss, game = arrivals[edge // len(self.moves)]
            if state not in arrivals or loss + branch.loss > arrivals[state][0]:
                arrivals[state] = loss + branch.loss, (*game, branch)
        games: dict[Hashable, tuple[Branch, ...]] = {}
        for state, (_, game) in sorted(arrivals.items(), key=lambda item: -item[1][0]):
            games.setdefault((len(game), *self.totals[state]) if self.merges else state, game)
        return [game for game in games.values() if game]

    def worst_play(self, against: Any, bounds: Array) -> Play:
        """By value iteration, which can solve thousands of rounds. `bounds` has each round's bound, or infinity."""
        successors = np.reshape(self.successors, (-1, len(self.moves)))
        losses = np.reshape([branch.loss for branch in self.branches], successors.shape)
        spans, totals = _spans(successors, self.rounds), (np.array(self.totals) / self.unit).astype(float)
        if (choices := int(np.diff(spans[:-1]).sum())) > MAX_CHOICES:
            raise CannotPlay(f"it would weigh {choices:,} choices, and its limit is {MAX_CHOICES:,}: play fewer rounds")
        least = np.zeros(len(totals)) if self.relative else against.least(totals)
        states, moves, excess = _longest_path(successors, losses - self.rises, least, bounds, spans, choices)
        return Play(moves, losses[states, moves], excess)


def _spans(successors: Indices, rounds: int) -> Indices:
    """After each number of rounds, a run of states that holds all that can be met then."""
    spans, least, most = [(0, 1)], successors.min(axis=1), successors.max(axis=1)
    for _ in range(rounds):
        reached = slice(*spans[-1])
        spans.append((least[reached].min(), most[reached].max() + 1))
    return np.array(spans)


@kernel(seconds=lambda successors, *rest: 1e-6 * successors.shape[1] * rest[-1])
def _longest_path(successors: Indices, gains: Array, least: Array, bounds: Array, spans: Indices, place: int) -> Any:
    """Values each state from the last round back, with the option of stopping there, then walks forward."""
    rounds, choices = bounds.size, np.empty(place, np.uint8)
    now, later = np.empty(least.size), -least - bounds[-1]
    for t in range(rounds - 1, -1, -1):
        place -= spans[t, 1] - spans[t, 0]
        for state in range(spans[t, 0], spans[t, 1]):
            best, choice = -math.inf, 0
            for move in range(gains.shape[1]):
                value = gains[state, move] + later[successors[state, move]]
                if value > best:
                    best, choice = value, move
            now[state] = max(best, -least[state] - bounds[t - 1]) if t else best
            choices[place + state - spans[t, 0]] = choice
        now, later = later, now
    states, moves, state = np.empty(rounds, np.int64), np.empty(rounds, np.int64), 0
    for t in range(rounds):
        states[t], moves[t] = state, choices[place + state - spans[t, 0]]
        state, place = successors[state, moves[t]], place + spans[t, 1] - spans[t, 0]
    return states, moves, later[0]
