import numpy as np
import pytest

import arena
from arena import InputError
from arena.tournaments.plan import pairs_of
from arena.tournaments.scenario import MAX_GAMES, read_scenario

BASE = {"game": "experts(d=3)", "learners": ["ewa"], "adversaries": ["random"]}
TEXT = """# Café
game = "experts(d=sweep(2, 3))"
rounds = [1e3, 10]
seeds = [7, 2, 7]
learners = ["ewa(eta=sweep(0.1, 1))", {spec = "eg", name = "mine", claim = "sqrt(T)"}]
adversaries = "random"
claim = 5
"""


def labels(entries):
    return [entry.label for entry in entries]


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("cp1252", "\r")]
)
def test_a_file_is_read_however_it_was_saved(tmp_path, encoding, newline):
    (tmp_path / "s.toml").write_text(TEXT, encoding=encoding, newline=newline)
    scenario = read_scenario(tmp_path / "s.toml")
    assert (scenario.name, scenario.rounds, scenario.seeds) == ("s", [10, 1000], [2, 7])
    assert labels(scenario.games) == ["experts(d=2)", "experts(d=3)"]
    assert labels(scenario.learners) == ["ewa(eta=0.1)", "ewa(eta=1)", "mine"]
    assert [learner.claim.label for learner in scenario.learners] == ["5", "5", "sqrt(T)"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("adversaries = [“random”]", "line 3.*straight quotes"),
        ("adversaries = [random]", "line 3.*in quotes"),
        ("adversaries: ['random']", "key = value"),
        ("adversaries =\u00a0['random']", "non-breaking space"),
        (r'adversaries = ["entries\my.py"]', "Write paths with /"),
        (r'adversaries = ["entries\new.py"]', "backslash as an escape"),
        ("rounds = 1,000", "without a comma"),
        ("rounds = 10.000", "could mean 10 or 10000"),
        ("rounds = " + "[" * 5000, "nested too deeply"),
        ("rounds = " + "9" * 5000, "isn't valid TOML"),
        ("#" * 1_000_001, "the limit is 1,000,000"),
        ("version = 2\nnovelty = 1", "version 2.*upgrade"),
        ("[tournament]", "no key 'tournament'"),
    ],
    ids=lambda value: value[:30],
)
def test_a_mistyped_file_gets_its_cause(tmp_path, line, message):
    (tmp_path / "s.toml").write_text(f'game = "experts"\nlearners = ["ewa"]\n{line}\n', encoding="utf-8")
    with pytest.raises(InputError, match=f"(?s)s.toml: .*{message}"):
        read_scenario(tmp_path / "s.toml")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"learner": ["eg"]}, "no key 'learner'. Did you mean 'learners'"),
        ({"learners": []}, "learners: it must list from 1"),
        ({"learners": [3]}, "3 is not a learner"),
        ({"learners": [{"spec": "ewa", "clam": "T"}]}, "Did you mean 'claim'"),
        ({"learners": [{"name": "a"}]}, "needs a spec"),
        ({"learners": [{"spec": "ewa(eta=sweep(1, 2))", "name": "a"}]}, "given to 2"),
        ({"adversaries": ["nowhere/*.py"]}, "no plugin file matches"),
        ({"rounds": "many"}, "rounds must be a whole number"),
        ({"seeds": 0}, "seeds must be a whole number of at least 1"),
        ({"seeds": [1, -1]}, "seed must be a whole number"),
        ({"seeds": 10**12}, "the limit is 5,000,000"),
        ({"seeds": MAX_GAMES, "rounds": [1, 2]}, "10,000,000 games, and the limit is 5,000,000"),
        ({"claim": "ln(T)"}, "claim: .*write ln as log"),
        ({"claim": ["T"]}, "a claim is a formula"),
        ({"timeout": float("nan")}, "positive number of seconds"),
    ],
)
def test_a_wrong_value_is_refused(change, message):
    with pytest.raises(InputError, match=message):
        read_scenario(BASE | change)


def test_a_wrong_call_is_refused_before_anything_is_written(tmp_path):
    for scenario, options, message in [
        ("tuor", {}, "Did you mean 'tour'"),
        ({"game": "experts"}, {}, "it needs learners"),
        (BASE | {"game": "expert"}, {}, "Did you mean 'experts'"),
        (BASE, {"workers": 0}, "workers must be"),
        (BASE, {"timeout": -1}, "positive number"),
        (BASE, {"false_alarm": 1.0}, "false-alarm rate"),
        (BASE, {"workers": 2, "scheduler": "tcp://127.0.0.1:1"}, "not both"),
    ]:
        with pytest.raises(InputError, match=message):
            arena.tournament(scenario, out=tmp_path / "out", **options)
    assert not list(tmp_path.iterdir())


def test_repeats_are_dropped_and_namesakes_told_apart():
    scenario = read_scenario(BASE | {"learners": ["ewa", "ewa", {"spec": "ewa", "claim": "T"}], "seeds": np.arange(2)})
    assert (labels(scenario.learners), scenario.seeds) == (["ewa", "ewa #2"], [0, 1])


def test_the_games_shares_of_the_false_alarm_rate_never_add_up_to_more_than_half():
    small, large = (pairs_of(read_scenario(BASE | {"game": "choice", "seeds": n}), 1e-9)[0] for n in (1, MAX_GAMES))
    assert small.key == large.key
    assert large.false_alarm * MAX_GAMES == pytest.approx(0.5e-9, rel=1e-12, abs=0)
    assert pairs_of(read_scenario(BASE | {"game": "choice"}), 1e-3)[0].key != small.key


def test_every_shipped_scenario_is_described_and_can_be_planned():
    shipped = {each.name: each.doc for each in arena.catalogue() if each.kind == "scenario"}
    assert {"tour", "sunspots"} <= set(shipped)
    for name, description in shipped.items():
        assert description and not description.startswith("#")
        assert pairs_of(read_scenario(name), 1e-9)
    tour = pairs_of(read_scenario("tour"), 1e-9)
    assert {pair.learner.label for pair in tour if pair.game.label == "regression"} == {
        "ewa",
        "eg",
        "pnorm",
        "chaining",
    }
