"""Times `ecbatch verify` on files of distinct signed rows, and checks what it reports.

A new process verifies a small file, which is its start-up, and then the large one; another does
the same with --out. The files are in $TMPDIR, and take up to 330 bytes a
row each. They are read from the page cache if it has room.
"""

import argparse
import io
import multiprocessing
import resource
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

import ecbatch
from ecbatch._cli.checking import WrongResult
from ecbatch._cli.command import main as command
from ecbatch._cli.files import arrays, cells

# One row in so many has another row's signature, and one has none.
_BAD_EVERY = 1000
_FORGED, _UNSIGNED = 7, 500
_CHUNK_ROWS = 1 << 18
# Enough to start a GPU and fill its buffers, but little on a CPU.
_WARMING_SHARE = 16


def _is_bad(rows: int) -> arrays.Mask:
    return np.resize(np.isin(np.arange(_BAD_EVERY), (_FORGED, _UNSIGNED)), rows)


def _signed(numbers: range, curve_name: str, device: str) -> pa.Table:
    """Every row has its own key."""
    curve, row = ecbatch.curve(curve_name), np.arange(numbers.start, numbers.stop)
    messages = arrays.joined(b"transfer ", pa.array(row).cast(pa.string()), b" of the ledger")
    keys = curve.generate_keys(len(row), device=device)
    signatures = curve.sign(keys, messages, device=device)
    forged = np.flatnonzero(row % _BAD_EVERY == _FORGED)
    signatures[forged] = signatures[forged - 1]
    chosen = pa.array(np.arange(len(row)), mask=row % _BAD_EVERY == _UNSIGNED)
    return pa.table(
        {
            "public_key": ecbatch.to_arrow(curve.public_keys(keys, device=device)),
            "message": messages.cast(pa.string()),
            "signature": ecbatch.to_arrow(signatures).take(chosen),
        }
    )


def _in_hex(table: pa.Table) -> pa.Table:
    def hex_of(name: str) -> pa.Array:
        column = arrays.single(table[name]).cast(pa.large_binary())
        return cells.encoded(column.fill_null(b""), "hex").cast(pa.string())

    columns = [hex_of("public_key"), table["message"], hex_of("signature")]
    return pa.table(columns, table.column_names)


def _write_lines(header: bytes, around: list[bytes], chunks: list[pa.Table], path: Path) -> None:
    def lines(table: pa.Table) -> pa.Buffer:
        key, message, signature = map(arrays.single, table.columns)
        parts = around[0], key, around[1], message, around[2], signature, around[3]
        return arrays.bytes_of(arrays.joined(*parts))

    with path.open("wb") as file:
        file.write(header)
        file.writelines(map(lines, chunks))


def _write_parquet(chunks: list[pa.Table], path: Path) -> None:
    pq.write_table(pa.concat_tables(chunks), path)


_WRITERS: dict[str, Callable[[list[pa.Table], Path], None]] = {
    "hex.csv": partial(_write_lines, b"public_key,message,signature\n", [b"", b",", b",", b"\n"]),
    "binary.parquet": _write_parquet,
    "hex.parquet": _write_parquet,
    "hex.jsonl": partial(
        _write_lines, b"", [b'{"public_key":"', b'","message":"', b'","signature":"', b'"}\n']
    ),
}
_USUAL = ["hex.csv", "binary.parquet", "hex.parquet"]


def _write_files(folder: Path, names: list[str], rows: int, curve_name: str, device: str) -> None:
    starts = range(0, rows, _CHUNK_ROWS)
    numbers = (range(start, min(start + _CHUNK_ROWS, rows)) for start in starts)
    with ThreadPoolExecutor(2 * len(_WRITERS)) as pool:
        binary = list(pool.map(partial(_signed, curve_name=curve_name, device=device), numbers))
        in_hex = list(pool.map(_in_hex, binary))
        writes = []
        for name in names:
            chunks = in_hex if name.startswith("hex") else binary
            small = pa.concat_tables(chunks)[: _warming_rows(rows)].combine_chunks()
            writes.append(pool.submit(_WRITERS[name], chunks, folder / name))
            writes.append(pool.submit(_WRITERS[name], [small], folder / f"small-{name}"))
        for each in writes:
            each.result()


def _warming_rows(rows: int) -> int:
    return rows // _WARMING_SHARE + 1


def _seconds(path: Path, rows: int, *flags: str) -> float:
    printed, start = io.StringIO(), time.perf_counter()
    with redirect_stdout(printed), redirect_stderr(printed):
        code = command(["verify", str(path), *flags])
    seconds, bad = time.perf_counter() - start, int(_is_bad(rows).sum())
    if not printed.getvalue().startswith(f"{rows - bad} valid, {bad} invalid\n") or code != (
        bad > 0
    ):
        raise WrongResult(f"{bad} rows are bad, but it exits with {code}: {printed.getvalue()}")
    return seconds


def _measured(path: Path, rows: int, with_out: bool, *flags: str) -> str:
    """The rows a second, and the peak resident megabytes."""
    out = path.with_name(f"verdicts-of-{path.name}.parquet")
    flags += ("--out", str(out)) * with_out
    _seconds(path.with_name(f"small-{path.name}"), _warming_rows(rows), *flags)
    seconds = _seconds(path, rows, *flags)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    if with_out:
        _check_verdicts(out, rows)
    return f"{rows / seconds:>13,.0f}{peak / 1e6:>9,.0f}"


def _in_a_new_process(function: Callable[..., Any], *arguments: object) -> Any:
    """Its peak memory starts at this one's, which therefore does none of the work."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(function, *arguments).result()


def _check_verdicts(path: Path, rows: int) -> None:
    table = pq.read_table(path, read_dictionary=["verdict"], columns=["row", "verdict"])
    invalid = table.filter(pc.equal(table["verdict"], "invalid"))["row"].to_numpy()
    if len(table) != rows or not np.array_equal(invalid - 1, np.flatnonzero(_is_bad(rows))):
        raise WrongResult("--out has the wrong rows")


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.files", description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000, help="default: 10,000,000")
    parser.add_argument("--device", default="auto", help="default: auto")
    parser.add_argument("--curve", default="sm2", help="default: sm2")
    parser.add_argument(
        "--files",
        nargs="+",
        choices=list(_WRITERS),
        default=_USUAL,
        help="default: all but hex.jsonl",
    )
    arguments = parser.parse_args(argv)
    if arguments.rows < 1:
        parser.error("--rows must be at least 1")
    rows, names = arguments.rows, list(dict.fromkeys(arguments.files))
    flags = "--curve", arguments.curve, "--device", arguments.device

    with tempfile.TemporaryDirectory() as folder:
        _in_a_new_process(
            _write_files, Path(folder), names, rows, arguments.curve, arguments.device
        )
        print(f"{rows:,} rows, {' '.join(flags)}, pyarrow {pa.__version__}")
        print(
            f"{'file':<16}{'MB':>7}{'rows/s':>13}{'peak MB':>9}{'with --out':>13}{'peak MB':>9}",
            flush=True,
        )
        for name in names:
            path = Path(folder, name)
            both = (_in_a_new_process(_measured, path, rows, out, *flags) for out in (False, True))
            print(f"{name:<16}{path.stat().st_size / 1e6:>7,.0f}{''.join(both)}", flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(main())
