"""The adversaries that a search starts from: the families that a bound is for, the user's own, and the registered."""

import contextlib
import math
from collections.abc import Iterator, Sequence
from inspect import Parameter

import attrs

from ..auditor.guarantees import may_apply
from ..engine import Stream, enter, guarantees_of, stream
from ..errors import CannotPlay, InputError, PlayerError
from ..rules import Adversary, Game, Guarantee, Learner
from ..runs import GivenFamily, label
from ..runs.families import Within
from ..spaces import Box
from ..specs import Between, GivenAdversary, available, build, expand, parameters
from ..specs.regions import Region, number_kind, range_of, searchable
from .attacks import Strategy

DRAWS = 100  # to find an instance that doesn't refuse its parameters


def families(game: Game, learner: Learner, claim: Guarantee | None, within: GivenFamily) -> tuple[list[Strategy], bool]:
    """An instance of each family that a bound is for, and whether the search is confined to those families."""
    if (given := within or (claim and claim.within)) is not None:
        return [_instance(Within.of(given), game)], True
    stated, found = [] if claim else _applying(learner, game), {}
    for family in (Within.of(each.within) for each in stated if each.within is not None):
        with contextlib.suppress(CannotPlay):
            found[str(family)] = _instance(family, game)
    return [*found.values()], bool(found) and all(each.within is not None for each in stated)


def _applying(learner: Learner, game: Game) -> list[Guarantee]:
    """The learner's guarantees that apply against some adversary. If it fails to state them, the first game says so."""
    try:
        stated = guarantees_of(enter(learner, "the learner", game, stream(0, Stream.LEARNER)), game)
    except (InputError, PlayerError):
        return []
    if all(each.within is None for each in stated):
        return []
    return [each for each in stated if may_apply(each, game)]


def _instance(family: Within, game: Game) -> Strategy:
    rng, refusals = stream(0, Stream.FAMILY), []
    for _ in range(DRAWS if family.open else 1):
        instance = Strategy(family, str(family), named=True).sampled(game, rng)
        try:
            enter(instance.adversary(game)[0], f"the adversary {family}", game, rng)
        except InputError as refusal:
            refusals.append(refusal)
        else:
            return instance
    raise refusals[0]


def strategies(named: Sequence[GivenAdversary], game: Game, registered: bool) -> Iterator[Strategy]:
    for given in named:
        for each in expand(given, "adversary") if isinstance(given, str) else [given]:
            yield _strategy(each, game, named=True)
    for name, cls in available("adversary").items() if registered else ():
        if isinstance(cls, type) and not (getattr(cls, "slow", False) or _has_a_space(cls)) and name not in named:
            with contextlib.suppress(InputError):  # it needs arguments, or another game
                yield _strategy(name, game, named=False)


def _has_a_space(cls: type) -> bool:
    """Such a family joins a search only for the sake of a bound that is within it."""
    return any("space" in metadata for _, metadata in searchable(cls).values())


def _strategy(given: GivenAdversary, game: Game, named: bool) -> Strategy:
    player, ranges = build("adversary", given), {}
    try:
        player.check(game)
    except CannotPlay as refusal:
        raise CannotPlay(f"the adversary {label(given)} can't play this game: {refusal}") from None
    can_rebuild = player is not given or attrs.has(type(player))
    for parameter in parameters(type(player)) if can_rebuild else ():
        if (values := _range(player, parameter, game)) and values.low < values.high:
            ranges[parameter.name] = Region((), Box(1, float(values.low), float(values.high)), values)
    return Strategy(Within(given), label(given), named, ranges)


def _range(player: Adversary, parameter: Parameter, game: Game) -> Between | None:
    name, held = parameter.name, getattr(player, parameter.name, parameter.default)
    if (kind := number_kind(parameter, held)) is None:
        return None
    if name in (stated := searchable(type(player))) and "range" in stated[name][1]:  # type: ignore[arg-type]
        return range_of(type(player), name, kind)
    if kind is bool:
        return Between(False, True)
    if isinstance(held, int | float) and math.isfinite(held):
        return Between(*map(kind, sorted((held / 10, held * 10) if held else (0, 1 if kind is float else 10))))
    return Between(1, game.rounds) if kind is int else None
