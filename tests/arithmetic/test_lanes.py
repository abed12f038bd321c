"""Whole calls in the lanes: every size of last pack, and a bad or exceptional row in each lane.

The scalar code is the oracle. The other tests hold it to the reference, one row at a time.
"""

import platform
import random
import shutil
import subprocess
import sys

import numpy as np
import pytest

import ecbatch
from checks.cases.features import using_lanes
from ecbatch import _native
from ecbatch._cli.bench import SECP160R1, random_rows
from support.processes import SANITIZED

pytestmark = pytest.mark.test_build

CPU = {"device": "cpu", "threads": 1}
MAIN = ["sm2", "p256", "secp256k1"]
# For each size of the shared code. Their a is -3 or neither, and the first has an n above its p.
OTHERS = ["secp160r1", "brainpoolP256r1", "p384", "p521"]


def named(name):
    return ecbatch.Curve(*SECP160R1) if name == "secp160r1" else ecbatch.curve(name)


def listed(result):
    if isinstance(result, tuple):
        values, good = result  # A bad row's shared secret is random.
        return listed(values[good]), listed(good)
    return result.tolist() if isinstance(result, np.ndarray) else list(result)


def assert_as_scalar(function, *operands, **options):
    found = function(*operands, **CPU, **options)
    with using_lanes(None):
        assert listed(found) == listed(function(*operands, **CPU, **options))
    return found


def keys_and_points(curve, rows):
    with using_lanes(None):
        keys = curve.generate_keys(rows, **CPU)
        return keys, curve.public_keys(np.roll(keys, 1, 0), **CPU)


@pytest.mark.parametrize("name", [*MAIN, *OTHERS, "ed25519", "ed448"])
def test_the_lanes_take_two_rows_and_leave_one_to_the_scalar_code(lanes, name):
    curve = named(name)
    curve.fpmul(1, **CPU)  # The first call may run the self-test.
    counts = [_native.model_packs()]
    for rows in 1, 2:
        curve.fpmul([5] * rows, **CPU)
        counts.append(_native.model_packs())
    assert np.diff(counts).tolist() == [0, lanes == "ifma_model"]


@pytest.mark.parametrize("name", ["p256", "ed25519", "x25519"])
def test_every_size_of_the_last_pack(lanes, name):
    curve = named(name)
    keys, points = keys_and_points(curve, 17)
    for rows in range(2, 18):
        assert_as_scalar(curve.public_keys, keys[:rows])
        if name == "ed25519":
            signatures = assert_as_scalar(curve.sign, keys[:rows], b"message")
            public_keys = curve.public_keys(keys[:rows], **CPU)
            assert curve.verify(public_keys, b"message", signatures, **CPU).all()
        else:
            assert_as_scalar(curve.ecdh, keys[:rows], points[:rows])


@pytest.mark.parametrize("rows", [24, 31, 32, 33, 32 + 9])
@pytest.mark.parametrize("name", ["p256", "ed25519"])
def test_rows_around_those_that_share_a_window(lanes, name, rows):
    curve = named(name)
    assert_as_scalar(curve.public_keys, keys_and_points(curve, rows)[0])


def test_rows_beyond_those_that_share_an_inversion(lanes):
    assert_as_scalar(ecbatch.secp256k1.ecdh, *keys_and_points(ecbatch.secp256k1, 64 + 9))


@pytest.mark.parametrize("name", MAIN + OTHERS)
def test_scalars_whose_last_addition_is_a_doubling_or_gives_infinity(lanes, name):
    """A last digit d meets the same point if the scalar is 2 d, and its negative if that is 0."""
    curve = named(name)
    n, few = curve.n, lanes == "ifma_model" and name in OTHERS
    # The scalar 2 d is taken as the odd number 2 d + n or 2 d - n, whose last digit is as follows.
    own = [2 * d for d in range(-31, 32, 2) if (2 * d + (n if d < 0 else -n)) % 64 - 32 == d]
    scalars = [0, 1, n - 1, *own, 2, n - 2]
    scalars += [] if few else [*range(3, 64), *range(n - 64, n - 2)]
    points = keys_and_points(curve, len(scalars))[1]
    assert_as_scalar(curve.upmul, [k % n for k in scalars], points)

    top = (n.bit_length() - 1) // 6 * 6
    doubled = [2 * d << top for d in range(-63, 64, 2) if abs(d) - 1 << top < n]
    jacobian = {"method": "jacobian"} if name in MAIN else {}
    for vartime in False, True:
        scalars = [k % n for k in (0, 1, n - 1, *doubled)]
        assert_as_scalar(curve.fpmul, scalars, vartime=vartime, **jacobian)


