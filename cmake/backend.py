"""The build back end: scikit-build-core, which also asks for nvcc where the machine has none."""

import os
import platform
import shutil
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from scikit_build_core import build as _base
from scikit_build_core.build import *  # noqa: F403

_TOOLKIT = "cuda-toolkit[nvcc,cudart,cccl,crt,nvvm]==13.0.*"


def _has_nvcc() -> bool:
    """Looks in the same places as cuda.cmake."""
    roots = [os.environ.get("CUDA_HOME"), os.environ.get("CUDA_PATH"), "/usr/local/cuda"]
    return bool(os.environ.get("CUDACXX") or shutil.which("nvcc")) or any(
        Path(root, "bin", "nvcc").is_file() for root in roots if root
    )


def _toolkit() -> list[str]:
    wanted = os.environ.get("ECBATCH_CUDA", "").lower() not in ("off", "0", "false", "no")
    published = sys.platform == "linux" and platform.machine() in ("x86_64", "aarch64")
    return [_TOOLKIT] if wanted and published and not _has_nvcc() else []


def get_requires_for_build_wheel(  # type: ignore[no-redef]
    config_settings: Mapping[str, Any] | None = None,
) -> list[str]:
    return _base.get_requires_for_build_wheel(dict(config_settings or {})) + _toolkit()


def get_requires_for_build_editable(  # type: ignore[no-redef]
    config_settings: Mapping[str, Any] | None = None,
) -> list[str]:
    return _base.get_requires_for_build_editable(dict(config_settings or {})) + _toolkit()
