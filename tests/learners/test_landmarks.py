"""The standard algorithms: their first steps, worked out by hand."""

import math

import numpy as np
import pytest
from scipy.integrate import dblquad

import arena
from arena.engine import Script
from arena.learners.ons import nearest

LINE = "convex(d=1, domain=box(low=-1, high=1))"
SQUARE = "convex(d=2, domain=box(low=-1, high=1))"
LN2 = math.log(2)


def played(game, learner, y, x=None, **options):
    return arena.play(game, learner, Script(x, y), rounds=len(y), **options)


@pytest.mark.parametrize(
    ("game", "learner", "y", "last"),
    [
        # Steps of c D = 0.2, over √(0.6²) and then √(0.6² + 0.8²). The second coordinate never has a gradient.
        (SQUARE, "adagrad(c=0.1)", [[0.6, 0], [0.8, 0], [0, 0]], [-0.2 - 0.16, 0]),
        ("convex(d=2, domain=ball)", "adagrad_norm(c=0.1)", [[0.6, 0], [0, 0.8], [0, 0]], [-0.2, -0.16]),
        # Under the square loss, steps of 1/(2t) keep the mean of the outcomes.
        ("convex(d=1, domain=box, loss=square)", "ogd_strong", [[0.2], [0.3], [1], [0]], [0.5]),
        # g = 2 (0 - 0.5) = -1 and H = 1/(γD)² + 1 = 26, so the step is 1/(26 γ).
        ("convex(d=1, domain=ball, loss=square)", "ons(gamma=0.1)", [[0.5], [0]], [10 / 26]),
        # The first expert is charged its loss, and the same again as the guess.
        ("choice(d=2)", f"optimistic_hedge(eta={LN2})", [[1, 0], [0, 0]], [0.2, 0.8]),
        (LINE, "optimistic_ogd(eta=0.1)", [[1], [-0.5], [0]], [-0.1 + 0.05 + 0.05]),
        # m = 0.5, then 0.25. v = 0.25, then 0.1875, which AMSGrad doesn't let fall.
        (LINE, "adam(alpha=0.1, beta1=0.5, beta2=0.75)", [[1], [0], [0]], [-0.1 - 0.025 / math.sqrt(0.375)]),
        (LINE, "amsgrad(alpha=0.1, beta1=0.5, beta2=0.75)", [[1], [0], [0]], [-0.1 - 0.025 / math.sqrt(0.5)]),
        # Laplace's rule of succession.
        ("portfolio(low=0, high=1)", "universal_portfolio", [[1, 0], [1, 0], [0, 1], [1, 1]], [0.6, 0.4]),
    ],
)
def test_the_first_steps(game, learner, y, last):
    np.testing.assert_allclose(played(game, learner, y).transcript.predictions[-1], last, atol=1e-12)


def test_a_hint_is_the_guess():
    result = played("convex(d=1, domain=ball, hints=True)", "optimistic_ogd(eta=0.1)", [[1], [0]], x=[[0.5], [-1]])
    np.testing.assert_allclose(result.transcript.predictions[:, 0], [-0.05, 0], atol=1e-12)


def test_squint_averages_over_three_rates():
    better, worse = (sum(eta * math.exp(eta * r - (eta * r) ** 2) for eta in (0.5, 0.25, 0.125)) for r in (0.5, -0.5))
    weights = played("choice(d=2)", "squint", [[0, 1], [0, 0]]).transcript.predictions[-1]
    assert weights[0] == pytest.approx(better / (better + worse))


def test_the_bandits_charge_the_arm_drawn():
    def after_a_loss(learner):
        transcript = played("choice(d=2, feedback=bandit)", learner, [[1, 1], [0, 0]]).transcript
        return transcript.predictions[1][transcript.arms[0]]

    assert after_a_loss("exp3_ix(eta=1)") == pytest.approx(1 / (1 + math.e))  # the charge is 1/(0.5 + 0.5)
    drawn = after_a_loss("tsallis_inf")  # L - x = √(t/p), and the two L differ by 2
    assert math.sqrt(2 / drawn) - math.sqrt(2 / (1 - drawn)) == pytest.approx(2)


def test_newtons_step_is_projected_in_the_norm_of_its_matrix():
    y, gamma = np.array([2, 0.5]), 0.5
    gradient = -y / (y @ [0.5, 0.5])
    matrix = np.eye(2) / (2 * gamma**2) + np.outer(gradient, gradient)
    along = np.array([1, -1])  # the least ⟨g, v⟩ + γ vᵀHv/2 on this line
    expected = 0.5 - along * (gradient @ along) / (gamma * along @ matrix @ along)
    found = played("portfolio", f"ons(gamma={gamma})", [y, y]).transcript.predictions[1]
    np.testing.assert_allclose(found, expected, atol=1e-7)


def test_the_universal_portfolio_earns_the_mean_wealth():
    y = np.random.default_rng(0).uniform(0.5, 2, (5, 3))
    wealth = 2 * dblquad(lambda b, a: np.prod(y @ [a, b, 1 - a - b]), 0, 1, 0, lambda a: 1 - a)[0]
    assert played("portfolio(d=3)", "universal_portfolio", y).loss == pytest.approx(-math.log(wealth))


def test_adam_keeps_going_the_wrong_way_and_amsgrad_does_not():
    """The best point is -1. Adam ends at +1, and then loses 2/3 to it in every three rounds."""
    y = [[1], [-1 / 3], [-1 / 3]] * 400
    regrets = {name: played(LINE, f"{name}(alpha=0.9, beta1=0, beta2=0.1)", y).regret for name in ("adam", "amsgrad")}
    assert regrets["adam"] > 200 and regrets["amsgrad"] < 40


@pytest.mark.parametrize("domain", ["simplex", "box(-1, 3)", "product([2, 3])"])
def test_ons_projects_as_a_cone_program_does(domain):
    form, rng = arena.game(f"convex(d=5, domain={domain})").domain.conic_form(5), np.random.default_rng(0)
    for size in (0.1, 1, 10) * 5:
        gradients, point = size * rng.normal(size=(7, 5)), 3 * rng.normal(size=5)
        metric = np.eye(5) + gradients.T @ gradients
        assert nearest(form, point, metric) == pytest.approx(form.nearest(point, metric), abs=1e-6)
