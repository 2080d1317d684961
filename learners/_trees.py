"""The sizes of the tree that `chaining` learns on. They are all known before play."""

import math
from collections.abc import Callable, Iterator

import attrs
import numpy as np

from arena.comparators import Holder
from arena.comparators.nets.net import MAX_NUMBERS
from arena.comparators.nets.smooth import coefficient_bounds, every_combination, taylor_error
from arena.kernels import Array

MAX_STARTS = 2**14  # a round's time is proportional to the starts


@attrs.frozen(eq=False)
class Tree:
    cells: int  # A
    counts: tuple[int, ...]  # how many values each coefficient of a start takes
    reaches: list[float]  # and the largest of them
    radii: Array  # r, with a row for each level and a column for each coefficient
    error: float = 0.0  # e: how far a member of the class may be from its polynomials in the leaves
    coarsened: bool = False

    @property
    def starts(self) -> int:
        return math.prod(self.counts)

    @property
    def depth(self) -> int:
        return len(self.radii) - 1

    @property
    def nodes(self) -> int:
        return self.cells * ((2 << self.depth) - 1)

    @property
    def numbers(self) -> int:
        return self.nodes * (len(self.counts) * self.starts + 1) + self.cells * self.starts

    def polynomials(self) -> Array:
        """The starts' coefficients, a column for each start."""
        grids = zip(self.reaches, self.counts, strict=True)
        return every_combination([np.linspace(-c, c, n) if n > 1 else np.zeros(1) for c, n in grids])


def fitted_tree(
    functions: Holder, B: float, cells: int, counts: tuple[int, ...], depth: int, bound: Callable[[Tree], float]
) -> Tree:
    """The tree of these sizes. If it won't fit, the coarser one that loses least of the bound at each step."""
    tree = _sized(functions, B, cells, counts, depth)
    coarsened = tree.starts >= MAX_STARTS or tree.numbers > MAX_NUMBERS
    while tree.starts > MAX_STARTS or tree.numbers > MAX_NUMBERS:
        tree = min((_sized(functions, B, *sizes) for sizes in _coarser(tree)), key=bound)
    return attrs.evolve(tree, coarsened=coarsened)


def _coarser(tree: Tree) -> Iterator[tuple[int, tuple[int, ...], int]]:
    for k, count in enumerate(tree.counts):
        if count > 1:
            yield tree.cells, (*tree.counts[:k], (count + 1) // 2, *tree.counts[k + 1 :]), tree.depth
    if tree.starts <= MAX_STARTS and tree.depth > 0:
        yield tree.cells, tree.counts, tree.depth - 1
    if tree.starts <= MAX_STARTS and tree.cells > 1:
        yield (tree.cells + 1) // 2, tree.counts, tree.depth


def _sized(functions: Holder, B: float, cells: int, counts: tuple[int, ...], depth: int) -> Tree:
    half_widths = [0.5 / (cells << level) for level in range(depth + 1)]
    reaches = coefficient_bounds(functions, B, half_widths[0])
    radii = [[c / max(n - 1, 1) for c, n in zip(reaches, counts, strict=True)]]
    radii += [[taylor_error(functions, h, k) for k in range(len(counts))] for h in half_widths[1:]]
    return Tree(cells, counts, reaches, np.array(radii), taylor_error(functions, half_widths[-1]))
