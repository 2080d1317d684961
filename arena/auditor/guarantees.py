"""What a guarantee says in a game: its formula, the class that u ranges over, and whether it applies."""

import functools
import math
import numbers
import re

import attrs
import numpy as np

from ..comparators import Comparator, ComparatorClass, Domain, Finite, Simplex
from ..errors import InputError, PlayerError
from ..forms import is_exactly
from ..kernels import Indices
from ..regrets import External, Regret
from ..rules import Game, Guarantee, Lemma, Transcript
from ..rules.game import remembered
from ..rules.guarantee import FIRST_POINT
from .formula import CONSTANTS, NAMES, Formula, Inequality, applied, constant, formula, variable
from .ledger import Hindsight, at
from .measured import Measured
from .terms import Distance, Function, Origin, Penalised, Reading, Source, game_values, values_of
from .terms.base import Lazy


@functools.lru_cache(maxsize=32)
def formula_of(guarantee: Guarantee) -> Formula:
    """The whole bound. A function is one term, and so is a penalty."""
    bound = guarantee.bound
    if callable(bound):
        return variable(Function(f"the bound {guarantee.name}", bound))
    try:
        measures = [Measured(name, each, guarantee.parameters) for name, each in guarantee.measures.items()]
        stated = formula(bound, guarantee.parameters, measures) if isinstance(bound, str) else constant(float(bound))
    except InputError as error:
        raise type(error)(f"the guarantee {guarantee.name!r}: {error}") from None
    if guarantee.penalty is None:
        return stated
    if stated.in_u or isinstance(stated, Inequality):
        raise InputError(f"{guarantee.name}: state the part in u as a penalty or in the formula, not both")
    return applied("add", stated, variable(Penalised(guarantee.penalty)))


def is_on_the_regret(guarantee: Guarantee) -> bool:
    """Whether it has the form regret ≤ bound."""
    return not isinstance(guarantee, Lemma) and not isinstance(formula_of(guarantee), Inequality)


def reads_the_play(guarantee: Guarantee) -> bool:
    """Whether it may depend on anything in the transcript, through a user's code or a side other than the regret."""
    return any(map(callable, guarantee.hypotheses.values())) or formula_of(guarantee).reads == Source.CODE


def ambiguous_names(guarantee: Guarantee, game: Game) -> dict[str, str]:
    """The names in its formula that are a number of the learner's and something else too, each with that other's owner.

    The round t is never a learner's, and nor is a total that stands at 0 before play.
    """
    own, found = guarantee.parameters, {}
    for name in _bare_names(guarantee.bound) if isinstance(guarantee.bound, str) else ():
        is_taken = name in NAMES or name in CONSTANTS or name in guarantee.measures
        if name != "t" and is_taken and isinstance(own.get(name), numbers.Real):
            other = CONSTANTS.get(name) or game_values(game).get(name, 0.0)
            if not math.isclose(own[name], other, rel_tol=1e-6):
                found[name] = "math" if name in CONSTANTS else "game" if name in NAMES else "measure"
    return found


@functools.lru_cache(maxsize=256)
def _bare_names(text: str) -> list[str]:
    return re.findall(r"(?<![\w.])[^\W\d]\w*", text)


def regret_of(guarantee: Guarantee, game: Game) -> Regret:
    """The regret that a guarantee bounds. It is the game's for a claim, and for a formula in that regret's terms."""
    if guarantee.regret or guarantee.claimed or game.regret.is_external or not is_on_the_regret(guarantee):
        return guarantee.regret or game.regret
    return game.regret if formula_of(guarantee).variables & set(game.regret.terms) else External()


def game_class(game: Game) -> ComparatorClass:
    """The class that the game's regret is against."""
    return game.against or game.regret.comparators(game)


def class_of(guarantee: Guarantee, game: Game) -> ComparatorClass:
    """The class that u ranges over.

    Unless one is named, a formula in u is for all vectors on the free domain, and one in `norm(u)` or `kl(u)` is for
    every mix of the experts.
    """
    against, in_u = guarantee.against or game_class(game), formula_of(guarantee).in_u
    if not (in_u and game.regret.is_external):
        return against
    distances = [term for term in in_u if isinstance(term, Distance)]
    if not (guarantee.against or game.against):
        if not game.domain.is_bounded:
            against = game.domain
        elif distances and is_exactly(against, Finite):
            against = against.vector_class
    try:
        for term in distances:
            term.check(against)
    except InputError as error:
        raise InputError(f"{guarantee.name}: {error}") from None
    return against


def known_bound(guarantee: Guarantee, game: Game, t: int | None = None) -> float | None:
    """The bound at round t, or at the end, if it is known before play."""
    stated = formula_of(guarantee)
    if t is None or not stated.known_before_play:
        return at_the_end(game, stated)
    return float(stated(game_values(game) | {"t": np.float64(t)}))


@remembered
def at_the_end(game: Game, stated: Formula) -> float | None:
    return float(stated(game_values(game))) if stated.known_before_play else None


