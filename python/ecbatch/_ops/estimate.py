"""Estimates of a job's time, for choosing a device, a number of threads and a method.

They are round figures from one machine, which `python -m benchmarks` measures.
"""

from .. import _native
from .._base.devices import usable_cores
from .._data.columns import AnyColumn, Column
from .._native import CORE_BYTES_A_SECOND, GPU_THREAD_BYTES_A_SECOND, SHORT_MESSAGE_BYTES
from .field import SQRT
from .job import Job
from .operation import Affine, Sum

_THREAD_START_SECONDS = 70e-6
# The rows that a core takes at once, in the operations that gain by it.
LANES = 8 if {"ifma", "ifma_model"} & set(_native.cpu_features()) else 1

GPU_CALL_SECONDS = 80e-6
GPU_START_SECONDS = 0.5
GPU_CORES = 2000  # as many as would match it on a large batch
_GPU_BYTES_IN_FLIGHT = 24e6
_COPY_BYTES_A_SECOND = 2e9  # for each thread, into and out of pinned memory
_LONG_BYTES = 2 * SHORT_MESSAGE_BYTES  # The GPU seldom keeps a row whose message is longer.

# Fewer rows than this do not pay for an inversion a window.
_AFFINE_ROWS_A_THREAD = 48
# With fewer, a base may have no table yet, and without one the affine method is the slower.
_AFFINE_ROWS_A_BASE = 352
# On the GPU only long chunks hide each other's inversions, and those from the host are short.
_AFFINE_GPU_ROWS = 1 << 23

# Ctrl-C is heard between chunks. Of rows that take longer than this on a core, a chunk has fewer.
_SLOW_ROW_SECONDS = 200e-6
_CHUNK_ROWS = {False: 512, True: 1 << 20}  # for rows that take just so long, on the CPU and the GPU
_ROOT_SECONDS_A_TILE = 0.25  # of a sum, which hears Ctrl-C only once it has read its points


def _may_be_compressed(column: AnyColumn) -> bool:
    """A point has three lengths, of which that form's is the last and the least."""
    widths, is_ragged = (
        column.kind.widths,
        isinstance(column, Column) and column.offsets is not None,
    )
    is_point = len(widths) == 3 and widths[-1] < widths[0]
    return is_point and (is_ragged or column.longest() == widths[-1])


def _seconds(job: Job) -> tuple[float, float]:
    """For a row on one core, and for a call of a few rows on the GPU beyond GPU_CALL_SECONDS."""
    cost = job.operation.cost
    growth, a_row = cost.growth(job.domain), cost.a_row
    if cost.a_row_with_one_key is not None and len(job.columns[0]) < job.rows:
        a_row = cost.a_row_with_one_key
    hashed = 2 * job.width if cost.derives_result else 0  # 32 bytes come from a block of 64
    return (
        a_row * growth + hashed / CORE_BYTES_A_SECOND,
        cost.latency * growth + hashed / GPU_THREAD_BYTES_A_SECOND,
    )


