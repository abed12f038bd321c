"""Time against batch size from NumPy arrays, on each device and with the automatic choice."""

from collections.abc import Iterator
from functools import partial

import ecbatch
from ecbatch._cli.bench import Case, Repeatable, Workload

from .run import Run

# The CPU is dropped once it is this many times slower than the GPU, and takes this long.
_FAR_BEHIND = 10
_SLOW_SECONDS = 0.02


def _cases(work: Workload) -> Iterator[tuple[str, Case]]:
    yield from work.main_cases()
    yield "add", work.repeatable("add", work.points, work.upmul.result())
    name = "sm3" if work.curve.name == "sm2" else "sha256"
    yield "hash", Repeatable(name, partial(ecbatch.hash, name), (work.points,), work.device)


def _sizes(most: int) -> list[int]:
    return [4**power for power in range(most.bit_length()) if 4**power < most] + [most]


def _sweep(run: Run, curve: str, call: str, case: Case) -> None:
    devices = ["cpu", "cuda"] if run.has_gpu else ["cpu"]
    for rows in _sizes(case.rows):
        head = case.head(rows)
        seconds = {device: head.seconds(device=device) for device in [*devices, "auto"]}
        ratio = seconds["auto"] / min(seconds[device] for device in devices)
        times = (
            f"{seconds[d] * 1e3:8.3f}" if d in seconds else "" for d in ("cpu", "cuda", "auto")
        )
        run.add(
            {"curve": curve, "call": call, "rows": rows, "seconds": seconds, "auto_ratio": ratio},
            f"{rows:>7}{''.join(f'{time:>9}' for time in times)}{ratio:6.2f}",
        )
        if len(devices) > 1 and seconds["cpu"] > max(_FAR_BEHIND * seconds["cuda"], _SLOW_SECONDS):
            devices.remove("cpu")


def measure(run: Run) -> None:
    run.gpu_for("the GPU")
    print(f"{'rows':>44}{'cpu, ms':>9}{'cuda':>9}{'auto':>9} auto/faster")
    for curve in run.few_curves:
        for call, case in _cases(run.workload(curve)):
            with run.guard(f"{curve.name} {call}"):
                _sweep(run, curve.name, call, case)
