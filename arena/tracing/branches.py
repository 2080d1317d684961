"""Runs code on every path, and merges the results. The calls of a game's sets and losses stay whole."""

import copy
import dis
import functools
from collections.abc import Callable, Collection

import jax
import jax.numpy as jnp
import numpy as np

from ..comparators import Polytope
from ..forms import Part, is_exactly
from ..rules import Game
from .namespaces import standing_in
from .paths import AS_TEXT, Nodes, Path, Refusal, Value, following, is_traced_code, proving, refusal_of, sizing
from .projections import projection_on
from .snapshots import Snapshot
from .symbols import Function, Symbol, as_array, node, raw

MOST_PATHS = 256
NAMED_METHODS = ("project", "lowest", "value", "slope", "gradient")


def explore(run: Callable[[], dict[str, Value]], logs: Collection[str] = ()) -> tuple[Snapshot, Value]:
    """The objects that `run` returns, merged over its paths, and the condition under which it raises an error."""
    nodes = Nodes()
    errors: list[Refusal] = []
    count = 0

    def below(choices: list[bool]) -> tuple[Snapshot | None, Value]:
        nonlocal count
        path, count = Path([*choices], nodes), count + 1
        with following(path):
            result = _on_path(run, logs, errors)
        if result and path.as_text is not None:  # the message of an error can do no harm
            raise Refusal(AS_TEXT + path.as_text)
        failed: Value = result is None or (bool(path.faults) and functools.reduce(jnp.logical_or, path.faults))
        for depth in reversed(range(len(choices), len(path.conditions))):
            if count >= MOST_PATHS:
                raise Refusal(f"one round has more than {MOST_PATHS} paths{path.places[depth]}")
            other, other_failed = below([*path.choices[:depth], False])
            either = functools.partial(jnp.where, path.conditions[depth])
            if result and other and (name := result.difference(other)):
                raise Refusal(f"the type or size of {name} depends on a value{path.places[depth]}")
            result = result.joined(other, either) if result and other else result or other
            failed = failed if failed is other_failed else either(failed, other_failed)
        return result, failed

    result, failed = below([])
    if result is None:
        raise errors[0]
    return result, failed


def _on_path(run: Callable[[], dict[str, Value]], logs: Collection[str], errors: list[Refusal]) -> Snapshot | None:
    """None if the code itself gives up."""
    try:
        with np.errstate(all="ignore"), standing_in():
            objects = run()
        return Snapshot.of(objects, logs)
    except Exception as error:
        if not _is_meant(error):
            raise refusal_of(error) from None
        errors.append(refusal_of(error))
        return None


def _is_meant(error: Exception) -> bool:
    """Whether it is a `raise`, an `assert` or a failed `list.index`. Any other error may be the tracer's doing."""
    last = error.__traceback__
    while last and last.tb_next:
        last = last.tb_next
    if not last or error.__context__ or not is_traced_code(last.tb_frame):
        return False
    is_raised = dis.opname[last.tb_frame.f_code.co_code[last.tb_lasti]] == "RAISE_VARARGS"
    return is_raised or (type(error) is ValueError and str(error).endswith("not in list"))


class Calls:
    """Copies a game and its parts, so that each call of a named method is one node of the graph."""

    def __init__(self) -> None:
        self.parts: dict[str, tuple[Part, str]] = {}
        self._copies: dict[int, tuple[Value, Value]] = {}

    def naming(self, value: Value) -> Value:
        if not isinstance(value, Game | Part):
            return value
        if id(value) not in self._copies:
            twin = copy.copy(value)
            self._copies[id(value)] = self._copies[id(twin)] = value, twin
            for key, held in getattr(value, "__dict__", {}).items():
                vars(twin)[key] = self.naming(held)
            for method in NAMED_METHODS:
                if isinstance(value, Part) and callable(getattr(type(value), method, None)):
                    vars(twin)[method] = self._named(value, method)
        return self._copies[id(value)][1]

    def twins(self) -> list[Value]:
        return [twin for _, twin in self._copies.values()]

    def _named(self, part: Part, method: str) -> Function:
        def run(*args: Value) -> dict[str, Value]:
            function = getattr(copy.copy(part), method)  # a copy, in case it caches anything
            if method != "project":
                return {"result": as_array(function(*map(Symbol, args)))}
            out = Symbol(np.zeros(args[0].shape))
            function(Symbol(args[0]), out)
            return {"result": out}

        def body(*args: Value) -> Value:
            if method == "project" and is_exactly(part, Polytope):
                return projection_on(part)(jnp.asarray(args[0], float))
            # JAX keeps it for other graphs, and a proof reads it only if the part is built in.
            with sizing.relaxed(), proving(False):
                snapshot, failed = explore(lambda: run(*args))
            return jnp.where(failed, np.nan, jnp.asarray(snapshot.leaves["result"].value, float))

        def named(*args: Value, out: Value = None) -> Value:
            if method == "project" and out is None:
                *args, out = args  # type: ignore[assignment]
            result = node(compiled, *raw([as_array(each) for each in args]))
            return result if out is None else out.write(result)

        body.__name__ = f"{method}.{len(self.parts)}"
        self.parts[body.__name__] = part, method
        compiled = jax.jit(body)
        return named
