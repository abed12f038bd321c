"""`ecbatch.jws`, against PyJWT."""

import base64
import json

import numpy as np
import pyarrow as pa
import pytest
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, ed448, ed25519, rsa

from ecbatch import FormatWarning, InvalidRowError, p256
from ecbatch._formats import jws
from ecbatch.jws import verify_signatures
from support.certificates import DER, PEM, certificate, key_info
from support.native import set_chunk_rows

jwt = pytest.importorskip("jwt")

CURVES = {
    "ES256": ec.SECP256R1,
    "ES384": ec.SECP384R1,
    "ES512": ec.SECP521R1,
    "ES256K": ec.SECP256K1,
}
KEYS = {name: (name, ec.derive_private_key(5, curve())) for name, curve in CURVES.items()}
KEYS["second"] = "ES256", ec.derive_private_key(6, ec.SECP256R1())
KEYS["Ed25519"] = "EdDSA", ed25519.Ed25519PrivateKey.from_private_bytes(bytes(32))
KEYS["Ed448"] = "EdDSA", ed448.Ed448PrivateKey.from_private_bytes(bytes(57))


def jwk_of(kid, **more):
    name, key = KEYS[kid]
    return jwt.get_algorithm_by_name(name).to_jwk(key.public_key(), True) | {"kid": kid} | more


KEY_SET = {"keys": [jwk_of(kid) for kid in KEYS]}
ONE_KEY = key_info(KEYS["ES256"][1])


def token_of(kid, size=10, **headers):
    name, key = KEYS[kid]
    return jwt.encode({"sub": "x" * size}, key, name, {"kid": kid} | headers)


def encoded(data):
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def with_header(header, kid="ES256", payload="e30"):
    """Signed rightly, whatever the header says."""
    name, key = KEYS[kid]
    text = json.dumps(header).encode() if isinstance(header, dict) else header
    message = f"{encoded(text)}.{payload}"
    return f"{message}.{encoded(jwt.get_algorithm_by_name(name).sign(message.encode(), key))}"


def verdicts(rows, keys=KEY_SET):
    """They are put after a good row, which they must leave as it is."""
    first, *rest = verify_signatures([token_of("ES256"), *rows], keys).tolist()
    assert first
    return rest


def test_the_kid_chooses_the_key_on_each_curve(device):
    sizes = [5] if device in ("reference", "_model") else [0, 1, 2, 200, 9000]
    tokens = [token_of(kid, size) for size in sizes for kid in KEYS]
    forged = [f"{each.split('.')[0]}.e30.{each.split('.')[2]}" for each in tokens]
    valid = verify_signatures(pa.array(tokens + forged), KEY_SET, device=device)
    assert valid.tolist() == [True] * len(tokens) + [False] * len(tokens)


@pytest.mark.parametrize("name", [*CURVES, "EdDSA"])
def test_a_long_column_under_two_keys(fast_device, monkeypatch, name):
    if fast_device == "cpu":
        monkeypatch.setattr(jws, "_FEWEST_SHARING_ROWS", 100)
        monkeypatch.setattr(jws, "_ROWS_A_SHARED_KEY", 1)
    algorithm = jwt.get_algorithm_by_name(name)
    keys = [
        ec.derive_private_key(number, CURVES[name]())
        if name in CURVES
        else ed25519.Ed25519PrivateKey.from_private_bytes(bytes([number] * 32))
        for number in (8, 9)
    ]
    members = [
        algorithm.to_jwk(key.public_key(), True) | {"kid": kid}
        for key, kid in zip(keys, "ab", strict=True)
    ]
    tokens = [jwt.encode({}, key, name, {"kid": kid}) for key in keys for kid in "ab"]
    for rows, valid in ((tokens, [1, 0, 0, 1]), ([*tokens, "junk"], [1, 0, 0, 1, 0])):
        order = np.random.default_rng(0).integers(len(rows), size=2 * jws._FEWEST_SHARING_ROWS)
        found = verify_signatures(pa.array(rows).take(order), {"keys": members}, device=fast_device)
        assert np.array_equal(found, np.array(valid, bool)[order])


@pytest.mark.parametrize("kid", KEYS)
def test_the_forms_of_one_key(kid):
    key, jwk = KEYS[kid][1], jwk_of(kid)
    unnamed = {name: value for name, value in jwk.items() if name != "kid"}
    hash = None if kid.startswith("Ed") else hashes.SHA256()
    tokens = [token_of(kid), with_header({"alg": KEYS[kid][0]}, kid)]
    for keys in (
        *(jwk, unnamed, json.dumps(jwk), json.dumps({"keys": [jwk]}).encode("utf-8-sig")),
        *(key_info(key), key_info(key).decode(), key_info(key, DER)),
        certificate(key, hash).public_bytes(PEM),
    ):
        assert verify_signatures(tokens, keys).tolist() == [True, True]
    assert verify_signatures([], jwk).shape == (0,)


