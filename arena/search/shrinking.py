"""Makes a violation, or a failure, as plain and as short as it can. Each shorter game retunes the learner."""

import contextlib
import itertools
import time
from collections.abc import Callable, Iterator

import attrs
import numpy as np
from numpy.typing import NDArray

from ..errors import InputError, PlayerError
from ..kernels import Array
from .attacks import Attack, Strategy, band_of
from .budget import Spent
from .dice import Dice
from .edits import fresh
from .moves import Band, labels, run_starts
from .patterns import signs
from .scaling import repeated, resized, stretched
from .smoothing import smoothed
from .trials import Setting, Trial
from .wording import segments

MOST_GAMES = 1000
TINY, TINY_GAMES = 4, 12  # new games are tried at each length up to the first
SHORT = 32  # rounds; longer constant games are tried only with the commonest moves
PLAIN = 4  # patterns
READABLE = 24  # different moves, or patterns; no one reads more, so they aren't tidied one by one


def patterns(moves: Array) -> int:
    return len([*itertools.islice(segments(moves), READABLE)])


def shrunk(setting: Setting, smallest: Trial, worst: Trial) -> tuple[Trial, int]:
    """The plainest game that it comes to, and how many it played. The worst game has more room to be simplified."""
    worst = worst if worst.status == smallest.status else smallest
    shrinkers = [Shrinker(setting, each) for each in dict.fromkeys([smallest, worst])]
    first, *others = sorted(shrinkers, key=Shrinker.stop_early)
    first.run()
    for second in others if patterns(first.moves) > PLAIN else ():
        second.games = first.games
        second.run()
        if patterns(second.moves) < patterns(first.moves) / 2:
            return second.best, second.games
    return first.best, max(each.games for each in shrinkers)


