"""What tests share is in `support`, or is a fixture."""

import re

from support import ROOT

# By the text, which also covers the scripts that tests run in another process.
IMPORT_OF_A_TEST = re.compile(
    r"^\s*(?:from [\w.]+ import|from|import) (?:[\w.]*[.]|\w+, )*(?:test_\w+|conftest)\b", re.M
)


def test_no_test_imports_another_or_conftest():
    paths = sorted((ROOT / "tests").rglob("*.py"))
    assert len(paths) > 50
    assert [path for path in paths if IMPORT_OF_A_TEST.search(path.read_text("utf-8"))] == []


def test_such_an_import_is_found():
    for line in (
        "from conftest import usable",
        "    from test_field import Field",
        "import os, test_field",
        "from arithmetic import test_field",
        "from tests.arithmetic.test_field import Field",
    ):
        assert IMPORT_OF_A_TEST.search(line), line
