"""Making key files."""

import base64
import functools

from Cryptodome.Util.asn1 import DerBitString, DerObjectId, DerOctetString, DerSequence

from support import peers

PASSWORD = "correct horse 密码"
openssl = functools.partial(peers.openssl, password=PASSWORD.encode())


def sec1(key, oid=None, point=None, version=1):
    fields = [version, DerOctetString(key)]
    fields += [DerObjectId(oid, explicit=0)] if oid else []
    fields += [DerBitString(point, explicit=1)] if point else []
    return DerSequence(fields).encode()


def armoured(der, label):
    return f"-----BEGIN {label}-----\n{base64.encodebytes(der).decode()}-----END {label}-----\n"


def base64url(data):
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()
