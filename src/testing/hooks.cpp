// The functions of ecbatch._native that only a test build has.
#include <pybind11/stl.h>

#include "../gil.hpp"
#include "../test_build.hpp"
#include "cpu/cpu.hpp"
#include "cpu/features.hpp"
#include "runtime/counters.hpp"
#include "testing/gpu_hooks.hpp"
#include "testing/lanes_model.hpp"

namespace ecbatch::python {
namespace {

// Each buffer as an address and a size.
auto held_buffers(int ordinal) {
  const cuda::Held held = cuda::held(ordinal);
  std::map<std::string, std::vector<std::pair<std::uintptr_t, std::size_t>>> buffers;
  for (const auto& [kind, spans] : {std::pair{"workspaces", &held.workspaces},
                                    {"pinned", &held.pinned},
                                    {"arrays", &held.arrays}}) {
    auto& list = buffers[kind];
    for (const auto span : *spans)
      list.emplace_back(reinterpret_cast<std::uintptr_t>(span.data()), span.size());
  }
  return buffers;
}

std::map<std::string, std::size_t> held_bytes(int ordinal) {
  const cuda::Held held = cuda::held(ordinal);
  const auto total = [](const auto& spans) {
    std::size_t bytes = 0;
    for (const auto span : spans) bytes += span.size();
    return bytes;
  };
  return {{"gpu", total(held.workspaces) + total(held.arrays) + held.table_bytes},
          {"pinned", total(held.pinned)},
          {"tables", held.table_bytes}};
}

std::size_t cpu_table_bytes() {
  std::size_t bytes = 0;
  for (const auto& [name, backend] : cpu::backends()) bytes += backend.tables->bytes();
  return bytes;
}

std::map<std::string, u64> counters() {
  return {{"combs", combs_built},
          {"rows_on_host", rows_on_host},
          {"rows_in_sets", rows_settled_in_sets}};
}

}  // namespace

void define_test_hooks(pybind11::module_& module) {
  using NoGil = pybind11::call_guard<WithoutGil>;
  module.def("held_bytes", held_bytes, NoGil());
  module.def("held_buffers", held_buffers, NoGil());
  module.def("cap_shared_memory", cuda::cap_shared_memory, NoGil());
  module.def("cpu_table_bytes", cpu_table_bytes);
  module.def("counters", counters);
  // Reads the environment again. No call may be running.
  module.def("choose_cpu_features", cpu::choose_features);
  module.def("model_packs", [] { return lanes::Model::finished_loops.load(); });
}

}  // namespace ecbatch::python
