"""What every built-in learner with a guarantee shares: a source, and a short way to state a theorem from it."""

from collections.abc import Iterator
from typing import Any, ClassVar, TypeAlias

from arena.rules import Bound, Guarantee, Learner

Theorems: TypeAlias = Iterator[Guarantee]


class Sourced(Learner):
    source: ClassVar[str] = "See docs/derivations.md"

    def theorem(self, name: str, bound: Bound, statement: str, **details: Any) -> Guarantee:
        """The `details` are `Guarantee`'s."""
        return Guarantee(name, bound, statement=statement, **{"source": self.source, **details})

    def every_point(self, name: str, bound: Bound, statement: str, **details: Any) -> Guarantee:
        """A bound on Σ⟨g, w - u⟩, for every u of a domain and at every round."""
        return self.theorem(name, bound, statement, linearised=True, every_round=True, **details)
