"""A few traced games that improve side by side, by gradient ascent and by batches of edits in turn."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from ..tracing.paths import Value
from .breach import Breach, Games, projection
from .dice import Dice
from .moves import Columns, Integers, labels

MOST_CLIMBERS, MOST_NUMBERS = 16, 3 * 10**5  # in all their games
CHILDREN = 8  # of each, in a generation
STEPS, GENERATIONS = 160, 50  # in each turn
RATES, MOMENTA, EVENNESS = (-3.0, -0.3), (0.5, 0.8, 0.9), (0.0, 0.0, 0.5, 0.5, 1.0)  # the rates are powers of ten
MEMORY = 0.9  # of the squared gradients
TIED, AFRESH = 0.3, 0.3  # the chances that rounds move together, and that a restart owes nothing to a leader
STALLED = 0.003  # a turn that gains less than this share has gained nothing
PATIENCE = {False: 1, True: 4}  # such turns before a restart, by whether it is among the leaders
BY_ROUND = ("x", "y", "held", "cuts")  # the parts of a game that have a row for each round


class Gait(NamedTuple):
    """How a climber ascends in one turn."""

    rate: Value  # a share of the moves' range
    momentum: Value
    evenness: Value  # 1 if every move goes about as far, 0 if as far as its gradient is steep, or halfway
    ties: Value  # the rounds that have the same number move together


class Climb(NamedTuple):
    now: Games
    speeds: dict[str, Value]  # of each part that climbs
    squares: dict[str, Value]  # running sums of the squared gradients
    best: Games
    score: Value  # of the best


class Edit(NamedTuple):
    """It fills the rounds from `start` to `stop` with a cycle of the `donor`'s, which it may alter."""

    start: Value
    stop: Value
    donor: Value
    source: Value
    period: Value
    slowing: Value
    scale: Value  # about the middle of the range
    turn: Value  # of the coordinates
    parts: Value  # whether it changes each of BY_ROUND


def _chosen(better: Value, new: Value, old: Value) -> Value:
    return jax.tree.map(lambda a, b: jnp.where(better, a, b), new, old)


def _stacked(games: Sequence[Games]) -> Games:
    return Games(*map(np.array, zip(*games, strict=True)))


def _largest(values: Value) -> Value:
    return abs(values).max(initial=1e-300)


