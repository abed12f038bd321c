"""`ecbatch sign`."""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from ..._base.errors import InvalidRowError
from ..._data.conversions import to_arrow
from . import cells, console, formats, keys, output
from .contents import opened
from .flags import Request
from .formats import Format
from .header import SIGNATURE
from .pipeline import Batch, Input
from .source import CAUSE, Piece

_DELIMITED = {Format.CSV, Format.TSV}


def run(arguments: argparse.Namespace) -> int:
    request = Request.of(arguments, signs=True)
    output.check_target(arguments.out, [arguments.file, arguments.key, arguments.password_file])
    with opened(arguments.file) as contents:
        file = Input(arguments.file, contents, request)
        _check_format(arguments.out, contents.name, file.format)
        key = keys.private_key(request.curve, arguments.key, arguments.password_file)
        encoding = request.encodings[SIGNATURE] or (None if file.source.holds_bytes else "hex")
        signature_type = pa.large_binary() if encoding is None else pa.large_string()
        rows = 0

        def signed(batch: Batch) -> list[tuple[Piece, pa.Array]]:
            nonlocal rows
            signatures = _signatures(request.signer, key, file, batch, arguments.file)
            rows += len(signatures)
            return [(piece, signatures[span]) for piece, span in batch.spans()]

        def rendered(part: tuple[Piece, pa.Array]) -> Any:
            piece, signatures = part
            column = signatures if encoding is None else cells.encoded(signatures, encoding)
            return file.source.signed(piece.original, column)

        with (
            output.replacing(arguments.out, None if contents.is_pipe else contents.status) as out,
            file.source.writer(out, signature_type) as write,
            file.batches() as (stages, batches),
        ):
            parts = (part for batch in batches for part in signed(batch))
            stages.consume(write, stages.map(rendered, parts))
    console.say(f"{rows} signed")
    for note in file.passed_over():
        console.note(note)
    return 0


def _check_format(out: Path, path: Path, format: Format) -> None:
    named = formats.by_suffix(out)
    # Without a suffix, a file is only known to have some separator.
    allowed = _DELIMITED if format in _DELIMITED and not formats.by_suffix(path) else {format}
    if named not in allowed and (named is not None or out.suffix != path.suffix):
        raise ValueError(
            f"the signed copy has the format of {path}, so that no cell changes: end --out with"
            f" {format.value}"
        )


def _signatures(curve: Any, key: bytes, file: Input, batch: Batch, path: Path) -> pa.Array:
    """Raises at the first row that cannot be signed."""
    causes = batch.columns[CAUSE]
    damaged = np.flatnonzero(causes.is_valid().to_numpy(zero_copy_only=False))
    if len(damaged):
        row, cause = int(damaged[0]), causes[int(damaged[0])].as_py()
    else:
        signed, options = file.operands(batch.columns)
        call = curve.sign_digest if file.has_digests else curve.sign
        try:
            return to_arrow(call(key, signed, **options)).cast(pa.large_binary())
        except InvalidRowError as error:
            row, cause = error.rows[0], error.reason
    raise ValueError(f"{path}: row {batch.pieces[0].first + row + 1} cannot be signed: {cause}")
