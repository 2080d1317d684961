"""Losses, classes and regrets for which a shortcut that is right for the built-in ones would give a wrong verdict."""

import numpy as np
import pytest

import arena
from arena import Guarantee
from arena.comparators import Ball, Best, ComparatorClass, Entropy, Finite, Free, Simplex
from arena.engine import Script
from arena.losses import Square
from arena.spaces import Interval, Points


class Plays(arena.Learner):
    def __init__(self, moves):
        self.moves = list(moves)

    def predict(self, x):
        return self.moves.pop(0)


def play(game, moves, x, y, claim, in_expectation=False, **parts):
    game = arena.game(game, **parts)
    return arena.play(game, Plays(moves), Script(x, y), rounds=len(y), claim=claim, in_expectation=in_expectation)


class Truncated(arena.Loss):
    """It is convex within 2 of the outcome, and flat beyond."""

    def value(self, prediction, y):
        return min((prediction - y) ** 2, 4)

    def slope(self, prediction, y):
        return 2 * (prediction - y) * (abs(prediction - y) < 2)


def test_an_outlier_hides_no_later_interval():
    # The first expert loses 1e18 in round 1, and then gains 1 in each of 29 rounds.
    game = "experts(d=2, low=-1e9, high=1e9, regret=interval)", [0.0] * 30, [[1e9, 0]] + [[1, 0]] * 29
    assert play(*game, [0] + [1] * 29, "5").verdict != "holds"


def test_a_steep_tangent_hides_no_later_interval():
    # On rounds 11 to 13 the first expert gains 3 ln 1.8.
    x = [[1e-20, 1e-20]] + [[0.5, 0.5]] * 9 + [[0.9, 0.1]] * 3 + [[0.1, 0.9]] * 3 + [[0.5, 0.5]] * 24
    game = "experts(d=2, low=0, high=1, loss=log, against=simplex, regret=interval)"
    assert play(game, [1e-20] + [0.5] * 39, x, [1] * 40, "1").verdict != "holds"


@pytest.mark.parametrize("chance", [1e-12, 1e-20])
@pytest.mark.parametrize(
    "parts, term",
    [("against=simplex", "kl(u)"), ("against=sparse(2)", "kl(u)"), ("against=simplex, regret=dynamic", "path(u)")],
)
def test_no_mix_of_experts_who_agree_beats_them(chance, parts, term):
    game = f"experts(d=3, low=0, high=1, loss=log, {parts})"
    result = play(game, [chance] * 3, [[chance] * 3] * 3, [1] * 3, f"1e-6 + {term}")
    assert result.verdict != "violated" and result.regret == 0


def test_a_tangent_beyond_where_the_loss_is_convex_certifies_nothing():
    # The regret is 4 in round 4, where the loss is flat.
    game = "experts(d=2, against=simplex, regret=interval)", [0.0] * 3 + [9.0] + [0.0] * 36, [[0, 0]] * 40, [0] * 40
    assert play(*game, "2*length", loss=Truncated()).verdict != "holds"
    assert play(game[0], [0.5] * 40, *game[2:], "2*length", loss=Truncated()).verdict == "holds"


def test_a_loss_that_is_flat_at_its_corners_makes_no_bound_vacuous():
    game = "convex(d=1, domain=box(-10, 10))", [[0.0]] * 10, None, [[1.0]] * 10  # the regret is 10
    assert play(*game, "1", in_expectation=True, loss=Truncated()).verdict == "inconclusive"
    (broken,) = play(*game, "0", loss=Truncated()).audits
    assert (broken.verdict, broken.vacuous) == ("violated", False)


def test_a_game_with_one_action_is_audited():
    class Forced(arena.Game):
        def rules(self):
            return arena.Rules(actions=Points([1]), outcomes=Interval(0, 1), loss="square")

    assert play(Forced(), [[1.0]], None, [[0.0]], "-1").verdict == "violated"
    assert play(Forced(), [[1.0]], None, [[0.0]], "0").verdict != "violated"


def test_a_users_regret_may_exceed_the_games_spread():
    class Treble(arena.Regret):
        def regrets(self, moves):
            return 3 * (moves.losses[:, None] - moves.y).cumsum(axis=0).max(axis=1)

    result = play("choice(d=2)", [[1.0, 0]] * 5, None, [[1, 0]] * 5, "T", in_expectation=True, regret=Treble())
    assert (result.regret, result.verdict) == (15, "inconclusive")


def test_a_new_formula_does_not_inherit_the_promise_of_no_negative_loss():
    class Lowered(Square):
        def value(self, prediction, y):
            return (prediction - y) ** 2 - 1

    class Renamed(Square):
        pass

    game = "experts(d=2, against=simplex)", [0.0] * 4, [[1, -1]] * 4, [1, 1, -1, -1]
    (broken,) = play(*game, "1.5 + 0*t", loss=Lowered()).audits
    assert (broken.verdict, broken.round, Renamed.never_negative) == ("violated", 2, True)


