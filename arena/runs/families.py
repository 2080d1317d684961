"""Families of adversaries. A family is an adversary whose open parameters are the "for every" of a theorem."""

import contextlib
import copy
import functools
import math
import re
from collections.abc import Iterator, Mapping
from types import SimpleNamespace
from typing import Any, TypeVar

import attrs
import numpy as np

from ..auditor.formula import CONSTANTS, NAMES
from ..auditor.terms import game_values
from ..engine import Stream, stream
from ..errors import InputError
from ..rules import Adversary, Game, Guarantee, Player
from ..rules.guarantee import parameters_of
from ..specs import GivenAdversary, build, describe, parameters, parse
from ..specs.regions import Region, region_of, searchable
from ..specs.registry import find, is_of, require
from ..specs.signatures import signature
from ..specs.sources import Folder

P = TypeVar("P", bound=Player)

MOST_NAMED = 200  # numbers in an array that a result spells out


@attrs.frozen(eq=False, slots=False)
class Within:
    """The adversaries that a spec stands for, once each open parameter has a value in its range or its space."""

    given: GivenAdversary
    folder: Folder = None

    @staticmethod
    def of(given: object, folder: Folder = None) -> "Within":
        if isinstance(given, Within):
            return given
        if not (isinstance(given, str) or is_of("adversary", given)):
            require(["adversary"], given, f"the family {describe(given)}")
        family = Within(given, folder)  # type: ignore[arg-type]
        assert family.kind  # a wrong name is refused now
        return family

    def __str__(self) -> str:
        return self.given.strip() if isinstance(self.given, str) else describe(self.given)

    def __reduce__(self) -> tuple[type, tuple[GivenAdversary, Folder]]:
        return Within, (self.given, self.folder)

    @functools.cached_property
    def _named(self) -> Any:
        """A class, or an adversary that is already made."""
        return find(["adversary"], parse(self.given).name, self.folder) if isinstance(self.given, str) else self.given

    @property
    def kind(self) -> type:
        return self._named if isinstance(self._named, type) else type(self._named)

    @functools.cached_property
    def open(self) -> list[str]:
        """The parameters that have a range or a space, and weren't given. An object's are those that are None."""
        spec = parse(self.given) if isinstance(self.given, str) else parse("it")
        given = {*spec.kwargs, *[*signature(self.kind).parameters][: len(spec.args)]}
        if self._named is not self.kind:
            given |= {name for name in searchable(self.kind) if _argument(self._named, name) is not None}
        return [name for name in searchable(self.kind) if name not in given]

    def regions(self, game: Game) -> dict[str, Region]:
        return {name: region_of(self.kind, name, game) for name in self.open}

    def instance(self, values: Mapping[str, Any]) -> Adversary:
        made: Adversary = build("adversary", self.given, folder=self.folder, **values)
        return made

    def values_of(self, adversary: object) -> dict[str, object]:
        return {name: _argument(adversary, name) for name in self.open}

    def revived(self, kept: object) -> object:
        """A saved game's adversary, with its code if it has this family's name. A file holds only its data."""
        if getattr(kept, "__name__", None) != self.kind.__name__ or not vars(kept).keys() >= set(self.open):
            return kept
        return holding(self.instance(self.values_of(kept)), vars(kept))

    def contains(self, adversary: object, game: Game) -> bool:
        """The adversary is one that hasn't started. A subclass may play otherwise, so it is never of the family."""
        if type(adversary) is not self.kind:
            return False
        values = self.values_of(adversary)
        if not all(region.contains(values[name]) for name, region in self.regions(game).items()):
            return False
        twin = self.instance(values)
        if not values:
            return describe(twin) == describe(adversary)
        others = (each.name for each in parameters(self.kind) if each.name not in values)
        return all(describe(_argument(twin, name)) == describe(_argument(adversary, name)) for name in others)


def _argument(adversary: object, name: str) -> Any:
    return getattr(adversary, name, getattr(adversary, f"_{name}", None))


