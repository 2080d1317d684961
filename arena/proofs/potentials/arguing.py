"""From a question to an argument: traces the learner, and tries a typical entry and then each coordinate."""

import inspect
from collections.abc import Iterator

import attrs

from ...auditor import formula_of, is_on_the_regret
from ...auditor.terms import Source
from ...comparators import Finite
from ...errors import CannotPlay, InputError
from ...forms import is_exactly, is_own
from ...rules import Lemma
from ...tracing import Untraceable, trace
from ...tracing.rounds import refusing
from ...tracing.snapshots import Unreadable
from ...tracing.traces import Trace
from ..exact.terms import Unfit
from ..exports import Line
from ..question import Argument, Question
from .certificates import certificate_of, fault_found_by
from .duties import Graphs, Task, comparators_of
from .induction import Induction, Open
from .models import SEVERAL, Model
from .ranges import doubt_about
from .search import Prover
from .wording import obstacle, proof_lines, setting

EXAMPLES = 5, 7  # the dimensions that stand for any. Their terms must be the same.
MOST_COORDINATES = 6
HORIZONS = (50,)  # at which to look for a counterexample
SEARCH_SECONDS = {True: 6.0, False: 5.0}  # of the processor: for a typical entry, and for each coordinate


class Arguer:
    """The questions about one learner and game share its traces, and whatever has been proved."""

    def __init__(self) -> None:
        self.prover, self.traces = Prover(), list[tuple[Trace, Graphs]]()
        self.close = self.prover.worker.close

    def argue(self, question: Question) -> Argument:
        if not isinstance(claim := question.claim, Lemma):
            if not is_on_the_regret(claim) or formula_of(claim).reads == Source.CODE:
                raise InputError("a potential proves a bound on the regret that is a number or a formula")
            try:
                inspect.signature(question.potential).bind("learner", "u", "t")  # type: ignore[arg-type]
            except (TypeError, ValueError):
                raise InputError("a potential is a function of (learner, u, t)") from None
        games = [attrs.evolve(question.game, d=d) for d in EXAMPLES] if question.any_d else [question.game]
        questions = [attrs.evolve(question, game=game) for game in games]
        try:
            self.traces = self.traces or [(_traced(each), {}) for each in questions]
        except (Unfit, Untraceable) as refusal:
            return Argument(reason=str(refusal), horizons=HORIZONS)
        is_small = games[0].dimension <= MOST_COORDINATES and not question.any_d
        ways = [way for way, is_open in ((True, games[0].dimension > 1), (False, is_small)) if is_open]
        failures: list[Argument] = []
        for typical in ways:
            self.prover.seconds = SEARCH_SECONDS[typical] if len(ways) > 1 else sum(SEARCH_SECONDS.values())
            try:
                return self._proof(questions, typical)
            except Open as stuck:
                reason, lines = obstacle(stuck)
                failures.insert(0, Argument(reason=reason, lines=(*setting(stuck.induction), *lines)))
            except (CannotPlay, Untraceable) as refusal:
                limit = f". Coordinates are taken one by one only up to d = {MOST_COORDINATES}"
                failures.append(Argument(reason=f"{refusal}{'' if is_small or question.any_d else limit}"))
        return attrs.evolve(failures[0] if failures[0].lines else failures[-1], horizons=HORIZONS)

    def _proof(self, questions: list[Question], typical: bool) -> Argument:
        question, game, claim = questions[0], questions[0].game, questions[0].claim
        shown, lines = [], list[Line]()
        for k in range(game.dimension if is_exactly(comparators_of(claim, game), Finite) and not typical else 1):
            induction, *others = (
                Induction(Task(each, Model(traced, typical, each.any_d), graphs, k), self.prover)
                for each, (traced, graphs) in zip(questions, self.traces, strict=True)
            )
            if any(list(_reading(induction)) != list(_reading(other)) for other in others):
                raise Unfit("its code is not the same in every dimension")
            shown += induction.run()
            lines = lines or [*setting(induction), *proof_lines(shown)]
        if k:
            lines.append(Line("That is for the first expert. The certificate has each of the others too."))
        where = "in every dimension" if question.any_d else f"with d = {game.dimension}"
        least = " from 2 up" if SEVERAL in induction.model.facts else ""
        scope = f"It covers every legal game {where}{least}, and leaves out the learner's own rounding."
        what = f"{type(question.learner).__name__} keeps to {claim.statement or claim.name} in {game.name}"
        certificate = certificate_of(f"{what}, on real numbers. {scope}", list(dict.fromkeys(shown)))
        if isinstance(claim, Lemma):
            scope += " The lemma is about real numbers, so a float that has underflowed or overflowed may break it."
        if fault := fault_found_by(self.prover.worker, certificate):
            raise Unfit(f"a proof was found, but the checker didn't accept it: {fault}")
        try:
            doubt = doubt_about(induction)
        except Unfit as refusal:
            doubt = f"its numbers aren't shown to stay in range, since {refusal}"
        return Argument(scope=scope, lines=tuple(lines), certificate=certificate, doubt=doubt)


def _traced(question: Question) -> Trace:
    game = question.game
    if question.any_d:
        if any(map(is_own, (game, game.loss, game.domain, game.outcome_space.domain))):
            raise Unfit("a proof for every d needs a built-in game, with a built-in loss and built-in sets")
        return trace(question.learner, game, sizes=("T", "d"))
    if is_own(game):
        blind = object.__new__(type(game))
        vars(blind).update(vars(game), rounds=Unreadable("the game's rules depend on the horizon"))
        with refusing():
            blind.rules()
    try:
        return trace(question.learner, game, sizes=("T",), exact=True)
    except Untraceable:
        return trace(question.learner, game, sizes=("T",))


def _reading(induction: Induction) -> Iterator[object]:
    """All that a proof rests on."""
    model, task = induction.model, induction.task
    yield from (model.failed, model.facts, list(model.names.values()), task.facts, list(induction.given.values()))
    for duty in (*induction.upkeep, *(duty for plan in task.plans for duty in plan)):
        yield duty.values, duty.facts
    for state in (model.first, *(each for round in model.rounds for each in (round.after, round.results))):
        yield {name: list(array.flat) for name, array in state.items()}
    yield [round.facts for round in model.rounds]
