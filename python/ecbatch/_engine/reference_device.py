"""device="reference": an operation's twin, row by row."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._base.status import Cause
from .._data.conversions import to_limbs
from .._ops.job import Job
from .._ops.reference.reader import BadRow, Row
from .._rows import put_rows


def run(
    job: Job,
    result: NDArray[Any],
    status: NDArray[np.uint8],
    progress: Callable[[int], object] | None,
) -> None:
    columns = {
        position: column.on_host().as_bytes()
        for position, column in enumerate(job.operands)
        if column is not None
    }
    values = {position: _native.to_bytes(column.storage) for position, column in columns.items()}
    causes = {at: column.causes for at, column in columns.items() if column.causes is not None}
    for row in range(job.rows):
        value, group = b"", 0
        if status[row] == 0:
            cells = {position: rows[row % len(rows)] for position, rows in values.items()}
            too_large = {position for position, rows in causes.items() if rows[row % len(rows)]}
            reader = Row(job.domain, job.options, job.width, cells, too_large)
            if job.result.sums:
                group = int.from_bytes(cells[1], "little") if job.operand("groups") else 0
                reader.so_far = result[group : group + 1].tobytes()
            try:
                if group >= len(result):
                    raise BadRow(Cause.RANGE, 1)
                value = job.operation.reference(reader)
            except BadRow as bad:
                status[row] = bad.status
        value, rewritten = value[: job.width], value[job.width :]
        if rewritten:
            put_rows(job.rewritten, np.array([row]), np.frombuffer(rewritten, np.uint8))
        if job.result.sums:
            if value:
                result[group] = np.frombuffer(value, np.uint8)
        elif status[row]:
            result[row] = np.iinfo(result.dtype).max
        elif job.limbs_of:
            result[row] = to_limbs(value, job.limbs_of)[0]
        else:
            result[row] = np.frombuffer(value, np.uint8)
        if progress is not None:
            progress(row + 1)
