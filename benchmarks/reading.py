"""Reading one operand into an array, from each form that users have it in."""

import base64
from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

import ecbatch
from ecbatch._cli.bench import Workload, median_seconds
from ecbatch._cli.checking import expect

from .run import Run, rate

# Its name, the call, and the array that it must give.
Case = tuple[str, Callable[[], Any], NDArray[Any]]

_CHUNK_ROWS = 1 << 16


def _as_bytes(points: NDArray[Any]) -> list[bytes]:
    """NumPy and Python make the operands, so that reading them back is an independent check."""
    values: list[bytes] = points.view("V64").ravel().tolist()
    return values


def _keys(name: str, column: object, points: NDArray[Any]) -> Case:
    return name, partial(ecbatch.to_array, column, 64), points


def _base64_keys(name: str, column: object, points: NDArray[Any]) -> Case:
    return name, lambda: ecbatch.to_array(ecbatch.from_base64(column), 64), points


def _python_cases(points: NDArray[Any]) -> Iterator[Case]:
    values = _as_bytes(points)
    yield _keys("public keys as bytes", values, points)
    yield _base64_keys("public keys as base64", list(map(base64.b64encode, values)), points)
    texts = list(map(bytes.hex, values))
    yield _keys("public keys as hex", texts, points)
    yield _keys("hex in an object array", np.array(texts, object), points)
    yield _keys("hex in a U array", np.array(texts), points)
    if hasattr(getattr(np, "dtypes", None), "StringDType"):
        yield _keys("hex in StringDType", np.array(texts, "T"), points)


def _arrow_cases(points: NDArray[Any]) -> Iterator[Case]:
    """In chunks, as a file gives them. Views are the layout of Polars."""
    import pyarrow

    def chunked(items: list[Any], type_: object) -> Any:
        starts = range(0, len(items), _CHUNK_ROWS)
        return pyarrow.chunked_array([items[at : at + _CHUNK_ROWS] for at in starts], type_)

    values = _as_bytes(points)
    yield _keys("Arrow binary", chunked(values, pyarrow.binary()), points)
    yield _keys("Arrow binary views", chunked(values, pyarrow.binary_view()), points)
    texts = list(map(bytes.hex, values))
    yield _keys("Arrow hex", chunked(texts, pyarrow.string()), points)
    yield _keys("Arrow hex views", chunked(texts, pyarrow.string_view()), points)
    encoded = chunked(list(map(base64.b64encode, values)), pyarrow.string())
    yield _base64_keys("Arrow base64", encoded, points)


def _der_cases(work: Workload) -> Iterator[Case]:
    curve, signatures = work.curve, np.asarray(work.verify_digest.operands[-1])
    values = curve.signatures_to_der(signatures, device=work.device).tolist()
    sample = curve.signatures_from_der(values[-16:], device="reference")
    expect("signatures_to_der", sample, signatures[-16:])
    yield "signatures as DER", partial(curve.signatures_from_der, values, device="auto"), signatures


def measure(run: Run) -> None:
    has_arrow = find_spec("pyarrow") is not None
    if not has_arrow:
        run.skip("Arrow columns", "pyarrow is not installed")
    for curve in run.few_curves:
        work = run.workload(curve)
        arrow_cases = _arrow_cases(work.points) if has_arrow else ()
        for call, read, expected in chain(
            _python_cases(work.points), arrow_cases, _der_cases(work)
        ):
            with run.guard(f"{curve.name} {call}"):
                seconds = median_seconds(read, partial(expect, call, expected=expected))
                run.add(rate(curve.name, call, len(expected), seconds))
