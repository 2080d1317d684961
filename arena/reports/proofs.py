"""Worst cases, and the verdicts on a claim, at one horizon or many."""

from collections.abc import Iterator, Sequence
from typing import Any

from ..proofs import Proof
from .charts import Chart, Line
from .terminal import table, text

STYLES = {"proved": "green", "violated": "bold red", "inconclusive": "yellow"}


def proofs_view(proofs: Sequence[Proof]) -> Iterator[Any]:
    last = proofs[-1]
    yield _answer(proofs)
    header = ["T", "reached", "at most"]
    rows: list[list[Any]] = [[proof.rounds, *proof.worst] for proof in proofs]
    if last.claim is not None:
        header += ["claim" if last.bound is not None else "regret - claim, at most", "verdict"]
        for row, proof in zip(rows, proofs, strict=True):
            row += [proof.excess and proof.excess[1] if last.bound is None else proof.bound]
            row += [text(proof.verdict, STYLES[str(proof.verdict)])]
    yield table(header, rows, "The worst regret")
    if undecided := next((proof for proof in proofs if proof.reason), None):
        yield f"At T = {undecided.rounds} {undecided.reason}."
    yield last.scope
    if len(proofs) > 1:
        yield proofs_chart(proofs)


def proof_view(proof: Proof) -> Iterator[Any]:
    return proofs_view([proof])


def _answer(proofs: Sequence[Proof]) -> str:
    first, last = proofs[0], proofs[-1]
    if last.claim is None:
        bottom, top = (f"{end:.6g}" for end in last.worst)
        return f"The worst regret at T = {last.rounds} is {top if bottom == top else f'between {bottom} and {top}'}."
    if broken := next((proof for proof in proofs if proof.verdict == "violated"), None):
        audit = broken.witness.audits[0]
        assert audit.regret is not None
        figures = f"the regret is {audit.regret[0]:.6g} in round {audit.round}, and the bound is {audit.bound:.6g}"
        return f"The claim {last.claim} is violated at T = {broken.rounds}: in a real game {figures}."
    if undecided := next((proof for proof in proofs if proof.verdict != "proved"), None):
        return f"The claim {last.claim} is neither proved nor violated at T = {undecided.rounds}."
    horizons = f"T = {last.rounds}" if first is last else f"every T from {first.rounds} to {last.rounds}"
    return (
        f"The claim {last.claim} is proved for {horizons}{'' if last.certificates else ', on a finite set of moves'}."
    )


def proofs_chart(proofs: Sequence[Proof]) -> Chart:
    """The worst regret beside the claim or, if the claim depends on the data, the most that it is exceeded by."""
    last, horizons = proofs[-1], [proof.rounds for proof in proofs]
    worst = Line("no game has more regret", horizons, [proof.worst[1] for proof in proofs])
    reached = Line("reached by a real game", horizons, [proof.worst[0] for proof in proofs], dots=True)
    claim = Line(str(last.claim), horizons, [proof.bound for proof in proofs], bound=True)
    if last.bound is None:
        claim = Line("regret - claim, at most", horizons, [each.excess and each.excess[1] for each in proofs], True)
    return Chart(f"The worst regret of {last.learner} in {last.game}", "horizon T", [worst, reached, claim])
