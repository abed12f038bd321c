"""What was built, and what it can run on here."""

from typing import TypedDict

from .. import _native
from .._base import devices
from .._base.errors import DeviceError
from . import self_test


class Info(TypedDict):
    version: str
    compiler: str
    cuda_build: str | None
    devices: list[str]
    gpus: dict[str, str]
    cuda_error: str | None
    threads: int


def info() -> Info:
    """Describes this installation. It starts CUDA on every GPU to see whether that works.

    "devices" has the usable names for `device=`, "gpus" the model behind each "cuda:N", and
    "cuda_error" the reason why some GPU is not usable, or None. "version" is the package's,
    "compiler" and "cuda_build" say what built it, and "threads" is the default for `threads=`.
    """
    from importlib.metadata import version  # slow to import

    gpus: dict[str, str] = {}
    problems: list[str] = []
    try:
        count = _native.gpu_count()
    except DeviceError as error:
        count = 0
        problems.append(str(error))
    for ordinal in range(count):
        try:
            gpus[f"cuda:{ordinal}"] = self_test.open_gpu(ordinal)
        except DeviceError as error:
            problems.append(f"cuda:{ordinal}: {error}")
    if "cuda:0" in gpus:
        devices.started.add(devices.GPU)
    return {
        "version": version("ecbatch"),
        "compiler": _native.COMPILER,
        "cuda_build": _native.CUDA_BUILD or None,
        "devices": [*("cuda" if name == "cuda:0" else name for name in gpus), "cpu", "reference"],
        "gpus": gpus,
        "cuda_error": "; ".join(problems) or None,
        "threads": devices.usable_cores(),
    }
