"""What several test files share."""

from pathlib import Path

import pytest

# So that a failed assertion in these modules shows its values, as one in a test does.
pytest.register_assert_rewrite(
    *(f"support.{path.stem}" for path in Path(__file__).parent.glob("[!_]*.py"))
)

ROOT = Path(__file__).parents[2]  # of the checkout
