"""The CPU quota that Linux's control groups put on this process, as `docker run --cpus` does.

The files are those of the kernel's Documentation/admin-guide/cgroup-v2.rst and
Documentation/scheduler/sched-bwc.rst.
"""

import math
import os
from collections.abc import Iterator
from functools import cache


@cache
def cpu_quota(root: str = "/") -> float:
    """In cores, or infinity. The tightest of the process's group and those above it counts."""
    return min(map(_quota_in, _folders(root)), default=math.inf)


def _folders(root: str) -> Iterator[str]:
    """Of those groups. A container sees its own as the top, so the deeper ones may not exist."""
    for line in _text(root, "proc/self/cgroup").splitlines():
        _, controllers, path = line.split(":", 2)
        if not controllers or "cpu" in controllers.split(","):
            top = os.path.join(root, "sys/fs/cgroup", "cpu" if controllers else "")
            names = [name for name in path.split("/") if name]
            yield from (os.path.join(top, *names[:depth]) for depth in range(len(names) + 1))


def _quota_in(folder: str) -> float:
    words = _text(folder, "cpu.max").split()  # version 2, and then version 1
    words = words or [_text(folder, f"cpu.cfs_{name}_us") for name in ("quota", "period")]
    # Without a quota, the first is "max" or -1.
    return int(words[0]) / int(words[1]) if all(map(str.isdecimal, words)) else math.inf


def _text(folder: str, name: str) -> str:
    try:
        with open(os.path.join(folder, name), "rb") as file:
            return os.fsdecode(file.read()).strip()
    except OSError:
        return ""