class Climbers:
    """Call its methods inside `float64()`. A turn may be left at any of its steps, and taken up again."""

    def __init__(self, breach: Breach, fresh: Callable[[], Games], dice: Dice) -> None:
        self.breach, self.fresh, self.dice, self.rng = breach, fresh, dice, dice.arrays()
        game, example = breach.game, fresh()
        self.rounds = game.rounds
        self.count = min(max(MOST_NUMBERS // sum(part.size for part in example), 2), MOST_CLIMBERS)
        self.games = _stacked([self.fresh() for _ in range(self.count)])
        self.scores = np.full(self.count, -np.inf)
        self.given = self.scores.copy()  # each one's score when it was last handed to the real learner
        self._paid: dict[int, Gait] = {}  # by place, the gaits that gained in the last turn
        self.stalls = np.zeros(self.count, int)
        spaces = {"y": game.outcome_space} if breach.is_held else {"x": game.context_space, "y": game.outcome_space}
        columns = Columns(game)
        self._ends = {name: getattr(columns, name).ends for name, space in spaces.items() if space.size}
        self._boxes = {name for name in self._ends if spaces[name].is_box}
        self._onto = {name: projection(spaces[name]) for name in self._ends}  # for each part that climbs
        if breach.has_u and breach.vectors:
            self._onto["u"] = projection(breach.vectors)
        self._ascend = jax.jit(jax.vmap(self._ascended, (0, 0, None)))
        self._breed = jax.jit(self._generation)

    def __getitem__(self, place: int) -> Games:
        return Games(*(part[place].copy() for part in self.games))

    def replace(self, place: int, moves: Games) -> None:
        self._paid.pop(place, None)
        for part, new in zip(self.games, moves, strict=True):
            part[place] = new
        self.scores[place], self.given[place], self.stalls[place] = -np.inf, -np.inf, 0

    def turn(self) -> Iterator[Iterator[int]]:
        """Its two stages. Each yields the number of games played in each step, and may end with a `find`."""
        before = self.scores.copy()
        yield self._by_gradients()
        yield self._by_edits()
        self.stalls = np.where(self._gained(before), 0, self.stalls + 1)

    @np.errstate(invalid="ignore")
    def _gained(self, before: Value) -> Value:
        return self.scores - before > STALLED * abs(self.scores)

    def find(self) -> Games | None:
        """The best game that has improved since it was last given."""
        place = int(np.where(self.scores > self.given, self.scores, -np.inf).argmax())
        is_new, self.given[place] = self.scores[place] > self.given[place], self.scores[place]
        return self[place] if is_new else None

    def renew(self, offered: Sequence[Games] = ()) -> None:
        """The worst climbers make way for those offered. One that has stalled starts afresh, or near a leader."""
        ranked = np.argsort(-self.scores, kind="stable")
        for rank, place in enumerate(ranked):
            has_stalled = self.stalls[place] >= PATIENCE[rank < self.count / 4]
            if self.count - rank <= len(offered) and rank:
                self.replace(place, offered[self.count - rank - 1])
            elif (rank and has_stalled) or self.given[place] == np.inf:
                leader = self[ranked[self.dice.length(self.count // 2) - 1]]
                self.replace(place, self.fresh() if self.dice.random() < AFRESH else self._shaken(leader))

    def _shaken(self, moves: Games) -> Games:
        start, size = self.dice.below(self.rounds), self.dice.uniform(0.02, 0.5)
        rows = self.dice.pick(slice(None), slice(start), slice(start, None), slice(start, start + self.rounds // 4 + 1))
        for name, (low, high) in self._ends.items():
            part = getattr(moves, name)[rows]
            part += size * (high - low) * self.rng.normal(size=part.shape) / part.shape[1] ** 0.25
        return moves

    def _keep(self, games: Games, scores: Value) -> None:
        self.games, self.scores = Games(*map(np.array, games)), np.array(scores)

    def _legal(self, moves: Games) -> Games:
        return moves._replace(**{name: onto(getattr(moves, name)) for name, onto in self._onto.items()})

    def _by_gradients(self) -> Iterator[int]:
        before, gaits = self.scores.copy(), list(map(self._gait, range(self.count)))
        gait = Gait(*map(np.array, zip(*gaits, strict=True)))
        still = {name: np.zeros_like(getattr(self.games, name)) for name in self._onto}
        gait, climb = jax.device_put((gait, Climb(self.games, still, still, self.games, self.scores)))
        for step in range(STEPS):
            climb = self._ascend(climb, gait, 1 - step / STEPS)
            climb.score.block_until_ready()
            yield self.count
        self._keep(climb.best, climb.score)
        self._paid = dict(itertools.compress(enumerate(gaits), self._gained(before) & np.isfinite(before)))

    def _gait(self, place: int) -> Gait:
        """One that paid in the last turn is kept, at about the same rate."""
        dice = self.dice
        if place in self._paid:
            return self._paid[place]._replace(rate=self._paid[place].rate * dice.uniform(0.5, 1.5))
        return Gait(10 ** dice.uniform(*RATES), dice.pick(*MOMENTA), dice.pick(*EVENNESS), self._ties(place))

    def _ties(self, place: int) -> Integers:
        """None, or equal moves, blocks or a period. They keep a pattern whole, and steady an erratic gradient."""
        clock, size = np.arange(self.rounds), self.dice.length(self.rounds // 4)
        if self.dice.random() > TIED:
            return clock
        equal = np.unique(labels(np.hstack(self[place][:2])), return_inverse=True)[1]
        ties: Integers = self.dice.pick(equal, equal, clock // size, clock % size)
        return ties

    def _ascended(self, climb: Climb, gait: Gait, cooling: Value) -> Climb:
        """One heavy-ball step. The gradient of each part is evened out as in Adam, and then normalised."""
        now = self._legal(climb.now)
        found, slopes = jax.value_and_grad(self.breach)(now)
        moved, speeds, squares = {}, {}, {}
        for name in self._onto:
            part, slope = getattr(now, name), getattr(slopes, name)
            slope = jnp.nan_to_num(slope / _largest(slope))
            if len(slope) > 1:
                slope = jax.ops.segment_sum(slope, gait.ties, self.rounds)[gait.ties]
            # Only in a box may each coordinate have its own scale: elsewhere that would shift the optimum.
            sizes = slope**2 if name in self._boxes else (slope**2).sum(axis=1, keepdims=True)
            squares[name] = MEMORY * climb.squares[name] + sizes
            root = jnp.sqrt(squares[name] + 1e-200)
            slope /= jnp.where(gait.evenness == 0, 1, jnp.where(gait.evenness == 1, root, jnp.sqrt(root)))
            slope /= jnp.sqrt((slope**2).sum() / len(slope)) + 1e-100
            speeds[name] = gait.momentum * climb.speeds[name] + slope * jnp.sqrt(1 - gait.momentum**2)
            width = np.ptp(self._ends[name]) if name in self._ends else jnp.maximum(_largest(part), 0.1)
            moved[name] = part + gait.rate * cooling * width * speeds[name]
        best, score = _chosen(found > climb.score, (now, found), (climb.best, climb.score))
        return Climb(now._replace(**moved), speeds, squares, best, score)

    def _by_edits(self) -> Iterator[int]:
        games, scores = jax.device_put((self.games, self.scores))
        others = jax.device_put(_stacked([self.fresh() for _ in range(self.count // 2)]))
        for edits in zip(*self._edits((GENERATIONS, self.count, CHILDREN)), strict=True):
            games, scores = self._breed(games, scores, Edit(*edits), others)
            scores.block_until_ready()
            yield self.count * CHILDREN
        self._keep(games, scores)

    def _edits(self, shape: tuple[int, int, int]) -> Edit:
        rng, rounds = self.rng, self.rounds

        def pick(*options: Value) -> Value:
            return np.choose(rng.integers(len(options), size=shape), options)

        def length(most: float) -> Integers:
            return np.asarray((most + 1) ** rng.random(shape)).astype(int)

        def anywhere(count: Value) -> Integers:
            return rng.integers(count, size=shape)

        span = pick(length(rounds), length(rounds), 1 + anywhere(rounds), rounds + 1 - length(rounds))
        start = pick(0, rounds - span, anywhere(rounds - span + 1), anywhere(rounds - span + 1))
        own = np.arange(self.count)[:, None]
        period = pick(1, length(rounds**0.5), length(rounds / 2), rounds, rounds, rounds)
        shifted = start + pick(-1, 1) * length(rounds / 4)
        source = np.where(period < rounds, pick(start, start - period, anywhere(rounds)), pick(start, shifted, shifted))
        scale = pick(*[1.0] * 5, -1.0, np.exp(rng.normal(size=shape)), 10 ** rng.uniform(-2, 2, shape))
        donor = pick(*[own] * 6, anywhere(self.count), self.count + anywhere(self.count // 2))
        slowing = pick(*[1.0] * 7, np.exp(rng.normal(size=shape) * pick(0.03, 0.5)))
        turn = pick(*[0] * 5, anywhere(10**6))
        parts = (rng.random((*shape, len(BY_ROUND))) < 0.5) | (rng.random((*shape, 1)) < 0.7) | self.breach.is_held
        return Edit(start, start + span, donor, source, period, slowing, scale, turn, parts)

    def _edited(self, parent: Games, edit: Edit, donors: Games) -> Games:
        clock, child = jnp.arange(self.rounds), {}
        offsets = ((clock - edit.start) / edit.slowing).astype(int) % edit.period
        sources = (edit.source + offsets).clip(0, self.rounds - 1)
        is_inside = ((edit.start <= clock) & (clock < edit.stop))[:, None]
        for place, name in enumerate(BY_ROUND):
            rows = getattr(donors, name)[edit.donor, sources] if getattr(parent, name).size else getattr(parent, name)
            if name in self._ends:
                middle, size = np.mean(self._ends[name]), rows.shape[1]
                rows = middle + edit.scale * (rows[:, (np.arange(size) + edit.turn) % size] - middle)
            child[name] = jnp.where(is_inside & edit.parts[place], rows, getattr(parent, name))
        return self._legal(parent._replace(**child))

    def _generation(self, games: Games, scores: Value, edits: Edit, others: Games) -> tuple[Games, Value]:
        donors = Games(*map(jnp.concatenate, zip(games, others, strict=True)))
        return jax.vmap(self._bred, (0, 0, 0, None))(games, scores, edits, donors)

    def _bred(self, parent: Games, score: Value, edits: Edit, donors: Games) -> tuple[Games, Value]:
        children = jax.vmap(self._edited, (None, 0, None))(parent, edits, donors)
        scores = jax.vmap(self.breach)(children)
        best = jax.tree.map(lambda part: part[scores.argmax()], (children, scores))
        bred: tuple[Games, Value] = _chosen(scores.max() >= score, best, (parent, score))
        return bred
