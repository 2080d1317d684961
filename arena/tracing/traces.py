"""A learner as a pure step."""

import functools
import itertools
from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np

from .graphs import Graph
from .paths import Refusal, Value, proving
from .real import RealLearner, line_that_names
from .rounds import Tracer, refusing, state_of
from .snapshots import Snapshot

State = dict[str, Value]

CHECKED_GAMES, CHECKED_ROUNDS = 3, 24


class Trace:
    """The package's docstring describes it. Call its methods inside `float64()`."""

    def __init__(self, tracer: Tracer) -> None:
        self._tracer, self.game, self.opening, self.start = tracer, tracer.game, tracer.opening, tracer.start_graph
        self.rounds, self.calls = tuple(tracer.rounds()), tracer.calls.parts
        self.draws, self.drew_at_start = tracer.rng.needed, tracer.real.drew_at_start
        kinds: dict[str, jax.ShapeDtypeStruct] = {}
        self._keys: list[dict[str, str]] = [{} for _ in tracer.before]  # where each kind of round keeps each name
        for keys, before in zip(self._keys, tracer.before, strict=True):
            for name, kind in state_of(before).items():
                keys[name] = name if kinds.get(name, kind) == kind else f"{name} as {kind.dtype}{list(kind.shape)}"
                kinds[keys[name]] = kind
        self.first: State = {key: np.zeros(kind.shape, kind.dtype) for key, kind in kinds.items()}
        self.first |= {name: np.asarray(tracer.start.leaves[name].value, kinds[name].dtype) for name in self._keys[0]}

    def step(
        self, state: State, t: Value, x: Value, y: Value, chance: Value = 0.5, draws: Value = None
    ) -> tuple[State, dict[str, Value]]:
        """The next state, and the round's `prediction`, `arm`, `loss` and `failed`. In a batch, let t be shared."""
        draws = jnp.full((2, self.draws), 0.5) if draws is None else draws
        moves = {"t": t, "x": x, "y": y, "chance": chance, "draws": draws, **self._tracer.sizes}
        steps = [functools.partial(self._step, place) for place in range(len(self.rounds))]
        period = len(steps) - self.opening
        place = jnp.where(t <= self.opening, t - 1, self.opening + (t - 1 - self.opening) % period)
        result: tuple[State, dict[str, Value]] = jax.lax.switch(place, steps, state, moves)
        return result

    def _step(self, place: int, state: State, moves: dict[str, Value]) -> tuple[State, dict[str, Value]]:
        before, after = (self._keys[each] for each in (place, self._tracer.following(place)))
        results = self.rounds[place]({name: state[key] for name, key in before.items()} | moves)
        changed = {key: jnp.asarray(results.pop(name), state[key].dtype) for name, key in after.items()}
        return state | changed, results

    def play(self, x: Value, y: Value, chance: Value = None, draws: Value = None) -> dict[str, Value]:
        """A whole game. Each argument has a row for each round, and so has each of `step`'s results."""
        chance = jnp.full(len(y), 0.5) if chance is None else chance
        moves = jnp.arange(1, len(y) + 1), x, y, chance, draws
        return jax.lax.scan(lambda state, row: self.step(state, *row), self.first, moves)[1]

    def graph_of(self, function: Callable[..., Value], place: int = -1, /, **examples: Value) -> Graph:
        """`function(learner, *examples)`, such as a potential, on any state from which `rounds[place]` starts.

        The inputs are that state, and the examples under their names. A finite class's index is given as a `range`.
        The outputs are `failed`, and `result` or, for a tuple, `result[0]` and so on.
        """
        with refusing(), proving(bool(self._tracer.sizes)):
            return self._tracer.graph_of(function, place % len(self.rounds), examples, over_round=False)

    def graph_over_round(self, lemma: Callable[..., Value], place: int = -1, /, **examples: Value) -> Graph:
        """The same for `lemma(before, round, after, *examples)`. The round's moves are inputs too."""
        with refusing(), proving(bool(self._tracer.sizes)):
            return self._tracer.graph_of(lemma, place % len(self.rounds), examples, over_round=True)


def check(trace: Trace, real: RealLearner) -> None:
    """Refuses a trace that doesn't play as the real learner does. The real one runs under the user's JAX settings."""
    tolerance = 1e-3 if real.is_single else 1e-6
    step = jax.jit(trace.step, compiler_options={"xla_backend_optimization_level": 0})  # it runs only a few times
    for seed in range(CHECKED_GAMES):
        moves, state = real.random_moves(seed), trace.first
        rounds = min(trace.game.rounds, 2 * len(trace.rounds) + CHECKED_ROUNDS)
        played = itertools.islice(real.play(moves, trace.draws > 0), 1, rounds + 1)
        for t, (learner, prediction) in enumerate(played, 1):
            with jax.enable_x64(True):
                state, results = step(state, t, **{name: rows[t - 1] for name, rows in moves.items()})
            if results["failed"] or not _is_close(results["prediction"], prediction, tolerance):
                leaves = Snapshot.of({"self": learner}).leaves
                names = (name for name in leaves if name in state)
                name = next((name for name in names if not _is_close(state[name], leaves[name].value, tolerance)), "")
                raise Refusal(f"in round {t} it and its trace played differently{line_that_names(real.original, name)}")


def _is_close(a: Value, b: Value, tolerance: float) -> bool:
    size = np.abs(np.nan_to_num(b, posinf=0, neginf=0), dtype=float).max(initial=1e-3)
    return np.shape(a) == np.shape(b) and np.allclose(a, b, rtol=0, atol=tolerance * size, equal_nan=True)
