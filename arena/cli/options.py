"""The commands and their options. An option is named as the parameter of the Python function that does the work."""

import argparse
import csv
from pathlib import Path
from typing import Any, NoReturn

from ..errors import printable

EPILOG = """examples:
  arena tour
  arena play "experts(d=10)" ewa creep
  arena stress "convex(d=2)" eg --claim "sqrt(T*log(d)/2)"
  arena prove "experts(d=any)" ewa --rounds all
  arena replay experts forecasts.csv --target load --learner mlpoly

exit status: 0 nothing violated, 1 a violation, 2 a wrong call or bad input, 3 a player failed, 70 our bug"""

Option = tuple[str, dict[str, Any]]  # the arguments of `add_argument`


def number(text: str) -> int | float:
    """Reads 1000, 1_000 and 1e3 alike. Whoever uses it says whether it had to be whole."""
    return int(text) if text.isdigit() else float(text)


def names(text: str) -> list[str]:
    return next(csv.reader([text], skipinitialspace=True), [])


def _value(name: str, metavar: str, help: str, **settings: object) -> Option:
    return name, {"metavar": metavar, "help": help, **settings}


def _switch(name: str, help: str) -> Option:
    return name, {"action": "store_true", "help": help}


def _repeated(name: str, metavar: str, help: str, dest: str) -> Option:
    return _value(name, metavar, f"{help}; may be repeated", dest=dest, action="append", default=[])


def _file(name: str, help: str, **settings: object) -> Option:
    return _value(name, "FILE", help, type=Path, **settings)


GAME = _value("game", "GAME", 'as in "experts(d=10)" or my.py:Pricing')
LEARNER = _value("learner", "LEARNER", 'as in ewa, "eg(eta=0.1)" or my.py:Leader')
ROUNDS = _value("--rounds", "T", "the horizon (default 1000)", type=number)
SEED = _value("--seed", "S", "fixes every random draw", type=int, default=0)
CLAIM = _value("--claim", "EXPR", 'what to check instead: "sqrt(2*T*log(d))", "cost <= 2*optimum" or file.py:function')
LEMMA = _value("--lemma", "FILE:NAME", "an inequality for each round to check instead, as file.py:function")
MEASURE = _repeated("--measure", "FILE:NAME", "a figure of the game to report, which a claim may name", "measures")
SCHEDULER = _value("--scheduler", "ADDRESS", "play on this Dask cluster instead, as in tcp://127.0.0.1:8786")
PLOT = _file("--plot", "draw the regret, the bound and the moves (.png, .svg, .pdf)")
HTML = _file("--html", "write the report as a page (.html)")
CSV = _file("--csv", "write a row for each game")
JSON = _switch("--json", "print one line of JSON for each game")
STRICT = _switch("--strict", "exit with 1 on any verdict but holds")
FALSE_ALARM = _value(
    "--false-alarm", "P", "the chance allowed of a wrong verdict by chance (default 1e-9)", type=float, default=1e-9
)
STATEMENT = [
    MEASURE,
    LEMMA,
    _value("--within", "SPEC", "the family of adversaries that the bound is for, as in bernoulli"),
    _switch("--in-expectation", "the claim bounds the mean regret against each comparator"),
    _value("--with-probability", "P", "the claim holds with this probability, as in 0.99", type=float),
    FALSE_ALARM,
]
SEARCH = [
    _value("--seconds", "N", "how long to search (default 30, unless --examples is given)", type=float),
    _value("--examples", "N", "how many games to try; a seed then gives one result", type=number),
    _repeated("--adversary", "SPEC", "an adversary to join the search, with its numeric parameters", "adversaries"),
    _value("--workers", "N", "how many processes play (default 1)", type=int),
    SCHEDULER,
    SEED,
]

