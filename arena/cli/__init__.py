"""The `arena` command. It imports the framework only once the options are read, so that `--help` is quick."""

import contextlib
import errno
import os
import sys
import traceback
from collections.abc import Sequence

from ..errors import InputError, PlayerError, suggestion
from ..files import recording
from ..owners import module_of
from .job import BAD_INPUT, FINE, INTERRUPTED, OUR_BUG, PIPE_CLOSED, PLAYER_FAILED, Job, warn
from .options import COMMANDS, parser
from .supervisor import supervised


def _run(argv: Sequence[str], job: Job) -> int:
    command = next((word for word in argv if not word.startswith("-")), None)
    if command is not None and command not in COMMANDS:
        raise InputError(f"there is no command {command!r}. {suggestion(command, COMMANDS)}")
    parser().parse_args(argv, job)
    if job.version or command is None:
        from importlib.metadata import version

        with job.printing():
            print(version("regret-arena") if job.version else parser().format_help().rstrip())
        return FINE
    # Results go to `job.stdout`. Whatever plugins print goes to standard error, so that it can't spoil them.
    with contextlib.redirect_stdout(sys.stderr), recording():
        from . import commands

        try:
            status: int = getattr(commands, f"run_{command}")(job)
        except Exception:
            raise
        except BaseException as error:  # only a plugin would raise these, and Python's status might read as a verdict
            raise PlayerError.of("a plugin", "unexpectedly", error) from None
    return max(status, job.least_status)


def _explain(error: BaseException) -> int:
    """Says what stopped the command, and gives the exit status. That is never 1, which means a violation."""
    from ..specs.failures import FILE_MODULE_PREFIX

    modules = [module_of(frame) for frame, _ in traceback.walk_tb(error.__traceback__)]
    if isinstance(error, MemoryError):
        error = InputError("out of memory: play fewer rounds, or a smaller d")
    elif not isinstance(error, InputError | PlayerError):
        if any(module.startswith(FILE_MODULE_PREFIX) for module in modules):
            error = PlayerError.of("a plugin", "unexpectedly", error)
        elif isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            error = InputError(f"can't write {error.filename or 'a file'}: {error.strerror}")
        else:
            warn("".join(traceback.format_exception(error)), "arena: this is a bug in Regret Arena, not a verdict")
            return OUR_BUG
    warn(getattr(error, "trace", None), f"arena: {error}")
    return PLAYER_FAILED if isinstance(error, PlayerError) or getattr(error, "is_crash", False) else BAD_INPUT


def main(argv: Sequence[str] | None = None) -> int:
    if argv is None:
        return supervised(lambda: main(sys.argv[1:]))
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="backslashreplace")
    job = Job()
    try:
        status = _run(argv, job)
    except KeyboardInterrupt:
        warn("arena: interrupted")
        status = INTERRUPTED
    except Exception as error:
        status = _explain(error)
    if isinstance(job.output_error, BrokenPipeError):  # as in `arena list | head`
        status = PIPE_CLOSED
    elif job.output_error:
        warn(f"arena: can't write the output: {job.output_error.strerror}")
        status = BAD_INPUT
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:  # Python would try again on exit, and change the status
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    return status
