"""The choice of the CPU's extensions, and the same results with and without them."""

import platform
import re
from pathlib import Path

import pytest

from ecbatch import _native
from support import ROOT
from support.processes import run_python

# With the flags that each needs, as Linux names them.
FEATURES = {"adx": {"adx", "bmi2"}, "sha": {"sha_ni", "ssse3"}, "avx2": {"avx2"}}

REPORT = "from ecbatch import _native; print(*_native.cpu_features())"

# Between them, these reach every function that has a second back end.
ARITHMETIC = [
    "arithmetic/test_field.py",
    "arithmetic/test_hash.py",
    "arithmetic/test_sm9_field.py",
    "curves/test_group.py::test_fpmul_reaches_every_entry_of_a_window",
    "curves/test_group.py::test_upmul_edge_scalars",
    "curves/test_signatures.py::test_verification_edges",
    "curves/test_signatures.py::test_edge_nonces_and_keys",
    "curves/test_signatures.py::test_each_hash",
]


def offered():
    """The features of this processor, by the kernel's account."""
    if platform.machine() != "x86_64":
        return []
    if platform.system() != "Linux":
        pytest.skip("only Linux lists the processor's flags")
    flags = re.search(r"^flags\s*:(.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)[1].split()
    return [name for name, needed in FEATURES.items() if needed <= set(flags)]


def in_use(setting):
    process = run_python(REPORT, ECBATCH_CPU_FEATURES=setting)
    assert process.returncode == 0, process.stderr
    return process.stdout.split()


def test_all_that_the_processor_offers_is_used():
    assert in_use("") == offered()


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the features are those of x86-64")
@pytest.mark.parametrize("names", [["adx"], ["sha"], ["avx2"], ["avx2", "adx"], [*FEATURES]])
def test_the_environment_names_the_features(names):
    assert sorted(in_use(",".join(names))) == sorted(names)


@pytest.mark.parametrize(
    ("setting", "unknown"),
    [("avx512", "avx512"), ("ADX", "ADX"), ("none,adx", "none"), (",", ""), ("adx sha", "adx sha")],
)
def test_an_unknown_feature_stops_the_import(setting, unknown):
    process = run_python("import ecbatch", ECBATCH_CPU_FEATURES=setting)
    assert process.returncode == 1
    assert f"ImportError: ECBATCH_CPU_FEATURES: unknown feature '{unknown}'" in process.stderr


@pytest.mark.slow
@pytest.mark.parametrize("back_end", ["portable", "extensions"])
def test_arithmetic(back_end):
    names = offered() if back_end == "extensions" else []
    if back_end == "extensions" and not names:
        pytest.skip("this processor has none of the extensions")
    if names == list(_native.cpu_features()):
        pytest.skip("this process has these features, so the tests run on them anyway")
    process = run_python(
        f"{REPORT}; import pytest, sys; sys.exit(pytest.main(sys.argv[1:]))",
        *("-k", "[cpu or -cpu- or -cpu]", "-p", "no:cacheprovider", "-p", "timeout"),
        *("-p", "xdist", "-n0"),
        *(f"{ROOT}/tests/{test}" for test in ARITHMETIC),
        ECBATCH_CPU_FEATURES=",".join(names) or "none",
        PYTEST_DISABLE_PLUGIN_AUTOLOAD="1",
        PYTEST_ADDOPTS="",  # which may be for a plugin that is not loaded
    )
    assert process.returncode == 0, process.stdout + process.stderr
    assert process.stdout.splitlines()[0].split() == names
