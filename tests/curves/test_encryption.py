"""SM2 encryption: known answers, OpenSSL and gmssl both ways, and what a bad row may release."""

import itertools
import random

import numpy as np
import pytest

import ecbatch
from ecbatch import InvalidRowError, _native, reference, sm2, to_device
from ecbatch._data.kinds import MESSAGE
from ecbatch._data.operands import read
from support.native import assert_target_is_wiped
from support.oracles import oracle, peer_digest
from support.peers import gmssl_signer, openssl
from support.rows import affordable, assert_rows, byte_form, pack, pack_point

GROUP = oracle("sm2")
KEY, NONCE = GROUP.scalars("encryption", 2)
PUBLIC_KEY = GROUP.point(KEY)
MIB = 2**20
FORMATS = [
    {"encoding": encoding, "prefix": prefix}
    for encoding in ("c1c3c2", "c1c2c3")
    for prefix in (True, False)
] + [{"encoding": "der"}]
each_format = pytest.mark.parametrize("form", FORMATS, ids=lambda form: str([*form.values()]))


def element(tag, content):
    return reference.der._element(tag, content)


def integer(data):
    return reference.der._integer(int.from_bytes(data, "big"))


def laid_out(c1, c3, c2, encoding="c1c3c2", prefix=True):
    if encoding == "der":
        return element(0x30, integer(c1[:32]) + integer(c1[32:]) + element(4, c3) + element(4, c2))
    return b"\x04" * prefix + c1 + (c3 + c2 if encoding == "c1c3c2" else c2 + c3)


