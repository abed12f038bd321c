"""The object identifiers of curves, and of the algorithms of keys."""

EC_PUBLIC_KEY = "1.2.840.10045.2.1"
CURVES = {
    "sm2": "1.2.156.10197.1.301",
    "p256": "1.2.840.10045.3.1.7",
    "secp256k1": "1.3.132.0.10",
    "p192": "1.2.840.10045.3.1.1",
    "p224": "1.3.132.0.33",
    "p384": "1.3.132.0.34",
    "p521": "1.3.132.0.35",
    "brainpoolP256r1": "1.3.36.3.3.2.8.1.1.7",
    "brainpoolP384r1": "1.3.36.3.3.2.8.1.1.11",
    "brainpoolP512r1": "1.3.36.3.3.2.8.1.1.13",
}
# RFC 8410: each is an algorithm of its own, without parameters.
ALGORITHMS = {
    "X25519": "1.3.101.110",
    "X448": "1.3.101.111",
    "Ed25519": "1.3.101.112",
    "Ed448": "1.3.101.113",
}
SM9 = "1.2.156.10197.1.302"
SM9_SCHEMES = {"sign": f"{SM9}.1", "encrypt": f"{SM9}.3"}
# The rest are here to be refused by name.
NAMES = {
    **{oid: name for name, oid in (CURVES | ALGORITHMS).items()},
    "1.2.840.113549.1.1.1": "RSA",
    "1.2.840.113549.1.1.10": "RSA-PSS",
    "1.2.840.10040.4.1": "DSA",
}
