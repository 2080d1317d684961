import json
from pathlib import Path

import numpy as np
import pytest

import arena
from arena import Guarantee, InputError
from arena.comparators import Entropy, Simplex

FIRST_FORMAT = Path(__file__).with_name("transcript-v1.npz")
SECOND_FORMAT = Path(__file__).with_name("transcript-v2.npz")
PLUGIN = """
from pathlib import Path
from arena import Guarantee, Learner

Path(__file__).with_name("ran").touch()

class Zero(Learner):
    def predict(self, x):
        return 0.0

    def guarantees(self, game):
        yield Guarantee("formula", "4*B**2*t")
        yield Guarantee("function", lambda moves, member: -1e9)
"""


def resave(source, target, **changes):
    with np.load(source) as arrays:
        np.savez(target, **(dict(arrays) | changes))
    return target


@pytest.mark.parametrize(
    "game, learner",
    [("experts(sleeping=True)", "ewa"), ("regression", "chaining"), ("choice", "eg"), ("convex(delay=2)", "eg")],
)
def test_a_saved_game_audits_and_replays_as_it_played(game, learner, tmp_path):
    played = arena.play(game, learner, "random", rounds=30, seed=3)
    played.save(tmp_path / "game.npz")
    assert arena.audit(tmp_path / "game.npz").to_json() == played.to_json()
    replayed = arena.replay(game, tmp_path / "game.npz").results[0]
    np.testing.assert_equal(replayed.transcript.columns(), played.transcript.columns())
    with np.load(tmp_path / "game.npz", allow_pickle=False) as arrays:
        assert (arrays["version"], arrays["y"].tolist()) == (2, played.transcript.y.tolist())


def test_format_1_opens_whole():
    # eg(eta=1) in choice(d=2), on the losses (0, 1), (0, 1) and (1, 0), with seed 5.
    result = arena.audit(FIRST_FORMAT)
    second = [0.5, 1 / (1 + np.e), 1 / (1 + np.e**2)]
    assert (result.game, result.learner, result.rounds, result.seed) == ("choice(d=2)", "eg(eta=1)", 3, 5)
    assert result.transcript.weights[:, 1] == pytest.approx(second)
    assert result.regret == pytest.approx(second[0] + second[1] - second[2])
    assert (result.verdict, result.audits[0].bound) == ("holds", pytest.approx(np.log(2) + 3 / 8))
    with np.load(FIRST_FORMAT) as arrays:
        for name, column in result.transcript.columns().items():
            np.testing.assert_allclose(column, arrays[name])


def test_the_audit_does_not_believe_the_saved_losses(tmp_path):
    forged = resave(FIRST_FORMAT, tmp_path / "forged.npz", losses=np.zeros(3))
    assert arena.audit(forged, claim="0.6").verdict == "violated"


