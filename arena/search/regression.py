"""A counterexample as a test for the user's own suite."""

import contextlib
import itertools
import os
from collections.abc import Iterator
from pathlib import Path

import attrs
import numpy as np
from numpy.typing import ArrayLike

from ..auditor import CLAIM, Audit
from ..auditor.guarantees import formula_of
from ..auditor.terms import game_values
from ..engine import Stream, enter, stream
from ..errors import printable
from ..losses import Absolute, Linear, Log, Logistic, LogWealth, Pinball, Square
from ..rules import Game, Guarantee, Lemma
from ..rules.guarantee import IN_FAMILY
from ..rules.measure import offered_by
from ..runs import Result
from .dry_run import fault_of
from .literals import Literals, Unwritable
from .moves import labels, run_starts
from .wording import in_words, segments

LOSSES = {
    Square: "((p - y) ** 2).sum()",
    Absolute: "abs(p - y).sum()",
    Linear: "(p * y).sum()",
    Pinball: "((p - y) * ((p > y) - {loss.quantile!r})).sum()",
    Log: "-np.log(p**y * (1 - p) ** (1 - y)).sum()",
    Logistic: "np.logaddexp(0, -y * p).sum()",
    LogWealth: "-np.log((p * y).sum(axis=1)).sum()",
}
FOUND = "A counterexample found by `arena stress`. The test fails for as long as this finding stands."
NOT_FOUND = "The hardest game that `arena stress` found. It broke no bound, and the test fails if it ever does."
TEST = '''"""{title}"""

import contextlib
from pathlib import Path

import numpy as np
from numpy import inf, nan  # noqa: F401

import arena
from arena.testing import Moves
{imports}
FOLDER = Path(__file__).resolve().parent / {folder!r}  # any files are named from here
with contextlib.chdir(FOLDER):
    GAME, LEARNER, SEED = {game}, {learner}, {result.seed}
    CLAIM = {claim}


def rows(*patterns):
    """A pattern is how often it repeats, then its runs. A run is its length, then its move."""
    return np.array([run[1:] for times, *runs in patterns for run in runs * times for _ in range(run[0])], float)


{words}
X = {x}
Y = {y}
DELAYS = {delays}


def test_the_counterexample():
    with contextlib.chdir(FOLDER):
        game = arena.game(GAME, rounds={result.rounds})
        result = arena.play(game, LEARNER, {adversary}, seed=SEED, {keyword}=CLAIM, keep=True)
    assert result.error is None, result.error
{check}'''
REGRET = """    # {statement}, after round {round}, against {comparator}
    bound = {bound!r}
    comparator = {member}
    played, y = result.transcript.predictions[: len(comparator)].reshape(comparator.shape), Y[: len(comparator)]

    def loss(p):
        return {loss}

    regret = loss(played) - loss(comparator)
    {check}
"""
FIXED = "assert regret <= bound"
MOVING = """# An edit to the learner may change the bound, so the audit decides.
    assert result.verdict != "violated", f"the regret is {regret}, and the bound was {bound}\""""
AUDITED = '    assert result.verdict != "violated", result.audits\n'
NO_CLAIM = "1e300"


def write_test(result: Result, broken: Audit | None, file: Path) -> str | None:
    """Writes a test that has been seen to repeat the finding, or else says why there is none."""
    audit = broken or next((each for each in result.audits if each.guarantee), None)
    if audit and (audit.sample or audit.false_alarm):
        return "one game can't test a bound that holds by chance"
    fault = None
    try:
        for text in _drafts(result, audit, file.parent):
            file.write_text(text, encoding="utf-8")
            if (fault := fault_of(file, result)) is None:
                break
    except Unwritable as error:
        return fault or str(error)
    return fault


