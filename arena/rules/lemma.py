"""One step of a proof, as data for the auditor."""

import inspect
from typing import Any

import attrs

from ..comparators import ComparatorClass
from ..errors import InputError
from .game import Game
from .guarantee import Guarantee

CONSTANT = "C"  # the argument that `fit` sets


@attrs.frozen(eq=False, slots=False)
class Lemma(Guarantee):
    """left ≤ right in every round, where `bound(before, round, after)` returns (left, right).

    `before` and `after` are the learner in two states, and `round` is its feedback. With a fourth argument, u, it is
    claimed for every vector u of the class `against`, which is by default the learner's domain.
    """

    bound: Any
    allows_delay: bool = attrs.field(default=True, kw_only=True)
    learner: Any = attrs.field(default=None, kw_only=True, repr=False)  # as it entered the game, to make others like it
    place: int | None = attrs.field(default=None, kw_only=True, repr=False)  # among that learner's own guarantees

    def __attrs_post_init__(self) -> None:
        super().__attrs_post_init__()
        if self.by_chance or self.penalty or self.linearised or self.regret:
            raise InputError(f"{self.name}: a lemma is claimed of every round, and is about no regret")
        try:
            constants = dict.fromkeys({CONSTANT, *self.parameters} & set(self.arguments))
            inspect.signature(self.bound).bind(*range(3 + self.takes_u), **constants)
        except (TypeError, ValueError):
            raise InputError(f"{self.name}: a lemma is a function of (before, round, after), and perhaps u") from None

    @property
    def arguments(self) -> dict[str, inspect.Parameter]:
        return dict(inspect.signature(self.bound).parameters)

    @property
    def takes_u(self) -> bool:
        return any(
            each.name == "u" or (each.default is each.empty and each.name not in (CONSTANT, *self.parameters))
            for each in list(self.arguments.values())[3:4]
            if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD)
        )

    def class_in(self, game: Game) -> ComparatorClass:
        """The class that u ranges over."""
        return self.against or game.against or (game.comparators if game.has_features else game.domain)

    def _numbers_of(self, learner: object, game: Game | None) -> dict[str, Any]:
        """Its parameters are the function's arguments, so the learner's numbers stay out."""
        return {}
