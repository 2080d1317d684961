"""Times every command, Python call, built-in player and oracle, and prints the figures as Markdown.

    python tests/benchmarks/everything.py [--write] [WORD ...]

With words, it runs only the jobs whose table or name has one of them; the word `page` stands for those that
docs/performance.md shows. Those come again at the end, as the page has them, and `--write` puts them there.

Each job starts in a new process with an empty cache, and runs at three sizes, each ten times the last. Last come the
jobs that miss a target, or that grow faster than they need to. To time something else, add a `Job` to a table.
"""

import functools
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import plain_loops
from timing import Job, figure, flags, measure, plain, ratios, row, seconds

import arena

# What the jobs do


def playing(game, learner, adversary="random", **options):
    def work(rounds):
        result = arena.play(game, learner, adversary, rounds=rounds, **options)
        assert result.error is None, result.error

    return work


class PlainContrarian(arena.Adversary):
    def context(self, view):
        return view.rng.uniform(-1, 1, 10)

    def outcome(self, view):
        return -1.0 if view.prediction > 0 else 1.0


def streaming(rounds):
    learner = arena.live("experts(d=10)", "mlpoly")
    for x in np.random.default_rng(0).uniform(-1, 1, (rounds, 10)):
        learner.update(x, -1.0 if learner.predict(x) > 0 else 1.0)
    return learner


def scenario(games, rounds=1000):
    return {"game": "experts(d=10)", "rounds": rounds, "seeds": games, "learners": "ewa", "adversaries": "contrarian"}


def tournament(games):
    with tempfile.TemporaryDirectory() as out:
        assert arena.tournament(scenario(games), out=out, workers=1).verdicts == {"holds": games}


def replaying(learner, **options):
    return lambda rows: arena.replay("experts", f"{rows}.csv", learners=learner, **options)


# The files that they read


