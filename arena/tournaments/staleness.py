"""Decides whether stored games may be used again, when their specs and plugin files haven't changed.

A plugin also depends on the modules that it imports, the files that it opens and the environment variables that it
reads, which must all be as they were. So must one stored game, since native code and generators go unseen.
"""

from collections.abc import Iterator
from typing import Any

import attrs

from ..workers import Pool, Task
from ..workers.digests import source_digest
from .games import play
from .plan import Pair, default_timeout
from .rankings import grouped
from .store import Store


def set_aside_stale_games(pairs: list[Pair], store: Store, pool: Pool) -> None:
    """Plugins whose stored games are stale get a new revision in the store, and so their pairs get new keys."""
    by_code = grouped(sorted(pairs, key=lambda pair: pair.rounds), lambda pair: pair.code)
    tasks, expected = [], {}
    for code in by_code.keys() & store.sources.keys():
        candidates = [attrs.evolve(pair, revision=store.revisions[code], last_curve_seed=-1) for pair in by_code[code]]
        pair = next(filter(store.first_finished, candidates), candidates[0])
        rows = expected[code] = [row._replace(curve=None, curves=None) for row in [store.first_finished(pair)] if row]
        arguments = pair, [row.seed for row in rows], store.sources[code]
        tasks.append(Task(_look_again, pair.entries, arguments, max(pair.timeout, default_timeout(pair.rounds))))
    for reply in pool.run(tasks):
        code, (now, *rows) = reply.task.code, reply.values or [{}]
        now |= {name: digest for name, (_, digest) in reply.sources.items()}  # a module may now come from elsewhere
        are_same = all(digest and digest == now.get(name) for name, (_, digest) in store.sources[code].items())
        if reply.failure or rows != expected[code] or not are_same:
            store.note_plugins(code, store.revisions[code] + 1, {})


def _look_again(*arguments: Any) -> Iterator[object]:
    """In a worker, it yields the present digest of each source, and then the game."""
    *game, sources = arguments
    yield {name: source_digest(path) for name, (path, _) in sources.items()}
    yield from play(*game)
