"""SM9's objects, the forms of its operands and results, its options, and chunks."""

import pickle

import numpy as np
import pytest

import ecbatch
from ecbatch import sm9
from support.native import set_chunk_rows
from support.rows import assert_rows, byte_form, limb_form, pack
from support.sm9_algebra import G1, G2, GT, N
from support.sm9_calls import (
    CALLS,
    MASTER_CALLS,
    ROWS,
    assert_listed,
    each_call,
    each_group,
    example_of,
    few,
    listed,
)
from support.sm9_schemes import ALICE, CENTRE

TEXTS = {"identities", "messages", "plaintexts"}
INTEGERS = {"scalars", "nonces", "ephemeral secrets", "master secret"}
WITH_MASTER = [*MASTER_CALLS, *(c for c in CALLS if "." not in c and not c.startswith(("p", "d")))]
WITH_HID = [call for call in WITH_MASTER if call not in (*MASTER_CALLS, "sign", "sign-der")]
WITH_LENGTH = ["encapsulate", "decapsulate", "exchange_finish-initiator"]
WITH_NONCES = ["sign", "encapsulate", "encrypt", "exchange_start"]


def public_names(owner):
    return {name for name in dir(owner) if name[0] != "_"}


def assert_refused(call, error=(TypeError, ValueError), operands=None, **options):
    """Before any work: not as a bad row."""
    example = example_of(call)
    with pytest.raises(error) as caught:
        example.run(operands or example.take([0])[0], **{"device": "cpu"} | options)
    assert not isinstance(caught.value, ecbatch.InvalidRowError)


def test_every_call_has_an_example():
    methods = {example.partition("-")[0] for example in (*CALLS, *MASTER_CALLS, "generate_keys")}
    methods |= {"load_key", "load_master_public", "dump_key"}  # which take no rows
    methods |= {"g1.msm", "g1.sub", "g1.sum"}  # which are those of any curve: see test_sums.py
    owners = {"": sm9, "g1.": sm9.g1, "g2.": sm9.g2, "gt.": sm9.gt}
    found = {
        prefix + name
        for prefix, owner in owners.items()
        for name in public_names(owner)
        if callable(getattr(owner, name))
    }
    assert found == methods
    assert public_names(sm9) - methods == {"name", "p", "n", "g1", "g2", "gt"}


def test_names_and_pickles():
    assert (sm9.name, "sm9" in ecbatch.__all__) == ("sm9", True)
    for name, owner in {"": sm9, ".g1": sm9.g1, ".g2": sm9.g2, ".gt": sm9.gt}.items():
        assert repr(owner) == f"ecbatch.sm9{name}"
        assert pickle.loads(pickle.dumps(owner)) is owner


@pytest.mark.parametrize("call", [*MASTER_CALLS, *CALLS])
def test_good_rows_and_the_form_of_the_result(call, device):
    example = example_of(call)
    operands, expected = example.take(few(device, range(len(example.expected)), 1, 3))
    result = example.run(operands, device=device)
    example.assert_form(result, len(expected))
    assert_listed(result, expected)


def with_prefix(kind, column):
    """In every other row, since length alone tells."""
    at = 32 if kind == "signatures" else 0 if kind[:2] in ("g1", "g2") else None
    if at is None:
        return column
    return [row if i % 2 else row[:at] + b"\4" + row[at:] for i, row in enumerate(column)]


def as_text(kind, column):
    if kind == "identities":
        return [row.decode() for row in column]
    return column if kind in TEXTS else ["0x" * (i % 2) + r.hex() for i, r in enumerate(column)]


def as_integers(kind, column):
    return [int.from_bytes(row, "big") for row in column] if kind in INTEGERS else column


FORMS = {
    "04": with_prefix,
    "text": as_text,
    "integers": as_integers,
}


@pytest.mark.parametrize("call", [*MASTER_CALLS, *CALLS])
def test_points_text_and_integers_stay_unchanged(call, fast_device):
    example = example_of(call)
    operands, expected = example.take([0] if call in MASTER_CALLS else [1, 3, 4])
    columns = [operand if isinstance(operand, list) else [operand] for operand in operands]
    for label, form in FORMS.items():
        given = list(map(form, example.kinds, columns))
        before = pickle.dumps(given)
        assert listed(example.run(given, device=fast_device)) == expected, label
        assert pickle.dumps(given) == before, label


@pytest.mark.parametrize("call", ["g2.add", "pairing", "verify", "decapsulate"])
def test_the_prefix_on_every_device(call, device):
    example = example_of(call)
    operands, expected = example.take([0])
    columns = [operand if isinstance(operand, list) else [operand] for operand in operands]
    assert_listed(example.run(map(with_prefix, example.kinds, columns), device=device), expected)


@each_group
def test_scalars_as_an_int64_array_and_as_short_hex(group, device):
    calls = getattr(sm9, group.name)
    found, ok = calls.fpmul(np.array([3, -3, 2**62]), errors="mask", device=device)
    assert_rows(found, [group.row(3), b"\xff" * len(group.row(3)), group.row(2**62)])
    assert ok.tolist() == [True, False, True]
    assert_rows(calls.upmul("0x3", group.row(5), device=device), [group.row(15)])


