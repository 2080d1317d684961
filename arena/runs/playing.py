"""Plays one game, and audits it."""

import re
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import attrs

from ..auditor import CLAIM, FALSE_ALARM, Auditor
from ..auditor.formula import check_syntax
from ..engine import Loop, Match, Streams, enter, guarantees_of
from ..engine.chance import differs_as_python, was_disturbed
from ..errors import CannotPlay, InputError, PlayerError, suggestion
from ..kernels.choice import ahead, python_seconds
from ..rules import Adversary, Bound, Game, Guarantee, Learner, Lemma
from ..rules.measure import MeasureFunction, Measures, by_name, named, offered_by
from ..rules.parameters import whole
from ..specs import GivenAdversary, build, describe
from ..specs.sources import Folder
from .families import Within, against, drawn, name_in_results
from .result import Result

GivenClaim = Bound | Guarantee | None
GivenLemma = Lemma | Callable[..., Any] | str | None
_GivenMeasure = MeasureFunction | str
GivenMeasures = _GivenMeasure | Sequence[_GivenMeasure] | Mapping[str, _GivenMeasure]
GivenFamily = Within | GivenAdversary | None
Progress = Callable[[int, int], None]  # is told how much is done, and of how much

SMALL_GAME = 2**16  # T · d
CURVE_POINTS = 500
FIRST_ROUNDS = 16  # of a compiled learner, which are compared with its Python
MAX_SEED = 2**63 - 1


def label(given: object) -> str:
    """A game's or player's name in results: its spec as it was typed, or else one made for it."""
    return given.strip() if isinstance(given, str) else describe(given)


def as_measures(given: GivenMeasures, folder: Folder = None) -> Measures:
    """Each is a function, `file.py:function`, or the name of one that the game or the adversary offers."""

    def built(each: _GivenMeasure) -> Measures:
        if not isinstance(each, str):
            return by_name([each])
        if each.isidentifier():
            return {each: None}
        function, name = build("function", each, folder=folder), re.search(r":\s*(\w+)\s*$", each)
        return {name[1]: function} if name else by_name([function])

    if isinstance(given, Mapping):
        return named((k, build("function", v, folder=folder) if isinstance(v, str) else v) for k, v in given.items())
    listed = given if isinstance(given, Sequence) and not isinstance(given, str) else [given]
    return named(pair for each in listed for pair in built(each).items())


def with_their_code(measures: Measures, *owners: object) -> Measures:
    """Those that were only named are among the ones that a game or an adversary offers."""
    offered = offered_by(*owners) if measures else {}
    for name in (name for name, function in measures.items() if function is None and name not in offered):
        advice = suggestion(name, offered) if offered else f"Give your own as file.py:{name}"
        raise CannotPlay(f"neither the game nor the adversary offers a measure {name}. {advice}")
    return {name: function or offered[name] for name, function in measures.items()}


def as_guarantee(
    claim: GivenClaim,
    folder: Folder = None,
    in_expectation: bool = False,
    with_probability: float | None = None,
    lemma: GivenLemma = None,
    measures: GivenMeasures = (),
    within: GivenFamily = None,
) -> Guarantee | None:
    """A claim is a number, a formula, a function, `file.py:function`, or a whole guarantee. A lemma takes its place."""
    if lemma is not None:
        if claim is not None:
            raise InputError("give either a claim or a lemma: to check both at once, yield them from guarantees()")
        function = None if isinstance(lemma, Lemma) else build("function", lemma, folder=folder)
        claim = Lemma("lemma", function, statement=label(lemma)) if function else lemma
    by_chance = in_expectation or with_probability is not None
    if claim is None:
        if by_chance:
            raise InputError("in expectation and with a probability say how a claim holds: give the claim too")
        if measures:
            raise InputError('a search needs a claim that names the measure, as in "cost <= 2*optimum"')
        return None
    if not isinstance(claim, Guarantee):
        bound: Any = claim
        if isinstance(claim, str) and re.search(r":\w+\s*$", claim):
            bound = build("function", claim, folder=folder)
        elif isinstance(claim, str):
            check_syntax(claim)
        claim = Guarantee(
            CLAIM, bound, statement=claim if isinstance(claim, str) else describe(claim), allows_delay=True
        )
    if measures:
        claim = attrs.evolve(claim, measures={**claim.measures, **as_measures(measures, folder)})
    if within is not None and claim.within is None:
        claim = attrs.evolve(claim, within=Within.of(within, folder))
    if by_chance:
        claim = attrs.evolve(claim, in_expectation=bool(in_expectation), with_probability=with_probability)
    return claim if claim.claimed else attrs.evolve(claim, claimed=True)


