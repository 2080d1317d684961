"""Dynamic regret. Against sequences of experts it is found by dynamic programming on the number of switches."""

import math
from typing import ClassVar

import attrs
import numpy as np

from ..comparators import ComparatorClass, Domain, Finite, Simplex
from ..comparators.linear import is_linear
from ..errors import InputError
from ..forms import is_exactly
from ..kernels import Array, Indices
from ._listed import LISTED, Listed
from ._paths import Paths, path_name
from .base import Game, Limit, Regret, Transcript, Witness, Worst

EXACT_WORK, MOST_WORK = 2 * 10**6, 3 * 10**7  # rounds times switches; past the first, only the verdict is worked on


@attrs.frozen
class Dynamic(Regret):
    """Against a comparator that changes from round to round. The bound may depend on how far it moves, `path(u)`."""

    terms: ClassVar[tuple[str, ...]] = ("path(u)",)

    def check(self, game: Game) -> None:
        if game.against is None and not game.domain.is_bounded:
            raise InputError("dynamic regret needs a bounded class of comparators, such as against=ball")
        _require_paths(game, game.comparators)

    def comparators(self, game: Game) -> ComparatorClass:
        """A learner that plays a distribution is compared with paths of distributions."""
        mixes = game.linear and game.domain == Simplex() and game.comparators == Finite()
        return Simplex() if mixes else game.comparators

    def worst(self, moves: Transcript, limit: Limit) -> Worst:
        _require_paths(moves.game, limit.against)
        return _most_by_switches(moves, limit) if is_exactly(limit.against, *LISTED) else Paths(moves, limit).worst()


def _require_paths(game: Game, against: ComparatorClass) -> None:
    bounded = isinstance(against, Domain) and math.isfinite(against.extent()[1]) and is_linear(against)
    if not (is_exactly(against, *LISTED) or (bounded and game.convex_loss)):
        raise InputError(
            "dynamic regret needs finitely many comparators, or else a convex loss and a bounded convex set of "
            "vectors, such as against=ball"
        )


def _most_by_switches(moves: Transcript, limit: Limit) -> Worst:
    experts, t = Listed(limit.against, moves), limit.rounds
    gains, (short, long) = experts.regrets.T, experts.switches()

    def witness(path: Indices) -> Witness:
        length = float(experts.distances(path[:-1], path[1:]).sum())
        return Witness.playing(path_name(path, experts.name, length), experts.predictions(path), moves, path=length)

    greedy = witness(gains.argmax(axis=0))
    if not np.isfinite(greedy.regret):
        return Worst([greedy], math.inf)
    # An expert's infinite loss only has to outweigh all that any path gains.
    finite = np.abs(gains, where=np.isfinite(gains), out=np.zeros_like(gains)).max(axis=0).sum()
    totals = np.cumsum(np.where(gains == -math.inf, -1 - 2 * finite, gains), axis=1)
    most, ceiling = np.cumsum(gains.max(axis=0))[t - 1], -math.inf
    layers = [totals.max(axis=0)]  # the largest regret by each round, with at most 0, 1, ... switches
    best, places = np.full(3, -math.inf), [(0, len(moves))] * 3
    for switches in range(len(moves)):
        regrets, length = layers[-1][t - 1], short * switches
        scores = limit.scores(regrets, limit.bound(regrets, t, path=length))
        for goal in np.flatnonzero(scores.max(axis=1) > best):
            best[goal], places[goal] = scores[goal].max(), (switches, int(t[scores[goal].argmax()]))
        here = regrets - limit.least(regrets, (t, t), path=(length, long * switches))
        ceiling = np.max(here, initial=ceiling, where=t > switches)
        bounds = limit.least(most, (t, t), path=(length + short, long * np.maximum(t - 1, switches + 1)))
        rest, work = np.max(most - bounds, initial=-math.inf, where=t > switches + 1), len(layers) * len(moves)
        settled = (limit.scores(most, bounds).max(axis=1) <= best).all() and rest <= best[0]
        decided = rest < 0 or best[0] > 0 or not limit.certify
        if settled or work > MOST_WORK or (decided and work > EXACT_WORK / (1 if limit.certify else 20)):
            ceiling = np.maximum(ceiling, rest)
            break
        layers.append((totals + np.maximum.accumulate(_leads(layers[-1], totals), axis=1)).max(axis=0))
    found = [witness(_trace(layers[: switches + 1], totals[:, :end])) for switches, end in dict.fromkeys(places)]
    return Worst([greedy, *found], float(ceiling), float(np.abs(totals).max()))


def _leads(layer: Array, totals: Array) -> Array:
    """For each expert and round, how far ahead of it a path is that switches to it in that round."""
    leads = np.zeros_like(totals)
    leads[:, 1:] = layer[: totals.shape[1] - 1] - totals[:, :-1]
    return leads


def _trace(layers: list[Array], totals: Array) -> Indices:
    """The path behind the last layer's regret, from its end backwards."""
    stop = totals.shape[1]
    path = np.zeros(stop, int)
    for layer in reversed(layers[:-1]):
        leads = _leads(layer, totals[:, :stop])
        k = int((totals[:, stop - 1] + leads.max(axis=1)).argmax())
        start = int(leads[k].argmax())
        path[start:stop], stop = k, start
        if not stop:
            return path
    path[:stop] = totals[:, stop - 1].argmax()
    return path
