#include "gpu_arrays.hpp"

#include <pybind11/stl.h>

#include "columns.hpp"
#include "cuda/cuda.hpp"
#include "dlpack.hpp"
#include "gil.hpp"

namespace ecbatch::python {
namespace {

using Bytes = py::array_t<u8, py::array::c_style>;

// Giving memory back may wait for all of the GPU's work, so that too is done without the GIL.
std::shared_ptr<cuda::Allocation> allocate(int ordinal, std::size_t bytes) {
  auto allocation = [&] {
    const WithoutGil no_gil;
    return cuda::allocate(ordinal, bytes);
  }();
  cuda::Allocation* const pointer = allocation.get();
  return {pointer, [held = std::move(allocation)](cuda::Allocation* /*pointer*/) mutable {
            const WithoutGil no_gil;
            held.reset();
          }};
}

void upload(int ordinal, std::uintptr_t to, const Bytes& from, u32 threads) {
  const u8* data = from.data();
  const std::size_t size = from.size();
  WithoutGil no_gil;
  cuda::copy(ordinal, cuda::Direction::kToGpu, at_address(to), data, size, threads, no_gil.poll());
}

void download(int ordinal, Bytes& to, std::uintptr_t from, u32 threads) {
  u8* data = to.mutable_data();
  const std::size_t size = to.size();
  WithoutGil no_gil;
  cuda::copy(ordinal, cuda::Direction::kToHost, data, at_address(from), size, threads,
             no_gil.poll());
}

void wait_for_stream(int ordinal, std::uintptr_t stream) {
  WithoutGil no_gil;
  cuda::wait_for_stream(ordinal, stream, no_gil.poll());
}

}  // namespace

void define_gpu_arrays(py::module_& module) {
  using py::literals::operator""_a;
  using NoGil = py::call_guard<WithoutGil>;
  using cuda::Allocation;

  py::class_<Allocation, std::shared_ptr<Allocation>>(module, "Allocation")
      .def_property_readonly(
          "address",
          [](const Allocation& self) { return reinterpret_cast<std::uintptr_t>(self.data); })
      .def_property(
          "shared", [](const Allocation& self) { return self.shared.load(); },
          [](Allocation& self, bool shared) { self.shared = shared; });
  py::class_<GpuRows>(module, "GpuRows").def(py::init<std::uintptr_t, u64, u64, i64, i64, bool>());

  module.def("allocate", allocate);
  module.def("upload", upload, "ordinal"_a, "to"_a, "source"_a.noconvert(), "threads"_a);
  module.def("download", download, "ordinal"_a, "to"_a.noconvert(), "source"_a, "threads"_a);
  module.def(
      "owner_of", [](std::uintptr_t address) { return cuda::owner_of(at_address(address)); },
      NoGil());
  module.def("intake_stream", cuda::intake_stream, NoGil());
  module.def("wait_for_stream", wait_for_stream);
  module.def("wait_for_all_streams", cuda::wait_for_all_streams, NoGil());
  module.def("import_tensor", import_tensor);
  module.def("export_tensor", export_tensor);
}

}  // namespace ecbatch::python
