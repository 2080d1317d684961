"""The worst case over all real moves, by a certified value function."""

import itertools
import math
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from scipy.interpolate import RegularGridInterpolator
from small_states import EWA, Anytime, Drawn, Hedge

import arena
from arena.proofs.values import algebra, backward, intervals
from arena.proofs.values.algebra import ONE, ZERO, number, variable
from arena.proofs.values.bounding import Aim, bench_with, highest, look_up, table_on
from arena.proofs.values.by_values import by_values
from arena.runs import Pairing

NAMES = [variable(name) for name in "abc"]
LINE = "convex(d=1, domain=box(-1, 1))"


def valued(game, learner, rounds, claim=None, effort=1.0):
    """Without the grid that `prove` tries first."""
    return by_values(Pairing.of(game, learner, "random", rounds, claim), effort, lambda _: None)


@pytest.mark.parametrize(
    ("learner", "rounds", "reached", "proved"),
    [(Hedge(eta=0.5), 10, 1.7688, 1.7699), ("ewa(eta=0.5)", 10, 1.7688, 1.7699), (Anytime, 100, 8.1545, 8.1646)],
)
def test_the_interval_meets_a_known_one(learner, rounds, reached, proved):
    bottom, top = valued("choice(d=2)", learner, rounds).worst
    assert bottom <= proved and reached <= top <= 1.02 * bottom


def test_one_round_by_hand():
    """The mean of 1 and x loses (3 + x)²/4 against -1, and the expert (1 + x)², which is 4/3 less at x = -1/3."""
    for learner in ("ewa", "eg"):
        bottom, top = arena.prove("experts(d=2)", learner, rounds=1).worst
        assert 1.32 < bottom <= 4 / 3 <= top < 1.35


def test_a_step_above_the_theorems_keeps_its_bound_for_five_rounds_only():
    five, six = (valued("experts(d=2)", EWA(eta=0.25), rounds, "log(d)/eta") for rounds in (5, 6))
    assert (five.verdict, six.verdict) == ("proved", "violated")
    assert 2.7138 <= five.worst[1] <= 4 * math.log(2) < six.witness.regret <= 2.8150


def test_the_command_finds_a_game_that_is_off_the_grid(run_arena):
    done = run_arena("prove 'experts(d=2)' ewa --claim 2.7 --rounds 5 --save worst.npz")
    assert done.status == 1 and "violated at T = 5" in done.out
    assert run_arena("audit worst.npz").status == 1


def test_a_claim_in_t_is_for_every_round():
    """The regret after round 1 is up to 1/2, and at T = 10 up to 1.77."""
    assert valued("choice(d=2)", Hedge(eta=0.5), 10, "log(2)/eta + eta*t/8").verdict == "proved"
    broken = valued("choice(d=2)", Hedge(eta=0.5), 10, "0.49*t")
    assert (broken.verdict, broken.witness.audits[0].round) == ("violated", 1)


@pytest.mark.parametrize(("game", "count"), [("choice(d=2)", 0), ("choice(d=2)", 1), (LINE, 2), (LINE, 3), (LINE, 4)])
def test_no_game_on_a_grid_passes_the_top(game, count):
    bottom, top = valued(game, Drawn(count), 3).worst
    assert arena.prove(game, Drawn(count), rounds=3, levels=3 if game == LINE else 2).worst[0] <= top <= 1.02 * bottom


def test_wrong_tables_prove_nothing_false(monkeypatch):
    tables, rng = backward.Induction.tables, np.random.default_rng(0)
    for spoil in (lambda v: v * 0.5, lambda v: v - 1, lambda v: v + rng.normal(0, 0.1, v.size), lambda v: v * np.nan):
        monkeypatch.setattr(
            backward.Induction,
            "tables",
            lambda *args, spoil=spoil: [each._replace(entries=spoil(each.entries)) for each in tables(*args)],
        )
        assert valued("choice(d=2)", Hedge(eta=0.5), 10, effort=1e-3).worst[1] >= 1.7688


def hedge_with(predict):
    return type("Changed", (Hedge,), {"predict": predict})(eta=0.5)


def gap(self):
    return self.total[0] - self.total[1]


def raising(self, x):
    assert abs(gap(self) - 1.234) > 1e-6
    return self.mix()


class Counted(Hedge):
    def start(self, game, rng):
        self.total, self.count = np.zeros(2), itertools.count()


class Lucky(Hedge):
    def observe(self, feedback):
        self.total += feedback.y * (1 + feedback.arm)


SHIFT = np.array([1.0, -1.0])


@pytest.mark.parametrize(
    ("learner", "words"),
    [
        (hedge_with(lambda self, x: self.mix() if gap(self) < 1.234 else np.ones(2) / 2), "round 3 it branches"),
        (hedge_with(lambda self, x: self.mix() + 1e-30 * SHIFT / (gap(self) - 1.234)), "round 3 it may divide by 0"),
        (hedge_with(lambda self, x: self.mix() + 0 * np.log((gap(self) - 1.234) ** 2)), "may take a logarithm"),
        (hedge_with(lambda self, x: self.mix() + SHIFT * np.exp(-1e9 * (gap(self) - 1.234) ** 2)), "may be illegal"),
        (hedge_with(lambda self, x: self.mix() * (1 - np.exp(-1e9 * (gap(self) - 1.234) ** 2))), "may be illegal"),
        (hedge_with(raising), "round 3 it may raise an error"),
        (hedge_with(lambda self, x: self.mix() + 0 * np.sin(gap(self))), "the operation sin"),
        (Counted, "self.count may change unseen"),
        (Lucky, "depends on chance"),
    ],
)
def test_a_fault_that_no_game_shows_still_ends_the_proof(learner, words):
    with pytest.raises(arena.CannotPlay, match=words):
        valued("choice(d=2)", learner, 4, claim=10)


