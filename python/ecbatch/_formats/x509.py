"""The signatures of certificates, CRLs and certification requests."""

from __future__ import annotations

from dataclasses import replace
from functools import cache, partial
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from .. import _native
from .._base.arguments import Errors, Mask, Raise
from .._base.domain import HASHING
from .._base.status import Cause, Fault, fault_of
from .._curves.custom import Curve
from .._curves.named import CURVES, EDWARDS_CURVES, sm2
from .._data.columns import Column, Kind
from .._data.kinds import DEFAULT_USER_ID, KEY_INFO, MESSAGE
from .._data.types import B, In, Run, Verdicts
from .._engine.execution import Execution
from .._keys.batch import encoded_oid, identifiers_of
from .._ops import signatures
from .._ops.calls import performs
from .._ops.operation import Operand, Sharing
from .parts import column_of
from .verdicts import Check, Plan, verdicts, warn_if_none_is_read

if TYPE_CHECKING:
    from typing_extensions import Unpack

_OBJECT = Kind("object", _native.Reading.TEXT)
# It only declares the operands: each curve's own operation is what runs.
_VERIFY = replace(
    signatures.VERIFY,
    operands=(
        Operand("objects", _OBJECT),
        Operand(
            "issuers", replace(KEY_INFO, name="issuer"), is_optional=True, sharing=Sharing.LITTLE
        ),
        Operand("user_id", signatures.USER_ID, sharing=Sharing.LITTLE),
    ),
)

# RFC 5758 for ECDSA, GM/T 0006 for SM2, and RFC 8410 for EdDSA.
_ECDSA = {
    f"1.2.840.10045.4.3.{arc}": f"sha{bits}" for arc, bits in enumerate((224, 256, 384, 512), 1)
}
_MAY_HAVE_NULL = _ECDSA | {"1.2.156.10197.1.501": "sm2"}  # as parameters, which some writers add
_ALGORITHMS = {
    **{
        encoded_oid(oid) + null: name
        for oid, name in _MAY_HAVE_NULL.items()
        for null in (b"", b"\5\0")
    },
    encoded_oid("1.3.101.112"): "ed25519",
    encoded_oid("1.3.101.113"): "ed448",
}
_SCHEMES = list(_ALGORITHMS.values())
# The codes of native code, after the places in these lists.
_OTHER_ALGORITHM, _MALFORMED, _SEVERAL = range(len(_SCHEMES), len(_SCHEMES) + 3)
_CURVES: tuple[Any, ...] = (*CURVES, *EDWARDS_CURVES)
_KEY_CODES = len(_CURVES) + 5
_OTHER_CURVE, _OTHER_KEY, _UNREADABLE, _SEVERAL_KEYS, _NULL = range(len(_CURVES), _KEY_CODES)

_UNSUPPORTED = fault_of(Cause.UNSUPPORTED, "objects", "object's signature")
_WITHOUT_KEY = Fault("objects", "no_key", "a CRL has no key of its own, so it needs an issuer")
_BUNDLE = "the {} is a bundle of several PEM blocks: give each a row of its own"
_NOT_AN_ISSUER = fault_of(
    Cause.ENCODING,
    "issuers",
    "issuer",
    ": it must be a certificate or a SubjectPublicKeyInfo, as dump_public_key makes of a bare key",
)


