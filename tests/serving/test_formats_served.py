"""The calls of the formats, through `Batcher` and `dask.map`."""

import copy

import numpy as np
import pyarrow as pa
import pytest
from cryptography.hazmat.primitives import hashes

import ecbatch
from benchmarks import format_rows
from ecbatch import bitcoin, ethereum, jws, secp256k1, x509
from ecbatch._batcher.answers import listed
from support.batching import PATIENCE, results
from support.certificates import DER, crl

pytest.importorskip("eth_account")

ROWS = 6


def cases():
    """A call, the columns for it, and its other arguments. The last row is bad or invalid."""
    transactions = format_rows.transactions(ROWS)[0].to_pylist()
    yield ethereum.senders, {"transactions": [*transactions, b"\5"]}, {"chain_id": 1}
    signatures = secp256k1.sign_recoverable(np.arange(1, ROWS + 1), bytes(32))
    columns = {"signatures": [*map(bytes, signatures), bytes(65)]}
    yield ethereum.message_signers, columns, {"messages": "hello"}
    yield (
        bitcoin.derive,
        {"indices": [*range(ROWS), 2**31]},
        {"xpub": format_rows.XPUB, "path": "0"},
    )
    keys = secp256k1.public_keys(np.arange(1, ROWS + 1))[:, :32]
    yield bitcoin.taproot_keys, {"internal_keys": [*map(bytes, keys), bytes(32)]}, {}
    objects, issuers, _ = (each.tolist() for each in format_rows.certificates(ROWS))
    listing = crl(format_rows.private_key(1), hashes.SHA256()).public_bytes(DER)
    yield x509.verify_signatures, {"objects": [*objects, listing]}, {}
    yield x509.verify_signatures, {"objects": objects, "issuers": [*issuers[:-1], b""]}, {}
    tokens, key_set, _ = format_rows.tokens(ROWS)
    yield jws.verify_signatures, {"tokens": [*tokens.to_pylist(), "x"]}, {"keys": key_set}


def test_a_batcher_gives_each_request_its_row():
    with ecbatch.Batcher() as batcher:
        for call, columns, others in cases():
            expected, ok = call(**columns, **others, errors="mask")
            rows = (
                dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)
            )
            futures = [batcher.submit(call, **row, **others) for row in rows]
            assert [future.exception() is None for future in futures] == ok.tolist()
            for future, row in zip(futures, listed(expected), strict=True):
                assert (
                    isinstance(future.exception(), ecbatch.InvalidRowError)
                    or future.result() == row
                )
        with pytest.raises(TypeError, match="takes a batch call"):
            batcher.submit(bitcoin.scan_silent_payments, 1, b"", b"", b"")


def test_a_batcher_copies_an_option_that_is_a_dict(gate):
    tokens, key_set, genuine = format_rows.tokens(ROWS)
    token = tokens[int(genuine.argmax())].as_py()
    sets = [copy.deepcopy(key_set) for _ in range(3)]
    with ecbatch.Batcher(max_wait=PATIENCE) as batcher:
        assert batcher.submit(jws.verify_signatures, token, key_set).result(PATIENCE) is True
        gate.calls.clear()
        with gate.shut():
            batcher.submit(jws.verify_signatures, token, key_set)
            gate.wait_for(1)
            futures = [batcher.submit(jws.verify_signatures, token, each) for each in sets]
            for each in sets:
                each["keys"].clear()
    assert results(futures) == [True] * 3
    assert [call.rows for call in gate.calls if "verify" in call.operation] == [1, 3]


@pytest.mark.parametrize("option", ["device", "threads", "hash", "low_s", "encoding"])
def test_a_batcher_refuses_a_dict_in_the_words_of_the_call(option):
    given = {option: {"cpu": 1}}
    with pytest.raises((TypeError, ValueError), match=r"\bdict\b") as direct:
        secp256k1.sign(1, b"m", **given)
    with ecbatch.Batcher() as batcher:
        error = batcher.submit(secp256k1.sign, 1, b"m", **given).exception(PATIENCE)
    assert (type(error), str(error)) == (direct.type, str(direct.value))


def test_a_batcher_names_the_option_whose_dict_it_cannot_copy():
    with ecbatch.Batcher() as batcher, pytest.raises(TypeError) as error:
        batcher.submit(jws.verify_signatures, "a.b.c", {"keys": [b"bytes"]})
    assert str(error.value) == "keys: the dict must hold only JSON values"


def test_dask_gives_what_one_call_gives():
    dd, pd = map(pytest.importorskip, ("dask.dataframe", "pandas"))
    for call, columns, others in cases():
        expected, ok = call(**columns, **others, errors="mask")
        frame = dd.from_pandas(pa.table(columns).to_pandas(types_mapper=pd.ArrowDtype), 2)
        found = ecbatch.dask.map(
            call, **{name: frame[name] for name in columns}, **others, errors="mask"
        )
        assert [each.compute().tolist() for each in found] == [listed(expected), ok.tolist()]
