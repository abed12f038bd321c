"""`--out` appears whole or not at all, and never in place of an input."""

import os
import stat
from pathlib import Path
from unittest.mock import Mock

import pytest

from ecbatch._cli.files import output
from support.files import (
    GOOD,
    HEADER,
    SIGN,
    in_a_folder_with_keys,  # noqa: F401
    refusal,
    run,
    save,
)


@pytest.mark.parametrize("link", [os.link, os.symlink])
@pytest.mark.parametrize("target", ["a.csv", "key.pem", "password"])
def test_out_is_no_input_under_another_name(link, target):
    save("a.csv", "message\na\n")
    save("password", "secret")
    link(target, "b.csv")
    assert "which is read" in refusal(
        "sign", "a.csv", *SIGN, "b.csv", "--password-file", "password"
    )


@pytest.mark.parametrize(
    ("source", "replaced", "copy"),
    [(0o600, None, 0o600), (0o664, None, 0o664), (0o440, 0o666, 0o440), (0o644, 0o600, 0o600)],
    ids=lambda mode: mode and oct(mode),
)
def test_the_signed_copy_has_the_permissions_of_its_source(source, replaced, copy):
    save("a.csv", "message\na\n")
    os.chmod("a.csv", source)
    if replaced:
        save("b.csv", "")
        os.chmod("b.csv", replaced)
    assert run("sign", "a.csv", *SIGN, "b.csv").code == 0
    assert os.stat("b.csv").st_mode & 0o7777 == copy


def test_another_group_is_not_given_what_the_sources_group_has(monkeypatch):
    Path("a").touch()
    fields = list(os.stat("a"))
    fields[stat.ST_MODE], fields[stat.ST_GID] = 0o664, fields[stat.ST_GID] + 1
    monkeypatch.setattr(os, "fchown", Mock(side_effect=PermissionError))
    with output.replacing(Path("b"), os.stat_result(fields)):
        pass
    assert os.stat("b").st_mode & 0o7777 == 0o644


def test_out_keeps_its_link_and_its_privacy():
    save("a.csv", HEADER + GOOD)
    Path("real.csv").touch(0o600)
    os.symlink("real.csv", "v.csv")
    assert run("verify", "a.csv", "--out", "v.csv").code == 0
    assert Path("real.csv").read_text() == "row,verdict,cause\n1,valid,\n"
    assert Path("real.csv").stat().st_mode & 0o777 == 0o600
