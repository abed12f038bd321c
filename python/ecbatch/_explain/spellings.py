"""The other ways in which people write keys, messages and signatures, undone for a batch."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._data.conversions import from_base64, from_hex, to_hex
from .._data.kinds import MESSAGE
from .._data.operands import read
from .._rows import ByteRows, byte_rows, offsets_of
from .findings import Clause, Condition, conditions_of
from .verifier import WeierstrassVerifier

Mask = NDArray[np.bool_]
_Places = NDArray[np.int64] | int

_PEM = re.compile(rb"\s*-----BEGIN (?:PUBLIC KEY|CERTIFICATE)-----([^-]*)-----END ")
_SPACE = re.compile(rb"\s|\\[nr]")
_SEQUENCE, _INTEGER, _BIT_STRING, _OCTET_STRING, _OID = 0x30, 0x02, 0x03, 0x04, 0x06
# The room for an integer in the structures of SKF (GM/T 0016) and SDF (GM/T 0018). Older SDF has
# none to spare.
_BLOB_FIELD = 64
_LONG_LENGTH = 0x81  # which says that the length is in the next byte
_AS_RAW = Condition("the signature is read as raw r||s", option=("encoding", "raw"))
AS_DER = Condition("the signature is read as DER", option=("encoding", "der"))
_MADE_STRICT = Condition(
    "the signature's DER, whose integers are wrongly padded, is made strict",
    "signatures_from_der(…, strict=False)",
)


@dataclass(frozen=True, repr=False)
class Spelling:
    """The values that an operand has under some conditions. A single value stays one."""

    conditions: tuple[Condition, ...]  # none if the operand is as the caller said
    values: ByteRows
    fits: Mask  # the rows that can be read so
    is_guess: bool = False  # whether any row fits, so that only a verification can tell

    def then(self, condition: Clause, values: ByteRows, fits: Mask | bool = True) -> "Spelling":
        return Spelling((*self.conditions, *conditions_of(condition)), values, self.fits & fits)


def lengths(rows: ByteRows) -> NDArray[np.int64]:
    return np.diff(rows._offsets)


def rows_of(values: object) -> ByteRows:
    """From a 2-D array, or a list of bytes or of text."""
    column = read(values, MESSAGE).on_host()
    return byte_rows(column.data.reshape(-1), offsets_of(column.lengths()))


def selected(rows: ByteRows, wanted: Mask) -> ByteRows:
    if len(rows) == 1 or wanted.all():
        return rows
    data, sizes = rows._data[rows._offsets[0] : rows._offsets[-1]], lengths(rows)
    return byte_rows(data[np.repeat(wanted, sizes)], offsets_of(sizes[wanted]))


def as_hex(rows: object) -> ByteRows:
    return rows_of(to_hex(rows))


def decodings(name: str, width: int, given: Spelling, unread: Spelling | None) -> list[Spelling]:
    """The operand as it was read, and then as text. `unread` has each str that was not hex.

    `width` is that of each integer, if the operand is a pair of them.
    """
    digits = _decoded(given, _decoding(name, "hex"), from_hex)
    texts = [replace(given, fits=given.fits & ~digits.fits), *([unread] if unread else [])]
    found = [digits, *(_mended_hex(name, width, unread) if unread else ())]
    for text in texts:
        found.append(_decoded(text, _decoding(name, "base64"), from_base64))
        if name.endswith("key") and (_byte(text.values, 0) == ord("-")).any():
            matches = map(_PEM.match, text.values)
            bodies = rows_of([_SPACE.sub(b"", match[1]) if match else b"" for match in matches])
            pem = replace(text, values=bodies)
            found.append(_decoded(pem, _decoding(name, "PEM"), from_base64))
    return [given, *(spelling for spelling in found if spelling.fits.any())]


def _decoding(name: str, encoding: str) -> Condition:
    return Condition(f"the {name} is decoded from {encoding}", decoding=(name, encoding.lower()))


def _decoded(text: Spelling, condition: Clause, decode: Callable[..., Any]) -> Spelling:
    values, ok = decode(text.values, errors="mask")
    return text.then(condition, values, ok & (lengths(values) > 0))


def _mended_hex(name: str, width: int, unread: Spelling) -> Iterator[Spelling]:
    def mended(condition: Clause, cells: list[bytes]) -> Spelling:
        return _decoded(replace(unread, values=rows_of(cells)), condition, from_hex)

    cells = unread.values.tolist()
    yield mended(f"white space is cut from the {name}", [cell.strip() for cell in cells])
    if (lengths(unread.values) == 4 * width - 1).any():
        # Two integers written with %x, of which one starts with a zero digit.
        for place in (0, 2 * width):
            padded = [cell[:place] + b"0" + cell[place:] for cell in cells]
            yield mended(f"the {name}'s hex gets a leading zero back", padded)


def edited_messages(given: Spelling) -> Iterator[Spelling]:
    cells = given.values.tolist()
    stripped = rows_of([cell.rstrip() for cell in cells])
    has_space = lengths(stripped) != lengths(given.values)
    yield given.then("white space is cut from the end of the message", stripped, has_space)
    longer = rows_of([cell + b"\n" for cell in cells])
    yield replace(given.then("a newline is added to the message", longer), is_guess=True)
    encoded = given.then("the message is encoded as hex", as_hex(cells), lengths(given.values) > 0)
    yield replace(encoded, is_guess=True)


def edited_digests(given: Spelling) -> Iterator[Spelling]:
    # Bitcoin shows its hashes so.
    backwards = rows_of([cell[::-1] for cell in given.values.tolist()])
    yield replace(given.then("the digest's bytes are reversed", backwards), is_guess=True)


def points(given: Spelling, width: int) -> Iterator[Spelling]:
    """Each layout of a public key that some row has, in a form of SEC 1. None is validated."""
    rows, size = given.values, lengths(given.values)
    yield given
    for form in (2 * width + 1, width + 1):
        yield from _out_of_key_info(given, form)
        yield from _out_of_octet_string(given, form)
    for room in {width, max(width, _BLOB_FIELD)}:
        # A count of bits, little-endian in 4 bytes, comes first.
        is_blob = (size == 4 + 2 * room) & (_byte(rows, 0) + 256 * _byte(rows, 1) == 8 * width)
        condition = "the public key's x and y are taken out of its SKF or SDF blob"
        yield from _fields(given, width, condition, is_blob, 4, room)
    yield from _signed(given, width, "the public key", "xy", first_too=False)
    if (fits := size == width).any():
        for prefix in (2, 3):
            values = _field(rows, 0, width, width + 1)
            values[:, 0] = prefix
            yield given.then(
                f"the public key, which is x alone, gets 0{prefix}", rows_of(values), fits
            )
    # The hybrid form of X9.62, or a zero for the sign from Java's BigInteger.
    has_other_prefix = (size == 2 * width + 1) & (_byte(rows, 0) != 4)
    yield from _pair(
        given, width, "the public key's first byte is cut", has_other_prefix, 1, 1 + width
    )
    yield from _unpadded(given, width, "the public key's x", "the public key's y")


def edwards_keys(given: Spelling, width: int) -> Iterator[Spelling]:
    """Each layout of a public key that some row has, as RFC 8032 encodes it."""
    yield replace(given, fits=given.fits & (lengths(given.values) == width))
    yield from _out_of_key_info(given, width)
    yield from _out_of_octet_string(given, width)
    # Some formats put a byte before it to name its type.
    fits = lengths(given.values) == width + 1
    yield from _part(given, "the public key's first byte is cut", fits, 1, width)


def certified_keys(given: Spelling, load: Callable[..., Any]) -> Iterator[Spelling]:
    """The keys of the rows that are certificates. `load` is the curve's `load_public_keys`."""
    rows, start = given.values, np.zeros(len(given.values), np.int64)
    for _ in range(2):
        start += 2 + np.maximum(_byte(rows, start + 1) - 0x80, 0)
    # Two levels down, a SubjectPublicKeyInfo has an OID.
    if (fits := (_byte(rows, 0) == _SEQUENCE) & (_byte(rows, start) != _OID)).any():
        keys, ok = load(rows, errors="mask")
        condition = Condition("the public key is taken out of its certificate", "load_public_keys")
        yield given.then(condition, rows_of(keys), fits & ok)


