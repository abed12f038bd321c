"""`bitcoin.derive`, `taproot_keys` and hash160, against embit and the BIPs' vectors."""

import hashlib
import random

import numpy as np
import pytest
from Cryptodome.Hash import RIPEMD160

import ecbatch
from ecbatch import InvalidRowError, bitcoin, secp256k1
from ecbatch.reference import _ripemd160
from support.rows import assert_rows

bip32 = pytest.importorskip("embit.bip32")

MASTER = bip32.HDKey.from_seed(bytes(range(32)))
ACCOUNT = MASTER.derive("m/84h/0h/0h").to_public()
XPUB = ACCOUNT.to_base58()


def compressed(points):
    return secp256k1.encode_points(points, compressed=True)


def at_depth(depth):
    return bip32.HDKey(ACCOUNT.key, ACCOUNT.chain_code, depth=depth)


@pytest.mark.parametrize("path", ["", "0", "1/2147483647"])
def test_the_children_are_those_of_embit(device, path):
    draw, parent = random.Random(path), ACCOUNT.derive(path or "m")
    count = 2 if device in ("reference", "_model") else 40
    indices = [0, 255, 256, 2**31 - 1, *(draw.randrange(2**31) for _ in range(count))]
    found = bitcoin.derive(XPUB, indices, path, device=device)
    assert_rows(compressed(found), [parent.child(index).key.sec() for index in indices])


def test_a_path_from_the_master_key_may_start_with_m():
    found = bitcoin.derive(MASTER.to_public().to_base58(), 5, "m/1")
    assert_rows(compressed(found), [MASTER.derive("m/1/5").to_public().key.sec()])


@pytest.mark.parametrize("depth, path", [(254, []), (253, [7])])
def test_children_at_the_greatest_depth(depth, path):
    parent = at_depth(depth)
    found = bitcoin.derive(parent.to_base58(), 5, "/".join(map(str, path)))
    assert_rows(compressed(found), [parent.derive([*path, 5]).key.sec()])


def test_the_forms_of_the_indices_and_of_the_key():
    expected = bitcoin.derive(XPUB, [0, 1, 2])
    for indices in range(3), np.arange(3, dtype=np.uint8), np.arange(3):
        assert_rows(bitcoin.derive(XPUB, indices), list(map(bytes, expected)))
    for version in "04b24746", "049d7cb2", "043587cf", "02aa7ed3":
        assert_rows(
            bitcoin.derive(ACCOUNT.to_base58(bytes.fromhex(version)), 2), [bytes(expected[2])]
        )
    assert bitcoin.derive(XPUB, range(0)).shape == (0, 64)


def test_a_hardened_index_is_a_bad_row(device):
    found, ok = bitcoin.derive(XPUB, [2**31, 5, 2**32 + 5, -1, None], errors="mask", device=device)
    assert ok.tolist() == [False, True, False, False, False]
    assert_rows(found, [b"\xff" * 64, bytes(bitcoin.derive(XPUB, 5)[0]), *[b"\xff" * 64] * 3])
    with pytest.raises(InvalidRowError, match="hardened") as caught:
        bitcoin.derive(XPUB, [0, 2**31], device=device)
    assert (caught.value.rows, caught.value.operand, caught.value.cause) == (
        [1],
        "indices",
        "range",
    )


