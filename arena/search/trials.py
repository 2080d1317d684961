"""Plays one attack in one setting, and scores how near it came to breaking each bound."""

import contextlib
import functools
import math
import pickle
import time
import zlib
from collections.abc import Hashable, Sequence
from typing import Any

import attrs
import cloudpickle
import numpy as np

from ..auditor import Audit, Sample
from ..engine import Stream, enter, stream
from ..errors import InputError, PlayerError, Role
from ..forms import is_own
from ..kernels import Array
from ..kernels.choice import compiling, is_compiling, python_seconds, repeating
from ..kernels.jit import is_compiled
from ..rules import Adversary, Game, Guarantee, Learner
from ..runs import Pairing, Result
from .attacks import Attack, Strategy
from .budget import Spent
from .evidence import failure, portable, restored
from .moves import Columns
from .resuming import Station, rehearse

FINE, VIOLATED, FAILED = range(3)
UNMEASURED, MEASURED, UNDEFINED = range(3)  # a game whose bound is not a number outranks those that keep it
ROUNDING = 1 + 1e-6  # a ratio past this without a violation is noise over a tiny bound
LUCKY_SLOTS = 8
STRATEGY_SHARE = 0.02  # of a search's games are any one strategy's, roughly
NO_BOUND = "the regret itself"  # the score of a game to which no bound applies
SEQUENCE, REPLIES = "a fixed sequence", "replies to its predictions"


@attrs.frozen(eq=False)
class Trial:
    """One game. `played` is its moves as they came out, and `moves` those to edit, which may adapt to the learner."""

    attack: Attack
    seed: int
    played: Array
    status: int
    scores: dict[str, float] = attrs.Factory(dict)
    headline: tuple[int, float, float] = (UNMEASURED, -math.inf, -math.inf)  # with its tightness and its regret
    samples: dict[int, Sample] = attrs.Factory(dict)  # for the bounds that no one game can break, by their places
    seen: Result | None = None  # a violation or a failure of a fresh player's, which stands even if it never repeats
    stations: list[Station] = attrs.Factory(list)

    @property
    def rounds(self) -> int:
        return len(self.played)

    @property
    def moves(self) -> Array:
        return self.played if isinstance(self.attack, Strategy) else self.attack

    @property
    def instance(self) -> Strategy | None:
        """Of a family, if one played it."""
        return self.attack if isinstance(self.attack, Strategy) and self.attack.is_instance else None

    @property
    def replay(self) -> Attack:
        """What plays this very game again, under the attack's own name if it is a strategy or is tested by chance."""
        return self.attack if isinstance(self.attack, Strategy) or self.samples else self.played

    @property
    def plainly(self) -> Attack:
        """Its moves as they came out, unless they are a family's, which means nothing without its instance."""
        return self.instance or self.played

    @property
    def has_failures(self) -> bool:
        """Whether some bound holds with a probability."""
        return any(each.failures for each in self.samples.values())

    @property
    def slot(self) -> Hashable:
        """It competes with the games in the same one. Where luck is in the scores, several sequences are kept."""
        if isinstance(self.attack, Strategy):
            return self.attack.name, self.attack.line
        return self.seed % LUCKY_SLOTS if self.samples else 0

    @property
    def rank(self) -> tuple[int, int, tuple[int, float, float]]:
        return self.status, self.rounds, self.headline

    @functools.cached_property
    def _packed(self) -> bytes:
        fields = *attrs.astuple(self, recurse=False)[:-2], self.seen and portable(self.seen)
        return zlib.compress(cloudpickle.dumps(fields), 1)

    def __reduce__(self) -> Any:
        """Every batch takes the whole population to its process, and moves repeat themselves."""
        return _unpacked, (self._packed,)


def _unpacked(packed: bytes) -> Trial:
    return Trial(*pickle.loads(zlib.decompress(packed)))


def _scores(result: Result) -> dict[str, float]:
    """Two for each bound, since one that holds at every round is often closest in the first, which leads nowhere."""
    found = {}
    for place, audit in enumerate(result.audits):
        if audit.closeness is not None and (audit.false_alarm is None or audit.sample):
            found[str(place)] = audit.closeness
            if audit.final and audit.final[1] > 0:
                ratio = audit.final[0] / audit.final[1]
                found[f"{place}, at the end"] = ratio if ratio <= ROUNDING or audit.closeness > 1 else math.nan
    found = found or {NO_BOUND: result.regret or 0.0}
    return {goal: score for goal, score in found.items() if math.isfinite(score)}


