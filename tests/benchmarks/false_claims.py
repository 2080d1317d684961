"""Searches files of false claims, and says how many fall and how soon. Time is this process's CPU time.

python tests/benchmarks/false_claims.py tests/search/conjectures.py --seeds 5
python tests/benchmarks/false_claims.py tests/benchmarks/claims/first.py tests/benchmarks/claims/second.py
python tests/benchmarks/false_claims.py tests/benchmarks/claims/fourth.py
"""

import argparse
import contextlib
import importlib
import math
import runpy
import sys
import time
import types
from pathlib import Path

import hypothesis

import arena
from arena.runs import as_guarantee
from arena.search import trials
from arena.search.budget import Budget, Spent
from arena.search.stressing import Search
from arena.testing import _repeated


def load(path):
    if (path.parent / "__init__.py").exists():
        sys.path.insert(0, str(path.parent.parent))
        return importlib.import_module(f"{path.parent.name}.{path.stem}")
    return types.SimpleNamespace(**runpy.run_path(str(path)))


def cases(paths, kind="FALSE"):
    return [(each, case) for each in map(load, paths) for case in getattr(each, "CASES", None) or getattr(each, kind)]


def attack(module, case, seconds, seed):
    """What `arena stress` does, up to its first violation."""
    budget, learner = Budget(seconds, None), getattr(module, str(case.learner), case.learner)
    claim = as_guarantee(case.claim)
    if claim.in_expectation or claim.with_probability:
        # No one game refutes such a claim, so the test on fresh seeds must run too.
        tested = arena.stress(
            case.game, learner, claim=claim, rounds=case.rounds, seconds=seconds, seed=seed, workers=1
        )
        status = trials.VIOLATED if tested.verdict == "violated" else trials.FINE
        return status, tested.seconds, tested.tightness or 0.0, tested.games
    found = Search(claim, case.rounds, budget, seed).start(case.game, learner)
    found.open()
    found.run(budget.end, 0.0)
    return found.population.status, budget.elapsed, found.closeness, budget.games


def by_hypothesis(module, case, seconds, seed):
    """For comparison: Hypothesis alone draws short cycles of moves, and climbs on the same score."""
    budget, learner = Budget(seconds, None), getattr(module, str(case.learner), case.learner)
    setting = Search(as_guarantee(case.claim), case.rounds, budget, seed).start(case.game, learner).setting
    setting.resumes, best = not setting.game.delay, [(trials.FINE, -math.inf)]

    @hypothesis.seed(seed)
    @hypothesis.settings(
        max_examples=1000, database=None, deadline=None, suppress_health_check=list(hypothesis.HealthCheck)
    )
    @hypothesis.given(_repeated(setting.columns(case.rounds)))
    def test(moves):
        trial = setting.trial(moves, case.rounds, seed)
        best.append((trial.status, score := max(trial.scores.values(), default=0.0)))
        if trial.status or budget.used >= 1:
            raise Spent
        hypothesis.target(score)

    with contextlib.suppress(Spent):
        test()
    return max(best)[0], budget.elapsed, max(best)[1], len(best) - 1


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--seconds", type=float, default=30)
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--only", nargs="+")
    parser.add_argument("--true", action="store_true", help="search the true claims instead")
    parser.add_argument("--hypothesis", action="store_true", help="use Hypothesis alone instead of the search")
    options = parser.parse_args()
    time.monotonic = time.process_time
    search, everything = by_hypothesis if options.hypothesis else attack, []
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    for module, case in cases(options.files, "TRUE" if options.true else "FALSE"):
        if not options.only or case.name in options.only:
            everything += (runs := [search(module, case, options.seconds, seed) for seed in seeds])
            words = ["no ({2:.3f}, {3} games)", "{1:.1f} s", "failed"]
            print(f"{case.name:28}", *(f"{words[run[0]].format(*run):8}" for run in runs), flush=True)
    fallen, seconds = sum(run[0] == trials.VIOLATED for run in everything), sum(run[1] for run in everything)
    print(f"{fallen} of {len(everything)} refuted, in {seconds:.0f} s in all")


if __name__ == "__main__":
    main()
