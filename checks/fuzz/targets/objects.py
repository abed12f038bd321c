"""Damaged certificates, CRLs and requests, against `cryptography`.

A change anywhere makes one invalid. Where both can read it, they find the same parts, and what only
`cryptography` can read must be refused for a reason that is named here.
"""

import datetime
import functools
import warnings
from typing import Any

import numpy as np
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding

import ecbatch
from ecbatch import _native
from ecbatch._keys import armour

from ..choices import Choices

_KEY = ec.derive_private_key(5, ec.SECP256R1())


@functools.cache
def _objects() -> list[tuple[bytes, str, Any, str]]:
    """Each with its label, its loader, and the attribute that has its signed part."""
    name, day = x509.Name.from_rfc4514_string("CN=a"), datetime.datetime(2020, 1, 1)
    builders: list[Any] = [
        x509.CertificateBuilder(name, name, _KEY.public_key(), 7, day, day),
        x509.CertificateRevocationListBuilder(name, day, day),
        x509.CertificateSigningRequestBuilder(name),
    ]
    made = [each.sign(_KEY, hashes.SHA256()).public_bytes(Encoding.DER) for each in builders]
    return [
        (made[0], "CERTIFICATE", x509.load_der_x509_certificate, "tbs_certificate_bytes"),
        (made[1], "X509 CRL", x509.load_der_x509_crl, "tbs_certlist_bytes"),
        (made[2], "CERTIFICATE REQUEST", x509.load_der_x509_csr, "tbs_certrequest_bytes"),
    ]


def check(data: bytes) -> bool:
    choices = Choices(data)
    good, label, load, signed_part = choices.one_of(_objects())
    der = good
    while choices.below(2):
        at = (256 * choices.below(256) + choices.below(256)) % (len(der) + 1)
        der = der[:at] + choices.raw(choices.one_of([1, 1, 1, 0, 2])) + der[at + 1 :]
    if choices.below(8) == 1:  # The good one, as text inside another.
        at = 16 + choices.below(64)
        der = der[:at] + armour.pem(good, label) + der[at:]
    given = armour.pem(der, label) if choices.below(2) else der

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        valid, _ = ecbatch.x509.verify_signatures(
            given, _objects()[0][0], errors="mask", device="cpu"
        )
        assert valid[0] == (der == good)
        messages, signatures, _, codes = _native.split_signed_objects(
            (np.frombuffer(given, np.uint8)[None], None), [], False, 1
        )
        try:
            theirs = load(der)
        except (ValueError, x509.InvalidVersion):
            return False
    message, signature = getattr(theirs, signed_part), theirs.signature
    if codes[0] == 0:
        assert (_native.to_bytes(messages), signatures[0].tobytes()) == ([message], signature)
        return True
    outer_algorithm = der.partition(message)[2][: -len(signature) - 3]
    has_unused_bits = der[-len(signature) - 1] != 0
    assert has_unused_bits or (label != "CERTIFICATE REQUEST" and outer_algorithm not in message)
    return False
