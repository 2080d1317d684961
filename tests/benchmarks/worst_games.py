"""How near `stress` comes to the worst games known, and how fast. Run it on one core, as with `taskset -c 0`.

python tests/benchmarks/worst_games.py hard --seconds 15 --seeds 5   # plain learners, and their largest known regrets
python tests/benchmarks/worst_games.py exact                         # short games whose worst case is proved
python tests/benchmarks/worst_games.py claims --seconds 30           # twelve false claims and three true ones
python tests/benchmarks/worst_games.py adam --seconds 30             # linear regret at T = 80,000
python tests/benchmarks/worst_games.py speed --against OTHER/bin/python   # games a second, beside another version

Each search is a new process, so its seconds include importing and compiling. `--only WORD` picks some cases.
"""

import argparse
import json
import runpy
import statistics
import subprocess
import sys
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
LEARNERS, CLAIMS = HERE.parent / "search" / "smooth.py", HERE / "plausible_claims.py"
LOOSE = ("--claim", "1e6")
LINE = "d=1, domain=box(low=-1, high=1)"


def ball(d):
    return f"convex(d={d}, domain=ball, outcomes=ball)"


# The game, the learner, T, and the regret of a game that was played. The true worst case may be higher.
HARD = [
    (f"convex({LINE})", "Adam", 1000, 423.63),
    (ball(4), "Momentum", 300, 117.32),
    (ball(4), "AdaGradNorm", 300, 49.05),
    (ball(8), "DiagonalOnBall", 200, 140.55),
    (ball(3), "Averaged", 300, 117.09),
    (ball(6), "PNormOnBall", 200, 62.82),
    ("choice(d=5)", "PredictiveMatching", 200, 34.79),
    ("experts(d=4)", "Polynomial", 200, 71.41),
]
SMALL_STATES = HERE.parent / "proofs" / "small_states.py"
# The same, where a value function bounds the worst case to within 1.5% of that regret.
EXACT = [case[:4] for case in runpy.run_path(str(SMALL_STATES))["WORST"]]


def stress(options, seed, game, learner, rounds, *words, python=sys.executable):
    """The search's record, and the seconds that its process took."""
    budget = ("--examples", options.examples) if options.examples else ("--seconds", options.seconds)
    line = [
        python,
        "-m",
        "arena",
        "stress",
        game,
        learner,
        "--rounds",
        rounds,
        "--seed",
        seed,
        *budget,
        *words,
        "--json",
    ]
    began = time.monotonic()
    done = subprocess.run(list(map(str, line)), capture_output=True, text=True, cwd=HERE, check=False)
    if done.returncode not in (0, 1):
        sys.exit(done.stderr or done.stdout)
    return json.loads(done.stdout), time.monotonic() - began


def shares(options, cases, target, file=LEARNERS):
    """Whether each case reaches this share of its regret, on four seeds of five."""
    passed = True
    for game, learner, rounds, regret in (case for case in cases if options.only in case[1]):
        spec = learner if learner.islower() else f"{file}:{learner}"
        records = [stress(options, seed, game, spec, rounds, *LOOSE)[0] for seed in range(options.seeds)]
        found = [record["regret"] / regret for record in records]
        passed &= sum(share >= target for share in found) >= 0.8 * len(found)
        print(f"{learner:26} T={rounds:<6}", *(f"{share:.4f}" for share in found), flush=True)
    return passed


def claims(options):
    from plausible_claims import FALSE, TRUE

    passed = True
    for case in (case for case in FALSE + TRUE if options.only in case.learner):
        words = [word.replace("{file}", str(CLAIMS)) for word in case.words]
        learner = f"{CLAIMS}:{case.learner}"
        runs = [stress(options, seed, case.game, learner, case.rounds, *words) for seed in range(options.seeds)]
        verdicts = [(record["audits"][0]["verdict"], seconds) for record, seconds in runs]
        passed &= all((verdict == "violated") == (case in FALSE) for verdict, _ in verdicts)
        truth = "false" if case in FALSE else "true"
        print(f"{truth:6}{case.learner:20}", *(f"{word} in {time:.0f} s," for word, time in verdicts), flush=True)
    return passed


def speed(options):
    """Traced and real games are counted together, and over the whole process."""
    ratios = []
    for game, learner, rounds, _ in (case for case in HARD if options.only in case[1]):
        rates = []
        for python in (sys.executable, options.against):
            record, seconds = stress(options, 0, game, f"{LEARNERS}:{learner}", rounds, *LOOSE, python=python)
            rates.append((record["search"]["games"] + record["search"].get("traced_games", 0)) / seconds)
        ratios.append(rates[0] / rates[1])
        print(
            f"{learner:26} {rates[0]:8,.0f} games a second, against {rates[1]:6,.0f}: {ratios[-1]:.0f} times",
            flush=True,
        )
    print(f"the median is {statistics.median(ratios):.0f} times")
    return statistics.median(ratios) >= 50


MEASURES = {
    "hard": lambda options: shares(options, HARD, 0.98),
    "exact": lambda options: shares(options, EXACT, 0.99, SMALL_STATES),
    "adam": lambda options: shares(options, [(f"convex({LINE})", "adam(beta1=0, beta2=0.1)", 80_000, 40_000)], 1),
    "claims": claims,
    "speed": speed,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("measure", choices=MEASURES)
    parser.add_argument("--seconds", type=float, default=15)
    parser.add_argument("--examples", type=int, help="count games, in place of seconds")
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--only", default="")
    parser.add_argument("--against", default=sys.executable, help="the Python that has the other version")
    options = parser.parse_args()
    passed = MEASURES[options.measure](options)
    print("the target is met" if passed else "the target is missed")
    sys.exit(not passed)