@pytest.mark.parametrize(
    "changes, cause",
    [
        ({"version": 3}, "upgrade"),
        ({"y": np.full((3, 2), 7.0)}, "breaks the rules"),
        ({"predictions": np.zeros((2, 2))}, "predictions has the shape"),
        ({"arms": np.full(3, 2)}, "doesn't exist"),
        ({"header": "{"}, "damaged"),
        ({"y": np.array([{}] * 3)}, "damaged"),
    ],
)
def test_a_wrong_file_is_refused_with_the_cause(changes, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        arena.audit(resave(FIRST_FORMAT, tmp_path / "wrong.npz", **changes))


def test_a_file_never_runs_a_plugin(tmp_path):
    plugin, marker = tmp_path / "zero.py", tmp_path / "ran"
    plugin.write_text(PLUGIN)
    arena.play("experts", str(plugin), "random", rounds=5).save(tmp_path / "game.npz")
    marker.unlink()
    plugin.write_text(PLUGIN + "\n")  # so that it would be run again
    assert [audit.verdict for audit in arena.audit(tmp_path / "game.npz").audits] == ["holds", "not_applicable"]
    assert arena.audit(tmp_path / "game.npz").verdict == "inconclusive"
    header = json.loads(str(np.load(tmp_path / "game.npz")["header"])) | {"game": f"experts(loss={plugin}:Zero)"}
    with pytest.raises(InputError, match="can't be built from a file"):
        arena.audit(resave(tmp_path / "game.npz", tmp_path / "forged.npz", header=json.dumps(header)))
    assert not marker.exists()
    assert arena.audit(tmp_path / "game.npz", learner=str(plugin)).verdict == "violated"


class Leaning(arena.Learner):
    """Plays its prior, and is no built-in, so a file can't start it again."""

    eta = 0.5

    def start(self, game, rng):
        self.prior, self.horizon = np.array([0.75, 0.25]), game.rounds

    def predict(self, x):
        return self.prior


def test_format_2_opens_whole():
    # Leaning in choice(d=2), on the losses (1, 0) three times, under the claim kl(u)/eta with probability 0.9.
    (saved,) = arena.audit(SECOND_FORMAT).audits
    assert (saved.verdict, saved.guarantee.bound, saved.guarantee.with_probability) == (
        "inconclusive",
        "kl(u)/eta",
        0.9,
    )
    (found,) = arena.audit(SECOND_FORMAT, claim="kl(u)/eta + horizon").audits
    assert found.excess == pytest.approx(2.25 + 2 * np.log(0.75 * np.exp(-1.5) + 0.25) - 3)


@pytest.mark.parametrize(
    "learner, claim",
    [
        ("ewa", Guarantee("my conjecture", 0.1)),
        ("ewa", Guarantee("convex loss", "c*t", parameters={"c": 1e-3})),  # named like a guarantee of ewa's
        ("eg", Guarantee("for mixes", 0.0, against=Simplex(), penalty=Entropy(1.0), linearised=True)),
        (Leaning, "eta*sqrt(kl(u))"),
    ],
)
def test_the_claim_that_was_saved_is_the_one_audited(learner, claim, tmp_path):
    played = arena.play("choice(d=2)", learner, "contrarian", rounds=50, claim=claim)
    played.save(tmp_path / "game.npz")
    assert played.verdict == "violated"
    assert arena.audit(tmp_path / "game.npz").to_json() == played.to_json()


def test_a_claim_with_its_own_name_in_format_1_is_the_one_audited(tmp_path):
    header = json.loads(str(np.load(FIRST_FORMAT)["header"]))
    header["guarantees"] = [header["guarantees"][0] | {"name": "my conjecture", "bound": "0.1"}]
    assert arena.audit(resave(FIRST_FORMAT, tmp_path / "old.npz", header=json.dumps(header))).verdict == "violated"


def test_a_saved_claim_that_is_code_is_not_replaced_by_the_learners_guarantees(tmp_path):
    claim = Guarantee("mine", lambda moves, member: 0.1)
    arena.play("choice(d=2)", "ewa", "contrarian", rounds=50, claim=claim).save(tmp_path / "game.npz")
    result = arena.audit(tmp_path / "game.npz")
    assert (result.verdict, "--claim" in result.audits[0].reason) == ("inconclusive", True)


def test_a_file_is_what_its_suffix_says(tmp_path):
    played = arena.play("experts(d=2)", "ewa", "random", rounds=3)
    for name in ("game.xls", "game.JSON", "game.tsv"):
        with pytest.raises(InputError, match="use .npz"):
            played.save(tmp_path / name)
    assert not list(tmp_path.iterdir())
    played.save(tmp_path / "game.xlsx")
    rows = list(pytest.importorskip("openpyxl").load_workbook(tmp_path / "game.xlsx").active.values)
    assert (rows[0], [row[2] for row in rows[1:]]) == (("x1", "x2", "y"), pytest.approx(played.transcript.y))


@pytest.mark.parametrize(("named", "verdict"), [("ewa", "not_applicable"), ("ewa(eta=1, prior=[1, 1])", "holds")])
def test_a_theorem_is_only_about_the_moves_that_its_learner_makes(tmp_path, named, verdict):
    arena.play("choice(d=2)", "ewa(eta=1)", "contrarian", rounds=20).save(tmp_path / "game.npz")
    assert arena.audit(tmp_path / "game.npz", learner=named).verdict == verdict
