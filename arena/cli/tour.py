"""A first look. Each part prints the command that it stands for, so that the user can change it and run it again."""

import shlex
from collections.abc import Iterator
from typing import Any

from ..errors import InputError
from ..kernels.choice import compiling
from ..proofs import prove
from ..reports.proofs import proof_answer
from ..reports.searches import counterexample_view, stress_answer
from ..reports.terminal import ViewPart, table, text, verdict_text
from ..search import Stress, stress

LEARNERS = {
    "ewa": "experts(d=10)",
    "eg": "convex(d=10)",
    "pnorm": "convex(d=10, domain=free)",
    "chaining": "regression",
}
ATTACK: dict[str, Any] = {"rounds": 50, "examples": 60}
MISPRINT: dict[str, Any] = {"claim": "sqrt(T*log(d)/2)", "rounds": 20, "examples": 50}
NEXT = """\
  arena new learner mine         writes a working learner with its bound, for you to edit
  arena stress experts mine.py   searches for a game that breaks that bound
  arena tournament tour          plays many games, and writes a report to open in a browser
  arena list                     lists the built-in games, learners and adversaries"""


def _heading(title: str, name: str, game: str, learner: str, **options: object) -> list[ViewPart]:
    flags = (word for option, value in options.items() for word in (f"--{option}", str(value)))
    return [text(title, "bold") + text(f"\n$ {shlex.join(['arena', name, game, learner, *flags])}")]


def _attack(game: str, learner: str, **options: Any) -> Stress:
    with compiling(always=False):  # the tour would be over before compiling paid
        return stress(game, learner, **options)


def tour() -> Iterator[list[ViewPart]]:
    """Yields what to print as soon as it is known."""
    yield _heading("1. A short search attacks the bounds of four learners.", "stress", LEARNERS["ewa"], "ewa", **ATTACK)
    worst = [_attack(game, learner, **ATTACK).worst for learner, game in LEARNERS.items()]
    rows = [[each.learner, each.game, verdict_text(each.verdict), each.regret, each.tightness] for each in worst]
    meaning = "Tightness is the regret divided by the bound, so above 1 the bound is false."
    yield [table(["learner", "game", "verdict", "regret", "tightness"], rows), meaning]

    title = "2. A tutorial printed a bound for exponentiated gradient with half the right constant."
    yield _heading(title, "stress", "convex(d=2)", "eg", **MISPRINT)
    found = _attack("convex(d=2)", "eg", **MISPRINT)
    yield [stress_answer(found), *counterexample_view(found)]

    title = "3. A search that finds nothing proves nothing, so we prove EWA's theorems from its code."
    yield _heading(title, "prove", "experts(d=any)", "ewa", rounds="all")
    try:
        proof = prove("experts(d=any)", "ewa", rounds="all")
    except InputError as error:  # a package that the prover needs has no build for this computer
        yield [str(error)]
    else:
        yield [*map(proof_answer, proof.parts), "Here log_d is ln d. That command also prints each step of the proofs."]
    yield [text("Try these next:", "bold") + text(f"\n{NEXT}")]
