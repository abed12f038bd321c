"""Multiplying in affine coordinates with shared inversions, beside Jacobian coordinates."""

from functools import partial

from .placing import OnGpu
from .run import Run, per_second, rate

_CPU_ROWS = 512  # enough to share an inversion among, in a few seconds on one thread


def measure(run: Run) -> None:
    devices = ["cuda", "cpu"] if run.gpu_for("the GPU") else ["cpu"]
    for curve in run.few_curves:
        work, place = run.workload(curve), OnGpu()
        calls = [
            ("fpmul", work.fpmul, False),
            ("fpmul vartime", work.fpmul, True),
            ("upmul", work.upmul, False),
        ]
        for device in devices:
            for call, case, vartime in calls:
                with run.guard(f"{curve.name} {call} on {device}"):
                    if device == "cpu":
                        case = case.head(_CPU_ROWS)
                        timed = partial(case.seconds, device=device, threads=1)
                    else:
                        timed = partial(case.seconds, place, device=device)
                    jacobian = timed(vartime=vartime, method="jacobian")
                    affine = timed(vartime=vartime, method="affine")
                    record = rate(curve.name, call, case.rows, affine, device=device)
                    record["jacobian_rows_per_second"] = case.rows / jacobian
                    where = "one CPU thread" if device == "cpu" else "the GPU"
                    run.add(record, f"affine,{per_second(case.rows / jacobian)} Jacobian, {where}")
