"""A field or a curve as the devices take it: the native code that serves it, and its numbers."""

from dataclasses import dataclass, field
from functools import lru_cache

from .. import reference
from ..reference import _sm9_parameters, rfc7748, rfc8032
from .parameters import odd_part

CfrgParameters = rfc7748.Curve | rfc8032.Curve

# These have native code of their own, which knows their numbers.
_TUNED = {curve.name: curve for curve in (reference.SM2, reference.P256, reference.SECP256K1)}
# The suites that take any numbers of up to so many bits, as in CMakeLists.txt.
_SIZES = (192, 256, 384, 522)

# For hash_to_curve (RFC 9380, 8.3 and 8.4).
_MINUS_Z = {reference.P384: 12, reference.P521: 4}
_NUMBERS, _NUMBER_BYTES = 8, 68  # as in csrc/core/curve/domain.hpp


@dataclass(frozen=True)
class Domain:
    suite: str
    p: int = 0  # zero for a suite without a field, such as that of the hashes
    curve: reference.Curve | None = None  # if it is a Weierstrass curve
    # A tuned suite has neither.
    size: int = 0  # one of _SIZES
    packed: bytes = field(default=b"", compare=False, repr=False)
    cfrg: CfrgParameters | None = None  # if it is a curve of RFC 7748 or RFC 8032

    @property
    def is_tuned(self) -> bool:
        return not self.packed

    @property
    def is_curve(self) -> bool:
        return self.curve is not None or self.cfrg is not None or self.is_sm9

    @property
    def is_sm9(self) -> bool:
        return self.suite == "sm9"

    @property
    def cfrg_width(self) -> int:
        """The bytes of a key on a curve of RFC 7748 or RFC 8032."""
        is_edwards = isinstance(self.cfrg, rfc8032.Curve)  # whose points have a sign bit too
        return (self.p.bit_length() + is_edwards + 7) // 8

    @property
    def has_map(self) -> bool:
        """Whether messages can be hashed to it."""
        return self.curve in _TUNED.values() or self.curve in _MINUS_Z


HASHING = Domain("hash")
SM9 = Domain("sm9", _sm9_parameters.P)


@lru_cache(maxsize=256)  # _unit may take a millisecond.
def of_field(p: int) -> Domain:
    for name, curve in _TUNED.items():
        if curve.p == p:
            return Domain(name, p)
    return _untuned(p, None)


def of_curve(curve: reference.Curve) -> Domain:
    p = curve.p
    if curve in _TUNED.values():
        return Domain(curve.name, p, curve)
    third_of_a = curve.a * pow(3, -1, p) % p
    numbers = third_of_a, curve.b, curve.gx, curve.gy, curve.n, _MINUS_Z.get(curve, 0)
    return _untuned(p, curve, *numbers)


def of_cfrg(curve: CfrgParameters) -> Domain:
    return Domain(curve.name, curve.p, cfrg=curve)


def _untuned(p: int, curve: reference.Curve | None, *numbers: int) -> Domain:
    size = next(size for size in _SIZES if max((p, *numbers)).bit_length() <= size)
    return Domain(f"any{size}", p, curve, size, _packed(p, _unit(p), *numbers))


def _unit(p: int) -> int:
    """An element whose order is the largest power of two that divides p - 1."""
    odd, twos = odd_part(p - 1)
    if twos == 1:
        return p - 1
    units = (pow(z, odd, p) for z in range(2, p))
    return next(unit for unit in units if pow(unit, 1 << twos - 1, p) != 1)


def _packed(*numbers: int) -> bytes:
    given = b"".join(number.to_bytes(_NUMBER_BYTES, "little") for number in numbers)
    return given.ljust(_NUMBERS * _NUMBER_BYTES, b"\0")