@overload
def verify_signatures(
    objects: In[Any, B],
    issuers: In[Any, B] = ...,
    *,
    user_id: In[Any, B] = ...,
    errors: Raise = ...,
    **more: Unpack[Run],
) -> B: ...
@overload
def verify_signatures(
    objects: In[Any, B],
    issuers: In[Any, B] = ...,
    *,
    user_id: In[Any, B] = ...,
    errors: Mask,
    **more: Unpack[Run],
) -> tuple[B, B]: ...
@performs(_VERIFY)
def verify_signatures(
    objects: object,
    issuers: object = None,
    *,
    user_id: object = DEFAULT_USER_ID,
    errors: Errors = "raise",
    device: str | None = None,
    threads: int | None = None,
    progress: bool = False,
) -> Verdicts | tuple[Verdicts, Verdicts]:
    """Whether the issuer's key signed each certificate, CRL or certification request.

    An object is DER or PEM. An issuer is a certificate or a SubjectPublicKeyInfo, and None stands
    for each object's own key. No chain, name or date is checked. A damaged object is False. One
    that cannot be checked, as under RSA, is a bad row.
    """
    execution = Execution(device, threads, progress, errors)
    with execution.job(_VERIFY, HASHING, objects=objects, issuers=issuers, user_id=user_id) as job:
        given, *named, ids = (each.on_host().as_bytes() for each in job.columns)
    messages, signed, own_keys, algorithms = _native.split_signed_objects(
        given.storage, list(_ALGORITHMS), not named, execution.threads
    )
    keys = named[0] if named else Column(KEY_INFO, *own_keys)
    identifiers = [identifiers_of(each._domain) for each in _CURVES]
    points, curves = _native.identify_keys(keys.storage, identifiers, execution.threads)
    if given.causes is not None:
        algorithms[given.causes != 0] = _MALFORMED
    if not named:
        algorithms[(curves == _UNREADABLE) & (keys.lengths() != 0)] = _MALFORMED
    elif keys.causes is not None:
        curves[keys.causes != 0] = _UNREADABLE
        curves[keys.causes == Cause.NULL] = _NULL
    warn_if_none_is_read(algorithms != _MALFORMED, "one certificate, CRL or request, in DER or PEM")

    columns = {
        "public_keys": column_of(KEY_INFO, points),
        "messages": column_of(MESSAGE, messages),
        "signatures": column_of(_OBJECT, signed),
    }
    run = {"device": device, "threads": threads, "progress": progress}
    kinds = np.broadcast_to(algorithms.astype(np.uint16) * _KEY_CODES + curves, job.rows)
    return verdicts(execution, kinds, partial(_plan, columns, ids, not named, run), job.gpu)


def _plan(
    columns: dict[str, Column], ids: Column, is_own_key: bool, run: dict[str, Any], kind: int
) -> Plan:
    algorithm, key = divmod(kind, _KEY_CODES)
    if algorithm == _SEVERAL:
        return Fault("objects", "ambiguous", _BUNDLE.format("object"))
    if algorithm >= _OTHER_ALGORITHM:
        return _UNSUPPORTED if algorithm == _OTHER_ALGORITHM else None
    scheme = _SCHEMES[algorithm]
    if key == _NULL:
        return fault_of(Cause.NULL, "issuers", "issuer")
    if key == _SEVERAL_KEYS:
        return Fault("issuers", "ambiguous", _BUNDLE.format("issuer"))
    if key == _UNREADABLE:
        return _WITHOUT_KEY if is_own_key else _NOT_AN_ISSUER
    if key == _OTHER_CURVE and scheme in _MAY_HAVE_NULL.values():
        return fault_of(Cause.UNSUPPORTED, "objects" if is_own_key else "issuers", "signer's curve")
    if key >= _OTHER_CURVE:
        return None
    curve = _CURVES[key]
    if scheme in _ECDSA.values() and curve in CURVES:
        verify = _ecdsa_on_sm2().verify if curve is sm2 else curve.verify
        return Check(partial(verify, hash=scheme, encoding="der", **run), columns)
    if scheme != curve.name:
        return None
    if curve is sm2:
        return Check(partial(sm2.verify, encoding="der", **run), {**columns, "user_id": ids})
    return Check(partial(curve.verify, **run), columns)


@cache
def _ecdsa_on_sm2() -> Any:
    """As OpenSSL 1.1 signs with a key on that curve, unless it is told otherwise."""
    return Curve(sm2.p, sm2.a, sm2.b, sm2.gx, sm2.gy, sm2.n)
