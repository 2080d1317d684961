"""Plays a model's terms in floats, to sample states, moves and comparators."""

import numpy as np

from ...comparators import Domain
from ...spaces import Space
from ..exact.reals import Reals, terms_of
from ..exact.terms import is_entry
from .duties import Task
from .models import Model, Name
from .samples import Floats, Samples

GAMES, ROUNDS = 48, 20
HORIZONS = (1, 2, 4, ROUNDS, ROUNDS, ROUNDS, 100, 10_000)

Rows = dict[str, Floats]  # by name, with a row for each game
Pools = dict[int | None, Samples]


class Games:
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
    games, moves = Games(model, fixed), Rows()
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
