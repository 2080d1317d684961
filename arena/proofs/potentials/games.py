"""Plays a model's terms in floats: at random, to sample states and moves, and fast forward, to see where they drift."""

from typing import Any

import numpy as np
import sympy
from sympy import Expr

from ...comparators import Domain
from ...spaces import Space
from ..exact.reals import Reals, terms_of
from ..exact.terms import Branch, is_entry
from ..floats import extreme_moves, tiny_move
from ..question import Strain
from .duties import Task
from .models import Model, Name
from .samples import Floats, Samples

GAMES, ROUNDS = 48, 20
HORIZONS = (1, 2, 4, ROUNDS, ROUNDS, ROUNDS, 100, 10_000)
FAR_HORIZONS = 2.0 ** np.arange(8, 33)  # a quarter of the last is longer than any game may be
TINY = 1e-300

Rows = dict[str, Floats]  # by name, with a row for each game
Pools = dict[int | None, Samples]


class _Games:
    """Many at once. They are at a kind of `round`, after `t` others."""

    def __init__(self, model: Model, fixed: Rows) -> None:
        self.model, self.count, self.d = model, len(fixed["T"]), model.game.dimension
        self.fixed = fixed | {"d": np.full((self.count, 1), float(self.d))}
        self.start, self.round, self.t = self._named({}), model.rounds[0], 0.0
        self.state = {name: self.start.columns(terms_of(array)) for name, array in model.first.items()}

    def _named(self, values: Rows) -> Samples:
        samples = Samples(self.fixed | values, self.count, self.d)
        for name in self.model.names.values():
            samples.values |= _values(name, samples.columns(name.terms))
        return samples

    def widened(self) -> Rows:
        """The state, in which a typical entry has all its columns."""
        is_wide = {name: any(map(is_entry, terms_of(array))) for name, array in self.round.before.items()}
        return {name: rows + np.zeros(self.d if is_wide[name] else 1) for name, rows in self.state.items()}

    def at(self, state: Rows, moves: Rows) -> Samples:
        symbols, values = self.round.before | self.round.moves, {"t": np.full((self.count, 1), self.t)}
        for name, rows in (state | moves).items():
            values |= _placed(symbols[name], rows)
        return self._named(values)

    def play(self, moves: Rows) -> Samples:
        samples = self.at(self.widened(), moves)
        self.state = {name: samples.columns(terms_of(array)) for name, array in self.round.after.items()}
        self.round, self.t = self.model.rounds[self.round.following], self.t + 1
        return samples


def _placed(symbols: Reals, rows: Floats) -> Rows:
    columns = [rows] if symbols.size == 1 else rows.T[:, :, None]
    return {term.name: column for term, column in zip(terms_of(symbols), columns, strict=False) if term.is_Symbol}


def _values(name: Name, rows: Floats) -> Rows:
    if name.kind == "least":
        return {name.symbols[0].name: rows.min(axis=1, keepdims=True), f"[{name.label}]": rows.argmin(axis=1)[:, None]}
    if isinstance(name.kind, Domain):
        rows = Space(rows.shape[1], name.kind).nearest(np.nan_to_num(rows).clip(-1e100, 1e100))
    columns = [rows] if len(name.symbols) == 1 else rows.T[:, :, None]
    return {symbol.name: column for symbol, column in zip(name.symbols, columns, strict=True)}


def sampled(task: Task) -> tuple[Pools, Pools]:
    """For each kind of round, and under None for the start: states that were reached, and more beside them."""
    model, game, d, rng = task.model, task.game, task.game.dimension, np.random.default_rng(0)

    def drawn(space: Space) -> Floats:
        if not space.size:
            return np.zeros((GAMES, 0))
        inner, outer = space.sample(rng, GAMES), space.extremes(rng, GAMES)
        near = space.nearest(outer + (inner - outer) * 10 ** rng.uniform(-2, 0, (GAMES, 1)))
        kinds = rng.integers(4, size=(GAMES, 1))
        return np.choose(kinds, [inner, outer, near, space.nearest(near * rng.random((GAMES, 1)))])

    def moved(rows: Floats) -> Floats:
        scale = np.exp(rng.normal(size=rows.shape)) * rng.choice([1, 1, 1, -1], (GAMES, 1))
        return np.where(rng.random((GAMES, 1)) < 0.7, rows * scale, rows)

    fixed = {"T": rng.choice(HORIZONS, (GAMES, 1)).astype(float), "[u]": rng.integers(d, size=(GAMES, 1))}
    if isinstance(task.against, Domain):
        points = rng.normal(size=(GAMES, d)) * rng.choice([0.1, 0.5, 3], (GAMES, 1))
        fixed |= _placed(task.u, Space(d, task.against).nearest(points))
    games, moves = _Games(model, fixed), Rows()
    seen: dict[int | None, list[Samples]] = {None: [games.start] * 2, **{round.place: [] for round in model.rounds}}
    for _ in range(ROUNDS + len(model.rounds)):
        is_held = rng.random((GAMES, 1)) < np.linspace(0, 1, GAMES)[:, None]  # runs of one move go far
        fresh = {"x": drawn(game.context_space), "y": drawn(game.outcome_space), "chance": rng.random((GAMES, 1))}
        moves = {name: np.where(is_held, moves.get(name, rows), rows) for name, rows in fresh.items()}
        moves["draws"] = rng.random((GAMES, 2 * model.trace.draws))
        beside = (
            games.widened() if games.round.before is model.first else {k: moved(v) for k, v in games.widened().items()}
        )
        seen[games.round.place] += [games.at(beside, moves), games.play(moves)]
    reached = {round: Samples.joined(found[1::2]) for round, found in seen.items()}
    return reached, {round: Samples.joined(found[1::2] + found[::2]) for round, found in seen.items()}


