import importlib
import inspect
import re
from typing import Any

import numpy as np

from arena.errors import CannotPlay, InputError, suggestion
from arena.kernels import Array
from arena.needs import NUMBERS
from arena.rules import Game, Learner

MISSING = 'it needs the River package: pip install "regret-arena[river]"'


class River(Learner):
    """Enters a regressor of the River library. It states no guarantee, so give it a claim.

    `model` is a regressor, or its class, or the class's name within River, as in
    `river(ensemble.EWARegressor, learning_rate=0.125)`. A class is called with the other arguments. If it takes
    `models` and is given none, it gets one for each of the game's experts; if it takes a `seed`, one from the game's.

    The features are {0: x[0], 1: x[1], ...}, without the experts that are asleep. A field-aware factorisation
    machine reads a field from each name, so it gets "0", "1" and so on. Until the model has a prediction other than
    None, the middle of the range stands in.

    Tuning: the model's own.
    """

    needs = (NUMBERS,)
    handles_sleeping = True

    def __init__(self, model: Any = "linear_model.LinearRegression", **parameters: Any) -> None:
        self.model = model
        self.parameters = parameters

    def start(self, game: Game, rng: np.random.Generator) -> None:
        try:
            from river.base import Regressor
        except ImportError:
            raise CannotPlay(MISSING) from None
        model = _named(self.model) if isinstance(self.model, str) else self.model
        if isinstance(model, type) and issubclass(model, Regressor):
            model = _make(model, self.parameters, game, rng)
        elif not isinstance(_last_step(model), Regressor):
            raise InputError(f"{getattr(model, '__name__', type(model).__name__)} is not a River regressor")
        elif self.parameters:
            raise InputError(f"the model is already made, so it can't be given {', '.join(self.parameters)}")
        self.regressor: Any = model
        self.middle = game.middle
        self.key = str if _reads_names(model) else int

    def predict(self, x: Array) -> float:
        prediction = self.regressor.predict_one(self.features(x))
        return self.middle if prediction is None else prediction

    def update(self, x: Array, y: Any) -> None:
        self.regressor.learn_one(self.features(x), float(y))

    def features(self, x: Array) -> dict[int | str, float]:
        return {self.key(k): value for k, value in enumerate(x.tolist()) if value == value}


def _last_step(model: Any) -> Any:
    """A pipeline is whatever it ends in."""
    from river.compose import Pipeline

    return _last_step(model[-1]) if isinstance(model, Pipeline) else model


def _reads_names(model: object) -> bool:
    """Whether it is field-aware, or holds such a model, as a pipeline does. River prints all that a model holds."""
    return bool(re.search(r"\b(FFM|FwFM)Regressor\b", repr(model)))


def _named(name: str) -> Any:
    """One of River's public names. No other package can be reached this way."""
    part, _, member = name.removeprefix("river.").partition(".")
    if part not in _public("river.api"):
        raise InputError(f"River has no module {part!r}. Name a regressor as in linear_model.LinearRegression")
    if member not in (known := _public(f"river.{part}")):
        raise InputError(f"River's {part} has no {member!r}. {suggestion(member, known)}")
    return getattr(importlib.import_module(f"river.{part}"), member)


def _public(module: str) -> list[str]:
    return list(getattr(importlib.import_module(module), "__all__", ()))


def _make(cls: type, given: dict[str, Any], game: Game, rng: np.random.Generator) -> Any:
    takes, filled = inspect.signature(cls).parameters, dict(given)
    if "seed" in takes:
        filled.setdefault("seed", int(rng.integers(2**31)))
    if "models" in takes and "models" not in given:
        if not game.advice or game.sleeping:
            raise CannotPlay(f"{cls.__name__} needs its models, or a game of experts that never sleep")
        from ._river_expert import Expert

        filled["models"] = [Expert(k) for k in range(game.dimension)]
    try:
        return cls(**filled)
    except (TypeError, ValueError) as error:
        raise InputError(f"{cls.__name__} can't be made: {error}") from None
