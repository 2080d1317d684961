"""One learner on one series: when it hears each outcome, and what it predicts for the rows that aren't scored."""

from collections.abc import Iterator

import attrs
import numpy as np

from ..data.dataset import Dataset, Rows
from ..engine import LiveLearner, Match, Script, Stream, stream
from ..engine.post import Post
from ..errors import InputError, PlayerError
from ..kernels import Array, Indices, Mask
from ..rules import Game
from .baselines import rmse
from .logged import Logged
from .playing import CURVE_POINTS, Pairing, Progress
from .result import Result


@attrs.define(eq=False)
class Forecaster:
    """One learner on the data. Unless it failed, it has final `weights` if it offers any, and `forecasts` for the
    rows that have no target, each made with `forecast_weights`."""

    result: Result = attrs.field(init=False)
    rmse: float | None = None
    regrets: dict[str, float] | None = None  # against each expert, over the rounds when it was awake
    weights: Array | None = None
    forecasts: list[float] = attrs.Factory(list)
    forecast_weights: list[Array | None] = attrs.field(factory=list, repr=False)


@attrs.frozen(eq=False)
class Schedule:
    """When a series' outcomes come, as a game of the scored rows alone. No theorem covers a round that isn't scored."""

    data: Dataset
    game: Game
    script: Script
    due: Rows | None = None  # for each round, the last row predicted without its outcome; None if the game draws it

    @classmethod
    def of(cls, data: Dataset, game: Game, block: int) -> "Schedule":
        moves = data.values, data.values if data.target is None else data.target
        if game.delay and game.delay_by == "random":
            if block > 1:
                raise InputError("--block needs a constant delay, not delay_by=random")
            return cls(data, game, Script(*moves))
        rounds, blocks = np.flatnonzero(data.scored), data.positions // block
        known = np.minimum(rounds + game.delay, len(blocks) - 1)
        due = known if block == 1 else np.searchsorted(blocks, blocks[known], side="right") - 1
        if block == 1 and (not game.delay or rounds[-1] == len(rounds) - 1):
            return cls(data, game, Script(*moves), due)
        delays = np.searchsorted(_rounds_and_future(data), due, side="right") - 1 - np.arange(len(rounds))
        late = attrs.evolve(game, delay=game.delay + block - 1, delay_by="adversary")
        return cls(data, late, Script(*moves, delays), due)

    def play(self, pairing: Pairing, seed: int, false_alarm: float, progress: Progress | None) -> Forecaster:
        forecaster, game, data, name = Forecaster(), self.game, self.data, pairing.labels[1]

        def look_ahead(match: Match) -> None:
            forecaster.weights = _shown(match)
            if isinstance(pairing.learner, Logged):
                return
            if game.sleeping and forecaster.weights is not None and (unseen := np.isnan(data.values).all(axis=0)).any():
                forecaster.weights = weights_among(_copy(match, name), ~unseen)
            if data.scored[: game.rounds].all():
                made = [(match.predict_next(x), _shown(match)) for x in data.future]
            else:
                live = LiveLearner.start(pairing.learner, game, stream(seed, Stream.LEARNER), name, late=True)
                made = list(self._in_their_turn(live, name, match.transcript.delays))
            forecaster.forecasts, forecaster.forecast_weights = [each[0] for each in made], [each[1] for each in made]

        forecaster.result = result = pairing.play(
            seed,
            keep=True,
            curve_points=CURVE_POINTS,
            false_alarm=false_alarm,
            progress=progress,
            afterwards=look_ahead,
        )
        if (moves := result.transcript) and data.y is not None:
            forecaster.rmse = rmse(moves.predictions, moves.y)
            if game.advice:
                regrets = (float((moves.losses - game.losses(column, moves.y)).sum()) for column in moves.filled_x.T)
                forecaster.regrets = dict(zip(data.names, regrets, strict=True))
        return forecaster

    def _in_their_turn(self, live: LiveLearner, name: str, delays: Indices) -> Iterator[tuple[float, Array | None]]:
        """Plays a series with gaps again, to predict each unscored row from just the outcomes due before it."""
        data, own = self.data, _rounds_and_future(self.data)
        assert data.y is not None
        due = own[np.minimum(np.arange(len(delays)) + delays, len(own) - 1)] if self.due is None else self.due
        post = Post({t: (t, row) for t, row in enumerate(due.tolist(), 1)})
        for row in range(np.flatnonzero(~data.scored)[-1] + 1):
            for t in post.arrivals(row - 1):
                live.update(data.x[own[t - 1]], data.y[own[t - 1]], t)
            # A gap among the rounds goes to a copy, so that the learner stays as it was in the game that was audited.
            player = live if data.scored[row] or row > own[len(due) - 1] else _copy(live, name)
            prediction = player.predict(data.x[row])
            if not data.scored[row]:
                yield prediction, player.weights


def _rounds_and_future(data: Dataset) -> Rows:
    """The rows that the learner itself predicts: those that are scored, and all that follow the last of them."""
    return np.flatnonzero(data.scored | ~np.logical_or.accumulate(data.scored[::-1])[::-1])


def _shown(match: Match) -> Array | None:
    return match.history.shown.copy() if match.history.shown.size else None


def weights_among(copy: LiveLearner, awake: Mask | np.bool_) -> Array | None:
    """The weights that a copy of a learner gives when only these experts are awake."""
    copy.predict(np.where(awake, copy.game.middle, np.nan))
    return copy.weights


def _copy(live: LiveLearner | Match, name: str) -> LiveLearner:
    try:
        return live.fork()
    except BaseException as error:
        raise PlayerError.of(f"the learner {name}", "to be copied", error) from None