def x_only_keys(given: Spelling, width: int) -> Iterator[Spelling]:
    """Each layout of a public key that some row has, as BIP-340 takes it."""
    yield replace(given, fits=given.fits & (lengths(given.values) == width))
    for point in points(replace(given, fits=given.fits & (lengths(given.values) != width)), width):
        size = lengths(point.values)
        fits = point.fits & np.isin(size, (width + 1, 2 * width, 2 * width + 1))
        start = (size != 2 * width).astype(np.int64)
        yield from _part(point, "the public key is cut to its x", fits, start, width)


def schnorr_signatures(given: Spelling, width: int) -> Iterator[Spelling]:
    size = lengths(given.values)
    yield replace(given, fits=given.fits & (size == 2 * width))
    condition = "the signature's last byte, such as Taproot's sighash type, is cut"
    yield from _part(given, condition, size == 2 * width + 1, 0, 2 * width)


def edwards_signatures(given: Spelling, width: int) -> Iterator[Spelling]:
    """Each layout of a signature that some row has, as R||S."""
    size = lengths(given.values)
    yield replace(given, fits=given.fits & (size == 2 * width))
    condition = "the signature, R||S||message as in NaCl, is cut to R||S"
    yield from _part(given, condition, size > 2 * width, 0, 2 * width)


