"""The real learner, on random moves. It shows when the state's form settles, and whether the trace is right."""

import contextlib
import inspect
import re
from collections.abc import Collection, Iterator, Mapping

import numpy as np

from ..engine import Stream, enter, stream
from ..rules import Feedback, Game, Learner
from .draws import Draws, drawn_from
from .paths import Refusal, Value, quote, refusal_of
from .snapshots import Copier, Snapshot

LONGEST_OPENING = 64  # rounds before the form of the state repeats
ROUNDS = 2 * LONGEST_OPENING + 2


def feedback_of(game: Game, t: Value, x: Value, prediction: Value, y: Value, loss: Value, arm: Value) -> Feedback:
    heard, loss = game.feedback.tell(prediction, arm, y, loss)
    return Feedback(game, t, x, prediction, heard, loss, arm)


class RealLearner:
    def __init__(self, learner: Learner, game: Game, seed: int) -> None:
        self.original, self.game, self.seed, self.rng = learner, game, seed, Draws()
        self.prediction_shape = game.as_moves(np.empty(game.action_space.size)).shape
        self.drew_at_start = False
        self.is_single = False  # whether it computes in single precision

    def started(self, with_draws: bool = True) -> Value:
        """A fresh learner or, `with_draws`, a copy of one that draws from `self.rng` from then on."""
        rng = stream(self.seed, Stream.LEARNER)
        learner = enter(self.original, "the learner", self.game, rng).player
        self.drew_at_start = rng.random() != stream(self.seed, Stream.LEARNER).random()
        return Copier(lambda _, value: self.rng if value is rng else value)("self", learner) if with_draws else learner

    def random_moves(self, seed: int) -> dict[str, Value]:
        game, rng = self.game, np.random.default_rng(seed)
        x, y = (space.sample(rng, ROUNDS) for space in (game.context_space, game.outcome_space))
        if seed % 2:  # long runs of one move take a learner to the edge of its domain
            x, y = (rows[np.arange(ROUNDS) // 8] for rows in (x, y))
        draws = rng.random((ROUNDS, 2, self.rng.needed))
        return {"x": x, "y": game.as_moves(y), "chance": rng.random(ROUNDS), "draws": draws}

    def play(self, moves: Mapping[str, Value], with_draws: bool = True) -> Iterator[tuple[Value, Value]]:
        """The learner at the start, and then after each round with its prediction. It may give up past the horizon."""
        game, learner = self.game, self.started(with_draws)
        yield learner, None
        rows = zip(moves["x"], moves["y"], moves["chance"], moves["draws"], strict=True)
        for t, (x, y, chance, draws) in enumerate(rows, 1):
            try:
                with np.errstate(all="ignore"):
                    self.rng.give(draws[0])
                    prediction: Value = np.array(learner.predict(x.copy()), float).reshape(self.prediction_shape)[()]
                    arm = int(drawn_from(prediction, chance)) if game.draws else -1
                    loss = game.move_loss.value(prediction, y)
                    self.rng.give(draws[1])
                    learner.observe(feedback_of(game, t, x.copy(), prediction.copy(), y.copy(), loss, arm))
            except Exception as error:
                if t > game.rounds:
                    return
                raise refusal_of(error) from None
            yield learner, prediction

    def cycle(self) -> tuple[Collection[str], int, int]:
        """The lists that grow without end, the rounds before the rest of the form repeats, and its period."""
        moves = self.random_moves(0)
        snapshots = [Snapshot.of({"self": learner}).outline() for learner, _ in self.play(moves)]
        early, last = snapshots[: len(snapshots) // 2], snapshots[-1]
        logs = {name for name, length in last.lengths.items() if all(length > s.lengths.get(name, 0) for s in early)}
        for name, kind in last.form.items():
            if isinstance(kind, type) and issubclass(kind, Iterator):
                raise Refusal(f"{name} is an iterator, whose state can't be read{line_that_names(self.original, name)}")
        if logs:
            snapshots = [Snapshot.of({"self": learner}, logs).outline() for learner, _ in self.play(moves)]
        self.is_single = any(leaf.value == np.float32 for leaf in last.leaves.values())
        forms = [snapshot.form for snapshot in snapshots]
        sharing = [[leaf.within for leaf in snapshot.leaves.values()] for snapshot in snapshots[:2]]
        for end in range(1, min(LONGEST_OPENING + 1, len(forms) - 1) + 1):
            for opening in reversed(range(int(sharing[0] != sharing[1]), end)):
                if forms[end:] == forms[opening : opening - end]:
                    return logs, opening, end - opening
        name = next(filter(None, (a.difference(b) for a, b in zip(snapshots[::-1], snapshots[-2::-1], strict=False))))
        place = line_that_names(self.original, name)
        raise Refusal(f"the type or size of {name} doesn't settle within {LONGEST_OPENING} rounds{place}")


def line_that_names(learner: Learner, name: str) -> str:
    """Where a method that plays first mentions that attribute of the learner, or else where `predict` begins."""
    word = re.compile(rf"\.{re.findall(r'[^.[]+', name + '.predict')[1]}\b")
    methods = [getattr(type(learner), method) for method in ("update", "observe", "predict")]
    for method in methods:
        with contextlib.suppress(OSError, TypeError):
            lines, first = inspect.getsourcelines(method)
            for number, line in enumerate(lines, first):
                if word.search(line) and method.__module__ != Learner.__module__:
                    return quote(method.__code__.co_filename, number)
    code = inspect.unwrap(methods[-1]).__code__
    return quote(code.co_filename, code.co_firstlineno)
