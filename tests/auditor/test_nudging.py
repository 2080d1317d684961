"""A running total rises by exactly what is added, except for rounding, wherever the learner keeps it."""

import collections
import operator
import types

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
