"""What the values of pandas, Polars and Arrow hold. Whoever has one has imported its library."""

import sys
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False, repr=False)
class Integers:
    """An integer a row, even in uint8, where a bare array would be a single value."""

    values: NDArray[Any]
    nulls: NDArray[np.bool_] | None = None


def contents(value: Any, name: str) -> Any:
    """Integers, an array of objects, a list or an Arrow array. Anything else stays as it is."""
    if is_one_of(value, "pandas", "DataFrame") or is_one_of(value, "polars", "DataFrame"):
        raise TypeError(f"{name}: expected a column, not a DataFrame; pass one of its columns")
    # As Arrow, Polars gives the addresses of its objects.
    if is_one_of(value, "polars", "Series") and value.dtype == sys.modules["polars"].Object:
        return value.to_list()
    # pandas gives Arrow only through pyarrow, which copies objects and refuses large ints.
    if is_one_of(value, "pandas", "MultiIndex"):
        raise TypeError(f"{name}: expected a column, not a MultiIndex; pass one of its levels")
    if is_one_of(value, "pandas", "Series", "Index"):
        return _of_pandas(value.array, name)
    if is_one_of(value, "pandas.api.extensions", "ExtensionArray"):
        return _of_pandas(value, name)
    return value


def is_null(value: object) -> bool:
    """Whether it is what pandas puts in an empty cell."""
    is_nan = isinstance(value, float) and value != value
    return is_nan or is_one_of(value, "pandas.api.typing", "NAType", "NaTType")


def is_arrow(value: object) -> bool:
    """Whether it is a column to read as Arrow. One on a GPU is not, though it may offer a copy."""
    offers = hasattr(value, "__arrow_c_array__") or hasattr(value, "__arrow_c_stream__")
    return offers and not hasattr(value, "__cuda_array_interface__")


def is_arrow_scalar(value: object) -> bool:
    return hasattr(type(value), "as_py")


def is_one_of(value: object, module: str, *classes: str) -> bool:
    """`isinstance`, for the classes of a module that need not be imported."""
    found = sys.modules.get(module)
    return found is not None and any(isinstance(value, getattr(found, c, ())) for c in classes)


def _of_pandas(array: Any, name: str) -> Any:
    if is_one_of(array, "pandas.arrays", "ArrowExtensionArray", "ArrowStringArray"):
        chunks = array.__arrow_array__()
        return chunks if hasattr(chunks, "__arrow_c_stream__") else chunks.to_pylist()
    if is_one_of(array, "pandas", "Categorical"):
        # pandas would make floats of integers to fit a null among them. Its code is -1.
        return np.append(array.categories.to_numpy(object), np.array([None]))[array.codes]
    if is_one_of(array, "pandas.arrays", "IntegerArray"):
        return Integers(array.to_numpy(array.dtype.numpy_dtype, na_value=0), array.isna())
    values = np.asarray(array)
    if values.dtype.kind in "iu":
        return Integers(values)
    if values.dtype.kind in "OUTS":
        return values
    # A column in which every cell is empty is read from a file as floats.
    if np.all(array.isna()):
        return np.full(len(array), None)
    advice = "; for integers with nulls, use the dtype Int64" if values.dtype.kind == "f" else ""
    raise TypeError(f"{name}: a column of {array.dtype} is not bytes, strings or integers{advice}")
