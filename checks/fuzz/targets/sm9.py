"""Native code's reading of SM9's points, GT elements and signatures, against the reference's.

Mutation would never find a member of a group, so an input chooses a value and edits it.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeVar

import numpy as np

from ecbatch import sm9
from ecbatch._base.domain import SM9
from ecbatch._base.status import CAUSE_MASK, Cause
from ecbatch._engine.execution import Execution
from ecbatch._ops.options import Options
from ecbatch._ops.sm9 import VERIFY
from ecbatch.reference import sm9 as reference
from ecbatch.reference.sm9 import G1, G2, ONE, Fp12, N, P

from ...cases.curves import twist_points
from ..choices import Choices

T = TypeVar("T")

_SCALARS = np.arange(1, 17)
_MASTER, _IDENTITY, _MESSAGE = sm9.sign_master_public(7, device="cpu"), b"user", b"message"
_KEY = sm9.sign_keys(7, _IDENTITY, device="cpu")


def _rows(array: Any) -> list[bytes]:
    return [row.tobytes() for row in array]


def _outside_gt(element: Fp12) -> list[Fp12]:
    """Of order 2 n; of norm 1; and in the cyclotomic subgroup, as GT's own elements are."""
    other = Fp12(tuple(range(1, 13)))
    unitary = other.frobenius(6) * other.inverse()
    return [element * Fp12((P - 1,) + (0,) * 11), unitary, unitary.frobenius(2) * unitary]


_IN_G1, _IN_G2 = (_rows(group.fpmul(_SCALARS, device="cpu")) for group in (sm9.g1, sm9.g2))
_IN_GT = _rows(sm9.pairing(_IN_G1, _IN_G2, device="cpu"))
_NEAR_GT = [each.to_bytes() for each in (ONE, *_outside_gt(Fp12.from_bytes(_IN_GT[0])))]
_SIGNATURES = _rows(sm9.sign(_MASTER, _KEY, [_MESSAGE] * 16, unsafe_nonces=_SCALARS, device="cpu"))


def _with_integers_edited(choices: Choices, value: bytes) -> bytes:
    """Adding a modulus gives what a reader that reduces would take for the same."""
    while choices.below(4) == 3:
        at = 32 * choices.below(len(value) // 32)
        old = int.from_bytes(value[at : at + 32], "big")
        new = choices.one_of([old + P, old + N, P - old, 0, 1, P - 1, P, N - 1, N, -1])
        value = value[:at] + (new % 2**256).to_bytes(32, "big") + value[at + 32 :]
    return bytes(len(value)) if choices.seldom() else value


def _with_bytes_edited(choices: Choices, value: bytes) -> bytes:
    while choices.below(4) == 3:
        at = (256 * choices.below(2) + choices.below(256)) % (len(value) + 1)
        value = value[:at] + choices.raw(choices.below(3)) + value[at + choices.below(3) :]
    return value


def _prefix(choices: Choices) -> bytes:
    return choices.raw(1) if choices.seldom() else choices.one_of([b"", b"\4"])


def _or_none(read: Callable[[bytes], T], data: bytes) -> T | None:
    try:
        return read(data)
    except ValueError:
        return None


def _in_g1(row: bytes) -> bool:
    # The reference's curves also read compressed points, which SM9 does not have.
    return len(row) >= 64 and _or_none(G1.decode_point, row) is not None


@lru_cache(maxsize=1024)
def _in_g2(row: bytes) -> bool:
    return G2.contains(_or_none(G2.decode_point, row))


@lru_cache(maxsize=1024)
def _in_gt(row: bytes) -> bool:
    element = _or_none(Fp12.from_bytes, row)
    return element is not None and reference.is_in_gt(element)


def _point(choices: Choices, group: Any, value: bytes, contains: Callable[[bytes], bool]) -> bool:
    width, good = len(value), (_IN_G1 if group is sm9.g1 else _IN_G2)[0]
    row = _with_bytes_edited(choices, _prefix(choices) + _with_integers_edited(choices, value))
    # Another row follows, which a read past the first would reach.
    assert group.is_valid_point([row, good], device="cpu").tolist() == [contains(row), True]
    total, ok = group.add([row, good], bytes(width), errors="mask", device="cpu")
    assert ok.tolist() == [contains(row) or row in (bytes(width), bytes(width + 1)), True]
    assert not ok[0] or total[0].tobytes() == row[-width:]
    return bool(ok[0])


def _g1_point(choices: Choices) -> bool:
    point = G1.lift_x(int.from_bytes(choices.raw(choices.below(33)), "big") % P, odd=True)
    value = choices.one_of(_IN_G1) if point is None else G1.encode_point(point)[1:]
    return _point(choices, sm9.g1, value, _in_g1)


def _g2_point(choices: Choices) -> bool:
    return _point(choices, sm9.g2, choices.one_of([*_IN_G2, *twist_points()]), _in_g2)


def _element(choices: Choices) -> bool:
    value = choices.one_of([*_IN_GT[:4], *_NEAR_GT])
    row = _with_bytes_edited(choices, _with_integers_edited(choices, value))
    product, ok = sm9.gt.mul([row, _IN_GT[0]], ONE.to_bytes(), errors="mask", device="cpu")
    assert ok.tolist() == [_in_gt(row), True]
    assert not ok[0] or product[0].tobytes() == row
    return bool(ok[0])


def _raw_signature(row: bytes) -> bytes:
    if len(row) != 96 and (len(row), row[32:33]) != (97, b"\4"):
        raise ValueError("neither h||x||y nor h||04||x||y")
    return row[:32] + row[-64:]


def _signature(choices: Choices) -> bool:
    """Only the cause tells a signature that was refused from one that was read and is false."""
    der, good = bool(choices.below(2)), choices.one_of(_SIGNATURES)
    value = _with_integers_edited(choices, good)
    if der:
        row, good = reference.signature_to_der(value), reference.signature_to_der(good)
    else:
        row = value[:32] + _prefix(choices) + value[32:]
    row = _with_bytes_edited(choices, row)
    read = _or_none(reference.signature_from_der if der else _raw_signature, row)
    is_sound = read is not None and 0 < int.from_bytes(read[:32], "big") < N and _in_g1(read[32:])

    execution = Execution("cpu", 1, False)
    operands = {"master_public": _MASTER, "messages": _MESSAGE, "identities": _IDENTITY}
    options = Options(hid=1, der=der)
    with execution.job(VERIFY, SM9, options, **operands, signatures=[row, good]) as job:
        statuses = execution.statuses(job)
    cause, of_good = (0, 0) if statuses is None else statuses & CAUSE_MASK
    assert (cause == 0, cause in (0, Cause.MISMATCH), of_good) == (read in _SIGNATURES, is_sound, 0)
    return is_sound


def check(data: bytes) -> bool:
    choices = Choices(data)
    return choices.one_of([_g1_point, _g2_point, _element, _signature])(choices)