def key_stream(shared, length):
    counters = range(1, length // 32 + 2)
    return b"".join(peer_digest("sm3", shared + i.to_bytes(4, "big")) for i in counters)[:length]


def parts(message, nonce=NONCE, key=KEY):
    """C1, C3 and C2, with no check of the key stream."""
    shared = GROUP.point(nonce * key)
    stream = key_stream(shared, len(message))
    c2 = np.frombuffer(message, np.uint8) ^ np.frombuffer(stream, np.uint8)
    return GROUP.point(nonce), peer_digest("sm3", shared[:32] + message + shared[32:]), c2.tobytes()


def assert_both_ways(messages, device, form=None):
    form, nonces = form or {}, [NONCE + i for i in range(len(messages))]
    expected = [laid_out(*parts(*row), **form) for row in zip(messages, nonces, strict=True)]
    found = sm2.encrypt(PUBLIC_KEY, messages, unsafe_nonces=nonces, device=device, **form)
    lengths = [len(message) for message in messages]
    assert_rows(found, expected, lengths)
    assert_rows(sm2.decrypt(KEY, expected, device=device, **form), messages, lengths)


def test_the_example_of_the_standard(vectors, device):
    (case,) = vectors("sm2_encrypt")
    message, options = bytes.fromhex(case["msg"]), {"unsafe_nonces": case["k"], "device": device}
    for encoding, field in {"c1c3c2": "ciphertext", "der": "ciphertext_der"}.items():
        found = sm2.encrypt(case["qx"] + case["qy"], message, encoding=encoding, **options)
        assert_rows(found, [bytes.fromhex(case[field])])


def test_known_ciphertexts(vectors, device):
    cases = vectors("sm2_decrypt_openssl") + vectors("sm2_encrypt")
    keys, messages = [case["d"] for case in cases], [bytes.fromhex(case["msg"]) for case in cases]
    for encoding, field in {"c1c3c2": "ciphertext", "der": "ciphertext_der"}.items():
        found = sm2.decrypt(keys, [case[field] for case in cases], encoding=encoding, device=device)
        assert_rows(found, messages)


@each_format
def test_every_length_in_every_format(device, form):
    # DER's lengths take a further byte from 128, 256 and 65,536 on.
    draw = random.Random(1)
    lengths = [*range(1, 161), 255, 256, *([65535, 65536] if device != "reference" else [])]
    lengths = affordable(device, draw.sample(lengths, len(lengths)), 2)
    assert_both_ways([draw.randbytes(length) for length in lengths], device, form)


@each_format
@pytest.mark.parametrize("start", [b"\x00", b"\x04", b"\x30", b"\x80"], ids=bytes.hex)
def test_a_coordinate_that_starts_like_something_else(device, form, start):
    points = ((k, GROUP.point(k)) for k in itertools.count(1))
    nonces = [next(k for k, point in points if point[at:].startswith(start)) for at in (0, 32)]
    expected = [laid_out(*parts(b"hi", k, 2), **form) for k in nonces]
    found = sm2.encrypt(GROUP.point(2), [b"hi"] * 2, unsafe_nonces=nonces, device=device, **form)
    assert_rows(found, expected)
    assert_rows(sm2.decrypt(2, expected, device=device, **form), [b"hi"] * 2)


def test_messages_around_the_size_of_a_piece(native_device):
    data = random.Random(2).randbytes(2 * MIB + 1)
    lengths = [MIB + 1, 3, 2**14 - 1, 2**14, 2**14 + 1, MIB - 1, MIB, 1, 2 * MIB, 2 * MIB + 1]
    assert_both_ways([data[:length] for length in lengths], native_device)


def test_more_bytes_than_a_chunk_holds(native_device):
    draw = random.Random(3)
    messages = [draw.randbytes(draw.randrange(1, 40_000)) for _ in range(600)]
    ciphertexts = sm2.encrypt(PUBLIC_KEY, messages, device=native_device)
    assert_rows(sm2.decrypt(KEY, ciphertexts, device="cpu"), messages)
    ciphertexts = sm2.encrypt(PUBLIC_KEY, messages, device="cpu")
    assert_rows(sm2.decrypt(KEY, ciphertexts, device=native_device), messages)


@pytest.mark.slow_on("_model")
@pytest.mark.parametrize("width", [1, 33])
def test_many_rows_for_one_key(native_device, width):
    # So many that the key gets a table, and that some nonces of one-byte rows are drawn again.
    count = 300_001 if native_device == "cuda" else 1500
    messages = np.random.default_rng(4).integers(256, size=(count, width), dtype=np.uint8)
    ciphertexts = sm2.encrypt(PUBLIC_KEY, messages, device=native_device)
    table = ecbatch.to_array(ciphertexts, 97 + width)
    assert len(np.unique(table[:, 1:17].copy().view("V16"))) == count
    assert (table[:, 97:] != messages).any(axis=1).all()
    found = sm2.decrypt(KEY, ciphertexts, device=native_device)
    assert np.array_equal(ecbatch.to_array(found, width), messages)
    c1, c3, c2 = (part.tobytes() for part in np.split(table[-1, 1:], [64, 96]))
    point = GROUP.decode_point(c1)
    assert reference.sm2.decrypt(GROUP, KEY, point, c3, c2) == messages[-1].tobytes()


@pytest.mark.parametrize("threads", [1, 3])
def test_many_rows_are_split_and_joined_in_order(threads):
    draw, layout = random.Random(6), (_native.Layout.der, False, threads)
    rows = [(draw.randbytes(64), draw.randbytes(32), draw.randbytes(i % 9)) for i in range(9000)]
    whole = [laid_out(*row, "der") if row[2] else b"" for row in rows]
    column = read(whole, MESSAGE)
    fixed, c2, causes, _ = _native.split_ciphertexts(column.storage, *layout[:2], False, layout[2])
    assert _native.to_bytes(c2) == [row[2] for row in rows]
    assert (causes == 0).tolist() == list(map(bool, whole))
    assert _native.to_bytes(_native.join_ciphertexts((fixed, None), c2, *layout)) == whole


def test_a_key_stream_of_zeros_is_refused_both_ways(device):
    nonce = next(k for k in itertools.count(1) if key_stream(GROUP.point(2 * k), 1) == b"\0")
    messages, options = [b"a", b"ab"], {"errors": "mask", "device": device}
    ciphertexts = [laid_out(*parts(message, nonce, 2)) for message in messages]
    assert ciphertexts[0].endswith(b"a")
    found, ok = sm2.encrypt(GROUP.point(2), messages, unsafe_nonces=[nonce] * 2, **options)
    assert (found, ok.tolist()) == ([b"", ciphertexts[1]], [False, True])
    found, ok = sm2.decrypt(2, ciphertexts, **options)
    assert (found, ok.tolist()) == ([b"", b"ab"], [False, True])


def test_one_value_for_many_rows(device):
    keys = [2, 3, KEY]
    ciphertexts = sm2.encrypt([GROUP.point(d) for d in keys], "账本", device=device)
    assert_rows(sm2.decrypt(keys, ciphertexts, device=device), ["账本".encode()] * 3)
    found, ok = sm2.decrypt(keys, ciphertexts[1], errors="mask", device=device)
    assert (found, ok.tolist()) == ([b"", "账本".encode(), b""], [False, True, False])
    assert sm2.encrypt([], b"for nobody", device=device) == []


def test_operands_in_other_layouts_stay_unchanged(device):
    messages, nonces = [b"one  ", b"two  ", b"three"], [5, 6, 7]
    expected = [laid_out(*parts(*row)) for row in zip(messages, nonces, strict=True)]
    for form in (
        byte_form,
        lambda column: np.asfortranarray(byte_form(column)),
        lambda column: byte_form(column[::-1])[::-1],
        lambda column: ecbatch.from_hex([row.hex() for row in [b"before", *column, b"after"]])[1:4],
        ecbatch.to_arrow,
    ):
        given, ciphertexts = form(messages), form(expected)
        assert_rows(sm2.encrypt(PUBLIC_KEY, given, unsafe_nonces=nonces, device=device), expected)
        assert_rows(sm2.decrypt(KEY, ciphertexts, device=device), messages)
        assert ecbatch.to_hex(given) == [row.hex() for row in messages]
        assert ecbatch.to_hex(ciphertexts) == [row.hex() for row in expected]


def test_operands_on_the_gpu(gpu):
    messages = np.random.default_rng(5).integers(256, size=(70, 45), dtype=np.uint8)
    ciphertexts = sm2.encrypt(to_device(byte_form([PUBLIC_KEY])), to_device(messages))
    found = sm2.decrypt(to_device(byte_form([pack(KEY)])), to_device(byte_form(ciphertexts)))
    assert_rows(found, [row.tobytes() for row in messages])


@pytest.mark.slow_on("_model")
@each_format
def test_no_changed_bit_is_accepted(native_device, form):
    good = laid_out(*parts(b"secret"), **form)
    changed = np.tile(np.frombuffer(good, np.uint8), (8 * len(good) + 1, 1))
    bits = np.arange(8 * len(good))
    changed[bits, bits // 8] ^= (1 << bits % 8).astype(np.uint8)
    found, ok = sm2.decrypt(KEY, changed, errors="mask", device=native_device, **form)
    assert np.flatnonzero(ok).tolist() == [len(bits)]
    assert_rows(found, [b""] * len(bits) + [b"secret"])


def test_der_is_strict(device):
    c1, c3, c2 = parts(b"secret")
    x, y, check, body = integer(c1[:32]), integer(c1[32:]), element(4, c3), element(4, c2)
    good = element(0x30, x + y + check + body)
    fields = {
        "C2 before C3": x + y + body + check,
        "no C2": x + y + check,
        "empty C2": x + y + check + element(4, b""),
        "a fifth field": x + y + check + body + body,
        "padded x": element(2, b"\0" + x[2:]) + y + check + body,
        "x + 2^256": integer(b"\1" + c1[:32]) + y + check + body,
        "empty y": x + element(2, b"") + check + body,
        "short C3": x + y + element(4, c3[:-1]) + body,
        "long form of a short length": x + y + check + b"\x04\x81" + body[1:],
        "constructed C2": x + y + check + element(0x24, body),
    }
    rows = {label: element(0x30, content) for label, content in fields.items()}
    rows |= {"trailing byte": good + b"\0", "indefinite": b"\x30\x80" + good[2:] + b"\0\0"}
    rows |= {f"cut at {length}": good[:length] for length in range(len(good))}
    rows |= {"length of 2^64 - 1": b"\x30\x88" + b"\xff" * 8 + good[2:], "good": good}
    found, _ = sm2.decrypt(KEY, [*rows.values()], encoding="der", errors="mask", device=device)
    assert_rows(found, [b""] * (len(rows) - 1) + [b"secret"], list(rows))


def test_no_format_is_guessed(device):
    ciphertexts = [laid_out(*parts(b"secret"), **form) for form in FORMATS]
    for row, form in affordable(device, enumerate(FORMATS), 2):
        _, ok = sm2.decrypt(KEY, ciphertexts, errors="mask", device=device, **form)
        assert np.flatnonzero(ok).tolist() == [row]
    with pytest.raises(InvalidRowError, match="encoding='c1c2c3', prefix=False") as caught:
        sm2.decrypt(KEY, ciphertexts[3:], device=device)
    assert caught.value.rows == [0, 1]
    for key, rows in ((0, ciphertexts[0]), (KEY, [None]), (KEY, [b"", ciphertexts[0]])):
        with pytest.raises(InvalidRowError, match=r"returns the others\)$"):
            sm2.decrypt(key, rows, device=device)


@pytest.mark.parametrize("ending", ["raise", "mask", "interrupt"])
@pytest.mark.parametrize("way", ["encrypt", "decrypt"])
def test_nothing_of_a_bad_row_stays_anywhere(native_device, monkeypatch, way, ending):
    c1, c3, c2 = parts(b"unvouched")
    operands = {
        "encrypt": ([PUBLIC_KEY, bytes(64)], [b"good", b"unvouched"]),
        "decrypt": (KEY, [laid_out(*parts(b"good")), laid_out(c1, c3[::-1], c2)]),
    }[way]
    assert_target_is_wiped(monkeypatch, ending, getattr(sm2, way), operands, native_device)


def test_a_message_past_the_key_stream_is_refused_at_once(device):
    huge = np.broadcast_to(np.uint8(0), (2, 32 * (2**32 - 1) + 1))
    with pytest.raises(InvalidRowError, match="message is too long"):
        sm2.encrypt(PUBLIC_KEY, huge, device=device)
    found, ok = sm2.encrypt(PUBLIC_KEY, huge, errors="mask", device=device)
    assert (found, ok.tolist()) == ([b"", b""], [False, False])


def test_options_are_checked():
    for call, operand in ((sm2.encrypt, PUBLIC_KEY), (sm2.decrypt, KEY)):
        for encoding in ("raw", "C1C3C2", None, ["der"]):
            with pytest.raises(ValueError, match="encoding must be"):
                call(operand, b"row", encoding=encoding)
        with pytest.raises(TypeError, match="prefix must be"):
            call(operand, b"row", prefix="no")
    with pytest.raises(ValueError, match="one nonce for each of 2 rows"):
        sm2.encrypt(PUBLIC_KEY, [b"a", b"b"], unsafe_nonces=5)


MESSAGES = [b"hi", b"\0\0leading zeros", bytes(range(256)) * 2]


def test_both_ways_with_openssl(device):
    messages, files = affordable(device, MESSAGES, 1), {"key": sm2.dump_private_key(KEY)}
    ours = sm2.encrypt(PUBLIC_KEY, messages, encoding="der", device=device)
    assert [openssl("pkeyutl -decrypt -inkey key -in input", c, **files) for c in ours] == messages
    theirs = [openssl("pkeyutl -encrypt -inkey key -in input", m, **files) for m in messages]
    assert_rows(sm2.decrypt(KEY, theirs, encoding="der", device=device), messages)


@pytest.mark.parametrize(("mode", "encoding"), [(0, "c1c2c3"), (1, "c1c3c2")])
def test_both_ways_with_gmssl(device, mode, encoding):
    messages, peer = affordable(device, MESSAGES, 1), gmssl_signer(KEY, PUBLIC_KEY)
    peer.mode, options = mode, {"encoding": encoding, "prefix": False, "device": device}
    assert list(map(peer.decrypt, sm2.encrypt(PUBLIC_KEY, messages, **options))) == messages
    assert_rows(sm2.decrypt(KEY, list(map(peer.encrypt, messages)), **options), messages)


def test_the_reference_refuses_what_the_standard_does():
    point = GROUP.times_g(KEY)
    c1, c3, c2 = reference.sm2.encrypt(GROUP, point, b"secret", NONCE)
    assert (pack_point(c1), c3, c2) == parts(b"secret")
    assert reference.sm2.encrypt(GROUP, point, b"secret", GROUP.n) is None
    assert reference.sm2.decrypt(GROUP, KEY, (c1[0], c1[1] ^ 1), c3, c2) is None
    with pytest.raises(ValueError, match="not empty"):
        reference.sm2.encrypt(GROUP, point, b"", NONCE)
    with pytest.raises(ValueError, match="private key"):
        reference.sm2.decrypt(GROUP, GROUP.n - 1, c1, c3, c2)
