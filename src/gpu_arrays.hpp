// The part of the module behind DeviceArray.
#pragma once

#include <pybind11/pybind11.h>

namespace ecbatch::python {

void define_gpu_arrays(pybind11::module_& module);

}  // namespace ecbatch::python
