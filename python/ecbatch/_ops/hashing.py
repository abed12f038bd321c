"""The operations that hash messages."""

from collections.abc import Iterator

from .._base.domain import Domain
from ..reference import hashes
from .operation import (
    LIGHT,
    Cost,
    KnownAnswer,
    Operation,
    Result,
    Secrecy,
)
from .options import HASHES, Options
from .shared import MESSAGES

# Of "abc", the first example in each standard.
_DIGESTS = {
    "sha224": "23097d223405d8228642a477bda255b32aadbce4bda0b3f7e36c9da7",
    "sha256": "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad",
    "sha384": "cb00753f45a35e8bb5a03d699ac65007272c32ab0eded1631a8b605a43ff5bed"
    "8086072ba1e7cc2358baeca134c825a7",
    "sha512": "ddaf35a193617abacc417349ae20413112e6fa4e89a97ea20a9eeee64b55d39a"
    "2192992a274fc1a836ba3c23a3feebbd454d4423643ce80e2a9ac94fa54ca49f",
    "sm3": "66c7f0f462eeedd9d1f2d46bdc10e4e24167c4875cf2f7a2297da02b8f4ba8e0",
    "keccak256": "4e03657aea45a94fc7d47ba826c8d667c0d1e6e33a64a036ec44f58fa12d6c45",
}
_HASH160 = "bb1be98c142444d7a56aa3981c3942a978e4dc33"


def _answers(_: Domain) -> Iterator[KnownAnswer]:
    for name, digest in _DIGESTS.items():
        yield KnownAnswer(([b"abc".hex()],), Options(name), digest)


HASH = Operation(
    "hash",
    operands=(MESSAGES,),
    result=lambda on: Result(HASHES[on.options.hash]),
    secrecy=Secrecy.SECRET,
    cost=LIGHT,
    reference=lambda row: hashes.digest(row.options.hash, row.cells[0]),
    known_answers=_answers,
)
HASH160 = Operation(
    "hash160",
    operands=(MESSAGES,),
    result=Result(20),
    secrecy=Secrecy.SECRET,
    cost=Cost(0.5e-6, 0.0),
    reference=lambda row: hashes.hash160(row.cells[0]),
    known_answers=lambda _: [KnownAnswer(([b"abc".hex()],), Options(), _HASH160)],
)
