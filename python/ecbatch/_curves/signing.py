"""What the curves that sign have in common."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._explain.findings import Finding
from .._ops.operation import Operation
from .._ops.options import Options

Diagnosis = tuple[NDArray[np.uint16], list[Finding]]  # a code a row, and the finding of each code


def diagnosis(
    curve: Any, operation: Operation, options: Options, run: dict[str, Any], **operands: object
) -> Diagnosis:
    """Of a verification. The code of a valid row is 0."""
    from .._explain.search import diagnose  # seldom needed

    return diagnose(curve, operation, options, operands, **run)


def by_row(codes: NDArray[np.uint16], findings: list[Finding]) -> dict[int, str]:
    texts, rows = np.array([each.sentence() for each in findings], object), np.flatnonzero(codes)
    return dict(zip(rows.tolist(), texts[codes[rows]].tolist(), strict=True))


def refuse_two_sources(deterministic: bool, unsafe_nonces: object) -> None:
    if deterministic and unsafe_nonces is not None:
        raise ValueError("unsafe_nonces and deterministic=True exclude each other")
