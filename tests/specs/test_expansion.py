import pytest

from arena.errors import InputError
from arena.specs import expand, files

NEVER_RUN = "raise RuntimeError('imported')\n"


def test_text_with_nothing_to_expand_is_unchanged(write):
    write("[red].py")
    for text in ["ewa( eta = 1.0 )", "missing.py", "[red].py:Mine( )"]:
        assert expand(text, "adversary") == [text]


def test_sweeps_multiply():
    assert expand("experts(d=sweep(2, 3), loss=sweep(square, pinball(sweep(0.1, 0.9))))", "game") == [
        f"experts(d={d}, loss={loss})" for d in (2, 3) for loss in ("square", "pinball(0.1)", "pinball(0.9)")
    ]
    assert expand("sweep(ewa, f([1, sweep(2, 2.0, 3)]))", "learner") == ["ewa", "f([1, 2])", "f([1, 3])"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("f(" + "sweep(1, 2), " * 100 + ")", "limit is 10,000"),
        ("f(a=sweep())", "one or more values"),
        ("sweep(1, 2)", "must hold names"),
        ("nowhere/*.py", "no plugin file matches"),
    ],
)
def test_mistakes_are_explained(text, message):
    with pytest.raises(InputError, match=message):
        expand(text, "learner")


def test_a_folder_of_entries_is_read_without_running_it(write):
    entries = {
        "a": "class _Own(Adversary): pass\nclass Base(Adversary): pass\nclass One(Base): pass\nclass Two(Base): pass",
        "b": "from arena.adversaries.creep import Creep as C\nclass Mine(C): pass",
        "c": "from _shared import Base\nimport arena as ar\nclass Mine(Base): pass\nclass Too(ar.Adversary): pass",
        "d": "class Mine(Learner): pass",
        "e": "class Mine(Learner): pass\nclass Maybe(make_base()): pass",
        "f": "def broken(:",
        "g": "class One(Adversary):\n  def outcome(self, view): pass\nclass Two(One): pass",
        "_shared": "class Base(Adversary): pass",
        "test_a": "",
        "conftest": "",
    }
    for name, body in entries.items():
        write(f"[in]/entries/{name}.py", NEVER_RUN + body)
    found = ["a.py:One", "a.py:Two", "b.py:Mine", "c.py:Mine", "c.py:Too", "e.py", "f.py", "g.py:One", "g.py:Two"]
    assert expand("entries/*.py", "adversary", "[in]") == [f"entries/{name}" for name in found]
    assert expand("entries/d.py(a=1)", "learner", "[in]") == ["entries/d.py:Mine(a=1)"]
    assert expand("entries/[ag].py:One", "adversary", "[in]") == ["entries/a.py:One", "entries/g.py:One"]


def test_files_are_plugins_their_siblings_and_data(write):
    names = ["my.py", "helper.py", "deep.py", "loss.py", "data.csv", "more data.txt"]
    paths = [write(f"in/{name}", NEVER_RUN).resolve() for name in names]
    write("in/my.py", NEVER_RUN + "import helper")
    write("in/helper.py", "import my, deep")
    write("in/ewa")
    text = "my.py:A(loss='loss.py:L(1)', inner=sweep(replay(data.csv), f(['more data.txt'])), k=missing.py)"
    assert files(text, "in") == paths
    assert files("ewa(eta=1)", "in") == []


def test_an_installed_module_has_other_modules_as_siblings_but_no_packages(write):
    plugin = write("site-packages/my.py", "import helper, library").resolve()
    helper = write("site-packages/helper.py").resolve()
    write("site-packages/library/__init__.py")
    assert files("site-packages/my.py") == [plugin, helper]
