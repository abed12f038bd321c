"""Every call on the curves whose numbers are run-time values, against the reference."""

import itertools
import random

import numpy as np
import pytest

import ecbatch
from ecbatch import FormatWarning, InvalidRowError, reference
from support.native import set_chunk_rows
from support.oracles import HASHES, peer_digest
from support.other_curves import CUSTOM, NAMED, curve_named, expected_of
from support.rows import (
    affordable,
    assert_rows,
    byte_form,
    compress,
    limb_form,
    pack,
    rows,
    to_der,
    unpack,
)

LARGE = [name for name in (*NAMED, *CUSTOM) if name != "toy-17"]
every_curve = pytest.mark.parametrize("name", [*NAMED, *CUSTOM])
large_curves = pytest.mark.parametrize("name", LARGE)
# One for each suite, with p and n of different widths where there is such a one.
SOME = ["secp160r1", "193-192", "256-257", "p521"]
some_curves = pytest.mark.parametrize("name", SOME)
# The model takes several times as long as the CPU, so a quick run gives it one curve of each suite.
pytestmark = [pytest.mark.slow_on(name, "_model") for name in LARGE if name not in SOME]


@pytest.fixture
def curve(name):
    return curve_named(name)


@pytest.fixture
def want(curve):
    return expected_of(curve)


def rows_worth_a_table(device):
    return 33_000 if device == "cuda" else 750


def usable_signatures(want, hash_name, count):
    """Keys, messages, digests, nonces and signatures."""
    found = []
    for i, (key, nonce) in enumerate(itertools.pairwise(want.scalars("signing", 1 + count))):
        digest = peer_digest(hash_name, message := bytes(range(31 * i % 200)))
        if signature := want.sign(key, digest, nonce):
            found.append((key, message, digest, nonce, signature))
    return map(list, zip(*found, strict=True))


@every_curve
@pytest.mark.parametrize("vartime", [False, True])
def test_multiplying(curve, want, device, vartime):
    scalars = affordable(device, want.scalars("k", 4) + want.edge_scalars(), 2)
    points, options = list(map(want.point, scalars)), {"vartime": vartime, "device": device}
    assert_rows(curve.fpmul(scalars, **options), points, scalars)
    assert_rows(curve.upmul(scalars, want.point(1), **options), points, scalars)
    ks = affordable(device, want.scalars("k", 4), 1)
    found = curve.upmul(ks + ks, [*map(want.point, ks), *[want.point(0)] * len(ks)], **options)
    assert_rows(found, [want.point(k * k) for k in ks] + [want.point(0)] * len(ks))


@every_curve
@pytest.mark.parametrize("vartime", [False, True])
def test_a_base_with_a_table_and_without(curve, want, native_device, vartime):
    scalars = want.edge_scalars()
    negated = [want.point(-k) for k in scalars]
    for count in (3, rows_worth_a_table(native_device)):
        column, expected = (
            list(itertools.islice(itertools.cycle(c), count)) for c in (scalars, negated)
        )
        found = curve.fpmul(column, want.point(-1), vartime=vartime, device=native_device)
        assert_rows(found, expected)


@every_curve
def test_the_group_law(curve, want, device):
    k, other = want.scalars("k", 2)
    logs = [0, 1, 2, -1, k, -k, other]
    pairs, points = list(itertools.product(logs, repeat=2)), list(map(want.point, logs))
    columns = ([want.point(pair[i]) for pair in pairs] for i in (0, 1))
    assert_rows(curve.add(*columns, device=device), [want.point(a + b) for a, b in pairs], pairs)
    assert_rows(curve.double(points, device=device), [want.point(2 * a) for a in logs])
    assert_rows(curve.negate(points, device=device), [want.point(-a) for a in logs])


@large_curves
def test_point_encodings(curve, want, device):
    points = [want.point(k) for k in (1, 2, 3, -1, -2, -3)]
    long, short = [b"\x04" + point for point in points], list(map(compress, points))
    assert_rows(curve.encode_points(points, compressed=True, device=device), short)
    assert_rows(curve.encode_points(short + long + points, device=device), long * 3)
    assert_rows(curve.encode_points(byte_form(short), device=device), long)


