"""A theorem, or one step of its proof, as data for the auditor."""

import contextlib
import copy
import functools
import inspect
import numbers
import re
from collections.abc import Callable, Sequence
from typing import Any, Self

import attrs
import numpy as np

from ..comparators import Comparator, ComparatorClass, Domain, Finite, Penalty
from ..errors import InputError
from ..forms import is_exactly
from ..kernels import Array
from ..regrets import Regret
from .assumptions import assumed_of_feedback
from .game import Game
from .measure import Measures, by_name, takes_u
from .parameters import as_regret
from .transcript import Transcript

Bound = float | str | Callable[[Transcript, Comparator], Any]

FIRST_POINT = "first point"  # the parameter for what a learner would play first, if its hint were 0
IN_FAMILY = "the adversary is of the family"
CONSTANT = "C"  # the argument of a lemma that `fit` sets


@attrs.frozen(eq=False, slots=False)
class Guarantee:
    """regret(u) ≤ bound + penalty(u), for every u in the class `against` (by default, the game's).

    `bound` is a number, a formula, or a function of the transcript and a comparator. A formula may name the
    learner's numbers and terms in u, as in "kl(u)/eta + eta*t/8". A function returns a number, or one for each round.
    A formula with <= or >= is a whole claim, which need not be about the regret: "cost <= 2*optimum".
    """

    name: str
    bound: Bound
    statement: str = attrs.field(default="", kw_only=True)
    source: str = attrs.field(default="", kw_only=True)
    against: ComparatorClass | None = attrs.field(default=None, kw_only=True)
    penalty: Penalty | None = attrs.field(default=None, kw_only=True)
    # The regret that it bounds. By default that is the external one, or the game's for a claim.
    regret: Regret | None = attrs.field(default=None, kw_only=True, converter=as_regret)
    # Each hypothesis, and whether it is met: known before play, or a function of the transcript.
    hypotheses: dict[str, bool | Callable[[Transcript], bool]] = attrs.field(factory=dict, kw_only=True)
    every_round: bool = attrs.field(default=False, kw_only=True)  # a formula in t implies it
    linearised: bool = attrs.field(default=False, kw_only=True)  # it bounds Σ⟨g, w - u⟩, which is at least the regret
    in_expectation: bool = attrs.field(default=False, kw_only=True)  # it bounds the mean regret against each member
    with_probability: float | None = attrs.field(default=None, kw_only=True)  # it holds in this share of the games
    allows_delay: bool = attrs.field(default=False, kw_only=True)
    # Numbers that the formula may name, and the vectors `prior` and `start` that kl(u) and norm(u) are measured from.
    parameters: dict[str, Any] = attrs.field(factory=dict, kw_only=True)
    # Functions that the formula may name, as a list or by name. Those that the game or the adversary offers are added.
    measures: Measures = attrs.field(factory=dict, kw_only=True, converter=by_name)
    # The family of adversaries that it is for: a spec, a class or an adversary. The formula may name their numbers.
    within: object = attrs.field(default=None, kw_only=True)
    # For `prove`: a function of (learner, u, t) that proves a formula at every horizon, and what it needs of the state.
    potential: Callable[..., Any] | None = attrs.field(default=None, kw_only=True, repr=False)
    invariant: Callable[..., Any] | None = attrs.field(default=None, kw_only=True, repr=False)
    claimed: bool = attrs.field(default=False, kw_only=True, repr=False)  # it stands in for the learner's own

    @property
    def by_chance(self) -> bool:
        return self.in_expectation or self.with_probability is not None

    @property
    def in_family(self) -> str:
        """The hypothesis that `within` stands for."""
        is_named = isinstance(self.within, type | str) or type(self.within).__str__ is not object.__str__
        name = getattr(self.within, "__name__", self.within) if is_named else type(self.within).__name__
        return f"{IN_FAMILY} {name}"

    @property
    def names(self) -> Sequence[str]:
        """The words in its formula."""
        return _words(self.bound) if isinstance(self.bound, str) else ()

    def of(self, learner: object, game: Game | None = None) -> Self:
        """This guarantee, with what the started learner holds among its parameters. Play can't change any of them."""
        own = {name: each if type(each) is float else copy.deepcopy(each) for name, each in self.parameters.items()}
        hypotheses = self.hypotheses | (assumed_of_feedback(learner, game) if game and not self.claimed else {})
        twin = object.__new__(type(self))  # `attrs.evolve` would check it all again, in every game
        vars(twin).update(vars(self), parameters=self._numbers_of(learner, game) | own, hypotheses=hypotheses)
        return twin

    def _numbers_of(self, learner: object, game: Game | None) -> dict[str, Any]:
        return parameters_of(learner, game, self.names)

    def finding(self, known: Measures) -> "Guarantee":
        """This guarantee, with the code of each measure that it names or lists, and lacks."""
        wanted = [name for name in known if name in (*self.names, *self.measures) and not self.measures.get(name)]
        found = {name: known[name] for name in wanted}
        return attrs.evolve(self, measures={**self.measures, **found}) if found else self

    def __attrs_post_init__(self) -> None:
        if not isinstance(self.name, str) or not (callable(self.bound) or isinstance(self.bound, numbers.Real | str)):
            raise InputError("a Guarantee takes a name, then a bound: a number, a formula or a function")
        if isinstance(self.bound, numbers.Rational) and abs(self.bound) > 1e308:
            raise InputError(f"{self.name}: the bound is past the limit of 1e308")
        if not isinstance(self.hypotheses, dict):
            raise InputError(f'{self.name}: hypotheses is a dict of what is met, as in {{"η ≤ 1": self.eta <= 1}}')
        if (chance := self.with_probability) is not None:
            if not (isinstance(chance, numbers.Real) and 0 < chance < 1):
                raise InputError(f"{self.name}: the probability must lie between 0 and 1, such as 0.99, not {chance!r}")
            if self.in_expectation:
                raise InputError(f"{self.name}: a bound holds in expectation or with a probability, not both")
        if self.against is not None and not isinstance(self.against, ComparatorClass):
            raise InputError(f"{self.name}: against takes a comparator class such as Simplex(), not {self.against!r}")
        if self.penalty is not None:
            exact = is_exactly(self.against, Finite) or (self.linearised and isinstance(self.against, Domain))
            if not exact or callable(self.bound):
                raise InputError(
                    f"{self.name}: a penalty goes with a number or a formula, against Finite(), "
                    "or against a domain with linearised=True"
                )


