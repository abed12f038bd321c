"""The known answers of the curves of RFC 7748 and RFC 8032."""

from collections.abc import Iterator

from ..._base.domain import Domain
from ..operation import KnownAnswer
from ..options import Options
from .inputs import KEY, MESSAGE, ONLY_THE_FIRST, OTHER_MESSAGE

# The public key, and the key's secret with it.
_MONTGOMERY = {
    "x25519": (
        "5c2b33ec6e780bac3617e6e7990c45fd35f23c9fe4ec38be62b6a467cfebc42a",
        "df8c0545a1e283d81df10485785c9ac79746c1e085bc3db67dbd5b08572a5263",
    ),
    "x448": (
        "62fdf7fe5bb115493451740d38833d8ad708e47170982d646a61ce59"
        "d95c5675a82f0e7fe3673231bb49b3cd66a30508a8e84bd255860077",
        "d4d9493ecec5098e636d8f92f0da0f667ee2351e7194af8e8a631e96"
        "c707c55015fd8989936b687702add3dd3d4566fcfd0cc5e8760147a5",
    ),
}

# The public key; the message's signature: plain, with the other message as its context, and with
# that context and prehashed; and the key, as a scalar, times the generator and the public key.
_EDWARDS = {
    "ed25519": (
        "f6ec49c8085f4d4be69db8e248bf11ce288026f5b8c5f6599defe58303d0702d",
        "c6bb7833680b558f6e31ce4495972b52fa42247c71c3cf372776831a3d48c181"
        "fb2bab78c3c16e02b08b936f876d76c3293e746294665863a7f0e3925b0b1b04",
        "4b34b85820a350b1b01346363fcdff3410f40bf6c1e69aa2d687a4f2979bac76"
        "fffe32f8c3b5964c5e34920cd66193516a21ac625f1a3b80e0b2fc80d64bec06",
        "05a893814b2b28ba872a08ae976fbd5551dfcdc6e9b84046f604875df9d7f2e2"
        "75ddb87d811b0e8a13c0f7979574db17db496029825720f5a40cef5a72b5e40d",
        "ce7c07bc68f714f31013603ab511db8499ccf7274ba659b92ca1432445821e3a",
        "51c062451dc300c1719712a1d35cde10746a310ff8b3d5439cba185251a8d084",
    ),
    "ed448": (
        "2685a3cceb4f3ea86fce73282ff5263dffa852475b10205273127705a3"
        "532e4200c89ae08b18e80b84f59b7ae5afc1dd0ca3028d526c349080",
        "f99397df797de850577f1dead23132ddbf20715fb634b696bc087272e65a893b5b0726b4ff9f"
        "068eb1c10816e81e341b83971b82d3c8c320009897d9645ddbae5abca75066696fed55c943b7"
        "c2a00a993a7ffa58a53eb2d31134040765517114713f2c15fed43728e2476d227019c5312c00",
        "49390ba452f0e0b3f508d98ea05094a0bbde5c471a83dc65f558139e84a055afeba0492e49c3"
        "150e1e8aea3a9c294f86ada9efb703bc85d80051c240589f6cf49ebf3368318ea524d2db70ea"
        "aa8c19891bb4ce48fbf946557a5c1f58f17ca2295e4707ca85098a82d17b1663ed9ecc9b0a00",
        "e9cca85032c75f3e815789f4bab30bc3c198e1f94814a18a794fd547725d3ba83de5d8aef819"
        "a76ddb50eebc068bd9add7b3ceae808d15a180635fd60824a9c4c5c5433101ae8d3383320ebd"
        "c7ded4e3687accf06981ee59aee85502a15b1179e80916d2ab549a14c28739fe09c53c1f1500",
        "278cdb93e11dae8942f9e36454f09bf74cd7bf57dc716b76a6c3070ed4"
        "e0f02e8d14c96463cd7209d53fdd8083420ae7cd582c3bbdb565e300",
        "5aeadb6bceefa6df825cb28cb6b066f386a49d115f778f876383210deb"
        "f147275cc8183077656a9d9355806cf015ba9b465bb8cae786152400",
    ),
}
_VARIANTS = (
    (None, Options()),
    ([OTHER_MESSAGE], Options()),
    ([OTHER_MESSAGE], Options(prehash=True)),
)


def _key(domain: Domain) -> str:
    return (2 * KEY)[: 2 * domain.cfrg_width]


def generate_keys(domain: Domain) -> Iterator[KnownAnswer]:
    yield KnownAnswer((), Options(), random_bytes=domain.cfrg_width)


def public_keys(domain: Domain) -> Iterator[KnownAnswer]:
    point = (_MONTGOMERY.get(domain.suite) or _EDWARDS[domain.suite])[0]
    yield KnownAnswer(([_key(domain)],), Options(), point)


def ecdh(domain: Domain) -> Iterator[KnownAnswer]:
    point, shared = _MONTGOMERY[domain.suite]
    yield KnownAnswer(([_key(domain)], [point]), Options(), shared)


def sign(domain: Domain) -> Iterator[KnownAnswer]:
    for signature, (context, options) in zip(_EDWARDS[domain.suite][1:4], _VARIANTS, strict=True):
        yield KnownAnswer(([_key(domain)], [MESSAGE], context), options, signature)


def verify(domain: Domain) -> Iterator[KnownAnswer]:
    point, *signatures = _EDWARDS[domain.suite][:4]
    for signature, (context, options) in zip(signatures, _VARIANTS, strict=True):
        operands = [point] * 2, [MESSAGE, OTHER_MESSAGE], [signature] * 2, context and context * 2
        yield KnownAnswer(operands, options, "", ONLY_THE_FIRST)


def fpmul(domain: Domain) -> Iterator[KnownAnswer]:
    yield KnownAnswer(([_key(domain)],), Options(), _EDWARDS[domain.suite][4])


def upmul(domain: Domain) -> Iterator[KnownAnswer]:
    point, *_, product = _EDWARDS[domain.suite]
    yield KnownAnswer(([_key(domain)], [point]), Options(), product)