def test_the_names_of_rfc_9864():
    rows = [
        with_header({"alg": alg, "kid": kid}, kid)
        for kid in ("Ed25519", "Ed448")
        for alg in ("Ed25519", "Ed448")
    ]
    assert verdicts(rows) == [True, False, False, True]


@pytest.mark.parametrize(
    "header",
    [
        {"alg": "none", "kid": "ES256"},
        {"alg": "HS256", "kid": "ES256"},
        {"alg": "RS256", "kid": "ES256"},
        {"alg": "ES256K", "kid": "ES256"},
        {"alg": "es256", "kid": "ES256"},
        {"alg": ["ES256"], "kid": "ES256"},
        {"kid": "ES256"},
        {"alg": "ES256", "kid": "second"},
        {"alg": "ES256", "kid": "unknown"},
        {"alg": "ES256", "kid": None},
        {"alg": "ES256", "kid": ["ES256"]},
        {"alg": "ES256", "kid": "ES256", "crit": ["exp"], "exp": 1},
        {"alg": "ES256", "kid": "ES256", "crit": []},
        b'{"alg":"none","kid":"ES256","alg":"ES256"}',
        b'{"alg":"ES256","kid":"ES256"} x',
        b'{"alg":"ES256","kid":"ES256","x":"\xff"}',
        b'{"alg":"ES256","kid":"ES256","x":' + b"[" * 200_000,
        '{"alg":"ES256","kid":"ES256"}'.encode("utf-16"),
        b'["alg"]',
        b"",
    ],
    ids=lambda header: str(header)[:50],
)
def test_a_header_that_does_not_choose_its_key_is_invalid(header):
    assert verdicts([with_header(header), with_header({"alg": "ES256", "kid": "ES256"})]) == [
        False,
        True,
    ]


def test_a_key_inside_a_token_is_not_used():
    token = with_header({"alg": "ES256", "jwk": jwk_of("second")}, "second")
    assert verdicts([token], ONE_KEY) == [False]


def test_no_damage_leaves_a_token_valid():
    token = token_of("ES256")
    message, signature = token.rsplit(".", 1)
    der = p256.signatures_to_der(base64.urlsafe_b64decode(signature + "=="))[0]
    rows = [token[:length] for length in range(len(token))]
    rows += [token[:at] + chr(ord(token[at]) ^ 1) + token[at + 1 :] for at in range(len(token))]
    rows += [token + tail for tail in ("=", "==", "\n", " ", "A", "AA", ".", "\0")]
    rows += [
        f" {token}",
        f"{message}.{encoded(der)}",
        token[:-1] + chr(ord(token[-1]) + 1),
        None,
        "\ud800",
    ]
    header = {"alg": "ES256", "kid": "ES256"}
    rows += [with_header(header, payload=each) for each in ("e30=", "e+0", "e30.e30", "e", "é")]
    assert verdicts(rows, jwk_of("ES256")) == [False] * len(rows)
    assert verdicts([with_header(header, payload="")]) == [True]


def test_long_tokens_and_long_junk_between_short_ones(fast_device, monkeypatch):
    """A message is read within its row, so what lies between two may be most of a chunk."""
    short, long = token_of("ES256"), token_of("ES256", 1 << 20)
    forged = short.replace(".ey", ".eY")
    column = [short, "!" * (9 << 20), short, long, forged, None, token_of("ES256", 9000), short]
    expected = [True, False, True, True, False, False, True, True]
    assert verify_signatures(pa.array(column), ONE_KEY, device=fast_device).tolist() == expected
    set_chunk_rows(monkeypatch, 3)
    assert verify_signatures(column, ONE_KEY, device=fast_device).tolist() == expected


def test_tokens_of_one_length_in_any_array(fast_device):
    good = token_of("ES256").encode()
    rows = np.frombuffer(b"".join([good, good.replace(b".ey", b".eY"), good, good]), np.uint8)
    rows, expected = rows.reshape(4, -1), np.array([True, False, True, True])
    for part in np.s_[:], np.s_[1:], np.s_[::-1], np.s_[1::2], np.s_[1:2], np.s_[:0]:
        found = verify_signatures(rows[part], ONE_KEY, device=fast_device)
        assert np.array_equal(found, expected[part])


@pytest.mark.parametrize("kid", ["ES256", "Ed25519"])
def test_a_short_signature_is_invalid_also_in_the_only_row(kid):
    assert verify_signatures(token_of(kid)[:-2], KEY_SET).tolist() == [False]


def test_a_signature_may_not_lose_or_gain_a_zero_byte():
    tokens = (token_of("ES256").rpartition(".") for _ in range(10_000))
    signed = ((message, base64.urlsafe_b64decode(text + "==")) for message, _, text in tokens)
    message, signature = next(each for each in signed if each[1][-1] == 0)
    rows = [f"{message}.{encoded(each)}" for each in (signature, signature[:-1], signature + b"\0")]
    for keys in KEY_SET, jwk_of("ES256"):
        assert verdicts(rows, keys) == [True, False, False]


