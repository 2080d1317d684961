"""Eleven false claims with little to spare, played and scored by compiled code, for `ablation.py --simulated`.

The search is the real one, on a clock that charges what a plain NumPy learner would cost. That takes a tenth of the
time, and gives the same result on any machine. Each function plays a row of moves in each round, fills in the replies,
and returns the regret.
"""

import contextlib
import math
import time
from unittest import mock

import numba
import numpy as np

from arena.runs import as_guarantee
from arena.search import resuming, trials
from arena.search.budget import Budget
from arena.search.stressing import END, Search

A_ROUND, A_REPLY, A_GAME = 8e-6, 2e-6, 8e-4  # seconds
CLIPS, PLATEAUS, FALLING_RATE, KESTEN, RPROP, DOUBLING, RESTARTS, TUNED, ANYTIME, SCALED, HASTY = range(11)


@numba.njit
def descent(kind, low, moves):
    point, eta = (low + 1) / 2, len(moves) ** -0.5
    loss = total = memory = count = 0.0
    last = math.inf
    for t, row in enumerate(moves, 1):
        y, share, reference = row
        row[0] = step = y = share * (1 if point > reference else -1) + (1 - share) * y
        loss, total = loss + point * y, total + y
        if kind == CLIPS:
            step = 3 * min(max(y, -3 * memory - 0.02), 3 * memory + 0.02)
            memory += (abs(y) - memory) / 20
        elif kind == PLATEAUS:
            memory += point * y
            if t % 10 == 0:
                count, last, memory = (count + 1) * (memory > last + 0.1), memory, 0.0
                if count == 3:
                    count, eta = 0.0, eta / 2
        elif kind == FALLING_RATE:
            eta = t**-0.5
        elif kind == KESTEN:
            count, memory = count + (y * memory < 0), y
            eta = (count < 200) / math.sqrt(1 + count) / 2
        else:
            eta = min(eta * 1.2, 0.3) if y * memory > 0 else max(eta / 2, len(moves) ** -0.5) if y * memory else eta
            memory = y
        point = min(max(point - eta * step, low), 1.0)
    return loss - min(total, low * total)


@numba.njit
def set_weights(weights, eta, totals):
    least = totals.min()
    for k in range(len(weights)):
        weights[k] = math.exp(eta * (least - totals[k]))
    weights /= weights.sum()


@numba.njit
def hedge(kind, d, moves):
    eta = math.sqrt(8 * math.log(d) / (70 if kind == RESTARTS else len(moves)))
    loss, heard, totals, weights = 0.0, np.zeros(d), np.zeros(d), np.full(d, 1 / d)
    for t, row in enumerate(moves, 1):
        for k in range(d):
            row[k] = row[d] * (weights[k] > row[d + 1 + k]) + (1 - row[d]) * row[k]
            loss, heard[k], totals[k] = loss + weights[k] * row[k], heard[k] + row[k], totals[k] + row[k]
        if kind == DOUBLING and t & (t + 1) == 0:
            heard[:], eta = 0, math.sqrt(8 * math.log(d) / (t + 1))
        elif kind == RESTARTS and t % 70 == 0:
            heard[:] = 0
        set_weights(weights, 2 * math.sqrt(math.log(d) / (t + 1)) if kind == ANYTIME else eta, heard)
    return loss - totals.min()


@numba.njit
def average(kind, d, moves):
    loss, largest, totals, weights = 0.0, 1e-6, np.zeros(d), np.full(d, 1 / d)
    for row in moves:
        said = 0.0
        for k in range(d):
            said += weights[k] * row[k]
        row[d] = y = row[d + 1] * (1 if said < row[d + 2] else -1) + (1 - row[d + 1]) * row[d]
        loss, largest = loss + (said - y) ** 2, max(largest, abs(y))
        for k in range(d):
            totals[k] += (row[k] - y) ** 2
        set_weights(weights, 1 / (8 * largest**2) if kind == SCALED else 1 / 5, totals)
    return loss - totals.min()


GAMES = {descent: "convex(d=1, domain=box(low={}, high=1))", hedge: "choice(d={})", average: "experts(d={})"}
CLAIMS = [  # the play, the learner, the low end or d, the rounds, and the claim a + b√T
    (descent, CLIPS, -1, 2000, 2, 2),
    (descent, PLATEAUS, 0, 800, 2, 4),
    (descent, FALLING_RATE, -1, 1000, 1, 2.2),
    (descent, KESTEN, -1, 800, 10, 38),
    (descent, RPROP, -1, 1000, 2, 8),
    (hedge, DOUBLING, 2, 1023, 2, 1.124),
    (hedge, RESTARTS, 2, 1000, 2, 1.748),
    (hedge, TUNED, 8, 1000, 2, 0.918),
    (hedge, ANYTIME, 4, 1000, 3, 0.942),
    (average, SCALED, 2, 300, 4 + 8 * math.log(2), 0),
    (average, HASTY, 10, 2000, 8 * math.log(10), 0),
]


class Ended(BaseException):
    pass


def attack(play, kind, size, rounds, a, b, seconds, seed):
    """The status of the last game, and the time on the clock."""
    now, status = 0.0, trials.FINE

    def trial(setting, moves, rounds, seed, parent=None):
        nonlocal now, status
        columns, played = setting.columns(rounds), moves.copy()
        score = play(kind, size, played) / (a + b * math.sqrt(rounds))
        played[:, columns.reply.columns], played[:, columns.reference.columns] = 0, columns.centre
        same = (parent.moves != moves).any(axis=1).argmax() if parent else 0
        kept = same - same % max(rounds // resuming.CHECKPOINTS, resuming.LEAST_GAP)
        now += A_GAME + (rounds - kept) * (A_ROUND + A_REPLY * columns.adapts(moves))
        if (status := int(score > 1)) or now > seconds:
            raise Ended
        return trials.Trial(moves, seed, played, status, {"claim": score}, (True, score))

    with (
        mock.patch.object(time, "monotonic", lambda: now),
        mock.patch.multiple(trials.Setting, trial=trial, calibrate=lambda self, _: setattr(self, "resumes", True)),
        contextlib.suppress(Ended),
    ):
        search = Search(as_guarantee("T"), rounds, Budget(30, None), seed, registered=False)
        hunt = search.start(GAMES[play].format(size), "osd")  # which never plays
        hunt.open()
        hunt.run(END, 0.0)
    return status, now
