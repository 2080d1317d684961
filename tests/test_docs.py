"""Runs the examples in the docs. docs/architecture.md says how to write them."""

import doctest
import importlib
import re
import runpy
import subprocess
import sys
import types
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
WITH_DOCTESTS = [path for path in sorted((ROOT / "arena").rglob("*.py")) if b">>> " in path.read_bytes()]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)


def examples(source):
    """Each file, block of Python and command, with its language."""
    for language, text in re.findall(r"^```(\w*)\n(.*?)^```$", source, re.DOTALL | re.MULTILINE):
        if language == "python" or text.startswith("# file: "):
            yield language, text
        elif language == "console":
            yield from ((language, each) for each in re.findall(r"^\$ .*\n(?:(?!\$ ).*\n)*", text, re.MULTILINE))


def shows(output, line):
    pattern = ".*".join(re.escape(part.strip()) for part in " ".join(line.split()).split("..."))
    return any(re.search(pattern, " ".join(printed.split())) for printed in output.splitlines())


def run_command(text, run_arena):
    first, *shown = text.removeprefix("$ ").splitlines()
    command, _, status = first.partition("# exit ")
    program, _, arguments = command.partition(" ")
    if program == "arena":
        done = run_arena(arguments)
        found, output = done.status, done.out + done.err
    else:
        done = subprocess.run([sys.executable, "-m", *command.split()], capture_output=True, encoding="utf-8")
        found, output = done.returncode, done.stdout + done.stderr
    assert found == int(status or 0), f"{command}\nexits with {found}\n{output}"
    for line in filter(str.strip, shown):
        assert shows(output, line), f"{command}\ndoesn't print\n{line}\nin\n{output}"


def run_example(language, text, script, run_arena):
    if named := re.match(r"# file: (\S+)\n", text):
        Path(named[1]).parent.mkdir(parents=True, exist_ok=True)
        Path(named[1]).write_text(text[named.end() :], encoding="utf-8")
    elif language == "python":
        exec(compile(text, "<example>", "exec"), vars(script))
    else:
        run_command(text, run_arena)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if any(examples(page.read_text(encoding="utf-8")))], ids=lambda page: page.stem
)
def test_the_examples_run(page, run_arena, monkeypatch):
    if '"optax(' in page.read_text(encoding="utf-8"):
        pytest.importorskip("optax")
    script = types.ModuleType("__main__")
    monkeypatch.setitem(sys.modules, "__main__", script)
    for language, text in examples(page.read_text(encoding="utf-8")):
        run_example(language, text, script, run_arena)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


@each_page
def test_the_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    for file, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists() and (not heading or heading in anchors(target)), f"{file}#{heading}"


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page for page in PAGES[1:] if f"({page.relative_to(ROOT).as_posix()})" not in readme] == []


def test_the_generated_pages_are_current():
    for path, text in runpy.run_path(str(ROOT / "docs/generate.py"))["pages"]():
        assert path.read_text(encoding="utf-8") == text, "run python docs/generate.py"


@pytest.mark.parametrize("path", WITH_DOCTESTS, ids=lambda path: path.stem)
def test_the_docstrings_examples_run(path):
    failed, tried = doctest.testmod(importlib.import_module(".".join(path.relative_to(ROOT).with_suffix("").parts)))
    assert tried and not failed


def test_a_shown_line_must_match():
    assert shows("regret   18.42  holds", "regret 18... holds")
    assert not shows("regret 18.42\nholds", "regret ... holds")
