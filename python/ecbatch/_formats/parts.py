"""The columns that the host cuts from a format."""

import numpy as np
from numpy.typing import NDArray

from .._data.columns import Column, Kind


def column_of(
    kind: Kind,
    rows: tuple[NDArray[np.uint8], NDArray[np.int64]],
    causes: NDArray[np.uint8] | None = None,
    gpu: int | None = None,
) -> Column:
    """From (bytes, offsets). One row becomes a single value."""
    data, offsets = rows
    causes = causes if causes is not None and causes.any() else None
    if len(offsets) == 2:
        return Column(kind, data[None], None, causes, gpu)
    return Column(kind, data, offsets, causes, gpu)
