import itertools
import json
import math
import time
from pathlib import Path

import attrs
import pytest

import arena
from arena.search import budget

HERE = Path(__file__).parent
PLAIN = HERE / "plain.py"
WORST_CASES = json.loads((HERE.parent / "reference/values.json").read_text())["eg_two_expert_worst_case"]


def alone(game, learner, **options):
    """Without the built-in adversaries, which know these worst cases already."""
    return arena.stress(game, learner, registered=False, **options)


@pytest.mark.parametrize("learner", ["EWA", "HiddenEWA"])
def test_it_nears_the_bound_of_a_black_box(learner):
    found = alone("experts(d=3)", f"{PLAIN}:{learner}", rounds=40, examples=800)
    assert found.verdict == "holds"
    assert found.worst.regret > 0.95 * 8 * math.log(3)


@pytest.mark.parametrize("case", [case for case in WORST_CASES if case["rounds"] <= 10], ids=str)
def test_it_reaches_the_exact_worst_case(case):
    game = f"convex(d=2, low={case['low']}, high={case['high']}, rounds={case['rounds']})"
    found = alone(game, f"eg(eta={case['eta']})", claim="T", examples=80 * case["rounds"])
    assert found.worst.regret >= 0.995 * case["regret"]


def test_a_false_claim_is_shrunk_to_one_round_and_saved(run_arena):
    done = run_arena('stress convex eg --claim "sqrt(T*log(d)/2)" --rounds 100 --examples 200 --save v.npz --json')
    (record,) = done.records
    assert (done.status, record["rounds"], record["smallest"]["rounds"]) == (1, 100, 1)
    (audit,) = run_arena("audit v.npz --json").records[0]["audits"]
    assert (audit["verdict"], audit["bound"]) == ("violated", pytest.approx(math.sqrt(math.log(10) / 2)))
    assert run_arena('replay convex v.npz --claim "sqrt(T*log(d)/2)"').status == 1


def test_finding_nothing_is_no_proof(run_arena):
    done = run_arena("stress experts ewa --rounds 10 --examples 20")
    assert done.status == 0
    assert "not a proof. The nearest game reached" in done.out


def test_a_result_prints_as_the_command_does():
    found = arena.stress("convex(d=2)", "eg", claim="sqrt(T*log(d)/2)", rounds=10, examples=30)
    assert "The smallest violation found has 1 round" in str(found)


def test_a_seed_fixes_a_search():
    first, again, other = (alone("choice(d=3)", "eg", rounds=30, examples=80, seed=s).to_json() for s in (1, 1, 2))
    assert first == again != other


def test_optimistic_hedge_meets_its_bound_and_not_a_smaller_one():
    hedge, options = f"{PLAIN}:OptimisticHedge(eta=0.5)", {"rounds": 60, "examples": 300}
    assert alone("convex(d=3)", hedge, **options).verdict == "holds"
    claim = "log(d)/0.5 + 0.5/16*squared_path_length(inf)"
    assert alone("convex(d=3)", hedge, claim=claim, **options).verdict == "violated"


class Brittle(arena.Learner):
    def start(self, game, rng):
        self.lows = 0

    def predict(self, x):
        return math.nan if self.lows >= 3 else 0.0

    def update(self, x, y):
        self.lows += y < -0.9


def test_a_failure_is_found_and_shrunk():
    found = alone("experts(d=2)", Brittle, rounds=50, examples=200)
    assert (found.verdict, found.smallest.rounds) == (None, 4)
    assert "round 4" in found.smallest.error


@attrs.define
class Keyed(arena.Adversary):
    """Only a key above 0.8 gives the y that the claim below can't bear."""

    key: float = attrs.field(default=0.0, metadata={"range": (0.0, 1.0)})

    def outcome(self, view):
        return 0.123456 if self.key > 0.8 else 0.0


