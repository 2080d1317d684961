import importlib.util
import math
import subprocess
import sys
from pathlib import Path

import jax
import numpy as np
import pytest
import scipy.stats

import arena
from arena.specs import build
from arena.testing import Moves
from arena.tracing import Untraceable, float64, trace
from arena.tracing.draws import Draws

spec = importlib.util.spec_from_file_location("styles", Path(__file__).parents[1] / "benchmarks/traced_learners.py")
styles = importlib.util.module_from_spec(spec)
spec.loader.exec_module(styles)

T = 60  # past the rounds that the tracer checks for itself
BALL, CHOICE = styles.BALL, styles.CHOICE
REFUSED = {"Bisection": r"32 times.*if np\.sum", "WholeHistory": r"self\.history.*return softmax"}
BY_CHANCE = {"Noisy", "Perturbed", "Exp3", "UpperConfidence", "Greedy"}
SEEN, CALLS = [], 0


@pytest.fixture(autouse=True, scope="module")
def compiling_quickly():
    """Each graph runs only a few times here."""
    jax.config.update("jax_disable_most_optimizations", True)
    yield
    jax.config.update("jax_disable_most_optimizations", False)


class Point(arena.Learner):
    def start(self, game, rng):
        self.w, self.rng, self.t = np.zeros(game.d), rng, 0

    def predict(self, x):
        return self.w


class Hedge(arena.Learner):
    def start(self, game, rng):
        self.total, self.eta = np.zeros(game.d), 0.5

    def predict(self, x):
        weights = np.exp(-self.eta * self.total)
        return weights / weights.sum()

    def update(self, x, y):
        self.total += y


def traced(learner, game=BALL, **options):
    return trace(learner(), arena.game(game, rounds=T), **options)


def played(learner, y, game=BALL, **chance):
    result = traced(learner, game)
    with float64():
        return jax.device_get(result.play(np.zeros((len(y), 0)), np.array(y, float), **chance))


def assert_plays_as_the_engine(learner, game):
    game, rng = arena.game(game, rounds=T), np.random.default_rng(7)
    x, y = game.context_space.sample(rng, T), game.as_moves(game.outcome_space.sample(rng, T))
    real = arena.play(game, learner, Moves(x, y, np.zeros(T, int)).adversary, claim=1e9, keep=True).transcript
    result = trace(learner, game)
    with float64():
        results = jax.device_get(result.play(x, y))
    tolerance = 1e-4 if "With" in type(learner).__name__ else 1e-9  # JAX's own default is single precision
    np.testing.assert_allclose(results["prediction"], real.predictions, atol=tolerance)
    np.testing.assert_allclose(results["loss"], real.losses, atol=tolerance)
    assert not results["failed"].any()


@pytest.mark.parametrize("name", [name for name in styles.PLAIN if name not in {*REFUSED, *BY_CHANCE}])
def test_a_plain_learner_plays_as_in_the_engine(name):
    learner, game = styles.PLAIN[name]
    assert_plays_as_the_engine(learner(), game)


@pytest.mark.parametrize("name", ["ewa", "eg", "pnorm", "osd"])
@pytest.mark.parametrize("game", ["experts(d=3)", CHOICE])
def test_a_built_in_learner_plays_as_in_the_engine(name, game):
    assert_plays_as_the_engine(build("learner", name), game)


@pytest.mark.parametrize("name", REFUSED)
def test_a_refusal_quotes_the_line(name):
    with pytest.raises(Untraceable, match=REFUSED[name]):
        traced(*styles.PLAIN[name])


def test_the_state_is_what_a_round_may_change():
    class Rare(Point):
        def start(self, game, rng):
            super().start(game, rng)
            self.rate, self.fixed = 1, np.ones(3)

        def observe(self, feedback):
            if feedback.t == 10**6:
                self.rate = 0.5

    result = traced(Rare)
    assert list(result.first) == ["self.rate"]
    with float64():
        rates = [result.step(result.first, t, np.zeros(0), np.zeros(3))[0]["self.rate"] for t in (5, 10**6)]
        assert rates == [1, 0.5]


def test_the_prediction_comes_before_y():
    result = traced(Hedge, "choice(d=2)")
    with float64():
        _, results = result.step({"self.total": np.array([0, 2 * math.log(3)])}, 5, np.zeros(0), np.array([1.0, 0.0]))
    np.testing.assert_allclose(results["prediction"], [0.75, 0.25], rtol=1e-14)


