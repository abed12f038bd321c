// Views of NumPy arrays as columns.
#pragma once

#include <pybind11/numpy.h>

#include <optional>
#include <utility>

#include "core/op/column.hpp"

namespace ecbatch::python {

namespace py = pybind11;

// A 2-D array of uint8 or uint32 and no offsets; or 1-D uint8, and int64 offsets into it.
using Storage = std::pair<py::array, std::optional<py::array>>;

u64 row_count(const Storage& storage);

// The arrays must outlive the column. Raises ValueError unless all of it lies within them.
Column view(const Storage& storage);

}  // namespace ecbatch::python
