"""Searches every registered learner, with other parameters, sizes and ranges too. None may be reported violated.

python tests/benchmarks/stress_soundness.py 1000000 --shares 2            # in two processes, with one total
python tests/benchmarks/stress_soundness.py 1000000 --shares 2 --only 0   # the first of those shares alone

Only games that the real learner played count towards GAMES. Traced games and faint ones are counted apart.
"""

import argparse
import collections
import concurrent.futures
import contextlib
import functools
import os
import random
import sys
import time
from pathlib import Path

import numpy as np

import arena
from arena.auditor import unmet
from arena.auditor.recheck import excess
from arena.engine import Script, enter, guarantees_of
from arena.specs import available, build, parameters
from arena.specs.signatures import alternatives

GAMES = (
    "convex({})",
    "experts({})",
    "regression({})",
    "convex({}, domain=free)",
    "choice({}, feedback=bandit)",
    "convex({}, domain=ball)",
    "convex({}, domain=product([1, 2]))",
    "convex({}, domain=box, loss=absolute, feedback=bandit)",
    "experts({}, loss=absolute)",
    "regression({}, loss=absolute)",
    "convex({}, delay=2, delay_by=adversary)",
    "choice({})",
    "experts({}, sleeping=True)",
    "experts({}, loss=pinball(0.8))",
    "convex({}, loss=square)",
    "convex({}, domain=box)",
    "convex({}, domain=ball, hints=True)",
    "choice({}, hints=True)",
    "convex({}, domain=polytope([[0, 0], [2, 0], [0, 1]]))",
    "experts({}, loss=logistic)",
    *(f"choice({{}}, regret={regret})" for regret in ("internal", "swap", "interval")),
    "convex({}, domain=ball, regret=dynamic)",
    *(f"regression({{}}, against={functions})" for functions in ("additive", "stepwise(depth=2)", "rkhs")),
    # These take no other range.
    "portfolio({})",
    "portfolio({}, low=0, high=1)",
    "experts({}, low=0, high=1, loss=log)",
    "convex({}, domain=ball(radius=3), outcomes=ball(radius=0.5))",
    "convex({}, outcomes=simplex)",
)
ARGUMENTS = {"inner": "eg", "map": f"{os.path.relpath(Path(__file__).with_name('tightness.py'))}:Entropy"}
VALUES = {float: (0.02, 0.3, 0.9, 1.5, 2.0, 5.0), int: (1, 2, 3), bool: (False, True)}
SHORT, LONG, DEEP = 40, 2400, 3500  # games. A deep search is long enough to compile and to trace.
MOST_ROUNDS = 17_000  # in a long search
QUICK = 0.2  # the share of the settings, by their cost, that get the whole of a long search
DEEP_EVERY = 199  # searches
FAINT_GAMES = 20  # with each search
WIDTHS = [10.0**k for k in range(-6, 7)]


def theorems(game, learner, rounds):
    """The names of the guarantees that apply, or none if the learner refuses the game."""
    try:
        rules = arena.game(game, rounds=rounds)
        started = enter(build("learner", learner), "the learner", rules, np.random.default_rng(0))
        return {each.name for each in guarantees_of(started, rules) if not unmet(each, rules)}
    except arena.InputError:
        return set()


def learners():
    """Each registered learner, with the arguments that it can't do without."""
    for name, cls in available("learner").items():
        needed = [each.name for each in parameters(cls) if each.default is each.empty]
        if set(needed) <= set(ARGUMENTS):
            yield name, cls, [f"{each}={ARGUMENTS[each]}" for each in needed]


def shapes(name, needed, rounds):
    """Each game that the learner has a theorem for, with a d that suits it and the theorems' names."""
    for template in GAMES:
        for d in (1,) if template.startswith("regression") else (3, 2, 1):
            if found := theorems(template.format(f"d={d}"), f"{name}({', '.join(needed)})", rounds):
                yield template, d, found
                break


def variation(name, cls, needed, template, d, rounds, rng):
    """A game and a learner with a drawn range and drawn parameters, for which some theorem still applies."""
    for _ in range(200):
        width = rng.choice(WIDTHS)
        low = width * rng.choice((0, -0.5, -1, -0.2, 3, -20))
        game = template.format(f"d={d}, low={low!r}, high={low + width!r}")
        arguments = list(needed)
        for each in parameters(cls):
            kind = next((kind for kind in VALUES if kind in alternatives(each.annotation)), None)
            if kind and rng.random() < 0.5:
                arguments.append(f"{each.name}={rng.choice(VALUES[kind])}")
            elif each.name == "prior" and rng.random() < 0.5:
                arguments.append(f"prior={[rng.randint(1, 9) for _ in range(d)]}")
        if theorems(game, learner := f"{name}({', '.join(arguments)})", rounds):
            return game, learner
    return template.format(f"d={d}"), f"{name}({', '.join(needed)})"


