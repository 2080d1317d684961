"""A player that has started a game: a fresh one, with its own random stream."""

import enum
from typing import Any, Generic, NamedTuple, TypeVar

import attrs
import numpy as np

from ..errors import CannotPlay, InputError, PlayerError, Role
from ..forms import is_own
from ..kernels import Array
from ..rules import Adversary, Game, Guarantee, Learner, Lemma, Player
from ..rules.assumptions import AS_STATED, has_own_parts
from ..rules.fresh import fresh
from ..rules.guarantee import FIRST_POINT
from ..rules.measure import NO_MEASURES, Measures, offered_by
from .history import IllegalMove, place

P = TypeVar("P", bound=Player)
P_co = TypeVar("P_co", bound=Player, covariant=True)


class Stream(enum.IntEnum):
    LEARNER = 0
    ADVERSARY = 1
    ARENA = 2
    FORKS = 3
    FAMILY = 4


def stream(seed: int, owner: Stream) -> np.random.Generator:
    return np.random.Generator(np.random.SFC64(np.random.SeedSequence(seed, spawn_key=(int(owner),))))


class Streams(NamedTuple):
    """The players' in one game."""

    learner: np.random.Generator
    adversary: np.random.Generator

    @classmethod
    def of(cls, seed: int) -> "Streams":
        return cls(stream(seed, Stream.LEARNER), stream(seed, Stream.ADVERSARY))


def draws_of(game: Game, seed: int) -> np.random.Generator:
    """The arena's own stream. Most games never draw from it, and share one."""
    return stream(seed, Stream.ARENA) if game.draws or game.delay else _UNUSED


_UNUSED = stream(0, Stream.ARENA)


class Party(NamedTuple):
    """Who answers for a step."""

    role: Role
    name: str  # such as "the learner ewa", for messages

    def blamed(self, when: str, error: BaseException) -> Exception:
        """What to raise for an error in this party's code, or for its refusal to play."""
        if isinstance(error, CannotPlay):
            refusal = CannotPlay(f"{self.name} can't play this game: {error}")
            refusal.role = self.role
            return refusal
        if isinstance(error, IllegalMove):
            return PlayerError(f"{self.name} failed {when}: {error}", role=self.role)
        failure = PlayerError.of(self.name, when, error)
        return PlayerError(str(failure), failure.trace, self.role)


@attrs.frozen
class Started(Generic[P_co]):
    player: P_co
    who: Party
    rng: np.random.Generator
    original: P_co | None = None  # what the player was made from, unless it is a fork

    def again(self, game: Game) -> "Started[P_co]":
        """Another fresh player, with the same seed."""
        bits: Any = self.rng.bit_generator
        seed = np.random.SeedSequence(bits.seed_seq.entropy, spawn_key=bits.seed_seq.spawn_key)
        assert self.original is not None
        return enter(self.original, self.who.name, game, np.random.Generator(type(bits)(seed)))


def enter(original: P, name: str, game: Game, rng: np.random.Generator) -> Started[P]:
    """Starts a fresh player. Raises `CannotPlay` or `InputError` if it refuses, `PlayerError` if it fails."""
    who = Party(Role.LEARNER if isinstance(original, Learner) else Role.ADVERSARY, name)
    try:
        player = fresh(original)
        player.check(game)
        player.start(game, rng)
    except BaseException as error:
        if isinstance(error, InputError) and not isinstance(error, CannotPlay):
            raise InputError(f"{name}: {error}") from None
        raise who.blamed("before round 1", error) from None
    return Started(player, who, rng, original)


def guarantees_of(
    learner: Started[Learner],
    game: Game,
    claim: Guarantee | None = None,
    adversary: Adversary | None = None,
    measures: Measures = NO_MEASURES,
) -> list[Guarantee]:
    """The claim, or else the learner's own guarantees, with their numbers as they stand before round 1.

    They may name the `measures`, and those that the game and the adversary offer.
    """
    try:
        stated = claim or learner.player.guarantees(game)
        guarantees = [stated] if isinstance(stated, Guarantee) else list(stated)
        if not all(isinstance(guarantee, Guarantee) for guarantee in guarantees):
            raise TypeError("guarantees(game) must yield Guarantee objects")
        guarantees = [guarantee.of(learner.player, game) for guarantee in guarantees]
    except BaseException as error:
        raise learner.who.blamed("to state its guarantees", error) from None
    if claim is None and has_own_parts(game) and not is_own(learner.player, "guarantees"):
        guarantees = [attrs.evolve(each, hypotheses={**each.hypotheses, AS_STATED: True}) for each in guarantees]
    known = {**offered_by(game, adversary), **measures}
    return [
        _with_other_players(guarantee.finding(known), learner, game, None if claim else k)
        for k, guarantee in enumerate(guarantees)
    ]


def _with_other_players(guarantee: Guarantee, learner: Started[Learner], game: Game, k: int | None) -> Guarantee:
    if isinstance(guarantee, Lemma):
        return attrs.evolve(guarantee, learner=learner, place=k)
    if game.hints and "norm" in guarantee.names and "start" not in guarantee.parameters:
        return attrs.evolve(guarantee, parameters=guarantee.parameters | {FIRST_POINT: first_point(learner, game)})
    return guarantee


def first_point(learner: Started[Learner], game: Game) -> Array:
    """What the learner would play first, if its hint were 0."""
    other, point = learner.again(game), np.empty(game.action_space.size)
    try:
        place(other.player.predict(np.zeros(game.x_size)), point, "its prediction")
    except BaseException as error:
        raise learner.who.blamed("on a hint of 0, whose prediction norm(u) is measured from", error) from None
    return point
