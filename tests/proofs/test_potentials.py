"""`prove` for every horizon, from a potential or of a lemma."""

import contextlib
import copy
import json
import shutil
import subprocess
import time
from pathlib import Path

import jax.numpy as jnp
import numpy as np
import pytest
import sympy
from potentials import Hedge

import arena
from arena.cli import main
from arena.proofs.exact.reals import number
from arena.proofs.exact.terms import Fact
from arena.proofs.potentials import certificates, rules, worker
from arena.proofs.potentials.samples import Samples

FILE = Path(__file__).with_name("potentials.py")
HOEFFDING = {"rounds": "all", "claim": "log(d)/eta + eta*t/8", "potential": f"{FILE}:log_weight"}


def test_a_carried_potential_proves_the_shipped_code_and_the_proof_is_saved(quick, tmp_path, capsys):
    assert main(["prove", "convex", "osd", "--rounds", "all", "--strict", "--save", str(tmp_path / "osd.tex")]) == 0
    assert "is proved for every horizon" in capsys.readouterr().out
    assert "with the weight" in (tmp_path / "osd.tex").read_text()
    assert main(["verify", str(tmp_path / "osd.certificate.json")]) == 0


def test_hoeffding_holds_in_every_dimension_and_no_corrupted_proof_of_it_passes(quick):
    proof = arena.prove("choice(d=any)", f"{FILE}:Hedge", **HOEFFDING)
    assert proof.verdict == "proved"
    right = json.loads(json.dumps(proof.certificate))
    assert right.pop("version") == 1
    assert certificates.fault_in(right) is None
    assert "changed" in certificates.fault_in(right | {"statement": "Hedge has no regret"})

    place = next(k for k, each in enumerate(right["obligations"]) if "claim's rise" in each["words"])
    weaker, unproved, stronger, code = (copy.deepcopy(right) for _ in range(4))
    weaker["obligations"][place]["facts"] = []
    unproved["obligations"][place]["proof"] = ["solver", [0], []]
    stronger["terms"][right["terms"].index(["Rational", "1", "16"])] = ["Rational", "1", "17"]
    code["terms"][0] = ["__import__", "os"]
    for wrong in (weaker, unproved, stronger, code):
        assert certificates.fault_in(wrong | {"digest": certificates.digest_of(wrong)})


@pytest.mark.parametrize(
    ("game", "factor", "verdict"), [("choice(d=any)", 1, "proved"), ("choice(d=8)", 0.999, "inconclusive")]
)
def test_hedge_tuned_to_the_horizon_has_the_textbooks_bound(quick, game, factor, verdict):
    proof = arena.prove(game, f"{FILE}:Tuned", **HOEFFDING | {"claim": f"{factor}*sqrt(T*log(d)/2)"})
    assert proof.verdict == verdict
    assert "in every dimension from 2 up" in proof.scope or "not always true" in proof.reason


def test_each_of_a_learners_guarantees_gets_a_verdict(quick, run_arena):
    done = run_arena(f"prove 'choice(d=8)' {FILE}:Stating --rounds all --strict --save both.tex")
    assert done.status == 1
    assert "log(d)/eta + eta*t/8 is proved" in done.out and "log(d)/eta + eta*t/9 is neither proved" in done.out
    assert "leaves out 'one horizon'" in " ".join(done.out.split())
    checked = run_arena("verify both.certificate.json")
    assert (checked.status, "hoeffding" in checked.out, "hopeful" in checked.out) == (0, True, False)
    if shutil.which("pdflatex"):
        subprocess.run(["pdflatex", "-halt-on-error", "-interaction=batchmode", "both.tex"], check=True)


def test_a_potential_that_fails_shows_where(quick):
    proof = arena.prove("choice(d=2)", f"{FILE}:Hedge", **HOEFFDING | {"claim": "log(d)/eta + eta*t/9"})
    assert proof.verdict == "inconclusive" and "not always true" in proof.reason
    assert "total = [" in proof.lines[-1].words and "y = [" in proof.lines[-1].words


@pytest.mark.parametrize(
    ("game", "learner", "reason"),
    [
        ("choice(d=any)", "Wide", "claim's rise"),
        ("choice(d=8)", "Long", "claim's rise"),
        ("choice(d=2)", "Tired", "self.clock"),
        ("choice(d=2)", "Timed", "it uses time"),
    ],
)
def test_what_no_small_game_shows_is_not_proved(quick, monkeypatch, game, learner, reason):
    monkeypatch.setattr("arena.proofs.potentials.arguing.SEARCH_SECONDS", {True: 0.3, False: 0.3})
    proof = arena.prove(game, f"{FILE}:{learner}", **HOEFFDING)
    assert proof.verdict == "inconclusive" and reason in proof.reason


def capped(y):
    y = y.copy()
    y[20:] = 0
    return y


@pytest.mark.parametrize(
    "heard",
    [
        capped,
        lambda y: y[:20] * 1.0,
        lambda y: y + y[20:].sum(),
        lambda y: np.roll(y, 35),
        lambda y: y + np.split(y, [20])[1].sum(),
        lambda y: np.delete(y, slice(20, None)),
        lambda y: np.asarray(jnp.asarray(y).at[20:].set(0), float),
        lambda y: np.asarray(jnp.roll(y, 35), float),
    ],
)
def test_what_is_harmless_only_among_few_experts_is_not_proved_for_every_d(quick, heard):
    class Mishearing(Hedge):
        def update(self, x, y):
            self.total = self.total + heard(y)

    proof = arena.prove("choice(d=any)", Mishearing, **HOEFFDING)
    assert (proof.verdict, "the proof is for every d" in proof.reason) == ("inconclusive", True), proof.reason


def test_a_division_by_zero_that_cancels_is_not_proved(quick):
    proof = arena.prove("choice(d=2)", f"{FILE}:Hedge", rounds="all", lemma=f"{FILE}:divides_by_zero")
    assert proof.verdict == "inconclusive" and "defined" in proof.reason


def test_a_float_over_a_threshold_stays_over_it():
    assert number(1 / 200).term == sympy.Rational(1, 200)
    assert number(np.nextafter(0.125, 1)).term > sympy.Rational(1, 8)


@pytest.mark.parametrize("name", [name for name in rules.KNOWN if name.endswith("ln") or "exp" in name])
def test_the_known_inequalities_are_true(name):
    z = sympy.Symbol("z")
    term, conditions = rules.KNOWN[name](z)
    samples = Samples({"z": np.linspace(-30, 30, 6001)[:, None]}, 6001, 1)
    assert samples.breaking(Fact(term), tuple(map(Fact, conditions))) is None
    assert samples.breaking(Fact(term - sympy.Rational(1, 1000)), tuple(map(Fact, conditions))) is not None


def test_a_call_that_overruns_is_stopped():
    with contextlib.closing(worker.Solver()) as solver:
        assert solver.call(time.sleep, 60, seconds=0.05, otherwise="stopped") == "stopped"


def test_a_refusal_blames_no_line_of_the_provers_or_of_their_caller(quick):
    class Narrow(Hedge):
        def start(self, game, rng):
            self.total = np.zeros(game.d, np.float32)

    empty = arena.prove("choice(d=2)", Hedge, **HOEFFDING | {"potential": lambda learner, u, t: None})
    narrow = arena.prove("choice(d=2)", Narrow, **HOEFFDING)
    assert "NoneType" in empty.reason and "float32" in narrow.reason
    assert "in line" not in empty.reason + narrow.reason
