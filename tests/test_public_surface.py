"""public_surface.txt lists what is public. After a change that you intend: python tests/test_public_surface.py"""

import inspect
import re
from pathlib import Path

import attrs

import arena
from arena import comparators, kernels, losses, needs, spaces, testing
from arena.cli.options import COMMANDS
from arena.specs import available
from arena.tournaments.scenario import KEYS

LISTED = Path(__file__).parent / "public_surface.txt"
DOCS = Path(__file__).parent.parent / "docs"
MODULES = [arena, testing, comparators, losses, kernels, needs, spaces]


def words_in_code(text):
    return set(re.findall(r"\w+", " ".join(re.findall(r"```.*?```|`[^`\n]*`", text, re.DOTALL))))


def read(*patterns):
    return "\n".join(page.read_text(encoding="utf-8") for each in patterns for page in DOCS.glob(each))


SHOWN = words_in_code(read("tutorial.md", "verdicts.md", "how-to/*.md", "reference/*.md"))
PROTOCOLS = read("how-to/write-a-player.md").partition("## The members of a player")[2]
SHOWN_MEMBERS = words_in_code(read("reference/python.md", "reference/formats.md") + PROTOCOLS)


def signature(name, function):
    bare = [
        each.replace(annotation=each.empty, default=each.empty)
        for each in inspect.signature(function).parameters.values()
        if each.name in SHOWN or each.kind in (each.POSITIONAL_OR_KEYWORD, each.VAR_KEYWORD)
    ]
    return f"{name}{inspect.Signature(bare)}"


def members(name, thing):
    cls = thing if isinstance(thing, type) else type(thing)
    names = {*dir(thing), *(attrs.fields_dict(cls) if attrs.has(cls) else ())}
    return [f"{name}.{member}" for member in names & SHOWN_MEMBERS if not member.startswith("_")]


def fields(name, value):
    if isinstance(value, list):
        for item in value:
            yield from fields(name, item)
    elif isinstance(value, dict):
        for key, item in value.items():
            yield f"{name}.{key}"
            yield from fields(f"{name}.{key}", item)


def python_names():
    for module in MODULES:
        for name in module.__all__:
            full, thing = f"{module.__name__}.{name}", inspect.unwrap(getattr(module, name))
            yield signature(full, thing) if inspect.isfunction(thing) else full
            if module is arena and isinstance(thing, type) and not issubclass(thing, Exception):
                yield from members(full, thing)


def spec_names():
    for kind in ("game", "learner", "adversary", "loss", "comparators", "regret", "family"):
        for name, cls in available(kind).items():
            yield signature(f"{kind} {name}", cls)
            if kind in ("learner", "adversary"):
                yield f"{cls.__module__}.{cls.__name__}"
    yield from (f"scenario {each.name}" for each in arena.catalogue() if each.kind == "scenario")
    yield from (f"scenario key {key}" for key in KEYS)


def flags():
    for command, (_, options) in COMMANDS.items():
        yield " ".join(["arena", command, *sorted(name for name, _ in options if name.startswith("-"))])


def results():
    played = arena.play("experts(d=2)", "ewa", "random", rounds=2)
    found = arena.stress("experts(d=2)", "ewa", claim="0", rounds=2, examples=5, registered=False)
    proved = arena.prove("choice(d=2)", "ewa", rounds=1)
    replayed = arena.replay("experts", {"a": [1, 2], "b": [3, 4], "y": [2, 3]})
    scenario = {"game": "experts", "rounds": [2, 4], "learners": ["ewa", "exp3"], "adversaries": "creep"}
    tournament = arena.tournament(scenario, workers=1)
    for name, value in {"play": played, "stress": found, "replay": replayed, "prove": proved}.items():
        yield from fields(f"json {name}", value.to_json())
    yield from fields("json tournament", list(tournament))
    for table in ("pairs", "learners", "adversaries", "growth", "skipped"):
        yield from fields(f"tournament {table}", getattr(tournament, table))
    objects = {"arena.Tournament": tournament, "forecaster": replayed.forecasters[0], "baseline": replayed.baselines[0]}
    objects |= {"description": arena.show("ewa"), "checkup": arena.check("creep", "experts(d=2, rounds=2)")}
    objects |= {"arena.Game": played.transcript.game}
    for name, thing in objects.items():
        yield from members(name, thing)


def surface():
    return sorted({*python_names(), *spec_names(), *flags(), *results()})


def test_the_list_is_what_is_public():
    listed, found = set(LISTED.read_text(encoding="utf-8").splitlines()), set(surface())
    assert {"gone": listed - found, "new": found - listed} == {"gone": set(), "new": set()}


def test_the_docs_show_every_name_that_is_exported():
    assert {name for module in MODULES for name in module.__all__} - SHOWN == set()


if __name__ == "__main__":
    LISTED.write_text("".join(f"{line}\n" for line in surface()), encoding="utf-8")
