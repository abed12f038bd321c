"""The flags of the two commands, and what they ask for."""

import argparse
import codecs
import inspect
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..._base import devices
from ..._base.errors import shown
from ..._base.names import curve
from ..._curves.named import EDWARDS_CURVES, MONTGOMERY_CURVES, secp256k1, sm9
from ..._explain.findings import Condition
from ..._ops.options import HASHES
from ...reference.rfc8032 import _LONGEST_CONTEXT
from .header import (
    CONTEXT,
    DIGEST,
    MESSAGE,
    PUBLIC_KEY,
    SIGNATURE,
    USER_ID,
    Layout,
    R,
    S,
    Wanted,
    no_digests,
)
from .schnorr import Schnorr

# The lines above the header are held in memory.
_LAST_HEADER_LINE = 10_000

_FORMATS = "CSV, TSV or JSON Lines, also as .gz, .bz2 or .zst; or Parquet"
_KEYS = "PEM, DER, JWK, SSH or hex"

_OPTION_FLAGS = {
    "hash": "--hash",
    "low_s": "--low-s",
    "encoding": "--signature-format",
    "user_id": "--user-id",
    "context": "--context",
    "prehash": "--prehash",
}
# By the last word of an operand's name.
_ENCODING_FLAGS = {
    "key": "--public-key-encoding",
    "message": "--message-encoding",
    "digest": "--message-encoding",
    "signature": "--signature-encoding",
}
_CALL_FLAGS = {
    "verify": "--message-column NAME --message-encoding hex",
    "verify_digest": "--digest-column NAME",
}


def add_to_verify(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files", type=Path, nargs="+", metavar="FILE", help=f"{_FORMATS}; or a folder of them"
    )
    columns = _add_shared(parser)
    columns.add_argument(
        "--r-column", metavar="NAME", help="with --s-column, in place of signature"
    )
    columns.add_argument("--s-column", metavar="NAME")
    parser.add_argument(
        "--out", type=Path, metavar="FILE", help="write each row's number, verdict and cause"
    )
    group = parser.add_argument_group("public keys")
    keys = group.add_mutually_exclusive_group()
    keys.add_argument("--public-key", type=Path, metavar="FILE", help="one for all rows: " + _KEYS)
    keys.add_argument("--public-key-column", metavar="NAME", help="default: public_key")
    group.add_argument(
        "--public-key-encoding", choices=["hex", "base64", "pem"], help="default: hex"
    )


def add_to_sign(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help=_FORMATS)
    parser.set_defaults(r_column=None, s_column=None, public_key_encoding=None)
    _add_shared(parser)
    parser.add_argument(
        "--out", type=Path, required=True, metavar="FILE", help="the signed copy, in FILE's format"
    )
    key = parser.add_argument_group("private key", "A password is asked for if it is needed.")
    key.add_argument("--key", type=Path, required=True, metavar="FILE", help=_KEYS)
    key.add_argument("--password-file", type=Path, metavar="FILE", help="on its first line")


