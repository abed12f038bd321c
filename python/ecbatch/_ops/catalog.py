"""Which operations a domain has."""

from types import ModuleType

from .. import reference
from .._base.domain import HASHING, Domain, of_curve, of_field
from . import (
    edwards,
    field,
    formats,
    hashing,
    montgomery,
    secp256k1,
    signatures,
    sm2,
    sm9,
    sm9_groups,
    weierstrass,
)
from .operation import Operation

# For each suite that takes any numbers, a curve that fills it, and a prime. That of P-224 has the
# longest way to a square root.
_EXAMPLES = {
    "any192": (reference.P192, reference.P192.p),
    "any256": (reference.BRAINPOOL_P256R1, reference.P224.p),
    "any384": (reference.P384, reference.P384.p),
    "any522": (reference.P521, reference.P521.p),
}

_OWN = {"sm2": (sm2,), "secp256k1": (secp256k1, formats)}


def operations_of(domain: Domain) -> list[Operation]:
    """In the order of their declarations."""
    values = (value for module in _modules(domain) for value in vars(module).values())
    found = [value for value in values if isinstance(value, Operation)]
    return [each for each in found if each is not weierstrass.HASH_TO_CURVE or domain.has_map]


def example_of(domain: Domain) -> Domain:
    """One that has known answers, and runs on the same suite."""
    if domain.suite not in _EXAMPLES:
        return domain
    curve, p = _EXAMPLES[domain.suite]
    return of_field(p) if domain.curve is None else of_curve(curve)


def _modules(domain: Domain) -> tuple[ModuleType, ...]:
    if domain.is_sm9:
        return sm9, sm9_groups
    if domain.cfrg is not None:
        return (edwards,) if isinstance(domain.cfrg, reference.rfc8032.Curve) else (montgomery,)
    if domain.curve is not None:
        return weierstrass, signatures, *_OWN.get(domain.suite, ())
    return (hashing,) if domain == HASHING else (field,) if domain.p else ()
