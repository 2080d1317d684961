"""What a learner and an adversary are, and what each is told."""

import warnings
from collections.abc import Callable, Iterable, Sequence
from typing import Any, ClassVar, NamedTuple, Protocol

import attrs
import numpy as np

from ..errors import CannotPlay
from ..kernels import Array
from .game import Game
from .guarantee import Guarantee
from .transcript import Transcript

STANDARD_GAMES = ("experts", "regression", "convex", "choice")  # where a player that names no game is tried


@attrs.define
class Feedback:
    """One round, as its learner hears of it. Under bandit feedback `y` is None, and so are `slope` and `gradient`."""

    game: Game
    _t: int
    x: Array
    prediction: Any
    y: Any
    loss: float  # under bandit feedback in `choice`, that of the arm drawn
    arm: int = -1  # the expert drawn in `choice`
    t_was_read: bool = attrs.field(default=False, init=False, repr=False)  # see `Fork.stationary`

    @property
    def t(self) -> int:
        self.t_was_read = True
        return self._t

    @property
    def slope(self) -> Any:
        """The derivative of the loss in the number predicted."""
        return self.game.loss.slope(self.prediction, self.y) if self.game.forecasting else None

    @property
    def gradient(self) -> Any:
        """The loss's gradient at the point played. When forecasting it is slope · x: the gradient in the weights."""
        if self.game.forecasting:
            return self.slope * self.x
        return None if self.y is None else np.array(self.game.point_loss.gradient(self.prediction, self.y), float)


class Fork(Protocol):
    """A private copy of a learner, to try moves on."""

    @property
    def weights(self) -> Array | None: ...
    def predict(self, x: Any = ()) -> Any: ...
    def update(self, x: Any, y: Any) -> None: ...
    def fork(self) -> "Fork": ...
    def fingerprint(self) -> bytes:
        """Equal for two copies only if they are in the same state, the round number and the random stream aside."""

    @property
    def stationary(self) -> bool:
        """Whether the learner has so far read neither `feedback.t` nor, since `start`, its random stream."""

    @property
    def randomised(self) -> bool:
        """Whether this copy has drawn from its random stream."""


class View(Protocol):
    """What an adversary sees. Nothing done to a view changes the game. Compiled steps have no `history` or `fork`."""

    @property
    def t(self) -> int:
        """The round, from 1."""

    @property
    def game(self) -> Game: ...
    @property
    def rng(self) -> np.random.Generator: ...
    @property
    def has_weights(self) -> bool: ...
    @property
    def weights(self) -> Any:
        """The learner's weights. Unless `has_weights` they are None, or empty in a compiled step."""

    @property
    def x(self) -> Array:
        """This round's x, in `outcome`."""

    @property
    def prediction(self) -> Any:
        """This round's prediction, in `outcome`. In `convex` under bandit feedback, the last round's."""

    @property
    def last(self) -> Feedback:
        """The last round, with nothing hidden. In round 1 it is None, and a compiled step must not read it."""

    @property
    def history(self) -> Transcript:
        """All the earlier rounds."""

    def random_context(self) -> Array:
        """A legal x, drawn at random."""

    def fork(self) -> Fork: ...


class Need(NamedTuple):
    words: str  # they complete "it needs ..."
    is_met: Callable[[Game], bool]


class Player:
    games: ClassVar[tuple[str, ...]] = (
        STANDARD_GAMES  # unless a subclass sets this, it plays any game that meets its needs
    )
    needs: ClassVar[tuple[Need, ...]] = ()

    def __init_subclass__(cls) -> None:
        # attrs copies a slotted class by its fields alone, which would drop what `start` set from a fork.
        by_fields = getattr(vars(cls).get("__getstate__"), "__name__", "") == "slots_getstate"
        if by_fields and "frozen" not in cls.__setattr__.__name__:
            delattr(cls, "__getstate__")
            delattr(cls, "__setstate__")

    def start(self, game: Game, rng: np.random.Generator) -> None:
        """Sets up for one game, on a fresh copy of the player. Raise `CannotPlay` to refuse it."""

    def check(self, game: Game) -> None:
        """Raises `CannotPlay` if this player doesn't suit the game. It is called before `start`."""
        games = (self.games,) if isinstance(self.games, str) else self.games
        if games is not STANDARD_GAMES and game.name not in games:
            raise CannotPlay(f"it plays {', '.join(games)}, not {game.name}")
        for need in self.needs:
            if not need.is_met(game):
                raise CannotPlay(f"it needs {need.words}")


class Learner(Player):
    """Gives `predict`, and `update` or `observe`. It may offer `weights`, an array, from `start` on."""

    feedbacks: ClassVar[tuple[str, ...]] = ("full",)
    handles_sleeping: ClassVar[bool] = False

    def __init_subclass__(cls) -> None:
        """If `observe` never reaches `update`, then calling that or overriding it would silently do nothing."""
        super().__init_subclass__()
        code = getattr(cls.observe, "__code__", None)
        if code is None or {"update", "super", "Learner"} & set(code.co_names):
            return
        if cls.update is Learner.update:
            cls.update = _update_without_effect  # type: ignore[method-assign]
        elif not _only_observes(cls) and "observe" not in vars(cls) and any(map(_only_observes, cls.__bases__)):
            warnings.warn(f"{cls.__name__}.update is never called: override observe(feedback) instead", stacklevel=2)

    def check(self, game: Game) -> None:
        super().check(game)
        if not game.feedback.suits(self.feedbacks):
            raise CannotPlay(f"it needs {' or '.join(self.feedbacks)} feedback, not {game.feedback}")
        if game.sleeping and not self.handles_sleeping:
            raise CannotPlay("it doesn't handle sleeping experts")

    def predict(self, x: Array) -> Any:
        raise NotImplementedError(f"{type(self).__name__} has no predict(x)")

    def update(self, x: Array, y: Any) -> None:
        """Learns from a round's x and y."""

    def observe(self, feedback: Feedback) -> None:
        self.update(feedback.x, feedback.y)

    def guarantees(self, game: Game) -> Iterable[Guarantee]:
        """The theorems to audit, headline first. It is called after `start`, before round 1."""
        return ()


def _only_observes(kind: type) -> bool:
    return getattr(kind, "update", None) is _update_without_effect


def _update_without_effect(self: Learner, x: Array, y: Any) -> None:
    raise NotImplementedError(f"{type(self).__name__} learns in observe(feedback), and not in update: call that")


class Adversary(Player):
    """Gives `outcome`, and may give `context` and `delay`."""

    needs_history: ClassVar[bool] = False  # `view.history` works without this, except in very long games

    def hear_guarantees(self, guarantees: Sequence[Guarantee]) -> None:
        """Is told, after `start`, the guarantees or the claim that the game will be audited against."""

    def context(self, view: View) -> Any:
        return view.random_context()

    def outcome(self, view: View) -> Any:
        raise NotImplementedError(f"{type(self).__name__} has no outcome(view)")

    def delay(self, view: View) -> int:
        """How many rounds late this round's feedback comes, up to the game's `delay`, if `delay_by="adversary"`."""
        return view.game.delay

    def remark(self, game: Game) -> str | None:
        """A sentence to print with the result, such as what the adversary's play proves."""
        return None
