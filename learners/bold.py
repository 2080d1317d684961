import collections
import functools
import heapq
import math

import attrs
import numpy as np

from arena.errors import CannotPlay
from arena.kernels import Array
from arena.rules import Feedback, Game, Learner, Transcript
from arena.rules.parameters import MAX_ROUNDS, whole

from ._experts import Move
from ._theorems import Theorems
from ._wrapper import Piece, Sums, Wrapper, fresh_copy, show, varied, weights_of

MAX_COPIES = 10_000
MAX_COORDINATES = 10**7  # copies times d


@attrs.define(slots=False)
class Bold(Wrapper):
    """Black-box learning under delay: each round goes to the first copy of `inner` that isn't waiting for feedback.

    If all are waiting, it starts another. A copy that has played its `horizon` retires.

    Tuning: under a constant delay τ there are τ + 1 copies, each tuned for exactly its share of the rounds. Otherwise
    the horizon is T/(τ/2 + 1) for a random delay of at most τ, and T/(τ + 1) when the adversary picks it.
    """

    source = "Joulani, György and Szepesvári, Online Learning under Delayed Feedback (ICML 2013)"

    inner: Learner
    horizon: int | None = None

    def check(self, game: Game) -> None:
        self.check_inner(varied(game, delay=0))

    def start(self, game: Game, rng: np.random.Generator) -> None:
        self.game, self.rng = game, rng
        self.schedule = _Schedule(game, None if self.horizon is None else whole(self.horizon, "horizon", 1, MAX_ROUNDS))
        most, limit = self.schedule.most_copies, min(MAX_COPIES, MAX_COORDINATES // game.dimension)
        if most > limit:
            raise CannotPlay(f"it may need {most:,} copies of the inner learner, and its limit for this d is {limit:,}")
        self.first = self.schedule.game_of(0)
        self.copies = {0: fresh_copy(self.inner, self.first, rng)}
        self.owners: dict[int, int] = {}  # of the rounds whose feedback is still to come
        self.predicted, self.weights = 0, weights_of(self.copies[0])

    def predict(self, x: Array) -> Move:
        if self.game.delay or not self.owners:  # live and without delay, a round may be predicted twice
            self.predicted += 1
            self.owners[self.predicted] = self.schedule.take()
        owner = self.owners[self.predicted]
        if owner not in self.copies:
            self.copies[owner] = fresh_copy(self.inner, self.schedule.game_of(owner), self.rng)
        prediction: Move = self.copies[owner].predict(x)
        show(self.weights, self.copies[owner])
        return prediction

    def observe(self, feedback: Feedback) -> None:
        owner = self.owners.pop(feedback.t if self.game.delay else self.predicted)
        self.copies[owner].observe(feedback)
        plays_on, free = self.schedule.release(owner), self.schedule.free
        show(self.weights, self.copies[free[0] if free else owner])
        if not plays_on:
            del self.copies[owner]

    def guarantees(self, game: Game) -> Theorems:
        schedule, how = self.schedule, "of the inner learner's bound"
        sums = Sums(self.inner, game, self.first, schedule.most_copies, source=self.source, allows_delay=True)
        games = [schedule.game_of(copy) for copy in range(schedule.most_copies)]
        planned = [Piece(each, range(each.rounds) if schedule.in_turn else None) for each in games]
        for theorem in sums.theorems:
            if sums.is_known(theorem):
                yield sums.before_play(theorem, planned, "over the copies", f"the sum over every possible copy {how}")
            if not (sums.is_known(theorem) and (schedule.in_turn or theorem.by_chance)):
                cut = functools.partial(_cut, self.horizon)
                yield sums.after_play(
                    theorem, cut, "over the copies used", f"the sum over the copies that played {how}"
                )


class _Schedule:
    """Which copy plays each round. It depends on nothing but when the feedback comes."""

    def __init__(self, game: Game, horizon: int | None) -> None:
        self.game = game
        self.in_turn = horizon is None and (game.delay_by == "constant" or game.delay == 0)
        mean_delay = game.delay / 2 if game.delay_by == "random" else game.delay
        self.horizon = int(horizon or math.ceil(game.rounds / (mean_delay + 1)))
        # When a copy starts, each of the others has retired or is waiting.
        self.most_copies = min(game.delay + (1 if self.in_turn else math.ceil(game.rounds / self.horizon)), game.rounds)
        self.played: list[int] = []
        self.free: list[int] = []  # a heap

    def _horizon_of(self, copy: int) -> int:
        return len(range(copy, self.game.rounds, self.game.delay + 1)) or 1 if self.in_turn else self.horizon

    def game_of(self, copy: int) -> Game:
        return varied(self.game, rounds=self._horizon_of(copy), delay=0, delay_by="constant")

    def take(self) -> int:
        if not self.free:
            self.free.append(len(self.played))
            self.played.append(0)
        copy = heapq.heappop(self.free)
        self.played[copy] += 1
        return copy

    def release(self, copy: int) -> bool:
        """Whether the copy, which has had its feedback, will play again. In turn, all play on past the horizon."""
        plays_on = self.in_turn or self.played[copy] < self.horizon
        if plays_on:
            heapq.heappush(self.free, copy)
        return plays_on


def _cut(horizon: int | None, transcript: Transcript) -> tuple[list[Piece], float]:
    """Each copy's rounds, as the rule makes them from the transcript's delays."""
    schedule = _Schedule(transcript.game, horizon)
    rows, due = collections.defaultdict(list), collections.defaultdict(list)
    for t, delay in enumerate(transcript.delays.tolist()):
        copy = schedule.take()
        rows[copy].append(t)
        due[t + delay].append(copy)
        for heard in due.pop(t, ()):
            schedule.release(heard)
    return [Piece(schedule.game_of(copy), np.array(played)) for copy, played in rows.items()], 0.0
