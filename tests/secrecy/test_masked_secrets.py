"""Under errors="mask", no bad row becomes a secret or a key that others know."""

import numpy as np
import pytest

import ecbatch
from ecbatch import InvalidRowError, p256, p384, sm9, to_device, x448, x25519
from support.cfrg import WIDTHS, each_cfrg, peer_public_key, random_rows
from support.rows import rows
from support.sm9_calls import example_of


def assert_fresh(results, good):
    """Takes one call's secrets from two runs."""
    first, second = map(rows, results)
    assert [a == b for a, b in zip(first, second, strict=True)] == good
    bad = [row for run in (first, second) for row, ok in zip(run, good, strict=True) if not ok]
    assert len(set(bad)) == len(bad)
    assert min(len(set(row)) for row in bad) > 4


@pytest.mark.parametrize("bad", [None, b"short", "zeros"])
@pytest.mark.parametrize("curve", [p256, p384, x25519, x448], ids=repr)
@pytest.mark.parametrize("good", [[False, True, False], [False, False]], ids=["some", "all"])
def test_ecdh_with_a_bad_point(curve, bad, good, device):
    key, other = curve.generate_keys(2, device="cpu")
    point = curve.public_keys(other, device="cpu").tobytes()
    points = [point if ok else bytes(len(point)) if bad == "zeros" else bad for ok in good]
    runs = [curve.ecdh(key, points, errors="mask", device=device) for _ in range(2)]
    assert [ok.tolist() for _, ok in runs] == [good] * 2
    assert_fresh([secrets for secrets, _ in runs], good)


@pytest.mark.parametrize(
    ("call", "secret_parts"), [("decapsulate", 1), ("encapsulate", 1), ("exchange_finish", 3)]
)
def test_the_secrets_and_confirmations_of_sm9(call, secret_parts, fast_device):
    example = example_of(call)
    operands, _ = example.take(range(3))
    operands[-1][0] = operands[-1][2] = bytes(len(operands[-1][1]))
    runs = [example.run(operands, errors="mask", device=fast_device)[0] for _ in range(2)]
    parts = list(zip(*(run if isinstance(run, tuple) else [run] for run in runs), strict=True))
    for part in parts[:secret_parts]:
        assert_fresh(part, [False, True, False])
    for first, _ in parts[secret_parts:]:
        assert (first[::2] == 0xFF).all()
    if call == "exchange_finish":
        _, to_send, to_expect = runs[0]
        assert not np.array_equal(to_send[0], to_expect[0])


@pytest.mark.parametrize("bad_rows", [[0], [299], [7, 8, 200]], ids=str)
def test_secrets_that_stay_on_the_gpu(gpu, bad_rows):
    good = [row not in bad_rows for row in range(300)]
    keys = p256.generate_keys(300, device="cpu")
    points = p256.public_keys(keys[::-1], device="cpu")
    points[bad_rows] = 0
    runs = [p256.ecdh(to_device(keys), points, errors="mask")[0].numpy() for _ in range(2)]
    assert_fresh(runs, good)
    assert np.array_equal(runs[0][good], p256.ecdh(keys[good], points[good], device="cpu"))

    key, points = sm9.encrypt_keys(5, "user"), sm9.g1.fpmul(np.arange(1, 301))
    points[bad_rows] = 0
    runs = [sm9.decapsulate(key, "user", to_device(points), errors="mask")[0] for _ in range(2)]
    assert_fresh([each.numpy() for each in runs], good)


@each_cfrg
def test_a_key_that_a_conversion_masked_is_a_bad_row(curve, device):
    (key,), width = random_rows(curve.name, "masked", 1), WIDTHS[curve.name]
    keys, _ = ecbatch.to_array([key.hex(), key.hex()[1:], key.hex()], width, errors="mask")
    point = peer_public_key(curve.name, key)
    use = curve.ecdh if hasattr(curve, "ecdh") else curve.sign
    for call, others in ((curve.public_keys, ()), (use, (point,))):
        assert call(keys, *others, errors="mask", device=device)[1].tolist() == [True, False, True]
    with pytest.raises(InvalidRowError, match="all 0xFF") as caught:
        use(keys[1], [point] * 3, device=device)
    assert (caught.value.rows, caught.value.cause) == ([0, 1, 2], "filler")
    with pytest.raises(ValueError, match="all 0xFF"):
        curve.dump_private_key(keys[1])


@each_cfrg
def test_a_key_with_one_zero_bit_is_good(curve, fast_device):
    width = WIDTHS[curve.name]
    keys = np.full((width, width), 0xFF, np.uint8) ^ np.eye(width, dtype=np.uint8) << 4
    expected = [peer_public_key(curve.name, key) for key in rows(keys)]
    assert rows(curve.public_keys(keys, device=fast_device)) == expected
