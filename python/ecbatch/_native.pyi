from collections.abc import Callable, Sequence
from typing import Any, ClassVar, TypeAlias

import numpy as np
from numpy.typing import NDArray

_Storage: TypeAlias = tuple[NDArray[Any], NDArray[np.int64] | None]

COMPILER: str
CUDA_BUILD: str

class Options:
    def __init__(
        self,
        *,
        hash: int,
        vartime: bool,
        deterministic: bool,
        low_s: bool,
        der: bool,
        attempt: int,
        function: int,
    ) -> None: ...

class Reading:
    TEXT: ClassVar[Reading]
    HEX: ClassVar[Reading]
    INTEGER: ClassVar[Reading]

def run(
    backend: str,
    ordinal: int,
    suite: str,
    operation: str,
    operands: Sequence[_Storage | None],
    out: NDArray[Any] | None,
    status: NDArray[np.uint8],
    options: Options,
    *,
    secret: bool,
    threads: int,
    chunk_rows: int,
    progress: Callable[[int], object] | None,
) -> None: ...
def cpu_features() -> list[str]: ...
def gpu_count() -> int: ...
def open_gpu(ordinal: int, /) -> str: ...
def pack(
    items: tuple[object, ...], reading: Reading, width: int, /
) -> tuple[NDArray[np.uint8], NDArray[np.int64], NDArray[np.uint8] | None]: ...
def to_bytes(rows: _Storage, /) -> list[bytes]: ...
def to_hex(rows: _Storage, /) -> list[str]: ...
def to_ints(rows: _Storage, little_endian: bool, /) -> list[int]: ...
