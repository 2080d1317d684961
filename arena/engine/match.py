"""One game between a learner and an adversary, with the referee at every move."""

import functools
from collections.abc import Callable, Iterator
from typing import Any, Literal

import numpy as np

from ..errors import InputError
from ..kernels import Array
from ..kernels.choice import compiling, is_compiling
from ..kernels.jit import is_compiled
from ..rules import Adversary, Game, Learner, Transcript
from ..rules.transcript import MAX_KEPT_NUMBERS
from .driver import Driver
from .history import ROUND, History, protected
from .learning import LearnerSteps, shown_weights
from .live import LiveLearner
from .players import Started, Stream, draws_of, stream
from .steps import Steps, Structs
from .views import adversary_steps

# With "learner", a built-in adversary is not compiled. With "interpreted", no player is.
Loop = Literal["fastest", "learner", "interpreted"]

BLOCK_NUMBERS = 2**19  # in one column of a block: smaller ones pay more for Python, and larger ones for memory
BLOCK_ROUNDS = (16, 2**15)
FREE_HISTORY_NUMBERS = 2**24  # a Python adversary gets a history this large without asking


class Match(Driver):
    """With `keep`, the whole `transcript` stays, and with `keep_weights` it has the weights if there is room."""

    def __init__(
        self,
        game: Game,
        learner: Started[Learner],
        adversary: Started[Adversary],
        seed: int,
        keep: bool = False,
        keep_weights: bool = False,
        loop: Loop = "fastest",
        watch: Callable[[], None] | None = None,  # is called before each round, or each compiled block
    ) -> None:
        self.watch = watch
        shown = shown_weights(learner)
        numbers = game.rounds * (game.x_size + game.action_space.size + game.y_size + 3)
        with_weights = numbers + game.rounds * shown.size
        if adversary.player.needs_history or (
            not is_compiled(adversary.player) and with_weights <= FREE_HISTORY_NUMBERS
        ):
            keep = keep_weights = True
        if keep and numbers > MAX_KEPT_NUMBERS:
            raise InputError(
                f"this game needs its whole transcript, of {numbers:,} numbers, and the limit is "
                f"{MAX_KEPT_NUMBERS:,}: play fewer rounds or a smaller d"
            )
        width = max(game.dimension, game.x_size, game.y_size)
        self.block = min(max(BLOCK_NUMBERS // width, BLOCK_ROUNDS[0]), BLOCK_ROUNDS[1], game.rounds)
        keep_weights = keep and keep_weights and with_weights <= MAX_KEPT_NUMBERS
        rows = game.rounds if keep else self.block
        history, structs = History(game, rows, draws_of(game, seed), shown, keep_weights, adversary.player), Structs()
        super().__init__(learner, history, structs, loop != "interpreted", adversary.who)
        self.fork, referee = Forks(self.learner, seed), self.referee
        with compiling(loop == "fastest" and is_compiling()):
            context, outcome, delay = adversary_steps(
                adversary, history, self.fork, None if loop == "interpreted" else structs
            )
        prediction, outcome = [self.learner.predict, *referee.check_prediction], outcome + referee.check_outcome
        play = outcome + prediction if game.hides_prediction else prediction + outcome
        self._outcome = outcome[0]
        self.plan(context + referee.check_context + play + referee.score + referee.draw + delay + referee.delay)

    @property
    def transcript(self) -> Transcript:
        return self.history.rows[1 : self.history.row]

    def blocks(self) -> Iterator[Transcript]:
        """Plays the game. Each block of rounds is valid until the next is asked for."""
        for played in range(0, self.game.rounds, self.block):
            if self.history.row == self.history.spare_row:
                self.history.start_over()
            first = self.history.row
            self.advance(min(self.block, self.game.rounds - played), self.watch)
            if self.t > self.game.rounds:
                self._outcome.update_object()  # measures may read the adversary's numbers
            yield self.history.rows[first : self.history.row]

    def predict_next(self, x: Array) -> Any:
        """After the game, the learner's prediction for a round that is never scored."""
        for letter in self.post.arrivals(self.t - 1) if self.game.delay else ():
            self.deliver(letter)
        self.history.x[self.history.row] = x
        Steps(self.history, [self.learner.predict, *self.referee.check_prediction]).run()
        self.history.clock[ROUND] += 1
        return protected(self.history.actions[self.history.row])


class Forks:
    """Makes copies of the learner. It holds no `Match`, since a cycle would keep the history in memory."""

    def __init__(self, learner: LearnerSteps, seed: int) -> None:
        self.learner, self.seed, self.count = learner, seed, 0

    @functools.cached_property
    def _streams(self) -> np.random.Generator:
        return stream(self.seed, Stream.FORKS)

    def __call__(self, has_predicted: bool = False) -> LiveLearner:
        self.count += 1
        return LiveLearner.copy_of(self.learner, self._streams, has_predicted)
