"""Keys from passwords. A file chooses the cost, so each function refuses one beyond its limit."""

import hashlib
from collections.abc import Callable

from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.kdf.pbkdf2 import PBKDF2HMAC
from cryptography.hazmat.primitives.kdf.scrypt import Scrypt

from .refusals import check_limit

# OWASP's Password Storage Cheat Sheet asks for 1,300,000 iterations at most, and for scrypt with
# 128 MiB and N r p = 2^20.
MOST_ITERATIONS = 10_000_000
MOST_SCRYPT_BYTES = 1 << 30
MOST_SCRYPT_WORK = 1 << 24
# Of the p blocks that scrypt mixes. It keeps a few copies, and hashes the salt for each 32 bytes.
MOST_SCRYPT_BLOCK_BYTES = 1 << 24
MOST_SALT_BYTES = 1024

Hash = hashes.HashAlgorithm


def pbkdf2(algorithm: Hash, password: bytes, salt: bytes, iterations: int, size: int) -> bytes:
    _check_iterations(iterations)
    return PBKDF2HMAC(algorithm, size, salt, iterations).derive(password)


def scrypt(password: bytes, salt: bytes, n: int, r: int, p: int, size: int) -> bytes:
    check_limit("bytes of memory in scrypt", 128 * r * n, MOST_SCRYPT_BYTES)
    check_limit("as N * r * p in scrypt", n * r * p, MOST_SCRYPT_WORK)
    check_limit("bytes of blocks in scrypt", 128 * r * p, MOST_SCRYPT_BLOCK_BYTES)
    check_limit("bytes of salt", len(salt), MOST_SALT_BYTES)
    # The library would report this rule of RFC 7914 as a lack of memory.
    if n.bit_length() > 16 * r:
        raise ValueError("N is too large for r")
    return Scrypt(salt, size, n, r, p).derive(password)


def pbkdf1(algorithm: Hash, password: bytes, salt: bytes, iterations: int) -> bytes:
    """RFC 8018, 5.1."""
    _check_iterations(iterations)
    return _iterated(algorithm, password + salt, iterations)


def pkcs12(
    algorithm: Hash, password: bytes, salt: bytes, iterations: int, purpose: int, size: int
) -> bytes:
    """RFC 7292, B.2, on one of `pkcs12_spellings`. `purpose`: 1 for a key, 2 an IV, 3 a MAC's."""
    _check_iterations(iterations)
    check_limit("bytes of salt", len(salt), MOST_SALT_BYTES)
    v = algorithm.block_size
    assert v is not None

    def filled(data: bytes) -> bytes:
        return (data * v)[: -(-len(data) // v) * v]

    material, result = filled(salt) + filled(password), b""
    while len(result) < size:
        digest = _iterated(algorithm, bytes([purpose]) * v + material, iterations)
        result += digest
        step = int.from_bytes(filled(digest), "big") + 1
        blocks = (int.from_bytes(material[i : i + v], "big") for i in range(0, len(material), v))
        material = b"".join(((block + step) % 256**v).to_bytes(v, "big") for block in blocks)
    return result[:size]


def pkcs12_spellings(password: bytes) -> list[bytes]:
    """UTF-16 with a terminator. Some writers take no bytes at all for the empty password."""
    text = password.decode(errors="replace")
    if text.encode() != password:
        text = password.decode("latin-1")  # as OpenSSL does
    return [(text + "\0").encode("utf-16-be"), *([] if password else [b""])]


def openssl_pem(password: bytes, salt: bytes, size: int) -> bytes:
    """EVP_BytesToKey with MD5 and one iteration, for up to 32 bytes."""
    first = pbkdf1(hashes.MD5(), password, salt, 1)
    return (first + pbkdf1(hashes.MD5(), first + password, salt, 1))[:size]


def _check_iterations(iterations: int) -> None:
    check_limit("iterations of key derivation", iterations, MOST_ITERATIONS)
    if iterations < 1:
        raise ValueError("there are no iterations")


def _iterated(algorithm: Hash, data: bytes, iterations: int) -> bytes:
    # hashlib takes less time a call, but may lack SM3.
    new: Callable[[bytes], hashlib._Hash] | None = getattr(hashlib, algorithm.name, None)
    for _ in range(iterations):
        if new is not None:
            data = new(data).digest()
        else:
            state = hashes.Hash(algorithm)
            state.update(data)
            data = state.finalize()
    return data
