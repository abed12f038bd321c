"""Reading one operand, a signature a row, from a list of Python objects into an array."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

import ecbatch
from ecbatch._bench import Workload, expect, median_seconds

from .run import Run, rate


def _readers(work: Workload, signatures: NDArray[Any]) -> Iterator[tuple[str, Callable[[], Any]]]:
    # NumPy and Python make the first two lists, so that reading them back is an independent check.
    values = signatures.view("V64").ravel().tolist()
    yield "list of bytes", partial(ecbatch.to_array, values, 64)
    values = list(map(bytes.hex, values))
    yield "list of hex", partial(ecbatch.to_array, values, 64)

    values = work.curve.signatures_to_der(signatures, device=work.device).tolist()
    sample = work.curve.signatures_from_der(values[-16:], device="reference")
    expect("signatures_to_der", sample, signatures[-16:])
    yield "list of DER", partial(work.curve.signatures_from_der, values, device="auto")


def measure(run: Run) -> None:
    for curve in run.few_curves:
        work = run.workload(curve)
        signatures = np.asarray(work.verify_digest.operands[-1])
        for call, read in _readers(work, signatures):
            with run.guard(f"{curve.name} {call}"):
                seconds = median_seconds(read, partial(expect, call, expected=signatures))
                run.add(rate(curve.name, call, work.rows, seconds))
