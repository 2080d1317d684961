"""A learner on its own, fed one round at a time: for live streams, for forks, and for learners that wrap others."""

import copy
from typing import Any

import attrs
import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError, Role
from ..kernels import Array
from ..kernels.choice import ahead, python_seconds
from ..rules import Feedback, Game, Guarantee, Learner
from ..rules.snapshot import Snapshot
from .history import ROUND, ROUND_WAS_READ, History, IllegalMove, place, protected
from .learning import LearnerSteps, shown_weights
from .players import Party, Started, enter, guarantees_of
from .referee import Referee
from .steps import GAME, Steps, Structs

Pending = tuple[Array, Array]  # a round's x and prediction


class _Caller(Party):
    """Whoever feeds a live learner. An illegal move is then a wrong call."""

    def blamed(self, when: str, error: BaseException) -> Exception:
        return InputError(f"{when}, {error}") if isinstance(error, IllegalMove) else GAME.blamed(when, error)


CALLER = _Caller(Role.ADVERSARY, "the caller")


def _offspring(rng: np.random.Generator) -> np.random.Generator:
    """A new stream. With `spawn` the key grows with each generation, which makes a line of forks quadratic."""
    seed = rng.bit_generator.seed_seq.spawn(1)[0].generate_state(4)  # type: ignore[attr-defined]
    return np.random.Generator(np.random.SFC64(seed))


class LiveLearner:
    """A started learner. Each x and y is checked against the game's rules. It can be copied and pickled.

    If it is `late`, each prediction is a round that waits for its `update`, and those may come in any order.
    """

    def __init__(self, game: Game, learner: Started[Learner], late: bool = False) -> None:
        draws = _offspring(learner.rng) if game.draws else learner.rng
        self._history = history = History(game, 1, draws, shown_weights(learner), keep_weights=False)
        structs: Structs = {}
        with ahead(python_seconds(game.rounds, game.dimension, learner.player)):
            self._steps = steps = LearnerSteps(learner, history, structs)
            referee = Referee(history, structs, learner.who, CALLER)
        self._predict = Steps(history, [*referee.check_context, steps.predict, *referee.check_prediction])
        self._update = Steps(history, [*referee.check_outcome, *referee.score, *referee.draw, steps.observe])
        self._observe = Steps(history, [steps.observe])
        self._waiting: dict[int, Pending] | None = {} if late else None  # by round
        self._has_predicted = False

    @classmethod
    def start(
        cls, learner: Learner, game: Game, rng: np.random.Generator, name: str = "", late: bool = False
    ) -> "LiveLearner":
        """Starts a fresh learner."""
        return LiveLearner(game, enter(learner, f"the learner {name or type(learner).__name__}", game, rng), late)

    @staticmethod
    def copy_of(original: LearnerSteps, streams: np.random.Generator, has_predicted: bool) -> "LiveLearner":
        """A copy of a learner in the middle of a game, with a new random stream."""
        game, learner, rng = original.history.game, original.learner, _offspring(streams)
        fork = LiveLearner(game, Started(Snapshot(original.player(), [learner.rng]).restore(rng), learner.who, rng))
        fork._resume(original.history.clock[ROUND], original.stationary, original.pending() if has_predicted else None)
        return fork

    @property
    def game(self) -> Game:
        return self._history.game

    @property
    def weights(self) -> Array | None:
        return self._history.shown.copy() if self._history.shown.size else None

    def guarantees(self) -> list[Guarantee]:
        """The learner's theorems. Ask before the first round."""
        return guarantees_of(self._steps.learner, self.game)

    def predict(self, x: ArrayLike = ()) -> Any:
        history, self._has_predicted = self._history, False
        self._place(x, history.x, "x")
        self._predict.run()
        if self._waiting is not None:
            self._waiting[history.clock[ROUND]] = history.x[1].copy(), history.predictions[1].copy()
            history.clock[ROUND] += 1
        else:
            self._has_predicted = True
        return protected(history.actions[1])

    def update(self, x: ArrayLike, y: ArrayLike, t: int | None = None) -> None:
        """Learns from one round. Unless x is the last one predicted, it is predicted first.

        If it is late, that is round t, counted from 1: by default, the oldest with this x that is still waiting.
        """
        if self._waiting is not None:
            self._update_late(self._waiting, x, y, t)
            return
        if not (self._has_predicted and _is_same(x, self._history.x[1])):
            LiveLearner.predict(self, x)
        self._conclude(y)

    def _update_late(self, waiting: dict[int, Pending], x: ArrayLike, y: ArrayLike, t: int | None) -> None:
        rounds, history = waiting if t is None else waiting.keys() & {t}, self._history
        if (t := next((each for each in rounds if _is_same(x, waiting[each][0])), None)) is None:
            raise InputError("no such round is waiting for its outcome: with a delay, predict each x before its update")
        now, history.clock[ROUND] = history.clock[ROUND], int(t)
        history.x[1], history.predictions[1] = waiting[t]
        try:
            self._conclude(y)
            del waiting[t]
        finally:
            history.clock[ROUND] = now

    def observe(self, feedback: Feedback, t: int | None = None) -> None:
        """Learns from feedback that a wrapper passes on. It is for the learner's own round t, by default the next."""
        if t is not None:
            self._history.clock[ROUND] = t
        self._history.load(feedback, is_heard=True)
        self._learn(self._observe)

    def fork(self) -> "LiveLearner":
        fork = LiveLearner.copy_of(self._steps, self._steps.learner.rng, self._has_predicted)
        fork._waiting = copy.copy(self._waiting)
        return fork

    @property
    def stationary(self) -> bool:
        return self._steps.stationary

    @property
    def randomised(self) -> bool:
        return self._steps.randomised

    def fingerprint(self) -> bytes:
        return Snapshot(self._steps.player(), [self._steps.learner.rng]).fingerprint()

    def _conclude(self, y: ArrayLike) -> None:
        self._place(y, self._history.y, "y")
        self._history.heard = None
        self._learn(self._update)

    def _learn(self, steps: Steps) -> None:
        steps.run()
        self._has_predicted = False
        self._history.clock[ROUND] += 1

    def _place(self, move: ArrayLike, column: Array, what: str) -> None:
        try:
            place(move, column[1], what)
        except IllegalMove as error:
            raise CALLER.blamed(f"in round {self._history.clock[ROUND]}", error) from None

    def _resume(self, t: int, stationary: bool, pending: Pending | None) -> None:
        self._history.clock[ROUND], self._history.clock[ROUND_WAS_READ] = t, not stationary
        if pending is not None:
            self._history.x[1], self._history.predictions[1] = pending
            self._has_predicted = True

    def __getstate__(self) -> Any:
        self._steps.player()
        pending = self._steps.pending() if self._has_predicted else None
        learner = attrs.evolve(self._steps.learner, original=None)
        return self.game, learner, self._waiting, (self._history.clock[ROUND], self.stationary, pending)

    def __setstate__(self, state: Any) -> None:
        game, learner, waiting, place_in_game = state
        LiveLearner.__init__(self, game, learner)
        self._waiting = waiting
        self._resume(*place_in_game)


def _is_same(given: ArrayLike, x: Array) -> bool:
    numbers = np.asarray(given, float)
    return numbers.tobytes() == x.tobytes() or np.array_equal(numbers.ravel(), x, equal_nan=True)
