"""Reading one operand from a list of Python objects into an array."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

import ecbatch
from ecbatch._bench import Workload, expect, median_seconds

from .run import Run, rate


def _cases(work: Workload) -> Iterator[tuple[str, Callable[[], Any], NDArray[Any]]]:
    # NumPy and Python make the first two lists, so that reading them back is an independent check.
    values = work.points.view("V64").ravel().tolist()
    yield "public keys as bytes", partial(ecbatch.to_array, values, 64), work.points
    values = list(map(bytes.hex, values))
    yield "public keys as hex", partial(ecbatch.to_array, values, 64), work.points

    curve, signatures = work.curve, np.asarray(work.verify_digest.operands[-1])
    values = curve.signatures_to_der(signatures, device=work.device).tolist()
    sample = curve.signatures_from_der(values[-16:], device="reference")
    expect("signatures_to_der", sample, signatures[-16:])
    yield "signatures as DER", partial(curve.signatures_from_der, values, device="auto"), signatures


def measure(run: Run) -> None:
    for curve in run.few_curves:
        for call, read, expected in _cases(run.workload(curve)):
            with run.guard(f"{curve.name} {call}"):
                seconds = median_seconds(read, partial(expect, call, expected=expected))
                run.add(rate(curve.name, call, len(expected), seconds))