@functools.lru_cache(maxsize=256)
def _words(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\W\d]\w*", text))


def parameters_of(learner: Any, game: Game | None, named: Sequence[str] = ("u",)) -> dict[str, Any]:
    """A learner's numbers, with any properties that are `named`; and if u is, the vectors that u is measured from."""
    kind: type = type(learner)
    held = getattr(learner, "__dict__", {})
    # The game's own parameters count too, after the learner's.
    values = {name: getattr(game, name) for name in _fields(type(game), True) if name in named}  # type: ignore[arg-type]
    values |= vars(kind)
    for name in {*named, *_fields(kind)}.difference(held):
        if hasattr(kind, name):
            with contextlib.suppress(Exception):  # a property may fail
                values[name] = getattr(learner, name)
    values |= held
    numeric = sorted([name for name, value in values.items() if _is_numeric(type(value))])  # type: ignore[arg-type]
    found = {name: float(each) for name in numeric if isinstance(each := values[name], float) or _fits_a_float(each)}
    return found | _vectors_of(learner) if "u" in named else found


@functools.lru_cache(maxsize=256)
def _fields(kind: type, only_given: bool = False) -> list[str]:
    return [field.name for field in getattr(kind, "__attrs_attrs__", ()) if field.init or not only_given]


@functools.lru_cache(maxsize=256)
def _is_numeric(kind: type) -> bool:
    return issubclass(kind, (float, int, np.floating, np.integer, np.ndarray))


def _fits_a_float(value: Any) -> bool:
    return value.bit_length() < 1000 if isinstance(value, int) else not value.ndim and value.dtype.kind in "fiu"


def _vectors_of(learner: object) -> dict[str, Array]:
    """A wrapper's are its `first_copy`'s. One that can't be read is empty, so a formula that needs it is refused."""
    if (inner := getattr(learner, "first_copy", None)) is not None:
        return _vectors_of(inner)
    found = {}
    for name in ("prior", "weights"):
        try:
            if (held := getattr(learner, name, None)) is not None:
                found[name] = np.array(held, float)
        except Exception:
            found[name] = np.zeros(0)
    return found


@attrs.frozen(eq=False, slots=False)
class Lemma(Guarantee):
    """left ≤ right in every round, where `bound(before, round, after)` returns (left, right).

    `before` and `after` are the learner in two states, and `round` is its feedback. With a fourth argument, u, it is
    claimed for every vector u of the class `against`, which is by default the learner's domain.
    """

    bound: Any
    allows_delay: bool = attrs.field(default=True, kw_only=True)
    learner: Any = attrs.field(default=None, kw_only=True, repr=False)  # as it entered the game, to make others like it
    place: int | None = attrs.field(default=None, kw_only=True, repr=False)  # among that learner's own guarantees
    takes_u: bool = attrs.field(init=False, repr=False)

    def __attrs_post_init__(self) -> None:
        super().__attrs_post_init__()
        if self.by_chance or self.penalty or self.linearised or self.regret:
            raise InputError(f"{self.name}: a lemma is claimed of every round, and is about no regret")
        try:
            object.__setattr__(self, "takes_u", takes_u(self.bound, 3, (CONSTANT, *self.parameters)))
        except (TypeError, ValueError):
            raise InputError(f"{self.name}: a lemma is a function of (before, round, after), and perhaps u") from None

    @property
    def arguments(self) -> dict[str, inspect.Parameter]:
        return dict(inspect.signature(self.bound).parameters)

    def class_in(self, game: Game) -> ComparatorClass:
        """The class that u ranges over."""
        return self.against or game.against or (game.comparators if game.has_features else game.domain)

    def _numbers_of(self, learner: object, game: Game | None) -> dict[str, Any]:
        """Its parameters are the function's arguments, so the learner's numbers stay out."""
        return {}
