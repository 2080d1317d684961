"""Reading text, and finding the libraries that other files need."""

import importlib
import logging
import os
from pathlib import Path
from types import ModuleType

from ..errors import InputError

MAX_BYTES = 500_000_000

logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())  # our own error says what is wrong with the file


def read_text(path: str | os.PathLike[str]) -> str:
    """The text of a file in UTF-8, UTF-16 or Windows-1252."""
    from bs4.dammit import UnicodeDammit

    try:
        with Path(path).open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    if len(content) > MAX_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_BYTES // 10**6} MB.")
    text = UnicodeDammit(content, user_encodings=["utf-8", "cp1252"]).unicode_markup if content else ""
    if text is None or "\0" in text:
        raise InputError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252. If it is a workbook, save it as .xlsx.")
    return text


def library(name: str, path: str | os.PathLike[str]) -> ModuleType:
    """A module that only some kinds of file need."""
    try:
        return importlib.import_module(name)
    except ImportError:
        raise InputError(f"{path} needs {name}, which comes with: pip install 'regret-arena[tables]'") from None