@pytest.mark.parametrize(
    "xpub, path, cause",
    [
        (MASTER.to_base58(), "", "private key"),
        (XPUB[:-1], "", "111 characters"),
        (XPUB + "\n", "", "111 characters"),
        (XPUB[:-1] + "0", "", "111 characters"),
        (XPUB[:20] + XPUB[21] + XPUB[20] + XPUB[22:], "", "checksum"),
        (XPUB, "m/0", "3 steps below"),
        ("z" * 111, "", "checksum"),
        *((XPUB, path, "hardened") for path in ("0'", "m/84h/0", "2147483648")),
        *((XPUB, path, "between slashes") for path in ("0/", "/0", "0/*", "-1", "\u0661")),
        (XPUB, "0/" * 300 + "0", "more than the 255 steps"),
        (XPUB, "0/" * 251 + "0", "256 steps below"),
        (at_depth(254).to_base58(), "0", "256 steps below"),
        (at_depth(255).to_base58(), "", "256 steps below"),
    ],
    ids=lambda each: each[:12],
)
def test_a_bad_key_or_path_is_refused_and_not_repeated(xpub, path, cause):
    with pytest.raises(ValueError, match=cause) as caught:
        bitcoin.derive(xpub, 0, path)
    assert xpub[10:30] not in str(caught.value)


def test_the_vectors_of_bip_32(vectors, fast_device):
    cases, steps = vectors("bip32"), 0
    by_path = {(case["seed"], case["path"]): case for case in cases if "path" in case}
    for (seed, path), case in by_path.items():
        above, _, index = path.rpartition("/")
        if index.isdigit():
            found = bitcoin.derive(by_path[seed, above]["xpub"], int(index), device=fast_device)
            assert ecbatch.to_hex(compressed(found)) == [case["public_key"]]
            steps += 1
    assert steps >= 6
    for case in (case for case in cases if "invalid" in case):
        with pytest.raises(ValueError, match="xpub: "):
            bitcoin.derive(case["invalid"], 0)


def test_taproot_keys_are_those_of_embit(device):
    keys = [
        ACCOUNT.child(index).key for index in range(3 if device in ("reference", "_model") else 30)
    ]
    internal = [key.xonly() for key in keys]
    roots = [hashlib.sha256(key).digest() * (place % 3 != 1) for place, key in enumerate(internal)]
    expected = [key.taproot_tweak(root).xonly() for key, root in zip(keys, roots, strict=True)]
    assert_rows(bitcoin.taproot_keys(internal, roots, device=device), expected)
    assert_rows(
        bitcoin.taproot_keys(internal, device=device), [key.taproot_tweak().xonly() for key in keys]
    )
    limbs = bitcoin.taproot_keys(ecbatch.to_limbs(internal, 32), roots, device=device)
    assert_rows(ecbatch.from_limbs(limbs, 32), expected)


def test_bad_rows_of_taproot(device):
    key = ACCOUNT.key.xonly()
    keys = [key, (5).to_bytes(32, "big"), b"\xff" * 32, b"\2" + key, key, key]
    roots = [b""] * 4 + [bytes(31), None]
    found, ok = bitcoin.taproot_keys(keys, roots, errors="mask", device=device)
    assert_rows(found, [ACCOUNT.key.taproot_tweak().xonly(), *[b"\xff" * 32] * 5])
    assert ok.sum() == 1


def test_the_vectors_of_bip_341(vectors, fast_device):
    cases = [case for case in vectors("bip341") if case["kind"] == "public"]
    columns = (
        [case["internalPubkey"] for case in cases],
        [case["merkleRoot"] or "" for case in cases],
    )
    found = bitcoin.taproot_keys(*columns, device=fast_device)
    assert ecbatch.to_hex(found) == [case["tweakedPubkey"] for case in cases]


def test_hash160(device):
    messages = [random.Random(size).randbytes(size) for size in (0, 1, 33, 55, 56, 64, 65, 20_000)]
    expected = [RIPEMD160.new(hashlib.sha256(each).digest()).digest() for each in messages]
    assert_rows(ecbatch.hash("hash160", messages, device=device), expected)
    with pytest.raises(ValueError, match="unknown hash 'hash160'"):
        secp256k1.sign(1, b"", hash="hash160")


def test_the_reference_of_ripemd_160(vectors):
    for case in vectors("ripemd160"):
        assert _ripemd160.digest(bytes.fromhex(case["message"])).hex() == case["digest"]
