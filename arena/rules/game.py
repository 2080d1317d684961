"""A game: its parameters, its parts, and what players and the auditor derive from them."""

import functools
import math
import re
from collections.abc import Callable
from types import ModuleType
from typing import Any, ClassVar, TypeVar, cast

import attrs
import numpy as np

from ..comparators import ComparatorClass, Domain, LinearClass, Ridge, Simplex
from ..comparators.linear import is_linear
from ..errors import InputError
from ..feedback import Hearing
from ..forms import is_exactly
from ..kernels import Array
from ..losses import Linear, LogWealth, Loss, PointLoss, Square
from ..losses.curved import AnyCurved, Quadratic
from ..regrets import Regret
from ..spaces import Advice, Points, Space
from .convexity import why_not_convex
from .parameters import as_comparators, as_delay, as_loss, as_regret, as_rounds, one_of
from .parts import Rules

F = TypeVar("F", bound=Callable[..., object])


def remembered(function: F) -> F:
    """For a function of a game, and perhaps of more, that a search or a tournament asks for in every game it plays.

    The game is known by its identity, since it is slow to compare. So is any other argument that has no hash.
    """
    answers: dict[tuple[object, ...], tuple[object, ...]] = {}

    @functools.wraps(function)
    def remembering(game: object, *more: object) -> object:
        key = id(game), *[id(each) if each.__hash__ is None else each for each in more]
        if (known := answers.get(key)) is None:
            if len(answers) >= 128:
                answers.clear()
            known = answers[key] = function(game, *more), game, more  # while they are kept, their identity is theirs
        return known[0]

    return cast(F, remembering)


def _derived() -> Any:
    return attrs.field(init=False, eq=False, repr=False)


