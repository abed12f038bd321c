"""Hedged nonces and new keys, with the operating system's randomness replaced by a known seed."""

import hashlib
import os
import struct

import pytest

import ecbatch
from ecbatch import p256, reference, sm2, sm9
from support.cfrg import WIDTHS, each_cfrg
from support.oracles import oracle
from support.processes import run_python
from support.rows import pack, unpack
from support.sm9_algebra import G1, N
from support.sm9_schemes import ALICE, BOB, CENTRE, Centre

pytestmark = pytest.mark.unsanitized

# Gives the seed in $SEED, or fails if that is empty. Python takes its own by another function.
GETENTROPY = """
#include <cerrno>
#include <cstdio>
#include <cstdlib>

extern "C" int getentropy(unsigned char* out, unsigned long size) {
  const char* seed = std::getenv("SEED");
  if (*seed == 0) return errno = ENOSYS, -1;
  for (unsigned long i = 0; i < size; ++i) std::sscanf(seed + 2 * (i % 32), "%2hhx", out + i);
  return 0;
}
"""

# Found by a search of about 2^32 values each, for a first candidate in row 1 that is out of range.
REJECTING_DIGEST = 0x4265A6AB3  # for P-256's key 7 and the seed 0
REJECTING_SEED = 0x2F5D718FB  # for SM2's keys


@pytest.fixture
def with_seed(shared_library, native_device):
    preload = f"{os.environ.get('LD_PRELOAD', '')} {shared_library('seed.so', GETENTROPY)}"

    def evaluate(seed, expression):
        code = f"import ecbatch; from ecbatch import *; print(*to_hex({expression}))"
        done = run_python(
            code, LD_PRELOAD=preload, SEED=pack(seed).hex(), ECBATCH_DEVICE=native_device
        )
        assert done.returncode == 0, done.stderr
        return [bytes.fromhex(row) for row in done.stdout.split()]

    evaluate.preload = preload
    return evaluate


def drawn(seed, row, bound, *context):
    """As docs/security.md has it: the scalar, and how many candidates came before it."""
    for counter in range(9):
        unique = struct.pack(">QII", row, counter, bound % 2**32)
        value = int.from_bytes(hashlib.sha256(pack(seed) + unique + pack(*context)).digest(), "big")
        if 0 < value < bound:
            return value, counter
    raise AssertionError("nine rejections in a row")


def test_a_hedged_nonce_that_is_out_of_range_is_drawn_again(with_seed):
    nonces, rejections = zip(
        *(drawn(0, row, p256.n, 7, REJECTING_DIGEST) for row in range(3)), strict=True
    )
    assert rejections == (0, 1, 0)
    digest = pack(REJECTING_DIGEST)
    found = with_seed(0, f"p256.sign_digest(7, [{digest}] * 3)")
    assert found == [oracle("p256").sign(7, digest, nonce) for nonce in nonces]


def test_a_key_that_is_out_of_range_is_drawn_again(with_seed):
    keys, rejections = zip(
        *(drawn(REJECTING_SEED, row, sm2.n - 1) for row in range(3)), strict=True
    )
    assert rejections == (0, 1, 0)
    assert with_seed(REJECTING_SEED, "sm2.generate_keys(3)") == list(map(pack, keys))


def test_a_seed_that_repeats_gives_no_nonce_to_two_signatures(with_seed, curve):
    pairs = [(7, 1), (7, 2), (8, 1)]
    calls = ", ".join(f"{curve.name}.sign_digest({key}, {pack(e)})[0]" for key, e in pairs)
    found = with_seed(5, f"[{calls}]")
    nonces = [drawn(5, 0, curve.n, *pair)[0] for pair in pairs]
    assert len(set(nonces)) == 3
    assert found == [
        oracle(curve.name).sign(d, pack(e), k) for (d, e), k in zip(pairs, nonces, strict=True)
    ]


