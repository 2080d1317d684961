import dataclasses
from pathlib import Path
from typing import Literal

import attrs
import numpy as np
import pytest

from arena.comparators import Ball, Entropy, Finite, Free, Functions, Product, SquaredNorm, Table
from arena.errors import InputError
from arena.games.choice import Choice
from arena.games.convex import Convex
from arena.games.experts import Experts
from arena.games.regression import Regression
from arena.losses import Absolute, Pinball, Square
from arena.rules import Adversary, Learner
from arena.specs import Untrusted, available, build, describe, lookup, parameters, parse


@attrs.define
class WithAttrs(Learner):
    eta: "float | None" = None
    steps: int = 1
    sizes: list[int] = attrs.Factory(list)
    mode: Literal["fast", "slow"] = "fast"
    file: Path | None = None


@dataclasses.dataclass
class WithDataclass(Learner):
    eta: "float | None" = None
    steps: int = 1
    sizes: list[int] = dataclasses.field(default_factory=list)
    mode: Literal["fast", "slow"] = "fast"
    file: Path | None = None


class ByHand(Learner):
    def __init__(self, eta: "float | None" = None, steps: int = 1, mode: Literal["fast", "slow"] = "fast"):
        self.eta, self.steps, self.mode = eta, steps, mode


@pytest.mark.parametrize("cls", [WithAttrs, WithDataclass, ByHand])
def test_arguments_follow_annotations(cls):
    learner = build("learner", cls, eta=2, steps=1e4, mode=parse("slow"))
    assert repr((learner.eta, learner.steps, learner.mode)) == "(2.0, 10000, 'slow')"
    assert describe(learner).endswith(f'{cls.__name__}(eta=2, steps=10000, mode="slow")')
    assert describe(cls()).endswith(cls.__name__)
    assert [(p.name, p.default, p.annotation) for p in parameters(cls)[:2]] == [
        ("eta", None, float | None),
        ("steps", 1, int),
    ]
    for wrong in ["0.1", float("nan"), True, 10**400]:
        with pytest.raises(InputError, match="eta must be a number or None"):
            build("learner", cls, eta=wrong)
    with pytest.raises(InputError, match="steps must be a whole number, not 1.5"):
        build("learner", cls, steps=1.5)
    with pytest.raises(InputError, match='"fast" or "slow"'):
        build("learner", cls, mode="quick")


@pytest.mark.parametrize(
    ("text", "game"),
    [
        ("experts(loss=absolute)", Experts(loss=Absolute())),
        ("experts(loss='pinball(0.9)')", Experts(loss=Pinball(0.9))),
        ("convex(domain='free', feedback=bandit)", Convex(domain=Free(), feedback="bandit")),
        ("convex(domain=product([4, 6]), loss=square)", Convex(domain=Product((4, 6)), loss=Square())),
        ("regression(against=finite(table([[0, 1]])))", Regression(against=Finite(Table([[0, 1]])))),
    ],
)
def test_nested_names(text, game):
    assert build("game", text) == game == build("game", text, trusted=False)


def test_overrides_instances_and_classes():
    game = Experts(d=3)
    assert build("game", game) is game
    assert build("game", game, rounds=5, loss="absolute") == Experts(d=3, rounds=5, loss=Absolute())
    assert build("game", "experts(d=3, rounds=9)", rounds=np.int64(5)) == Experts(d=3, rounds=5)
    assert build("game", Experts, loss=Absolute) == Experts(loss=Absolute())
    with pytest.raises(InputError, match="is a learner, not an adversary"):
        build("adversary", ByHand())
    with pytest.raises(InputError, match="must subclass Learner"):
        build("learner", 3)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("expert", "Did you mean 'experts'"),
        ("square", "square is a loss, not a game"),
        ("experts(round=3)", "Did you mean 'rounds'"),
        ("experts(loss=sqare)", "Did you mean 'square'"),
        ("experts(3)", "too many positional"),
        ("experts(d=2**10)", r"d must be a whole number, not 2\*\*10"),
        ("experts(d=1e9)", "limit is 1,000,000"),
        ("experts(d=sweep(1, 2))", "belongs in a scenario"),
        ("experts(sleeping=yes)", "True or False"),
        ("experts(loss=pinball(2))", "between 0 and 1"),
        ("convex(domain=finite)", "must be a Domain, not finite"),
        ("convex(domain=product)", "needs the argument sizes"),
        ("convex(domain=product([4, a]))", "an item of product's sizes must be a whole number"),
    ],
)
def test_mistakes_are_explained(text, message):
    with pytest.raises(InputError, match=message):
        build("game", text)


def test_untrusted_specs_reach_no_code_and_no_file(write, tmp_path):
    write("my.py", "open('ran', 'w').close()")
    for text in ["my.py", "my.py:A", "json:loads", "experts(loss=my.py:A)", "experts(loss='my.py:A')"]:
        with pytest.raises(Untrusted):
            build("game", text, trusted=False)
    with pytest.raises(Untrusted):
        build("learner", WithAttrs, file="data.csv", trusted=False)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("kind", "thing", "text"),
    [
        ("game", Experts(), "experts"),
        ("game", Choice(d=3, low=-1, feedback="bandit"), "choice(d=3, low=-1, feedback=bandit)"),
        ("game", Convex(high=0.1 + 0.2, domain=Ball(2)), "convex(high=0.30000000000000004, domain=ball(radius=2))"),
        ("comparators", Finite(Table([[0, 1], [1, 0.5]])), "finite(table([[0, 1], [1, 0.5]]))"),
        ("penalty", Entropy((1, 2), [0.5, 0.5]), "entropy([1, 2], prior=[0.5, 0.5])"),
        ("penalty", SquaredNorm(1e-300, p=1.5), "squared_norm(eta=1e-300, p=1.5)"),
        ("family", Functions([np.linalg.norm], low=0), "functions([numpy.linalg:norm], low=0)"),
    ],
)
def test_descriptions(kind, thing, text):
    assert describe(thing) == text
    assert build(kind, text) == thing


def test_describe_leaves_out_rounds_and_never_raises():
    @attrs.define
    class Local(Adversary):
        thing: object = None

    class Touchy(Adversary):
        def __init__(self, level=1):
            pass

        level = property(lambda self: 1 / 0)

    loop = Local()
    loop.thing = loop
    assert describe(Experts(rounds=7)) == "experts"
    assert describe(Local([lambda x: x, object()])) == "Local(thing=[<lambda>, <object>])"
    assert describe(loop) == "<Local>"
    assert describe(Touchy()) == "<Touchy>"


def test_an_object_made_in_python_is_described_with_the_starred_arguments_that_it_keeps():
    class Adapter(Learner):
        def __init__(self, model, *sizes, **options):
            self.model, self.sizes, self.options = model, sizes, options

    assert describe(Adapter("sgd", 2, 3, lr=0.1)) == 'Adapter("sgd", 2, 3, lr=0.1)'
    assert describe(Adapter("sgd", lr=0.5)) == 'Adapter("sgd", lr=0.5)'


def attributes(thing):
    return type(thing), thing if attrs.has(type(thing)) else {**vars(thing), "_arena_recipe": None}


@pytest.mark.parametrize("kind", ["game", "learner", "adversary", "loss", "comparators"])
def test_built_ins_are_described_by_their_names(kind):
    for name, cls in available(kind).items():
        assert lookup(kind, name) is cls
        if not any(parameter.default is parameter.empty for parameter in parameters(cls)):
            assert describe(cls()) == name
            assert attributes(build(kind, name)) == attributes(cls())