def test_a_column_in_another_form_gets_a_warning():
    with pytest.warns(FormatWarning, match="compact token"):
        assert not verify_signatures(f"Bearer {token_of('ES256')}", KEY_SET)


@pytest.mark.parametrize(
    "limit", [{"use": "enc"}, {"key_ops": ["sign"]}, {"alg": "ES384"}, {"alg": "ECDH-ES"}]
)
def test_a_key_is_used_only_as_its_jwk_allows(limit):
    keys = {
        "keys": [
            jwk_of("ES256", use="sig", alg="ES256", key_ops=["verify"]),
            jwk_of("second", **limit),
        ]
    }
    assert verdicts([token_of("second")], keys) == [False]


def test_a_token_for_a_key_that_ecbatch_lacks_is_a_bad_row():
    key = rsa.generate_private_key(65537, 2048)
    jwk = jwt.get_algorithm_by_name("RS256").to_jwk(key.public_key(), True) | {"kid": "rsa"}
    keys = {"keys": [jwk, *KEY_SET["keys"]]}
    tokens = [
        jwt.encode({}, key, name, {"kid": kid})
        for name, kid in (("RS256", "rsa"), ("PS512", "rsa"), ("RS256", "unknown"))
    ]
    tokens += [token_of("ES256"), with_header({"alg": "ES256", "kid": "rsa"}), tokens[0] + "="]
    valid, ok = verify_signatures(tokens, keys, errors="mask")
    assert valid.tolist() == [False, False, False, True, False, False]
    assert ok.tolist() == [False, False, True, True, True, True]
    for given in keys, key_info(key):
        with pytest.raises(InvalidRowError, match="algorithm that ecbatch lacks") as caught:
            verify_signatures(tokens[:2], given)
        assert (caught.value.rows, caught.value.operand, caught.value.cause) == (
            [0, 1],
            "tokens",
            "unsupported",
        )


def unnamed(kid):
    return jwk_of(kid) | {"kid": None}


@pytest.mark.parametrize(
    "header, members, cause",
    [
        ({"alg": "ES256"}, [jwk_of("ES256"), jwk_of("second")], "ambiguous"),
        ({"alg": "ES256", "kid": "k"}, [unnamed("ES256"), unnamed("second")], "ambiguous"),
        ({"alg": "RS256", "kid": "k"}, [{"kty": "RSA-HSM", "kid": "k"}], "unsupported"),
        ({"alg": "ML-DSA-44"}, [{"kty": "AKP"}], "unsupported"),
        ({"alg": "ES256", "kid": "k"}, [{"kty": "EC", "kid": "k", "x5c": []}], "unsupported"),
    ],
)
def test_a_token_that_was_not_checked_is_never_called_invalid(header, members, cause):
    tokens, keys = [token_of("ES384"), with_header(header)], {"keys": [jwk_of("ES384"), *members]}
    with pytest.raises(InvalidRowError) as caught:
        verify_signatures(tokens, keys)
    assert (caught.value.rows, caught.value.cause) == ([1], cause)
    assert verify_signatures(tokens, keys, errors="mask")[0].tolist() == [True, False]


def test_sets_as_providers_write_them():
    tokens = [token_of("ES256"), with_header({"alg": "ES256"})]
    for members in (
        [unnamed("ES256"), {"kty": "RSA"}],
        [jwk_of("ES256"), jwk_of("ES256") | {"kid": "again"}, 5],
        [jwk_of("ES256", use=None, key_ops=None, alg=None)],
        [{"key": jwk_of("ES256", kty="EC-HSM")}],
    ):
        assert verify_signatures(tokens, {"keys": members}).all()
    assert not verify_signatures(tokens, {"key": jwk_of("ES256", use="enc")}).any()


def test_each_row_may_have_a_header_of_its_own():
    tokens = [
        token_of(kid, nonce=row) for row in range(3000) for kid in ("ES256", "second", "Ed25519")
    ]
    assert verify_signatures(tokens, KEY_SET, threads=2).all()


@pytest.mark.parametrize(
    "keys, cause",
    [
        ({"keys": []}, "at least one key"),
        ({"keys": [5]}, "key 0: a JWK must be"),
        (jwk_of("ES256", x=jwk_of("second")["x"]), "not a validly encoded point"),
        (jwk_of("ES256", d="BQ"), "a private key"),
        (jwk_of("ES256") | {"kid": 5}, "must be strings"),
        ({"keys": [jwk_of("ES256"), jwk_of("second") | {"kid": "ES256"}]}, "two keys for ES256"),
        (ONE_KEY + key_info(KEYS["second"][1]), "pass a JWK Set"),
        (certificate(KEYS["ES256"][1], hashes.SHA256()).public_bytes(PEM) * 2, "pass a JWK Set"),
        (p256.dump_private_key(5), "PEM of a public key"),
        ("{", "not valid JSON"),
    ],
    ids=range(10),
)
def test_bad_keys_are_refused(keys, cause):
    with pytest.raises(ValueError, match=cause):
        verify_signatures([], keys)
