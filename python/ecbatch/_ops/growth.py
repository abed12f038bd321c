"""How the cost of an operation grows on a larger or untuned domain."""

from .._base.domain import Domain


def by_product(domain: Domain) -> float:
    """The growth of an operation that takes a few products a row."""
    return 1.5 * (domain.size / 256) ** 2 if domain.size else 1.0


def by_bit(domain: Domain, steps: float = 0) -> float:
    """The growth of one that takes some products for each bit, and for so many steps more."""
    return by_product(domain) * (domain.p.bit_length() + steps) / 256 if domain.size else 1.0