PLAY = [
    _value("adversary", "ADVERSARY", "as in contrarian or my.py:Spiteful"),
    _file("--save", "write the transcript (.npz), or its x and y (.csv, .xlsx, .parquet)"),
]
REPLAY = [
    _value("file", "FILE", "a CSV, .xlsx or .parquet file, or a saved transcript"),
    _value("--target", "COLUMN", "the column to predict (default: one named y or target)"),
    _value("--learner", "SPEC", "a learner to play; may be repeated", dest="learners", action="append"),
    _value("--predictions", "COLUMN", "audit the predictions that another system logged"),
    _value("--columns", "A,B,...", "the experts (default: all that are numeric)", type=names, action="extend"),
    _value("--series", "A,B,...", "the columns that tell several series apart", type=names, action="extend"),
    _value("--expert-column", "COLUMN", "in a table with a row for each expert, the one that names it"),
    _value("--forecast-column", "COLUMN", "in such a table, the one that holds the forecast"),
    _value("--block", "N", "predict N rows at a time, as for a day ahead", type=int, default=1),
    _switch("--ignore-dates", "play the rows as they stand, whatever their dates"),
    _switch("--repeated-dates", "let rows share a date, and play those in the file's order"),
    _switch("--prices", "in portfolio, the columns are prices, and not growth factors"),
    _value("--decimal", "MARK", "the decimal mark, where the file is ambiguous", choices=[".", ","]),
    _value("--seed", "S", "fixes every random draw", type=int),
    _file("--save", "write the forecasts (.csv, .xlsx, .parquet) or transcripts (.npz)"),
]
AUDIT = [
    _value("file", "FILE", "a transcript, as --save writes"),
    _value("--learner", "SPEC", "check this learner's guarantees; for a plugin's own code"),
    _value("--game", "SPEC", "the game, if it has a loss or a class from a plugin"),
]
STRESS = [_file("--save", "write the counterexample (.npz, .csv), a regression test (.py) or a table (.tex)")]
FIT = [
    _value("--claim", "EXPR", 'a formula in C, as in "C*sqrt(T*log(d))"'),
    _value("--rounds", "T", "the horizons; one stands for itself, a tenth and a hundredth", type=number, nargs="+"),
    _file("--plot", "draw C against T (.png, .svg, .pdf)"),
]
PROVE = [
    _value("--rounds", "T", "the horizon (default 10), a range of them as in 1..20, or all"),
    _value("--potential", "FILE:NAME", "for all rounds: a function of (learner, u, t) that proves the claim"),
    _value("--invariant", "FILE:NAME", "for all rounds: a function of (learner, t) that is always true"),
    _value("--levels", "N", "look for a counterexample on a grid with N values for each entry of a move", type=int),
    _file("--save", "write the worst game (.npz, .csv) or, for all rounds, the proof (.tex) or certificate (.json)"),
    _file("--plot", "draw the worst case beside the claim (.png, .svg, .pdf)"),
    _switch("--json", "print one line of JSON for each horizon"),
    _switch("--strict", "exit with 1 unless the claim, or without one the top, is proved"),
]
VERIFY = [_file("certificate", "as written by arena prove --save (.json)")]
TOURNAMENT = [
    _value("scenario", "SCENARIO", "a TOML file, or the name of a shipped scenario, such as tour"),
    _value("--out", "DIR", "where the results and the report go (default results/NAME)", type=Path),
    _value("--workers", "N", "how many processes play (default one for each core)", type=int),
    _value("--timeout", "SECONDS", "for each game (default 60, plus 1 for each 1,000 rounds)", type=float),
    _switch("--retry", "play again the stored games that failed"),
]
REPORT = [
    _value("folder", "DIR", "the folder that a tournament's --out named", type=Path),
    _file("--html", "where the report goes (default DIR/report.html)", dest="page"),
]
SHOW = [
    _value("spec", "NAME", "anything that `arena list` shows, or a plugin"),
    _value("--game", "GAME", "give a learner's guarantees for this game"),
]
NEW = [_value("kind", "KIND", "adversary, learner or game"), _value("name", "NAME", "its name, or folder/name")]
CHECK = [
    _value("spec", "SPEC", "a learner, an adversary or a game, as in my.py or my.py:Spiteful"),
    _value("--game", "GAME", "check it in this game alone"),
]

COMMANDS: dict[str, tuple[str, list[Option]]] = {
    "tour": ("see four bounds attacked, a false one refuted and a true one proved", []),
    "stress": (
        "search for a game that breaks a bound",
        [GAME, LEARNER, CLAIM, ROUNDS, *SEARCH, *STATEMENT, *STRESS, PLOT, HTML, JSON, STRICT],
    ),
    "fit": (
        "find the least constant in a claim that the search can't refute",
        [GAME, LEARNER, *FIT, *SEARCH, *STATEMENT, HTML, JSON],
    ),
    "prove": ("prove or refute a claim, or work out the worst case", [GAME, LEARNER, CLAIM, LEMMA, *PROVE, HTML]),
    "verify": ("check the certificate of a saved proof again", VERIFY),
    "play": (
        "play one game and audit it",
        [GAME, LEARNER, CLAIM, ROUNDS, SEED, *STATEMENT, *PLAY, PLOT, HTML, JSON, STRICT],
    ),
    "audit": ("audit a saved transcript", [*AUDIT, CLAIM, *STATEMENT, PLOT, HTML, JSON, STRICT]),
    "replay": ("play learners on a data file", [GAME, *REPLAY, CLAIM, MEASURE, FALSE_ALARM, PLOT, HTML, JSON, STRICT]),
    "tournament": (
        "play every learner of a scenario against every adversary",
        [*TOURNAMENT, SCHEDULER, FALSE_ALARM, CSV, JSON, STRICT],
    ),
    "report": ("show a tournament's results again, and export them", [*REPORT, CSV, JSON, STRICT]),
    "list": ("list the games, players and scenarios", []),
    "show": ("describe a game or a player, with its guarantees", SHOW),
    "new": ("write a working plugin and its test", NEW),
    "check": ("play a plugin, and explain what is wrong with it", CHECK),
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        super().error(printable(message))


def parser() -> argparse.ArgumentParser:
    made = _Parser(
        prog="arena",
        description="Attack online-learning algorithms and check their regret bounds.",
        epilog=EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    made.add_argument("--version", action="store_true", help="print the version")
    made.set_defaults(save=None, plot=None, csv=None, html=None, json=False)  # in the commands that lack them
    commands = made.add_subparsers(dest="command", metavar="COMMAND")
    for command, (summary, options) in COMMANDS.items():
        own = commands.add_parser(command, help=summary, description=f"{summary.capitalize()}.", allow_abbrev=False)
        for name, settings in options:
            own.add_argument(name, **settings)
    return made
