"""What an example is, and one of every call that the three main curves share."""

import functools
import operator
import random
from dataclasses import dataclass

import numpy as np

from ecbatch import ByteRows
from support.oracles import oracle
from support.rows import listed, pack, to_der, without_random_filler

# Odd and prime, so that repeating the rows never lines up with a tile, warp or block.
EXAMPLE_ROWS = 13


@dataclass(frozen=True)
class Example:
    """Good rows for one call. `kinds` says what each column holds.

    A column is a list, or bytes where the call takes only a single value. The examples from an
    `example_of` in `all_calls` or `sm9_calls` also have the last three fields.
    """

    method: str
    kinds: tuple
    columns: tuple
    expected: list
    options: dict
    owner: object = None  # the curve
    widths: tuple = ()  # of the arrays that the call gives: none for verdicts, None for ByteRows
    secret_bytes: int = 0  # at the start of a result, which are random in a masked bad row

    def run(self, curve, columns, **options):
        columns = list(columns)
        if self.kinds[-1] == "nonces":
            options["unsafe_nonces"] = columns.pop()
        if self.kinds[-1] == "contexts":
            options["context"] = columns.pop()
        return operator.attrgetter(self.method)(curve)(*columns, **self.options | options)

    def call(self, columns, **options):
        return Example.run(self, self.owner, columns, **options)

    def take(self, indices):
        """The columns and the expected results at these rows."""
        columns = [
            column if isinstance(column, bytes) else [column[i] for i in indices]
            for column in self.columns
        ]
        return columns, [self.expected[i] for i in indices]

    @property
    def places(self):
        """The positions of the columns that have a value for each row."""
        return [i for i, column in enumerate(self.columns) if not isinstance(column, bytes)]

    def masked(self, columns, **options):
        """The rows, with the `filler` for a random one, and which are good."""
        if not self.widths:
            verdicts = listed(self.call(columns, **options))
            return verdicts, verdicts
        result, ok = self.call(columns, errors="mask", **options)
        assert ok.dtype == bool
        found, ok = listed(result), listed(ok)
        if self.secret_bytes and not all(ok):
            found = without_random_filler(found, ok, self.secret_bytes)
        return found, ok

    @property
    def filler(self):
        if not self.widths:
            return False
        return b"" if self.widths == (None,) else b"\xff" * sum(self.widths)

    def assert_form(self, result, count):
        parts = result if len(self.widths) > 1 else (result,)
        assert isinstance(parts, tuple)
        for part, width in zip(parts, self.widths or [0], strict=True):
            if width is None:
                assert (type(part), len(part)) == (ByteRows, count)
                continue
            form = ((count, width), np.uint8) if width else ((count,), bool)
            assert (type(part), part.shape, part.dtype) == (np.ndarray, *form)
            assert part.flags.c_contiguous and part.flags.writeable


VERDICT_CALLS = ["is_valid_point", "verify", "verify-der", "verify_digest"]
VALUE_CALLS = [
    "fpmul",
    "fpmul-vartime",
    "upmul",
    "upmul-vartime",
    "add",
    "double",
    "negate",
    "encode_points",
    "public_keys",
    "ecdh",
    "sign",
    "sign-der",
    "sign-deterministic",
    "sign_digest",
]
CALLS = VALUE_CALLS + VERDICT_CALLS


@functools.cache
def examples(name):
    """An Example for each of CALLS. Verdicts are False in rows 2, 5, 8 and 11."""
    curve = oracle(name)
    ds, ks = curve.scalars("keys", EXAMPLE_ROWS), curve.scalars("nonces", EXAMPLE_ROWS)
    keys, nonces = [pack(d) for d in ds], [pack(k) for k in ks]
    points, others = [curve.point(d) for d in ds], [curve.point(k) for k in ks]
    products = [curve.point(d * k) for d, k in zip(ds, ks, strict=True)]
    messages = [random.Random(i).randbytes((29 * i + 11) % 156) for i in range(EXAMPLE_ROWS)]
    digests = list(map(curve.digest, ds, messages))
    signatures = list(map(curve.sign, ds, digests, ks))
    verdicts = [i % 3 != 2 for i in range(EXAMPLE_ROWS)]

    def spoiled(column):
        return [
            row if valid else row[:-1] + bytes([row[-1] ^ 1])
            for row, valid in zip(column, verdicts, strict=True)
        ]

    def example(method, expected, options=None, **columns):
        kinds = tuple(kind.removeprefix("other_") for kind in columns)
        return Example(method, kinds, tuple(columns.values()), expected, options or {})

    der, vartime = {"encoding": "der"}, {"vartime": True}
    signing = {"keys": keys, "messages": messages}
    checking = {"public_keys": points, "messages": messages}
    sums = [curve.point(d + k) for d, k in zip(ds, ks, strict=True)]
    deterministic = list(map(curve.sign_deterministic, ds, digests))
    suspect = spoiled(signatures)
    return {
        "fpmul": example("fpmul", points, scalars=keys),
        "fpmul-vartime": example("fpmul", points, vartime, scalars=keys),
        "upmul": example("upmul", products, scalars=keys, points=others),
        "upmul-vartime": example("upmul", products, vartime, scalars=keys, points=others),
        "add": example("add", sums, points=points, other_points=others),
        "double": example("double", [curve.point(2 * d) for d in ds], points=points),
        "negate": example("negate", [curve.point(-d) for d in ds], points=points),
        "encode_points": example(
            "encode_points", [b"\x04" + row for row in points], public_keys=points
        ),
        "public_keys": example("public_keys", points, keys=keys),
        "ecdh": example("ecdh", [row[:32] for row in products], keys=keys, public_keys=others),
        "sign": example("sign", signatures, **signing, nonces=nonces),
        "sign-der": example("sign", list(map(to_der, signatures)), der, **signing, nonces=nonces),
        "sign-deterministic": example("sign", deterministic, {"deterministic": True}, **signing),
        "sign_digest": example(
            "sign_digest", signatures, keys=keys, digests=digests, nonces=nonces
        ),
        "is_valid_point": example("is_valid_point", verdicts, public_keys=spoiled(points)),
        "verify": example("verify", verdicts, **checking, signatures=suspect),
        "verify-der": example("verify", verdicts, der, **checking, der=list(map(to_der, suspect))),
        "verify_digest": example(
            "verify_digest", verdicts, public_keys=points, digests=digests, signatures=suspect
        ),
    }
