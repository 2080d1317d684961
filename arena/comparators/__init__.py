"""Classes of comparators, each with its oracle."""

from .base import Best, Comparator, ComparatorClass
from .classes.additive import Additive
from .classes.any_convex import AnyConvex
from .classes.blocks import Blocks
from .classes.domains import Ball, Box, Product, Simplex
from .classes.ellipsoid import Ellipsoid
from .classes.finite import Finite
from .classes.free import Free, Ridge
from .classes.holder import Holder, Lipschitz
from .classes.polytope import Polytope
from .classes.rkhs import RKHS
from .classes.sparse import Sparse
from .classes.stepwise import Stepwise
from .domain import Domain
from .families import Family, Functions, Table, default_family
from .game_like import GameLike
from .linear import LinearClass
from .nets.net import Net
from .penalties.mirrors import Bregman, MirrorMap
from .penalties.standard import PENALTIES, Entropy, Penalty, SquaredNorm

_VECTORS = (Finite, Blocks, Simplex, Sparse, Product, Ball, Ellipsoid, Box, Polytope, Free, Ridge)
_FUNCTIONS = (Lipschitz, Holder, Additive, Stepwise, RKHS)
# Their names in specs. A `Domain` is a domain and outcomes as well.
CLASSES: dict[str, type[ComparatorClass]] = {kind.__name__.lower(): kind for kind in (*_VECTORS, *_FUNCTIONS)}
CLASSES["any"] = AnyConvex
DOMAINS = {name: kind for name, kind in CLASSES.items() if issubclass(kind, Domain)}
FAMILIES: dict[str, type[Family]] = {"table": Table, "functions": Functions}

__all__ = [
    "RKHS",
    "Additive",
    "Ball",
    "Best",
    "Blocks",
    "Box",
    "Comparator",
    "ComparatorClass",
    "Domain",
    "Ellipsoid",
    "Entropy",
    "Family",
    "Finite",
    "Free",
    "Functions",
    "Holder",
    "Lipschitz",
    "Net",
    "Penalty",
    "Polytope",
    "Product",
    "Ridge",
    "Simplex",
    "Sparse",
    "SquaredNorm",
    "Stepwise",
    "Table",
]
