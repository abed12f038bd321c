"""The settings of a probe: an operation of csrc/testing, which only a test build has."""

import struct

from ecbatch._columns import Kind, Operand
from ecbatch._native import Reading
from ecbatch._operands import read


def probe_settings(function: int = 0, rounds: int = 0, mixed: bool = False) -> Operand:
    """A probe's first operand, as csrc/testing/probe_settings.hpp reads it."""
    return read(struct.pack(">3I", function, rounds, mixed), Kind("settings", Reading.HEX, (12,)))
