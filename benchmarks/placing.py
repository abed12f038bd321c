"""Operands on the GPU."""

import ecbatch
from ecbatch._cli.bench import Operand


class OnGpu:
    """Copies an array to the GPU once, however many calls take it. One value stays on the host."""

    def __init__(self) -> None:
        # An entry keeps its host array alive, so that no other can get the same id.
        self._copies: dict[int, tuple[Operand, object]] = {}

    def __call__(self, operand: Operand) -> object:
        if isinstance(operand, bytes):
            return operand
        if id(operand) not in self._copies:
            copy = ecbatch.to_device(operand)
            self._copies[id(operand)] = operand, copy
        return self._copies[id(operand)][1]
