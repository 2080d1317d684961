"""Breeding in other processes, or on a cluster."""

import contextlib
import functools
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from pathlib import Path
from typing import Any

import attrs

from ..errors import InputError, PlayerError
from ..rules import Game, Learner
from ..workers import Pool, Reply, Task, claim_entry, entries, open_pool
from ..workers.cluster import Scheduler
from .breeding import Batch
from .hunt import Hunt, Submit, breed, here
from .population import Population
from .trials import Setting
from .watchdog import GRACE, Hung, interrupting, patience

SHARED = ("labels", "games", "resumes", "shorter_games_count", "confined")  # of a setting, besides its plugins


@contextlib.contextmanager
def processes(hunt: Hunt, workers: int | None, scheduler: Scheduler) -> Iterator[tuple[Submit, int]]:
    """What starts a batch, and how many can run at once. One worker means this process."""
    if scheduler is None and workers in (None, 1):
        yield here, 1
        return
    setting, folder = hunt.setting, Path()
    (game,), (learner,) = entries("game", [setting.given[0]], folder), entries("learner", [setting.given[1]], folder)
    adversaries = [each.source.given for each in hunt.strategies if each.named]
    named = entries("adversary", adversaries, folder) if adversaries else []
    claims = filter(None, [claim_entry(setting.claim, folder)])
    parts = attrs.evolve(game, rounds=setting.game.rounds), learner, *claims
    with open_pool(workers, scheduler, folder, [*parts, *named]) as pool:

        def submit(setting: Setting, population: Population, batch: Batch) -> Callable[[], object]:
            options, limit = {name: getattr(setting, name) for name in SHARED}, patience(hunt.budget.seconds)
            deadline = setting.deadline - time.monotonic() + time.time()  # the monotonic clock is one computer's own
            task = Task(_breed, parts, (limit, options, deadline, population, batch), limit + 2 * GRACE)
            return functools.partial(_result, pool, pool.submit(task))

        yield submit, pool.size()


def _breed(game: Game, learner: Learner, *rest: Any) -> Iterator[object]:
    *claim, limit, options, deadline, population, batch = rest
    setting = Setting(game, learner, next(iter(claim), None), (game, learner), **options)
    setting.deadline = deadline - time.time() + time.monotonic()
    try:
        with interrupting(limit):
            bred = breed(setting, population, batch)
    except Hung as hung:
        yield hung
    else:
        yield bred


def _result(pool: Pool, future: Future[Reply]) -> object:
    reply = pool.result(future)
    if (failure := reply.failure) is None:
        if isinstance(bred := reply.values[-1], Hung):
            raise bred
        return bred
    if failure.loading:
        raise InputError(failure.error)
    raise PlayerError(f"a plugin {failure.error}", failure.traceback)
