"""What x25519, x448, ed25519 and ed448 have in common as objects, and what they refuse."""

import pickle

import numpy as np
import pytest

import ecbatch
from ecbatch import InvalidRowError
from support.cfrg import WIDTHS, each_cfrg, each_edwards
from support.rows import rows

COMMON = {"name", "generate_keys", "public_keys", "load_public_keys"}
COMMON |= {f"{verb}_{kind}_key" for verb in ("load", "dump") for kind in ("private", "public")}


@each_cfrg
def test_names(curve):
    is_edwards = curve.name.startswith("ed")
    own = {"sign", "verify", "explain", "scheme", "fpmul", "upmul"} if is_edwards else {"ecdh"}
    assert {name for name in dir(curve) if name[0] != "_"} == COMMON | own
    alias = curve.name.replace("ed", "edwards") if is_edwards else curve.name.replace("x", "Curve")
    assert ecbatch.curve(curve.name.upper()) is ecbatch.curve(alias) is curve
    assert getattr(ecbatch, curve.name) is curve
    assert repr(curve) == f"ecbatch.{curve.name}"
    assert pickle.loads(pickle.dumps(curve)) is curve
    assert b"ecbatch._" not in pickle.dumps(curve)


@each_cfrg
def test_generated_keys_are_new_and_unclamped(curve, device):
    keys = np.vstack([curve.generate_keys(100, device=device) for _ in range(2)])
    assert keys.shape == (200, WIDTHS[curve.name])
    assert len(set(rows(keys))) == 200
    assert (np.bitwise_or.reduce(keys) == 0xFF).all()
    assert not np.bitwise_and.reduce(keys).any()
    assert curve.generate_keys(0, device=device).shape == (0, WIDTHS[curve.name])
    with pytest.raises(ValueError, match="negative"):
        curve.generate_keys(-1, device=device)


@each_cfrg
def test_a_private_key_is_no_number(curve):
    for keys in (5, [5], np.array([5]), np.ones((1, 8), np.uint32)):
        with pytest.raises(TypeError, match="private key"):
            curve.public_keys(keys)
    with pytest.raises(InvalidRowError, match="the private key has the wrong length"):
        curve.public_keys("0x05", device="cpu")
    with pytest.raises(ValueError, match=f"needs a row of {WIDTHS[curve.name]} bytes"):
        curve.public_keys(np.ones((1, 64), np.uint8))


@each_edwards
def test_limbs_and_the_options_of_other_curves_are_refused(curve):
    key = bytes(WIDTHS[curve.name])
    with pytest.raises(TypeError, match="scalar: expected an array of uint8, not 2-D uint32"):
        curve.fpmul(np.ones((1, 8), np.uint32))
    for options in ({"prehash": "no"}, {"context": None}, {"hash": "sha512"}, {"encoding": "der"}):
        with pytest.raises(TypeError):
            curve.sign(key, b"m", **options)
        with pytest.raises(TypeError):
            curve.verify(key, b"m", key + key, **options)