def _add_shared(parser: argparse.ArgumentParser) -> Any:
    """Gives the group of the flags for columns."""
    parser.add_argument(
        "--curve", required=True, metavar="NAME", help="such as sm2, P-256 or ed25519"
    )
    parser.add_argument("--device", help="auto (the default), cuda, cuda:N, cpu or reference")

    text = parser.add_argument_group("text files")
    text.add_argument(
        "--file-encoding", metavar="NAME", help="such as gb18030; default: UTF-8 or UTF-16"
    )
    text.add_argument(
        "--header-line", type=int, metavar="N", help="from 1; all lines above it are passed over"
    )
    text.add_argument(
        "--quoting",
        choices=["rfc4180", "none"],
        help="default: rfc4180, but a quote that may hide rows is refused",
    )

    columns = parser.add_argument_group("columns")
    signed = columns.add_mutually_exclusive_group()
    signed.add_argument("--message-column", metavar="NAME", help="default: message")
    signed.add_argument("--digest-column", metavar="NAME", help="default: digest")
    columns.add_argument("--signature-column", metavar="NAME", help="default: signature")
    columns.add_argument(
        "--message-encoding",
        choices=["text", "hex", "base64"],
        help="default: text, or hex for digests",
    )
    columns.add_argument("--signature-encoding", choices=["hex", "base64"], help="default: hex")

    scheme = parser.add_argument_group("signature scheme")
    scheme.add_argument("--scheme", choices=["schnorr"], help="for secp256k1: BIP-340, not ECDSA")
    scheme.add_argument("--signature-format", choices=["raw", "der"], help="default: raw")
    scheme.add_argument(
        "--hash", choices=list(HASHES), help="for ECDSA; default: by the curve, sha256 to sha512"
    )
    scheme.add_argument(
        "--low-s", action="store_true", default=None, help="for ECDSA: s is at most n/2"
    )
    user_id = scheme.add_mutually_exclusive_group()
    user_id.add_argument("--user-id", metavar="TEXT", help="for SM2; default: 1234567812345678")
    user_id.add_argument("--user-id-column", metavar="NAME", help="for SM2: one a row")
    context = scheme.add_mutually_exclusive_group()
    context.add_argument("--context", metavar="TEXT", help="for EdDSA; default: none")
    context.add_argument("--context-column", metavar="NAME", help="for EdDSA: one a row")
    scheme.add_argument(
        "--prehash", action="store_true", default=None, help="for EdDSA: Ed25519ph or Ed448ph"
    )
    return columns


def in_flags(condition: Condition) -> str:
    """The flags that meet a condition of `explain`, if there are any."""
    if condition.decoding is not None:
        operand, encoding = condition.decoding
        flag = _ENCODING_FLAGS.get(operand.rpartition(" ")[2])
        return f"{flag} {encoding}" if flag else ""
    if condition.curve:
        return f"--curve {condition.curve}"
    if condition.scheme:
        return "--scheme schnorr" if condition.scheme == "schnorr" else "without --scheme"
    option = _as_flag(*condition.option) if condition.option else ""
    return f"{_CALL_FLAGS.get(condition.call, '')} {option}".strip()


def _as_flag(name: str, value: object) -> str:
    flag = _OPTION_FLAGS[name]
    if isinstance(value, bool):
        return flag if value else f"without {flag}"
    if name == CONTEXT:
        return f"without {flag} or {flag}-column"
    return f"{flag} {value.decode()!r}" if isinstance(value, bytes) else f"{flag} {value}"


def _layout(arguments: argparse.Namespace) -> Layout:
    if arguments.header_line is not None and not 1 <= arguments.header_line <= _LAST_HEADER_LINE:
        raise ValueError(f"--header-line is from 1 to {_LAST_HEADER_LINE:,}")
    if (encoding := arguments.file_encoding) is not None:
        try:
            "a".encode(encoding)  # which refuses the codecs that are not for text, such as hex
        except LookupError:
            raise ValueError(
                f"--file-encoding {shown(encoding)} is not an encoding that Python knows"
            ) from None
        encoding = codecs.lookup(encoding).name.removesuffix("-sig")
    return Layout(encoding, arguments.header_line, arguments.quoting)


def _signature_columns(arguments: argparse.Namespace, chosen: Any) -> dict[str, str | None]:
    if arguments.r_column is None and arguments.s_column is None:
        return {SIGNATURE: arguments.signature_column}
    if chosen in EDWARDS_CURVES:
        raise ValueError(f"--r-column and --s-column do not apply to {chosen.name}")
    if arguments.signature_column is not None or arguments.signature_format == "der":
        raise ValueError(
            "--r-column and --s-column exclude --signature-column and --signature-format der"
        )
    return {R: arguments.r_column, S: arguments.s_column}


