"""Backward induction over the states that can be reached, with each round's Bellman inequality certified."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ...errors import CannotPlay
from ...kernels import Array
from .algebra import ONE, TESTS, Atom, Expression, cancelled
from .bounding import Aim, Table, bench_with, highest, table_on, tabulate
from .intervals import UNKNOWN, Tape, add, enclose, tape_of

ZERO_TABLE = table_on([])
FUEL_TO_CHECK = 2e7  # for one fault or one end of a range, in one round
JUMP = "it branches on a value that the adversary moves, so its update may jump"


class Round(NamedTuple):
    """One round, as expressions in the state and the moves. No fault may ever be above 0."""

    regrets: list[Expression]  # against each comparator
    following: list[Expression]  # the next state
    faults: dict[Expression, str]

    def map(self, change: Callable[[Expression], Expression]) -> "Round":
        regrets, following = ([cancelled(change(z)) for z in each] for each in (self.regrets, self.following))
        return Round(regrets, following, {change(z): words for z, words in self.faults.items()})


class System(NamedTuple):
    """A game against one learner. The state is the `axes`, which the adversary moves, and then the `clocks`."""

    first: Round  # in the moves alone
    later: Round
    axes: list[Atom]
    clocks: list[Atom]
    moves: list[Atom]


class OutOfFuel(CannotPlay):
    """The limit of work was reached."""


class Induction:
    """Making one shows that every round is legal and defined. `boxes[t]` holds the states and moves after t rounds."""

    def __init__(self, system: System, moves: Array, rounds: int, fuel: float) -> None:
        self.system, self.rounds, self.bench = system, rounds, bench_with(fuel)
        self.variables, self.axes = [*system.axes, *system.clocks, *system.moves], len(system.axes)
        self._tapes: dict[tuple[Expression, ...], Tape] = {}
        self.boxes = [np.vstack([np.zeros((len(system.later.following), 2)), moves])]
        checks = [self._checks(each) for each in (system.first, system.later)]
        for t in range(rounds):
            box = self.boxes[-1]
            for words, ways in checks[t > 0]:
                if not any(self._top(z, box, Aim(0.0, 0.0, 0.0, 0.0), FUEL_TO_CHECK) <= 0 for z in ways):
                    raise CannotPlay(f"in round {t + 1} {words}")
            ranges = [(-self._end(-z, box), self._end(z, box)) for z in self._round(t).following]
            if not np.isfinite(ranges).all():
                raise CannotPlay(f"in round {t + 1} no bound on its state was found")
            self.boxes.append(np.vstack([ranges, moves]))
        self.unit = max(1e-100, *(abs(self._end(z, self.boxes[0])) for z in system.first.regrets))  # of tolerances

    def _round(self, t: int) -> Round:
        return self.system.later if t else self.system.first

    def _checks(self, one: Round) -> list[tuple[str, list[Expression]]]:
        """For each check, the expressions of which one must stay at or below 0."""
        tests = {atom for z in (*one.regrets, *one.following) for atom in z.atoms if atom.name in TESTS}
        jumps = [(JUMP, [atom.alone, ONE - atom.alone]) for atom in sorted(tests)]
        faults = [(words, z, cancelled(z).constant) for z, words in one.faults.items()]
        return jumps + [(words, [z]) for words, z, constant in faults if constant is None or constant > 0]

    def _tape(self, *outputs: Expression) -> Tape:
        if outputs not in self._tapes:
            self._tapes[outputs] = tape_of(outputs, self.variables)
        return self._tapes[outputs]

    def _top(self, z: Expression, box: Array, aim: Aim, fuel: float) -> float:
        left = self.bench.fuel[0] - fuel
        self.bench.fuel[0] = fuel
        top = highest(self._tape(z), ZERO_TABLE, ZERO_TABLE, box, aim, self.bench)[1]
        self.bench.fuel[0] += left
        self._check_fuel()
        return top

    def _end(self, z: Expression, box: Array) -> float:
        """As tight as is cheap, since a prediction may be legal only just."""
        scale = float(np.abs(box[-len(self.system.moves) :]).max())
        attempts = ((Aim(1e-14 * scale), 1e5), (Aim(1e-7 * scale), 1e6), (Aim(1e-3 * scale, 1e-3), FUEL_TO_CHECK))
        return next(filter(math.isfinite, (self._top(z, box, *attempt) for attempt in attempts)), math.inf)

    def _check_fuel(self) -> None:
        if self.bench.fuel[0] < 0:
            raise OutOfFuel("it would take too long: ask for fewer rounds or a smaller d")

    def _step(self, t: int, u: int) -> Tape:
        return self._tape(self._round(t).regrets[u], *self._round(t).following)

    def tables(self, u: int, stops: Sequence[float], cells: int, tolerance: float) -> list[Table]:
        """About the most that the adversary can gain after each round, if it gets `stops[t]` for ending after t + 1."""
        widths = np.max([np.diff(box[: self.axes])[:, 0] for box in self.boxes[1:]], axis=0)
        gaps = 2.0 ** np.ceil(np.log2(np.maximum(widths, 1e-100) / cells) - 1e-3)
        tables = [table_on([], stops[-1])]
        for t in range(self.rounds - 1, 0, -1):
            box = self.boxes[t]
            table = table_on([_knots(low, high, gap) for (low, high), gap in zip(box, gaps, strict=False)])
            tabulate(self._step(t, u), tables[-1], ZERO_TABLE, box, Aim(tolerance), self.bench, table, box.copy())
            self._check_fuel()
            tables.append(table._replace(entries=np.maximum(table.entries, stops[t - 1])))
        return tables[::-1]

    def greedy(self, u: int, tables: list[Table], tolerance: float) -> Array:
        """A row of moves for each round."""
        box, rows, size = self.boxes[0].copy(), [], len(self.system.later.following)
        for t, table in enumerate(tables):
            highest(self._step(t, u), table, ZERO_TABLE, box, Aim(tolerance), self.bench)
            rows.append(self.bench.best[: len(box)].copy())
            box[:size] = self._at(t, u, rows[-1])[1:, None]
        self._check_fuel()
        return np.array(rows)[:, size:]

    def regret(self, rows: Array) -> float:
        """In the game with these moves, by the expressions."""
        totals = np.zeros(len(self.system.first.regrets))
        state = np.zeros(len(self.system.later.following))
        for t, row in enumerate(rows):
            results = np.array([self._at(t, u, np.concatenate([state, row])) for u in range(len(totals))])
            totals, state = totals + results[:, 0], results[0, 1:]
        return float(totals.max())

    def _at(self, t: int, u: int, point: Array) -> Array:
        """The round's regret and the next state."""
        tape = self._step(t, u)
        if enclose(tape, np.column_stack([point, point])) == UNKNOWN:
            raise CannotPlay(f"in round {t + 1} its numbers overflow")
        return np.asarray(tape.values[tape.outputs].mean(axis=1))

    def certified(self, u: int, stops: Sequence[float], tables: list[Table], tolerance: float) -> float:
        """A top for the regret against u plus the stop's gain, at any round. It holds whatever the tables' entries.

        If regret + V(next state) - V(state) ≤ slack in each round, and V ≥ the stop's gain, then the top is their sum.
        """
        top = 0.0
        for t, (before, after) in enumerate(zip([ZERO_TABLE, *tables], tables, strict=False)):
            if not (np.abs(after.entries).max() < 1e150 and after.entries.min() >= stops[t]):
                return math.inf
            aim = Aim(tolerance, 0.5, tolerance) if t else Aim(tolerance)
            slack = highest(self._step(t, u), after, before, self.boxes[t], aim, self.bench)[1]
            self._check_fuel()
            slack = max(slack, 0.0) if t else slack  # a game may have stopped already
            top = add((top, top), (slack, slack))[1]
        return top


def _knots(low: float, high: float, gap: float) -> Array:
    """The ends, and the multiples of the gap between them, so that whole moves lead from knot to knot."""
    inner = np.arange(math.ceil(low / gap + 0.25), math.floor(high / gap - 0.25) + 1.0) * gap
    return np.unique(
        [low, *inner[(low < inner) & (inner < high)], max(high, low + gap / 4, math.nextafter(low, 1e308))]
    )
