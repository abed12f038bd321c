// Results that are padded to one width, as DER signatures are, as rows of their own lengths.
#pragma once

#include "columns.hpp"

namespace ecbatch::python {

// Takes rows whose last byte is the length of what counts, and moves them together in place.
// Returns their offsets. A bad row has 0xff there, which is more than any holds, and comes out
// empty.
py::array_t<i64> unpad(py::array_t<u8, py::array::c_style> padded, u32 threads);

}  // namespace ecbatch::python