@attrs.frozen
class Pairing:
    """A game and its players, built once and ready to play with any seed."""

    game: Game
    learner: Learner
    adversary: Adversary
    labels: tuple[str, str, str]
    claim: Guarantee | None = None
    measures: Measures = attrs.Factory(dict)  # to report, and for guarantees to name

    @classmethod
    def of(
        cls, game: Any, learner: Any, adversary: Any, rounds: int | None = None, claim: GivenClaim = None
    ) -> "Pairing":
        horizon: dict[str, Any] = {} if rounds is None else {"rounds": rounds}
        built = build("game", game, **horizon), build("learner", learner), build("adversary", adversary)
        return cls(*built, (label(game), label(learner), label(adversary)), as_guarantee(claim))

    def play(
        self,
        seed: int = 0,
        *,
        keep: bool = False,
        curve_points: int = 0,
        false_alarm: float = FALSE_ALARM,
        certify: bool = True,
        loop: Loop = "fastest",
        progress: Progress | None = None,
        afterwards: Callable[[Match], None] | None = None,
        watch: Callable[[], None] | None = None,
        confirm: bool = True,
        streams: Streams | None = None,  # the seed's, unused, if the caller has made them already
    ) -> Result:
        """A player's failure goes in the result. A wrong call raises `InputError`, and a wrong pair `CannotPlay`.

        Numba's integers aren't Python's. So with `confirm`, a user's compiled learner is played again as Python if it
        breaks a bound, or if its first rounds differ as Python, and that game is the result.
        """
        game, (_, learner_name, adversary_name) = self.game, self.labels
        if (instance := drawn(self.adversary, game, seed)) is not self.adversary:
            adversary_name = name_in_results(instance)
        result, match = Result(*self.labels[:2], adversary_name, game.rounds, seed), None
        streams = streams or Streams.of(seed)
        try:
            learner = enter(self.learner, f"the learner {learner_name}", game, streams.learner)
            adversary = enter(instance, f"the adversary {adversary_name}", game, streams.adversary)
            measures = with_their_code(self.measures, game, adversary.player)
            guarantees = guarantees_of(learner, game, self.claim, adversary.player, measures)
            guarantees = [against(each, instance, adversary.player, game) for each in guarantees]
            adversary.player.hear_guarantees(guarantees)
            auditor = Auditor(game, guarantees, false_alarm, curve_points, certify, measures)
            whole_game, weights = keep or auditor.needs_transcript, keep or auditor.runs_functions
            with ahead(python_seconds(game.rounds, game.dimension, learner.player)):
                match = Match(game, learner, adversary, seed, whole_game, weights, loop, watch)
                in_doubt, differs = confirm and bool(match.learner.predict.guard), False
                for block in match.blocks():
                    if in_doubt and certify and auditor.ledger.played == 0:
                        differs = differs_as_python(learner, block[:FIRST_ROUNDS])
                    auditor.add(block)
                    if progress:
                        progress(auditor.ledger.played, game.rounds)
                if match.fork.count and was_disturbed(learner, match.transcript):
                    raise CannotPlay(f"{adversary.who.name} plays on copies of the learner, which share its state")
                if auditor.runs_functions:  # they may read the learner, whose object a compiled step leaves behind
                    match.learner.player()
                findings = auditor.finish(match.transcript)
                if afterwards:
                    afterwards(match)
        except PlayerError as error:
            return attrs.evolve(result.failed(error), unfinished=match.unfinished() if match and keep else None)
        result = result.audited(findings, match.transcript if keep else None, self.learner)
        if in_doubt and (differs or result.verdict == "violated"):
            plain = self.play(
                seed,
                keep=keep,
                curve_points=curve_points,
                false_alarm=false_alarm,
                certify=certify,
                loop="interpreted",
                progress=progress,
                afterwards=afterwards,
                watch=watch,
            )
            if not plain.error:
                if differs or plain.verdict != result.verdict:
                    problem = f"{learner.who.name} plays differently compiled, so it ran as Python"
                    warnings.warn(problem, RuntimeWarning, stacklevel=2)
                return plain
        return attrs.evolve(result, remark=remark) if (remark := adversary.player.remark(game)) else result


def as_seed(seed: object) -> int:
    return whole(seed, "the seed", 0, MAX_SEED)


def play(
    game: Game | str,
    learner: Learner | type[Learner] | str,
    adversary: Adversary | type[Adversary] | str,
    *,
    rounds: int | None = None,
    seed: int = 0,
    claim: GivenClaim = None,
    lemma: GivenLemma = None,
    measures: GivenMeasures = (),
    within: GivenFamily = None,
    in_expectation: bool = False,
    with_probability: float | None = None,
    keep: bool | None = None,
    false_alarm: float = FALSE_ALARM,
    progress: Progress | None = None,
) -> Result:
    """Plays a game, and audits it against the learner's guarantees, or against `claim` or `lemma` instead.

    The claim is of every game, unless it is `in_expectation` or `with_probability`; then one game can't decide it.
    It may name the `measures`, which are functions of the transcript. The result has their values.
    A claim `within` a family applies only if the adversary is of that family.
    With `keep`, the result has the transcript and the curve, to save and to plot. By default small games do.

    >>> result = play("experts(d=10)", "ewa", "contrarian", rounds=100)
    >>> result.verdict, round(result.audits[0].bound, 2)
    ('holds', 18.42)
    """
    stated = as_guarantee(claim, None, in_expectation, with_probability, lemma, within=within)
    pairing = attrs.evolve(Pairing.of(game, learner, adversary, rounds, stated), measures=as_measures(measures))
    keep = pairing.game.rounds * pairing.game.dimension <= SMALL_GAME if keep is None else keep
    points = CURVE_POINTS if keep else 0
    return pairing.play(as_seed(seed), keep=keep, curve_points=points, false_alarm=false_alarm, progress=progress)


def game(spec: Game | str, **parameters: Any) -> Game:
    """The game that a spec names, with any parameters changed.

    >>> game("experts(d=3)", rounds=50).B
    1.0
    """
    built: Game = build("game", spec, **parameters)
    return built
