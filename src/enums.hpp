// The enums whose values cross into Python as numbers, each as a dict from name to value.
#pragma once

#include <pybind11/pybind11.h>

namespace ecbatch::python {

void define_enums(pybind11::module_& module);

}  // namespace ecbatch::python
