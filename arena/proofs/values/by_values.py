"""A certified value function gives the top, and the real learner plays its greedy game for the bottom."""

import contextlib
import itertools
import math
from collections.abc import Callable, Iterator

import attrs
import numpy as np

from ...auditor import class_of, formula_of, is_on_the_regret, known_bound
from ...comparators import Box, Finite, Free, Simplex
from ...engine import guarantees_of
from ...errors import CannotPlay, PlayerError
from ...forms import is_exactly
from ...kernels import Array
from ...regrets import External
from ...rules import Game, Guarantee
from ...runs import Pairing, Result
from ...tracing import Untraceable, trace
from ..by_play import fresh, worst_of
from ..floats import extreme_moves, script, swings
from ..proof import REGRET, UNBROKEN, UNPROVED, Proof, checked_rounds
from ..trust import taken_on_trust
from .backward import Induction, OutOfFuel, System
from .bounding import MOST_AXES
from .intervals import add

FUEL = 8e9  # steps of interval arithmetic, which take about a minute
MOST_MOVES = 5  # numbers that the adversary picks in a round
MOST_CELLS = 1e8  # of all the tables, times the corners of a move
MOST_ROUNDS = 5000
WIDTH, LEAST_WIDTH = 0.01, 1e-4  # relative to the regret: what is aimed at, and where an open claim is given up
SCOPE = (
    "The proof covers every legal game, by a value function that was certified in interval arithmetic. "
    "It leaves out other horizons and the learner's own rounding."
)


