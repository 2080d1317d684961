"""What one plugin does to its process reaches no other, and what the caller sets is never silently lost."""

import contextlib
import importlib
import math
import os
import sys
import time
from pathlib import Path

import attrs
import numpy as np
import pytest

import arena
from arena.workers import Task, entries
from arena.workers.tasks import decode
from arena.workers.variables import VariableCheck
from arena.workers.worker import Workers

MEDDLERS = """
import builtins, math, os, resource, numpy, arena
class Watcher(arena.Adversary):
    def __init__(self, meddles=False):
        if meddles:
            numpy.seterr(all="raise")
            math.pi = 3
            os.environ["LEFT"] = "behind"
            os.chdir("/")
            builtins.hoard = bytearray(10**6)
    def outcome(self, view):
        return numpy.geterr(), math.pi, "LEFT" in os.environ, os.getcwd(), hasattr(builtins, "hoard")
"""
SETTINGS = """
import numpy, time, arena
RATE, OPTIONS, WEIGHTS = 1.0, {}, numpy.ones(3)
CACHE, STARTED, RNG = {}, time.time(), numpy.random.default_rng()
def rule(): return 1
class Mine(arena.Adversary):
    scale = 1
    def outcome(self, view):
        CACHE[len(CACHE)] = RNG.random()
        return RATE
"""


@pytest.fixture(scope="module")
def workers():
    with contextlib.closing(Workers(Path.cwd())) as opened:
        yield opened


def task(given, function=lambda player: [player.outcome(None)]):
    return Task(function, tuple(entries("adversary", [given], Path())), (), 60)


def test_an_entry_leaves_nothing_to_the_next(workers, tmp_path):
    (tmp_path / "my.py").write_text(MEDDLERS)
    specs = [f"{tmp_path}/my.py:Watcher(meddles={meddles})" for meddles in (False, True, False)]
    before, during, after = (workers.run(task(spec)).values[0] for spec in specs)
    assert before == after == (np.geterr(), math.pi, False, os.getcwd(), False)  # noqa: PTH109
    assert all(one != other for one, other in zip(before, during, strict=True))


def test_two_processes_draw_differently_from_the_global_generator(workers):
    draw = task("random", lambda _: [np.random.random()])  # noqa: NPY002
    assert workers.run(draw, afresh=True).values != workers.run(draw, afresh=True).values


def test_an_exception_of_the_task_reaches_the_caller(workers):
    with pytest.raises(RuntimeError, match="ZeroDivisionError"):
        workers.run(task("random", lambda _: [1 / 0]))
    with pytest.raises(arena.InputError, match="no game 'chess'"):
        workers.run(task("random", lambda _: [arena.game("chess")]))


def test_an_edit_within_the_second_is_not_hidden_by_bytecode(workers, tmp_path):
    def value(_):
        sys.dont_write_bytecode, sys.path[:0] = False, [str(tmp_path)]
        yield importlib.import_module("quick").VALUE

    second = time.time() + 9
    for digit in (1, 2):
        (tmp_path / "quick.py").write_text(f"VALUE = {digit}")
        os.utime(tmp_path / "quick.py", (second, second))
        assert workers.run(task("random", value), afresh=True).values == [digit]


@pytest.fixture
def settings(tmp_path, monkeypatch):
    """A module beside a plugin file that imports it, as the caller has imported it."""
    (tmp_path / "settings.py").write_text(SETTINGS)
    (tmp_path / "my.py").write_text("import settings\nclass Entry(settings.Mine): pass")
    monkeypatch.syspath_prepend(tmp_path)
    yield importlib.import_module("settings")
    del sys.modules["settings"]


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("OPTIONS['eta'] = 2", "OPTIONS"),
        ("WEIGHTS[1] = 0", "WEIGHTS"),
        ("rule = lambda: 2", "rule"),
        ("Mine.scale = 2", "Mine.scale"),
    ],
)
def test_a_variable_set_by_the_caller_is_refused(workers, settings, tmp_path, line, name):
    exec(line, vars(settings))
    with pytest.raises(arena.InputError, match=f"settings.{name} differs here"):
        VariableCheck(workers).examine(workers.run(task(f"{tmp_path}/my.py")))


def test_caches_clocks_and_generators_are_not_settings(workers, settings, tmp_path):
    settings.Mine().outcome(None)
    reply = workers.run(task(f"{tmp_path}/my.py"))
    VariableCheck(workers).examine(reply)
    assert reply.values == [1.0]


def test_a_tournament_stores_no_game_played_without_the_callers_variable(settings, tmp_path):
    settings.RATE = 0.5
    scenario = {"game": "choice", "rounds": 1, "learners": "ewa", "adversaries": settings.Mine}
    with pytest.raises(arena.InputError, match="settings.RATE differs here"):
        arena.tournament(scenario, out=tmp_path / "out", workers=1)
    assert len(arena.report(tmp_path / "out")) == 0


def test_a_parent_that_stops_listening_fails_no_task(workers, monkeypatch):
    def asleep_at_first(line):
        message = decode(line)
        if message == ("value", "first"):
            time.sleep(1.5)  # longer than the task may take, while its next value fills the pipe
        return message

    monkeypatch.setattr("arena.workers.worker.decode", asleep_at_first)
    reply = workers.run(attrs.evolve(task("random", lambda _: ["first", bytes(10**6)]), timeout=1))
    assert (reply.values[0], reply.failure) == ("first", None)