def holding(adversary: object, data: Mapping[str, object]) -> object:
    """The adversary, once it has been given these attributes."""
    for name in (name for name in data if not name.startswith("_")):
        with contextlib.suppress(AttributeError):  # a property works itself out
            object.__setattr__(adversary, name, data[name])
    return adversary


def drawn(adversary: P, game: Game, seed: int) -> P:
    """The adversary, with a value from the seed for each parameter that has a space and is None."""
    stated = searchable(type(adversary))  # type: ignore[arg-type]
    names = [name for name, (_, metadata) in stated.items() if "space" in metadata and isinstance(adversary, Adversary)]
    if not (regions := {n: region_of(type(adversary), n, game) for n in names if _argument(adversary, n) is None}):
        return adversary
    rng = stream(seed, Stream.FAMILY)
    values: dict[str, Any] = {
        name: each.value(each.nearest(each.sample(rng).round(6))) for name, each in regions.items()
    }
    made: P = build("adversary", adversary, **values)
    return made


def against(guarantee: Guarantee, original: object, started: object, game: Game) -> Guarantee:
    """The guarantee as it reads against one adversary. Its formula may name that one's numbers, as they are now.

    If the adversary is of its family, the family becomes a hypothesis that is met.
    """
    if guarantee.within is not None and not Within.of(guarantee.within).contains(original, game):
        return guarantee
    own = dict(_numbers(guarantee, started, game)) if isinstance(guarantee.bound, str) else {}
    if guarantee.within is None and not own:
        return guarantee
    hypotheses = guarantee.hypotheses | ({} if guarantee.within is None else {guarantee.in_family: True})
    return attrs.evolve(guarantee, within=None, hypotheses=hypotheses, parameters=guarantee.parameters | own)


@functools.lru_cache(maxsize=256)
def _names_in(text: str) -> tuple[list[str], set[str]]:
    """Those that follow "adversary.", and the bare ones."""
    bare = set(re.findall(r"(?<![\w.])[^\W\d]\w*\b(?!\s*[.(])", text)) - {"t", "u"}
    return re.findall(r"\badversary\s*\.\s*(\w+)", text), bare


def _numbers(guarantee: Guarantee, adversary: object, game: Game) -> Iterator[tuple[str, float]]:
    """Outside a family, a bare name is the adversary's only if it has no other meaning."""
    others = {*guarantee.parameters, *guarantee.measures, *NAMES, *CONSTANTS}
    qualified, bare = _names_in(guarantee.bound)
    if guarantee.within is None and not qualified and bare <= others:
        return
    held = parameters_of(adversary, None, [*qualified, *bare])
    yield from ((f"adversary.{name}", held[name]) for name in qualified if name in held)
    for name in sorted(bare & held.keys()):
        if name not in others:
            yield name, held[name]
        elif guarantee.within is not None:
            other = (game_values(game) | CONSTANTS | guarantee.parameters).get(name, 0.0)
            if np.ndim(other) or not math.isclose(other, held[name], rel_tol=1e-6):
                owner = "learner" if name in guarantee.parameters else "math" if name in CONSTANTS else "game"
                raise InputError(
                    f"{guarantee.name}: {name} is ambiguous, since the adversary has its own {name}, which is "
                    f"{held[name]:g}. Write adversary.{name} or {owner}.{name}"
                )


def name_in_results(adversary: Adversary) -> str:
    """Its spec. An array that is too long to read stands as its shape, and `transcript.adversary` has it."""
    arrays = {name: _argument(adversary, name) for name in searchable(type(adversary))}  # type: ignore[arg-type]
    long = {name: np.shape(each) for name, each in arrays.items() if np.size(each) > MOST_NAMED}
    shapes = {name: SimpleNamespace(__name__=f"{' × '.join(map(str, each))} numbers") for name, each in long.items()}
    return describe(holding(copy.copy(adversary), shapes) if long else adversary)
