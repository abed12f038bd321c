"""The weaknesses of the standard's encryption that the manual warns of are as it says."""

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from ecbatch import sm9
from sm9_schemes import BOB, CENTRE, sm3

MASTER, KEY = CENTRE.encrypt_public, CENTRE.encrypt_key(BOB)
CPU = {"device": "cpu"}


def xor(a, b):
    return bytes(x ^ y for x, y in zip(a, b, strict=True))


def stream_of(c1, length):
    return sm9.decapsulate(KEY, BOB, c1, length=length, **CPU).tobytes()


def test_known_plaintext_gives_the_key_of_a_shorter_ciphertext():
    known = bytes(range(32))
    (whole,) = sm9.encrypt(MASTER, BOB, b"secret" + known, **CPU)
    c1, c2, rest = whole[:64], whole[96:102], whole[102:]
    cut = c1 + sm3(c2, xor(rest, known)) + c2
    assert sm9.decrypt(KEY, BOB, cut, **CPU) == [b"secret"]


def test_decapsulating_c1_gives_the_key_stream():
    (whole,) = sm9.encrypt(MASTER, BOB, b"secret", **CPU)
    assert xor(stream_of(whole[:64], 6), whole[96:]) == b"secret"


def test_only_one_block_of_sm4_passes_in_the_raw_layout():
    c1 = sm9.encapsulate(MASTER, BOB, **CPU)[1].tobytes()
    stream = stream_of(c1, 48)
    cipher = Cipher(algorithms.SM4(stream[:16]), modes.ECB())
    bodies = [cipher.encryptor().update(bytes(size)) for size in (16, 32)]
    rows = [c1 + sm3(c2, stream[16:]) + c2 for c2 in bodies]
    found, ok = sm9.decrypt(KEY, BOB, rows, errors="mask", **CPU)
    assert ok.tolist() == [True, False]
    assert found[0] == xor(bodies[0], stream[:16])