def test_halves_of_a_scalar_that_are_small_or_zero(lanes):
    curve = ecbatch.secp256k1
    root = pow(3, (curve.n - 1) // 3, curve.n)
    assert root != 1
    halves = [0, 1, -1, 2, -2, 30, -62] if lanes == "ifma_model" else range(-64, 65, 2)
    scalars = [(u + v * r) % curve.n for r in (root, root**2) for u in halves for v in halves]
    assert_as_scalar(curve.upmul, scalars, keys_and_points(curve, len(scalars))[1])


def in_each_lane(good, bad):
    """Eight packs, each with one bad row. `good` has 64 rows."""
    return [bad if row % 9 == 0 else bytes(value) for row, value in enumerate(good)]


@pytest.mark.parametrize("name", MAIN)
def test_a_bad_row_or_infinity_in_each_lane(lanes, name):
    curve = named(name)
    keys, points = keys_and_points(curve, 64)
    _, good = assert_as_scalar(curve.ecdh, keys, in_each_lane(points, b"\1" * 64), errors="mask")
    assert np.flatnonzero(~good).tolist() == list(range(0, 64, 9))
    products = assert_as_scalar(curve.upmul, keys, in_each_lane(points, bytes(64)))
    assert np.flatnonzero(~products.any(1)).tolist() == list(range(0, 64, 9))


@pytest.mark.parametrize("name", ["p256", "secp256k1"])
@pytest.mark.parametrize("meets", ["the same point", "its negative", "infinity at the end"])
def test_an_exceptional_verification_in_each_lane(lanes, name, meets):
    """The sum starts at b Q, and its first term is the lowest 12-bit digit of a, times G."""
    curve, draw = named(name), random.Random(meets)
    n, rows = curve.n, []
    for row in range(64):
        a, b, d = (draw.randrange(n) | 1 for _ in range(3))
        digit = a % 2**13 - 2**12
        if row % 9 == 0:
            start = {"the same point": digit, "its negative": -digit}.get(meets, -a)
            d = start * pow(b, -1, n) % n
        rows.append((a, b, d, (a + b * d) % n))
    with using_lanes(None):
        public_keys = curve.public_keys([row[2] for row in rows], **CPU)
        commitments = curve.fpmul([row[3] or 1 for row in rows], **CPU)
    digests, signatures = [], []
    for (a, b, *_), commitment in zip(rows, commitments, strict=True):
        r = int.from_bytes(commitment[:32].tobytes(), "big") % n
        s = r * pow(b, -1, n) % n
        digests.append((a * s % n).to_bytes(32, "big"))
        signatures.append((r << 256 | s).to_bytes(64, "big"))
    verdicts = curve.verify_digest(public_keys, digests, signatures, low_s=False, **CPU)
    assert verdicts.tolist() == [row[3] != 0 for row in rows]
    assert verdicts.all() == (meets != "infinity at the end")


@pytest.mark.parametrize("name", MAIN + OTHERS)
def test_signatures(lanes, name):
    curve = named(name)
    keys, _ = keys_and_points(curve, 7)
    signatures = assert_as_scalar(curve.sign, keys, b"message", deterministic=True)
    signatures[3, -1] ^= 1
    verdicts = curve.verify(curve.public_keys(keys, **CPU), b"message", signatures, **CPU)
    assert verdicts.tolist() == [row != 3 for row in range(7)]


@pytest.mark.parametrize("name", [*MAIN, *OTHERS, "p224"])
def test_square_roots_among_rows_that_need_none(lanes, name):
    curve = named(name)
    points = keys_and_points(curve, 27)[1]
    short = curve.encode_points(points, compressed=True, **CPU)
    short[::5, -1] ^= 1  # About half of these then have no y.
    mixed = [bytes((points if row % 4 == 1 else short)[row]) for row in range(27)]
    found, _ = assert_as_scalar(curve.negate, mixed, errors="mask")
    intact = np.arange(27) % 5 != 0
    assert (found[intact] == curve.negate(points, **CPU)[intact]).all()
    assert_as_scalar(curve.field.sqrt, [*range(10), curve.p - 1], errors="mask")


@pytest.mark.parametrize("name", [*MAIN, "p384", "p521"])
def test_hashing_to_a_curve(lanes, name):
    assert_as_scalar(named(name).hash_to_curve, random_rows(11, 20), b"a tag")


# Around the ends of the padding and of blocks, and of what the lanes take.
LENGTHS = [0, 1, 14, 15, 16, 23, 24, 32, 47, 48, 79, 80, 87, 88, 200, 494, 495]


@pytest.mark.parametrize("longest", [495, 496, 768, 769, 40_000])
def test_messages_of_uneven_length(lanes, longest):
    messages = [random.Random(size).randbytes(size) for size in (*LENGTHS, longest)]
    keys = keys_and_points(ecbatch.sm2, len(messages))[0]
    ids = [message[:769] for message in reversed(messages)]
    assert_as_scalar(ecbatch.sm2.sign, keys, messages, user_id=ids, deterministic=True)
    assert_as_scalar(ecbatch.ed25519.sign, keys, messages)
    assert_as_scalar(ecbatch.ed25519.sign, keys, messages, context=bytes(range(255)))


def test_messages_with_a_stride_or_a_prehash(lanes):
    keys, messages = keys_and_points(ecbatch.sm2, 5)[0], random_rows(5, 100)[:, ::-2]
    assert_as_scalar(ecbatch.sm2.sign, keys[0], messages, deterministic=True)
    assert_as_scalar(ecbatch.ed25519.sign, keys, messages, prehash=True)


def test_recovery_and_schnorr(lanes):
    curve = ecbatch.secp256k1
    keys, digests = keys_and_points(curve, 19)[0], random_rows(19, 32)
    signatures = curve.sign_recoverable(keys, digests, **CPU)
    signatures[::6, 31] ^= 1
    signatures[4] = [*bytes(31), 2, *signatures[4, 32:64], 2]  # x = 2 + n is on the curve
    points, good = assert_as_scalar(curve.recover, digests, signatures, errors="mask")
    assert good[4] and (points[1] == curve.public_keys(keys, **CPU)[1]).all()

    x_only = curve.public_keys(keys, **CPU)[:, :32].copy()
    x_only[::6, 31] ^= 1
    verdicts = curve.schnorr_verify(
        x_only, digests, curve.schnorr_sign(keys, digests, **CPU), **CPU
    )
    assert verdicts.tolist() == [row % 6 != 0 for row in range(19)]


@pytest.mark.parametrize(
    ("name", "p"), [("x25519", 2**255 - 19), ("x448", 2**448 - 2**224 - 1)], ids=["x25519", "x448"]
)
def test_the_ladder_at_the_ends_of_u(lanes, name, p):
    curve = named(name)
    keys, points = keys_and_points(curve, 15)
    width = keys.shape[1]
    for row, u in enumerate([0, 1, 2, p - 1, p, p + 1, 256**width - 1]):
        points[2 * row] = list(u.to_bytes(width, "little"))
    _, good = assert_as_scalar(curve.ecdh, keys, points, errors="mask")
    assert np.flatnonzero(~good).tolist() == [0, 2, 6, 8, 10]


@pytest.mark.parametrize("name", ["ed25519", "ed448"])
def test_edwards_curves(lanes, name):
    curve = named(name)
    keys, points = keys_and_points(curve, 8)
    n = getattr(ecbatch.reference.rfc8032, name.upper()).n
    scalars = [0, 1, 2, n - 1, n - 2, 14, 30, n // 3]
    assert_as_scalar(curve.fpmul, scalars)
    points[5, 0] ^= 1  # It is then off the curve, or almost surely outside the subgroup.
    assert_as_scalar(curve.upmul, scalars, points, errors="mask")
    signatures = assert_as_scalar(curve.sign, keys, b"message")
    signatures[3, keys.shape[1]] ^= 1
    verdicts = curve.verify(curve.public_keys(keys, **CPU), b"message", signatures, **CPU)
    assert verdicts.tolist() == [row != 3 for row in range(8)]


def test_the_first_group_of_sm9(lanes):
    group, n = ecbatch.sm9.g1, ecbatch.reference.sm9.N
    scalars = [0, 1, 2, n - 1, n - 2, *(n // d for d in range(2, 8))]
    points = assert_as_scalar(group.fpmul, scalars)
    assert_as_scalar(group.upmul, scalars[::-1], points)


EMULATED = """
import ecbatch
from ecbatch import _native
curve = ecbatch.curve("x25519")
keys = bytes(range(32)), bytes(range(1, 33))
print(curve.ecdh(keys, curve.public_keys(keys[::-1], device="cpu"), device="cpu").tobytes().hex())
print(*_native.cpu_features())
"""


@pytest.mark.slow
@pytest.mark.skipif(platform.machine() != "x86_64", reason="the lanes are those of x86-64")
@pytest.mark.skipif(not shutil.which("qemu-x86_64"), reason="qemu-user is not installed")
@pytest.mark.skipif(SANITIZED, reason="the emulator has no room for its shadow")
def test_the_same_library_runs_on_a_processor_without_avx():
    def run(*emulator, features=""):
        # A core type that is set for the real processor would make NumPy itself use AVX.
        settings = "-u", "OPENBLAS_CORETYPE", f"ECBATCH_CPU_FEATURES={features}"
        command = ["env", *settings, *emulator, sys.executable, "-c", EMULATED]
        return subprocess.run(command, capture_output=True, text=True)

    nehalem = "qemu-x86_64", "-cpu", "Nehalem"
    emulated = run(*nehalem)
    assert emulated.stdout.splitlines() == [run().stdout.splitlines()[0], ""], emulated.stderr
    # The emulator does refuse the lanes.
    assert "Illegal instruction" in run(*nehalem, features="ifma").stderr
