"""How a build chooses its nvcc, and what a card is told of that build. No GPU is needed."""

import runpy
import shutil
import subprocess
import sys
import warnings

import pytest

from checks import wheel
from ecbatch import _native
from ecbatch._base import devices
from ecbatch._engine import self_test
from support import ROOT

toolkit = runpy.run_path(ROOT / "cmake" / "toolkit.py")
choose, NoToolkit = toolkit["choose"], toolkit["NoToolkit"]
CMAKE = shutil.which("cmake")


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """With that driver, and an nvcc of each version in the order of the search."""

    def program(folder, name, output):
        path = tmp_path / folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(f"#!/bin/sh\necho '{output}'\n")
        path.chmod(0o755)
        return str(path)

    def set_up(driver, *versions):
        if driver:
            program("bin", "nvidia-smi", driver)
        found = [program(each, "nvcc", f"tools, release {each}, V{each}.1") for each in versions]
        monkeypatch.setenv("PATH", str(tmp_path / "bin"))
        monkeypatch.delenv("CUDACXX", raising=False)
        monkeypatch.setitem(choose.__globals__, "_at_hand", lambda: found)
        return dict(zip(versions, found, strict=True))

    return set_up


@pytest.mark.parametrize(
    "driver, versions, chosen",
    [
        (None, [], None),
        (None, ["12.0"], None),
        ("580.65.06", ["11.8", "13.0", "12.9"], "13.0"),
        ("575.57.08", ["13.0", "12.0", "12.9"], "12.9"),
        ("525.60.13", ["12.4"], "12.4"),
    ],
)
def test_the_first_nvcc_that_serves_the_driver_is_taken(machine, driver, versions, chosen):
    paths = machine(driver, *versions)
    assert choose(may_fetch=True) == paths.get(chosen)


def test_a_driver_that_nothing_serves_gets_both_remedies(machine):
    machine("535.183.01", "12.0", "13.0")
    with pytest.raises(NoToolkit) as caught:
        choose(may_fetch=True)
    said = (
        "535.183.01",
        "needs 12.4 or later",
        "needs driver 580",
        "conda-forge",
        "ECBATCH_CUDA=off",
    )
    assert [each for each in said if each not in str(caught.value)] == []
    manual = (ROOT / "docs" / "install.md").read_text(encoding="utf-8")
    commands = [line.strip() for line in str(caught.value).splitlines() if line.startswith("    ")]
    assert len(commands) == 3 and all(each in manual for each in commands)


def test_a_driver_before_cuda_12_is_told_to_update(machine):
    machine("470.256.02", "12.9")
    with pytest.raises(NoToolkit, match=r"470\.256\.02, and ecbatch needs 525"):
        choose(may_fetch=True)


def test_a_named_nvcc_is_never_replaced(machine, monkeypatch):
    paths = machine("535.183.01", "12.9", "13.0", "12.0")
    monkeypatch.setenv("CUDACXX", paths["13.0"])
    assert choose(may_fetch=True) == paths["13.0"]
    monkeypatch.setenv("CUDACXX", paths["12.0"])
    with pytest.raises(NoToolkit, match=r"is version 12\.0"):
        choose(may_fetch=True)


@pytest.mark.parametrize(
    "spelling",
    ["{}/nvcc", '"{}/nvcc" -ccbin g++-12', "nvcc", "nvcc -allow-unsupported-compiler"],
)
def test_cudacxx_is_read_as_cmake_reads_it(machine, monkeypatch, tmp_path, spelling):
    machine(None, "12.9")
    folder = (tmp_path / "12.9").rename(tmp_path / "CUDA 12.9")
    monkeypatch.setenv("PATH", str(folder))
    monkeypatch.setenv("CUDACXX", spelling.format(folder))
    assert choose(may_fetch=True) == str(folder / "nvcc")


@pytest.mark.parametrize("named", ["no-nvcc -O1", '"nvcc', " "])
def test_a_cudacxx_that_names_no_program_is_refused(machine, monkeypatch, named):
    machine(None, "12.9")
    monkeypatch.setenv("CUDACXX", named)
    with pytest.raises(NoToolkit, match="does not run"):
        choose(may_fetch=True)


