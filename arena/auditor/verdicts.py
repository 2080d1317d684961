"""The four verdicts, the rule that gives them, and the record of one audit."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal

import attrs
import numpy as np

from ..comparators import Comparator
from ..kernels import Array, Indices, Numbers
from ..rules import Guarantee, Transcript

Verdict = Literal["holds", "violated", "inconclusive", "not_applicable"]

WORST_LAST: tuple[Verdict, ...] = ("not_applicable", "holds", "inconclusive", "violated")
HOLDS, INCONCLUSIVE, VIOLATED = 1, 2, 3  # places in WORST_LAST
NEGLIGIBLE = 1e-6  # rounding this small, relative to the bound, doesn't stop an equality from holding
TIE = 1e-12  # nor does an excess this small, if a forecast's or the formula's rounding explains it
CONTRADICTED = "two ways of working out the regret disagree, as when a set's methods describe different sets"


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    return max(verdicts, key=WORST_LAST.index, default="not_applicable")


def grade(least_excess: Numbers, most_excess: Numbers, slack: Numbers, bound: Numbers, jitter: Numbers) -> Indices:
    """Grades regret minus bound, which is known to lie between two figures. NaN is inconclusive.

    The figures may be off by `slack`. A further `jitter` is real, but a sound learner's rounding could cause it.
    """
    size = np.abs(bound)
    is_tie = (most_excess <= slack + np.minimum(jitter, TIE * size)) & (slack <= NEGLIGIBLE * size)
    holds = (most_excess <= -slack) | is_tie | (most_excess == -math.inf)
    violated = (least_excess > slack + jitter) | (least_excess == math.inf)
    return np.where(violated, VIOLATED, np.where(holds, HOLDS, INCONCLUSIVE))


def ratio_of_sides(lesser: float, greater: float) -> float:
    """It is 1 where the sides meet, and more beyond that. Sides of different signs have none, and give -inf."""
    if lesser < 0 and greater < 0:
        return greater / lesser
    return lesser / greater if lesser >= 0 and greater > 0 else -math.inf


def gate(audit: "Audit", allowance: float) -> "Audit":
    """Every verdict leaves through here. One that its own figures contradict, beyond rounding, is no verdict."""
    if audit.regret is None or audit.bound is None or audit.verdict not in ("holds", "violated"):
        return audit
    excess = audit.regret[0] - audit.bound
    if audit.verdict == "violated":
        agrees = excess > 0
    else:
        is_within = audit.regret[0] <= audit.bound or excess <= 2 * allowance
        agrees = is_within and (audit.tightness or 0.0) <= 1 + 2 * NEGLIGIBLE
    return audit if agrees else attrs.evolve(audit, verdict="inconclusive", vacuous=False, reason=CONTRADICTED)


def finite(value: float | None) -> float | None:
    """Strict JSON has no NaN or infinity."""
    return float(value) if value is not None and math.isfinite(value) else None


@attrs.frozen(eq=False)
class Audit:
    """One guarantee on one game. The figures are at the round and the comparator that come closest to breaking it."""

    name: str
    verdict: Verdict
    regret: tuple[float, float] | None = None  # an interval that holds the regret
    bound: float | None = None
    round: int | None = None
    vacuous: bool = False
    reason: str | None = None
    comparator: str | None = None
    false_alarm: float | None = None  # the chance of a wrong verdict, if the bound is probabilistic

    guarantee: Guarantee | None = attrs.field(default=None, repr=False)
    # Gives that comparator, from the game's transcript up to `round`.
    witness: Callable[[Transcript], Comparator] | None = attrs.field(default=None, repr=False)
    # For a bound on an expectation: this game's part in the test over many.
    sample: "Sample | None" = attrs.field(default=None, repr=False)
    # The regret less any penalty, and the rest of the bound, after the last round. The search climbs on them.
    final: tuple[float, float] | None = attrs.field(default=None, repr=False)
    # The largest ratio of the regret to the bound, over the rounds and comparators looked at.
    tightness: float | None = attrs.field(default=None, kw_only=True)
    # The regret less the bound, at `round` and against `comparator`.
    excess: float | None = attrs.field(default=None, kw_only=True, repr=False)
    # Whether the whole of a violation was worked out again to 60 digits.
    is_exact: bool = attrs.field(default=False, kw_only=True, repr=False)
    # A tightness that trivial games can't win, for a search to climb. It is above 1 only in a violation.
    closeness: float | None = attrs.field(default=None, kw_only=True, repr=False)
    # Of a claim on more than the regret, as written: the left side, the sign and the right. Then `regret` holds the
    # side that is claimed to be the lesser, and `bound` the greater.
    sides: Sequence[str] | None = attrs.field(default=None, kw_only=True)

    @property
    def left(self) -> float | None:
        """The value of the claim's left side, which by default is the regret."""
        return self.bound if self.is_reversed else self.regret and self.regret[0]

    @property
    def right(self) -> float | None:
        return self.regret and self.regret[0] if self.is_reversed else self.bound

    @property
    def is_reversed(self) -> bool:
        return self.sides is not None and self.sides[1] == ">="

    def to_json(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "verdict": self.verdict,
            "regret": None if self.regret is None or self.sides else [finite(end) for end in self.regret],
            "bound": finite(self.right),
            "left": finite(self.left),
            "right": finite(self.right),
            "sides": self.sides and list(self.sides),
            "round": self.round,
            "vacuous": self.vacuous,
            "reason": self.reason,
            "comparator": self.comparator,
            "false_alarm": self.false_alarm,
            "tightness": finite(self.tightness),
        }


@attrs.frozen(eq=False)
class Sample:
    """One game's regret against each of some fixed members. No game's can be below `least` or above `limit`.

    Either every member of the class does at most `gap` better than one of these, or no member's regret is above `most`.
    """

    regrets: Array = attrs.field(converter=np.asarray)
    bound: float
    limit: float
    gap: float
    least: float = attrs.field(default=attrs.Factory(lambda self: -self.limit, takes_self=True), kw_only=True)
    most: float | None = attrs.field(default=None, kw_only=True)
    hindsight: float | None = attrs.field(default=None, kw_only=True)  # the regret against this game's best member
    moves: str | None = attrs.field(default=None, kw_only=True)  # a digest of the adversary's, which fix that member
    floor: float | None = attrs.field(default=None, kw_only=True)  # the least `hindsight` that these moves allow
    # If the bound differs among the members or the rounds: its value for each figure, and last for `hindsight`. Each
    # figure is then a regret less that value, plus `bound`.
    bounds: list[float] | None = attrs.field(default=None, kw_only=True)
    watched: bool = attrs.field(default=False, kw_only=True)  # whether the adversary saw each prediction
    own: bool = attrs.field(default=False, kw_only=True)  # whether the bound or the range may yet differ by seed
    foreign: str | None = attrs.field(default=None, kw_only=True)  # why the seed isn't the learner's only chance
    # For a bound with a probability: the one "regret" is 1 if the game broke it, and `bound` is the rate allowed.
    failures: bool = attrs.field(default=False, kw_only=True)
    # If the class has no members that are fixed before play, the one "regret" is only `least`.
    unmeasured: bool = attrs.field(default=False, kw_only=True)
    sides: Sequence[str] | None = attrs.field(default=None, kw_only=True)  # as in its audit

    def to_json(self) -> dict[str, Any]:
        """`Sample(**this)` gives it back."""
        return attrs.asdict(self) | {"regrets": self.regrets.tolist()}
