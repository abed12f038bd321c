"""Every call that takes a secret. All checks of constant time go through this table.

A curve is covered once it is in one of the lists of ecbatch._curves.named. A new call goes in one
of the tables here, and tests/secrecy/test_checks.py fails until it does.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import ecbatch
from ecbatch import sm9
from ecbatch._curves.named import CURVES, EDWARDS_CURVES, MONTGOMERY_CURVES
from ecbatch._ops.options import HASHES

from .crowding import crowding_every_row
from .curves import EVERY_CURVE, SHORT_CURVE
from .forms import FORMS, computing_on, forms_of
from .operands import Operands, Rows
from .tables import TABLES, using_tables

ENGINES = 4  # the workspaces of a GPU, which calls take in turn
_ROWS_FOR_A_TABLE = 32768


@dataclass(frozen=True)
class Call:
    """`operands` names attributes of Operands, each of which may follow "keyword="."""

    name: str
    operands: str
    options: dict[str, Any] = field(default_factory=dict)
    leading: tuple[object, ...] = ()  # arguments before the operands
    # What the GPU's checks leave out: work that the host does alone, and writing DER, whose time
    # depends on the published signature.
    on_gpu: bool = True
    on_device: bool = True
    form: str = ""  # of the field, if the device is not to choose
    tables: str = ""  # "with" or "without" those of SM9's operands, or the combs of keys
    # If threads race over public keys in some of its kernels, the other one that is to be counted.
    kernel: str = ""
    is_crowded: bool = False  # whether a scan is to sort the outputs of each row

    def __str__(self) -> str:
        options = (f"{key}={value}" for key, value in self.options.items())
        arguments = ", ".join([*map(str, self.leading), *self.operands.split(), *options])
        path = f" on {self.form}" * bool(self.form) + f" {self.tables} tables" * bool(self.tables)
        return f"{self.name}({arguments}){path}" + " crowded" * self.is_crowded

    def secrets(self, operands: Operands) -> list[Any]:
        names = (word.rpartition("=")[2] for word in self.operands.split())
        return [getattr(operands, name) for name in names if name not in operands.PUBLIC]

    def bind(self, owner: Any, operands: Operands, device: str) -> Callable[[], Any]:
        arguments, options = list(self.leading), dict(self.options)
        for word in self.operands.split():
            keyword, _, name = word.rpartition("=")
            if keyword:
                options[keyword] = getattr(operands, name)
            else:
                arguments.append(getattr(operands, name))
        if self.on_device:
            options |= {"device": device, "threads": 1}
        function: Callable[[], Any] = partial(getattr(owner, self.name), *arguments, **options)
        if self.tables:
            function = using_tables(self.tables)(function)
        if self.is_crowded:
            function = crowding_every_row()(function)
        return computing_on(self.form)(function) if self.form else function


def _both_methods(name: str, operands: str) -> list[Call]:
    return [Call(name, operands, {"method": method}) for method in ("jacobian", "affine")]


def _both_forms(name: str, operands: str) -> list[Call]:
    return [Call(name, operands, form=form) for form in FORMS]


def _both_paths(name: str, operands: str, **options: Any) -> list[Call]:
    return [Call(name, operands, options, tables=tables) for tables in TABLES]


def _on_host(name: str, operands: str) -> Call:
    return Call(name, operands, on_gpu=False, on_device=False)


# Threads race to put rows in their groups, so the GPU's counters differ from run to run.
SUM_CALLS = [
    Call("sub", "points other_points"),
    Call("msm", "secrets other_points"),
    Call("sum", "points"),
    Call("sum", "points groups", on_gpu=False),
]
CURVE_CALLS = [
    Call("generate_keys", "count"),  # whose secret is the seed, which differs in every call
    Call("public_keys", "secrets"),
    Call("public_keys", "limbs"),
    Call("public_keys", "as_bytes", on_gpu=False),
    Call("public_keys", "as_hex", on_gpu=False),
    Call("ecdh", "secrets peers"),
    *_both_methods("fpmul", "secrets"),
    Call("fpmul", "secrets base"),
    *_both_methods("upmul", "secrets other_points"),
    *_both_methods("add", "points other_points"),
    *_both_methods("double", "points"),
    *SUM_CALLS,
    Call("negate", "compressed"),
    Call("encode_points", "points", {"compressed": True}),
    Call("sign_digest", "secrets digests"),
    Call("sign_digest", "one_secret digests"),
    Call("sign_digest", "secrets digests", {"deterministic": True}),
    Call("sign_digest", "secrets digests unsafe_nonces=other_secrets"),
    Call("sign", "secrets messages"),
    Call("sign", "one_secret messages", {"deterministic": True}),
    Call("sign", "secrets messages", {"encoding": "der"}, on_gpu=False),
    Call("hash_to_curve", "messages tag"),
]
SM2_CALLS = [
    Call("encrypt", "peers messages"),
    Call("encrypt", "base messages"),
    Call("encrypt", "repeated_peers messages", on_gpu=False, tables="with"),
    Call(
        "encrypt",
        "copied_peer messages unsafe_nonces=other_secrets",
        tables="with",
        kernel="multiply_combs",
    ),
    Call("ecdh", "secrets base"),
    Call("encrypt", "peers messages unsafe_nonces=other_secrets"),
    Call("encrypt", "peers messages", {"encoding": "der"}, on_gpu=False),
    Call("decrypt", "secrets ciphertexts"),
    Call("exchange_start", "count"),
    Call("exchange_finish", "secrets peers other_secrets peers", {"initiator": True}),
    Call(
        "exchange_finish", "one_secret peers other_secrets peers own_id=tag", {"initiator": False}
    ),
]
ECDSA_CALLS = [
    Call("sign", "secrets messages", {"hash": name, "deterministic": True, "low_s": True})
    for name in HASHES
]
SECP256K1_CALLS = [
    Call("sign_recoverable", "secrets digests"),
    Call("schnorr_sign", "secrets messages"),
    Call("schnorr_sign", "one_secret messages other_secrets"),
]
OWN_CALLS = {"sm2": SM2_CALLS, "secp256k1": ECDSA_CALLS + SECP256K1_CALLS}
# Each long loop is taken in both forms. The variants of a call differ only outside its loops.
CFRG_CALLS = [
    Call("generate_keys", "count"),
    *_both_forms("public_keys", "secrets"),
    Call("public_keys", "as_bytes", on_gpu=False),
    Call("public_keys", "as_hex", on_gpu=False),
]
MONTGOMERY_CALLS = [*CFRG_CALLS, *_both_forms("ecdh", "secrets peers")]
EDWARDS_CALLS = [
    *CFRG_CALLS,
    *_both_forms("sign", "secrets messages"),
    Call("sign", "one_secret messages"),
    Call("sign", "secrets messages context=tag"),
    Call("sign", "secrets messages", {"prehash": True}),
    *_both_forms("fpmul", "secrets"),
    # A scalar is read in another way than a key.
    Call("fpmul", "as_bytes", on_gpu=False),
    Call("fpmul", "as_bare_hex", on_gpu=False),
    *_both_forms("upmul", "secrets other_multiples"),
]
# Given nonces take both paths, since the timing check can fix those. Drawing is the same on both.
_NONCES = "unsafe_nonces=other_secrets"
_EXCHANGE = "identities peer_ids other_secrets peers"
SM9_CALLS = [
    Call("generate_keys", "count"),
    Call("sign_master_public", "one_secret"),
    Call("encrypt_master_public", "one_secret"),
    Call("sign_keys", "one_secret identities"),
    Call("sign_keys", "one_hex identities", on_gpu=False),
    Call("encrypt_keys", "one_secret identities"),
    Call("exchange_keys", "one_secret identities"),
    *_both_paths("sign", f"sign_public points messages {_NONCES}"),
    *_both_paths("sign", "sign_public one_point messages"),
    # The key's table is the same in every call, and only the nonces that choose from it differ.
    Call("sign", f"sign_public base messages {_NONCES}", tables="with"),
    Call("sign", "sign_public points messages", {"encoding": "der"}, on_gpu=False, tables="with"),
    *_both_paths("encapsulate", f"encrypt_public identities {_NONCES}"),
    Call("encapsulate", "encrypt_public identity n=count", tables="with"),
    Call("decapsulate", "g2_points identities peers"),
    *_both_paths("decapsulate", "one_g2_point identity peers"),
    *_both_paths("encrypt", f"encrypt_public identities messages {_NONCES}"),
    Call("encrypt", "encrypt_public identities messages", tables="with"),
    Call(
        "encrypt",
        "encrypt_public identity messages",
        {"encoding": "der"},
        on_gpu=False,
        tables="with",
    ),
    Call("decrypt", "g2_points identities ciphertexts length=message_length"),
    *_both_paths("decrypt", "one_g2_point identities ciphertexts_to_one length=message_length"),
    *_both_paths("exchange_start", f"encrypt_public peer_ids {_NONCES}"),
    Call("exchange_start", "encrypt_public identity n=count", tables="with"),
    *_both_paths("exchange_finish", f"encrypt_public g2_points {_EXCHANGE}", initiator=True),
    *_both_paths("exchange_finish", f"encrypt_public one_g2_point {_EXCHANGE}", initiator=False),
    Call("pairing", "points other_g2_points"),
]
SM9_GROUP_CALLS = {
    "g1": [
        Call("fpmul", "secrets"),
        *_both_paths("fpmul", "secrets base"),
        Call("upmul", "secrets other_points"),
        Call("add", "points other_points"),
        *SUM_CALLS,
        Call("is_valid_point", "points"),  # since private keys are points
    ],
    "g2": [
        Call("fpmul", "secrets"),
        *_both_paths("fpmul", "secrets g2_base"),
        Call("upmul", "secrets other_g2_points"),
        Call("add", "g2_points other_g2_points"),
        Call("add", "g2_as_hex other_g2_points", on_gpu=False),
        Call("is_valid_point", "g2_points"),
    ],
    "gt": [Call("mul", "elements other_elements"), Call("pow", "elements other_secrets")],
}
FIELD_CALLS = [
    *(Call(name, "secrets other_secrets") for name in ("add", "sub", "mul", "pow")),
    *(Call(name, "secrets") for name in ("neg", "sqr", "inv")),
    Call("reduce", "secrets"),
    Call("sum", "secrets"),
    Call("sum", "secrets groups", on_gpu=False),
    Call("sqr", "limbs"),
    Call("sqrt", "squares"),
]
# Each row has one payment, so the scan goes on to its second k.
_SCAN = Call("scan_silent_payments", "one_secret base peers paid_outputs labels")
BITCOIN_CALLS = [_SCAN, replace(_SCAN, on_gpu=False, is_crowded=True)]
PACKAGE_CALLS = [
    *(Call("hash", "messages", leading=(name,)) for name in (*HASHES, "hash160")),
    _on_host("to_limbs", "secrets width"),
    _on_host("from_limbs", "limbs width"),
    _on_host("to_array", "as_bytes width"),
    _on_host("to_array", "as_hex width"),
    _on_host("from_ints", "as_hex width"),
    _on_host("from_hex", "as_hex"),
    _on_host("from_base64", "as_base64"),
    _on_host("to_hex", "secrets"),
]

# The calls that are not checked, and why.
UNCHECKED = {
    **dict.fromkeys(
        [
            *("verify", "verify_digest", "schnorr_verify", "explain", "recover"),
            *("is_valid_point", "ethereum_addresses", "signatures_to_der", "signatures_from_der"),
            *("load_public_key", "load_public_keys", "dump_public_key", "schnorr_explain"),
            *("derive", "taproot_keys"),
        ],
        "its operands are public",
    ),
    **dict.fromkeys(
        ["load_private_key", "dump_private_key", "load_key", "load_master_public", "dump_key"],
        "key files are handled in Python",
    ),
    **dict.fromkeys(["clear_caches", "connect", "curve", "info"], "it takes no rows"),
    **dict.fromkeys(["to_device", "to_arrow"], "it only copies"),
    "to_ints": "Python's ints are not constant time",
}


@dataclass(frozen=True)
class Subject:
    """A curve, a field or the package, and its calls."""

    name: str
    owner: Any
    curve: Any  # that the secrets are keys of
    calls: list[Call]

    def calls_on(self, device: str) -> list[Call]:
        return [call for call in self.calls if call.form in ("", *forms_of(device))]

    def random_secrets(self, rows: int) -> Rows:
        secrets: Rows = self.curve.generate_keys(rows, device="cpu")
        return secrets


def _adapted(curve: Any) -> Iterator[Call]:
    """To a curve that is not tuned. Hashes have the same code for all, so two of them will do."""
    # RFC 6979 discards candidates above n. It is public how many: they are not the nonce.
    discards = (2 ** curve.n.bit_length() - curve.n).bit_length() > curve.n.bit_length() - 30
    hashing = [call for call in ECDSA_CALLS if call.options["hash"] in ("sha224", "sha512")]
    for call in CURVE_CALLS + hashing:
        options = {name: value for name, value in call.options.items() if name != "method"}
        is_absent = call.name == "hash_to_curve" and not curve._domain.has_map
        if not is_absent and call.options.get("method") != "affine":
            on_gpu = call.on_gpu and not (discards and "deterministic" in options)
            yield replace(call, options=options, on_gpu=on_gpu)


def subjects() -> Iterator[Subject]:
    for name, curve in (EVERY_CURVE | {"short": SHORT_CURVE}).items():
        calls = CURVE_CALLS + OWN_CALLS.get(name, ECDSA_CALLS)
        yield Subject(name, curve, curve, calls if curve._domain.is_tuned else [*_adapted(curve)])
    yield from (Subject(each.name, each, each, MONTGOMERY_CALLS) for each in MONTGOMERY_CURVES)
    yield from (Subject(each.name, each, each, EDWARDS_CALLS) for each in EDWARDS_CURVES)
    yield Subject("sm9", sm9, sm9, SM9_CALLS)
    for name, calls in SM9_GROUP_CALLS.items():
        yield Subject(f"sm9.{name}", getattr(sm9, name), sm9, calls)
    # The order of each is below its p, so its keys are elements.
    for curve in CURVES:
        yield Subject(f"{curve.name}.field", curve.field, curve, FIELD_CALLS)
    yield Subject("bitcoin", ecbatch.bitcoin, ecbatch.secp256k1, BITCOIN_CALLS)
    yield Subject("ecbatch", ecbatch, ecbatch.p256, PACKAGE_CALLS)


def gpu_cases(among: list[Subject], pattern: str) -> Iterator[tuple[Subject, Call]]:
    """No pattern leaves out the planted faults."""
    for subject in among:
        for call in subject.calls:
            wanted = subject.name == "planted" or re.search(pattern, f"{subject.name}.{call}")
            if call.on_gpu and wanted:
                yield subject, call


def warm_up(call: Call, function: Callable[[], Any], rows: int) -> None:
    """Gets the self-test, the tables and the growth of every workspace out of the way."""
    earns_a_table = "base" in call.operands and not call.tables
    for _ in range(_ROWS_FOR_A_TABLE // rows if earns_a_table else ENGINES):
        function()
