// Views of NumPy arrays, and of arrays on a GPU, as columns.
#pragma once

#include <pybind11/numpy.h>

#include <optional>
#include <utility>

#include "core/op/runner/column.hpp"

namespace ecbatch::python {

namespace py = pybind11;

// A 2-D array of uint8 or uint32 and no offsets; or 1-D uint8, and int64 offsets into it. If those
// are 2-D, the rows are excerpts: each has a start and an end, and there may be bytes between them.
using Storage = std::pair<py::array, std::optional<py::array>>;

u64 row_count(const Storage& storage);

// The arrays must outlive the column. Raises ValueError unless all of it lies within them.
Column view(const Storage& storage);

// The same, and raises ValueError unless they are in byte form, with each row's bytes adjacent.
Column view_adjacent(const Storage& storage);

// Rows of `width` bytes on the GPU that runs the call. The caller vouches for the memory.
struct GpuRows {
  std::uintptr_t address;
  u64 rows, width;
  i64 row_step, step;
  bool limbs;
};

inline u64 row_count(const GpuRows& rows) { return rows.rows; }

Column view(const GpuRows& rows);

inline u8* at_address(std::uintptr_t address) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): Python holds addresses as integers.
  return reinterpret_cast<u8*>(address);
}

}  // namespace ecbatch::python
