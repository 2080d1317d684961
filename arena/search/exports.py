"""A counterexample for people to keep: a regression test in plain NumPy, and a table for a paper."""

import itertools
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..auditor import Audit
from ..auditor.auditor import CLAIM
from ..auditor.claims import formula_of
from ..auditor.formula import GAME_NAMES
from ..data import replacing
from ..errors import InputError, printable
from ..losses import Absolute, Linear, Log, Logistic, LogWealth, Pinball, Square
from ..regrets import External
from ..rules import Guarantee, Lemma
from ..runs import Result
from .moves import labels, run_starts
from .wording import in_words, segments, vector

MOST_ROWS = 24
LOSSES = {
    Square: "((p - y) ** 2).sum()",
    Absolute: "abs(p - y).sum()",
    Linear: "(p * y).sum()",
    Pinball: "((p - y) * ((p > y) - {loss.quantile!r})).sum()",
    Log: "-np.log(p**y * (1 - p) ** (1 - y)).sum()",
    Logistic: "np.logaddexp(0, -y * p).sum()",
    LogWealth: "-np.log((p * y).sum(axis=1)).sum()",
}
TEST = '''"""A counterexample found by `arena stress`. The test fails for as long as the learner does."""

import numpy as np
from numpy import inf, nan  # noqa: F401

import arena
from arena.testing import Moves

GAME, LEARNER, SEED = {result.game!r}, {result.learner!r}, {result.seed}


def rows(*patterns):
    """A pattern is how often it repeats, then its runs. A run is its length, then its move."""
    return np.array([run[1:] for times, *runs in patterns for run in runs * times for _ in range(run[0])], float)


{words}
X = {x}
Y = {y}
DELAYS = {delays}


def test_the_counterexample():
    game = arena.game(GAME, rounds=len(Y))
    result = arena.play(game, LEARNER, Moves(X, Y, DELAYS[:, 0]).adversary, seed=SEED, claim={claim}, keep=True)
    assert result.error is None, result.error
{check}'''
REGRET = """    # {statement}, after round {round}, against {comparator}
    bound = {bound!r}
    comparator = {member}
    played, y = result.transcript.predictions[: len(comparator)].reshape(comparator.shape), Y[: len(comparator)]

    def loss(p):
        return {loss}

    assert loss(played) - loss(comparator) <= bound{unless}
"""
UNLESS = ' or result.verdict != "violated"  # a mended learner may have another bound'


def broken(result: Result) -> Audit | None:
    return next((audit for audit in result.audits if audit.verdict == "violated"), None)


def save(result: Result, path: str | os.PathLike[str]) -> None:
    writer = {".py": as_test, ".tex": as_latex}.get(Path(path).suffix.lower())
    if writer is None or result.transcript is None:
        return result.save(path)
    with replacing(path) as draft:
        draft.write_text(writer(result), encoding="utf-8")
    return None


def as_test(result: Result) -> str:
    moves, audit = result.transcript, broken(result) or next((a for a in result.audits if a.guarantee), None)
    assert moves is not None
    game, claim, check = moves.game, "1e300", ""
    stated = audit and not audit.sample and audit.guarantee
    if stated and (isinstance(stated, Lemma) or game.regret != External()):
        # A swap, or a comparator on an interval, is made from the learner's own play, so it can't be written down.
        claim = repr(stated.statement or stated.bound) if stated.claimed else "None"
        claim = f"None, lemma={claim}" if isinstance(stated, Lemma) else claim
        check = '    assert result.verdict != "violated", result.audits\n'
    elif audit and audit.guarantee and audit.witness and audit.round and not audit.sample:
        shape = "(p[:, 0], y[:, 0])" if game.forecasting else "(p, y)"
        loss = LOSSES.get(type(game.loss), f"game.losses{shape}.sum()").format(loss=game.loss)
        if audit.guarantee.linearised:
            loss = "(result.transcript.slopes[: len(y)].reshape(p.shape) * p).sum()  # along the tangents"
        statement, member = audit.guarantee.statement or audit.name, audit.witness(moves[: audit.round])
        names = {"statement": printable(statement), "comparator": printable(member.name), "round": audit.round}
        if moves_with_learner := _moves_with_learner(audit.guarantee):
            claim = repr(audit.guarantee.bound) if audit.guarantee.claimed else "None"
        names |= {"member": _literal(member.predictions, 4), "unless": UNLESS * moves_with_learner}
        check = REGRET.format(bound=audit.bound, loss=loss, **names)
    elif audit and (audit.sample or audit.false_alarm):
        raise InputError("one game can't test a bound that holds by chance: save the game as .npz instead")
    elif audit:
        raise InputError(f"no one comparator shows that {audit.name} is broken: save the game as .npz instead")
    words = "\n".join(f"# {line}" for line in in_words(moves))
    arrays = {name: _literal(getattr(moves, name), 0) for name in ("x", "y", "delays")}
    return TEST.format(result=result, words=words, claim=claim, check=check, **arrays)


