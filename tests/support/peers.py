"""Other implementations, as several test files call them."""

import functools
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from gmssl.sm2 import CryptSM2

from support.rows import pack


def openssl(arguments, data=b"", **files):
    """The command's output. It finds `data` in the file "input", and the others by their names."""
    if not _has_sm2():
        pytest.skip("there is no openssl command with SM2")
    with tempfile.TemporaryDirectory() as folder:
        for name, content in {"input": data, **files}.items():
            (Path(folder) / name).write_bytes(content)
        command = ["openssl", *arguments.split()]
        done = subprocess.run(command, cwd=folder, capture_output=True, timeout=60, check=False)
    if command[1] == "ec" and b"EVP_PKEY_set_params:invalid key" in done.stderr:
        pytest.skip("`openssl ec` cannot write an SM2 key in this release, as in 3.0.13")
    assert done.returncode == 0, done.stderr
    return done.stdout


@functools.cache
def _has_sm2():
    if not shutil.which("openssl"):
        return False
    command = ["openssl", "list", "-signature-algorithms"]
    return b"SM2" in subprocess.run(command, capture_output=True, timeout=60, check=False).stdout


def gmssl_signer(key, public_key):
    signer = CryptSM2(private_key=pack(key).hex(), public_key="")
    # The constructor strips every leading 0 and 4 from a key whose x starts with 04.
    signer.public_key = public_key.hex()
    return signer
