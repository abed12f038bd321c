"""The layers of the native code: a file includes only from its own folder and those below it."""

import graphlib
import re

import pytest

from support import ROOT

# From the lowest. Folders on one line do not include each other.
LAYERS = [
    ["csrc/core"],
    ["csrc/core/field", "csrc/core/hash"],
    ["csrc/core/curve"],
    ["csrc/core/scheme", "csrc/core/lanes"],
    ["csrc/core/op/runner", "csrc/core/format"],
    ["csrc/core/op/steps", "csrc/runtime"],
    ["csrc/core/op/hash", "csrc/core/op/keys", "csrc/cpu", "csrc/cuda"],
    ["csrc/core/op/weierstrass", "csrc/core/op/edwards"],
    ["csrc/core/op/sm9"],
    ["csrc/testing", "src"],
    ["src/testing"],
]
LEVELS = {folder: level for level, folders in enumerate(LAYERS) for folder in folders}


def folder_of(path):
    """The code for one processor belongs to the folder that it is in."""
    return path.parent.relative_to(ROOT).as_posix().removesuffix("/x86")


def includes(path):
    for name in re.findall(r'^\s*#\s*include "(.*)"', path.read_text(encoding="utf-8"), re.M):
        beside = path.parent / name
        yield (beside if beside.exists() else ROOT / "csrc" / name).resolve(strict=True)


def may_include(including, included):
    if including.startswith("csrc/core") and not included.startswith("csrc/core"):
        return False  # Operations know a runner only by the contract.
    return including == included or LEVELS[included] < LEVELS[including]


@pytest.fixture(scope="module")
def graph():
    paths = (path for top in ("csrc", "src") for path in (ROOT / top).rglob("*"))
    return {path: list(includes(path)) for path in paths if path.is_file()}


def test_every_folder_has_a_layer(graph):
    assert {folder_of(path) for path in graph} == set(LEVELS)


def test_includes_point_down(graph):
    edges = [(path, included) for path in graph for included in graph[path]]
    assert len(edges) > len(graph)
    assert [edge for edge in edges if not may_include(*map(folder_of, edge))] == []


def test_no_file_includes_itself_through_others(graph):
    graphlib.TopologicalSorter(graph).prepare()  # It raises CycleError.
