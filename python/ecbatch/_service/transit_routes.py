"""The routes under /v1/transit: the part of Vault's Transit engine that signs and verifies."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timezone
from functools import lru_cache
from typing import Any

import msgspec
from cryptography.hazmat.primitives.asymmetric.utils import decode_dss_signature

from .._base import names
from .._batcher.answers import listed
from . import limits
from .calls import Call
from .connection import LIST
from .keys import HeldKey
from .replies import Refusal, Reply
from .request import Request
from .transit_format import BadItem, Scheme, read_body, scheme_of
from .work import Slice, Work

_BYTES_AN_ITEM = 1024  # of the Python objects for its operands and its result
_NIST_NAMES = {f"p{bits}": f"P-{bits}" for bits in (192, 224, 256, 384, 521)}


class _Envelope(msgspec.Struct, gc=False):
    request_id: str
    data: object
    lease_id: str = ""
    renewable: bool = False
    lease_duration: int = 0
    wrap_info: None = None
    warnings: None = None
    auth: None = None
    mount_type: str = "transit"


class _Signed(msgspec.Struct, omit_defaults=True, gc=False):
    key_version: int
    reference: str
    signature: str = ""
    error: str = ""


class _Verified(msgspec.Struct, omit_defaults=True, gc=False):
    valid: bool
    reference: str
    error: str = ""


@dataclass(slots=True)
class _Group:
    """The items of a batch that can be the rows of one call."""

    places: list[int] = field(default_factory=list)
    operands: list[bytes] = field(default_factory=list)
    signatures: list[bytes] = field(default_factory=list)
    slices: list[Slice] = field(default_factory=list)


async def answer(request: Request, work: Work, path: Sequence[str]) -> Reply:
    match path:
        case ["sign" | "verify" as action, name, *algorithm] if len(algorithm) <= 1:
            key = request.visible_key(name)
            request.granted(key, action)
            request.require_method("POST", "PUT")
            return await _signatures(request, work, key, action, *algorithm)
        case ["keys"] | ["keys", ""]:
            return _listing(request)
        case ["keys", name]:
            request.action = "read"
            key = request.visible_key(name)
            request.require_method("GET")
            return _reply(request, _description(key))
    raise Refusal(404, "unsupported path")


def _reply(request: Request, data: object) -> Reply:
    return Reply(msgspec.json.encode(_Envelope(request.identifier, data)))


def _listing(request: Request) -> Reply:
    request.action = "list"
    if (request.method, request.query.lower()) != ("GET", b"list=true"):
        request.require_method(LIST)
    if not request.caller.allow:
        return Reply(b'{"errors":[]}', status=404)
    return _reply(request, {"keys": sorted(request.caller.allow)})


@lru_cache(maxsize=1024)
def _public_key(curve_name: str, key: bytes) -> str:
    if curve_name in ("ed25519", "ed448", "x25519", "x448", "sm9"):
        return base64.b64encode(key).decode()
    curve: Any = names.curve(curve_name)
    return str(curve.dump_public_key(key).decode())


def _description(key: HeldKey) -> dict[str, Any]:
    is_ecdsa = key.curve != "sm2" and "verify_digest" in key.calls
    created = datetime.fromtimestamp(key.modified, timezone.utc)
    version = {
        "certificate_chain": "",
        "creation_time": created,
        "hybrid_public_key": "",
        "name": _NIST_NAMES.get(key.curve, key.curve),
        "public_key": _public_key(key.curve, key.public),
    }
    return {
        "allow_plaintext_backup": False,
        "auto_rotate_period": 0,
        "deletion_allowed": False,
        "derived": False,
        "exportable": False,
        "imported_key": False,
        "keys": {"1": version},
        "latest_version": 1,
        "min_available_version": 0,
        "min_decryption_version": 1,
        "min_encryption_version": 0,
        "name": key.name,
        "supports_decryption": False,
        "supports_derivation": False,
        "supports_encryption": False,
        "supports_signing": key.curve != "sm9" and "sign" in key.calls,
        "type": "ecdsa-" * is_ecdsa + key.curve,
    }


async def _signatures(
    request: Request, work: Work, key: HeldKey, action: str, algorithm: str | None = None
) -> Reply:
    if key.curve == "sm9":
        raise Refusal(400, "an SM9 key is served under /v1/ecbatch")
    text = await request.body(limits.JSON_BYTES)
    body = await work.step(request, read_body, action, text)
    if body.name not in (None, key.name):
        raise Refusal(400, "the body names another key than the path")
    scheme = scheme_of(key.curve, body, algorithm)
    call = key.calls[action if scheme.hashes is None else f"{action}_digest"]
    if body.batch_input is not None:
        request.rows = len(body.batch_input)
        request.weigh(len(text) + request.rows * _BYTES_AN_ITEM)
        return await _batch(request, work, key, call, scheme, body.batch_input)
    request.rows = 1
    try:
        operands = [await work.step(request, scheme.operand, body.input or "")]
        if action == "verify":
            operands.append(scheme.read_signature(body.signature))
        held, options = (
            key.private if action == "sign" else key.public,
            scheme.options_for(operands[0]),
        )
        result = await work.one_row(request, call, held, *operands, **options)
        if action == "sign":
            return _reply(request, {"key_version": 1, "signature": scheme.written(result)})
        if not result:
            _require_readable(scheme, operands[1])
    except BadItem as error:
        raise Refusal(400, str(error)) from None
    return _reply(request, {"valid": result})


async def _batch(
    request: Request, work: Work, key: HeldKey, call: Call, scheme: Scheme, items: list[Any]
) -> Reply:
    verifies = call.known.gives_verdicts
    groups, errors = await work.step(request, _grouped, scheme, items, verifies)
    for group in groups:
        columns = dict(
            zip(call.operands, (group.operands, group.signatures)[: 1 + verifies], strict=False)
        )
        singles = key.operands(call) | scheme.options_for(group.operands[0])
        group.slices = await work.columns(request, call, singles, columns, len(group.places))
    return await work.step(request, _batch_reply, request, scheme, items, groups, errors, verifies)


def _grouped(
    scheme: Scheme, items: list[Any], verifies: bool
) -> tuple[list[_Group], dict[int, str]]:
    """Digests of each length are a group. The errors are those of the items that are in none."""
    groups: dict[int, _Group] = {}
    errors = {}
    for place, item in enumerate(items):
        try:
            if item.context:
                raise BadItem("context is not supported")
            if item.input is None and not verifies:
                raise BadItem("missing input")
            operand = scheme.operand(item.input or "")
            signature = scheme.read_signature(item.signature) if verifies else b""
        except BadItem as error:
            errors[place] = str(error)
            continue
        length = 0 if scheme.hashes is None else len(operand)
        group = groups.get(length) or groups.setdefault(length, _Group())
        group.places.append(place)
        group.operands.append(operand)
        group.signatures.append(signature)
    return list(groups.values()), errors


def _batch_reply(
    request: Request,
    scheme: Scheme,
    items: list[Any],
    groups: list[_Group],
    errors: dict[int, str],
    verifies: bool,
) -> Reply:
    results: list[Any] = [None] * len(items)
    for group in groups:
        # No row can be bad: the key was checked when it was loaded, and so was each length.
        assert all(each.ok is None or each.ok.all() for each in group.slices)
        found = (row for each in group.slices for row in listed(each.result))
        for place, signature, row in zip(group.places, group.signatures, found, strict=True):
            reference = items[place].reference or ""
            if not verifies:
                results[place] = _Signed(1, reference, scheme.written(row))
                continue
            results[place] = _Verified(row, reference)
            if not row:
                try:
                    _require_readable(scheme, signature)
                except BadItem as error:
                    errors[place] = str(error)
    for place, text in errors.items():
        reference = items[place].reference or ""
        results[place] = (
            _Verified(False, reference, text) if verifies else _Signed(0, reference, error=text)
        )
    return _reply(request, {"batch_results": results})


def _require_readable(scheme: Scheme, signature: bytes) -> None:
    """To Vault, a signature that is not DER is an error, and not just invalid."""
    if scheme.options.get("encoding") == "der":
        try:
            decode_dss_signature(signature)
        except ValueError:
            raise BadItem("supplied signature is invalid") from None
