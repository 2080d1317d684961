"""Whatever stops a command, it says why, keeps its files, and doesn't exit with the status of a violation."""

import contextlib
import os
import subprocess
import sys
from pathlib import Path

import pytest

from arena.cli import commands, main

VIOLATION = ["play", "choice", "ftl", "contrarian", "--rounds", "4", "--claim", "1", "--save", "game.npz"]
needs_full_disk = pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no /dev/full")


@pytest.fixture
def closed_pipe():
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "w") as pipe:
        yield pipe


@needs_full_disk
@pytest.mark.parametrize("words", [VIOLATION, [*VIOLATION, "--json"], ["list"], ["--version"]])
def test_output_to_a_full_disk(words, run_arena, capsys):
    with Path("/dev/full").open("w") as full, contextlib.redirect_stdout(full):
        assert main(words) == 2
    assert capsys.readouterr().err == "arena: can't write the output: No space left on device\n"
    assert Path("game.npz").exists() == ("--save" in words)


def test_a_closed_pipe_loses_no_file(run_arena, closed_pipe):
    Path("in.csv").write_text("a,b,y\n1,3,2\n2,4,3\n")
    with contextlib.redirect_stdout(closed_pipe), contextlib.redirect_stderr(closed_pipe):
        assert main(["replay", "experts", "in.csv", "--learner", "ewa", "--save", "out.csv"]) == 141
    assert len(Path("out.csv").read_text().splitlines()) == 3


@needs_full_disk
def test_the_status_survives_when_even_the_message_cant_be_written():
    environment = os.environ | {"PYTHONUNBUFFERED": ""}
    with Path("/dev/full").open("w") as full:
        assert subprocess.call([sys.executable, "-m", "arena", "nonsense"], stderr=full, env=environment) == 2


@pytest.mark.parametrize(
    ("module", "line", "status", "words"),
    [
        ("arena.anything", "1 / 0", 70, "this is a bug in Regret Arena"),
        ("arena.anything", "raise OSError(28, 'No space left on device')", 2, "can't write a file: No space"),
        ("_arena_plugin_0", "1 / 0", 3, "a plugin failed unexpectedly: ZeroDivisionError"),
        ("_arena_plugin_0", "raise SystemExit(1)", 3, "a plugin failed unexpectedly: SystemExit"),
    ],
)
def test_an_unexpected_exception_is_no_verdict(run_arena, monkeypatch, module, line, status, words):
    monkeypatch.setattr(commands, "run_list", lambda job: exec(line, {"__name__": module}))
    ran = run_arena("list")
    assert ran.status == status and words in ran.err