def test_the_arm_comes_from_the_given_number():
    y, chance = [[0.1, 0.2, 0.3, 0.4]] * 2, np.array([0.6, 0.0])
    results = played(styles.Exp3, y, styles.BANDIT, chance=chance)
    weights = np.array([1, 1, math.exp(-0.1 * 0.3 / 0.25), 1])
    assert list(results["arm"]) == [2, 0]
    np.testing.assert_allclose(results["prediction"][1], 0.95 * weights / weights.sum() + 0.0125)


def test_a_graph_hides_the_losses_outside_the_arms_row():
    class Summing(Hedge):
        feedbacks = ("graph",)

        def update(self, x, y):
            self.total += np.nan_to_num(y)

    result = traced(Summing, "choice(d=2, feedback=graph([[1, 1], [0, 1]]))")
    with float64():
        states = [result.step(result.first, 1, np.zeros(0), np.array([0.25, 0.5]), chance)[0] for chance in (0.1, 0.9)]
    assert [state["self.total"].tolist() for state in states] == [[0.25, 0.5], [0, 0.5]]


def test_the_learners_draws_are_inputs():
    draws = np.array([[[0.1, 0.9, 0.2, 0.3], [0] * 4], [[0.1, 0.2, 0.3, 0.9], [0] * 4]])
    results = played(styles.Perturbed, np.zeros((2, 4)), CHOICE, draws=draws)
    assert list(results["prediction"].argmax(axis=1)) == [1, 3]


@pytest.mark.parametrize(
    ("method", "args"),
    [
        ("uniform", (2, 5)),
        ("normal", (1, 2)),
        ("exponential", (3,)),
        ("gumbel", (1, 2)),
        ("laplace", (1, 2)),
        ("integers", (2, 6)),
        ("binomial", (3, 0.3)),
        ("choice", ([3, 5, 9],)),
    ],
)
def test_draws_have_the_distributions_of_numpy(method, args):
    ours, rng = Draws(), np.random.default_rng(0)
    ours.give(rng.random(60_000))
    samples = (getattr(source, method)(*args, size=20_000) for source in (ours, rng))
    assert scipy.stats.ks_2samp(*samples).pvalue > 0.001


def total_loss(result):
    return lambda y: result.play(np.zeros((len(y), 0)), y)["loss"].sum()


@pytest.mark.parametrize("name", ["Descent", "Hypot", "Matching", "MaskedAdaGrad", "Window", "FullMatrix"])
def test_gradients_are_right_and_are_finite_at_kinks(name):
    result, rng = traced(*styles.PLAIN[name]), np.random.default_rng(1)
    y, direction = rng.uniform(0, 0.5, (2, 8, result.game.d))
    with float64():
        both = jax.jit(jax.vmap(jax.value_and_grad(total_loss(result))))
        values, slopes = jax.device_get(both(np.array([y, y + 1e-6 * direction, y - 1e-6 * direction, 0 * y])))
    assert (slopes[0] * direction).sum() == pytest.approx((values[1] - values[2]) / 2e-6, rel=1e-5)
    assert np.isfinite(slopes[3]).all()


def test_the_gradient_passes_through_the_root_that_pnorm_finds():
    result, rng = trace(build("learner", "pnorm(eta=0.3)"), arena.game(CHOICE)), np.random.default_rng(1)
    y, direction = rng.uniform(0, 1, (2, 8, 4))
    with float64():
        both = jax.jit(jax.vmap(jax.value_and_grad(total_loss(result))))
        values, slopes = jax.device_get(both(np.array([y, y + 1e-6 * direction, y - 1e-6 * direction])))
    assert (slopes[0] * direction).sum() == pytest.approx((values[1] - values[2]) / 2e-6, rel=1e-6)


def test_a_list_can_be_searched_for_its_least():
    class Leader(Hedge):
        def predict(self, x):
            totals = self.total.tolist()
            return np.eye(4)[totals.index(min(totals))]

    assert_plays_as_the_engine(Leader(), CHOICE)


def test_the_side_not_taken_leaves_the_gradient_whole():
    # The predictions are uniform while no regret is positive, so each y's gradient is that prediction.
    result = traced(*styles.PLAIN["Matching"])
    with float64():
        np.testing.assert_allclose(jax.grad(total_loss(result))(np.ones((3, 4))), 0.25)


def test_a_raise_is_an_output():
    class Wary(Point):
        def update(self, x, y):
            if y[0] == 0.125:
                raise ValueError(f"not {y[0]:g}")

    assert list(played(Wary, [[0, 0, 0], [0.125, 0, 0]])["failed"]) == [False, True]


def test_two_names_for_one_array_stay_so():
    class Twice(Point):
        def start(self, game, rng):
            self.w = self.other = np.zeros(game.d)

        def update(self, x, y):
            self.other -= 0.001 * y

    np.testing.assert_allclose(played(Twice, [[1, 0, 0]] * 3)["prediction"][:, 0], [0, -0.001, -0.002])


