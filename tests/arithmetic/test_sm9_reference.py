"""`ecbatch.reference.sm9` on its own, where it refuses what the reference device never gives it."""

import pytest

from ecbatch.reference import sm9
from support import sm9_algebra as algebra
from support.rows import pack, unpack
from support.sm9_algebra import G1, G2, GT, N
from support.sm9_edges import bad_der_signatures, off_the_curve, outside_g2, outside_gt
from support.sm9_schemes import ALICE, BOB, CENTRE, h1, scalars, signature_der

(NONCE,) = scalars("reference", 1)


def test_the_field_against_the_textbook():
    a, b = (tuple(scalars(seed, 12)) for seed in "ab")
    x, y = (sm9.Fp12.from_bytes(algebra.pack_gt(each)) for each in (a, b))
    assert (x * y).to_bytes() == algebra.pack_gt(algebra.product(a, b))
    assert (x * x.inverse()).to_bytes() == GT.row(0)
    assert x.frobenius(3).to_bytes() == algebra.pack_gt(algebra.frobenius(a, 3))
    assert sm9.final_exponentiation(x).to_bytes() == algebra.pack_gt(algebra.final_power(a))
    with pytest.raises(ValueError):
        sm9.Fp12.from_bytes(bytes(384)).inverse()


def test_membership():
    assert sm9.G2.encode_point(sm9.G2.multiply(-3, sm9.G2.generator)) == b"\4" + G2.row(-3)
    assert sm9.G2.contains(sm9.G2.generator) and not sm9.G2.contains(None)
    assert not any(sm9.G2.contains(sm9.G2.decode_point(row)) for row in outside_g2().values())
    for row in off_the_curve(G2).values():
        with pytest.raises(ValueError):
            sm9.G2.decode_point(row)
    assert sm9.is_in_gt(sm9.Fp12.from_bytes(GT.row(5)))
    assert not any(sm9.is_in_gt(sm9.Fp12.from_bytes(row)) for row in outside_gt().values())


def test_secrets_out_of_range():
    master, sign_master = unpack(CENTRE.encrypt_public), sm9.G2.decode_point(CENTRE.sign_public)
    for value in (0, N, -1):
        assert sm9.sign(sign_master, sm9.G1.generator, b"m", value) is None
        assert sm9.encapsulate(master, BOB, value) is None
        assert sm9.encrypt(master, BOB, b"m", value) is None
        for call, *operands in (
            (sm9.sign_master_public, value),
            (sm9.encrypt_master_public, value),
            (sm9.sign_key, value, BOB),
            (sm9.encrypt_key, value, BOB),
            (sm9.exchange_start, master, BOB, value),
        ):
            with pytest.raises(ValueError, match=r"\[1, n - 1\]"):
                call(*operands)


@pytest.mark.parametrize("point", [None, (1, 1)], ids=["infinity", "off the curve"])
def test_a_bad_point_from_another_party(point):
    master, key = unpack(CENTRE.encrypt_public), sm9.G2.decode_point(CENTRE.encrypt_key(BOB))
    assert not sm9.verify(sm9.G2.generator, BOB, b"m", 1, point)
    assert sm9.decapsulate(key, BOB, point) is None
    assert sm9.decrypt(key, BOB, point, bytes(32), b"m") is None
    assert sm9.exchange_finish(master, key, BOB, ALICE, 5, point, initiator=True) is None


def test_an_identity_without_a_key_and_an_empty_message():
    secret = N - h1(BOB, 3)
    assert sm9.encrypt_key(secret, BOB) is sm9.sign_key(secret, BOB, 3) is None
    with pytest.raises(ValueError, match="no key"):
        sm9.encapsulate(unpack(G1.row(secret)), BOB, NONCE)
    with pytest.raises(ValueError, match="not empty"):
        sm9.encrypt(unpack(G1.row(secret)), ALICE, b"", NONCE)


def test_der_is_strict():
    raw = CENTRE.sign(ALICE, b"m", NONCE)
    assert sm9.signature_to_der(raw) == signature_der(raw)
    assert sm9.signature_from_der(signature_der(raw)) == raw
    # It does not look at the values.
    well_formed = {"h is 0", "h is n", "field 1: infinity", "field 1: off the curve"}
    for label, row in bad_der_signatures(raw).items():
        if label not in well_formed:
            with pytest.raises(ValueError, match="strict DER"):
                sm9.signature_from_der(row)
    with pytest.raises(ValueError, match="96 bytes"):
        sm9.signature_to_der(pack(1, 2))
