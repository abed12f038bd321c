// Python values into one buffer of rows.
#pragma once

#include "columns.hpp"

namespace ecbatch::python {

// What a str means, and whether an int is taken.
enum class Reading : u8 { kText, kHex, kInteger };

// Returns (data, offsets, causes). If all rows have one length, the data is 2-D and the offsets are
// None. A bad row is empty and has its cause in the last; that is None if no row is bad. `width` is
// the length of an integer. The data is wiped when it is freed.
py::tuple pack(const py::sequence& items, Reading reading, u64 width);

}  // namespace ecbatch::python
