"""Running Python in another process, and what the sanitizer forbids."""

import os
import subprocess
import sys

import pytest

SANITIZED = "asan" in os.environ.get("LD_PRELOAD", "")  # as checks/with-build runs the ranges build
# Times say little of the product there.
SLOWNESS = 10 if SANITIZED else 1

# For a test that forks beside another thread and runs on in the child. A thread that Python has
# joined counts too: it may still be freeing its memory.
forks_beside_threads = pytest.mark.skipif(
    SANITIZED, reason="the child may inherit a held lock of the sanitizer's allocator"
)


def run_python(code, *arguments, **environment):
    return subprocess.run(
        [sys.executable, "-c", code, *arguments],
        env={**os.environ, **environment},
        capture_output=True,
        text=True,
        timeout=600,
    )
