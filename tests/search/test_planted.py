"""The search catches each planted bug. tests/benchmarks/stress_targets.py does so at full size."""

from pathlib import Path

import pytest

import arena
from arena.specs import build, expand

HERE = Path(__file__).parent
GAME_OF = {"EWA": "experts(d=3)", "EG": "convex(d=3)", "PNorm": "convex(d=3, domain=free)"}
ROUNDS = {"UnderflowingEWA": 4000, "FlooredEWA": 300}  # these show only in longer games


@pytest.fixture(autouse=True)
def without_shrinking(monkeypatch):
    monkeypatch.setattr("arena.search.shrinking.MOST_GAMES", 0)


def search(spec, base, rounds):
    return arena.stress(GAME_OF[base], spec, rounds=rounds, examples=150)


@pytest.mark.parametrize("spec", expand("planted.py", "learner", HERE))
def test_a_bug_is_caught(spec, monkeypatch):
    monkeypatch.chdir(HERE)
    bug = type(build("learner", spec))
    assert search(spec, bug.__base__.__name__, ROUNDS.get(bug.__name__, 120)).verdict == "violated"


@pytest.mark.parametrize("name", GAME_OF)
def test_the_learner_without_it_is_not(name):
    assert search(f"{HERE / 'plain.py'}:{name}", name, 120).verdict == "holds"
