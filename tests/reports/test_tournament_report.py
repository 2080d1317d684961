"""Reports of stores written by hand, so that every figure in them is known."""

import json
import re

import pytest

import arena
from arena.tournaments.games import Row
from arena.tournaments.plan import pairs_of
from arena.tournaments.scenario import read_scenario
from arena.tournaments.store import writing


def row(seed, rounds, regret, bound, verdict=None, own_regret=None, name="main"):
    verdict = verdict or ("violated" if regret > bound else "holds")
    audit = {"name": name, "verdict": verdict, "regret": [regret, regret], "bound": bound, "round": rounds}
    audit |= {"vacuous": False, "reason": None, "comparator": "expert 1", "false_alarm": None}
    curve = [[1, rounds], [0, regret if own_regret is None else own_regret], [bound, bound]]
    return Row(seed, 0.0, regret, regret / bound, verdict, audits=json.dumps([audit]), curve=json.dumps(curve))


@pytest.fixture
def stored(tmp_path):
    """Takes a function from a pair and a seed to its row, and changes to the scenario."""

    def store(row_of, **changes):
        given = {"game": "experts", "rounds": 10, "seeds": 2, "learners": ["ewa", "eg"], "adversaries": ["creep"]}
        scenario = read_scenario(given | changes)
        pairs = pairs_of(scenario, 1e-9)
        with writing(tmp_path) as opened:
            opened.make_current(scenario, pairs, 1e-9, False)
            for pair in pairs:
                opened.add(pair, [row_of(pair, seed) for seed in scenario.seeds])
        return arena.report(tmp_path)

    return store


def lines(results):
    return [" ".join(line.split()) for line in str(results).splitlines()]


def test_the_answer_and_the_tightest_game_come_first(stored):
    regrets = {"ewa": [1.0, 3.0], "eg": [2.0, 1.0]}
    results = stored(lambda pair, seed: row(seed, 10, regrets[pair.learner.label][seed], 4.0))
    assert lines(results)[:4] == [
        "Both bounds held in every game.",
        "tournament, 4 games (holds: 4)",
        "The highest tightness of a learner's main bound is 0.75: ewa against creep in experts, 10 rounds.",
        "arena play experts ewa creep --rounds 10 --seed 1",
    ]
    assert "eg main holds: 2 0.5 creep, T = 10, seed 0" in lines(results)
    assert re.search("<h1>.*Both bounds held", results._repr_html_()) and "--share:75.0%" in results._repr_html_()


@pytest.mark.parametrize(
    ("last", "answer"),
    [
        (row(1, 10, 5.0, 4.0), "1 of 2 bounds was violated."),
        (row(1, 10, 1.0, 4.0, "inconclusive"), "No bound was violated, but 1 of 2 bounds could not be decided."),
        (Row(1, error="it broke"), "Both bounds held in every game that finished. A player failed in 1 game."),
        (
            Row(1, error="its loss broke", blamed="game"),
            "Both bounds held in every game that finished. A player or the game's own code failed in 1 game.",
        ),
    ],
)
def test_one_bad_game_changes_the_answer(stored, last, answer):
    results = stored(lambda pair, seed: last if (pair.learner.label, seed) == ("eg", 1) else row(seed, 10, 1.0, 4.0))
    assert lines(results)[0] == answer


def test_learners_are_ranked_only_if_their_guarantees_are_about_the_games_regret(stored):
    def row_of(own_regret):
        return lambda pair, seed: row(seed, 10, len(pair.learner.label), 4.0, own_regret=own_regret)

    assert "2 ewa 3 creep 3 holds: 2" in lines(stored(row_of(None)))
    mixed = lines(stored(row_of(-1.0)))
    assert "ewa 3 creep 3 holds: 2" in mixed and any("aren't ranked" in line for line in mixed)


@pytest.mark.parametrize(
    ("regrets", "shown"),
    [({4: 2, 16: 4, 64: 8}, True), ({4: 2, 16: 1, 64: 8}, False), ({4: 2, 64: 8}, False)],
    ids=["a power", "scattered", "two horizons"],
)
def test_an_exponent_is_shown_only_if_the_data_support_it(stored, regrets, shown):
    results = stored(lambda pair, seed: row(seed, pair.rounds, regrets[pair.rounds], 10.0), rounds=list(regrets))
    assert results.growth[0]["exponent"] == pytest.approx(0.5)
    for report in (str(results), results._repr_html_()):
        assert ("0.500 ±" in report, "no growth exponent for 2 pairs" in report) == (shown, not shown)
        assert ("ln T adds about 0.40" in report) == shown  # ln(ln 64 / ln 4) / ln 16 = 0.396


def test_entries_have_short_names_unless_two_would_share_one(stored):
    names = ["entries/a.py:Mine", "entries/b.py:Mine", "entries/c.py:Other(eta=1)"]
    learners = [{"spec": f"ewa(eta={k + 1})", "name": name} for k, name in enumerate(names)]
    results = stored(lambda pair, seed: row(seed, 10, 1.0, 4.0), learners=learners)
    assert [line.split()[0] for line in lines(results) if " main holds" in line] == [*names[:2], "Other(eta=1)"]
    assert {pair["learner"] for pair in results.pairs} == set(names)


def test_a_page_stays_small_however_many_entries_there_are(stored):
    learners = [{"spec": "ewa", "name": f"number {k}"} for k in range(700)]
    page = stored(lambda pair, seed: row(seed, 10, 5.0, 4.0), learners=learners, seeds=1)._repr_html_()
    assert len(page) < 1e6 and "the first 600 of 700 rows" in page and "and 500 more" in page
