import os
import random

import numpy as np
import pytest

import arena
from arena.engine.chance import other_chance_in
from arena.specs import build

SHARED = np.random.default_rng(0)


class Even(arena.Learner):
    def predict(self, x):
        return np.full(2, 0.5)


def slipping(made=None, started=None, draw=None):
    """A learner that slips once in a million rounds, so that no experiment sees it in its play."""

    class Slips(Even):
        def __init__(self):
            self.source = made and made()

        def start(self, game, rng):
            self.source = started(rng) if started else self.source

        def predict(self, x):
            return np.array([1.0, 0.0]) if (draw or self.source.random)() < 1e-6 else np.full(2, 0.5)

    return Slips


def chance(learner, game="choice(d=2)"):
    return other_chance_in(build("learner", learner), arena.play(game, learner, "random", rounds=5).transcript)


@pytest.mark.parametrize(
    "started", [lambda rng: rng, lambda rng: rng.spawn(1)[0], lambda rng: random.Random(rng.random())]
)
def test_the_given_stream_is_ours(started):
    assert chance(slipping(started=started)) is None


@pytest.mark.parametrize("learner", [Even, "ewa"])
def test_a_learner_without_chance(learner):
    assert chance(learner) is None


@pytest.mark.parametrize(
    ("learner", "cause"),
    [
        (slipping(made=np.random.default_rng), "doesn't fix its generator in self.source"),
        (slipping(made=np.random.default_rng)(), "self.source is the same for every seed"),
        (slipping(made=lambda: random.Random(3)), "self.source is the same for every seed"),
        (slipping(started=lambda rng: random.SystemRandom()), "doesn't fix its generator"),
        (slipping(draw=lambda: SHARED.random()), "doesn't fix its generator in the global SHARED"),
        (slipping(draw=np.random.rand), "NumPy's global generator"),  # noqa: NPY002
        (slipping(draw=lambda: random.seed(1) or random.random()), "Python's random module"),
    ],
)
def test_other_sources_are_named(learner, cause):
    assert cause in chance(learner)


def test_a_source_that_shows_only_in_play():
    class Noisy(Even):
        def predict(self, x):
            share = int.from_bytes(os.urandom(6)) / 2**48
            return np.array([share, 1 - share])

    assert "played differently" in chance(Noisy)


def test_a_class_is_constructed_anew_for_each_game_and_so_is_one_that_it_wraps():
    made = []

    class Counted(Even):
        def __init__(self, prior):
            prior *= 2
            made.append(prior.tolist())

    class Outer(Even):
        def __init__(self, inner: arena.Learner):
            self.inner = inner

    outer = build("learner", Outer, inner=build("learner", Counted, prior=np.ones(2)))
    for _ in range(2):
        assert arena.play("choice(d=2)", outer, "random", rounds=2).error is None
    assert made == [[2, 2]] * 3
