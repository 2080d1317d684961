"""How near the search comes to each built-in learner's main bound. It prints the table in docs/tightness.md.

python tests/benchmarks/tightness.py [NAME ...]     # every learner by default

It exits with 1 if a guarantee breaks, a learner fails, or a built-in learner has no row.
"""

import sys

import numpy as np

import arena
from arena.learners.mirror import Mirror
from arena.specs import available, parse

SEED = 0
BANDIT_INTERVAL = "convex(d=1, domain=box, loss=absolute, feedback=bandit)"
ROWS = [  # the learner, the game, its rounds, and the games to try
    ("ewa", "experts(d=10)", 1000, 1000),
    ("ewa", "choice(d=10)", 1000, 1000),
    ("aggregating", "experts(d=10)", 1000, 1000),
    ("eg", "convex(d=10)", 1000, 1000),
    ("hedge_anytime", "choice(d=10)", 1000, 1000),
    ("adahedge", "choice(d=10)", 1000, 1000),
    ("fixed_share", "choice(d=10)", 1000, 1000),
    ("fixed_share", "experts(d=10)", 1000, 1000),
    ("mlpoly", "choice(d=10)", 1000, 1000),
    ("mlpoly(tuning=paper)", "choice(d=10)", 1000, 1000),
    ("boa", "choice(d=10)", 1000, 1000),
    ("coin_betting", "choice(d=10)", 1000, 1000),
    ("coin_betting", "convex(d=10, domain=free)", 1000, 1000),
    ("cover", "choice(d=2)", 1000, 300),
    ("vaw", "experts(d=10)", 1000, 1000),
    ("osd", "convex(d=10, domain=ball)", 1000, 1000),
    ("pnorm", "convex(d=10, domain=free)", 1000, 1000),
    ("multi_eg", "convex(d=10, domain=product([4, 6]))", 1000, 1000),
    ("osd", "convex(d=10, domain=ball, outcomes=ball)", 1000, 1000),
    ("adagrad", "convex(d=10, domain=box)", 300, 500),
    ("adagrad_norm", "convex(d=10, domain=ball, outcomes=ball)", 300, 500),
    ("amsgrad(beta1=0, beta2=0.1)", "convex(d=1, domain=box)", 300, 500),
    ("ogd_strong", "convex(d=2, domain=ball, outcomes=ball, loss=square)", 300, 500),
    ("ons", "convex(d=1, domain=ball, loss=square)", 300, 300),
    ("optimistic_hedge", "choice(d=10, hints=True)", 300, 500),
    ("optimistic_ogd", "convex(d=10, domain=ball, outcomes=ball, hints=True)", 300, 500),
    ("squint", "choice(d=10)", 300, 500),
    ("universal_portfolio", "portfolio(low=0.001)", 100, 300),
    ("mirror", "convex(d=10)", 100, 200),
    ("doubling(eg)", "convex(d=10)", 255, 300),
    ("bold(eg)", "convex(d=10, delay=3)", 200, 300),
    ("swap(eg)", "choice(d=3, regret=swap)", 200, 200),
    ("strongly_adaptive(eg)", "choice(d=3, regret=interval)", 100, 100),
    ("ader", "convex(d=2, domain=ball, outcomes=ball, regret=dynamic)", 100, 100),
    ("chaining", "regression", 1000, 500),
    ("chaining_tree", "regression(loss=absolute)", 300, 200),
    ("lipschitz_vaw", "regression", 1000, 300),
    ("stepwise_vaw", "regression(against=stepwise(depth=3))", 300, 200),
    ("kernel_vaw", "regression(against=rkhs)", 100, 200),
    ("additive_vaw", "regression(d=2, against=additive)", 100, 200),
    ("additive_tree", "regression(d=2, against=additive, loss=absolute)", 100, 200),
    ("net_ewa", "regression", 1000, 500),
    ("net_chaining", "regression", 100, 200),
    ("exp3", "choice(d=10, feedback=bandit)", 1000, 1000),
    ("exp3_ix", "choice(d=10, feedback=bandit)", 300, 300),
    ("tsallis_inf", "choice(d=10, feedback=bandit)", 300, 300),
    ("net_exp3", BANDIT_INTERVAL, 1000, 1000),
    ("kernel_exp3", BANDIT_INTERVAL, 300, 300),
    ("graph_exp3", "choice(d=3, feedback=graph([[1, 1, 0], [1, 1, 0], [0, 0, 1]]))", 300, 300),
    ("ucb1", "choice(d=2, feedback=bandit)", 1000, 300),
    ("regret_matching", "choice(d=10)", 300, 300),
    ("regret_matching(plus=True)", "choice(d=10)", 300, 300),
    ("quantile_tracker", "convex(d=1, domain=free)", 300, 300),
]
NO_GUARANTEE = {"adam", "boa_adaptive", "eg_decay", "ftl", "optax", "river", "torch"}


class Entropy(arena.MirrorMap):
    norm = 1.0

    def value(self, point):
        return float(point[point > 0] @ np.log(point[point > 0]))

    def gradient(self, point):
        return np.log(point) + 1

    def inverse(self, theta):
        return np.exp(theta - 1)


def main(names):
    missing = set(available("learner")) - NO_GUARANTEE - {parse(row[0]).name for row in ROWS}
    failed = [f"{name} has no row" for name in sorted(missing)]
    print("| learner | game | rounds | examples | tightness | verdict |\n| --- | --- | --- | --- | --- | --- |")
    for spec, game, rounds, examples in ROWS:
        if names and parse(spec).name not in names:
            continue
        learner = Mirror(Entropy()) if spec == "mirror" else spec
        found = arena.stress(game, learner, rounds=rounds, examples=examples, seed=SEED)
        tightness = "-" if found.tightness is None else f"{found.tightness:.3f}"
        print(f"| `{spec}` | `{game}` | {rounds} | {examples} | {tightness} | {found.verdict} |", flush=True)
        if found.verdict in ("violated", None):
            failed.append(f"{spec} in {game}: {found.worst.error or found.verdict}")
    sys.exit("\n".join(failed) or None)


if __name__ == "__main__":
    main(sys.argv[1:])
