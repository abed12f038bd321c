// ecbatch._native: buffers in, one call, buffers out. python/ecbatch/_native.pyi has the
// signatures.
#include <pybind11/stl.h>
#include <sys/random.h>

#include <system_error>

#include "columns.hpp"
#include "cpu/cpu.hpp"
#include "cpu/features.hpp"
#include "cuda/cuda.hpp"
#include "gil.hpp"
#include "packing.hpp"
#include "runtime/memory.hpp"
#include "unpacking.hpp"

namespace ecbatch::python {
namespace {

// The seed never passes through Python.
SecretBytes draw_seed(Job& job) {
  SecretBytes seed(32);
  if (getentropy(seed.data(), seed.size()) != 0) {
    throw std::system_error(errno, std::generic_category(), "no randomness from the system");
  }
  job.batch.in[Batch::kSeed] = {
      .data = seed.data(), .width = seed.size(), .present = true, .position = Batch::kSeed};
  return seed;
}

void set_columns(Job& job, const std::vector<std::optional<Storage>>& operands,
                 const std::optional<py::array>& out, py::array_t<u8, py::array::c_style>& status) {
  job.rows = status.size();
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const std::optional<Storage>& operand = operands[i];
    if (!operand) continue;
    Column& column = job.batch.in.at(i);
    column = view(*operand);
    column.position = u8(i);
    column.status = status.mutable_data();
    if (row_count(*operand) == 1 && column.offsets == nullptr) {
      column.row_step = 0;
    } else if (row_count(*operand) != job.rows) {
      throw py::value_error("an operand has the wrong number of rows");
    }
  }
  if (out) {
    if (!out->writeable() || u64(out->shape(0)) != job.rows) {
      throw py::value_error("the result must be writable, with a row for each status");
    }
    job.batch.out = view({*out, {}});
  }
  job.batch.out.status = status.mutable_data();
}

void run(const std::string& backend, int ordinal, const std::string& suite,
         const std::string& operation, const std::vector<std::optional<Storage>>& operands,
         const std::optional<py::array>& out, py::array_t<u8, py::array::c_style>& status,
         const Options& options, bool secret, u32 threads, u32 chunk_rows,
         const py::object& progress) {
  Job job;
  job.batch.options = options;
  job.suite = suite;
  job.operation = operation;
  job.secret = secret;
  job.threads = std::max(threads, 1U);
  job.chunk_rows = chunk_rows;
  set_columns(job, operands, out, status);
  const SecretBytes seed = draw_seed(job);

  WithoutGil no_gil;
  job.poll = [&](u64 done) {
    no_gil.with_gil([&] {
      if (PyErr_CheckSignals() != 0) throw py::error_already_set();
      if (!progress.is_none()) progress(done);
    });
  };
  if (backend == "cuda") {
    cuda::run(ordinal, job);
  } else if (backend == "cpu") {
    cpu::run(job);
  } else if (backend == "_model") {
    cpu::run_model(job);
  } else {
    throw std::invalid_argument("no back end " + backend);
  }
}

Options make_options(u8 hash, bool vartime, bool deterministic, bool low_s, bool der, u32 attempt,
                     u32 function) {
  if (hash > u8(HashName::kSm3)) throw py::value_error("no such hash");
  return {HashName(hash), vartime, deterministic, low_s, der, attempt, function};
}

}  // namespace

PYBIND11_MODULE(_native, module) {
  using py::literals::operator""_a;
  using NoGil = py::call_guard<WithoutGil>;

  cpu::choose_features();

  py::register_local_exception_translator([](std::exception_ptr thrown) {
    try {
      if (thrown) std::rethrow_exception(thrown);
    } catch (const DeviceError& error) {
      py::set_error(py::module_::import("ecbatch._errors").attr("DeviceError"), error.what());
    }
  });

  py::class_<Options>(module, "Options")
      .def(py::init(&make_options), py::kw_only(), "hash"_a, "vartime"_a, "deterministic"_a,
           "low_s"_a, "der"_a, "attempt"_a, "function"_a);
  py::enum_<Reading>(module, "Reading")
      .value("TEXT", Reading::kText)
      .value("HEX", Reading::kHex)
      .value("INTEGER", Reading::kInteger);

  module.attr("CUDA_BUILD") = ECBATCH_CUDA_BUILD;
  module.attr("COMPILER") = __VERSION__;
  module.def("run", run, "backend"_a, "ordinal"_a, "suite"_a, "operation"_a, "operands"_a, "out"_a,
             "status"_a.noconvert(), "options"_a, py::kw_only(), "secret"_a, "threads"_a,
             "chunk_rows"_a, "progress"_a);
  module.def("cpu_features", cpu::features_in_use);
  module.def("gpu_count", cuda::device_count, NoGil());
  module.def("open_gpu", cuda::open, NoGil());
  module.def("pack", pack);
  module.def("to_bytes", to_bytes);
  module.def("to_hex", to_hex);
  module.def("to_ints", to_ints);
}

}  // namespace ecbatch::python
