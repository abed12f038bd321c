"""Rough estimates of a job's time, for choosing a device and a number of threads."""

from ._job import Job

# Seconds a row on one core.
_ROW_SECONDS = {
    "fpmul": 20e-6,
    "public_keys": 20e-6,
    "sign_digest": 25e-6,
    "sign": 30e-6,
    "upmul": 100e-6,
    "ecdh": 100e-6,
    "verify_digest": 120e-6,
    "verify": 120e-6,
    "add": 1e-6,
}
_LIGHT_ROW_SECONDS = 0.4e-6
_CORE_BYTES_A_SECOND = 200e6  # hashing
_THREAD_START_SECONDS = 100e-6

_GPU_CALL_SECONDS = 300e-6
_GPU_CORES = 3000  # as many as would match it on a large batch
_GPU_ROW_SLOWDOWN = 10  # of one GPU thread against one core
_GPU_BYTES_IN_FLIGHT = 24e6
_COPY_BYTES_A_SECOND = 1.5e9  # for each thread, into and out of pinned memory
GPU_START_SECONDS = 0.5


def _row_seconds(job: Job) -> float:
    return _ROW_SECONDS.get(job.operation, _LIGHT_ROW_SECONDS)


def _hashed_bytes(job: Job) -> float:
    messages = [column for column in job.columns if not column.kind.widths and len(column)]
    return sum(column.total_bytes * job.rows / len(column) for column in messages)


def core_seconds(job: Job) -> float:
    return job.rows * _row_seconds(job) + _hashed_bytes(job) / _CORE_BYTES_A_SECOND


def useful_threads(job: Job, threads: int) -> int:
    return max(1, min(threads, job.rows, int(core_seconds(job) / _THREAD_START_SECONDS)))


def gpu_gain_seconds(job: Job, threads: int) -> float:
    """How much sooner a running GPU would finish than the CPU; negative if later."""
    work = core_seconds(job)
    gain = work / useful_threads(job, threads) - _GPU_CALL_SECONDS
    if gain <= 0:
        return gain
    moved = sum(column.total_bytes for column in job.columns) + job.rows * job.width
    messages = [column for column in job.columns if not column.kind.widths]
    longest = max((int(column.lengths().max()) for column in messages), default=0)
    # A message is hashed by one thread, and few long ones fit on the way to the GPU at once.
    hashing = longest / _CORE_BYTES_A_SECOND * max(1, moved / _GPU_BYTES_IN_FLIGHT)
    one_row = _GPU_ROW_SLOWDOWN * (_row_seconds(job) + hashing)
    return gain - one_row - max(work / _GPU_CORES, moved / (_COPY_BYTES_A_SECOND * min(threads, 8)))
