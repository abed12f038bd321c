"""Hashing a batch of messages."""

from typing import Any

from .._base.domain import HASHING
from .._data.kinds import MESSAGE
from .._ops.job import Job, Options, digest_width
from .execution import Execution


def hash(
    name: str,
    messages: object,
    *,
    errors: str = "raise",
    device: str | None = None,
    threads: int | None = None,
    progress: bool = False,
) -> Any:
    """The digest of each message, by sha224, sha256, sha384, sha512, sm3 or keccak256."""
    execution = Execution(device, threads, progress, errors)
    width = digest_width(name)
    column = execution.read(messages, MESSAGE)
    return execution.values(
        Job(HASHING, "hash", (column,), len(column), width, options=Options(name))
    )


hash.__module__ = "ecbatch"  # so that a pickle names nothing private