def test_a_users_adversary_joins_with_its_parameters():
    def claim(transcript, comparator):
        return -1e9 if (transcript.y == 0.123456).all() else 1e9

    options = {"claim": claim, "rounds": 5, "examples": 200}
    assert alone("experts(d=2)", "ewa", **options).verdict == "holds"
    assert alone("experts(d=2)", "ewa", adversaries=[Keyed], **options).verdict == "violated"


def test_the_seconds_cover_the_shrinking(monkeypatch):
    ticks = itertools.count()  # a clock that advances only when read, so that nothing here is timed
    monkeypatch.setattr(budget.time, "monotonic", lambda: next(ticks) / 1000)
    found = alone("convex(d=3)", "eg", claim="sqrt(T*log(d)/2)", rounds=50, seconds=3)
    assert found.smallest.rounds == 1
    assert found.seconds <= 3


@pytest.mark.parametrize("command", [arena.stress, arena.fit])
@pytest.mark.parametrize("a_round", [0.002, 0.008, 0.02, 0.3])
def test_a_slow_learner_keeps_to_the_seconds(command, a_round, monkeypatch):
    now = [0.0]  # a clock that only the learner moves
    monkeypatch.setattr(budget.time, "monotonic", lambda: now[0])

    class Slow(arena.Learner):
        def predict(self, x):
            now[0] += a_round
            return [0.5, 0.5]

    claim, rounds = ("C*T", [100]) if command is arena.fit else ("T", 100)
    command("choice(d=2)", Slow, claim=claim, rounds=rounds, seconds=4)
    assert 1 < now[0] <= 4


def test_any_number_of_workers_gives_one_result(monkeypatch):
    monkeypatch.setattr("arena.search.hunt.GAMES_A_PROCESS", 60)  # so that several batches are under way at once
    options = {"claim": "sqrt(2*T*log(d))", "rounds": 70, "examples": 260}
    one, two = (alone("convex(d=3)", f"{PLAIN}:EG", workers=workers, **options).to_json() for workers in (1, 2))
    assert one == two


def test_a_cluster_gives_that_result_too(monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr("arena.search.hunt.GAMES_A_PROCESS", 60)
    players, options = ("convex(d=3)", f"{PLAIN}:EG"), {"claim": "sqrt(2*T*log(d))", "rounds": 70, "examples": 260}
    local = {"host": "127.0.0.1", "dashboard_address": None, "processes": False}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, protocol="tcp", **local) as cluster:
        shared = alone(*players, scheduler=cluster.scheduler_address, **options)
    assert shared.to_json() == alone(*players, **options).to_json()


class Stuck(arena.Learner):
    def predict(self, x):
        while True:
            time.sleep(0.01)


def test_a_learner_that_never_returns_is_a_failure():
    found = alone("experts", Stuck, seconds=0.5)
    assert found.verdict is None
    assert "Stuck.predict didn't return" in found.worst.error


class NeedsTwoRounds(arena.Learner):
    def start(self, game, rng):
        self.guess = 1 / (game.rounds - 1)

    def predict(self, x):
        return self.guess


def test_a_failure_in_a_short_game_hides_no_violation():
    refuted, failed = (alone("experts(d=2)", NeedsTwoRounds, claim=c, rounds=4, examples=60) for c in ("1", "100"))
    assert (refuted.verdict, failed.verdict) == ("violated", None)
    assert "also fails in a game with T = 1" in refuted.notes[0]


def test_a_claim_that_is_false_only_in_one_dimension_is_found():
    found = alone("convex(d=between(1, 50), domain=ball)", "osd", claim="100*T*log(d)", rounds=4, examples=200)
    assert (found.verdict, found.smallest.game) == ("violated", "convex(d=1, domain=ball)")


