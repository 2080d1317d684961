"""What is known of the values that a comparator's loss and its other terms can take together.

Write z for those terms, the loss first. Where they are convex in u, tangents at the comparators tried so far lie under
them, and any mix of tangents gives a plane w·z ≥ c that every comparator obeys. A linear program proposes the mix and
the next comparator, but c is worked out here, for all the rounds at once.
"""

from typing import Any, NamedTuple

import attrs
import numpy as np

from ..comparators import Comparator
from ..kernels import Array, Indices, Numbers
from .arithmetic import EPSILON
from .members import Members
from .terms import Distance, Norm, Term

SUMS = ("loss(u)", "V(u)")  # the sums over the rounds whose tangents are known here


class Tangent(NamedTuple):
    """At each round, ⟨weights, z⟩ ≥ height + ⟨gradient, u⟩. `size` bounds the numbers that were summed for it."""

    weights: Array
    height: Array
    gradient: Array
    size: Array


class Planes:
    """Each plane has a row of `weights`, and a column of `levels` with one for each of the rows of the game."""

    def __init__(self, members: Members, terms: list[Term], rows: Indices) -> None:
        self.members, self.terms, self.rows, self.domain = members, terms, rows, members.vectors
        self.weights, self.levels = np.zeros((0, len(terms))), np.zeros((len(rows), 0))
        self.tangents: list[Tangent] = []
        self.walls: list[Array] = []  # the normals of half-spaces that hold the domain
        self.axes, self.reach = np.eye(len(terms)), 1.0

    def start(self) -> None:
        """Gives the linear program a bounded domain, or on the free one a price for going far."""
        size, self.free = self.domain.size(self.members.game), not self.domain.is_bounded
        if not self.free:
            self.walls, self.reach = [np.ones(size), -np.ones(size)], max(map(abs, self.domain.extent()))
            return
        self.norm = next(k for k, term in enumerate(self.terms) if isinstance(term, Norm))
        for axis in np.vstack([np.eye(size), -np.eye(size)]):
            self._keep(self.axes[self.norm], -axis @ self.members.origin.start, axis, 0.0)

    def _keep(self, weights: Array, height: Numbers, gradient: Array, size: Numbers) -> None:
        if np.isfinite(height).all() and np.isfinite(gradient).all():
            count, width = len(self.rows), gradient.shape[-1]
            height, size = np.broadcast_to(height, count), np.broadcast_to(size, count)
            self.tangents.append(Tangent(weights, height, np.broadcast_to(gradient, (count, width)), size))

    def visit(self, point: Array) -> None:
        """Keeps each term's tangent at a comparator."""
        members, own, origin = self.members, self.members.ledger.block.losses, self.members.origin
        member = members.at(point)
        losses, gradients = members.scored(member).losses, self._gradients(member)

        def keep_sum(weights: Array, values: Array, factors: Array) -> None:
            slopes = factors[:, None] * gradients
            sizes = np.abs(values) + np.abs(slopes) @ np.maximum(np.abs(point), self.reach)
            self._keep(weights, *(each.cumsum(axis=0)[self.rows] for each in (values - slopes @ point, slopes, sizes)))

        keep_sum(self.axes[0], losses, np.ones(len(own)))
        for axis, term in zip(self.axes[1:], self.terms[1:], strict=True):
            if isinstance(term, Distance):
                near, gradient = term.tangent(point, origin)
                value = float(term.at(near, origin))
                self._keep(axis, value - gradient @ near, gradient, value + np.abs(gradient) @ np.abs(near))
                continue
            # Under a curved loss V(u) is not convex. Its rounds in which u does worse are, and so is its tangent in
            # the rounds' losses once enough of the loss is added.
            gaps = losses - own
            counted = gaps if members.tangents else np.maximum(gaps, 0.0)
            keep_sum(axis, counted * counted, 2 * counted)
            if not members.tangents and (enough := -2 * gaps.min()) > 0:
                keep_sum(axis + enough * self.axes[0], gaps * gaps + enough * losses, 2 * gaps + enough)

    def _gradients(self, member: Comparator) -> Array:
        """Of each round's loss, or of its tangent, at a vector."""
        members, whole = self.members, self.members.ledger
        if members.tangents:
            return whole.gradients(members.family)
        return attrs.evolve(whole.block, x=whole.x, predictions=np.array(member.predictions)).gradients_in(self.domain)

    def separate(self, row: int, target: Array, scales: Array) -> Array | None:
        """Adds the plane that best cuts off a value of z, and returns the comparator that seems to come nearest it."""
        from scipy.optimize import linprog

        if not self.tangents:
            return None
        weights = np.array([each.weights for each in self.tangents])
        units = weights @ scales
        gradients = np.array([each.gradient[row] for each in self.tangents]) * self.reach / units[:, None]
        room = (weights @ target - np.array([each.height[row] for each in self.tangents])) / units
        walls = np.reshape(self.walls, (-1, gradients.shape[1]))
        limits = np.append(room, -self.domain.least(-walls) / self.reach if self.walls else [])
        # The last variable is how far above the target every term must be allowed to go.
        matrix = np.column_stack([np.vstack([gradients, walls]), -1.0 * (np.arange(limits.size) < room.size)])
        if not (np.isfinite(matrix).all() and np.isfinite(limits).all()):
            return None
        low, high = self.domain.extent()
        ends: Any = [(low / self.reach, high / self.reach)] * gradients.shape[1] + [(-1e6, None)]
        found: Any = linprog(np.eye(matrix.shape[1])[-1], matrix, limits, bounds=ends)
        if found.x is None:
            return None
        self._add(row, -found.ineqlin.marginals[: room.size] / units)
        point, inside = found.x[:-1] * self.reach, np.empty(gradients.shape[1])
        self.domain.project(point.copy(), inside)
        if not self.free and (gap := np.abs(point - inside).max()) > 1e-9 * self.reach:
            self.walls.append((point - inside) / gap)
        return inside

    def _add(self, row: int, shares: Array) -> None:
        used = [(share, each) for share, each in zip(shares, self.tangents, strict=True) if share > 0]
        if not used:
            return
        weights, height, gradient, size = (np.sum([share * each[k] for share, each in used], axis=0) for k in range(4))
        if self.free:  # what is left of the gradient is paid for in norm(u)
            left = np.abs(gradient).sum(axis=1)
            weights[self.norm] += left[row]
            levels = np.where(left <= left[row], height + gradient @ self.members.origin.start, -np.inf)
        else:
            levels = height + self.domain.least(gradient)
        levels = levels - EPSILON * (self.rows + len(used) + gradient.shape[1] + 16) * size
        self.weights, self.levels = np.vstack([self.weights, weights]), np.column_stack([self.levels, levels])