def strains(model: Model) -> tuple[Strain, ...]:
    """For each extreme move, the shortest game that it carries to an end of the floats, if there is one.

    Sums grow too slowly to get there. It takes an exponential, or a number that each round multiplies. A round at a
    time could take for ever, so the state is carried on along its drift, for as many rounds again as have gone.
    """
    game, cycle = model.game, model.rounds[model.trace.opening :]
    values = [each for round in cycle for each in (*round.values, round.results["failed"].item())]
    needs = [need.term for each in values for need in each.needs | each.always]
    terms = [each.term for each in values] + needs
    whole = sympy.Tuple(*terms, *(term for name in model.names_in(terms) for term in name.terms))
    pairs = (
        (name, round.before[name], round.after[name]) for round in cycle for name in round.before.keys() & round.after
    )
    scaled = {name for name, *arrays in pairs if any(map(_multiplies, *map(terms_of, arrays)))}
    found = [tiny_move(game)]
    if not scaled and not whole.has(sympy.exp):
        return tuple(found)
    tests = [each.args[0] for each in whole.atoms(Branch)]
    delicate = {each for each in (*needs, *tests) if each.has(sympy.exp)}
    extremes = extreme_moves(game)
    rows, horizons = np.tile(extremes, (len(FAR_HORIZONS), 1)), FAR_HORIZONS.repeat(len(extremes))
    moves = {"x": rows[:, : game.x_size], "y": rows[:, game.x_size :], "chance": np.full((len(rows), 1), 0.5)}
    moves["draws"] = np.full((len(rows), 2 * model.trace.draws), 0.5)
    games, effects = _Games(model, {"T": horizons[:, None].astype(float)}), dict[int, str]()

    def play(count: int) -> Rows:
        for _ in range(count):
            samples = games.play(moves)
            for effect, is_met in _effects(samples, whole, delicate).items():
                note(effect, is_met)
        return games.widened()

    def note(effect: str, is_met: Any) -> None:
        for row in np.flatnonzero(is_met & (games.t <= horizons / 4 + ROUNDS)):
            effects.setdefault(int(row), effect)

    with np.errstate(all="ignore"):
        first = play(model.trace.opening)
        for target in 2.0 ** np.arange(np.log2(4 * len(model.rounds)) // 1 + 1, 32):
            before, after = play(len(cycle)), play(len(cycle))
            cycles = (target - games.t) // len(cycle)
            games.t += cycles * len(cycle)
            for name, now in after.items():
                games.state[name] = now + cycles * (now - before[name])
                if name in scaled:
                    ratio = now / before[name]
                    games.state[name] = far = np.where(ratio > 0, now * ratio**cycles, now)
                    is_lost = (abs(far) < TINY) & ((before[name] != 0) | (first.get(name, 0) != 0))
                    note(f"{name} underflows", is_lost.any(axis=1))
                    note(f"{name} overflows", (abs(far) > 1 / TINY).any(axis=1))
    for row in {row % len(extremes): row for row in sorted(effects, reverse=True)}.values():
        found.append(Strain(game, int(horizons[row]), rows[row], effects[row]))
    return tuple(found)


def _multiplies(symbol: Expr, term: Expr) -> bool:
    """Whether the term may be the symbol times a factor, or may have a multiple of it that is over 1."""
    if isinstance(term, Branch):
        return any(_multiplies(symbol, side) for side in term.args[1:])
    if term.is_Mul:
        return any(each == symbol or _multiplies(symbol, each) for each in term.args)
    is_stretched = (weight := term.coeff(symbol)).is_number and abs(weight) > 1
    return bool(term.is_Add and (is_stretched or all(x == symbol or _multiplies(symbol, x) for x in term.args)))


def _effects(samples: Samples, whole: Expr, delicate: set[Expr]) -> dict[str, Any]:
    """An underflow does no harm by itself. It does in what is then tested, divided by, or has its logarithm taken."""

    def is_tiny(terms: set[Expr]) -> Any:
        return (abs(samples.columns(terms)) < TINY).any(axis=1)

    lost = [is_tiny({term}) & is_tiny(term.atoms(sympy.exp)) for term in delicate]
    is_huge = (samples.columns(whole.atoms(sympy.exp)) > 1 / TINY).any(axis=1)
    return {"an exponential overflows": is_huge, "an exponential underflows": np.any(lost, axis=0)}
