import sys
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).parent))  # for the files of learners


@pytest.fixture
def quick(monkeypatch):
    """It saves starting a process for each proof, and looking for counterexamples."""
    in_process = "arena.proofs.potentials.worker.Solver.call"
    monkeypatch.setattr(in_process, lambda _, function, *arguments, **options: function(*arguments))
    monkeypatch.setattr("arena.proofs.every_horizon._counterexample", lambda *_: None)