def test_attributes_that_are_views_stay_so():
    class Rows(Point):
        def start(self, game, rng):
            self.table = np.zeros((2, game.d))
            self.w, self.sum = self.table

        def update(self, x, y):
            self.sum += y
            self.table[0] = -0.001 * self.table[1]

    np.testing.assert_allclose(played(Rows, [[1, 0, 0]] * 3)["prediction"][:, 0], [0, -0.001, -0.002])


def test_writing_to_an_array_that_is_only_sometimes_shared_is_refused():
    class Sometimes(Point):
        def update(self, x, y):
            self.w -= 0.001 * y
            self.best = self.w if y[0] == 0.125 else self.w.copy()

    with pytest.raises(Untraceable, match=r"may share.*self\.w -= "):
        traced(Sometimes)


def test_calls_of_the_domain_and_the_loss_have_names():
    result = traced(styles.Descent)
    (graph,) = result.rounds
    names = [equation.params["name"] for equation in graph.jaxpr.eqns if equation.primitive.name == "jit"]
    calls = {result.calls[name][1]: result.calls[name][0] for name in names if name in result.calls}
    assert "prediction" in names and set(calls) == {"project", "gradient", "value"}
    assert calls["project"] is result.game.domain
    assert graph.inputs == ("chance", "draws", "self.w", "t", "x", "y")


def test_a_potential_and_a_lemma_take_any_state():
    def potential(learner, u, t):
        return learner.total[u] + math.log(np.exp(-learner.eta * learner.total).sum()) / learner.eta + t

    def lemma(before, round, after):
        return max(after.total - before.total), round.loss * round.t

    result = traced(Hedge, "choice(d=2)")
    values = {"self.total": np.array([1.0, 1.0]), "u": 1, "t": 3, "y": np.array([0.2, 0.6])}
    with float64():
        value = result.graph_of(potential, u=range(2), t=0)(values)["result"]
        sides = result.graph_over_round(lemma)(values | {"x": [], "chance": 0, "draws": np.zeros((2, 0))})
    assert float(value) == pytest.approx(2 * math.log(2) + 3)
    assert [float(sides["result[0]"]), float(sides["result[1]"])] == pytest.approx([0.6, 1.2])


class InAList(Point):
    def update(self, x, y):
        SEEN.append(y)


class InAGlobal(Point):
    def update(self, x, y):
        global CALLS
        CALLS += y[0]


class InTheClass(Point):
    total = 0.0

    def update(self, x, y):
        InTheClass.total += y[0]


class Unseeded(Point):
    def predict(self, x):
        return np.random.rand(3) / 2  # noqa: NPY002


class Suspicious(Point):
    def update(self, x, y):
        self.w = y / 2 if type(y) is np.ndarray else y / 3


class Growing(Point):
    def update(self, x, y):
        self.seen = np.append(getattr(self, "seen", []), y)


class Counting(Point):
    def observe(self, feedback):
        try:
            self.w = sum(feedback.y / feedback.t**2 for _ in range(feedback.t))
        except Exception:
            self.w = np.zeros(3)


@pytest.mark.parametrize(
    ("learner", "message"),
    [
        (InAList, "changes SEEN"),
        (InAGlobal, "changes CALLS"),
        (InTheClass, "changes total"),
        (Unseeded, r"other than the rng.*np\.random\.rand"),
        (Suspicious, r"played differently.*self\.w = y / 2"),
        (Growing, r"self\.seen doesn't settle.*np\.append"),
        (Counting, r"Python integer.*range\(feedback\.t\)"),
    ],
)
def test_a_refusal_leaves_everything_as_it_was(learner, message):
    names, watcher = dict(globals()), sys.gettrace()
    with pytest.raises(Untraceable, match=message):
        traced(learner)
    assert globals().keys() == names.keys() and sys.gettrace() is watcher
    assert all(globals()[name] is value for name, value in names.items() if name != "CALLS")
    assert all(isinstance(value, float | int | np.ndarray) for value in [*SEEN, CALLS, InTheClass.total])


def test_a_trace_leaves_the_learner_its_module_and_jax_alone():
    learner, names = styles.ListHedge(), dict(vars(styles))
    trace(learner, arena.game(CHOICE))
    assert vars(learner) == {} and not jax.config.jax_enable_x64
    assert vars(styles).keys() == names.keys() and all(vars(styles)[name] is names[name] for name in names)


def test_jax_is_imported_only_for_a_trace():
    code = "import sys, arena.tracing; sys.exit('jax' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
