"""The calls that only secp256k1 has: those of Ethereum, and Bitcoin's Schnorr signatures."""

from typing import Any

from .._data.columns import Kind, copy_if_single
from .._data.kinds import MESSAGE
from .._engine.execution import Execution
from .._native import Reading
from .._ops.job import Options, common_rows
from .ecdsa import EcdsaCurve
from .signatures import digest_kind, read_nonces
from .weierstrass import WeierstrassCurve

_WIDTH = 32
_WITH_V = Kind("signature", Reading.HEX, (2 * _WIDTH + 1,), advice="; for r||s alone, pass v")
_WITHOUT_V = Kind("signature", Reading.HEX, (2 * _WIDTH,), _WIDTH, ", since v is given apart")
_X_ONLY_KEY = Kind("x-only key", Reading.HEX, (_WIDTH,), _WIDTH, ", which is a public key's x")
_SCHNORR_SIGNATURE = Kind("Schnorr signature", Reading.HEX, (2 * _WIDTH,), _WIDTH)
_AUX = Kind("aux", Reading.HEX, (_WIDTH,))
_ADDRESS_WIDTH = 20


class Secp256k1Curve(EcdsaCurve):
    __doc__ = WeierstrassCurve.__doc__
    __slots__ = ()

    def sign_recoverable(
        self,
        keys: object,
        digests: object,
        *,
        hash: str = "sha256",
        deterministic: bool = False,
        low_s: bool | None = None,
        unsafe_nonces: object = None,
        errors: str = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Any:
        """As `sign_digest`, with the recovery id, which is 0 to 3, as a 65th byte."""
        execution = Execution(device, threads, progress, errors)
        options = self._signing(hash, deterministic, low_s, "raw")
        operands = execution.read(keys, self._kinds.key), execution.read(digests, digest_kind(hash))
        nonces = read_nonces(
            execution, self._kinds.nonce, unsafe_nonces, common_rows(*operands), deterministic
        )
        return execution.values(
            self._job("sign_recoverable", *operands, nonces, width=2 * _WIDTH + 1, options=options)
        )

    def recover(
        self,
        digests: object,
        signatures: object,
        v: object = None,
        *,
        hash: str = "sha256",
        errors: str = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Any:
        """The public key under which each signature is valid, as x||y. A high s is accepted.

        `v` is the signature's 65th byte, or else a column of integers: 0 to 3, 27 or 28, or 35 and
        more as in EIP-155. Half of all r||s give some key, so compare it with the expected one.
        """
        execution = Execution(device, threads, progress, errors)
        job = self._points_job(
            "recover",
            execution.read(digests, digest_kind(hash)),
            execution.read(signatures, _WITH_V if v is None else _WITHOUT_V),
            None if v is None else execution.read_integers(v, "v"),
            options=Options(hash),
        )
        return execution.values(job)

    def ethereum_addresses(
        self,
        public_keys: object,
        *,
        errors: str = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Any:
        """The last 20 bytes of the Keccak-256 of each x||y."""
        execution = Execution(device, threads, progress, errors)
        keys = execution.read(public_keys, self._kinds.public_key)
        return execution.values(self._job("ethereum_addresses", keys, width=_ADDRESS_WIDTH))

    def schnorr_sign(
        self,
        keys: object,
        messages: object,
        aux: object = None,
        *,
        errors: str = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Any:
        """Signatures of BIP-340, on messages of any length, which are not hashed first.

        `aux` is 32 bytes, by default random and new for each row. A fixed one makes signatures
        repeatable, and a message that changes during the call a bad row.
        """
        execution = Execution(device, threads, progress, errors)
        operands = (
            execution.read(keys, self._kinds.key),
            execution.read(messages, MESSAGE),
            None if aux is None else execution.read(aux, _AUX),
        )
        return execution.values(self._points_job("schnorr_sign", *operands))

    def schnorr_verify(
        self,
        x_only_keys: object,
        messages: object,
        signatures: object,
        *,
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Any:
        """Whether each is a valid signature of BIP-340; a bad row is not. A key is 32 bytes."""
        execution = Execution(device, threads, progress)
        job = self._job(
            "schnorr_verify",
            copy_if_single(execution.read(x_only_keys, _X_ONLY_KEY)),
            execution.read(messages, MESSAGE),
            execution.read(signatures, _SCHNORR_SIGNATURE),
        )
        return execution.verdicts(job)
