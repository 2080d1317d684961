"""`run_NAME` does the command NAME, and gives its exit status. Each imports only what it needs, to start quickly."""

import json
import math
import re
import shlex
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import arena

from ..errors import InputError
from ..reports.plots import plot, save_chart
from .job import FINE, PLAYER_FAILED, VIOLATED, Job, warn
from .supervisor import expect_a_sign_of_life, give_up

T = TypeVar("T")

MAX_HORIZONS = 200
MAX_CERTIFICATE_BYTES = 10**7


def run_tour(job: Job) -> int:
    from .tour import tour

    for parts in tour():
        job.show(*parts, "")
    return FINE


def run_play(job: Job) -> int:
    job.check_outputs()
    return _conclude_game(job, job.call(arena.play, "rounds", keep=bool(job.outputs)))


def run_audit(job: Job) -> int:
    job.check_outputs(job.file)
    return _conclude_game(job, job.call(arena.audit, "rounds"))


def _conclude_game(job: Job, result: "arena.Result") -> int:
    warn(result.traceback)
    job.present(result._parts(), [result.to_json()], result.error)
    if job.plot and not result.error:
        job.deliver(job.plot, lambda path: plot(result, path))
    if job.save and not result.error:
        job.deliver(job.save, result.save)
    return job.status([result.verdict])


def run_replay(job: Job) -> int:
    job.check_outputs(job.file)
    if job.plot and job.series:
        raise InputError("--plot draws one series. From Python, arena.plot(replays[name]) draws any of several")
    replayed = job.call(arena.replay, "series" if job.series else "rounds", data=job.file)
    warn(*dict.fromkeys(result.traceback for result in replayed.results))
    errors = [result.error for result in replayed.results]
    job.present(replayed._parts(), replayed.to_json(), *replayed.notes, *errors)
    if job.save:
        job.deliver(job.save, lambda path: warn(*(f"Saved {each}" for each in replayed.save(path))))
    if job.plot and not all(errors):
        job.deliver(job.plot, lambda path: plot(replayed, path))
    return job.status(result.verdict for result in replayed.results)


def run_stress(job: Job) -> int:
    found = _search(job, arena.stress)
    evidence = found.evidence
    warn(evidence.traceback)
    job.present(found._parts(), [found.to_json()], evidence.error, *found.notes)
    if job.save and evidence.transcript:
        warn(f"Saved the {'smallest' if found.smallest else 'worst'} game in {job.deliver(job.save, found.save)}")
    if job.plot and evidence.transcript:
        job.deliver(job.plot, lambda path: plot(found, path))
    return job.status([found.verdict])


def run_fit(job: Job) -> int:
    from ..reports.searches import fit_chart

    if job.rounds and len(job.rounds) == 1:
        (job.rounds,) = job.rounds
    found = _search(job, arena.fit)
    job.present(found._parts(), found.to_json(), *found.warnings)
    if job.plot:
        job.deliver(job.plot, lambda path: save_chart(fit_chart(found), path))
    return FINE


def _search(job: Job, search: Callable[..., T]) -> T:
    from ..search.budget import SECONDS
    from ..search.watchdog import Hung, interrupting

    job.check_outputs(exports=(".py", ".tex"))
    seconds = SECONDS if job.seconds is None and job.examples is None else job.seconds
    watchdog = interrupting(seconds or math.inf, expect_a_sign_of_life, give_up)
    if seconds is not None and seconds > 0:  # the imports count too
        seconds = max(seconds - (time.monotonic() - job.began), seconds / 2)
    try:
        with watchdog:
            return job.call(search, "seconds" if job.examples is None else "games", seconds=seconds)
    except Hung as hung:
        raise hung.failure from None


def run_prove(job: Job) -> int:
    from ..proofs.exports import SUFFIXES
    from ..proofs.proving import prove_each
    from ..reports.proofs import proofs_chart, proofs_view

    is_all = job.rounds == "all"
    job.check_outputs(exports=SUFFIXES if is_all else ())
    if is_all and job.plot:
        raise InputError("--plot draws some horizons, as in --rounds 1..20, and not all")
    if is_all or job.potential or job.invariant or job.lemma:
        proofs = [job.call(arena.prove, "percent")]
    else:
        proofs = job.call(prove_each, "percent", horizons=_horizons(job.rounds))
    job.present(proofs_view(*proofs), [proof.to_json() for proof in proofs])
    violations = [proof for proof in proofs if proof.verdict == "violated"]
    if job.save:
        saved = violations[0] if violations else proofs[-1]
        is_proof = job.save.suffix.lower() in SUFFIXES
        if saved.certificate if is_proof else saved.witness:
            what = "the proof" if is_proof else f"the worst game for T = {saved.witness and saved.witness.rounds}"
            warn(f"Saved {what} in {job.deliver(job.save, saved.save)}")
        else:
            warn(f"{job.save} was not written, because there is no {'proof' if is_proof else 'game'} to save")
    if job.plot:
        job.deliver(job.plot, lambda path: save_chart(proofs_chart(proofs), path))
    is_proved = all(proof.verdict == "proved" if proof.verdict else proof.worst[1] < math.inf for proof in proofs)
    return VIOLATED if violations or (job.strict and not is_proved) else FINE