def write_table(rows, experts=3, dated=False, rows_in_a_series=None):
    import polars as pl

    names = [*(f"model {k}" for k in range(experts)), "y"]
    table = pl.DataFrame(np.random.default_rng(0).random((rows, experts + 1)), names, orient="row")
    steps = np.arange(rows) % (rows_in_a_series or rows)
    if dated:
        table = table.with_columns(date=np.datetime64("2000-01-01", "ms") + steps * np.timedelta64(15, "m"))
    if rows_in_a_series:
        table = table.with_columns(site=pl.format("site {}", pl.int_range(rows) // rows_in_a_series))
    table.write_csv(f"{rows}.csv", float_precision=6, datetime_format="%Y-%m-%d %H:%M:%S")


def write_transcript(rounds):
    arena.play("experts(d=10)", "ewa", "contrarian", rounds=rounds, keep=True).save(f"{rounds}.npz")


def write_results(games):
    arena.tournament(scenario(games, rounds=10), out=f"results-{games}", workers=1)


def write_scenario(games):
    Path(f"{games}.toml").write_text("".join(f"{key} = {value!r}\n" for key, value in scenario(games).items()))


def write_learner(size):
    if not Path("mine.py").exists():
        arena.new("learner", "mine")


def write_proof(_):
    arena.prove("experts(d=any)", "ewa", rounds="all").save("ewa.tex")


# Baselines


def loadtxt(experts=3):
    def baseline(rows):
        read = functools.partial(np.loadtxt, f"{rows}.csv", delimiter=",", skiprows=1, usecols=range(experts + 1))
        return seconds(read, repeats=3)[0]

    return baseline


@functools.cache
def start_of_numpy(_):
    return seconds(lambda: subprocess.run([sys.executable, "-c", "import numpy"], check=True), repeats=2)[0]


def script(loop):
    """A script must start Python and NumPy before its loop."""
    return lambda size: start_of_numpy(0) + loop(size)


# The tables


def long_games():
    for learner, game in {"ewa": "experts(d={})", "eg": "convex(d={})", "pnorm": "convex(d={}, domain=free)"}.items():
        for d, size, times_faster in ((10, 10_000, 60), (100, 3000, 17), (1000, 500, 3.5)):
            work, baseline = playing(game.format(d), learner, "contrarian"), plain(getattr(plain_loops, learner), d)
            yield Job(f"`{learner}`, d = {d}", work, size, baseline=baseline, warm_target=1 / times_faster, repeats=3)
    # Each round updates about T^(1/3) starts, at each of about log T levels.
    work = playing("regression", "chaining", "contrarian")
    yield Job("`chaining`", work, 5000, power=4 / 3, warm_target=1, keeps=400)
    yield Job("a plain Python adversary", playing("experts(d=10)", "ewa", PlainContrarian), 500, warm_target=1)


def python_calls():
    yield Job("`play` with `eg`", playing("convex(d=10)", "eg"), 200, cold_target=4)
    yield Job("`bold(eg)` under a delay", playing("convex(d=10, delay=5)", "bold(eg)"), 200, cold_target=8)
    yield Job("`swap(eg)`, d = 8", playing("choice(d=8)", "swap(eg)"), 200, cold_target=12)
    yield Job("`strongly_adaptive(eg)`, d = 4", playing("choice(d=4)", "strongly_adaptive(eg)"), 200, cold_target=20)
    yield Job("`live` with `mlpoly`", streaming, 200, cold_target=4, keeps=400)
    yield Job("`resume`", lambda n: arena.resume(f"{n}.json"), 100, prepare=lambda n: streaming(n).save(f"{n}.json"))
    yield Job("`audit`", lambda n: arena.audit(f"{n}.npz"), 400, prepare=write_transcript, keeps=600)
    yield Job("`plot`", lambda n: arena.plot(arena.audit(f"{n}.npz"), "plot.png"), 400, prepare=write_transcript)
    yield Job("`tournament`", tournament, 100, "games", plain(rounds_each=1000), warm_target=0.1)
    yield Job("`report`", lambda n: arena.report(f"results-{n}"), 30, "games", plain(rounds_each=10), write_results)
    games = {"unit": "games", "baseline": plain(rounds_each=100)}
    yield Job("`stress`", lambda n: arena.stress("experts", "ewa", rounds=100, examples=n), 5, **games)
    fit = {"claim": "C*sqrt(T)", "rounds": 100}
    yield Job("`fit`", lambda n: arena.fit("choice(d=2)", "eg", examples=n, **fit), 5, **games)
    yield Job("`prove`, one horizon", lambda _: arena.prove("choice(d=2)", "eg", rounds=6), baseline=start_of_numpy)
    yield Job("`check`", lambda _: arena.check("ewa"), baseline=start_of_numpy)
    yield Job("`catalogue`, `show`", lambda _: (arena.catalogue(), arena.show("ewa")), baseline=start_of_numpy)


def replays():
    for name, learner, experts, dated in (
        ("3 experts", "ewa", 3, False),
        ("3 experts and dates", "mlpoly", 3, True),
        ("10 experts", "mlpoly", 10, False),
    ):
        prepare = functools.partial(write_table, experts=experts, dated=dated)
        limits = {"warm_target": 8, "repeats": 2, "keeps": 200 * (experts + 2)}
        yield Job(f"{name}, `{learner}`", replaying(learner), 6000, "rows", loadtxt(experts), prepare, **limits)
    prepare = functools.partial(write_table, dated=True, rows_in_a_series=500)
    work = replaying("mlpoly", series="site")
    yield Job("series of 500 rows", work, 1000, "rows", loadtxt(), prepare, keeps=1000)
    work = replaying("mlpoly", block=24)
    yield Job("outcomes in blocks of 24", work, 1000, "rows", loadtxt(), write_table, keeps=1000)


def commands():
    def job(name, line, size=0, unit="rounds", loop=None, **options):
        return Job(f"`{name}`", line, size, unit, script(loop or plain()), **options)

    yield job("--help", "--help", warm_target=4)
    yield job("list", "list")
    yield job("show", "show ewa")
    yield job("new", "new learner mine")
    yield job("check", "check mine.py", prepare=write_learner)
    yield job("tour", "tour")
    yield job("play", "play experts ewa contrarian --rounds {n}", 100, warm_target=20)
    yield job("audit", "audit {n}.npz", 400, prepare=write_transcript, keeps=600)
    yield job("replay", "replay experts {n}.csv", 100, "rows", prepare=write_table, keeps=1000)
    search = {"unit": "games", "loop": plain(rounds_each=100), "prepare": write_learner}
    yield job("stress", "stress experts mine.py --claim T*4 --rounds 100 --examples {n}", 2, **search)
    yield job("fit", "fit experts mine.py --claim C*T --rounds 100 --examples {n}", 2, **search)
    yield job("prove", "prove 'experts(d=any)' ewa --rounds all")
    yield job("verify", "verify ewa.certificate.json", prepare=write_proof)
    games = {"unit": "games", "loop": plain(rounds_each=1000), "prepare": write_scenario}
    yield job("tournament", "tournament {n}.toml --workers 1 --out {fresh}", 10, **games)
    yield job(
        "report", "report results-{n} --html page.html", 30, "games", plain(rounds_each=10), prepare=write_results
    )


# Each learner plays `random` in the plainest game that it can, unless it is given more here.
LEARNERS = {
    "bold": {"spec": "bold(eg)"},
    "doubling": {"spec": "doubling(eg)"},
    "strongly_adaptive": {"spec": "strongly_adaptive(eg)", "size": 20},
    "swap": {"spec": "swap(eg)", "size": 20},
    "additive_vaw": {"size": 10, "power": 3, "keeps": 50_000},
    "kernel_vaw": {"size": 10, "power": 3, "keeps": 50_000},
    "universal_portfolio": {"power": 2},  # it is exact, and has a weight for each way to share the rounds
    "optax": {"spec": "optax(adam, learning_rate=0.1)", "size": 20},
    "torch": {"spec": "torch(Adam, lr=0.1)", "game": "convex", "size": 20},
    "mirror": {"spec": f"mirror({Path(__file__).resolve()}:Entropy)", "game": "convex", "size": 20},
    # The arena draws their arms, so they can't be played live.
    **{name: {"live": False} for name in ("exp3", "exp3_ix", "graph_exp3", "tsallis_inf", "ucb1")},
}


class Entropy(arena.MirrorMap):
    def value(self, w):
        return np.sum(w * np.log(np.maximum(w, 1e-300)))

    def gradient(self, w):
        return 1 + np.log(w)

    def inverse(self, theta):
        return np.exp(theta - 1)


@functools.cache
def plainest_game(spec):
    from arena.plugins.settings import plainest_games
    from arena.specs import build

    return next(plainest_games(build("learner", spec), 100))


def going_live(game, learner):
    def work(rounds):
        rules, rng = arena.game(game, rounds=rounds), np.random.default_rng(0)
        live, outcomes = arena.live(rules, learner), rules.as_moves(rules.outcome_space.sample(rng, rounds))
        for x, y in zip(rules.context_space.sample(rng, rounds), outcomes, strict=True):
            live.predict(x)
            live.update(x, y)

    return work


def learners():
    def jobs(name, spec=None, game=None, size=50, live=True, **options):
        spec = spec or name
        yield Job(f"`{name}`", lambda n: playing(game or plainest_game(spec), spec)(n), size, **options)
        if live:
            options = {"keeps": 400} | options
            yield Job(f"`{name}`, live", lambda n: going_live(game or plainest_game(spec), spec)(n), size, **options)

    for path in sorted(Path(__file__).parents[2].glob("learners/[!_]*.py")):
        yield from jobs(path.stem, **LEARNERS.get(path.stem, {}))
    for spec in ("strongly_adaptive(adahedge)", "swap(adahedge)"):  # whose copies can't be played as columns
        yield from jobs(spec, size=10)


def in_rounds_and_d(name, work, rounds=100, d=3, power_in_d=1, **options):
    """Two jobs for `work(rounds, d)`: with 4 coordinates, and with 300 rounds. With d = 0, only the first."""
    yield Job(name, lambda n: work(n, 4 if d else 1), rounds, **options)
    if d:
        options |= {"power": power_in_d, "keeps": 10**6}
        yield Job(f"{name}, by d", lambda n: work(300, n), d, "coordinates", plain_by_d, **options)


def plain_by_d(d):
    return plain(d=d)(300)


def adversaries():
    def jobs(spec, game="experts", learner="ewa", **options):
        def work(rounds, d):
            playing(arena.game(game, d=d), learner, spec)(rounds)

        return in_rounds_and_d(f"`{spec}` in `{game}`", work, **options)

    for spec in ("contrarian", "creep", "loop_line", "random", "reversal", "switching"):
        yield from jobs(spec)
    yield from jobs("function", keeps=200)
    yield from jobs("contrarian", "convex(loss=square)", "eg")
    yield from jobs("random", "experts(sleeping=True)")
    yield from jobs("ambush", "choice(feedback=bandit)", "exp3")
    yield from jobs("bernoulli", "choice", "eg")
    yield from jobs("opponent(eg)", "choice", "eg", power_in_d=2)
    for spec in ("dyadic", "shatter"):
        yield from jobs(spec, "regression", d=0, keeps=400)
    yield from jobs("lookahead", rounds=2, d=0)
    yield Job("`exact`", playing("choice(d=2)", "eg(eta=0.1)", "exact"), 1, power=2)
    yield Job("`replay`", lambda n: playing("experts(d=3)", "ewa", f"replay({n}.csv)")(n), 100, prepare=write_table)


def oracles():
    def jobs(game, rounds=100, keeps=20_000, **options):
        def work(rounds, d):
            rules, rng = arena.game(game, **({} if "d=" in game else {"d": d})), np.random.default_rng(0)
            x = rules.context_space.sample(rng, rounds)
            y = np.clip(np.sin(9 * x[:, 0]) / 3 + rng.uniform(-1, 1, rounds), -1, 1)
            best = rules.comparators.best(rules, x, y)
            assert best.lower <= best.upper

        return in_rounds_and_d(f"the oracle of `{game}`", work, rounds, keeps=keeps, **options)

    for against in ("finite", "blocks(3)"):
        yield from jobs(f"experts(against={against})")
    for against in ("simplex", "sparse", "ball", "box", "free", "ridge"):
        yield from jobs(f"experts(against={against})", power_in_d=3)
        yield from jobs(f"experts(against={against}, loss=absolute)", d=1, power_in_d=2)
    for against in ("product([2, 2])", "ellipsoid([2, 1, 1, 1])", f"polytope({np.eye(4).tolist()})"):
        yield from jobs(f"experts(d=4, against={against})", d=0)
    for options in ("", "loss=absolute", "d=2", "smoothness=0.7", "smoothness=2", "against=stepwise"):
        yield from jobs(f"regression({options})", 30, d=0, power=1.5)
    yield from jobs("regression(against=additive)", 30, d=1)
    yield from jobs("regression(against=rkhs)", 30, 200_000, d=0, power=2)


TABLES = {
    "Long games": long_games,
    "Python calls": python_calls,
    "Replays": replays,
    "Commands": commands,
    "Learners": learners,
    "Adversaries": adversaries,
    "Oracles": oracles,
}
PAGE = Path(__file__).resolve().parents[2] / "docs/performance.md"
HEADINGS = ["job", "largest size", "cold, s", "warm, s", "baseline, s", "cold ratio", "warm ratio", "peak MB"]


def on_the_page(lines, title, job):
    """The number of the job's line in the page's section with this title, if it has one."""
    section = None
    for number, line in enumerate(lines):
        section = line[3:] if line.startswith("## ") else section
        if section == title and line.startswith(f"| {job.name} |"):
            return number
    return None


def briefly(job, timings):
    last, (cold, warm) = timings[-1], ratios(timings)
    ratio = figure(warm) if warm > 0.5 else f"1/{figure(1 / warm)}"
    size = f"{job.sizes[-1]:,} {job.unit}".removesuffix(" rounds") if job.size else ""
    return f"| {job.name} | {size} | {figure(cold * last.baseline)} | {figure(last.warm)} | {ratio} |"


def is_wanted(words, title, job, page):
    if not words or ("page" in words and on_the_page(page, title, job)):
        return True
    return any(word.lower() in f"{title} {job.name}".lower() for word in words)


def main(words, write):
    findings, page, renewed = [], PAGE.read_text(encoding="utf-8").splitlines(), []
    for title, table in TABLES.items():
        if jobs := [job for job in table() if is_wanted(words, title, job, page)]:
            print(f"\n## {title}\n")
            row(*HEADINGS)
            row(*("---" for _ in HEADINGS))
        for job in jobs:
            try:
                timings = measure(job)
            except Exception as error:  # such as a learner whose library isn't installed
                findings.append(f"{job.name} didn't run: {error!r}")
                continue
            size, last = f"{job.sizes[-1]:,} {job.unit}" if job.size else "", timings[-1]
            cold, warm = (", ".join(figure(getattr(each, run)) for each in timings) for run in ("cold", "warm"))
            row(job.name, size, cold, warm, last.baseline, *ratios(timings), last.megabytes)
            findings += [f"{job.name}: {flag}" for flag in flags(job, timings)]
            if number := on_the_page(page, title, job):
                page[number] = briefly(job, timings)
                renewed.append(page[number])
    print("", *renewed, "", *findings, sep="\n")
    if write:
        PAGE.write_text("\n".join(page) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main([word for word in sys.argv[1:] if word != "--write"], "--write" in sys.argv)
