"""Every convex set near the origin at once, for proofs."""

from typing import NoReturn

import attrs
import numpy as np

from ...errors import CannotPlay
from ...kernels import Array
from ..domain import Domain
from .domains import Ball


def _radius(value: float) -> float:
    return Ball(value).radius


def _refuse() -> NoReturn:
    raise CannotPlay("the domain `any` stands for many sets, so only `arena prove` takes it: name one, such as ball")


@attrs.frozen(slots=False)
class AnyConvex(Domain):
    """Every closed convex set that holds the origin and lies within `radius` of it. It is for `arena prove`."""

    radius: float = attrs.field(default=1.0, converter=_radius)

    def contains(self, point: Array) -> bool:
        _refuse()

    def project(self, point: Array, out: Array) -> None:
        _refuse()

    def lowest(self, direction: Array) -> Array:
        _refuse()

    def centre(self, d: int) -> Array:
        return np.zeros(d)

    def extent(self) -> tuple[float, float]:
        return -self.radius, self.radius

    def reach(self, start: Array) -> float:
        return self.radius + float(np.linalg.norm(start))
