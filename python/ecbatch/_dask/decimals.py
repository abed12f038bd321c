"""Refusing text in a Dask column that may once have been an integer.

Dask turns a column of Python objects into strings, and leaves no trace of it in the data. The
digits of an int would then be read as hex.
"""

import re
from typing import Any

import numpy as np

from .._data import series

_DECIMAL = re.compile("0|[1-9][0-9]*")  # as str() writes an int, so never with a leading zero


def refuse_decimals(name: str, column: Any) -> None:
    """`column` is one partition of an operand that may be an integer."""
    if _has_decimal(series.contents(column, name)):
        raise ValueError(
            f"{name}: a cell is text of decimal digits alone, which could be hex, or an int that"
            " Dask has turned into a string. Write hex with 0x. To keep ints, give them an integer"
            " dtype, or make the frame under dask.config.set({'dataframe.convert-string': False})"
        )


def _has_decimal(values: Any) -> bool:
    if isinstance(values, list) or (isinstance(values, np.ndarray) and values.dtype == object):
        return any(isinstance(cell, str) and _DECIMAL.fullmatch(cell) for cell in values)
    if not series.is_arrow(values):
        return False
    import pyarrow

    return any(map(_arrow_has_decimal, pyarrow.chunked_array(values).chunks))


def _arrow_has_decimal(array: Any) -> bool:
    import pyarrow
    import pyarrow.compute

    if isinstance(array, pyarrow.ExtensionArray):
        return _arrow_has_decimal(array.storage)
    if isinstance(array, pyarrow.DictionaryArray):
        return _arrow_has_decimal(array.dictionary_decode())
    if str(array.type) == "string_view":  # which Arrow's regular expressions do not take
        return _has_decimal(array.to_pylist())
    if array.type not in (pyarrow.string(), pyarrow.large_string()):
        return False
    return bool(pyarrow.compute.match_substring_regex(array, f"^({_DECIMAL.pattern})$").true_count)