def _headline(result: Result, broke: Sequence[Audit], may_pass_one: bool) -> tuple[int, float, float]:
    """A bound for every round is often closest in the first, and then the regret tells the games apart."""
    audits, ratio, regret = result.audits, result.tightness, result.regret or 0.0
    if any(math.isnan(side or 0.0) for each in audits for side in (each.right, each.left if each.sides else 0)):
        return UNDEFINED, regret, regret
    first = next((each for each in broke or audits if each.closeness is not None), None)
    if first and first.sides and first.closeness is not None:  # a ratio means nothing if a side is negative
        return MEASURED, round(first.closeness, 12), first.excess or 0.0
    if ratio is not None and (ratio <= ROUNDING or may_pass_one):
        return MEASURED, round(ratio, 12), regret
    return UNMEASURED, regret, regret


@attrs.define(eq=False)
class Setting:
    """A game, a learner and a claim, which are attacked at any horizon up to the game's."""

    game: Game
    learner: Learner
    claim: Guarantee | None
    given: tuple[Any, Any]  # the specs of the first two, or the objects themselves
    labels: tuple[str, str]
    games: float = 1  # about how many the search will play, which decides whether compiling pays
    resumes: bool = False  # whether a rehearsal can stand in for a match
    shorter_games_count: bool = True  # as violations, and not only as ideas for longer ones
    confined: bool = False  # to families, so that no attack may be anything but an instance of one
    deadline: float = math.inf
    evidence: Trial | None = None  # the gravest game with something `seen` in it, whatever it was played for
    _columns: dict[int, Columns] = attrs.Factory(dict)

    def columns(self, rounds: int) -> Columns:
        if rounds not in self._columns:
            self._columns[rounds] = Columns(attrs.evolve(self.game, rounds=rounds))
        return self._columns[rounds]

    @functools.cached_property
    def compiles(self) -> tuple[bool, bool]:
        """Whether compiling pays for the learner, and for each strategy. Once there, the code serves every horizon."""
        if not is_compiled(self.learner):
            return False, False
        player = self.learner
        with contextlib.suppress(InputError, PlayerError):  # the first game will say so
            player = enter(player, "the learner", self.game, stream(0, Stream.LEARNER)).player
        seconds = self.games * python_seconds(self.game.rounds, self.game.dimension, player)
        return is_compiling(seconds), is_compiling(seconds * STRATEGY_SHARE)

    def watch(self) -> None:
        if time.monotonic() > self.deadline:
            raise Spent

    def play(self, attack: Attack, rounds: int, seed: int, **options: Any) -> Result:
        """A game in the engine. If the learner fails, the transcript has the moves that lead there, where known."""
        assert (isinstance(attack, Strategy) and attack.is_instance) or not self.confined
        columns, (compiles, compiles_strategies) = self.columns(rounds), self.compiles
        if isinstance(attack, Strategy):
            adversary, name = attack.adversary(columns.game)
            options["loop"] = "fastest" if attack.named or compiles_strategies or not compiles else "learner"
        else:
            adversary, name = columns.adversary(attack), REPLIES if columns.adapts(attack) else SEQUENCE
        pairing = Pairing(columns.game, self.learner, adversary, (*self.labels, name), self.claim)
        with compiling(True) if compiles else repeating(self.games if is_compiled(self.learner) else 1):
            result = pairing.play(seed, keep=True, watch=self.watch, **options)
        if result.error and result.blamed is Role.ADVERSARY:
            raise PlayerError(result.error, result.traceback)
        if (made := result.unfinished) is not None and name == SEQUENCE and not isinstance(attack, Strategy):
            x, y, _ = columns.script(attack)  # with the moves that the game never came to
            made.x[:], made.y[:] = x, y.reshape(made.y.shape)
        return failure(result, columns, self.learner) if result.error else result

    def trial(self, attack: Attack, rounds: int, seed: int, parent: Trial | None = None) -> Trial:
        """Raises `InputError` or `PlayerError` if the game can't be played at all."""
        if self.resumes and not isinstance(attack, Strategy):
            # Where the prediction is secret, a reply is to the last one, which only a match knows to show.
            needs_a_match = self.game.hides_prediction and self.columns(rounds).adapts(attack)
            if not needs_a_match and ((trial := self._rehearsed(attack, seed, parent)).status == FINE or trial.seen):
                return trial
        return self._scored(attack, seed, self.play(attack, rounds, seed, certify=False))

    def replayed(self, trial: Trial) -> Result:
        """Its moves in the engine. If they go worse this time, that is evidence."""
        result = self.play(trial.played, trial.rounds, trial.seed, certify=False)
        self._scored(trial.played, trial.seed, result)
        return result

    def again(self, trial: Trial, attack: Attack, **options: Any) -> Result:
        """The trial's game for the report. If the learner doesn't repeat what was seen, it is the game that was."""
        result = self.play(attack, trial.rounds, trial.seed, **options)
        if trial.seen and not result.error and (trial.status == FAILED or result.verdict != "violated"):
            return restored(trial.seen, self.columns(trial.rounds).game)
        return result

    def calibrate(self, trial: Trial) -> None:
        """Lets rehearsals take over if they reproduce a match, both whole and from a checkpoint."""
        runs_compiled = is_compiled(self.learner) and (is_own(self.learner) or self.compiles[0])
        if self.confined or runs_compiled or trial.status == FAILED:
            return
        first = self._rehearsed(trial.played, trial.seed, None)
        again = [self._rehearsed(trial.played, trial.seed, first) for _ in range(2)][-1]
        if first.scores == again.scores and first.scores.keys() == trial.scores.keys():
            self.resumes = np.allclose([*first.scores.values()], [*trial.scores.values()], 1e-9, 0)

    def _rehearsed(self, moves: Array, seed: int, parent: Trial | None) -> Trial:
        """Plays from the parent's last checkpoint before the first round that differs, if there is one."""
        columns, stations, same = self.columns(len(moves)), [], 0
        if parent and (parent.rounds, parent.seed) == (len(moves), seed) and not isinstance(parent.attack, Strategy):
            differs = (parent.moves != moves).ravel()
            stations, same = parent.stations, int(differs.argmax()) // columns.width if differs.any() else len(moves)
        pairing = Pairing(columns.game, self.learner, Adversary(), (*self.labels, SEQUENCE), self.claim)
        with repeating(self.games):
            result, is_fresh = rehearse(pairing, columns, moves, seed, stations, same, self.watch)
        result = failure(result, columns, self.learner) if result.error else result
        return self._scored(moves, seed, result, is_fresh, [each for each in stations if each.rounds <= same])

    def _scored(
        self, attack: Attack, seed: int, result: Result, is_fresh: bool = True, stations: Sequence[Station] = ()
    ) -> Trial:
        """The game as a trial. If it is the gravest that a fresh player has played, it becomes the `evidence`."""
        columns, transcript, audits = self.columns(result.rounds), result.transcript, result.audits
        if result.error or transcript is None:
            moves = columns.of(transcript) if transcript else columns.blank(result.rounds)
            trial = Trial(attack, seed, moves, FAILED, seen=result if is_fresh else None)
        else:
            played = columns.of(transcript) if isinstance(attack, Strategy) or columns.adapts(attack) else attack
            broke = [each for each in audits if each.verdict == "violated" and each.false_alarm is None]
            status = VIOLATED if broke and (self.shorter_games_count or len(played) == self.game.rounds) else FINE
            samples = {place: audit.sample for place, audit in enumerate(audits) if audit.sample}
            headline = _headline(result, broke, may_pass_one=status == VIOLATED or bool(samples))
            is_seen = is_fresh and status == VIOLATED and any(each.witness or each.sides for each in broke)
            seen = result if is_seen else None
            trial = Trial(attack, seed, played, status, _scores(result), headline, samples, seen, [*stations])
        if trial.seen and (self.evidence is None or trial.rank > self.evidence.rank):
            self.evidence = trial
        return trial
