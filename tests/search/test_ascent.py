"""The search on the traced step. tests/benchmarks/worst_games.py measures it in full."""

import subprocess
import sys

import jax
import numpy as np
import pytest
import small_states
import smooth

import arena
from arena.auditor import claim_of, one_round
from arena.comparators import Finite, Polytope
from arena.search import ascent
from arena.search.breach import Breach, projection
from arena.search.dice import Dice
from arena.tracing import float64, trace

BALL = "convex(d=2, domain=ball, outcomes=ball)"
GRADIENTS = "variance + squared_spreads + coordinate_norms + squared_norms(1) + largest_norm(inf) + path_length(2)"


@pytest.fixture
def early(monkeypatch):
    monkeypatch.setattr(ascent, "LEAST_EXAMPLES", 50)
    monkeypatch.setattr(ascent, "FIRST_EXAMPLES", 1)


def breach_of(game, learner, claim):
    """A random game, with the breach of the claim in it as a function of its moves."""
    result = arena.play(game, learner, "random", claim=claim, rounds=12, keep=True)
    moves = result.transcript
    breach = Breach(trace(learner(), moves.game), claim_of(result.audits[0].guarantee, moves.game), moves)
    return result, breach, breach.games(moves.x, moves.outcomes, Dice(0))


@pytest.mark.parametrize(
    ("game", "learner", "claim"),
    [
        (BALL, smooth.Momentum, GRADIENTS),
        ("experts(d=3)", small_states.EG, "50 + best + sqrt(V(u))"),
        ("choice(d=3, regret=swap)", small_states.Anytime, "T"),
        ("choice(d=3)", small_states.Anytime, "loss + 8 >= 0"),
        ("choice(d=3)", small_states.Anytime, "-best <= loss"),
    ],
)
def test_the_breach_is_the_auditors_closeness(game, learner, claim):
    result, breach, moves = breach_of(game, learner, claim)
    with float64():
        assert float(breach(moves)) == pytest.approx(result.audits[0].closeness)


def travel(transcript):
    return np.linalg.norm(np.diff(transcript.predictions, axis=0), axis=1).sum()


def weighted(transcript, u):
    return np.cumsum((transcript.losses - u.losses) * (transcript.predictions @ u.point))


@pytest.mark.parametrize(
    ("claim", "spare"),
    [("travel + regret <= 9 + loss", 1), ("9 + T >= weighted + kl(u)", 0), ("regret <= 9 + travel", 1)],
)
def test_the_breach_of_a_claim_on_measures_has_the_auditors_sides(claim, spare):
    """One round is spare unless a side is known before play."""
    stated = arena.Guarantee("claim", claim, measures=[travel, weighted], against=Finite())
    result, breach, moves = breach_of("choice(d=3)", small_states.Anytime, stated)
    lesser, greater = result.audits[0].regret[0], result.audits[0].bound
    with float64():
        assert float(breach(moves)) == pytest.approx(lesser / (greater + spare))


def test_a_comparator_moves_at_the_cuts():
    result, breach, moves = breach_of(BALL.replace(")", ", regret=dynamic)"), smooth.Momentum, "1 + path(u)")
    halves = moves.y[:5].sum(axis=0), moves.y[5:].sum(axis=0)
    regret = result.transcript.losses.sum() + sum(map(np.linalg.norm, halves))
    path = np.linalg.norm(np.subtract(*(half / np.linalg.norm(half) for half in halves)))
    with float64():
        found = float(breach(moves._replace(cuts=1.0 * (np.arange(12) == 5)[:, None])))
    assert found == pytest.approx(regret / (1 + path + one_round(breach.game)))


def test_it_climbs_in_x_and_y_to_the_proved_worst_case(early):
    """A value function puts it between 4.5547 and 4.6185. Edits alone reach about 3.6."""
    found = arena.stress("experts(d=2)", small_states.EG(eta=0.25), claim=5, rounds=10, examples=400, registered=False)
    assert 0.99 * 4.5547 <= found.worst.regret <= 4.6185
    assert found.games == 400 < found.traced_games == found.to_json()["search"]["traced_games"]


class Searches(smooth.Momentum):
    def update(self, x, y):
        super().update(x, y)
        for _ in range(int(3 * abs(y[0]))):
            self.w = self.w / 2


def test_it_says_which_line_stood_in_the_way(early):
    found = arena.stress(BALL, Searches, claim="3*T", rounds=10, examples=100, registered=False)
    assert (found.verdict, found.games, found.traced_games) == ("holds", 100, 0)
    assert "for _ in range(int(3 * abs(y[0]))):" in found.notes[0]


def test_a_short_search_imports_no_jax():
    code = (
        "import sys, arena; arena.stress('choice(d=2)', 'eg', rounds=5, examples=500); sys.exit('jax' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_a_gradient_passes_through_the_projection_on_a_polytope():
    """Beyond the edge from (1, 0) to (0, 1), the first coordinate of the projection is (1 + z₁ - z₂)/2."""
    project = projection(Polytope([[0, 0], [1, 0], [0, 1]]))
    with float64():
        first, slope = jax.value_and_grad(lambda z: project(z[None])[0, 0])(np.array([1.1, 0.9]))
        assert float(first) == pytest.approx(0.6, abs=1e-12)
        assert slope.tolist() == pytest.approx([0.5, -0.5])
