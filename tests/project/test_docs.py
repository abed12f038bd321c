"""The README and the manual: their examples, which assert their own results, and their links."""

import inspect
import re
from types import FunctionType

import pytest

import ecbatch
from support import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLES = [
    pytest.param(code, id=page.name)
    for page in PAGES
    for code in re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)
]


@pytest.mark.parametrize("code", EXAMPLES)
def test_example(code):
    assert "assert " in code
    exec(code, {})


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_what_a_page_points_to_exists(page):
    text = prose(page)
    for path, anchor in re.findall(r"\]\((?!https?:)([^#)]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)
    for path in re.findall(r"`((?:benchmarks|checks|csrc|python|src|tests)/[\w./-]*)`", text):
        assert (ROOT / path).exists()


def test_the_reference_has_every_call_of_every_curve():
    text = (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")
    listed = set(re.findall(r"^::: ecbatch\._curves\.\w+\.(\w+)", text, re.MULTILINE))
    owners = [getattr(ecbatch, name) for name in ecbatch.__all__]
    owners = [each for each in owners if hasattr(each, "generate_keys") and not callable(each)]
    calls = [
        call
        for owner in (*owners, ecbatch.p256.field, ecbatch.sm9.g1, ecbatch.sm9.gt)
        for name, call in inspect.getmembers(owner, inspect.ismethod)
        if name[0] != "_"
    ]
    inheriting = {"Curve", "FirstGroup"}  # They define no call of their own.
    assert {call.__qualname__.partition(".")[0] for call in calls} == listed - inheriting
    assert all(call.__doc__ for call in calls)


def test_no_method_or_property_is_hidden_for_lack_of_a_docstring():
    client = pytest.importorskip("ecbatch._service.client")
    exported = (getattr(ecbatch, name) for name in ecbatch.__all__)
    classes = {each if inspect.isclass(each) else type(each) for each in exported}
    classes |= {type(ecbatch.sm9.g1), type(ecbatch.sm9.gt), client.Client, client.RemoteKey}
    hidden = {
        f"{owner.__name__}.{name}"
        for each in classes
        for owner in each.__mro__
        if owner.__module__.startswith("ecbatch")
        for name, member in vars(owner).items()
        if name[0] != "_" and isinstance(member, property | FunctionType) and not member.__doc__
    }
    assert hidden == set()