def _out_of_key_info(given: Spelling, width: int) -> Iterator[Spelling]:
    """A SubjectPublicKeyInfo ends in a bit string that holds the point, of that width."""
    rows, start = given.values, lengths(given.values) - width
    header = (_BIT_STRING, *[_LONG_LENGTH] * (width + 1 >= 0x80), width + 1, 0)
    fits = _byte(rows, 0) == _SEQUENCE
    for place, expected in enumerate(header):
        fits &= _byte(rows, start - len(header) + place) == expected
    text = "the public key is taken out of its SubjectPublicKeyInfo"
    condition = Condition(text, "load_public_keys")
    yield from _part(given, condition, fits, start, width)


def _out_of_octet_string(given: Spelling, width: int) -> Iterator[Spelling]:
    header = (_OCTET_STRING, *[_LONG_LENGTH] * (width >= 0x80), width)
    fits = lengths(given.values) == len(header) + width
    for place, expected in enumerate(header):
        fits &= _byte(given.values, place) == expected
    condition = "the public key is taken out of its OCTET STRING, as PKCS#11's CKA_EC_POINT has it"
    yield from _part(given, condition, fits, len(header), width)


def _fields(
    given: Spelling, width: int, condition: Clause, fits: Mask, start: int, room: int
) -> Iterator[Spelling]:
    """Two integers in fields of that room from that place. Devices put them at either end."""
    for skip in dict.fromkeys((room - width, 0)):
        yield from _pair(given, width, condition, fits, start + skip, start + room + skip)


def _signed(
    given: Spelling, width: int, name: str, letters: str, *, first_too: bool = True
) -> Iterator[Spelling]:
    """Two integers side by side, with the zero that Java's BigInteger puts before a high bit.

    Without `first_too`, not the rows in which only the first has one.
    """
    rows = given.values
    for first, second in [(1, 0)] * first_too + [(0, 1), (1, 1)]:
        fits = lengths(rows) == 2 * width + first + second
        for has_one, place in (first, 0), (second, first + width):
            fits &= _has_sign_byte(rows, place) if has_one else True
        which = " and ".join(letters[1 - first : 1 + second])
        condition = f"the 00 sign byte of Java's BigInteger is cut from {name}'s {which}"
        yield from _pair(given, width, condition, fits, first, first + width + second)


def _has_sign_byte(rows: ByteRows, place: int) -> Mask:
    return np.asarray((_byte(rows, place) == 0) & (_byte(rows, place + 1) >= 0x80))


def _part(
    given: Spelling, condition: Clause, fits: Mask, start: _Places, width: int
) -> Iterator[Spelling]:
    """So many bytes from that place, if any row fits."""
    if fits.any():
        yield given.then(condition, rows_of(_field(given.values, start, width, width)), fits)


