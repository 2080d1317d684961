"""A scenario's claim may be for a family of adversaries."""

import attrs
import numpy as np
import pytest

import arena
from arena.spaces import Box

FAMILY = """
import attrs, arena

@attrs.define
class Flat(arena.Adversary):
    level: float = attrs.field(default=0.25, metadata={"range": (0, 0.5)})

    def outcome(self, view):
        return [self.level, 0]
"""


def test_the_claim_applies_only_against_the_family(tmp_path):
    """Even weights lose half the level in the one round."""
    (tmp_path / "flat.py").write_text(FAMILY)
    (scenario := tmp_path / "s.toml").write_text(
        'game = "choice(d=2)"\nrounds = 1\nlearners = "eg"\nclaim = "level**2 + 0.0625"\nwithin = "flat.py"\n'
        'adversaries = ["flat.py", "flat.py(level=0.6)", "random"]'
    )
    games = list(arena.tournament(scenario, out=tmp_path / "out", workers=1))
    assert [game["verdict"] for game in games] == ["holds", "not_applicable", "not_applicable"]
    assert games[0]["tightness"] == pytest.approx(1)


def test_the_family_plays_if_no_adversary_is_named(tmp_path):
    scenario = {"game": "choice(d=2)", "rounds": 1, "seeds": 3, "learners": "eg", "within": "bernoulli"}
    games = arena.tournament(scenario | {"claim": "pseudo_regret <= 0.49*gap"}, out=tmp_path, workers=1)
    assert [game["verdict"] for game in games] == ["violated"] * 3
    with pytest.raises(arena.InputError, match="give the claim too"):
        arena.tournament(scenario, out=tmp_path)


def test_a_mean_over_instances_does_not_show_a_claim_for_each(tmp_path):
    """Even weights lose 2 more than the good arm in every instance, but nothing more than a fixed arm on average."""

    @attrs.define
    class OneGood(arena.Adversary):
        score: np.ndarray = attrs.field(default=None, metadata={"space": lambda game: Box(game.d, 0, 1)})

        def outcome(self, view):
            return 1.0 * (self.score > self.score.min())

    scenario = {"game": "choice(d=2)", "rounds": 4, "seeds": 200, "learners": "eg(eta=1e-9)", "within": OneGood}
    games = arena.tournament(scenario | {"claim": "1.5", "in_expectation": True}, workers=1)
    assert games.verdicts == {"inconclusive": 200}
    assert "another instance" in next(iter(games))["audits"][0]["reason"]
