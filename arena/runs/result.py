"""What one game came to."""

import os

import attrs

from ..auditor import Audit, Curve, Findings, Verdict, worst
from ..auditor.verdicts import finite
from ..display import Displayed
from ..errors import InputError, PlayerError, Role
from ..files import spare_inputs
from ..rules import Learner, Transcript
from . import storage


@attrs.frozen(eq=False)
class Result(Displayed):
    """One game. If a player failed, `error` says who and when, and there are no figures and no verdict."""

    _view = "games:result_view"

    game: str
    learner: str
    adversary: str
    rounds: int
    seed: int
    loss: float | None = None
    regret: float | None = None  # against the best member found of the game's class
    tightness: float | None = None
    audits: tuple[Audit, ...] = ()
    error: str | None = None
    traceback: str | None = attrs.field(default=None, repr=False)
    transcript: Transcript | None = attrs.field(default=None, repr=False)
    curve: Curve | None = attrs.field(default=None, repr=False)
    remark: str | None = attrs.field(default=None, repr=False)  # the adversary's, or on the evidence
    blamed: Role | None = attrs.field(default=None, repr=False)  # for the error
    unfinished: Transcript | None = attrs.field(default=None, repr=False)  # the moves that led to it
    measures: dict[str, float] = attrs.Factory(dict)  # at the end, by name
    curves: dict[str, Curve] = attrs.field(factory=dict, repr=False)  # of the measures, and of claims' sides
    _player: Learner | None = attrs.field(default=None, repr=False)
    _whole: bool = attrs.field(default=True, repr=False)  # False if a saved game's guarantee needs code that it lacks

    @property
    def verdict(self) -> Verdict | None:
        """The worst of the audits that apply."""
        verdicts: list[Verdict] = [audit.verdict for audit in self.audits]
        return None if self.error else worst(verdicts if self._whole else [*verdicts, "inconclusive"])

    def audited(self, found: Findings, transcript: Transcript | None, player: Learner | None) -> "Result":
        figures = (found.loss, found.regret, found.tightness, found.audits)
        names = (self.game, self.learner, self.adversary, self.rounds, self.seed)
        measures, curves = found.measures, found.curves
        return Result(
            *names, *figures, transcript=transcript, curve=found.curve, measures=measures, curves=curves, player=player
        )

    def failed(self, error: PlayerError) -> "Result":
        return attrs.evolve(self, error=str(error), traceback=error.trace, blamed=error.role)

    def to_json(self) -> dict[str, object]:
        """The record that `--json` prints."""
        return {
            "game": self.game,
            "learner": self.learner,
            "adversary": self.adversary,
            "rounds": self.rounds,
            "seed": self.seed,
            "loss": finite(self.loss),
            "regret": finite(self.regret),
            "tightness": finite(self.tightness),
            "verdict": self.verdict,
            "error": self.error,
            "audits": [audit.to_json() for audit in self.audits],
        } | ({"measures": {name: finite(value) for name, value in self.measures.items()}} if self.measures else {})

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the transcript, for `audit`, `replay` and NumPy. A .csv, .xlsx or .parquet gets x and y alone."""
        if self.transcript is None:
            raise InputError(f"there is no transcript to save: {self.error or 'play with keep=True'}")
        spare_inputs(path, self._inputs)
        labels = {"game": self.game, "learner": self.learner, "adversary": self.adversary, "seed": self.seed}
        storage.save(path, self.transcript, labels, self._player, self.audits)