def _drafts(result: Result, audit: Audit | None, folder: Path) -> Iterator[str]:
    """The best test first, which works out the regret without the auditor."""
    moves, source = result.transcript, Literals()
    assert moves is not None
    game = moves.game
    parts = {name: _literal(getattr(moves, name), 0) for name in ("x", "y", "delays")}
    parts["title"] = FOUND if result.error or result.verdict == "violated" else NOT_FOUND
    here = Path.cwd()  # on Windows, no path leads from one drive to another
    parts["folder"] = Path(os.path.relpath(here, folder) if here.anchor == folder.anchor else here).as_posix()
    parts["words"] = "\n".join(f"# {line}" for line in in_words(moves))
    parts["adversary"] = "Moves(X, Y, DELAYS[:, 0]).adversary"
    if audit and audit.guarantee and _is_about_the_adversary(audit.guarantee, moves.adversary):
        parts["adversary"] = source.plugin("adversary", result.adversary, moves.adversary)
    parts["game"] = source.plugin("game", result.game, game)
    parts["learner"] = source.plugin("learner", result.learner, result._player)

    def text(check: str, keyword: str = "claim", claim: str = NO_CLAIM) -> str:
        imports = "".join(f"import {module}\n" for module in sorted(source.imports - {"arena"}))
        return TEST.format(result=result, imports=imports, keyword=keyword, claim=claim, check=check, **parts)

    if audit is None or (guarantee := audit.guarantee) is None:
        yield text("")
        return
    # A swap, or a comparator on an interval, is made from the learner's own play, so it can't be written down.
    if audit.witness and audit.round and game.regret.is_external and not audit.sides:
        check = text(_in_numpy(result, audit, FIXED))
        if _moves_with_learner(guarantee, game):
            with contextlib.suppress(Unwritable):  # then the bound stays at the figure that was found
                check = text(_in_numpy(result, audit, MOVING), *_stated(guarantee, result, source))
        yield check
    yield text(AUDITED, *_stated(guarantee, result, source))


def _is_about_the_adversary(guarantee: Guarantee, adversary: object) -> bool:
    """Then its moves alone would not do."""
    is_within = any(text.startswith(IN_FAMILY) for text in guarantee.hypotheses)
    return is_within or bool(guarantee.measures.keys() & offered_by(adversary).keys())


def _in_numpy(result: Result, audit: Audit, check: str) -> str:
    moves, guarantee = result.transcript, audit.guarantee
    assert moves is not None and guarantee is not None and audit.witness is not None
    game, member = moves.game, audit.witness(moves[: audit.round])
    shape = "(p[:, 0], y[:, 0])" if moves.y.ndim == 1 else "(p, y)"
    loss = LOSSES.get(type(game.loss), f"game.losses{shape}.sum()").format(loss=game.loss)
    if guarantee.linearised:
        loss = "(result.transcript.slopes[: len(y)].reshape(p.shape) * p).sum()  # along the tangents"
    names = {"statement": printable(guarantee.statement or audit.name), "comparator": printable(member.name)}
    figures = {"round": audit.round, "bound": audit.bound, "member": _literal(member.predictions, 4)}
    return REGRET.format(loss=loss, check=check, **names, **figures)


def _moves_with_learner(guarantee: Guarantee, game: Game) -> bool:
    """Whether the bound, its hypotheses or the comparator's predictions may depend on the learner."""
    formula = formula_of(guarantee)
    if not guarantee.claimed or guarantee.hypotheses or game.sleeping:
        return True
    names_a_number = any(
        name in str(guarantee.bound) for name in guarantee.parameters.keys() - game_values(game).keys()
    )
    return names_a_number or not formula.known_before_play


def _stated(guarantee: Guarantee, result: Result, source: Literals) -> tuple[str, str]:
    """The keyword of `play` and its value, without the numbers that came from the learner."""
    if not guarantee.claimed:
        return "claim", "None"
    assert result.transcript is not None and result._player is not None
    game = result.transcript.game
    started = enter(result._player, "the learner", game, stream(result.seed, Stream.LEARNER))
    learners = attrs.evolve(guarantee, parameters={}).of(started.player, game).parameters
    own = {
        name: each for name, each in guarantee.parameters.items() if not np.array_equal(each, learners.get(name, ()))
    }
    keyword = "lemma" if isinstance(guarantee, Lemma) else "claim"
    if guarantee.name in (CLAIM, "lemma") and not own:
        plain = type(guarantee)(guarantee.name, guarantee.bound, statement=guarantee.statement, allows_delay=True)
        if repr(plain) == repr(attrs.evolve(guarantee, parameters={})):
            return keyword, source.named(guarantee.bound)
    return keyword, source.of(attrs.evolve(guarantee, parameters=own))


def _literal(values: ArrayLike, indent: int) -> str:
    array, patterns = np.array(values, float), []
    rows = array.reshape(len(array), -1)
    for start, stop, period in segments(rows) if rows.size else [(0, len(rows), 1)]:
        cycle = rows[start : start + period if period else stop]
        edges = [*run_starts(labels(cycle)).tolist(), len(cycle)]
        runs = [(b - a, *cycle[a].tolist()) for a, b in itertools.pairwise(edges)]
        patterns.append(f"{' ' * indent}    {((stop - start) // len(cycle), *runs)},\n")
    return f"rows(\n{''.join(patterns)}{' ' * indent})"
