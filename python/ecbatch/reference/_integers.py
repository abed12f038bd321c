"""Operations on integers that several of the standards share."""


def byte_length(value: int) -> int:
    return (value.bit_length() + 7) // 8


def to_bytes(value: int, modulus: int) -> bytes:
    """Big-endian, as wide as the modulus (SEC 1, 2.3.7)."""
    return value.to_bytes(byte_length(modulus), "big")


def leftmost_bits(data: bytes, n: int) -> int:
    """As many leading bits of the data as n has: bits2int of RFC 6979, 2.3.2."""
    surplus = 8 * len(data) - n.bit_length()
    return int.from_bytes(data, "big") >> max(surplus, 0)


def square_root(value: int, p: int) -> int | None:
    """Either root modulo an odd prime, or None if there is none (Tonelli and Shanks)."""
    if value % p == 0:
        return 0
    if pow(value, (p - 1) // 2, p) != 1:
        return None
    odd, twos = p - 1, 0
    while odd % 2 == 0:
        odd, twos = odd // 2, twos + 1
    # Invariant: root^2 = value * error. When p = 3 mod 4, error is 1 from the start.
    root, error = pow(value, (odd + 1) // 2, p), pow(value, odd, p)
    if error == 1:
        return root
    non_residue = next(z for z in range(2, p) if pow(z, (p - 1) // 2, p) != 1)
    unit = pow(non_residue, odd, p)
    # In round i, unit has order 2^i and the order of error divides 2^(i - 1).
    for i in range(twos, 1, -1):
        if pow(error, 1 << (i - 2), p) != 1:
            root, error = root * unit % p, error * unit * unit % p
        unit = unit * unit % p
    return root


def clamped(data: bytes, bits: int, cofactor: int) -> int:
    """Little-endian, made a multiple of the cofactor with exactly so many bits (RFC 7748, 5)."""
    top = 1 << bits - 1
    return top + int.from_bytes(data, "little") % top // cofactor * cofactor
