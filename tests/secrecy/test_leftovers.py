"""What a call leaves behind in the process."""

import ctypes
import functools
import gc
import hashlib
import inspect
import mmap
import random

import numpy as np
import pytest

import ecbatch
from checks.cases.calls import subjects
from checks.cases.features import using_lanes
from checks.cases.operands import operands_for
from ecbatch import _native, p256, reference, sm9, to_device
from ecbatch._base.status import Cause
from ecbatch.reference import rfc8032
from support import ROOT
from support.cfrg import GROUPS, each_cfrg, peer_ecdh, peer_public_key, random_rows
from support.lanes import needs_ifma
from support.oracles import oracle
from support.other_curves import expected_of
from support.processes import SANITIZED, run_python
from support.rows import TOP, pack

# That of a key which is out of range, and the flag that some row is bad.
STATUSES = [Cause.RANGE, 1, Cause.MISMATCH | 2 << 5]  # The last ends a scan for silent payments.

# The secrets are kept with their bits inverted, so that the search cannot find its own copy.
FINDING = """
import os, re, sys, numpy as np, ecbatch

def found_among(wanted):
    flip, found = bytes(range(255, -1, -1)), set()
    with open("/proc/self/maps") as maps, open("/proc/self/mem", "rb", 0) as memory:
        for start, end in re.findall(r"^(\\w+)-(\\w+) rw-p", maps.read(), re.MULTILINE):
            try:
                memory.seek(int(start, 16))
                pages = np.frombuffer(memory.read(int(end, 16) - int(start, 16)), "(512,)u8")
                flipped = pages[pages.any(axis=1)].tobytes().translate(flip)  # Most are zeros.
                found.update(each for each in wanted if each in flipped)
            except OSError:
                pass
    return found

def end_next_call_with(report):
    # Polls go by the clock, so the first may come before a chunk has written all of its scratch.
    def poll(rows_done):
        if rows_done:
            report()
            os._exit(0)

    run = ecbatch._native.run
    ecbatch._native.run = lambda *a, **k: run(*a, **k | {"progress": poll, "chunk_rows": 2})
"""

# It looks for the order of bytes in which the arithmetic holds an integer, as Python never does.
SEARCH = (
    FINDING
    + """
def search(*inverted):
    return bool(found_among([bytes(each[::-1][8:24]) for each in inverted]))

curve, options = ecbatch.curve(sys.argv[1]), {"device": sys.argv[2], "threads": 2}
key, *derived = (np.frombuffer(bytes.fromhex(text), np.uint8) for text in sys.argv[3:])
keys = ~key[None].repeat(64, axis=0)
point = curve.fpmul(5, device="reference")
curve.sign(keys, b"message", deterministic=True, **options)
curve.ecdh(keys, point, **options)
keys[1] = 0
try:
    curve.sign(keys, b"message", deterministic=True, **options)
except ecbatch.InvalidRowError:
    print(search(key, *derived), end=" ")
planted = keys[0, ::-1].copy()
print(search(key))
"""
)


@pytest.mark.slow_on("_model")
@pytest.mark.skipif(SANITIZED, reason="its shadow is terabytes")
@pytest.mark.parametrize("host_device", ["cpu", "_model"])
def test_no_secret_stays_on_a_stack_or_in_scratch(curve, host_device):
    group, n = oracle(curve.name), curve.n
    (d,) = group.scalars("leftovers", 1)
    digest = group.digest(d, b"message")
    k = group.nonce_of(d, digest, group.sign_deterministic(d, digest, low_s=False))
    encoded = [value * 2**256 % n for value in (d, k, pow(k, -1, n), pow(d + 1, -1, n))]
    secrets = [pack(TOP ^ value).hex() for value in (d, k, group.times_g(5 * d)[0], *encoded)]
    done = run_python(SEARCH, curve.name, host_device, *secrets)
    assert done.stdout == "False True\n", done.stderr


