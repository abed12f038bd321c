"""The senders of Ethereum's transactions, and the signers of its personal messages."""

from ._formats.ethereum import message_signers, senders, to_checksum

__all__ = ["message_signers", "senders", "to_checksum"]
