"""The key and the messages that all known answers are for, in hex."""

from ..._data.kinds import width_of

# Those of RFC 6979, A.2.5, which gives P-256's public key and signature.
KEY = "c9afa9d845ba75166b5c215767b1d6934e50c3db36e89b127b8a622b120f6721"
LONG_KEY = int(3 * KEY, 16)  # to be reduced, for a curve that is not tuned
MESSAGE, OTHER_MESSAGE = b"sample".hex(), b"simple".hex()
ONLY_THE_FIRST = True, False


def reduced(value: int, modulus: int) -> str:
    return (value % modulus).to_bytes(width_of(modulus), "big").hex()
