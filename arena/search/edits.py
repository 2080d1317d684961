"""Edits to a sequence of moves. Each works on a whole stretch of rounds, in place, and may leave moves illegal."""

import math
from collections.abc import Callable
from typing import Any, Literal

import numpy as np

from ..kernels import Array
from .dice import Dice
from .moves import Band, Columns, labels, run_starts
from .patterns import anchor, palette, pattern, signs, slope

Where = Literal["anywhere", "throughout", "start", "end"]


def stretch(dice: Dice, rounds: int, where: Where) -> slice:
    """Some rounds: a few, all but a few, or any number."""
    if where == "throughout":
        return slice(0, rounds)
    few = dice.pick(dice.length(rounds), dice.period(rounds))
    span = min(max(dice.pick(few, few, rounds - few, *[1 + dice.below(rounds)] * 3), 1), rounds)
    if where == "anywhere":
        start = dice.pick(0, rounds - span, rounds - span, *[dice.below(rounds - span + 1)] * 2)
        return slice(start, start + span)
    return slice(0, span) if where == "start" else slice(rounds - span, rounds)


class Editor:
    """Has chosen the `rows` and the `part` to edit, in a game's moves or in the band of an adversary's parameter."""

    def __init__(self, layout: Columns | Band, moves: Array, dice: Dice, where: Where = "anywhere") -> None:
        self.moves, self.dice, self.rounds = moves, dice, len(moves)
        self.rows, self.may_widen = stretch(dice, len(moves), where), where == "anywhere"
        self.columns = layout if isinstance(layout, Columns) else None
        self.parts = layout.parts if isinstance(layout, Columns) else [layout]
        choices = self.parts
        if dice.random() < 0.5 and self.columns and self.columns.adapts(moves):
            choices = [*choices, self.columns.reference]
        self.part: Band = dice.pick(*choices)
        if self.part.size > 1 and dice.random() < 0.2:
            self.part = dice.pick(*halves(self.part, dice))

    @property
    def clock(self) -> Any:
        return np.arange(self.rows.start, self.rows.stop)

    def often_everywhere(self, chance: float = 0.5) -> Array:
        """The part in the chosen rows, which with this chance are first widened to the whole game."""
        if self.may_widen and self.dice.random() < chance:
            self.rows = slice(0, self.rounds)
        return self.moves[self.rows, self.part.columns]

    def some_parts(self) -> slice:
        return slice(None) if self.dice.random() < 2 / 3 else self.part.columns

    def write(self, parts: list[Band], values: list[Array]) -> None:
        for part, each in zip(parts, values, strict=True):
            self.moves[self.rows, part.columns] = each
        if self.columns and self.columns.y in parts and self.dice.random() < 0.9:
            self.moves[self.rows, self.columns.reply.columns] = 0

    def one_move(self, cells: Array) -> Any:
        """The rows that hold one of the moves. A rare move is about as likely as a common one."""
        names = labels(cells)
        rows = run_starts(names) if self.dice.random() < 0.5 else range(len(names))
        return names == names[self.dice.choice(rows)]


