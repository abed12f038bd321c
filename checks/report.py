"""What every check prints, and how it ends."""

import sys
from typing import NoReturn


class Report:
    def __init__(self) -> None:
        self._passed = self._failed = 0

    def add(self, passed: bool, text: str) -> None:
        self._passed += passed
        self._failed += not passed
        print(f"{'ok' if passed else 'FAILED':<7}{text}", flush=True)

    def exit(self) -> NoReturn:
        print(f"{self._passed} passed, {self._failed} failed")
        sys.exit(int(self._failed != 0 or self._passed == 0))
