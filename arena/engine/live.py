"""A learner on its own, fed one round at a time: for live streams, for forks, and for learners that wrap others."""

import hashlib
import io
from typing import Any

import cloudpickle
import numpy as np

from ..errors import InputError
from ..kernels import Array
from ..rules import Feedback, Game, Guarantee, Learner
from ..rules.copying import copy_of
from .history import ROUND, ROUND_WAS_READ, ROW, History, IllegalMove, place, protected
from .learning import LearnerSteps, shown_weights
from .players import Started, enter, guarantees_of
from .referee import GAME, Referee, context_fault, outcome_fault
from .steps import Steps, Structs


def _offspring(rng: np.random.Generator) -> np.random.Generator:
    """A new stream. With `spawn` the key grows with each generation, which makes a line of forks quadratic."""
    seed = rng.bit_generator.seed_seq.spawn(1)[0].generate_state(4)  # type: ignore[attr-defined]
    return np.random.Generator(np.random.SFC64(seed))


class LiveLearner:
    """A started learner. Each x and y is checked against the game's rules. It can be copied and pickled."""

    def __init__(self, game: Game, learner: Started[Learner]) -> None:
        draws = _offspring(learner.rng) if game.draws else learner.rng
        self._history = history = History(game, 1, draws, shown_weights(learner), keep_weights=False)
        structs: Structs = {}
        self._steps = steps = LearnerSteps(learner, history, structs)
        referee = Referee(history, structs, learner.who, GAME)
        self._predict = Steps(history, [steps.predict, *referee.check_prediction])
        self._score = Steps(history, referee.score)
        self._observe = Steps(history, [steps.observe, *referee.next_round])
        self._has_predicted = False

    @classmethod
    def start(cls, learner: Learner, game: Game, rng: np.random.Generator, name: str = "") -> "LiveLearner":
        """Starts a fresh copy of the learner."""
        return cls(game, enter(learner, f"the learner {name or type(learner).__name__}", game, rng))

    @staticmethod
    def copy_of(original: LearnerSteps, streams: np.random.Generator, has_predicted: bool) -> "LiveLearner":
        """A copy of a learner in the middle of a game, with a new random stream."""
        game, learner, rng = original.history.game, original.learner, _offspring(streams)
        player = copy_of(original.player(), {id(game): game, id(learner.rng): rng})
        fork = LiveLearner(game, Started(player, learner.who, rng))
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

    def predict(self, x: Any = ()) -> Any:
        self._has_predicted = False
        self._accept(x, self._history.x, "x", self.game.context_space.contains, context_fault)
        self._predict.run()
        self._has_predicted = True
        return protected(self._history.actions[1])

    def update(self, x: Any, y: Any) -> None:
        """Learns from one round. Unless x is the last one predicted, it is predicted first."""
        if not (self._has_predicted and np.array_equal(np.ravel(x).astype(float), self._history.x[1], equal_nan=True)):
            self.predict(x)
        self._accept(y, self._history.y, "y", self.game.outcome_space.contains, outcome_fault)
        self._score.run()
        self._learn()

    def observe(self, feedback: Feedback, t: int | None = None) -> None:
        """Learns from feedback that a wrapper passes on. It is for the learner's own round t, by default the next."""
        if t is not None:
            self._history.clock[ROUND] = t
        self._history.load(feedback)
        self._learn()

    def fork(self) -> "LiveLearner":
        return LiveLearner.copy_of(self._steps, self._steps.learner.rng, self._has_predicted)

    @property
    def stationary(self) -> bool:
        return self._steps.stationary

    @property
    def randomised(self) -> bool:
        return self._steps.randomised

    def fingerprint(self) -> bytes:
        state = io.BytesIO()
        pickler = _StatePickler(state)
        pickler.left_out = {id(self.game), id(self._steps.learner.rng), id(type(self._steps.learner.player))}
        pickler.dump(self._steps.player())
        return hashlib.blake2b(state.getbuffer(), digest_size=20).digest()

    def _learn(self) -> None:
        self._has_predicted = False
        self._observe.run()
        self._history.clock[ROW] = 1

    def _accept(self, move: Any, column: Array, what: str, allowed: Any, fault: Any) -> None:
        try:
            place(move, column[1], what)
            if not allowed(column[1]):
                raise IllegalMove(fault(self._history))
        except IllegalMove as error:
            raise InputError(f"in round {self._history.clock[ROUND]}, {error}") from None

    def _resume(self, t: int, stationary: bool, pending: tuple[Array, Array] | None) -> None:
        self._history.clock[ROUND], self._history.clock[ROUND_WAS_READ] = t, not stationary
        if pending is not None:
            self._history.x[1], self._history.predictions[1] = pending
            self._has_predicted = True

    def __getstate__(self) -> Any:
        self._steps.player()
        pending = self._steps.pending() if self._has_predicted else None
        return self.game, self._steps.learner, (self._history.clock.item(ROUND), self.stationary, pending)

    def __setstate__(self, state: Any) -> None:
        game, learner, place_in_game = state
        LiveLearner.__init__(self, game, learner)
        self._resume(*place_in_game)


class _StatePickler(cloudpickle.Pickler):  # type: ignore[misc]
    left_out: set[int]

    def persistent_id(self, thing: object) -> str | None:
        return type(thing).__name__ if id(thing) in self.left_out else None