class Shrinker:
    """It sees a game as `tables` of numbers: x, y and so on, or the parameters of a family, which it never leaves.

    Those that have a row for each round stand side by side in `moves`.
    """

    def __init__(self, setting: Setting, trial: Trial) -> None:
        self.setting, self.games, self.dice = setting, 0, Dice(0)
        self._keep(trial)

    def _keep(self, trial: Trial) -> None:
        self.best, columns = trial, self.setting.columns(trial.rounds)
        if isinstance(instance := trial.plainly, Strategy):
            game = columns.game
            regions, longer = instance.regions(game), instance.regions(attrs.evolve(game, rounds=game.rounds + 1))
            self.bands = {name: band_of(region) for name, region in regions.items()}
            self.tables = {name: region.nearest(instance.rows[name]) for name, region in regions.items()}
            growing = [name for name, region in regions.items() if region.shape != longer[name].shape]
            self.by_round = [name for name in growing if regions[name].rows == game.rounds]
        else:
            self.bands, self.by_round = columns.bands, [*columns.bands]
            self.tables = {name: trial.played[:, band.columns] for name, band in self.bands.items()}
        self.moves = np.hstack([np.zeros((trial.rounds, 0)), *(self.tables[name] for name in self.by_round)])

    def _try(self, attack: Attack, rounds: int) -> bool:
        """Plays a simpler attack, and keeps it if it breaks the bound too."""
        if self.games >= MOST_GAMES or time.monotonic() > self.setting.deadline:
            raise Spent
        self.games += 1
        with contextlib.suppress(InputError, PlayerError):
            if (trial := self.setting.trial(attack, rounds, self.best.seed)).status == self.best.status:
                self._keep(trial)
                return True
        return False

    def _change(self, tables: dict[str, Array], rounds: int) -> bool:
        """Tries these tables in place of the best game's. If they are the same, that costs no game."""
        if rounds == self.best.rounds and all(np.array_equal(tables[name], self.tables[name]) for name in tables):
            return True
        if isinstance(instance := self.best.plainly, Strategy):
            return self._try(instance.changed(self.tables | tables), rounds)
        return self._try(self.setting.columns(rounds).joined(self.tables | tables), rounds)

    def _take(self, moves: Array) -> bool:
        edges = np.cumsum([self.bands[name].size for name in self.by_round], dtype=int)
        return self._change(dict(zip(self.by_round, np.split(moves, edges, axis=1), strict=False)), len(moves))

    def stop_early(self) -> int:
        """Tries ending the game at the round in which the bound broke or the learner failed, and gives its length."""
        with contextlib.suppress(Spent):
            game = self.setting.play(self.best.plainly, self.best.rounds, self.best.seed, certify=False)
            rounds = [each.round for each in game.audits if each.verdict == "violated" and each.round]
            if game.error and game.transcript:
                rounds = [len(game.transcript.until_failure())]
            if rounds:
                self._take(self.moves[: min(rounds)])
        return self.best.rounds

    def run(self) -> None:
        """It tidies first, since a game that is as short as can be has no room left for rounder numbers."""
        with contextlib.suppress(Spent):
            any(self._at(rounds) or self._anew(rounds) for rounds in range(1, min(self.best.rounds, TINY + 1)))
            for step in (self._hold, self._smooth, self._round, self._repeat, self._regularise):
                step()
            self._shorten(self._at)
            for step in (self._cut, self._smooth, self._regularise, self._round, self._round_each, self._sort):
                step()
            self.stop_early()
            self._shorten(lambda rounds: self._take(self.moves[:rounds]))  # a bound may break before it is worst

    def _at(self, rounds: int) -> bool:
        """Whether the best attack, made this short, was kept."""
        moves, attack = self.moves, self.best.attack
        options = [moves[:rounds], moves[-rounds:], stretched(moves, rounds)]
        options += [resized(moves, rounds, self.dice) for _ in range(3)]
        distinct = {each.tobytes(): each for each in options if patterns(each) <= max(patterns(moves), 2)}
        if any(map(self._take, distinct.values())):
            return True
        return isinstance(attack, Strategy) and not attack.is_instance and self._try(attack, rounds)

    def _anew(self, rounds: int) -> bool:
        """The hunt ends soon after a violation, so it may have tried few tiny games."""
        columns, old = self.setting.columns(rounds), self.best.plainly
        for _ in range(TINY_GAMES):
            attack = old.fresh(columns.game, self.dice) if isinstance(old, Strategy) else fresh(columns, self.dice)
            if self._try(attack, rounds):
                return True
        return False

    def _shorten(self, at: Callable[[int], bool]) -> None:
        safe = TINY
        while safe + 1 < self.best.rounds:
            if not at(rounds := (safe + self.best.rounds) // 2):
                safe = rounds

    def _hold(self) -> None:
        """Tries one move throughout, in ever longer games: a short one may break a learner that is tuned to it."""
        _, first, counts = np.unique(labels(self.moves), return_index=True, return_counts=True)
        rows, bands = [*self.moves[first[np.argsort(-counts, kind="stable")[:2]]]], map(self.bands.get, self.by_round)
        corners = [[band.at(signs(self.dice, band.size)) for _ in range(3 * TINY_GAMES)] for band in bands if band]
        rows += map(np.concatenate, zip(*corners, strict=True))
        held, rounds = [*{row.tobytes(): row for row in rows}.values()], 1
        while rounds < self.best.rounds:
            if any(self._take(np.tile(row, (rounds, 1))) for row in held[: TINY_GAMES if rounds <= SHORT else 2]):
                return
            rounds += 1 + rounds // 4 if rounds <= SHORT else rounds

    def _smooth(self) -> None:
        if (count := patterns(self.moves)) > 2:
            any(self._take(each) for each in smoothed(self.moves) if patterns(each) < count)

    def _cut(self) -> None:
        """Drops whole patterns, or some of their repeats, from the last to the first."""
        for start, stop, period in reversed([*itertools.islice(segments(self.moves), READABLE)]):
            unit = period or stop - start
            count = left = (stop - start) // unit
            while count:
                shorter = np.delete(self.moves, slice(start, start + count * unit), 0)
                if len(shorter) and self._take(shorter):
                    left -= count
                    count = min(count, left)
                else:
                    count //= 2

    def _repeat(self) -> None:
        """Tries a few neighbouring runs as the pattern of the whole game, or of all but its last run."""
        moves, starts = self.moves, run_starts(labels(self.moves))
        windows = [(a, b) for runs in (2, 3, 4) for a, b in zip(starts, starts[runs:], strict=False)]
        cycles = {moves[a:b].tobytes(): moves[a:b] for a, b in windows[:: len(windows) // 1000 + 1]}
        for cycle in [*cycles.values()][:: len(cycles) // 40 + 1] if patterns(moves) > 2 else ():
            tiled = repeated(cycle, len(moves))
            if self._take(tiled) or self._take(np.concatenate([tiled[: starts[-1]], moves[starts[-1] :]])):
                return

    def _regularise(self) -> None:
        """Carries the longest pattern on over its neighbours, as far as it will go, and then the next longest."""
        tried: set[tuple[int, int, int]] = set()
        for _ in range(READABLE):
            found = [each for each in itertools.islice(segments(self.moves), 200) if each.period]
            if not (untried := [each for each in found if each not in tried]) or found[0].stop == self.best.rounds:
                return
            start, stop, period = longest = max(untried, key=lambda each: each.stop - each.start)
            tried.add(longest)
            edges = [*(each.start for each in found), self.best.rounds]
            for ends in ([each for each in edges if each > stop], [each for each in edges[::-1] if each < start]):
                reach = len(ends)
                while reach:
                    moves, rows = self.moves.copy(), np.arange(*sorted((start, ends[reach - 1])))
                    moves[rows] = moves[start + (rows - start) % period]
                    reach = 0 if self._take(moves) else reach // 2

    def _round(self) -> None:
        for name in self.bands:
            self._plainer(name, np.ones(self.tables[name].shape, bool))

    def _round_each(self) -> None:
        """Each value is changed wherever it is played, so that the patterns stay."""
        for name in self.bands:
            values = np.unique(self.tables[name])
            for value in values if 1 < len(values) <= READABLE else ():
                self._plainer(name, self.tables[name] == value)

    def _plainer(self, name: str, cells: NDArray[np.bool_]) -> None:
        for values in roundings(self.tables[name][cells], self.bands[name]):
            table = self.tables[name].copy()
            table[cells] = values
            if self._change({name: table}, self.best.rounds):
                return

    def _sort(self) -> None:
        """Of the games that differ only in the order of y's coordinates, it prefers one, so that seeds agree."""
        if (y := self.tables.get("y")) is not None:
            self._change({"y": y[:, np.argsort(-y[0], kind="stable")]}, self.best.rounds)


def roundings(values: Array, band: Band) -> Iterator[Array]:
    """The plainest first: the top of the range, its nearer end, then ever more digits."""
    yield np.full_like(values, band.high)
    yield np.where(values < (band.low + band.high) / 2, band.low, band.high)
    distinct, places = np.unique(values, return_inverse=True)
    first = -int(np.floor(np.log10(band.high - band.low or 1)))
    for digits in (0, 1, 2, 3, 4, 6, 9):
        yield values.round(first + digits) + 0.0
        if 0 < digits < 4 and len(distinct) <= 1000:
            yield np.array([float(f"{value:.{digits}g}") for value in distinct])[places]
