"""Digests that are passed as hex text, where their bytes were signed, get a hint."""

import numpy as np
import pytest

import ecbatch
from ecbatch import FormatWarning, ed25519, p256, secp256k1, sm2, sm9, to_device

DIGESTS = ecbatch.hash("sha256", [b"event %d" % i for i in range(4)], device="cpu")
TEXTS, KEY = ecbatch.to_hex(DIGESTS), bytes(range(32))


def verifier(scheme):
    if scheme == "schnorr":
        key, signed = secp256k1.public_keys(KEY)[:, :32], secp256k1.schnorr_sign(KEY, DIGESTS)
        return lambda messages: secp256k1.schnorr_verify(key, messages, signed)
    if scheme is sm9:
        master = sm9.sign_master_public(5)
        signed = sm9.sign(master, sm9.sign_keys(5, "user"), DIGESTS)
        return lambda messages: sm9.verify(master, "user", messages, signed)
    key, signed = scheme.public_keys(KEY), scheme.sign(KEY, DIGESTS)
    return lambda messages: scheme.verify(key, messages, signed)


@pytest.mark.parametrize("scheme", ["schnorr", sm2, p256, ed25519, sm9], ids=str)
def test_the_hint_names_from_hex_which_mends_the_call(scheme):
    verify = verifier(scheme)
    for texts in (TEXTS, ["0x" + text.upper() for text in TEXTS], [*map(str.encode, TEXTS)]):
        with pytest.warns(FormatWarning, match="from_hex") as caught:
            assert not verify(texts).any()
        assert [warning.filename for warning in caught] == [__file__]
        assert verify(ecbatch.from_hex(texts)).all()


@pytest.mark.parametrize("other", ["pay 10", "abc", "", None, DIGESTS[3].tobytes()], ids=repr)
def test_one_message_that_is_not_hex_or_one_valid_row_gives_no_hint(other, recwarn):
    verdicts = verifier(p256)([*TEXTS[:3], other])
    assert verdicts.tolist() == [False] * 3 + [isinstance(other, bytes)]
    assert not recwarn


def test_text_on_a_gpu_gets_the_hint(gpu):
    texts = np.frombuffer("".join(TEXTS).encode(), np.uint8).reshape(4, 64)
    with pytest.warns(FormatWarning, match="from_hex"):
        verifier("schnorr")(to_device(texts, gpu))
