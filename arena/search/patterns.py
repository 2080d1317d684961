"""New material for a stretch of rounds: a few moves, and an order to play them in."""

import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..kernels import Array
from .dice import Dice
from .moves import Band, Integers


def anchor(dice: Dice, part: Band) -> float:
    """A value that small moves gather round."""
    low, high = part.ends
    return float(dice.pick(part.zero, part.zero, low, high, (low + high) / 2, dice.uniform(low, high)))


def signs(dice: Dice, size: int) -> Array:
    """A corner of [-1, 1]^size or the middle of a face: one against the rest, two teams, all alike, or an axis."""
    sign = dice.pick(-1.0, -1.0, 1.0)
    shape: Array = np.full(size, -sign)
    if size == 1:
        return shape * float(dice.pick(-1, 1))
    kind, one = dice.random(), dice.pick(0, size - 1, dice.below(size))
    team = min(max(round(size * dice.uniform(-0.6, 0.9)), 1), size // 2)  # often one, and often half
    if kind < 0.72:
        shape[one - np.arange(team) if kind < 0.62 else dice.arrays().permutation(size)[:team]] = sign
    elif kind < 0.92:
        shape[:], shape[one - 1], shape[one] = 0, -sign if kind < 0.8 else 0, sign
    return shape


def palette(dice: Dice, part: Band, count: int) -> Any:
    """Some moves that go together. Each is the opposite of the last, a rotation of it, or unrelated."""
    if dice.random() < 0.12:
        return dice.arrays().uniform(*part.ends, (count, part.size))
    first, kind = signs(dice, part.size), dice.random()
    if part.size > 2 and kind < (0.7 if count > 2 else 0.15):
        corners = first[(np.arange(part.size) - np.arange(count)[:, None]) % part.size]
        if kind < 0.15:  # each expert in turn goes wrong, and stays so
            corners = np.maximum.accumulate(corners)
    else:
        corners = np.array(
            [first, *(first * (-1) ** k if kind < 0.85 else signs(dice, part.size) for k in range(1, count))]
        )
    moves, kind, small = part.at(corners), dice.random(), dice.scale()
    scales, centre = np.full((count, 1), small), dice.pick(anchor(dice, part), *(part.ends if part.forecasts else ()))
    if kind < 0.35 and count > 1:  # lopsided
        scales[dice.below(count)] = dice.pick(1.0, 1.0, 1.0, dice.scale())
    return centre + scales * (moves - centre) if kind < 0.6 else moves


def order(dice: Dice, clock: Integers, count: int) -> Any:
    """Which of `count` moves to play at each time on the clock."""
    span, kind, age = len(clock), dice.random(), clock - clock[0]
    if kind < 0.62:  # a wave, whose parts may be unequal
        size, others = max(dice.period(span), count), [1.0] * (count - 1)
        unequal = [100 ** dice.random() for _ in range(min(count, 4))] + others[3:]
        shares, clock = (
            dice.pick([size**2, *others], [*others, size**2], *[unequal] * 3),
            clock + dice.pick(0, 0, dice.below(size)),
        )
        if kind < 0.3:
            return clock // dice.pick(1, size // count, size // count, size) % count
        spare = (size - count) / sum(shares)
        ends = [round(each) for each in itertools.accumulate(1 + spare * share for share in shares)]
        return np.searchsorted(ends, np.arange(size), side="right")[clock % size]
    if kind < 0.72:  # equal blocks
        return age * (1 + dice.length(min(span, 40))) // span % count
    if kind < 0.9:  # blocks whose lengths grow geometrically, or as a power
        age = 1 + age / dice.pick(1, dice.length(span // 8))
        ratio, power = dice.pick(2, *[1 + 5 ** dice.uniform(-1.5, 1)] * 2), dice.pick(0.5, dice.uniform(0.2, 0.8))
        return ((np.log(age) / math.log(ratio) if kind < 0.84 else age**power) + 1e-9).astype(int) % count
    draws = dice.arrays().random(span) ** dice.pick(1, 8 ** dice.uniform(-1, 1))
    return (draws * count).astype(int)[age // dice.length(math.isqrt(span))]


def slope(dice: Dice, span: int) -> Array:
    """Shares from 0 to 1 for each round: ramps that may repeat, go in steps, turn back, or grow geometrically."""
    size = dice.pick(span, dice.period(span))
    step, stairs = dice.period(max(size // 2, 1)), 1 + dice.length(12)
    size, step = dice.pick(*[(size, 1)] * 4, (size, step), (size, max(size // stairs, 1)), (step * stairs, step))
    shares: Array = np.arange(span) % size // step / max((size - 1) // step, 1)
    kind, least = dice.random(), dice.scale()
    if kind < 0.67:
        return shares if kind < 0.5 else 1 - shares
    return 1 - abs(1 - 2 * shares) if kind < 0.83 else np.asarray(least ** (1 - shares))


def lopsided(dice: Dice, parts: Sequence[Band], clock: Integers) -> list[Array]:
    """A few large moves one way and many small ones the other, which add up to about as much."""
    size = dice.period(dice.pick(len(clock) // 3 + 2, 60)) + dice.pick(0, 0, 1)
    large = dice.pick(1, dice.length(size // 3))
    rare = ((clock + dice.pick(large, large, 0)) % size < large).astype(int)
    small = min(large / max(size - large, 1) * dice.uniform(*dice.pick((0.1, 1), (0.4, 1), (1, 3))), 1)
    main = max(parts, key=lambda part: (part.forecasts, not part.positions))
    centre = dice.pick(*main.ends) if main.forecasts else dice.pick(*[main.zero] * 4, anchor(dice, main))
    corner, values = signs(dice, main.size), []
    for part in parts:
        if part is main:
            values.append(np.array([centre + small * (main.at(-corner) - centre), main.at(corner)])[rare])
        else:
            varies = dice.random() < (0.2 if main.forecasts else 0.33)
            values.append(palette(dice, part, 2)[rare] if varies else centre)
    return values


def pattern(dice: Dice, parts: Sequence[Band], clock: Integers) -> list[Array]:
    """Values for each part at each time on the clock. The parts change together, or each in its own way."""
    if dice.random() < 0.2:
        return lopsided(dice, parts, clock)
    span, widest = len(clock), max(part.size for part in parts)
    count = dice.pick(2, 2, 2, 2, 3, 4, min(max(widest, 2), 64))
    shared, values = order(dice, clock, count) if dice.random() < 0.4 else None, []
    for part in parts:
        kind, moves = dice.random(), palette(dice, part, count)
        if kind < (0.3 if len(parts) > 1 else 0.12):
            values.append(dice.pick(moves[:1], moves[:1], *part.ends, part.zero))
        elif shared is not None or kind < (0.45 if part.positions else 0.78):
            values.append(moves[order(dice, clock, count) if shared is None else shared])
        elif kind < 0.93:
            first, last = dice.pick(moves[:2], part.ends if part.positions else moves[:2])
            values.append(first + slope(dice, span)[:, None] * (last - first))
        else:
            noise = dice.arrays().random((span, part.size))
            values.append(moves.min() + dice.pick(noise, noise.round()) * np.ptp(moves))
    return values