def raw_signatures(
    given: Spelling, curve: WeierstrassVerifier, expects_der: bool, run: dict[str, Any]
) -> Iterator[Spelling]:
    """Each layout of a signature that some row has, as r||s."""
    width = curve._kinds.n_width
    rows, size, pair = given.values, lengths(given.values), partial(_pair, given, width)
    as_raw = _AS_RAW if expects_der else ""
    yield from pair(as_raw, size == 2 * width, 0, width)
    yield from pair(
        "the signature, r||s||x||y as in FISCO-BCOS, is cut to r||s", size == 4 * width, 0, width
    )
    has_v = size == 2 * width + 1
    yield from pair("the signature, r||s||v as in Ethereum, is cut to r||s", has_v, 0, width)
    has_v_first = has_v & ~_has_sign_byte(rows, 0)
    yield from pair(
        "the signature, v||r||s as in Bitcoin, is cut to r||s", has_v_first, 1, 1 + width
    )
    yield from _signed(given, width, "the signature", "rs")
    if width < _BLOB_FIELD:
        blob = "the signature's r and s are taken out of the 64-byte fields of its SKF or SDF blob"
        yield from _fields(given, width, blob, size == 2 * _BLOB_FIELD, 0, _BLOB_FIELD)
    yield from _unpadded(given, width, "the signature's r", "the signature's s")

    body = 2 + (_byte(rows, 1) == _LONG_LENGTH).astype(np.int64)
    r_start, r_size = body + 2, _byte(rows, body + 1)
    s_start, s_size = r_start + r_size + 2, _byte(rows, r_start + r_size + 1)
    end = s_start + s_size
    is_der = (_byte(rows, 0) == _SEQUENCE) & (_byte(rows, body - 1) == end - body) & (end <= size)
    for start, count in ((r_start, r_size), (s_start, s_size)):
        is_der &= _byte(rows, start - 2) == _INTEGER
        is_der &= (count <= width) | ((count == width + 1) & (_byte(rows, start) == 0))
    if not is_der.any():
        return
    _, is_strict = curve.signatures_from_der(rows, errors="mask", **run)
    for condition, fits in {
        "" if expects_der else AS_DER: is_strict,
        "the bytes after the signature's DER, such as Bitcoin's sighash type, are cut": end < size,
        _MADE_STRICT: (end == size) & ~is_strict,
    }.items():
        yield from pair(condition, is_der & fits, r_start, s_start, r_size, s_size)


def _unpadded(given: Spelling, width: int, first: str, second: str) -> Iterator[Spelling]:
    """Two integers side by side, of which one has lost its leading zero."""
    is_short, pair = lengths(given.values) == 2 * width - 1, partial(_pair, given, width)
    yield from pair(f"{first} gets its leading zero back", is_short, 0, width - 1, width - 1, width)
    yield from pair(f"{second} gets its leading zero back", is_short, 0, width, width, width - 1)


def _pair(
    given: Spelling,
    width: int,
    condition: Clause,
    fits: Mask,
    first: _Places,
    second: _Places,
    *sizes: _Places,
) -> Iterator[Spelling]:
    """The integers at these two places, side by side at full width, if any row fits.

    They have these `sizes`, or else the full width.
    """
    if (given.fits & fits).any():
        places = zip((first, second), sizes or (width, width), strict=True)
        values = np.hstack([_field(given.values, *place, width) for place in places])
        yield given.then(condition, rows_of(values), fits)


def _byte(rows: ByteRows, place: _Places) -> NDArray[np.int64]:
    """The byte at that place in each row, or -1 if it has none."""
    is_inside = (place >= 0) & (place < lengths(rows))
    found = np.full(len(rows), -1, np.int64)
    found[is_inside] = rows._data[(rows._offsets[:-1] + place)[is_inside]]
    return found


def _field(rows: ByteRows, start: _Places, size: _Places, width: int) -> NDArray[np.uint8]:
    """A big-endian integer of each row at that width. A row without one gives any value."""
    ends = (rows._offsets[:-1] + start + size)[:, None]
    before_end = np.arange(-width, 0)
    found: NDArray[np.uint8] = rows._data.take(ends + before_end, mode="clip")
    found *= before_end >= -np.reshape(size, (-1, 1))
    return found
