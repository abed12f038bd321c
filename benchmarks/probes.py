"""The settings of a probe: an operation of csrc/testing, which only a test build has."""

import struct

from ecbatch._data.columns import Kind, Operand
from ecbatch._data.operands import read
from ecbatch._native import Reading


def probe_settings(function: int = 0, rounds: int = 0, mixed: bool = False) -> Operand:
    """A probe's first operand, as csrc/testing/probe_settings.hpp reads it."""
    return read(struct.pack(">3I", function, rounds, mixed), Kind("settings", Reading.HEX, (12,)))
