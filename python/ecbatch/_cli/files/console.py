"""Standard output and error. That nobody reads them changes no exit status."""

import errno
import os
import sys
from contextlib import suppress
from typing import TextIO


def open_closed_streams() -> None:
    """Puts the null device in their place, so that no other file is given their descriptors."""
    for name, mode in ("stdin", "r"), ("stdout", "w"), ("stderr", "w"):
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(os.open(os.devnull, os.O_RDWR), mode, closefd=False))


def say(line: str) -> None:
    """Prints a result. Raises if it is lost on the way to a reader, as on a full disk."""
    _write(sys.stdout, line + "\n")


def note(line: str) -> None:
    """Prints on standard error."""
    with suppress(OSError):
        _write(sys.stderr, line + "\n")


def flush() -> None:
    """For what argparse has printed. Python exits with 120 if its own last flush fails."""
    for stream in sys.stdout, sys.stderr:
        with suppress(OSError):
            _write(stream, "")


def _write(stream: TextIO, text: str) -> None:
    try:
        stream.write(text)
        stream.flush()
    except OSError as error:
        # The text is still in the stream's buffer, and would fail again on exit.
        with open(os.devnull, "wb") as null:
            os.dup2(null.fileno(), stream.fileno())
        if error.errno not in (errno.EPIPE, errno.EBADF):
            raise
