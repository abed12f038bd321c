"""The signatures of certificates, CRLs and certification requests."""

from ._formats.x509 import verify_signatures

__all__ = ["verify_signatures"]
