"""A compiled step is shown the game's own memory. What a user's step was shown is saved before it, and restored after.

Read-only arrays would not do, since Numba writes into them through `np.ascontiguousarray`, `np.dot` and others.
"""

import numpy as np

from ..errors import Role
from ..kernels import compiled, kernel, put
from .history import History


@compiled
class Backup:
    """The round's moves, but for the one that the step `makes`. An adversary sees the last round and weights too."""

    def __init__(self, history: History, role: Role, makes: int | None) -> None:
        self.makes = -1 if makes is None else makes
        self.rounds, weights = (2, history.shown.size) if role is Role.ADVERSARY else (1, 0)
        width = max(column.shape[1] for column in (history.x, history.predictions, history.y))
        self.moves, self.weights = np.zeros((3, self.rounds, width)), np.zeros(weights)


@kernel
def save(backup: Backup, history: History) -> None:
    for move, column in enumerate((history.x, history.predictions, history.y)):
        for back in range(int(move == backup.makes), backup.rounds):
            put(backup.moves[move, back, : column.shape[1]], column[history.row - back])
    put(backup.weights, history.shown[: backup.weights.size])


@kernel
def restore(backup: Backup, history: History) -> None:
    for move, column in enumerate((history.x, history.predictions, history.y)):
        for back in range(int(move == backup.makes), backup.rounds):
            put(column[history.row - back], backup.moves[move, back, : column.shape[1]])
    put(history.shown[: backup.weights.size], backup.weights)
