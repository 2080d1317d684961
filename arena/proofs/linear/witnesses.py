"""Real games, made from the Gram matrix that solves a program."""

from collections.abc import Iterator

import numpy as np

from ...comparators import Ball, Box, Polytope
from ...comparators.classes.any_convex import AnyConvex
from ...engine import Script
from ...errors import CannotPlay
from ...kernels import Array
from ...rules import Game
from .family import on_domain, with_a_loss
from .programs import Program
from .traces import Trace
from .vectors import C, U, Values, evaluate

BLENDS = (0.0, 1e-8, 1e-7, 1e-6, 1e-5, 1e-4)
NOISE = 1e-11  # an eigenvalue this much under the largest is the solver's, and would only add a dimension
PROJECTIONS = 16


def candidates(trace: Trace, program: Program, gram: Array) -> Iterator[tuple[Game, Script]]:
    """Legal games that are worth playing. For the domain `any`, the best is as bad as the program says."""
    rng, radii = np.random.default_rng(0), np.array(list(program.radii.values()), float)[:, None]

    def named(rows: Array) -> Values:
        return dict.fromkeys(trace.radii, np.zeros(rows.shape[1])) | dict(zip(program.radii, rows * radii, strict=True))

    if isinstance(trace.game.domain, AnyConvex):
        strict = _strictly_legal(trace, program, rng) / radii
        for blend in BLENDS:
            values = named(_factor((1 - blend) * gram + blend * strict @ strict.T / 2))
            yield _played_on(_on_hull(trace, values), trace, values)
        return
    # On one given domain the program is only an upper bound, so these are just good guesses.
    game, rows, d = with_a_loss(trace.game), _factor(gram), trace.game.dimension
    yield _played_on(game, trace, named(rows @ np.eye(rows.shape[1], d)))
    for k in range(PROJECTIONS):
        directions = rows @ rng.normal(size=(rows.shape[1], d))
        yield _played_on(game, trace, named(directions * (1e6 if k % 2 else d**-0.5)))


def _factor(gram: Array) -> Array:
    """A row for each unknown vector, with the principal axes as coordinates. The last coordinate is left empty."""
    values, vectors = np.linalg.eigh(gram)
    rows = (vectors * np.sqrt(np.abs(values)))[:, values > NOISE * values[-1]][:, ::-1]
    return np.pad(rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1.0), [(0, 0), (0, 1)])


def _strictly_legal(trace: Trace, program: Program, rng: np.random.Generator) -> Array:
    """The vectors of two random games, in which `lowest` has no ties. A little of them breaks the worst case's.

    On a ball, parallel queries have one answer, and on a cube, nearby ones do. So it has one of each.
    """
    d = len(program.radii)
    x, y = rng.normal(size=(2, len(trace.gradients), d))
    x, y = (trace.gradient_bound * each / np.linalg.norm(each, axis=1, keepdims=True) for each in (x, y))
    games = (trace.values(each, x, y) for each in (Ball(trace.reach), Box(-trace.reach / d**0.5, trace.reach / d**0.5)))
    return np.hstack([[values[vector] for vector in program.radii] for values in games])


def _on_hull(trace: Trace, values: Values) -> Game:
    """The game on the hull of the start, u and the points that the domain returned."""
    queries = sorted(trace.queries, key=lambda query: query.argument != 0)  # lowest(0) gives the first vertex
    vertices = np.array([*(values[query.answer] for query in queries), values[U]])
    vertices *= trace.reach / np.maximum(np.linalg.norm(vertices, axis=1, keepdims=True), trace.reach)
    # A vertex along the empty coordinate changes no answer, and keeps the tuning of a learner that reads the reach.
    d = vertices.shape[1]
    far = [trace.reach * np.eye(d)[-1]] if "reach" in trace.read else []
    distinct = dict.fromkeys(map(tuple, [*vertices, np.zeros(d), *far]))
    return on_domain(trace.game, Polytope(list(distinct)), d)


def _played_on(game: Game, trace: Trace, values: Values) -> tuple[Game, Script]:
    hints, gradients = (np.array([values[vector] for vector in each]) for each in (trace.hints, trace.gradients))
    x = game.context_space.nearest(hints) if trace.hints else np.zeros((game.rounds, 0))
    if not (mu := trace.curvature[0]):
        return game, Script(x, game.outcome_space.nearest(gradients), trace.delays)
    values[C] = game.domain.centre(game.dimension)
    y = gradients - mu * np.array([evaluate(point, values) + values[C] for point in trace.played])
    return game, Script(x, [_legal(game, each, mu, trace.gradient_bound) for each in y], trace.delays)


def _legal(game: Game, y: Array, mu: float, steepest: float) -> Array:
    """As much of y as keeps the gradient y + μw short enough at every point w."""
    for share in (1.0, *(1 - np.geomspace(1e-9, 1, 200))):
        if mu * game.domain.reach(-share * y / mu) <= steepest * (1 + 1e-15):
            return share * y
    raise CannotPlay("on a domain this wide, even the loss μ‖w‖²/2 has gradients that lie outside the outcomes")
