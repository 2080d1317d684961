"""For learners that cut a game into pieces, and have a fresh copy of an inner learner play each.

A comparator's regret is the sum of its regrets in the pieces, so the copies' bounds add up. The auditor works out each.
"""

import contextlib
import functools
import math
from collections.abc import Callable, Iterator, Sequence
from copy import copy as shallow_copy
from typing import Any, NamedTuple

import attrs
import numpy as np

from arena.auditor import bound_on, class_of, formula_of, is_on_the_regret, known_bound, unmet
from arena.comparators import Blocks, Comparator, Finite, Holder, LinearClass, Lipschitz, Product, Ridge, Simplex
from arena.comparators.classes.finite import has_totals
from arena.engine import LiveLearner, enter, guarantees_of
from arena.engine.accounts import REPEATS, may_read, played_through
from arena.engine.players import Started
from arena.errors import InputError
from arena.forms import is_exactly
from arena.kernels import Array
from arena.kernels.choice import compiling
from arena.rules import Game, Guarantee, Learner, Transcript

from ._theorems import Sourced

FEWEST_TO_COMPILE = 32  # rounds, since packing a copy costs about as much as playing them
WITHOUT_PENALTY = Finite | LinearClass | Holder | Blocks
SAME = "each copy has this guarantee, against a class that covers the game's"
STOPS = "the bound still holds for a copy that is stopped before its horizon"


class Piece(NamedTuple):
    """The game that a copy was started for, and the rows that it played: if they aren't known, at most its horizon."""

    game: Game
    rows: Any = None


class Wrapper(Sourced):
    """It has fresh copies of an `inner` learner play. Its `start` sets the game of the `first`."""

    inner: Learner
    first: Game

    @property
    def first_copy(self) -> Learner:
        return unplayed_copy(self.inner, self.first).player

    def check_inner(self, game: Game) -> None:
        if not isinstance(self.inner, Learner):
            raise InputError(f"inner must be a learner, not {self.inner!r}")
        self.inner.check(game)


def varied(game: Game, **changes: Any) -> Game:
    """The game with another horizon, delay or regret. Its rules may depend on those, so they aren't made again."""
    twin = shallow_copy(game)
    for name, value in changes.items():
        object.__setattr__(twin, name, value)
    return twin


def fresh_copy(inner: Learner, game: Game, rng: np.random.Generator) -> LiveLearner:
    with compiling(False) if game.rounds < FEWEST_TO_COMPILE else contextlib.nullcontext():
        return LiveLearner.start(inner, game, rng, f"{type(inner).__name__} inside it")


def unplayed_copy(inner: Learner, game: Game) -> Started[Learner]:
    """It draws nothing from the wrapper's own stream."""
    return enter(inner, f"the learner {type(inner).__name__} inside it", game, np.random.default_rng(0))


def weights_of(copy: LiveLearner) -> Array | None:
    """A wrapper shows a copy's weights if they are on the game's experts or coordinates, as the next copy's will be."""
    game, weights = copy.game, copy.weights
    return None if weights is None or game.has_features or weights.size != game.dimension else weights


def show(weights: Array | None, copy: LiveLearner) -> None:
    if weights is not None and (own := weights_of(copy)) is not None:
        weights[:] = own


