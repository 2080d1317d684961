"""What every notion of regret gives: the comparators that come closest to breaking a claim, with a certificate."""

from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import attrs
import numpy as np

from ..comparators import ComparatorClass
from ..forms import Part
from ..kernels import Array, Indices, Numbers

if TYPE_CHECKING:  # a game has its regret, so this part can't import them
    from ..rules import Game, Transcript
else:
    Game = Transcript = Any

Rounds = Indices | int
Range = tuple[Any, Any]  # the lowest and the highest values, as numbers or arrays


@attrs.frozen(eq=False)
class Witness:
    """One comparator, from round 1 to the `last` that it is judged on. Before round `first` it copies the learner."""

    name: str
    regrets: Array  # in each round
    first: int = 1
    path: float = 0.0
    predictions: Array | None = None
    penalty: float = 0.0  # what the bound adds for it

    @property
    def regret(self) -> float:
        return float(self.regrets.sum())

    @property
    def last(self) -> int:
        return len(self.regrets)

    @staticmethod
    def playing(name: str, predictions: Array, moves: Transcript, first: int = 1, path: float = 0.0) -> "Witness":
        """The comparator that makes these predictions, from round `first` on."""
        last = first - 1 + len(predictions)
        regrets = moves.losses[first - 1 : last] - moves.game.losses(predictions, moves.y[first - 1 : last])
        whole = np.concatenate([moves.predictions[: first - 1], predictions])
        return Witness(name, np.append(np.zeros(first - 1), regrets), first, path, whole)


class Worst(NamedTuple):
    witnesses: list[Witness]  # the first has the largest regret found, whatever the bound is
    ceiling: float  # no comparator's regret exceeds its bound by more
    size: float = 0.0  # of the running totals that the ceiling was taken from, in which an outlier swamps later rounds


@attrs.define(eq=False, slots=False)
class Limit:
    """A bound, as a notion of regret sees it. This one is infinite, which leaves only the largest regret to find.

    Every argument may be an array.
    """

    against: Any  # the comparator class
    rounds: Indices  # after which the bound must hold: all of them, or only the last
    certify: bool  # if not, work that could only lower the ceiling may be left out

    def bound(self, regret: Numbers, last: Rounds, first: Rounds = 1, path: Numbers = 0.0) -> Array:
        """The bound against a comparator that has this regret, in these rounds, and has moved this far."""
        return np.full(np.broadcast(regret, last, first, path).shape, np.inf)

    def least(
        self, regret: Numbers, last: Range, first: Range = (1, 1), path: Range = (0, 0), price: Numbers = 0.0
    ) -> Array:
        """A lower bound on bound - price · path, for comparators in these ranges that have at most this regret."""
        return self.bound(regret, last[0], path=path[0] * price)

    def scores(self, regret: Array, bound: Array) -> Array:
        """A row for each way to say how near a regret is to its bound. The first is their difference."""
        return np.asarray(np.fmax(np.broadcast_arrays(regret - bound, regret, regret), -np.inf))


class Regret(Part):
    """A notion of regret. A subclass gives `regrets`, and may give `witness`.

    One whose comparators each have a bound of their own gives `worst` instead, and lists its `terms`.
    """

    terms: ClassVar[tuple[str, ...]] = ()  # those of `length` and `path(u)` that a claim may use
    is_external: ClassVar[bool] = False  # whether it is against each fixed member of a class, from round 1
    needs_weights: ClassVar[bool] = False  # whether it reads the transcript's `weights` in a game of forecasting

    closed_forms = ("worst", "witness", "terms", "is_external")

    def check(self, game: Game) -> None:
        """Raises `InputError` if this notion makes no sense in the game."""

    def comparators(self, game: Game) -> ComparatorClass:
        """The class that its comparators are made from, unless the game or the guarantee names one."""
        return game.comparators

    def regrets(self, moves: Transcript) -> Array:
        """The regret after each round. If `witness` returns a `Witness`, an upper bound will do."""
        raise NotImplementedError(f"{type(self).__name__} has no regrets(transcript)")

    def witness(self, moves: Transcript) -> str | Witness:
        """Names the comparator that the regret after the last of these rounds is against."""
        return "the best comparator"

    def worst(self, moves: Transcript, limit: Limit) -> Worst:
        if limit.against != self.comparators(moves.game):  # a guarantee has named its own
            moves = attrs.evolve(moves, game=attrs.evolve(moves.game, against=limit.against))
        regrets = np.asarray(self.regrets(moves), float)
        if regrets.shape != (len(moves),):
            raise TypeError(f"regrets(transcript) must give a number for each round, not the shape {regrets.shape}")
        t = limit.rounds
        ends = t[limit.scores(regrets[t - 1], limit.bound(regrets[t - 1], t)).argmax(axis=1)]
        named = {end: self.witness(moves[:end]) for end in {len(moves), *ends.tolist()}}
        witnesses = [
            found if isinstance(found, Witness) else Witness(str(found), _steps(regrets[:end]))
            for end, found in sorted(named.items(), reverse=True)
        ]
        return Worst(witnesses, float(np.max(regrets[t - 1] - limit.least(regrets[t - 1], (t, t)))))

    def __str__(self) -> str:
        return type(self).__name__.lower()

    def __eq__(self, other: object) -> bool:
        return type(self) is type(other) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash(type(self))


@attrs.frozen
class External(Regret):
    """Against one comparator, over all the rounds. This is the default, and the auditor finds its comparators."""

    is_external: ClassVar[bool] = True


def _steps(regrets: Array) -> Array:
    """They sum to the last regret, even if an earlier one is not a number."""
    return np.diff(np.append(np.nan_to_num(regrets[:-1], posinf=0.0, neginf=0.0), regrets[-1]), prepend=0.0)
