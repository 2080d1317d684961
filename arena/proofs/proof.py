"""What `prove` came to."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import attrs

from ..auditor import formula_of
from ..auditor.verdicts import finite
from ..display import Displayed
from ..errors import CannotPlay, InputError
from ..rules import Game, Guarantee, Learner
from ..runs import Result
from ..runs.chance import lasting_state
from .exports import SUFFIXES, Line, save_proof

if TYPE_CHECKING:
    from .linear.programs import Certificate

ProofVerdict = Literal["proved", "violated", "inconclusive"]

REGRET = Guarantee("claim", 0.0, allows_delay=True, claimed=True)  # what breaks it by the most has the most regret
UNPROVED = "No upper bound is proved: {}."
WITNESS = "the witness of a proof"  # as an adversary's name
UNBROKEN = "no game that was played breaks it"
BY_CHANCE = "prove checks bounds on every game, and not in expectation or with a probability"
NOT_REGRET = "prove checks bounds on the regret, and not on other measures"


@contextlib.contextmanager
def needing_packages() -> Iterator[None]:
    """JAX and Clarabel have no build for some computers."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise CannotPlay(f"this proof needs the package {error.name}, which isn't installed") from None


def checked_rounds(claim: Guarantee, game: Game) -> range:
    return range(1 if claim.every_round or "t" in formula_of(claim).variables else game.rounds, game.rounds + 1)


@attrs.frozen(eq=False, kw_only=True)
class Proof(Displayed):
    """At one horizon, some game has a regret of `worst[0]`, and none in the `scope` has more than `worst[1]`.

    A top that wasn't proved is infinite, and then the `scope` says why.
    With a claim, `excess` is the same kind of interval for the regret less the bound, at the worst round and u.
    The `witness` is the game that reaches the bottom of `excess`, or without a claim that of `worst`.
    For "all" rounds it is a counterexample, if there is one. A proof then has its `lines` and its `certificate`.
    If it is of several guarantees, then each has one of its `parts`, and its verdict is the worst of theirs.
    """

    _view = "proofs:proofs_view"

    game: str
    learner: str
    rounds: int | Literal["all"]
    worst: tuple[float, float]
    scope: str
    witness: Result | None = attrs.field(repr=False)
    certificates: tuple["Certificate", ...] = attrs.field(default=(), repr=False)  # of a semidefinite program
    claim: str | None = None
    bound: float | None = None  # the claim's value after the last round, if it is known before play
    excess: tuple[float, float] | None = None
    verdict: ProofVerdict | None = None
    reason: str | None = None  # why it is inconclusive
    lines: tuple[Line, ...] = attrs.field(default=(), repr=False)
    certificate: dict[str, object] | None = attrs.field(default=None, repr=False)
    parts: tuple["Proof", ...] = attrs.field(default=(), repr=False)

    def judged(self, excess: tuple[float, float], reason: str) -> "Proof":
        """With the verdict that follows from the witness and the excess. The `reason` is kept if there is none."""
        if self.witness and self.witness.verdict == "violated":
            return attrs.evolve(self, excess=excess, verdict="violated", reason=None)
        if excess[1] <= 0:
            return attrs.evolve(self, excess=excess, verdict="proved", reason=None)
        return attrs.evolve(self, excess=excess, verdict="inconclusive", reason=reason)

    def doubted(self, learner: Learner) -> "Proof":
        """With a remark on the witness of a violation, if that may be owed to what earlier games left behind."""
        if self.verdict == "violated" and self.witness and (doubt := lasting_state(learner, self.witness)):
            return attrs.evolve(self, witness=attrs.evolve(self.witness, remark=doubt))
        return self

    def to_json(self) -> dict[str, Any]:
        """The record that `--json` prints."""
        return {
            "game": self.game,
            "learner": self.learner,
            "rounds": self.rounds,
            "worst": [finite(end) for end in self.worst],
            "scope": self.scope,
            "claim": self.claim,
            "bound": finite(self.bound),
            "excess": self.excess and [finite(end) for end in self.excess],
            "verdict": self.verdict,
            "reason": self.reason,
            "proof": [f"{line.words} {line.formula}".strip() for line in self.lines],
        }

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the proof (.tex), its certificate (.json) or the witness (.npz, .csv), for `audit` and `replay`."""
        if Path(path).suffix.lower() in SUFFIXES:
            if self.certificate is None:
                raise InputError(f"{path} was not written, because there is no proof for every horizon")
            proved = (each for each in self.parts or [self] if each.certificate)
            theorems = {f"{x.learner} in {x.game} keeps to {x.claim}. {x.scope}": x.lines for x in proved}
            save_proof(path, theorems, self.certificate)
        elif self.witness is None:
            raise InputError(f"{path} was not written, because there is no game to save. A proof is a .tex or a .json")
        else:
            self.witness.save(path)
