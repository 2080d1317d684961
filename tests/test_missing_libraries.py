"""Some platforms have no build of JAX, Numba or Clarabel. The search and the audit must run there all the same."""

import json
import subprocess
import sys

WITHOUT = """
import sys
sys.modules.update(dict.fromkeys(["jax", "jaxlib", "numba", "llvmlite", "clarabel"]))
from arena.cli import main
sys.exit(main(sys.argv[1:]))
"""


def run_without(*words):
    done = subprocess.run([sys.executable, "-c", WITHOUT, *words], capture_output=True, text=True)
    assert "Traceback" not in done.stderr
    return done


def test_a_search_that_is_long_enough_to_trace_still_refutes():
    """After one round the uniform weights can have a regret of 1, and this bound is then 0.59."""
    words = "stress", "convex(d=2)", "eg", "--claim", "sqrt(T*log(d)/2)", "--rounds", "10", "--examples", "1500"
    done = run_without(*words, "--json")
    assert (done.returncode, json.loads(done.stdout)["verdict"]) == (1, "violated")


def test_an_audit_that_would_ask_the_solver_has_a_wider_interval():
    """The additive class's oracle is a cone program, and the learner's theorem has room to spare."""
    game = "regression(d=2, against=additive)"
    done = run_without("play", game, "additive_tree", "contrarian", "--rounds", "30", "--json")
    assert (done.returncode, json.loads(done.stdout)["verdict"]) == (0, "holds")


def test_a_proof_names_the_package_that_it_lacks():
    done = run_without("prove", "experts(d=2)", "ewa", "--rounds", "all")
    assert done.returncode == 2 and "isn't installed" in done.stderr
