"""One tournament of a folder of entries, some broken in each way that we know."""

import csv
import html.parser
import json
import shlex

import pandas
import pytest

import arena
from arena.workers import worker

IN_SEED_ONE = "if view.t == 3 and view.rng.bit_generator.seed_seq.entropy == 1:"
ODD_NAMES = ["<script>", "=1+1", "[red]", "\x1b[31m"]
SCENARIO = f"""
game = "experts(d=3)"
rounds = 20
seeds = 3
learners = ["ewa", {{spec = "ewa", name = "boaster", claim = "0.001"}}, "chaining"]
adversaries = ["entries/*.py", {", ".join(f'{{spec = "random", name = {json.dumps(name)}}}' for name in ODD_NAMES)}]
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory, adversary):
    folder = tmp_path_factory.mktemp("class")
    sources = {f"fine{k:02}": adversary(f"return view.x[0] * {k} / 20") for k in (0, 7, 20)} | {
        "talks": adversary("print('[\"done\"]'); os.write(1, b'noise'); return 0.0"),
        "raises": adversary(f"{IN_SEED_ONE} 1 / 0", "return 0.0"),
        "cheats": adversary("return 7.0"),
        "dies": adversary(f"{IN_SEED_ONE} import ctypes; ctypes.string_at(0)", "return 0.0"),
        "syntax": "class Entry(:",
        "empty": "",
        "import_raises": adversary("return 0.0", top="import no_such_package"),
        "import_dies": adversary("return 0.0", top="os._exit(7)"),
        "interrupts": adversary("raise KeyboardInterrupt"),
    }
    (folder / "entries").mkdir()
    for name, source in sources.items():
        (folder / "entries" / f"{name}.py").write_text(source)
    (folder / "class.toml").write_text(SCENARIO)
    return folder


@pytest.fixture(scope="module")
def results(folder):
    return arena.tournament(folder / "class.toml", out=folder / "out", workers=2)


def errors(results, entry, learner="ewa"):
    rows = (row for row in results if row["learner"] == learner and row["adversary"].startswith(f"entries/{entry}.py"))
    return [row["error"] for row in rows]


def test_all_entries_are_in_one_ranking_with_the_broken_ones_last(results):
    ranked = results.adversaries
    assert len(ranked) == 12 + len(ODD_NAMES)
    sound = [row["worst_tightness"] for row in ranked if not row["failed"]]
    assert len(sound) == 4 + len(ODD_NAMES) and sound == sorted(sound, reverse=True)
    assert [row["rank"] for row in ranked[-6:]] == [None] * 6
    assert ranked[-7]["adversary"] == "entries/raises.py:Entry"


@pytest.mark.parametrize(
    ("entry", "cause"), [("raises", "in round 3: ZeroDivisionError"), ("dies", "was killed by SIGSEGV")]
)
def test_a_failure_loses_one_game(results, entry, cause):
    first, second, third = errors(results, entry)
    assert first is None and cause in second and third is None


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ("cheats", "round 1"),
        ("syntax", "SyntaxError"),
        ("empty", "defines no adversary"),
        ("import_raises", "no_such_package"),
        ("import_dies", "crashed on import: its process exited with status 7"),
        ("interrupts", "KeyboardInterrupt"),
    ],
)
def test_a_broken_entry_loses_its_own_games(results, entry, cause):
    assert [cause in error for error in errors(results, entry)] == [True] * 3
    assert errors(results, "talks") == errors(results, "fine20") == [None] * 3


def test_failures_show_the_plugins_own_lines(results):
    assert 'raises.py", line 9' in str(results) and 'dies.py", line 9' in str(results)


def test_a_pair_that_cant_play_is_skipped_with_the_reason(results):
    assert {row["learner"] for row in results.skipped} == {"chaining"}
    assert all("chaining can't play this game: it needs" in row["reason"] for row in results.skipped)


def test_a_game_equals_arena_play(results, folder, monkeypatch):
    monkeypatch.chdir(folder)
    rows = [row for row in results if row["learner"] == "ewa" and row["adversary"][8:12] in ("fine", "rais")]
    assert len(rows) == 4 * 3
    for row in rows:
        assert row == arena.play(row["game"], "ewa", row["adversary"], rounds=20, seed=row["seed"]).to_json()


def test_the_command_shown_reproduces_the_worst_violation(results, run_arena, monkeypatch):
    line = next(line for line in str(results).splitlines() if "arena play" in line and "--claim" in line)
    move, command = line.split(" && arena ")
    monkeypatch.chdir(shlex.split(move)[1])
    again = run_arena(f"{command} --json")
    (record,) = again.records
    own = [row for row in results if (row["learner"], row["adversary"]) == ("boaster", record["adversary"])]
    assert again.status == 1 and record["audits"] == max(own, key=lambda row: row["regret"])["audits"]


def test_rows_load_into_pandas_and_show_in_a_notebook(results):
    frame = pandas.DataFrame(results)
    assert len(frame) == len(results) and frame.regret.dtype == float
    worst = frame.groupby("learner").regret.max()
    assert all(row["worst_regret"] == worst[row["learner"]] for row in results.learners if row["rank"])
    assert "<table>" in results._repr_html_()


class Page(html.parser.HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.texts, self.links = set(), set(), []
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("href", "src")]

    def handle_data(self, text):
        self.texts.add(text.strip())


def test_odd_names_stay_text(results, folder, run_arena):
    shown = [*ODD_NAMES[:3], r"\x1b[31m"]
    for page in (Page((folder / "out/report.html").read_text(encoding="utf-8")), Page(results._repr_html_())):
        assert "script" not in page.tags and set(shown) <= page.texts
        assert all(link.startswith("#") for link in page.links)
    ran = run_arena(f"report {folder / 'out'} --csv games.csv")
    assert ran.status == 3 and all(name in ran.out for name in shown) and "\x1b" not in ran.out
    with open("games.csv", encoding="utf-8", newline="") as file:  # noqa: PTH123
        names = {row["adversary"] for row in csv.DictReader(file)}
    assert "'=1+1" in names and "=1+1" not in names


def test_a_hang_loses_one_game_until_the_timeout_is_raised(tmp_path, monkeypatch, adversary):
    monkeypatch.chdir(tmp_path)
    hang = "while not os.path.exists('go'): time.sleep(0.01)"
    (tmp_path / "hangs.py").write_text(adversary(IN_SEED_ONE, f"    {hang}", "return 0.0"))
    (tmp_path / "stuck.py").write_text(adversary("return 0.0", top=hang))
    monkeypatch.setattr(worker, "LOAD_SECONDS", 0)
    scenario = {"game": "experts(d=3)", "rounds": 5, "seeds": 3, "learners": "ewa", "adversaries": "*.py"}

    first = arena.tournament(scenario, out="out", workers=1, timeout=4)
    assert [row["error"] is None for row in first] == [True, False, True, False, False, False]
    assert "timed out after 4 s" in str(first) and "timed out on import" in str(first)
    assert 'hangs.py", line 10' in str(first)
    (tmp_path / "go").touch()
    assert arena.tournament(scenario, out="out", workers=1, timeout=4).played == 3  # only the import is tried again
    raised = arena.tournament(scenario, out="out", workers=1, timeout=600)
    assert (raised.played, raised.verdicts) == (1, {"holds": 6})


def test_compiling_is_not_charged_to_the_game(tmp_path, monkeypatch, adversary):
    monkeypatch.chdir(tmp_path)
    top = "from numba.core.compiler_lock import global_compiler_lock as lock"
    (tmp_path / "slow.py").write_text(adversary("with lock: time.sleep(2.5)", "return 0.0", top=top))
    scenario = {"game": "experts(d=3)", "rounds": 1, "learners": "ewa", "adversaries": "slow.py", "timeout": 2}
    assert arena.tournament(scenario).verdicts == {"holds": 1}
