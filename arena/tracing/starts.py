"""Traces `start` as well, so that whatever it tunes is a known function of the horizon and the dimension."""

import copy
from collections.abc import Callable, Collection, Mapping

import jax
import jax.numpy as jnp
import numpy as np

from ..rules import Game, Learner
from ..rules.fresh import fresh
from ..spaces import Space
from .branches import explore
from .graphs import Graph
from .paths import Refusal, Value, sizing
from .rounds import Tracer, kind_of, opened
from .sizes import Size, unrounded
from .snapshots import Copier, Snapshot, type_of
from .symbols import Symbol


class StartTracer(Tracer):
    def __init__(self, learner: Learner, game: Game, sizes: Collection[str], exact: bool) -> None:
        super().__init__(learner, game, 0)
        if self.real.drew_at_start:
            raise Refusal("it draws by chance as it starts")
        self.sizes = {"T": np.int64(game.rounds), "d": np.int64(game.dimension)}
        self._any_d, self._is_exact = "d" in sizes, exact or "d" in sizes
        self._game.__dict__["rounds"] = Size("T")
        rules = self._game.__dict__["parts"] = copy.copy(game.parts)
        for name in ("contexts", "actions", "outcomes"):
            object.__setattr__(rules, name, self.calls.naming(getattr(rules, name)))
        spaces = [part for part in self.calls.twins() if isinstance(part, Space) and self._any_d]
        for part in [self._game, *spaces] if self._is_exact else []:
            for name in {"d", "dimension", "size"} & set(vars(part)):
                if type(vars(part)[name]) is int and vars(part)[name] == game.dimension:
                    vars(part)[name] = Size("d")
        self.start_graph = self.graph(self._start, {})
        with jax.enable_x64(True):
            values = self.start_graph(self.sizes)
        for name in set(values) - {"failed"}:
            self.start.leaves[name] = self.start.leaves[name]._replace(value=np.asarray(values[name]))
        self.before = [opened(self.start.joined(self.start, kind_of), lambda name, _: name in values)]

    def graph(self, function: Callable[[dict[str, Value]], dict[str, Value]], examples: Mapping[str, Value]) -> Graph:
        def sized(inputs: dict[str, Value]) -> dict[str, Value]:
            with sizing.of(inputs, self.game.dimension, self._any_d, self._is_exact):
                return function(inputs)

        return Graph.of(sized, {**examples, **self.sizes})

    def _start(self, _: dict[str, Value]) -> dict[str, Value]:
        unstarted = Snapshot.of({"self": Copier(self._for_tracing)("self", fresh(self.real.original))})

        def run() -> dict[str, Value]:
            floats = {name: leaf.value for name, leaf in unstarted.leaves.items() if self._is_open(leaf.value)}
            learner = unstarted.thawed({name: unrounded(value).value for name, value in floats.items()})["self"]
            learner.start(self._game, self.rng)
            return {"self": learner}

        started, failed = explore(run, self.logs)
        template = {"self": Copier(lambda _, value: self.calls.naming(value))("self", started.template["self"])}
        self.start = Snapshot(template, started.leaves, started.form, started.lengths)
        values = {name: leaf.value for name, leaf in started.leaves.items() if self._is_open(leaf.value)}
        return {name: jnp.asarray(value) for name, value in (values | {"failed": failed}).items()}

    def _is_open(self, value: Value) -> bool:
        value = value.value if isinstance(value, Symbol) else value
        return isinstance(value, jax.core.Tracer) or (self._is_exact and type_of(value) == np.float64)
