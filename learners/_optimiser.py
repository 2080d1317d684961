"""What the learners share that enter another library's optimiser."""

import importlib
from types import ModuleType

from arena.errors import CannotPlay, InputError, suggestion
from arena.kernels import Array
from arena.rules import Feedback, Game

from ._descent import Descent


def library(module: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError:
        extra = module.partition(".")[0]
        raise CannotPlay(f'it needs the {extra} package: pip install "regret-arena[{extra}]"') from None


def member(module: str, given: object) -> object:
    """A public name of the module stands for that member, and no other package can be reached this way."""
    if not isinstance(given, str):
        return given
    # Not `__all__`, from which Optax leaves some of its optimisers out.
    members = {name: each for name, each in vars(library(module)).items() if callable(each) and name[0] != "_"}
    if given not in members:
        raise InputError(f"{module} has no {given!r}. {suggestion(given, members)}")
    return members[given]


class Optimiser(Descent):
    """Projects each of the optimiser's steps on the domain. A subclass gives those."""

    def tune(self, game: Game, d: int) -> None:
        self.begin(self.weights)
        self.weights = self.move_to(self.weights)

    def observe(self, feedback: Feedback) -> None:
        point = self.step(self.experts.gradient(feedback))
        self.region.project(point, point)
        self.weights = self.move_to(point)

    def begin(self, point: Array) -> None:
        """Makes the optimiser, with its parameters at this point."""
        raise NotImplementedError

    def step(self, gradient: Array) -> Array:
        """Where the optimiser goes next."""
        raise NotImplementedError

    def move_to(self, point: Array) -> Array:
        """Sets the parameters, and returns them as the library's precision leaves them."""
        raise NotImplementedError
