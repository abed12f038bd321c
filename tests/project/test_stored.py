"""What users stored with a release still opens. stored/1 was written by ecbatch 0.1.0.

The files are never written again: a new format gets a new folder. Their keys are throwaways.
"""

import json
import pickle
from pathlib import Path

import pytest

import ecbatch
from ecbatch import sm2, sm9
from ecbatch._cli.command import main

FOLDER = Path(__file__).parent / "stored" / "1"
STORED = json.loads((FOLDER / "values.json").read_text(encoding="utf-8"))
MESSAGES = [message.encode() for message in STORED["messages"]]


@pytest.mark.parametrize("name", STORED["keys"])
def test_keys_and_signatures(name):
    curve, private = ecbatch.curve(name), (FOLDER / f"{name}.pem").read_bytes()
    key = curve.load_private_key(private, STORED["password"] if b"ENCRYPTED" in private else None)
    public_key = curve.load_public_key((FOLDER / f"{name}.pub.pem").read_bytes())
    assert (key.hex(), public_key) == (STORED["keys"][name], curve.public_keys(key).tobytes())
    if name != "x448":
        assert curve.verify(public_key, MESSAGES, STORED["signatures"][name]).all()


@pytest.mark.parametrize(("encoding", "ciphertexts"), STORED["sm2"].items(), ids=STORED["sm2"])
def test_ciphertexts_of_sm2(encoding, ciphertexts):
    assert sm2.decrypt(STORED["keys"]["sm2"], ciphertexts, encoding=encoding) == MESSAGES


def test_a_pickle_of_ciphertexts():
    pytest.importorskip("numpy", "2", reason="NumPy 2 wrote its arrays")
    ciphertexts = pickle.loads((FOLDER / "sm2.ciphertexts.pickle").read_bytes())
    assert sm2.decrypt(STORED["keys"]["sm2"], ciphertexts) == MESSAGES


def test_values_of_sm9():
    stored, lengths = STORED["sm9"], list(map(len, MESSAGES))
    for encoding, ciphertexts in stored["ciphertexts"].items():
        for options in ({"length": lengths}, {"unsafe_any_length": True}):
            found = sm9.decrypt(stored["key"], "user", ciphertexts, encoding=encoding, **options)
            assert found == MESSAGES
    secrets = sm9.decapsulate(stored["key"], "user", stored["encapsulation"])
    assert ecbatch.to_hex(secrets) == [stored["secret"]]
    assert sm9.verify(stored["sign_master_public"], "user", MESSAGES, stored["signatures"]).all()


@pytest.mark.parametrize("path", sorted(FOLDER.glob("signed-*")), ids=lambda path: path.name)
def test_signed_files(path, capfd):
    rows, flags = (12, ["--signature-encoding", "base64"]) if "base64" in path.name else (3, [])
    flags += ["--curve", "p256", "--public-key", FOLDER / "p256.pub.pem"]
    status = main(["verify", *map(str, [path, *flags])])
    printed = capfd.readouterr()
    assert (status, printed.out) == (0, f"{rows} valid, 0 invalid\n"), printed.err
