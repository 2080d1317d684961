import numpy as np
import pytest

import arena
from arena.engine import Script
from arena.learners.torch import Torch

LINE = "convex(d=1, domain=box(-1, 1))"
OWN = {
    "torch": """
import torch

class Signs(torch.optim.Optimizer):
    def __init__(self, parameters, lr):
        super().__init__(parameters, {"lr": lr})

    def step(self):
        (point,) = self.param_groups[0]["params"]
        point.data -= self.defaults["lr"] * point.grad.sign()
""",
    "optax": """
import optax

def Signs(lr):
    return optax.sign_sgd(lr)
""",
}
ADAMS = {"torch": "torch(Adam, lr=0.3, betas=[0.5, 0.9])", "optax": "optax(adam, learning_rate=0.3, b1=0.5, b2=0.9)"}


@pytest.fixture(params=["torch", "optax"])
def library(request):
    pytest.importorskip(request.param)
    return request.param


def points(learner, y, **claim):
    return arena.play(LINE, learner, Script(None, y), rounds=len(y), **claim)


def test_adam_takes_the_steps_of_its_paper_in_single_precision(library):
    y, w, m, v, expected = np.random.default_rng(0).uniform(-0.5, 1, 30), 0.0, 0.0, 0.0, []
    for t, g in enumerate(y, 1):
        expected.append(w)
        m, v = 0.5 * m + 0.5 * g, 0.9 * v + 0.1 * g * g
        w = np.clip(w - 0.3 * m / (1 - 0.5**t) / (np.sqrt(v / (1 - 0.9**t)) + 1e-8), -1, 1)
    played = points(ADAMS[library], y).transcript.predictions[:, 0]
    assert played == pytest.approx(expected, abs=1e-5) and min(played) == -1
    assert (played.astype(np.float32) == played).all()


def test_an_optimiser_of_ones_own(library, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(OWN[library])
    result = points(f"{library}(mine.py:Signs, lr=0.25)", [0.1, 0.7, -0.2, 0.0])
    assert result.transcript.predictions[:, 0].tolist() == [0, -0.25, -0.5, -0.25]


@pytest.mark.parametrize(("most", "verdict"), [(0.31, "holds"), (0.29, "violated")])
def test_a_lemma_sees_each_step(library, most, verdict):
    """Under a constant gradient, each of Adam's steps is as long as its rate."""

    def is_short(before, round, after):
        return abs(after.weights - before.weights), most

    assert points(ADAMS[library], [1.0] * 3, lemma=is_short).verdict == verdict


@pytest.mark.parametrize(("share", "verdicts"), [(1, {"holds", "inconclusive"}), (0.9, {"violated"})])
def test_a_lemma_on_the_librarys_state_is_judged_in_its_precision(library, share, verdicts):
    """AdaGrad's total rises by the square of each gradient."""

    def total(learner):
        if library == "optax":
            return learner.state[0].sum_of_squares
        return learner.made.state[learner.made.param_groups[0]["params"][0]]["sum"]

    def rise(before, round, after):
        return total(after) - total(before), share * round.gradient**2

    spec = {"torch": "torch(Adagrad)", "optax": "optax(adagrad, learning_rate=0.1)"}[library]
    assert points(spec, [1.0, *np.linspace(0.001, 0.01, 20)], lemma=rise).verdict in verdicts


def test_a_fork_goes_on_alone(library):
    learner = arena.live(LINE, ADAMS[library])
    learner.update((), [1.0])
    (fork := learner.fork()).update((), [1.0])
    assert [learner.predict()[0], fork.predict()[0]] == pytest.approx([-0.3, -0.6], abs=1e-5)


def test_a_wrong_name_or_argument_is_explained(library):
    with pytest.raises(arena.InputError, match="Did you mean '[Aa]dam"):
        points(f"{library}(adamm)", [1.0])
    with pytest.raises(arena.InputError, match="speed"):
        points(ADAMS[library].replace(")", ", speed=1)"), [1.0])


def test_an_optimiser_that_optax_leaves_out_of_its_list():
    """Optimistic descent steps by twice the last gradient less the one before, and plainly at first."""
    pytest.importorskip("optax")
    result = points("optax(optimistic_gradient_descent, learning_rate=0.125)", [1.0, 0.5, -1.0, 0.0])
    assert result.transcript.predictions[:, 0].tolist() == [0, -0.125, -0.125, 0.1875]


def test_an_optimiser_with_modes_is_put_in_training():
    torch = pytest.importorskip("torch")

    class Modal(torch.optim.SGD):
        def train(self):
            self.param_groups[0]["lr"] = 0.25

    assert points(Torch(Modal, lr=0.0), [1.0, 1.0]).transcript.predictions[:, 0].tolist() == [0, -0.25]


def test_a_counterexample_for_an_object_is_saved_as_a_test(tmp_path):
    learner = Torch(pytest.importorskip("torch").optim.Adam, lr=0.1, betas=(0.9, 0.99))
    arena.stress(LINE, learner, claim="0.5", rounds=3, examples=20).save(path := tmp_path / "test_found.py")
    assert "torch.optim.Adam" in path.read_text(encoding="utf-8")
