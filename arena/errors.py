"""The errors that Regret Arena raises on purpose."""

import difflib
import enum
import traceback
from collections.abc import Iterable
from types import FrameType

from .owners import module_of


class Role(enum.StrEnum):
    """Who is to blame for a failure or a refusal."""

    LEARNER = "learner"
    ADVERSARY = "adversary"
    GAME = "game"


class InputError(ValueError):
    """A wrong call, spec or file. The message names the cause and the place."""


class CannotPlay(InputError):
    """A player doesn't suit the game. A tournament skips the pair and gives this reason."""

    role: Role | None = None


class FormulaError(InputError):
    """A formula names what doesn't exist. That may show only once a learner has started, and has its numbers."""


class Stop(BaseException):
    """The framework ends the work from inside a plugin's call, and that is no failure of the plugin's."""


class PlayerError(Exception):
    """A player raised an exception or made an illegal move. `trace` is the player's own traceback, if it has one."""

    def __init__(self, message: str, trace: str | None = None, role: Role | None = None) -> None:
        super().__init__(message, trace, role)  # SimPy copies an exception from its arguments alone
        self.trace, self.role = trace, role

    def __str__(self) -> str:
        return str(self.args[0])

    @classmethod
    def of(cls, who: str, when: str, error: BaseException) -> "PlayerError":
        """Blames an exception on a player, and keeps the frames from the first that isn't the framework's."""
        if isinstance(error, KeyboardInterrupt | Stop):
            raise error
        if isinstance(error, PlayerError):  # from a player inside a player
            return cls(f"{who} failed {when}: {error}", error.trace)
        frames = error.__traceback__
        while frames and _is_ours(frames.tb_frame):
            frames = frames.tb_next
        trace = "".join(traceback.format_exception(type(error), error, frames)) if frames else None
        message = traceback.TracebackException(type(error), error, None)  # since the error's own `str` may fail
        return cls(f"{who} failed {when}: {type(error).__name__}: {message}", trace)


def _is_ours(frame: FrameType) -> bool:
    """NumPy counts too, since our kernels run inside its `errstate`."""
    return module_of(frame).startswith(("arena.", "numpy."))


def suggestion(wrong: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown name: the nearest known one, or else all of them."""
    names = {name.lower(): name for name in known}
    near = difflib.get_close_matches(wrong.lower(), names, n=1)
    return f"Did you mean {names[near[0]]!r}?" if near else f"The choices are: {', '.join(names.values()) or 'none'}."


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 3] + "..."


def printable(text: object) -> str:
    """The text with its control characters spelled out, so that a terminal shows them and doesn't obey them."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in str(text))
