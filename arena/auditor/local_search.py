"""Looks for the comparator that comes closest to breaking a bound, knowing nothing of the bound's shape."""

import contextlib
import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from ..comparators import Comparator, Domain, Holder, Lipschitz, Sparse
from ..forms import is_exactly
from ..kernels import Array
from .members import Members
from .terms import Source

TRIES = 900
TRIES_WHERE_CONVEX = 150  # cutting planes take it from there
TRIES_IN_A_HURRY = 40
MAX_WORK = 2 * 10**8  # tries · rounds · dimension


def try_members(members: Members, doubt: str) -> None:
    """Has each member of a finite class judged. Any other class can only be searched, which leaves this doubt."""
    for member in members.listed:
        members.judge(member)
    if not members.listed:
        look_for_the_worst(members)
        members.note_doubt(doubt)


def look_for_the_worst(members: Members, starts: Sequence[Array] = ()) -> list[Array]:
    """Has the worst members that it finds judged, and returns the points of those that are vectors."""
    game, bound, rng = members.game, members.formula, np.random.default_rng(0)
    convex = bound.reads < Source.CODE and game.convex_loss and (members.tangents or "V(u)" not in bound.variables)
    tries = (TRIES_WHERE_CONVEX if convex else TRIES) if members.certify else TRIES_IN_A_HURRY
    tries = max(min(tries, MAX_WORK // (game.rounds * game.dimension)), 12)
    found = [*map(members.at, starts), *_best_members(members)]
    found += itertools.islice(itertools.chain(_played(members), candidates(members, rng)), tries // 3)
    scores = [members.excess(member) for member in found]
    leaders = [found[place] for place in np.argsort(scores)[::-1][: 3 if members.certify else 1]]
    if isinstance(members.vectors, Domain) or is_exactly(members.against, Sparse, Holder, Lipschitz):
        leaders = [_climb(members, leader, found, 2 * tries // 3 // len(leaders), rng) for leader in leaders]
    for member in (*leaders, found[len(starts)]):
        members.judge(member)
    return [member.point for member in (*leaders, found[len(starts)]) if member.point is not None]


def _best_members(members: Members) -> Iterator[Comparator]:
    """The best at the end and, if they can play on, at some earlier rounds."""
    if members.claim.has_no_best:
        return
    rounds = members.rounds
    yield members.ledger.best(members.against, rounds).member
    if members.vectors and members.claim.every_round and members.certify:
        for t in np.unique(np.geomspace(1, rounds, 8).round().astype(int)).tolist():
            if (point := members.ledger.best(members.against, t).member.point) is not None:
                yield members.at(point)


def _played(members: Members) -> Iterator[Comparator]:
    """Vectors that this game suggests: bounds tend to be small where the learner played."""
    moves, vectors = members.ledger.block, members.vectors
    if isinstance(vectors, Domain):
        played = [] if members.game.forecasting else [moves.predictions[-1], moves.predictions.mean(axis=0)]
        yield from (members.at(nearest_in(members.vectors, point)) for point in (members.origin.start, *played))
    if vectors and members.game.convex_loss:
        yield from _against(members, members.ledger.gradient_totals(members.family)[-1], 10.0 ** np.arange(-3, 9))


def candidates(members: Members, rng: np.random.Generator) -> Iterator[Comparator]:
    """Members that don't depend on the play."""
    return _vectors(members, rng) if members.vectors else _samples(members, rng)


def _against(members: Members, direction: Array, lengths: Iterable[float]) -> Iterator[Comparator]:
    """The member that is lowest in a direction or, if there is none, some that are low."""
    if not members.vectors.is_bounded:
        unit = direction / (np.abs(direction).max() or 1.0)
        return (members.at(nearest_in(members.vectors, -length * unit)) for length in lengths)
    return iter([members.at(members.vectors.lowest(np.nan_to_num(direction)))])


def _vectors(members: Members, rng: np.random.Generator) -> Iterator[Comparator]:
    vectors, size = members.vectors, members.vectors.size(members.game)
    if isinstance(vectors, Domain):
        yield members.at(vectors.centre(size))
    directions = [np.ones(size), -np.ones(size)]
    directions += [sign * (np.arange(size) == k) for k in range(min(size, 16)) for sign in (-1.0, 1.0)]
    while True:
        direction = directions.pop(0) if directions else rng.normal(size=size)
        yield from _against(members, direction, 10 ** np.array([0.0, *rng.uniform(-6, 9, 2)]))


def _samples(members: Members, rng: np.random.Generator) -> Iterator[Comparator]:
    game, x, y = members.game, members.ledger.x, members.ledger.block.y
    if is_exactly(members.against, Holder, Lipschitz):
        for level in (game.middle, game.low, game.high):
            yield Comparator(f"the constant {level:g}", flat := np.full(len(y), level), game.losses(flat, y))
    with contextlib.suppress(NotImplementedError):
        while True:
            predictions = members.against.sample(game, x, rng)
            yield Comparator("a random member", predictions, game.losses(predictions, y))


def nearest_in(vectors: Any, point: Array) -> Array:
    vectors.project(np.array(point, float), nearest := np.empty(len(point)))
    return nearest


def _climb(
    members: Members, member: Comparator, others: list[Comparator], tries: int, rng: np.random.Generator
) -> Comparator:
    """Steps towards another member, or at random, and keeps what gains. The step grows with each gain."""
    score, step, y = members.excess(member), 0.3, members.ledger.block.y
    for _ in range(tries if score < math.inf else 0):
        other, share = others[rng.integers(len(others))], min(step * rng.lognormal(), 1.0)
        if not members.vectors:
            mixed = member.predictions + share * (other.predictions - member.predictions)
            trial = Comparator("a mix of members", mixed, members.game.losses(mixed, y))
        elif member.point is None or other.point is None:
            continue
        else:
            point, kind = member.point, rng.integers(3)
            move = (other.point - point, point - members.origin.start, rng.normal(size=point.size))[kind]
            if kind == 2 or not members.vectors.is_bounded:
                size = np.abs(other.point - point if members.vectors.is_bounded else point).max()
                move = move / (np.abs(move).max() or 1.0) * (size or 1.0)
            trial = members.at(nearest_in(members.vectors, point + share * rng.choice((-1, 1)) * move))
        if (gained := members.excess(trial)) > score:
            member, score, step = trial, gained, min(2 * step, 1.0)
        else:
            step = 0.88 * step if step > 1e-7 else 0.3
    return member