def test_a_single_value_beside_different_rows(device):
    logs, on = few(device, [2, 3, 0]), {"device": device}
    assert_rows(sm9.pairing(G1.row(5), [*map(G2.row, logs)], **on), [GT.row(5 * k) for k in logs])
    assert_rows(sm9.pairing([*map(G1.row, logs)], G2.row(5), **on), [GT.row(5 * k) for k in logs])
    assert_rows(sm9.gt.pow([*map(GT.row, logs)], 5, **on), [GT.row(5 * k) for k in logs])
    assert_rows(sm9.gt.mul(GT.row(5), [*map(GT.row, logs)], **on), [GT.row(5 + k) for k in logs])
    assert_rows(sm9.g2.add([*map(G2.row, logs)], G2.row(3), **on), [G2.row(3 + k) for k in logs])


@each_call
def test_wrong_arrays(call):
    example = example_of(call)
    for position, kind in enumerate(example.kinds):
        operands, _ = example.take(range(3))
        wrong = [np.ones((3, 32), np.float32)]
        if kind not in TEXTS and "der" not in kind and kind != "ciphertexts":
            good = operands[position] if position in example.places else [operands[position]]
            wrong += [byte_form(good)[:, :-1], limb_form(good)]
        if kind not in INTEGERS:
            wrong.append(5)
        for operands[position] in wrong:
            assert_refused(call, operands=operands)


@pytest.mark.parametrize("call", WITH_MASTER)
def test_a_master_key_is_a_single_value(call):
    operands, _ = example_of(call).take([0, 0])
    master = operands[0]
    for operands[0] in ([master] * 2, byte_form([master] * 2), []):
        assert_refused(call, ValueError, operands)


@each_group
def test_a_base_is_a_single_value(group):
    assert_refused(f"{group.name}.fpmul", ValueError, [[1, 2]], base=[group.row(1)] * 2)


@pytest.mark.parametrize("call", [*WITH_NONCES, "exchange_finish-initiator"])
def test_a_nonce_or_an_ephemeral_secret_is_never_broadcast(call):
    example = example_of(call)
    operands, _ = example.take(range(2))
    position = example.kinds.index("ephemeral secrets" if "finish" in call else "nonces")
    for operands[position] in (5, [5], pack(5), byte_form([pack(5)]), [5, 6, 7], []):
        assert_refused(call, ValueError, operands)


@pytest.mark.parametrize("method", ["encapsulate", "exchange_start"])
def test_n_asks_for_rows_towards_one_identity(method, device):
    def call(identities, **options):
        return getattr(sm9, method)(CENTRE.encrypt_public, identities, device=device, **options)

    example = example_of(method, owner=ALICE)
    (_, _, nonces), expected = example.take(range(2))
    assert_listed(call(ALICE, n=2, unsafe_nonces=nonces), expected)
    example.assert_form(call(ALICE, n=0), 0)
    example.assert_form(call([ALICE], n=np.int64(2)), 2)
    example.assert_form(call(ALICE), 1)
    for identities, options in (
        ([ALICE] * 3, {"n": 2}),
        (ALICE, {"n": -1}),
        (ALICE, {"n": 2, "unsafe_nonces": 5}),
    ):
        with pytest.raises(ValueError) as caught:
            call(identities, **options)
        assert not isinstance(caught.value, ecbatch.InvalidRowError)
    with pytest.raises(TypeError):
        call(ALICE, n=1.5)


def test_wrong_values_of_options():
    for call in WITH_HID:
        for hid in (-1, 256, 2**32 + 1):
            assert_refused(call, ValueError, hid=hid)
        for hid in (b"\1", "1", 1.0, None, True):
            assert_refused(call, TypeError, hid=hid)
    for call in WITH_LENGTH:
        for length in (0, -1, 65537, 2**64):
            assert_refused(call, ValueError, length=length)
        for length in ("32", 32.0, None):
            assert_refused(call, TypeError, length=length)
    for call in ("sign", "verify", "encrypt", "decrypt"):
        for encoding in ("pem", "DER", None, ["der"]):
            assert_refused(call, ValueError, encoding=encoding)
    for call in ("encrypt", "decrypt"):
        assert_refused(call, TypeError, prefix="no")
    for call in ("g1.fpmul", "g2.upmul"):
        assert_refused(call, TypeError, vartime="no")
    for initiator in ("no", None, 1):
        assert_refused("exchange_finish-initiator", TypeError, initiator=initiator)
    with pytest.raises(TypeError, match="initiator"):
        sm9.exchange_finish(*example_of("exchange_finish-initiator").operands)


@pytest.mark.parametrize("chunk_rows", [1, 7])
@each_call
def test_small_chunks(call, fast_device, monkeypatch, chunk_rows):
    set_chunk_rows(monkeypatch, chunk_rows)
    example = example_of(call)
    operands, expected = example.take([i % ROWS for i in range(2 * chunk_rows + 3)])
    assert_listed(example.run(operands, device=fast_device, threads=3), expected)


def test_master_secrets_are_new_and_fill_their_range(device, monkeypatch):
    set_chunk_rows(monkeypatch, 64)
    keys = np.vstack([sm9.generate_keys(300, device=device) for _ in range(2)])
    values = set(ecbatch.to_ints(keys))
    assert (keys.shape, len(values)) == ((600, 32), 600)
    assert 0 < min(values) < N // 16 and N - N // 16 < max(values) < N
    # Reducing 256 bits mod n would put 58% of them below 2^256 - n, and not 40%.
    assert 165 < sum(value < 2**256 - N for value in values) < 320
    assert sm9.generate_keys(0, device=device).shape == (0, 32)
    with pytest.raises(ValueError, match="negative"):
        sm9.generate_keys(-1, device=device)


def test_a_progress_bar_counts_the_rows(capsys):
    example = example_of("encapsulate")
    assert_listed(example.run(example.operands, progress=True, device="cpu"), example.expected)
    assert "100%" in capsys.readouterr().err
