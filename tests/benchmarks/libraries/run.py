"""Runs the searches behind docs/libraries.md, which says how to install the libraries.

python tests/benchmarks/libraries/run.py conformal solvers river sktime smpybandits pynol opera
"""

import argparse
import importlib

import arena

DEFAULTS = {"rounds": 100, "examples": 60}
LIBRARIES = ["conformal", "solvers", "river", "sktime", "smpybandits", "pynol", "opera"]


def summary(found):
    if found.smallest is None:
        return f"{found.verdict} in {found.games} games, with a tightness of {found.tightness:.2f}"
    lines = [found.worst.error or found.verdict]
    for label, result in (("worst", found.worst), ("smallest", found.smallest)):
        lines += [f"{label}: {a.regret[0]:.4g} > {a.bound:.4g} in round {a.round}" for a in result.audits]
    moves = found.smallest.transcript
    if moves is not None and len(moves) <= 5:
        lines += [
            f"x = {x}, prediction = {p}, y = {y}" for x, p, y in zip(moves.x, moves.predictions, moves.y, strict=True)
        ]
    return "\n    ".join([*lines, *found.pattern])


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("libraries", nargs="+", choices=LIBRARIES)
    parser.add_argument("--only", default="", help="run only the searches with this in their name")
    options = parser.parse_args()
    for library in options.libraries:
        for name, search in importlib.import_module(f"in_{library}").SEARCHES.items():
            if options.only in name:
                print(f"{library}, {name}: {summary(arena.stress(**DEFAULTS | search))}", flush=True)


if __name__ == "__main__":
    main()
