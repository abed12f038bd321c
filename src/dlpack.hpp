// Tensors in and out of DLPack capsules. The choices of the protocol are made in
// _data/interchange.py.
#pragma once

#include <pybind11/pybind11.h>

#include <tuple>
#include <vector>

#include "core/base.hpp"

namespace ecbatch::python {

namespace py = pybind11;

// The address, (device type, device number), (type code, bits, lanes), the shape, the strides in
// elements, and the flags. Empty strides mean row-major order.
using Tensor = std::tuple<std::uintptr_t, std::pair<i32, i32>, std::tuple<u8, u8, std::uint16_t>,
                          std::vector<i64>, std::vector<i64>, u64>;

// Consumes the capsule. The object that comes with the tensor keeps it alive.
std::pair<Tensor, py::object> import_tensor(const py::capsule& capsule);

// The capsule, and whoever consumes it, keeps `owner` alive.
py::capsule export_tensor(const Tensor& tensor, const py::object& owner, bool versioned);

}  // namespace ecbatch::python
