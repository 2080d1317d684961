"""A grid is solved on copies of the learner. These look for what a copy leaves out: chance, and shared state."""

import contextlib
from collections.abc import Callable, Iterator

import numpy as np

from ..engine import LiveLearner
from ..engine.leaks import shared_state, watching_global_generators
from ..errors import CannotPlay
from ..rules import Transcript
from ..runs import Pairing


@contextlib.contextmanager
def self_contained(pairing: Pairing) -> Iterator[Callable[[], None]]:
    """Refuses a learner that uses a global generator. It yields a check that no shared state has changed so far."""
    who, kind = f"the learner {pairing.labels[1]}", type(pairing.learner)
    before = shared_state(kind)

    def check() -> None:
        for name, value in shared_state(kind).items():
            if value != before.get(name):
                raise CannotPlay(f"{who} changes {name}, which its copies share: keep that state on self, from start")

    with watching_global_generators() as used:
        yield check
    if used:
        raise CannotPlay(f"{who} draws from {used[0]}, and no fixed play is the worst for such a learner")


class _Watched(np.random.Generator):
    has_spawned = False

    def spawn(self, n_children: int) -> list[np.random.Generator]:
        self.has_spawned = True
        return super().spawn(n_children)


def depends_on_the_seed(pairing: Pairing, moves: Transcript, check: Callable[[], None]) -> bool:
    """Takes the learner through a game, with the `check` at each round, since a game may end as the last one did."""
    rngs = [_Watched(np.random.PCG64(0)) for _ in range(3)]
    check()
    learner, twin = (LiveLearner.start(pairing.learner, pairing.game, rng) for rng in rngs[:2])
    differs = learner.fingerprint() != twin.fingerprint()
    for x, y in zip(moves.x, moves.y, strict=True):
        check()
        learner.update(x, y)
    check()
    return differs or rngs[0].has_spawned or rngs[0].random() != rngs[2].random()