def _horizons(text: str | None) -> list[int | None]:
    if text is None:
        return [None]
    found = re.fullmatch(r"\s*(\d{1,9})\s*(?:\.\.\s*(\d{1,9})\s*)?", text)
    rounds = range(int(found[1]), int(found[2] or found[1]) + 1) if found else range(0)
    if not 0 < len(rounds) <= MAX_HORIZONS:
        ranges = f"up to {MAX_HORIZONS} of them as in 1..20"
        raise InputError(f"--rounds takes a whole number, all, or {ranges}, not {text!r}")
    return list(rounds)


def run_verify(job: Job) -> int:
    from ..proofs.every_horizon import check

    try:
        if job.certificate.stat().st_size > MAX_CERTIFICATE_BYTES:
            raise InputError(f"it is past the limit of {MAX_CERTIFICATE_BYTES:,} bytes")
        statement = check(json.loads(job.certificate.read_bytes()))
    except (InputError, OSError, ValueError, RecursionError) as error:
        raise InputError(f"{job.certificate} is rejected: {getattr(error, 'strerror', None) or error}") from None
    job.show("The certificate is right.", statement)
    return FINE


def run_tournament(job: Job) -> int:
    from ..tournaments.results import report_in
    from ..tournaments.store import FILE

    out = job.out or Path("results", Path(job.scenario).stem)
    if not (job.csv and job.csv.parent == out and not out.exists()):  # the run makes that folder
        job.check_outputs(job.scenario, out / FILE)
    results = job.call(arena.tournament, "games", out=out)
    played = f"Played {results.played:,} of {len(results):,} games"
    if results.played < len(results):
        played += ", and kept the stored results of the rest"
    return _conclude_tournament(job, results, f"{played}. Report: {report_in(out)}")


def run_report(job: Job) -> int:
    from ..tournaments.results import report_in, results_file

    results, file = arena.report(job.folder), results_file(job.folder)
    job.check_outputs(file)
    try:
        results.save_report(page := job.page or report_in(file.parent))
        closing = f"Report: {page}"
    except InputError as error:
        if job.page:
            raise
        closing = f"{error} Choose another place with --html."  # a colleague's folder can still be read
    return _conclude_tournament(job, results, closing)


def _conclude_tournament(job: Job, results: "arena.Tournament", closing: str) -> int:
    from ..reports.tournaments import skipped_lines, tournament_view

    if job.csv:
        job.deliver(job.csv, results._save_table)
    notes = [f"Skipped {line}" for line in skipped_lines(results)]
    if results.missing:
        notes.append(f"{results.missing:,} games are not yet played.")
    job.present(tournament_view(results), results, *notes)
    warn(f"\n{closing}")
    if not len(results) and not results.missing:
        raise InputError("no pair of this scenario can play")
    return job.status([*results.verdicts, "inconclusive"] if results.missing else results.verdicts)


def run_list(job: Job) -> int:
    from ..reports.plugins import catalogue_view

    job.show(*catalogue_view(arena.catalogue()))
    return FINE


def run_show(job: Job) -> int:
    from ..reports.plugins import description_view

    job.show(*description_view(arena.show(job.spec, job.game)))
    return FINE


def run_new(job: Job) -> int:
    plugin, test, scenario = arena.new(job.kind, job.name)
    steps = [["check", str(plugin)], ["tournament", str(scenario), "--out", "results"]]
    commands = "\n".join(f"  arena {shlex.join(step)}" for step in steps)
    job.show(f"Wrote {plugin}, {test} and {scenario}. Edit {plugin}, then:", commands)
    return FINE


def run_check(job: Job) -> int:
    from ..reports.plugins import checkup_view

    try:
        checkup = arena.check(job.spec, job.game)
    except arena.CheckFailed as failure:
        checkup = failure.checkup
    job.show(*checkup_view(checkup))
    if any(problem.failed for problem in checkup.problems):
        return PLAYER_FAILED
    return VIOLATED if checkup.problems else FINE
