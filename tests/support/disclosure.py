"""Searching what a call shows for a secret that it was given."""

import traceback
import warnings

import numpy as np

# Any part of it gives the same text, however NumPy or Python cuts it short.
SECRET = bytes([0xA7, 0xD3]) * 16
GIVEAWAYS = [
    "a7d3",
    r"\xa7\xd3",
    "167, 211",
    "167 211",
    str(0xA7D3A7D3),
    str(int.from_bytes(SECRET, "big"))[:8],
    "horse",
]


def forms(secret):
    """Right and wrong ones."""
    array, number = np.frombuffer(secret, np.uint8), int.from_bytes(secret, "big")
    singles = [secret, secret[:-1], secret.hex(), secret.hex()[:-1], secret.hex() + "zz"]
    singles += [secret.hex().encode(), secret.hex() + "\ud800", b"correct horse battery staple"]
    singles += [number, -number, number << 256, array.tolist(), {secret}, {"d": secret.hex()}]
    arrays = [array[:-1], array[None, None], array.view(">u4")[None], array.astype(np.int32)[None]]
    arrays += [np.array([secret]), np.array([secret.hex()]), np.ma.array(array[None])]
    return [*singles, *([value] * 2 for value in singles), *arrays, memoryview(secret).cast("I")]


def shown_by(call):
    """All that the call would print, were it to fail with nobody to catch it."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            call()
            texts = []
        except Exception as error:
            chain = (error, error.__cause__, error.__context__)
            texts = [*traceback.format_exception(error), *map(repr, chain), repr(vars(error))]
    return " ".join([*texts, *(str(warning.message) for warning in caught)]).lower()


def assert_discreet(calls):
    failures = 0
    for call in calls:
        shown = shown_by(call)
        assert not [piece for piece in GIVEAWAYS if piece in shown], shown
        failures += bool(shown)
    assert failures