def by_values(pairing: Pairing, effort: float, progress: Callable[[float], None]) -> Proof:
    """It may do a share `effort` of the most work, and tells `progress` how much is done. It may raise `CannotPlay`."""
    game, moves, fuel = pairing.game, _moves(pairing.game), effort * FUEL
    (claim,) = guarantees_of(fresh(pairing), game, pairing.claim or REGRET)
    comparators, stops = _comparators(game, claim), _stops(game, claim)
    induction = Induction(_system(pairing, comparators), moves, game.rounds, fuel)
    # Long runs of one move are the likeliest games to part the real learner's floats from its exact steps.
    rows = [np.tile(corner, (game.rounds, 1)) for corner in itertools.product(*moves)]
    switches = {game.rounds // 3, game.rounds // 2, max(game.rounds - 2, 0)} - {0}
    trials = rows + [each for move in extreme_moves(game) for at in sorted(switches) for each in swings(game, move, at)]
    try:
        for each in trials:
            _played(pairing, induction, each)
    except CannotPlay as gap:
        proof = worst_of(pairing, [script(game, each) for each in trials], str(gap), lambda _: None)
        if proof.verdict != "violated":
            raise
        return proof
    top = math.inf
    with contextlib.suppress(OutOfFuel):
        for greedy, top in _refinements(pairing, induction, stops):  # noqa: B007
            rows[2 ** len(moves) :] = greedy
            progress(1 - induction.bench.fuel[0] / fuel)
    proof = worst_of(pairing, [script(game, each) for each in rows], None, lambda _: None)
    return _with_top(proof, top, -stops[-1])


def _refinements(pairing: Pairing, induction: Induction, stops: list[float]) -> Iterator[tuple[list[Array], float]]:
    """Yields the worst games and the top so far, for the regret less the claim, on ever finer tables."""
    rounds, fuel = pairing.game.rounds, induction.bench.fuel
    tops, worst, bottom = [math.inf] * len(induction.system.first.regrets), [], -math.inf
    scale, is_violated = induction.unit, False
    cells, cost, tolerance, goal = max(8, rounds // 2), 0.0, scale * math.sqrt(rounds) / 8, 0.0
    while 3 * cost < (left := fuel[0]) and cells < 2**16:
        each = tolerance / rounds
        tables = {u: induction.tables(u, stops, cells, each) for u, top in enumerate(tops) if top > bottom + goal}
        for u in tables:
            rows = induction.greedy(u, tables[u], each / 16)
            result = _played(pairing, induction, rows)
            audit = result.audits[0]
            if audit.excess is not None and audit.excess > bottom:
                worst, bottom, scale = [rows], audit.excess, max(scale, result.regret or 0.0)
            yield worst, max(tops)
            is_violated |= bool(pairing.claim) and audit.verdict == "violated"
        if is_violated and max(tops) < math.inf:
            return
        for u in tables:
            tops[u] = min(tops[u], induction.certified(u, stops, tables[u], each))
        yield worst, max(tops)
        goal = max(-bottom, LEAST_WIDTH * scale) if pairing.claim else WIDTH * scale
        if is_violated or max(tops) <= bottom + goal:
            return
        cells, cost, tolerance = 2 * cells, left - fuel[0], max(goal / 2, min(tolerance / 2, (max(tops) - bottom) / 8))


def _need(words: str, is_met: bool) -> None:
    if not is_met:
        raise CannotPlay(f"it needs {words}")


def _moves(game: Game) -> Array:
    """The range of each number that the adversary picks."""
    spaces = [space for space in (game.context_space, game.outcome_space) if space.size]
    _need("moves that fill a box", all(space.is_box for space in spaces) and not game.sleeping)
    count = sum(space.size for space in spaces)
    _need(f"at most {MOST_MOVES} numbers in a move, and this game has {count:,}", count <= MOST_MOVES)
    _need(f"at most {MOST_ROUNDS:,} rounds", game.rounds <= MOST_ROUNDS)
    _need("the external regret, and feedback that isn't late", game.regret == External() and not game.delay)
    actions = game.action_space
    _need("actions that fill a simplex or a box", actions.is_convex and is_exactly(actions.domain, Simplex, Box, Free))
    moves = np.array([space.extent() for space in spaces for _ in range(space.size)], float)
    _need("moves of a size from 1e-50 to 1e50", 1e-50 <= np.abs(moves).max() <= 1e50)
    return moves


def _comparators(game: Game, claim: Guarantee) -> list[Array | int]:
    """A list that holds a best comparator of every game. A linear loss has one at a corner."""
    against = class_of(claim, game)
    if doubt := taken_on_trust(game, claim):
        raise CannotPlay(doubt)
    is_plain = is_on_the_regret(claim) and claim.regret in (None, External()) and (game.linear or not claim.linearised)
    _need("a claim on the game's own regret", is_plain and against == game.comparators)
    if against == Finite() and game.advice and game.forecasting:
        return list(range(game.dimension))
    if against in (Finite(), Simplex()) and not game.forecasting and (game.linear or against == Finite()):
        return list(np.eye(game.dimension))
    _need("listed experts, or a linear loss on a simplex or a box", game.linear and is_exactly(against, Box))
    assert isinstance(against, Box)
    return [np.array(corner) for corner in itertools.product(against.extent(), repeat=game.dimension)]


def _stops(game: Game, claim: Guarantee) -> list[float]:
    """Minus the claim after each round, or -inf where it claims nothing."""
    is_fixed = formula_of(claim).known_before_play and not (claim.against or claim.hypotheses)
    _need("a claim whose value is known before play", is_fixed)
    bounds = {t: known_bound(claim, game, t) or 0.0 for t in checked_rounds(claim, game)}
    _need("a claim that is a finite number", all(map(math.isfinite, bounds.values())))
    return [-bounds.get(t, math.inf) for t in range(1, game.rounds + 1)]


def _system(pairing: Pairing, comparators: list[Array | int]) -> System:
    from .reduction import system_of  # it imports JAX, which a quick refusal shouldn't wait for

    try:
        traced = trace(pairing.learner, pairing.game, for_proof=True)
    except Untraceable as refusal:
        raise CannotPlay(f"the learner can't be traced: {refusal}") from None
    _need("a learner that doesn't draw at random", not traced.drew_at_start and not traced.draws)
    system = system_of(traced, comparators)
    axes, rounds = len(system.axes), pairing.game.rounds
    _need(f"a state of at most {MOST_AXES} numbers, and the least that was found has {axes}", axes <= MOST_AXES)
    # Each round's table needs about as many knots on each axis as there have been rounds.
    most = int((MOST_CELLS / 2 ** (axes + len(system.moves))) ** (1 / (axes + 1)))
    _need(f"at most {most:,} rounds, with a state and moves of this size", rounds <= most)
    return system


def _played(pairing: Pairing, induction: Induction, rows: Array) -> Result:
    """The real learner's game, which checks the trace and its reduction."""
    game = attrs.evolve(pairing, adversary=script(pairing.game, rows), claim=pairing.claim or REGRET)
    result = game.play(keep=True, loop="interpreted")
    if result.error:
        raise PlayerError(result.error, result.traceback)
    real, traced = result.regret or 0.0, induction.regret(rows)
    if not math.isclose(real, traced, rel_tol=1e-6, abs_tol=1e-6 * induction.unit):
        raise CannotPlay(f"in one game its regret is {real:.7g} in floats, and {traced:.7g} on real numbers")
    return result


def _with_top(played: Proof, top: float, bound: float) -> Proof:
    """`top` is for the regret less the claim, which ends at `bound`. The games were judged as if there were no more."""
    bottom, most = played.worst[0], add((top, top), (bound, bound))[1]
    reached = played.excess[0] if played.excess else bottom
    scope, slack = SCOPE, 1e-9 * abs(bottom)  # for the real learner's rounding
    if played.worst[1] == math.inf:
        scope = played.scope
    elif top == math.inf:
        scope = UNPROVED.format("no value function was certified within the limit of work")
    elif reached > top + slack or bottom > most + slack:
        scope = UNPROVED.format("a real game has more regret than the learner's trace allows")
    if scope != SCOPE:
        top = most = math.inf
    proof = attrs.evolve(played, worst=(bottom, max(bottom, most)), scope=scope)
    if played.claim is None:
        return proof
    if played.verdict != "proved":
        return attrs.evolve(proof, excess=(reached, max(reached, top)))
    reason = f"the value function proves the claim with {top:.2g} added, and no game was found that breaks it"
    return proof.judged((reached, top if top <= 0 else max(reached, top)), reason if scope == SCOPE else UNBROKEN)
