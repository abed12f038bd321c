"""Every call that takes a secret. All checks of constant time go through this table.

A curve is covered once it is in one of the lists of ecbatch._curves. A new call goes in one of the
tables here, and tests/test_checks.py fails until it does.
"""

import base64
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

import ecbatch
from ecbatch._curves import CURVES, EDWARDS_CURVES, MONTGOMERY_CURVES
from ecbatch._job import HASHES

from .curves import EVERY_CURVE, SHORT_CURVE
from .forms import FORMS, computing_on, forms_of

Rows = NDArray[np.uint8]

ENGINES = 4  # the workspaces of a GPU, which calls take in turn
_ROWS_FOR_A_TABLE = 32768


class Operands:
    """The secret ones are all made from `secrets`, which are valid private keys."""

    PUBLIC = frozenset({"count", "width", "base", "peers", "digests", "tag", "ciphertexts"})

    def __init__(self, curve: Any, secrets: Rows, device: str) -> None:
        self._curve, self._device = curve, device
        self.secrets = secrets
        self.count, self.width = secrets.shape

    @cached_property
    def one_secret(self) -> Rows:
        return self.secrets[:1].copy()

    @cached_property
    def other_secrets(self) -> Rows:
        return self.secrets[::-1].copy()

    @cached_property
    def limbs(self) -> Any:
        return ecbatch.to_limbs(self.secrets, self.width)

    @cached_property
    def as_bytes(self) -> list[bytes]:
        return [row.tobytes() for row in self.secrets]

    @cached_property
    def as_hex(self) -> list[str]:
        return ["0x" * (row % 2) + value.hex() for row, value in enumerate(self.as_bytes)]

    @cached_property
    def as_base64(self) -> list[str]:
        return [base64.b64encode(value).decode() for value in self.as_bytes]

    @cached_property
    def messages(self) -> Rows:
        """More than a block of any hash, and no whole number of words."""
        return np.tile(self.secrets, 5)[:, :-1].copy()

    @cached_property
    def squares(self) -> Any:
        return self._curve.field.sqr(self.secrets, device=self._device)

    @cached_property
    def points(self) -> Any:
        return self._curve.public_keys(self.secrets, device=self._device)

    @cached_property
    def other_points(self) -> Any:
        return self.points[::-1].copy()

    @cached_property
    def other_multiples(self) -> Any:
        """Of an Edwards curve's generator. Unlike a public key, one is the identity for a zero."""
        return self._curve.fpmul(self.other_secrets, device=self._device)

    @cached_property
    def compressed(self) -> Any:
        return self._curve.encode_points(self.points, compressed=True, device=self._device)

    @cached_property
    def ciphertexts(self) -> Any:
        """Public, though they have to be made for the secrets."""
        return self._curve.encrypt(self.points, self.messages, device=self._device)

    # The other public operands are the same whatever the secrets.

    tag = b"the tag of a check"

    @cached_property
    def peers(self) -> Any:
        keys: NDArray[Any] = np.arange(self.count) + 1000
        if self._curve._domain.cfrg:
            keys = np.random.default_rng(0).integers(256, size=self.secrets.shape, dtype=np.uint8)
        return self._curve.public_keys(keys, device=self._device)

    @cached_property
    def base(self) -> Any:
        return self.peers[:1]

    @cached_property
    def digests(self) -> Rows:
        shape = self.count, HASHES[self._curve._hash]
        return np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8)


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

    def __str__(self) -> str:
        options = (f"{key}={value}" for key, value in self.options.items())
        arguments = ", ".join([*map(str, self.leading), *self.operands.split(), *options])
        return f"{self.name}({arguments})" + f" on {self.form}" * bool(self.form)

    def secrets(self, operands: Operands) -> list[Any]:
        names = (word.rpartition("=")[2] for word in self.operands.split())
        return [getattr(operands, name) for name in names if name not in Operands.PUBLIC]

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
        function = partial(getattr(owner, self.name), *arguments, **options)
        return computing_on(self.form)(function) if self.form else function


def _both_methods(name: str, operands: str) -> list[Call]:
    return [Call(name, operands, {"method": method}) for method in ("jacobian", "affine")]


def _both_forms(name: str, operands: str) -> list[Call]:
    return [Call(name, operands, form=form) for form in FORMS]


def _on_host(name: str, operands: str) -> Call:
    return Call(name, operands, on_gpu=False, on_device=False)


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
    Call("encrypt", "peers messages unsafe_nonces=other_secrets"),
    Call("encrypt", "peers messages", {"encoding": "der"}, on_gpu=False),
    Call("decrypt", "secrets ciphertexts"),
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
    Call("fpmul", "as_hex", on_gpu=False),
    *_both_forms("upmul", "secrets other_multiples"),
]
FIELD_CALLS = [
    *(Call(name, "secrets other_secrets") for name in ("add", "sub", "mul", "pow")),
    *(Call(name, "secrets") for name in ("neg", "sqr", "inv")),
    Call("sqr", "limbs"),
    Call("sqrt", "squares"),
]
PACKAGE_CALLS = [
    *(Call("hash", "messages", leading=(name,)) for name in HASHES),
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
            *("load_public_key", "dump_public_key"),
        ],
        "its operands are public",
    ),
    **dict.fromkeys(["load_private_key", "dump_private_key"], "key files are handled in Python"),
    **dict.fromkeys(["clear_caches", "curve", "info"], "it takes no rows"),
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
    # The order of each is below its p, so its keys are elements.
    for curve in CURVES:
        yield Subject(f"{curve.name}.field", curve.field, curve, FIELD_CALLS)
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
    for _ in range(_ROWS_FOR_A_TABLE // rows if "base" in call.operands else ENGINES):
        function()
