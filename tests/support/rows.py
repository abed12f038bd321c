"""Encoding values as rows, and comparing results with them."""

import numpy as np

from ecbatch import DeviceArray, reference

INFINITY = bytes(64)
TOP = 2**256 - 1


def pack(*integers, width=32):
    return b"".join(value.to_bytes(width, "big") for value in integers)


def unpack(row, width=32):
    return tuple(int.from_bytes(row[i : i + width], "big") for i in range(0, len(row), width))


def pack_point(point):
    return INFINITY if point is None else pack(*point)


def compress(row):
    return bytes([2 + row[-1] % 2]) + row[: len(row) // 2]


def to_der(row):
    return reference.der.encode_signature(*unpack(row, len(row) // 2))


def byte_form(column):
    return np.array([list(row) for row in column], dtype=np.uint8)


def limb_form(column, width=32):
    def limbs(row):
        values = [int.from_bytes(row[i : i + width], "big") for i in range(0, len(row), width)]
        return [v >> shift & 0xFFFFFFFF for v in values for shift in range(0, 8 * width, 32)]

    return np.array([limbs(row) for row in column], dtype=np.uint32, order="F")


def rows(result):
    """A result in byte form, verdicts or ByteRows, as a list of bytes or of bools."""
    if isinstance(result, np.ndarray) and result.dtype != bool:
        assert (result.dtype, result.ndim) == (np.uint8, 2)
        return [row.tobytes() for row in result]
    return result.tolist()


def assert_rows(result, expected, labels=None):
    assert_same_rows(rows(result), expected, labels)


def assert_same_rows(found, expected, labels=None):
    """Like ==, but names the first wrong rows instead of printing two long lists."""
    assert len(found) == len(expected)
    wrong = [i for i, row in enumerate(found) if row != expected[i]]
    shown = [(labels[i] if labels else i, found[i], expected[i]) for i in wrong[:3]]
    assert not wrong, f"{len(wrong)} of {len(found)} rows differ; (row, found, expected): {shown}"


def without_random_filler(found, ok, width=None):
    """Checks that the first `width` bytes of each bad row are random, and puts 0xFF there."""
    secrets = [row[:width] for row, good in zip(found, ok, strict=True) if not good]
    assert len({*secrets, b"\xff" * len(secrets[0])}) == len(secrets) + 1
    filler = b"\xff" * len(secrets[0])
    return [
        row if good else filler + row[len(filler) :] for row, good in zip(found, ok, strict=True)
    ]


def affordable(device, items, count=4):
    """All the items, or for the slow reference device a few that are spread over them."""
    items = list(items)
    if device != "reference" or len(items) <= count:
        return items
    return [items[i * len(items) // count] for i in range(count)]


def listed(result):
    """A result as a list of rows. The parts of a row that has several are joined."""
    if isinstance(result, tuple):
        return [b"".join(parts) for parts in zip(*map(listed, result), strict=True)]
    return rows(result.numpy() if isinstance(result, DeviceArray) else result)


def assert_listed(result, expected, labels=None):
    assert_same_rows(listed(result), list(expected), labels)
