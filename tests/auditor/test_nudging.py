"""A running total rises by exactly what is added, except for rounding, wherever the learner keeps it."""

import collections
import operator
import types

import attrs
import numpy as np
import pytest

import arena

Pair = collections.namedtuple("Pair", "total unused")


class Settings(dict):
    __getattr__ = dict.__getitem__


def in_a_cycle(total):
    loop = [total]
    loop.append(loop)
    return loop


first, named = operator.itemgetter(0), operator.attrgetter("total")
KEEPERS = {
    "defaultdict": (lambda total: collections.defaultdict(float, {0: total}), first),
    "OrderedDict": (lambda total: collections.OrderedDict({0: total}), first),
    "deque": (lambda total: collections.deque([total], maxlen=1), first),
    "namespace": (lambda total: types.SimpleNamespace(total=total), named),
    "named tuple": (lambda total: Pair(total, None), named),
    "settings": (lambda total: Settings(total=total), named),
    "polynomial": (lambda total: np.poly1d([total]), first),
    "cycle": (in_a_cycle, first),
}


@pytest.mark.parametrize(("share", "verdict"), [(1, "holds"), (0.999, "violated")])
@pytest.mark.parametrize("keeper", KEEPERS)
def test_rounding_convicts_nobody_and_excuses_nothing_else(keeper, share, verdict):
    keep, read = KEEPERS[keeper]

    class Summing(arena.Learner):
        dtype = np.float64

        def start(self, game, rng):
            self.kept = keep(1000.0)

        def predict(self, x):
            return np.zeros(1)

        def update(self, x, y):
            self.kept = keep(read(self.kept) + float(y[0]) ** 2)

    def rise(before, round, after):
        return read(after.kept) - read(before.kept), share * round.y[0] ** 2

    assert arena.play("convex(d=1, domain=box)", Summing, "random", rounds=30, lemma=rise).verdict == verdict


@attrs.define(slots=False)
class Hedge(arena.Learner):
    eta: float = 0.5

    def start(self, game, rng):
        self.total = np.zeros(game.d)

    def predict(self, x):
        weights = np.exp(-self.eta * (self.total - self.total.min()))
        return weights / weights.sum()

    def update(self, x, y):
        self.total = self.total + y


def jensen(before, round, after):
    weights = before.predict(None)
    return -np.log(weights @ np.exp(-before.eta * round.y)) / before.eta, weights @ round.y


@pytest.mark.parametrize(("d", "eta"), [(7, 0.01), (10, 1e-3), (13, 1e-6)])
def test_rounding_inside_a_lemma_convicts_nobody(d, eta):
    """The weights sum to 1 but for a last digit, which the lemma divides by eta."""
    found = arena.stress(f"choice(d={d})", Hedge(eta=eta), lemma=jensen, rounds=10, examples=30)
    assert found.verdict in ("holds", "inconclusive")


def test_a_small_excess_that_is_smooth_still_convicts():
    def hopeful(before, round, after):
        return round.y[0] + 1e-9, round.y[0]

    assert arena.play("choice(d=2)", Hedge, "random", rounds=5, lemma=hopeful).verdict == "violated"


def test_a_mask_that_picks_nothing_claims_nothing():
    def above_5(before, round, after):
        return round.y[round.y > 5], 0.0

    assert arena.play("choice(d=2)", Hedge, "random", rounds=5, lemma=above_5).verdict == "holds"
