"""Reading the small files of the command and the service: keys, passwords and configurations."""

import os
from pathlib import Path

from .formats import MOST_BYTES


def read_file(path: Path, what: str) -> tuple[bytes, os.stat_result]:
    """The whole file, and its status. One beyond the limit is refused, and never cut.

    An error calls it `what` and does not repeat its name, as a secret may be in that place.
    """
    try:
        with path.open("rb") as file:
            # A pipe or a device has no size to ask for, and may have no end.
            contents, status = file.read(MOST_BYTES + 1), os.fstat(file.fileno())
    except OSError as error:
        raise ValueError(f"{what} cannot be read: {error.strerror}") from None
    if len(contents) > MOST_BYTES:
        raise ValueError(f"{what} is larger than the limit of {MOST_BYTES >> 20} MiB")
    return contents, status
