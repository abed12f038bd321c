"""Extended keys and paths: each is refused with a ValueError, or gives the key that embit does."""

from embit import base58
from embit.bip32 import HDKey

from ecbatch._formats.xpub import parent_of

from ..choices import Choices

_GOOD = HDKey.from_seed(bytes(32)).child(1).to_public().serialize()


def check(data: bytes) -> bool:
    choices = Choices(data)
    raw = bytearray(_GOOD)
    if choices.below(2):
        raw[choices.below(len(raw))] = choices.below(256)
    text = base58.encode_check(bytes(raw))
    text, path = choices.edited(text) if choices.seldom() else text, choices.edited("0")
    try:
        parent = parent_of(text, path)
    except ValueError as error:
        assert text[10:30] not in str(error)
        return False
    theirs = HDKey.from_string(text).derive(
        [int(each) for each in path.split("/") if each.isdigit()]
    )
    assert parent[:32] + parent[64:] == theirs.key.xonly() + theirs.chain_code
    assert parent[63] % 2 == theirs.key.sec()[0] % 2
    return True
