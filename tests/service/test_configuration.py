"""What the service refuses at its start, and the command's own ways to start it."""

import codecs
import hashlib
import socket

import pytest

from benchmarks import servers
from ecbatch import sm2, x25519
from ecbatch._cli.command import main
from ecbatch._service.config import from_file
from support.service import PRIVATE, PUBLIC, b64, config, file_of, gauge, write_tls

SIGNER = {"t": {"sm2": ["sign"]}}


@pytest.fixture
def refusal(capsys):
    def refused(*arguments):
        assert main(["serve", *map(str, arguments)]) == 2
        out, error = capsys.readouterr()
        assert out == "" and error.count("\n") == 1
        return error

    return refused


def edited(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))
    return path


@pytest.mark.parametrize(
    "tokens, cause",
    [
        ({"t": {"sm2": ["ecdh"]}}, "ecdh would undo the lack of decrypt"),
        ({"t": {"encrypt": ["decapsulate"]}}, "decapsulate would undo the lack of decrypt"),
        (
            {"t": {"sm2": ["ecdh", "decrypt"]}, "u": {"sm2": ["exchange_finish"]}},
            "the token t: on the key sm2, ecdh would undo the lack of exchange_finish",
        ),
        ({"t": {"p256": ["upmul"]}}, "no call 'upmul', but only public_keys, sign"),
        ({"t": {"sm2_public": ["sign"]}}, "no call 'sign'"),
    ],
)
def test_a_limit_that_would_be_none_is_refused(tmp_path, refusal, tokens, cause):
    assert cause in refusal("--config", config(tmp_path, tokens))


def test_a_key_under_two_names_is_one_key(tmp_path, refusal):
    tokens = {
        "t": {"allow": {"a": ["ecdh", "decrypt"]}},
        "u": {"allow": {"b": ["exchange_finish"]}},
    }
    path = servers.write_config(tmp_path, dict.fromkeys("ab", file_of("sm2")), tokens)
    assert "would undo the lack of exchange_finish" in refusal("--config", path)


def test_the_calls_that_undo_each_other_may_go_together(tmp_path):
    allow = {"sm2": ["ecdh", "decrypt"], "encrypt": ["decapsulate", "decrypt"], "p256": ["ecdh"]}
    assert from_file(config(tmp_path, {"t": allow})).access.keys.keys() == allow.keys()


@pytest.mark.parametrize(
    "old, new, cause",
    [
        ("127.0.0.1:0", "0.0.0.0:0", "needs TLS"),
        ("127.0.0.1:0", "[::]:0", "needs TLS"),
        ("127.0.0.1:0", "8200", "a host and a port"),
        ("127.0.0.1:0", "127.0.0.1:65536", "a host and a port"),
        ("listen", "lisen", "unknown field `lisen`"),
        ("listen", "workers = 0\nlisten", "workers must be"),
        ("listen", 'tls_key = "k"\nlisten', "go together"),
        ("listen =", "listen", "line 1"),
        ("file =", "fil =", "the key sm2: Object contains unknown field `fil`"),
        ("sm2.pem", "none.pem", "the key sm2: its file cannot be read: No such file"),
        ("sm2.pem", "service.toml", "not PEM, DER or a JWK"),
        ('[keys."sm2"]', '[keys."a/b"]', "the name of a key"),
        ('allow."sm2"', "allow.other", "the token t: there is no key 'other'"),
        ('["sign"]', '"sign"', "the token t: Expected `array`"),
        ('sha256 = "', 'sha256 = "secret', "the token t: Expected `str` matching"),
        (
            hashlib.sha256(servers.token_of("t").encode()).hexdigest(),
            hashlib.sha256().hexdigest(),
            "an empty token",
        ),
    ],
    ids=range(16),
)
def test_a_bad_configuration_is_named(tmp_path, refusal, old, new, cause):
    error = refusal("--config", edited(config(tmp_path, SIGNER), old, new))
    assert cause in error and "secret" not in error


def test_two_tokens_must_differ(tmp_path, refusal):
    path = config(tmp_path, SIGNER | {"u": {}})
    digests = (hashlib.sha256(servers.token_of(name).encode()).hexdigest() for name in "tu")
    assert "t and u have the same hash" in refusal("--config", edited(path, *digests))


@pytest.mark.parametrize("mode", [0o640, 0o604, 0o620])
@pytest.mark.parametrize("name", ["sm2.pem", "password", "tls.key"])
def test_a_secret_file_that_is_open_to_others_is_refused(tmp_path, refusal, name, mode):
    path = config(tmp_path, SIGNER, write_tls(tmp_path))
    edited(path, 'file = "sm2.pem"', 'file = "sm2.pem"\npassword_file = "password"')
    servers.write_private(tmp_path / "password", b"")
    assert from_file(path).tls
    (tmp_path / name).chmod(mode)
    assert f"{name} is open to other users (mode {mode:o})" in refusal("--config", path)


