"""The network simplex method: the cheapest circulation, and prices for the nodes.

At the end, price[tail] - price[head] is at most the cost of each arc with room for more flow, and at least that of
each with room for less. The last node is the root of a spanning tree of arcs at which the two are equal.
"""

import math

import numpy as np
from numpy.typing import NDArray

from ...kernels import Array, Indices, inline, kernel

Tree = NDArray[np.uint32]

TAIL, HEAD = MORE, LESS = 0, 1
# A node's link is 2 · its arc to its parent + the way up that arc. In the last three columns, the root means none.
_LINK, _PARENT, _DEPTH, _CHILD, _NEXT, _PREVIOUS = range(6)
_PRICE, _RISE = range(2)


def circulate(
    ends: Indices, costs: Array, room: Array, links: Indices, tolerance: float, work: int
) -> tuple[Array, int]:
    """Improves the flows in `room` and the tree in `links`. Returns the prices, and how much of `work` it took.

    Each node but the root has a link: an arc to its parent, with room for flow in that direction.
    """
    root = len(links)
    tree, prices = np.full((root + 1, 6), root, np.uint32), np.zeros((root + 1, 2))
    tree[:-1, _LINK] = 2 * links + (ends[links, HEAD] == np.arange(root))
    work -= _pivot(ends, costs, room.ravel(), tree, prices, np.empty(root + 2, np.uint32), tolerance, work)
    links[:] = tree[:-1, _LINK] // 2
    return prices[:-1, _PRICE], work


@kernel(boundscheck=False, seconds=lambda ends, *_: 1e-3 * len(ends))
def _pivot(
    ends: Indices, costs: Array, room: Array, tree: Tree, prices: Array, queue: Tree, tolerance: float, work: int
) -> int:
    for node in range(len(tree) - 1):
        _attach(ends, costs, tree, prices, node, int(tree[node, _LINK]))  # in Python, an unsigned link would wrap round
    _reprice(tree, prices, queue, tree[-1, _CHILD])

    arc, block = 0, int(math.sqrt(len(costs))) + 8
    while work > 0:
        entering, most, seen = -1, 0.0, 0
        while seen < len(costs) and (entering < 0 or seen < block):
            arc, seen = arc + 1 if arc + 1 < len(costs) else 0, seen + 1
            tail, head = prices[ends[arc, TAIL], _PRICE], prices[ends[arc, HEAD], _PRICE]
            gain = tail - head - costs[arc]
            link = 2 * arc + (gain < 0)
            gain = (abs(gain) - tolerance - 2e-14 * (abs(tail) + abs(head))) * (room[link] > 0)
            if gain > most:
                entering, most = link, gain
        if entering < 0:
            break
        work -= seen + _enter(ends, costs, room, tree, prices, queue, entering)
    return work


@kernel(boundscheck=False)
def _enter(ends: Indices, costs: Array, room: Array, tree: Tree, prices: Array, queue: Tree, entering: int) -> int:
    """Sends flow round the cycle that an arc closes, and swaps it for one that fills up. Returns the steps taken."""
    source, sink = ends[entering // 2, entering % 2], ends[entering // 2, 1 - entering % 2]
    # Of the arcs that fill up together, the last from the top of the cycle leaves. That rules out cycling.
    down, up, falling, rising, low, high, steps = source, sink, math.inf, math.inf, -1, -1, 0
    while down != up:
        steps += 2
        if tree[down, _DEPTH] > tree[up, _DEPTH]:
            if room[tree[down, _LINK] ^ 1] < falling:
                falling, low = room[tree[down, _LINK] ^ 1], down
            down = int(tree[down, _PARENT])
        else:
            if room[tree[up, _LINK]] <= rising:
                rising, high = room[tree[up, _LINK]], up
            up = int(tree[up, _PARENT])
    amount = min(falling, room[entering], rising)
    if amount == math.inf:  # only rounding can make an endless cycle seem to pay
        return 1 << 60
    stays = room[entering] == amount < rising

    _send(room, entering, amount)
    for node, way in ((source, 1), (sink, 0)):
        while amount > 0 and node != up:
            _send(room, tree[node, _LINK] ^ way, amount)
            node = int(tree[node, _PARENT])
    if stays:
        return steps

    leaving, top, link = (high, sink, entering ^ 1) if rising == amount else (low, source, entering)
    node = top
    while True:  # the path from the new arc to the old one turns over
        parent, old_link = int(tree[node, _PARENT]), int(tree[node, _LINK])
        _detach(tree, node)
        _attach(ends, costs, tree, prices, node, link)
        if node == leaving:
            break
        node, link = parent, old_link ^ 1
    sibling, tree[top, _NEXT] = tree[top, _NEXT], len(tree) - 1
    steps += _reprice(tree, prices, queue, top)
    tree[top, _NEXT] = sibling
    return steps


@inline
def _send(room: Array, link: int, amount: float) -> None:
    room[link] -= amount
    room[link ^ 1] += amount


@inline
def _attach(ends: Indices, costs: Array, tree: Tree, prices: Array, node: int, link: int) -> None:
    parent = ends[link // 2, 1 - link % 2]
    sibling = tree[parent, _CHILD]
    tree[node, _LINK], tree[node, _PARENT], prices[node, _RISE] = link, parent, costs[link // 2] * (1 - link % 2 * 2)
    tree[node, _NEXT], tree[node, _PREVIOUS] = sibling, len(tree) - 1
    tree[parent, _CHILD] = tree[sibling, _PREVIOUS] = node


@inline
def _detach(tree: Tree, node: int) -> None:
    before, after = tree[node, _PREVIOUS], tree[node, _NEXT]
    if before == len(tree) - 1:
        tree[tree[node, _PARENT], _CHILD] = after
    else:
        tree[before, _NEXT] = after
    tree[after, _PREVIOUS] = before


@kernel(boundscheck=False)
def _reprice(tree: Tree, prices: Array, queue: Tree, first: int) -> int:
    """Sets prices and depths from the parents', for a node, its later siblings and all below. Returns their number."""
    queue[0], done, found, root = first, 0, 1, len(tree) - 1
    while done < found:  # most of the time goes here, so there is no branch to mispredict
        node = queue[done]
        parent, done = tree[node, _PARENT], done + 1
        prices[node, _PRICE] = prices[parent, _PRICE] + prices[node, _RISE]
        tree[node, _DEPTH] = tree[parent, _DEPTH] + 1
        queue[found] = tree[node, _CHILD]
        found += tree[node, _CHILD] != root
        queue[found] = tree[node, _NEXT]
        found += tree[node, _NEXT] != root
    return done
