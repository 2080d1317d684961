"""The regret and the bound against one comparator at a time, for any bound and any class."""

import functools
import math
from typing import Any

import attrs
import numpy as np

from ..comparators import Comparator, LinearClass, Ridge
from ..comparators.classes.finite import has_totals
from ..forms import is_exactly, is_own
from ..kernels import Array, Numbers
from .arithmetic import Enclosure, Span
from .checks import ALL, LAST, Check
from .claims import Claim
from .formula import Values
from .guarantees import along_tangents, origin_of
from .ledger import Hindsight, at, size_of
from .terms import Origin, Reading, values_of
from .verdicts import HOLDS

MAX_ORACLE_CALLS = 100


class Members(Check):
    """A member is given as a comparator with the ledger's shift, and with its true losses, not its tangents'."""

    ledger: Hindsight

    def __init__(self, claim: Claim, ledger: Hindsight, certify: bool) -> None:
        super().__init__(claim, ledger, certify)
        self.rounds, self.tangents, self.family = ledger.played, claim.tangents, claim.family
        vectors = self.against.vector_class if is_exactly(self.against, Ridge) else self.against
        self.vectors: Any = vectors if isinstance(vectors, LinearClass) else None
        self.values = values_of(self.formula.terms, ledger, self.family)

    @functools.cached_property
    def origin(self) -> Origin:
        return origin_of(self.guarantee, self.against, self.ledger.moves)

    @property
    def rows(self) -> slice:
        return ALL if self.claim.every_round else LAST

    def at(self, point: Array) -> Comparator:
        """A vector as a member. Its name, which is slow to make, is left until it is needed."""
        predictions = self.vectors.predictions(self.game, point, self.ledger.x)
        losses = self.game.losses(predictions, self.ledger.block.y)
        return Comparator("", predictions, losses, point, self.against.own_penalty(point))

    @functools.cached_property
    def listed(self) -> list[Comparator]:
        """Every member, if the class is finite, and otherwise none."""
        against: Any = self.against
        size = against.size(self.game) if against.is_listed and not is_own(against, "best") else 0
        return [against.member(self.game, k, self.ledger.x, self.ledger.block.y) for k in range(size)]

    def scored(self, member: Comparator) -> Comparator:
        """With the losses that the guarantee is about."""
        return along_tangents(member, self.ledger.block) if self.guarantee.linearised else member

    def shown(self, member: Comparator) -> Comparator:
        """As a witness."""
        name = member.name or self.vectors.name(member.point)
        return attrs.evolve(self.ledger.unshift(self.scored(member)), name=name)

    @functools.cached_property
    def least(self) -> Span:
        """The least loss in the class after each round. It is known best at the rounds that the oracle is asked for."""
        rounds, never_negative = self.rounds, self.game.loss.never_negative
        if self.tangents and has_totals(self.against):
            return Span.exactly(self.ledger.least(self.against, True, ALL))
        if self.listed:
            return Span.exactly(np.min([member.losses.cumsum() for member in self.listed], axis=0))
        low, high = np.full(rounds, 0.0 if never_negative else -math.inf), np.full(rounds, math.inf)
        calls = MAX_ORACLE_CALLS if self.claim.every_round and self.certify else 1
        for t in np.unique(np.linspace(rounds, 1, calls).round().astype(int)).tolist():
            best = self.ledger.best(self.against, t)
            low[t - 1] = self.ledger.floor(best)
            high[:t] = np.minimum(high[:t], best.member.losses.cumsum() + best.member.penalty)
            high[t - 1] = best.upper
        return Span(np.maximum.accumulate(low) if never_negative else low, high)

    def data(self, rows: Any, scored: Comparator | None = None) -> dict[str, Any]:
        """The formula's values, with those in u if there is a member. `best` is an enclosure."""
        values = {name: at(value, rows) for name, value in self.values.items()}
        if "best" in self.formula.variables:
            ends = (self.ledger.unshift_total(end[rows], rows) for end in (self.least.low, self.least.high))
            values["best"] = Enclosure(Span(*ends))
        for term in self.formula.in_u if scored else ():
            values[term.key] = at(term.read(Reading(self.ledger, self.family, {}, scored, self.origin)), rows)
        return values

    def regrets(self, scored: Comparator) -> Array:
        return np.asarray(self.ledger.loss - scored.losses.cumsum())[self.rows]

    def figures(self, member: Comparator) -> tuple[Array, Array, Values]:
        """The regret, the bound and the formula's values, at the rounds that are checked."""
        rows, scored = self.rows, self.scored(member)
        values = self.data(rows, scored)
        if rows != self.rows:  # a function has answered for each round, which it didn't before
            return self.figures(member)
        bounds = self.formula.enclose(values).value.high if "best" in values else self.formula(values)
        regrets = self.regrets(scored)
        return regrets, np.broadcast_to(bounds + member.penalty, regrets.shape), values

    def excess(self, member: Comparator) -> float:
        """At the worst round at which the bound is a number. If it isn't at some round, that is noted."""
        regrets, bounds, _ = self.figures(member)
        if np.isnan(bounds).any() and not (self.finding and self.finding.grade > HOLDS):
            self.judge(member)
        return float(np.fmax.reduce(regrets - bounds, initial=-math.inf))

    def judge(self, member: Comparator) -> None:
        """Notes this member's worst round."""
        regrets, bounds, values = self.figures(member)
        sizes = (size_of(self.scored(member).losses) + size_of(self._products(member))).cumsum()[self.rows]
        if self.is_worse(found := self.weigh(self.rows, sizes, regrets, bounds, None if "best" in values else values)):
            self.note(found.against(self.shown(member)))
        self.note_last(regrets[-1], bounds[-1])

    def _products(self, member: Comparator) -> Numbers:
        """The size of the terms of ⟨g, u⟩, which may cancel. The ledger allows for them only in a bounded class."""
        if self.against.is_bounded or member.point is None or not self.game.convex_loss:
            return 0.0
        return np.abs(self.ledger.gradients(self.family)) @ np.abs(member.point)