@pytest.mark.parametrize("name", ["brainpoolP256r1", "p521"])
def test_a_hedged_nonce_on_a_curve_that_is_not_tuned(with_seed, name):
    """The rows fill the lanes once, and leave a few."""
    curve, rows = ecbatch.curve(name), 19
    n, size = curve.n, -(-curve.n.bit_length() // 32) * 4
    numbers = curve.p, curve.a * pow(3, -1, curve.p) % curve.p, curve.b, curve.gx, curve.gy, n
    domain = hashlib.sha256(b"".join(each.to_bytes(68, "big") for each in numbers)).digest()
    digest = pack(9)

    def nonce(row):
        context = (row + 1).to_bytes(size, "big") + (9).to_bytes(size, "big")
        key = hashlib.sha256(pack(5) + domain + struct.pack(">Q", row) + context).digest()
        stream = b"".join(hashlib.sha256(key + struct.pack(">I", i)).digest() for i in range(3))
        return int.from_bytes(stream[: size + 24], "big") % n

    keys, nonces = list(range(1, rows + 1)), [*map(nonce, range(rows))]
    expected = curve.sign_digest(keys, digest, unsafe_nonces=nonces, hash="sha256", device="cpu")
    call = f"curve({name!r}).sign_digest({keys}, {digest}, hash='sha256', threads=1)"
    assert with_seed(5, call) == list(map(bytes, expected))


def test_a_seed_that_repeats_gives_no_key_stream_to_two_messages(with_seed):
    group, pairs = oracle("sm2"), [(7, b"one"), (7, b"two"), (8, b"one")]
    calls = ", ".join(f"sm2.encrypt({group.point(d)}, {message})[0]" for d, message in pairs)
    contexts = [(group.times_g(d)[0], *unpack(hashlib.sha256(m).digest())) for d, m in pairs]
    nonces = [drawn(5, 0, sm2.n, *context)[0] for context in contexts]
    assert [row[1:65] for row in with_seed(5, f"[{calls}]")] == list(map(group.point, nonces))


def test_a_seed_that_repeats_gives_no_schnorr_nonce_to_two_messages(with_seed):
    group, messages = oracle("secp256k1"), [b"one", b"two"]
    calls = ", ".join(f"secp256k1.schnorr_sign(7, {message})[0]" for message in messages)
    aux = pack(drawn(5, 0, group.n)[0])
    expected = [pack(*reference.bip340.sign(group, 7, message, aux)) for message in messages]
    assert with_seed(5, f"[{calls}]") == expected


def test_a_seed_that_repeats_gives_no_sm9_nonce_to_two_calls(with_seed):
    """Each result is r times a point of known logarithm, which is divided out to leave r P1."""
    other, calls, logs = Centre(5), [], []
    for centre, log, message in ((CENTRE, 7, 1), (CENTRE, 7, 2), (CENTRE, 8, 1), (other, 7, 1)):
        calls.append(f"sm9.sign({centre.sign_public}, {G1.row(log)}, '{message}')[0].tobytes()")
        logs.append(log)
    for centre, identity in ((CENTRE, ALICE), (CENTRE, BOB), (other, ALICE)):
        operands = f"{centre.encrypt_public}, {identity}"
        calls += [f"sm9.encrypt({operands}, {message})[0][:64]" for message in (b"one", b"two")]
        calls.append(f"sm9.encapsulate({operands})[1][0].tobytes()")
        calls.append(f"sm9.exchange_start({operands}, hid=3)[1][0].tobytes()")
        logs += [centre.identity_log(identity, 3)] * 4
    found = with_seed(5, f"[{', '.join([*calls, calls[0]])}]")
    assert found.pop() == found[0]

    inverses = [pow(log, -1, N) for log in logs]
    points = sm9.g1.upmul(inverses, [row[-64:] for row in found], device="cpu")
    points[:4] = sm9.g1.add(points[:4], [G1.row(unpack(row)[0]) for row in found[:4]], device="cpu")
    assert len({row.tobytes() for row in points}) == len(calls)


@each_cfrg
def test_a_25519_or_448_key_is_the_digest_of_the_seed_and_its_position(with_seed, curve):
    seed, size = 3**161, 57 if "448" in curve.name else 32
    inputs = [pack(seed).ljust(size, b"\0") + row.to_bytes(size, "little") for row in range(300)]
    digests = [
        hashlib.shake_256(x).digest(57) if size == 57 else hashlib.sha512(x).digest()
        for x in inputs
    ]
    # The position goes on from one chunk to the next.
    in_chunks = "setattr(ecbatch._ops.estimate.Estimate, 'chunk_rows', lambda *_: 128)"
    found = with_seed(seed, f"{in_chunks} or {curve.name}.generate_keys(300)")
    assert found == [digest[: WIDTHS[curve.name]] for digest in digests]


@pytest.mark.parametrize("name", ["sm2", "ed25519", "x448", "sm9"])
def test_without_randomness_there_is_no_result(with_seed, native_device, name):
    code = f"import ecbatch; print(ecbatch.{name}.generate_keys(1, device={native_device!r}))"
    done = run_python(code, LD_PRELOAD=with_seed.preload, SEED="")
    assert (done.returncode, done.stdout) == (1, "")
    assert "no randomness from the system" in done.stderr
