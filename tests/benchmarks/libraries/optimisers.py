"""Attacks optimisers at their default settings, and prints the table in docs/libraries.md. It needs both extras.

python tests/benchmarks/libraries/optimisers.py     # about three minutes
"""

import attrs
import numpy as np

import arena
from arena.kernels import compiled

LINE, ROUNDS = "convex(d=1, domain=box(-1, 1))", 100_000
TORCH = {"SGD": 0.001, "Adam": 0.001, "AdamW": 0.001, "Adamax": 0.002, "NAdam": 0.002, "RAdam": 0.001, "RMSprop": 0.01}
OPTAX = ("sgd", "adam", "adabelief", "lion", "amsgrad", "yogi")  # these have no default rate
LEARNERS = {f"torch({name})": rate for name, rate in TORCH.items()} | {"torch(Adam, amsgrad=True)": 0.001}
LEARNERS |= {f"optax({name}, learning_rate=0.001)": 0.001 for name in OPTAX}


def descents_bound(rate):
    """Projected gradient descent keeps this on every interval of a game on [-1, 1], with gradients of at most 1."""
    return f"2/{rate} + {rate}*t/2"


@compiled
@attrs.define(slots=False)
class Adam(arena.Learner):
    """Adam at its defaults. Compiled, it plays a long game a hundred times as fast as a library does."""

    def start(self, game, rng):
        self.point, self.mean, self.square, self.t = np.zeros(1), 0.0, 0.0, 0.0

    def predict(self, x):
        return self.point

    def update(self, x, y):
        self.t += 1
        self.mean = 0.9 * self.mean + 0.1 * y[0]
        self.square = 0.999 * self.square + 0.001 * y[0] ** 2
        step = self.mean / (1 - 0.9**self.t) / (np.sqrt(self.square / (1 - 0.999**self.t)) + 1e-8)
        self.point[0] = min(max(self.point[0] - 0.001 * step, -1.0), 1.0)


@compiled
@attrs.define(slots=False)
class Bursts(arena.Adversary):
    """A quiet spell of small gradients one way, then a loud one of full gradients the other way, over and over."""

    quiet: int = attrs.field(default=None, metadata={"range": (1, 20_000)})
    loud: int = attrs.field(default=None, metadata={"range": (1, 3_000)})
    size: float = attrs.field(default=None, metadata={"range": (0.0, 0.2)})

    def outcome(self, view):
        return np.full(1, -self.size if (view.t - 1) % (self.quiet + self.loud) < self.quiet else 1.0)


def main():
    family = f"{__file__}:Bursts"  # as a spec, so that the instance that is found has one too
    found = arena.stress(LINE, Adam(), within=family, claim=descents_bound(0.001), rounds=ROUNDS, examples=200)
    print(found.verdict, "against", found.smallest.adversary, flush=True)
    for learner, rate in LEARNERS.items():
        played = arena.play(LINE, learner, found.smallest.adversary, rounds=ROUNDS, claim=descents_bound(rate))
        bound = 2 / rate + rate * ROUNDS / 2
        print(f"| `{learner}` | {rate} | {played.regret:,.0f} | {bound:,.0f} | `{played.verdict}` |", flush=True)


if __name__ == "__main__":
    main()
