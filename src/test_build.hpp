// Where a test build adds to the module, without a change to any unit of an ordinary build.
#pragma once

#include <pybind11/pybind11.h>

namespace ecbatch::python {

// Its address is null unless testing/hooks.cpp is linked in.
[[gnu::weak, gnu::visibility("hidden")]] void define_test_hooks(pybind11::module_& module);

}  // namespace ecbatch::python
