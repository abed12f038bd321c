"""The known answers of the operations on transactions and wallets, from their specifications."""

from collections.abc import Iterator

from ..._base.domain import Domain
from ..operation import KnownAnswer
from ..options import NO_OPTIONS, Options
from .inputs import ONLY_THE_FIRST

# The example of EIP-155.
_SIGNING_HASH = "daf5a779ae972f972197303d7b574746c7ef83eadac0f2791ad23db92e4c8e53"
_SIGNATURE = (
    "28ef61340bd939bc2195fe537567866003e1a15d3c71ff63e1590620aa636276"
    "67cbe9d8997f761aecb703304b3800ccf555c9f3dc64214b297fb1966a3b6d83"
    "25"
)
_SENDER = "9d8a62f656a8d1615c1294fd71e9cfb3e4855a4f"

# From m/0H to m/0H/1, in BIP-32's first vector.
_PARENT = (
    "5a784662a4a20a65bf6aab9ae98a6c068a81c52e4b032c0fb5400c706cfccc56"
    "7f717885be239daadce76b568958305183ad616ff74ed4dc219a74c26d35f839"
    "47fdacbd0f1097043b78c63c20c34ef4ed9a111d980047ad16282c7ae6236141"
)
_CHILD = (
    "501e454bf00751f24b1b489aa925215d66af2234e3891c3b21a52bedb3cd711c"
    "008794c1df8131b9ad1e1359965b3f3ee2feef0866be693729772be14be881ab"
)

# The first of BIP-341's vectors that has a script.
_INTERNAL_KEY = "187791b6f712a8ea41c8ecdd0ee77fab3e85263b37e1ec18a3651926b3a6cf27"
_MERKLE_ROOT = "5b75adecf53548f3ec6ad7d78383bf84cc57b55a3127c72b9a2481752dd88b21"
_OUTPUT_KEY = "147c9c57132f6e7ecddba9800bb0c4449251c92a1e60371ee77557b6620f3ea3"

# BIP-352's vector for a label with an even parity, which is the label 2.
_SCAN_KEY = "0f694e068028a717f8af6b9411f9a133dd3565258714cc226594b34db90c1f2c"
_SPEND_KEY = "025cc9856d6f8375350e123978daac200c260cb5b5ae83106cab90484dcd8fcf36"
_ADDRESS = (
    "59352add837b6686e8d22b87017814a46b3ad308702167c65bd5c8599cd28d1c"
    "b0ec1b4f8586294ebf826585fe41ea330f53a5b5e993b534f91030a66b3bc07c"
    "1e06e1749870cac2eda06a04a54fc4edba17cba9377ead25a69b6306711ea9f8"
)
_POINT = "0314bec14463d6c0181083d607fecfba67bb83f95915f6f247975ec566d5642ee8"
_OUTPUT = "d014d4860f67d607d60b1af70e0ee236b99658b61bb769832acbbe87c374439a"
_TWEAK = "51d4e9d0d482b5700109b4b2e16ff508269b03d800192a043d61dca4a0a72a52"


def _number(value: int) -> str:
    return f"{value:016x}"


def ethereum_signers(_: Domain) -> Iterator[KnownAnswer]:
    yield KnownAnswer(([_SIGNING_HASH], [_SIGNATURE]), Options(low_s=True), _SENDER)


def derive_children(_: Domain) -> Iterator[KnownAnswer]:
    yield KnownAnswer(([_number(1)],), NO_OPTIONS, _CHILD, master=_PARENT)


def taproot_keys(_: Domain) -> Iterator[KnownAnswer]:
    yield KnownAnswer(([_INTERNAL_KEY], [_MERKLE_ROOT]), NO_OPTIONS, _OUTPUT_KEY)


def silent_addresses(_: Domain) -> Iterator[KnownAnswer]:
    yield KnownAnswer(([_SCAN_KEY], [_SPEND_KEY], [_number(2)]), NO_OPTIONS, _ADDRESS)


def scan_silent_payments(_: Domain) -> Iterator[KnownAnswer]:
    operands = [_SCAN_KEY], [_POINT], [_OUTPUT_KEY + _OUTPUT], [_ADDRESS]
    yield KnownAnswer((*operands, [_number(0)]), NO_OPTIONS, _OUTPUT + _TWEAK)
    twice = (rows * 2 for rows in operands)
    yield KnownAnswer((*twice, [_number(0), _number(1)]), NO_OPTIONS, "", ONLY_THE_FIRST)
