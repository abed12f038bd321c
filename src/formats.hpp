// Columns of transactions, certificates and tokens, which the host takes apart for the devices.
// Rows of varying length are returned as a Storage with offsets, and those of a bad row are empty.
// Messages may be excerpts of the rows that were given.
#pragma once

#include <pybind11/pybind11.h>

namespace ecbatch::python {

void define_formats(pybind11::module_& module);

}  // namespace ecbatch::python
