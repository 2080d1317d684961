import math

import numpy as np
import pytest

import arena
from arena import InputError
from arena.auditor.recheck import excess
from arena.auditor.terms import TERMS
from arena.engine import Script

GRADIENTS = [[1.0, -1.0], [0.0, 3.0], [2.0, 1.0]]


def bound(claim, gradients=GRADIENTS):
    script = Script(None, gradients)
    return arena.play("convex(d=2, low=-1, high=3)", "eg", script, rounds=len(gradients), claim=claim).audits[0].bound


@pytest.mark.parametrize(
    "claim, value",
    [
        ("T + 10*d + 100*B", 223),
        ("max(low, high, 0) - min(low, 2**-1)", 4),
        ("log(e) + sqrt(exp(0)) + pi", 2 + math.pi),
        ("best", 3),
        ("squared_norms(inf)", 1 + 9 + 4),
        ("squared_norms(2)", 2 + 9 + 5),
        ("squared_spreads", 4 + 9 + 1),
        ("variance", 2 + 8),
        ("squared_outcomes", 2 + 9 + 5),
        ("path_length(1)", 2 + 5 + 4),
        ("squared_path_length(inf)", 1 + 16 + 4),
    ],
)
def test_each_name_by_hand(claim, value):
    assert bound(claim) == pytest.approx(value)


@pytest.mark.parametrize("name", [name for name, term in TERMS.items() if term.value])
def test_each_term_is_within_its_range_and_agrees_with_its_exact_value(name):
    term = TERMS[name]
    written = name if math.isnan(term.q) else f"{name}({term.q})"
    result = arena.play("convex(d=3, hints=True)", "eg", "random", rounds=12, claim=f"{written} - 1000")
    (audit,), moves = result.audits, result.transcript
    least, most = term.range(moves.game, {})
    assert least - 1e-9 <= audit.bound + 1000 <= most + 1e-9
    assert excess(audit, moves) == (pytest.approx(audit.excess, rel=1e-12), True)


def test_the_outcomes_are_summed_on_an_interval():
    """Expert 2 gains only in round 2, where ‖y‖² is 1 and the even mix loses 1/2."""
    script = Script(None, [[1, 1], [1, 0], [1, 1]])
    audit = arena.play("choice(d=2, regret=interval)", "ftl", script, rounds=3, claim="squared_outcomes/4").audits[0]
    assert (audit.verdict, audit.comparator, audit.bound) == ("violated", "expert 2 in round 2", 0.25)


def test_sums_carry_over_from_block_to_block(monkeypatch):
    monkeypatch.setattr("arena.engine.match.BLOCK_ROUNDS", (16, 64))
    g = np.random.default_rng(0).random((200, 2))
    expected = g.var(axis=0).sum() * len(g) + np.abs(np.diff(g, axis=0, prepend=0)).sum()
    assert bound("variance + path_length(1)", g) == pytest.approx(expected)


@pytest.mark.parametrize(
    "claim, cause",
    [
        ("T^2", "not \\^"),
        ("ln(d)", "write ln as log"),
        ("floor(T)", "no function 'floor'"),
        ("sqrt(N)", "there is no 'N'"),
        ("2 T", "can't be read"),
        ("__import__('os').getcwd()", "is not arithmetic"),
        ("T.real", "is not arithmetic"),
        ("squared_norms(0.5)", "from 1 to inf"),
        ("sqrt(-1)", "is not a number"),
    ],
)
def test_a_wrong_formula_is_refused_with_the_cause(claim, cause):
    with pytest.raises(InputError, match=cause):
        bound(claim)


def test_a_wrong_formula_in_a_guarantee_names_the_guarantee():
    with pytest.raises(InputError, match=r"the guarantee 'mine': .* there is no 'zeta'.* the learner's numbers"):
        bound(arena.Guarantee("mine", "log(d)/zeta"))


@pytest.mark.parametrize("claim", [10**400, -(10**5000), "9" * 1900, "9" * 5000], ids=range(4))
def test_a_number_with_too_many_digits_is_refused(claim):
    with pytest.raises(arena.InputError, match="the limit"):
        arena.play("choice", "eg", "random", rounds=3, claim=claim)
