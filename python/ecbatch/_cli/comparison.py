"""The test of `ecbatch info`: a device beside the reference, on fresh keys."""

from typing import Any

import numpy as np

from .._curves.named import CURVES, EDWARDS_CURVES, MAIN_CURVES, MONTGOMERY_CURVES, sm9
from .._engine.hash import hash
from .._ops.options import HASHES
from .checking import expect

_MESSAGES = [b"", b"ecbatch" * 20]


def compare_with_reference(device: str) -> None:
    """Every hash and curve. Raises WrongResult."""
    for name in HASHES:
        found = hash(name, _MESSAGES, device=device)
        expect(name, found, hash(name, _MESSAGES, device="reference"))
    for curve in CURVES:
        # The reference would take seconds for the others. The first use of their code has held it
        # to known answers, so they are compared with the CPU.
        known = "reference" if curve in MAIN_CURVES else "cpu"
        keys, points = _key_pairs(curve, device, known)
        _compare_signing(curve, device, known, keys, points, deterministic=True)
        _compare_ecdh(curve, device, known, keys, points)
    for montgomery in MONTGOMERY_CURVES:
        _compare_ecdh(montgomery, device, "reference", *_key_pairs(montgomery, device, "reference"))
    for edwards in EDWARDS_CURVES:
        _compare_signing(edwards, device, "reference", *_key_pairs(edwards, device, "reference"))
    _compare_sm9(device)


def _key_pairs(curve: Any, device: str, known: str) -> tuple[Any, Any]:
    keys = curve.generate_keys(2, device=device)
    points = curve.public_keys(keys, device=known)
    expect(f"{curve.name}.public_keys", curve.public_keys(keys, device=device), points)
    return keys, points


def _compare_signing(
    curve: Any, device: str, known: str, keys: Any, points: Any, **options: bool
) -> None:
    signatures = curve.sign(keys, _MESSAGES, device=known, **options)
    expect(f"{curve.name}.sign", curve.sign(keys, _MESSAGES, device=device, **options), signatures)
    verdicts = curve.verify(points, _MESSAGES[0], signatures, device=device)
    expect(f"{curve.name}.verify", verdicts, np.array([True, False]))


def _compare_ecdh(curve: Any, device: str, known: str, keys: Any, points: Any) -> None:
    shared = curve.ecdh(keys, points[::-1], device=device)
    expect(f"{curve.name}.ecdh", shared[:1], curve.ecdh(keys[1], points[0], device=known))


def _compare_sm9(device: str) -> None:
    """With the CPU, as for the curves on which the reference is slow."""
    master, nonce = sm9.generate_keys(2, device=device)
    identity, message = _MESSAGES[::-1]
    public = sm9.sign_master_public(master, device="cpu")
    key = sm9.sign_keys(master, identity, device="cpu")
    expect("sm9.sign_keys", sm9.sign_keys(master, identity, device=device), key)
    signature, found = (
        sm9.sign(public, key, message, unsafe_nonces=nonce, device=name) for name in ("cpu", device)
    )
    expect("sm9.sign", found, signature)
    verdicts = sm9.verify(public, identity, _MESSAGES, signature, device=device)
    expect("sm9.verify", verdicts, np.array([True, False]))
    public = sm9.encrypt_master_public(master, device="cpu")
    secret, ciphertext = sm9.encapsulate(public, identity, device=device)
    key = sm9.encrypt_keys(master, identity, device=device)
    for name in ("cpu", device):
        expect("sm9.decapsulate", sm9.decapsulate(key, identity, ciphertext, device=name), secret)
