"""Every value of the examples in GM/T 0044.5, the intermediate ones too."""

import pytest
from cryptography.hazmat.primitives import padding
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from ecbatch import InvalidRowError, sm9
from support import sm9_algebra as algebra
from support.rows import assert_rows, pack
from support.sm9_algebra import G1, G2, GT
from support.sm9_calls import listed
from support.sm9_schemes import Centre, ciphertext_der, h1, h2, signature_der, sm3


class Case:
    """A case whose hex fields are attributes, as bytes."""

    def __init__(self, fields):
        self._fields = fields

    def __getattr__(self, name):
        return bytes.fromhex(self._fields[name])

    def number(self, name):
        return int(self._fields[name], 16)


@pytest.fixture
def cases(vectors):
    return lambda name: list(map(Case, vectors(f"sm9_{name}")))


@pytest.fixture
def by_mode(vectors):
    return {case["mode"]: Case(case) for case in vectors("sm9_encrypt")}


@pytest.fixture(params=[2, 3], ids=["hid 2", "hid 3"])
def exchange(request, cases):
    (case,) = [case for case in cases("key_exchange") if case.number("hid") == request.param]
    return case


def test_the_parameters(cases, device):
    (case,) = cases("params")
    assert (sm9.p, sm9.n) == (case.number("p"), case.number("n")) == (algebra.P, algebra.N)
    assert (case.number("t"), case.number("b")) == (algebra.T, algebra.constant_of(algebra.P1)[0])
    assert_rows(sm9.g1.fpmul(1, device=device), [case.p1])
    assert_rows(sm9.g2.fpmul(1, device=device), [case.p2])


def test_the_pairings(cases, device):
    left, right, values = zip(*((c.g1, c.g2, c.gt) for c in cases("pairing")), strict=True)
    assert_rows(sm9.pairing(left, right, device=device), values)


def test_signing(cases, device):
    (case,), on = cases("sign"), {"device": device}
    signature = case.h + case.s
    assert case.hid == b"\1"
    assert_rows(sm9.sign_master_public(case.ks, **on), [case.master_pub])
    assert_rows(sm9.sign_keys(case.ks, case.id, **on), [case.user_key])
    for encoding, row in {"raw": signature, "der": signature_der(signature)}.items():
        options = {"encoding": encoding, **on}
        found = sm9.sign(case.master_pub, case.user_key, case.msg, unsafe_nonces=case.r, **options)
        assert_rows(found, [row])
        assert_rows(sm9.verify(case.master_pub, case.id, case.msg, row, **options), [True])


def test_the_steps_of_signing(cases, device):
    (case,), on = cases("sign"), {"device": device}
    inverse = pow(case.number("h1") + case.number("ks"), -1, sm9.n)
    assert_rows(sm9.g1.fpmul(case.number("ks") * inverse % sm9.n, **on), [case.user_key])
    assert_rows(sm9.pairing(G1.row(1), case.master_pub, **on), [case.g])
    assert_rows(sm9.gt.pow(case.g, case.r, **on), [case.w])
    difference = (case.number("r") - case.number("h")) % sm9.n
    assert_rows(sm9.g1.upmul(difference, case.user_key, **on), [case.s])

    point = sm9.g2.add(sm9.g2.fpmul(case.h1, **on), case.master_pub, **on)
    factors = sm9.pairing(case.s, point, **on), sm9.gt.pow(case.g, case.h, **on)
    assert_rows(sm9.gt.mul(*factors, **on), [case.w])


def test_encapsulation(cases, device):
    (case,), on = cases("kem"), {"device": device}
    assert case.hid == b"\3"
    assert_rows(sm9.encrypt_master_public(case.ke, **on), [case.master_pub])
    assert_rows(sm9.encrypt_keys(case.ke, case.id, **on), [case.user_key])
    secrets, ciphertexts = sm9.encapsulate(case.master_pub, case.id, unsafe_nonces=case.r, **on)
    assert (listed(secrets), listed(ciphertexts)) == ([case.key], [case.c])
    assert_rows(sm9.decapsulate(case.user_key, case.id, case.c, **on), [case.key])


@pytest.mark.parametrize(("name", "field"), [("kem", "c"), ("encrypt", "c1")])
def test_the_steps_of_encapsulation_and_encryption(cases, device, name, field):
    case, on = cases(name)[0], {"device": device}
    point = getattr(case, field)
    assert_rows(sm9.g1.add(sm9.g1.fpmul(case.h1, **on), case.master_pub, **on), [case.q])
    assert_rows(sm9.g1.upmul(case.r, case.q, **on), [point])
    assert_rows(sm9.g1.fpmul(case.r, base=case.q, **on), [point])
    assert_rows(sm9.gt.pow(case.g, case.r, **on), [case.w])
    found = sm9.pairing([case.master_pub, point], [G2.row(1), case.user_key], **on)
    assert_rows(found, [case.g, case.w])


