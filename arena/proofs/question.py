"""What is asked of a method that covers every horizon, and what it answers."""

import contextlib
import functools
import itertools
from collections.abc import Callable, Iterator

import attrs
import numpy as np

from ..auditor import unmet
from ..auditor.guarantees import ambiguous_names
from ..engine import Stream, enter, guarantees_of, stream
from ..engine.players import Started
from ..errors import CannotPlay, InputError, PlayerError
from ..rules import Game, Guarantee, Learner
from ..runs import Result
from .exports import Line
from .linear.family import real_games

HORIZONS, DIMENSIONS = (1, 30, 1000, 100_000), (1, 2, 50)


@attrs.frozen(eq=False, kw_only=True, slots=False)
class Question:
    game: Game  # its `rounds`, and with `any_d` its d, are only an example
    learner: Learner
    name: str  # the learner's
    given: Guarantee | None  # the user's claim
    own: str = ""  # or else the name of one of the learner's guarantees
    potential: Callable[..., object] | None = None
    invariant: Callable[..., object] | None = None
    any_d: bool = False

    @functools.cached_property
    def example(self) -> Game:
        """One of the games that it is about, which can really be played."""
        return real_games(self.game)[0]

    @functools.cached_property
    def started(self) -> Started[Learner]:
        return enter(self.learner, f"the learner {self.name}", self.example, stream(0, Stream.LEARNER))

    @functools.cached_property
    def guarantees(self) -> list[Guarantee]:
        return guarantees_of(self.started, self.example)

    @functools.cached_property
    def claim(self) -> Guarantee:
        """With the learner's numbers as they are in the example."""
        stated = guarantees_of(self.started, self.example, self.given) if self.given else self.guarantees
        if (claim := next((each for each in stated if self.given or each.name == self.own), None)) is None:
            raise CannotPlay(f"the learner doesn't state {self.own!r} in every dimension")
        for name, owner in ambiguous_names(claim, self.example).items():
            advice = f"Write learner.{name} or {owner}.{name}"
            raise InputError(f"{name} is ambiguous, since the learner has its own. {advice}")
        return claim

    def is_learners(self, name: str, value: float) -> bool:
        """Whether a number that the claim names is the learner's. It must then be traced, as it may depend on T."""
        if name not in self.claim.parameters or (self.given and name in self.given.parameters):
            return False
        if np.array_equal(getattr(self.started.player, name, ()), value):
            return True
        if not self.given or name == "rounds":
            raise CannotPlay(f"{name} isn't one of the learner's numbers, so it may be another at another horizon")
        return False

    def is_broken_by(self, game: Result) -> bool:
        """The learner may state another formula under the same name, in a game of another size."""
        broken = [audit.guarantee for audit in game.audits if audit.verdict == "violated"]
        return any(self.given or (each and as_stated(each) == as_stated(self.claim)) for each in broken)

    def at_other_sizes(self) -> Iterator[Guarantee]:
        """The learner's guarantees that apply in a few games that are smaller or larger than the example."""
        for rounds, d in itertools.product(HORIZONS, DIMENSIONS if self.any_d else [self.example.d]):
            with contextlib.suppress(InputError, PlayerError):  # the learner needn't play at every size
                game = attrs.evolve(attrs.evolve(self.example, d=d) if self.any_d else self.example, rounds=rounds)
                stated = guarantees_of(enter(self.learner, self.name, game, stream(0, Stream.LEARNER)), game)
                yield from [each for each in stated if not unmet(each, game)]


def as_stated(guarantee: Guarantee) -> tuple[str, object]:
    """Its name, and its formula or its code if it has one."""
    bound = guarantee.bound
    return guarantee.name, bound if isinstance(bound, str) else getattr(bound, "__code__", None)


@attrs.frozen(eq=False, kw_only=True)
class Argument:
    """A proof over the real numbers if it has a `certificate`, and otherwise the `reason` why there is none."""

    scope: str = ""  # the games that it covers, as a sentence
    lines: tuple[Line, ...] = ()
    certificate: dict[str, object] | None = None  # JSON, whose "method" is a key of `every_horizon.CHECKERS`
    doubt: str | None = None  # what may leave the range of floats, unless it is shown that nothing does
    reason: str | None = None
    witness: Result | None = None  # a real game that breaks the claim, if the method has found one
    horizons: tuple[int, ...] = ()  # at which to look for a counterexample
