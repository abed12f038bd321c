"""The names of curves against a pattern for each, which allows separators anywhere."""

import re

import ecbatch

from ..choices import Choices

_NAMES = {
    **dict.fromkeys(("sm2", "sm2p256v1", "curvesm2"), ecbatch.sm2),
    **dict.fromkeys(("p256", "secp256r1", "prime256v1", "nistp256"), ecbatch.p256),
    **dict.fromkeys(("secp256k1", "k256"), ecbatch.secp256k1),
    **dict.fromkeys(("p192", "secp192r1", "prime192v1", "nistp192"), ecbatch.p192),
    **dict.fromkeys(("p224", "secp224r1", "nistp224"), ecbatch.p224),
    **dict.fromkeys(("p384", "secp384r1", "nistp384"), ecbatch.p384),
    **dict.fromkeys(("p521", "secp521r1", "nistp521"), ecbatch.p521),
    "brainpoolp256r1": ecbatch.brainpoolP256r1,
    "brainpoolp384r1": ecbatch.brainpoolP384r1,
    "brainpoolp512r1": ecbatch.brainpoolP512r1,
    **dict.fromkeys(("x25519", "curve25519"), ecbatch.x25519),
    **dict.fromkeys(("x448", "curve448"), ecbatch.x448),
    **dict.fromkeys(("ed25519", "edwards25519"), ecbatch.ed25519),
    **dict.fromkeys(("ed448", "edwards448"), ecbatch.ed448),
    **dict.fromkeys(("sm9", "sm9bn256v1"), ecbatch.sm9),
}
_PATTERNS = {re.compile("[-_ ]*".join(["", *name, ""])): curve for name, curve in _NAMES.items()}


def check(data: bytes) -> bool:
    choices = Choices(data)
    letters = choices.one_of([*_NAMES, "p512", "secp256", "sm3"])
    name = choices.edited("".join(choices.one_of([c, c.upper(), c + "-"]) for c in letters))
    expected = [curve for pattern, curve in _PATTERNS.items() if pattern.fullmatch(name.lower())]
    try:
        found = [ecbatch.curve(name)]
    except ValueError:
        found = []
    assert found == expected, name
    return bool(found)