@large_curves
def test_bad_points(curve, want, device):
    p, size, good = want.p, want.p_width, want.point(5)
    x, y = want.times_g(5)
    low = next(filter(None, (want.group.lift_x(x, False) for x in range(99))))
    no_x = next(x for x in range(99) if want.group.lift_x(x, False) is None)
    bad = [want.row((x, y ^ 1)), want.row((x, 0)), want.row((p, p)), b"\xff" * 2 * size]
    bad += [b"\x02" + pack(no_x, width=size), b"\x02" + pack(p, width=size), b"\x03" + good]
    bad += [b"\x04" + good[:size], good[:size], good[:-1], good + b"\0\0", b""]
    if low[0] + p < 256**size:
        bad += [want.row((low[0] + p, low[1])), compress(want.row((low[0] + p, low[1])))]
    column = [good, *bad, want.row(low)]
    verdicts = [True, *[False] * len(bad), True]
    assert_rows(curve.is_valid_point([*column, want.point(0)], device=device), [*verdicts, False])
    for call in (curve.upmul, curve.ecdh):
        assert_rows(call(1, column, errors="mask", device=device)[1], verdicts)


@every_curve
def test_keys_and_ecdh(curve, want, device):
    ours, theirs = (affordable(device, want.scalars(seed, 3), 1) for seed in "ab")
    assert_rows(curve.public_keys(ours, device=device), list(map(want.point, ours)))
    shared = [want.point(a * b)[: want.p_width] for a, b in zip(ours, theirs, strict=True)]
    assert_rows(curve.ecdh(ours, list(map(want.point, theirs)), device=device), shared)
    keys = [0, 1, want.n, want.n + 1, 256**want.n_width - 1, 256**want.n_width]
    assert_rows(curve.public_keys(keys, errors="mask", device=device)[1], [k == 1 for k in keys])


