// CSV in which no quote has a meaning, so that every separator ends a cell.
#pragma once

#include <pybind11/stl.h>

#include "columns.hpp"

namespace ecbatch::python {

// `lines` each have their end, and `quote` is the separator if quotes are part of the text. Returns
// None if there is a quote. Otherwise: whether each line has `width` cells, and for each of the
// positions (bytes, offsets) of that cell of those lines. The bytes are in a buffer from
// allocate(size): Arrow's pool keeps its pages, and malloc would fault them in for every block.
py::object split_unquoted(const Storage& lines, u8 separator, u8 quote, u32 width,
                          const std::vector<u32>& positions, const py::function& allocate);

}  // namespace ecbatch::python
