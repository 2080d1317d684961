"""The catalogue, a description and a plugin's check."""

import itertools
from collections.abc import Iterator, Sequence

from ..plugins import Checkup, Description
from ..rules import Guarantee
from .names import short_name
from .terminal import ViewPart, figure, table, text

HEADINGS = {
    "game": "Games",
    "learner": "Learners",
    "adversary": "Adversaries",
    "loss": "Losses, for loss=",
    "comparators": "Comparator classes, for against= and domain=",
    "regret": "Notions of regret, for regret=",
    "family": "Families of functions, for family=",
    "penalty": "Penalties, for guarantees",
    "scenario": "Scenarios",
}


def catalogue_view(descriptions: Sequence[Description]) -> Iterator[ViewPart]:
    for kind, group in itertools.groupby(descriptions, lambda each: each.kind):
        rows = [[each.name, text(each.error, "magenta") if each.error else each.summary] for each in group]
        yield table([HEADINGS[kind], ""], rows)
    yield "For more on any of them: arena show NAME"


def description_view(description: Description) -> Iterator[ViewPart]:
    yield text(short_name(description.name), "bold")
    if description.doc:
        yield description.doc
    if description.games:
        yield f"Games: {', '.join(description.games)}"
    if description.parameters:
        rows = [[name, default or "(required)"] for name, default in description.parameters.items()]
        yield table(["parameter", "default"], rows)
    for theorem in description.theorems():
        yield text("Guarantee: ", "bold") + text("\n".join(_theorem_lines(theorem)))
    if description.guarantees and not description.theorems():
        yield "It has no guarantee that applies. To check a bound, give --claim."


def _theorem_lines(by_game: dict[str, Guarantee]) -> Iterator[str]:
    first = next(iter(by_game.values()))
    yield first.name
    yield from (f"  {line}" for line in (first.statement, first.source and f"Source: {first.source}") if line)
    places = [
        f"{figure(float(each.bound))} in {game}" if isinstance(each.bound, int | float) and not each.penalty else game
        for game, each in by_game.items()
    ]
    yield f"  {'Games' if places == list(by_game) else 'Bound'}: {'; '.join(places)}"


def checkup_view(checkup: Checkup) -> Iterator[ViewPart]:
    player = short_name(checkup.player)
    if checkup.problems:
        yield text(f"{player} fails its check.", "bold red")
    else:
        where = f" in {', '.join(map(short_name, checkup.games))}" if checkup.games else ""
        yield text(f"{player} passes its check{where}.", "bold green")
    for heading, style, findings in [
        ("Problem", "bold red", checkup.problems),
        ("Warning", "yellow", checkup.warnings),
    ]:
        for finding in findings:
            lines = [finding.message, *(f"    {line}" for line in (finding.traceback or "").splitlines())]
            yield text(f"{heading}: ", style) + text("\n".join(lines))
