"""Certificates, CRLs and requests, as `cryptography` makes them."""

import datetime

from cryptography import x509
from cryptography.hazmat.primitives import serialization

PEM, DER = serialization.Encoding.PEM, serialization.Encoding.DER
_NAME = x509.Name.from_rfc4514_string("CN=example")
# The second is after 2049, and so a GeneralizedTime.
_DATES = datetime.datetime(2020, 1, 1), datetime.datetime(2060, 1, 1)


def certificate(signer, hash, subject=None):
    builder = x509.CertificateBuilder(_NAME, _NAME, (subject or signer).public_key(), 7, *_DATES)
    return builder.add_extension(x509.BasicConstraints(True, None), True).sign(signer, hash)


def crl(signer, hash, late=False):
    revoked = x509.RevokedCertificateBuilder(5, _DATES[0]).build()
    builder = x509.CertificateRevocationListBuilder(_NAME, _DATES[late], _DATES[1])
    return builder.add_revoked_certificate(revoked).sign(signer, hash)


def request(signer, hash):
    return x509.CertificateSigningRequestBuilder(_NAME).sign(signer, hash)


def key_info(key, encoding=PEM):
    return key.public_key().public_bytes(encoding, serialization.PublicFormat.SubjectPublicKeyInfo)
