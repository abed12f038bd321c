from collections.abc import Callable, Sequence
from typing import Any, ClassVar, TypeAlias

import numpy as np
from numpy.typing import NDArray

_Storage: TypeAlias = tuple[NDArray[Any], NDArray[np.int64] | None]
_Packed: TypeAlias = tuple[NDArray[np.uint8], NDArray[np.int64] | None, NDArray[np.uint8] | None]
_Tensor: TypeAlias = tuple[int, tuple[int, int], tuple[int, int, int], list[int], list[int], int]

COMPILER: str
CUDA_BUILD: str
TEST_BUILD: bool
BACKENDS: tuple[str, ...]  # those on the host
MOST_OPERANDS: int
CAUSE_BITS: int
CAUSES: dict[str, int]
HASH_NAMES: dict[str, int]
TABLE_USES: dict[str, int]
FIELD_FORMS: dict[str, int]

class Options:
    def __init__(
        self,
        *,
        hash: int,
        vartime: bool,
        affine: bool,
        deterministic: bool,
        low_s: bool,
        der: bool,
        prehash: bool,
        hid: int,
        initiator: bool,
        form: int,
        tables: int,
        attempt: int,
    ) -> None: ...

class Reading:
    TEXT: ClassVar[Reading]
    HEX: ClassVar[Reading]
    INTEGER: ClassVar[Reading]
    LITTLE_ENDIAN: ClassVar[Reading]
    FROM_HEX: ClassVar[Reading]
    FROM_BASE64: ClassVar[Reading]

class Layout:
    __members__: ClassVar[dict[str, Layout]]

class Allocation:
    shared: bool
    @property
    def address(self) -> int: ...

class GpuRows:
    def __init__(
        self, address: int, rows: int, width: int, row_step: int, step: int, limbs: bool, /
    ) -> None: ...

def run(
    backend: str,
    ordinal: int,
    suite: str,
    operation: str,
    operands: Sequence[_Storage | GpuRows | None],
    out: NDArray[Any] | GpuRows | None,
    status: NDArray[np.uint8],
    options: Options,
    *,
    domain: bytes,
    target: NDArray[np.uint8] | None,
    marked: bool,
    good: int,
    secret: bool,
    threads: int,
    chunk_rows: int,
    row_seconds: float,
    host_may_help: bool,
    progress: Callable[[int], object] | None,
) -> bool: ...
def operations(backend: str, /) -> dict[str, list[str]]: ...
def cpu_features() -> list[str]: ...
def gpu_count() -> int: ...
def open_gpu(ordinal: int, /) -> str: ...
def clear_caches() -> None: ...
def allocate(ordinal: int, size: int, /) -> Allocation: ...
def upload(ordinal: int, to: int, source: NDArray[np.uint8], threads: int) -> None: ...
def download(ordinal: int, to: NDArray[np.uint8], source: int, threads: int) -> None: ...
def owner_of(address: int, /) -> int: ...
def intake_stream(ordinal: int, /) -> int: ...
def wait_for_stream(ordinal: int, stream: int, /) -> None: ...
def wait_for_all_streams(ordinal: int, /) -> None: ...
def import_tensor(capsule: object, /) -> tuple[_Tensor, object]: ...
def export_tensor(tensor: _Tensor, owner: object, versioned: bool, /) -> object: ...
def pack(items: Sequence[object] | NDArray[Any], reading: Reading, width: int, /) -> _Packed: ...
def pack_strings(
    strings: NDArray[Any], reading: Reading, width: int, threads: int, /
) -> _Packed: ...
def pack_bytes(rows: _Storage, reading: Reading, width: int, threads: int, /) -> _Packed: ...
def import_arrow_array(
    schema: object, array: object, reading: Reading, width: int, threads: int, /
) -> _Packed: ...
def import_arrow_stream(
    stream: object, reading: Reading, width: int, threads: int, /
) -> _Packed: ...
def export_arrow_array(rows: _Storage, /) -> tuple[object, object]: ...
def split_ciphertexts(
    rows: _Storage, layout: Layout, prefix: bool, compressed: bool, threads: int, /
) -> tuple[NDArray[np.uint8], _Storage, NDArray[np.uint8], NDArray[np.uint8]]: ...
def join_ciphertexts(
    fixed_parts: _Storage, c2: _Storage, layout: Layout, prefix: bool, threads: int, /
) -> tuple[NDArray[np.uint8], NDArray[np.int64]]: ...
def unpad(padded: NDArray[np.uint8], threads: int) -> NDArray[np.int64]: ...
def extract_keys(
    rows: _Storage,
    names: Sequence[bytes],
    numbers: Sequence[bytes],
    generators: Sequence[bytes],
    widest: int,
    threads: int,
    /,
) -> tuple[_Storage, NDArray[np.uint8]]: ...
def mend_signatures(rows: _Storage, threads: int, /) -> _Storage: ...
def to_bytes(rows: _Storage, /) -> list[bytes]: ...
def to_hex(rows: _Storage, /) -> list[str]: ...
def to_ints(rows: _Storage, little_endian: bool, /) -> list[int]: ...
def places_of(text: NDArray[np.uint8], one: int, other: int, /) -> NDArray[np.int64]: ...

# Only a test build has these.
def held_bytes(ordinal: int, /) -> dict[str, int]: ...
def held_buffers(ordinal: int, /) -> dict[str, list[tuple[int, int]]]: ...
def cap_shared_memory(ordinal: int, size: int, /) -> int: ...
def cpu_table_bytes() -> int: ...
def counters() -> dict[str, int]: ...
def choose_cpu_features() -> None: ...
def model_packs() -> int: ...