def searches(rng):
    """Without end: each learner in turn, in one of its games, and then pnorm(p=2), whose bound is an equality."""
    cases = {each[0]: [(*each, *shape[:2]) for shape in shapes(each[0], each[2], 30)] for each in learners()}
    while True:
        for of_one_learner in filter(None, cases.values()):
            rounds = rng.choice((3, 7, 7, 20, 60))
            yield *variation(*rng.choice(of_one_learner), rounds, rng), rounds
        width, game = rng.choice(WIDTHS), rng.choice(("convex(domain=free, {})", "experts({})"))
        low = width * rng.choice((0, -0.5, 3))
        yield game.format(f"d={rng.choice((1, 2, 10))}, low={low!r}, high={low + width!r}"), "pnorm(p=2)", 300


def faint_games(game, learner, rng):
    """Short games whose moves barely differ from an end of the range, its middle or 0. Rounding is all there is."""
    for _ in range(FAINT_GAMES):
        rules = arena.game(game, rounds=int(rng.choice((1, 2, 3, 8))))
        size, width = 10 ** rng.uniform(-16, -1), rules.x_size + rules.y_size
        centres = rng.choice((rules.low, rules.middle, rules.high, 0.0), (rules.rounds, rng.choice((1, width))))
        moves = (centres + size * rules.B * rng.integers(-2, 3, (rules.rounds, width))).clip(rules.low, rules.high)
        x, y = np.split(moves, [rules.x_size], axis=1)
        x = rules.context_space.nearest(x) if rules.advice or rules.hints else rng.integers(3, size=x.shape) / 2
        with contextlib.suppress(arena.CannotPlay):
            yield arena.play(rules, learner, Script(x, rules.outcome_space.nearest(y)))


def search(game, learner, rounds, seed, costs):
    """A short search, and a second that is longer if that was quick. Otherwise oracles would take all the time."""
    run = functools.partial(arena.stress, game, learner, rounds=rounds, registered=False)
    began = time.process_time()
    yield (short := run(examples=SHORT, seed=seed))
    costs.append((time.process_time() - began) / short.games)
    speed = min(np.quantile(costs, QUICK) / costs[-1], 1)
    examples = int(min(LONG * speed**3, MOST_ROUNDS / rounds) if seed % DEEP_EVERY else DEEP * speed)
    if short.verdict == "holds" and examples > SHORT:
        yield run(examples=examples, seed=seed + 10**6)


def check_the_recheck(worst):
    """It must agree with the auditor on sound games too."""
    for audit in worst.audits:
        if audit.verdict == "holds" and audit.witness:
            allowed = 1e-6 * max(abs(audit.bound), worst.transcript.game.B**2)
            assert excess(audit, worst.transcript)[0] <= allowed, (worst.game, worst.learner, audit)


def summary(counts):
    verdicts = {kind: {key[1]: n for key, n in counts.items() if key[0] == kind} for kind in ("searched", "faint")}
    return (
        f"{counts['games', 'real']:,} games played and audited, and {counts['games', 'traced']:,} traced, in "
        f"{counts['time', 'CPU']:,.0f} CPU seconds. Settings: {verdicts['searched']}. Faint games: {verdicts['faint']}."
    )


def share(options, place):
    """Each share has settings and seeds of its own."""
    first_seed, counts = options.seed + place * 10**5, collections.Counter()
    costs = []  # of a game in each setting, in CPU seconds
    for seed, (game, learner, rounds) in enumerate(searches(random.Random(first_seed)), first_seed + 1):
        if counts["games", "real"] >= options.games / options.shares:
            break
        try:
            for found in search(game, learner, rounds, seed, costs):
                counts.update({("games", "real"): found.games, ("games", "traced"): found.traced_games})
        except arena.CannotPlay as refusal:
            print(f"refused in mid-game: {game} {learner} --rounds {rounds} --seed {seed}", refusal, flush=True)
            continue
        counts["searched", found.verdict or "failed"] += 1
        if found.verdict != "holds" or found.notes:
            words = f"{game} {learner} --rounds {rounds} --seed {found.seed} --examples {found.games}"
            print(f"{found.verdict}: {words}", found.worst.error or "", *found.notes, flush=True)
        for result in faint_games(game, learner, np.random.default_rng(seed)):
            counts["faint", result.verdict or "failed"] += 1
            if result.verdict in ("violated", None):
                print(f"faint: {game} {learner}", result.error, [a for a in result.audits if a.verdict == "violated"])
        check_the_recheck(found.worst)
        counts["time", "CPU"] = time.process_time()
        if seed % 100 == 0:
            print(f"share {place}: {summary(counts)}", flush=True)
    return counts


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("games", type=int, nargs="?", default=100_000, help="in all the shares")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--shares", type=int, default=1)
    parser.add_argument("--only", type=int, help="one share, from 0")
    options = parser.parse_args()
    places = range(options.shares) if options.only is None else [options.only]
    with concurrent.futures.ProcessPoolExecutor(len(places)) as pool:
        total = sum(pool.map(functools.partial(share, options), places), collections.Counter())
    print(f"Total: {summary(total)}")
    return total["searched", "violated"] + total["faint", "violated"] > 0


if __name__ == "__main__":
    sys.exit(main())
