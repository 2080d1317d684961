"""Worst cases, and the verdicts on a claim, at one horizon or many."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from rich.text import Text

from ..auditor.verdicts import finite
from ..proofs import Proof
from ..rules import Lemma
from .charts import Chart, Line
from .names import short_name
from .terminal import Cell, ViewPart, table, text, verdict_text


def proofs_view(*proofs: Proof) -> Iterator[ViewPart]:
    last = proofs[-1]
    if last.rounds == "all":
        yield from map(proof_answer, last.parts or proofs)
        yield from (_argument(each) for each in last.parts or proofs if each.lines)
        return
    yield proof_answer(*proofs)
    columns: dict[str, Sequence[Cell]] = {"T": [proof.rounds for proof in proofs]}
    columns["reached"] = [proof.worst[0] for proof in proofs]
    columns["at most"] = [finite(proof.worst[1]) for proof in proofs]
    if last.claim is not None:
        columns["claim"] = [proof.bound for proof in proofs]
        if last.bound is None:
            columns |= _excesses(proofs)
        columns["verdict"] = [verdict_text(proof.verdict) for proof in proofs]
    columns = {name: cells for name, cells in columns.items() if any(cell is not None for cell in cells)}
    yield table(list(columns), zip(*columns.values(), strict=True), "The worst regret")
    if undecided := next((proof for proof in proofs if proof.reason), None):
        yield f"At T = {undecided.rounds} {undecided.reason}."
    if len(proofs) > 1:
        yield proofs_chart(proofs)


def proof_answer(*proofs: Proof) -> Text:
    """The verdict, and under it what it is about."""
    last = proofs[-1]
    lines = [f"The learner is {short_name(last.learner)}, in {short_name(last.game)}."]
    if broken := next((proof for proof in proofs if proof.verdict == "violated"), None):
        lines.append(_violation(broken))
    if last.rounds != "all" or last.verdict == "proved":
        lines.append(last.scope)
    elif last.reason:
        lines.append(f"There is no proof, because {last.reason}.")
    return _verdict(proofs) + text("\n".join(["", *lines]))


def _argument(proof: Proof) -> Text:
    lines = (f"\n{'  ' * line.depth}{line.words} {line.formula}".rstrip() for line in proof.lines)
    return text(f"The argument for {proof.claim}", "bold") + text("".join(lines))


def _violation(proof: Proof) -> str:
    assert proof.witness is not None
    audit = next(audit for audit in proof.witness.audits if audit.verdict == "violated")
    left = "left side" if isinstance(audit.guarantee, Lemma) else "regret"
    sides = f"the {left} is {audit.left:.6g} in round {audit.round}, and the bound is {audit.right:.6g}"
    return f"In a real game {sides}. {proof.witness.remark or ''}".rstrip()


def _verdict(proofs: Sequence[Proof]) -> Text:
    first, last = proofs[0], proofs[-1]
    if last.claim is None:
        bottom, top = (f"{end:.6g}" for end in last.worst)
        worst = top if bottom == top else f"between {bottom} and {top}"
        if last.worst[1] == math.inf:
            worst = f"at least {bottom}"
        return text(f"The worst regret at T = {last.rounds} is {worst}.", "bold")
    if witness := next((proof.witness for proof in proofs if proof.verdict == "violated"), None):
        return text(f"The claim {last.claim} is violated at T = {witness.rounds}.", "bold red")
    if undecided := next((proof for proof in proofs if proof.verdict != "proved"), None):
        where = "" if last.rounds == "all" else f" at T = {undecided.rounds}"
        return text(f"The claim {last.claim} is neither proved nor violated{where}.", "bold yellow")
    horizons = f"T = {last.rounds}" if first is last else f"every T from {first.rounds} to {last.rounds}"
    if last.rounds == "all":
        horizons = "every horizon"
    return text(f"The claim {last.claim} is proved for {horizons}.", "bold green")


def _excesses(proofs: Sequence[Proof]) -> dict[str, list[float | None]]:
    """The proved tops of the excess or, if there are none, what real games reached."""
    ends = [proof.excess or (math.nan, math.nan) for proof in proofs]
    tops = [finite(top) for _, top in ends]
    if any(top is not None for top in tops):
        return {"excess, at most": tops}
    return {"excess, reached": [finite(bottom) for bottom, _ in ends]}


def proofs_chart(proofs: Sequence[Proof]) -> Chart:
    """The worst regret beside the claim or, if the claim depends on the data, the most that it is exceeded by."""
    last, horizons = proofs[-1], [int(proof.rounds) for proof in proofs]
    lines = [
        Line("no game has more regret", horizons, [finite(proof.worst[1]) for proof in proofs]),
        Line("reached by a real game", horizons, [proof.worst[0] for proof in proofs], dots=True),
    ]
    if last.claim is not None:
        claims = _excesses(proofs) if last.bound is None else {last.claim: [proof.bound for proof in proofs]}
        lines += [Line(label, horizons, values, bound=True) for label, values in claims.items()]
    drawn = [line for line in lines if np.isfinite(line.y).any()]
    return Chart(f"The worst regret of {short_name(last.learner)} in {short_name(last.game)}", "horizon T", drawn)
