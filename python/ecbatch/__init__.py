"""Batch elliptic-curve cryptography on NVIDIA GPUs, and on the CPU where there is none."""

import typing as _typing

from . import reference
from ._base.caches import clear_caches
from ._base.errors import DeviceError, FormatWarning, InvalidRowError
from ._curves.custom import Curve
from ._curves.field import PrimeField
from ._curves.named import (
    brainpoolP256r1,
    brainpoolP384r1,
    brainpoolP512r1,
    ed448,
    ed25519,
    p192,
    p224,
    p256,
    p384,
    p521,
    secp256k1,
    sm2,
    sm9,
    x448,
    x25519,
)
from ._data.conversions import (
    from_base64,
    from_hex,
    from_ints,
    from_limbs,
    to_array,
    to_arrow,
    to_hex,
    to_ints,
    to_limbs,
)
from ._data.device_array import DeviceArray, to_device
from ._engine.hash import hash
from ._engine.info import info
from ._rows import ByteRows
from ._service.connect import connect

if _typing.TYPE_CHECKING:
    from . import bitcoin, ethereum, jws, x509
    from . import dask as dask
    from ._batcher.batcher import Batcher
    from ._curves.by_name import curve
else:
    from ._base.names import curve

    def __getattr__(name: str) -> object:
        """What few programs use, and is slow to import."""
        from importlib import import_module

        if name == "Batcher":
            return import_module("._batcher.batcher", __name__).Batcher
        if name in ("bitcoin", "dask", "ethereum", "jws", "x509"):
            return import_module(f".{name}", __name__)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


__all__ = [
    "Batcher",
    "ByteRows",
    "Curve",
    "DeviceArray",
    "DeviceError",
    "FormatWarning",
    "InvalidRowError",
    "PrimeField",
    "bitcoin",
    "brainpoolP256r1",
    "brainpoolP384r1",
    "brainpoolP512r1",
    "clear_caches",
    "connect",
    "curve",
    "ed448",
    "ed25519",
    "ethereum",
    "from_base64",
    "from_hex",
    "from_ints",
    "from_limbs",
    "hash",
    "info",
    "jws",
    "p192",
    "p224",
    "p256",
    "p384",
    "p521",
    "reference",
    "secp256k1",
    "sm2",
    "sm9",
    "to_array",
    "to_arrow",
    "to_device",
    "to_hex",
    "to_ints",
    "to_limbs",
    "x448",
    "x509",
    "x25519",
]