def test_one_that_is_false_only_for_a_large_rate_is_shrunk_to_a_round_one():
    # Hoeffding's lemma proves the claim for η ≤ 1.
    claim = "log(d)/eta + min(eta, 1)*T/8"
    found = alone("choice(d=2)", "eg(eta=between(0.001, 100))", claim=claim, rounds=10, examples=400)
    eta = float(found.smallest.learner.removeprefix("eg(eta=").removesuffix(")"))
    assert (found.verdict, eta > 1, float(f"{eta:.1g}")) == ("violated", True, eta)


@pytest.mark.parametrize("spec", ["choice(d=between(3, 2))", "choice(d=between(2))", "choice(d=between(-5, -1))"])
def test_a_wrong_range_is_refused(spec):
    with pytest.raises(arena.InputError, match=r"between takes|d must"):
        alone(spec, "eg", rounds=2, examples=20)


@pytest.mark.parametrize(
    ("claim", "chance", "is_false"),
    [
        ("0.3", {"in_expectation": True}, True),
        ("0.6", {"in_expectation": True}, False),
        ("0.6", {"with_probability": 0.95}, True),
    ],
)
def test_claims_that_hold_by_chance(claim, chance, is_false):
    # In one round against (0, 1), the arm drawn has a regret of 0 or 1, each with probability 1/2.
    options = {"claim": claim, "rounds": 1, "examples": 450, "false_alarm": 1e-3}
    found = alone("choice(d=2, feedback=bandit)", "exp3", **options, **chance)
    assert (found.verdict == "violated") == is_false


@pytest.mark.parametrize(
    ("options", "message"),
    [({"seconds": 0}, "seconds"), ({"examples": 0.5}, "examples"), ({"rounds": 10**8}, "limit for a search")],
)
def test_a_wrong_budget_is_refused(options, message):
    with pytest.raises(arena.InputError, match=message):
        arena.stress("experts", "ewa", **options)


class Tosses(arena.Learner):
    """Randomised weighted majority, on the actions 0 and 1."""

    def start(self, game, rng):
        self.rng, self.eta, self.lead = rng, math.sqrt(8 * math.log(2) / game.rounds), 0.0

    def predict(self, x):
        return [float(self.rng.random() < 1 / (1 + math.exp(-self.eta * self.lead)))]

    def update(self, x, y):
        self.lead += 2 * y[0] - 1


def test_an_attack_that_reads_a_draw_says_so():
    # The claim is a theorem against any fixed sequence. Replies to the draws give a regret of T/2.
    options = {"claim": "sqrt(T*log(2)/2)", "in_expectation": True, "rounds": 16, "examples": 600, "false_alarm": 1e-3}
    found = alone("convex(d=1, domain=box, low=0, high=1, loss=absolute)", Tosses, **options)
    assert (found.verdict, found.worst.adversary) == ("violated", "replies to its predictions")
    assert "may see each prediction" in found.notes[0]


def test_state_that_leaks_between_games_is_noted():
    class Leaky(arena.Learner):
        heard = []  # noqa: RUF012

        def predict(self, x):
            return 1 / (1 + len(self.heard))

        def update(self, x, y):
            self.heard.append(y)

    assert "may not replay" in alone("experts(d=2)", Leaky, claim="100", rounds=9, examples=20).notes[0]
    assert not alone("convex(d=1, domain=box)", Tosses, claim="100", rounds=9, examples=20).notes


@pytest.mark.parametrize("seed", range(3))
def test_the_smallest_violation_is_no_later_than_the_worst_games(seed):
    found = alone("choice(d=3)", "eg(eta=2)", claim="1 + t/10", rounds=40, examples=60, seed=seed)
    assert found.smallest.rounds <= found.worst.audits[0].round


def test_a_strategy_that_trails_at_its_defaults_is_tried_with_other_parameters():
    # Above 1/(8B²), the rate loses a little in every round on forecasts that differ a little and are all far off.
    found = arena.stress("experts(d=2)", "ewa(eta=0.25)", claim="8*B**2*log(d)", rounds=300, examples=150)
    assert found.verdict == "violated"
