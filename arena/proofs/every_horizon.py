"""Chooses a method that covers every horizon. If that finds no proof, the search looks for a real counterexample."""

import contextlib
import importlib
import math
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

import attrs

from ..auditor import is_on_the_regret, unmet
from ..comparators.classes.any_convex import AnyConvex
from ..errors import CannotPlay, InputError
from ..rules import Guarantee, Lemma
from ..runs import GivenClaim, GivenLemma, Result, as_guarantee, label
from ..search import stress
from ..specs import GivenGame, GivenLearner, build
from ..specs.syntax import parse, write
from .floats import in_floats
from .proof import BY_CHANCE, Proof, needing_packages
from .question import Argument, Question, as_stated

if TYPE_CHECKING:
    from .potentials.arguing import Arguer

GivenFunction = Callable[..., object] | str | None

VERSION = 1  # of the certificates
EXAMPLE_D = 3
SEARCH_SECONDS, SEARCH_GAMES = 3.0, 300  # at each horizon
# For each method, the module whose `check(certificate)` says what it shows, or raises `InputError`.
CHECKERS: dict[str, str] = {"quadratic": ".quadratic.certificate", "potentials": ".potentials.certificates"}


@needing_packages()
def prove_always(
    game: GivenGame,
    learner: GivenLearner,
    claim: GivenClaim,
    lemma: GivenLemma,
    potential: GivenFunction,
    invariant: GivenFunction,
) -> Proof:
    from .potentials.arguing import Arguer  # SymPy, z3 and JAX are slow to import

    example, any_d = _with_a_dimension(game)
    given = as_guarantee(claim, lemma=lemma)
    if given and given.by_chance:
        raise InputError(BY_CHANCE)
    if potential is not None and isinstance(given, Lemma):
        raise InputError("a potential proves a claim, and a lemma needs none")
    whole = Question(
        game=build("game", example),
        learner=build("learner", learner),
        name=label(learner),
        given=given,
        potential=None if potential is None else build("function", potential),
        invariant=None if invariant is None else build("function", invariant),
        any_d=any_d,
    )
    own = [] if given else [each for each in whole.guarantees if not unmet(each, whole.example)]
    questions = [whole] if given else [attrs.evolve(whole, own=each.name) for each in own if _is_readable(each)]
    if not questions:
        raise InputError("none of the learner's own guarantees is a formula that applies here: give a claim")
    with contextlib.closing(Arguer()) as arguer:
        proofs = [_proof(question, _argued(question, arguer), label(game), example, learner) for question in questions]
    if remark := "" if given else _left_out(whole, own):
        proofs = [attrs.evolve(each, scope=f"{each.scope} {remark}".strip()) for each in proofs]
    return proofs[0] if len(proofs) == 1 else _together(proofs)


def _left_out(whole: Question, own: list[Guarantee]) -> str:
    """Names the learner's guarantees that get no verdict."""
    names = [repr(each.name) for each in own if not _is_readable(each)]
    known = set(map(as_stated, own))
    names += [
        f"{each.name!r} as stated at other sizes" for each in whole.at_other_sizes() if as_stated(each) not in known
    ]
    listed = " and ".join(dict.fromkeys(names))
    return listed and f"Of the learner's guarantees, this leaves out {listed}: only a formula for every game is read."


def _is_readable(guarantee: Guarantee) -> bool:
    """A number was worked out for one horizon, and says nothing of the others."""
    is_formula = isinstance(guarantee.bound, str) and is_on_the_regret(guarantee)
    return (is_formula or isinstance(guarantee, Lemma)) and not guarantee.by_chance


def _with_a_dimension(game: GivenGame) -> tuple[GivenGame, bool]:
    """The game, with an example in place of d=any, and whether it had that."""
    if isinstance(game, str):
        spec = parse(game)
        if write(spec.kwargs.get("d")) == "any":
            return str(attrs.evolve(spec, kwargs={**spec.kwargs, "d": EXAMPLE_D})), True
    return game, False


