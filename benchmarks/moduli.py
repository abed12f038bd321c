"""Fields and curves whose numbers are run-time values, from 160 to 521 bits, on the GPU."""

from collections.abc import Iterator
from typing import Any

import ecbatch
from ecbatch._cli.bench import SECP160R1, Case, Repeatable, Workload

from . import chains
from .placing import OnGpu
from .run import Run, rate

_MOST_ROWS = 1 << 20


def _curves() -> dict[str, Any]:
    own = ecbatch.brainpoolP256r1
    return {
        "secp160r1": ecbatch.Curve(*SECP160R1),
        "p192": ecbatch.p192,
        "p224": ecbatch.p224,
        own.name: ecbatch.Curve(own.p, own.a, own.b, own.gx, own.gy, own.n),
        "p384": ecbatch.p384,
        "p521": ecbatch.p521,
    }


def _cases(work: Workload) -> Iterator[tuple[str, Case]]:
    curve, width = work.curve, work.points.shape[1] // 2
    p, q = (ecbatch.to_limbs(points, width) for points in (work.points, work.upmul.result()))
    yield "add", work.repeatable("add", p, q)
    yield "double", work.repeatable("double", p)
    yield from work.main_cases()

    def of_field(call: str, *operands: Any) -> Repeatable:
        return Repeatable(f"field.{call}", getattr(curve.field, call), operands, work.device)

    x, y = (p[:, part].copy("F") for part in (slice(p.shape[1] // 2), slice(p.shape[1] // 2, None)))
    squares = of_field("sqr", x).result()
    for call, *operands in (("mul", x, y), ("inv", x), ("pow", x, y), ("sqrt", squares)):
        yield f"field.{call}", of_field(call, *operands)


def measure(run: Run) -> None:
    if not run.gpu_for("all"):
        return
    rows = min(run.rows, _MOST_ROWS)
    for name, curve in _curves().items():
        for function in chains.FUNCTIONS:
            with run.guard(f"{name} {function}"):
                speed = chains.field_rate(curve, "p", function, rows)
                record = {"curve": name, "call": f"{function} mod p", "per_second": speed}
                run.add(record, f"{speed / 1e9:8.2f} G/s")
        place = OnGpu()
        for call, case in _cases(Workload(curve, rows, run.device)):
            with run.guard(f"{name} {call}"):
                run.add(rate(name, call, rows, case.seconds(place, device="cuda")))
