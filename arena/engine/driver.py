"""The one loop. A round is a list of steps on a history, and its feedback comes at once or through the post."""

import collections
import functools
from collections.abc import Callable, Iterator

from ..rules import Feedback, Learner, Transcript
from .history import ROUND, ROW, History
from .learning import LearnerSteps
from .players import Party, Started
from .post import Post
from .referee import Referee
from .steps import GAME, Step, Steps, Structs


class Driver:
    """A learner in a game, which can stop after any round and go on. A subclass says where the moves come from.

    The referee is compiled if it has `structs`, and the learner if it is also `fast`.
    """

    def __init__(
        self, learner: Started[Learner], history: History, structs: Structs | None, fast: bool, opponent: Party = GAME
    ) -> None:
        self.history, self.game = history, history.game
        self.learner = LearnerSteps(learner, history, structs if fast else None)
        self.referee = Referee(history, structs, learner.who, opponent)

    @property
    def t(self) -> int:
        """The round that comes next."""
        return self.history.clock[ROUND]

    def unfinished(self) -> Transcript:
        """A kept game that has stopped early. It has NaN for each prediction and loss that it didn't come to."""
        return self.history.rows[1:-1]

    @functools.cached_property
    def post(self) -> Post[Feedback]:
        return Post()

    def plan(self, play: list[Step]) -> None:
        """Takes the steps from a round's x to its score and its delay."""
        learning = [] if self.game.delay else [self.learner.observe]
        self.round = Steps(self.history, play + learning + self.referee.next_round)

    def advance(self, rounds: int, watch: Callable[[], None] | None = None) -> None:
        """`watch` is called before each round, or before them all if they are compiled. It may raise."""
        if self.game.delay:
            collections.deque(self.stops(rounds, watch), maxlen=0)
        else:
            self.round.run(rounds, watch)

    def stops(self, rounds: int, watch: Callable[[], None] | None = None) -> Iterator[int]:
        """Advances, and yields a round's number on either side of the learner's learning from it.

        Without a delay that is the whole round, and with one it is the arrival of the round's feedback.
        """
        for t in range(self.t, self.t + rounds):
            if not self.game.delay:
                yield t
                self.round.run(1, watch)
                yield t
                continue
            self.round.run(1, watch)
            self.post.send(t, self.history.round(back=1), t + self.history.delays.item(self.history.row - 1))
            for letter in self.post.arrivals(t):
                yield letter.t
                self.deliver(letter)
                yield letter.t

    def deliver(self, letter: Feedback) -> None:
        """Has the learner learn from an earlier round."""
        clock = self.history.clock
        now = clock[ROUND], clock[ROW]
        clock[ROUND], clock[ROW] = letter.t, self.history.spare_row
        try:
            self.history.load(letter)
            self._learning.run()
        finally:
            clock[ROUND], clock[ROW] = now

    @functools.cached_property
    def _learning(self) -> Steps:
        return Steps(self.history, [self.learner.observe])
