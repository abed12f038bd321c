"""The columns that the host cuts from a format."""

import numpy as np
from numpy.typing import NDArray

from .._data.columns import Column, Excerpts, Kind, causes_if_any


def column_of(
    kind: Kind,
    rows: tuple[NDArray[np.uint8], NDArray[np.int64]],
    causes: NDArray[np.uint8] | None = None,
    gpu: int | None = None,
) -> Column:
    """From (bytes, offsets), which may be excerpts. One row becomes a single value."""
    data, offsets = rows
    causes = causes_if_any(causes)
    if offsets.size == 2:
        return Column(kind, data[None, offsets.flat[0] : offsets.flat[1]], None, causes, gpu)
    return (Excerpts if offsets.ndim == 2 else Column)(kind, data, offsets, causes, gpu)
