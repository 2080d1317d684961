"""The search from start to report: hunt, shrink, recheck."""

import math
from collections.abc import Iterator, Sequence

import attrs

from ..auditor import FALSE_ALARM, Pooled
from ..auditor.recheck import rechecked
from ..auditor.verdicts import finite
from ..errors import InputError, PlayerError
from ..rules import Guarantee
from ..runs import (
    GivenClaim,
    GivenFamily,
    GivenLemma,
    GivenMeasures,
    Progress,
    Result,
    as_guarantee,
    as_seed,
    game as build_game,
    label,
)
from ..runs.chance import lasting_state
from ..runs.playing import CURVE_POINTS
from ..specs import GivenAdversary, GivenGame, GivenLearner, build
from ..workers.cluster import Scheduler
from .attacks import Attack
from .budget import Budget
from .drawing import best_hunt, has_ranges
from .entrants import families, strategies
from .expectation import ENTRANTS, tested, with_verdicts
from .hunt import Hunt
from .outcome import Stress
from .processes import processes
from .shrinking import shrunk
from .trials import FINE, SEQUENCE, Setting, Trial
from .watchdog import Hung, interrupting
from .wording import in_words

MAX_NUMBERS = 2 * 10**7  # T · d
IF_FOUND = 0.06  # of the budget goes to making a violation worse
IMPROVEMENT = 0.01
LEAST_SECONDS_TO_COMPILE = 10.0  # a first run spends half as long compiling
GAMES_A_SECOND = 200  # compiled

Adversaries = Sequence[GivenAdversary] | GivenAdversary


def stress(
    game: GivenGame,
    learner: GivenLearner,
    *,
    claim: GivenClaim = None,
    lemma: GivenLemma = None,
    measures: GivenMeasures = (),
    within: GivenFamily = None,
    in_expectation: bool = False,
    with_probability: float | None = None,
    rounds: int | None = None,
    seconds: float | None = None,
    examples: int | None = None,
    seed: int = 0,
    adversaries: Adversaries = (),
    registered: bool = True,
    workers: int | None = None,
    scheduler: Scheduler = None,
    false_alarm: float = FALSE_ALARM,
    progress: Progress | None = None,
) -> Stress:
    """Searches games of up to `rounds` rounds for the one that comes closest to breaking the learner's guarantees,
    or `claim` or `lemma` instead. A number in the two specs may be a range, as in `convex(d=between(1, 50))`.

    It stops after `seconds` (by default 30) or `examples` games, whichever comes first; with `examples` alone, a seed
    always gives the same result. `adversaries` join the search, as do the built-in and installed ones if `registered`.
    `within` confines it to a family: an adversary whose open parameters it draws, edits and shrinks.
    It plays in this process, unless given several `workers` or a Dask `scheduler`.
    A claim `in_expectation` or `with_probability` is tested on fresh seeds, against the best attack found.

    >>> found = stress("convex(d=2)", "eg", claim="sqrt(T*log(d)/2)", rounds=50, examples=100, registered=False)
    >>> found.verdict, found.smallest.rounds
    ('violated', 1)
    """
    stated = as_guarantee(claim, None, in_expectation, with_probability, lemma, measures, within)
    budget = Budget(seconds, examples, progress)
    search = Search(stated, rounds, budget, seed, adversaries, registered, false_alarm, workers, scheduler, within)
    return search.run(game, learner)


