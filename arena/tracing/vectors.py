"""The unknown vectors of a blind learner. They need no JAX, so a certificate can be checked without it."""

import sympy


class Vector(sympy.Symbol):  # type: ignore[misc]
    """It has no coordinates, and no dimension."""
