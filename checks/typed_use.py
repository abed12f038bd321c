"""What a type checker infers for the public calls. mypy checks this file, and nothing runs it."""

from typing import Any

import dask.array as da
import dask.dataframe as dd
import numpy as np
from numpy.typing import NDArray
from typing_extensions import assert_type

import ecbatch
from ecbatch import ByteRows, DeviceArray, ed25519, p256, sm2, sm9

Bytes = NDArray[np.uint8]
Bools = NDArray[np.bool_]


def on_the_host(column: Any) -> None:
    keys = assert_type(sm2.generate_keys(2), Bytes)
    signatures = assert_type(sm2.sign(keys, ["a", b"b"], user_id="Bob"), Bytes)
    assert_type(sm2.verify(sm2.public_keys(keys), "a", signatures), Bools)
    assert_type(p256.sign(1, "a", hash="sha384", encoding="der"), ByteRows)
    assert_type(p256.sign(1, "a", encoding="der", errors="mask"), tuple[ByteRows, Bools])
    assert_type(p256.field.inv([1, None], errors="mask"), tuple[Bytes, Bools])
    assert_type(sm9.encapsulate(b"", "user", length=16), tuple[Bytes, Bytes])
    assert_type(sm2.decrypt(keys, column), ByteRows)
    assert_type(ecbatch.to_limbs(keys, 32), NDArray[np.uint32])
    assert_type(ecbatch.ethereum.senders(["0x"], chain_id=1), Bytes)
    assert_type(ecbatch.x509.verify_signatures(["pem"], errors="mask"), tuple[Bools, Bools])
    assert_type(ecbatch.info()["devices"], list[str])


def on_a_gpu(keys: DeviceArray) -> None:
    assert_type(ed25519.sign(keys, b"a"), DeviceArray)
    assert_type(p256.verify(b"", "a", keys), DeviceArray)
    assert_type(p256.ecdh(1, keys, errors="mask"), tuple[DeviceArray, DeviceArray])
    assert_type(sm2.sign(keys, "a", encoding="der"), ByteRows)


def by_name(name: str) -> None:
    assert_type(ecbatch.curve("P-256").sign(1, "a", encoding="der"), ByteRows)
    assert_type(ecbatch.curve("sm9").load_master_public(b""), bytes)
    assert_type(ecbatch.curve("X25519").public_keys(b""), Bytes)
    assert_type(ecbatch.curve(name), Any)


def with_dask(array: da.Array, series: dd.Series, unknown: Any) -> None:
    mapped = ecbatch.dask.map
    assert_type(mapped(sm2.verify, b"", ["a"], array, device="cpu"), da.Array)
    assert_type(mapped(sm2.sign, 1, array, errors="mask"), tuple[da.Array, da.Array])
    assert_type(mapped(sm2.verify, array, "a", series), dd.Series)
    assert_type(mapped(sm2.sign, array, "a", user_id=series), dd.Series)
    assert_type(mapped(sm2.sign, 1, series, errors="mask"), tuple[dd.Series, dd.Series])
    assert_type(mapped(ecbatch.hash, "sm3", series), dd.Series)
    assert_type(mapped(sm9.exchange_finish, b"", array, initiator=True), tuple[Any, ...])
    assert_type(mapped(sm2.sign, 1, unknown), Any)


def mistakes() -> None:
    ecbatch.curve("x25519").sign(b"", b"")  # type: ignore[attr-defined]
    p256.fpmul(1, errors="ignore")  # type: ignore[call-overload]
    p256.fpmul(1, method="fastest")  # type: ignore[call-overload]
    p256.verify(b"", b"", b"", hash="md5")  # type: ignore[arg-type]
    sm2.encrypt(b"", b"", encoding="raw")  # type: ignore[call-overload]