@attrs.frozen
class Search:
    claim: Guarantee | None
    rounds: int | None
    budget: Budget
    seed: int = attrs.field(converter=as_seed)
    adversaries: Adversaries = ()
    registered: bool = True
    false_alarm: float = FALSE_ALARM
    workers: int | None = None
    scheduler: Scheduler = None
    within: GivenFamily = None

    def run(self, game: GivenGame, learner: GivenLearner) -> Stress:
        if not 0 < self.false_alarm < 1:
            raise InputError(f"the false-alarm rate must lie between 0 and 1, not {self.false_alarm}")
        try:
            with interrupting(self.budget.seconds):
                if has_ranges(game, learner):
                    return self.finish(best_hunt((game, learner), self.start, self.budget, self.seed))
                hunt = self.start(game, learner)
                hunt.open()
                return self.finish(hunt)
        except Hung as hung:
            result = Result(label(game), label(learner), SEQUENCE, self.rounds or 0, self.seed)
            result = result.failed(PlayerError(f"the learner {result.learner} failed: {hung}", hung.failure.trace))
            return Stress(result, result, self.budget.games, self.budget.elapsed, self.seed)

    def start(self, game: GivenGame, learner: GivenLearner) -> Hunt:
        rules = build_game(game) if self.rounds is None else build_game(game, rounds=self.rounds)
        if (numbers := rules.rounds * max(rules.x_size, rules.y_size)) > MAX_NUMBERS:
            raise InputError(f"T · d is {numbers:,}, and the limit for a search is {MAX_NUMBERS:,}")
        setting = Setting(rules, build("learner", learner), self.claim, (game, learner), (label(game), label(learner)))
        if self.budget.seconds >= LEAST_SECONDS_TO_COMPILE:
            setting.games = min(self.budget.examples, GAMES_A_SECOND * self.budget.seconds)
        named = [given] if isinstance(given := self.adversaries, str) or not isinstance(given, Sequence) else given
        instances, setting.confined = families(rules, setting.learner, self.claim, self.within)
        if named and self.within is not None:
            raise InputError("a search within a family plays no other adversary: give one of the two")
        setting.confined &= not named
        others = [] if setting.confined else strategies(named, rules, self.registered)
        return Hunt(setting, [*instances, *others], self.budget, self.seed)

    def finish(self, hunt: Hunt) -> Stress:
        budget, setting, population = self.budget, hunt.setting, hunt.population
        with processes(hunt, self.workers, self.scheduler) as pool:
            if any(each.samples for each in (hunt.worst, *hunt.leaders(ENTRANTS))):  # only a family's may have them
                worst, verdicts = tested(hunt, lambda until: hunt.run(until, IF_FOUND, *pool), self.false_alarm)
            else:
                hunt.run(budget.end, IF_FOUND, *pool)
                worst, verdicts = hunt.worst, {}
        if setting.evidence and population.status < setting.evidence.status:
            population.offer(setting.evidence)
        smallest = population.smallest or (worst if worst.status != FINE else population.short_failure)
        if smallest:
            setting.deadline = budget.deadline(budget.end)
            smallest, games = shrunk(setting, smallest, worst)
            budget.spend(games)
        setting.deadline = math.inf
        result, least = self._confirmed(setting, worst, smallest, verdicts)
        words = [in_words(each.transcript) if each and each.transcript else () for each in (result, least)]
        closeness = finite(hunt.closeness) if any(audit.closeness is not None for audit in result.audits) else None
        earlier = [score for games, score in hunt.history if games <= hunt.history[-1][0] * 2 / 3][-1:]
        improving = least is None and hunt.closeness > sum(earlier) + IMPROVEMENT * abs(sum(earlier))
        notes = tuple(_notes(hunt, result))
        effort = budget.games, budget.elapsed, self.seed
        traced, instance = hunt.ascent.games, (smallest or worst).instance
        return Stress(result, least, *effort, words[0], notes, words[1], closeness, improving, traced, instance)

    def _confirmed(
        self, setting: Setting, worst: Trial, smallest: Trial | None, verdicts: dict[int, Pooled]
    ) -> tuple[Result, Result | None]:
        """The worst game and the smallest, as the engine plays them and after the recheck."""

        def again(trial: Trial, attack: Attack) -> Result:
            options = {"curve_points": CURVE_POINTS, "false_alarm": self.false_alarm / (1 + self.budget.games)}
            return setting.again(trial, attack, **options)

        least = smallest and rechecked(again(smallest, smallest.plainly))
        if least and least.error:
            return least, least
        result = again(worst, worst.replay)
        if least and least.verdict == "violated":  # so a long game only shows by how much
            return (result if result.verdict == "violated" else least), least
        result = rechecked(with_verdicts(result, verdicts))
        return result, result if result.verdict in ("violated", None) else None


def _notes(hunt: Hunt, worst: Result) -> Iterator[str]:
    for key in hunt.population.counts:
        if key[0] == "trouble":
            yield f"Some games were left out, because the adversary {key[1]} failed in them."
    game = hunt.setting.game
    yield from {each.note for each in worst.audits if isinstance(each, Pooled) and each.note}
    if hunt.ascent.obstacle:
        yield f"The search was slower and had no gradients, since the game can't be traced: {hunt.ascent.obstacle}"
    if not hunt.is_repeatable():
        yield lasting_state(hunt.setting.learner, worst) or (
            "The same moves and seed gave another result later on, so these findings may not replay. Does the learner "
            "keep state in its class or in a global, or draw from anything but the rng that start is given?"
        )
    if (failure := hunt.population.short_failure) and not worst.error:
        yield f"The learner also fails in a game with T = {failure.rounds:,}: search with --rounds {failure.rounds}."
    if hunt.population.status == FINE and not worst.error and worst.rounds < game.rounds:
        yield f"No game of {game.rounds:,} rounds fitted in the time, so the worst one is shorter."
