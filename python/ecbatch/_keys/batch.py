"""A column of SubjectPublicKeyInfos or certificates, taken apart by native code on the host."""

from dataclasses import replace
from functools import lru_cache

from .. import _native, reference
from .._base import names
from .._base.domain import Domain
from .._base.status import Cause
from .._data.columns import Column
from .._data.kinds import CfrgKinds, Kinds
from ..reference.der import _element
from . import oids

_OID, _NULL = 0x06, b"\x05\x00"


def keys_of(domain: Domain, rows: Column, threads: int) -> Column:
    """As the rows have them, not validated."""
    if domain.curve is None:
        kind = CfrgKinds(domain.cfrg_width).public_key
    else:
        kind = Kinds(domain.p, domain.curve.n).public_key
    widest = max(kind.widths)
    (data, offsets), causes = _native.extract_keys(
        rows.as_bytes().storage, identifiers_of(domain), widest, threads
    )
    causes = rows.first_causes(causes)
    keys = Column(kind, data, offsets, None, rows.gpu)
    if domain.curve is not None and widest == 3:
        # As an operand, a compressed point of two bytes would be read as x||y.
        causes[(causes == 0) & (keys.lengths() == 2)] = Cause.LENGTH
    return replace(keys, causes=causes) if causes.any() else keys


@lru_cache(maxsize=256)
def identifiers_of(domain: Domain) -> tuple[list[bytes], list[bytes], list[bytes]]:
    """The names, the numbers and the generators by which native code knows a curve."""
    if (curve := domain.curve) is None:
        algorithm = encoded_oid(oids.ALGORITHMS[domain.suite.capitalize()])
        return [algorithm, algorithm + _NULL], [], []
    found = []
    for known in names.weierstrass_curves():
        if _numbers(known._domain.curve) == _numbers(curve):
            oid = encoded_oid(oids.CURVES[known.name])
            found += [encoded_oid(oids.EC_PUBLIC_KEY) + oid, *[oid + oid] * (known.name == "sm2")]
    numbers = [n.to_bytes((n.bit_length() + 7) // 8, "big") for n in _numbers(curve)[:4]]
    return found, numbers, [curve.encode_point(curve.generator, form) for form in (False, True)]


def _numbers(curve: reference.Curve) -> tuple[int, ...]:
    return curve.p, curve.a, curve.b, curve.n, curve.gx, curve.gy


def encoded_oid(oid: str) -> bytes:
    """X.690, 8.19. It is here so that the call needs no extra."""
    first, second, *rest = map(int, oid.split("."))
    digits = (
        arc >> shift & 0x7F | 0x80 * (shift > 0)
        for arc in (40 * first + second, *rest)
        for shift in reversed(range(0, arc.bit_length() or 1, 7))
    )
    return _element(_OID, bytes(digits))