@pytest.fixture
def configure(tmp_path, monkeypatch):
    """Runs cuda.cmake, which prints the compiler and its flags where it would enable CUDA."""
    if CMAKE is None:
        pytest.skip("there is no cmake")
    monkeypatch.delenv("ECBATCH_CUDA", raising=False)
    script = tmp_path / "configure.cmake"
    script.write_text(f"""
        cmake_minimum_required(VERSION 3.25)
        set(CMAKE_SYSTEM_NAME Linux)
        set(Python_EXECUTABLE "{sys.executable}")
        function(enable_language)
          message("${{CMAKE_CUDA_COMPILER}}|${{CMAKE_CUDA_FLAGS}}")
        endfunction()
        include("{ROOT}/cmake/cuda.cmake")
    """)

    def run(compiler=""):
        command = [CMAKE, *[f"-DCMAKE_CUDA_COMPILER={compiler}"] * bool(compiler), "-P", script]
        done = subprocess.run(command, capture_output=True, text=True)
        return done.returncode, done.stderr.strip()

    return run


@pytest.mark.parametrize("flags", ["", ";-ccbin;g++"])
def test_a_compiler_that_is_given_to_cmake_is_checked(machine, configure, monkeypatch, flags):
    paths = machine("535.183.01", "13.0", "12.0")
    monkeypatch.setenv("CUDACXX", paths["13.0"])
    status, said = configure(paths["12.0"] + flags)
    assert status == 1 and "is version 12.0, and ecbatch needs 12.4" in said
    monkeypatch.setenv("CUDACXX", paths["12.0"])
    assert configure(paths["13.0"] + flags) == (0, f"{paths['13.0']}{flags}|")


def test_cmake_is_left_to_read_the_flags_in_cudacxx(machine, configure, monkeypatch):
    paths = machine(None, "12.9", "12.0")
    monkeypatch.setenv("CUDACXX", f"{paths['12.9']} -ccbin g++")
    assert configure() == (0, "|")
    monkeypatch.setenv("CUDACXX", f"{paths['12.0']} -ccbin g++")
    status, said = configure()
    assert status == 1 and "is version 12.0" in said


def test_only_the_toolkit_from_pypi_has_its_lib_folder_linked(machine, configure, tmp_path):
    nvcc = machine(None, "13.0")["13.0"]
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib" / "libcudart_static.a").touch()
    assert configure(nvcc) == (0, f'{nvcc}| -L"{tmp_path}/13.0/../lib"')
    (tmp_path / "targets").mkdir()  # as in an environment of conda's
    assert configure(nvcc) == (0, f"{nvcc}|")


@pytest.mark.parametrize(
    "targets, card, compiles",
    [
        ("sm_80,sm_90,compute_75", 89, False),
        ("sm_80,sm_90,compute_75", 75, True),
        ("sm_80,sm_90,compute_75", 120, True),
        ("sm_86,compute_75", 80, True),
        ("80-real,90a", 90, False),
        ("90-virtual", 90, True),
        ("native", 120, False),
    ],
)
def test_a_card_without_machine_code_is_warned_once(monkeypatch, targets, card, compiles):
    monkeypatch.setattr(_native, "CUDA_BUILD", f"CUDA 13.0.88 for {targets}")
    monkeypatch.setattr(_native, "open_gpu", lambda _: "a card")
    monkeypatch.setattr(_native, "gpu_capability", lambda _: card)
    self_test._warn_if_it_compiles.cache_clear()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for _ in range(2):
            self_test._warn_if_it_compiles(0)
    self_test._warn_if_it_compiles.cache_clear()
    assert [f"CUDAARCHS={card}" in str(each.message) for each in caught] == [True] * compiles


@pytest.mark.parametrize(
    "version, status", [("12.8.93", 0), ("12.9.86", 0), ("12.6.85", 1), ("13.0.88", 1)]
)
def test_a_release_wheel_is_built_by_cuda_12_8_or_12_9(monkeypatch, version, status):
    listings = {
        "--list-ptx": "unit.sm_75.ptx\n",
        "--list-elf": "".join(f"unit.sm_{card}.cubin\n" for card in wheel.CARDS),
    }
    monkeypatch.setattr(wheel, "dump", listings.get)
    monkeypatch.setattr(_native, "CUDA_BUILD", f"CUDA {version} for sm_75,compute_75")
    with pytest.raises(SystemExit) as caught:
        wheel.main()
    assert caught.value.code == status


def test_wsl_has_a_gpu(monkeypatch):
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr(devices, "_DRIVER_IN_WSL", __file__)
    assert devices.gpu_is_present()