class Estimate:
    """For a job that may use so many threads."""

    __slots__ = (
        "_latency",
        "_messages",
        "_scalar_seconds",
        "_slowness",
        "core_seconds",
        "cpu_threads",
        "job",
        "row_seconds",
        "threads",
    )

    def __init__(self, job: Job, threads: int) -> None:
        self.job, self.threads = job, threads
        a_row, self._latency = _seconds(job)
        self.row_seconds = a_row
        self._slowness = a_row / _SLOW_ROW_SECONDS
        self._messages = [column for column in job.columns if not column.kind.widths]
        hashing = 0.0
        for column in self._messages:
            hashing += job.rows * column.total_bytes / (len(column) or 1) / CORE_BYTES_A_SECOND
        self.core_seconds = self._scalar_seconds = job.rows * a_row + hashing
        shares, gain = job.rows, job.operation.cost.lanes_gain
        if LANES > 1 and gain > 1 and job.rows > 1 and job.options.method != "affine":
            packs = -(-job.rows // LANES)  # A short one takes as long as a full one.
            self.core_seconds = packs * LANES * a_row / gain + hashing
            shares = packs if hashing < self.core_seconds / 2 else job.rows
        # work / t + t * start is least at this t.
        best = int((self.core_seconds / _THREAD_START_SECONDS) ** 0.5)
        self.cpu_threads = min(threads, shares, best) or 1

    def cpu_seconds(self) -> float:
        at_once = min(self.cpu_threads, usable_cores()) if self.cpu_threads > 1 else 1
        return self.core_seconds / at_once + (self.cpu_threads - 1) * _THREAD_START_SECONDS

    def least_gpu_seconds(self) -> float:
        return GPU_CALL_SECONDS + self._latency

    def gpu_seconds(self) -> float:
        """For operands on the host, once CUDA has started."""
        job = self.job
        results = job.result.sums or job.rows
        moved = results * job.width + sum(column.total_bytes for column in job.columns)
        copying = moved / _COPY_BYTES_A_SECOND / min(self.threads, 8, 1 + moved // 2**20)
        hashing = max((self._hashing_seconds(each, moved) for each in self._messages), default=0)
        return self.least_gpu_seconds() + hashing + max(self._scalar_seconds / GPU_CORES, copying)

    def _hashing_seconds(self, messages: AnyColumn, moved: int) -> float:
        """A message is hashed by one thread, and few long ones fit on the way to the GPU at once.

        So the host takes the rows with the longest, where that is faster.
        """
        a_byte = max(1, moved / _GPU_BYTES_IN_FLIGHT) / GPU_THREAD_BYTES_A_SECOND
        longest = messages.longest()
        if longest <= _LONG_BYTES:
            return longest * a_byte
        lengths = messages.lengths()
        tail = lengths[lengths > _LONG_BYTES]
        work = len(tail) * self.row_seconds + int(tail.sum()) / CORE_BYTES_A_SECOND
        on_host = work * self.job.rows / len(messages) / min(self.threads, usable_cores())
        shared = _LONG_BYTES * a_byte + max(on_host, longest / CORE_BYTES_A_SECOND)
        return min(longest * a_byte, shared)

    def host_may_help(self) -> bool:
        """Whether a call on the GPU may have a message long enough to leave its row to the host."""
        return any(column.total_bytes > SHORT_MESSAGE_BYTES for column in self._messages)

    def needs_host(self) -> bool:
        """Whether a message on the host is so long that operands on the GPU should come to it."""
        on_host = (column for column in self._messages if column.gpu is None and len(column) > 1)
        return any(column.longest() > 4 * _LONG_BYTES for column in on_host)

    def chunk_rows(self, on_gpu: bool) -> int:
        """Zero leaves it to the device."""
        if isinstance(operation := self.job.operation, Sum) and not on_gpu:
            if not any(map(_may_be_compressed, self.job.columns)):
                return operation.tile_rows
            root_seconds = SQRT.cost.a_row * SQRT.cost.growth(self.job.domain)
            return min(operation.tile_rows, 1 + int(_ROOT_SECONDS_A_TILE / root_seconds))
        return int(_CHUNK_ROWS[on_gpu] / self._slowness) if self._slowness > 1 else 0

    def faster_method(self, on_gpu: bool) -> str:
        """docs/performance.md has the two side by side."""
        job = self.job
        if not job.domain.is_tuned or job.domain.cfrg is not None or job.domain.is_sm9:
            return "jacobian"  # It has one method for each operation, whatever is asked for.
        affine = job.operation.cost.affine
        if affine in (Affine.NEVER, Affine.ALWAYS):
            return "affine" if affine is Affine.ALWAYS else "jacobian"
        if on_gpu:
            may_gain = affine is Affine.ALSO_ON_THE_GPU and not job.options.vartime
            shared_enough = may_gain and job.gpu is not None and job.rows >= _AFFINE_GPU_ROWS
        elif LANES > 1:
            return "jacobian"  # The affine method has no lanes.
        else:
            has_base = affine is Affine.ALSO_ON_THE_GPU and len(job.columns) > 1
            fewest = _AFFINE_ROWS_A_THREAD * self.cpu_threads
            shared_enough = job.rows >= max(fewest, _AFFINE_ROWS_A_BASE * has_base)
        return "affine" if shared_enough else "jacobian"
