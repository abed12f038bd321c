"""Estimates of a job's time, for choosing a device, a number of threads and a method.

They are round figures from one machine, which `python -m benchmarks` measures.
"""

from .._base.devices import usable_cores
from .._base.domain import Domain
from .._base.parameters import odd_part
from .job import Job

# On a tuned curve: for a row on one core, and for a call of a few rows on the GPU beyond
# GPU_CALL_SECONDS.
_SECONDS = {
    "fpmul": (12e-6, 200e-6),
    "public_keys": (12e-6, 200e-6),
    "sign_digest": (14e-6, 300e-6),
    "sign": (16e-6, 400e-6),
    "upmul": (60e-6, 700e-6),
    "ecdh": (60e-6, 700e-6),
    "verify_digest": (65e-6, 750e-6),
    "verify": (65e-6, 800e-6),
    "sign_recoverable": (14e-6, 300e-6),
    "recover": (70e-6, 850e-6),
    "schnorr_sign": (26e-6, 600e-6),
    "schnorr_verify": (70e-6, 850e-6),
    "encrypt": (75e-6, 1000e-6),
    "decrypt": (60e-6, 800e-6),
    "hash_to_curve": (12e-6, 400e-6),
    "ethereum_addresses": (0.6e-6, 30e-6),
    "add": (0.6e-6, 70e-6),
    "field_inv": (0.25e-6, 60e-6),
    "field_pow": (9e-6, 150e-6),
    "field_sqrt": (7e-6, 120e-6),
}
# On curve25519, in either form. A row of `sign` has a key of its own.
_CFRG_SECONDS = {
    "fpmul": (12e-6, 200e-6),
    "public_keys": (12e-6, 200e-6),
    "sign": (24e-6, 400e-6),
    "verify": (60e-6, 850e-6),
    "ecdh": (45e-6, 600e-6),
    "upmul": (100e-6, 1200e-6),
}
_SM9_SECONDS = {
    "g1_fpmul": (15e-6, 300e-6),
    "g1_upmul": (55e-6, 900e-6),
    "g1_add": (1e-6, 100e-6),
    "g2_fpmul": (55e-6, 1e-3),
    "g2_upmul": (230e-6, 4e-3),
    "g2_add": (170e-6, 3e-3),
    "g2_is_valid_point": (85e-6, 1.5e-3),
    "gt_mul": (220e-6, 3.5e-3),
    "gt_pow": (320e-6, 5e-3),
    "pairing": (520e-6, 8e-3),
    "sign_keys": (17e-6, 400e-6),
    "encrypt_keys": (55e-6, 1e-3),
    "sign": (130e-6, 2e-3),
    "verify": (650e-6, 9.5e-3),
    "encapsulate": (110e-6, 1.5e-3),
    "decapsulate": (520e-6, 8e-3),
    "encrypt": (110e-6, 1.5e-3),
    "decrypt": (520e-6, 8e-3),
    "exchange_start": (35e-6, 600e-6),
    "exchange_finish": (880e-6, 13e-3),
    "sign_master_public": (55e-6, 1e-3),
    "encrypt_master_public": (15e-6, 300e-6),
}
# Nearly all of a long result of these is hashed out by one thread, 32 bytes from a block of 64.
_DERIVING = {"encapsulate", "decapsulate", "exchange_finish"}
_EDDSA_SECONDS_WITH_ONE_KEY = 14e-6
_GROWTH_TO_448 = 5
# These take a few products a row, and the others some for each bit.
_FEW_PRODUCTS = {"add", "field_inv"}
_LIGHT_SECONDS = (0.15e-6, 0.0)
_CORE_BYTES_A_SECOND = 400e6  # hashing
_THREAD_START_SECONDS = 70e-6

GPU_CALL_SECONDS = 80e-6
GPU_START_SECONDS = 0.5
_GPU_CORES = 2000  # as many as would match it on a large batch
_GPU_THREAD_BYTES_A_SECOND = 20e6
_GPU_BYTES_IN_FLIGHT = 24e6
_COPY_BYTES_A_SECOND = 2e9  # for each thread, into and out of pinned memory

_FIXED_BASE = {
    "fpmul",
    "public_keys",
    "sign",
    "sign_digest",
    "sign_recoverable",
    "schnorr_sign",
    "encrypt",
}
# Fewer rows than this do not pay for an inversion a window.
_AFFINE_ROWS_A_THREAD = 48
# With fewer, a base may have no table yet, and without one the affine method is the slower.
_AFFINE_ROWS_A_BASE = 352
# On the GPU only long chunks hide each other's inversions, and those from the host are short.
_AFFINE_GPU_ROWS = 1 << 23


