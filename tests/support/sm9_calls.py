"""An example of every call of SM9, for the tests of what they all have in common."""

import functools
import operator
import random

import pytest

from ecbatch import sm9
from ecbatch._base.devices import Device
from ecbatch._engine import self_test
from ecbatch._ops.catalog import operations_of
from support import examples
from support.native import table_bytes  # noqa: F401
from support.rows import assert_listed, listed, pack  # noqa: F401
from support.sm9_algebra import G1, G2, GT
from support.sm9_schemes import CENTRE, Centre, ciphertext_der, scalars, signature_der

# Prime, so that repeating the rows never lines up with a tile, warp or block.
ROWS = 5
IDENTITIES = [b"Alice", b"bob@example.org", b"", "张三".encode(), bytes(range(70))]
SINGLE_KINDS = {"master secret", "g1 master", "g2 master"}
_SECRET_BYTES = {"encapsulate": 32, "decapsulate": 32, "exchange_finish": 80}

each_group = pytest.mark.parametrize("group", [G1, G2], ids=lambda group: group.name)


def few(device, items, reference=2, model=6):
    """All the items, or for the slow devices the first of them."""
    return list(items)[: {"reference": reference, "_model": model}.get(device)]


def table_rows(device):
    """The rows after which a key or a base has its tables."""
    return 64 if device == "cpu" else 256


def pass_self_tests(device):
    """Now, so that their calls and their master keys do not turn up among a test's own."""
    for operation in operations_of(sm9._domain):
        self_test.require_passed(Device(device), sm9._domain, operation)


class Example(examples.Example):
    """There is one SM9, so `run` takes no curve."""

    run = examples.Example.call
    operands = property(operator.attrgetter("columns"))


_GROUP_CALLS = ["fpmul", "upmul", "add", "is_valid_point"]
CALLS = [
    *(f"{group}.{call}" for group in ("g1", "g2") for call in _GROUP_CALLS),
    *("gt.mul", "gt.pow", "pairing", "sign_keys", "encrypt_keys", "exchange_keys"),
    *("sign", "sign-der", "verify", "verify-der", "encapsulate", "decapsulate"),
    *("encrypt", "encrypt-der", "decrypt", "decrypt-der"),
    *("exchange_start", "exchange_finish-initiator", "exchange_finish-responder"),
]
MASTER_CALLS = ["sign_master_public", "encrypt_master_public"]  # which give one row
each_call = pytest.mark.parametrize("call", CALLS)


@functools.cache
def example_of(call, centre=CENTRE, owner=None):
    """With an `owner`, every row has that identity, and so the same private key."""
    method, _, variant = call.partition("-")
    ks, logs = scalars("nonces", ROWS), scalars("logs", ROWS)
    nonces, pairs = list(map(pack, ks)), list(zip(ks, logs, strict=True))
    ids = IDENTITIES if owner is None else [owner] * ROWS
    peers = [b"peer " * i for i in range(1, ROWS + 1)]
    messages = [random.Random(i).randbytes(29 * i + 11) for i in range(ROWS)]
    options = {"encoding": "der"} if variant == "der" else {}
    der = "der " if variant == "der" else ""

    def example(expected, widths, *operands):
        kinds = tuple(kind for kind, _ in operands)
        values = [v if k in SINGLE_KINDS else list(v) for k, v in operands]
        form = sm9, widths, _SECRET_BYTES.get(method, 0)
        return Example(method, kinds, tuple(values), list(expected), options, *form)

    if "." in method:
        name, operation = method.split(".")
        group = {"g1": G1, "g2": G2, "gt": GT}[name]
        kind, width = "elements" if group is GT else f"{name} points", (len(group.row(0)),)
        left, right = (kind, map(group.row, ks)), (kind, map(group.row, logs))
        products = (group.row(k * log) for k, log in pairs)
        if operation == "fpmul":
            return example(left[1], width, ("scalars", nonces))
        if operation == "upmul":
            return example(products, width, ("scalars", nonces), right)
        if operation == "pow":
            return example(products, width, right, ("scalars", nonces))
        if operation == "is_valid_point":
            return example([True] * ROWS, (), (f"{name} keys", left[1]))
        return example((group.row(k + log) for k, log in pairs), width, left, right)
    if method == "pairing":
        points = ("g1 points", map(G1.row, ks)), ("g2 points", map(G2.row, logs))
        return example((GT.row(k * log) for k, log in pairs), (384,), *points)

    secret, identities = ("master secret", pack(centre.secret)), ("identities", ids)
    if method in MASTER_CALLS:
        public = getattr(centre, method.replace("_master", ""))
        return example([public], (len(public),), secret)
    if method.endswith("_keys"):
        keys = list(map(getattr(Centre, method[:-1]), [centre] * ROWS, ids))
        return example(keys, (len(keys[0]),), secret, identities)

    if method in ("sign", "verify"):
        master, texts = ("g2 master", centre.sign_public), ("messages", messages)
        signatures = map(centre.sign, ids, messages, ks)
        signatures = map(signature_der, signatures) if der else signatures
        if method == "verify":
            signed = f"{der}signatures", signatures
            return example([True] * ROWS, (), master, identities, texts, signed)
        keys, width = ("g1 keys", map(centre.sign_key, ids)), None if der else 96
        return example(signatures, (width,), master, keys, texts, ("nonces", nonces))

    master, keys = ("g1 master", centre.encrypt_public), ("g2 keys", map(centre.encrypt_key, ids))
    if method in ("encapsulate", "decapsulate"):
        both = list(map(centre.encapsulate, ids, ks))
        if method == "encapsulate":
            return example(map(b"".join, both), (32, 64), master, identities, ("nonces", nonces))
        secrets, points = zip(*both, strict=True)
        return example(secrets, (32,), keys, identities, ("g1 keys", points))
    if method in ("encrypt", "decrypt"):
        ciphertexts = map(centre.encrypt, ids, messages, ks)
        ciphertexts = map(ciphertext_der, ciphertexts) if der else ciphertexts
        if method == "decrypt":
            options["unsafe_any_length"] = True
            return example(messages, (None,), keys, identities, (f"{der}ciphertexts", ciphertexts))
        plaintexts = "plaintexts", messages
        return example(ciphertexts, (None,), master, identities, plaintexts, ("nonces", nonces))
    if method == "exchange_start":
        started = map(operator.add, nonces, map(centre.ephemeral_point, ids, ks))
        return example(started, (32, 64), master, identities, ("nonces", nonces))

    options["initiator"] = variant == "initiator"
    if options["initiator"]:
        finished = (key + a + b for key, a, b in map(centre.exchange, ids, peers, ks, logs))
    else:
        finished = (key + b + a for key, a, b in map(centre.exchange, peers, ids, logs, ks))
    return example(
        finished,
        (16, 32, 32),
        master,
        ("g2 keys", map(centre.exchange_key, ids)),
        identities,
        ("identities", peers),
        ("ephemeral secrets", nonces),
        ("g1 keys", map(centre.ephemeral_point, ids, logs)),
    )