def test_encryption(by_mode, device):
    case, on = by_mode["xor"], {"device": device}
    assert case.ciphertext == case.c1 + case.c3 + case.c2
    for row, form in (
        (case.ciphertext, {}),
        (b"\4" + case.ciphertext, {"prefix": True}),
        (ciphertext_der(case.ciphertext), {"encoding": "der"}),
    ):
        found = sm9.encrypt(case.master_pub, case.id, case.msg, unsafe_nonces=case.r, **form, **on)
        assert_rows(found, [row])
        assert_rows(
            sm9.decrypt(case.user_key, case.id, row, length=len(case.msg), **form, **on), [case.msg]
        )
    assert_rows(
        sm9.decapsulate(case.user_key, case.id, case.c1, length=len(case.k), **on), [case.k]
    )


def test_the_block_cipher_mode_is_refused_but_can_be_built_on_encapsulation(by_mode, device):
    case, on = by_mode["sm4_ecb"], {"device": device}
    with pytest.raises(InvalidRowError, match="does not match"):
        sm9.decrypt(case.user_key, case.id, case.ciphertext, unsafe_any_length=True, **on)

    made = sm9.encapsulate(case.master_pub, case.id, length=48, unsafe_nonces=case.r, **on)
    assert listed(made) == [case.k + case.c1]
    (key,) = listed(sm9.decapsulate(case.user_key, case.id, case.c1, length=48, **on))
    assert sm3(case.c2, key[16:]) == case.c3
    padded = Cipher(algorithms.SM4(key[:16]), modes.ECB()).decryptor().update(case.c2)
    unpadder = padding.PKCS7(128).unpadder()
    assert unpadder.update(padded) + unpadder.finalize() == case.msg


def test_key_exchange(exchange, device):
    case, hid = exchange, exchange.number("hid")
    on = {"device": device} | ({} if hid == 2 else {"hid": hid})
    master, ids = case.master_pub, [case.id_a, case.id_b]
    assert_rows(sm9.encrypt_master_public(case.ke, device=device), [master])
    assert_rows(sm9.exchange_keys(case.ke, ids, **on), [case.user_key_a, case.user_key_b])
    secrets, points = sm9.exchange_start(
        master, ids[::-1], unsafe_nonces=[case.r_a, case.r_b], **on
    )
    assert (listed(secrets), listed(points)) == ([case.r_a, case.r_b], [case.eph_a, case.eph_b])

    of_a = case.user_key_a, case.id_a, case.id_b, case.r_a, case.eph_b
    found = sm9.exchange_finish(master, *of_a, initiator=True, **on)
    assert list(map(listed, found)) == [[case.key], [case.s_a], [case.s_b]]
    of_b = case.user_key_b, case.id_b, case.id_a, case.r_b, case.eph_a
    found = sm9.exchange_finish(master, *of_b, initiator=False, **on)
    assert list(map(listed, found)) == [[case.key], [case.s_b], [case.s_a]]


def test_the_steps_of_key_exchange(exchange, device):
    case, on = exchange, {"device": device}
    found = sm9.pairing([case.eph_a, case.eph_b], [case.user_key_b, case.user_key_a], **on)
    assert_rows(found, [case.g1, case.g2])
    assert_rows(sm9.gt.pow(found, [case.r_b, case.r_a], **on), [case.g3] * 2)


def test_the_expected_values_of_the_other_tests_follow_the_standard(cases, by_mode, exchange):
    (case,) = cases("sign")
    centre = Centre(case.number("ks"))
    assert (pack(h1(case.id, 1)), pack(h2(case.msg, case.w))) == (case.h1, case.h)
    assert (centre.sign_public, GT.row(centre.secret)) == (case.master_pub, case.g)
    assert centre.sign(case.id, case.msg, case.number("r")) == case.h + case.s

    case = by_mode["xor"]
    centre = Centre(case.number("ke"))
    assert (pack(h1(case.id, 3)), centre.encrypt_key(case.id)) == (case.h1, case.user_key)
    assert centre.encrypt(case.id, case.msg, case.number("r")) == case.ciphertext

    case, nonces = exchange, map(exchange.number, ("r_a", "r_b"))
    found = Centre(case.number("ke")).exchange(case.id_a, case.id_b, *nonces, hid=case.hid[0])
    assert found == (case.key, case.s_a, case.s_b)
