"""The names of devices, as arguments and in ECBATCH_DEVICE, against a parser that splits them."""

import os
from collections.abc import Callable
from typing import Any
from unittest import mock

from ecbatch import _native
from ecbatch._base.devices import Device, parse, parse_gpu

from ..choices import Choices

_HOSTS = "reference", *_native.BACKENDS
_REFUSED = object()


def _expected(name: str) -> object:
    if name == "auto":
        return None
    if name in (*_HOSTS, "cuda"):
        return Device(name)
    backend, _, digits = name.partition(":")
    if backend == "cuda" and digits.isascii() and digits.isdigit() and len(digits) <= 6:
        return Device("cuda", int(digits))
    return _REFUSED


def _outcome(parser: Callable[[Any], object], name: str | None) -> object:
    try:
        return parser(name)
    except ValueError as error:
        assert "must be" in str(error), name  # and so not from int()
        return _REFUSED


def check(data: bytes) -> bool:
    choices = Choices(data)
    numbered = f"cuda:{choices.below(256) ** choices.below(4)}"
    name = choices.edited(choices.one_of([numbered, numbered, "cuda", "auto", "", *_HOSTS]))
    expected = _expected(name)
    assert _outcome(parse, name) == expected, name
    is_gpu = isinstance(expected, Device) and expected.backend == "cuda"
    ordinal = int(name[5:] or 0) if is_gpu else _REFUSED
    assert _outcome(parse_gpu, name) == ordinal, name
    with mock.patch.object(os, "environ", {"ECBATCH_DEVICE": name}):
        assert _outcome(parse, None) == _expected(name or "auto"), name
    return expected is not _REFUSED
