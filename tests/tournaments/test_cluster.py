"""A real Dask scheduler and workers, each in its own process, on 127.0.0.1."""

import json
import pickle
import runpy
from pathlib import Path, PureWindowsPath

import psutil
import pytest

import arena
from arena.tournaments.scenario import read_scenario
from arena.workers.bundle import Bundle, portable
from arena.workers.digests import library_versions
from arena.workers.entries import Entry
from arena.workers.tasks import Task

pytest.importorskip("distributed")
cluster = runpy.run_path(str(Path(__file__).parents[1] / "benchmarks/tournament_cluster.py"))["cluster"]

BASE = {"game": "experts(d=3)", "rounds": 5, "seeds": 4, "learners": ["ewa"]}


def test_a_cluster_gives_the_same_json_though_a_worker_is_killed(tmp_path, monkeypatch, adversary, wait_until, is_gone):
    monkeypatch.chdir(tmp_path)
    fuse = tmp_path / "fuse"
    # The first game to find the fuse kills the Dask worker that it runs under.
    assassin = [f"try: os.rmdir({str(fuse)!r})", "except OSError: return view.x[1]"]
    assassin += ["import psutil; psutil.Process().parents()[1].kill(); time.sleep(1000)"]
    Path("assassin.py").write_text(adversary(*assassin))
    Path("sent.py").write_text(adversary("assert __file__ != helper.HOME", "return 0.5", top="import helper"))
    Path("helper.py").write_text(f"HOME = {str(tmp_path / 'sent.py')!r}")
    Path("data.csv").write_text("a,b,c,y\n" + "0.1,0.5,-0.5,0.25\n" * 5)
    Path("bad.csv").write_text("a,b,c,y\n" + "0.1,0.5,-0.5,0.25\n" * 5 + "0.1,word,0.1,0.1\n")

    class Local(arena.Adversary):
        games = ("experts",)
        outcome = staticmethod(lambda view: -0.5)

    scenario = BASE | {"adversaries": ["random", "assassin.py", "replay(data.csv)", "replay(bad.csv)", Local]}
    one, two = (json.dumps(list(arena.tournament(scenario, workers=workers))) for workers in (1, 2))
    assert one.count('"error": null') == 16 and "bad.csv" in one
    fuse.mkdir()
    with cluster(2) as (address, processes):
        listening = [c for p in processes for c in psutil.Process(p.pid).net_connections() if c.status == "LISTEN"]
        assert {connection.laddr.ip for connection in listening} == {"127.0.0.1"}

        assert json.dumps(list(arena.tournament(scenario, scheduler=address))) == one == two
        (survivor,) = [process for process in processes[1:] if process.poll() is None]
        wait_until(lambda: all(is_gone(child.pid) for child in psutil.Process(survivor.pid).children()))

        # These fail if the plugin runs from the file at home, and not from the copy that was sent.
        sent = BASE | {"adversaries": ["sent.py", str(tmp_path / "sent.py")]}
        assert arena.tournament(sent, scheduler=address).verdicts == {"holds": 8}

        with (
            monkeypatch.context() as patch,
            pytest.raises(arena.InputError, match=r"has scipy [\d.]+ \(here 0.1\), and"),
        ):
            python, numpy, _, *others = library_versions()
            patch.setattr("arena.workers.cluster.library_versions", lambda: [python + "0", numpy, "0.1", *others])
            arena.tournament(sent, scheduler=address)

        with pytest.raises(arena.InputError, match="the cluster failed.*run again to resume"):
            many = BASE | {"adversaries": "random", "seeds": 100_000}
            arena.tournament(many, out="out", scheduler=address, progress=lambda *_: processes[0].kill())
        assert len(arena.report("out")) > 0


def test_links_and_paths_that_climb_out_of_the_folder_arrive(tmp_path, adversary):
    home, root = tmp_path / "home", tmp_path / "root"
    (home / "scenario").mkdir(parents=True)
    (home / "real.py").write_text(adversary("return 0.0"))
    (home / "scenario/link.py").symlink_to(home / "real.py")
    (home / "scenario/s.toml").write_text('game = "experts"\nlearners = "ewa"\nadversaries = ["link.py", "../real.py"]')
    Bundle.of(home / "scenario", read_scenario(home / "scenario/s.toml").adversaries).unpack(root)
    (home / "real.py").unlink()
    there = root.joinpath(*home.parts[1:], "scenario")
    assert (there / "link.py").read_text() == (there / "../real.py").read_text() == adversary("return 0.0")


def test_what_a_windows_laptop_sends_is_played_on_linux(tmp_path, adversary):
    """Simulated: the task and the bundle are written as Windows would make them."""
    file, spec = PureWindowsPath(r"C:\Users\me\lab\mine.py"), r"lab\mine.py"
    packed = portable(Task(None, (Entry("adversary", spec, spec, "", (file,)),), (), 1.0))
    assert b"WindowsPath" not in packed and b"PosixPath" not in packed + portable(tmp_path)
    assert b"Path" not in pickle.dumps(Bundle.of(Path("/home"), []))
    bundle = Bundle(("Users", "me"), {file.parts[1:]: adversary("return 0.5").encode()}, {}, {spec: file.parts[1:]})
    folder = bundle.unpack(tmp_path)
    (entry,) = bundle.moved(pickle.loads(packed), tmp_path).entries
    assert arena.play("experts", "ewa", entry.build(folder), rounds=2).transcript.y.tolist() == [0.5, 0.5]


def test_an_empty_address_never_starts_a_cluster():
    with pytest.raises(arena.InputError, match="the scheduler is an address"):
        arena.tournament(BASE | {"adversaries": "random"}, scheduler="")


def test_the_file_of_a_claims_family_arrives(tmp_path, adversary):
    (family := tmp_path / "family.py").write_text(adversary("return 0.0"))
    claim = read_scenario(BASE | {"claim": "T/2 + 1", "within": str(family)}).learners[0].claim
    bundle = Bundle.of(tmp_path, [claim])
    folder = bundle.unpack(tmp_path / "root")
    family.unlink()
    (moved,) = bundle.moved(Task(None, (claim,), (), 1.0), tmp_path / "root").entries
    assert moved.build(folder).within.kind.__name__ == "Entry"
