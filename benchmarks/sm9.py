"""SM9 with operands on the GPU, the time of small calls there, and that of the first."""

import re
from typing import Any

from ecbatch._cli.bench import Case, median_seconds
from ecbatch._cli.bench_sm9 import Sm9Workload

from .footprint import in_new_process
from .placing import OnGpu
from .run import Run, per_second, rate

# Those that take under a tenth of a microsecond a row. The rest get a quarter of the rows.
_FAST = ("sign_keys", "encrypt_keys", "exchange_start", "g1.fpmul", "g1.upmul", "g2.fpmul")
_SLOW = (
    *("pairing", "decapsulate", "decapsulate one key", "verify", "sign one key", "sign"),
    *("encapsulate", "encrypt", "decrypt", "exchange_finish", "g2.upmul", "gt.pow"),
)
# Their results are ByteRows, which are on the host. So they take their operands from there too.
_FROM_NUMPY = ("encrypt", "decrypt")

_SMALL_CALLS = ("sign", "verify", "encapsulate", "decapsulate")
_SMALL_ROWS = (1, 1024)

# Rows a second of GAPS (Xu et al., Cybersecurity 7:29, 2024).
_GAPS_CARD = "RTX 3080"
_GAPS = {
    "pairing": 0.159e6,
    "decapsulate": 0.159e6,
    "verify": 0.088e6,
    "sign one key": 0.248e6,
    "encapsulate": 0.238e6,
    "sign_keys": 2.04e6,
    "encrypt_keys": 0.551e6,
    "exchange_start": 1.14e6,
    "exchange_finish": 0.078e6,
}


def _case(work: Sm9Workload, call: str) -> Case:
    case: Case = getattr(work, re.sub("[ .]", "_", call))
    return case


def _rates(run: Run, work: Sm9Workload, calls: tuple[str, ...]) -> None:
    place = OnGpu()
    for call in calls:
        with run.guard(f"sm9 {call}"):
            case, resident = _case(work, call), call not in _FROM_NUMPY
            seconds = case.seconds(*[place] * resident, device="cuda")
            record = rate("sm9", call, work.rows, seconds, resident=resident)
            note = "" if resident else "from NumPy"
            if call in _GAPS:
                ratio = record["rows_per_second"] / _GAPS[call]
                record["gaps"] = {"rows_per_second": _GAPS[call], "card": _GAPS_CARD}
                note = f"{ratio:.1f}x GAPS ({per_second(_GAPS[call]).strip()} on an {_GAPS_CARD})"
            run.add(record, note)


def _small_seconds(case: Case) -> float:
    # The reference has had its turn on the whole batch.
    def call() -> Any:
        return case.function(*case.operands, device="cuda")

    return median_seconds(call, case.check)


def _small_calls(run: Run, work: Sm9Workload) -> None:
    """From NumPy, under master keys that have their tables."""
    for call in _SMALL_CALLS:
        for rows in (each for each in _SMALL_ROWS if each <= work.rows):
            with run.guard(f"sm9 {call}, {rows} rows"):
                seconds = _small_seconds(_case(work, call).head(rows))
                record = {"curve": "sm9", "call": f"small {call}", "rows": rows, "seconds": seconds}
                run.add(record, f"{seconds * 1e3:8.2f} ms for {rows:,}")


def measure(run: Run) -> None:
    if not run.gpu_for("all"):
        return
    _rates(run, Sm9Workload(run.rows, run.device), _FAST)
    work = Sm9Workload(-(-run.rows // 4), run.device)
    _rates(run, work, _SLOW)
    _small_calls(run, work)
    in_new_process(run, "sm9-first-calls")
