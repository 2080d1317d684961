"""What each part of the search adds.

Each run attacks one claim, and leaves out each part with the chance 1/4, so every run says something about every part.
A Poisson regression then gives the factor by which each part multiplies the rate at which claims fall, in CPU time.

python tests/benchmarks/ablation.py 6    # this many runs of each claim, at about 3.5 s of CPU time each
"""

import argparse
import contextlib
import random
import time
from pathlib import Path
from unittest import mock

import false_claims
import numpy as np

from arena.search import breeding, edits, hunt, stressing, trials

LEFT_OUT, SECONDS = 0.25, 10
TESTS = Path(__file__).parent.parent
FILES = [TESTS / "search/conjectures.py", *(TESTS / f"benchmarks/claims/{name}.py" for name in ("first", "second"))]
# Most of the others fall to the first few games, so they tell no part from another.
HARD = """
adam anytime centres clipped_slope clips dead_zone discount doubling hasty heavy_ball hedge imputed_sleepers
last_maximum log_cells lost_slot mean_for_median neighbours path_length plateaus quantises record_restarts renormalised
root_mean_square running_range scaled_by_outcomes shares surprises symmetric_scores ties weight_decay
""".split()  # noqa: SIM905
CASES = [(module, case) for module, case in false_claims.cases(FILES) if case.name in HARD]


def only_fresh(self, rounds, goal):
    self.play(edits.fresh(self.setting.columns(rounds), self.dice), rounds)


@contextlib.contextmanager
def without_edit(name):
    with mock.patch.dict(edits.EDITS):
        del edits.EDITS[name]
        yield


REMOVALS = {
    "editing": lambda: mock.patch.object(breeding.Breeder, "_vary", only_fresh),
    "resuming": lambda: mock.patch.object(trials.Setting, "calibrate"),
    "short games": lambda: mock.patch.object(hunt.Hunt, "_chances", lambda self: {self.horizons[-1]: 1.0}),
    "promotion": lambda: mock.patch.object(breeding.Breeder, "_promote"),
    "credit": lambda: mock.patch.object(breeding.Breeder, "_promise", lambda _: [1] * len(edits.EDITS)),
    "strategies": lambda: mock.patch.object(stressing, "strategies", lambda *_: ()),
    "sweep": lambda: mock.patch.object(hunt.Hunt, "_sweep"),
} | {f"`{name}`": lambda name=name: without_edit(name) for name in edits.EDITS}


def run(attack, claim, seconds, parts, seed):
    """Which parts it had, whether the claim fell, and after how long."""
    rng = random.Random(seed)
    kept = [rng.random() > LEFT_OUT for _ in parts]
    with contextlib.ExitStack() as stack:
        for keeps, part in zip(kept, parts, strict=True):
            stack.enter_context(contextlib.nullcontext() if keeps else REMOVALS[part]())
        status, seconds, *_ = attack(*claim, seconds, seed)
    return kept, status == trials.VIOLATED, seconds


def regression(design, fell, seconds):
    """The logarithms of the factors and their standard errors, by Newton's method."""
    logs, ridge = np.zeros(design.shape[1]), 0.01 * np.eye(design.shape[1])  # for a claim that never fell
    for _ in range(100):
        expected = seconds * np.exp(design @ logs)
        covariance = np.linalg.inv(design.T @ (expected[:, None] * design) + ridge)
        logs += covariance @ (design.T @ (fell - expected) - ridge @ logs) / 2
    return logs, np.sqrt(covariance.diagonal())


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("runs", type=int, help="of each claim")
    options, time.monotonic = parser.parse_args(), time.process_time
    claims, parts = CASES, [*REMOVALS]
    runs = [run(false_claims.attack, claim, SECONDS, parts, seed) for seed, claim in enumerate(claims * options.runs)]
    kept, fell, seconds = map(np.array, zip(*runs, strict=True))
    design = np.hstack([kept - 1.0, np.tile(np.eye(len(claims)), (options.runs, 1))])
    print(f"{fell.sum()} of {len(fell)} runs on {len(claims)} claims ended in a refutation.\n")
    print("| part | factor | 95% interval |\n| --- | --- | --- |")
    for name, log, error in zip(parts, *regression(design, fell, seconds), strict=False):
        print(f"| {name} | {np.exp(log):.2f} | {np.exp(log - 1.96 * error):.2f} to {np.exp(log + 1.96 * error):.2f} |")


if __name__ == "__main__":
    main()
