"""How much faster two workers play 10,000 games than one does. It measures wall time, so it needs two idle cores.

python tests/benchmarks/tournament_workers.py
"""

import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from everything import scenario
from timing import row, seconds

import arena


def play(workers):
    with tempfile.TemporaryDirectory() as out:
        assert arena.tournament(scenario(10_000), out=out, workers=workers).verdicts == {"holds": 10_000}


def plain_processes(count):
    command = [sys.executable, "-c", "import plain_loops; plain_loops.ewa(10, 200_000)"]
    for process in [subprocess.Popen(command, cwd=Path(__file__).parent) for _ in range(count)]:
        process.wait()


if __name__ == "__main__":
    works = [partial(work, count) for work in (play, plain_processes) for count in (1, 2)]
    one, two, alone, together = seconds(*works, repeats=3, clock=time.perf_counter)
    row("two workers, times faster than one", one / two)
    row("the same for two plain loops, which is the machine's ceiling", 2 * alone / together)