def halves(part: Band, dice: Dice) -> list[Band]:
    cut = dice.pick(1, part.size - 1, part.size // 2)
    return [part.some(0, cut), part.some(cut, part.size)] if part.size > 1 else [part]


def reflected(cells: Array) -> Any:
    return cells.min() + cells.max() - cells


def fill(it: Editor) -> None:
    """Plays one move throughout: a new one, or one from elsewhere in the game."""
    dice, kind = it.dice, it.dice.random()
    parts = dice.pick(it.parts, it.parts, [it.part])
    if kind < 0.35:
        it.moves[it.rows] = it.moves[dice.pick(it.rows.start - 1, it.rows.start, dice.below(it.rounds))]
    else:
        it.write(parts, [part.at(signs(dice, part.size)) if kind < 0.7 else palette(dice, part, 1) for part in parts])


def wave(it: Editor) -> None:
    """Writes a new pattern."""
    it.often_everywhere(0.15)
    parts = it.dice.pick(it.parts, [it.part])
    it.write(parts, pattern(it.dice, parts, it.clock - it.dice.pick(0, it.rows.start)))


def reply(it: Editor) -> None:
    """Lets y adapt to the learner."""
    assert it.columns
    it.often_everywhere(0.25)
    dice, moves, columns, game = it.dice, it.moves[it.rows], it.columns, it.columns.game
    reference, x, y = (moves[:, part.columns] for part in (columns.reference, columns.x, columns.y))
    aims = [palette(dice, columns.reference, 1)]
    if game.y_size == game.action_space.size == 1 and not game.linear:
        aims += [y, y]
    if game.advice:
        aims.append(x[:, [dice.below(x.shape[1])]])
    elif math.isfinite(game.action_space.radius()):
        aims.append(game.action_space.extremes(dice.arrays(), 1))
    reference[:] = columns.centre + dice.pick(1e-9, 1.0, dice.scale()) * (dice.pick(*aims) - columns.centre)
    moves[:, columns.reply.columns] = share = dice.pick(1.0, 1.0, 1.0, dice.scale())
    if share < 1:
        y[:] = anchor(dice, columns.y)


def follow(it: Editor) -> None:
    """Makes y a function of x or, where their shapes agree, one a copy of the other."""
    assert it.columns
    it.often_everywhere()
    dice, columns = it.dice, it.columns
    x, y = (it.moves[it.rows, part.columns] for part in (columns.x, columns.y))
    if not x.size:
        return
    coordinate = x[:, dice.below(x.shape[1])]
    if x.shape == y.shape and columns.game.hints:
        x[:] = np.roll(dice.pick(y, y, reflected(y)), dice.pick(0, 0, 1), axis=0)
    elif columns.game.advice and dice.random() < 0.7:
        it.write([columns.y], [coordinate[:, None]])
    else:
        shares = (coordinate - coordinate.min()) / (np.ptp(coordinate) or 1)
        teeth = (shares * (1 + dice.length(len(x) // 4)) * 0.999 + dice.pick(0, dice.random())) % 2
        first, second = palette(dice, columns.y, 2)
        it.write([columns.y], [first + dice.pick(teeth // 1, abs(teeth - 1))[:, None] * (second - first)])


def nudge(it: Editor) -> None:
    """Changes one move, or one value, a little or a lot, wherever it is played."""
    cells, dice, part = it.often_everywhere(0.6), it.dice, it.part
    rows = it.one_move(cells) if dice.random() < 0.75 else np.ones(len(cells), bool)
    move, k = cells[rows.argmax()], dice.below(part.size)
    value, which = move[k], dice.pick(np.arange(part.size) == k, move == move[k], move == move[k], True)
    size = dice.pick(np.ptp(move), np.ptp(cells), abs(value - part.zero), 0) or part.high - part.low
    step = dice.uniform(-1.5, 1.5) * size * 10 ** -dice.uniform(0, dice.pick(1, 2, 3))
    chosen = rows[:, None] & which if dice.random() < 2 / 3 else cells == value
    cells += chosen * dice.pick(step, step, step, step, step, part.low - value, part.high - value)


def jitter(it: Editor) -> None:
    """Pushes one move in a random direction, or each in its own, wherever it is played. That suits a round space."""
    cells, dice = it.often_everywhere(0.6), it.dice
    rows = it.one_move(cells) if dice.random() < 0.5 else slice(None)
    distinct, places = np.unique(labels(cells[rows]), return_inverse=True)
    size = dice.pick(np.ptp(cells), np.abs(cells).max(), 0) or it.part.high - it.part.low
    spread = size * 10 ** -dice.uniform(0.3, dice.pick(1, 2, 3))
    cells[rows] += dice.arrays().normal(0, spread, (len(distinct), it.part.size))[places]


def rescale(it: Editor) -> None:
    """Scales values about a point, slightly or by orders of magnitude."""
    cells, dice = it.often_everywhere(), it.dice
    rows = it.one_move(cells) if dice.random() < 0.35 else slice(None)
    factor = dice.pick(dice.scale(), 1 / dice.scale(), math.exp(dice.uniform(-1, 1) * dice.pick(0.15, 0.8)))
    cells[rows] = _scaled(it, cells[rows], factor)


def ramp(it: Editor) -> None:
    """Scales values by a factor that rises or falls: geometrically, in equal steps, or as a power of the time."""
    cells, dice = it.often_everywhere(), it.dice
    shares, least = slope(dice, len(cells)), dice.scale() ** dice.pick(1, 1, 4)
    power = (shares + (1 - shares) / len(cells)) ** 4 ** dice.uniform(-1, 1)
    cells[:] = _scaled(it, cells, dice.pick(*[least ** (1 - shares)] * 2, least + shares * (1 - least), power)[:, None])


def _scaled(it: Editor, values: Array, factor: Any) -> Any:
    centres = [anchor(it.dice, it.part), it.part.zero, it.part.zero, values.min(), values.max()]
    by_row = it.dice.random() < 0.15 and it.part.size > 1
    centre = values.mean(axis=1, keepdims=True) if by_row else it.dice.pick(*centres)
    return centre + factor * (values - centre)


def shift(it: Editor) -> None:
    """Moves the stretch earlier or later: some rounds before it are repeated or dropped, and the reverse after it."""
    dice, cells = it.dice, it.moves[:, it.some_parts()]
    names = labels(cells)
    twins = np.flatnonzero(names == names[it.rows.start]) - it.rows.start  # a whole number of periods away
    twins = twins[np.argsort(abs(twins), kind="stable")][1:]
    step = twins[dice.length(len(twins)) - 1] if dice.random() < 0.7 and len(twins) else dice.length(it.rounds // 4)
    it.rows = slice(it.rows.start, dice.pick(it.rows.stop, it.rounds))
    cells[it.rows] = cells.take(it.clock + step * dice.pick(1, 1, -1), axis=0, mode="clip")


def tile(it: Editor) -> None:
    """Repeats some rounds over the stretch. Every other copy may be a mirror image."""
    it.often_everywhere(0.25)
    dice, columns, age = it.dice, it.some_parts(), it.clock - it.rows.start
    size = dice.pick(dice.length(it.rounds // 2), dice.period(it.rounds))
    start = dice.pick(0, it.rows.start, it.rows.start - size, it.rounds - size, dice.below(it.rounds))
    it.moves[it.rows, columns] = it.moves[(start + age % size) % it.rounds, columns]
    if dice.random() < 0.3:
        _alternate(it, age // size)


def restart(it: Editor) -> None:
    """Cuts the game into phases, equal or doubling in length, and ends each as the whole game ends."""
    dice, clock, it.rows = it.dice, np.arange(it.rounds), slice(None)
    if dice.random() < 0.6:
        size = dice.pick(dice.period(it.rounds // 2), math.ceil(it.rounds / (1 + dice.length(16))))
        phase = clock // size
        ends = (phase + 1) * size
    else:
        size, lag = dice.pick(1, 1, dice.period(it.rounds // 8)), dice.pick(0, 1)
        phase = np.frexp(clock // size + lag)[1]
        ends = (2**phase - lag) * size
    left = np.minimum(ends, it.rounds) - 1 - clock
    hurry = (it.rounds / np.bincount(phase)[phase]) ** dice.pick(0, 0, 0.5, dice.random())
    # A short phase gets a shorter ending, and rounds that alternate still do.
    it.moves[:] = it.moves[np.maximum(it.rounds - 1 - (left // 2 * hurry).astype(int) * 2 - left % 2, 0)]
    if dice.random() < 0.5:
        _alternate(it, phase)


def _alternate(it: Editor, phase: Any) -> None:
    """Makes every other phase a mirror image, or moves each one's values on to the next coordinates."""
    reflects, both = it.dice.random() < 0.5, (it.columns.y, it.columns.reference) if it.columns else ()
    for part in both if it.part in both else [it.part]:
        cells = it.moves[it.rows, part.columns]
        if reflects:
            cells[:] = np.where(phase[:, None] % 2, reflected(cells), cells)
        else:
            cells[:] = np.take_along_axis(cells, (np.arange(part.size) - phase[:, None]) % part.size, axis=1)


EDITS: dict[str, Callable[[Editor], None]] = {
    edit.__name__: edit for edit in (fill, wave, reply, follow, nudge, jitter, rescale, ramp, shift, tile, restart)
}
OF_ONE_ROW = (nudge, nudge, jitter, jitter, rescale)
OF_ROWS = (*OF_ONE_ROW, fill, wave, ramp, shift, tile)


def edited(columns: Columns, moves: Array, name: str, dice: Dice) -> Array:
    """A legal copy, after one of the edits."""
    with np.errstate(all="ignore"):
        EDITS[name](it := Editor(columns, moves.copy(), dice))
    return columns.legal(it.moves)


def edited_rows(band: Band, rows: Array, dice: Dice) -> Array:
    """A copy of a parameter's rows, after an edit that needs no game. It may be illegal."""
    with np.errstate(all="ignore"):
        dice.pick(*(OF_ROWS if len(rows) > 1 else OF_ONE_ROW))(it := Editor(band, rows.copy(), dice))
    return it.moves


def new_rows(band: Band, count: int, dice: Dice) -> Array:
    """For a parameter: a pattern or a few moves, which may lie close together."""
    is_pattern = count > 2 and dice.random() < 0.8
    rows = np.empty((count, band.size))
    rows[:] = pattern(dice, [band], np.arange(count))[0] if is_pattern else palette(dice, band, count)
    if dice.random() < 0.3:
        rescale(Editor(band, rows, dice, "throughout"))
    return rows


def fresh(columns: Columns, dice: Dice) -> Array:
    """A new game: a pattern, which an edit may change throughout, and another at the start or the end."""
    moves = columns.blank(columns.game.rounds)
    parts = [part for part in columns.parts if part in (columns.x, columns.y) or dice.random() < 0.6]
    parts = [each for part in parts for each in (halves(part, dice) if dice.random() < 0.15 else [part])]
    for part, values in zip(parts, pattern(dice, parts, np.arange(len(moves))), strict=True):
        moves[:, part.columns] = values
    if dice.random() < 0.35:
        edit = dice.pick(reply, reply, rescale, ramp, *([follow, follow] if columns.x.size else []))
        edit(Editor(columns, moves, dice, "throughout"))
    if (kind := dice.random()) < 0.48:
        dice.pick(*[fill] * 5, wave, wave, reply)(Editor(columns, moves, dice, "end"))
    elif kind < 0.62:
        dice.pick(fill, rescale, ramp)(Editor(columns, moves, dice, "start"))
    return columns.legal(moves)


def permuted(columns: Columns, moves: Array, dice: Dice) -> Array:
    """The same game with the arms in another order, since a learner may favour one, as in breaking ties."""
    order, moves = dice.arrays().permutation(columns.y.size), moves.copy()
    for part in (columns.x, columns.y, columns.awake, columns.reference):
        if part.size == len(order):
            moves[:, part.columns] = moves[:, part.columns][:, order if np.any(np.diff(order) < 0) else order[::-1]]
    return columns.legal(moves)