@every_curve
def test_generated_keys_fill_their_range(curve, want, device):
    keys = curve.generate_keys(4000, device=device)
    assert keys.shape == (4000, want.n_width)
    values = ecbatch.to_ints(keys)
    assert all(0 < key < want.n for key in values)
    assert len(set(values)) >= min(3990, want.n - 1)
    # Each count has a mean of 2,000 and a deviation of 32.
    assert abs(sum(key > want.n // 2 for key in values) - 2000) < 220
    assert abs(sum(key % 2 for key in values) - 2000) < 220


@every_curve
@pytest.mark.parametrize("hash_name", HASHES)
def test_signing_with_each_hash(curve, want, native_device, hash_name):
    keys, messages, digests, nonces, signatures = usable_signatures(want, hash_name, 6)
    points, options = list(map(want.point, keys)), {"hash": hash_name, "device": native_device}
    assert_rows(curve.sign(keys, messages, unsafe_nonces=nonces, **options), signatures)
    for form in (digests, limb_form(digests, len(digests[0]))):
        assert_rows(curve.sign_digest(keys, form, unsafe_nonces=nonces, **options), signatures)
        assert curve.verify_digest(points, form, signatures, **options).all()
    assert curve.verify(points, messages, signatures, **options).all()
    expected = list(map(want.sign_deterministic, keys[:2], digests, itertools.repeat(hash_name)))
    assert_rows(curve.sign(keys[:2], messages[:2], deterministic=True, **options), expected)


@every_curve
def test_the_default_hash_and_hedged_nonces(curve, want, device):
    (key,), count = want.scalars("k", 1), len(affordable(device, range(50), 1))
    digest = peer_digest(want.hash, b"message")
    signatures = rows(curve.sign(key, [b"message"] * count, device=device))
    assert len(set(signatures)) == count or want.n < 2**16
    r, s = unpack(signatures[-1], want.n_width)
    assert reference.ecdsa.verify_digest(want.group, want.times_g(key), digest, r, s)
    assert curve.verify_digest(want.point(key), digest, signatures, device=device).all()


@large_curves
def test_a_hedged_nonce_is_new_in_each_call(curve, native_device):
    first, second = (rows(curve.sign(1, [b""] * 3, device=native_device)) for _ in range(2))
    assert len({*first, *second}) == 6


@large_curves
def test_the_special_cases_of_verifying(curve, want, device):
    n, p, group = want.n, want.p, want.group
    d, u1, u2 = want.scalars("verifying", 3)
    cases = {}

    def case(label, valid, key, u1, u2, x, shift=(0, 0)):
        """The verifier is steered to u1 G + u2 key, and to compare its x with this one."""
        s = x * pow(u2, -1, n) % n
        digest, pair = want.digest(u1 * s % n), (x % n + shift[0], s + shift[1])
        if digest and max(pair) < 256**want.n_width:
            cases[label] = want.row(key), digest, want.scalar(*pair), valid

    def small_e(x):
        """A u1 for u2 = 1, which a digest can give even if it is shorter than n."""
        return 5 * pow(x, -1, n) % n

    def reaching(total, u1):
        return group.add(total, want.times_g(-u1))

    q, x = want.times_g(d), want.times_g(u2 * d)[0]
    case("e = 0", True, q, 0, u2, x)
    case("ordinary", True, q, u1, u2, want.times_g(u1 + u2 * d)[0])
    case("negated key", False, group.negate(q), u1, u2, want.times_g(u1 + u2 * d)[0])
    twice = want.times_g(14)[0]
    u = 7
    for label, valid, sign, at in (("equal", True, 1, twice), ("opposite", False, -1, twice)):
        # With e = 5, u2 is u1 r / e.
        v = u * at * pow(5, -1, n) % n
        case(f"{label} halves", valid, want.times_g(sign * u * pow(v, -1, n)), u, v, at)
    for label, start, step in (("low", 1, 1), ("high", p - 1, -1), ("n", n + 1, 1)):
        xs = range(start, max(0, min(p, start + 200 * step)), step)
        if total := next(filter(None, (group.lift_x(x, False) for x in xs if x % n)), None):
            x = total[0]
            key = reaching(total, small_e(x))
            case(f"x(R) {label}", True, key, small_e(x), 1, x)
            case(f"x(R) {label}, r + n", False, key, small_e(x), 1, x, (n, 0))
            case(f"x(R) {label}, s + n", False, key, small_e(x), 1, x, (0, n))
            # r + n, or r itself where n is the larger, equals x(R) only mod p.
            if (x + p) % n:
                u = small_e(x + p)
                case(f"x(R) {label} + p", False, reaching(total, u), u, 1, x + p)
    assert {"equal halves", "opposite halves", "x(R) high", "x(R) low + p"} <= set(cases)
    labels = affordable(device, cases, 3)
    *columns, verdicts = zip(*map(cases.get, labels), strict=True)
    assert_rows(curve.verify_digest(*columns, hash="sha512", device=device), verdicts, labels)


@every_curve
def test_one_key_for_many_rows(curve, want, native_device):
    (key,), count = want.scalars("k", 1), rows_worth_a_table(native_device)
    digests = np.frombuffer(random.Random(1).randbytes(32 * count), np.uint8).reshape(-1, 32)
    options = {"hash": "sha256", "device": native_device}
    signatures = curve.sign_digest(key, digests, **options)
    step = count // 3
    signatures[::step, : want.n_width] = signatures[1::step, : want.n_width]
    expected = np.ones(count, bool)
    expected[::step] = [
        reference.ecdsa.verify_digest(
            want.group, want.times_g(key), bytes(digest), *unpack(bytes(row), want.n_width)
        )
        for digest, row in zip(digests[::step], signatures[::step], strict=True)
    ]
    assert_rows(
        curve.verify_digest(want.point(key), digests, signatures, **options), rows(expected)
    )


@every_curve
def test_low_s(curve, want, native_device):
    keys, messages, _, nonces, signatures = usable_signatures(want, want.hash, 6)
    pairs = [unpack(row, want.n_width) for row in signatures]
    low = [want.scalar(r, min(s, want.n - s)) for r, s in pairs]
    high = [want.scalar(r, max(s, want.n - s)) for r, s in pairs]
    found = curve.sign(keys, messages, unsafe_nonces=nonces, low_s=True, device=native_device)
    assert_rows(found, low)
    operands = list(map(want.point, keys)) * 2, messages * 2, low + high
    assert curve.verify(*operands, device=native_device).all()
    found = curve.verify(*operands, low_s=True, device=native_device)
    assert_rows(found, [True] * len(low) + [False] * len(high))


@every_curve
def test_der(curve, want, device):
    n = want.n
    # Around 60 bytes each, the sequence's length changes its form.
    values = [1, 127, 128, n - 1, *(2**bits - 1 for bits in (479, 487, 488, 495, 503, 519))]
    pairs = list(itertools.product([v for v in values if v < n], repeat=2))
    raw = [want.scalar(*pair) for pair in pairs]
    encoded = list(map(to_der, raw))
    assert_rows(curve.signatures_to_der(raw, device=device), encoded)
    assert_rows(curve.signatures_from_der(encoded, device=device), raw)
    bad = [reference.der.encode_signature(*pair) for pair in ((0, 1), (1, n), (n << 8, 1))]
    for row in encoded:
        body = row[2 + (row[1] == 0x81) :]
        forms = bytes([len(body)]), bytes([0x81, len(body)]), bytes([0x82, 0, len(body)])
        bad += [other for form in forms if (other := b"\x30" + form + body) != row]
        bad += [row[:-1], row + b"\0"]
    assert not curve.signatures_from_der(bad, errors="mask", device=device)[1].any()


@some_curves
def test_signing_and_verifying_der(curve, want, device):
    keys, messages, _, nonces, signatures = usable_signatures(want, want.hash, 1)
    options, points = {"encoding": "der", "device": device}, list(map(want.point, keys))
    found = curve.sign(keys, messages, unsafe_nonces=nonces, **options)
    assert_rows(found, list(map(to_der, signatures)))
    assert curve.verify(points, messages, found, **options).all()
    with pytest.warns(FormatWarning, match="these look like raw"):
        assert not curve.verify(points, messages, signatures, **options).any()
    with pytest.warns(FormatWarning, match="these look like DER"):
        assert not curve.verify(points, messages, found, device=device).any()


@every_curve
def test_limb_form(curve, want, device):
    keys, messages, _, nonces, signatures = usable_signatures(want, want.hash, 3)
    keys, messages, nonces, signatures = (
        affordable(device, column, 1) for column in (keys, messages, nonces, signatures)
    )
    scalars = limb_form(map(want.scalar, keys), want.n_width)
    points = limb_form(map(want.point, keys), want.p_width)
    pairs = limb_form(signatures, want.n_width)
    for found, expected in (
        (curve.fpmul(scalars, device=device), points),
        (curve.negate(curve.negate(points, device=device), device=device), points),
        (curve.sign(scalars, messages, unsafe_nonces=nonces, device=device), pairs),
    ):
        assert found.flags.f_contiguous
        assert (found.dtype, found.tolist()) == (np.uint32, expected.tolist())
    assert curve.verify(points, messages, pairs, device=device).all()
    assert_rows(curve.fpmul([1], points[:1], device=device), [want.point(keys[0])])
    assert_rows(curve.signatures_to_der(pairs, device=device), list(map(to_der, signatures)))


def test_limbs_beyond_the_bytes_are_not_dropped(device):
    curve, want = ecbatch.p521, expected_of(ecbatch.p521)
    signature = want.sign(3, peer_digest("sha512", b""), 2)

    def raised(row, limb):
        limbs = limb_form([row], 66)
        limbs[0, limb] |= 1 << 16
        return limbs

    for call, kind in ((curve.fpmul, "scalar"), (curve.public_keys, "private key")):
        with pytest.raises(InvalidRowError, match=f"the {kind} is out of range"):
            call(raised(want.scalar(3), 16), device=device)
    for limb in (16, 33):
        with pytest.raises(InvalidRowError, match="is not a point of the curve"):
            curve.negate(raised(want.point(3), limb), device=device)
        assert not curve.verify(want.point(3), b"", raised(signature, limb), device=device).any()
        assert curve.explain(want.point(3), b"", raised(signature, limb), device=device) == {
            0: "the signature is out of range"
        }
    with pytest.raises(ValueError, match="the private key is too large"):
        curve.dump_private_key(raised(want.scalar(3), 16))


@some_curves
def test_chunks_and_bad_rows(curve, want, native_device, monkeypatch):
    set_chunk_rows(monkeypatch, 5)
    keys = [0 if i % 4 == 1 else i + 1 for i in range(23)]
    messages = [bytes(i) for i in range(23)]
    options = {"errors": "mask", "device": native_device}
    signatures, ok = curve.sign(keys, messages, **options)
    assert_rows(ok, [key != 0 for key in keys])
    assert (signatures[~ok] == 0xFF).all()
    points, _ = curve.public_keys(keys, **options)
    assert_rows(points[ok], [want.point(key) for key in keys if key])
    assert_rows(curve.verify(points, messages, signatures, device=native_device), rows(ok))
    assert curve.sign([], [], device=native_device).shape == (0, 2 * want.n_width)


@every_curve
def test_operands_and_results_on_the_gpu(curve, want, gpu):
    keys = curve.generate_keys(3000, device=gpu)
    digests = ecbatch.hash(want.hash, keys, device=gpu)
    for form in (keys, ecbatch.to_limbs(keys, want.n_width)):
        there, signed = ecbatch.to_device(form), ecbatch.to_device(digests)
        points = curve.public_keys(there)
        signatures = curve.sign_digest(there, signed, deterministic=True)
        assert curve.verify_digest(points, signed, signatures).numpy().all()
        assert np.array_equal(points.numpy(), curve.public_keys(form, device="cpu"))
        on_cpu = curve.sign_digest(form, digests, deterministic=True, device="cpu")
        assert np.array_equal(signatures.numpy(), on_cpu)


def test_curves_that_differ_in_one_number_share_no_table(native_device):
    first = curve_named("40-40")
    negated = ecbatch.Curve(first.p, first.a, first.b, first.gx, first.p - first.gy, first.n)
    for vartime, curve in itertools.product((False, True), (first, negated, first)):
        found = curve.fpmul([5, 2**39], vartime=vartime, device=native_device)
        assert_rows(found, list(map(expected_of(curve).point, (5, 2**39))))


@pytest.mark.parametrize(
    "numbers",
    [(7, 1, 6, 1, 1, 11), (17, 2, 2, 5, 1, 19), (13, 0, 2, 1, 4, 19), (23, 1, 4, 0, 2, 29)],
)
def test_everything_on_a_toy_curve(native_device, numbers):
    curve = ecbatch.Curve(*numbers)
    want, n = expected_of(curve), curve.n
    pairs = list(itertools.product(range(n), repeat=2))
    ks, points = [k for k, _ in pairs], [want.point(j) for _, j in pairs]
    assert_rows(
        curve.upmul(ks, points, device=native_device), [want.point(k * j) for k, j in pairs]
    )
    everything = [bytes(xy) for xy in itertools.product(range(curve.p + 2), repeat=2)]
    found = curve.is_valid_point(everything, device=native_device)
    assert_rows(found, [want.group.contains(tuple(xy)) for xy in everything])

    # Many nonces are unusable here, so rows are retried.
    keys, digests = zip(*((d, want.digest(e)) for d, e in pairs if d), strict=True)
    options = {"hash": "sha512", "device": native_device}
    found = curve.sign_digest(keys, digests, deterministic=True, **options)
    assert_rows(found, list(map(want.sign_deterministic, keys, digests, ["sha512"] * len(keys))))
    hedged = curve.sign_digest(keys, digests, **options)
    assert curve.verify_digest(list(map(want.point, keys)), digests, hedged, **options).all()

    cases = [(want.digest(e), r, s) for e in (0, 1, n) for r in range(n + 1) for s in range(n + 1)]
    valid = [reference.ecdsa.verify_digest(want.group, want.times_g(3), *case) for case in cases]
    columns = [digest for digest, *_ in cases], [bytes(pair) for _, *pair in cases]
    assert_rows(curve.verify_digest(want.point(3), *columns, **options), valid)


def test_what_only_some_curves_have():
    for curve in (ecbatch.p224, ecbatch.brainpoolP384r1, curve_named("secp160r1")):
        with pytest.raises(ValueError, match="hash_to_curve is for p256, p384, p521"):
            curve.hash_to_curve(b"", b"tag")
        for call in (curve.fpmul, curve.double):
            with pytest.raises(ValueError, match="only sm2, p256 and secp256k1 have a choice"):
                call(1, method="affine")
    with pytest.raises(ValueError, match="a compressed point would be taken for x"):
        curve_named("toy-17").encode_points(b"\x05\x01", compressed=True)


@pytest.mark.parametrize("name", ["p384", "p521"])
def test_hashing_to_the_curve(curve, want, device):
    messages = affordable(device, [bytes(size) for size in (0, 1, 111, 112, 127, 128, 300)], 2)
    tags = [b"t" * (1, 60, 255, 256, 700)[i % 5] for i in range(len(messages))]
    points = map(
        reference.rfc9380.hash_to_curve, itertools.repeat(curve._parameters), messages, tags
    )
    assert_rows(curve.hash_to_curve(messages, tags, device=device), list(map(want.row, points)))


@some_curves
def test_explain(curve, want, native_device):
    (key,), (message,), (digest,), (nonce,), (good,) = usable_signatures(want, want.hash, 1)
    point, other = want.point(key), want.sign(key, peer_digest("sha224", message), nonce)
    info = b"".join(curve.dump_public_key(point).splitlines()[1:-1]).decode()
    cases = {
        "read as DER": (point, message, to_der(good)),
        "sighash type": (point, message, to_der(good) + b"\x01"),
        "the hash is sha224": (point, message, other),
        "taken as the digest": (point, digest, good),
        "x alone": (point[: want.p_width], message, good),
        "SubjectPublicKeyInfo": (info, message, good),
        "does not match": (point, b"another", good),
    }
    causes = curve.explain(
        *zip((point, message, good), *cases.values(), strict=True), device=native_device
    )
    assert list(causes) == list(range(1, 1 + len(cases)))
    assert [
        text for words, text in zip(cases, causes.values(), strict=True) if words not in text
    ] == []


def test_explain_names_another_curve_of_the_same_size():
    signer = ecbatch.brainpoolP384r1
    causes = ecbatch.p384.explain(signer.public_keys(5), b"", signer.sign(5, b""))
    assert causes == {0: "would pass if the curve is brainpoolP384r1"}
