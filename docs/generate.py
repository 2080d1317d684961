"""Writes the reference pages of the learners and the adversaries from their code: python docs/generate.py"""

import contextlib
import re
from pathlib import Path

import arena

REFERENCE = Path(__file__).parent / "reference"
OTHER_GAMES = [
    "convex(domain=free)",
    *(f"convex(regret={each})" for each in ("swap", "interval", "dynamic")),
]  # some theorems show only here
FOUR_GAMES = {"experts", "regression", "convex", "choice"}
DERIVED = re.compile(r"(^|; )[^;]*docs/derivations\.md")
INTRODUCTIONS = {
    "learner": """# Learners

To see a learner's bounds as numbers, run `arena show "ewa(eta=0.1)" --game "experts(d=3)"`. Every bound is worked out
for the parameters in use, and the first one that applies is the learner's main bound. A learner also plays any game of
your own that meets its needs.
Where no games are named, it plays `experts`, `regression`, `convex` and `choice`.
The wrappers, such as `bold` and `doubling`, are shown here around `eg`.

Most of these learners keep a weight for each of d experts. What the experts are depends on the game.

| in | the experts are |
| --- | --- |
| `experts` | the forecasters. One that is asleep gets no weight, and is charged the learner's own loss. |
| `regression` | a `family` of functions of x, by default 35 bent lines |
| a game of points, such as `convex` | the coordinates. Each is charged its entry of the gradient. |

With `gradient_trick=True`, a forecaster too is charged its entry of the gradient instead of its own loss. By convexity,
the learner then competes with every mix of the experts, and not only with the best one.

| symbol | meaning |
| --- | --- |
| T, t | the horizon, and the round |
| B | half the width of the game's range |
| s | the most by which two experts' charges can differ in one round |
| r, R, V | the learner's loss less an expert's in one round; the sum of r; the sum of r² |
| g, w, u | the gradient, the learner's weights, and a comparator |
""",
    "adversary": """# Adversaries

An adversary that doesn't say how it picks x draws it uniformly. `arena stress` tries all of them but the slow ones,
`exact` and `lookahead`, which `--adversary` adds, and the families `bernoulli` and `opponent`, which are for
[`--within`](../how-to/stress-a-bound.md#search-within-a-family).
Where no games are named, it plays `experts`, `regression`, `convex` and `choice`.
""",
}


class Euclidean(arena.MirrorMap):
    def value(self, point):
        return point @ point / 2

    def gradient(self, point):
        return point

    inverse = gradient


def theorems(entry):
    from arena.learners.mirror import Mirror

    needs = [name for name, default in entry.parameters.items() if default is None]
    if needs not in ([], ["map"], ["inner"]):  # it enters another library's learner, which states nothing
        return []
    learner = Mirror(Euclidean()) if needs == ["map"] else f"{entry.name}(eg)" if needs else entry.name
    found = arena.show(learner).theorems()
    for game in OTHER_GAMES:
        with contextlib.suppress(arena.CannotPlay):
            found += arena.show(learner, game).theorems()
    return list({(each.name, each.statement): each for by_game in found for each in by_game.values()}.values())


def grouped(pairs):
    """Each key's distinct values, in order."""
    found = {}
    for key, value in pairs:
        found.setdefault(key, {})[value] = None
    return found


def guarantee_lines(found):
    """A statement or a source that several guarantees share is given once."""
    for statement, names in grouped((each.statement, each.name) for each in found).items():
        yield f"- *{'*, *'.join(names)}*: {statement}\n"
    cited = [DERIVED.sub("", each.source) for each in found]
    sources = list(dict.fromkeys(filter(None, cited)))
    if any(DERIVED.search(each.source) for each in found):
        sources.append("[derivations](../derivations.md)")
    yield f"\nSources: {'; '.join(sources)}.\n"


def section(entry):
    parameters = ", ".join(f"{name}={default}" if default else name for name, default in entry.parameters.items())
    games = "" if set(entry.games) >= FOUR_GAMES else f" plays {', '.join(entry.games)}"
    yield f"\n## {entry.name}\n\n`{entry.name}({parameters})`{games}\n\n{entry.doc}\n"
    if entry.kind == "learner" and (found := theorems(entry)):
        yield "\n"
        yield from guarantee_lines(found)


def pages():
    for kind, name in (("learner", "learners.md"), ("adversary", "adversaries.md")):
        entries = [entry for entry in arena.catalogue() if entry.kind == kind]
        text = "".join(line for entry in entries for line in section(entry))
        yield REFERENCE / name, f"<!-- docs/generate.py writes this page. -->\n{INTRODUCTIONS[kind]}{text}"


if __name__ == "__main__":
    for path, text in pages():
        path.write_text(text, encoding="utf-8")
