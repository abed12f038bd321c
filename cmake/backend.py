"""The build back end: scikit-build-core, which also asks for nvcc where none at hand will do."""

import os
import platform
import sys
from collections.abc import Mapping
from typing import Any

import toolkit
from scikit_build_core import build as _base
from scikit_build_core.build import *  # noqa: F403

_TOOLKIT = "cuda-toolkit[nvcc,cudart,cccl,crt,nvvm]=={}.{}.*".format(*toolkit.FETCHED_NVCC)


def _toolkit() -> list[str]:
    """Stops the install at once if no nvcc can serve this machine."""
    is_off = os.environ.get("ECBATCH_CUDA", "").lower() in ("off", "0", "false", "no")
    if is_off or sys.platform != "linux":
        return []
    try:
        found = toolkit.choose(may_fetch=platform.machine() in ("x86_64", "aarch64"))
    except toolkit.NoToolkit as error:
        sys.exit(str(error))
    # A package beside this program may be gone from the environment that the build gets.
    return [_TOOLKIT] if found is None or "/nvidia/cu13/" in found else []


def get_requires_for_build_wheel(  # type: ignore[no-redef]
    config_settings: Mapping[str, Any] | None = None,
) -> list[str]:
    return _base.get_requires_for_build_wheel(dict(config_settings or {})) + _toolkit()


def get_requires_for_build_editable(  # type: ignore[no-redef]
    config_settings: Mapping[str, Any] | None = None,
) -> list[str]:
    return _base.get_requires_for_build_editable(dict(config_settings or {})) + _toolkit()
