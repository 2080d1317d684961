import math
from collections.abc import Sequence
from typing import Any, ClassVar

import attrs
import numpy as np

from arena.auditor import unmet
from arena.errors import CannotPlay
from arena.kernels import Array
from arena.needs import Need
from arena.rules import Adversary, Game, Guarantee, View
from arena.rules.parameters import whole

from ._graph import Play
from ._moves import MAX_MOVES, Moves, TooLarge
from ._solver import Solver

TRIAL_ROUNDS = 32
ROUNDING = 1e-9  # an excess this small, beside the learner's losses, breaks nothing


@attrs.define(slots=False)
class Exact(Adversary):
    """Searches a small game in full, for the play that comes nearest to breaking the claim at any round or comparator.

    Without a claim, it breaks one of the learner's own guarantees if it can, and otherwise maximises the regret.

    Its moves are those whose every entry, of x and of y, is one of `levels` evenly spaced values from low to high.
    A value in between may do better.

    It tries every move on copies of the learner, and merges the positions in which the copies look the same and the
    comparators' totals are equal. A copy may miss some of a learner's state, so only `arena prove` gives a proof.

    It refuses a game that needs more than `limit` tries, and a learner that randomises after its start. (The arena's
    own draw in `choice` is no obstacle: regret is under the distribution.) A bound that depends on the data needs more
    tries. If they are too many, it says so and maximises the regret, or with `fallback=False` it refuses.
    """

    needs = (Need("full and immediate feedback", lambda game: game.feedback == "full" and not game.delay),)
    slow: ClassVar[bool] = True

    levels: int = 2
    limit: int = 200_000
    fallback: bool = True

    def start(self, game: Game, rng: np.random.Generator) -> None:
        whole(self.limit, "limit", 1, 10**9)
        self.moves = self.grid(game)
        self.guarantees: list[Guarantee] = []
        self.maximised, self.skipped = "regret", list[str]()

    def hear_guarantees(self, guarantees: Sequence[Guarantee]) -> None:
        self.guarantees = [each for each in guarantees if not (unmet(each, self.moves.game) or each.by_chance)]

    def grid(self, game: Game) -> Moves:
        return Moves(game, whole(self.levels, "levels", 2, MAX_MOVES))

    def remark(self, game: Game) -> str:
        skipped = f" The game is too large to solve for: {'; '.join(self.skipped)}." if self.skipped else ""
        searched = f"It tried the games in which {self.moves} on copies of the learner"
        return f"{searched}, and played the one with the most {self.maximised}.{skipped}"

    def context(self, view: View) -> Array:
        if view.t == 1:
            self._solve(view, None)
        return np.asarray(self.moves.x[self.play[view.t - 1]])

    def outcome(self, view: View) -> Any:
        if view.t == 1 and not view.game.x_size:
            self._solve(view, view.prediction)
        place = self.play[view.t - 1 : view.t]
        if view.t <= len(self.planned):  # the plan was made on copies, so check it on the learner itself
            loss = view.game.losses(np.array([view.prediction]), self.moves.y[place])[0]
            if not math.isclose(loss, self.planned[view.t - 1], rel_tol=0, abs_tol=self.tolerance):
                raise CannotPlay(f"in round {view.t}, the learner didn't play as its copies did")
        return self.moves.y[place[0]]

    def _solve(self, view: View, prediction: Any) -> None:
        try:
            view.fork()
        except TypeError as error:
            raise CannotPlay(f"it works on copies, and the learner can't be copied: {error}") from None
        # Two trials catch what a fingerprint can't: chance or state from outside the learner.
        trial = view.rng.integers(len(self.moves), size=min(view.game.rounds, TRIAL_ROUNDS))
        first, second = (list(self.moves.predictions(view.fork(), prediction, trial)) for _ in range(2))
        if not np.array_equal(first, second):
            raise CannotPlay("two copies of the learner played differently: it randomises, or they share state")
        solver, regret = Solver(self.moves, view.fork, prediction), Guarantee("regret", 0.0, regret=view.game.regret)
        moves, self.planned, _ = self._breach(solver) or solver.worst_play(regret, self.limit)
        self.tolerance = 1e-12 * _size(self.planned)
        self.play = np.resize(moves, view.game.rounds)  # the worst round may come before the last

    def _breach(self, solver: Solver) -> Play | None:
        """The worst game for a claim, or for the first of the learner's guarantees that can be broken."""
        for place, guarantee in enumerate(self.guarantees):
            try:
                play = solver.worst_play(guarantee, self.limit // 20 if place else self.limit)
            except TooLarge:
                if not self.fallback:
                    raise
                self.skipped.append(guarantee.name)
                continue
            if guarantee.claimed or play.excess > ROUNDING * _size(play.losses) * len(play.losses):
                self.maximised = f"regret less the bound ({guarantee.name})"
                return play
        return None


def _size(losses: Array) -> float:
    return float(np.abs(losses[np.isfinite(losses)]).max(initial=0.0))