class Capped(Simplex):
    """Two weights, each from 0.4 to 0.6."""

    def project(self, point, out):
        first = min(max((point[0] - point[1] + 1) / 2, 0.4), 0.6)
        out[:] = first, 1 - first

    def lowest(self, direction):
        return np.array([0.6, 0.4] if direction[0] < direction[1] else [0.4, 0.6])


class Cube(Ball):
    def project(self, point, out):
        out[:] = np.clip(point, -1, 1)

    def lowest(self, direction):
        return -np.sign(direction)


class Orthant(Free):
    def project(self, point, out):
        out[:] = np.maximum(point, 0)


@pytest.mark.parametrize("term", ["0", "kl(u)", "sqrt(kl(u))"])
def test_a_subclass_of_the_simplex_is_its_own_set(term):
    game = "convex(d=2)", [[0.5, 0.5]] * 10, None, [[1, 0]] * 10  # the regret is 1, where kl(u) is 0.02
    verdicts = [play(*game, f"{c} + {term}", domain=Capped()).verdict for c in (0.8, 1.5)]
    assert verdicts == ["violated", "holds"]


def test_a_penalty_in_closed_form_is_refused_on_another_set():
    claim = Guarantee("g", 1.5, against=Capped(), linearised=True, penalty=Entropy(1.0))
    with pytest.raises(arena.InputError, match="needs the simplex"):
        play("convex(d=2)", [[0.5, 0.5]] * 10, None, [[1, 0]] * 10, claim)


def test_a_subclass_of_the_ball_is_its_own_set():
    game = "convex(d=4)", [[0.0] * 4], None, [[1] * 4]
    assert [play(*game, claim, domain=Cube()).verdict for claim in ("3.9", "4.1")] == ["violated", "holds"]


def test_no_vector_outside_a_subclass_of_the_free_domain_convicts():
    for claim in ("1 + norm(u)", "1 + norm(u, 1.5)**2"):
        assert play("convex(d=1)", [[0.0]] * 9, None, [[1]] * 9, claim, domain=Orthant()).verdict != "violated"
    assert play("regression", [0.0] * 9, [[1]] * 9, [-1] * 9, "1", against=Orthant()).verdict != "violated"


def test_a_p_norm_is_measured_from_the_start():
    # The most of -⟨g, u⟩ - ‖u - start‖²/2 is -⟨g, start⟩ + ‖g‖²/2, in the dual norm.
    start, most = [-2.0, 0.0], 2 + 2 ** (2 / 3) / 2
    claim = Guarantee("g", "norm(u, 1.5)**2/2", parameters={"start": start})
    (found,) = play("convex(d=2, domain=free)", [[0.0, 0.0]], None, [[1, -1]], claim).audits
    assert (found.excess, found.bound) == pytest.approx((most, most - 2), rel=1e-4)


def test_a_penalty_is_no_part_of_a_loss_but_is_part_of_the_best():
    # Against u the regret is 1 - (1 - u)², the penalty is u², and the best is 0.5, at u = 0.5.
    game = "regression(against=ridge(1), regret=interval)", [0.0], [[1]], [1]
    assert [play(*game, claim).verdict for claim in ("loss(u)", "0.49", "0.51")] == ["violated", "violated", "holds"]
    game = "regression(against=ridge(1))", [0.0] * 2, [[1]] * 2, [1] * 2
    assert play(*game, "best + 0.05 + 0*loss(u) + 9*(t - 1)").verdict != "violated"


def test_a_bound_that_is_infinite_only_for_the_member_found_does_not_hold():
    class Careless(ComparatorClass):
        def best(self, game, x, y, threshold=None):
            return Best(Finite().member(game, 0, x, y), 0.0)

    # The second expert loses nothing, so the claim is false. The first loses everything.
    game = "experts(d=2, low=0, high=1, loss=log)", [0.5], [[0, 1]], [1]
    assert play(*game, "best", against=Careless()).verdict == "inconclusive"


def test_a_quantile_is_among_the_guarantees_own_experts():
    ones = arena.game("regression(against=finite(table([[1, 1]])))").against
    game = "regression(against=finite(table([[0, 0]])), regret=quantile(1))", [0.0] * 5, [[0.5]] * 5, [1] * 5
    assert play(*game, Guarantee("g", 1, against=ones)).audits[0].regret == (5, 5)


def test_weights_must_explain_a_forecast_on_any_range():
    class Pretends(Plays):
        weights = np.array([1.0, 0.0])

    game, x = "experts(d=2, low=1e9, high=1000000001, regret=swap)", [[1e9, 1e9 + 1]]
    with pytest.raises(arena.CannotPlay, match="weights"):
        arena.play(game, Pretends([1e9 + 0.9]), Script(x, [1e9]), rounds=1)


def test_a_saved_loss_is_not_taken_for_a_built_in_one_of_its_name(tmp_path):
    class square(arena.Loss):
        def value(self, prediction, y):
            return 9 * abs(prediction - y)

    play("experts(d=1)", [0.0], [[1]], [1], "5", loss=square()).save(file := tmp_path / "game.npz")
    with pytest.raises(arena.InputError, match="Pass it as game="):
        arena.audit(file)
    assert arena.audit(file, game=arena.game("experts(d=1)", loss=square())).verdict == "violated"