@pytest.mark.parametrize(
    ("game", "rounds", "claim", "words"),
    [
        ("experts(d=10)", 5, None, "at most 5 numbers in a move"),
        ("choice(d=5)", 5, None, "a state of at most 3 numbers, and the least that was found has 4"),
        ("choice(d=2)", 10**6, None, "at most 5,000 rounds"),
        ("choice(d=2, delay=1)", 3, None, "feedback that isn't late"),
        ("experts(d=2, sleeping=True)", 3, None, "moves that fill a box"),
        ("experts(d=2, against=simplex)", 3, None, "listed experts"),
        ("choice(d=2)", 3, "9 - best", "known before play"),
        ("choice(d=2)", 3, "loss <= 2", "the game's own regret"),
    ],
)
def test_it_says_what_it_needs(game, rounds, claim, words):
    with pytest.raises(arena.CannotPlay, match=words):
        valued(game, "ewa", rounds, claim)


def drawn_expression(rng, depth):
    """An expression, and the same function in mpmath."""
    if not depth:
        k, c = int(rng.integers(3)), float(rng.choice([0.0, 1.0, rng.normal()]))
        return NAMES[k].alone + number(c), lambda v: v[k] + c
    (a, f), (b, g) = (drawn_expression(rng, int(rng.integers(depth))) for _ in range(2))
    lifted = ONE + b * b
    softmax = algebra.exp(a) * algebra.inverse(algebra.exp(a) + algebra.exp(b))
    choices = [
        (a - b.scaled(Fraction(1, 3)), lambda v: f(v) - g(v) / 3),
        (a * b, lambda v: f(v) * g(v)),
        (a * algebra.inverse(lifted), lambda v: f(v) / (1 + g(v) ** 2)),
        (algebra.cancelled(softmax), lambda v: 1 / (1 + mpmath.exp(g(v) - f(v)))),
        (algebra.log(algebra.exp(a) + algebra.exp(b)), lambda v: mpmath.log(mpmath.exp(f(v)) + mpmath.exp(g(v)))),
        (a + algebra.sqrt(lifted), lambda v: f(v) + mpmath.sqrt(1 + g(v) ** 2)),
        (algebra.select(algebra.is_positive(a - b), a, b), lambda v: min(f(v), g(v))),
        (algebra.select(algebra.is_positive(a), b, ZERO), lambda v: 0 if f(v) > 0 else g(v)),
    ]
    return choices[rng.integers(len(choices))]


@mpmath.workdps(60)
def test_intervals_and_tops_hold_what_mpmath_computes():
    rng, nothing, tight = np.random.default_rng(0), table_on([]), 0
    for _ in range(150):
        z, exact = drawn_expression(rng, 4)
        tape, low = intervals.tape_of([z], NAMES), rng.uniform(-1, 1, 3)
        box = np.column_stack([low, low + rng.choice([0, 1e-9, 1.0])])
        bench = bench_with(1e6)
        best, top = highest(tape, nothing, nothing, box, Aim(1e-4), bench)
        assert best <= exact([*map(mpmath.mpf, bench.best[:3])]) + 1e-50
        tight += top - best <= 2e-4
        assert intervals.enclose(tape, box) != intervals.UNKNOWN
        least, most = map(float, tape.values[tape.outputs[0]])
        for point in [*itertools.product(*box), *rng.uniform(*box.T, (5, 3))]:
            assert least - mpmath.mpf(1e-50) <= exact([*map(mpmath.mpf, point)]) <= min(most, top) + mpmath.mpf(1e-50)
    assert tight > 135


def test_sums_and_products_round_outwards_at_every_scale():
    rng = np.random.default_rng(1)
    for _ in range(2000):
        a, b = (
            sorted(map(float, rng.integers(-1, 2, 2) * rng.random(2) * 10.0 ** rng.integers(-320, 9))) for _ in "ab"
        )
        for rounded, exact in ((intervals.add, Fraction.__add__), (intervals.mul, Fraction.__mul__)):
            low, high = rounded(tuple(a), tuple(b))
            assert all(low <= exact(Fraction(p), Fraction(q)) <= high for p in a for q in b)


@pytest.mark.parametrize("axes", [1, 2, 3])
def test_a_table_and_its_slopes_are_enclosed(axes):
    rng, bench = np.random.default_rng(axes), bench_with(1e9)
    knots = [np.cumsum(rng.uniform(0.1, 1, 3 + j)) for j in range(axes)]
    table = table_on(knots)
    table.entries[:] = rng.normal(size=table.entries.size)
    exact = RegularGridInterpolator(knots, table.entries.reshape(table.sizes, order="F"))
    for _ in range(200):
        box = np.sort([rng.choice([*axis, *rng.uniform(axis[0], axis[-1], 9)], 2) for axis in knots])
        box[:, 1] = box[:, 0] + (box[:, 1] - box[:, 0]) * rng.choice([0, 0.1, 0.999])
        bench.ranges[:axes, :2] = box
        low, high = look_up(table, bench)
        points = box[:, 0] + np.diff(box).T * rng.random((20, axes))
        values, moves = exact(points), points - points[0]
        assert low - 1e-14 <= values.min() and values.max() <= high + 1e-14
        rises = np.maximum(moves * bench.ranges[:axes, 2], moves * bench.ranges[:axes, 3]).sum(axis=1)
        assert (values - values[0] <= rises + 1e-14).all()
