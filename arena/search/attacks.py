"""What the search plays against the learner: a sequence of moves, or an adversary with a strategy of its own."""

from collections.abc import Mapping

import attrs
import numpy as np

from ..kernels import Array
from ..rules import Adversary, Game
from ..runs.families import Within, name_in_results
from ..specs.regions import Region
from .dice import Dice
from .edits import edited_rows, new_rows
from .moves import Band
from .scaling import resized

LINES = 8  # of descent in a family, which compete only within themselves
DIGITS = 4  # significant ones, which most edits keep, so that what is found can be read
REDRAWN = 0.2  # the chance to draw a number or a vector anew, and not to edit it


@attrs.frozen(eq=False)
class Strategy:
    """An adversary, with the `rows` of each parameter that the search has chosen. They are fitted to any horizon.

    An instance of a family has rows for every open parameter. Any other adversary has `ranges` to tune it in.
    """

    source: Within
    name: str
    named: bool  # by the user, who must then hear if it can't play
    ranges: Mapping[str, Region] | None = None
    rows: Mapping[str, Array] = attrs.Factory(dict)
    line: int = 0

    @property
    def is_instance(self) -> bool:
        return self.ranges is None

    @property
    def reads_draws(self) -> bool:
        return getattr(self.source.kind, "reads_draws", False)

    def regions(self, game: Game) -> Mapping[str, Region]:
        return self.source.regions(game) if self.ranges is None else self.ranges

    def adversary(self, game: Game) -> tuple[Adversary, str]:
        """The adversary, and its name in results."""
        regions = self.regions(game)
        values = {name: regions[name].value(regions[name].nearest(rows)) for name, rows in self.rows.items()}
        player = self.source.instance(values)
        return player, name_in_results(player) if values else self.name

    def changed(self, rows: Mapping[str, Array]) -> "Strategy":
        return attrs.evolve(self, rows={**self.rows, **rows})

    def sampled(self, game: Game, rng: np.random.Generator) -> "Strategy":
        return self.changed({name: _rounded(region.sample(rng)) for name, region in self.regions(game).items()})

    def fresh(self, game: Game, dice: Dice) -> "Strategy":
        rows = {name: _new(region, dice) for name, region in self.regions(game).items()}
        return attrs.evolve(self, rows=rows, line=dice.below(LINES))

    def swept(self) -> list["Strategy"]:
        """Each parameter in turn, a third and two thirds of the way through its range."""
        ranges = {name: region.between for name, region in (self.ranges or {}).items() if region.between}
        values = [(name, each.at(place)) for name, each in ranges.items() for place in (1 / 3, 2 / 3)]
        return [self.changed({name: np.full((1, 1), value, float)}) for name, value in values]

    def varied(self, game: Game, dice: Dice) -> "Strategy":
        """With no parameter to change it is the same, and another seed is all that can be tried."""
        regions, rows = self.regions(game), dict(self.rows)
        for _ in range(dice.pick(1, 1, 1, 2, 3) if regions else 0):
            region = regions[name := dice.pick(*regions)]
            if name not in rows or (region.rows == 1 and dice.random() < REDRAWN):
                rows[name] = _new(region, dice)
            else:
                old = region.nearest(rows[name])
                new = edited_rows(band_of(region), old, dice)
                rows[name] = np.where(new == old, old, _rounded(new, DIGITS if dice.random() < 0.9 else 2 * DIGITS))
        return self.changed(rows)

    def resized(self, game: Game, dice: Dice) -> "Strategy":
        """The same idea at another horizon."""
        regions, longer = self.regions(game), {}
        for name, rows in self.rows.items():
            if len(rows) != regions[name].rows and rows.shape[1] == regions[name].space.size:
                longer[name] = resized(rows, regions[name].rows, dice)
        return self.changed(longer)


Attack = Strategy | Array


def band_of(region: Region) -> Band:
    return Band(slice(0, region.space.size), *region.ends)


def _new(region: Region, dice: Dice) -> Array:
    """Rows that are random, or that follow one of the patterns of free moves. They may be illegal."""
    is_random = dice.random() < (0.75 if region.between else 0.3)
    return _rounded(region.sample(dice.arrays()) if is_random else new_rows(band_of(region), region.rows, dice))


def _rounded(cells: Array, digits: int = DIGITS) -> Array:
    scales = 10 ** (digits - 1 - np.floor(np.log10(np.maximum(np.abs(cells), 1e-290))))
    return np.asarray((cells * scales).round() / scales)