# Ctrl-C is heard between chunks. Of rows that take longer than this on a core, a chunk has fewer.
_SLOW_ROW_SECONDS = 200e-6
_CHUNK_ROWS = {False: 512, True: 1 << 20}  # for rows that take just so long, on the CPU and the GPU


def _growth(domain: Domain, operation: str) -> float:
    """The time on a field or a curve that is not tuned, as a multiple."""
    if operation not in _SECONDS:
        return 1.0
    product = 1.5 * (domain.size / 256) ** 2
    if operation in _FEW_PRODUCTS:
        return product
    # csrc/core/field/roots.hpp counts the steps of a root.
    steps = 2 * odd_part(domain.p - 1)[1] ** 1.5 if operation == "field_sqrt" else 0
    return float(product * (domain.p.bit_length() + steps) / 256)


def _seconds(job: Job) -> tuple[float, float]:
    """As in _SECONDS."""
    domain, operation = job.domain, job.operation
    if domain.is_sm9:
        a_row, latency = _SM9_SECONDS.get(operation, _LIGHT_SECONDS)
        hashed = 2 * job.width if operation in _DERIVING else 0
        return a_row + hashed / _CORE_BYTES_A_SECOND, latency + hashed / _GPU_THREAD_BYTES_A_SECOND
    if domain.cfrg is None:
        a_row, latency = _SECONDS.get(operation, _LIGHT_SECONDS)
        growth = _growth(domain, operation) if domain.size else 1
    else:
        a_row, latency = _CFRG_SECONDS.get(operation, _LIGHT_SECONDS)
        if operation == "sign" and len(job.columns[0]) < job.rows:
            a_row = _EDDSA_SECONDS_WITH_ONE_KEY
        growth = _GROWTH_TO_448 if domain.p.bit_length() == 448 else 1
    return a_row * growth, latency * growth


class Estimate:
    """For a job that may use so many threads."""

    __slots__ = (
        "_latency",
        "_messages",
        "_slowness",
        "core_seconds",
        "cpu_threads",
        "job",
        "threads",
    )

    def __init__(self, job: Job, threads: int) -> None:
        self.job, self.threads = job, threads
        a_row, self._latency = _seconds(job)
        self._slowness = a_row / _SLOW_ROW_SECONDS
        self._messages = [column for column in job.columns if not column.kind.widths]
        for column in self._messages:
            a_row += column.total_bytes / (len(column) or 1) / _CORE_BYTES_A_SECOND
        self.core_seconds = job.rows * a_row
        # work / t + t * start is least at this t.
        best = int((self.core_seconds / _THREAD_START_SECONDS) ** 0.5)
        self.cpu_threads = min(threads, job.rows, best) or 1

    def cpu_seconds(self) -> float:
        at_once = min(self.cpu_threads, usable_cores()) if self.cpu_threads > 1 else 1
        return self.core_seconds / at_once + (self.cpu_threads - 1) * _THREAD_START_SECONDS

    def least_gpu_seconds(self) -> float:
        return GPU_CALL_SECONDS + self._latency

    def gpu_seconds(self) -> float:
        """For operands on the host, once CUDA has started."""
        job = self.job
        moved, longest = job.rows * job.width, 0
        for column in job.columns:
            moved += column.total_bytes
        for column in self._messages:
            longest = max(longest, column.longest())
        # A message is hashed by one thread, and few long ones fit on the way to the GPU at once.
        hashing = longest / _GPU_THREAD_BYTES_A_SECOND * max(1, moved / _GPU_BYTES_IN_FLIGHT)
        copying = moved / _COPY_BYTES_A_SECOND / min(self.threads, 8, 1 + moved // 2**20)
        return self.least_gpu_seconds() + hashing + max(self.core_seconds / _GPU_CORES, copying)

    def chunk_rows(self, on_gpu: bool) -> int:
        """Zero leaves it to the device."""
        return int(_CHUNK_ROWS[on_gpu] / self._slowness) if self._slowness > 1 else 0

    def faster_method(self, on_gpu: bool) -> str:
        """docs/performance.md has the two side by side."""
        job = self.job
        if not job.domain.is_tuned or job.domain.cfrg is not None or job.domain.is_sm9:
            return "jacobian"  # It has one method for each operation, whatever is asked for.
        if job.operation not in _FIXED_BASE:
            return "affine" if job.operation == "add" else "jacobian"
        if on_gpu:
            alone = job.operation in ("fpmul", "public_keys") and not job.options.vartime
            shared_enough = alone and job.gpu is not None and job.rows >= _AFFINE_GPU_ROWS
        else:
            has_base = job.operation == "fpmul" and len(job.columns) > 1
            fewest = _AFFINE_ROWS_A_THREAD * self.cpu_threads
            shared_enough = job.rows >= max(fewest, _AFFINE_ROWS_A_BASE * has_base)
        return "affine" if shared_enough else "jacobian"
