"""The games in which only inner products matter, the real games that they stand for, and their words."""

import math

import attrs
import numpy as np

from ...comparators import Ball, Box, Domain, Finite, Free, Polytope, Simplex
from ...comparators.classes.any_convex import AnyConvex
from ...errors import CannotPlay
from ...forms import is_exactly
from ...losses.curved import AnyCurved, Quadratic
from ...regrets import External
from ...rules import Game, Guarantee, Transcript


def need(words: str, is_met: bool) -> None:
    if not is_met:
        raise CannotPlay(f"a certificate needs {words}")


def region_of(game: Game) -> Domain:
    """The comparators. Under a linear loss the best point of a simplex is an expert, so it stands for them."""
    region = game.domain if game.comparators == Finite() and is_exactly(game.domain, Simplex) else game.comparators
    if not isinstance(region, Domain) or isinstance(region, Free):
        raise CannotPlay("a certificate needs a bounded convex set of comparators")
    return region


def curvature_of(game: Game) -> tuple[float, float]:
    """μ and L. If μ = 0, the linear losses are the worst of the class."""
    return (game.loss.strongly_convex, game.loss.smooth) if is_exactly(game.loss, AnyCurved) else (0.0, math.inf)


def check_rules(game: Game, claim: Guarantee | None) -> None:
    """Raises `CannotPlay` unless all that matters in the game is the inner products of its vectors."""
    is_class = is_exactly(game.loss, AnyCurved)
    need("points on a convex domain, and a linear loss or `any`", (game.linear or is_class) and game.convex)
    need("a bounded domain under strongly convex losses", not curvature_of(game)[0] or game.domain.is_bounded)
    need("linear losses, if the claim is linearised", game.linear or not (claim and claim.linearised))
    need("the external regret", game.regret == External())
    need("full feedback", game.feedback == "full")
    need("x to be nothing, or a hint", game.hints or not game.x_size)
    against = region_of(game)
    need("the domain itself as the comparators", against == game.domain or isinstance(game.domain, Free))
    radii = against.reach(against.centre(game.dimension)), game.outcome_space.radius(2)
    need("a domain and outcomes with radii from 1e-50 to 1e50", min(radii) >= 1e-50 and max(radii) <= 1e50)
    if is_class or isinstance(game.domain, AnyConvex):
        need("outcomes=ball when the domain or the loss is any", game.outcome_space.domain == Ball(abs(game.high) or 1))


def real_games(game: Game) -> list[Game]:
    """The game itself or, if its domain is `any`, one for each built-in type of set that it stands for."""
    if not isinstance(game.domain, AnyConvex):
        return [with_a_loss(game)]
    vertices, radius = np.random.default_rng(0).normal(size=(6, 3)), game.domain.radius
    vertices = np.vstack([vertices, -vertices / 4])
    polytope = Polytope(vertices * radius / np.linalg.norm(vertices, axis=1).max())
    domains = (Ball(radius), 2), (polytope, 3), (Ball(radius, norm=1), 5), (Box(-radius / 2, radius / 2), 4)
    return [on_domain(game, domain, d) for domain, d in domains]


def on_domain(game: Game, domain: Domain, d: int) -> Game:
    need("a game with the parameters d and domain, when the domain is any", _takes(game, "d", "domain"))
    return attrs.evolve(with_a_loss(game), domain=domain, d=d, against=None)


def with_a_loss(game: Game) -> Game:
    """In place of the loss `any`, a quadratic one. A move is legal in both if its gradients stay in the outcomes."""
    if not is_exactly(game.loss, AnyCurved):
        return game
    need("a game with the parameter loss, when that is any", _takes(game, "loss"))
    return attrs.evolve(game, loss=Quadratic(*curvature_of(game), game.gradient_bound(2)))


def is_legal_in(game: Game, played: Transcript) -> bool:
    """Whether a game that was played `with_a_loss` is legal in the `game` that it stands for."""
    if not is_exactly(game.loss, AnyCurved):
        return True
    gradients = played.y + game.loss.strongly_convex * played.predictions
    return not (np.linalg.norm(gradients, axis=1) > game.gradient_bound(2) * (1 + 1e-12)).any()


def _takes(game: Game, *parameters: str) -> bool:
    return {field.name for field in attrs.fields(type(game)) if field.init}.issuperset(parameters)


def scope_of(game: Game, read: set[str], limits: str) -> str:
    """`read` is what the learner asked of the game."""
    if not isinstance(game.domain, AnyConvex):
        return f"The proof covers every legal game. {limits}"
    radius, (mu, smooth) = game.domain.radius, curvature_of(game)
    losses = "linear losses"
    if not game.linear:
        losses = f"convex losses with a curvature from {mu:.6g} to {smooth:.6g} that have gradients"
    centre = "it and of its centre" if "origin" in read else "its centre" if "centre" in read else "it"
    holds = "has a radius, holds the origin" if "radius" in read else "holds the origin"
    reach = f"reaches just {radius:.6g} from" if "reach" in read else f"lies within {radius:.6g} of"
    covered = [
        f"all {losses}{' and hints' if game.hints else ''} with a Euclidean norm of at most {game.high:.6g}",
        f"in every dimension, on every closed convex set that {holds} and {reach} {centre}",
    ]
    if game.delay:
        covered += [f"with {'a delay of' if game.delay_by == 'constant' else 'any delays up to'} {game.delay}"]
    return f"The proof covers {', '.join(covered)}. {limits}"
