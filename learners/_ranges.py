"""The numbers that a learner may predict, so that one definition of it both forecasts and plays an interval."""

import math

import numpy as np

from arena.comparators import Family
from arena.errors import CannotPlay, InputError
from arena.kernels import Array, compiled, draw
from arena.needs import GRADIENTS
from arena.rules import Feedback, Game, Guarantee, Transcript

from ._experts import Hypotheses, losses_of
from ._needs import INTERVAL, OWN_LOSS
from ._theorems import Sourced
from ._tuning import known


@compiled
class Range:
    """The outcomes' range when forecasting, and otherwise the domain."""

    def __init__(self, game: Game) -> None:
        self.game, self.against = game, game.comparators if game.forecasting else game.domain
        self.low, self.high = game.prediction_range
        self.clipping_helps = not game.forecasting or _clipping_helps(game)

    def steepest(self, margin: float = 0.0) -> float:
        """A bound on the loss's slope, for predictions up to `margin` outside [low, high]."""
        game = self.game
        least, most = game.loss.slope_range((self.low - margin, self.high + margin), (game.low, game.high))
        return float(max(-least, most))

    def radii(self) -> list[float]:
        """The radii that a net is tuned among: four to each halving, until approximating costs less than a round."""
        halvings = math.ceil(math.log2(self.game.rounds)) + 2
        return [(self.high - self.low) / 2 * 2 ** (-step / 4) for step in range(4 * halvings + 1)]

    def approximation(self, radius: float) -> float:
        """The most that a member of the class gains, over the game, on the nearest function of a clipped net."""
        return self.game.rounds * radius * self.steepest(0.0 if self.clipping_helps else radius)

    def may_clip(self, net: Family) -> Hypotheses:
        """The hypothesis of `approximation`."""
        text = "clipping to the range never raises the loss, or the class is known to stay in the range"
        return {text: self.clipping_helps or net.stays_within(self.low, self.high)}

    def score(self, predictions: Array, feedback: Feedback, out: Array) -> None:
        losses_of(self.game.loss, predictions, feedback.y, out)

    def slope(self, feedback: Feedback) -> float:
        slope: float = feedback.slope
        return slope


@compiled
class PointRange(Range):
    """In a game of points, each number is a point with one coordinate."""

    def score(self, predictions: Array, feedback: Feedback, out: Array) -> None:
        loss, y = self.game.point_loss, feedback.y
        for k in range(out.size):
            out[k] = loss.value(predictions[k : k + 1], y)

    def slope(self, feedback: Feedback) -> float:
        gradient: float = feedback.gradient[0]
        return gradient


def _clipping_helps(game: Game) -> bool:
    outcomes = game.outcome_space.nearest(np.linspace([game.low], [game.high], 33))[:, 0]
    slopes = game.loss.slopes(np.array([[game.low], [game.high]]), outcomes)
    return bool(slopes[0].max() <= 0 <= slopes[1].min())


def range_of(game: Game) -> Range:
    numbers = Range(game) if game.forecasting else PointRange(game)
    known(numbers.steepest())
    return numbers


class Grid(Sourced):
    """A bandit on an interval. It draws one of its evenly spaced `points` by their `chances`, and knows its `bound`."""

    needs = (INTERVAL, GRADIENTS, OWN_LOSS)
    feedbacks = ("bandit",)

    losses: tuple[float, float] | None
    points: Array
    chances: Array
    bound: float

    def start(self, game: Game, rng: np.random.Generator) -> None:
        self.range, self.rng = range_of(game), rng
        self.least, self.most = _loss_range(game, self.losses)
        self.width, self.s = self.range.high - self.range.low, self.most - self.least
        self.tune(game)

    def tune(self, game: Game) -> None:
        raise NotImplementedError

    def predict(self, x: Array) -> float:
        # The draw is kept nowhere, or an adversary could read it from a fork.
        return float(self.points[draw(self.chances, self.rng.random())])

    def charge(self, feedback: Feedback) -> tuple[int, float]:
        """The place of the point played, and its loss over its chance. If the feedback is late, that may be 0 now."""
        size = self.points.size
        played = min(int((feedback.prediction[0] - self.range.low) / self.width * size), size - 1)
        return played, (feedback.loss - self.least) / max(self.chances[played], 1e-100)

    def expected_regret(self, statement: str) -> Guarantee:
        return self.theorem(
            "expected regret",
            self.bound,
            statement,
            against=self.range.against,
            hypotheses={"every point's loss is in the range that it was tuned for": self._losses_are_in_range},
            in_expectation=True,
        )

    def _losses_are_in_range(self, transcript: Transcript) -> bool:
        slack, y = 1e-9 * self.s, np.unique(transcript.y, axis=0)
        losses = (transcript.game.losses(np.full((len(y), 1), point), y) for point in self.points)
        return all(self.least - slack <= each.min() and each.max() <= self.most + slack for each in losses)


def _loss_range(game: Game, given: tuple[float, float] | None) -> tuple[float, float]:
    """The least and the greatest loss on an interval, which a bandit needs to know."""
    if given is not None:
        if len(given) != 2 or not -np.inf < given[0] < given[1] < np.inf:
            raise InputError(f"losses must be two finite numbers, the lesser first, not {list(given)}")
        return given
    if game.y_size > 1 or not (game.linear or game.loss.never_negative):
        raise CannotPlay("it must be told the least and the greatest loss, as in net_exp3(losses=[-1, 1])")
    ends, outcomes = np.meshgrid(game.prediction_range, [game.low, game.high])
    corners = game.losses(ends.reshape(4, 1), outcomes.reshape(4, 1))
    least, most = float(corners.min()) if game.linear else 0.0, float(corners.max())
    return least, most if most > least else least + 1
