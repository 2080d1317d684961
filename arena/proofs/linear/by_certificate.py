"""The worst case of a traceable learner: a certificate from above, and a replayed game from below."""

import itertools
import math
from collections.abc import Callable
from typing import NamedTuple

import attrs
import numpy as np

from ...auditor import formula_of, known_bound
from ...comparators.classes.any_convex import AnyConvex
from ...engine import Script, enter, guarantees_of
from ...engine.chance import other_chance_in
from ...errors import CannotPlay, PlayerError
from ...kernels import Array
from ...rules import Game, Guarantee
from ...runs import Pairing, Result
from ...tracing import Untraceable
from ..draws import FOREIGN, Generators
from ..proof import REGRET, UNBROKEN, UNPROVED, WITNESS, Proof, checked_rounds
from ..trust import taken_on_trust
from . import claims
from .family import check_rules, need, scope_of
from .programs import Certificate, Program, Quadratic, seconds_to_solve
from .solving import solve
from .traces import Trace
from .witnesses import candidates

MAX_ROUNDS = 120
MAX_SCHEDULES = 256  # of delays
LIMITS = "It leaves out other horizons and the learner's own rounding."
NEAR = 1e-5  # a solver's error, relative to the largest regret


class Case(NamedTuple):
    """One schedule of delays and one round, with the bound that is claimed there."""

    trace: Trace
    t: int
    bound: Quadratic


class Solved(NamedTuple):
    case: Case
    certificate: Certificate
    gram: Array


