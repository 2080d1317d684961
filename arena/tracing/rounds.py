"""Traces each kind of round, and finds the state: whatever some round may change."""

import contextlib
import threading
from collections.abc import Callable, Iterator, Mapping

import attrs
import jax
import jax.numpy as jnp
import numpy as np

from ..errors import InputError, PlayerError
from ..kernels.choice import compiling
from ..rules import Game, Learner
from ..rules.state import GENERATORS
from . import Untraceable
from .branches import Calls, explore
from .draws import drawn_from
from .graphs import Graph
from .paths import Refusal, Value, refusal_of, sizing
from .real import RealLearner, feedback_of, line_that_names
from .snapshots import Copier, Leaf, Snapshot, Unreadable, type_of
from .stand_ins import stand_in
from .symbols import Symbol, as_array, call

_ONE_AT_A_TIME = threading.RLock()  # since the stand-ins are global


@contextlib.contextmanager
def refusing() -> Iterator[None]:
    try:
        with _ONE_AT_A_TIME, compiling(False):
            yield
    except Refusal as refusal:
        raise Untraceable(str(refusal)) from None
    except (InputError, PlayerError):
        raise
    except Exception as error:  # such as an object that can't be taken apart
        raise Untraceable(str(refusal_of(error))) from error


def kind_of(*values: Value) -> jax.ShapeDtypeStruct:
    """The shape of the first, and a type of 64 bits that holds them all."""
    kinds = {type_of(value).kind for value in values}
    kind = np.dtype(float if "f" in kinds else bool if kinds == {"b"} else int)
    first = values[0]
    if isinstance(first, jax.ShapeDtypeStruct) and first.dtype == kind:
        return first
    return jax.ShapeDtypeStruct(np.shape(first), kind)  # type: ignore[no-untyped-call]


def state_of(snapshot: Snapshot) -> dict[str, jax.ShapeDtypeStruct]:
    return {name: leaf.value for name, leaf in snapshot.leaves.items() if isinstance(leaf.value, jax.ShapeDtypeStruct)}


def opened(snapshot: Snapshot, is_open: Callable[[str, Value], bool]) -> Snapshot:
    """With only the shape and type of the chosen leaves."""
    for name, leaf in snapshot.leaves.items():
        if is_open(name, leaf.value):
            snapshot.leaves[name] = leaf._replace(value=kind_of(leaf.value))
    return snapshot


