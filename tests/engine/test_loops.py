import gc
import weakref

import numpy as np
import pytest

import arena
from arena.engine import Match, Stream, enter, stream
from arena.kernels.choice import compiling, repeating
from arena.kernels.jit import is_compiled
from arena.losses import Square
from arena.plugins.settings import plainest_games
from arena.runs import Pairing
from arena.runs.families import drawn
from arena.specs import build

ROUNDS = 24


class Loose(Square):
    pass  # which isn't compiled


def compiled_players(kind):
    names = (each.name for each in arena.catalogue() if each.kind == kind and None not in each.parameters.values())
    return [name for name in names if is_compiled(build(kind, name))]


def columns(pairing, loop="fastest", seed=0):
    result = pairing.play(seed, keep=True, loop=loop)
    assert result.error is None
    return result.transcript.columns()


def assert_same_game(pairing):
    with compiling(always=False):
        plain = columns(pairing)
    with compiling(always=True):
        match = start(pairing)
        assert sum(map(len, match.blocks())) == ROUNDS
    assert match.round.compiled or pairing.game.delay
    for name, column in match.transcript.columns().items():
        np.testing.assert_allclose(column, plain[name], rtol=1e-9, atol=1e-12)


def start(pairing, keep=True, **options):
    learner = enter(pairing.learner, "l", pairing.game, stream(0, Stream.LEARNER))
    adversary = enter(drawn(pairing.adversary, pairing.game, 0), "a", pairing.game, stream(0, Stream.ADVERSARY))
    return Match(pairing.game, learner, adversary, 0, keep, keep, **options)


# Each player is compiled for one game here. tests/benchmarks/both_ways.py tries every pair in every game.
@pytest.mark.parametrize("learner", compiled_players("learner"))
def test_a_learner_gives_the_same_game_compiled_and_as_python(learner):
    games = list(plainest_games(build("learner", learner), ROUNDS))
    assert_same_game(Pairing.of(games[len(learner) % len(games)], learner, "random", ROUNDS))


@pytest.mark.parametrize("adversary", compiled_players("adversary"))
def test_an_adversary_gives_the_same_game_compiled_and_as_python(adversary):
    game = next(iter(plainest_games(build("adversary", adversary), ROUNDS)))
    assert_same_game(Pairing.of(game, "eg" if "regression" not in game else "chaining", adversary, ROUNDS))


@pytest.mark.parametrize(
    ("game", "learner"),
    [
        ("experts(sleeping=True)", "boa_adaptive"),
        ("experts(sleeping=True)", "mlpoly"),
        ("portfolio", "eg"),
        ("convex(domain=ball(norm=1))", "osd"),
        ("convex(domain=box, loss=square, d=40)", "osd"),
    ],
)
def test_other_sets_and_losses_give_the_same_game_compiled_and_as_python(game, learner):
    assert_same_game(Pairing.of(game, learner, "random", ROUNDS))


def test_late_feedback_gives_the_same_game_compiled_and_as_python():
    assert_same_game(Pairing.of("experts(delay=3, delay_by=random)", "eg", "random", ROUNDS))


def test_a_learner_that_needs_python_for_a_users_loss_plays_as_python():
    game = arena.game("experts", loss=Loose(), rounds=ROUNDS)
    with compiling(always=True):
        match = start(Pairing.of(game, "eg", "random"))
        assert sum(map(len, match.blocks())) == ROUNDS
    assert not match.round.compiled


@pytest.mark.parametrize(
    ("game", "learner", "rounds", "games", "is_chosen"),
    [
        ("experts", "ewa", 10, 1, False),
        ("experts", "ewa", 1000, 1, False),
        ("experts", "ewa", 10**5, 1, True),
        ("experts", "ewa", 1000, 100, True),
        ("experts(d=10000)", "ewa", 5000, 1, True),
        ("regression", "lipschitz_vaw", 30_000, 1, True),
    ],
)
def test_compiling_is_chosen_by_the_work_asked_for_and_not_by_what_has_run(game, learner, rounds, games, is_chosen):
    seen = []
    with compiling(always=True):
        Pairing.of(game, learner, "contrarian", 10).play()
    with repeating(games):
        Pairing.of(game, learner, "contrarian", rounds).play(afterwards=lambda match: seen.append(match.round.compiled))
    assert seen == [is_chosen]


def test_a_long_game_is_handed_on_in_blocks_that_reuse_their_memory():
    streamed, kept = (start(Pairing.of("experts", "ewa", "contrarian", 70_000), keep) for keep in (False, True))
    losses = np.concatenate([block.losses.copy() for block in streamed.blocks()])
    assert sum(map(len, kept.blocks())) == 70_000
    assert (losses == kept.transcript.losses).all()
    assert len(streamed.history.x) < 40_000


def test_a_seed_fixes_a_game():
    pairing = Pairing.of("choice", "eg", "random", ROUNDS)
    np.testing.assert_equal(columns(pairing, "fastest", 7), columns(pairing, "fastest", 7))
    assert (columns(pairing, "fastest", 7)["y"] != columns(pairing, "fastest", 8)["y"]).all()


def test_a_learners_draws_leave_the_adversarys_alone():
    class Dice(arena.Learner):
        def start(self, game, rng):
            self.rng = rng

        def predict(self, x):
            return self.rng.random()

    quiet, noisy = (arena.play("experts", learner, "random", rounds=9).transcript for learner in ("ewa", Dice))
    assert (quiet.y == noisy.y).all()


def test_the_arena_draws_from_the_distribution():
    class Fixed(arena.Learner):
        def predict(self, x):
            return [0.25, 0.0, 0.75]

    counts = np.bincount(arena.play("choice(d=3)", Fixed, "random", rounds=4000).transcript.arms)
    assert counts[1] == 0
    assert abs(counts[0] - 1000) < 5 * np.sqrt(4000 * 0.25 * 0.75)


def test_a_finished_game_frees_its_history_without_a_collection():
    with compiling(always=True):
        match = start(Pairing.of("experts", "ewa", "contrarian", ROUNDS))
        assert sum(map(len, match.blocks())) == ROUNDS
    gc.collect()  # of what compiling left
    history = weakref.ref(match.history)
    del match
    assert history() is None
