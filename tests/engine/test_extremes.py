"""Arrays in unusual memory, sizes past 32 bits, and input past a limit."""

import hashlib
import mmap
import os
import time

import numpy as np
import pytest
from numpy.lib.stride_tricks import as_strided

import ecbatch
from ecbatch import FormatWarning, InvalidRowError, _native, p256, sm2, to_device
from ecbatch._rows import byte_rows
from support.examples import examples
from support.oracles import oracle, peer_digest
from support.processes import SANITIZED, SLOWNESS
from support.rows import assert_rows, byte_form, limb_form

GIB = 2**30


def untouched(size):
    """Zeros that take no memory until they are written."""
    flags = mmap.MAP_PRIVATE | getattr(mmap, "MAP_NORESERVE", 0x4000)
    return np.frombuffer(mmap.mmap(-1, size, flags), np.uint8)


def require_memory(size):
    if os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") < 3 * size:
        pytest.skip(f"it takes {size // GIB} GiB of memory")


@pytest.mark.parametrize("form", [byte_form, limb_form])
@pytest.mark.parametrize("call", ["sign_digest", "verify_digest"])
def test_read_only_files_mapped_at_an_odd_offset(native_device, tmp_path, call, form):
    example, columns = examples("p256")[call], []
    for number, column in enumerate(example.columns):
        values, path = form(column), tmp_path / str(number)
        path.write_bytes(b"odd" + values[::-1].tobytes())
        columns.append(np.memmap(path, values.dtype, "r", 3, values.shape)[::-1])
    result = example.run(p256, columns, device=native_device)
    assert_rows(
        ecbatch.from_limbs(result, 32) if result.dtype == np.uint32 else result, example.expected
    )


def test_byte_swapped_numbers_are_refused_and_text_is_read(device):
    keys = examples("p256")["public_keys"].columns[0][:2]
    for swapped in (limb_form(keys).astype(">u4"), np.array([1, 2], ">i8")):
        with pytest.raises(TypeError, match=f"not {swapped.ndim}-D {swapped.dtype}"):
            p256.public_keys(swapped, device=device)
    with pytest.raises(TypeError, match=">u4"):
        ecbatch.from_limbs(limb_form(keys).astype(">u4"), 32)
    text = np.array([key.hex() for key in keys], ">U64")
    assert_rows(p256.public_keys(text, device=device), examples("p256")["public_keys"].expected[:2])


@pytest.mark.parametrize("direction", [1, -1])
@pytest.mark.parametrize("layout", ["rows apart", "limbs apart"])
def test_operands_that_span_more_than_4_gib(native_device, layout, direction):
    example = examples("p256")["public_keys"]
    if layout == "rows apart":
        keys = as_strided(untouched(13 * GIB), (13, 32), (GIB + 1, 1))
        keys[:] = byte_form(example.columns[0])
    else:
        keys = as_strided(untouched(13 * GIB).view(np.uint32), (13, 8), (4, GIB))
        keys[:] = limb_form(example.columns[0])
    result = p256.public_keys(keys[::direction], device=native_device)
    result = result if layout == "rows apart" else ecbatch.from_limbs(result, 32)
    assert_rows(result, example.expected[::direction])


def test_messages_that_start_past_4_gib(native_device):
    data, start = untouched(5 * GIB), 2**32 - 4
    data[start:][:11] = list(b"onetwothree")
    messages = byte_rows(data, start + np.array([0, 3, 6, 11]))
    expected = [peer_digest("sm3", word) for word in (b"one", b"two", b"three")]
    assert_rows(ecbatch.hash("sm3", messages, device=native_device), expected)


@pytest.mark.slow
@pytest.mark.skipif(SANITIZED, reason="it would take minutes")
def test_one_message_of_more_than_4_gib():
    message = untouched(2**32 + 77)
    message[[5, -5]] = 1, 2
    assert_rows(ecbatch.hash("sha256", message, device="cpu"), [hashlib.sha256(message).digest()])


@pytest.mark.whole_gpu
@pytest.mark.parametrize("place", [np.asarray, to_device])
def test_operands_and_results_of_more_than_4_gib(gpu, place):
    rows = 2**26 + 12_345
    require_memory(2 * 64 * rows)
    keys = p256.generate_keys(rows, device=gpu)
    keys[-2] = 0
    points, ok = p256.public_keys(place(keys), errors="mask", device=gpu)
    valid = p256.is_valid_point(points, device=gpu)
    if place is to_device:
        points, ok, valid = points.numpy(), ok.numpy(), valid.numpy()
    assert np.flatnonzero(~ok).tolist() == np.flatnonzero(~valid).tolist() == [rows - 2]
    sample = np.r_[0:rows:99_991, 2**26 - 2 : 2**26 + 2, rows - 1]
    assert np.array_equal(points[sample], p256.public_keys(keys[sample], device="cpu"))


@pytest.mark.unsanitized
def test_a_message_of_100_mb_among_short_ones(native_device):
    messages = [b"%d" % i for i in range(300)]
    messages[150] = np.random.default_rng(1).bytes(10**8 + 1)
    signatures = p256.sign(7, messages, deterministic=True, device=native_device)
    expected = [oracle("p256").sign_deterministic(7, peer_digest("sha256", m)) for m in messages]
    assert_rows(signatures, expected)


TOO_LONG = {
    "message": lambda: {"messages": np.broadcast_to(np.uint8(1), 2**61)},
    "user ID": lambda: {"messages": b"m", "user_id": bytes(8192)},
}


@pytest.mark.parametrize("operand", TOO_LONG)
def test_input_past_a_limit_is_refused_before_any_work(native_device, monkeypatch, operand):
    monkeypatch.setattr(_native, "run", lambda *_, **__: pytest.fail("the device was given it"))
    keys, start = np.arange(1, 50_001), time.monotonic()
    with pytest.raises(
        InvalidRowError, match=rf"the {operand} is too long .*8,191.*2\^61"
    ) as caught:
        sm2.sign(keys, **TOO_LONG[operand](), device=native_device)
    assert len(caught.value.rows) == len(keys)
    result, ok = sm2.sign(keys[:2], **TOO_LONG[operand](), errors="mask", device=native_device)
    assert_rows(result, [b"\xff" * 64] * 2)
    assert_rows(ok, [False] * 2)
    with pytest.warns(FormatWarning, match="too long"):
        verdicts = sm2.verify(
            oracle("sm2").point(1),
            signatures=bytes(64),
            **TOO_LONG[operand](),
            device=native_device,
        )
    assert_rows(verdicts, [False])
    assert time.monotonic() - start < 5 * SLOWNESS


def test_a_message_at_the_limit_is_taken(monkeypatch):
    taken = []
    monkeypatch.setattr(
        _native, "run", lambda *arguments, **_: taken.append(arguments[4][0][0].size)
    )
    ecbatch.hash("sha256", np.broadcast_to(np.uint8(1), 2**61 - 1), device="cpu")
    assert taken == [2**61 - 1]


def test_a_user_id_past_the_limit_on_the_gpu(gpu):
    ids = to_device(np.zeros((2, 8192), np.uint8))
    result, ok = sm2.sign([1, 2], b"m", user_id=ids, errors="mask")
    assert_rows(result.numpy(), [b"\xff" * 64] * 2)
    assert_rows(ok.numpy(), [False] * 2)