class Sums:
    """Adds up the guarantees of at most `copies` copies. Those that are for every point of a domain are left out."""

    def __init__(self, inner: Learner, game: Game, first: Game, copies: int, **details: Any) -> None:
        self.inner, self.game, self.copies, self.details = inner, game, copies, details
        self.stated_in = functools.cache(self._stated_in)
        self.theorems = self.stated_in(first).values()

    def _stated_in(self, game: Game, moves: Transcript | None = None) -> dict[str, Guarantee]:
        """By a fresh copy, which plays the `moves` if there are any."""
        copy = unplayed_copy(self.inner, game)
        theorems = guarantees_of(copy, game)
        theorems = theorems if moves is None else played_through(copy, theorems, moves)
        theorems = [
            each for each in theorems if not (each.regret or each.measures or each.within) and is_on_the_regret(each)
        ]
        return {each.name: each for each in theorems if not _in_u(each) or isinstance(class_of(each, game), Finite)}

    def is_known(self, theorem: Guarantee) -> bool:
        """Whether its sum is a number that is known before play."""
        return _is_number(theorem) and isinstance(class_of(theorem, self.game), WITHOUT_PENALTY)

    def before_play(self, theorem: Guarantee, pieces: Sequence[Piece], name: str, how: str) -> Guarantee:
        """The sum for a theorem that `is_known`, over pieces that are fixed before play."""
        if failed := sorted({text for piece in pieces for text in self._unmet(theorem, piece)}):
            return self._sum(theorem, name, how, math.inf, dict.fromkeys(failed, False))
        bounds = []
        for game, rows in pieces:
            bound = known_bound(self.stated_in(game)[theorem.name], game, None if rows is None else len(rows)) or 0.0
            bounds.append(max(bound, 0.0) if rows is None else bound)  # such a copy may never play
        return self._sum(theorem, name, how, math.fsum(bounds), {})

    def after_play(
        self, theorem: Guarantee, cut: Callable[[Transcript], tuple[list[Piece], float]], name: str, how: str
    ) -> Guarantee:
        """The sum over the pieces that `cut` finds. It also gives a bound on the regret in any rounds outside them."""
        if theorem.by_chance:
            return self._sum(theorem, name, how, math.inf, {"the pieces are fixed before play": False})
        reads_the_copy, cut = may_read(self.inner, theorem), functools.lru_cache(maxsize=1)(cut)
        texts = (*theorem.hypotheses, SAME, STOPS, *([REPEATS] if reads_the_copy else []))

        @functools.lru_cache(maxsize=1)
        def copies(transcript: Transcript) -> list[tuple[Piece, Transcript, dict[str, Guarantee]]]:
            found = []
            for piece in cut(transcript)[0]:
                game, rows = piece
                moves = attrs.evolve(transcript[rows], game=game, delays=np.zeros(len(rows), np.int64))
                found.append((piece, moves, self._stated_in(game, moves) if reads_the_copy else self.stated_in(game)))
            return found

        @functools.lru_cache(maxsize=1)
        def failed(transcript: Transcript) -> set[str]:
            found = {text for copy in copies(transcript) for text in self._unmet(theorem, *copy)}
            return {text if text in texts else SAME for text in found}

        def bound(transcript: Transcript, comparator: Comparator) -> float:
            pieces, outside = cut(transcript)
            owns = (
                bound_on(stated[theorem.name], transcript, comparator, rows, game)
                for (game, rows), _, stated in copies(transcript)
            )
            if not isinstance(class_of(theorem, self.game), WITHOUT_PENALTY | Ridge):
                outside += max(len(pieces) - 1, 0) * comparator.penalty  # each copy pays it, and the auditor adds one
            return math.inf if failed(transcript) else outside + math.fsum(owns)

        hypotheses = {text: lambda transcript, text=text: text not in failed(transcript) for text in texts}
        return self._sum(theorem, name, how, bound, hypotheses)

    def _sum(self, theorem: Guarantee, name: str, how: str, bound: Any, hypotheses: dict[str, Any]) -> Guarantee:
        against = class_of(theorem, self.game)
        if isinstance(against, Ridge):  # each copy pays its penalty
            against = attrs.evolve(against, strength=self.copies * against.strength)
        chance = theorem.with_probability
        if chance is not None:  # each copy may fail
            how += ", unless it fails for one of them"
            chance = 1 - self.copies * (1 - chance)
            if chance <= 0:
                chance, hypotheses = None, hypotheses | {"the copies' chances of failing add up to less than 1": False}
        return Guarantee(
            f"{theorem.name}, {name}",
            bound,
            statement=f"{how}: {theorem.statement or theorem.name}",
            against=against,
            hypotheses=hypotheses,
            in_expectation=theorem.in_expectation,
            with_probability=chance,
            **self.details,
        )

    def _unmet(
        self,
        theorem: Guarantee,
        piece: Piece,
        transcript: Transcript | None = None,
        stated: dict[str, Guarantee] | None = None,
    ) -> Iterator[str]:
        (game, rows), own = piece, (stated or self.stated_in(piece.game)).get(theorem.name)
        against, narrower = class_of(theorem, self.game), (game.low, game.high) != (self.game.low, self.game.high)
        if (
            own is None
            or (class_of(own, self.game), own.in_expectation) != (against, theorem.in_expectation)
            or own.with_probability != theorem.with_probability
            or (transcript is None and not _is_number(own))
            or (narrower and not _survives_narrowing(against, self.game))
        ):
            yield SAME
            return
        yield from unmet(own, game, transcript)
        in_t = "t" in formula_of(own).variables
        at_every_round = rows is not None if in_t else own.every_round
        complete = rows is not None and len(rows) == game.rounds
        if not (complete or at_every_round or (_is_number(own) and _can_pad(game, against))):
            yield STOPS


def _in_u(theorem: Guarantee) -> bool:
    return theorem.penalty is not None or bool((stated := formula_of(theorem)) and stated.in_u)


def _is_number(theorem: Guarantee) -> bool:
    stated, runs_code = formula_of(theorem), any(map(callable, theorem.hypotheses.values()))
    return stated is not None and stated.known_before_play and not (runs_code or _in_u(theorem))


def _can_pad(game: Game, against: object) -> bool:
    """Whether a game can always go on without lowering the regret, so that a bound at its end holds earlier too."""
    if game.forecasting:
        return game.loss.never_negative and game.slope_range[0] < 0 < game.slope_range[1]
    # If the class is all the actions, the best of them does as well as the learner on some outcome seen before.
    outcomes, simplices = game.outcome_space, is_exactly(game.domain, Simplex, Product)
    has_idle_move = game.linear and ((simplices and outcomes.is_box) or outcomes.contains(np.zeros(outcomes.size)))
    return has_idle_move or against == game.domain


def _survives_narrowing(against: object, game: Game) -> bool:
    """Whether no member beats all those that the class has in a narrower range, on data in that range."""
    if is_exactly(against, Holder, Lipschitz):  # clipping a function keeps it in the class, and lowers its loss
        return against.smoothness <= 1 and bool(game.loss.never_negative)
    return has_totals(against) or is_exactly(against, Blocks) or game.advice
