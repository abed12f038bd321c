"""What SM9's operands hold."""

from dataclasses import replace

from .._native import Reading
from .columns import Kind
from .kinds import LONGEST_STREAM, MESSAGE

WIDTH = 32  # of a scalar, a coordinate and a digest
G1_WIDTH, G2_WIDTH, GT_WIDTH = 2 * WIDTH, 4 * WIDTH, 12 * WIDTH
SIGNATURE_WIDTH, DER_SIGNATURE_WIDTH = 3 * WIDTH, 104
_IN_G1, _IN_G2 = (G1_WIDTH, G1_WIDTH + 1), (G2_WIDTH, G2_WIDTH + 1)


def _kind(name: str, widths: tuple[int, ...], others: dict[tuple[int, ...], str]) -> Kind:
    """`others` has the lengths of what is easily passed in its place."""
    mistakes = tuple((length, text) for lengths, text in others.items() for length in lengths)
    if_not_hex = "sm9.load_key reads PEM" if name.endswith("key") else ""
    return Kind(name, Reading.HEX, widths, mistakes=mistakes, if_not_hex=if_not_hex)


SCALAR = Kind("scalar", Reading.INTEGER, (WIDTH,))
NONCE = replace(SCALAR, name="nonce")
EPHEMERAL_SECRET = replace(SCALAR, name="ephemeral secret")
MASTER_SECRET = replace(SCALAR, name="master secret")

G1_POINT = _kind("G1 point", _IN_G1, {_IN_G2: "that is the length of a G2 point"})
G2_POINT = _kind("G2 point", _IN_G2, {_IN_G1: "that is the length of a G1 point"})
GT_ELEMENT = Kind("GT element", Reading.HEX, (GT_WIDTH,))

SIGN_MASTER_PUBLIC = _kind(
    "master public key",
    _IN_G2,
    {
        _IN_G1: "it looks like one for encryption, and this call takes sign_master_public's",
        (WIDTH,): "it looks like a master secret, and this call takes its sign_master_public",
    },
)
ENCRYPT_MASTER_PUBLIC = _kind(
    "master public key",
    _IN_G1,
    {
        _IN_G2: "it looks like one for signing, and this call takes encrypt_master_public's",
        (WIDTH,): "it looks like a master secret, and this call takes its encrypt_master_public",
    },
)
SIGN_KEY = _kind(
    "private key", _IN_G1, {_IN_G2: "it looks like one for decryption, not one of sign_keys"}
)
ENCRYPT_KEY = _kind(
    "private key", _IN_G2, {_IN_G1: "it looks like one for signing, not one of encrypt_keys"}
)
EXCHANGE_KEY = _kind(
    "private key", _IN_G2, {_IN_G1: "it looks like one for signing, not one of exchange_keys"}
)

SIGNATURE = _kind(
    "signature",
    (SIGNATURE_WIDTH, SIGNATURE_WIDTH + 1),
    {(DER_SIGNATURE_WIDTH,): "these look like DER: pass encoding='der'"},
)
DER_SIGNATURE = _kind(
    "signature", (), {SIGNATURE.widths: "these look like raw h and S: pass encoding='raw'"}
)
ENCAPSULATION = Kind("ciphertext", Reading.HEX, _IN_G1)
PEER_POINT = Kind("peer's point", Reading.HEX, _IN_G1)

IDENTITY = replace(MESSAGE, name="identity")
OWN_IDENTITY = replace(MESSAGE, name="own identity")
PEER_IDENTITY = replace(MESSAGE, name="peer's identity")
PLAINTEXT = replace(MESSAGE, longest=LONGEST_STREAM - WIDTH)  # The stream ends with C3's key.