class Tracer:
    start_graph: Graph | None = None
    sizes: Mapping[str, Value] = {}  # the inputs T and d, if it has them

    def __init__(self, learner: Learner, game: Game, seed: int) -> None:
        if game.delay:
            raise Refusal("the game's feedback comes late")
        self.game, self.calls = game, Calls()
        self.real = real = RealLearner(learner, game, seed)
        self.rng, (self.logs, self.opening, self.period) = real.rng, real.cycle()
        self._game = self.calls.naming(game)
        self.start = Snapshot.of({"self": Copier(self._for_tracing)("self", real.started())}, self.logs)
        self.before = [attrs.evolve(self.start, leaves=dict(self.start.leaves))]  # what each kind of round starts from
        self.moves = {name: rows[0] for name, rows in real.random_moves(0).items()} | {"t": np.int64(1)}

    def _for_tracing(self, name: str, value: Value) -> Value:
        if isinstance(value, GENERATORS):
            return Unreadable(f"it draws from {name}, which isn't the rng that start is given")
        return stand_in(self.calls.naming(value))

    def graph(self, function: Callable[[dict[str, Value]], dict[str, Value]], examples: Mapping[str, Value]) -> Graph:
        return Graph.of(function, examples)

    def following(self, place: int) -> int:
        return place + 1 if place + 1 < self.opening + self.period else self.opening

    def rounds(self) -> list[Graph]:
        """Goes round the cycle until no round changes anything that the next takes for a constant."""
        graphs: dict[int, Graph] = {}
        place = 0
        while place not in graphs:
            needed, following = self.rng.needed, self.following(place)
            self.moves["draws"] = np.zeros((2, needed))
            graphs[place], widened = self._round(place)
            if self.rng.needed > needed:
                graphs = {}
            elif widened:
                graphs.pop(following, None)
                if following == self.opening:  # two rounds lead to this one
                    graphs.pop(self.opening - 1 if place >= self.opening else self.opening + self.period - 1, None)
            place = min(set(range(self.opening + self.period)) - set(graphs), default=0)
        return [graphs[place] for place in sorted(graphs)]

    def _round(self, place: int) -> tuple[Graph, bool]:
        following, widened = self.following(place), False

        def step(inputs: dict[str, Value]) -> dict[str, Value]:
            nonlocal widened
            after, results = self._play(place, inputs)
            values = {name: leaf.value for name, leaf in after.leaves.items()}
            after = opened(after, lambda _, value: isinstance(value, jax.core.Tracer))
            if following == len(self.before):
                self.before.append(after)
            old = self.before[following]
            if name := old.difference(after):
                raise Refusal(f"the type or size of {name} keeps changing{line_that_names(self.real.original, name)}")
            new = self.before[following] = old.joined(after, kind_of)
            for name, leaf in old.leaves.items():
                if leaf.below and leaf.below != new.leaves[name].below:  # or it might grow for ever
                    new.leaves[name] = new.leaves[name]._replace(below=None)
            widened = any(not _is_same(leaf, old.leaves[name]) for name, leaf in new.leaves.items())
            return results | {name: jnp.asarray(values[name], kind.dtype) for name, kind in state_of(new).items()}

        return self.graph(step, state_of(self.before[place]) | self.moves), widened

    def _play(self, place: int, inputs: dict[str, Value]) -> tuple[Snapshot, dict[str, Value]]:
        def predict() -> dict[str, Value]:
            objects = self.before[place].thawed(inputs)
            self.rng.give(Symbol(inputs["draws"])[0])
            prediction = call(np.array, as_array(objects["self"].predict(Symbol(inputs["x"]))), dtype=float)
            return objects | {"prediction": prediction.reshape(self.real.prediction_shape)}

        def observe() -> dict[str, Value]:
            learner = middle.thawed()["self"]
            self.rng.give(Symbol(inputs["draws"])[1])
            learner.observe(self._feedback(place, inputs | results))
            return {"self": learner}

        def score() -> dict[str, Value]:
            return {"loss": self._game.move_loss.value(Symbol(results["prediction"]), Symbol(inputs["y"]))}

        middle, failed_first = explore(predict, self.logs)
        results = {"prediction": jax.jit(prediction)(jnp.asarray(middle.leaves["prediction"].value))}
        results["arm"] = jax.jit(arm)(results["prediction"], inputs["chance"]) if self.game.draws else jnp.array(-1)
        results["loss"] = jnp.asarray(explore(score)[0].leaves["loss"].value, float)
        after, failed_then = explore(observe, self.logs)
        failed = failed_then if failed_first is False else failed_first | failed_then
        return after, results | {"failed": jnp.asarray(failed)}

    def _feedback(self, place: int, values: Mapping[str, Value]) -> Value:
        x, y, prediction, t, drawn = (Symbol(values[name]) for name in ("x", "y", "prediction", "t", "arm"))
        drawn.below = self.game.action_space.size
        clock, loss = place + 1 if place < self.opening else t, Symbol(values["loss"])
        return feedback_of(self._game, clock, x, prediction, y, loss, drawn if self.game.draws else -1)

    def graph_of(
        self, function: Callable[..., Value], place: int, examples: Mapping[str, Value], over_round: bool
    ) -> Graph:
        kinds = {name: kind_of(0 if isinstance(each, range) else np.asarray(each)) for name, each in examples.items()}

        def evaluate(inputs: dict[str, Value]) -> dict[str, Value]:
            after, results = self._play(place, inputs) if over_round else (None, {"failed": False})

            def run() -> dict[str, Value]:
                players = [self.before[place].thawed(inputs)["self"]]
                if after:
                    players += [self._feedback(place, inputs | results), after.thawed()["self"]]
                symbols = {name: Symbol(inputs[name]) for name in examples}
                for name, example in examples.items():
                    symbols[name].below = example.stop if isinstance(example, range) else None
                return {"result": function(*players, *symbols.values())}

            result, failed = explore(run)
            outputs = {name: jnp.asarray(leaf.value) for name, leaf in result.leaves.items()}
            return outputs | {"failed": jnp.asarray(failed | results["failed"])}

        return self.graph(evaluate, state_of(self.before[place]) | (self.moves if over_round else {}) | kinds)


def _is_same(a: Leaf, b: Leaf) -> bool:
    return a.value is b.value and a[1:] == b[1:]


def prediction(value: Value) -> Value:
    """It gives the node its name."""
    return value + 0.0


def arm(weights: Value, chance: Value) -> Value:
    with sizing.relaxed():
        return explore(lambda: {"arm": drawn_from(Symbol(weights), Symbol(chance))})[0].leaves["arm"].value
