"""One key from or to a file's contents: telling the format, and checking the key on its curve."""

import codecs
import importlib.util
from collections.abc import Mapping
from contextlib import suppress
from typing import TypeGuard

from .. import _native, reference
from .._base.names import weierstrass_curves
from .._base.parameters import CUSTOM
from .._base.status import Cause, describe
from .._data.columns import Kind
from .._data.operands import read
from . import cfrg, jwk, openssh
from .curve import KeyCurve, WeierstrassKeyCurve
from .stored_key import Parameters, StoredKey, UnknownCurve

_LIBRARIES = ("Cryptodome", "pyasn1", "pyasn1_modules")


def load_private(curve: KeyCurve, data: object, password: object) -> bytes:
    stored = _read(data, _password(password), private=True)
    if not stored.is_private:
        raise ValueError("this is a public key, not a private one: load_public_key reads it")
    if not _is_weierstrass(curve):
        _check_curve(curve, stored)
        return cfrg.private_key(curve, stored)
    # BouncyCastle and others can leave the curve out. A public key that matches then proves it.
    if stored.curve is not None or stored.public is None:
        _check_curve(curve, stored)
    # Writers that go through an integer drop leading zeros, or add one for the sign.
    key = stored.private.lstrip(b"\0").rjust(curve._kinds.n_width, b"\0")
    point = _public_point(curve, key)
    if stored.public is not None and _stored_point(curve, stored.public) != point:
        raise ValueError("the public key in the file is not that of its private key")
    return key


def load_public(curve: KeyCurve, data: object) -> bytes:
    stored = _read(data, None, private=False)
    if stored.is_private or stored.public is None:
        if stored.curve is not None:
            _check_curve(curve, stored)
        raise ValueError("this is a private key, not a public one: load_private_key reads it")
    _check_curve(curve, stored)
    if not _is_weierstrass(curve):
        return cfrg.public_key(curve, stored.public)
    return _stored_point(curve, stored.public)[1:]


def dump_private(curve: KeyCurve, key: object, password: object) -> bytes:
    _require_libraries()
    from . import pkix

    secret, encoded_password = _single(key, curve._kinds.key), _password(password)
    if encoded_password == b"":
        raise ValueError("the password is empty: pass None for a key that is not encrypted")
    if _is_weierstrass(curve):
        point = _public_point(curve, secret)
    else:
        cfrg.public_key_of(curve, secret)  # which checks it
        point = b""
    return pkix.write_private(_as_stored(curve), secret, point, encoded_password)


def dump_public(curve: KeyCurve, key: object) -> bytes:
    _require_libraries()
    from . import pkix

    given = _single(key, curve._kinds.public_key)
    if not _is_weierstrass(curve):
        return pkix.write_public(_as_stored(curve), cfrg.public_key(curve, given))
    return pkix.write_public(_as_stored(curve), _checked_point(curve, given))


def _is_weierstrass(curve: KeyCurve) -> TypeGuard[WeierstrassKeyCurve]:
    return curve._domain.curve is not None


def _parameters_of(curve: WeierstrassKeyCurve) -> reference.Curve:
    assert curve._domain.curve is not None
    return curve._domain.curve


def _require_libraries() -> None:
    if not all(map(importlib.util.find_spec, _LIBRARIES)):
        raise ImportError('keys in PEM or DER need an extra: pip install "ecbatch[keys]"')


def _read(data: object, password: bytes | None, *, private: bool) -> StoredKey:
    if isinstance(data, Mapping):
        return jwk.read(data)
    if isinstance(data, str):
        data = data.encode(errors="replace")
    if not isinstance(data, bytes | bytearray | memoryview):
        raise TypeError(
            f"expected the contents of a key file as bytes or str, or a JWK as a dict, not"
            f" {type(data).__name__}"
        )
    contents = bytes(data)
    # PowerShell's > writes UTF-16, and Notepad may add a BOM.
    is_wide = contents.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = contents.decode("utf-16" if is_wide else "utf-8-sig", "replace")
    if text.lstrip().startswith("{"):
        return jwk.read(jwk.parse(text))
    if "-----BEGIN " not in text and openssh.has_public_line(text):
        return openssh.read_public(text)

    _require_libraries()
    from . import pkix

    if "-----BEGIN " in text:
        return pkix.read_pem(text, password, private=private)
    return pkix.read_der(contents, password, private=private)


