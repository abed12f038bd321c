"""No r repeats among signatures of one message under one key, and no generated key repeats.

On SM9, nor does an h of such signatures, or what is sent to one identity.

The rows come from many calls of many chunks, on several threads of several forked processes.
"""

import argparse
import mmap
import multiprocessing
import re
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import NDArray

import ecbatch
from ecbatch import sm9

from .cases.curves import CFRG_CURVES, EVERY_CURVE, share
from .report import Report

PROCESSES, THREADS, CALLS = 3, 4, 3
# Processes that are forked once CUDA has started can use only the CPU, so they get fewer rows.
LATE_SHARE = 100
VERIFIED_SHARE = 64  # of SM9's signatures, which take far longer to verify than to make

Draw = Callable[[int, str], NDArray[np.uint8]]  # so many rows, on that device
Tags = NDArray[np.uint64]  # the first 16 bytes of each row


def count_repeats(tags: Tags) -> int:
    firsts = np.sort(tags[:, 0])
    suspects = tags[np.isin(tags[:, 0], firsts[1:][firsts[1:] == firsts[:-1]])]
    return len(suspects) - len(np.unique(suspects, axis=0))


def _fill(tags: Tags, draw: Draw, device: str) -> None:
    def call(part: Tags) -> None:
        part.view(np.uint8)[:] = draw(len(part), device)[:, :16]

    with ThreadPoolExecutor(THREADS) as pool:
        list(pool.map(call, np.array_split(tags, THREADS * CALLS)))


def _in_children(work: Callable[..., None], shares: list[tuple[Any, ...]]) -> None:
    fork = multiprocessing.get_context("fork")
    children = [fork.Process(target=work, args=share) for share in shares]
    for child in children:
        child.start()
    for child in children:
        child.join()
    if any(child.exitcode for child in children):
        sys.exit("a child process failed")


def _family(tags: Tags, draw: Draw, device: str) -> None:
    """Draws, forks, and draws again, so that a child would repeat any state that it inherited."""
    late = len(tags) // LATE_SHARE
    before, after = np.array_split(tags[late:], 2)
    _fill(before, draw, device)
    _in_children(_fill, [(part, draw, "cpu") for part in np.array_split(tags[:late], 2)])
    _fill(after, draw, device)


def repeats_among(rows: int, draw: Draw, device: str) -> int:
    """A row that nobody filled is zero, so two of those count as a repeat."""
    tags = np.frombuffer(mmap.mmap(-1, 16 * rows), np.uint64).reshape(rows, 2)
    draw(1, "cpu")
    _in_children(_family, [(part, draw, device) for part in np.array_split(tags, PROCESSES)])
    return count_repeats(tags)


def signing(curve: Any, **options: Any) -> Draw:
    key, message = curve.generate_keys(1, device="cpu"), np.frombuffer(b"one message", np.uint8)
    public_key = curve.public_keys(key, device="cpu")

    def draw(rows: int, device: str) -> Any:
        messages = np.broadcast_to(message, (rows, len(message)))
        signatures = curve.sign(key, messages, device=device, **options)
        if not curve.verify(public_key, message, signatures, device=device).all():
            raise RuntimeError("a signature is not valid")
        return signatures

    return draw


def generating(curve: Any) -> Draw:
    return lambda rows, device: curve.generate_keys(rows, device=device)


def sm9_draws() -> dict[str, Draw]:
    """All rows of a call have the same operands, so only their nonces tell them apart."""
    master, identity = sm9.generate_keys(1, device="cpu"), b"one user"
    message = np.frombuffer(b"one message", np.uint8)
    sign_public = sm9.sign_master_public(master, device="cpu")
    encrypt_public = sm9.encrypt_master_public(master, device="cpu")
    key = sm9.sign_keys(master, identity, device="cpu")

    def messages(rows: int) -> Any:
        return np.broadcast_to(message, (rows, len(message)))

    def sign(rows: int, device: str) -> Any:
        signatures = sm9.sign(sign_public, key, messages(rows), device=device)
        sample = signatures[::VERIFIED_SHARE]
        if not sm9.verify(sign_public, identity, message, sample, device=device).all():
            raise RuntimeError("a signature is not valid")
        return signatures

    def encapsulate(rows: int, device: str) -> Any:
        return sm9.encapsulate(encrypt_public, identity, n=rows, device=device)[1]

    def encrypt(rows: int, device: str) -> Any:
        ciphertexts = sm9.encrypt(encrypt_public, identity, messages(rows), device=device)
        return ecbatch.to_array(ciphertexts, 96 + len(message))

    def exchange_start(rows: int, device: str) -> Any:
        return sm9.exchange_start(encrypt_public, identity, n=rows, device=device)[0]

    return {
        "h": sign,
        "encapsulations": encapsulate,
        "C1": encrypt,
        "ephemeral secrets": exchange_start,
        "master secrets": generating(sm9),
    }


def _draws(name: str, curve: Any) -> dict[str, Draw]:
    if curve is sm9:
        return sm9_draws()
    # EdDSA is deterministic, and draws no nonce.
    return ({} if name in CFRG_CURVES else {"r": signing(curve)}) | {"keys": generating(curve)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--rows", type=int, default=10**8, help="a tenth for a curve that is not tuned, and SM9"
    )
    parser.add_argument("--only", default="", help="a regular expression for the curves to check")
    parser.add_argument("--device", default="cuda")
    arguments = parser.parse_args()
    device, report = arguments.device, Report()
    for name, curve in (EVERY_CURVE | CFRG_CURVES | {"sm9": sm9}).items():
        if not re.search(arguments.only, name):
            continue
        rows = int(share(curve, arguments.rows))
        for what, draw in _draws(name, curve).items():
            repeats = repeats_among(rows, draw, device)
            report.add(repeats == 0, f"{name}: {repeats} repeats among {rows:,} {what}")
    repeats = repeats_among(1000, signing(ecbatch.sm2, deterministic=True), device)
    report.add(repeats == 999, f"control, deterministic: {repeats} repeats among 1,000 r")
    report.exit()


if __name__ == "__main__":
    main()