@pytest.mark.parametrize(
    "name, called",
    [
        ("service.toml", "service.toml: the configuration"),
        ("sm2.pem", "the key sm2: its file"),
        ("password", "the key sm2: its password file"),
        ("tls.key", "tls_key"),
        ("tls.crt", "tls_certificate"),
    ],
)
def test_a_file_is_read_whole_up_to_4_mib_and_refused_beyond(tmp_path, name, called):
    path = config(tmp_path, SIGNER, write_tls(tmp_path))
    edited(path, 'file = "sm2.pem"', 'file = "sm2.pem"\npassword_file = "password"')
    # What counts is at the end of each file.
    password = b"p" * ((4 << 20) - 1) + b"!" if name == "password" else b"!"
    servers.write_private(tmp_path / "password", password)
    (tmp_path / "sm2.pem").write_bytes(sm2.dump_private_key(PRIVATE["sm2"], password))
    file = tmp_path / name
    if name != "password":
        file.write_bytes((b"\n" + file.read_bytes()).rjust(4 << 20, b"#"))
    assert file.stat().st_size == 4 << 20
    read = from_file(path)
    assert read.tls and read.access.keys["sm2"].private == PRIVATE["sm2"]

    file.write_bytes(file.read_bytes() + b"\n")
    with pytest.raises(ValueError, match=f"{called} is larger than the limit of 4 MiB$"):
        from_file(path)


def test_a_missing_configuration_is_named(tmp_path, refusal):
    error = refusal("--config", tmp_path / "none.toml")
    assert "none.toml: the configuration cannot be read: No such file" in error


def test_a_public_key_may_be_open_to_others(tmp_path):
    path = config(tmp_path, {"t": {"sm2_public": ["verify"]}})
    (tmp_path / "sm2_public.pem").chmod(0o644)
    assert from_file(path).access.keys["sm2_public"].public == PUBLIC["sm2"]


def test_files_as_an_editor_on_windows_saves_them(tmp_path, refusal):
    path = config(tmp_path, SIGNER)
    (tmp_path / "sm2.pem").write_bytes(sm2.dump_private_key(PRIVATE["sm2"], "密码"))
    assert "encrypted, and has no password file" in refusal("--config", path)
    edited(path, 'file = "sm2.pem"', 'file = "sm2.pem"\npassword_file = "password"')
    path.write_bytes(codecs.BOM_UTF8 + path.read_bytes().replace(b"\n", b"\r\n"))
    servers.write_private(tmp_path / "password", "密码\r\n".encode("utf-8-sig"))
    assert from_file(path).access.keys["sm2"].private == PRIVATE["sm2"]


def test_tls_needs_a_matching_pair(tmp_path, refusal):
    path = config(tmp_path, SIGNER, write_tls(tmp_path))
    assert from_file(edited(path, "127.0.0.1:0", "0.0.0.0:0")).address.host == "0.0.0.0"
    edited(path, "0.0.0.0:0", "127.0.0.1:0")
    (tmp_path / "tls.key").write_bytes(file_of("p256"))
    assert "no matching pair" in refusal("--config", path)


def test_bad_flags(tmp_path, refusal, monkeypatch):
    key = servers.write_private(tmp_path / "k.pem", file_of("sm2"))
    other = servers.write_private(tmp_path / "x.pem", x25519.dump_private_key(PRIVATE["x25519"]))
    assert "NAME=FILE" in refusal("--key", key)
    assert "same name" in refusal("--key", f"a={key}", f"a={key}")
    assert "needs --config" in refusal("--key", f"a={other}")
    assert "needs TLS" in refusal("--key", f"a={key}", "--listen", "0.0.0.0:0")
    assert "the file has" in refusal("--config", key, "--workers", 2)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        listen = f"127.0.0.1:{taken.getsockname()[1]}"
        assert "already in use" in refusal("--key", f"a={key}", "--listen", listen)
    monkeypatch.setenv("ECBATCH_DEVICE", "reference")
    assert "auto or cpu" in refusal("--key", f"a={key}")


def test_a_key_alone_is_served_for_signing_and_verifying(tmp_path):
    key = servers.write_private(tmp_path / "k.pem", file_of("sm2"))
    with servers.service(tmp_path, ["--key", f"支付={key}", "--listen", "127.0.0.1:0"]) as service:
        assert service.ask("GET", "/v1/ecbatch/%E6%94%AF%E4%BB%98")[1] == {
            "curve": "sm2",
            "kind": "private",
            "public_key": b64(PUBLIC["sm2"]),
            "calls": ["sign", "verify"],
            "gpu_workers": gauge(service, "gpu_workers"),
        }
    assert len(service.token) > 43 and service.token not in service.log.read_text()
    assert service.process.returncode == 0


def test_a_new_token_comes_with_its_lines(tmp_path, capsys):
    outputs = []
    for _ in range(2):
        assert main(["token", "billing.eu"]) == 0
        outputs.append(capsys.readouterr().out.split("\n", 1))
    (token, lines), (other, _) = outputs
    assert token != other and token not in lines
    (tmp_path / "c.toml").write_text(lines)
    assert from_file(tmp_path / "c.toml").access.authenticate(token.encode()).name == "billing.eu"
    assert main(["token", 'a"]\n']) == 2