def _password(password: object) -> bytes | None:
    if password is None:
        return None
    if isinstance(password, bytes | bytearray):
        return bytes(password)
    if not isinstance(password, str):
        raise TypeError(f"password must be bytes or str, not {type(password).__name__}")
    # The codec's exception holds the password, so it must not become our context.
    with suppress(UnicodeError):
        return password.encode()
    raise ValueError(describe(Cause.NOT_UNICODE, "password"))


def _as_stored(curve: KeyCurve) -> str | Parameters:
    """By name if it has one, since many readers refuse anything else."""
    if not _is_weierstrass(curve):
        return cfrg.as_stored(curve)
    ours = _parameters_of(curve)
    given = Parameters(ours.p, ours.a, ours.b, ours.encode_point(ours.generator), ours.n)
    return _name_of(given) or given


def _name_of(given: Parameters) -> str | None:
    return next(
        (known.name for known in weierstrass_curves() if _has_parameters(known, given)), None
    )


def _check_curve(curve: KeyCurve, key: StoredKey) -> None:
    stored = key.curve
    if stored is None:
        raise ValueError("the key does not say which curve it is on")
    if isinstance(stored, Parameters):
        if _is_weierstrass(curve) and _has_parameters(curve, stored):
            return
        stored = _name_of(stored) or "a curve with other parameters"
    elif isinstance(stored, UnknownCurve):
        stored = f"the curve {stored.oid}"
        if _is_weierstrass(curve) and curve.name == CUSTOM:
            if _shows_its_curve(curve, key):
                return
            command = f"openssl ec {'' if key.is_private else '-pubin '}-param_enc explicit"
            raise ValueError(
                f"the key is for {stored}, which is unknown here, and nothing in it shows that to"
                f" be this Curve: `{command}` writes out the parameters"
            )
    if stored != _as_stored(curve):
        wanted = "this Curve" if curve.name == CUSTOM else curve.name
        raise ValueError(f"the key is for {stored}, not {wanted}")


def _shows_its_curve(curve: WeierstrassKeyCurve, key: StoredKey) -> bool:
    """Half of all x fit any curve. It takes y too, or a private key, which is checked later."""
    if key.public is None or not (key.is_private or len(key.public) > 2 * curve._kinds.p_width):
        return False
    return bool(curve.encode_points([key.public], errors="mask", device="cpu")[1][0])


def _has_parameters(curve: WeierstrassKeyCurve, given: Parameters) -> bool:
    # The generator counts: whoever may choose it can pass off any public key as their own.
    ours = _parameters_of(curve)
    generators = (ours.encode_point(ours.generator, compressed) for compressed in (False, True))
    return any(given == (ours.p, ours.a, ours.b, generator, ours.n) for generator in generators)


def _single(key: object, kind: Kind) -> bytes:
    column = read(key, kind).on_host().as_bytes()
    if len(column) != 1:
        raise ValueError(f"a file holds one {kind.name}, not {len(column)}")
    if column.causes is not None and column.causes[0]:
        raise ValueError(describe(int(column.causes[0]), kind.name))
    (value,) = _native.to_bytes(column.storage)
    if len(value) not in kind.widths:
        raise ValueError(f"the {kind.name} has {len(value)} bytes, not {kind.lengths}")
    return value


def _public_point(curve: WeierstrassKeyCurve, key: bytes) -> bytes:
    """04||x||y of a private key, which must be in range."""
    points, ok = curve.public_keys([key], errors="mask", device="cpu")
    if not ok[0]:
        raise ValueError(f"the private key is out of range for {curve.name}")
    return b"\x04" + bytes(points[0])


def _stored_point(curve: WeierstrassKeyCurve, point: bytes) -> bytes:
    # As an operand, two bytes would be read as x||y.
    if curve._kinds.p_width == 1 and len(point) == 2:
        raise ValueError("a compressed point cannot be read on a curve whose p has one byte")
    return _checked_point(curve, point)


def _checked_point(curve: WeierstrassKeyCurve, point: bytes) -> bytes:
    """04||x||y of a public key in any form, which must be on the curve."""
    points, ok = curve.encode_points([point], errors="mask", device="cpu")
    if not ok[0]:
        raise ValueError(f"the public key is not a validly encoded point of {curve.name}")
    return bytes(points[0])