@dataclass(frozen=True)
class Request:
    """What the flags that both commands have come to."""

    curve: Any
    signer: Any  # the curve, or another scheme on it
    options: dict[str, Any]  # for the signer's calls
    wanted: Wanted
    layout: Layout
    encodings: dict[str, str | None]  # by role; None unless a flag gives it

    @classmethod
    def of(cls, arguments: argparse.Namespace, *, signs: bool) -> "Request":
        chosen = curve(arguments.curve)
        if chosen is sm9:
            raise ValueError(
                "sm9 has identities and a master key, which this command does not read:"
                " call ecbatch.sm9 from Python"
            )
        if chosen in MONTGOMERY_CURVES:
            signing = EDWARDS_CURVES[MONTGOMERY_CURVES.index(chosen)].name
            raise ValueError(
                f"{chosen.name} is for key agreement and does not sign: {signing} does"
            )
        if arguments.scheme is not None and chosen is not secp256k1:
            raise ValueError(f"--scheme schnorr is for secp256k1, not {chosen.name}")
        signer = chosen if arguments.scheme is None else Schnorr()
        without_digests = None if hasattr(signer, "verify_digest") else signer.name
        if without_digests and arguments.digest_column is not None:
            raise ValueError(f"--digest-column does not apply: {no_digests(signer.name)}")
        devices.parse(arguments.device)
        options = {
            "hash": arguments.hash,
            "low_s": arguments.low_s,
            "encoding": arguments.signature_format,
            "user_id": None if arguments.user_id is None else os.fsencode(arguments.user_id),
            "context": None if arguments.context is None else os.fsencode(arguments.context),
            "prehash": arguments.prehash,
            "device": arguments.device,
        }
        options = {name: value for name, value in options.items() if value is not None}

        names = {}
        if not signs and arguments.public_key is None:
            names[PUBLIC_KEY] = arguments.public_key_column
        if arguments.digest_column is None:
            names[MESSAGE] = arguments.message_column
        if arguments.message_column is None and not without_digests:
            names[DIGEST] = arguments.digest_column
        names |= _signature_columns(arguments, chosen)
        if arguments.user_id_column is not None:
            names[USER_ID] = arguments.user_id_column
        if arguments.context_column is not None:
            names[CONTEXT] = arguments.context_column

        encodings = dict.fromkeys((MESSAGE, DIGEST), arguments.message_encoding)
        encodings |= dict.fromkeys((SIGNATURE, R, S), arguments.signature_encoding)
        encodings[PUBLIC_KEY] = arguments.public_key_encoding
        if encodings[PUBLIC_KEY] is not None and PUBLIC_KEY not in names:
            raise ValueError("--public-key-encoding is for a column, not the file of --public-key")
        wanted = Wanted(names, signs, without_digests)
        request = cls(chosen, signer, options, wanted, _layout(arguments), encodings)
        request._check_options("verify", signer.name)
        if len(options.get("context", b"")) > _LONGEST_CONTEXT:
            raise ValueError(f"--context may have at most {_LONGEST_CONTEXT} bytes")
        return request

    @property
    def is_schnorr(self) -> bool:
        return self.signer is not self.curve

    @property
    def key_widths(self) -> tuple[int, ...]:
        """Those of a bare public key."""
        kinds = self.curve._kinds
        return (*kinds.public_key.widths, *([kinds.p_width] if self.is_schnorr else []))

    def takes(self, option: str) -> bool:
        return option in inspect.signature(self.signer.verify).parameters

    def check_for_digests(self) -> None:
        self._check_options("verify_digest", f"digests on {self.curve.name}")
        if self.encodings[DIGEST] == "text":
            raise ValueError("a digest is hex or base64: leave out --message-encoding text")

    def _check_options(self, call: str, subject: str) -> None:
        """A flag that had no effect would promise a check that is not made."""
        given = {name: flag for name, flag in _OPTION_FLAGS.items() if name in self.options}
        for role in USER_ID, CONTEXT:
            if role in self.wanted.names:
                given[role] = f"{_OPTION_FLAGS[role]}-column"
        taken = inspect.signature(getattr(self.signer, call)).parameters
        for name, flag in given.items():
            if name not in taken:
                raise ValueError(f"{flag} does not apply to {subject}")
