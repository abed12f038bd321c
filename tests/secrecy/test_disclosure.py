"""No exception, warning or repr shows a secret."""

import inspect
import itertools

import numpy as np
import pytest

import ecbatch
from checks.cases.calls import subjects
from checks.cases.operands import operands_for
from ecbatch import InvalidRowError, p256, sm9
from support.disclosure import SECRET, assert_discreet, forms
from support.sm9_calls import CALLS, MASTER_CALLS, example_of

METHODS = [
    pytest.param(method, id=f"{curve.name}-{name}")
    for curve in (p256, ecbatch.x25519, ecbatch.ed25519)
    for name, method in inspect.getmembers(curve, inspect.ismethod)
    if name[0] != "_"
]


def test_the_search_finds_a_secret_in_each_form():
    def complain(value):
        raise ValueError(f"{value!r}")

    for value in forms(SECRET)[:8]:
        with pytest.raises(AssertionError):
            assert_discreet([lambda value=value: complain(value)])


@pytest.mark.parametrize("method", METHODS)
def test_a_secret_in_any_form_as_any_operand(method):
    """Verification too: people pass a private key for a public one."""
    count = sum(
        p.kind == p.POSITIONAL_OR_KEYWORD for p in inspect.signature(method).parameters.values()
    )
    assert_discreet(
        lambda value=value, at=at: method(
            *(value if i == at else SECRET for i in range(count)), device="cpu"
        )
        for value, at in itertools.product(forms(SECRET), range(count))
    )


@pytest.mark.parametrize("call", [c for c in (*MASTER_CALLS, *CALLS) if not c.endswith("der")])
def test_a_secret_in_any_form_as_any_operand_of_sm9(call):
    # Beside it is one that is null, so that no row is computed.
    example = example_of(call)
    count = len(example.kinds)
    assert_discreet(
        lambda value=value, at=at: example.run(
            (value if i == at else [None] for i in range(count)), device="cpu"
        )
        for value, at in itertools.product([*forms(SECRET), SECRET * 2, SECRET * 4], range(count))
    )


@pytest.mark.parametrize("option", ["hid", "length", "n"])
def test_a_secret_in_the_place_of_an_option_of_sm9(option):
    master = example_of("encapsulate").operands[0]
    assert_discreet(
        lambda value=value, ids=ids: sm9.encapsulate(master, ids, device="cpu", **{option: value})
        for value, ids in itertools.product(forms(SECRET), (b"one", [b"one", b"two"]))
    )


def test_a_bad_row_of_sm9_on_each_device(device):
    too_large, on = b"\xff" * 8 + SECRET[:24], {"device": device}
    master = example_of("encapsulate").operands[0]
    keys, identities, ciphertexts = example_of("decrypt").take([0])[0]
    for call in (
        lambda: sm9.sign_keys(too_large, SECRET, **on),
        lambda: sm9.sign(SECRET * 4, SECRET * 2, SECRET, **on),
        lambda: sm9.encrypt(master, b"Bob", SECRET, unsafe_nonces=[too_large], **on),
        lambda: sm9.decrypt(SECRET * 4, identities, ciphertexts, unsafe_any_length=True, **on),
        lambda: sm9.decrypt(
            keys, identities, ciphertexts[0] + SECRET, unsafe_any_length=True, **on
        ),
        lambda: sm9.gt.pow(SECRET * 12, SECRET, **on),
    ):
        with pytest.raises(InvalidRowError):
            call()
        assert_discreet([call])


@pytest.mark.parametrize("name", ["to_limbs", "from_limbs", "from_ints", "to_array"])
def test_conversions_with_any_width(name):
    assert_discreet(
        lambda value=value, width=width: getattr(ecbatch, name)(value, width)
        for value, width in itertools.product(forms(SECRET), (0, 5, 32, 2**31, 2**64, 1.5, None))
    )


@pytest.mark.parametrize("name", ["from_hex", "to_hex", "to_ints", "to_device"])
def test_other_conversions(name):
    assert_discreet(lambda value=value: getattr(ecbatch, name)(value) for value in forms(SECRET))


@pytest.mark.parametrize(
    "name",
    ["curve", "hash", "to_device", "to_ints", "to_limbs", "from_limbs", "from_ints", "to_array"],
)
def test_a_secret_in_the_place_of_a_name_or_a_width(name):
    others = [()] if name == "curve" else [(32,), ("sha256",), (SECRET,)]
    assert_discreet(
        lambda arguments=arguments: getattr(ecbatch, name)(*arguments)
        for value, other in itertools.product(forms(SECRET), others)
        for arguments in ((value, *other), (*other, value))
    )


@pytest.mark.parametrize("subject", list(subjects()), ids=lambda subject: subject.name)
def test_good_secrets_beside_a_wrong_option(subject):
    operands = operands_for(subject.curve, ecbatch.to_array([SECRET] * 2, 32), "cpu")
    options = [{"threads": 2**70}, {"threads": "2"}, {"device": "cuda:999999"}, {"progress": 1}]
    assert_discreet(
        lambda call=call, option=option: call.bind(subject.owner, operands, "cpu")(**option)
        for call, option in itertools.product(subject.calls, options)
    )


def test_a_bad_row_on_each_device(device):
    too_large = b"\xff" * 8 + SECRET[:24]
    for call in (
        lambda: p256.public_keys([SECRET, too_large], device=device),
        lambda: p256.sign(SECRET, b"m", unsafe_nonces=[too_large], device=device),
        lambda: p256.ecdh(SECRET, SECRET * 2, device=device),
    ):
        with pytest.raises(InvalidRowError):
            call()
        assert_discreet([call])


def test_reprs_of_rows():
    rows = ecbatch.from_hex([SECRET.hex()] * 2)
    assert (
        f"{rows!r} {rows} {rows[:1]!r}"
        == "<ByteRows: 2 rows, 64 bytes> " * 2 + "<ByteRows: 1 rows, 32 bytes>"
    )


def test_reprs_of_arrays_on_a_gpu(gpu):
    array = ecbatch.to_device(np.frombuffer(SECRET, np.uint8))
    assert f"{array!r}{array}" == "<DeviceArray uint8 (32,) on cuda:0>" * 2