@attrs.frozen(slots=False, kw_only=True)
class Game:
    """A subclass is an attrs class that lists its parameters and gives `rules`. Everything else follows from those.

    In the checks and the score, every move is an array, of one entry if the move is a number. In a transcript, T
    rounds of x have the shape (T, x_size). Predictions and y have the shape (T,) when forecasting, and otherwise
    (T, dimension) and (T, y_size).
    """

    name: ClassVar[str]

    rounds: int = attrs.field(default=1000, converter=as_rounds)
    against: ComparatorClass | None = attrs.field(default=None, converter=as_comparators)
    delay: int = attrs.field(default=0, converter=as_delay)
    delay_by: str = attrs.field(default="constant", validator=one_of("constant", "random", "adversary"))
    regret: Regret = attrs.field(default=None, converter=as_regret)  # by default, that of the rules

    # These are fields, and not properties, so that compiled steps can read them.
    parts: Rules = _derived()
    context_space: Space = _derived()
    action_space: Space = _derived()
    outcome_space: Space = _derived()
    forecasting: bool = _derived()  # whether the learner predicts a number from a context, or plays a point
    advice: bool = _derived()  # whether x holds experts' forecasts
    has_features: bool = _derived()  # whether x is a point that a number is predicted from, as in regression
    sleeping: bool = _derived()
    hints: bool = _derived()  # whether x is a hint at y
    draws: bool = _derived()  # whether the arena draws an expert from each prediction
    feedback: Hearing = _derived()
    loss: Any = _derived()
    point_loss: PointLoss = _derived()
    why_not_convex: str | None = _derived()
    domain: Domain = _derived()  # of the points played or, when forecasting, of the weights
    dimension: int = _derived()  # the size of those
    d: int = _derived()  # the dimension, unless the game has a parameter d
    low: float = _derived()  # the range of an outcome's coordinates
    high: float = _derived()

    def __init_subclass__(cls) -> None:
        if not hasattr(cls, "name"):
            cls.name = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", cls.__name__).lower()

    def rules(self) -> Rules:
        raise InputError(f"{type(self).__name__} has no rules(), which must return arena.Rules(...)")

    def __attrs_post_init__(self) -> None:
        if (type(self).score, type(self).losses) != (Game.score, Game.losses):
            raise InputError("a game's own score would not be audited: give the loss in rules(), as Rules(loss=...)")
        rules = self.rules()
        if not isinstance(rules, Rules):
            raise InputError(f"rules() must return arena.Rules(...), not {rules!r}")
        dimension = (rules.contexts if rules.forecasting else rules.actions).size
        self._derive(
            parts=rules,
            context_space=rules.contexts,
            action_space=rules.actions,
            outcome_space=rules.outcomes,
            forecasting=rules.forecasting,
            advice=isinstance(rules.contexts, Advice),
            has_features=rules.forecasting and not isinstance(rules.contexts, Advice),
            sleeping=getattr(rules.contexts, "sleeping", False),
            hints=not rules.forecasting and rules.contexts == rules.outcomes,
            draws=rules.draws,
            feedback=rules.feedback,
            loss=rules.loss,
            point_loss=rules.point_loss,
            why_not_convex=why_not_convex(rules, self.against or rules.comparators),
            domain=Simplex() if rules.forecasting else rules.actions.domain,
            dimension=dimension,
            d=getattr(self, "d", dimension),
            low=rules.outcomes.extent()[0],
            high=rules.outcomes.extent()[1],
        )
        self.domain.check(self)
        self.comparators.check(self)
        self._check_contexts()
        object.__setattr__(self, "regret", as_regret(self.regret) or rules.regret)
        self.regret.check(self)

    def _check_contexts(self) -> None:
        """A vector is a function of x only when forecasting, so otherwise it would ignore x without a word."""
        actions, against = self.action_space, self.comparators
        is_a_number = actions.size == 1 and self.x_size and not (self.forecasting or self.hints)
        if is_a_number and isinstance(against, LinearClass | Ridge) and not self.parts.are_the_actions(against):
            raise InputError(
                "these comparators would be constants that ignore x. To compete with functions of x, give an Interval "
                "as the actions, and let the loss do any rounding, as in lambda p, y: float(p * y <= 0)"
            )

    def __deepcopy__(self, memo: object) -> "Game":
        """It is frozen, so the copies of a player can share it."""
        return self

    def _derive(self, **values: Any) -> None:
        """A parameter may share a name with what is derived only if it agrees, since the auditor trusts the name."""
        for field in attrs.fields(type(self)):
            if field.init and field.name in values:
                given, derived = getattr(self, field.name), values[field.name]
                if (as_loss(given) if field.name == "loss" and isinstance(given, str) else given) != derived:
                    raise InputError(
                        f"{field.name} is {given!r}, but by the rules it is {derived!r}: rename the parameter"
                    )
            elif field.init and isinstance(getattr(Game, field.name, None), property):
                raise InputError(f"every game has a {field.name} already: rename the parameter")
        for name, value in values.items():
            object.__setattr__(self, name, value)

    @property
    def B(self) -> float:
        return (self.high - self.low) / 2

    @property
    def middle(self) -> float:
        return (self.low + self.high) / 2

    @property
    def comparators(self) -> ComparatorClass:
        """The class that the game's regret is against."""
        against: ComparatorClass = self.against or self.parts.comparators
        return against

    @property
    def listed_actions(self) -> Array | None:
        return self.action_space.domain.array if is_exactly(self.action_space, Points) else None

    @property
    def x_size(self) -> int:
        return self.context_space.size

    @property
    def x_range(self) -> tuple[float, float]:
        return self.context_space.extent()

    @property
    def y_size(self) -> int:
        return self.outcome_space.size

    @property
    def prediction_range(self) -> tuple[float, float]:
        """The range of a sensible prediction's coordinates: that of the outcomes for a forecast, else the domain's."""
        return (self.low, self.high) if self.forecasting else self.domain.extent()

    @property
    def zero_prediction(self) -> float:
        """What the vector 0 predicts, in each coordinate."""
        return self.middle if self.forecasting else 0.0

    @property
    def convex_loss(self) -> bool:
        """Whether the loss is convex in the action, and has a gradient."""
        return self.why_not_convex is None

    @property
    def convex(self) -> bool:
        return self.convex_loss and self.action_space.is_convex

    @property
    def linear(self) -> bool:
        return not self.forecasting and is_exactly(self.loss, Linear)

    @property
    def least_squares(self) -> bool:
        """Whether a number is forecast under the square loss."""
        return self.forecasting and is_exactly(self.loss, Square)

    @property
    def move_loss(self) -> Loss | PointLoss:
        """The loss of moves as the players have them: numbers when forecasting, and otherwise points."""
        return cast(Loss, self.loss) if self.forecasting else self.point_loss

    @property
    def hides_prediction(self) -> bool:
        """Whether the adversary picks y without seeing the prediction. A bandit's own draw is its only secret."""
        return not (self.feedback.shows_outcome or self.draws)

    @property
    def slope_range(self) -> tuple[float, float]:
        """Bounds on the loss's slope (on each entry of its gradient), for predictions in the range (in the domain)."""
        if is_exactly(self.loss, LogWealth) and not is_exactly(self.domain, Simplex):
            return -np.inf, np.inf  # its range is for weights that sum to 1
        least, most = self.loss.slope_range(self.prediction_range, (self.low, self.high))
        return least, most

    def gradient_bound(self, q: float = 2.0) -> float:
        """A bound on the q-norm of the gradient in the weights. Advice is measured from the middle of the range."""
        if self.linear or is_exactly(self.loss, AnyCurved):
            return self.outcome_space.radius(q)
        if is_exactly(self.loss, Quadratic):
            return float(self.loss.lipschitz * self.dimension ** max(1 / q - 0.5, 0))
        steepest, ones = max(map(abs, self.slope_range)), float(self.dimension ** (1 / q))
        if self.advice:
            return steepest * self.B * ones
        return steepest * (self.context_space.radius(q) if self.forecasting else ones)

    @property
    def spread(self) -> float:
        """A bound on one round's regret against the comparators, for predictions in the range or the domain."""
        return self.spread_against(self.comparators)

    def spread_against(self, against: ComparatorClass, linearised: bool = False) -> float:
        if self.forecasting and linearised:  # a tangent falls further than the loss does
            return max(map(abs, self.slope_range)) * 2 * self.B if self.keeps_in_range(against) else math.inf
        if self.keeps_in_range(against) or self.action_spread == math.inf:
            return self.action_spread
        most = self.most_lost if self.forecasting else math.inf
        vectors = Simplex() if against.mixes_experts else against.vector_class
        if self.convex_loss and is_linear(vectors) and isinstance(vectors, Domain) and vectors.family is None:
            # Along the tangent, from the learner's prediction to that of the vector 0, and on to the comparator's.
            zero, steepest = np.zeros(self.dimension), self.gradient_bound()
            own = max(map(abs, self.slope_range)) * self.B if self.forecasting else steepest * self.domain.reach(zero)
            most = min(most, own + steepest * vectors.reach(zero))
        return max(most, self.action_spread)

    def keeps_in_range(self, against: ComparatorClass) -> bool:
        """Whether each of these comparators predicts in the range, or in the domain."""
        if self.forecasting:
            return against.is_clipped or (self.advice and against.mixes_experts)
        mixes = against.mixes_experts and is_exactly(self.domain, Simplex)
        return mixes or against in (self.domain, self.action_space.fixed_actions())

    @property
    def most_lost(self) -> float:
        """By a forecast in the range. It is of use only if no forecast at all loses less than 0."""
        ends = np.array([self.low, self.high])
        return float(self.loss.values(ends[:, None], ends).max()) if self.loss.never_negative else math.inf

    @property
    def action_spread(self) -> float:
        """The most by which the losses of two predictions in the range, or in the domain, differ."""
        if self.forecasting:
            return float(self.loss.spread(self.low, self.high))
        return self.domain.spread(self.dimension, *self.slope_range)

    @property
    def exp_concavity(self) -> float:
        """The largest known η for which exp(-η loss) is concave in the action, or 0."""
        ends = (self.low, self.high, *self.prediction_range)
        terms = self.action_space.size if isinstance(self.loss, Loss) else 1  # such a loss is summed
        return float(self.loss.exp_concavity(min(ends), max(ends))) / terms

    @property
    def strong_convexity(self) -> float:
        """The largest known μ for which loss - μ‖action‖²/2 is convex."""
        return float(self.loss.strong_convexity())

    def score(self, prediction: Array, y: Array) -> float:
        return self.point_loss.value(prediction, y)

    def losses(self, predictions: Array, y: Array) -> Array:
        """The loss in each of many rounds."""
        return np.asarray(self.move_loss.values(predictions, y))

    def slopes_at(self, predictions: Array, y: Array) -> Array:
        """The loss's derivative in each of many predictions, shaped as they are."""
        return np.asarray((self.loss.slopes if self.forecasting else self.point_loss.gradients)(predictions, y))

    def as_moves(self, rows: Array) -> Array:
        """Predictions or outcomes as a transcript holds them: (T, size) becomes (T,) when forecasting. It is a view."""
        return rows[..., 0] if self.forecasting else rows

    def as_move(self, point: Array) -> Array | float:
        """One prediction or outcome as a player gets it: a number when forecasting, and otherwise a copy."""
        return point.item() if self.forecasting else point.copy()

    def predicted_by(self, vectors: Array, features: Array, xp: ModuleType = np) -> Array:
        """What one vector, or one for each round, predicts from these rows of features. `xp` is NumPy, or JAX's."""
        if not self.forecasting:
            return cast(Array, xp.broadcast_to(vectors, (len(features), vectors.shape[-1])))
        return self.middle + (features @ vectors if vectors.ndim == 1 else (features * vectors).sum(axis=1))

    def inner_products(self, slopes: Array, predictions: Array) -> Array:
        """⟨gradient, vector⟩ in each round, for any vector that makes that round's prediction."""
        terms = slopes * (predictions - self.zero_prediction)
        return terms if self.forecasting else np.asarray(terms.sum(axis=1))

    def design_of(self, features: Array) -> Array | None:
        """The matrix by which a vector predicts, or None if the vector is itself the point played."""
        return features if self.forecasting else None

    def in_weights(self, slopes: Array, features: Array) -> Array:
        """The chain rule through `predicted_by`: each round's gradient in the vector, from that in the prediction."""
        return slopes[:, None] * features if self.forecasting else slopes
