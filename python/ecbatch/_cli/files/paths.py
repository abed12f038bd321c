"""The files that `verify` is given, by name or in folders."""

import errno
import os
import stat
from collections.abc import Iterator, Sequence
from pathlib import Path


def files_in(given: Sequence[Path]) -> list[Path]:
    files = []
    for path in given:
        if not (found := list(_below(path)) if path.is_dir() else [path]):
            raise ValueError(f"{path}: the folder has no files")
        files += found
    # Before any work is spent on the others.
    for path in files:
        if stat.S_ISDIR(path.stat().st_mode):
            raise ValueError(f"{path}: a link to a folder is read only if it is named")
        if not os.access(path, os.R_OK):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), path)
    return files


def _below(folder: Path) -> Iterator[Path]:
    """In the order of their names. Spark and Hive start those that hold no rows with . or _.

    No other is passed over, or its rows would count as verified.
    """
    for path in sorted(folder.iterdir()):
        is_folder = path.is_dir() and not path.is_symlink()
        # Hive has a folder `_name=value` for a column whose name starts so.
        if not path.name.startswith((".", "_")) or (is_folder and "=" in path.name):
            yield from _below(path) if is_folder else [path]