def _argued(question: Question, arguer: "Arguer") -> Argument:
    """The first argument that proves or refutes the claim, or failing that the first of all."""
    failures = []
    for argument in _arguments(question, arguer):
        if argument.certificate or argument.witness:
            return in_floats(question, argument)
        failures.append(argument)
    return failures[0]


def _arguments(question: Question, arguer: "Arguer") -> Iterator[Argument]:
    claim = question.claim
    if question.potential or isinstance(claim, Lemma):
        yield arguer.argue(attrs.evolve(question, invariant=question.invariant or claim.invariant))
        return
    carriers = (each for each in question.guarantees if each.potential and not unmet(each, question.example))
    if (carrier := claim if claim.potential else next(carriers, None)) and not isinstance(
        question.game.domain, AnyConvex
    ):
        invariant = question.invariant or carrier.invariant
        yield arguer.argue(attrs.evolve(question, potential=carrier.potential, invariant=invariant))
    elif question.invariant:
        raise InputError("an invariant goes with a potential or a lemma")
    from .quadratic.arguing import argue

    yield argue(question)  # even after the learner's own potential, which may not suit this claim


def _proof(question: Question, argument: Argument, name: str, game: GivenGame, learner: GivenLearner) -> Proof:
    claim, witness = question.claim, argument.witness or _counterexample(question, argument, game, learner)
    return Proof(
        game=name,
        learner=question.name,
        rounds="all",
        worst=(-math.inf, math.inf),
        scope=argument.scope,
        witness=witness,
        claim=str(claim.bound) if question.own and isinstance(claim.bound, str) else claim.statement or claim.name,
        excess=(-math.inf, 0.0) if argument.certificate else None,
        verdict="proved" if argument.certificate else "violated" if witness else "inconclusive",
        reason=argument.reason,
        lines=argument.lines,
        certificate=argument.certificate and {"version": VERSION, **argument.certificate},
    ).doubted(question.learner)


def _counterexample(question: Question, argument: Argument, game: GivenGame, learner: GivenLearner) -> Result | None:
    with contextlib.suppress(CannotPlay):  # as on the domain `any`, which is no one set
        for rounds in argument.horizons:
            effort = {"rounds": rounds, "seconds": SEARCH_SECONDS, "examples": SEARCH_GAMES}
            found = stress(game, learner, claim=question.given, **effort)  # type: ignore[arg-type]
            if found.verdict == "violated" and found.evidence and question.is_broken_by(found.evidence):
                return found.evidence
    return None


def _together(proofs: list[Proof]) -> Proof:
    """It has the worst of their verdicts, and a certificate of those that are proved."""
    worst = max(proofs, key=lambda each: (each.verdict == "violated", each.verdict != "proved"))
    certificates = [each.certificate for each in proofs if each.certificate]
    return attrs.evolve(
        worst,
        claim=" and ".join(str(each.claim) for each in proofs),
        lines=tuple(line for each in proofs for line in each.lines),
        certificate={"version": VERSION, "parts": certificates} if certificates else None,
        parts=tuple(proofs),
    )


def check(certificate: object) -> str:
    """What the certificate shows. If it is wrong this raises `InputError`. It runs none of the search that found it."""
    contents = dict(certificate) if isinstance(certificate, dict) else {}
    method, parts = str(contents.get("method")), contents.get("parts")
    if method not in CHECKERS and not (parts and isinstance(parts, list)):
        raise InputError("it is not a certificate that `arena prove --save` wrote")
    if (version := contents.pop("version", None)) != VERSION:
        raise InputError(f"its version is {version!r}, and this release reads version {VERSION}")
    if method not in CHECKERS:
        return "\n".join(map(check, contents["parts"]))
    return str(importlib.import_module(CHECKERS[method], __package__).check(contents))
