"""What calls keep for the next one."""

from .. import _native


def clear_caches() -> None:
    """Wipes and frees the tables, workspaces and pinned memory of every device.

    Later calls make them again. What a running call is using stays, and CUDA is not started.
    """
    _native.clear_caches()
