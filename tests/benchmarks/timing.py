"""Measures a job at its sizes, cold and warm, beside a plain baseline. All times are CPU times. It needs Linux."""

import contextlib
import ctypes
import functools
import multiprocessing
import os
import resource
import shlex
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import plain_loops

PR_SET_CHILD_SUBREAPER = 36
NOISE_SECONDS, NOISE_MEGABYTES, COMPILER_MEGABYTES = 0.1, 40, 300


def cpu_time():
    """Of this process, and of those that it has waited for."""
    return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def seconds(*works, repeats=5, clock=cpu_time):
    """The best time of each. They take turns, so that a busy spell of the machine doesn't fall on one alone."""
    times = [[timeit.timeit(work, "gc.enable()", clock, number=1) for work in works] for _ in range(repeats)]
    return np.min(times, axis=0)


def figure(number):
    return f"{number:,.0f}" if number >= 100 else f"{float(f'{number:.2g}'):g}"


def row(*cells):
    print(f"| {' | '.join(figure(cell) if isinstance(cell, float) else str(cell) for cell in cells)} |", flush=True)


@functools.cache
def _seconds_a_round(loop, d):
    return seconds(lambda: loop(d, 4000), repeats=3)[0] / 4000


def plain(loop=plain_loops.ewa, d=10, rounds_each=1):
    """A baseline: the seconds of a plain loop with this many rounds for each unit of size, scaled from 4,000."""
    return lambda size: _seconds_a_round(loop, d) * rounds_each * size


@dataclass(frozen=True)
class Job:
    """`work` is a function of the size, or a command line in which {n} is the size and {fresh} an empty folder."""

    name: str
    work: Callable | str
    size: int = 0  # the least of three, or 0 if the job has no size
    unit: str = "rounds"
    baseline: Callable = plain()  # from the size to seconds
    prepare: Callable | None = None  # writes the files for a size, untimed
    power: float = 1  # the job needs a time that grows as this power of the size
    keeps: float = 0  # and this many bytes for each unit
    cold_target: float | None = None  # the most, as a multiple of the baseline
    warm_target: float | None = None
    repeats: int = 1  # of the warm run, of which the best counts
    status: int = 0  # of a command

    @property
    def sizes(self):
        return [self.size, 10 * self.size, 100 * self.size] if self.size else [0]


@dataclass(frozen=True)
class Timing:
    """Of one job at one size."""

    cold: float
    warm: float
    megabytes: float
    compiled: bool  # whether the cold run added to the cache
    baseline: float


def _reap():
    """Waits for workers' forks, which outlive their parents, so that their time counts."""
    with contextlib.suppress(ChildProcessError):
        while True:
            os.wait()


def _run(job, size):
    began = cpu_time()
    if callable(job.work):
        job.work(size)
    else:
        arguments = shlex.split(job.work.format(n=size, fresh=tempfile.mkdtemp(dir=".")))
        ran = subprocess.run([sys.executable, "-m", "arena", *arguments], capture_output=True, text=True)
        assert ran.returncode == job.status, f"status {ran.returncode}: {ran.stderr.strip()[-300:]}"
    _reap()
    return cpu_time() - began


def _cached():
    return sum(path.is_file() for path in Path("cache").rglob("*"))


def _time(job):
    """The sizes share a process and a cache, so each pays for whatever it is the first to import or compile."""
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1)
    os.environ["ARENA_CACHE"] = str(Path.cwd() / "cache")
    measured = []
    for size in job.sizes:
        before, modules = _cached(), len(sys.modules)
        cold = _run(job, size)
        compiled = _cached() > before
        # With nothing compiled or imported, a second run would do the same work again.
        differs = compiled or len(sys.modules) > modules or job.repeats > 1
        warm = min(_run(job, size) for _ in range(job.repeats)) if differs else cold
        peak = max(resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
        measured.append((cold, warm, peak / 1024, compiled))
    return [Timing(*each, job.baseline(size)) for each, size in zip(measured, job.sizes, strict=True)]


def _prepare(job):
    os.environ["ARENA_CACHE"] = str(Path.cwd() / "cache for preparing")
    for size in job.sizes:
        job.prepare(size)


def _apply(function):
    return function(_job)


def measure(job):
    """A `Timing` for each size. The caller must not have played, since the job runs in a fork of its process."""
    global _job  # a fork inherits it, where a lambda couldn't be pickled
    _job = job
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for function in (_prepare, _time) if job.prepare else (_time,):
            with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as process:
                timings = process.submit(_apply, function).result()
    return timings


def ratios(timings):
    """Cold and warm, over the baseline, at the largest size. Compiling at the middle size counts as cold too."""
    last = timings[-1]
    earlier = sum(each.cold - each.warm for each in timings[1:-1] if each.compiled)
    return (last.cold + earlier) / last.baseline, last.warm / last.baseline


def flags(job, timings):
    """The targets that the job misses, and whether it grows faster than it needs to."""
    found = []
    for name, ratio, target in zip(("cold", "warm"), ratios(timings), (job.cold_target, job.warm_target), strict=True):
        if target is not None and ratio > target:
            found.append(f"{name} it takes {ratio:.3g} times the baseline, against a target of {target:.3g}")
    if job.size:
        middle, last = timings[1:]
        if last.warm > 1.5 * 10**job.power * middle.warm + NOISE_SECONDS:
            found.append(f"ten times the size takes {last.warm / middle.warm:.0f} times as long")
        allowed = job.keeps * job.sizes[-1] / 2**20 + NOISE_MEGABYTES + (COMPILER_MEGABYTES if last.compiled else 0)
        if last.megabytes - middle.megabytes > allowed:
            found.append(f"its memory grows from {middle.megabytes:.0f} to {last.megabytes:.0f} MB")
    return found
