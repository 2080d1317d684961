"""Where the bound of `chaining` is loose, at T = 10,000 on Lipschitz functions.

python tests/benchmarks/chaining_gap.py
"""

import math

import numpy as np

import arena
from arena.engine import Script
from arena.learners.chaining import Chaining, simple_bound, steepest, worst_case

T = 10_000


def worst_mixing(starts, visits):
    """The exact worst regret of ewa over the uncorrected starts in one cell, for outcomes in {-1, 0, 1}.

    Its weights depend only on the round and on the sum of the outcomes, which is the state of this dynamic program.
    """
    sums = np.arange(-visits, visits + 1.0)
    value = sums**2 / visits
    for t in reversed(range(visits)):
        scores = (2 * sums[:, None] * starts - t * starts**2) / 8
        weights = np.exp(scores - scores.max(axis=1, keepdims=True))
        mean = weights @ starts / weights.sum(axis=1)
        value = np.max([mean * (mean - 2 * y) + np.roll(value, -y) for y in (-1, 0, 1)], axis=0)
    return value[visits]


def main():
    game, learner = arena.game("regression", rounds=T), Chaining()
    learner.start(game, np.random.default_rng(0))
    tree, starts = learner.tree, learner.polynomials[0]
    A, e, n = tree.cells, tree.error, T / tree.cells
    simple = [8 * A * math.log(tree.starts), T * e * (4 + e)]
    sharp = [-8 * A * math.log(np.exp(-n * (starts + 1) ** 2 / 8).mean()), T * e * (2 + e)]
    print(f"A = {A}, N = {tree.starts}, M = {tree.depth}, G = {steepest(tree, 1.0):.2f}")
    for name, total, (mixing, leaves) in (
        ("simple", simple_bound(tree, 1.0, T), simple),
        ("sharper", worst_case(tree, 1.0, T), sharp),
    ):
        print(
            f"{name}: mixing {mixing:.0f}, corrections {total - mixing - leaves:.0f}, leaves {leaves:.0f}, {total:.0f}"
        )
    print(f"the true worst case of the mixing alone: {A * worst_mixing(starts, round(n)):.0f}")
    top = Script((np.arange(T) % A + 0.5) / A, np.ones(T))
    for adversary in (top, "dyadic(lean=1)", "dyadic(lean=0.9)", "dyadic(lean=0.5)", "dyadic", "contrarian", "shatter"):
        result = arena.play(game, learner, adversary)
        shares = ", ".join(
            f"{result.regret / audit.bound:.3f} of {audit.name} ({audit.bound:.0f})" for audit in result.audits
        )
        print(
            f"{'y = 1, at one point a cell' if adversary is top else adversary}: regret {result.regret:.0f}, {shares}"
        )


if __name__ == "__main__":
    main()
