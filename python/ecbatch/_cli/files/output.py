"""A file that appears whole or not at all."""

import errno
import io
import os
import secrets
import signal
import stat
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO


def check_target(path: Path, inputs: Iterable[Path | None]) -> None:
    """`inputs` are the files that the command reads, under any of their names."""
    if not path.exists():
        return
    if any(each is not None and each.exists() and path.samefile(each) for each in inputs):
        raise ValueError(f"--out would replace {path}, which is read: choose another name")
    if not path.is_file():
        raise ValueError(f"--out would replace {path}, which is not an ordinary file")
    if not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), path)


@contextmanager
def replacing(path: Path, source: os.stat_result | None = None) -> Iterator[BinaryIO]:
    """What is written takes the place of `path` if the block ends without an exception.

    It has the permissions of `source`, less any that the file at `path` lacks.
    """
    target = Path(os.path.realpath(path))
    partial = target.with_name(f".ecbatch-{secrets.token_hex(8)}.part")
    with _exiting_on_signals():
        try:
            mode = stat.S_IMODE(path.stat().st_mode) if path.exists() else 0o777
            with _created(partial, mode & (0o666 if source is None else 0o600)) as file:
                if source is not None:
                    _share_as(source, file.fileno(), mode)
                yield file
                file.flush()
                os.fsync(file.fileno())
            os.replace(partial, target)
        except OSError as error:
            raise OSError(error.errno, error.strerror or str(error), path) from error
        finally:
            partial.unlink(missing_ok=True)


def _created(path: Path, mode: int) -> io.BufferedWriter:
    return open(path, "xb", opener=lambda name, flags: os.open(name, flags, mode))


def _share_as(source: os.stat_result, file: int, most: int) -> None:
    """Gives the file the group and the mode of the source, where the file system has them."""
    with suppress(OSError):
        os.fchown(file, -1, source.st_gid)
    mode = source.st_mode & most & 0o777
    if os.fstat(file).st_gid != source.st_gid:
        mode &= ~stat.S_IRWXG | (mode & stat.S_IRWXO) << 3  # Its members count as others.
    with suppress(PermissionError):
        os.fchmod(file, mode)


@contextmanager
def _exiting_on_signals() -> Iterator[None]:
    """So that `kill` and a closed terminal leave as little behind as Ctrl-C does."""
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            for number in signal.SIGTERM, signal.SIGHUP:
                if signal.getsignal(number) == signal.SIG_DFL:
                    signal.signal(number, lambda number, _: sys.exit(128 + number))
                    stack.callback(signal.signal, number, signal.SIG_DFL)
        yield