@pytest.mark.slow_on("_model")
@pytest.mark.skipif(SANITIZED, reason="its shadow is terabytes")
@pytest.mark.parametrize(("host_device", "word_bits"), [("cpu", 64), ("_model", 32)])
@pytest.mark.parametrize("name", ["brainpoolP256r1", "p521"])
def test_nor_on_a_curve_that_is_not_tuned(name, host_device, word_bits):
    group = expected_of(ecbatch.curve(name))
    n, (d,) = group.n, group.scalars("leftovers", 1)
    digest = hashlib.new(group.hash, b"message").digest()
    k = next(reference.rfc6979.nonces(n, d, digest, group.hash))
    radix = 2 ** (-(-n.bit_length() // word_bits) * word_bits)
    encoded = [value * radix % n for value in (d, k, pow(k, -1, n))]
    top = 256**group.n_width - 1
    values = d, k, group.times_g(5 * d)[0], *encoded
    secrets = [group.scalar(top ^ value).hex() for value in values]
    done = run_python(SEARCH, name, host_device, *secrets)
    assert done.stdout == "False True\n", done.stderr


# These curves' bytes are in the arithmetic's own order, so the caller's arrays are zeroed first. A
# hash reads them as big-endian words of 4 or 8 bytes.
SEARCH_CFRG = (
    FINDING
    + """
curve, options = ecbatch.curve(sys.argv[1]), {"device": sys.argv[2], "threads": 2}
when, peer = sys.argv[3], bytes.fromhex(sys.argv[4])
secrets = {name: bytes.fromhex(text) for name, text in (each.split("=") for each in sys.argv[5:])}
names = {
    np.frombuffer(value[8:16], word).byteswap().tobytes(): name
    for name, value in secrets.items()
    for word in ("u1", "u4", "u8")
}

def report():
    print(*{names[each] for each in found_among(names)}, flush=True)

keys = ~np.frombuffer(secrets["key"], np.uint8)[None].repeat(64, axis=0)
call, other = (curve.ecdh, peer) if hasattr(curve, "ecdh") else (curve.sign, b"message")
curve.public_keys(keys, **options)
if when == "during":
    end_next_call_with(report)
    call(keys.repeat(2000, axis=0), other, **options)
call(keys[0], [other] * 64, **options)[:] = 0
result, ok = call(keys, [other] * 63 + [None], errors="mask", **options)
assert ok.sum() == 63
keys[:] = result[:] = 0
report()
"""
)


def cfrg_secrets(name, key, peer):
    """What comes of the key, by name. Clamping leaves the bytes that are searched for alone."""
    group, width = GROUPS[name], len(key)
    if name.startswith("x"):
        edwards = GROUPS[name.replace("x", "ed")]
        scalar = reference._integers.clamped(key, group.p.bit_length(), group.cofactor)
        numbers, secrets = {"reduced": scalar % edwards.n}, {"shared": peer_ecdh(name, key, peer)}
    else:
        scalar, prefix = rfc8032._expanded(group, key)
        nonce = rfc8032._reduced_hash(group, rfc8032._dom(group, b"", False) + prefix + b"message")
        radix = 256 ** (width // 8 * 8)
        numbers = {"scalar": scalar, "reduced": scalar % group.n, "nonce": nonce}
        numbers |= {"encoded": scalar * radix % group.n, "encoded nonce": nonce * radix % group.n}
        secrets = {"prefix": prefix}
    return {"key": key, **secrets, **{k: v.to_bytes(width, "little") for k, v in numbers.items()}}


@pytest.mark.slow_on("_model")
@pytest.mark.skipif(SANITIZED, reason="its shadow is terabytes")
@pytest.mark.parametrize("host_device", ["cpu", "_model"])
@each_cfrg
def test_nor_on_a_25519_or_448_curve(curve, host_device):
    key, other = random_rows(curve.name, "leftovers", 2)
    peer = peer_public_key(curve.name, other)
    secrets = [
        f"{name}={bytes(255 - byte for byte in value).hex()}"
        for name, value in cfrg_secrets(curve.name, key, peer).items()
    ]

    def found(when):
        done = run_python(SEARCH_CFRG, curve.name, host_device, when, peer.hex(), *secrets)
        assert done.returncode == 0, done.stderr
        return set(done.stdout.split())

    assert found("after") == set()
    # What scratch holds between two chunks must be found. The rest is only ever in a frame, or in
    # another call's scratch.
    in_scratch = {"shared"} if hasattr(curve, "ecdh") else {"scalar", "reduced", "prefix", "nonce"}
    assert found("during") >= {"key", *in_scratch}


# SM9's bytes are big-endian, so the arithmetic holds them swapped in eights, and SM3 in fours. A
# child searches, since reading the memory makes copies of it.
SEARCH_SM9 = (
    FINDING
    + """
from checks.cases.tables import using_tables

sm9, options, user = ecbatch.sm9, {"device": sys.argv[1], "threads": 1}, b"user"
secrets = {name: bytes.fromhex(text) for name, text in (each.split("=") for each in sys.argv[2:])}
sign_public, encrypt_public, point = (
    bytes(~np.frombuffer(secrets.pop(name), np.uint8))
    for name in ("sign_public", "encrypt_public", "point")
)
names = {
    np.frombuffer(value[8:16], word).byteswap().tobytes(): name
    for name, value in secrets.items()
    for word in ("u1", "u4", "u8")
}

def report(when):
    if os.fork() == 0:
        print(when, *{names[each] for each in found_among(names)}, flush=True)
        os._exit(0)
    os.wait()

def call(function, *operands, rows=2, **more):
    # A str names a secret. Each array that goes in or comes out is zeroed afterwards.
    def plain(value):
        if not isinstance(value, str):
            return value
        return ~np.frombuffer(secrets[value], np.uint8)[None].repeat(rows, axis=0)

    operands, more = [*map(plain, operands)], {name: plain(more[name]) for name in more}
    result = function(*operands, **more, **options)
    results = result if isinstance(result, tuple) else [getattr(result, "_data", result)]
    public = bytes(result[0]) if function == sm9.encrypt else None
    for array in (*operands, *more.values(), *results):
        if isinstance(array, np.ndarray):
            array[:] = 0
    return public

def with_the_users_keys():
    call(sm9.sign, sign_public, "signing_key", [b"message"] * 2, rows=1)
    call(sm9.decapsulate, "key", user, [point] * 2, rows=1)

def finish(rows):
    operands = encrypt_public, "key", user, user, "nonce", point
    call(sm9.exchange_finish, *operands, initiator=True, rows=rows)

with using_tables("without"):
    call(sm9.sign_keys, "master", [user] * 2, rows=1)
    call(sm9.encrypt_keys, "master", [user] * 2, rows=1)
    with_the_users_keys()
with using_tables("with"):
    call(sm9.sign, sign_public, "signing_key", b"message", unsafe_nonces="nonce")
    call(sm9.encapsulate, encrypt_public, [user] * 2, unsafe_nonces="nonce")
    sent = call(sm9.encrypt, encrypt_public, user, "plaintext", unsafe_nonces="nonce")
    call(sm9.decrypt, "key", user, sent, length=32)
    call(sm9.exchange_start, encrypt_public, [user] * 2, unsafe_nonces="nonce")
    finish(2)
    report("after")
    with_the_users_keys()
    report("kept")
    ecbatch.clear_caches()
    report("cleared")
    if options["device"] == "cpu":
        with_the_users_keys()
        for base in sm9.g1.fpmul(np.arange(1, 257), **options):
            sm9.g1.fpmul(1, base, **options)
        report("evicted")
        end_next_call_with(lambda: report("during"))
        finish(10**4)
"""
)


@functools.cache
def sm9_secrets():
    """What comes of a master secret and a nonce, and the public operands, by name."""
    ours, draw = reference.sm9, random.Random("leftovers")
    p, n = ours.P, ours.N
    master, nonce = draw.randrange(n), draw.randrange(n)
    public = ours.encrypt_master_public(master)
    signing_key, key = ours.sign_key(master, b"user"), ours.encrypt_key(master, b"user")
    shared, point = ours.encapsulate(public, b"user", nonce)
    w = ours.pairing(point, key).coefficients[0]
    # The first of Miller's lines is the tangent at the key, whose slope has 3 x^2 above the bar.
    line = ours.Fp2(3) * key[0] * key[0]
    scalar = master * pow(master + ours.h1(b"user", 3), -1, n) % n
    numbers = {"master": master, "nonce": nonce, "scalar": scalar, "w": w}
    in_fields = {"nonce": (nonce, n), "w": (w, p), "line": (line.c0, p)}
    in_fields |= {"key": (key[0].c0, p), "signing_key": (signing_key[0], p)}
    numbers |= {f"encoded_{name}": x * 2**256 % m for name, (x, m) in in_fields.items()}
    return {
        **{name: pack(value) for name, value in numbers.items()},
        "shared": shared,
        "plaintext": draw.randbytes(32),
        "signing_key": pack(*signing_key),
        "key": ours.G2.encode_point(key)[1:],
        "sign_public": ours.G2.encode_point(ours.sign_master_public(master))[1:],
        "encrypt_public": pack(*public),
        "point": pack(*point),
    }


@pytest.mark.slow_on("_model")
@pytest.mark.skipif(SANITIZED, reason="its shadow is terabytes")
@pytest.mark.parametrize("host_device", ["cpu", "_model"])
def test_nor_on_sm9_but_for_the_tables_of_one_key_while_they_are_cached(host_device):
    secrets = [
        f"{name}={bytes(255 - byte for byte in value).hex()}"
        for name, value in sm9_secrets().items()
    ]
    path = f"import sys; sys.path.append({str(ROOT)!r})"
    done = run_python(path + SEARCH_SM9, host_device, *secrets)
    assert done.returncode == 0, done.stderr
    found = {when: set(names) for when, *names in map(str.split, done.stdout.splitlines())}
    assert found["after"] == found["cleared"] == set()
    assert found["kept"] == {"encoded_signing_key", "encoded_line"}
    if host_device == "cpu":
        assert found["evicted"] == set()
        assert found["during"] >= {"key", "encoded_key", "nonce", "w", "encoded_w"}


def left_at_the_deepest(call):
    """How many bytes are not zero in the deepest 8 KiB of stack that our native code has written.

    Each function of the native module runs on one painted stack. NumPy and Python run on another:
    how deep their frames go is not ours to bound.
    """
    libc, paint, size = ctypes.CDLL(None), b"\xaa", 1 << 20
    stack = mmap.mmap(-1, size)
    stack.write(paint * size)
    attributes, thread = ctypes.create_string_buffer(128), ctypes.c_ulong()
    memory = (ctypes.c_char * size).from_buffer(stack)
    assert libc.pthread_attr_init(attributes) == 0
    assert libc.pthread_attr_setstack(attributes, memory, ctypes.c_size_t(size)) == 0

    def on_the_stack(function, *arguments, **options):
        results = []
        start = THREAD_START(lambda _: results.append(function(*arguments, **options)))
        assert libc.pthread_create(ctypes.byref(thread), attributes, start, None) == 0
        assert libc.pthread_join(thread, None) == 0
        return results.pop()

    with pytest.MonkeyPatch.context() as patch:
        for name, function in inspect.getmembers(_native, inspect.isroutine):
            patch.setattr(_native, name, functools.partial(on_the_stack, function))
        call()
    written = stack[:].lstrip(paint)
    assert written
    return len(written[: 8 << 10].replace(b"\0", b""))


THREAD_START = ctypes.CFUNCTYPE(None, ctypes.c_void_p)
RETURN_ADDRESSES = 64  # bytes that the wipes themselves may leave


@pytest.mark.slow_on("_model")
@pytest.mark.skipif(SANITIZED, reason="its frames are larger")
@pytest.mark.parametrize("host_device", ["cpu", "_model"])
@pytest.mark.parametrize("subject", list(subjects()), ids=lambda subject: subject.name)
def test_no_call_goes_deeper_in_the_stack_than_its_wipe(subject, host_device):
    assert_within_the_wipe(subject, host_device)


@needs_ifma
@pytest.mark.test_build
@pytest.mark.skipif(SANITIZED, reason="its frames are larger")
@pytest.mark.parametrize("subject", list(subjects()), ids=lambda subject: subject.name)
def test_nor_in_scalar_code_whose_wipe_is_shorter_than_that_of_the_lanes(subject):
    with using_lanes(None):
        assert_within_the_wipe(subject, "cpu")


def assert_within_the_wipe(subject, host_device):
    # The model is slow at doubles, and at pairings.
    rows = 2 if subject.curve._domain.cfrg or subject.curve is sm9 else 8
    operands = operands_for(subject.curve, subject.random_secrets(rows), "cpu")
    for call in subject.calls_on(host_device):
        if call.on_device:
            bound = call.bind(subject.owner, operands, host_device)
            bound()  # The first call also imports, and runs the self-test.
            assert left_at_the_deepest(bound) <= RETURN_ADDRESSES, call


@pytest.mark.skipif(SANITIZED, reason="its frames are larger")
def test_frames_below_the_wipe_are_found(monkeypatch):
    nested = []
    for _ in range(500):
        nested = [nested]

    def too_deep(*arguments, **options):
        repr(nested)
        return run(*arguments, **options)

    run = _native.run
    monkeypatch.setattr(_native, "run", too_deep)
    assert left_at_the_deepest(lambda: p256.public_keys(1, device="cpu")) > RETURN_ADDRESSES


def held(kind):
    """A copy of each buffer of that kind which the GPU's runner is keeping."""
    _native.wait_for_all_streams(0)
    for address, size in _native.held_buffers(0)[kind]:
        if kind == "pinned" and size:
            yield ctypes.string_at(address, size)
        elif size:
            copy = np.empty(size, np.uint8)
            _native.download(0, copy, address, 4)
            yield copy.tobytes()


def left_behind():
    """The kinds of buffer that hold anything. Statuses are public, and stay in pinned memory."""
    kinds = {"pinned": b"\0" + bytes(STATUSES), "workspaces": b"\0", "arrays": b"\0"}
    buffers = {kind: list(held(kind)) for kind in kinds}
    assert buffers["pinned"]
    assert buffers["workspaces"]
    return {
        kind for kind in kinds if any(each.translate(None, kinds[kind]) for each in buffers[kind])
    }


@pytest.fixture
def clean_gpu(gpu):
    gc.collect()
    ecbatch.clear_caches()
    return gpu


@pytest.mark.unsanitized
@pytest.mark.parametrize("subject", list(subjects()), ids=lambda subject: subject.name)
def test_every_call_wipes_its_buffers(clean_gpu, subject):
    operands = operands_for(subject.curve, subject.random_secrets(300), "cpu")
    if subject.curve is sm9:
        # Each operation has a self-test at its first use, whose bad rows leave their statuses.
        for call in subject.calls:
            call.bind(subject.owner, operands, clean_gpu)()
        ecbatch.clear_caches()
    for call in subject.calls:
        if call.on_device:
            call.bind(subject.owner, operands, clean_gpu)()
            assert left_behind() == set(), call


@pytest.mark.unsanitized
def test_the_search_finds_what_is_not_wiped(clean_gpu, monkeypatch):
    monkeypatch.setattr("ecbatch._ops.operation.Operation.has_secret", lambda *_: False)
    keys = p256.generate_keys(300, device="cpu")
    p256.sign_digest(keys, keys[::-1], device=clean_gpu)
    assert left_behind() == {"pinned", "workspaces"}
    assert any(keys[-1].tobytes() in each for each in held("workspaces"))


@pytest.mark.unsanitized
@pytest.mark.parametrize("place", [np.asarray, to_device])
def test_a_call_that_raises_for_a_bad_row_wipes_too(clean_gpu, place):
    keys = p256.generate_keys(200_000, device="cpu")
    keys[77] = 0
    with pytest.raises(ecbatch.InvalidRowError):
        p256.ecdh(place(keys), oracle("p256").point(5), device=clean_gpu)
    gc.collect()
    assert left_behind() == set()


@pytest.mark.unsanitized
@pytest.mark.parametrize("stop_in", ["chunks", "a long message"])
def test_a_call_that_is_stopped_wipes_too(clean_gpu, monkeypatch, stop_in):
    def stop(_):
        raise KeyboardInterrupt

    keys, run = p256.generate_keys(2**22, device=clean_gpu), _native.run
    monkeypatch.setattr(_native, "run", lambda *a, **k: run(*a, **k | {"progress": stop}))
    with pytest.raises(KeyboardInterrupt):
        if stop_in == "chunks":
            p256.upmul(keys, oracle("p256").point(5), method="affine", device=clean_gpu)
        else:
            p256.sign(keys[0], keys.reshape(-1), device=clean_gpu)
    assert left_behind() == set()


@pytest.mark.unsanitized
def test_a_dropped_array_is_wiped_unless_another_library_may_be_reading_it(clean_gpu):
    keys = to_device(p256.generate_keys(300, device="cpu"))
    shared = p256.ecdh(keys, oracle("p256").point(5))
    del shared
    assert _native.held_buffers(0)["arrays"]
    assert left_behind() == set()
    address = keys.__cuda_array_interface__["data"][0]
    del keys
    assert left_behind() == {"arrays"}
    # Its block is wiped all the same before a slightly smaller array takes it.
    smaller = to_device(np.zeros(9000, np.uint8))
    assert smaller.__cuda_array_interface__["data"][0] == address
    del smaller
    assert left_behind() == set()
    ecbatch.clear_caches()
    assert not _native.held_buffers(0)["arrays"]
