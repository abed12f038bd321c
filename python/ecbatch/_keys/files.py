"""One key from or to a file's contents, checked on its curve."""

from typing import TypeGuard

from .. import reference
from .._base import names
from .._base.parameters import CUSTOM
from . import armour, cfrg, formats, oids
from .curve import KeyCurve, WeierstrassKeyCurve
from .single import single
from .stored_key import Parameters, StoredKey, UnknownCurve


def identify(data: object, password: object = None) -> tuple[str, str]:
    """The name of a key file's curve, and the key's kind: "private", "public", or one of SM9's.

    The key is not checked.
    """
    stored = formats.read(data, password, private=None)
    found = stored.curve
    if isinstance(found, Parameters):
        found = _name_of(found) or "a curve with other parameters"
    elif isinstance(found, UnknownCurve):
        found = f"the curve {found.oid}"
    if found is None:
        raise ValueError("the key does not say which curve it is on")
    if found not in (*oids.CURVES, *oids.ALGORITHMS, "sm9"):
        raise ValueError(f"the key is for {found}, which is none of the named curves")
    return names.curve(found).name, stored.kind or ("private" if stored.is_private else "public")


def load_private(curve: KeyCurve, data: object, password: object) -> bytes:
    stored = formats.read(data, password, private=True)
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
    stored = formats.read(data, None, private=False)
    if stored.is_private or stored.public is None:
        if stored.curve is not None:
            _check_curve(curve, stored)
        raise ValueError("this is a private key, not a public one: load_private_key reads it")
    _check_curve(curve, stored)
    if not _is_weierstrass(curve):
        return cfrg.public_key(curve, stored.public)
    return _stored_point(curve, stored.public)[1:]


def bare_private(curve: KeyCurve, digits: str) -> bytes:
    """From the hex of all its bytes. With fewer, any number would pass for a key."""
    (width,) = curve._kinds.key.widths
    if len(digits) != 2 * width:
        if not _is_weierstrass(curve):
            advice = curve._kinds.key.mistake(len(digits) // 2)
        elif len(digits) < 2 * width:
            advice = ": if it has lost its leading zeros, put them back"
        else:
            advice = ": if it starts with the 00 of Java's BigInteger, cut that"
        raise ValueError(f"the private key has {len(digits)} hex digits, not {2 * width}{advice}")
    key = bytes.fromhex(digits)
    if _is_weierstrass(curve):
        _public_point(curve, key)
        return key
    return cfrg.private_key(curve, StoredKey(None, True, key))


def bare_public(curve: KeyCurve, digits: str) -> bytes:
    """From the hex of any form of it."""
    key = single(digits, curve._kinds.public_key)
    return _checked_point(curve, key)[1:] if _is_weierstrass(curve) else cfrg.public_key(curve, key)


def dump_private(curve: KeyCurve, key: object, password: object) -> bytes:
    formats.require_libraries()
    from . import encryption, pkix

    secret, encoded_password = single(key, curve._kinds.key), formats.new_password(password)
    if _is_weierstrass(curve):
        point = _public_point(curve, secret)
    else:
        cfrg.public_key_of(curve, secret)  # which checks it
        point = b""
    der = pkix.to_pkcs8(_as_stored(curve), secret, point)
    if encoded_password is None:
        return armour.pem(der, "PRIVATE KEY")
    return armour.pem(encryption.sealed_with_aes(der, encoded_password), "ENCRYPTED PRIVATE KEY")


def dump_public(curve: KeyCurve, key: object) -> bytes:
    formats.require_libraries()
    from . import pkix

    given = single(key, curve._kinds.public_key)
    point = (
        _checked_point(curve, given) if _is_weierstrass(curve) else cfrg.public_key(curve, given)
    )
    return armour.pem(pkix.to_public_key_info(_as_stored(curve), point), "PUBLIC KEY")


def _is_weierstrass(curve: KeyCurve) -> TypeGuard[WeierstrassKeyCurve]:
    return curve._domain.curve is not None


def _parameters_of(curve: WeierstrassKeyCurve) -> reference.Curve:
    assert curve._domain.curve is not None
    return curve._domain.curve


def _as_stored(curve: KeyCurve) -> str | Parameters:
    """By name if it has one, since many readers refuse anything else."""
    if not _is_weierstrass(curve):
        return cfrg.as_stored(curve)
    ours = _parameters_of(curve)
    given = Parameters(ours.p, ours.a, ours.b, ours.encode_point(ours.generator), ours.n)
    return _name_of(given) or given


def _name_of(given: Parameters) -> str | None:
    return next(
        (known.name for known in names.weierstrass_curves() if _has_parameters(known, given)), None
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