class ByCertificate:
    """Making one traces the learner, which is quick. `run` solves the programs, which takes about `seconds`."""

    def __init__(self, pairing: Pairing) -> None:
        self.pairing, game = pairing, pairing.game
        check_rules(game, pairing.claim)
        need(f"at most {MAX_ROUNDS} rounds", game.rounds <= MAX_ROUNDS)
        self.who = f"the learner {pairing.labels[1]}"
        try:
            self.traces = [Trace.checked(game, pairing.learner, self.who, delays) for delays in _schedules(game)]
        except Untraceable as refusal:
            advice = "`arena stress` searches for the worst case of any learner."
            raise CannotPlay(f"{self.who} can't be traced: {refusal}\n{advice}") from None
        self.claim = pairing.claim and self._with_parameters(pairing.claim, self.traces[0])
        self.regrets = [Case(each, game.rounds, Quadratic()) for each in self.traces]
        self.breaches = [
            Case(each, t, claims.quadratic(self.claim, each, t))
            for each in self.traces
            if self.claim
            for t in checked_rounds(self.claim, game)
        ]
        cases = self.regrets + [case for case in self.breaches if not self._is_regret(case)]
        self.seconds = sum(seconds_to_solve(case.trace, case.t) for case in cases)

    def _with_parameters(self, claim: Guarantee, traced: Trace) -> Guarantee:
        rng, stated, weights = np.random.default_rng(0), [], []
        for game in traced.trials:
            stated += guarantees_of(enter(self.pairing.learner, self.who, game, rng), game, claim)
            weights.append(np.array(list(claims.coefficients(stated[-1], game, game.rounds).values()), float))
            claims.check_start(stated[-1], game)
        is_steady = all(x.shape == weights[0].shape and np.allclose(x, weights[0], rtol=1e-12, atol=0) for x in weights)
        if not is_steady or (len(stated) > 1 and "d" in formula_of(stated[0]).variables):
            raise CannotPlay("the domain `any` has every dimension, so the claim can't depend on d")
        return stated[0]

    def _is_regret(self, case: Case) -> bool:
        return case.t == self.pairing.game.rounds and not case.bound.products

    def run(self, progress: Callable[[float], None]) -> Proof:
        """`progress` is told how many of the `seconds` are done."""
        self.progress, self.done = progress, 0.0
        game, (game_name, learner_name, _) = self.pairing.game, self.pairing.labels
        regrets = {case.trace: self._solve(case) for case in self.regrets}
        top, witness = self._worst(list(regrets.values()), REGRET if self.claim else None, lambda game: game.regret)
        assert witness.regret is not None
        self.gap = self._gap(witness)
        if not self.gap and witness.regret > top + NEAR * abs(top) * 1e-4:
            raise CannotPlay(f"{self.who} has more regret in a real game than its trace allows, so the trace is wrong")
        proof = Proof(
            game=game_name,
            learner=learner_name,
            rounds=game.rounds,
            worst=(witness.regret, math.inf if self.gap else max(top, witness.regret)),
            scope=UNPROVED.format(self.gap) if self.gap else scope_of(game, self.traces[0].read, LIMITS),
            witness=witness,
            certificates=tuple(each.certificate for each in regrets.values() if not self.gap),
        )
        if self.claim is None:
            return proof
        breaches = [
            _less(regrets[case.trace], case.bound) if self._is_regret(case) else self._solve(case)
            for case in self.breaches
        ]
        return self._judge(proof, self.claim, breaches)

    def _gap(self, witness: Result) -> str | None:
        """Why the programs would bound nothing. Their solutions are still games that are worth playing."""
        moves = witness.transcript
        assert moves is not None
        tuned = [each for each in self.traces if "reach" in each.read and isinstance(each.game.domain, AnyConvex)]
        if not all(self._scales_down(each, share) for each in tuned for share in (0.7, 1e-3)):
            return "the learner's steps or the claim depend on the domain's reach, and a smaller set may do worse"
        script = Script(moves.x, moves.y, moves.delays)
        again = attrs.evolve(self.pairing, game=moves.game, adversary=script, claim=REGRET)
        has_drawn = Generators().used_by(lambda: again.play(loop="interpreted"))
        doubts = taken_on_trust(self.pairing.game, self.claim or REGRET), *(each.doubt for each in self.traces)
        return next(filter(None, doubts), other_chance_in(again.learner, moves) or (FOREIGN if has_drawn else None))

    def _scales_down(self, traced: Trace, share: float) -> bool:
        """Whether the proof carries over to a smaller reach: the learner's steps stay, or shrink with the set."""
        game, claim = self.pairing.game, self.pairing.claim
        small = attrs.evolve(game, domain=AnyConvex(share * traced.reach), against=None)
        try:
            shrunk = Trace.checked(small, self.pairing.learner, self.who, traced.delays)
        except Untraceable:
            return False
        scales = (1.0,) if traced.slopes_at_u else (1.0, share)  # a curved loss doesn't shrink with the set
        scale = next((each for each in scales if shrunk.is_like(traced, each)), None)
        if scale is None or claim is None or self.claim is None:
            return scale is not None
        smaller = self._with_parameters(claim, shrunk)
        return all(claims.is_implied(smaller, self.claim, game, t, scale) for t in checked_rounds(self.claim, game))

    def _solve(self, case: Case) -> Solved:
        program, seconds = Program.of(*case), seconds_to_solve(case.trace, case.t)
        multipliers, gram = solve(program, lambda share: self.progress(self.done + share * seconds))
        self.done += seconds
        self.progress(self.done)
        certificate = Certificate.of(program, multipliers)
        if case.bound.products and 0 < certificate.bound <= NEAR * np.abs(program.objective_matrix).sum():
            other = Certificate.of(program, solve(program, lambda _: None, with_margin=True).multipliers)
            certificate = min(certificate, other, key=lambda each: each.bound)
        return Solved(case, certificate, gram)

    def _worst(
        self, solved: list[Solved], claim: Guarantee | None, score: Callable[[Result], float | None]
    ) -> tuple[float, Result]:
        """The highest of the certified bounds, and the real game that comes nearest to it."""
        case, certificate, gram = max(solved, key=lambda each: each.certificate.bound)
        traced, program = case.trace, certificate.program
        if traced.slopes_at_u:
            program = Program.of(*case, playable=True)
            gram = solve(program, lambda _: None).gram
        (given, learner, _), results = self.pairing.labels, []
        for game, script in candidates(traced, program, gram):
            name = given if game.domain == traced.game.domain else f"{given}, on a polytope with d={game.dimension}"
            pairing = Pairing(game, self.pairing.learner, script, (name, learner, WITNESS), claim)
            results.append(result := pairing.play(keep=True, curve_points=game.rounds, loop="interpreted"))
            if result.error:
                raise PlayerError(result.error, result.traceback)
        return certificate.bound, max(results, key=lambda result: score(result) or 0.0)

    def _judge(self, proof: Proof, claim: Guarantee, breaches: list[Solved]) -> Proof:
        game = self.pairing.game
        top, witness = self._worst(breaches, self.pairing.claim, lambda result: result.audits[0].excess)
        bottom = witness.audits[0].excess
        assert bottom is not None
        reason = f"the certificate proves the claim with {top:.2g} added, and no game was found that breaks it"
        if not (isinstance(game.domain, AnyConvex) and game.linear) and top > NEAR * abs(proof.worst[1]):
            reason += ". The certificate is for a wider setting, so the claim may still hold in this one"
        certificates = (*proof.certificates, *(each.certificate for each in breaches if not self.gap))
        proof = attrs.evolve(proof, certificates=certificates, claim=claim.statement or str(claim.bound))
        proof = attrs.evolve(proof, witness=witness, bound=known_bound(claim, game))
        return proof.judged((bottom, math.inf), UNBROKEN) if self.gap else proof.judged((bottom, top), reason)


def _less(regret: Solved, bound: Quadratic) -> Solved:
    """A constant changes the program's value, but not its solution."""
    program = attrs.evolve(regret.certificate.program, constant=bound.constant)
    return regret._replace(certificate=Certificate.of(program, regret.certificate.multipliers))


def _schedules(game: Game) -> list[tuple[int, ...]]:
    """Every way to delay the feedback. What comes after the last prediction may as well come at any time."""
    if game.delay_by == "constant" or not game.delay:
        return [(game.delay,) * game.rounds]
    need('a constant delay, or delay_by="adversary", which covers random ones', game.delay_by != "random")
    choices = [range(min(game.delay, game.rounds - t) + 1) for t in range(1, game.rounds + 1)]
    if (count := math.prod(map(len, choices))) > MAX_SCHEDULES:
        raise CannotPlay(f"the adversary has {count:,} schedules of delays, and the limit is {MAX_SCHEDULES}")
    return list(itertools.product(*choices))
