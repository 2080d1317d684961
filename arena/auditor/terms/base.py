"""What a term may read of a game, and what the auditor knows of a term."""

import enum
import functools
import itertools
import math
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import attrs
import numpy as np
from numpy.typing import NDArray

from ...comparators import Comparator, ComparatorClass, Family
from ...errors import PlayerError
from ...kernels import Array, row_norms
from ...rules import Game, Transcript
from ..arithmetic import Arithmetic
from ..ledger import Ledger, Sums, at

if TYPE_CHECKING:  # mpmath is slow to import
    from ..recheck import ExactReading


class Origin(NamedTuple):
    """The class that u ranges over, and what `norm(u)` and `kl(u)` are measured from."""

    against: ComparatorClass
    start: Array
    prior: Array


class Reading(Sums):
    """One term's view of a block of rounds. Arrays have a row for each round, and totals go on from the last block.

    A term in u also reads the `member`, which has the ledger's shift and the losses that the claim is about.
    """

    arithmetic: Arithmetic | None = None  # for a formula of its arrays, if they aren't NumPy's

    def __init__(
        self,
        ledger: Ledger,
        family: Family | None,
        carried: dict[Hashable, Array],
        member: Any = None,
        origin: Any = None,
    ) -> None:
        self.ledger, self.family, self.carried = ledger, family, carried
        self.member: Comparator = member
        self.origin: Origin = origin
        self.t: Array = ledger.t
        self.moves, self._calls = ledger.unshifted.block, itertools.count()

    def numbers(self, values: Array) -> Array:
        """Floats, as the kind of number that this reading works in."""
        return values

    @property
    def x(self) -> Array:
        return self.numbers(self.moves.x)

    @property
    def y(self) -> Array:
        return self.numbers(self.moves.outcomes)

    @functools.cached_property
    def own(self) -> Array:
        """The learner's loss in each round."""
        return self.moves.losses

    @functools.cached_property
    def gradients(self) -> Array:
        return self.ledger.unshifted.gradients(self.family)

    @property
    def spreads(self) -> Array:
        """Each gradient's largest entry less its least."""
        return self.ledger.unshifted.spreads(self.family)

    @property
    def regrets(self) -> Array:
        """Against u, in each round."""
        return self.ledger.block.losses - self.member.losses

    @property
    def lost(self) -> Array:
        """The total loss of u."""
        return self.ledger.unshift(self.member).losses.cumsum()

    def norms(self, rows: Array, q: float) -> Array:
        is_kept = rows is vars(self).get("gradients")
        return self.ledger.unshifted.norms(self.family, q) if is_kept else row_norms(np.ascontiguousarray(rows), q)

    def total(self, rows: Array) -> Array:
        return self.running(next(self._calls), rows)

    def squares(self, rows: Array) -> Array:
        """The total of their squares."""
        return self.running_squares(next(self._calls), rows)

    def largest(self, sizes: Array) -> Array:
        key = next(self._calls)
        largest: Array = np.maximum(np.maximum.accumulate(sizes), self.carried.get(key, 0.0))
        self.carried[key] = largest[-1]
        return largest

    def steps(self, rows: Array) -> Array:
        """Each row less the one before it, which for the game's first is 0."""
        key = next(self._calls)
        before = self.carried.get(key, 0 * rows[:1])
        self.carried[key] = rows[-1:].copy()
        return np.diff(rows, axis=0, prepend=before)

    def from_first(self, rows: Array) -> Array:
        """Each row less the game's first."""
        return np.asarray(rows - self.carried.setdefault(next(self._calls), rows[0].copy()))


class Source(enum.IntEnum):
    """What a term depends on. Each may depend on those before it too."""

    RULES = 0  # it is known before play
    MOVES = 1  # the adversary's moves, so the learner can't change it
    PLAY = 2  # the learner's predictions
    GRADIENTS = 3  # the loss's gradients there, so the loss must be convex
    CODE = 4  # whatever a user's function reads


