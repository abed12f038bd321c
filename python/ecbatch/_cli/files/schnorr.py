"""`--scheme schnorr`."""

from typing import Any

from ..._curves.named import secp256k1
from ..._curves.signing import Diagnosis

_WIDTH = 32


class Schnorr:
    """BIP-340, under the names by which the command calls a curve."""

    name = "BIP-340"

    def sign(self, keys: Any, messages: Any, *, device: str | None = None) -> Any:
        return secp256k1.schnorr_sign(keys, messages, device=device)

    def verify(
        self, keys: Any, messages: Any, signatures: Any, *, device: str | None = None
    ) -> Any:
        return secp256k1.schnorr_verify(keys, messages, signatures, device=device)

    def _diagnose(self, *operands: Any, digests: bool, device: str | None = None) -> Diagnosis:
        return secp256k1._schnorr_diagnose(*operands, device=device)

    def load_public_keys(self, rows: Any, *, errors: str, device: str) -> tuple[Any, Any]:
        """Only with errors="mask"."""
        points, ok = secp256k1.load_public_keys(rows, errors="mask", device=device)
        return points[:, :_WIDTH], ok
