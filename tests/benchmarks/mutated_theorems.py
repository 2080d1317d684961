"""Mutates each line that the shipped `ewa` and `osd` play by, and asks `prove` for their theorems.

    python tests/benchmarks/mutated_theorems.py [ewa | osd]

A mutant may keep the theorem, as one with a smaller step does. So each that is proved is attacked by `stress`, which
must find no violation. Some mutants go wrong only after a million rounds, and none of those may be proved.
"""

import ast
import inspect
import re
import sys
import tempfile
from pathlib import Path

import arena
from arena.errors import InputError, PlayerError
from arena.learners import ewa, osd
from arena.proofs import every_horizon

CASES = {
    "ewa": (ewa, "EWA", "experts(d=8)", None),
    "osd": (osd, "OSD", "convex(d=8, domain=ball)", "norm(u)**2/(2*eta) + eta/2 * squared_norms(2)"),
}
SWAPS = [
    (r"\+=", "-="),
    (r"-=", "+="),
    (r"[+-]=", "="),
    (r"([+-]=) ", r"\1 2 * "),
    (r"([+-]=) ", r"\1 1.000001 * "),
    (r"([+-]=) ", r"\1 (feedback.t < 10**6) * "),
    (r"self\.eta(?=,| \*)", "(2 * self.eta)"),
    (r"self\.eta(?=,| \*)", "(-self.eta)"),
    (r"= tuned\(", "= 1.01 * tuned("),
    (r"-log\(", "-0.99 * log("),
    (r"return ", "return 0.99 * "),
    (r"return ", "return -"),
    (r"(self\.(?:weights|totals) = .*)", r"\1 * 0.5 + 0.25"),
    (r"^(\s*)(?:rebase|self\.\w+\.\w+|experts\.softmin|self\.\w+ [+-]=).*", r"\1pass"),
]


def mutants(source):
    lines = source.splitlines()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.FunctionDef) and node.name in ("start", "tune", "predict", "observe"):
            for k in range(node.lineno, node.end_lineno):
                for new in dict.fromkeys(re.sub(old, new, lines[k], count=1) for old, new in SWAPS):
                    if new != lines[k]:
                        yield new.strip(), "\n".join([*lines[:k], new, *lines[k + 1 :]])


def main(names):
    every_horizon.SEARCH_GAMES = 1
    count = proved = wrong = 0
    for name in names or CASES:
        module, cls, game, claim = CASES[name]
        source = inspect.getsource(module).replace("from ._", "from arena.learners._").replace("@compiled\n", "")
        with tempfile.TemporaryDirectory() as folder:
            for line, mutant in mutants(source):
                count += 1
                path = Path(folder) / f"mutant{count}.py"
                path.write_text(mutant)
                try:
                    verdict = arena.prove(game, f"{path}:{cls}", rounds="all").verdict
                except (InputError, PlayerError):
                    verdict = "refused"
                if verdict == "proved":
                    found = arena.stress(game, f"{path}:{cls}", claim=claim, rounds=200, examples=150)
                    is_wrong = found.verdict in ("violated", None) or "10**6" in line
                    proved, wrong = proved + 1, wrong + is_wrong
                    verdict = "WRONG" if is_wrong else "proved, and holds"
                print(f"{name}  {verdict:18}{line[:100]}", flush=True)
    print(f"Of {count} mutants, {proved} were proved, {wrong} of them wrongly.")
    return wrong > 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