def _moves_with_learner(guarantee: Guarantee) -> bool:
    """Whether the bound may depend on the learner's numbers or play, and the test can state it again."""
    if not guarantee.claimed:
        return True
    if guarantee.name != CLAIM or (formula := formula_of(guarantee)) is None:
        return False
    named = guarantee.parameters.keys() & re.findall(r"\w+", str(guarantee.bound))
    return bool((named | formula.variables) - {"t", *GAME_NAMES})


def _literal(values: Any, indent: int) -> str:
    rows, patterns = np.array(values, float).reshape(len(values), -1), []
    for start, stop, period in segments(rows) if rows.size else [(0, len(rows), 1)]:
        cycle = rows[start : start + period if period else stop]
        edges = [*run_starts(labels(cycle)).tolist(), len(cycle)]
        runs = [(b - a, *cycle[a].tolist()) for a, b in itertools.pairwise(edges)]
        patterns.append(f"{' ' * indent}    {((stop - start) // len(cycle), *runs)},\n")
    return f"rows(\n{''.join(patterns)}{' ' * indent})"


def rounds_table(result: Result) -> tuple[list[str], list[list[str]]]:
    """The header and the rows, up to the round of the violation or the failure. Of many, the middle is left out."""
    moves, audit = result.transcript, broken(result)
    assert moves is not None
    game, rounds = moves.game, (audit and audit.round) or len(moves)
    moves = moves[: int(np.isnan(np.append(moves.losses, np.nan)).argmax()) + 1 if result.error else rounds]
    columns: dict[str, Any] = {"x": moves.x} if game.x_size else {}
    columns |= {"prediction": moves.predictions, "y": moves.y}
    columns |= {"delay": moves.delays * 1.0} if game.delay else {}
    columns |= {"drawn": moves.arms + 1.0} if game.feedback == "bandit" and game.draws else {}
    columns |= {"loss": moves.losses}
    if audit and audit.witness:
        member = audit.witness(moves)
        own = moves.losses if audit.false_alarm is None else moves.y[np.arange(len(moves)), moves.arms]
        columns |= {"comparator": member.predictions} if game.forecasting else {}
        columns |= {"comparator's loss": member.losses, "regret": (own - member.losses).cumsum()}
    rounds, half = len(moves), MOST_ROWS // 2
    shown = range(rounds) if rounds <= MOST_ROWS else [*range(half), *range(rounds - half, rounds)]
    rows = [
        [f"{t + 1:,}", *(vector(np.atleast_1d(column[t]), name in ("x", "y")) for name, column in columns.items())]
        for t in shown
    ]
    if rounds > MOST_ROWS:
        rows.insert(half, ["...", *[""] * len(columns)])
    return ["round", *columns], rows


def as_latex(result: Result) -> str:
    """It needs no package."""
    assert result.transcript is not None
    (header, rows), audit = rounds_table(result), broken(result)
    caption = [f"{result.learner} in {result.game}, with T = {result.rounds:,}.", *in_words(result.transcript)]
    if audit and audit.guarantee and audit.regret:
        statement = audit.guarantee.statement or audit.name
        caption += [f"The regret is {audit.regret[0]:.6g}, and the bound {statement} is {audit.bound:.6g}."]

    def line(cells: Sequence[str]) -> str:
        return " & ".join(map(_escaped, cells)) + r" \\"

    table = [r"\hline", line(header), r"\hline", *map(line, rows), r"\hline"]
    table = [rf"\begin{{tabular}}{{{'r' * len(header)}}}", *table, r"\end{tabular}"]
    return "\n".join(
        [r"\begin{table}", r"\centering", rf"\caption{{{_escaped(' '.join(caption))}}}", *table, "\\end{table}\n"]
    )


_LATEX = {each: f"\\{each}" for each in "&%$#_{}"} | {each: f"${each}$" for each in "<>|"}
_LATEX |= {"\\": r"\textbackslash{}", "^": r"\^{}", "~": r"\~{}", "×": r"$\times$", "√": r"$\surd$", "η": r"$\eta$"}


def _escaped(text: str) -> str:
    """Other characters outside ASCII would stop pdfLaTeX, so they are spelled out."""
    spelled = (each if each in _LATEX else each.encode("ascii", "namereplace").decode() for each in printable(text))
    return "".join(_LATEX.get(each, each) for each in "".join(spelled))
