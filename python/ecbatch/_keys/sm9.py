"""One key of SM9 from or to a file's contents, checked to be of its kind."""

from typing import Any

from .._base.errors import shown
from .._data import sm9_kinds
from . import armour, formats
from .single import single
from .stored_key import Parameters, StoredKey, UnknownCurve

_OPERANDS = {
    "sign_master": sm9_kinds.MASTER_SECRET,
    "encrypt_master": sm9_kinds.MASTER_SECRET,
    "sign_master_public": sm9_kinds.SIGN_MASTER_PUBLIC,
    "encrypt_master_public": sm9_kinds.ENCRYPT_MASTER_PUBLIC,
    "sign": sm9_kinds.SIGN_KEY,
    "encrypt": sm9_kinds.ENCRYPT_KEY,
}


def load(sm9: Any, data: object, kind: str, password: object) -> bytes:
    _check_kind(kind)
    stored = _read(sm9, data, password)
    if stored.kind != kind:
        raise ValueError(f"the key is of the kind '{stored.kind}', not '{kind}'")
    return stored.private or stored.public or b""


def load_master_public(sm9: Any, data: object, password: object) -> bytes:
    return _read(sm9, data, password).public or b""


def dump(sm9: Any, key: object, kind: str, password: object, master_public: object) -> bytes:
    _check_kind(kind)
    formats.require_libraries()
    from . import encryption, gmssl, pkix

    scheme, secret = kind.partition("_")[0], formats.new_password(password)
    if (kind == scheme) != (master_public is not None):
        raise TypeError("master_public= goes with the kinds 'sign' and 'encrypt', which need it")
    if kind.endswith("_public"):
        if secret is not None:
            raise TypeError("a master public key takes no password")
        return armour.pem(gmssl.write_public(_point(sm9, key, kind)), gmssl.PUBLIC_LABELS[scheme])
    if kind == scheme:
        private = _point(sm9, key, kind)
        public = _point(sm9, master_public, f"{scheme}_master_public")
    else:
        private = single(key, _OPERANDS[kind])
        public = _master_public(sm9, scheme, private)
    der = pkix.wrapped(*gmssl.write_private(scheme, private, public))
    if secret is None:
        return armour.pem(der, "PRIVATE KEY")
    return armour.pem(encryption.sealed_with_sm4(der, secret), "ENCRYPTED PRIVATE KEY")


def _check_kind(kind: object) -> None:
    if not isinstance(kind, str) or kind not in _OPERANDS:
        raise ValueError(
            f"kind must be one of {', '.join(map(repr, _OPERANDS))}, not {shown(kind)}"
        )


def _read(sm9: Any, data: object, password: object) -> StoredKey:
    stored = formats.read(data, password, private=None)
    if stored.kind is None:
        unnamed = stored.curve is None or isinstance(stored.curve, Parameters | UnknownCurve)
        raise ValueError(f"the key is for {'another curve' if unnamed else stored.curve}, not sm9")
    scheme = stored.kind.partition("_")[0]
    public = _point(sm9, stored.public, f"{scheme}_master_public")
    if stored.kind == scheme:
        _point(sm9, stored.private, scheme)
    elif stored.is_private and _master_public(sm9, scheme, stored.private) != public:
        raise ValueError("the master public key in the file is not that of its master secret")
    return stored


def _point(sm9: Any, key: object, kind: str) -> bytes:
    """Without the 04. It must be in its group, and not infinity."""
    operand = _OPERANDS[kind]
    given, width = single(key, operand), operand.widths[0]
    group = sm9.g1 if width == sm9_kinds.G1_WIDTH else sm9.g2
    if not any(given[-width:]) or not group.is_valid_point([given], device="cpu")[0]:
        raise ValueError(f"the {operand.name} is not a valid point of {group}")
    return given[-width:]


def _master_public(sm9: Any, scheme: str, secret: bytes) -> bytes:
    if not 0 < int.from_bytes(secret, "big") < sm9.n:
        raise ValueError("the master secret is out of range for sm9")
    return bytes(getattr(sm9, f"{scheme}_master_public")(secret, device="cpu")[0])
