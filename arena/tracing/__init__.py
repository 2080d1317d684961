"""Turns a learner's unchanged code into a pure step, for the search and the provers. JAX is imported on first use.

    traced = trace(learner, game)
    with float64():
        total_loss = jax.jit(jax.vmap(jax.value_and_grad(lambda y: traced.play(x, y)["loss"].sum())))

A traced game is never evidence, since it has other rounding and other draws.

**To play.** `first` is the state before round 1: a dict of whatever a round may change, under names such as
`self.total` and `self.experts[0].w`. Then `step(state, t, x, y)` plays a
round, and `play(x, y)` a game. Both can be compiled, batched and differentiated in reverse mode, and every
gradient is finite. When forecasting, y and the prediction are numbers. Two more inputs are uniform in [0, 1):
`chance`, which draws the arm, and the learner's own `draws`, of the shape (2, `traced.draws`), with one row for
`predict` and one for `observe`. What `start` drew is fixed by the seed, and `drew_at_start` says if it drew.

**To read.** `rounds` holds a `Graph` for each kind of round: a jaxpr with named `inputs` and `outputs`. Most learners
have one. If the state changes its form (it is None at first, or a queue fills), the first `opening` graphs are those
of rounds 1, 2 and so on, and the others repeat in turn, with t symbolic.

- The inputs are the state's names, `t` (from 1), `x`, `y`, `chance` and `draws`. The outputs are the next state's
  names, `prediction`, `arm`, `loss` and `failed`. All else is a constant.
- A branch is a `select_n`, and both its sides are computed. `failed` says that the code would reach a `raise` or fail
  an `assert`, and the other outputs then mean nothing. It doesn't cover an index out of range, which JAX clamps, or a
  division by 0 or the like, which gives inf or NaN as in NumPy: a proof must rule those out.
- With `for_proof` or `sizes`, `failed` also covers such arithmetic on single numbers, even if its result is unused.
  It covers an index out of range too. Code that catches errors, keeps state that can't be read, or does to a number
  what a symbol can't follow, such as `str` or `is True`, is then refused.
- A `jit` equation whose `name` is a key of `calls` is a call of a set's `project` or `lowest`, or of a loss's `value`,
  `slope` or `gradient`, and `calls[name]` is that object and method. Those named `prediction` and `arm` give just
  that, and `simplex_height` stands for the iteration in `lower_to_simplex` (see `projections`).
  Any `jit` equation can be read as a whole, or through its own `jaxpr`.
- `graph_of(potential, u=..., t=0)` and `graph_over_round(lemma)` trace a function of the learner in the same way.

**For every horizon.** With `sizes=("T",)`, `game.rounds` is a symbol, and every graph has the inputs `T` and `d`. The
graph `start` gives `failed`, and each number that depends on T, which the rounds then take as an input. With `exact`
that goes for every float, and nothing that follows from them or from d is rounded. `sizes=("T", "d")` is exact, and
hides d from the code as well: an array of the game's dimension stands for one of any. Clocks and files are refused.

**Without coordinates.** `blind.Blind` plays a learner from `start` on, with feedback in any order, and reads each node
as it is made (see `linear`). Its vectors are combinations of unknown ones, and the dimension has no value at all.

**Limits.** A call of `predict` or `observe` may take 256 paths, with 32 branches on each and 12,000 operations in all.
The state's form must repeat within 64 rounds, though a list may grow for ever if nothing reads it. Feedback may not be
late, and no state may be kept in a global or a class. While a path runs, the global names that its functions use are
replaced by stand-ins, and then they are put back. A set that can't be played, such as `any`, needs a ball in its place.
"""

import contextlib
from collections.abc import Collection
from typing import TYPE_CHECKING

from ..rules import Game, Learner

if TYPE_CHECKING:
    from .traces import Trace

__all__ = ["Untraceable", "float64", "trace"]


class Untraceable(Exception):
    """The code can't be traced, or its trace plays differently. The message quotes the line that stood in the way."""


def trace(
    learner: Learner,
    game: Game,
    *,
    seed: int = 0,
    sizes: Collection[str] = (),
    exact: bool = False,
    for_proof: bool = False,
) -> "Trace":
    """Traces a fresh player, and checks the trace against others on a few games. One that can't start raises."""
    from .paths import proving
    from .rounds import Tracer, refusing
    from .starts import StartTracer
    from .traces import Trace, check

    with refusing(), proving(for_proof or bool(sizes)):
        tracer = StartTracer(learner, game, sizes, exact) if sizes else Tracer(learner, game, seed)
        check(traced := Trace(tracer), tracer.real)
    return traced


def float64() -> contextlib.AbstractContextManager[object]:
    """Inside it, this thread's JAX computes in double precision. Play real learners outside it."""
    import jax

    context: contextlib.AbstractContextManager[object] = jax.enable_x64(True)
    return context
