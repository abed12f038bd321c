"""The signatures of JSON Web Tokens, and of any other JWS in the compact form."""

from ._formats.jws import verify_signatures

__all__ = ["verify_signatures"]