@attrs.define(eq=False, slots=False)
class Term:
    """A figure of a game, after each round. The defaults assume the least, so only `name` and `value` are needed.

    `value(reading, q)` gives an array with an entry for each round, or one number for all. It is run on floats, block
    by block, and on exact numbers for the recheck. If it is None, the search for the worst comparator gives the value.
    """

    name: str  # with "(u)" if it depends on the comparator
    value: Callable[[Reading, float], Array] | None
    reads: Source = Source.GRADIENTS
    # The least and the most that it can be in any game, given q. Tests by chance are sound only if that is true.
    limits: Callable[[Game, float], tuple[float, float]] = lambda game, q: (-math.inf, math.inf)
    is_signed: bool = True  # whether it can be negative
    q: float = math.nan  # the usual exponent of its norm, if it takes one
    needs: tuple[str, Callable[[Game], bool]] | None = None  # of a game: in words, and as a test
    adds_up: bool = False  # it sums a figure of each round that is never negative, so it makes sense on an interval
    each_round: bool = False  # a claim that names it is of every round
    # Under a linear loss, how much of the moves it takes to fix it: their sum, how often each came, or their order.
    fixed_by: Literal["totals", "counts", "order"] = "order"
    # If it sums the squares of some vectors' norms: those, from the gradients and the hints. A certificate needs them.
    vectors: Callable[[Array, Array], Array] | None = None

    @functools.cached_property
    def key(self) -> str:
        """Its name among a formula's values."""
        return self.name if math.isnan(self.q) else f"{self.name} with q={self.q}"

    @functools.cached_property
    def in_u(self) -> bool:
        return self.name.endswith("(u)")

    @functools.lru_cache(maxsize=256)  # noqa: B019  # so that the ledger works out each once
    def with_exponent(self, q: float) -> "Term":
        return attrs.evolve(self, q=q)

    def read(self, reading: Reading) -> Array:
        assert self.value is not None
        return self.value(reading, self.q)

    def exactly(self, reading: "ExactReading") -> object:
        """After the last round. It is a float if it can't be worked out to more digits."""
        return at(self.read(reading), -1)

    def range(self, game: Game, parameters: Mapping[str, object]) -> tuple[float, float]:
        return self.limits(game, self.q)


def values_of(terms: Iterable[Term], ledger: Ledger, family: Family | None) -> dict[str, Array]:
    """Those that are the same for every comparator, in the ledger's block. Each is worked out once."""
    values = {}
    for term in terms:
        if not term.in_u and term.value is not None:
            if (key := (term, family)) not in ledger.memo:
                ledger.memo[key] = term.read(Reading(ledger, family, ledger.terms.setdefault(key, {})))
            values[term.key] = ledger.memo[key]
    return values


class Function(Term):
    """A user's function of the transcript and a comparator. Only calling it shows whether it reads the comparator."""

    def __init__(self, name: str, function: Callable[..., object]) -> None:
        super().__init__(name, lambda r, _: self(r.moves, r.ledger.unshift(r.member)), Source.CODE)
        self.function, self.in_u = function, False

    def __call__(self, moves: Transcript, member: Comparator) -> Array:
        given = self.answer(self.name, "fiu", moves, member if isinstance(member, Lazy) else member.copy())
        self.each_round |= given.ndim == 1
        return np.full(len(moves), given, float)

    def answer(self, who: str, kinds: str, moves: Transcript, *member: object) -> NDArray[Any]:
        """It must be of one of these kinds of NumPy's numbers."""
        if moves.game.draws:  # the ledger of a claim with a probability has the losses of the experts drawn
            moves = attrs.evolve(moves, losses=moves.game.losses(moves.predictions, moves.y))
            moves.losses.flags.writeable = False
        try:
            given = np.asarray(self.function(moves, *member))
            if given.dtype.kind not in kinds or given.shape not in ((), (len(moves),)):
                found = f"the shape {given.shape}" if given.ndim else repr(given.item())
                raise TypeError(f"it must return a number, or one for each round, not {found}")
        except BaseException as error:
            raise PlayerError.of(who, "after the game", error) from None
        return given

    def settled(self, moves: Transcript, some_member: Callable[[], Comparator]) -> Term:
        """The term as it turns out in this game: one in u, or else a table of its values."""
        term, unseen = Function(self.name, self.function), Lazy(some_member)
        values = term(moves, unseen)  # type: ignore[arg-type]
        term.in_u = unseen.made is not None
        if not term.in_u:
            term.value = lambda reading, _: values
        return term


class Lazy:
    """Stands for a comparator, which is made and copied only if a function looks at it."""

    def __init__(self, make: Callable[[], Comparator]) -> None:
        self._make = make
        self.made: Comparator | None = None

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return Comparator

    def __getattr__(self, name: str) -> object:
        self.made = self.made or self._make().copy()
        return getattr(self.made, name)
