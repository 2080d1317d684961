"""Gives a game the size and the range of a table of data."""

from typing import Any

import attrs
import numpy as np

from ..data import Dataset
from ..errors import InputError
from ..kernels import Array
from ..rules import Game
from ..specs import build, parse


def takes(game: Game, parameter: str) -> bool:
    return any(field.init and field.name == parameter for field in attrs.fields(type(game)))


class OpenGame:
    """A game as the user gave it, before the data has settled the rest."""

    def __init__(self, given: Game | str) -> None:
        self.given = given
        try:
            self.kind: Game = build("game", given)  # which shows what its moves are
        except InputError:  # its parameters may make sense only once the data has given the rest
            self.kind = build("game", parse(str(given)).name)
        self._stated = parse(given).kwargs if isinstance(given, str) else dict.fromkeys(("low", "high"))
        self.unstated = [name for name in ("d", "low", "high") if takes(self.kind, name) and name not in self._stated]
        self.has_range = not {"low", "high"} & {*self.unstated}
        self.with_range = f"{self.kind.name}(low=..., high=...)"

    def sized(self, data: Dataset) -> Game:
        """With the data's size, and its range unless that is stated."""
        rounds = int(data.scored.sum())
        if (stated := self._stated.get("rounds", rounds)) != rounds:
            raise InputError(f"the game says rounds={stated}, but {data.source} gives rounds={rounds}")
        ranged = [each for each in (None if self.kind.has_features else data.x, data.y) if each is not None]
        low, high = float(min(map(np.nanmin, ranged))), float(max(map(np.nanmax, ranged)))
        margin = max(abs(low), 1.0) if low == high else 0.0
        found = {"d": len(data.names), "low": low - margin, "high": high + margin}
        parameters: dict[str, Any] = {name: found[name] for name in self.unstated}
        if takes(self.kind, "sleeping") and np.isnan(data.x).any():
            parameters["sleeping"] = True
        game: Game = build("game", self.given, rounds=rounds, **parameters)
        space = game.outcome_space if data.y is None else game.context_space
        if space.size != len(data.names):
            advice = ". A table gives this game only y: to replay x too, save the game as .npz"
            fault = f"the game says d={space.size}, but {data.source} gives d={len(data.names)}"
            raise InputError(fault + advice if game.x_size and data.y is None else fault)
        _check(data, data.x, data.names, space.extent(), game.sleeping)
        if data.y is not None:
            _check(data, data.y[:, None], (data.target_name or "the target",), (game.low, game.high), True)
        return game


def _check(data: Dataset, rows: Array, names: tuple[str, ...], limits: tuple[float, float], gaps: bool) -> None:
    wrong = (rows < limits[0]) | (rows > limits[1]) | (np.isnan(rows) & (not gaps))
    if wrong.any():
        t, k = np.argwhere(wrong)[0]
        cause = f"{rows[t, k]} is outside the range [{limits[0]}, {limits[1]}]"
        if np.isnan(rows[t, k]):
            cause = "the value is missing, which only the experts game allows"
        raise InputError(f"{data.source}, {data.place(t)} (round {t + 1}), column {names[k]!r}: {cause}")