def unmet(guarantee: Guarantee, game: Game, transcript: Transcript | None = None) -> list[str]:
    """The hypotheses that fail: those known before play, or else those that fail on the transcript."""
    failed = [text for text, met in guarantee.hypotheses.items() if not callable(met) and not met]
    if guarantee.within is not None:  # against one of the family, it would have become a hypothesis that is met
        return [guarantee.in_family, *failed]
    for name in (name for name, function in guarantee.measures.items() if function is None):
        failed.append(f"the game or the adversary offers {name}, or you name its code with --measure")
    if game.delay and not guarantee.allows_delay:
        failed.append("feedback is immediate")
    if (regret := regret_of(guarantee, game)) != game.regret:
        failed.append(f"the game has regret={regret}, which is the regret that it bounds")
    if not (failed or game.convex_loss):
        in_gradients = any(term.reads == Source.GRADIENTS for term in formula_of(guarantee).terms)
        if in_gradients or guarantee.linearised:
            failed.append(f"the loss is convex, with a gradient ({game.why_not_convex})")
    return failed if failed or transcript is None else unmet_on(guarantee, transcript)


def unmet_on(guarantee: Guarantee, transcript: Transcript) -> list[str]:
    try:
        return [text for text, met in guarantee.hypotheses.items() if callable(met) and not met(transcript.protected())]
    except BaseException as error:
        raise PlayerError.of(f"a hypothesis of {guarantee.name}", "after the game", error) from None


def may_apply(guarantee: Guarantee, game: Game) -> bool:
    """Whether it applies against some adversary. A family's formula can't be read until an instance is known."""
    if guarantee.within is not None:
        guarantee = attrs.evolve(guarantee, within=None, bound=0.0, measures={})
    return not unmet(guarantee, game)


def bound_on(
    guarantee: Guarantee,
    transcript: Transcript,
    comparator: Comparator,
    rows: slice | Indices = slice(None),
    game: Game | None = None,
) -> float:
    """The bound after a transcript's last round, against a comparator, which is read only if the bound needs it.

    With `rows`, it is the bound of a learner that was started for `game` and played only those rounds, without delay.
    """
    game = game or transcript.game
    transcript = attrs.evolve(transcript[rows], game=game, delays=0 * transcript.delays[rows])  # type: ignore[index]
    stated, against = formula_of(guarantee), class_of(guarantee, game)

    def cut() -> Comparator:
        part = attrs.evolve(comparator, predictions=comparator.predictions[rows], losses=comparator.losses[rows])
        return along_tangents(part, transcript) if guarantee.linearised else part

    member: Comparator = Lazy(cut)  # type: ignore[assignment]
    if callable(guarantee.bound):
        return float(np.ravel(guarantee.bound(transcript.protected(), member))[-1])
    ledger, family = Hindsight(transcript), getattr(against, "family", None)
    values = values_of(stated.terms, ledger, family)
    if "best" in stated.variables:
        values["best"] = np.array([ledger.best(against, len(transcript)).upper])
    for term in stated.in_u:
        origin = origin_of(guarantee, against, transcript)
        values[term.key] = term.read(Reading(ledger, family, {}, member, origin))
    return float(stated({name: at(value, -1) for name, value in values.items()}))


def along_tangents(member: Comparator, transcript: Transcript) -> Comparator:
    if transcript.game.linear:  # its losses are their own tangents, even if the learner's are those drawn
        return member
    steps = transcript.slopes * (member.predictions - transcript.predictions)
    return attrs.evolve(member, losses=transcript.losses + (steps if steps.ndim == 1 else steps.sum(axis=1)))


def origin_of(guarantee: Guarantee, against: ComparatorClass, moves: Transcript) -> Origin:
    if (vectors := against.vector_class) is None:
        return Origin(against, np.zeros(0), np.zeros(0))
    given, size = guarantee.parameters, vectors.size(moves.game)
    if "start" in given or not against.is_bounded:
        start = given.get("start", np.zeros(size))
    elif not moves.game.forecasting:
        start = given.get(FIRST_POINT, moves.predictions[0])
    elif "weights" in given and any(term.name == "norm(u)" for term in formula_of(guarantee).terms):
        start = given["weights"]
    else:
        start = (vectors if isinstance(vectors, Domain) else Simplex()).centre(size)
    prior = given.get("prior") if "kl(u)" in formula_of(guarantee).variables else None
    start, prior = np.array(start, float), np.array(np.ones(size) if prior is None else prior, float)
    if start.shape != (size,) or not np.isfinite(start).all():
        raise InputError(f"{guarantee.name}: norm(u) needs a `start`, or first `weights`, of {size} coordinates")
    parts = against.split(prior) if prior.shape == (size,) else []
    if not (parts and all(part.min() >= 0 and 0 < part.max() < math.inf for part in parts)):
        raise InputError(f"{guarantee.name}: kl(u) needs a `prior` of {size} weights, none of them below 0")
    parts = [part / part.max() for part in parts]
    return Origin(against, start, np.concatenate([part / part.sum() for part in parts]))
