"""The forms of the field of the 25519 and 448 curves."""

from collections.abc import Iterator
from contextlib import contextmanager

from ecbatch._engine import running

FORMS = "integers", "doubles"


def forms_of(device: str) -> tuple[str, ...]:
    return FORMS[:1] if device == "cpu" else FORMS


@contextmanager
def computing_on(form: str) -> Iterator[None]:
    before, running.FIELD_FORM = running.FIELD_FORM, form
    try:
        yield
    finally:
        running.FIELD_FORM = before
