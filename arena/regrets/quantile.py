import math
from typing import Any

import attrs
import numpy as np

from ..comparators import Finite, Simplex
from ..errors import InputError
from ..forms import is_exactly
from ..kernels import Array
from ._listed import LISTED, Listed
from .base import Game, Regret, Transcript, Witness


@attrs.frozen
class Quantile(Regret):
    """Against the k-th best of the d experts, where k = ⌈epsilon · d⌉."""

    epsilon: float = attrs.field(default=0.1, converter=float)

    def __attrs_post_init__(self) -> None:
        if not 0 < self.epsilon <= 1:
            raise InputError(f"a quantile must be above 0 and at most 1, not {self.epsilon}")

    def __str__(self) -> str:
        return f"quantile({self.epsilon:g})"

    def check(self, game: Game) -> None:
        if not is_exactly(game.comparators, *LISTED, Simplex):
            raise InputError("quantile regret ranks experts, so the comparators must be finite or a simplex")

    def comparators(self, game: Game) -> Any:
        return Finite(game.comparators.family) if isinstance(game.comparators, Simplex) else game.comparators

    def rank(self, experts: int) -> int:
        return max(math.ceil(round(self.epsilon * experts, 9)), 1)  # in floats, 0.07 · 100 > 7

    def regrets(self, moves: Transcript) -> Array:
        totals = Listed(self.comparators(moves.game), moves).regrets.cumsum(axis=0)
        return np.sort(totals, axis=1)[:, -self.rank(totals.shape[1])]

    def witness(self, moves: Transcript) -> Witness:
        experts = Listed(self.comparators(moves.game), moves)
        rank = self.rank(experts.regrets.shape[1])
        k = int(np.argsort(-experts.regrets.sum(axis=0), kind="stable")[rank - 1])
        name = f"{experts.name(k)}, who ranks number {rank}"
        return Witness.playing(name, experts.predictions(np.full(len(moves), k)), moves)
