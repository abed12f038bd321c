"""Keys of Bitcoin's wallets: BIP-32's children, Taproot's output keys, and silent payments."""

from ._formats.silent_payments import Payment, scan_silent_payments
from ._formats.wallets import derive, taproot_keys

__all__ = ["Payment", "derive", "scan_silent_payments", "taproot_keys"]

Payment.__module__ = __name__  # so that a pickle names nothing private
