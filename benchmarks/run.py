"""What the sections of one run share: its settings, its rows and its records."""

import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from ecbatch._cli.bench import workload
from ecbatch._cli.checking import WrongResult
from ecbatch._curves.named import EDWARDS_CURVES, MAIN_CURVES, MONTGOMERY_CURVES

Record = dict[str, Any]

CFRG_CURVES: tuple[Any, ...] = (*MONTGOMERY_CURVES, *EDWARDS_CURVES)


def rate(curve: str, call: str, rows: int, seconds: float, **more: Any) -> Record:
    return {
        "curve": curve,
        "call": call,
        "rows": rows,
        "seconds": seconds,
        "rows_per_second": rows / seconds,
        **more,
    }


def rows_for(curve: Any, rows: int) -> int:
    """A row of 448 bits takes over four times as long as one of 255."""
    return -(-rows // 4) if curve.name.endswith("448") else rows


def per_second(value: float) -> str:
    return f"{value / 1e6:8.2f} M/s" if value >= 1e6 else f"{value / 1e3:8.2f} k/s"


class Run:
    def __init__(
        self,
        info: dict[str, Any],
        curves: Sequence[Any] | None,
        rows: int | None,
        mapped_rows: int | None,
    ) -> None:
        self.has_gpu = "cuda" in info["devices"]
        self.device = "cuda" if self.has_gpu else "cpu"
        self.cores: int = info["threads"]
        chosen = curves or (*MAIN_CURVES, *CFRG_CURVES)
        self.curves: Sequence[Any] = [curve for curve in chosen if curve in MAIN_CURVES]
        self.cfrg_curves: Sequence[Any] = [curve for curve in chosen if curve in CFRG_CURVES]
        # For the sections in which the curves differ too little to be worth the time.
        self.few_curves: Sequence[Any] = self.curves if curves else MAIN_CURVES[:1]
        self.rows = rows or (1 << 22 if self.has_gpu else 1 << 12)
        self.mapped_rows = mapped_rows
        self.records: dict[str, list[Record]] = {}
        self.skipped: list[Record] = []
        self.failures: list[Record] = []
        self._why_no_gpu = info["cuda_error"]
        self._section = ""
        self._workloads: dict[str, Any] = {}

    def workload(self, curve: Any) -> Any:
        if curve.name not in self._workloads:
            self._workloads[curve.name] = workload(curve, rows_for(curve, self.rows), self.device)
        return self._workloads[curve.name]

    def begin(self, section: str) -> None:
        self._section = section
        self.records[section] = []
        print(f"== {section}", flush=True)

    def add(self, record: Record, note: str = "") -> None:
        self.records[self._section].append(record)
        speed = per_second(record["rows_per_second"]) if "rows_per_second" in record else ""
        line = f"{record.get('curve', ''):<16}{record['call']:<26}{speed} {note}"
        print(line.rstrip(), flush=True)

    def find(self, section: str, curve: str, call: str) -> Record | None:
        """None if the section has not run, or that measurement failed."""
        records = self.records.get(section, [])
        return next((r for r in records if (r.get("curve"), r["call"]) == (curve, call)), None)

    def skip(self, what: str, why: str) -> None:
        self.skipped.append({"section": self._section, "what": what, "why": why})
        print(f"skipped {what}: {why}", flush=True)

    def gpu_for(self, what: str) -> bool:
        """Whether there is a GPU. If not, `what` is reported as skipped."""
        if not self.has_gpu:
            self.skip(what, f"no usable GPU: {self._why_no_gpu}")
        return self.has_gpu

    @contextmanager
    def guard(self, what: str) -> Iterator[None]:
        """Reports a failure and goes on, so that one does not cost the other measurements."""
        try:
            yield
        except Exception as error:
            if not isinstance(error, WrongResult):
                traceback.print_exc()
            why = f"{type(error).__name__}: {error}"
            self.failures.append({"section": self._section, "what": what, "why": why})
            print(f"FAILED {what}: {why}", flush=True)
