"""The forms of the field of the 25519 and 448 curves."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any
from unittest import mock

from ecbatch._engine import running
from ecbatch._ops.options import FieldForm, Options

FORMS = "integers", "doubles"
_forms = ["fastest"]  # those that have been set, and not yet left


def forms_of(device: str) -> tuple[str, ...]:
    return FORMS[:1] if device == "cpu" else FORMS


def current_form() -> str:
    return _forms[-1]


@contextmanager
def overriding(**changes: Any) -> Iterator[None]:
    """Changes those options of every call, on their way to native code."""
    convert = running._native_options

    def changed(options: Options, method: str) -> Any:
        return convert(replace(options, **changes), method)

    with mock.patch.object(running, "_native_options", changed):
        yield


@contextmanager
def computing_on(form: str) -> Iterator[None]:
    _forms.append(form)
    try:
        with overriding(form=FieldForm[form.upper()]):
            yield
    finally:
        _forms.pop()
