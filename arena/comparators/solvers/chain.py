"""The best Lipschitz function on a line under the square loss, exactly, in time T log T.

Taking the points from left to right, let V(f) be the least loss so far of a function that ends at f. Half its
derivative is piecewise linear. A gap between points cuts it at its zero and inserts a flat piece; a point adds f - y.
So a piece's slope is the number of points since it was inserted, and never needs updating. The pieces on either side
of the zero stand in two self-adjusting trees: with two stacks, alternating outcomes would take quadratic time.
"""

import numpy as np
from numpy.typing import NDArray

from ...kernels import Array, inline, kernel
from ..rounding import sum_below

Links = NDArray[np.int32]

# A piece's length, the number of points before it, and its subtree's sums of length and of length · birth.
_LENGTH, _BIRTH, _SPAN, _MOMENT = range(4)


def fit_chain(x: Array, y: Array, constant: float) -> tuple[Array, float]:
    """The best function's values at x, and a lower bound on its loss."""
    order = np.argsort(x)
    centre, span = (y.max() + y.min()) / 2, float(y.max() - y.min())
    if span == 0:
        return y.copy(), 0.0
    targets = y[order] - centre
    steps = np.minimum(constant * np.diff(x[order]), span)  # the best function stays within the outcomes' range
    fitted, nodes = np.empty(len(y)), 2 * len(y) + 3
    trees = np.zeros((nodes, 4)), np.zeros((nodes, 2), np.int32), np.empty((2, nodes), np.int32)
    _sweep(targets, steps, span, fitted, *trees)
    values = np.empty(len(y))
    values[order] = fitted + centre
    return values, chain_bound(fitted, targets, steps)


def chain_bound(fitted: Array, targets: Array, steps: Array) -> float:
    """The dual's value at the flows that `fitted` suggests. Any flows give a lower bound, if none leaves the ends."""
    flows = np.zeros(len(fitted) + 1)
    np.cumsum(2 * (fitted - targets)[:-1], out=flows[1:-1])
    slopes = np.diff(flows)
    return max(sum_below(-slopes * targets, -slopes * slopes / 4, -np.abs(flows[1:-1]) * steps), 0.0)


@inline
def _total(pieces: Array, children: Links, node: int) -> None:
    left, right, length = children[node, 0], children[node, 1], pieces[node, _LENGTH]
    pieces[node, _SPAN] = pieces[left, _SPAN] + length + pieces[right, _SPAN]
    pieces[node, _MOMENT] = pieces[left, _MOMENT] + length * pieces[node, _BIRTH] + pieces[right, _MOMENT]


@inline
def _join(pieces: Array, children: Links, spines: Links, side: int, count: int) -> int:
    """Links the nodes that fell on one side of a cut, in pairs, which halves their depth. Returns the root."""
    below = 0
    for i in range(count - 1, -1, -2):
        node = spines[side, i]
        if i > 0:
            above = spines[side, i - 1]
            children[above, 1 - side], children[node, side] = children[node, side], above
            _total(pieces, children, above)
        children[node, 1 - side] = below
        _total(pieces, children, node)
        below = node
    return below


@kernel(boundscheck=False, seconds=lambda y, *_: 1e-4 * y.size)
def _sweep(y: Array, steps: Array, span: float, fitted: Array, pieces: Array, children: Links, spines: Links) -> None:
    # Node 0 is the empty tree. Nodes 1 and 2 reach beyond every outcome.
    left, right, zero = 1, 2, 0.0
    pieces[1, _LENGTH] = pieces[1, _SPAN] = pieces[2, _LENGTH] = pieces[2, _SPAN] = 2 * span
    for t in range(y.size):
        step, seen = steps[t - 1] if t else 0.0, t + 1.0
        ahead = 1 if y[t] > zero else 0
        behind, sign = 1 - ahead, 2.0 * ahead - 1.0
        flat, cut = 2 * t + 3, 2 * t + 4
        pieces[flat, _LENGTH], pieces[flat, _BIRTH] = 2 * step, t
        children[flat, 0], children[flat, 1] = left, right

        # Walk from the flat piece's near end until the derivative has risen by `need`.
        node, need, walked = flat, abs(y[t] - zero) + step, -step
        passed = waiting = 0
        while True:
            near = children[node, behind] if node != flat else 0
            rise = seen * pieces[near, _SPAN] - pieces[near, _MOMENT]
            if near != 0 and need < rise:
                spines[ahead, waiting] = node
                waiting += 1
                node = near
                continue
            need -= rise
            walked += pieces[near, _SPAN]
            spines[behind, passed] = node
            passed += 1
            length, slope = pieces[node, _LENGTH], seen - pieces[node, _BIRTH]
            if need <= length * slope or children[node, ahead] == 0:
                break
            need -= length * slope
            walked += length
            node = children[node, ahead]

        part = min(need / slope, length)
        fitted[t] = zero = zero + sign * (walked + part)
        pieces[node, _LENGTH], pieces[cut, _LENGTH], pieces[cut, _BIRTH] = part, length - part, pieces[node, _BIRTH]
        children[cut, ahead], spines[ahead, waiting] = children[node, ahead], cut
        for side in range(2):
            left, right = right, _join(pieces, children, spines, side, waiting + 1 if side == ahead else passed)

    for t in range(y.size - 2, -1, -1):
        fitted[t] = min(max(fitted[t], fitted[t + 1] - steps[t]), fitted[t + 1] + steps[t])
