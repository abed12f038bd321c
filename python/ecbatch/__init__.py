"""Batch elliptic-curve cryptography on NVIDIA GPUs, and on the CPU where there is none."""

from . import reference
from ._caches import clear_caches
from ._conversions import (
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
from ._curves import (
    brainpoolP256r1,
    brainpoolP384r1,
    brainpoolP512r1,
    curve,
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
from ._custom_curve import Curve
from ._device_array import DeviceArray, to_device
from ._errors import DeviceError, FormatWarning, InvalidRowError
from ._field import PrimeField
from ._hash import hash
from ._info import info
from ._rows import ByteRows

__all__ = [
    "ByteRows",
    "Curve",
    "DeviceArray",
    "DeviceError",
    "FormatWarning",
    "InvalidRowError",
    "PrimeField",
    "brainpoolP256r1",
    "brainpoolP384r1",
    "brainpoolP512r1",
    "clear_caches",
    "curve",
    "ed448",
    "ed25519",
    "from_base64",
    "from_hex",
    "from_ints",
    "from_limbs",
    "hash",
    "info",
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
    "x25519",
]
