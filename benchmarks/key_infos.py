"""`load_public_keys`, whose reading is the host's work, on columns of Arrow."""

import base64
from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec

import numpy as np

from ecbatch._cli.bench import median_seconds
from ecbatch._cli.checking import expect
from ecbatch._keys import armour, oids
from ecbatch._keys.batch import encoded_oid
from ecbatch.reference.der import _element

from .run import Run, rate

# Rows repeat after so many, which saves making them. Each is still a copy of its own.
_DISTINCT_ROWS = 1 << 16
_MOST_ROWS = 1 << 21
_SEQUENCE, _BIT_STRING = 0x30, 0x03


def _certificate(info: bytes) -> bytes:
    """Of a usual size. The fields that the call passes over hold only zeros."""
    sequence = partial(_element, _SEQUENCE)
    fields = b"".join(sequence(bytes(size)) for size in (10, 80, 30, 80))
    signed = sequence(b"\xa0\3\2\1\2\2\1\1" + fields + info + _element(0xA3, bytes(150)))
    return sequence(signed + sequence(bytes(10)) + _element(_BIT_STRING, bytes(72)))


def _forms() -> Iterator[tuple[str, Callable[[bytes], bytes]]]:
    yield "keys as DER", bytes
    yield "keys as base64", base64.b64encode
    yield "keys as PEM", partial(armour.pem, label="PUBLIC KEY")
    yield "certificates as DER", _certificate
    yield "certificates as PEM", lambda info: armour.pem(_certificate(info), "CERTIFICATE")


def measure(run: Run) -> None:
    if find_spec("pyarrow") is None:
        return run.skip("load_public_keys", "pyarrow is not installed")
    import pyarrow

    rows = min(run.rows, _MOST_ROWS)
    for curve in run.few_curves:
        keys = curve.generate_keys(min(rows, _DISTINCT_ROWS), device="cpu")
        points, order = curve.public_keys(keys, device="cpu"), np.arange(rows) % len(keys)
        algorithm = encoded_oid(oids.EC_PUBLIC_KEY) + encoded_oid(oids.CURVES[curve.name])
        start = _element(_SEQUENCE, algorithm) + b"\3\x42\0\4"
        infos = [_element(_SEQUENCE, start + point.tobytes()) for point in points]
        expected = points[order]
        for call, encode in _forms():
            with run.guard(f"{curve.name} {call}"):
                column = pyarrow.array(map(encode, infos), pyarrow.large_binary()).take(order)
                load = partial(curve.load_public_keys, column, device="cpu")
                seconds = median_seconds(load, partial(expect, call, expected=expected))
                run.add(rate(curve.name, call, rows, seconds))
