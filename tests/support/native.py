"""Watching and spoiling the calls that reach native code."""

from contextlib import contextmanager

import pytest

from ecbatch import InvalidRowError, _native
from ecbatch._base.status import Cause


def set_chunk_rows(monkeypatch, rows):
    """Puts the boundaries of chunks among a few rows. Zero leaves them where they are."""
    if rows:
        monkeypatch.setattr("ecbatch._ops.estimate.Estimate.chunk_rows", lambda *_: rows)


def table_bytes(device):
    return _native.held_bytes(0)["tables"] if device == "cuda" else _native.cpu_table_bytes()


@contextmanager
def counted():
    """Gives a dict, which then gets how far each native counter has risen."""
    before, risen = _native.counters(), {}
    yield risen
    risen.update({name: count - before[name] for name, count in _native.counters().items()})


def requesting_retries(run, requests):
    """Wraps `_native.run`, so that each call asks to retry the next list of rows in `requests`."""

    def run_and_request(*arguments, **options):
        assert not run(*arguments, **options)
        arguments[6][:] = 0
        arguments[6][requests.pop(0)] = Cause.RETRY
        return True

    return run_and_request


def spoiling(run, faulty_backend, operation, stand_in=None):
    """Wraps `_native.run`, so that one operation gives a wrong last row, or accepts every row.

    `stand_in` is a back end that does the work of all.
    """

    def spoiled(backend, ordinal, suite, name, operands, out, *rest, **options):
        any_bad = run(stand_in or backend, ordinal, suite, name, operands, out, *rest, **options)
        if (backend, name) != (faulty_backend, operation):
            return any_bad
        if out is None:
            return False
        out[-1, -1] ^= 1
        return any_bad

    return spoiled


def assert_target_is_wiped(monkeypatch, ending, call, operands, device):
    """For encrypt or decrypt, on two rows of which the second is bad."""
    run, targets = _native.run, []

    def watched(*arguments, target, **options):
        any_bad = run(*arguments, target=target, **options)
        targets.append((target, target.tobytes()))
        if ending == "interrupt":
            raise KeyboardInterrupt
        return any_bad

    monkeypatch.setattr(_native, "run", watched)
    if ending == "mask":
        found, _ = call(*operands, errors="mask", device=device)
        assert (found[1], found._data.tobytes(), found._data.base) == (b"", found[0], None)
    else:
        with pytest.raises(InvalidRowError if ending == "raise" else KeyboardInterrupt):
            call(*operands, device=device)
    # Those after the first are of the layouts that an error of `decrypt` tries.
    assert any(targets[0][1]) and not any(target.any() for target, _ in targets)
