"""The file commands in a process of their own: pipes, terminals, signals and limits."""

import fcntl
import os
import pty
import re
import signal
import struct
import subprocess
import sys
import termios
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from support.files import (
    GOOD,
    HEADER,
    SIGN,
    as_jsonl,
    compressed,
    folder,
    in_a_folder_with_keys,  # noqa: F401
    refusal,
    run,
    save,
)

# The import above skips these tests without pyarrow.
# isort: split
from benchmarks import files
from ecbatch._cli.checking import WrongResult
from ecbatch._cli.command import main
from ecbatch._cli.files import source

pytestmark = [pytest.mark.slow, pytest.mark.unsanitized]

COMMAND = [sys.executable, "-m", "ecbatch"]


@pytest.fixture
def child(monkeypatch):
    """The arguments that run a command in a new process."""
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(map(os.path.abspath, sys.path)))
    return lambda *arguments: [*COMMAND, *arguments, "--curve", "p256", "--device", "cpu"]


def prepared(statement, command):
    """Runs the statement in the command's process first. `preexec_fn` is unsafe beside threads."""
    code = f"import os, resource, signal, sys; {statement}; os.execv(sys.argv[1], sys.argv[1:])"
    return [sys.executable, "-c", code, *command]


@contextmanager
def piped(contents):
    """The name of a pipe that has these few bytes."""
    reading, writing = os.pipe()
    with open(reading, "rb"):
        with open(writing, "wb") as pipe:
            pipe.write(contents)
        yield f"/dev/fd/{reading}"


def test_a_pipe_is_read():
    with piped(as_jsonl().encode()[:-1]) as pipe:
        assert run("verify", pipe)[:2] == (1, "8 valid, 1 invalid\n")


def test_a_pipe_that_ends_inside_a_line_is_not_signed():
    with piped(b"message\npay 10\npay 2") as pipe:
        assert "the pipe ends inside a line" in refusal("sign", pipe, *SIGN, "b.csv")
    for whole in b"message\npay 10\npay 20\r", compressed("message\npay 10\npay 20", "zstd"):
        with piped(whole) as pipe:
            assert run("sign", pipe, *SIGN, "b.csv") == (0, "2 signed\n", "")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_leaves_nothing(child, number):
    save("v.csv", "earlier verdicts")
    before, pipe = folder(), subprocess.PIPE
    restore = f"signal.signal(signal.{number.name}, signal.SIG_DFL)"
    command = prepared(restore, child("verify", "/dev/stdin", "--out", "v.csv"))
    with subprocess.Popen(command, stdin=pipe, stderr=pipe) as process:
        process.stdin.write((HEADER + GOOD * (source.TEXT_BYTES // len(GOOD) + 9)).encode())
        process.stdin.flush()
        while len(os.listdir()) == len(before) and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(number)
        assert (process.wait(30), process.stderr.read()) == (128 + number, b"")
    assert folder() == before


@pytest.mark.parametrize("out", ["v.csv", "v.parquet"])
def test_a_failed_write_leaves_nothing(child, out):
    save("a.csv", HEADER + GOOD * 50)
    save(out, "earlier verdicts")
    before = folder()
    limit = "resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"
    done = subprocess.run(
        prepared(limit, child("verify", "a.csv", "--out", out)),
        capture_output=True,
        text=True,
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
    )
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr == f"ecbatch: {out}: File too large\n"
    assert folder() == before


def test_counts_that_cannot_be_printed_are_a_failure(child):
    save("a.csv", HEADER + GOOD)
    with open("/dev/full", "w") as full:
        done = subprocess.run(child("verify", "a.csv"), stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 2
    assert b"No space left" in done.stderr


@pytest.mark.parametrize(("rows", "code"), [(GOOD, 0), ("a,b,c\n", 1), ("", 2)], ids=range(3))
def test_streams_that_nobody_reads_change_no_status(monkeypatch, rows, code):
    save("a.csv", f"Title\n{HEADER}{rows}")
    reading, writing = os.pipe()
    os.close(reading)
    with (
        open(writing, "w") as out,
        open(os.dup(writing), "w") as err,
        monkeypatch.context() as patch,
    ):
        patch.setattr(sys, "stdout", out)
        patch.setattr(sys, "stderr", err)
        assert main(["verify", "a.csv", "--curve", "p256", "--device", "cpu"]) == code


def test_closed_streams_change_no_status(child):
    save("a.csv", "Title\nid,message\n1,a\n")
    closing = ["sh", "-c", 'exec "$@" <&- >&- 2>&-', "sh"]
    assert subprocess.run([*closing, *child("sign", "a.csv", *SIGN, "b.csv")]).returncode == 0
    assert run("verify", "b.csv", "--public-key", "public.pem").out == "1 valid, 0 invalid\n"


def test_a_command_loads_only_what_it_needs(child):
    script = (
        "import sys; sys.modules['pyarrow'] = None; from ecbatch._cli.command import main;"
        "assert not {'ecbatch._cli.bench', 'ecbatch._cli.comparison'} & set(sys.modules);"
        "assert main(['bench', '--rows', '1', '--device', 'cpu']) == 0;"
        "assert 'ecbatch._cli.comparison' not in sys.modules;"
        "sys.exit(main(['verify', 'a.csv', '--curve', 'sm2']))"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 2
    assert done.stderr.endswith('pip install "ecbatch[files]"\n')


def test_a_terminal_gets_a_progress_bar(child):
    save("a.csv", HEADER + GOOD * 3)
    screen, terminal = pty.openpty()
    with open(screen, "rb", buffering=0) as shown, open(terminal, "wb"):
        fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
        at_once = os.environ | {"TQDM_MININTERVAL": "0"}
        printed = subprocess.check_output(child("verify", "a.csv"), stderr=terminal, env=at_once)
        os.write(terminal, b"end\n")
        drawn = shown.readline()
    assert printed == b"3 valid, 0 invalid\n"
    assert re.search(rb"100%.* rows/s", drawn)


def test_the_benchmark_times_each_format(monkeypatch, capsys):
    monkeypatch.setattr(files, "_in_a_new_process", lambda call, *arguments: call(*arguments))
    names = ["hex.csv", "binary.parquet", "hex.parquet", "hex.jsonl"]
    assert files.main(["--rows", "600", "--device", "cpu", "--files", *names]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert [line.split()[0] for line in lines[2:]] == names


def test_the_benchmark_gives_no_rate_for_wrong_counts():
    save("a.csv", HEADER + GOOD * 9)
    with pytest.raises(WrongResult, match="9 valid, 0 invalid"):
        files._seconds(Path("a.csv"), 9, "--curve", "p256")
